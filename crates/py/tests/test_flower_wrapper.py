"""Robust around Flower's strategies and around users' subclasses of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("flwr")

from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord, RecordDict
from flwr.server import strategy as legacy
from flwr.serverapp import strategy as flower
from local_grid import LocalGrid, raising, silent
from regression import error, flat, honest, hostile, record, reply, start
from test_flower_robust import FAULTS, model, node

from byzopt.flower import BilevelStrategy, Robust, RobustStrategy


class Decaying(flower.FedAdagrad):
    """As users write them: it changes the config, and looks at what its base class returns."""

    def configure_train(self, server_round, arrays, config, grid):
        config["proximal-mu"] = 1 / server_round
        return super().configure_train(server_round, arrays, config, grid)

    def aggregate_train(self, server_round, replies):
        self.last = super().aggregate_train(server_round, replies)
        self.eta *= 0.99
        return self.last


class Plain(flower.strategy.Strategy):
    """With nothing of FedAvg."""

    def configure_train(self, server_round, arrays, config, grid):
        content = RecordDict({"arrays": arrays, "config": config})
        return (Message(content, one, "train") for one in grid.get_node_ids())

    def aggregate_train(self, server_round, replies):
        models = [one.content["arrays"].to_numpy_ndarrays() for one in replies]
        return record([np.mean(layers, axis=0) for layers in zip(*models, strict=True)]), None

    def configure_evaluate(self, server_round, arrays, config, grid):
        return []

    def aggregate_evaluate(self, server_round, replies):
        return None

    def summary(self):
        pass


STRATEGIES = {
    "FedAvg": flower.FedAvg,
    "FedAvgM": lambda: flower.FedAvgM(server_learning_rate=0.7, server_momentum=0.5),
    "FedProx": lambda: flower.FedProx(proximal_mu=2.0),
    "FedAdam": lambda: flower.FedAdam(eta=0.2, beta_1=0.5),
    "FedYogi": lambda: flower.FedYogi(eta=0.1, beta_1=0.5),
    "FedAdagrad": lambda: flower.FedAdagrad(eta=0.5),
    "subclass": lambda: Decaying(eta=0.5),
    "from nothing": Plain,
}


def train(strategy, handlers, rounds):
    return strategy.start(LocalGrid(handlers), record(start()), rounds)


@pytest.mark.parametrize("name", STRATEGIES)
def test_the_mean_gives_the_parameters_of_the_inner_strategy(name):
    alone = train(STRATEGIES[name](), [honest] * 5, 6).arrays
    wrapped = train(Robust(STRATEGIES[name](), "mean", 0), [honest] * 5, 6).arrays
    assert_allclose(flat(wrapped), flat(alone), rtol=1e-12)
    assert list(wrapped) == list(alone) and flat(alone).all()


@pytest.mark.parametrize("name", STRATEGIES)
def test_it_converges_under_an_attack_that_stops_the_inner_strategy(name):
    nodes = [honest] * 5 + [hostile] * 2
    assert error(train(STRATEGIES[name](), nodes, 40).arrays) > 2
    assert error(train(Robust(STRATEGIES[name](), "nnm+cwtm", 2), nodes, 40).arrays) < 0.05


@pytest.mark.parametrize("fault", [*FAULTS.values(), silent, raising])
def test_the_inner_strategy_never_meets_a_bad_reply(fault):
    def result(*handlers):
        strategy = Robust(flower.FedAdam(), "cwmed", 1)
        return strategy.start(LocalGrid([node(1), node(2), node(4), *handlers]), model(0), 1).arrays

    assert_allclose(flat(result(fault)), flat(result()), rtol=1e-6)


def test_a_skipped_round_leaves_the_optimiser_alone():
    strategy = Robust(flower.FedAdam(), "cwtm", 1)
    assert not flat(train(strategy, [honest, honest, silent], 2).arrays).any()
    assert strategy.strategy.m_t is None and strategy.history[1].skipped


def test_a_step_that_overflows_skips_the_round():
    strategy = Robust(flower.FedAvgM(server_learning_rate=100.0), "mean", 0)
    result = strategy.start(LocalGrid([node(1, s=Array(np.array(3e37, "f")))] * 2), model(0), 2)
    assert result.arrays["s"].numpy() == 0 and "overflowed in 's'" in strategy.history[0].skipped


def test_metrics_are_medians_unless_the_inner_strategy_has_a_function():
    def greatest(contents, key):
        return MetricRecord({"loss": max(one["metrics"]["loss"] for one in contents)})

    nodes = [node(1), node(2), node(9, {"num-examples": 10**9})]
    inner = Decaying(evaluate_metrics_aggr_fn=greatest)
    result = Robust(inner, "cwtm", 1).start(LocalGrid(nodes), model(0), 1)
    assert result.train_metrics_clientapp[1] == inner.last[1] == {"loss": 2}
    assert result.evaluate_metrics_clientapp[1] == {"loss": 9}
    assert inner.evaluate_metrics_aggr_fn is greatest


def test_the_one_reply_has_the_names_that_the_nodes_use():
    def renaming(message, context):
        content = node(3)(message, context).content
        renamed = RecordDict({"weights": content["arrays"], "numbers": content["metrics"]})
        return Message(renamed, reply_to=message)

    class Reading(flower.FedAvg):
        def aggregate_train(self, server_round, replies):
            [one] = replies
            return one.content["weights"], one.content["numbers"]

    grid = LocalGrid([node(3), renaming, renaming])
    result = Robust(Reading(), "cwtm", 1).start(grid, model(0), 1)
    assert result.arrays["s"].numpy() == result.train_metrics_clientapp[1]["loss"] == 3


def test_the_inner_strategys_options_count_and_may_change():
    def change(number, arrays):
        if number == 1:
            inner.fraction_train = 0.5
        if number == 2:
            strategy.fraction_train = 0.3

    inner = flower.FedAvg(fraction_train=0.25, min_available_nodes=20)
    strategy = Robust(inner, "cwtm", 1)
    strategy.start(LocalGrid([node(1)] * 20), model(0), 3, evaluate_fn=change)
    assert [len(one.used) for one in strategy.history] == [5, 10, 6]
    assert (inner.fraction_train, inner.min_available_nodes) == (0.5, 20)


def test_a_fraction_that_a_subclass_sets_counts_from_the_next_round():
    class Growing(flower.FedAvg):
        def configure_train(self, server_round, arrays, config, grid):
            self.fraction_train = server_round / 4
            return super().configure_train(server_round, arrays, config, grid)

    strategy = Robust(Growing(fraction_train=0.1), "cwtm", 1)
    strategy.start(LocalGrid([node(1)] * 20), model(0), 3)
    assert [len(one.used) for one in strategy.history] == [4, 5, 10]


def test_a_loop_of_the_inner_strategy_runs_with_the_rule():
    class Looping(flower.FedAvg):
        def start(self, grid, initial_arrays, num_rounds, note):
            self.note = note
            return super().start(grid, initial_arrays, num_rounds)

        def aggregate_train(self, server_round, replies):
            self.replies = len(replies)
            return super().aggregate_train(server_round, replies)

    inner = Looping()
    strategy = Robust(inner, "cwtm", 1)
    result = strategy.start(LocalGrid([node(1), node(2), node(90)]), model(0), 2, note="ran")
    assert result.arrays["s"].numpy() == 2 and (inner.note, inner.replies) == ("ran", 1)
    assert len(strategy.history) == 2 and "aggregate_train" not in vars(inner)
    with pytest.raises(ValueError, match="start of its own"):
        Robust(inner, "cwtm", 1, checkpoint="unused")


def test_a_loop_that_goes_around_the_rule_is_reported(caplog):
    class Averaging(flower.FedAvg):
        def start(self, grid, arrays):
            requests = self.configure_train(1, arrays, ConfigRecord(), grid)
            return super().aggregate_train(1, grid.send_and_receive(requests))

    Robust(Averaging(), "cwtm", 1).start(LocalGrid([node(1)] * 3), model(0))
    assert "the rule protected no round" in caplog.text


def test_a_loop_of_ones_own_drives_it():
    strategy, arrays = Robust(flower.FedAdam(), "cwtm", 1), record(start())
    grid = LocalGrid([honest] * 4 + [hostile])
    for number in (1, 2, 3):
        requests = strategy.configure_train(number, arrays, ConfigRecord(), grid)
        arrays, _ = strategy.aggregate_train(number, grid.send_and_receive(requests))
    expected = train(Robust(flower.FedAdam(), "cwtm", 1), [honest] * 4 + [hostile], 3)
    assert arrays == expected.arrays


@pytest.mark.parametrize("name", ["FedAvg", "FedAvgM", "FedAdam"])
def test_an_array_that_the_nodes_stop_sending_keeps_its_value(name):
    def freezing(message, context):
        answer = honest(message, context)
        if message.content["config"]["server-round"] > 2:
            del answer.content["arrays"]["w"]
        return answer

    early = train(Robust(STRATEGIES[name](), "cwtm", 1), [freezing] * 3 + [hostile], 2).arrays
    late = train(Robust(STRATEGIES[name](), "cwtm", 1), [freezing] * 3 + [hostile], 5).arrays
    assert_array_equal(late["w"].numpy(), early["w"].numpy())
    assert late["b"].numpy() != early["b"].numpy()


def test_the_nodes_may_initialise_the_model():
    def initialising(message, context):
        return reply(message, record(start()))

    strategy = Robust(flower.FedAvgM(), "cwtm", 1)
    assert list(strategy.start(LocalGrid([initialising] * 3), ArrayRecord(), 2).arrays) == [
        "w",
        "b",
    ]


@pytest.mark.parametrize(
    ("inner", "words"),
    [
        (flower.FedAdam, "such as FedAdam()"),
        (flower.Krum(), "a rule of its own"),
        (flower.FedMedian(), "a rule of its own"),
        (legacy.FedTrimmedAvg(), "a rule of its own"),
        (RobustStrategy("cwtm", 1), "a rule of its own"),
        (flower.QFedAvg(0.1), "does not step from a mean"),
        (flower.FedXgbBagging(), "does not step from a mean"),
    ],
)
def test_what_cannot_be_wrapped_is_refused(inner, words):
    with pytest.raises(TypeError, match=words):
        Robust(inner, "cwtm", 1)


class OwnMean(flower.FedAvg):
    def aggregate_train(self, server_round, replies):
        return super().aggregate_train(server_round, replies)


@pytest.mark.parametrize("ours", [RobustStrategy, Robust, BilevelStrategy])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "theirs",
    [flower.FedAdam, flower.FedAvgM, flower.FedProx, Decaying, OwnMean, legacy.FedAvg],
)
def test_a_class_that_would_lose_the_rule_or_the_other_strategy_is_refused(ours, theirs, order):
    with pytest.raises(TypeError, match=r"Robust\(FedAdam\(\), rule, f\)"):
        type("Both", (ours, theirs)[::order], {})


def test_a_class_in_which_the_rule_only_replaces_flowers_works():
    both = type("Both", (RobustStrategy, flower.FedAvg), {})("cwtm", 1)
    result = both.start(LocalGrid([node(1), node(2), node(90)]), model(0), 1)
    assert result.arrays["s"].numpy() == 2
