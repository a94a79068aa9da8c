//! The rules and constants of WeightedRules.v are those of the library.

use byzopt::{Aggregator, Context, Rows, Weights};
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_near, evaluate, float, list};

/// Whole numbers, so that values and distances tie, and cuts fall between rows as well as in them.
struct Input {
    rows: Vec<Vec<f64>>,
    sizes: Vec<u32>,
    f: usize,
}

impl Input {
    /// At each n from 3 to 8, ten inputs whose weights differ and are accepted.
    fn all(reach: i32) -> Vec<Self> {
        let (mut rng, mut inputs) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
        while inputs.len() < 60 {
            let (n, d) = (3 + inputs.len() / 10, 1 + inputs.len() % 3);
            let mut row = |_| (0..d).map(|_| rng.random_range(-reach..=reach).into()).collect();
            let rows = (0..n).map(&mut row).collect();
            let sizes: Vec<u32> = (0..n).map(|_| rng.random_range(0..=5)).collect();
            let is_uneven = sizes.iter().any(|&size| size != sizes[0]);
            let input = Self { rows, sizes, f: rng.random_range(0..n.div_ceil(2)) };
            if is_uneven && input.rule("cwtm").guarantee(n, input.f).is_ok() {
                inputs.push(input);
            }
        }
        inputs
    }

    fn rule(&self, name: &str) -> Aggregator<f64> {
        let sizes: Vec<f64> = self.sizes.iter().map(|&size| size.into()).collect();
        let mut rule: Aggregator<f64> = name.parse().unwrap();
        rule.set_weights(Some(Weights::new(&sizes).unwrap())).unwrap();
        rule
    }

    fn output(&self, name: &str) -> Vec<f64> {
        let rows = Rows::from_slices(&self.rows).unwrap();
        let mut output = vec![0.0; rows.d()];
        self.rule(name).aggregate(&rows, &Context::new(self.f), &mut output).unwrap();
        output
    }

    /// Binds n, f, d, the rows x and the weights w for `term`. `show` writes a whole number.
    fn given(&self, show: fn(f64) -> String, term: &str) -> String {
        let (n, f, d) = (self.rows.len(), self.f, self.rows[0].len());
        let rows = list(self.rows.iter().map(|row| list(row.iter().copied().map(show))));
        let sizes = list(self.sizes.iter().map(|&size| show(size.into())));
        let all = show(self.sizes.iter().sum::<u32>().into());
        format!(
            "let n := {n} in let f := {f} in let d := {d} in let x := rows_of {rows} in \
             let w i := Arithmetic.over (rows_of [{sizes}] 0 i) {all} in {term}"
        )
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_weighted_rules_without_roots_give_coqs_rationals() {
    let rules = [
        ("mean", "mean_by n w"),
        ("cwtm", "weighted_cwtm n f w"),
        ("cwmed", "weighted_cwmed n w"),
        ("nnm+cwtm", "weighted_nnm n f d w (weighted_cwtm n f w)"),
        ("nnm+cwmed", "weighted_nnm n f d w (weighted_cwmed n w)"),
    ];
    let terms = list(rules.iter().map(|(_, term)| format!("{term} x")));
    let term = format!("fractions (flat_map (entries d) {terms})");
    let case = |input: Input| (input.given(|value| format!("({value} # 1)%Q"), &term), input);
    let cases = Input::all(3).into_iter().map(case).collect();
    for (term, integers, input) in evaluate::<BigRational, _>("Weighted", cases) {
        let mut values = integers.chunks(2).map(|pair| (&pair[0] / &pair[1]).to_f64().unwrap());
        for (name, _) in rules {
            for (rust, coq) in input.output(name).into_iter().map(|x| (x, values.next().unwrap())) {
                assert!((rust - coq).abs() < 1e-13, "`{name}` gives {rust}, not {coq}, in {term}");
            }
        }
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn weighted_rfa_agrees_in_floating_point() {
    // So much smoothing makes the guard refuse steps.
    let rules = [("rfa", "3 1e-6%float"), ("rfa(steps=5, nu=800)", "5 800%float")];
    let terms =
        list(rules.iter().map(|(_, settings)| format!("weighted_rfa n f d w {settings} x")));
    // On a line the sum of distances has flat stretches, where rounding decides the guard.
    let inputs = Input::all(999).into_iter().filter(|input| input.rows[0].len() > 1);
    let case = |input: Input| {
        let outputs = rules.iter().flat_map(|(name, _)| input.output(name)).collect();
        (input.given(float, &format!("flat_map (entries d) {terms}")), outputs)
    };
    assert_near("WeightedRoots", inputs.map(case).collect(), 1e-7);
}

/// The hypothesis of `weighted_gm_robust`.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn weighted_gm_passes_the_stopping_test_as_coq_states_it() {
    let case = |input: Input| {
        let point = format!("rows_of [{}] 0", list(input.output("gm").into_iter().map(float)));
        let term = format!("[weighted_residual n d w x ({point}); weighted_gm_tolerance n f w]");
        (input.given(float, &term), ())
    };
    let cases = Input::all(4).into_iter().map(case).collect();
    for (term, values, ()) in evaluate::<f64, _>("WeightedResiduals", cases) {
        assert!(values[0] <= values[1], "{term}: {values:?}");
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_library_states_the_weighted_constants_that_are_proved() {
    let kappas = [
        ("cwtm", "weighted_cwtm_kappa n f w"),
        ("cwmed", "weighted_cwmed_kappa n f w"),
        ("gm", "weighted_gm_kappa n f w"),
        ("rfa", "weighted_rfa_kappa n f w"),
        ("nnm+rfa", "weighted_nnm_kappa n f w (weighted_rfa_kappa n f w)"),
    ];
    let terms = list(kappas.iter().map(|(_, term)| term.to_string()));
    let case = |input: Input| {
        let stated = |name| input.rule(name).guarantee(input.rows.len(), input.f).unwrap().kappa();
        (input.given(float, &terms), kappas.iter().map(|(name, _)| stated(name).unwrap()).collect())
    };
    assert_near("WeightedKappas", Input::all(1).into_iter().map(case).collect(), 1e-13);
}
