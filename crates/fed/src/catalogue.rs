//! What the lists of solvers and of attacks have in common: names, parsing and printing.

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

/// Takes a whole number from 1 to 65535.
pub(crate) fn count(call: &mut Call, key: &'static str, default: u16) -> Result<u16, String> {
    call.number(key, default, "a whole number from 1 to 65535", |count| count > 0)
}

/// Takes a number that is finite and at least 0.
pub(crate) fn size(call: &mut Call, key: &'static str, default: f64) -> Result<f64, String> {
    call.number(key, default, "finite and at least 0", |size| (0.0..f64::INFINITY).contains(&size))
}

/// Takes `refresh`, the large batch of a variance-reduced estimator.
pub(crate) fn refresh(call: &mut Call) -> Result<Option<usize>, String> {
    call.optional("refresh", "a whole number above 0", |size| size > 0)
}

/// An extreme value gets an exponent, since it would have hundreds of digits.
pub(crate) fn short(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
    if is_plain { format!("{value}") } else { format!("{value:e}") }
}
