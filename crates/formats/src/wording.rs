//! Pieces of messages about a file.

use std::fmt::Display;

/// Text from a file, made fit for a message: short, and unable to steer the terminal.
pub fn quote(text: &str) -> String {
    quote_up_to(40, text)
}

/// As [`quote`], for the name of a tensor. Those of one model often differ only near their ends.
pub fn quote_name(name: &str) -> String {
    quote_up_to(120, name)
}

fn quote_up_to(longest: usize, text: &str) -> String {
    let visible = |character: char| if character.is_control() { ' ' } else { character };
    let shown: String = text.chars().take(longest).map(visible).collect();
    let more = if text.chars().nth(longest).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `line 3`, `lines 3, 8`; a long list is cut short.
pub fn list(noun: &str, items: &[impl Display]) -> String {
    const LONGEST: usize = 30;
    let shown: Vec<String> = items.iter().take(LONGEST).map(ToString::to_string).collect();
    let plural = if items.len() == 1 { "" } else { "s" };
    match items.len() - shown.len() {
        0 => format!("{noun}{plural} {}", shown.join(", ")),
        more => format!("{noun}s {} and {more} more", shown.join(", ")),
    }
}

/// [`list`] of names from a file.
pub fn quoted_list(noun: &str, names: &[impl AsRef<str>]) -> String {
    list(noun, &Vec::from_iter(names.iter().map(|name| quote(name.as_ref()))))
}

/// The note that `items` were skipped, if there are any.
pub fn skipped(noun: &str, items: &[impl Display]) -> Option<String> {
    (!items.is_empty()).then(|| format!("skipped {}", list(noun, items)))
}
