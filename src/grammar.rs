//! The syntax `name(key=value, ...)` of rules, attacks and solvers.
//!
//! Shared between the byzopt crates; not part of the public interface.

use std::fmt::{Debug, Display};
use std::str::FromStr;

/// A name with arguments, which the caller takes out one by one.
pub struct Call {
    name: String,
    arguments: Vec<(String, String)>,
    accepted: Vec<&'static str>,
    /// `key=value` for each argument taken so far, or none where it has its default.
    taken: Vec<Option<String>>,
}

impl Call {
    /// Splits `text` at each `+` outside parentheses and parses the parts, ignoring case and spaces.
    pub fn parse_chain(text: &str) -> Result<Vec<Self>, String> {
        let mut inside = false;
        let is_joint = |letter| {
            inside = (inside || letter == '(') && letter != ')';
            letter == '+' && !inside
        };
        text.split(is_joint).map(Self::parse).collect()
    }

    /// Parses one call, ignoring case and spaces.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.split_whitespace().collect::<String>().to_lowercase();
        let (name, list) = match text.split_once('(') {
            None => (text.as_str(), ""),
            Some((name, rest)) => {
                (name, rest.strip_suffix(')').ok_or(format!("`{text}` does not end in `)`"))?)
            }
        };
        if name.is_empty() {
            return Err("a name is missing".into());
        }
        let mut arguments: Vec<(String, String)> = Vec::new();
        for argument in list.split_terminator(',') {
            let (key, value) = argument
                .split_once('=')
                .ok_or(format!("`{argument}` in `{text}` is not of the form key=value"))?;
            if arguments.iter().any(|(seen, _)| seen == key) {
                return Err(format!("`{key}` is given twice in `{text}`"));
            }
            arguments.push((key.into(), value.into()));
        }
        Ok(Self {
            name: name.replace('_', "-"),
            arguments,
            accepted: Vec::new(),
            taken: Vec::new(),
        })
    }

    /// The name, in lower case.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The call in its one standard spelling: the arguments in the order in which they were taken,
    /// without those that have their default.
    pub fn text(&self) -> String {
        format_call(&self.name, &self.taken)
    }

    /// Takes the number under `key`. `expected` describes the values that are `valid`.
    pub fn number<N: FromStr + Copy + Debug + PartialEq>(
        &mut self,
        key: &'static str,
        default: N,
        expected: &str,
        valid: impl Fn(N) -> bool,
    ) -> Result<N, String> {
        let value = self.optional(key, expected, valid)?;
        if value == Some(default) {
            self.taken.pop();
        }
        Ok(value.unwrap_or(default))
    }

    /// Takes a positive, finite number.
    pub fn positive(&mut self, key: &'static str, default: f64) -> Result<f64, String> {
        self.number(key, default, "positive and finite", |value| value > 0.0 && value.is_finite())
    }

    /// Takes a whole number from 1 to `most`.
    pub fn count(
        &mut self,
        key: &'static str,
        default: usize,
        most: usize,
    ) -> Result<usize, String> {
        let expected = format!("a whole number from 1 to {most}");
        self.number(key, default, &expected, |count| (1..=most).contains(&count))
    }

    /// [`Call::number`] for a key that has no fixed default.
    pub fn optional<N: FromStr + Copy + Debug>(
        &mut self,
        key: &'static str,
        expected: &str,
        valid: impl Fn(N) -> bool,
    ) -> Result<Option<N>, String> {
        let Some(text) = self.take(key) else { return Ok(None) };
        let value = text.parse().ok().filter(|&value| valid(value));
        self.taken.push(value.map(|value| format!("{key}={value:?}")));
        value.map(Some).ok_or_else(|| self.refusal(key, expected, &text))
    }

    /// Takes the word under `key`, one of `choices`. The first is the default.
    pub fn choice<C: Copy + Display>(
        &mut self,
        key: &'static str,
        choices: &[C],
    ) -> Result<C, String> {
        let Some(text) = self.take(key) else { return Ok(choices[0]) };
        self.taken.push(argument(key, &text, &choices[0].to_string()));
        choices.iter().copied().find(|choice| choice.to_string() == text).ok_or_else(|| {
            let words: Vec<String> = choices.iter().map(C::to_string).collect();
            self.refusal(key, &format!("one of {}", words.join(", ")), &text)
        })
    }

    /// Refuses any argument that was not taken.
    pub fn finish(&self) -> Result<(), String> {
        let Some((key, _)) = self.arguments.first() else { return Ok(()) };
        let accepted =
            if self.accepted.is_empty() { "none".into() } else { self.accepted.join(", ") };
        Err(format!("`{}` has no parameter `{key}`; it takes {accepted}", self.name))
    }

    /// The message for a name that is not among `known`, with the nearest that is.
    pub fn unknown(&self, kind: &str, known: &[&str]) -> String {
        let nearest = nearest(&self.name, known);
        let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        format!("unknown {kind} `{}`{hint} Known: {}", self.name, known.join(", "))
    }

    fn take(&mut self, key: &'static str) -> Option<String> {
        self.accepted.push(key);
        let position = self.arguments.iter().position(|(given, _)| given == key)?;
        Some(self.arguments.remove(position).1)
    }

    fn refusal(&self, key: &str, expected: &str, found: &str) -> String {
        format!("`{key}` of `{}` must be {expected}, not `{found}`", self.name)
    }
}

/// The one of `known` whose `name` is `text`, which may have no arguments. `kind` says what they are.
pub fn choose<'a, T>(
    text: &str,
    kind: &str,
    known: &'a [T],
    name: impl Fn(&T) -> String,
) -> Result<&'a T, String> {
    let (call, names) = (Call::parse(text)?, Vec::from_iter(known.iter().map(name)));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let place = names.iter().position(|&name| name == call.name());
    let place = place.ok_or_else(|| call.unknown(kind, &names))?;
    call.finish().map(|()| &known[place])
}

/// The first of the `known` names that is fewest edits from `name`, however far that is.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    known.iter().copied().min_by_key(|candidate| strsim::osa_distance(candidate, name))
}

/// Writes a call with those `arguments` that are present.
pub fn format_call(name: &str, arguments: &[Option<String>]) -> String {
    let present: Vec<&str> = arguments.iter().flatten().map(String::as_str).collect();
    if present.is_empty() { name.into() } else { format!("{name}({})", present.join(",")) }
}

/// `key=value`, unless the value is the default.
pub fn argument<V: PartialEq + Display>(key: &str, value: V, default: V) -> Option<String> {
    (value != default).then(|| format!("{key}={value}"))
}
