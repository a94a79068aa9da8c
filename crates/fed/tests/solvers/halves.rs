//! The server and the clients, driven by hand as a deployment would.

use byzopt_fed::{Client, Error, Point, Request, Server, Settings, Xyz};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::problems::clients;
use crate::{SOLVERS, TIMED, assert_close, scalars, settings, simulate, start};

fn server(rule: &str, settings: &Settings) -> Server<f64> {
    Server::new(start(1), rule.parse().unwrap(), settings).unwrap()
}

fn through_json<V: Serialize + DeserializeOwned>(value: &V) -> V {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn halves_that_are_stored_after_every_exchange_equal_the_simulator() {
    for solver in SOLVERS.into_iter().chain(TIMED) {
        let (settings, mut oracles) = (settings(solver, 1), clients(&[1.0, 2.0, 3.0, 2.5], 0.5));
        let mut run = simulate(oracles.clone(), "cwtm", &settings);
        run.run(12).unwrap();

        let mut state = server("cwtm", &settings).state().clone();
        let mut stored: Vec<Client<f64>> = (0..4).map(Client::new).collect();
        loop {
            let mut server = server("cwtm", &settings);
            server.restore(through_json(&state)).unwrap();
            if server.round() == 12 {
                break;
            }
            let request: Request<f64> = through_json(server.request());
            let mut replies = vec![Vec::new(); 4];
            for ((client, oracle), reply) in stored.iter_mut().zip(&mut oracles).zip(&mut replies) {
                client.reply(&request, oracle, reply).unwrap();
                *client = through_json(client);
            }
            server.receive(&replies).unwrap();
            state = server.state().clone();
        }
        assert_eq!(&state, run.server().state(), "{solver}");
    }
}

#[test]
fn one_bad_value_or_a_wrong_length_drops_the_whole_reply() {
    for bad in [vec![-50.0, -50.0, f64::NAN], vec![-50.0; 2], vec![-50.0; 4], vec![]] {
        let mut server = server("cwtm", &settings("br-fedbi", 1));
        let replies = [vec![1.0; 3], bad, vec![2.0; 3], vec![4.0; 3], vec![8.0; 3]];
        assert_eq!(server.receive(&replies).unwrap(), [1]);
        assert_close(&scalars(server.point()), &[3.625, -0.375, -0.375], 1e-15);
    }
}

#[test]
fn refused_replies_leave_the_server_as_it_was() {
    let mut settings = settings("br-fedbi", 1);
    settings.step.z = 100.0;
    let mut server = server("cwtm", &settings);
    let (before, good) = (server.state().clone(), vec![1.0; 3]);

    let faulty = server.receive(&[good.clone(), vec![1.0], vec![f64::INFINITY; 3]]).unwrap_err();
    assert!(matches!(faulty, Error::TooManyFaulty { ref replies, f: 1, .. } if *replies == [1, 2]));
    let too_few = server.receive(&[good.clone(), good]).unwrap_err().to_string();
    assert!(too_few.contains("n=2") && too_few.contains("f=1"), "{too_few}");
    assert!(server.receive(&[] as &[Vec<f64>]).is_err());
    let overflow = server.receive(&[[1.0, 1.0, f64::MAX]; 3]).unwrap_err();
    assert_eq!(overflow.to_string(), "z overflowed");
    assert_eq!(server.state(), &before);
}

#[test]
fn z_is_projected_from_the_start_and_without_overflow() {
    let mut settings = settings("br-fedbi", 0);
    (settings.radius, settings.step) = (10.0, Xyz::all(1.0));
    let start = Point { x: vec![0.0], y: vec![0.0; 2], z: vec![30.0, 40.0] };
    let mut server = Server::new(start, "mean".parse().unwrap(), &settings).unwrap();
    assert_close(&server.point().z, &[6.0, 8.0], 1e-14);
    server.receive(&[[0.0, 0.0, 0.0, 3.0, 4.0]]).unwrap();
    assert_close(&server.point().z, &[3.0, 4.0], 1e-14);
    assert_eq!(server.projections(), 0);
    server.receive(&[[0.0, 0.0, 0.0, 1.6e308, -1.2e308]]).unwrap();
    assert_close(&server.point().z, &[-8.0, 6.0], 1e-14);
    assert_eq!(server.projections(), 1);
}

#[test]
fn the_output_is_uniform_over_the_iterates_before_the_last() {
    let mut counts = [0; 5];
    for seed in 0..4000 {
        let mut settings = settings("br-fedbi", 0);
        (settings.seed, settings.step) = (seed, Xyz::all(1.0));
        let mut server = server("mean", &settings);
        for _ in 0..4 {
            server.receive(&[[1.0, 0.0, 0.0]]).unwrap();
        }
        counts[server.output()[0] as usize] += 1;
    }
    // x went 4, 3, 2, 1, 0. Each count has a standard deviation of 27.
    assert!(
        counts[0] == 0 && counts[1..].iter().all(|count| (900..1100).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_page_client_that_misses_rounds_stays_exact() {
    let mut server = server("mean", &settings("br-fedbip(p=1e-9)", 0));
    let (mut client, mut oracle, mut reply) =
        (Client::new(0), clients(&[2.0], 0.0).remove(0), vec![]);
    for _ in 0..3 {
        server.receive(&[[1.0, -2.0, 3.0]]).unwrap();
        server.receive(&[[1.0, -2.0, 3.0]]).unwrap();
        client.reply(server.request(), &mut oracle, &mut reply).unwrap();
        let [x, y, z] = scalars(server.point());
        assert_close(&reply, &[-z, 2.0 * y - x, 2.0 * z + y - 1.0], 1e-14);
    }
    let larger = Server::new(start(2), "mean".parse().unwrap(), &settings("br-fedbip", 0)).unwrap();
    assert!(matches!(
        client.reply(larger.request(), &mut oracle, &mut reply),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn bad_settings_and_starts_are_named() {
    let refusal = |start: Point<f64>, change: fn(&mut Settings)| {
        let mut settings = settings("br-fedbi", 0);
        change(&mut settings);
        Server::new(start, "mean".parse().unwrap(), &settings).unwrap_err().to_string()
    };
    for (message, cause) in [
        (refusal(start(1), |settings| settings.step.y = f64::NAN), "the step of y"),
        (refusal(start(1), |settings| settings.step.x = -1.0), "not -1"),
        (refusal(start(1), |settings| settings.momentum.z = 1.0), "the momentum of z"),
        (refusal(start(1), |settings| settings.radius = f64::NAN), "the radius"),
        (refusal(start(1), |settings| settings.batch = 0), "the batch size"),
        (refusal(Point { z: vec![], ..start(1) }, |_| ()), "as long as y"),
        (refusal(Point { y: vec![f64::NAN], ..start(1) }, |_| ()), "y holds a NaN"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

fn hostile_reply() -> impl Strategy<Value = Vec<f32>> {
    let extremes = prop::sample::select(vec![f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 0.0]);
    prop::collection::vec(prop_oneof![extremes, any::<f32>()], 0..5)
}

proptest! {
    #![proptest_config(ProptestConfig {
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// Honest clients agree here, so a robust rule must follow them whatever the others send.
    #[test]
    fn two_hostile_clients_change_nothing(
        solver in prop::sample::select([&SOLVERS[..], &TIMED].concat()),
        rule in prop::sample::select(vec!["cwtm", "cwmed", "krum", "gm", "rfa", "nnm+cwtm"]),
        hostile in prop::collection::vec([hostile_reply(), hostile_reply()], 24),
    ) {
        let start = Point::start(vec![4.0f32], vec![0.0]);
        let mut attacked = Server::new(start.clone(), rule.parse().unwrap(), &settings(solver, 2)).unwrap();
        let mut alone = Server::new(start, "mean".parse().unwrap(), &settings(solver, 0)).unwrap();
        let (mut client, mut oracle, mut honest) = (Client::new(0), clients(&[2.0], 0.0).remove(0), vec![]);
        for [first, second] in &hostile {
            client.reply(alone.request(), &mut oracle, &mut honest).unwrap();
            alone.receive(&[&honest]).unwrap();
            attacked.receive(&[first, &honest, &honest, second, &honest]).unwrap();
        }
        let values = |server: &Server<f32>| {
            let Point { x, y, z } = server.point();
            [x[0], y[0], z[0]].map(f64::from)
        };
        assert_close(&values(&attacked), &values(&alone), 1e-5);
    }
}
