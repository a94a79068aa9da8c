"""A server that stops goes on as if it had not."""

import pickle
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ridge import task

pytest.importorskip("flwr")

from flwr.app import ConfigRecord, MetricRecord
from flwr.serverapp import strategy as flower
from local_grid import LocalGrid
from regression import attack, error, flat, honest, hostile, record, run_legacy, start
from ridge.client import train
from test_flower_bilevel import SETTINGS, assert_simulated
from test_flower_legacy import clients, make
from test_flower_wrapper import STRATEGIES

from byzopt.flower import BilevelStrategy, Robust, RobustStrategy, pack

# It has a memory, and draws anew in each round.
RULE = "bucket+cclip(radius=0.2)"
OPTIONS = {"risk": 0.1, "sample_seed": 1, "rule_seed": 2, "fraction_train": 0.6}
MAKERS = {
    name: lambda make=make, **more: Robust(make(), RULE, 1, **OPTIONS | more)
    for name, make in STRATEGIES.items()
}
MAKERS["own"] = lambda **more: RobustStrategy(RULE, 1, **OPTIONS | more)


class SendingGrid(LocalGrid):
    """Takes each request's id as Flower's grid does, which leaves views in its arrays."""

    def send_and_receive(self, messages, *, timeout=None):
        assert all(one.object_id for one in messages)
        return super().send_and_receive(messages, timeout=timeout)


def grid():
    return SendingGrid([honest] * 11 + [hostile])


def run(strategy, rounds=6, crash=None, arrays=None):
    def evaluate(number, arrays):
        if number == 2:
            strategy.exclude(900)
        if number == crash:
            raise KeyboardInterrupt
        return MetricRecord({"error": float(error(arrays))})

    return strategy.start(grid(), arrays or record(start()), rounds, evaluate_fn=evaluate)


@pytest.mark.parametrize("name", MAKERS)
def test_a_checkpoint_gives_the_run_that_did_not_stop(name, tmp_path):
    path, steady = tmp_path / "new folder" / "state", MAKERS[name]()
    expected = run(steady)
    for crash in (1, 4):
        with pytest.raises(KeyboardInterrupt):
            run(MAKERS[name](checkpoint=path), crash=crash)
    restarted = MAKERS[name](checkpoint=path, rule_seed=None)
    assert run(restarted) == expected and restarted.history == steady.history
    assert list(path.parent.iterdir()) == [path]


def test_a_finished_run_asks_no_node_and_can_be_lengthened(tmp_path):
    def strategy():
        return Robust(flower.FedAdam(), "cwtm", 1, checkpoint=tmp_path / "state")

    first = run(strategy(), 3)
    assert strategy().start(None, record(start()), 3) == first
    assert run(strategy(), 6) == run(Robust(flower.FedAdam(), "cwtm", 1), 6)


@pytest.mark.parametrize("name", MAKERS)
def test_a_pickle_beside_the_model_goes_on_too(name):
    def strategy():
        return MAKERS[name](risk=None)

    first, steady = strategy(), strategy()
    arrays, expected = run(first, 3).arrays, run(steady, 6).arrays
    second = pickle.loads(pickle.dumps(first))
    assert_array_equal(flat(run(second, 3, arrays=arrays).arrays), flat(expected))
    assert [one.used for one in second.history] == [one.used for one in steady.history]


@pytest.mark.parametrize("name", ["FedAvg", "FedAvgM", "FedAdam", "subclass"])
def test_a_legacy_server_goes_on(name, tmp_path):
    def strategy(**options):
        inner = make(name, evaluate_fn=lambda number, arrays, config: (error(arrays), {}))
        return Robust(inner, RULE, 1, **OPTIONS | options)

    steady, restarted = strategy(), strategy(checkpoint=tmp_path / "state")
    expected, history = run_legacy(steady, clients(11, attack), 6)
    run_legacy(strategy(checkpoint=tmp_path / "state"), clients(11, attack), 4)
    arrays, rest = run_legacy(restarted, clients(11, attack), 6)
    assert_array_equal(flat(arrays), flat(expected))
    assert rest.losses_centralized == history.losses_centralized[5:]
    assert restarted.history == steady.history


@pytest.mark.parametrize(("solver", "exchanges"), [("br-fedbim", 1), ("bilantine(terms=2)", 5)])
@pytest.mark.parametrize("pickled", [False, True])
def test_a_solver_goes_on(pickled, solver, exchanges, tmp_path):
    changes = {"solver": solver, "rule": RULE, "rule_seed": 3}
    settings = SETTINGS | changes | ({} if pickled else {"checkpoint": tmp_path / "state"})
    nodes, first, rounds = SendingGrid([train] * 6), BilevelStrategy(**settings), 4 * exchanges
    arrays = first.start(nodes, pack(task.X, task.Y), 3).arrays
    if pickled:
        result = pickle.loads(pickle.dumps(first)).start(nodes, arrays, rounds - 3)
    else:
        second = BilevelStrategy(**settings | {"rule_seed": None})
        result = second.start(nodes, pack(task.X, task.Y), rounds)
    assert_simulated(result, 6, 4, **changes)


def test_the_settings_are_those_of_the_new_code(tmp_path, caplog):
    run(Robust(flower.FedAdam(eta=0.1), "cwtm", 3, checkpoint=tmp_path / "state"), 2)
    strategy = Robust(flower.FedAdam(eta=0.5), "gm", 1, checkpoint=tmp_path / "state")
    run(strategy, 3)
    assert (strategy.strategy.eta, [one.f for one in strategy.history]) == (0.5, [3, 3, 1])
    assert "gm with f=1, in place of cwtm with f=3" in caplog.text


def test_an_attribute_that_cannot_be_saved_is_named_once(tmp_path, caplog):
    inner = flower.FedAdam(train_metrics_aggr_fn=lambda contents, key: MetricRecord())
    inner.lock = threading.Lock()
    run(Robust(inner, "cwtm", 1, checkpoint=tmp_path / "state"), 2)
    assert caplog.text.count("cannot be pickled") == 1 and "FedAdam.lock" in caplog.text


def test_the_checkpoint_of_another_strategy_or_model_is_refused(tmp_path):
    def adam():
        return Robust(flower.FedAdam(), "cwtm", 1, checkpoint=tmp_path / "state")

    run(adam(), 1)
    with pytest.raises(ValueError, match=r"of Robust\(FedAdam\(\)\), not of Robust\(FedYogi"):
        run(Robust(flower.FedYogi(), "cwtm", 1, checkpoint=tmp_path / "state"))
    for other in (
        record([np.zeros(4), np.zeros(1)]),
        record(start(), "xy"),
        record([*start(), 1], "wbc"),
    ):
        with pytest.raises(ValueError, match="another model"):
            run(adam(), arrays=other)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
        lambda data: pickle.dumps({}),
    ],
)
def test_a_damaged_checkpoint_is_named_and_kept(damage, tmp_path):
    path = tmp_path / "state"
    run(RobustStrategy("cwtm", 1, checkpoint=path), 2)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(ValueError, match="cannot be opened as a strategy's checkpoint"):
        run(RobustStrategy("cwtm", 1, checkpoint=path))
    assert path.read_bytes() == damaged


def test_a_loop_that_would_write_no_checkpoint_is_refused(tmp_path):
    strategy = RobustStrategy("cwtm", 1, checkpoint=tmp_path / "state")
    with pytest.raises(ValueError, match="own start"):
        strategy.configure_train(1, record(start()), ConfigRecord(), grid())


def test_a_stored_checkpoint_opens(tmp_path):
    """The file is from a run of MAKERS["FedAdam"] that stopped in round 4."""
    shutil.copy(
        Path(__file__).parent / "fixtures" / "strategy-checkpoint-1.zip", tmp_path / "state"
    )
    restarted = MAKERS["FedAdam"](checkpoint=tmp_path / "state")
    stored = restarted.start(None, record(start()), 3)
    assert len(restarted.history) == 3 and list(stored.evaluate_metrics_serverapp) == [0, 1, 2, 3]
    assert_allclose(flat(run(restarted).arrays), flat(run(MAKERS["FedAdam"]()).arrays), rtol=1e-9)
