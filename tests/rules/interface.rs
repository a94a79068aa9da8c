//! The grammar, the views, and rules that users write.

use byzopt::{Aggregator, Context, Error, Guarantee, Rows, Rule, RuleSpec, aggregate};
use proptest::prelude::*;

use crate::inputs::gaussian;
use crate::{config, distance, rules, rules_for, run, spec};

#[test]
fn names_survive_a_round_trip() {
    for rule in rules() {
        assert_eq!(spec(&rule.to_string()), rule);
    }
    assert_eq!(spec(" NNM + RFA( Nu = 1E+2, steps=3 )").to_string(), "nnm+rfa(nu=100.0)");
}

/// Programs loop over this list and expect no refusal, so it cannot grow.
#[test]
fn the_fixed_list_takes_any_majority() {
    let names: Vec<String> = RuleSpec::all().iter().map(RuleSpec::to_string).collect();
    assert_eq!(names[..7], ["mean", "cwmed", "cwtm", "krum", "gm", "tm", "rfa"]);
    assert_eq!(
        names[7..],
        *names[..7].iter().map(|name| format!("nnm+{name}")).collect::<Vec<_>>()
    );
    for (n, f) in [(1, 0), (3, 1), (25, 12), (1001, 500)] {
        assert!(RuleSpec::all().iter().all(|rule| rule.guarantee(n, f).is_ok()));
    }
}

#[test]
fn bad_names_get_a_cause() {
    for (text, cause) in [
        ("krun", "did you mean `krum`?"),
        ("median", "`cwmed` (coordinate-wise) or `gm`"),
        ("Trimmed_Mean", "`cwtm` (coordinate-wise) or `tm`"),
        ("nnm", "ends in a pre-aggregator"),
        ("nnm+", "a name is missing"),
        ("krum+cwtm", "`krum` is a rule"),
        ("cwtm(f=2)", "no parameter `f`"),
        ("rfa(step=2)", "it takes steps, nu, start"),
        ("rfa(steps=0)", "from 1 to 10000, not `0`"),
        ("rfa(nu=nan)", "positive and finite"),
        ("rfa(start=one)", "one of cwtm, mean, zero"),
        ("rfa(steps=2,steps=3)", "given twice"),
        ("bucket(size=0)+cwtm", "a whole number from 1, not `0`"),
        ("clip(radius=-1)+cwtm", "positive and finite"),
        ("multikrum(keep=0)", "a whole number from 1"),
        ("bucket+monna", "cannot trust row 0"),
        ("rfa(8)", "key=value"),
        ("rfa(steps=8", "does not end in `)`"),
        (&format!("{}cwtm", "nnm+".repeat(9)), "the limit is 8"),
    ] {
        let message = text.parse::<RuleSpec>().unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn whatever_parses_prints_as_itself(text in r"(nnm|rfa|krum|steps|nu|c?clip|radius|bucket|size|[()+=, é.e0-9-]){0,9}") {
        if let Ok(rule) = text.parse::<RuleSpec>() {
            prop_assert_eq!(spec(&rule.to_string()), rule);
        }
    }
}

#[test]
fn bad_shapes_get_a_cause() {
    let cause = |rows: Result<Rows<f32>, Error>| rows.unwrap_err().to_string();
    assert_eq!(cause(Rows::from_flat(&[1.0; 5], 2)), "5 values do not make 2 equal rows");
    assert_eq!(
        cause(Rows::from_slices(&[vec![1.0], vec![]])),
        "row 1 has 0 values, but row 0 has 1"
    );
    assert_eq!(cause(Rows::from_slices(&[[0.0; 1]; 0])), "there are no rows");
    let models = [[vec![1.0], vec![2.0]], [vec![1.0], vec![]]];
    assert!(cause(Rows::from_segments(&models)).starts_with("in segment 1, row 1 has 0"));
    let rows = Rows::from_flat(&[1.0_f32; 6], 3).unwrap();
    assert_eq!(cause(rows.columns(1..3)), "columns 1..3 are not within 0..2");
    let error = Aggregator::new(&spec("cwtm")).aggregate(&rows, &Context::new(1), &mut [0.0]);
    assert_eq!(error.unwrap_err().to_string(), "the output has 1 values, but the rows have 2");
}

#[test]
fn rows_without_columns_give_an_empty_result() {
    for rule in rules() {
        assert!(run(&rule, &Rows::<f32>::from_flat(&[], 7).unwrap(), 1).0.is_empty());
    }
}

#[test]
fn too_many_rows_for_pairwise_distances_are_refused() {
    let error = aggregate(&Rows::from_flat(&[0.0_f32; 20_000], 20_000).unwrap(), "krum", 1);
    assert!(error.unwrap_err().to_string().contains("the limit for that is 16384"));
}

#[cfg(feature = "nalgebra")]
#[test]
fn matrix_columns_are_clients() {
    let matrix = nalgebra::DMatrix::from_row_slice(2, 3, &[1.0, 2.0, 9.0, 10.0, 20.0, 90.0]);
    let rows = Rows::from_matrix_columns(&matrix).unwrap();
    assert_eq!(aggregate(&rows, "cwmed", 1).unwrap(), [2.0, 20.0]);
}

#[test]
fn an_aggregator_serves_changing_shapes() {
    for rule in rules_for(40, 4) {
        let mut reused = Aggregator::new(&rule);
        for (n, f, d) in [(40, 6, 700), (40, 3, 5), (7, 1, 33), (33, 5, 1)] {
            let data = gaussian::<f32>(n, d, 0);
            let (rows, mut out) = (Rows::from_slices(&data).unwrap(), vec![0.0; d]);
            reused.aggregate(&rows, &Context::new(f), &mut out).unwrap();
            assert_eq!(out, run(&rule, &rows, f).0, "{rule}");
        }
    }
}

/// `cwtm` by way of its twin, times a factor.
#[derive(Clone)]
struct Own(f64);

impl Rule<f64> for Own {
    fn combine(
        &mut self,
        rows: &Rows<f64>,
        context: &Context,
        out: &mut [f64],
    ) -> Result<(), Error> {
        let rows: Vec<Vec<f64>> =
            (0..rows.n()).map(|i| rows.row(i).map(|x| x * self.0).collect()).collect();
        out.copy_from_slice(&spec("cwtm").reference(&rows, context.f())?);
        out[1] /= self.0;
        Ok(())
    }

    fn guarantee(&self, n: usize, f: usize) -> Guarantee {
        spec("cwtm").guarantee(n, f).unwrap()
    }
}

#[test]
fn a_users_rule_gets_screening_and_mixing() {
    let mut data = gaussian::<f64>(9, 20_001, 0);
    data[3][7] = f64::INFINITY;
    let (rows, mut out) = (Rows::from_slices(&data).unwrap(), vec![0.0; 20_001]);
    let mut rule = Aggregator::custom(Own(1.0)).behind("nnm").unwrap().clone();
    let report = rule.aggregate(&rows, &Context::new(3), &mut out).unwrap();
    let (expected, built_in) = run(&spec("nnm+cwtm"), &rows, 3);
    assert!(distance(&out, &expected) < 1e-12);
    assert_eq!(report, built_in);

    let error = Aggregator::custom(Own(0.0)).aggregate(&rows, &Context::new(3), &mut out);
    assert!(matches!(error, Err(Error::NonFiniteOutput { column: 1, .. })));
    assert!(Aggregator::custom(Own(1.0)).behind("krum").is_err());
}

#[test]
fn centered_clipping_goes_on_from_its_last_output() {
    let rows = Rows::from_flat(&[10.0, 10.0, f64::NAN], 3).unwrap();
    let step = |rule: &mut Aggregator<f64>| {
        let mut out = [f64::NAN];
        rule.aggregate(&rows, &Context::new(1), &mut out).unwrap();
        (out[0] * 1e9).round() / 1e9
    };
    let mut rule = Aggregator::new(&spec("cclip(radius=4)"));
    assert_eq!(step(&mut rule), 4.0);
    let mut resumed = Aggregator::new(&spec("cclip(radius=4)"));
    resumed.set_state(rule.state()).unwrap();
    assert!(rule.aggregate(&rows, &Context::new(0), &mut [0.0]).is_err());
    assert_eq!([step(&mut rule), step(&mut resumed), step(&mut rule)], [8.0, 8.0, 10.0]);
    rule.set_state(&[]).unwrap();
    assert_eq!(step(&mut rule), 4.0);

    assert!(rule.set_state(&[f64::NAN]).is_err());
    assert!(Aggregator::new(&spec("cwtm")).set_state(&[1.0]).is_err());
}

#[test]
fn a_discarded_state_is_reported() {
    let restarts = |rule: &str| {
        let mut rule = Aggregator::new(&spec(rule));
        [2, 2, 3, 3, 2].map(|d| {
            let mut data = vec![10.0; 3 * d];
            data[0] = f64::NAN;
            let (rows, mut out) = (Rows::from_flat(&data, 3).unwrap(), vec![0.0; d]);
            rule.aggregate(&rows, &Context::new(1), &mut out).unwrap().restarted
        })
    };
    assert_eq!(restarts("cclip"), [false, false, true, false, true]);
    assert_eq!(restarts("nnm+cclip"), [false, false, true, false, true]);
    assert_eq!(restarts("cwtm"), [false; 5]);
}

#[test]
fn the_pivot_counts_the_rows_as_given() {
    let rows = Rows::from_flat(&[f64::NAN, 0.0, 1.0, 2.0, 9.0], 5).unwrap();
    let (kept, _) = rows.drop_faulty(2).unwrap();
    for (pivot, expected) in [(1, 1.0), (3, 1.0), (4, 4.0)] {
        let rule = format!("monna(pivot={pivot})");
        assert_eq!(aggregate(&rows, &rule, 2).unwrap(), [expected]);
        assert_eq!(aggregate(&kept.columns(0..1).unwrap(), &rule, 1).unwrap(), [expected]);
    }
    for pivot in [0, 5] {
        let error = aggregate(&rows, &format!("monna(pivot={pivot})"), 2).unwrap_err();
        assert!(error.to_string().contains(&format!("row {pivot}, which is missing or faulty")));
    }
    assert!(spec("monna(pivot=1)").reference(&[vec![0.0]], 0).is_err());
}
