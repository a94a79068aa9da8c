//! Small problems whose answers are known.

use byzopt_fed::{
    Batch, Client, Lower, Oracle, OracleError, Server, Simulation, Status, Upper, Xyz,
    check_derivatives,
};

use crate::problems::{Scalar, clients, constants};
use crate::{SOLVERS, assert_close, scalars, settings, simulate, start};

#[test]
fn the_hypergradient_uses_the_global_hessian() {
    let mut settings = settings("br-fedbi", 0);
    settings.step.x = 0.0;
    let mut run = simulate(clients(&[1.0, 3.0], 0.0), "mean", &settings);
    run.run(400).unwrap();
    assert_close(&scalars(run.server().point()), &[4.0, 2.0, -0.5], 1e-12);
    let hypergradient = (run.messages()[0][0] + run.messages()[1][0]) / 2.0;
    assert_close(&[hypergradient], &[0.5], 1e-12);
}

#[test]
fn x_y_and_z_step_at_once() {
    let mut run = simulate(clients(&[1.0, 3.0], 0.0), "mean", &settings("br-fedbi", 0));
    for (rounds, expected) in
        [(1, [4.0, 0.4, 0.1]), (1, [4.01, 0.72, 0.14]), (2000, [2.0, 1.0, 0.0])]
    {
        assert_eq!(run.run(rounds).unwrap(), Status::Finished);
        assert_close(&scalars(run.server().point()), &expected, 1e-12);
    }
}

#[test]
fn every_solver_finds_the_solution() {
    for solver in SOLVERS {
        let mut run = simulate(clients(&[1.0, 3.0], 0.0), "mean", &settings(solver, 0));
        run.run(4000).unwrap();
        assert_close(&scalars(run.server().point()), &[2.0, 1.0, 0.0], 1e-9);
    }
}

#[test]
fn momentum_starts_at_zero_and_has_a_coefficient_for_each_variable() {
    let mut settings = settings("br-fedbim", 0);
    settings.momentum = Xyz { x: 0.5, y: 0.75, z: 0.0 };
    let mut run = simulate(constants(&[[2.0; 3]]), "mean", &settings);
    for expected in [[1.0, 0.5, 2.0], [1.5, 0.875, 2.0]] {
        run.run(1).unwrap();
        assert_eq!(run.messages()[0], expected);
    }
}

#[test]
fn page_without_noise_sends_the_exact_gradient() {
    let [mut exact, mut page] = ["br-fedbi", "br-fedbip(refresh=25)"]
        .map(|solver| simulate(clients(&[1.0, 3.0], 0.0), "mean", &settings(solver, 0)));
    for _ in 0..200 {
        exact.run(1).unwrap();
        page.run(1).unwrap();
        assert_eq!(page.messages(), exact.messages());
    }
}

#[test]
fn page_replays_one_batch_at_both_points_and_refreshes_at_its_rate() {
    let mut settings = settings("br-fedbip(refresh=12)", 0);
    settings.batch = 4;
    let mut server = Server::new(start(1), "mean".parse().unwrap(), &settings).unwrap();
    let mut pair: Vec<_> = (0..2).map(Client::new).zip(clients(&[1.0, 3.0], 0.5)).collect();
    let (mut messages, mut refreshes) = ([vec![], vec![]], 0);
    for round in 0..2000 {
        for ((client, oracle), message) in pair.iter_mut().zip(&mut messages) {
            oracle.batches.clear();
            client.reply(server.request(), oracle, message).unwrap();
        }
        server.receive(&messages).unwrap();
        let (calls, others) = (&pair[0].1.batches, &pair[1].1.batches);
        assert_eq!(calls.len(), others.len(), "the coin is shared");
        assert_ne!(calls[0].1.indices(1000), others[0].1.indices(1000));
        assert_ne!(
            calls[0].1.indices(1000),
            calls[1].1.indices(1000),
            "the levels are independent"
        );
        if calls[0].1.size() == 12 {
            refreshes += 1;
        } else {
            assert!(round > 0 && calls[0].1.size() == 4 && calls[..2] == calls[2..]);
        }
    }
    // p = 4/16, so the count has mean 500 and standard deviation 19.
    assert!((430..570).contains(&refreshes), "{refreshes}");
}

#[test]
fn nothing_moves_when_all_gradients_vanish() {
    for (solver, radius) in SOLVERS.into_iter().flat_map(|solver| [(solver, 0.0), (solver, 1.0)]) {
        let mut settings = settings(solver, 1);
        settings.radius = radius;
        let mut run = simulate(constants(&[[0.0; 3]; 3]), "gm", &settings);
        assert_eq!(run.run(5).unwrap(), Status::Finished);
        assert_eq!((run.server().point(), run.server().projections()), (&start(1), 0));
    }
}

#[test]
fn a_batch_holds_distinct_rows() {
    let mut rows = Batch::new(3, 40).indices(50);
    assert_eq!(rows, Batch::new(3, 40).indices(50));
    rows.sort_unstable();
    rows.dedup();
    assert!(rows.len() == 40 && rows[39] < 50);
    assert_eq!(Batch::new(3, 40).indices(3), [0, 1, 2]);
}

/// Stored runs go on to the same bits only while the streams stay as they are.
#[test]
fn seeded_batches_are_pinned() {
    assert_eq!(Batch::new(7, 4).indices(1000), [759, 253, 935, 753]);
}

/// Multiplies one output by a factor.
struct Spoilt(Scalar, usize, f64);

impl Spoilt {
    fn spoil(&self, output: usize, values: Option<&mut [f64]>) {
        values
            .into_iter()
            .flatten()
            .filter(|_| output == self.1)
            .for_each(|value| *value *= self.2);
    }
}

impl Oracle<f64> for Spoilt {
    fn lower(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        mut out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        let mut inner = Lower::default();
        inner.direction = out.direction;
        inner.gradient = out.gradient.as_deref_mut();
        inner.hessian_product = out.hessian_product.as_deref_mut();
        inner.cross_product = out.cross_product.as_deref_mut();
        let loss = self.0.lower(x, y, batch, inner);
        self.spoil(0, out.gradient);
        self.spoil(1, out.hessian_product);
        self.spoil(2, out.cross_product);
        loss
    }

    fn upper(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        mut out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        let mut inner = Upper::default();
        inner.gradient_x = out.gradient_x.as_deref_mut();
        inner.gradient_y = out.gradient_y.as_deref_mut();
        let loss = self.0.upper(x, y, batch, inner);
        self.spoil(3, out.gradient_x);
        self.spoil(4, out.gradient_y);
        loss
    }
}

#[test]
fn finite_differences_find_each_wrong_derivative() {
    let mut right = Scalar { a: 2.0, c: 0.5, noise: 0.3, ..Scalar::default() };
    let (x, y, batch) = ([0.3, -1.0, 2.0], [1.5, 0.2, -0.7], Batch::new(1, 1));
    assert!(check_derivatives(&mut right, &x, &y, &batch).unwrap().worst() < 1e-9);
    let (x32, y32) = (x.map(|x| x as f32), y.map(|y| y as f32));
    assert!(check_derivatives(&mut right, &x32, &y32, &batch).unwrap().worst() < 1e-3);

    for output in 0..5 {
        for (factor, least) in [(1.01, 0.009), (0.0, 0.99), (-1.0, 1.9), (f64::NAN, 1e9)] {
            let mut wrong = Spoilt(right.clone(), output, factor);
            let found = check_derivatives(&mut wrong, &x, &y, &batch).unwrap();
            let errors = [
                found.gradient,
                found.hessian_product,
                found.cross_product,
                found.gradient_x,
                found.gradient_y,
            ];
            assert!(
                errors[output] > least && found.worst() > least,
                "{output} {factor}: {found:?}"
            );
        }
    }
}

#[test]
fn page_refreshes_in_round_0_whatever_the_coin() {
    // Clients that remember an earlier run show it: only a refresh forgets their estimates.
    let settings = settings("br-fedbip(refresh=12,p=1e-9)", 0);
    let (mut client, mut oracle) = (Client::new(0), clients(&[2.0], 0.5).remove(0));
    let mut first_replies = Vec::new();
    for _ in 0..2 {
        let mut server = Server::new(start(1), "mean".parse().unwrap(), &settings).unwrap();
        for (round, expected) in [[12; 2].as_slice(), &[1; 4], &[1; 4]].into_iter().enumerate() {
            let mut reply = Vec::new();
            client.reply(server.request(), &mut oracle, &mut reply).unwrap();
            server.receive(&[&reply]).unwrap();
            let sizes: Vec<_> = oracle.batches.drain(..).map(|(_, batch)| batch.size()).collect();
            assert_eq!(sizes, expected, "round {round}");
            first_replies.extend((round == 0).then_some(reply));
        }
    }
    assert_eq!(first_replies[0], first_replies[1]);
}

#[test]
fn z_is_projected_as_soon_as_it_leaves_the_ball() {
    for excess in [0.5, 1.0 - 1e-9, 1.0 + 1e-9, 1.01, 1.4, 100.0] {
        // One step takes each of the 4 values of z from 0 to 0.1, so that its norm is 0.2.
        let mut settings = settings("br-fedbi", 0);
        settings.radius = 0.2 / excess;
        let (oracles, mean) = (constants(&[[0.0, 0.0, -1.0]]), "mean".parse().unwrap());
        let mut run = Simulation::new(oracles, start(4), mean, &settings).unwrap();
        run.run(1).unwrap();
        assert_close(&run.server().point().z, &[0.1 / f64::max(excess, 1.0); 4], 1e-15);
        assert_eq!(run.server().projections(), u64::from(excess > 1.0), "{excess}");
    }
}
