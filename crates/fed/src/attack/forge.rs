//! From an attack to the attackers' messages.

use std::ops::Range;

use byzopt::{Aggregator, Context, Real};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::search::{Ray, Trial};
use super::spelling::Garbage;
use super::statistics::{Cloud, is_large, map_columns};
use super::{Attack, Kind, drag, mimic, min_max};
use crate::error::Error;
use crate::stream::{Moment, Purpose};
use crate::xyz::Shape;

/// What the attackers see of one exchange.
pub(crate) struct Exchange<'a, T> {
    /// At least one message, each of this `shape`.
    pub(crate) honest: &'a [&'a [T]],
    pub(crate) shape: Shape,
    pub(crate) moment: Moment,
    /// What the rule is told.
    pub(crate) f: usize,
}

/// The attackers' messages, each with its position among all clients, in that order.
type Attackers<'a, T> = [(usize, &'a mut Vec<T>)];

impl Attack {
    /// Replaces the messages of the `attackers`. Only a search needs the `rules` of x, y and z.
    pub(crate) fn replace<T: Real>(
        self,
        exchange: &Exchange<T>,
        rules: Option<[&Aggregator<T>; 3]>,
        attackers: &mut Attackers<T>,
    ) -> Result<(), Error> {
        let (honest, count, length) = (exchange.honest, attackers.len(), exchange.shape.total());
        let alie = |eta: f64| move |_, mean: f64, std: f64| T::narrow(mean + eta * std);
        match self.0 {
            Kind::None | Kind::Protocol | Kind::LabelFlip => {}
            Kind::Negate => {
                let values = attackers.iter_mut().flat_map(|(_, message)| message.iter_mut());
                values.for_each(|value| *value = -*value);
            }
            Kind::Alie(eta) => {
                in_unison(attackers, length, |out| {
                    map_columns::<true, _, _>(honest, out, alie(eta))
                });
            }
            Kind::AlieAuto => {
                return Self(Kind::Alie(alie_z(honest.len(), count)))
                    .replace(exchange, None, attackers);
            }
            Kind::AlieSearch => self.search(exchange, rules, attackers, Ray::alie)?,
            Kind::Ipm(eta) => exchange.map_mean(attackers, |_, mean| (1.0 - eta) * mean),
            Kind::IpmSearch => self.search(exchange, rules, attackers, Ray::ipm)?,
            Kind::BitFlip => exchange.map_mean(attackers, |_, mean| -mean),
            Kind::MinMax(direction) => in_unison(attackers, length, |out| {
                for (_, window, cloud) in exchange.blocks() {
                    min_max::forge(&cloud, direction, &mut out[window]);
                }
            }),
            Kind::Mimic(client) => {
                in_unison(attackers, length, |out| out.copy_from_slice(honest[client]));
            }
            Kind::MimicAuto => in_unison(attackers, length, |out| {
                let client = mimic::outermost(&Cloud::new(honest, 0..length), exchange.moment);
                out.copy_from_slice(honest[client]);
            }),
            Kind::Drag(eta) => {
                attackers.iter_mut().for_each(|(_, message)| message.resize(length, T::zero()));
                for (_, window, cloud) in exchange.blocks() {
                    let etas = drag::strengths(&cloud, eta, count);
                    for ((_, message), eta) in attackers.iter_mut().zip(etas) {
                        cloud.shifted(eta, &cloud.std, &mut message[window.clone()]);
                    }
                }
            }
            Kind::Noise(std) => {
                exchange.map_mean(attackers, |_, mean| mean);
                exchange.blur(attackers, std);
            }
            Kind::Gaussian { mean, std } => {
                in_unison(attackers, length, |out| out.fill(T::narrow(mean)));
                exchange.blur(attackers, std);
            }
            Kind::Far(bias) => {
                // z enters the hypergradient with the other sign, so this way the three biases add.
                let z = exchange.shape.x + exchange.shape.y;
                let far = |column, mean| if column >= z { mean - bias } else { mean + bias };
                exchange.map_mean(attackers, far);
            }
            Kind::NonFinite(garbage) => {
                for (turn, (_, message)) in attackers.iter_mut().enumerate() {
                    message.clear();
                    message.resize(length, non_finite(garbage, turn));
                }
            }
        }
        Ok(())
    }

    fn search<T: Real>(
        self,
        exchange: &Exchange<T>,
        rules: Option<[&Aggregator<T>; 3]>,
        attackers: &mut Attackers<T>,
        ray: fn(&Cloud<T>) -> Ray,
    ) -> Result<(), Error> {
        let missing = || Error::Invalid(format!("`{self}` needs the rule to search against"));
        let rules = rules.ok_or_else(missing)?;
        let positions: Vec<usize> = attackers.iter().map(|(position, _)| *position).collect();
        let context = Context::new(exchange.f).seeded(exchange.moment.seed, exchange.moment.round);
        let mut searched = Ok(());
        in_unison(attackers, exchange.shape.total(), |out| {
            searched = exchange.blocks().try_for_each(|(variable, window, cloud)| {
                let trial = Trial { cloud: &cloud, positions: &positions, context };
                trial.strongest(&ray(&cloud), rules[variable], &mut out[window])
            });
        });
        searched
    }
}

impl<'a, T: Real> Exchange<'a, T> {
    /// Each variable that the messages hold: its place in x, y, z, its columns and their values.
    fn blocks(&self) -> impl Iterator<Item = (usize, Range<usize>, Cloud<'a, T>)> {
        let windows = self.shape.windows().into_iter().enumerate();
        windows
            .filter(|(_, window)| !window.is_empty())
            .map(|(variable, window)| (variable, window.clone(), Cloud::new(self.honest, window)))
    }

    /// Has all attackers send `value(column, μ)`.
    fn map_mean(&self, attackers: &mut Attackers<T>, value: impl Fn(usize, f64) -> f64 + Sync) {
        in_unison(attackers, self.shape.total(), |out| {
            let value = |column, mean, _| T::narrow(value(column, mean));
            map_columns::<false, _, _>(self.honest, out, value);
        });
    }

    fn blur(&self, attackers: &mut Attackers<T>, std: f64) {
        let blur = |(client, message): &mut (usize, &mut Vec<T>)| {
            let mut stream = self.moment.stream(*client, Purpose::Attack, 0);
            for value in message.iter_mut() {
                *value += T::narrow(std * stream.sample::<f64, _>(StandardNormal));
            }
        };
        if is_large(self.shape.total()) {
            attackers.par_iter_mut().for_each(blur)
        } else {
            attackers.iter_mut().for_each(blur)
        }
    }
}

/// Has all attackers send the one message that `write` produces.
fn in_unison<T: Real>(attackers: &mut Attackers<T>, length: usize, write: impl FnOnce(&mut [T])) {
    let Some(((_, first), others)) = attackers.split_first_mut() else { return };
    first.resize(length, T::zero());
    write(first);
    others.iter_mut().for_each(|(_, message)| message.clone_from(first));
}

/// The z of Baruch, Baruch and Goldberg (2019). For a majority the attackers need
/// k = ⌊n/2 + 1⌋ − `attackers` of the h honest values to lie beyond theirs: Φ(z) = (h − k)/h.
///
/// k is kept from 1 to h/2, since z would be infinite below and negative above.
fn alie_z(honest: usize, attackers: usize) -> f64 {
    let needed = ((honest + attackers) / 2 + 1).saturating_sub(attackers).max(1);
    Normal::standard().inverse_cdf((1.0 - needed as f64 / honest as f64).max(0.5))
}

fn non_finite<T: Real>(garbage: Garbage, turn: usize) -> T {
    match (garbage, turn % 3) {
        (Garbage::Nan, _) | (Garbage::Mixed, 0) => T::nan(),
        (Garbage::Infinity, _) | (Garbage::Mixed, 1) => T::infinity(),
        (Garbage::NegativeInfinity | Garbage::Mixed, _) => T::neg_infinity(),
    }
}
