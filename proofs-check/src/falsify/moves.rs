//! Random changes to an input. Most act on a whole cluster, since one row alone seldom moves the
//! output of a robust rule, and take their length from the input, which has no natural unit.

use std::rc::Rc;

use nalgebra::DVector;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::candidate::{Candidate, distance};
use super::random::{self, direction, magnitude, one_of};
use super::scorer::Scored;

/// Makes one to three moves at once, since near a maximum each alone may lower the score.
pub(super) fn vary(rng: &mut ChaCha8Rng, from: &Scored, range: f64) -> Candidate {
    let mut mover = Mover { candidate: from.candidate.clone(), from, rng, range };
    for _ in 0..one_of(mover.rng, &[1, 1, 2, 2, 3]) {
        match mover.rng.random_range(0..38) {
            0..10 => mover.shift(),
            10..16 => mover.scale_group(),
            16..21 => mover.contract_honest(),
            21..27 => mover.merge(),
            27 => mover.scatter(),
            28 | 29 => mover.swap_sides(),
            30 => mover.scale_or_shift_all(),
            31..37 => mover.scale_column(),
            _ => mover.reorder(),
        }
    }
    mover.candidate
}

/// Goes on along the line through `from` and `to`, which repeats many small gains at once.
pub(super) fn extrapolate(rng: &mut ChaCha8Rng, from: &Candidate, to: &Candidate) -> Candidate {
    let points = &to.points + (&to.points - &from.points) * magnitude(rng, -1.0..1.0);
    Candidate {
        points,
        honest: to.honest,
        positions: to.positions.clone(),
        shares: to.shares.clone(),
    }
}

struct Mover<'a> {
    candidate: Candidate,
    from: &'a Scored,
    rng: &'a mut ChaCha8Rng,
    range: f64,
}

impl Mover<'_> {
    /// Attackers are drawn as often as honest points, however few they are.
    fn any_index(&mut self) -> usize {
        let (n, honest) = (self.candidate.n(), self.candidate.honest);
        let is_attacker = honest < n && self.rng.random_bool(0.5);
        self.rng.random_range(if is_attacker { honest..n } else { 0..honest })
    }

    /// One point, or it and its copies, its neighbours or its whole side. It is never empty.
    fn group(&mut self) -> Vec<usize> {
        let chosen = self.any_index();
        let (candidate, side) = (&self.candidate, self.candidate.side_of(chosen));
        let copies = side.clone().filter(|&i| candidate.point(i) == candidate.point(chosen));
        match self.rng.random_range(0..8) {
            0 | 1 => vec![chosen],
            2..5 => std::iter::once(chosen).chain(copies.filter(|&i| i != chosen)).collect(),
            5 | 6 => {
                let gap = |i: usize| (distance(candidate.point(i), candidate.point(chosen)), i);
                let mut nearest: Vec<(f64, usize)> = side.map(gap).collect();
                nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
                nearest.truncate(self.rng.random_range(1..=nearest.len()));
                nearest.into_iter().map(|(_, index)| index).collect()
            }
            _ => side.collect(),
        }
    }

    /// A point to move towards or away from: the output, the honest mean or one of the rows.
    fn reference(&mut self) -> DVector<f64> {
        match (self.rng.random_range(0..6), &self.from.output) {
            (0, Some(output)) => DVector::from_column_slice(output),
            (1, _) => self.from.moments.mean.clone(),
            _ => {
                let index = self.any_index();
                self.candidate.points.column(index).into()
            }
        }
    }

    /// The length of a step for the point `index`, in proportion to the distances around it.
    fn step(&mut self, index: usize) -> f64 {
        let reference = self.reference();
        let gap = distance(self.candidate.point(index), reference.as_slice());
        let moments = &self.from.moments;
        let lengths = [one_of(self.rng, &[gap, moments.spread]), gap, moments.spread];
        let length = lengths.into_iter().find(|&length| length > 0.0).unwrap_or(moments.largest);
        let finest = one_of(self.rng, &[-1.0, -2.0, -5.0]);
        length * magnitude(self.rng, finest..0.5)
    }

    fn update(&mut self, group: impl IntoIterator<Item = usize>, new: impl Fn(f64, usize) -> f64) {
        for index in group {
            let values = self.candidate.point_mut(index).iter_mut().enumerate();
            values.for_each(|(j, value)| *value = new(*value, j));
        }
    }

    fn shift(&mut self) {
        let group = self.group();
        let step = direction(self.rng, self.candidate.d()) * self.step(group[0]);
        self.update(group, |value, j| value + step[j]);
    }

    /// Moves a group towards a reference point, away from it, or through it to the other side.
    fn scale_group(&mut self) {
        let (group, pivot) = (self.group(), self.reference());
        let reach = one_of(self.rng, &[0.01, 0.1, 0.1, 0.5, 0.5, 3.0]);
        let factor =
            if self.rng.random_ratio(1, 10) { -1.0 } else { magnitude(self.rng, -reach..reach) };
        self.update(group, |value, j| pivot[j] + factor * (value - pivot[j]));
    }

    /// Scales one side in one column alone. That changes the distances between the points, and
    /// mostly keeps their order within each column.
    fn scale_column(&mut self) {
        let (chosen, pivot) = (self.any_index(), self.reference());
        let column = self.rng.random_range(0..self.candidate.d());
        let reach = one_of(self.rng, &[0.1, 0.5, 3.0]);
        let factor = magnitude(self.rng, -reach..reach);
        self.update(self.candidate.side_of(chosen), |value, j| {
            if j == column { pivot[j] + factor * (value - pivot[j]) } else { value }
        });
    }

    /// Draws the honest points together. A rule without a κ does not follow them.
    fn contract_honest(&mut self) {
        let (honest, mean) = (self.candidate.honest, &self.from.moments.mean);
        let member = self.candidate.points.column(self.rng.random_range(0..honest));
        let pivot = mean.lerp(&member, one_of(self.rng, &[0.0, 0.5, 1.0]));
        let factor =
            if self.rng.random_ratio(1, 10) { 0.0 } else { magnitude(self.rng, -0.7..0.0) };
        self.update(0..honest, |value, j| pivot[j] + factor * (value - pivot[j]));
    }

    /// Puts a group on a reference point, which changes the sizes of the clusters.
    fn merge(&mut self) {
        let (group, target) = (self.group(), self.reference());
        self.update(group, |_, j| target[j]);
    }

    fn scatter(&mut self) {
        let group = self.group();
        let width = self.step(group[0]);
        for index in group {
            let step = direction(self.rng, self.candidate.d()) * width;
            self.update([index], |value, j| value + step[j]);
        }
    }

    /// Keeps the rule's input and changes the set S.
    fn swap_sides(&mut self) {
        let (n, honest) = (self.candidate.n(), self.candidate.honest);
        let group = self.group();
        let others = if group[0] < honest { honest..n } else { 0..honest };
        let first = self.rng.random_range(0..n);
        let partners = others.clone().cycle().skip(first).take(others.len());
        let mut positions = self.candidate.positions.to_vec();
        for (index, partner) in group.into_iter().zip(partners) {
            self.candidate.points.swap_columns(index, partner);
            positions.swap(index, partner);
        }
        self.candidate.positions = positions.into();
    }

    /// Keeps the points and changes the rows that they are. With weights, one exchange changes the
    /// masses of two clusters a little, which a new order would seldom do.
    fn reorder(&mut self) {
        let (n, f) = (self.candidate.n(), self.candidate.n() - self.candidate.honest);
        let shares = self.candidate.shares.as_deref();
        if shares.is_some() && self.rng.random_ratio(3, 4) {
            let (first, second) = (self.any_index(), self.rng.random_range(0..n));
            Rc::make_mut(&mut self.candidate.positions).swap(first, second);
        } else {
            self.candidate.positions = random::positions(self.rng, n, f, shares);
        }
    }

    /// This changes the ratio only if the rule has a length or an origin of its own.
    fn scale_or_shift_all(&mut self) {
        if self.rng.random_bool(0.5) {
            self.candidate.points *= random::any_scale(self.rng, self.range);
        } else {
            let length = self.from.moments.spread * magnitude(self.rng, 0.0..6.0);
            let shift = direction(self.rng, self.candidate.d()) * length - &self.from.moments.mean;
            self.update(0..self.candidate.n(), |value, j| value + shift[j]);
        }
    }
}
