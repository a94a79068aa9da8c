//! The flags of `byzopt plan` that give a problem's constants as NAME=VALUE.

use byzopt_fed::Xyz;
use byzopt_formats::wording::quote;
use byzopt_proofs::convergence::Constants;

use crate::outcome::Result;

/// The NAME=VALUE pairs of one flag. Each is taken out when it is read.
struct Pairs<'a> {
    flag: &'static str,
    unread: Vec<(&'a str, f64)>,
    known: Vec<&'static str>,
    missing: Vec<String>,
}

/// Reads `--constants`.
pub fn given(arguments: &[String]) -> Result<Constants> {
    let (mut pairs, mut c) = (Pairs::new("--constants", arguments)?, Constants::unset());
    [c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.L_y, c.L_z, c.L_phi] =
        ["mu", "L", "L_xy", "M_x", "M_z", "L_y", "L_z", "L_phi"].map(|name| pairs.required(name));
    c.zeta = pairs.triple("zeta").unwrap_or_else(|| Xyz::all(pairs.lacks("zeta")));
    [c.gap, c.a0, c.b0] = START.map(|name| pairs.required(name));
    c.radius = pairs.optional("radius").unwrap_or(c.radius);
    c.sigma = pairs.triple("sigma").unwrap_or(c.sigma);
    (c.ell, c.d0) = (pairs.optional("ell"), pairs.triple("d0"));
    pairs.finish().map(|()| c)
}

/// Reads `--assumptions`.
pub fn assumed(arguments: &[String]) -> Result<Constants> {
    let mut pairs = Pairs::new("--assumptions", arguments)?;
    let [mu_g, l_f, l_g, c_f, zeta_f, zeta_g] =
        ["mu_g", "L_f", "L_g", "C_f", "zeta_f", "zeta_g"].map(|name| pairs.required(name));
    let start = START.map(|name| pairs.required(name));
    let sigma = pairs.optional("sigma").unwrap_or(0.0);
    pairs.finish()?;
    let mut constants = Constants::from_assumptions(mu_g, l_f, l_g, c_f, zeta_f, zeta_g, sigma)?;
    [constants.gap, constants.a0, constants.b0] = start;
    Ok(constants)
}

const START: [&str; 3] = ["gap", "a0", "b0"];

impl<'a> Pairs<'a> {
    fn new(flag: &'static str, arguments: &'a [String]) -> Result<Self> {
        let mut unread = Vec::new();
        for argument in arguments {
            let placed = |cause: &str| format!("{flag} {}: {cause}", quote(argument));
            let (name, value) =
                argument.split_once('=').ok_or_else(|| placed("write it as NAME=VALUE"))?;
            let value = value.trim().parse().map_err(|_| placed("the value is not a number"))?;
            if unread.iter().any(|(earlier, _)| *earlier == name.trim()) {
                return Err(placed("this name is given twice").into());
            }
            unread.push((name.trim(), value));
        }
        Ok(Self { flag, unread, known: Vec::new(), missing: Vec::new() })
    }

    fn take(&mut self, name: &str) -> Option<f64> {
        let place = self.unread.iter().position(|(given, _)| *given == name)?;
        Some(self.unread.remove(place).1)
    }

    fn optional(&mut self, name: &'static str) -> Option<f64> {
        self.known.push(name);
        self.take(name)
    }

    fn required(&mut self, name: &'static str) -> f64 {
        self.optional(name).unwrap_or_else(|| self.lacks(name))
    }

    /// Notes a missing name for [`Self::finish`], and gives a stand-in for its value.
    fn lacks(&mut self, name: &str) -> f64 {
        self.missing.push(name.into());
        f64::NAN
    }

    /// `name` sets all three values, and `name.x`, `name.y` or `name.z` one of them.
    fn triple(&mut self, name: &'static str) -> Option<Xyz<f64>> {
        let all = self.optional(name);
        let parts = ["x", "y", "z"].map(|part| format!("{name}.{part}"));
        let values = parts.map(|part| self.take(&part).or(all).ok_or(part));
        if values.iter().all(|value| value.is_err()) {
            return None;
        }
        let [x, y, z] = values.map(|value| value.unwrap_or_else(|part| self.lacks(&part)));
        Some(Xyz { x, y, z })
    }

    fn finish(self) -> Result<()> {
        let flag = self.flag;
        if let Some((name, _)) = self.unread.first() {
            let known = self.known.join(", ");
            return Err(format!("{flag}: unknown name {}. Known: {known}", quote(name)).into());
        }
        if self.missing.is_empty() {
            return Ok(());
        }
        Err(format!("{flag} lacks {}", self.missing.join(", ")).into())
    }
}
