"""Settings that change after a strategy is made."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ridge import task

import byzopt

pytest.importorskip("flwr")

from local_grid import LocalGrid, PollingGrid
from ridge.client import train
from test_flower_bilevel import SETTINGS, assert_simulated, negating
from test_flower_robust import model, node
from test_flower_runs import scalar_node

from byzopt.flower import BilevelStrategy, RobustStrategy, pack

ATTACKED = [node(1)] * 5 + [node(-50)] * 4


def one_round(strategy, handlers, start=0):
    return strategy.start(LocalGrid(handlers), model(start), num_rounds=1).arrays["s"].numpy()


def set_f(strategy):
    strategy.f = 4


def set_the_aggregators_f(strategy):
    strategy.aggregator.f = 4


def unpickle_an_aggregator(strategy):
    strategy.aggregator = pickle.loads(pickle.dumps(byzopt.Aggregator("cwtm", 4)))


@pytest.mark.parametrize("change", [set_f, set_the_aggregators_f, unpickle_an_aggregator])
def test_a_new_f_decides_the_sample_the_result_and_kappa(change):
    strategy = RobustStrategy("cwtm", 1, fraction_train=0.1)
    change(strategy)
    assert one_round(strategy, ATTACKED) == 1
    assert len(strategy.history[0].used) == 9 and strategy.history[0].kappa == 4 / (9 - 8)
    assert strategy.f == 4 and strategy.min_evaluate_nodes == 9


def test_a_new_f_holds_when_every_node_takes_part():
    strategy = RobustStrategy("cwtm", 1)
    strategy.f = 4
    assert one_round(strategy, ATTACKED) == 1


def test_an_aggregator_with_a_lower_f_is_announced_and_gives_its_own_kappa(caplog):
    strategy = RobustStrategy("cwtm", 4, connect_timeout=0)
    strategy.aggregator = byzopt.Aggregator("cwtm", 1)
    assert one_round(strategy, [node(value) for value in (1, 2, 3, 7, 90)]) == 4
    assert_allclose(strategy.history[0].kappa, 1 / 3)
    assert "cwtm with f=1, in place of cwtm with f=4" in caplog.text


def test_an_aggregator_that_is_not_robust_gives_no_kappa():
    strategy = RobustStrategy("cwtm", 1)
    strategy.aggregator = byzopt.Aggregator("mean", 1)
    assert one_round(strategy, [node(1), node(2), node(6)]) == 3
    assert strategy.history[0].kappa is None and strategy.rule == "mean"


@pytest.mark.parametrize("first", ["mean", "cclip(radius=1)"])
def test_a_new_rule_takes_effect(first):
    strategy = RobustStrategy(first, 4)
    one_round(strategy, ATTACKED)
    strategy.rule = "CWTM"
    assert one_round(strategy, ATTACKED) == 1
    assert (strategy.history[1].kappa, strategy.aggregator.round) == (4, 2)


@pytest.mark.parametrize("name", ["rule", "aggregator"])
def test_a_new_rule_that_clips_shortens_the_update(name):
    strategy, rule = RobustStrategy("cwtm", 1), "clip(radius=7)+cwmed"
    setattr(strategy, name, rule if name == "rule" else byzopt.Aggregator(rule, 1))
    assert_allclose(one_round(strategy, [node(200)] * 3, start=100), 100 + np.sqrt(7), rtol=1e-6)


@pytest.mark.parametrize("bilevel", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("rule", "monna", "trusted_node"),
        ("rule", "median", "median"),
        ("f", -1, "-1"),
        ("f", 0.2, "integer"),
        ("fraction_train", 2, "from 0 to 1"),
        ("connect_timeout", -1, "at least 0"),
    ],
)
def test_a_bad_setting_is_refused_later_too(bilevel, name, value, words):
    strategy = BilevelStrategy(**SETTINGS) if bilevel else RobustStrategy("cwtm", 1)
    with pytest.raises((ValueError, TypeError), match=words):
        setattr(strategy, name, value)
        strategy.start(LocalGrid([train] * 3), pack(task.X, task.Y), num_rounds=1)


def test_a_function_for_metrics_can_be_taken_back():
    strategy = RobustStrategy("cwtm", 1, train_metrics_aggr_fn=lambda contents, key: None)
    strategy.train_metrics_aggr_fn = None
    result = strategy.start(LocalGrid([node(2)] * 3), model(0), num_rounds=1)
    assert result.train_metrics_clientapp[1] == {"loss": 2}


def test_a_stored_strategy_opens_and_follows_its_settings():
    """The file holds RobustStrategy("clip(radius=7)+cwtm", 1, min_train_nodes=4)."""
    stored = Path(__file__).parent / "fixtures" / "strategy-1.pickle"
    strategy = pickle.loads(stored.read_bytes())
    assert (strategy.f, strategy.min_train_nodes) == (1, 4)
    strategy.f = 2
    moved = one_round(strategy, [node(200)] * 3 + [node(0)] * 2, start=100)
    assert_allclose(moved, 100 + np.sqrt(7), rtol=1e-6)


@pytest.mark.parametrize("changes", [{"f": 2}, {"rule": "nnm+gm"}, {"rule": "cclip(radius=0.1)"}])
def test_a_solver_takes_a_new_f_or_rule(changes):
    strategy = BilevelStrategy(**SETTINGS)
    for name, value in changes.items():
        setattr(strategy, name, value)
    result = strategy.start(LocalGrid([train] * 4 + [negating]), pack(task.X, task.Y), 3)
    assert_simulated(result, 5, 3, attack="negate", attackers=1, **changes)
    stated = byzopt.kappa(strategy.rule, 5, strategy.f)
    assert strategy.history[2].kappa == (stated.kappa if stated.guarantee == "at-most" else None)


@pytest.mark.parametrize("solver", ["br-fedbim", "br-fedbip", "fednest", "adbo", "prometheus"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_change_in_mid_run_keeps_the_rest_of_the_run(solver, dtype):
    """Among three nodes and with f=1, cwtm and cwmed are the same function."""
    x, y = task.X.astype(dtype), task.Y.astype(dtype)

    def handler(message, context):
        problem = byzopt.Problem(x, y, [task.Ridge(context.node_config["partition-id"])])
        return byzopt.flower.bilevel_reply(message, context, problem)

    def alternate(number, arrays):
        changing.rule = ["cwtm", "cwmed"][number % 2]

    steady, changing = (BilevelStrategy(**SETTINGS | {"solver": solver}) for _ in range(2))
    expected = steady.start(LocalGrid([handler] * 3), pack(x, y), 25)
    result = changing.start(LocalGrid([handler] * 3), pack(x, y), 25, evaluate_fn=alternate)
    assert result.arrays == expected.arrays and not any(one.skipped for one in changing.history)


def test_a_solvers_kappa_follows_f_and_the_rule_from_round_to_round():
    def change(number, arrays):
        strategy.rule, strategy.f = [("cclip", 1), ("cwtm", 1), ("cwtm", 2), ("mean", 2)][number]

    strategy = BilevelStrategy(**SETTINGS)
    strategy.start(LocalGrid([train] * 5), pack(task.X, task.Y), 3, evaluate_fn=change)
    assert [one.kappa for one in strategy.history] == [None, pytest.approx(1 / 3), 2]


def test_a_solver_takes_a_new_f_between_two_rounds():
    def tolerate_two(number, arrays):
        strategy.f = 2 if number else 1

    # With x = 4 the gradient for y is a·y − 4, so the first step takes y to 0.4 whatever f is.
    strategy = BilevelStrategy("br-fedbi", "cwtm", 1, step=(0, 0.1, 0))
    grid = LocalGrid([scalar_node(a) for a in (1, 1, 1, 1000, 1000)])
    result = strategy.start(grid, pack(4.0, 0.0), 2, evaluate_fn=tolerate_two)
    assert_allclose(result.arrays["y"].numpy(), 0.4 - 0.1 * (0.4 - 4))


def test_replies_count_up_to_the_timeout():
    strategy = RobustStrategy("cwtm", 1)
    grid = PollingGrid([node(1), node(2), node(4), node(8)], seconds=[1, 28, 29.9, 31])
    result = strategy.start(grid, model(0), num_rounds=2, timeout=30)
    assert result.arrays["s"].numpy() == 2 and result.evaluate_metrics_clientapp[2] == {"loss": 2}
    assert [one.missing for one in strategy.history] == [[897], [897]]


def test_a_solver_takes_replies_up_to_the_timeout():
    grid = PollingGrid([train] * 3, seconds=[28] * 3)
    assert_simulated(BilevelStrategy(**SETTINGS).start(grid, pack(task.X, task.Y), 3, 30), 3, 3)
