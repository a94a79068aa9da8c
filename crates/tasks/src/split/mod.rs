//! The names and parameters of the splits.

pub(crate) mod partition;

use std::fmt;
use std::str::FromStr;

use byzopt::grammar::{Call, argument, format_call};

use crate::error::Error;

const NAMES: [&str; 6] = ["iid", "dirichlet", "classes", "shards", "long-tail", "by-client"];
const RATIO: f64 = 100.0;
const SHARDS: usize = 200;
const SHARDS_EACH: usize = 2;

/// How the training rows are divided among the clients, parsed from text. The default is `iid`.
///
/// | Text | Each client gets |
/// |---|---|
/// | `iid` | an equal random share |
/// | `dirichlet(alpha=1)` | its part of each class, in proportions drawn from Dirichlet(`alpha`) |
/// | `classes(p=2)` | equally many rows of each of `p` classes |
/// | `shards(count=200, each=2)` | `each` of `count` pieces of the rows sorted by class |
/// | `by-client` | the rows that a table's client column gives it |
/// | `long-tail(ratio=100)` | as `iid`, once the classes are thinned to sizes that span `ratio` |
///
/// `long-tail+` goes before any other split too, as in `long-tail+shards`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    pub(crate) tail_ratio: Option<f64>,
    pub(crate) scheme: Scheme,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Scheme {
    #[default]
    Iid,
    Dirichlet {
        alpha: f64,
    },
    Classes {
        each: usize,
    },
    Shards {
        count: usize,
        each: usize,
    },
    ByClient,
}

impl Split {
    /// Whether the clients are those that a table's client column names.
    #[doc(hidden)]
    pub fn is_by_client(&self) -> bool {
        self.scheme == Scheme::ByClient
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).map_err(Error::Invalid)
    }
}

fn parse(text: &str) -> Result<Split, String> {
    let mut calls = Call::parse_chain(text)?.into_iter().peekable();
    let mut split = Split::default();
    if let Some(mut call) = calls.next_if(|call| call.name() == "long-tail") {
        let valid = |ratio: f64| (1.0..f64::INFINITY).contains(&ratio);
        split.tail_ratio = Some(call.number("ratio", RATIO, "finite and at least 1", valid)?);
        call.finish()?;
    }
    let Some(mut call) = calls.next() else { return Ok(split) };
    let count = |call: &mut Call, key, default| {
        call.number(key, default, "a whole number from 1", |n| n > 0)
    };
    split.scheme = match call.name() {
        "iid" => Scheme::Iid,
        "dirichlet" => {
            let valid = |alpha: f64| (1e-9..=1e9).contains(&alpha);
            Scheme::Dirichlet { alpha: call.number("alpha", 1.0, "from 1e-9 to 1e9", valid)? }
        }
        "classes" => Scheme::Classes { each: count(&mut call, "p", 2)? },
        "shards" => Scheme::Shards {
            count: count(&mut call, "count", SHARDS)?,
            each: count(&mut call, "each", SHARDS_EACH)?,
        },
        "by-client" => Scheme::ByClient,
        "long-tail" => return Err(format!("`long-tail` is given twice in `{text}`")),
        _ => return Err(call.unknown("split", &NAMES)),
    };
    call.finish()?;
    if calls.next().is_some() {
        return Err(format!("in `{text}`, only `long-tail+` may go before another split"));
    }
    Ok(split)
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scheme = match self.scheme {
            Scheme::Iid => "iid".into(),
            Scheme::Dirichlet { alpha } => format!("dirichlet(alpha={alpha})"),
            Scheme::Classes { each } => format!("classes(p={each})"),
            Scheme::Shards { count, each } => format_call(
                "shards",
                &[argument("count", count, SHARDS), argument("each", each, SHARDS_EACH)],
            ),
            Scheme::ByClient => "by-client".into(),
        };
        let tail = |ratio| format_call("long-tail", &[argument("ratio", ratio, RATIO)]);
        formatter.pad(&match self.tail_ratio {
            None => scheme,
            Some(ratio) if self.scheme == Scheme::Iid => tail(ratio),
            Some(ratio) => format!("{}+{scheme}", tail(ratio)),
        })
    }
}
