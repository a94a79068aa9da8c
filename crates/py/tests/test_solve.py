"""The solvers on oracles in NumPy."""

import signal
import threading

import numpy as np
import pytest
from ridge import task
from scalar import Scalar, solve

import byzopt


def test_the_first_two_rounds():
    seen = []
    result = solve(callback=seen.append)
    points = [(float(now.x), float(now.y), float(now.z)) for now in seen]
    assert points == [pytest.approx((4, 0.4, 0.1)), pytest.approx((4.01, 0.72, 0.14))]
    assert (result.status, result.rounds, result.communications) == ("finished", 2, 6)
    last = result.history[-1]
    assert (last.round, last.upper, last.lower) == pytest.approx((2, 0.18, 0.16 - 1.6))


@pytest.mark.parametrize("solver", ["br-fedbi", "br-fedbim", "br-fedbip", "bilantine", "fednest"])
def test_every_solver_withstands_far_attackers(solver):
    step = (0.5 if "fedbi" not in solver else 0.1, 0.1, 0.1)
    attacked = {"solver": solver, "f": 1, "attack": "far", "rounds": 800, "step": step}
    assert solve([Scalar(2)] * 3, rule="cwtm", **attacked).x == pytest.approx(2, abs=1e-3)
    assert abs(solve([Scalar(2)] * 3, rule="mean", **attacked).x) > 1e3


@pytest.mark.parametrize("rule", byzopt.rules())
def test_every_rule_steps_as_an_aggregator_would(rule):
    # With x frozen at 4, client a sends a·y − 4 for y.
    slopes, aggregator, y = (
        np.array([3.0, 1, 2, 9, 4, 6, 50]),
        byzopt.Aggregator(rule, 1, seed=8),
        1,
    )
    for _ in range(3):
        y -= 0.1 * aggregator(slopes * y - 4)
    problem = byzopt.Problem(4.0, 1.0, map(Scalar, slopes))
    result = byzopt.solve(problem, "br-fedbi", rule, 1, 3, (0, 0.1, 0), rule_seed=8)
    assert result.y == pytest.approx(y)


@pytest.mark.parametrize("attack", [*byzopt.attacks(), "alie(eta=search)", "ipm(eta=search)"])
def test_every_attack_moves_the_mean_and_fails_to_break_cwtm(attack):
    oracles = [Scalar(a) for a in (1.9, 2, 2, 2, 2.1, 8, 8)]
    changed = solve(oracles, f=2, attack=attack).y != solve(oracles, f=2).y
    assert changed == (attack != "protocol")
    result = solve(oracles, rule="cwtm", f=2, rounds=400, attack=attack)
    assert result.x == pytest.approx(2, abs=0.2)


def test_labels_are_flipped_for_the_attackers_and_for_one_run():
    class Labelled(Scalar):
        def flip_labels(self, flipped):
            self.a = 5 if flipped else 1

    oracles = [Labelled(1), Labelled(1)]
    flipped = solve(oracles, attack="label-flip", attackers=1)
    assert flipped.y == solve([Scalar(1), Scalar(5)]).y and oracles[1].a == 1


def test_the_history_leaves_out_the_attackers():
    oracles = [Scalar(1000), Scalar(2), Scalar(2)]
    result = solve(oracles, rule="cwtm", f=1, attack="protocol", attackers=[0])
    assert result.history[1].lower == pytest.approx(0.16 - 1.6)


def test_a_schedule_of_steps():
    result = solve(rounds=5, step=lambda finished: {"x": 0, "y": 0.1 * (finished == 0), "z": 0})
    assert (result.x, result.y) == pytest.approx((4, 0.4))


def test_a_callback_can_stop_the_run():
    def callback(now):
        if now.rounds == 3:
            raise StopIteration

    result = solve(rounds=10, callback=callback)
    assert (result.status, result.rounds, len(result.history)) == ("stopped", 3, 3)


def test_ctrl_c_stops_the_run_and_keeps_it():
    def callback(now):
        if now.rounds == 3:
            threading.Thread(target=signal.raise_signal, args=[signal.SIGINT]).start()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as caught:
        solve(rounds=10**9, callback=callback)
    signal.signal(signal.SIGINT, before)
    kept = caught.value.result
    assert kept.rounds >= 3 and kept.x == solve(rounds=kept.rounds).x


def test_an_exception_of_an_oracle_passes_through():
    error = LookupError("mine")

    class Failing(Scalar):
        def upper(self, *arguments):
            assert threading.current_thread() is threading.main_thread()
            raise error

    with pytest.raises(LookupError) as caught:
        solve([Scalar(1), Failing(1)])
    assert caught.value is error and caught.traceback[-1].name == "upper"


@pytest.mark.filterwarnings("ignore:overflow")
def test_divergence_is_reported():
    with pytest.warns(byzopt.DivergedWarning, match="in round"):
        result = solve(rounds=1000, step=50)
    assert result.status == "diverged" and np.isfinite(result.x) and result.rounds < 1000


def test_honest_replies_that_overflow_are_put_down_to_the_step():
    steep = [Scalar(1e300)] * 3
    cause = r"3 honest clients are not finite; the steps may be too large \(x 0.1, y 1e20, z 0.1\)"
    with pytest.warns(byzopt.DivergedWarning, match=cause), np.errstate(all="ignore"):
        solve(steep, rule="cwtm", f=1, rounds=5, step=(0.1, 1e20, 0.1))


def test_the_finite_difference_check_finds_a_wrong_sign():
    class Wrong(task.Ridge):
        def lower(self, *arguments):
            answer = super().lower(*arguments)
            return answer | {"cross_product": -answer["cross_product"]}

    problem = byzopt.Problem(task.X, task.Y + 0.5, [task.Ridge(0), Wrong(0)])
    assert byzopt.check_derivatives(problem, batch=8).worst < 1e-6
    errors = byzopt.check_derivatives(problem, client=1)
    assert errors.cross_product > 1 and errors.hessian_product < 1e-6


def test_the_example_learns_which_features_matter():
    settings = {"step": task.STEP, "momentum": task.MOMENTUM, "batch": task.BATCH}
    result = byzopt.solve(
        task.problem(*range(5)), "br-fedbim", "nnm+cwtm", 1, 100, attack="negate", **settings
    )
    assert result.x[:2].max() < result.x[2:].min() - 1
    assert result.y == pytest.approx(task.TRUE_WEIGHTS, abs=0.3)


class Answering(Scalar):
    def upper(self, *arguments):
        return self.a


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"solver": "br-fedbin"}, ValueError, "br-fedbi"),
        ({"f": 1}, ValueError, "n=2.*f=1"),
        ({"rounds": -1}, ValueError, "rounds"),
        ({"step": (0.1, 0.1)}, TypeError, "step"),
        ({"step": -1}, ValueError, "step of x"),
        ({"momentum": 1}, ValueError, "momentum"),
        ({"batch": 0}, ValueError, "batch"),
        ({"seed": -1}, ValueError, "seed"),
        ({"timing": {"median": 1}}, TypeError, "byzopt.Timing"),
        ({"timing": byzopt.Timing(median=-1)}, ValueError, "median"),
        ({"timing": byzopt.Timing(sigma="1")}, TypeError, "sigma"),
        ({"timing": byzopt.Timing(quorum=3)}, ValueError, "quorum"),
        ({"timing": byzopt.Timing(stragglers=-1)}, ValueError, "stragglers"),
        ({"timing": byzopt.Timing(local_steps=[2**16])}, ValueError, "local_steps"),
        ({"attack": "far", "attackers": [2]}, ValueError, "no client 2"),
        ({"attack": "far", "attackers": 2}, ValueError, "can attack"),
        ({"attack": "label-flip", "attackers": 1}, ValueError, "flip_labels"),
        ({"oracles": [object()]}, TypeError, "oracle 0"),
        ({"oracles": [Answering(1)]}, TypeError, "upper must return a dict"),
    ],
)
def test_bad_input_names_its_cause(changes, error, words):
    with pytest.raises(error, match=words):
        solve(**changes)


def test_a_derivative_of_the_wrong_size():
    class Long(Scalar):
        def upper(self, *arguments):
            return super().upper(*arguments) | {"gradient_x": [0, 0]}

    with pytest.raises(ValueError, match="`gradient_x` of upper has 2 values, not 1"):
        solve([Long(1)])
