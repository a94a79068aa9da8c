//! Axes: their range and their ticks.

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::Ranged;

use crate::text::six_digits;

#[derive(Clone)]
pub struct Axis {
    pub(super) label: String,
    logarithmic: bool,
    limits: Option<(f64, f64)>,
}

impl Axis {
    pub fn linear(label: impl ToString) -> Self {
        Self { label: label.to_string(), logarithmic: false, limits: None }
    }

    pub fn log(label: impl ToString) -> Self {
        Self { logarithmic: true, ..Self::linear(label) }
    }

    /// Without limits, an axis spans its data.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { limits: Some((low, high)), ..self }
    }

    pub(super) fn fit(&self, values: impl Iterator<Item = f64>) -> Scale {
        let mut scale = Scale { logarithmic: self.logarithmic, low: 0.0, high: 1.0 };
        if let Some((low, high)) = self.limits {
            return Scale { low: scale.coordinate(low), high: scale.coordinate(high), ..scale };
        }
        let placed = values.map(|value| scale.coordinate(value)).filter(|value| value.is_finite());
        let ends = placed.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        if let Some((low, high)) = ends {
            let margin = if high - low > 1e-9 * high.abs() { 0.04 * (high - low) } else { 0.5 };
            (scale.low, scale.high) = (low - margin, high + margin);
        }
        scale
    }
}

/// An axis with its range, in logarithms if it is logarithmic.
pub(super) struct Scale {
    logarithmic: bool,
    low: f64,
    high: f64,
}

impl Scale {
    fn coordinate(&self, value: f64) -> f64 {
        if self.logarithmic { value.log10() } else { value }
    }

    /// From 0 to 1 within the range.
    pub(super) fn share(&self, value: f64) -> f64 {
        (self.coordinate(value) - self.low) / (self.high - self.low)
    }

    /// The shares and the labels of the ticks.
    pub(super) fn ticks(&self) -> Vec<(f64, String)> {
        let decades = self.high - self.low;
        let ticks: Vec<(f64, String)> = if !self.logarithmic {
            let values = RangedCoordf64::from(self.low..self.high).key_points(7usize);
            values.into_iter().map(|value| (value, short(value))).collect()
        } else {
            let stride = (decades / 8.0).ceil() as i32;
            let exponents = (self.low.floor() as i32..=self.high.ceil() as i32)
                .filter(|each| each % stride == 0);
            if decades < 2.2 {
                let values =
                    exponents.flat_map(|each| [1.0, 2.0, 5.0].map(|lead| lead * 10f64.powi(each)));
                values.map(|value| (value, short(value))).collect()
            } else {
                exponents.map(|each| (10f64.powi(each), power_of_ten(each))).collect()
            }
        };
        let placed = ticks.into_iter().map(|(value, label)| (self.share(value), label));
        placed.filter(|(share, _)| (-1e-9..=1.0 + 1e-9).contains(share)).collect()
    }
}

fn short(value: f64) -> String {
    // Adding 0 turns −0 into 0.
    six_digits(value + 0.0).replace('-', "−")
}

fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |sign: char| sign.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    format!("10{}", exponent.to_string().chars().map(raise).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> Vec<String> {
        axis.fit(values.iter().copied()).ticks().into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_span_the_finite_data() {
        assert_eq!(
            labels(Axis::log(""), &[0.01, 0.0, 10.0, f64::INFINITY]),
            ["10⁻²", "10⁻¹", "10⁰", "10¹"]
        );
        assert_eq!(labels(Axis::log(""), &[0.5, 5.0]), ["0.5", "1", "2", "5"]);
        assert!(labels(Axis::linear(""), &[3.0, 3.0]).contains(&"3".into()));
        assert!(!labels(Axis::linear(""), &[f64::NAN]).is_empty());
    }
}
