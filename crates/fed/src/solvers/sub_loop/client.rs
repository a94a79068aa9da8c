//! The client: it keeps nothing, and each reply is for one of x, y and z.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::oracle::{Lower, Upper};
use crate::solvers::client_half::{ClientHalf, Computed, Header, Job, Outline, Sampler};
use crate::solvers::neumann::{Series, local_hypergradient, next_term};
use crate::vector::{add_scaled, scale};
use crate::xyz::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ask {
    /// ∇_y g.
    LowerGradient,
    /// The sum of the directions of local steps on y.
    LocalLower(LocalSteps),
    /// ∇_y f.
    UpperGradient,
    /// ∇²_yy g times the carried vector.
    HessianProduct,
    /// ∇_x f + ∇²_xy g · z.
    Hypergradient,
    /// The sum of the directions of local steps on x.
    LocalUpper(LocalSteps),
    /// The mean of the gradients along local steps on y. A client may choose their number.
    MeanGradient(LocalSteps),
    /// The term after the carried one, in a series with this step.
    Term(f64),
    /// The hypergradient of the client's own problem.
    LocalHypergradient(Series),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocalSteps {
    pub(super) count: u16,
    pub(super) size: f64,
}

impl ClientHalf for Ask {
    type State<T> = ();

    fn outline(self, &Header { point, carried, local_steps, .. }: &Header) -> Outline {
        let for_x = |batches| Outline::new(Shape { x: point.x, y: 0, z: 0 }, batches);
        let for_y = |batches| Outline::new(Shape { x: 0, y: point.y, z: 0 }, batches);
        let for_z = Outline::new(Shape { x: 0, y: 0, z: point.z }, 1.0);
        let corrected = |steps: LocalSteps| 2.0 * (f64::from(steps.count) - 1.0);
        match self {
            Self::LowerGradient => Outline { ignores_steps: true, ..for_y(1.0) },
            Self::LocalLower(steps) => for_y(corrected(steps)).requiring(carried == point.y),
            Self::MeanGradient(LocalSteps { count, size }) => {
                Outline { ignores_steps: size == 0.0, ..for_y(local_steps.unwrap_or(count).into()) }
            }
            Self::UpperGradient => for_z,
            Self::HessianProduct | Self::Term(_) => for_z.requiring(carried == point.y),
            Self::Hypergradient => for_x(2.0),
            Self::LocalUpper(steps) => for_x(corrected(steps)).requiring(carried == point.x),
            Self::LocalHypergradient(series) => for_x(f64::from(series.terms) + 2.0),
        }
    }

    fn reply<T: Real>(self, _: &mut (), job: Job<T>) -> Computed {
        let Job { sampler, point, carried, local_steps, out, scratch } = job;
        let (x, y) = (&*point.x, &*point.y);
        let lower = |sampler: &mut Sampler<T>, y: &[T], out: &mut [T]| {
            sampler.lower(x, y, Lower::of_gradient(out))
        };
        let upper = |sampler: &mut Sampler<T>, x: &[T], out: &mut [T]| {
            sampler.upper(x, y, Upper::of_gradient_x(out))
        };
        match self {
            Self::LowerGradient => lower(sampler, y, out),
            Self::LocalLower(steps) => corrected_steps(sampler, steps, (y, carried), out, lower),
            Self::MeanGradient(steps) => {
                let steps = LocalSteps { count: local_steps.unwrap_or(steps.count), ..steps };
                mean_gradient(sampler, steps, (x, y), out)
            }
            Self::UpperGradient => {
                sampler.upper(x, y, Upper { gradient_x: None, gradient_y: Some(out) })
            }
            Self::HessianProduct => sampler.lower(x, y, Lower::of_hessian_product(carried, out)),
            Self::Term(step) => next_term(sampler, (x, y), (carried, step), out),
            Self::Hypergradient => {
                let (direction, cross_product) = (&*point.z, Some(&mut *out));
                sampler.lower(x, y, Lower { direction, cross_product, ..Lower::default() })?;
                scratch.resize(out.len(), T::zero());
                upper(sampler, x, scratch).map(|()| add_scaled(out, 1.0, scratch))
            }
            Self::LocalUpper(steps) => corrected_steps(sampler, steps, (x, carried), out, upper),
            Self::LocalHypergradient(series) => {
                local_hypergradient(sampler, series, (x, y), (out, None))
            }
        }
    }
}

/// FedNest's local steps w ← w − η·(∇(w; ξ) − ∇(start; ξ) + `global`), each on a fresh batch ξ.
///
/// Writes the sum of their directions, so that `start − η·out` is where they end.
fn corrected_steps<T: Real>(
    sampler: &mut Sampler<T>,
    steps: LocalSteps,
    (start, global): (&[T], &[T]),
    out: &mut [T],
    gradient: impl Fn(&mut Sampler<T>, &[T], &mut [T]) -> Computed,
) -> Computed {
    // In the first step the two local gradients are the same.
    out.copy_from_slice(global);
    let (mut moved, mut local) = (start.to_vec(), start.to_vec());
    for draw in 1..steps.count {
        sampler.batch.draw = draw;
        moved.copy_from_slice(start);
        add_scaled(&mut moved, -steps.size, out);
        gradient(sampler, &moved, &mut local)?;
        add_scaled(out, 1.0, &local);
        gradient(sampler, start, &mut local)?;
        add_scaled(out, -1.0, &local);
        add_scaled(out, 1.0, global);
    }
    Ok(())
}

/// AFBO's mean of the gradients along local steps from y, each on a fresh batch.
fn mean_gradient<T: Real>(
    sampler: &mut Sampler<T>,
    steps: LocalSteps,
    (x, y): (&[T], &[T]),
    out: &mut [T],
) -> Computed {
    sampler.lower(x, y, Lower::of_gradient(out))?;
    let (mut moved, mut gradient) = (y.to_vec(), y.to_vec());
    for draw in 1..steps.count {
        sampler.batch.draw = draw;
        moved.copy_from_slice(y);
        add_scaled(&mut moved, -steps.size, out);
        sampler.lower(x, &moved, Lower::of_gradient(&mut gradient))?;
        add_scaled(out, 1.0, &gradient);
    }
    scale(out, f64::from(steps.count.max(1)).recip());
    Ok(())
}
