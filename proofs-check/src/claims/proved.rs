//! Which claims have a machine-checked proof.

/// A claim's id, and the theorems of `proofs-check/coq` that together prove its verdict, the main
/// one first. `tests/coq` has Coq confirm that each exists and rests on no axiom of ours.
///
/// A claim is listed only if all of its statement is proved.
pub(super) const PROVED: &[(&str, &[&str])] = &[
    ("kappa-lower-bound", &["kappa_lower_bound"]),
    ("kappa-strict", &["kappa_lower_bound_not_strict", "cwtm_robust"]),
    ("kappa-cwtm", &["cwtm_robust", "cwtm_optimal"]),
    ("kappa-cwmed", &["cwmed_robust", "cwmed_tight", "cwmed_kappa_by_parity"]),
    ("kappa-krum", &["krum_robust", "krum_blanchard_robust", "krum_tight"]),
    ("kappa-gm", &["gm_robust", "exact_gm_robust", "gm_achieved", "gm_exists"]),
    ("kappa-rfa", &["rfa_robust", "rfa_unguarded_not_robust"]),
    ("kappa-nnm", &["nnm_robust"]),
    ("kappa-tm", &["tm_not_robust"]),
    ("kappa-rfa-unguarded", &["rfa_unguarded_not_robust"]),
    (
        "kappa-multikrum",
        &["multikrum_robust", "multikrum_fewer_robust", "multikrum_blanchard_robust"],
    ),
    ("kappa-multikrum-more", &["multikrum_more_not_robust"]),
    ("kappa-meamed", &["meamed_robust"]),
    ("kappa-mda", &["mda_robust"]),
    ("kappa-smea", &["smea_robust"]),
    ("kappa-monna", &["monna_robust_if_pivot_honest"]),
    ("kappa-arc", &["arc_robust"]),
    ("kappa-bucket", &["bucket_robust_in_expectation"]),
    ("theorem-1", &["bilevel_lower_bound", "instances_admissible", "bound_formula", "theorem_1"]),
    ("corollary-1", &["corollary_1"]),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_reaches_its_claim() {
        for (id, theorems) in PROVED {
            assert!(!theorems.is_empty(), "{id}");
            assert_eq!(crate::claims::find(id).unwrap().theorems(), *theorems, "{id}");
        }
    }
}
