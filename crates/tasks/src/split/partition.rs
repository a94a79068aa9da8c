//! Dividing rows among clients. Each function takes the rows by class, in random order.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::{Gamma, Open01};

use super::Scheme;
use crate::data::Dataset;

/// A client needs one row for each loss.
const LEAST_ROWS: usize = 2;

/// Lists of row numbers: one a class, or one a client.
pub(crate) type Groups = Vec<Vec<usize>>;

/// Each client's rows, or why there are not enough.
pub(crate) fn partition(
    data: &Dataset,
    scheme: Scheme,
    by_class: &Groups,
    clients: usize,
    stream: &mut impl Rng,
) -> Result<Groups, String> {
    const NEED: &str = "each needs a row to train on and one to validate on";
    let (owners, owner_names) = (data.training().owners(), data.clients());
    let rows: usize = by_class.iter().map(Vec::len).sum();
    if clients > rows / LEAST_ROWS {
        return Err(format!("there are {rows} rows, and {NEED}"));
    }
    let shares = match scheme {
        Scheme::Iid => iid(by_class, clients, stream),
        Scheme::Dirichlet { alpha } => dirichlet(by_class, clients, alpha, stream),
        Scheme::Classes { each } => classes(by_class, clients, each, stream)?,
        Scheme::Shards { count, each } => shards(by_class, clients, (count, each), stream)?,
        Scheme::ByClient => match owner_names.len() {
            0 => return Err("the data has no client column".into()),
            named if named != clients => return Err(format!("the client column names {named}")),
            _ => {
                let mut shares = vec![Vec::new(); clients];
                by_class.iter().flatten().for_each(|&row| shares[owners[row] as usize].push(row));
                shares
            }
        },
    };
    let Some(short) = shares.iter().position(|share| share.len() < LEAST_ROWS) else {
        return Ok(shares);
    };
    let name = match scheme {
        Scheme::ByClient => format!("`{}`", owner_names[short]),
        _ => short.to_string(),
    };
    Err(format!("{NEED}, but client {name} gets {}", shares[short].len()))
}

/// Piece `index` of `count` whose lengths differ by at most one.
fn piece(rows: &[usize], index: usize, count: usize) -> &[usize] {
    let edge = |index: usize| (index as u64 * rows.len() as u64 / count as u64) as usize;
    &rows[edge(index)..edge(index + 1)]
}

fn iid(by_class: &Groups, clients: usize, stream: &mut impl Rng) -> Groups {
    let mut rows = by_class.concat();
    rows.shuffle(stream);
    (0..clients).map(|client| piece(&rows, client, clients).to_vec()).collect()
}

/// There must be [`LEAST_ROWS`] rows a client.
fn dirichlet(by_class: &Groups, clients: usize, alpha: f64, stream: &mut impl Rng) -> Groups {
    let gamma = Gamma::new(alpha + 1.0, 1.0).expect("alpha is positive");
    let mut shares = vec![Vec::new(); clients];
    for rows in by_class {
        // Gamma(α) is Gamma(α + 1)·U^(1/α). For a small α only its logarithm is in range.
        let draw = |_| stream.sample(gamma).ln() + stream.sample::<f64, _>(Open01).ln() / alpha;
        let logarithms: Vec<f64> = (0..clients).map(draw).collect();
        let largest = logarithms.iter().copied().fold(f64::MIN, f64::max);
        let weights = logarithms.iter().map(|logarithm| (logarithm - largest).exp());
        let (total, mut so_far, mut start) = (weights.clone().sum::<f64>(), 0.0, 0);
        for (share, weight) in shares.iter_mut().zip(weights) {
            so_far += weight;
            let end = (so_far / total * rows.len() as f64).round() as usize;
            share.extend(&rows[start..end]);
            start = end;
        }
    }
    // Drawing again until no client is short might never end, so those with the most give some up.
    for client in 0..clients {
        while shares[client].len() < LEAST_ROWS {
            let row = shares.iter_mut().max_by_key(|share| share.len()).and_then(Vec::pop);
            shares[client].extend(row);
        }
    }
    shares
}

fn classes(
    by_class: &Groups,
    clients: usize,
    each: usize,
    stream: &mut impl Rng,
) -> Result<Groups, String> {
    let mut order: Vec<usize> =
        (0..by_class.len()).filter(|&class| !by_class[class].is_empty()).collect();
    if each > order.len() {
        return Err(format!("the training rows have only {} classes", order.len()));
    }
    // Taking the least used classes wastes the fewest rows, and leaves no class out needlessly.
    let mut takers = vec![Vec::new(); by_class.len()];
    for client in 0..clients {
        order.shuffle(stream);
        order.sort_by_key(|&class| takers[class].len());
        order[..each].iter().for_each(|&class| takers[class].push(client));
    }
    let portions = by_class.iter().zip(&takers);
    let portion = portions.filter_map(|(rows, takers)| rows.len().checked_div(takers.len())).min();
    let portion = portion
        .filter(|&portion| portion > 0)
        .ok_or("the rarest class has fewer rows than clients that take it")?;
    let mut shares = vec![Vec::new(); clients];
    for (rows, takers) in by_class.iter().zip(takers) {
        for (client, rows) in takers.into_iter().zip(rows.chunks(portion)) {
            shares[client].extend(rows);
        }
    }
    Ok(shares)
}

fn shards(
    by_class: &Groups,
    clients: usize,
    (count, each): (usize, usize),
    stream: &mut impl Rng,
) -> Result<Groups, String> {
    let rows = by_class.concat();
    if count > rows.len() {
        return Err(format!("{} rows do not make {count} shards; lower `count`", rows.len()));
    }
    if clients > count / each {
        return Err(format!("{count} shards do not give {each} to each; raise `count`"));
    }
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(stream);
    let join = |shards: &[usize]| {
        shards.iter().flat_map(|&shard| piece(&rows, shard, count)).copied().collect()
    };
    Ok(order.chunks(each).take(clients).map(join).collect())
}
