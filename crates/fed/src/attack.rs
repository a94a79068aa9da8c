//! What Byzantine clients send.

use std::fmt;
use std::str::FromStr;

use byzopt::Real;
use byzopt::grammar::{Call, format_call};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::Error;
use crate::stream::{Moment, Purpose};
use crate::xyz::Shape;

/// An attack, parsed from its name. μ and s are the coordinate-wise mean and sample standard
/// deviation of the honest messages of the same exchange.
///
/// | Name | Each attacker sends |
/// |---|---|
/// | `none` | Nothing false: every client is honest. |
/// | `alie(eta=1.5)` | μ + η·s |
/// | `ipm(eta=1.1)` | (1 − η)·μ |
/// | `bit-flip` | −μ |
/// | `noise(std=1)` | μ + N(0, std²), drawn for each attacker |
/// | `far(bias=1e6)` | μ + bias for x and y, and μ − bias for z |
/// | `protocol` | What the solver prescribes, on the attacker's own problem. |
/// | `negate` | The negative of that. |
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attack(Kind);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    None,
    Alie(f64),
    Ipm(f64),
    BitFlip,
    Noise(f64),
    Far(f64),
    Protocol,
    Negate,
}

const ALIE: f64 = 1.5;
const IPM: f64 = 1.1;
const NOISE: f64 = 1.0;
const FAR: f64 = 1e6;
const DEFAULTS: [Kind; 8] = [
    Kind::None,
    Kind::Alie(ALIE),
    Kind::Ipm(IPM),
    Kind::BitFlip,
    Kind::Noise(NOISE),
    Kind::Far(FAR),
    Kind::Protocol,
    Kind::Negate,
];

/// The columns that one job forges. Their sums stay in the first-level cache.
const TILE: usize = 1024;

impl Attack {
    /// Every attack but `none`, with its default parameters.
    pub fn all() -> Vec<Self> {
        DEFAULTS.into_iter().map(Self).filter(|attack| *attack != Self::default()).collect()
    }

    /// Whether attackers first compute an honest reply on their own problem.
    pub(crate) fn runs_the_protocol(self) -> bool {
        matches!(self.0, Kind::None | Kind::Protocol | Kind::Negate)
    }

    /// Replaces the messages of the `attackers`, who come with their indices.
    pub(crate) fn forge<T: Real>(
        self,
        (moment, shape): (Moment, Shape),
        honest: &[&[T]],
        attackers: &mut [(usize, &mut Vec<T>)],
    ) {
        if self.0 == Kind::Negate {
            let values = attackers.iter_mut().flat_map(|(_, message)| message.iter_mut());
            values.for_each(|value| *value = -*value);
        }
        if self.runs_the_protocol() {
            return;
        }
        let Some(((_, first), others)) = attackers.split_first_mut() else { return };
        first.resize(shape.total(), T::zero());
        let large = shape.total() > 4 * TILE;
        let fill = |(tile, out): (usize, &mut [T])| self.fill(honest, shape, tile * TILE, out);
        if large {
            first.par_chunks_mut(TILE).enumerate().for_each(fill);
        } else {
            first.chunks_mut(TILE).enumerate().for_each(fill);
        }
        others.iter_mut().for_each(|(_, message)| message.clone_from(first));

        if let Kind::Noise(std) = self.0 {
            let blur = |(client, message): &mut (usize, &mut Vec<T>)| {
                let mut stream = moment.stream(*client, Purpose::Attack, 0);
                for value in message.iter_mut() {
                    *value += T::narrow(std * stream.sample::<f64, _>(StandardNormal));
                }
            };
            if large {
                attackers.par_iter_mut().for_each(blur)
            } else {
                attackers.iter_mut().for_each(blur)
            }
        }
    }

    /// Writes what all attackers have in common, from column `start` on.
    fn fill<T: Real>(self, honest: &[&[T]], shape: Shape, start: usize, out: &mut [T]) {
        let tiles = || honest.iter().map(|message| &message[start..]);
        let count = honest.len() as f64;
        let mut means = vec![0.0; out.len()];
        for tile in tiles() {
            means.iter_mut().zip(tile).for_each(|(sum, value)| *sum += value.widen());
        }
        means.iter_mut().for_each(|sum| *sum /= count);

        let mut squares = vec![0.0; out.len()];
        if matches!(self.0, Kind::Alie(_)) {
            for tile in tiles() {
                for ((sum, mean), value) in squares.iter_mut().zip(&means).zip(tile) {
                    *sum += (value.widen() - mean).powi(2);
                }
            }
        }
        for (column, ((out, mean), squares)) in
            (start..).zip(out.iter_mut().zip(means).zip(squares))
        {
            *out = T::narrow(match self.0 {
                Kind::Alie(eta) => mean + eta * (squares / (count - 1.0).max(1.0)).sqrt(),
                Kind::Ipm(eta) => (1.0 - eta) * mean,
                Kind::BitFlip => -mean,
                // z enters the hypergradient with the other sign, so this way the three biases add.
                Kind::Far(bias) if column >= shape.x + shape.y => mean - bias,
                Kind::Far(bias) => mean + bias,
                Kind::None | Kind::Noise(_) | Kind::Protocol | Kind::Negate => mean,
            });
        }
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Alie(_) => "alie",
            Self::Ipm(_) => "ipm",
            Self::BitFlip => "bit-flip",
            Self::Noise(_) => "noise",
            Self::Far(_) => "far",
            Self::Protocol => "protocol",
            Self::Negate => "negate",
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        const FINITE: &str = "a finite number";
        let mut call = Call::parse(text)?;
        let kind = match DEFAULTS.into_iter().find(|kind| kind.name() == call.name()) {
            None => return Err(call.unknown("attack", &DEFAULTS.map(Self::name))),
            Some(Self::Alie(eta)) => Self::Alie(call.number("eta", eta, FINITE, f64::is_finite)?),
            Some(Self::Ipm(eta)) => Self::Ipm(call.number("eta", eta, FINITE, f64::is_finite)?),
            Some(Self::Far(bias)) => {
                Self::Far(call.number("bias", bias, FINITE, f64::is_finite)?)
            }
            Some(Self::Noise(std)) => {
                let valid = |std| (0.0..f64::INFINITY).contains(&std);
                Self::Noise(call.number("std", std, "finite and at least 0", valid)?)
            }
            Some(plain) => plain,
        };
        call.finish().map(|()| kind)
    }
}

impl FromStr for Attack {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Kind::parse(text).map(Self).map_err(Error::Invalid)
    }
}

impl fmt::Display for Attack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = |key: &str, value: f64, default: f64| {
            // Written out, an extreme strength has hundreds of digits.
            let is_plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
            let text = if is_plain { format!("{key}={value}") } else { format!("{key}={value:e}") };
            (value != default).then_some(text)
        };
        let parameter = match self.0 {
            Kind::Alie(eta) => argument("eta", eta, ALIE),
            Kind::Ipm(eta) => argument("eta", eta, IPM),
            Kind::Noise(std) => argument("std", std, NOISE),
            Kind::Far(bias) => argument("bias", bias, FAR),
            Kind::None | Kind::BitFlip | Kind::Protocol | Kind::Negate => None,
        };
        out.pad(&format_call(self.0.name(), &[parameter]))
    }
}
