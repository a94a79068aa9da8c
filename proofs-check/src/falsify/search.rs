//! Hill climbing from many starts. After each round the worse climbers drop out and the rest share
//! their tries, so that the search is first broad and then deep.

use byzopt::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::candidate::Candidate;
use super::scorer::{Scored, Scorer};
use super::starts::StartKind;
use super::{length_scales, moves, starts};

/// How many climbers are left in each round. The rounds get equal shares of the tries.
const CLIMBERS: [usize; 4] = [48, 16, 5, 2];

/// After this many tries the search starts again with new climbers, since a long climb stalls.
const TRIES_PER_RESTART: usize = 20_000;

/// A climber starts from the worst of this many random inputs.
const DRAWS: usize = 64;

/// The input with the greatest score.
pub(super) fn worst_case(scorer: &mut Scorer) -> Result<Scored, Error> {
    let options = scorer.options;
    let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
    let kind = StartKind::draw(&mut rng, options, &[]);
    let worst = scorer.score(starts::draw(&mut rng, options, kind, &[]))?;
    let mut search = Search { scorer, rng, worst, lengths: Vec::new() };
    let probe = length_scales::probe(&mut search.rng, options);
    search.lengths = length_scales::find(&probe, options, |candidate| search.attempt(candidate))?;
    let restarts = options.tries.div_ceil(TRIES_PER_RESTART);
    for _ in 0..restarts {
        if !search.is_over() {
            search.restart(options.tries.div_ceil(restarts))?;
        }
    }
    Ok(search.worst)
}

struct Search<'s, 'a> {
    scorer: &'s mut Scorer<'a>,
    rng: ChaCha8Rng,
    worst: Scored,
    /// The lengths that are built into the rule.
    lengths: Vec<f64>,
}

/// An input that is made worse for the rule step by step.
struct Climber {
    kind: StartKind,
    current: Scored,
    /// Its input before a recent gain, which gives a direction to go on in.
    earlier: Option<Candidate>,
}

impl Search<'_, '_> {
    fn is_over(&self) -> bool {
        self.scorer.calls() >= self.scorer.options.tries
            || self.worst.score >= self.scorer.conclusive_score
    }

    /// Scores an input, and remembers the worst. None once the search is over.
    fn attempt(&mut self, candidate: Candidate) -> Result<Option<Scored>, Error> {
        if self.is_over() {
            return Ok(None);
        }
        let scored = self.scorer.score(candidate)?;
        if scored.score > self.worst.score {
            self.worst = scored.clone();
        }
        Ok(Some(scored))
    }

    /// Draws new climbers, and takes them through all rounds.
    fn restart(&mut self, tries: usize) -> Result<(), Error> {
        let counts = CLIMBERS.map(|full| (full * tries).div_ceil(TRIES_PER_RESTART));
        let mut climbers = Vec::new();
        for _ in 0..counts[0] {
            climbers.extend(self.start()?);
        }
        let round_tries = tries.saturating_sub(counts[0] * DRAWS).div_ceil(counts.len());
        for size in counts {
            climbers = select(climbers, size);
            for climber in &mut climbers {
                self.climb(climber, round_tries.div_ceil(size))?;
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<Option<Climber>, Error> {
        let kind = StartKind::draw(&mut self.rng, self.scorer.options, &self.lengths);
        let mut drawn = Vec::new();
        for _ in 0..DRAWS {
            let candidate = starts::draw(&mut self.rng, self.scorer.options, kind, &self.lengths);
            drawn.extend(self.attempt(candidate)?);
        }
        let worst = drawn.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        Ok(worst.map(|current| Climber { kind, current, earlier: None }))
    }

    fn climb(&mut self, climber: &mut Climber, steps: usize) -> Result<(), Error> {
        for _ in 0..steps {
            let candidate = match &climber.earlier {
                Some(earlier) if self.rng.random_ratio(1, 10) => {
                    moves::extrapolate(&mut self.rng, earlier, &climber.current.candidate)
                }
                _ => moves::vary(&mut self.rng, &climber.current, self.scorer.options.range),
            };
            let Some(next) = self.attempt(candidate)? else { break };
            // Equal scores are taken too: rules that rank their rows have wide plateaus.
            if next.score >= climber.current.score {
                let is_gain = next.score > climber.current.score;
                let previous = std::mem::replace(&mut climber.current, next);
                if is_gain && self.rng.random_ratio(1, 3) {
                    climber.earlier = Some(previous.candidate);
                }
            }
        }
        Ok(())
    }
}

/// Takes the best climber of each kind, then the second best of each, and so on.
fn select(mut climbers: Vec<Climber>, size: usize) -> Vec<Climber> {
    climbers.sort_by(|a, b| b.current.score.total_cmp(&a.current.score));
    let place_in_kind = |i: usize| {
        climbers[..i].iter().filter(|better| better.kind.is_like(climbers[i].kind)).count()
    };
    let places: Vec<usize> = (0..climbers.len()).map(place_in_kind).collect();
    let mut ranked: Vec<(usize, Climber)> = places.into_iter().zip(climbers).collect();
    ranked.sort_by_key(|&(place, _)| place);
    ranked.into_iter().take(size).map(|(_, climber)| climber).collect()
}
