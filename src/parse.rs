//! From text such as `nnm+cwtm` to the rules and pre-aggregators that it names.

use crate::error::Error;
use crate::grammar::Call;
use crate::rules::{CATALOGUE, Named, Part};

/// Names that libraries use for different rules, with the candidates.
const AMBIGUOUS: &[(&str, &str)] = &[
    ("median", "`cwmed` (coordinate-wise) or `gm` (geometric)"),
    ("trimmedmean", "`cwtm` (coordinate-wise) or `tm` (by distance to the mean; not robust)"),
];

pub(crate) fn parse_parts(text: &str) -> Result<Vec<Named<Part>>, Error> {
    let calls = Call::parse_chain(text)
        .map_err(|cause| Error::Invalid(format!("cannot read the rule `{text}`: {cause}")))?;
    calls.into_iter().map(|call| build(call).map_err(Error::Invalid)).collect()
}

fn build(mut call: Call) -> Result<Named<Part>, String> {
    if let Some(entry) = CATALOGUE.iter().find(|entry| entry.name == call.name()) {
        let definition = (entry.build)(&mut call)?;
        return call.finish().map(|()| Named { text: call.text(), definition });
    }
    let name = call.name();
    match AMBIGUOUS.iter().find(|(word, _)| *word == name.replace('-', "")) {
        Some((_, candidates)) => {
            Err(format!("`{name}` means different rules in different libraries; say {candidates}"))
        }
        None => Err(call.unknown("rule", &CATALOGUE.iter().map(|e| e.name).collect::<Vec<_>>())),
    }
}
