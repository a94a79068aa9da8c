//! The server's half of every solver.

mod anarchic;
mod planes;
mod single_loop;
mod stored;
mod sub_loop;
mod tracking;

use byzopt::{Aggregator, Context, Real, Rows};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::planes::Cut;
pub(crate) use self::stored::Stored;
pub(crate) use self::sub_loop::GROWING_SERIES;
use crate::error::Error;
use crate::ownership::{Owners, Watch};
use crate::request::{Ask, Request};
use crate::settings::{Settings, validate_step};
use crate::solver::Method;
use crate::stream::{Moment, Purpose};
use crate::vector::is_finite;
use crate::xyz::{Point, Xyz};

/// The server: broadcast [`Server::request`], hand the replies to [`Server::receive`], repeat.
///
/// A round of the BR-FedBi solvers is one such exchange; the sub-loop solvers take several.
/// Given fresh replies, `afbo`, `afl` and `adbo` run in their synchronous form. A
/// [`Simulation`](crate::Simulation) adds the memory that makes them asynchronous.
#[derive(Clone, Debug)]
pub struct Server<T: Real> {
    settings: Settings,
    /// One copy a variable, since a rule may keep state.
    rules: Xyz<Aggregator<T>>,
    state: ServerState<T>,
    /// The aggregates, which are turned into the next values in place.
    work: Point<T>,
    /// Only a simulation has them, since a reply's position must tell its client.
    pub(crate) owners: Option<Owners>,
    pub(crate) watch: Option<Watch>,
}

/// All that a [`Server`] has learnt. Save it with serde, and go on with [`Server::restore`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerState<T> {
    request: Request<T>,
    output: Vec<T>,
    projections: u64,
    /// The norm of the first term of the Neumann series under way; in AFBO the largest so far.
    first_term: f64,
    #[serde(default = "Vec::new")]
    cuts: Vec<Cut<T>>,
    /// What each variable's rule carries into its next call.
    #[serde(default = "no_memory")]
    memory: Point<T>,
    /// The square of the length that an owner's part of x is shortened to.
    #[serde(default)]
    owners_limit: f64,
}

fn no_memory<T>() -> Point<T> {
    Xyz { x: Vec::new(), y: Vec::new(), z: Vec::new() }
}

impl<T: Real> Server<T> {
    /// A server at `start`, whose z is projected first.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, `start` is not finite, or y and z differ in length.
    pub fn new(
        mut start: Point<T>,
        rule: Aggregator<T>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        settings.validate()?;
        validate_point(&start)?;
        single_loop::project(&mut start.z, settings.radius);
        let output = start.x.clone();
        let watch = settings.watch_ownership.then(|| Watch::new(start.x.len()));
        let request = Request {
            moment: Moment::first(settings.seed),
            ask: Ask::Directions,
            batch: settings.batch,
            point: start,
            carried: Vec::new(),
        };
        let (memory, cuts) = (Xyz::all(rule.state().to_vec()), Vec::new());
        let state = ServerState {
            request,
            output,
            projections: 0,
            first_term: 0.0,
            cuts,
            memory,
            owners_limit: 0.0,
        };
        let (settings, rules) = (settings.clone(), Xyz::all(rule));
        let mut server =
            Self { settings, rules, state, work: Point::default(), owners: None, watch };
        server.state.request.ask = server.ask();
        Ok(server)
    }

    /// What to send to every client next.
    pub fn request(&self) -> &Request<T> {
        &self.state.request
    }

    /// Aggregates the replies to the current request, x, y and z separately, and updates.
    ///
    /// Leave out the clients that did not answer: they may be honest, so f stays. A reply of the
    /// wrong length, or with a NaN or an infinity anywhere, is dropped whole and lowers f. Returns
    /// the positions of the dropped replies.
    ///
    /// # Errors
    ///
    /// If there are too few replies or too many faulty ones, or the update diverges. The server is
    /// then unchanged.
    pub fn receive(&mut self, replies: &[impl AsRef<[T]>]) -> Result<Vec<usize>, Error> {
        let owners_limit = self.state.owners_limit;
        let result = self.advance(replies);
        if result.is_ok() {
            let kept = self.rules.each_ref().into_iter().zip(self.state.memory.each_mut());
            kept.for_each(|(rule, memory)| rule.state().clone_into(memory));
        } else {
            self.state.owners_limit = owners_limit;
            self.remind_rules()?;
        }
        result
    }

    fn remind_rules(&mut self) -> Result<(), byzopt::Error> {
        let mut rules = self.rules.each_mut().into_iter().zip(self.state.memory.each_ref());
        rules.try_for_each(|(rule, memory)| rule.set_state(memory))
    }

    fn advance(&mut self, replies: &[impl AsRef<[T]>]) -> Result<Vec<usize>, Error> {
        let dropped = self.aggregate(replies)?;
        let finished = match self.settings.solver.0 {
            Method::SingleLoop(_) => single_loop::advance(self).map(|()| true)?,
            Method::SubLoop(loops) => sub_loop::advance(self, loops.local.is_some())?,
            Method::Anarchic(_) => anarchic::advance(self)?,
            Method::Planes(method) => planes::advance(self, method)?,
            Method::Prometheus(_) => tracking::advance(self).map(|()| true)?,
        };
        let moment = &mut self.state.request.moment;
        if finished {
            // A reservoir of one: after K rounds it holds each of x⁰..xᴷ⁻¹ with probability 1/K.
            if moment.server_stream(Purpose::Output).random_range(0..=moment.round) == 0 {
                std::mem::swap(&mut self.state.output, &mut self.work.x);
            }
            *moment = Moment { round: moment.round + 1, exchange: 0, ..*moment };
        } else {
            moment.exchange += 1;
        }
        self.state.request.ask = self.ask();
        Ok(dropped)
    }

    /// The number of finished rounds.
    pub fn round(&self) -> u64 {
        self.state.request.moment.round
    }

    /// The last iterate. It is always finite.
    pub fn point(&self) -> &Point<T> {
        &self.state.request.point
    }

    /// The output of Algorithm 1, which the theorems speak of: after K rounds, one of x⁰..xᴷ⁻¹,
    /// drawn uniformly.
    pub fn output(&self) -> &[T] {
        &self.state.output
    }

    /// The number of rounds in which the projection shortened z.
    pub fn projections(&self) -> u64 {
        self.state.projections
    }

    /// Whether the replies so far show entries of x that belong to one client each. If so, ask
    /// [`ownership_warning`](crate::ownership_warning) what the rule does to them. It is always
    /// false without [`Settings::watch_ownership`].
    pub fn sees_owned_entries(&self) -> bool {
        self.watch.as_ref().is_some_and(Watch::has_found_some)
    }

    /// Changes the step sizes, for a schedule. They are settings, and not part of the state.
    ///
    /// # Errors
    ///
    /// If one is negative or not finite.
    pub fn set_step(&mut self, step: Xyz<f64>) -> Result<(), Error> {
        validate_step(step)?;
        self.settings.step = step;
        self.state.request.ask = self.ask();
        Ok(())
    }

    /// The state to save.
    pub fn state(&self) -> &ServerState<T> {
        &self.state
    }

    /// Goes on from a saved state. With the same rule and settings, the run has the same bits as
    /// one that never stopped, unless a rule of your own keeps state: that is not saved.
    ///
    /// # Errors
    ///
    /// If the state is damaged or comes from a problem of another size.
    pub fn restore(&mut self, state: ServerState<T>) -> Result<(), Error> {
        validate_point(&state.request.point)?;
        let (found, expected) = (state.request.point.shape(), self.point().shape());
        if found != expected {
            return Err(Error::Invalid(format!(
                "the saved x and y have {} and {} values, but the problem has {} and {}",
                found.x, found.y, expected.x, expected.y
            )));
        }
        let mut restored = Self { state, ..self.clone() };
        restored.state.request.batch = self.settings.batch;
        restored.state.request.ask = restored.ask();
        if !restored.is_consistent() {
            return Err(Error::Invalid("the saved state does not fit this solver".into()));
        }
        restored.remind_rules()?;
        *self = restored;
        Ok(())
    }

    pub(crate) fn rules(&self) -> [&Aggregator<T>; 3] {
        self.rules.each_ref()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    fn is_consistent(&self) -> bool {
        let (ServerState { request, output, cuts, .. }, shape) =
            (&self.state, self.point().shape());
        let expected = match self.settings.solver.0 {
            // The cuts are laid out when the first rounds on g end.
            Method::Planes(method)
                if request.moment.round > 0 || request.moment.exchange >= method.inner.into() =>
            {
                method.cuts.into()
            }
            _ => 0,
        };
        request.is_consistent()
            && output.len() == shape.x
            && cuts.len() == expected
            && cuts.iter().all(|cut| cut.fits(shape))
    }

    fn ask(&self) -> Ask {
        let (moment, step) = (self.state.request.moment, self.settings.step);
        match self.settings.solver.0 {
            Method::SingleLoop(estimator) => single_loop::ask(estimator, &self.settings, moment),
            Method::SubLoop(loops) => sub_loop::ask(loops, step, moment.exchange),
            Method::Anarchic(method) => anarchic::ask(method, step, moment.exchange),
            Method::Planes(method) => planes::ask(method, step, moment, &self.state.cuts),
            Method::Prometheus(method) => tracking::ask(method, &self.settings, moment.round),
        }
    }

    /// Leaves the aggregate of each block in `self.work`.
    fn aggregate(&mut self, replies: &[impl AsRef<[T]>]) -> Result<Vec<usize>, Error> {
        let (shape, f) = (self.request().reply_shape(), self.settings.tolerated);
        let fits = |reply: &[T]| reply.len() == shape.total();
        let all_fit = replies.iter().all(|reply| fits(reply.as_ref()));
        let faulty = if all_fit { Vec::new() } else { vec![T::nan(); shape.total()] };
        let rows =
            replies.iter().map(AsRef::as_ref).map(|row| if fits(row) { row } else { &faulty });
        let (rows, dropped) =
            Rows::from_slices(rows)?.drop_faulty(f).map_err(|error| match error {
                byzopt::Error::TooManyFaulty { rows, f, .. } => {
                    Error::TooManyFaulty { replies: rows, f }
                }
                other => other.into(),
            })?;

        let Moment { seed, round, .. } = self.state.request.moment;
        let seed = self.settings.rule_seed.unwrap_or(seed);
        let context = Context::new(f - dropped.len()).seeded(seed, round);
        let rules_x = self.owners.as_ref().is_none_or(Owners::leave_some_to_the_rule);
        let blocks = self.rules.each_mut().into_iter().zip(self.work.each_mut());
        for (((rule, out), window), applies) in
            blocks.zip(shape.windows()).zip([rules_x, true, true])
        {
            out.resize(window.len(), T::zero());
            if applies && !window.is_empty() {
                rule.aggregate(&rows.columns(window)?, &context, out)?;
            }
        }
        if shape.x > 0 {
            if let Some(owners) = &self.owners {
                let (rows, limit) = (rows.columns(0..shape.x)?, &mut self.state.owners_limit);
                *limit = owners.aggregate(&rows, &dropped, &context, *limit, &mut self.work.x)?;
            } else if let Some(watch) = self.watch.as_mut().filter(|_| self.settings.step.x > 0.0) {
                watch.observe(replies, &dropped);
            }
        }
        Ok(dropped)
    }
}

/// Replaces `direction` by `from − step·direction`.
fn descend<T: Real>(name: &str, from: &[T], step: f64, direction: &mut [T]) -> Result<(), Error> {
    let step = T::narrow(step);
    direction.iter_mut().zip(from).for_each(|(value, &from)| *value = from - step * *value);
    if is_finite(direction) { Ok(()) } else { Err(Error::Diverged(format!("{name} overflowed"))) }
}

fn validate_point<T: Real>(point: &Point<T>) -> Result<(), Error> {
    let shape = point.shape();
    if shape.x == 0 || shape.y == 0 || shape.y != shape.z {
        return Err(Error::Invalid(format!(
            "x and y must not be empty, and z must be as long as y; they have {}, {} and {} values",
            shape.x, shape.y, shape.z
        )));
    }
    match point.find_name(|values| !is_finite(values)) {
        Some(name) => Err(Error::Invalid(format!("{name} holds a NaN or an infinity"))),
        None => Ok(()),
    }
}
