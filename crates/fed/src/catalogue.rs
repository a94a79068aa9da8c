//! The names and parameters of solvers and attacks, and how they are parsed and printed.

use std::str::FromStr;

use byzopt::grammar::Call;

/// A solver's or an attack's parameters, which are written as `name(key=value, ...)`.
pub(crate) trait Named: Copy + 'static {
    /// Each name that stands for this type, with its default parameters.
    const DEFAULTS: &[(&str, Self)];

    /// Changes these defaults by the arguments of `call`.
    fn parse(&mut self, call: &mut Call) -> Result<(), String>;

    /// The arguments that differ from the defaults, each as `key=value`.
    fn arguments(self) -> Vec<Option<String>>;
}

/// Declares a struct that is [`Named`] by one name. Each parameter has a default, and a function
/// that takes it from a [`Call`], given its key and that default.
macro_rules! parameters {
    ($Type:ident = $name:literal $(, $key:ident: $Value:ty = $default:expr => $take:expr)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) struct $Type {
            $($key: $Value,)*
        }

        impl $crate::catalogue::Named for $Type {
            const DEFAULTS: &[(&str, Self)] = &[($name, Self { $($key: $default,)* })];

            fn parse(&mut self, _call: &mut byzopt::grammar::Call) -> Result<(), String> {
                $(let take: $crate::catalogue::Take<$Value> = $take;
                self.$key = take(_call, stringify!($key), self.$key)?;)*
                Ok(())
            }

            fn arguments(self) -> Vec<Option<String>> {
                vec![$((self.$key != $default).then(|| {
                    format!("{}={}", stringify!($key), $crate::catalogue::Text::text(self.$key))
                }),)*]
            }
        }
    };
}
pub(crate) use parameters;

/// Makes a list of [`Named`] types the values of `$Public`, a struct of a `name` and a `kind`.
///
/// It defines the enum `Kind`, with one variant for each type; the macro
/// `with_kind!(kind, |inner| body)`, which evaluates `body` for the value inside a `Kind`; and how
/// `$Public` is parsed and printed.
macro_rules! catalogue {
    ($Public:ident, $noun:literal: $($module:ident::$Type:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Kind {
            $($Type($module::$Type),)+
        }

        macro_rules! with_kind {
            ($kind:expr, |$inner:ident| $body:expr) => {
                match $kind {
                    $(Kind::$Type($inner) => $body,)+
                }
            };
        }

        impl $Public {
            /// Every name with its default parameters, in the order of the list.
            fn defaults() -> Vec<Self> {
                let mut all = Vec::new();
                $(for &(name, default) in $module::$Type::DEFAULTS {
                    all.push(Self { name, kind: Kind::$Type(default) });
                })+
                all
            }
        }

        impl std::str::FromStr for $Public {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let mut call = byzopt::grammar::Call::parse(text).map_err(Error::Invalid)?;
                let all = Self::defaults();
                let Some(mut found) = all.iter().copied().find(|one| one.name == call.name()) else {
                    let names: Vec<&str> = all.iter().map(|one| one.name).collect();
                    return Err(Error::Invalid(call.unknown($noun, &names)));
                };
                let parsed = with_kind!(&mut found.kind, |inner| inner.parse(&mut call));
                parsed.and_then(|()| call.finish()).map(|()| found).map_err(Error::Invalid)
            }
        }

        impl std::fmt::Display for $Public {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let arguments = with_kind!(self.kind, |inner| inner.arguments());
                out.pad(&byzopt::grammar::format_call(self.name, &arguments))
            }
        }
    };
}
pub(crate) use catalogue;

pub(crate) type Take<V> = fn(&mut Call, &'static str, V) -> Result<V, String>;

pub(crate) fn finite(call: &mut Call, key: &'static str, default: f64) -> Result<f64, String> {
    call.number(key, default, "a finite number", f64::is_finite)
}

/// Takes a whole number from 1 to 65535.
pub(crate) fn count(call: &mut Call, key: &'static str, default: u16) -> Result<u16, String> {
    call.number(key, default, "a whole number from 1 to 65535", |count| count > 0)
}

/// Takes a number that is finite and at least 0.
pub(crate) fn size(call: &mut Call, key: &'static str, default: f64) -> Result<f64, String> {
    call.number(key, default, "finite and at least 0", |size| (0.0..f64::INFINITY).contains(&size))
}

/// Takes the large batch of a variance-reduced estimator, whose default depends on the batch size.
pub(crate) fn large_batch(call: &mut Call, key: &'static str) -> Result<Option<usize>, String> {
    call.optional(key, "a whole number above 0", |size| size > 0)
}

/// A parameter that an attack may choose itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Choice<N> {
    Fixed(N),
    Auto,
    Search,
}

impl Choice<f64> {
    pub(crate) fn is_finite(self) -> bool {
        !matches!(self, Self::Fixed(number) if !number.is_finite())
    }
}

impl<N: FromStr> FromStr for Choice<N> {
    type Err = N::Err;

    fn from_str(text: &str) -> Result<Self, N::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "search" => Ok(Self::Search),
            number => number.parse().map(Self::Fixed),
        }
    }
}

/// How a value is printed.
pub(crate) trait Text {
    fn text(self) -> String;
}

impl Text for f64 {
    /// An extreme value gets an exponent, since it would have hundreds of digits.
    fn text(self) -> String {
        let is_plain = self == 0.0 || (1e-4..1e6).contains(&self.abs());
        if is_plain { format!("{self}") } else { format!("{self:e}") }
    }
}

macro_rules! as_displayed {
    ($($Type:ty),+) => {$(
        impl Text for $Type {
            fn text(self) -> String {
                self.to_string()
            }
        }
    )+};
}
as_displayed!(u16, usize, &str);

impl<N: Text> Text for Option<N> {
    fn text(self) -> String {
        self.map(N::text).unwrap_or_default()
    }
}

impl<N: Text> Text for Choice<N> {
    fn text(self) -> String {
        match self {
            Self::Fixed(number) => number.text(),
            Self::Auto => "auto".into(),
            Self::Search => "search".into(),
        }
    }
}
