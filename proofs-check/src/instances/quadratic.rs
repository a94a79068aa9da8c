//! A random quadratic problem. The clients share their Hessians and differ in the linear terms:
//!
//! ```text
//! fᵢ = uᵀF u/2 − aᵢᵀx   with u = (x, y)          gᵢ = yᵀA y/2 + xᵀB y − bᵢᵀy
//! ```

use std::ops::Range;
use std::sync::Arc;

use byzopt_fed::{Batch, Error, Loss, Lower, Oracle, Point, Settings, Solver, Upper, Xyz};
use nalgebra::{DMatrix, DVector, DVectorView};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::heterogeneity::{Heterogeneity, require_scale};
use super::oracle::{batch_noise, fill};
use super::problem::Problem;

const MOST_DIMENSIONS: usize = 1000;

/// A random heterogeneous quadratic whose ζ_f and ζ_g over the honest clients are exactly those
/// asked for. The last f clients are the attackers.
#[derive(Clone, Debug)]
pub struct Quadratic {
    f: usize,
    pub(super) heterogeneity: Heterogeneity,
    pub(super) sigma: f64,
    /// How far the factors on the clients' lower Hessians lie from 1.
    pub(super) spread: f64,
    pub(super) hessians: Arc<Hessians>,
    /// aᵢ and bᵢ, one column a client.
    pub(super) upper_terms: DMatrix<f64>,
    pub(super) lower_terms: DMatrix<f64>,
    /// ∇Φ(x) = `curvature`·x + `offset`.
    pub(super) curvature: DMatrix<f64>,
    pub(super) offset: DVector<f64>,
    /// The k of [`Quadratic::upper_bound`].
    pub(super) coupling: f64,
}

#[derive(Debug)]
pub(super) struct Hessians {
    /// F, with eigenvalues from ½ to 1.
    pub(super) upper: DMatrix<f64>,
    /// A, with eigenvalues from 1 to 2.
    pub(super) lower: DMatrix<f64>,
    /// B, of norm 1, and its transpose.
    pub(super) cross: DMatrix<f64>,
    pub(super) cross_transposed: DMatrix<f64>,
}

impl Quadratic {
    /// Draws a problem for n clients of which f attack. x and y both have `dimension` values.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, n < 2, `dimension` is not from 1 to 1000, a ζ is negative or not finite, or a B is
    /// not 0.
    pub fn new(
        n: usize,
        f: usize,
        dimension: usize,
        heterogeneity: Heterogeneity,
        seed: u64,
    ) -> Result<Self, Error> {
        byzopt::kappa_lower_bound(n, f)?;
        heterogeneity.validate()?;
        if n < 2 || !(1..=MOST_DIMENSIONS).contains(&dimension) {
            return Err(Error::Invalid(format!(
                "the quadratic needs at least 2 clients and 1 to {MOST_DIMENSIONS} dimensions, \
                 not {n} and {dimension}"
            )));
        }
        if heterogeneity != heterogeneity.growing(0.0, 0.0) {
            return Err(Error::Invalid(
                "the quadratic's clients share their Hessians: B is 0".into(),
            ));
        }

        let (d, rng) = (dimension, &mut ChaCha8Rng::seed_from_u64(seed));
        let (upper, _) = symmetric(rng, 2 * d, 0.5..1.0);
        let (lower, inverse) = symmetric(rng, d, 1.0..2.0);
        let cross = gaussian(rng, d, d);
        let cross = &cross / operator_norm(&cross);
        let (mean_a, upper_terms) = linear_terms(rng, (n, f, d), heterogeneity.zeta_f);
        let (mean_b, lower_terms) = linear_terms(rng, (n, f, d), heterogeneity.zeta_g);

        // With M = B A⁻¹: y*(x) = A⁻¹b̄ − Mᵀx, and ∇Φ = ∇_x f − M ∇_y f there.
        let m = &cross * &inverse;
        let total = upper.rows(0, d) - &m * upper.rows(d, d);
        let (along_x, along_y) = (total.columns(0, d), total.columns(d, d));
        let from_lower = along_y * &inverse;
        let cross_transposed = cross.transpose();
        Ok(Self {
            f,
            heterogeneity,
            sigma: 0.0,
            spread: 0.0,
            hessians: Arc::new(Hessians { upper, lower, cross, cross_transposed }),
            upper_terms,
            lower_terms,
            curvature: along_x - along_y * m.transpose(),
            offset: &from_lower * mean_b - mean_a,
            coupling: operator_norm(&from_lower),
        })
    }

    /// Adds Gaussian noise with a mean square of σ²/batch to each of a client's three directions.
    ///
    /// # Errors
    ///
    /// If σ is negative or not finite.
    pub fn noisy(self, sigma: f64) -> Result<Self, Error> {
        require_scale("σ", sigma).map(|()| Self { sigma, ..self })
    }

    /// Gives the honest clients the lower Hessians sᵢA, with the sᵢ evenly spaced from 1 − `spread`
    /// to 1 + `spread`. Φ stays the same, but a client's own Hessian gives a wrong hypergradient.
    /// The lower gradients then differ by more than ζ_g, so the upper bound does not apply.
    ///
    /// # Errors
    ///
    /// Unless `spread` is at least 0 and below 1.
    pub fn with_own_hessians(self, spread: f64) -> Result<Self, Error> {
        if (0.0..1.0).contains(&spread) {
            return Ok(Self { spread, ..self });
        }
        Err(Error::Invalid(format!("the spread must be at least 0 and below 1, not {spread}")))
    }

    /// κ(ζ_f + k·ζ_g)², with k = ‖(F_xy − B A⁻¹F_yy) A⁻¹‖. Without noise or projection, no fixed
    /// point of BR-FedBi with a κ-robust rule has a larger error, whatever the attackers send.
    ///
    /// The honest means have ∇Φ = D_x − B A⁻¹D_z − (F_xy − B A⁻¹F_yy) A⁻¹D_y. Where all three
    /// aggregates are 0, ‖D_x‖ ≤ √κ·ζ_f and ‖D_y‖ ≤ √κ·ζ_g, and D_z = 0 since those messages agree.
    /// This argument is not in Coq. The floor of [`crate::convergence`] is, and may be higher.
    pub fn upper_bound(&self, kappa: f64) -> f64 {
        kappa * (self.heterogeneity.zeta_f + self.coupling * self.heterogeneity.zeta_g).powi(2)
    }
}

impl Problem for Quadratic {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        let terms = self.upper_terms.column_iter().zip(self.lower_terms.column_iter());
        let deviation = self.sigma / (self.offset.len() as f64).sqrt();
        let honest = self.attackers().start;
        let client = |(index, (a, b)): (usize, (DVectorView<f64>, DVectorView<f64>))| {
            let place = 2.0 * (index % honest) as f64 / (honest - 1) as f64 - 1.0;
            let (hessians, scale) = (self.hessians.clone(), 1.0 + self.spread * place);
            Box::new(Client { hessians, scale, a: a.into(), b: b.into(), deviation }) as _
        };
        terms.enumerate().map(client).collect()
    }

    fn attackers(&self) -> Range<usize> {
        self.upper_terms.ncols() - self.f..self.upper_terms.ncols()
    }

    fn start(&self) -> Point<f64> {
        Point::start(vec![1.0; self.offset.len()], vec![0.0; self.offset.len()])
    }

    fn settings(&self, solver: Solver) -> Settings {
        let mut settings = Settings::new(solver, Xyz { x: 0.1, y: 0.3, z: 0.3 });
        (settings.tolerated, settings.momentum) = (self.f, Xyz::all(0.5));
        settings
    }

    fn hypergradient(&self, x: &[f64]) -> Vec<f64> {
        (&self.curvature * DVector::from_column_slice(x) + &self.offset).data.into()
    }
}

fn gaussian(rng: &mut ChaCha8Rng, rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

pub(super) fn operator_norm(matrix: &DMatrix<f64>) -> f64 {
    matrix.tr_mul(matrix).symmetric_eigenvalues().max().sqrt()
}

/// A symmetric matrix with random eigenvectors and eigenvalues, and its inverse.
fn symmetric(
    rng: &mut ChaCha8Rng,
    size: usize,
    spectrum: Range<f64>,
) -> (DMatrix<f64>, DMatrix<f64>) {
    let basis = gaussian(rng, size, size).qr().q();
    let values = DVector::from_fn(size, |_, _| rng.random_range(spectrum.clone()));
    let with = |values: &DVector<f64>| &basis * DMatrix::from_diagonal(values) * basis.transpose();
    (with(&values), with(&values.map(f64::recip)))
}

/// The honest mean, and n Gaussian columns of which the first n − f have that mean and variance ζ².
fn linear_terms(
    rng: &mut ChaCha8Rng,
    (n, f, d): (usize, usize, usize),
    zeta: f64,
) -> (DVector<f64>, DMatrix<f64>) {
    let mean = gaussian(rng, d, 1).column(0) / (d as f64).sqrt();
    let mut terms = gaussian(rng, d, n);
    let centre = terms.columns(0, n - f).column_mean();
    terms.column_iter_mut().for_each(|mut column| column -= &centre);
    terms *= zeta / (terms.columns(0, n - f).norm_squared() / (n - f) as f64).sqrt();
    terms.column_iter_mut().for_each(|mut column| column += &mean);
    (mean, terms)
}

struct Client {
    hessians: Arc<Hessians>,
    /// The factor on A.
    scale: f64,
    a: DVector<f64>,
    b: DVector<f64>,
    /// The standard deviation of the noise in one coordinate.
    deviation: f64,
}

/// Entry `index` of `matrix`ᵀ·`vector`, taking the column from row `from` on.
fn entry(matrix: &DMatrix<f64>, index: usize, from: usize, vector: &[f64]) -> f64 {
    let column = &matrix.as_slice()[index * matrix.nrows() + from..];
    column.iter().zip(vector).map(|(a, b)| a * b).sum()
}

impl Oracle<f64> for Client {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> Loss {
        let Hessians { lower, cross, cross_transposed, .. } = &*self.hessians;
        let (mut draw, mut loss) = (batch_noise(batch, self.deviation > 0.0), 0.0);
        for j in 0..y.len() {
            let quadratic = self.scale * entry(lower, j, 0, y);
            let linear = entry(cross, j, 0, x) - self.b[j] + self.deviation * draw();
            loss += y[j] * (quadratic / 2.0 + linear);
            fill(&mut out.gradient, j, || quadratic + linear);
            fill(&mut out.hessian_product, j, || self.scale * entry(lower, j, 0, out.direction));
            fill(&mut out.cross_product, j, || entry(cross_transposed, j, 0, out.direction));
        }
        Ok(loss)
    }

    fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, out: Upper<f64>) -> Loss {
        let (upper, d) = (&self.hessians.upper, x.len());
        let (mut draw, mut loss) = (batch_noise(batch, self.deviation > 0.0), 0.0);
        for (first, values, mut gradient) in [(0, x, out.gradient_x), (d, y, out.gradient_y)] {
            for (j, value) in values.iter().enumerate() {
                let quadratic = entry(upper, first + j, 0, x) + entry(upper, first + j, d, y);
                let linear = self.deviation * draw() - if first == 0 { self.a[j] } else { 0.0 };
                loss += value * (quadratic / 2.0 + linear);
                fill(&mut gradient, j, || quadratic + linear);
            }
        }
        Ok(loss)
    }
}
