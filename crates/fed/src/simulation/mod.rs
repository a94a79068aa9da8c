//! A server and its clients in one process.

mod cause;
mod clock;

use std::time::{Duration, Instant};

use byzopt::{Aggregator, Real};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::clock::Clock;
use crate::attacks::Attack;
use crate::attacks::strategy::Exchange;
use crate::client::Client;
use crate::cost::Cost;
use crate::error::Error;
use crate::oracle::Oracle;
use crate::ownership::Owners;
use crate::server::{Server, ServerState};
use crate::settings::Settings;
use crate::vector::is_within;
use crate::xyz::{Point, Shape, Xyz};

/// Clients that together take less than this are not worth waking other threads for.
const WORTH_THREADS: Duration = Duration::from_micros(100);

/// A seeded run of a solver. Clients work in parallel on the current rayon pool, and the bits do
/// not depend on the number of threads. The [crate's example](crate) shows one.
#[derive(Debug)]
pub struct Simulation<T: Real, O> {
    server: Server<T>,
    members: Vec<Member<T, O>>,
    messages: Vec<Vec<T>>,
    /// Who took up the last request.
    working: Vec<bool>,
    clock: Clock<T>,
    attack: Attack,
    sequential: bool,
    cost: Cost,
    status: Status,
    clients_took: Duration,
}

#[derive(Debug)]
struct Member<T, O> {
    client: Client<T>,
    oracle: O,
    honest: bool,
}

/// How the rounds that were asked for ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// All of them ran.
    Finished,
    /// The run blew up, for this cause. It stays at its last finite point.
    Diverged(String),
}

/// The state of a [`Simulation`], to be saved with serde.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot<T> {
    server: ServerState<T>,
    clients: Vec<Client<T>>,
    cost: Cost,
    status: Status,
    #[serde(default = "Clock::new")]
    clock: Clock<T>,
}

impl<T: Real, O: Oracle<T>> Simulation<T, O> {
    /// A run with one honest client for each oracle.
    ///
    /// # Errors
    ///
    /// If the rule cannot tolerate `settings.tolerated` among this many clients, `settings.timing` is
    /// out of range, and as for [`Server::new`].
    pub fn new(
        oracles: Vec<O>,
        start: Point<T>,
        rule: Aggregator<T>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        rule.guarantee(oracles.len(), settings.tolerated)?;
        settings.timing.validate(oracles.len())?;
        let member = |(index, oracle)| {
            let local_steps = settings.timing.local_steps_of(index);
            Member { client: Client { local_steps, ..Client::new(index) }, oracle, honest: true }
        };
        Ok(Self {
            sequential: false,
            server: Server::new(start, rule, settings)?,
            messages: vec![Vec::new(); oracles.len()],
            working: vec![true; oracles.len()],
            clock: Clock::new(),
            members: oracles.into_iter().enumerate().map(member).collect(),
            attack: Attack::default(),
            cost: Cost::default(),
            status: Status::Finished,
            clients_took: Duration::ZERO,
        })
    }

    /// Makes the clients at these indices, and no others, attack. Under `none` all stay honest.
    /// There may be more attackers than the rule is told.
    ///
    /// # Errors
    ///
    /// If an index is out of range, no honest client is left, `mimic` names none of them, or
    /// `label-flip` meets a problem without labels.
    pub fn attacked(
        mut self,
        attack: Attack,
        attackers: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        let (n, is_none) = (self.members.len(), attack == Attack::default());
        self.members.iter_mut().for_each(|member| member.honest = true);
        for index in attackers {
            let absent = || Error::Invalid(format!("there is no client {index} among {n}"));
            self.members.get_mut(index).ok_or_else(absent)?.honest = is_none;
        }
        let honest = self.members.iter().filter(|member| member.honest).count();
        if honest == 0 {
            return Err(Error::Invalid(format!("all {n} clients attack; one must be honest")));
        }
        attack.validate(honest)?;
        if attack.flips_labels() || self.attack.flips_labels() {
            for (index, member) in self.members.iter_mut().enumerate() {
                member.oracle.flip_labels(attack.flips_labels() && !member.honest).map_err(
                    |cause| {
                        Error::Invalid(format!("client {index} cannot run `{attack}`: {cause}"))
                    },
                )?;
            }
        }
        if let Some(detector) = &mut self.server.detector {
            detector.attackers = (0..n).filter(|&index| !self.members[index].honest).collect();
        }
        Ok(Self { attack, ..self })
    }

    /// Names the client that each entry of x belongs to, as the weight of a sample does: the one
    /// whose losses depend on it. `None` leaves an entry to the rule.
    ///
    /// An owned entry moves as under the mean, but by its owner's reply alone. So that no attacker
    /// moves its own entries faster than an honest client, each owner's step is shortened to the
    /// greatest length that f+1 owners have reached in one exchange.
    ///
    /// # Errors
    ///
    /// If x has another length, an index is out of range, or at most 2f clients own entries.
    pub fn with_owners(mut self, owners: Vec<Option<usize>>) -> Result<Self, Error> {
        let (entries, f) = (self.server.point().x.len(), self.server.settings().tolerated);
        self.server.owners = Some(Owners::new(owners, entries, self.members.len(), f)?);
        Ok(self)
    }

    /// Calls every oracle on the thread that calls [`Simulation::run`], in the order of the
    /// clients. This is for oracles that share an interpreter or a device. The bits stay the same.
    #[must_use]
    pub fn sequential(self) -> Self {
        Self { sequential: true, ..self }
    }

    /// Runs this many more rounds, unless the run diverges: the square of a value overflows, or
    /// more messages are not finite than the rule tolerates.
    ///
    /// # Errors
    ///
    /// If an oracle or a user's rule fails. Some clients have then advanced and others have not.
    pub fn run(&mut self, rounds: u64) -> Result<Status, Error> {
        let end = self.server.round().saturating_add(rounds);
        while self.status == Status::Finished && self.server.round() < end {
            let kind = self.wait();
            self.collect_replies()?;
            if let Some(kind) = kind {
                self.clock.store(kind, &self.working, &mut self.messages);
            }
            let shape = self.server.request().outline(None).reply;
            self.attack(shape)?;
            let senders = self.working.iter().filter(|&&works| works).count();
            self.cost.count_exchange::<T>(shape, senders);
            let round = self.server.round();
            match self.server.receive(&self.messages).and_then(|_| in_range(self.server.point())) {
                Ok(()) => {}
                Err(error @ (Error::Diverged(_) | Error::TooManyFaulty { .. })) => {
                    let honest: Vec<bool> = self.members.iter().map(|one| one.honest).collect();
                    self.status =
                        Status::Diverged(cause::explain(&error, round, &self.server, &honest));
                }
                Err(other) => return Err(other),
            }
        }
        Ok(self.status.clone())
    }

    /// The server, which holds the iterate and the output.
    pub fn server(&self) -> &Server<T> {
        &self.server
    }

    /// The virtual time so far. See [`Timing`](crate::Timing).
    pub fn time(&self) -> f64 {
        self.clock.now()
    }

    /// What the server took from each client in the last exchange, attacks included. An asynchronous
    /// one may have received it earlier.
    pub fn messages(&self) -> &[Vec<T>] {
        &self.messages
    }

    /// What the run has used so far.
    pub fn cost(&self) -> Cost {
        let honest = self.members.iter().filter(|member| member.honest);
        let samples = honest.fold(0, |sum: u64, member| sum.saturating_add(member.client.samples));
        Cost { samples, ..self.cost }
    }

    /// See [`Server::set_step`].
    ///
    /// # Errors
    ///
    /// If a step is negative or not finite.
    pub fn set_step(&mut self, step: Xyz<f64>) -> Result<(), Error> {
        self.server.set_step(step)
    }

    /// The state to save.
    pub fn snapshot(&self) -> Snapshot<T> {
        Snapshot {
            server: self.server.state().clone(),
            clients: self.members.iter().map(|member| member.client.clone()).collect(),
            cost: self.cost(),
            status: self.status.clone(),
            clock: self.clock.clone(),
        }
    }

    /// Goes on from a snapshot of a simulation that was built like this one, to the same bits.
    ///
    /// # Errors
    ///
    /// If the snapshot is damaged, or has another number of clients or size of problem.
    pub fn restore(&mut self, snapshot: Snapshot<T>) -> Result<(), Error> {
        let (found, expected) = (snapshot.clients.len(), self.members.len());
        if found != expected {
            return Err(Error::Invalid(format!(
                "the snapshot has {found} clients, but the simulation has {expected}"
            )));
        }
        if !snapshot.clock.fits(expected) {
            return Err(Error::Invalid(
                "the snapshot's jobs and stored replies are damaged".into(),
            ));
        }
        self.server.restore(snapshot.server)?;
        for (member, client) in self.members.iter_mut().zip(snapshot.clients) {
            member.client = client;
        }
        (self.cost, self.status, self.clock) = (snapshot.cost, snapshot.status, snapshot.clock);
        Ok(())
    }

    /// Lets the time of one exchange pass. Returns its kind if the server takes stored replies.
    fn wait(&mut self) -> Option<usize> {
        let (request, timing) = (self.server.request(), &self.server.settings().timing);
        let delay = |client: usize| {
            timing.delay(
                request.moment,
                client,
                request.outline(timing.local_steps_of(client)).batches,
            )
        };
        self.working.fill(true);
        if timing.is_instant() || !(timing.inner || request.outline(None).is_outer) {
            return None;
        }
        let reuse = self.server.reuse();
        match reuse {
            Some(reuse) => self.clock.wait(reuse, request, timing, delay, &mut self.working),
            None => self.clock.wait_for_all(self.members.len(), delay),
        }
        reuse.map(|reuse| reuse.kind)
    }

    fn collect_replies(&mut self) -> Result<(), Error> {
        let (request, everyone) = (self.server.request(), self.attack.runs_the_protocol());
        let reply = |((member, message), &works): ((&mut Member<T, O>, &mut Vec<T>), &bool)| {
            let computes = works && (member.honest || everyone);
            if !computes {
                // Or else the attacker's last false message would be stored as its reply.
                message.clear();
            }
            computes.then(|| member.client.reply(request, &mut member.oracle, message).err())?
        };
        let started = Instant::now();
        // The time measured decides only where the work is done, never its result.
        let failure = if !self.sequential && self.clients_took > WORTH_THREADS {
            let members = self.members.par_iter_mut().zip(&mut self.messages).zip(&self.working);
            members.with_max_len(1).find_map_first(reply)
        } else {
            self.members.iter_mut().zip(&mut self.messages).zip(&self.working).find_map(reply)
        };
        self.clients_took = started.elapsed();
        failure.map_or(Ok(()), Err)
    }

    /// Attackers answer what the server is about to aggregate, stored replies included.
    fn attack(&mut self, shape: Shape) -> Result<(), Error> {
        // An attacker that does not run the protocol has computed and stored no reply.
        self.messages.iter_mut().for_each(|message| message.resize(shape.total(), T::zero()));
        let (mut honest, mut attackers) = (Vec::with_capacity(self.members.len()), Vec::new());
        for (index, (member, message)) in self.members.iter().zip(&mut self.messages).enumerate() {
            if member.honest {
                honest.push(message.as_slice())
            } else {
                attackers.push((index, message))
            }
        }
        let (moment, f) = (self.server.request().moment, self.server.settings().tolerated);
        let (attack, rules) = (&self.attack, Some(self.server.rules()));
        attack.send(&Exchange { attack, honest: &honest, shape, moment, f, rules }, &mut attackers)
    }
}

/// Waiting for the values themselves to overflow is not enough. Attackers who amplify them
/// overflow first and are dropped, which holds the run just below the largest float for ever.
fn in_range<T: Real>(point: &Point<T>) -> Result<(), Error> {
    let limit = T::max_value().sqrt();
    match point.find_name(|values| !is_within(values, limit)) {
        Some(name) => Err(Error::Diverged(format!("{name} grew past {:.0e}", limit.widen()))),
        None => Ok(()),
    }
}
