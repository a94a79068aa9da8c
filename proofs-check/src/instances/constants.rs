//! The exact constants of the instances, for the theorems of [`crate::convergence`].

use byzopt_fed::{Error, Point, Xyz};
use nalgebra::{DMatrix, DVector};

use super::lower_bound::LowerBound;
use super::problem::Problem;
use super::quadratic::{Hessians, Quadratic, operator_norm};
use super::scenario::Scenario;
use crate::convergence::Constants;

impl LowerBound {
    /// Constants that hold in both scenarios, for runs from their [start](Problem::start). Each is
    /// the greater of the two exact values.
    ///
    /// # Errors
    ///
    /// If a B is above 0. The clients then differ without limit, and there is no ζ.
    pub fn constants(&self) -> Result<Constants, Error> {
        let [first, second] = self.scenarios().map(|side| side.constants_from(&side.start()));
        let (first, second) = (first?, second?);
        let greater =
            |a: Xyz<f64>, b: Xyz<f64>| Xyz { x: a.x.max(b.x), y: a.y.max(b.y), z: a.z.max(b.z) };
        Ok(Constants {
            zeta: greater(first.zeta, second.zeta),
            gap: first.gap.max(second.gap),
            a0: first.a0.max(second.a0),
            b0: first.b0.max(second.b0),
            d0: first.d0.zip(second.d0).map(|(first, second)| greater(first, second)),
            ..first
        })
    }
}

impl Scenario {
    /// The exact constants of this scenario, for runs from `start`.
    ///
    /// # Errors
    ///
    /// As for [`LowerBound::constants`], and unless x, y and z are one finite number each.
    pub fn constants_from(&self, start: &Point<f64>) -> Result<Constants, Error> {
        let LowerBound { form, f, heterogeneity: given, huber_radius, sigma, .. } = self.instance;
        if given.b_f > 0.0 || given.b_g > 0.0 || self.instance.curvature_noise > 0.0 {
            return Err(no_uniform_zeta("with B above 0"));
        }
        require_point(start, 1)?;
        let (x, y, z) = (start.x[0], start.y[0], start.z[0]);
        let ((lambda, mu_f, _), sign) = (form.constants(), self.honest_sign());
        let [upper, lower] = self.instance.gradient_shifts().map(|shift| sign * shift);
        // The honest clients are all alike unless an outer group with e ≠ 0 is among them.
        let spread = if f == 0 { 0.0 } else { sign.abs() };

        let clip = |value: f64| value.clamp(-huber_radius, huber_radius);
        let best_y = lambda * x + lower;
        let (clipped, curvature) = (clip(x - best_y), 1.0 - lambda);
        let (slope, beyond) = (clipped - upper, x - best_y - clipped);
        let upper_slope = mu_f * clip(x - y);
        Ok(Constants {
            mu: 1.0,
            L: 1.0,
            L_xy: lambda.abs(),
            M_x: mu_f,
            M_z: mu_f,
            L_y: lambda.abs(),
            L_z: 1.0,
            L_phi: curvature,
            radius: f64::INFINITY,
            zeta: Xyz { x: spread * given.zeta_f, y: spread * given.zeta_g, z: 0.0 },
            sigma: Xyz::all(sigma),
            // Φ is a parabola around its minimum, and in the Huber form a line beyond that.
            gap: slope * (slope / 2.0 + beyond) / curvature,
            a0: (y - best_y).abs(),
            b0: (z - mu_f * clipped).abs(),
            ell: Some(1.0),
            d0: Some(Xyz {
                x: (upper_slope - upper - lambda * z).abs(),
                y: (y - best_y).abs(),
                z: (z - upper_slope).abs(),
            }),
        })
    }
}

impl Quadratic {
    /// The exact constants, for runs from its [start](Problem::start).
    ///
    /// # Errors
    ///
    /// If the clients have [their own Hessians](Self::with_own_hessians). They then differ without
    /// limit, and there is no ζ.
    pub fn constants(&self) -> Result<Constants, Error> {
        self.constants_from(&self.start())
    }

    /// The exact constants, for runs from `start`.
    ///
    /// # Errors
    ///
    /// As for [`Self::constants`], and if `start` is not finite or has another dimension.
    pub fn constants_from(&self, start: &Point<f64>) -> Result<Constants, Error> {
        if self.spread > 0.0 {
            return Err(no_uniform_zeta("with their own Hessians"));
        }
        let (d, honest) = (self.offset.len(), self.attackers().start);
        require_point(start, d)?;
        let [x, y, z] = [&start.x, &start.y, &start.z].map(|v| DVector::from_column_slice(v));
        let [a, b] = [&self.upper_terms, &self.lower_terms]
            .map(|terms| terms.columns(0, honest).column_mean());
        let Hessians { upper, lower, cross, cross_transposed } = &*self.hessians;
        let [xx, xy, yy] = [(0, 0), (0, d), (d, d)].map(|at| upper.view(at, (d, d)).into_owned());
        let (inverse, spectrum) = (inverse_of(lower)?, lower.symmetric_eigenvalues());

        let upper_y = |y: &DVector<f64>| xy.tr_mul(&x) + &yy * y;
        let best_y = &inverse * (&b - cross_transposed * &x);
        let best_z = -(&inverse * upper_y(&best_y));
        let slope = &self.curvature * &x + &self.offset;
        let norms = [&xx, &xy, &yy, cross].map(operator_norm);
        Ok(Constants {
            mu: spectrum.min(),
            L: spectrum.max(),
            L_xy: norms[3],
            M_x: norms[1],
            M_z: norms[2],
            L_y: operator_norm(&(cross * &inverse)),
            L_z: self.coupling,
            L_phi: operator_norm(&self.curvature),
            radius: f64::INFINITY,
            zeta: Xyz { x: self.heterogeneity.zeta_f, y: self.heterogeneity.zeta_g, z: 0.0 },
            sigma: Xyz::all(self.sigma),
            gap: slope.dot(&(inverse_of(&self.curvature)? * &slope)) / 2.0,
            a0: (&y - best_y).norm(),
            b0: (&z - best_z).norm(),
            ell: Some(norms.into_iter().fold(spectrum.max(), f64::max)),
            d0: Some(Xyz {
                x: (&xx * &x + &xy * &y - a + cross * &z).norm(),
                y: (lower * &y + cross_transposed * &x - &b).norm(),
                z: (lower * &z + upper_y(&y)).norm(),
            }),
        })
    }
}

fn inverse_of(matrix: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
    let factor = matrix.clone().cholesky().map(|factor| factor.inverse());
    factor.ok_or_else(|| Error::Invalid("a Hessian of the quadratic is not positive".into()))
}

fn no_uniform_zeta(case: &str) -> Error {
    Error::Invalid(format!(
        "{case} the clients' directions differ the more, the farther the point lies out. The \
         theorems need one ζ that holds everywhere"
    ))
}

fn require_point(Point { x, y, z }: &Point<f64>, dimension: usize) -> Result<(), Error> {
    let fits = |values: &Vec<f64>| {
        values.len() == dimension && values.iter().all(|value| value.is_finite())
    };
    if fits(x) && fits(y) && fits(z) {
        return Ok(());
    }
    Err(Error::Invalid(format!("x, y and z must each be finite and of length {dimension}")))
}
