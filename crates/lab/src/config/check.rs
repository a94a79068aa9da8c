//! The kinds of value that keys take, and what is said of a wrong one.

use std::fmt::Display;
use std::path::{self, Path};
use std::str::FromStr;

use byzopt::grammar::Call;
use byzopt_formats::wording::quote;
use toml::Value;

use super::names::{Choice, Data};

pub type Checked<T> = Result<T, String>;

/// The upper limit of a count that has none of its own.
pub const LARGEST: i64 = i64::MAX;

/// One setting as the user wrote it. Each public method reads it as one kind of value.
pub struct Given<'a> {
    pub key: &'a str,
    pub value: &'a Value,
    /// The path of a table is looked for here first.
    pub folder: &'a Path,
}

impl Given<'_> {
    /// A name that another library parses, such as that of a rule.
    pub fn name<T: FromStr<Err: Display>>(&self) -> Checked<T> {
        self.text(|text| text.parse().map_err(|cause: T::Err| cause.to_string()))
    }

    pub fn choice<T: Choice>(&self) -> Checked<T> {
        self.text(choose)
    }

    pub fn data(&self) -> Checked<Data> {
        self.text(|text| data(text, self.folder))
    }

    /// R and MATLAB write a count as `200.0` or `1e3`. Past 2^53 a float may have been rounded.
    pub fn whole<T: TryFrom<i64>>(&self, least: i64, most: i64) -> Checked<T> {
        let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() < 2_f64.powi(53);
        let float = self.value.as_float().filter(is_exact).map(|number| number as i64);
        let whole = self.value.as_integer().or(float).filter(|n| (least..=most).contains(n));
        let end = if most == LARGEST { String::new() } else { format!(" to {most}") };
        let expected = format!("a whole number from {least}{end}");
        self.require(whole.and_then(|whole| whole.try_into().ok()), &expected)
    }

    pub fn number(&self, expected: &str, is_valid: fn(f64) -> bool) -> Checked<f64> {
        let number = self.value.as_float().or(self.value.as_integer().map(|whole| whole as f64));
        self.require(number.filter(|&number| is_valid(number)), expected)
    }

    pub fn size(&self) -> Checked<f64> {
        self.number("a number from 0 to 1e30", |size| (0.0..=1e30).contains(&size))
    }

    pub fn part(&self) -> Checked<f64> {
        self.number("at least 0 and below 1", |part| (0.0..1.0).contains(&part))
    }

    pub fn switch(&self) -> Checked<bool> {
        self.require(self.value.as_bool(), "true or false")
    }

    pub fn column(&self) -> Checked<String> {
        self.require(column(self.value), "a column's name or number")
    }

    pub fn columns(&self) -> Checked<Vec<String>> {
        self.require(self.list(column), "a list of columns' names or numbers")
    }

    pub fn counts(&self) -> Checked<Vec<u16>> {
        let count = |item: &Value| u16::try_from(item.as_integer()?).ok().filter(|&n| n > 0);
        self.list(count).filter(|counts| !counts.is_empty()).ok_or_else(|| {
            let found = quote(&self.value.to_string());
            format!("`{}` must list whole numbers from 1 to 65535, not {found}", self.key)
        })
    }

    /// A single value counts as a list of one.
    fn list<T>(&self, read: fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        let items = self.value.as_array().map_or(std::slice::from_ref(self.value), Vec::as_slice);
        items.iter().map(read).collect()
    }

    fn text<T>(&self, read: impl Fn(&str) -> Checked<T>) -> Checked<T> {
        let text = self.require(self.value.as_str(), "text in quotes")?;
        read(text).map_err(|cause| format!("`{}`: {cause}", self.key))
    }

    fn require<T>(&self, read: Option<T>, expected: &str) -> Checked<T> {
        let found = || match self.value {
            Value::String(text) => format!("the text {}", quote(text)),
            Value::Array(_) => "a list (lists go under [sweep])".into(),
            other => quote(&other.to_string()),
        };
        read.ok_or_else(|| format!("`{}` must be {expected}, not {}", self.key, found()))
    }
}

fn choose<T: Choice>(text: &str) -> Checked<T> {
    let call = Call::parse(text)?;
    let (names, mut all): (Vec<_>, Vec<_>) = T::all().into_iter().unzip();
    let place = names.iter().position(|name| *name == call.name());
    let place = place.ok_or_else(|| call.unknown(T::KIND, &names))?;
    call.finish().map(|()| all.swap_remove(place))
}

fn data(text: &str, folder: &Path) -> Checked<Data> {
    if text.contains(char::is_control) && !folder.join(text).is_file() {
        return Err(format!(
            "{} holds a control character, as from \\n or \\t; put a Windows path in single quotes",
            quote(text)
        ));
    }
    let published = choose(&text.to_lowercase().replace("-10", "10"));
    let found = [folder.join(text), text.into()].into_iter().find(|path| path.is_file());
    if published.is_ok() || (found.is_none() && !text.contains(['.', '/', '\\'])) {
        return published.map_err(|hint| format!("{hint}, or the path of a CSV or .npz file"));
    }
    let path = found.map_or_else(|| path::absolute(folder.join(text)), |path| path.canonicalize());
    let path = path.map_err(|cause| format!("{}: {cause}", quote(text)))?.into_os_string();
    let table = path.into_string().map(Data::Table);
    table.map_err(|path| format!("the path {} is not UTF-8", path.display()))
}

fn column(value: &Value) -> Option<String> {
    let number = value.as_integer().filter(|&number| number >= 0);
    value.as_str().map(Into::into).or(number.map(|number| number.to_string()))
}
