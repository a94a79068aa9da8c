//! The usual names of columns and arrays.

/// What a label column is called, in order of preference.
pub(super) const LABEL_NAMES: [&str; 5] = ["label", "labels", "class", "target", "y"];
pub(super) const CLIENT_NAMES: [&str; 3] = ["client", "clients", "client_id"];

/// The position of the first of `wanted` that is among `names`, whatever its case.
pub(super) fn position_of(names: &[&str], wanted: &[&str]) -> Option<usize> {
    let find = |wanted: &&str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
    };
    wanted.iter().find_map(find)
}
