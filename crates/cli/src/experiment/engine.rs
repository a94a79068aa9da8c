//! The simulation that a config describes, behind one interface for every task and precision.

use std::f64::consts::PI;
use std::path::Path;

use byzopt::{Aggregator, Real, RuleSpec};
use byzopt_fed::{Oracle, Point, Settings, Simulation, Xyz};
use byzopt_proofs::instances::{Heterogeneity, Problem as _, Quadratic};
use byzopt_tasks::{Dataset, Problem, Setup};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::config::QUADRATIC;
use super::folder::LEARNT;
use super::library::Data;
use super::{Config, Library, Metrics, Status, checkpoint, cleaning};
use crate::error::{Error, Result};
use crate::files::{Stored, write_vector};

pub trait Engine {
    /// The number of finished rounds.
    fn round(&self) -> u64;
    /// Runs one round.
    fn advance(&mut self) -> Result<Status>;
    /// All but the time.
    fn measure(&self) -> Result<Metrics>;
    fn save(&self) -> Result<Vec<u8>>;
    fn restore(&mut self, state: &[u8]) -> Result<()>;
    fn write_learnt(&self, folder: &Path) -> Result<()>;
}

/// The data that `config` needs, if any.
pub fn data<'a>(config: &Config, library: &'a mut Library) -> Result<Option<&'a Data>> {
    (config.text("task") != QUADRATIC).then(|| library.open(config)).transpose()
}

/// Each value was checked alone, so an error here means that they do not go together.
pub fn build(config: &Config, data: Option<&Data>) -> Result<Box<dyn Engine>> {
    let [clients, tolerated] = ["clients", "tolerated"].map(|key| config.whole(key) as usize);
    config.parsed::<RuleSpec>("rule").guarantee(clients, tolerated).map_err(|cause| {
        let rule = config.text("rule");
        Error::new(format!("`{rule}` cannot tolerate {tolerated} of {clients} clients: {cause}"))
    })?;
    let attackers = config.attackers() as usize;
    if attackers >= clients {
        return Err(Error::new(format!(
            "`byzantine` is {attackers}, which leaves none of the {clients} clients honest"
        )));
    }
    match data {
        Some(data) => learning(config, &data.rows),
        None => quadratic(config),
    }
}

fn learning(config: &Config, data: &Dataset) -> Result<Box<dyn Engine>> {
    let mut setup = Setup::new(config.parsed("task"), config.whole("clients") as usize);
    setup.split = config.parsed("split");
    setup.lambda = Some(config.number("lambda"));
    setup.hidden = config.get("hidden").map(|_| config.whole("hidden") as usize);
    setup.holdout = config.number("holdout");
    setup.seed = config.whole("seed");
    cleaning::configure(config, &mut setup);
    let problem = Problem::new(data, &setup).map_err(Error::new)?;
    let report = cleaning::report(&problem, data, &setup);
    let (oracles, start) = (problem.oracles(), problem.start::<f32>());
    let owners = problem.owners().filter(|_| config.is_by_owner());
    let score = move |Point { x, y, .. }: &Point<f32>| {
        let test = problem.score_test(x, y).map_err(Error::new)?;
        let validation = problem.score_holdout(x, y).map_err(Error::new)?;
        Ok(Metrics {
            test_accuracy: Some(test.accuracy),
            test_loss: Some(test.loss),
            validation_accuracy: validation.map(|score| score.accuracy),
            validation_loss: validation.map(|score| score.loss),
            ..Metrics::default()
        })
    };
    let mut simulated = Simulated::new(config, oracles, start, Box::new(score))?;
    if let Some(owners) = owners {
        simulated.simulation = simulated.simulation.with_owners(owners).map_err(Error::new)?;
    }
    Ok(Box::new(Simulated { report, ..simulated }))
}

fn quadratic(config: &Config) -> Result<Box<dyn Engine>> {
    let spread =
        Heterogeneity::new(config.number("quadratic.zeta_f"), config.number("quadratic.zeta_g"));
    let (clients, attackers) = (config.whole("clients") as usize, config.attackers() as usize);
    let dimension = config.whole("quadratic.dimension") as usize;
    let hessians =
        config.get("quadratic.spread").map_or(0.0, |_| config.number("quadratic.spread"));
    let problem = Quadratic::new(clients, attackers, dimension, spread, config.whole("seed"))
        .and_then(|problem| problem.noisy(config.number("quadratic.sigma")))
        .and_then(|problem| problem.with_own_hessians(hessians))
        .map_err(Error::new)?;
    let (oracles, start) = (problem.oracles(), problem.start());
    let score = move |point: &Point<f64>| {
        Ok(Metrics { hypergradient_error: Some(problem.error(&point.x)), ..Metrics::default() })
    };
    Ok(Box::new(Simulated::new(config, oracles, start, Box::new(score))?))
}

/// The step sizes of a round, counted from 0.
fn steps(config: &Config, round: u64) -> Xyz<f64> {
    let [x, y, z] = ["step.x", "step.y", "step.z"].map(|key| config.number(key));
    let factor = match config.text("schedule") {
        "cosine" => (1.0 + (PI * round as f64 / config.whole("rounds") as f64).cos()) / 2.0,
        _ => 1.0,
    };
    // A sub-loop solver sums its series anew in each round, so a smaller step would only bias it.
    let is_single_loop = config.text("solver").starts_with("br-fedbi");
    Xyz { x: factor * x, y: factor * y, z: if is_single_loop { factor * z } else { z } }
}

type Score<T> = Box<dyn Fn(&Point<T>) -> Result<Metrics>>;

struct Simulated<T: Real, O> {
    config: Config,
    simulation: Simulation<T, O>,
    score: Score<T>,
    report: Option<cleaning::Report<T>>,
}

impl<T: Real, O: Oracle<T>> Simulated<T, O> {
    fn new(config: &Config, oracles: Vec<O>, start: Point<T>, score: Score<T>) -> Result<Self> {
        let mut settings = Settings::new(config.parsed("solver"), steps(config, 0));
        settings.tolerated = config.whole("tolerated") as usize;
        settings.momentum = Xyz::all(config.number("momentum"));
        settings.radius = config.number("radius");
        settings.batch = config.whole("batch") as usize;
        settings.seed = config.whole("seed");
        settings.rule_seed = config.get("rule_seed").map(|_| config.whole("rule_seed"));
        settings.timing = config.timing();
        let attackers = oracles.len() - config.attackers() as usize..oracles.len();
        let rule = Aggregator::new(&config.parsed("rule"));
        let simulation = Simulation::new(oracles, start, rule, &settings)
            .and_then(|simulation| simulation.attacked(config.parsed("attack"), attackers))
            .map_err(Error::new)?;
        Ok(Self { config: config.clone(), simulation, score, report: None })
    }
}

impl<T: Real + Stored + Serialize + DeserializeOwned, O: Oracle<T>> Engine for Simulated<T, O> {
    fn round(&self) -> u64 {
        self.simulation.server().round()
    }

    fn advance(&mut self) -> Result<Status> {
        self.simulation.set_step(steps(&self.config, self.round())).map_err(Error::new)?;
        Ok(match self.simulation.run(1).map_err(Error::new)? {
            byzopt_fed::Status::Diverged(cause) => Status::Diverged(cause),
            _ if self.round() < self.config.whole("rounds") => Status::Unfinished,
            _ => Status::Finished,
        })
    }

    fn measure(&self) -> Result<Metrics> {
        let (server, cost) = (self.simulation.server(), self.simulation.cost());
        Ok(Metrics {
            round: server.round(),
            communications: cost.communications,
            bytes: cost.bytes,
            samples: cost.samples,
            projections: server.projections(),
            virtual_time: self.config.is_timed().then(|| self.simulation.time()),
            ..(self.score)(server.point())?
        })
    }

    fn save(&self) -> Result<Vec<u8>> {
        rmp_serde::to_vec_named(&self.simulation.snapshot()).map_err(Error::new)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let snapshot = rmp_serde::from_slice(state).map_err(checkpoint::damaged)?;
        self.simulation.restore(snapshot).map_err(checkpoint::damaged)
    }

    fn write_learnt(&self, folder: &Path) -> Result<()> {
        let Point { x, y, .. } = self.simulation.server().point();
        self.report.iter().try_for_each(|report| report(folder, x, y))?;
        write_vector(&folder.join(LEARNT[0]), x)?;
        Ok(write_vector(&folder.join(LEARNT[1]), y)?)
    }
}
