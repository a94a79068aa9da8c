"""Subclasses and loops that build, filter or change what a strategy sends and returns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ridge import task

pytest.importorskip("flwr")

from flwr.app import Array, ArrayRecord, ConfigRecord, Message, RecordDict
from flwr.serverapp.strategy import FedAdam
from local_grid import LocalGrid, silent
from ridge.client import train
from test_flower_bilevel import SETTINGS, assert_simulated
from test_flower_robust import model, node

from byzopt.flower import BilevelStrategy, RobustStrategy, pack

CLIP = "clip(radius=7)+cwmed"
# A model has 7 floats, so an update of length 7 moves each by this much.
CLIPPED = np.sqrt(7)


def messages(grid, arrays, kind="train", key="arrays"):
    for one in grid.get_node_ids():
        yield Message(RecordDict({key: arrays}), dst_node_id=one, message_type=kind)


class OwnMessages:
    def configure_train(self, number, weights, config, grid):
        return messages(grid, weights)


class Own(OwnMessages, RobustStrategy):
    pass


def run(strategy, handlers, start=100, rounds=1):
    return strategy.start(LocalGrid(handlers), model(start), rounds).arrays["s"].numpy()


def test_own_messages_have_their_updates_clipped_and_not_the_model():
    nodes = [node(100.1), node(100.2), node(100.3)]
    assert_allclose(run(Own("clip+cwtm", 1), nodes), 100.2, rtol=1e-6)
    assert_allclose(run(Own(CLIP, 1), [node(200)] * 3, rounds=3), 100 + 3 * CLIPPED, rtol=1e-6)


def test_a_loop_of_ones_own_drives_a_subclass():
    strategy, grid = Own(CLIP, 1), LocalGrid([node(200)] * 3)
    sent = strategy.configure_train(number=1, weights=model(100), config=ConfigRecord(), grid=grid)
    arrays, _ = strategy.aggregate_train(1, grid.send_and_receive(sent))
    assert_allclose(arrays["s"].numpy(), 100 + CLIPPED, rtol=1e-6)


def test_the_model_of_an_earlier_round_is_not_used():
    class Later(RobustStrategy):
        def configure_train(self, server_round, arrays, config, grid):
            if server_round == 1:
                return super().configure_train(server_round, arrays, config, grid)
            return messages(grid, arrays)

    assert_allclose(run(Later(CLIP, 1), [node(200)] * 3, rounds=3), 100 + 3 * CLIPPED, rtol=1e-6)


def test_replies_to_unknown_messages_are_clipped_around_their_median():
    strategy, grid = RobustStrategy(CLIP, 1), LocalGrid([node(100.1), node(100.2), node(900)])
    strategy.start(grid, model(-500), 1)
    arrays, _ = strategy.aggregate_train(2, grid.send_and_receive(messages(grid, model(100))))
    assert_allclose(arrays["s"].numpy(), 100.2, rtol=1e-6)


def test_a_model_that_the_nodes_initialise_is_not_clipped():
    grid = LocalGrid([node(100.1), node(100.2), node(900)])
    result = RobustStrategy(CLIP, 1).start(grid, ArrayRecord(), 1)
    assert_allclose(result.arrays["s"].numpy(), 100.2, rtol=1e-6)


@pytest.mark.parametrize(
    ("sent", "origin"),
    [
        (model(150), 150),
        (model(150, s=Array(np.float16([150]).reshape(())), n=None), 150),
        (ArrayRecord({"packed": Array("uint8", (1,), "zip", b"?")}), 100),
    ],
)
def test_differences_are_from_what_was_sent_or_else_from_what_was_given(sent, origin):
    class Other(RobustStrategy):
        def configure_train(self, server_round, arrays, config, grid):
            return messages(grid, sent, key="weights")

    moved = run(Other(CLIP, 1), [node(200)] * 3)
    assert moved.dtype == np.float32
    assert_allclose(moved, origin + CLIPPED, rtol=1e-6)


@pytest.mark.parametrize(("rule", "expected"), [("cwtm", 200), (CLIP, 107)])
def test_own_messages_may_be_answered_with_part_of_the_model(rule, expected):
    assert run(Own(rule, 1), [node(200, w=None)] * 3) == expected


def test_a_node_counts_once_and_is_missed_under_own_messages():
    def impostor(message, context):
        replies = [node(100)(message, context) for _ in range(3)]
        for name, reply in zip((5, 6, 7), replies, strict=True):
            reply.metadata.__dict__["_src_node_id"] = name
        return replies

    class Evaluating(Own):
        def configure_evaluate(self, server_round, arrays, config, grid):
            return messages(grid, arrays, "evaluate")

    strategy = Evaluating("cwtm", 1)
    result = strategy.start(LocalGrid([node(1), node(2), impostor, silent]), model(0), 1)
    assert result.arrays["s"].numpy() == 2 and strategy.history[0].missing == [897]
    assert result.evaluate_metrics_clientapp[1] == {"loss": 2}


def test_a_subclass_may_take_messages_away_and_add_some():
    class Swapping(RobustStrategy):
        def configure_train(self, server_round, arrays, config, grid):
            sampled = super().configure_train(server_round, arrays, config, grid)
            kept = [one for one in sampled if one.metadata.dst_node_id != 900]
            nodes = {900, *(one.metadata.dst_node_id for one in kept)}
            return kept + [m for m in messages(grid, arrays) if m.metadata.dst_node_id not in nodes]

    strategy = Swapping("cwtm", 1, fraction_train=0.1, trusted_node=899)
    assert run(strategy, [node(50), *map(node, (1, 2, 3, 7, 90))]) == 4
    assert (len(strategy.history[0].used), strategy.history[0].missing) == (5, [])


def test_a_class_in_which_flowers_average_hides_the_rule_is_refused():
    with pytest.raises(TypeError, match="from Flower's FedAdam"):
        type("Both", (FedAdam, RobustStrategy), {})


def test_a_solver_runs_on_own_messages():
    class OwnSolver(OwnMessages, BilevelStrategy):
        pass

    result = OwnSolver(**SETTINGS).start(LocalGrid([train] * 3), pack(task.X, task.Y), 4)
    assert_simulated(result, 3, 4)


class Changing(BilevelStrategy):
    def change(self, name, values):
        return values

    def aggregate_train(self, server_round, replies):
        arrays, metrics = super().aggregate_train(server_round, replies)
        changed = {name: Array(self.change(name, one.numpy())) for name, one in arrays.items()}
        return ArrayRecord(changed), metrics


@pytest.mark.parametrize(("solver", "exchanges"), [("br-fedbim", 1), ("bilantine(terms=2)", 5)])
def test_a_solver_goes_on_from_a_copy_of_its_arrays(solver, exchanges):
    strategy = Changing(**SETTINGS | {"solver": solver})
    result = strategy.start(LocalGrid([train] * 3), pack(task.X, task.Y), 3 * exchanges)
    assert_simulated(result, 3, 3, solver=solver)


def test_a_solver_whose_x_is_put_back_runs_as_with_no_step_for_x():
    class Fixed(Changing):
        def change(self, name, values):
            return task.X if name == "x" else values

    result = Fixed(**SETTINGS).start(LocalGrid([train] * 3), pack(task.X, task.Y), 5)
    assert_simulated(result, 3, 5, step=(0, 0.2, 0.2))
