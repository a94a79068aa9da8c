//! Declaring an attack's name and parameters.

use std::str::FromStr;

use byzopt::grammar::Call;

use crate::catalogue::short;

/// Declares an attack's struct, and how it is parsed and printed. Each parameter has a default, and
/// a function that takes it from a [`Call`], given its key and that default.
macro_rules! parameters {
    ($Type:ident = $name:literal $(, $key:ident: $Value:ty = $default:expr => $take:expr)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) struct $Type {
            $($key: $Value,)*
        }

        impl $crate::catalogue::Named for $Type {
            const DEFAULTS: &[(&str, Self)] = &[($name, Self { $($key: $default,)* })];

            fn parse(&mut self, _call: &mut byzopt::grammar::Call) -> Result<(), String> {
                $(let take: super::parameters::Take<$Value> = $take;
                self.$key = take(_call, stringify!($key), self.$key)?;)*
                Ok(())
            }

            fn arguments(self) -> Vec<Option<String>> {
                vec![$((self.$key != $default).then(|| {
                    format!("{}={}", stringify!($key), super::parameters::Text::text(self.$key))
                }),)*]
            }
        }
    };
}
pub(super) use parameters;

pub(super) type Take<V> = fn(&mut Call, &'static str, V) -> Result<V, String>;

pub(super) fn finite(call: &mut Call, key: &'static str, default: f64) -> Result<f64, String> {
    call.number(key, default, "a finite number", f64::is_finite)
}

/// A parameter that the attack may choose itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Choice<N> {
    Fixed(N),
    Auto,
    Search,
}

impl Choice<f64> {
    pub(super) fn is_finite(self) -> bool {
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

/// How a parameter's value is printed.
pub(super) trait Text {
    fn text(self) -> String;
}

impl Text for f64 {
    fn text(self) -> String {
        short(self)
    }
}

impl Text for usize {
    fn text(self) -> String {
        self.to_string()
    }
}

impl Text for &str {
    fn text(self) -> String {
        self.into()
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
