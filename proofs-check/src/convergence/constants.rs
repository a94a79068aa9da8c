//! What the theorems need to know of a problem.

// The names are the symbols of the theorems, in which L and ℓ differ.
#![allow(non_snake_case)]

use byzopt_fed::{Error, Xyz};

/// The constants of a problem and of its starting point. Each may be an upper bound, but `mu`,
/// which may be a lower one.
///
/// D_x, D_y and D_z are the honest clients' means of the exact directions at (x, y, z). With
/// a = ‖y − y\*(x)‖ and b = ‖z − z\*(x)‖, these must hold for all x and y, and all ‖z‖ ≤ `radius`:
///
/// ```text
/// H1  Φ(x') ≤ Φ(x) + ⟨∇Φ(x), x' − x⟩ + L_phi ‖x' − x‖²/2
/// H2  y* is L_y-Lipschitz, z* is L_z-Lipschitz, and ‖z*(x)‖ ≤ radius
/// H3  ‖D_y − (L + μ)(y − y*)/2‖ ≤ (L − μ) a/2
/// H4  ‖D_z − (L + μ)(z − z*)/2‖ ≤ (L − μ) b/2 + M_z a
/// H5  ‖D_x − ∇Φ(x)‖ ≤ M_x a + L_xy b
/// H6  the honest clients' exact directions have a variance of at most ζ², for each of x, y and z
/// ```
///
/// Start from [`Constants::unset`] or [`Constants::from_assumptions`], and assign the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constants {
    /// μ: the least eigenvalue of ∇²_yy g. It must be above 0.
    pub mu: f64,
    /// The greatest eigenvalue of ∇²_yy g.
    pub L: f64,
    /// How much D_x changes with z: the norm of ∇²_xy g.
    pub L_xy: f64,
    /// How much D_x changes with y.
    pub M_x: f64,
    /// How much D_z changes with y.
    pub M_z: f64,
    /// How much y\* changes with x.
    pub L_y: f64,
    /// How much z\* changes with x.
    pub L_z: f64,
    /// The greatest curvature of Φ.
    pub L_phi: f64,
    /// The radius ρ of the ball that z is projected on. It may be infinite, but then H6 holds only
    /// if the honest clients' Hessians are equal.
    pub radius: f64,
    /// ζ: how far the honest clients' exact directions spread.
    pub zeta: Xyz<f64>,
    /// σ: a client's direction on a batch of b samples has a variance of at most σ²/b.
    pub sigma: Xyz<f64>,
    /// Φ(x⁰) − inf Φ.
    pub gap: f64,
    /// ‖y⁰ − y\*(x⁰)‖.
    pub a0: f64,
    /// ‖z⁰ − z\*(x⁰)‖.
    pub b0: f64,
    /// ℓ: a Lipschitz constant of each exact direction of each honest client, in
    /// ‖Δx‖ + ‖Δy‖ + ‖Δz‖. Only momentum and PAGE need it. For PAGE it must also hold for the
    /// directions on a single sample, in the mean square.
    pub ell: Option<f64>,
    /// The norms of D_x, D_y and D_z at the start, which only momentum needs. If they are not
    /// given, the bounds on them that follow from the other constants are used.
    pub d0: Option<Xyz<f64>>,
}

impl Constants {
    /// No projection and no noise. Every other number is NaN, and is refused until it is assigned.
    pub fn unset() -> Self {
        let unset = f64::NAN;
        Self {
            mu: unset,
            L: unset,
            L_xy: unset,
            M_x: unset,
            M_z: unset,
            L_y: unset,
            L_z: unset,
            L_phi: unset,
            radius: f64::INFINITY,
            zeta: Xyz::all(unset),
            sigma: Xyz::all(0.0),
            gap: unset,
            a0: unset,
            b0: unset,
            ell: None,
            d0: None,
        }
    }

    /// The constants that follow from the paper's assumptions, with the radius C_f/μ_g. It leaves
    /// `gap`, `a0` and `b0` for you to assign, since they depend on the start.
    ///
    /// g is `mu_g`-strongly convex in y, and its gradient and Hessians are `L_g`-Lipschitz. The
    /// gradient of f is `L_f`-Lipschitz, and ‖∇_y f‖ ≤ `C_f`. The honest clients' derivatives of f
    /// and g spread by at most `zeta_f` and `zeta_g`, and a sample's by at most `sigma`.
    ///
    /// This translation uses the implicit function theorem, and is not checked in Coq.
    ///
    /// # Errors
    ///
    /// If a value is negative or not finite, `mu_g` is 0, or `L_g` is below `mu_g`.
    pub fn from_assumptions(
        mu_g: f64,
        L_f: f64,
        L_g: f64,
        C_f: f64,
        zeta_f: f64,
        zeta_g: f64,
        sigma: f64,
    ) -> Result<Self, Error> {
        require_spectrum(("mu_g", mu_g), ("L_g", L_g))?;
        require_sizes([("L_f", L_f), ("C_f", C_f), ("sigma", sigma)])?;
        require_sizes([("zeta_f", zeta_f), ("zeta_g", zeta_g)])?;
        let (radius, L_y) = (C_f / mu_g, L_g / mu_g);
        // How much D_x and D_z change with (x, y), and how far (x, y*) moves when x moves by 1.
        let (slope, path) = (L_f + radius * L_g, L_y.hypot(1.0));
        let L_z = slope * path / mu_g;
        let (zeta_with_z, sigma_with_z) = (zeta_f + radius * zeta_g, sigma * radius.hypot(1.0));
        let constants = Self {
            mu: mu_g,
            L: L_g,
            L_xy: L_g,
            M_x: slope,
            M_z: slope,
            L_y,
            L_z,
            L_phi: slope * path + L_g * L_z,
            radius,
            zeta: Xyz { x: zeta_with_z, y: zeta_g, z: zeta_with_z },
            sigma: Xyz { x: sigma_with_z, y: sigma, z: sigma_with_z },
            ell: Some(slope.max(L_g)),
            ..Self::unset()
        };
        constants.validate_problem().map(|()| constants)
    }

    /// How much an error of 1 in each direction adds to the error in ∇Φ: 1, k_y and k_z.
    pub(super) fn gains(&self) -> Xyz<f64> {
        let z = self.L_xy / self.mu;
        Xyz { x: 1.0, y: (self.M_x + z * self.M_z) / self.mu, z }
    }

    /// The error in ∇Φ that these `errors` in the three directions can cause.
    pub(super) fn amplified(&self, errors: Xyz<f64>) -> f64 {
        let gains = self.gains();
        errors.x + gains.y * errors.y + gains.z * errors.z
    }

    /// The longest step of y and z that the theorems allow.
    pub(super) fn longest_inner_step(&self) -> f64 {
        2.0 / (self.mu + self.L)
    }

    /// `d0`, or else what H3 to H5 give, with the ‖∇Φ‖² ≤ 2·L_phi·gap that follows from H1.
    pub(super) fn first_directions(&self) -> Xyz<f64> {
        let Self { L, L_xy, M_x, M_z, L_phi, gap, a0, b0, .. } = *self;
        let x = (2.0 * L_phi * gap).sqrt() + M_x * a0 + L_xy * b0;
        self.d0.unwrap_or(Xyz { x, y: L * a0, z: L * b0 + M_z * a0 })
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.validate_problem()?;
        require_sizes([("gap", self.gap), ("a0", self.a0), ("b0", self.b0)])?;
        self.d0.map_or(Ok(()), |d0| require_each("d0", d0))
    }

    /// Checks the constants that do not depend on the start.
    pub(super) fn validate_problem(&self) -> Result<(), Error> {
        require_spectrum(("mu", self.mu), ("L", self.L))?;
        require_sizes([("L_xy", self.L_xy), ("M_x", self.M_x), ("M_z", self.M_z)])?;
        require_sizes([("L_y", self.L_y), ("L_z", self.L_z), ("L_phi", self.L_phi)])?;
        require_sizes(self.ell.map(|ell| ("ell", ell)))?;
        require_each("zeta", self.zeta)?;
        require_each("sigma", self.sigma)?;
        if self.radius >= 0.0 {
            return Ok(());
        }
        Err(Error::Invalid(format!("radius must be at least 0, not {:?}", self.radius)))
    }
}

fn require_sizes<'a>(values: impl IntoIterator<Item = (&'a str, f64)>) -> Result<(), Error> {
    let is_size = |value: &f64| (0.0..f64::INFINITY).contains(value);
    let Some((name, value)) = values.into_iter().find(|(_, value)| !is_size(value)) else {
        return Ok(());
    };
    Err(Error::Invalid(format!("{name} must be finite and at least 0, not {value:?}")))
}

/// Requires three finite numbers that are not negative.
pub(super) fn require_each(name: &str, Xyz { x, y, z }: Xyz<f64>) -> Result<(), Error> {
    [("x", x), ("y", y), ("z", z)]
        .into_iter()
        .try_for_each(|(part, value)| require_sizes([(&*format!("{name}.{part}"), value)]))
}

fn require_spectrum(least: (&str, f64), greatest: (&str, f64)) -> Result<(), Error> {
    require_sizes([least, greatest])?;
    let ((low_name, low), (high_name, high)) = (least, greatest);
    if low > 0.0 && low <= high {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "0 < {low_name} ≤ {high_name} must hold, but {low_name} is {low:?} and {high_name} is \
         {high:?}"
    )))
}
