//! The names and parameters of attacks.

use std::fmt;
use std::str::FromStr;

use byzopt::grammar::{Call, argument, format_call};

use super::min_max::Direction;
use super::{Attack, Kind};
use crate::error::Error;

pub(super) const ALIE: f64 = 1.5;
pub(super) const IPM: f64 = 1.1;
const STD: f64 = 1.0;
const FAR: f64 = 1e6;
const DRAG: f64 = 1e3;
pub(super) const DEFAULTS: [Kind; 14] = [
    Kind::None,
    Kind::Alie(ALIE),
    Kind::Ipm(IPM),
    Kind::BitFlip,
    Kind::Noise(STD),
    Kind::Far(FAR),
    Kind::Protocol,
    Kind::Negate,
    Kind::MinMax(Direction::Std),
    Kind::Mimic(0),
    Kind::Drag(DRAG),
    Kind::Gaussian { mean: 0.0, std: STD },
    Kind::NonFinite(Garbage::Mixed),
    Kind::LabelFlip,
];

/// What `non-finite` attackers send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Garbage {
    Mixed,
    Nan,
    Infinity,
    NegativeInfinity,
}

impl fmt::Display for Garbage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Mixed => "mixed",
            Self::Nan => "nan",
            Self::Infinity => "inf",
            Self::NegativeInfinity => "-inf",
        })
    }
}

/// A parameter that the attack may choose itself.
#[derive(Clone, Copy, PartialEq)]
enum Setting<N> {
    Fixed(N),
    Auto,
    Search,
}

impl<N: FromStr> FromStr for Setting<N> {
    type Err = N::Err;

    fn from_str(text: &str) -> Result<Self, N::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "search" => Ok(Self::Search),
            number => number.parse().map(Self::Fixed),
        }
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Alie(_) | Self::AlieAuto | Self::AlieSearch => "alie",
            Self::Ipm(_) | Self::IpmSearch => "ipm",
            Self::BitFlip => "bit-flip",
            Self::MinMax(_) => "min-max",
            Self::Mimic(_) | Self::MimicAuto => "mimic",
            Self::Drag(_) => "drag",
            Self::Noise(_) => "noise",
            Self::Gaussian { .. } => "gaussian",
            Self::Far(_) => "far",
            Self::NonFinite(_) => "non-finite",
            Self::Protocol => "protocol",
            Self::Negate => "negate",
            Self::LabelFlip => "label-flip",
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut call = Call::parse(text)?;
        let Some(default) = DEFAULTS.into_iter().find(|kind| kind.name() == call.name()) else {
            return Err(call.unknown("attack", &DEFAULTS.map(Self::name)));
        };
        let kind = default.with_arguments(&mut call)?;
        call.finish().map(|()| kind)
    }

    fn with_arguments(self, call: &mut Call) -> Result<Self, String> {
        use Setting::{Auto, Fixed, Search};
        const FINITE: &str = "a finite number";
        let finite = |eta| !matches!(eta, Fixed(eta) if !f64::is_finite(eta));
        let deviation = |call: &mut Call| {
            let valid = |std| (0.0..f64::INFINITY).contains(&std);
            call.number("std", STD, "finite and at least 0", valid)
        };
        Ok(match self {
            Self::Alie(eta) => {
                match call.number("eta", Fixed(eta), "a finite number, auto or search", finite)? {
                    Fixed(eta) => Self::Alie(eta),
                    Auto => Self::AlieAuto,
                    Search => Self::AlieSearch,
                }
            }
            Self::Ipm(eta) => {
                let valid = |eta| finite(eta) && eta != Auto;
                match call.number("eta", Fixed(eta), "a finite number or search", valid)? {
                    Fixed(eta) => Self::Ipm(eta),
                    Auto | Search => Self::IpmSearch,
                }
            }
            Self::Mimic(client) => {
                let valid = |client| client != Search;
                match call.number("client", Fixed(client), "an index from 0 or auto", valid)? {
                    Fixed(client) => Self::Mimic(client),
                    Auto | Search => Self::MimicAuto,
                }
            }
            Self::MinMax(_) => Self::MinMax(call.choice("direction", &Direction::ALL)?),
            Self::Drag(eta) => {
                let valid = |eta: f64| eta > 0.0 && eta.is_finite();
                Self::Drag(call.number("eta", eta, "finite and above 0", valid)?)
            }
            Self::Noise(_) => Self::Noise(deviation(call)?),
            Self::Gaussian { mean, .. } => Self::Gaussian {
                mean: call.number("mean", mean, FINITE, f64::is_finite)?,
                std: deviation(call)?,
            },
            Self::Far(bias) => Self::Far(call.number("bias", bias, FINITE, f64::is_finite)?),
            Self::NonFinite(_) => {
                use Garbage::{Infinity, Mixed, Nan, NegativeInfinity};
                Self::NonFinite(call.choice("value", &[Mixed, Nan, Infinity, NegativeInfinity])?)
            }
            plain => plain,
        })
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
        let number = |key: &str, value: f64, default: f64| {
            // Written out, an extreme strength has hundreds of digits.
            let is_plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
            let text = if is_plain { format!("{key}={value}") } else { format!("{key}={value:e}") };
            (value != default).then_some(text)
        };
        let parameters: &[Option<String>] = match self.0 {
            Kind::Alie(eta) => &[number("eta", eta, ALIE)],
            Kind::AlieAuto => &[Some("eta=auto".into())],
            Kind::AlieSearch | Kind::IpmSearch => &[Some("eta=search".into())],
            Kind::Ipm(eta) => &[number("eta", eta, IPM)],
            Kind::MinMax(direction) => &[argument("direction", direction, Direction::Std)],
            Kind::Mimic(client) => &[argument("client", client, 0)],
            Kind::MimicAuto => &[Some("client=auto".into())],
            Kind::Drag(eta) => &[number("eta", eta, DRAG)],
            Kind::Noise(std) => &[number("std", std, STD)],
            Kind::Gaussian { mean, std } => &[number("mean", mean, 0.0), number("std", std, STD)],
            Kind::Far(bias) => &[number("bias", bias, FAR)],
            Kind::NonFinite(value) => &[argument("value", value, Garbage::Mixed)],
            Kind::None | Kind::BitFlip | Kind::Protocol | Kind::Negate | Kind::LabelFlip => &[],
        };
        out.pad(&format_call(self.0.name(), parameters))
    }
}
