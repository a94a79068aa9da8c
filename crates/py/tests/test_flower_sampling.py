"""Which nodes a round draws, and how many attackers it tolerates among them."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ridge import task

import byzopt

pytest.importorskip("flwr")

from flwr.app import ConfigRecord, Message
from flwr.serverapp.strategy import FedAdam, FedAvg
from local_grid import LocalGrid, silent
from regression import error, honest, hostile, record, start
from ridge.client import train
from test_flower_bilevel import SETTINGS, negating
from test_flower_subclasses import Own, messages

from byzopt.flower import BilevelStrategy, Robust, RobustStrategy, pack


def own(f, rule="cwtm", **options):
    return RobustStrategy(rule, f, **{"fraction_evaluate": 0} | options)


def wrapped(f, rule="cwtm", **options):
    inner = FedAvg(fraction_train=options.pop("fraction_train"), fraction_evaluate=0)
    return Robust(inner, rule, f, **options)


def run(strategy, handlers, rounds):
    return strategy.start(LocalGrid(handlers), record(start()), rounds)


def echo(message, context):
    return Message(message.content, reply_to=message)


def draws(strategy, nodes=40, rounds=3):
    run(strategy, [echo] * nodes, rounds)
    return [one.used for one in strategy.history]


@pytest.mark.parametrize(
    ("make", "options", "least", "most"),
    [(own, {}, 0, 0.02), (wrapped, {}, 0, 0.02), (own, {"spare_nodes": 0}, 0.5, 0.8)],
)
def test_ordinary_dropout_skips_no_rounds(make, options, least, most):
    def unreliable(message, context):
        return None if luck.random() < 0.05 else echo(message, context)

    luck, strategy = random.Random(0), make(10, fraction_train=0.1, sample_seed=0, **options)
    run(strategy, [unreliable] * 100, 200)
    assert least <= np.mean([one.skipped is not None for one in strategy.history]) < most
    assert 0.04 < np.mean([len(one.missing) for one in strategy.history]) / 26 < 0.07


@pytest.mark.parametrize(("rule", "drawn"), [("cwtm", 7), ("bulyan", 13)])
def test_silent_attackers_cannot_stop_a_round(rule, drawn):
    strategy = own(2, rule, fraction_train=0.1, fraction_evaluate=0.1, sample_seed=0)
    result = run(strategy, [honest] * 12 + [silent] * 2, 20)
    assert {len(one.used + one.missing) for one in strategy.history} == {drawn}
    assert any(len(one.missing) == 2 for one in strategy.history)
    assert len(result.train_metrics_clientapp) == len(result.evaluate_metrics_clientapp) == 20


@pytest.mark.parametrize("make", [own, wrapped])
def test_a_thousand_nodes_train_on_samples_of_a_hundred(make):
    strategy = make(100, "nnm+cwtm", fraction_train=0.1, risk=1e-3, sample_seed=1)
    assert error(run(strategy, [hostile] * 100 + [honest] * 900, 20).arrays) < 0.02
    tolerance = byzopt.sample_tolerance(1000, 100, 100, 20, 1e-3)
    for one in strategy.history:
        assert (len(one.used), one.f) == (100, tolerance)
        assert one.kappa == byzopt.kappa("nnm+cwtm", 100, tolerance).kappa
        assert 0 < sum(node > 800 for node in one.used) <= tolerance


def test_the_tolerance_is_of_the_number_drawn_with_its_spares():
    strategy = own(30, fraction_train=0.01, risk=1e-3)
    [size] = set(map(len, draws(strategy, nodes=300)))

    def tolerance(size):
        return byzopt.sample_tolerance(300, 30, size, 3, 1e-3)

    assert strategy.history[0].f == tolerance(size) and size == 3 * tolerance(size) + 1
    assert size - 1 < 3 * tolerance(size - 1) + 1


def test_the_tolerance_is_passed_about_as_often_as_the_risk_allows():
    """With one round, the chance that 10 of 40 nodes hold over 2 of 6 attackers is 0.153."""
    exceeded = []
    for seed in range(300):
        strategy = own(6, fraction_train=0.25, risk=0.16, sample_seed=seed)
        [drawn] = draws(strategy, rounds=1)
        assert (len(drawn), strategy.history[0].f) == (10, 2)
        exceeded.append(sum(node > 894 for node in drawn) > 2)
    assert 0.1 < np.mean(exceeded) < 0.21


def test_the_trusted_node_is_no_part_of_the_chance():
    strategy = own(20, fraction_train=0.5, risk=0.01, trusted_node=900)
    assert all(one[0] == 900 for one in draws(strategy, nodes=100))
    assert strategy.history[0].f == byzopt.sample_tolerance(99, 20, 49, 3, 0.01)


def test_a_run_of_unknown_length_shares_out_the_risk():
    strategy, grid = own(100, fraction_train=0.1, risk=1e-3), LocalGrid([echo] * 1000)
    for number in range(1, 9):
        requests = strategy.configure_train(number, record(start()), ConfigRecord(), grid)
        strategy.aggregate_train(number, grid.send_and_receive(requests))
    expected = [byzopt.sample_tolerance(1000, 100, 100, k * (k + 1), 1e-3) for k in range(1, 9)]
    assert [one.f for one in strategy.history] == expected and expected[0] < expected[-1]


def test_nodes_that_a_subclass_chooses_may_all_be_hostile():
    class Adding(RobustStrategy):
        def configure_train(self, server_round, arrays, config, grid):
            drawn = super().configure_train(server_round, arrays, config, grid)
            nodes = {one.metadata.dst_node_id for one in drawn}
            others = (
                one for one in messages(grid, arrays) if one.metadata.dst_node_id not in nodes
            )
            return [*drawn, next(others), next(others)]

    options = {"fraction_train": 0.3, "fraction_evaluate": 0, "risk": 0.01}
    adding, choosing = Adding("cwtm", 20, **options), Own("cwtm", 20, **options)
    draws(adding, 200), draws(choosing, 200)
    assert adding.history[0].f == byzopt.sample_tolerance(200, 20, 60, 3, 0.01) + 2
    assert choosing.history[0].f == 20


@pytest.mark.parametrize("make", [own, wrapped])
@pytest.mark.parametrize(
    ("options", "seeds", "same"),
    [
        ({}, (1, 1), True),
        ({}, (1, 2), False),
        ({"risk": 0.1}, (1, 1), False),
        ({"risk": 0.1, "sample_seed": 5}, (1, 2), True),
    ],
)
def test_what_fixes_the_draw(make, options, seeds, same):
    runs = []
    for seed in seeds:
        random.seed(seed)
        runs.append(draws(make(2, fraction_train=0.3, **options)))
    assert (runs[0] == runs[1]) == same and runs[0][0] != runs[0][1]


def test_a_solver_takes_a_risk():
    strategy = BilevelStrategy(**SETTINGS | {"f": 8}, fraction_train=0.3, risk=0.1, sample_seed=0)
    strategy.start(LocalGrid([train] * 72 + [negating] * 8), pack(task.X, task.Y), 2)
    f = byzopt.sample_tolerance(80, 8, 24, 2, 0.1)
    assert_allclose([one.kappa for one in strategy.history], [f / (24 - 2 * f)] * 2)


@pytest.mark.parametrize("strategy", [RobustStrategy("cwtm", 1), Robust(FedAdam(), "cwtm", 1)])
def test_requests_expire_with_their_round(strategy):
    def noting(message, context):
        lives.add((message.metadata.message_type, message.metadata.ttl))
        return honest(message, context)

    lives = set()
    strategy.start(LocalGrid([noting] * 3), record(start()), 1, timeout=30)
    assert lives == {("train", 35), ("evaluate", 35)}


@pytest.mark.parametrize(
    ("name", "value"),
    [("risk", 0), ("risk", 1), ("risk", np.nan), ("spare_nodes", -1), ("sample_seed", "a")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        own(1, **{name: value})
