//! `drag`: the attack on `tm`, which keeps the rows at a middling distance from the mean.
//!
//! The attackers move the mean of all rows to M = μ + η·s. All but one stand beyond M, as far from
//! it as the median honest row is, so they take the middle ranks. The last one stands wherever the
//! mean requires, and is trimmed. It takes two attackers, and honest rows that differ.

use byzopt::Real;

use super::statistics::Cloud;
use crate::vector::norm;

/// The multiple of s that each attacker adds to μ.
pub(super) fn strengths<T: Real>(cloud: &Cloud<T>, eta: f64, attackers: usize) -> Vec<f64> {
    let (honest, spread) = (cloud.rows.len(), norm(&cloud.std));
    if attackers == 0 || spread == 0.0 {
        return vec![0.0; attackers];
    }
    let distance = |row: &&[T]| {
        let offsets = cloud.centred(row).zip(&cloud.std).map(|(value, std)| value - eta * std);
        offsets.map(|offset| (offset / spread).powi(2)).sum::<f64>().sqrt()
    };
    let mut distances: Vec<f64> = cloud.rows.iter().map(distance).collect();
    distances.sort_by(f64::total_cmp);
    let hidden = eta + f64::midpoint(distances[(honest - 1) / 2], distances[honest / 2]);
    let mut strengths = vec![hidden; attackers - 1];
    strengths.push((honest + attackers) as f64 * eta - (attackers - 1) as f64 * hidden);
    strengths
}
