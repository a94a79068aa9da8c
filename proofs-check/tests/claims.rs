//! Every claim and every negative control.

mod coq;

use std::collections::HashSet;

use byzopt_proofs::claims::{self, Claim, Evidence, Finding, Outcome};
use rayon::prelude::*;

fn describe(claim: &Claim, seed: u64, outcome: &Outcome) -> String {
    let line = |finding: &Finding| {
        format!("\n  {} {finding}", if finding.passed() { "ok    " } else { "FAILED" })
    };
    let findings: String = outcome.findings().iter().map(line).collect();
    format!("{}, seed {seed}: {}{findings}", claim.id(), outcome.error().unwrap_or(""))
}

/// All claims, or those in `BYZOPT_CLAIMS`, separated by commas.
fn selected() -> Vec<&'static Claim> {
    match std::env::var("BYZOPT_CLAIMS") {
        Ok(ids) => ids.split(',').map(|id| claims::find(id).unwrap()).collect(),
        Err(_) => claims::all().iter().collect(),
    }
}

/// Prints each outcome, for `--nocapture`, and fails with all the bad ones at once.
fn require(seed: u64, run: fn(&Claim, u64) -> Outcome, is_good: fn(&Outcome) -> bool) {
    let complaint = |claim: &Claim| {
        let outcome = run(claim, seed);
        let text = describe(claim, seed, &outcome);
        println!("{text}");
        (!is_good(&outcome)).then_some(text)
    };
    let complaints: Vec<String> = selected().into_par_iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn is_borne_out(outcome: &Outcome) -> bool {
    let has_exact_finding = outcome.findings().iter().any(Finding::is_exact);
    outcome.passed() && (outcome.evidence() != Evidence::Exact || has_exact_finding)
}

/// An error, a NaN or an empty list would fail whatever the mistake was.
fn fails_on_a_finding(outcome: &Outcome) -> bool {
    let is_real =
        |finding: &Finding| !(finding.observed().is_nan() || finding.predicted().is_nan());
    !outcome.passed() && outcome.findings().iter().any(|found| !found.passed() && is_real(found))
}

#[test]
fn every_claim_passes() {
    require(0, Claim::check, is_borne_out);
}

#[test]
fn every_control_fails_on_a_finding() {
    require(0, Claim::control, fails_on_a_finding);
}

#[test]
#[ignore = "slow: run with --ignored, and pick claims with BYZOPT_CLAIMS=id,id"]
fn every_claim_passes_under_other_seeds() {
    (1..=20).for_each(|seed| require(seed, Claim::check, is_borne_out));
}

#[test]
#[ignore = "slow: run with --ignored, and pick claims with BYZOPT_CLAIMS=id,id"]
fn every_control_fails_under_other_seeds() {
    (1..=20).for_each(|seed| require(seed, Claim::control, fails_on_a_finding));
}

#[test]
fn ids_are_distinct_and_lead_to_their_claims() {
    let ids: HashSet<&str> = claims::all().iter().map(Claim::id).collect();
    assert_eq!(ids.len(), claims::all().len());
    for id in ids {
        assert_eq!(claims::find(&id.to_uppercase()).unwrap().id(), id);
    }
}

#[test]
fn an_unknown_id_gets_the_nearest() {
    let message = claims::find("kapa-strict").unwrap_err().to_string();
    assert!(message.contains("`kapa-strict`; did you mean `kappa-strict`?"), "{message}");
}

#[test]
fn lemma_3_reports_the_values_of_its_smallest_example() {
    // With n=3 the two gradients are x − 2/3 and x, so x = 1/3 leaves (1/3)² in both scenarios.
    let outcome = claims::find("lemma-3").unwrap().check(0);
    assert!(outcome.findings()[0].to_string().ends_with("1/9, predicted: below 1/4"));
    assert!(outcome.witness().unwrap().description().ends_with("x=1/3"));
}

#[test]
fn witnesses_replay_in_floating_point() {
    for (id, rule, least) in [
        ("kappa-cwtm", "cwtm", 7.0 / 11.0 - 1e-12),
        ("kappa-cwmed", "cwmed", 2.0 - 1e-12),
        ("kappa-tm", "tm", 1e9),
        ("kappa-rfa-unguarded", "rfa(start=mean)", f64::INFINITY),
    ] {
        let outcome = claims::find(id).unwrap().check(0);
        let rows = byzopt::Rows::from_slices(outcome.witness().unwrap().rows().unwrap()).unwrap();
        let output = byzopt::aggregate(&rows, rule, 7).unwrap();
        assert!(byzopt::certify(&rows, &output, 7, None).unwrap().ratio >= least, "{id}");
    }
}

#[test]
fn a_published_kappa_is_for_its_exact_variant_and_never_below_ours() {
    let published = |rule: &str| claims::published_kappa(&rule.parse().unwrap(), 25, 10).unwrap();
    assert_eq!(["cwmed", "gm", "krum"].map(published), [Some(36.0), Some(36.0), Some(18.0)]);
    assert_eq!(published("nnm+krum"), Some(80.0 * 19.0 / 15.0));
    assert_eq!(["rfa", "tm", "nnm+mean", "krum(variant=blanchard)"].map(published), [None; 4]);
    for (rule, f) in
        byzopt::RuleSpec::catalogue().iter().flat_map(|r| (0..=12).map(move |f| (r, f)))
    {
        if let Some(published) = claims::published_kappa(rule, 25, f).unwrap() {
            assert!(rule.guarantee(25, f).unwrap().kappa().unwrap() <= published, "{rule}, f={f}");
        }
    }
}
