//! Planning the sums of many groups of rows, with few additions.
//!
//! The groups of `nnm` overlap heavily, so sums are shared between them. The rows are cut into
//! panels that fit the cache. A **term** is a row of a panel, or the sum of two earlier terms, and
//! each group adds some terms of each panel. There are two ways to choose them:
//!
//! - **By runs.** Every subset of three consecutive rows that some group needs is a term. This takes
//!   next to no time to plan.
//! - **By search.** The two terms that most groups add become one, again and again. For `nnm` on 25
//!   Gaussian rows, that saves another third of the additions.

use std::ops::Range;

use crate::error::Error;
use crate::memory;

/// The rows in a run.
const RUN: usize = 3;

/// The rows whose terms are in the first-level cache at a time.
pub(super) const PANEL: usize = 9 * RUN;

/// Room for the terms of a panel. With a power of two, taking the remainder of an index is cheaper
/// than checking it.
pub(super) const TERMS: usize = (PANEL / RUN * ((1 << RUN) - 1)).next_power_of_two();

/// Rows of this length repay the search.
const LEAST_SEARCHED_LENGTH: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Panel {
    /// Terms below [`PANEL`] are rows. Each pair here makes one more, the sum of two earlier ones.
    pub(super) partial_sums: Vec<(u8, u8)>,
    pub(super) parts: Vec<GroupPart>,
    pub(super) terms: Vec<u8>,
}

/// The terms that one group takes from a panel, and whether that is its first or its last panel.
pub(super) struct GroupPart {
    pub(super) group: usize,
    pub(super) terms: Range<u32>,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
}

/// The plan for `groups`, which list ascending indices among `n` rows of `d` values.
pub(super) fn panels(groups: &[&[usize]], n: usize, d: usize) -> Result<Vec<Panel>, Error> {
    let mut panels = memory::collect((0..n.div_ceil(PANEL)).map(|_| Panel::default()))?;
    let mut members = memory::filled(Vec::new(), panels.len())?;
    for (group, all) in groups.iter().enumerate() {
        for rows in all.chunk_by(|a, b| a / PANEL == b / PANEL) {
            let (is_first, is_last) = (rows[0] == all[0], rows.last() == all.last());
            let part = GroupPart { group, terms: 0..0, is_first, is_last };
            memory::push(&mut panels[rows[0] / PANEL].parts, part)?;
            memory::push(&mut members[rows[0] / PANEL], rows)?;
        }
    }
    for (panel, members) in panels.iter_mut().zip(members) {
        memory::reserve(&mut panel.partial_sums, TERMS - PANEL)?;
        if d >= LEAST_SEARCHED_LENGTH && members.len() <= u64::BITS as usize {
            panel.choose_by_search(&members)?;
        } else {
            panel.choose_by_runs(&members)?;
        }
    }
    Ok(panels)
}

/// `members` has the rows of each of the panel's parts.
impl Panel {
    fn choose_by_runs(&mut self, members: &[&[usize]]) -> Result<(), Error> {
        // For each run, the term of each set of its rows, by bit mask.
        let mut known = [[None; 1 << RUN]; PANEL / RUN];
        for (part, rows) in members.iter().enumerate() {
            let first = self.terms.len() as u32;
            for rows in rows.chunk_by(|a, b| a / RUN == b / RUN) {
                let known = &mut known[rows[0] % PANEL / RUN];
                let (mut term, mut mask) = (rows[0] % PANEL, 1 << (rows[0] % RUN));
                for &row in &rows[1..] {
                    mask |= 1 << (row % RUN);
                    term = *known[mask].get_or_insert_with(|| self.sum_of(term, row % PANEL));
                }
                memory::push(&mut self.terms, term as u8)?;
            }
            self.parts[part].terms = first..self.terms.len() as u32;
        }
        Ok(())
    }

    fn choose_by_search(&mut self, members: &[&[usize]]) -> Result<(), Error> {
        // For each term, the parts that add it, as a bit mask.
        let mut users = vec![0_u64; PANEL];
        for (part, rows) in members.iter().enumerate() {
            rows.iter().for_each(|row| users[row % PANEL] |= 1 << part);
        }
        while users.len() < TERMS
            && let Some((a, b)) = commonest_pair(&users)
        {
            let both = users[a] & users[b];
            (users[a], users[b]) = (users[a] ^ both, users[b] ^ both);
            users.push(both);
            self.sum_of(a, b);
        }
        for (index, part) in self.parts.iter_mut().enumerate() {
            let first = self.terms.len() as u32;
            let own =
                (0..users.len() as u8).filter(|&term| users[usize::from(term)] >> index & 1 == 1);
            memory::extend(&mut self.terms, own)?;
            part.terms = first..self.terms.len() as u32;
        }
        Ok(())
    }

    /// A new term.
    fn sum_of(&mut self, a: usize, b: usize) -> usize {
        self.partial_sums.push((a as u8, b as u8));
        PANEL + self.partial_sums.len() - 1
    }
}

/// The two terms with the most `users` in common. A sum has to be stored and loaded again, which
/// takes three users to repay.
fn commonest_pair(users: &[u64]) -> Option<(usize, usize)> {
    let (mut pair, mut most) = (None, 2);
    for (a, own) in users.iter().enumerate() {
        if own.count_ones() <= most {
            continue;
        }
        for (b, other) in users[..a].iter().enumerate() {
            let common = (own & other).count_ones();
            if common > most {
                (pair, most) = (Some((b, a)), common);
            }
        }
    }
    pair
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The rows that each group adds up, in order, and how many additions that takes.
    fn follow(panels: &[Panel], groups: usize) -> (Vec<Vec<usize>>, usize) {
        let (mut sums, mut additions) = (vec![Vec::new(); groups], 0);
        for (index, panel) in panels.iter().enumerate() {
            let mut terms = Vec::from_iter((0..PANEL).map(|row| vec![index * PANEL + row]));
            for &(a, b) in &panel.partial_sums {
                terms.push([&terms[usize::from(a)][..], &terms[usize::from(b)]].concat());
            }
            assert!(terms.len() <= TERMS);
            for part in &panel.parts {
                assert_eq!(part.is_first, sums[part.group].is_empty());
                for &term in &panel.terms[part.terms.start as usize..part.terms.end as usize] {
                    sums[part.group].extend(&terms[usize::from(term)]);
                }
            }
            additions += panel.partial_sums.len() + panel.terms.len();
        }
        sums.iter_mut().for_each(|rows| rows.sort_unstable());
        (sums, additions)
    }

    #[test]
    fn both_plans_add_each_member_once() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for n in 1..=70 {
            let group = |own| (0..n).filter(|&row| row == own || rng.random_bool(0.7)).collect();
            let groups: Vec<Vec<usize>> = (0..n).map(group).collect();
            let lists = Vec::from_iter(groups.iter().map(Vec::as_slice));
            let [by_runs, by_search] =
                [1, LEAST_SEARCHED_LENGTH].map(|d| follow(&panels(&lists, n, d).unwrap(), n));
            assert!(by_runs.0 == groups && by_search.0 == groups, "n={n}");
            assert!(n != 25 || by_search.1 < by_runs.1);
        }
    }
}
