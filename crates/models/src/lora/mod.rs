//! LoRA adapters, which add scale·B·A to each layer of a model.
//!
//! Factors from different starts have different bases, so only their products can be compared or
//! averaged. Each pair of factors is shown to the vote and the rules as one entry, its product,
//! whose values are worked out as they are read. The aggregate is then cut back to two factors.

mod config;
mod pair;
mod truncate;

pub(crate) use config::{CONFIG, Config, Layer};
pub(crate) use pair::{Paired, PairedBytes, is_factor};
pub(crate) use truncate::truncate;

use crate::error::{Error, Result, require_few};
use crate::node::{Content, Node, at};
use crate::structure::{Structure, Tree};
use crate::values::Factors;
use crate::vote::{middles, most};

/// The work on a client grows with its rank. So it may have this one, or so many times the median.
const FREE_RANK: usize = 256;
const MOST_TIMES_MEDIAN: usize = 4;

/// The end of an error that adapters cause if they are taken for other models.
pub(crate) const LORA_ADVICE: &str =
    "\nThese seem to be LoRA adapters, which `--lora` or `lora=True` merges";

const NO_FACTORS: &str = "no LoRA factors, whose names have the parts `lora_A` and `lora_B`";

/// For each array that is a product, the factors of the result: they have the clients' median rank.
/// A client whose rank is far beyond that is faulty.
pub(crate) fn settle_ranks<N: Node>(
    structure: &mut Structure<Paired<N>>,
) -> Result<Vec<Option<Factors>>> {
    let (n, mut settled, mut slot) = (structure.n, Vec::new(), structure.arrays.len());
    for array in &structure.arrays {
        let rank = |place: usize| Some(array.places[place].as_ref()?.0.pair()?.rank());
        let sound = Vec::from_iter((0..n).filter(|client| !structure.faults.contains_key(client)));
        let is_product = match structure.has_like {
            true => rank(n).is_some(),
            false => most(sound.iter().map(|&client| rank(client).is_some())),
        };
        let (lower, upper) =
            middles(sound.iter().filter_map(|&client| rank(client))).unwrap_or((1, 1));
        let limit =
            if is_product { FREE_RANK.max(upper.saturating_mul(MOST_TIMES_MEDIAN)) } else { 0 };
        for client in sound {
            let cause = match rank(client) {
                None if is_product => "has one array in place of two LoRA factors".into(),
                Some(_) if !is_product => "has two LoRA factors in place of one array".into(),
                Some(own) if own > limit => {
                    format!("has the rank {own}, past the limit of {limit}")
                }
                _ => continue,
            };
            structure.faults.insert(client, cause + &at::<N>(&array.path));
        }
        settled.push(is_product.then(|| Factors { rows: array.shape[0], rank: lower, slot }));
        slot += usize::from(is_product);
    }
    require_few(&structure.faults, structure.f)?;
    if settled.iter().all(Option::is_none) {
        return Err(Error::Invalid(format!("the updates have {NO_FACTORS}")));
    }
    Ok(settled)
}

/// Refuses a server's model without factors. Otherwise every client would be blamed for having some.
pub(crate) fn require_adapter<N: Node>(server: &Paired<N>) -> Result<()> {
    /// What cannot be read is left for the vote to name.
    fn may_have_factors<N: Node>(node: &Paired<N>, levels: usize) -> bool {
        let any =
            |items: Vec<(_, _)>| items.iter().any(|(_, item)| may_have_factors(item, levels - 1));
        match node.content() {
            Ok(Content::Container(_)) => levels == 0 || node.children().map_or(true, any),
            Ok(_) => node.pair().is_some(),
            Err(_) => true,
        }
    }
    match may_have_factors(server, 32) {
        true => Ok(()),
        false => Err(Error::Like(format!("must be an adapter too, but has {NO_FACTORS}"))),
    }
}

/// The layers in `tree`. `rank` gives that of the result for an array that is a product.
pub(crate) fn layers<N: Node>(
    structure: &Structure<Paired<N>>,
    tree: &Tree<Paired<N>>,
    rank: &dyn Fn(usize) -> Option<usize>,
) -> Vec<Layer> {
    match tree {
        Tree::Container(_, items) => {
            items.iter().flat_map(|(_, item)| layers(structure, item, rank)).collect()
        }
        &Tree::Array(index) => {
            let pair = structure.arrays[index].places.iter().flatten().find_map(|own| own.0.pair());
            let layer =
                || Some(Layer { module: pair?.module.clone(), rank: rank(index)?, scale: 1.0 });
            Vec::from_iter(layer())
        }
        // A skipped layer is the base's.
        Tree::Other(places, winner) => {
            let pair = places[*winner].as_ref().and_then(Paired::pair);
            Vec::from_iter(pair.map(|pair| Layer {
                module: pair.module.clone(),
                rank: pair.rank(),
                scale: pair.scale(),
            }))
        }
    }
}
