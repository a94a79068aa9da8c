use byzopt::NetworkListing;
use itertools::Itertools;

use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "networks",
    title: "The kernels' sorting networks sort",
    statement: "The comparator networks behind `cwtm`, `cwmed` and `meamed` put any values in \
        order. The sorters have 3, 5, 7, 9, 10, 13, 16, 20, 25 and 32 wires. The mergers have 20, \
        26 and 32, and take each half to be sorted.",
    method: "By the 0-1 principle it is enough to sort zeros and ones. For each network that the \
        library is compiled from, the set of all patterns that its wires can hold is followed \
        from comparator to comparator. Each pattern that is left has to be in order.",
    negative_control: "Each network lacks its middle comparator.",
    verdict: Verdict::Holds,
    evidence: Evidence::Exact,
    theorems: &["networks_sort", "network_check_sound"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let sorts = |mut network: NetworkListing| {
        if trial.pick(false, true) {
            network.comparators.remove(network.comparators.len() / 2);
        }
        network.sorts_zeros_and_ones()
    };
    let passes = byzopt::sorting_networks().into_iter().map(sorts).collect_vec();
    trial.no_exceptions("a network leaves some zeros and ones out of order", &passes);
    Ok(())
}
