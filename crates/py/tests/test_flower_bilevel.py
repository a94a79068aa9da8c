"""BilevelStrategy and its clients, against the simulator."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from ridge import task

import byzopt

pytest.importorskip("flwr")

from flwr.app import Array, ConfigRecord, Message
from local_grid import LocalGrid, dead, raising, silent
from ridge.client import train

from byzopt.flower import BilevelStrategy, bilevel_reply, pack, unpack

SETTINGS = {"solver": "br-fedbim", "rule": "cwtm", "f": 1, "step": 0.2, "batch": 4, "seed": 7}


def negating(message, context):
    context.node_config["negate"] = True
    return train(message, context)


def run(handlers, rounds, **changes):
    strategy = BilevelStrategy(**SETTINGS | changes, connect_timeout=0, trusted_node=900)
    return strategy, strategy.start(LocalGrid(handlers), pack(task.X, task.Y), num_rounds=rounds)


def assert_simulated(result, clients, rounds, **changes):
    simulated = byzopt.solve(task.problem(*range(clients)), rounds=rounds, **SETTINGS | changes)
    for name in "xyz":
        assert_array_equal(result.arrays[name].numpy(), getattr(simulated, name))


@pytest.mark.parametrize("rule", ["cwtm", "nnm+gm"])
@pytest.mark.parametrize("solver", ["br-fedbi", "br-fedbim", "br-fedbip"])
def test_a_deployment_has_the_bits_of_the_simulator(solver, rule):
    changes = {"solver": solver, "rule": rule, "step": lambda finished: 0.3 / (1 + finished)}
    _, result = run([train] * 4 + [negating], 12, **changes)
    assert_simulated(result, 5, 12, attack="negate", **changes)
    assert set(result.train_metrics_clientapp[12]) == {"upper-loss", "lower-loss"}


@pytest.mark.parametrize("rule", [*byzopt.rules(), "cclip(radius=0.1)"])
def test_every_rule_has_the_bits_of_the_simulator(rule):
    _, result = run([train] * 6 + [negating], 3, rule=rule, rule_seed=11)
    assert_simulated(result, 7, 3, attack="negate", rule=rule, rule_seed=11)


def test_buckets_are_a_secret_by_default():
    results = [run([train] * 7, 6, rule="bucket+cwtm")[1] for _ in range(2)]
    assert results[0].arrays["y"].data != results[1].arrays["y"].data


@pytest.mark.parametrize(
    "solver", ["fednest", "afbo(local=2)", "afl", "adbo", "sdbo", "prometheus"]
)
def test_the_other_solvers_pass_through_the_simulators_point(solver):
    points = []
    BilevelStrategy(**SETTINGS | {"solver": solver}).start(
        LocalGrid([train] * 3),
        pack(task.X, task.Y),
        num_rounds=20,
        evaluate_fn=lambda _, arrays: points.append([arrays[v].numpy().tolist() for v in "xy"]),
    )
    simulated = byzopt.solve(task.problem(0, 1, 2), rounds=2, **SETTINGS | {"solver": solver})
    assert [simulated.x.tolist(), simulated.y.tolist()] in points[2:]


def test_a_sub_loop_solver_takes_a_round_of_flower_for_each_exchange():
    _, result = run([train] * 3, 2 * 5, solver="bilantine(terms=2)")
    assert_simulated(result, 3, 2, solver="bilantine(terms=2)")


def sending(change):
    def handler(message, context):
        reply = train(message, context)
        for record in reply.content.array_records.values():
            record.update({name: Array(change(array.numpy())) for name, array in record.items()})
        return reply

    return handler


def echo(message, context):
    return Message(message.content, reply_to=message)


FAULTS = {
    "wrong length, 17": sending(lambda row: row[1:]),
    "shape (3, 6)": sending(lambda row: row.reshape(3, 6)),
    "NaN": sending(lambda row: np.append(row[1:], np.nan)),
    "int64": sending(lambda row: row.astype(np.int64)),
    "bilevel_reply": echo,
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_faulty_message_is_dropped_whole_and_lowers_f(reason):
    strategy, result = run([train] * 4 + [FAULTS[reason]], 3)
    assert_simulated(result, 4, 3, f=0)
    assert all(one.dropped == [896] and reason in one.reasons[896] for one in strategy.history)


@pytest.mark.parametrize("handler", [silent, raising, dead])
def test_a_missing_node_keeps_f(handler):
    strategy, result = run([train] * 4 + [handler], 3)
    assert_simulated(result, 4, 3)
    assert strategy.history[2].missing == [896]


@pytest.mark.parametrize("fault", [silent, raising, FAULTS["NaN"]])
def test_a_skipped_round_leaves_no_trace(fault):
    def flaky(message, context):
        return (fault if message.content["config"]["server-round"] == 2 else train)(
            message, context
        )

    strategy, result = run([train, flaky, flaky], 4)
    assert [bool(one.skipped) for one in strategy.history] == [False, True, False, False]
    assert_simulated(result, 3, 3)


def test_a_false_index_changes_only_the_order():
    def lying(message, context):
        reply = train(message, context)
        reply.content["byzopt.sender"] = ConfigRecord({"index": b"first"})
        return reply

    assert_simulated(run([train, lying, train], 3)[1], 3, 3)


def test_a_second_start_goes_on():
    strategy, grid = BilevelStrategy(**SETTINGS), LocalGrid([train] * 3)
    first = strategy.start(grid, pack(task.X, task.Y), num_rounds=2)
    assert_simulated(strategy.start(grid, first.arrays, num_rounds=2), 3, 4)


def test_a_node_with_another_problem_says_so():
    def other(message, context):
        return bilevel_reply(message, context, byzopt.Problem([0.0], [0.0], [task.Ridge(0)]))

    strategy, _ = run([train] * 3 + [other], 1)
    assert "x and y have 6 and 6 values" in strategy.history[0].reasons[897]
    with pytest.raises(ValueError, match="solver"):
        BilevelStrategy(**SETTINGS | {"solver": "fedavg"})


def test_torch_modules_across_nodes():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    body, head = torch.nn.Linear(3, 2), torch.nn.Linear(2, 1)
    clients = torch.randn(3, 2, 6, 4, 3)

    def problem(*indices):
        def loss(x, y, batch):
            return (y(x(batch).tanh()) - 1).square().mean()

        return byzopt.torch.Problem(loss, loss, body, head, [tuple(clients[i]) for i in indices])

    def handler(message, context):
        return bilevel_reply(message, context, problem(context.node_config["partition-id"]))

    result = BilevelStrategy(**SETTINGS).start(LocalGrid([handler] * 3), pack(body, head), 3)
    x, y = unpack(result.arrays, body, head)
    simulated = byzopt.solve(problem(0, 1, 2), rounds=3, **SETTINGS)
    assert torch.equal(x.weight, simulated.x.weight) and torch.equal(y.bias, simulated.y.bias)
    assert not torch.equal(x.weight, body.weight)
