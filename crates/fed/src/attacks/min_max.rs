//! `min-max` (Shejwalkar and Houmansadr, 2021): μ + γ·p for a unit vector p, with the largest γ
//! that leaves the message within D of every honest one, where D is their diameter.
//!
//! With cᵢ = xᵢ − μ and bᵢ = ⟨cᵢ, p⟩, row i allows γ ≤ bᵢ + √(bᵢ² + D² − ‖cᵢ‖²), so no search is
//! needed. Cost: O(h²d) for h honest rows.

use byzopt::Real;

use super::statistics::Columns;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::parameters;
use crate::error::Error;
use crate::vector::norm;

// p is the negative of s, of μ, or of the signs of μ.
parameters!(MinMax = "min-max", direction: &'static str = "std" => |call, key, default| {
    call.choice(key, &[default, "unit", "sign"])
});

impl Strategy for MinMax {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_same(to, |out| {
            for (_, window, honest) in exchange.blocks() {
                farthest(&honest, self.direction, &mut out[window]);
            }
        });
        Ok(())
    }
}

fn farthest<T: Real>(honest: &Columns<T>, direction: &str, out: &mut [T]) {
    let sign = |&mean: &f64| if mean == 0.0 { 0.0 } else { mean.signum() };
    let mut unit = match direction {
        "std" => honest.std.clone(),
        "unit" => honest.mean.clone(),
        _ => honest.mean.iter().map(sign).collect(),
    };
    let length = norm(&unit);
    if length > 0.0 {
        unit.iter_mut().for_each(|value| *value /= -length);
    }

    let gram = honest.gram();
    let pairs = (0..gram.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let squared_diameter =
        pairs.map(|(i, j)| gram[i][i] + gram[j][j] - 2.0 * gram[i][j]).fold(0.0, f64::max);
    let allowed = |(i, row): (usize, &&[T])| {
        let along = honest.along(row, &unit);
        along + (along * along + (squared_diameter - gram[i][i]).max(0.0)).sqrt()
    };
    let gamma = honest.rows.iter().enumerate().map(allowed).fold(f64::INFINITY, f64::min);
    honest.shifted(gamma, &unit, out);
}
