//! `mimic(client=auto)`: the honest client to copy, after Karimireddy, He and Jaggi (2022).
//!
//! It is the one that lies farthest out along the direction in which the honest messages vary most.
//! The paper learns that direction over a warm-up. Here each exchange has its own, so the attack
//! keeps no state. Cost: O(h²d) for h honest rows.

use byzopt::Real;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::statistics::Cloud;
use crate::stream::{Moment, Purpose};
use crate::vector::norm;

/// An axis that this many steps do not suppress has nearly the largest variance itself.
const POWER_STEPS: usize = 64;

/// The top eigenvector of the Gram matrix holds the rows' coordinates along that direction.
pub(super) fn outermost<T: Real>(cloud: &Cloud<T>, moment: Moment) -> usize {
    let gram = cloud.gram();
    let mut stream = moment.server_stream(Purpose::Attack);
    let mut scores: Vec<f64> = gram.iter().map(|_| stream.sample(StandardNormal)).collect();
    let mut next = scores.clone();
    for _ in 0..POWER_STEPS {
        for (i, row) in gram.iter().enumerate() {
            next[i] = row.iter().zip(&scores).map(|(product, score)| product * score).sum();
            next[..i].iter_mut().zip(row).for_each(|(sum, product)| *sum += product * scores[i]);
        }
        let length = norm(&next);
        if !length.is_normal() {
            return 0;
        }
        scores.iter_mut().zip(&next).for_each(|(score, next)| *score = next / length);
    }
    (0..scores.len()).fold(0, |best, i| if scores[i].abs() > scores[best].abs() { i } else { best })
}
