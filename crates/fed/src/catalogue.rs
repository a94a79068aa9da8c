//! What the lists of solvers and of attacks have in common: names, parsing and printing.

use byzopt::grammar::Call;

/// A solver's or an attack's parameters, which are written as `name(key=value, ...)`.
pub(crate) trait Named: Copy + 'static {
    /// Each name that stands for this type, with its default parameters.
    const DEFAULTS: &[(&str, Self)];

    /// These defaults, changed by the arguments of `call`.
    fn parse(self, _call: &mut Call) -> Result<Self, String> {
        Ok(self)
    }

    /// The arguments that differ from the defaults, each as `key=value`.
    fn arguments(self) -> Vec<Option<String>> {
        Vec::new()
    }
}

/// Turns a list of [`Named`] types into the enum `Kind`, with one variant for each, and into the
/// macro `with_kind!(kind, |inner| body)`, which evaluates `body` for the value inside a `Kind`.
macro_rules! catalogue {
    ($noun:literal: $($module:ident::$Type:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Kind {
            $($Type($module::$Type),)+
        }

        macro_rules! with_kind {
            ($kind:expr, |$inner:ident| $body:expr) => {
                match $kind {
                    $(Kind::$Type($inner) => $body,)+
                }
            };
        }
        pub(crate) use with_kind;

        impl Kind {
            /// Every name with its default parameters, in the order of the list.
            pub(crate) fn defaults() -> Vec<(&'static str, Self)> {
                let mut all = Vec::new();
                $(for &(name, default) in <$module::$Type as $crate::catalogue::Named>::DEFAULTS {
                    all.push((name, Self::$Type(default)));
                })+
                all
            }

            /// The name in `text`, and the value that the whole of it stands for.
            pub(crate) fn parse(text: &str) -> Result<(&'static str, Self), String> {
                let mut call = byzopt::grammar::Call::parse(text)?;
                let (names, defaults): (Vec<_>, Vec<_>) = Self::defaults().into_iter().unzip();
                let place = names.iter().position(|&name| name == call.name());
                let place = place.ok_or_else(|| call.unknown($noun, &names))?;
                let mut kind = defaults[place];
                with_kind!(&mut kind, |it| *it = $crate::catalogue::Named::parse(*it, &mut call)?);
                call.finish().map(|()| (names[place], kind))
            }

            /// The inverse of [`Kind::parse`].
            pub(crate) fn text(self, name: &str) -> String {
                let arguments = with_kind!(self, |it| $crate::catalogue::Named::arguments(it));
                byzopt::grammar::format_call(name, &arguments)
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
