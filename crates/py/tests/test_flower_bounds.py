"""The work on a reply is bounded by the model, however much a node sends."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from ridge import task

pytest.importorskip("flwr")

from flwr.app import Array, ArrayRecord, ConfigRecord, Error, Message, MetricRecord
from local_grid import LocalGrid
from ridge.client import train
from test_flower_bilevel import SETTINGS
from test_flower_robust import header, model, node, raw

from byzopt.flower import BilevelStrategy, RobustStrategy, pack


def arrays_of(reply):
    return next(iter(reply.content.array_records.values()))


def many_arrays(reply, size):
    arrays_of(reply).update(dict.fromkeys(map(str, range(size)), Array(np.ones(1))))


def many_records(reply, size):
    for kind in (ArrayRecord, MetricRecord, ConfigRecord):
        reply.content.update(dict.fromkeys((f"{kind}{at}" for at in range(size)), kind()))


def many_records_and_none_named(reply, size):
    reply.content.clear()
    many_records(reply, size)


def many_metrics(reply, size):
    reply.content["metrics"].update(dict.fromkeys(map(str, range(size)), 1.0))


def long_metrics(reply, size):
    reply.content["metrics"].update(dict.fromkeys(["loss", "upper-loss"], [1.0] * 10 * size))


def long_key(reply, size):
    arrays_of(reply)["\0" * 100 * size] = Array(np.ones(1))


def long_arrays(reply, size):
    record = arrays_of(reply)
    record.update(dict.fromkeys(record, Array(np.ones(100 * size, np.float16))))


def long_error(reply, size):
    vars(reply).update(_content=None, _error=Error(2, "\0" * 100 * size))


def work(strategy, honest, start, flood, size):
    """The calls and the peak of memory that one aggregation takes."""
    grid = LocalGrid([honest] * 5)
    replies = grid.send_and_receive(strategy.configure_train(1, start, ConfigRecord(), grid))
    flood(replies[0], size)
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    tracemalloc.start()
    sys.setprofile(count)
    try:
        arrays, metrics = strategy.aggregate_train(1, replies)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
    assert arrays and metrics
    return calls, peak


SETUPS = {
    "model": lambda: (RobustStrategy("cwtm", 1), node(1), model(0)),
    "differences": lambda: (RobustStrategy("arc+cwtm", 1), node(1), model(0)),
    "solver": lambda: (BilevelStrategy(**SETTINGS), train, pack(task.X, task.Y)),
}
FLOODS = [
    *(many_arrays, many_records, many_records_and_none_named, many_metrics),
    *(long_metrics, long_key, long_arrays, long_error),
]


@pytest.mark.parametrize("flood", FLOODS)
@pytest.mark.parametrize("setup", SETUPS)
def test_the_work_does_not_grow_with_a_reply(setup, flood):
    (calls, peak), (more_calls, higher_peak) = (
        work(*SETUPS[setup](), flood, size) for size in (1_100, 5_000)
    )
    assert more_calls < calls + 500 and higher_peak < peak + 100_000


def test_without_a_model_the_honest_replies_bound_the_work():
    few, many = (
        work(RobustStrategy("cwtm", 1), node(1), ArrayRecord(), many_arrays, size)[0]
        for size in (1_100, 5_000)
    )
    assert many < few + 500


def test_a_header_is_short_but_for_its_padding():
    def first_round(array):
        strategy = RobustStrategy("cwtm", 1)
        strategy.start(LocalGrid([node(1), node(1), node(1, w=array)]), model(0), 1)
        return strategy.history[0]

    def with_text(text):
        return raw(b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text + bytes(24))

    text = header()[10:].rstrip()
    assert first_round(with_text(text.ljust(4000) + b"\n")).dropped == []
    repeated = b"{'shape': (" + b"1," * 1900 + b")," + text[1:] + b"\n"
    assert "no valid .npy header" in first_round(with_text(repeated)).reasons[898]


def test_an_array_may_have_many_axes():
    deep = Array(np.ones((1,) * 32))
    grid = LocalGrid([lambda message, context: Message(message.content, reply_to=message)] * 3)
    strategy = RobustStrategy("cwtm", 1)
    strategy.start(grid, ArrayRecord({"w": deep}), 1)
    assert len(strategy.history[0].used) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_25_resnets_take_their_replies_and_under_three_models():
    script = Path(__file__).parents[3] / "benches/flower_server.py"
    models = float(subprocess.check_output([sys.executable, script, "nnm+cwtm"]))
    # The new model cannot take less than one.
    assert 0.9 < models <= 3
