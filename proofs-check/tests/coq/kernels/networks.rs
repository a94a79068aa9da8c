//! The networks that Coq proves to sort are those that the library is compiled from.

use crate::coq::evaluate;

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_library_has_the_networks_that_are_proved_to_sort() {
    let networks = byzopt::sorting_networks();
    let mut cases = vec![("[length library_networks]".to_owned(), vec![networks.len()])];
    for (index, network) in networks.into_iter().enumerate() {
        let mut numbers = vec![network.order.len(), network.is_merge.into()];
        numbers.extend(network.order);
        numbers.extend(network.comparators.into_iter().flat_map(<[usize; 2]>::from));
        cases.push((format!("network_numbers (nth {index} library_networks (sorter 0))"), numbers));
    }
    for (term, coq, rust) in evaluate::<usize, _>("LibraryNetworks", cases) {
        assert_eq!(coq, rust, "{term}");
    }
}
