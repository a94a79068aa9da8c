//! Why a line is not TOML, where the habit of another program explains it.

/// The cause and the cure, if `line` shows a common mistake.
pub fn explain(line: &str) -> Option<&'static str> {
    let line = line.split('#').next()?.trim_ascii();
    if line.contains(['“', '”', '‘', '’']) {
        return Some("it has curly quotes; type straight ones");
    }
    if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        return Some("it has a no-break or other special space; type a plain one");
    }
    if line.starts_with([';', '%', '/']) {
        return Some("a comment starts with #");
    }
    let Some((_, value)) = line.split_once('=') else {
        return line
            .starts_with(char::is_alphabetic)
            .then_some("write a setting as key = value, and start any other line with #");
    };
    let value = value.trim();
    let is_digit = |letter: char| letter.is_ascii_digit();
    let joins_digits =
        |(at, _)| value[..at].ends_with(is_digit) && value[at + 1..].starts_with(is_digit);
    Some(match value {
        _ if value.contains('"') && value.contains('\\') => {
            "between double quotes a backslash escapes; put a Windows path in single quotes"
        }
        _ if value.ends_with(';') => "a line does not end in a semicolon",
        _ if !value.contains('[') && value.match_indices(',').any(joins_digits) => {
            "a number has a decimal point and no comma, and a list has [brackets]"
        }
        _ if value.starts_with('.') => "a number starts with a digit, as in 0.5",
        "True" | "TRUE" | "False" | "FALSE" => "true and false are in lower case",
        _ if value.starts_with(char::is_alphabetic) && !value.contains(['\'', '"']) => {
            // These words are values, so the fault lies elsewhere.
            let is_text = !["true", "false", "inf", "nan"].contains(&value);
            return is_text.then_some("text stands in quotes");
        }
        _ => return None,
    })
}
