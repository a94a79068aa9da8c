//! Hill climbing from many starts. After each round the worse climbers drop out and the rest share
//! their tries, so that the search is first broad and then deep.

use byzopt::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::candidate::{Candidate, Scored};
use super::judge::Judge;
use super::starts::Kind;
use super::{moves, starts, units};

/// The climbers in each round of a race. The rounds get equal shares of its tries.
const FIELD: [usize; 4] = [48, 16, 5, 2];

/// The tries of one race. More tries go to further races, since a long climb stalls.
const RACE_TRIES: usize = 20_000;

/// A climber starts from the worst of this many random inputs.
const DRAWS: usize = 64;

/// The input with the greatest score.
pub(super) fn worst_case(judge: &mut Judge) -> Result<Scored, Error> {
    let options = judge.options;
    let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
    let kind = Kind::draw(&mut rng, options, &[]);
    let worst = judge.score(starts::draw(&mut rng, options, kind, &[]))?;
    let mut search = Search { judge, rng, worst, units: Vec::new() };
    let probe = units::probe(&mut search.rng, options);
    search.units = units::find(&probe, options, |candidate| search.attempt(candidate))?;
    let races = options.tries.div_ceil(RACE_TRIES);
    for _ in 0..races {
        if !search.is_over() {
            search.race(options.tries.div_ceil(races))?;
        }
    }
    Ok(search.worst)
}

struct Search<'j, 'a> {
    judge: &'j mut Judge<'a>,
    rng: ChaCha8Rng,
    worst: Scored,
    /// The lengths that are built into the rule.
    units: Vec<f64>,
}

struct Climber {
    kind: Kind,
    now: Scored,
    /// Where it stood a few gains ago.
    earlier: Option<Candidate>,
}

impl Search<'_, '_> {
    fn is_over(&self) -> bool {
        self.judge.calls() >= self.judge.options.tries
            || self.worst.score >= self.judge.conclusive_score()
    }

    /// None once the search is over.
    fn attempt(&mut self, candidate: Candidate) -> Result<Option<Scored>, Error> {
        if self.is_over() {
            return Ok(None);
        }
        let scored = self.judge.score(candidate)?;
        if scored.score > self.worst.score {
            self.worst = scored.clone();
        }
        Ok(Some(scored))
    }

    fn race(&mut self, tries: usize) -> Result<(), Error> {
        let field = FIELD.map(|full| (full * tries).div_ceil(RACE_TRIES));
        let mut climbers = Vec::new();
        for _ in 0..field[0] {
            climbers.extend(self.start()?);
        }
        let round_tries = tries.saturating_sub(field[0] * DRAWS).div_ceil(field.len());
        for size in field {
            climbers = select(climbers, size);
            for climber in &mut climbers {
                self.climb(climber, round_tries.div_ceil(size))?;
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<Option<Climber>, Error> {
        let kind = Kind::draw(&mut self.rng, self.judge.options, &self.units);
        let mut drawn = Vec::new();
        for _ in 0..DRAWS {
            let candidate = starts::draw(&mut self.rng, self.judge.options, kind, &self.units);
            drawn.extend(self.attempt(candidate)?);
        }
        let worst = drawn.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        Ok(worst.map(|now| Climber { kind, now, earlier: None }))
    }

    fn climb(&mut self, climber: &mut Climber, steps: usize) -> Result<(), Error> {
        for _ in 0..steps {
            let candidate = match &climber.earlier {
                Some(earlier) if self.rng.random_ratio(1, 10) => {
                    moves::extrapolate(&mut self.rng, earlier, &climber.now.candidate)
                }
                _ => moves::vary(&mut self.rng, &climber.now, self.judge.options.range),
            };
            let Some(next) = self.attempt(candidate)? else { break };
            // Equal scores are taken too: rules that rank their rows have wide plateaus.
            if next.score >= climber.now.score {
                let is_gain = next.score > climber.now.score;
                let left = std::mem::replace(&mut climber.now, next);
                if is_gain && self.rng.random_ratio(1, 3) {
                    climber.earlier = Some(left.candidate);
                }
            }
        }
        Ok(())
    }
}

/// Takes the best climber of each kind, then the second best of each, and so on.
fn select(mut climbers: Vec<Climber>, size: usize) -> Vec<Climber> {
    climbers.sort_by(|a, b| b.now.score.total_cmp(&a.now.score));
    let place_in_kind = |i: usize| {
        climbers[..i].iter().filter(|better| better.kind.is_like(climbers[i].kind)).count()
    };
    let places: Vec<usize> = (0..climbers.len()).map(place_in_kind).collect();
    let mut ranked: Vec<(usize, Climber)> = places.into_iter().zip(climbers).collect();
    ranked.sort_by_key(|&(place, _)| place);
    ranked.into_iter().take(size).map(|(_, climber)| climber).collect()
}
