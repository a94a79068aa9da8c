//! A server and its clients in one process.

mod cause;
mod clock;
mod exchange;
mod sample;

use std::time::Duration;

use byzopt::{Aggregator, Real};
use serde::{Deserialize, Serialize};

use self::clock::Clock;
pub use self::sample::{attackers_in_samples, sampling_warning};
use crate::attacks::Attack;
use crate::client::Client;
use crate::cost::Cost;
use crate::error::{Error, ensure};
use crate::estimate::{Estimate, estimate};
use crate::oracle::Oracle;
use crate::own::AnyAttack;
use crate::ownership::Owners;
use crate::server::{Server, ServerState};
use crate::settings::Settings;
use crate::xyz::{Point, Xyz};

/// A seeded run of a solver. Clients work in parallel on the current rayon pool, and the bits do
/// not depend on the number of threads. The [crate's example](crate) shows one.
#[derive(Debug)]
pub struct Simulation<T: Real, O> {
    server: Server<T>,
    /// This and the next five have an entry for each client.
    clients: Vec<Client<T>>,
    oracles: Vec<O>,
    honest: Vec<bool>,
    messages: Vec<Vec<T>>,
    /// Who is in the sample of the round. Without a sample, everyone is.
    taking_part: Vec<bool>,
    /// Who took up the last request.
    working: Vec<bool>,
    clock: Clock<T>,
    attack: AnyAttack,
    sequential: bool,
    cost: Cost,
    status: Status,
    clients_took: Duration,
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
    /// out of range, `settings.sample` does not suit the clients, the solver or the rule, and as
    /// for [`Server::new`].
    pub fn new(
        oracles: Vec<O>,
        start: Point<T>,
        rule: Aggregator<T>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (n, timing) = (oracles.len(), &settings.timing);
        rule.guarantee(n, settings.tolerated)?;
        sample::validate(settings, &rule, n)?;
        timing.validate(n)?;
        let client = |at| Client { local_steps: timing.local_steps_of(at), ..Client::new(at) };
        Ok(Self {
            server: Server::new(start, rule, settings)?,
            clients: (0..n).map(client).collect(),
            oracles,
            honest: vec![true; n],
            messages: vec![Vec::new(); n],
            taking_part: vec![true; n],
            working: vec![true; n],
            clock: Clock::new(),
            sequential: false,
            attack: AnyAttack::default(),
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
    /// If an index is out of range, no honest client is left, `mimic` names none of them or
    /// one that a sample may leave out, or `label-flip` meets a problem without labels.
    pub fn attacked(
        self,
        attack: Attack,
        attackers: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        self.attacked_by(AnyAttack::BuiltIn(attack), attackers)
    }

    /// As [`Simulation::attacked`], for an attack that may be a user's function.
    #[doc(hidden)]
    pub fn attacked_by(
        mut self,
        attack: AnyAttack,
        attackers: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        let (n, is_none) = (self.clients.len(), attack.is_none());
        self.honest.fill(true);
        for index in attackers {
            ensure!(index < n, "there is no client {index} among {n}");
            self.honest[index] = is_none;
        }
        let attackers: Vec<usize> = (0..n).filter(|&index| !self.honest[index]).collect();
        ensure!(attackers.len() < n, "all {n} clients attack; one must be honest");
        attack.validate(n - attackers.len())?;
        if sample::size(&self.server.settings, n).is_some() {
            sample::validate_attack(&attack)?;
        }
        if attack.flips_labels() || self.attack.flips_labels() {
            for (index, oracle) in self.oracles.iter_mut().enumerate() {
                let refusal = |cause| format!("client {index} cannot run `{attack}`: {cause}");
                let flipped = attack.flips_labels() && !self.honest[index];
                oracle.flip_labels(flipped).map_err(refusal).map_err(Error::Invalid)?;
            }
        }
        if let Some(detector) = &mut self.server.detector {
            detector.attackers = attackers;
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
        let (entries, f) = (self.server.point().x.len(), self.server.settings.tolerated);
        self.server.owners = Some(Owners::new(owners, entries, self.clients.len(), f)?);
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
            self.exchange()?;
        }
        Ok(self.status.clone())
    }

    /// The server, which holds the iterate and the output.
    pub fn server(&self) -> &Server<T> {
        &self.server
    }

    /// The virtual time so far. See [`Timing`](crate::Timing).
    pub fn time(&self) -> f64 {
        self.clock.now
    }

    /// What the server took from each client in the last exchange, attacks included. An asynchronous
    /// one may have received it earlier. The message of a client that was not drawn is empty.
    pub fn messages(&self) -> &[Vec<T>] {
        &self.messages
    }

    /// What the run has used so far.
    pub fn cost(&self) -> Cost {
        let honest = self.clients.iter().zip(&self.honest).filter(|(_, honest)| **honest);
        let samples = honest.map(|(client, _)| client.samples).fold(0, u64::saturating_add);
        Cost { samples, ..self.cost }
    }

    /// An [`estimate`] at the last iterate, from the honest clients and with the run's batch size.
    ///
    /// # Errors
    ///
    /// As for [`estimate`].
    pub fn estimate(&mut self, draws: usize) -> Result<Estimate, Error> {
        let Settings { batch, seed, .. } = self.server.settings;
        let honest = self.oracles.iter_mut().zip(&self.honest).filter(|(_, honest)| **honest);
        estimate(honest.map(|(oracle, _)| oracle), self.server.point(), batch, draws, seed)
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
            clients: self.clients.clone(),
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
        let (found, n) = (snapshot.clients.len(), self.clients.len());
        ensure!(found == n, "the snapshot has {found} clients, but the simulation has {n}");
        ensure!(snapshot.clock.fits(n), "the snapshot's jobs and stored replies are damaged");
        self.server.restore(snapshot.server)?;
        self.clients = snapshot.clients;
        (self.cost, self.status, self.clock) = (snapshot.cost, snapshot.status, snapshot.clock);
        Ok(())
    }
}
