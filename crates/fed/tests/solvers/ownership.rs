//! Entries of x that belong to one client.

use byzopt_fed::{
    Attack, Batch, Lower, Oracle, OracleError, Point, Server, Settings, Simulation, Status, Upper,
    ownership_warning,
};

use crate::problems::clients;
use crate::{SOLVERS, TIMED, assert_close, settings, start};

const N: usize = 9;

/// g = ‖y‖²/2 and f = (x_i − target)²/2 + (x_N − 1)²/2 + decay·‖x‖²/2, for the client's index i.
struct Owner {
    index: usize,
    target: f64,
    decay: f64,
}

impl Oracle<f64> for Owner {
    fn lower(
        &mut self,
        _: &[f64],
        y: &[f64],
        _: &Batch,
        out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        out.gradient.into_iter().for_each(|out| out.copy_from_slice(y));
        out.hessian_product.into_iter().for_each(|product| product.copy_from_slice(out.direction));
        out.cross_product.into_iter().for_each(|out| out.fill(0.0));
        Ok(0.0)
    }

    fn upper(
        &mut self,
        x: &[f64],
        _: &[f64],
        _: &Batch,
        out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        if let Some(out) = out.gradient_x {
            out.iter_mut().zip(x).for_each(|(out, x)| *out = self.decay * x);
            out[self.index] += x[self.index] - self.target;
            out[N] += x[N] - 1.0;
        }
        out.gradient_y.into_iter().for_each(|out| out.fill(0.0));
        Ok(0.0)
    }
}

/// Client i wants i + 1 for its entry.
fn simulate(rule: &str, decay: f64, settings: &Settings) -> Simulation<f64, Owner> {
    let oracles = (0..N).map(|index| Owner { index, target: index as f64 + 1.0, decay }).collect();
    let start = Point::start(vec![0.0; N + 1], vec![1.0]);
    Simulation::new(oracles, start, rule.parse().unwrap(), settings).unwrap()
}

fn owners() -> Vec<Option<usize>> {
    (0..N).map(Some).chain([None]).collect()
}

fn x_after(mut run: Simulation<f64, Owner>, rounds: u64) -> Vec<f64> {
    assert_eq!(run.run(rounds).unwrap(), Status::Finished);
    run.server().point().x.clone()
}

#[test]
fn with_nobody_to_tolerate_owners_give_the_mean_in_every_solver() {
    for solver in SOLVERS.into_iter().chain(TIMED) {
        for decay in [0.0, 0.1] {
            let run = || simulate("mean", decay, &settings(solver, 0));
            let (owned, mean) =
                (x_after(run().with_owners(owners()).unwrap(), 6), x_after(run(), 6));
            // The agents of these keep their own copies of x, so that their penalties differ.
            let has_copies =
                ["adbo", "sdbo", "prometheus"].iter().any(|one| solver.starts_with(one));
            assert!(mean[0] > 0.0, "{solver}");
            assert_close(&owned, &mean, if has_copies && decay > 0.0 { 1e-2 } else { 1e-12 });
        }
    }
}

#[test]
fn no_attack_moves_an_honest_clients_entry_from_its_solution() {
    let mut settings = settings("br-fedbi", 2);
    settings.step.x = 0.9;
    for attack in Attack::all() {
        let run = simulate("cwtm", 0.0, &settings).with_owners(owners()).unwrap();
        // They stand between honest clients, so that dropping them shifts the rows.
        let x = x_after(run.attacked(attack, [1, 4]).unwrap(), 2000);
        for (entry, &value) in x.iter().enumerate() {
            match entry {
                // No honest client's step is above 0.9, but `far` asks for 1e5.
                1 | 4 => assert!(value.abs() < 0.9 * 2000.0 + 1e-6, "{attack}: {x:?}"),
                N => assert!((value - 1.0).abs() < 1e-6, "{attack}: {x:?}"),
                _ => assert!((value - entry as f64 - 1.0).abs() < 1e-6, "{attack}: {x:?}"),
            }
        }
    }
}

#[test]
fn the_f_longest_steps_are_shortened_to_the_next() {
    let run = simulate("cwtm", 0.0, &settings("br-fedbi", 2)).with_owners(owners()).unwrap();
    let expected = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 7.0, 7.0, 9.0].map(|sent| 0.1 * sent / 9.0);
    assert_close(&x_after(run, 1), &expected, 1e-15);
}

#[test]
fn a_run_with_owners_goes_on_to_the_same_bits() {
    let new = || simulate("cwtm", 0.0, &settings("br-fedbi", 2)).with_owners(owners()).unwrap();
    let (mut first, mut second) = (new(), new());
    first.run(50).unwrap();
    second.restore(first.snapshot()).unwrap();
    assert_eq!(x_after(first, 50), x_after(second, 50));
}

#[test]
fn owners_that_cannot_be_are_refused() {
    let few = (0..=N).map(|entry| Some(entry % 4)).collect();
    let cases =
        [(vec![None], "10, one for each"), (vec![Some(9); 10], "no client 9"), (few, "twice f")];
    for (owners, words) in cases {
        let refusal = simulate("cwtm", 0.0, &settings("br-fedbi", 2)).with_owners(owners).err();
        assert!(refusal.unwrap().to_string().contains(words), "{words}");
    }
}

#[test]
fn the_warning_comes_exactly_when_entries_stand_still_or_go_the_wrong_way() {
    for rule in ["mean", "cwtm", "cwmed", "krum", "nnm+cwtm", "gm", "rfa", "multikrum"] {
        for attackers in [0, 3] {
            let run = simulate(rule, 0.0, &settings("br-fedbi", 3));
            let run = run.attacked("bit-flip".parse().unwrap(), N - attackers..N).unwrap();
            let x = &x_after(run, 1)[..N - attackers];
            let right = x.iter().filter(|&&value| value > 1e-9).count();
            let is_harmed = 2 * right < x.len() || x.iter().any(|&value| value < -1e-9);
            let warning = ownership_warning(&rule.parse().unwrap(), N, 3, attackers);
            assert_eq!(warning.is_some(), is_harmed, "{rule}, {attackers}: {x:?}");
        }
    }
}

#[test]
fn a_watching_server_sees_owned_entries_under_every_solver_and_no_others() {
    for solver in SOLVERS.into_iter().chain(TIMED) {
        let mut settings = settings(solver, 1);
        settings.watch_ownership = true;
        for attack in ["none", "noise", "non-finite"] {
            let run = simulate("cwtm", 0.0, &settings);
            let mut run = run.attacked(attack.parse().unwrap(), [0]).unwrap();
            run.run(4).unwrap();
            assert!(run.server().sees_owned_entries(), "{solver}, {attack}");
        }
        for curvatures in [[1.0, 2.0, 3.0, 4.0], [2.0; 4], [2.0, 2.0, 2.0, 5.0]] {
            let mut run = crate::simulate(clients(&curvatures, 0.0), "cwtm", &settings);
            run.run(4).unwrap();
            assert!(!run.server().sees_owned_entries(), "{solver}, {curvatures:?}");
        }
    }
}

#[test]
fn a_penalty_hides_no_owner_and_a_rare_entry_makes_none() {
    let mut settings = settings("br-fedbi", 0);
    settings.watch_ownership = true;
    let sees = |value: fn(usize, usize) -> f64| {
        let mut server = Server::new(start(40), "mean".parse().unwrap(), &settings).unwrap();
        let reply = |client| (0..120).map(|entry| value(client, entry)).collect::<Vec<_>>();
        server.receive(&(0..5).map(reply).collect::<Vec<_>>()).unwrap();
        server.sees_owned_entries()
    };
    assert!(sees(|client, entry| 0.5 + f64::from(entry % 5 == client)));
    assert!(sees(|client, entry| if entry < 5 {
        f64::from(entry == client)
    } else {
        client as f64
    }));
    assert!(sees(|client, entry| if entry < 20 { f64::from(client == 3) } else { client as f64 }));
    assert!(!sees(|client, entry| if entry % 8 == 0 {
        f64::from(entry == 8 * client)
    } else {
        client as f64
    }));
}
