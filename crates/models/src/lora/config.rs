//! PEFT's `adapter_config.json`: the scale that it gives each layer, and that of a result.

use regex_lite::{Regex, RegexBuilder};
use serde_json::{Map, Value, json};

use crate::vote::{commonest, commonest_by};

pub(crate) const CONFIG: &str = "adapter_config.json";

/// What PEFT puts before a module's own name.
const PREFIX: &str = "base_model.model.";
/// Each pattern is tried on each layer, so their number and their compiled size are bounded.
const MOST_PATTERNS: usize = 1024;
const LARGEST_PATTERN: usize = 16 << 10;

pub(crate) struct Config {
    fields: Map<String, Value>,
    alpha: f64,
    /// The first that matches a module gives its alpha.
    patterns: Vec<(Regex, f64)>,
    /// Whether alpha is divided by the root of the rank, and not by the rank.
    is_stabilised: bool,
}

/// One layer of an adapter.
pub(crate) struct Layer {
    /// Its name among the tensors.
    pub(super) module: String,
    pub(super) rank: usize,
    pub(super) scale: f64,
}

impl Config {
    /// The error says what is wrong with the file.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let fields: Map<String, Value> =
            serde_json::from_slice(bytes).map_err(|cause| cause.to_string())?;
        let field = |name: &str| fields.get(name).filter(|value| !value.is_null());
        let number = |value: &Value| value.as_f64().ok_or("an alpha is not a number");
        // PEFT's own default.
        let alpha = field("lora_alpha").map_or(Ok(8.0), number)?;
        let mut patterns = Vec::new();
        for (pattern, alpha) in
            field("alpha_pattern").and_then(Value::as_object).into_iter().flatten()
        {
            if patterns.len() == MOST_PATTERNS {
                return Err(format!("it has over {MOST_PATTERNS} patterns"));
            }
            let mut whole = RegexBuilder::new(&format!(r"^(.*\.)?({pattern})$"));
            let whole = whole.size_limit(LARGEST_PATTERN).build();
            patterns.push((
                whole.map_err(|cause| format!("`alpha_pattern`: {cause}"))?,
                number(alpha)?,
            ));
        }
        let is_stabilised = field("use_rslora") == Some(&json!(true));
        Ok(Self { fields, alpha, patterns, is_stabilised })
    }

    pub(crate) fn scale(&self, module: &str, rank: usize) -> f64 {
        let module = module.strip_prefix(PREFIX).unwrap_or(module);
        let pattern = self.patterns.iter().find(|(pattern, _)| pattern.is_match(module));
        let rank = if self.is_stabilised { (rank as f64).sqrt() } else { rank as f64 };
        pattern.map_or(self.alpha, |(_, alpha)| *alpha) / rank
    }

    /// The config of an adapter with these `layers`. Its other fields are those that more than `f` of
    /// the `configs` share. None if that leaves no adapter that PEFT could load.
    pub(crate) fn of_result(configs: &[&Self], f: usize, layers: &[Layer]) -> Option<Value> {
        let mut fields = Map::new();
        let mut names = Vec::from_iter(configs.iter().flat_map(|config| config.fields.keys()));
        names.sort();
        for name in names.chunk_by(|a, b| a == b).filter(|same| same.len() > f).map(|same| same[0])
        {
            let values = configs.iter().filter_map(|config| config.fields.get(name)).map(as_set);
            let Ok(winner) = commonest_by(values, |a, b| Ok::<_, std::convert::Infallible>(a == b));
            fields.extend(
                winner.filter(|(_, votes)| *votes > f).map(|(value, _)| (name.clone(), value)),
            );
        }
        fields.get("peft_type").and(fields.get("target_modules"))?;

        let (rank, _) = commonest(layers.iter().map(|layer| layer.rank))?;
        let (mut ranks, mut alphas) = (Map::new(), Map::new());
        for layer in layers.iter().filter(|layer| (layer.rank, layer.scale) != (rank, 1.0)) {
            let module = layer.module.strip_prefix(PREFIX).unwrap_or(&layer.module);
            // The caret keeps `a.b` from matching `c.a.b` too.
            let pattern = format!("^{}", regex_lite::escape(module));
            ranks.insert(pattern.clone(), json!(layer.rank));
            alphas.insert(pattern, json!(layer.scale * layer.rank as f64));
        }
        let mut config = Value::Object(fields);
        (config["r"], config["lora_alpha"], config["use_rslora"]) =
            (json!(rank), json!(rank), json!(false));
        (config["rank_pattern"], config["alpha_pattern"]) = (ranks.into(), alphas.into());
        Some(config)
    }
}

/// PEFT keeps the names of modules in sets, and saves those in another order each time.
fn as_set(value: &Value) -> Value {
    let mut value = value.clone();
    if let Some(names) = value.as_array_mut().filter(|names| names.iter().all(Value::is_string)) {
        names.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    }
    value
}
