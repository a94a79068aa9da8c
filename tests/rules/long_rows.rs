//! What only long rows meet: `gm` on the products of the rows, and half precision that is sorted
//! before it is widened.

use std::sync::atomic::{AtomicUsize, Ordering};

use byzopt::{Aggregator, Context, Error, Real, RowReader, Rows, certify};
use half::{bf16, f16};
use proptest::prelude::*;

use crate::inputs::{Input, gaussian, hostile};
use crate::{config, distance, run, spec};

/// Rows that count the passes over them.
struct Counted<'a>(Rows<'a, f64>, AtomicUsize);

impl RowReader<f64> for Counted<'_> {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn read(&self, row: usize, first: usize, out: &mut [f64]) -> Result<(), Error> {
        self.1.fetch_add(usize::from((row, first) == (self.0.n() - 1, 0)), Ordering::Relaxed);
        self.0.read(row, first, out)
    }
}

/// The residual of `gm`, measured directly, and the passes that it took.
fn residual_and_passes(data: &[Vec<f64>], f: usize) -> (f64, usize) {
    let rows = Counted(Rows::from_slices(data).unwrap(), AtomicUsize::new(0));
    let mut point = vec![0.0; data[0].len()];
    Aggregator::new(&spec("gm")).aggregate_from(&rows, &Context::new(f), &mut point).unwrap();
    let (mut sum, mut copies) = (vec![0.0; point.len()], 0.0);
    for row in data {
        match distance(row, &point) {
            0.0 => copies += 1.0,
            length => (0..sum.len()).for_each(|j| sum[j] += (row[j] - point[j]) / length),
        }
    }
    (distance(&sum, &vec![0.0; sum.len()]) - copies, rows.1.into_inner())
}

#[test]
fn gm_reaches_its_residual_in_two_passes() {
    for (n, f) in [(4, 1), (25, 7), (60, 20)] {
        for (offset, far) in [(0.0, 1.0), (1e3, 1.0), (0.0, 1e30)] {
            let mut data = gaussian::<f64>(n, 1003, 5);
            data[..f].iter_mut().flatten().for_each(|x| *x *= far);
            data.iter_mut().flatten().for_each(|x| *x += offset);
            let (residual, passes) = residual_and_passes(&data, f);
            assert!(residual < 1e-9 && passes == 2, "n={n}, {offset}, {far}: {residual}, {passes}");
        }
    }
}

#[test]
fn gm_measures_its_residual_where_the_products_cannot() {
    // Three rows lie in the middle of the others, ever closer to each other.
    for gap in [1e-1, 1e-3, 1e-5, 1e-7, 0.0] {
        let mut data = gaussian::<f64>(9, 300, 6);
        data[..3].iter_mut().flatten().for_each(|x| *x *= gap);
        let (residual, passes) = residual_and_passes(&data, 3);
        assert!(residual <= 3e-7, "{gap}: {residual}");
        assert!(gap > 0.0 || passes > 2);
    }
}

fn assert_gm_holds<T: Real>(Input { rows, f }: Input<T>) {
    let long =
        Vec::from_iter(rows.iter().map(|row| row.repeat((16 * rows.len()).div_ceil(row.len()))));
    let rows = Rows::from_slices(&long).unwrap();
    let (value, report) = run(&spec("gm"), &rows, f);
    assert_eq!(certify(&rows, &value, f, report.guarantee.kappa()).unwrap().holds, Some(true));
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn gm_holds_its_kappa_on_long_hostile_rows(single in hostile::<f32>(12, 12), double in hostile::<f64>(12, 12)) {
        assert_gm_holds(single);
        assert_gm_holds(double);
    }
}

/// `odd` has the bits of values that need care: finite ones, and then two that are not.
fn check_halves<H: Copy>(from_bits: fn(u16) -> H, widen: fn(H) -> f32, odd: [u16; 8])
where
    for<'a> Rows<'a, H>: RowReader<f32>,
{
    for n in 1..=33 {
        let bits = |(j, x): (usize, &f32)| match x.to_bits() as u16 {
            own if j % 2 == 0 && widen(from_bits(own)).is_finite() => own,
            own => odd[usize::from(own) % if j % 3 == 0 { 2 } else { 6 }],
        };
        let data = gaussian::<f32>(n, 2100, 7);
        let mut halves: Vec<Vec<H>> = data
            .iter()
            .map(|row| row.iter().enumerate().map(bits).map(from_bits).collect())
            .collect();
        if n > 2 {
            halves[n / 2][n] = from_bits(odd[6 + n % 2]);
        }
        let wide: Vec<Vec<f32>> =
            halves.iter().map(|row| row.iter().copied().map(widen).collect()).collect();
        for rule in ["cwtm", "cwmed"].map(spec) {
            let (f, mut out) = (n / 3, vec![0.0; 2100]);
            let (expected, report) = run(&rule, &Rows::from_slices(&wide).unwrap(), f);
            let rows = Rows::from_slices(&halves).unwrap();
            assert_eq!(
                Aggregator::new(&rule).aggregate_from(&rows, &Context::new(f), &mut out).unwrap(),
                report
            );
            assert!(
                out.iter().zip(expected).all(|(a, b)| a.to_bits() == b.to_bits()),
                "{rule}, n={n}"
            );
        }
    }
}

#[test]
fn halves_sort_to_the_bits_of_their_values() {
    check_halves(
        bf16::from_bits,
        bf16::to_f32,
        [0, 0x8000, 1, 0x8001, 0x7f7f, 0xff7f, 0xff80, 0x7fc1],
    );
    check_halves(
        f16::from_bits,
        f16::to_f32,
        [0, 0x8000, 1, 0x8001, 0x7bff, 0xfbff, 0x7c00, 0xfe01],
    );
}

#[test]
fn a_mixed_row_is_the_rounded_quotient_of_its_sum() {
    for n in 1..=130 {
        // Whole numbers have exact sums, and the last column is the largest that can be.
        let value =
            |i: usize, j: usize| if j < 63 { ((i * j * 7919) % 1001) as f32 } else { f32::MAX };
        let data = Vec::from_iter((0..n).map(|i| Vec::from_iter((0..64).map(|j| value(i, j)))));
        let rule = spec(&format!("bucket(size={n})+cwmed"));
        let (found, _) = run(&rule, &Rows::from_slices(&data).unwrap(), 0);
        assert!((0..63).all(|j| found[j] == data.iter().map(|row| row[j]).sum::<f32>() / n as f32));
        assert!(found[63] > 0.9999 * f32::MAX && found[63].is_finite(), "n={n}");
    }
}
