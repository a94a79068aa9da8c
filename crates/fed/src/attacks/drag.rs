//! `drag`: the attack on `tm`, which keeps the rows at a middling distance from the mean.
//!
//! The attackers move the mean of all rows to M = μ + η·s. All but one stand beyond M, as far from
//! it as the median honest row is, so they take the middle ranks. The last one stands wherever the
//! mean requires, and is trimmed. It takes two attackers, and honest rows that differ.

use byzopt::Real;

use super::statistics::Columns;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::parameters;
use crate::error::Error;
use crate::vector::norm;

parameters!(Drag = "drag", eta: f64 = 1e3 => |call, key, default| {
    call.number(key, default, "finite and above 0", |eta| eta > 0.0 && eta.is_finite())
});

impl Strategy for Drag {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        to.iter_mut().for_each(|(_, message)| message.resize(exchange.shape.total(), T::zero()));
        for (_, window, honest) in exchange.blocks() {
            let etas = strengths(&honest, self.eta, to.len());
            for ((_, message), eta) in to.iter_mut().zip(etas) {
                honest.shifted(eta, &honest.std, &mut message[window.clone()]);
            }
        }
        Ok(())
    }
}

/// The multiple of s that each attacker adds to μ.
fn strengths<T: Real>(honest: &Columns<T>, eta: f64, attackers: usize) -> Vec<f64> {
    let (count, spread) = (honest.rows.len(), norm(&honest.std));
    if attackers == 0 || spread == 0.0 {
        return vec![0.0; attackers];
    }
    let distance = |row: &&[T]| {
        let offsets = honest.centred(row).zip(&honest.std).map(|(value, std)| value - eta * std);
        offsets.map(|offset| (offset / spread).powi(2)).sum::<f64>().sqrt()
    };
    let mut distances: Vec<f64> = honest.rows.iter().map(distance).collect();
    distances.sort_by(f64::total_cmp);
    let hidden = eta + f64::midpoint(distances[(count - 1) / 2], distances[count / 2]);
    let mut strengths = vec![hidden; attackers - 1];
    strengths.push((count + attackers) as f64 * eta - (attackers - 1) as f64 * hidden);
    strengths
}
