"""Several runs of a solver on the same nodes, and runs that diverge."""

import numpy as np
import pytest
from ridge import task
from scalar import Scalar

import byzopt

pytest.importorskip("flwr")

from flwr.app import Array, ConfigRecord
from local_grid import LocalGrid
from ridge.client import train
from test_flower_bilevel import FAULTS, SETTINGS, assert_simulated
from test_solve_owners import CLIENTS, OWNERS, Weighted

from byzopt.flower import BilevelStrategy, bilevel_reply, pack

STATEFUL = ["br-fedbim", "br-fedbip(p=0.01)", "adbo", "prometheus"]


def start(grid, rounds, arrays=None, **changes):
    strategy = BilevelStrategy(**SETTINGS | changes)
    return strategy, strategy.start(grid, arrays or pack(task.X, task.Y), rounds)


@pytest.mark.parametrize("solver", STATEFUL)
def test_a_second_strategy_finds_the_nodes_as_new(solver):
    used = LocalGrid([train] * 3)
    start(used, 14, solver=solver, step=0.5)
    expected = start(LocalGrid([train] * 3), 14, solver=solver)[1]
    assert start(used, 14, solver=solver)[1].arrays == expected.arrays


def test_a_small_step_after_a_wild_run_gives_the_result_of_solve():
    grid = LocalGrid([train] * 3)
    start(grid, 10, step=20)
    assert_simulated(start(grid, 10, step=0.1)[1], 3, 10, step=0.1)


def test_a_restart_of_one_strategy_finds_the_nodes_as_new():
    grid = LocalGrid([train] * 3)
    strategy, _ = start(grid, 3)
    assert_simulated(strategy.start(grid, pack(task.X, task.Y), 3), 3, 3)


def test_arrays_that_were_changed_in_place_start_a_new_run():
    grid = LocalGrid([train] * 3)
    strategy, first = start(grid, 3)
    first.arrays.update(pack(task.X, task.Y))
    assert_simulated(strategy.start(grid, first.arrays, 3), 3, 3)


def test_a_run_from_saved_arrays_does_not_depend_on_what_the_nodes_served():
    used = LocalGrid([train] * 3)
    saved = start(used, 3)[1].arrays
    assert start(used, 3, saved)[1].arrays == start(LocalGrid([train] * 3), 3, saved)[1].arrays


def test_a_node_that_misses_the_first_rounds_of_a_run_starts_anew_too():
    def late(message, context):
        return train(message, context) if message.content["config"]["server-round"] > 2 else None

    used, new = (LocalGrid([train] * 3 + [late]) for _ in range(2))
    start(used, 5, step=0.5)
    assert start(used, 5)[1].arrays == start(new, 5)[1].arrays


def test_a_run_goes_on_after_others_had_the_nodes():
    grid = LocalGrid([train] * 3)
    strategy, result = start(grid, 1)
    for _ in range(3):
        for _ in range(3):
            start(grid, 1, step=0.5)
        result = strategy.start(grid, result.arrays, 1)
    assert_simulated(result, 3, 4)
    assert len(grid.nodes[900][1].state.array_records) == 4


def test_a_later_run_may_have_another_size():
    def handler(message, context):
        small = message.content["config"].get("small")
        return scalar_node(1)(message, context) if small else train(message, context)

    grid = LocalGrid([handler] * 3)
    BilevelStrategy(**SETTINGS).start(grid, pack(4.0, 0.0), 2, 9, ConfigRecord({"small": True}))
    assert_simulated(start(grid, 3)[1], 3, 3)


def scalar_node(curvature):
    def handler(message, context):
        return bilevel_reply(message, context, byzopt.Problem(4.0, 0.0, [Scalar(curvature)]))

    return handler


def assert_names_the_step_and_no_node(strategy, step):
    last = strategy.history[-1].skipped
    assert "diverged" in last and f"step, which was up to {step:g} for x" in last
    assert not any(one.dropped or one.reasons for one in strategy.history)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("solver", ["br-fedbi", "br-fedbim", "br-fedbip", "afbo(local=4)"])
@pytest.mark.parametrize("step", [1e8, 1e30, 1e200, 1.7e308])
def test_a_step_that_makes_honest_replies_overflow_is_named(solver, step, caplog):
    strategy, result = start(LocalGrid([train] * 5), 45, solver=solver, step=step)
    assert_names_the_step_and_no_node(strategy, step)
    assert "faulty" not in caplog.text
    assert all(np.isfinite(array.numpy()).all() for array in result.arrays.values())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("curvatures", [(1, 1, 1, 1, 1e60), (1e290, 1e290, 1e290, 1e290, 1e300)])
def test_the_honest_node_that_overflows_first_is_not_dropped(curvatures):
    grid = LocalGrid([scalar_node(curvature) for curvature in curvatures])
    strategy, _ = start(grid, 40, pack(4.0, 0.0), solver="br-fedbi", step=1e10)
    assert_names_the_step_and_no_node(strategy, 1e10)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_malformed_reply_is_named_while_the_run_diverges():
    strategy, _ = start(LocalGrid([train] * 4 + [FAULTS["bilevel_reply"]]), 9, step=1e30)
    assert "step" in strategy.history[-1].skipped
    assert all(one.dropped == [896] for one in strategy.history)


def test_replies_that_are_not_finite_before_any_step_are_faulty():
    def broken(message, context):
        reply = train(message, context)
        reply.content["byzopt.message"]["byzopt.message"] = Array(np.full(18, np.inf))
        return reply

    strategy, _ = start(LocalGrid([train] * 3 + [broken] * 2), 1)
    assert strategy.history[0].skipped == "2 replies are faulty, but f is 1"


def serving(make_problem):
    def handler(message, context):
        return bilevel_reply(message, context, make_problem(context.node_config["partition-id"]))

    return handler


def test_a_node_keeps_its_buffers_between_rounds():
    torch = pytest.importorskip("torch")

    def lower(x, y, rows):
        return (y.train()(rows) - x).square().mean()

    def upper(x, y, rows):
        return (y.eval()(rows) - 1).square().mean()

    x, y = torch.ones(()), torch.nn.BatchNorm1d(1)

    def problem(*clients):
        batches = [[torch.tensor([[0.0], [2.0]]) + client] for client in clients]
        return byzopt.torch.Problem(upper, lower, x, y, list(zip(batches, batches, strict=True)))

    strategy = BilevelStrategy("br-fedbi", "cwtm", 1, 0.1)
    arrays = strategy.start(LocalGrid([serving(problem)] * 3), pack(x, y), 6).arrays
    simulated = byzopt.solve(problem(0, 1, 2), "br-fedbi", "cwtm", 1, 6, 0.1)
    assert arrays["x"].numpy() == simulated.x.item() != 1


@pytest.mark.parametrize(
    ("rule", "rounds", "warnings"), [("cwtm", 3, 1), ("cwtm", 101, 1), ("mean", 3, 0)]
)
def test_a_rule_that_freezes_the_nodes_own_entries_gets_one_warning(rule, rounds, warnings, caplog):
    x = np.full(OWNERS.size, 0.1)
    nodes = [serving(lambda client: byzopt.Problem(x, 2.0, [Weighted(client, 0)]))] * CLIENTS
    BilevelStrategy("br-fedbim", rule, 3, 0.2).start(LocalGrid(nodes), pack(x, 2.0), rounds)
    assert caplog.text.count("would freeze x") == warnings
