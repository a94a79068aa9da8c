use byzopt::NetworkListing;
use itertools::{Itertools, iproduct};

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

/// Every pattern of zeros and ones that the network can put out. Bit i is for wire i.
fn outputs(network: &NetworkListing) -> Vec<u64> {
    let n = network.order.len();
    // A wire gets both its values only once a comparator reaches it, which keeps the set small.
    let (mut patterns, mut is_reached) = (vec![0], vec![network.is_merge; n]);
    if network.is_merge {
        let runs = |first: usize, end: usize| (first..=end).map(move |cut| (1 << end) - (1 << cut));
        patterns = iproduct!(runs(0, n / 2), runs(n / 2, n)).map(|(a, b)| a | b).collect();
    }
    let mut reach = |wire: usize, patterns: &mut Vec<u64>| {
        if !std::mem::replace(&mut is_reached[wire], true) {
            *patterns = patterns.iter().flat_map(|&bits| [bits, bits | 1 << wire]).collect();
        }
    };
    for &(low, high) in &network.comparators {
        reach(low, &mut patterns);
        reach(high, &mut patterns);
        let both = 1 << low | 1 << high;
        let ordered = |bits: u64| if bits & both == 1 << low { bits ^ both } else { bits };
        patterns = patterns.into_iter().map(ordered).sorted_unstable().dedup().collect();
    }
    (0..n).for_each(|wire| reach(wire, &mut patterns));
    patterns
}

fn run(trial: &mut Trial) -> Fallible {
    let sorts = |mut network: NetworkListing| {
        if trial.pick(false, true) {
            network.comparators.remove(network.comparators.len() / 2);
        }
        let is_sorted = |bits: &u64| network.order.is_sorted_by_key(|wire| bits >> wire & 1);
        outputs(&network).iter().all(is_sorted)
    };
    let passes = byzopt::sorting_networks().into_iter().map(sorts).collect_vec();
    trial.no_exceptions("a network leaves some zeros and ones out of order", &passes);
    Ok(())
}
