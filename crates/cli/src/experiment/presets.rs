//! The configs that come with the command.

use std::path::Path;

use super::config::nearest;
use crate::console::quote;
use crate::error::{Error, Result};
use crate::table::Table;

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../presets/", $name, ".toml")))),*]
    };
}

/// Names and texts. The first line of each text is a comment that describes it.
const PRESETS: &[(&str, &str)] = presets![
    "digits",
    "mnist",
    "mnist-loss-tuning",
    "cifar10",
    "mnist-cleaning",
    "covtype",
    "table-1",
    "table-2",
    "table-4",
    "table-12",
    "table-13",
    "table-14",
    "table-15",
    "table-16",
    "figure-1",
    "afbo-outer-delay",
    "afbo-stragglers",
    "afbo-inner-delay",
    "afbo-rounds",
    "afbo-staleness",
    "afbo-attackers"
];

/// The text of the preset that `source` names, or `None` if it is to be read as a file.
pub fn find(source: &Path) -> Result<Option<&'static str>> {
    let given = source.to_string_lossy();
    if let Some((_, text)) = PRESETS.iter().find(|(name, _)| *name == given) {
        return Ok(Some(text));
    }
    if source.is_file() || given.contains(['.', '/', '\\']) {
        return Ok(None);
    }
    let (hint, given) = (nearest(&given, PRESETS.iter().map(|(name, _)| *name)), quote(&given));
    Err(Error::new(format!("{given} is no preset and no file; did you mean `{hint}`?\n{}", help())))
}

pub fn help() -> String {
    let mut table = Table::default();
    for (name, text) in PRESETS {
        let description = text.lines().next().unwrap_or_default().trim_start_matches("# ");
        table.row(&[&"", name, &description]);
    }
    format!("Presets:\n{}", table.to_string().trim_end())
}

#[cfg(test)]
mod tests {
    use byzopt::RuleSpec;

    use super::*;
    use crate::experiment::{Config, Draft, Library, grid};

    #[test]
    fn every_file_is_a_preset() {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("presets").read_dir().unwrap();
        assert_eq!(files.count(), PRESETS.len());
    }

    #[test]
    fn every_point_of_every_preset_resolves_and_reads_back() {
        let mut sizes = Vec::new();
        for (name, text) in PRESETS {
            let file = Path::new(name);
            let draft = Draft::open(file).unwrap();
            assert!(text.starts_with("# "), "{name}");
            let again = Draft::parse(&draft.listing().to_string(), file).unwrap();
            assert!(again.listing() == draft.listing(), "{name}");

            let points = match draft.axes.len() {
                0 => vec![draft.values],
                _ => grid::expand(&draft).unwrap().into_iter().map(|point| point.values).collect(),
            };
            for values in &points {
                let config = Config::resolve(values, &mut Library::new("".into())).unwrap();
                let [n, f] = ["clients", "tolerated"].map(|key| config.whole(key) as usize);
                assert!(config.parsed::<RuleSpec>("rule").guarantee(n, f).is_ok(), "{name}");
                assert!(values.keys().all(|key| config.get(key).is_some()), "{name}");
                assert_eq!(Config::stored(&config.listing().to_string(), file).unwrap(), config);
            }
            sizes.push(points.len());
        }
        assert_eq!(
            sizes,
            [1, 1, 1, 1, 1, 1, 96, 72, 96, 96, 96, 96, 96, 96, 72, 36, 24, 54, 54, 36, 36]
        );
    }
}
