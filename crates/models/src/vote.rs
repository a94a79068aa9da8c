//! Counting what the clients have in common.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::iter;

/// The commonest item and its count; the first of them on a tie.
pub(crate) fn commonest<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Option<(T, usize)> {
    // Usually all agree, and comparing is quicker than hashing.
    let mut items = items.into_iter().enumerate().peekable();
    let (_, first) = items.next()?;
    let count = 1 + iter::from_fn(|| items.next_if(|(_, item)| *item == first)).count();
    if items.peek().is_none() {
        return Some((first, count));
    }
    let mut votes = HashMap::from([(first, (count, Reverse(0)))]);
    for (index, item) in items {
        votes.entry(item).or_insert((0, Reverse(index))).0 += 1;
    }
    votes.into_iter().max_by_key(|(_, rank)| *rank).map(|(item, (count, _))| (item, count))
}

/// As [`commonest`], for items that can only be compared.
pub(crate) fn commonest_by<T, E>(
    items: impl IntoIterator<Item = T>,
    mut equal: impl FnMut(&T, &T) -> Result<bool, E>,
) -> Result<Option<(T, usize)>, E> {
    let mut groups: Vec<(T, usize)> = Vec::new();
    'items: for item in items {
        for (first, count) in &mut groups {
            if equal(first, &item)? {
                *count += 1;
                continue 'items;
            }
        }
        groups.push((item, 1));
    }
    Ok(groups.into_iter().min_by_key(|(_, count)| Reverse(*count)))
}

/// The item that more than half of `items` equal, if there is one, and its count. It takes two
/// comparisons an item (Boyer and Moore's method), which matters where items are whole tensors.
pub(crate) fn majority<T, E>(
    items: &[T],
    equal: impl Fn(&T, &T) -> Result<bool, E>,
) -> Result<Option<(&T, usize)>, E> {
    let Some(mut leader) = items.first() else { return Ok(None) };
    let (mut lead, mut count) = (0, 0);
    for item in items {
        if lead == 0 {
            (leader, lead) = (item, 1);
        } else if equal(item, leader)? {
            lead += 1;
        } else {
            lead -= 1;
        }
    }
    for item in items {
        count += usize::from(equal(item, leader)?);
    }
    Ok((2 * count > items.len()).then_some((leader, count)))
}

/// Whether more than half of these are true. The hostile clients are too few to fake that.
pub(crate) fn most(votes: impl IntoIterator<Item = bool>) -> bool {
    votes.into_iter().map(|vote| if vote { 1_isize } else { -1 }).sum::<isize>() > 0
}

/// The lower and the upper median, which a minority cannot move out of the others' range.
pub(crate) fn middles(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    Some((values[values.len().checked_sub(1)? / 2], values[values.len() / 2]))
}
