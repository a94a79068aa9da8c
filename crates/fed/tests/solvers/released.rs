//! What release 0.1.0 stored and sent must go on to the same bits.
//!
//! That release wrote the files in `tests/fixtures`, by the functions `simulation` and `exchange`
//! below. They are never rewritten.

use byzopt_fed::{Client, Point, Request, Server, ServerState, Settings, Simulation, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::problems::{Scalar, clients};
use crate::{settings, simulate, start};

/// One solver's states in the middle of a run, and where they led.
#[derive(Serialize, Deserialize)]
struct Saved {
    solver: String,
    snapshot: Snapshot<f64>,
    five_rounds_later: Point<f64>,
    /// A server and its only client, in the middle of a round if it has several exchanges.
    server: ServerState<f64>,
    client: Client<f64>,
    /// The requests that followed. Over all solvers they are of every kind.
    requests: Vec<Request<f64>>,
    after_the_requests: Point<f64>,
}

fn delayed(solver: &str, tolerated: usize) -> Settings {
    let mut settings = settings(solver, tolerated);
    (settings.timing.median, settings.timing.local_steps) = (1.0, vec![1, 3]);
    settings
}

fn simulation(solver: &str) -> Simulation<f64, Scalar> {
    let run = simulate(clients(&[1.0, 2.0, 3.0], 0.5), "cwtm", &delayed(solver, 1));
    run.attacked("negate".parse().unwrap(), [2]).unwrap()
}

fn exchange(server: &mut Server<f64>, client: &mut Client<f64>, request: &Request<f64>) {
    let mut reply = Vec::new();
    client.reply(request, &mut clients(&[2.0], 0.5)[0], &mut reply).unwrap();
    server.receive(&[reply]).unwrap();
}

fn assert_resumes(all: Vec<Saved>) {
    assert_eq!(all.len(), 10);
    for mut saved in all {
        let solver = &saved.solver;
        let mut run = simulation(solver);
        run.restore(saved.snapshot).unwrap();
        run.run(5).unwrap();
        assert_eq!(run.server().point(), &saved.five_rounds_later, "{solver}");

        let mut server =
            Server::new(start(1), "mean".parse().unwrap(), &delayed(solver, 0)).unwrap();
        server.restore(saved.server).unwrap();
        for request in &saved.requests {
            assert_eq!(server.request(), request, "{solver}");
            exchange(&mut server, &mut saved.client, request);
        }
        assert_eq!(server.point(), &saved.after_the_requests, "{solver}");
    }
}

const JSON: &str = include_str!("../fixtures/release-0.1.0.json");

#[test]
fn json_of_the_release_goes_on_to_the_same_bits() {
    assert_resumes(serde_json::from_str(JSON).unwrap());
}

#[test]
fn message_pack_of_the_release_goes_on_to_the_same_bits() {
    let by_name = include_bytes!("../fixtures/release-0.1.0-by-name.msgpack");
    let by_position = include_bytes!("../fixtures/release-0.1.0-by-position.msgpack");
    for bytes in [&by_name[..], by_position] {
        assert_resumes(rmp_serde::from_slice(bytes).unwrap());
    }
}

/// Whether `new` has all that `old` has. It may have more fields, which the release skips.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn what_is_written_has_every_field_that_the_release_reads() {
    let all: Vec<Saved> = serde_json::from_str(JSON).unwrap();
    assert!(keeps(&json!(all), &serde_json::from_str(JSON).unwrap()));
    assert_resumes(rmp_serde::from_slice(&rmp_serde::to_vec(&all).unwrap()).unwrap());
}
