//! The value of an entry that is not a number, such as a string.

use crate::error::{Error, Result};
use crate::node::{Content, Failure, Node};
use crate::vote::{commonest, commonest_by};

/// The index of a client with the commonest value, if more than `f` clients have it, so that an
/// honest one does.
pub(super) fn agreed<N: Node>(clients: &[Option<(N, Content)>], f: usize) -> Result<Option<usize>> {
    let others = clients.iter().enumerate().filter_map(|(client, place)| match place {
        Some((node, Content::Other { description, size })) => {
            Some((client, node, (description, *size)))
        }
        _ => None,
    });
    let mut others: Vec<_> = others.collect();
    let mut best = (None, f);
    // Values are compared only within a type and size that an honest client has.
    while let Some((form, _)) =
        commonest(others.iter().map(|other| other.2)).filter(|(_, count)| *count > best.1)
    {
        let alike = others.extract_if(.., |other| other.2 == form);
        let winner = commonest_by(alike, |a, b| match a.1.equals(b.1) {
            Err(Failure::Server(cause)) => Err(Error::Server(cause)),
            answer => Ok(answer.unwrap_or(false)),
        })?;
        if let Some(((client, ..), count)) = winner.filter(|(_, count)| *count > best.1) {
            best = (Some(client), count);
        }
    }
    Ok(best.0)
}
