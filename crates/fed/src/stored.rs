//! The serde forms of [`Ask`], [`Client`] and [`ServerState`].
//!
//! Release 0.1.0 gave each of its solvers fields and variants of their own, and those are permanent.
//! Any other solver is stored under `other` in the form that its types derive, so adding one needs
//! no change here. The structs are generic so that they can borrow for writing and own for reading.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::client::Client;
use crate::request::Request;
use crate::server::ServerState;
use crate::solvers::adbo::{self, Backward, Primal, Unrolled};
use crate::solvers::br_fedbi::{self, Estimates, Page};
use crate::solvers::neumann::Series;
use crate::solvers::sub_loop::{self, LocalSteps};
use crate::solvers::{Ask, ClientMemory, ServerMemory, prometheus};
use crate::xyz::Xyz;

/// Makes one flat enum of the variants of these families' `Ask`.
macro_rules! flat_ask {
    ($($Family:ident in $folder:ident: $($Name:ident $(($value:ident: $Type:ty))?),+;)+) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename = "Ask", rename_all = "kebab-case")]
        enum StoredAsk {
            $($($Name $(($Type))?,)+)+
            Other(#[serde(with = "Ask")] Ask),
        }

        impl Serialize for Ask {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                #[allow(unreachable_patterns, reason = "there need not be another solver")]
                let stored = match *self {
                    $($(Self::$Family($folder::Ask::$Name $(($value))?) => {
                        StoredAsk::$Name $(($value))?
                    })+)+
                    other => StoredAsk::Other(other),
                };
                stored.serialize(out)
            }
        }

        impl<'de> Deserialize<'de> for Ask {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                Ok(match StoredAsk::deserialize(input)? {
                    $($(StoredAsk::$Name $(($value))? => {
                        Self::$Family($folder::Ask::$Name $(($value))?)
                    })+)+
                    StoredAsk::Other(other) => other,
                })
            }
        }
    };
}

flat_ask! {
    BrFedBi in br_fedbi: Directions, Momentum(it: Xyz<f64>), Page(it: Page);
    SubLoop in sub_loop: LowerGradient, LocalLower(it: LocalSteps), UpperGradient, HessianProduct,
        Hypergradient, LocalUpper(it: LocalSteps), MeanGradient(it: LocalSteps), Term(it: f64),
        LocalHypergradient(it: Series);
    Prometheus in prometheus: Tracking(it: prometheus::Tracking);
    Adbo in adbo: Primal(it: Primal), Forward(it: Unrolled), Backward(it: Backward);
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Client")]
struct StoredClient<Values, Point, Worker, Agent, State> {
    index: usize,
    estimate: Values,
    previous: Option<Point>,
    samples: u64,
    #[serde(default = "Option::default")]
    worker: Option<Worker>,
    #[serde(default = "Option::default")]
    agent: Option<Agent>,
    #[serde(default)]
    local: Option<u16>,
    #[serde(default = "Vec::new")]
    other: Vec<State>,
}

impl<T: Serialize> Serialize for Client<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { index, samples, local_steps: local, .. } = *self;
        let (mut estimate, mut previous, mut other) = (&[][..], None, Vec::new());
        let (mut worker, mut agent) = (None, None);
        for state in &self.states {
            #[allow(unreachable_patterns, reason = "there need not be another solver")]
            match state {
                ClientMemory::BrFedBi(own) => {
                    (estimate, previous) = (&own.values, own.previous.as_ref())
                }
                ClientMemory::SubLoop(()) => {}
                ClientMemory::Adbo(own) => worker = own.as_ref(),
                ClientMemory::Prometheus(own) => agent = own.as_ref(),
                _ => other.push(state),
            }
        }
        StoredClient { index, estimate, previous, samples, worker, agent, local, other }
            .serialize(out)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Client<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let StoredClient { index, estimate, previous, samples, worker, agent, local, other } =
            StoredClient::deserialize(input)?;
        let estimates = ClientMemory::BrFedBi(Estimates { values: estimate, previous });
        let mut states =
            vec![estimates, ClientMemory::Adbo(worker), ClientMemory::Prometheus(agent)];
        states.extend::<Vec<_>>(other);
        Ok(Self { index, samples, local_steps: local, states, scratch: Vec::new() })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "ServerState")]
struct StoredServer<Request, Values, Cuts, Memory, State> {
    request: Request,
    output: Values,
    projections: u64,
    first_term: f64,
    #[serde(default)]
    cuts: Cuts,
    #[serde(default)]
    memory: Memory,
    #[serde(default)]
    owners_limit: f64,
    #[serde(default = "Option::default")]
    other: Option<State>,
}

impl<T: Serialize> Serialize for ServerState<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { ref request, ref output, projections, ref memory, owners_limit, .. } = *self;
        let (first_term, cuts, other) = match &self.solver {
            ServerMemory::SubLoop(first_term) => (*first_term, &[][..], None),
            ServerMemory::Adbo(cuts) => (0.0, &cuts[..], None),
            other => (0.0, &[][..], Some(other)),
        };
        StoredServer { request, output, projections, first_term, cuts, memory, owners_limit, other }
            .serialize(out)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ServerState<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let stored = StoredServer::<Request<T>, _, _, _, _>::deserialize(input)?;
        let solver = match (stored.other, stored.request.ask) {
            (Some(other), _) => other,
            (None, Ask::SubLoop(_)) => ServerMemory::SubLoop(stored.first_term),
            (None, Ask::Adbo(_)) => ServerMemory::Adbo(stored.cuts),
            (None, Ask::Prometheus(_)) => ServerMemory::Prometheus(()),
            (None, _) => ServerMemory::BrFedBi(()),
        };
        let StoredServer { request, output, projections, memory, owners_limit, .. } = stored;
        Ok(Self { request, output, projections, solver, memory, owners_limit })
    }
}
