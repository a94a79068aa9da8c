"""RobustStrategy on models with counters, variances, masks and arrays of the nodes' own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("flwr")

from flwr.app import Array
from local_grid import LocalGrid
from test_flower_robust import model, node, raw

from byzopt.flower import RobustStrategy


def one(value, dtype=np.float32):
    return Array(np.array(value, dtype))


def run(start, nodes, rule="cwtm", **options):
    strategy = RobustStrategy(rule, 1, connect_timeout=0, **options)
    arrays = strategy.start(LocalGrid(nodes), start, num_rounds=1).arrays
    assert strategy.history[0].skipped is None
    return {key: array.numpy() for key, array in arrays.items()}, strategy.history[0]


@pytest.mark.parametrize("relative", [False, True])
def test_a_checkpoint_of_fedavg_has_a_float_for_its_counter(relative):
    start = model(0, n=one(2.5, np.float64))
    arrays, report = run(start, [node(3), node(4), node(90)], relative=relative)
    assert (arrays["n"], arrays["n"].dtype, arrays["s"]) == (4, np.float64, 4)
    assert (report.dropped, report.uncovered) == ([], ["n"])


@pytest.mark.parametrize("relative", [False, True])
def test_a_mask_is_passed_through(relative):
    mask = one([0, -np.inf])
    nodes = [node(1, mask=mask), node(2, mask=mask), node(3, mask=one([np.inf, 5]))]
    arrays, report = run(model(1, mask=mask), nodes, relative=relative)
    assert arrays["mask"].tolist() == [0, -np.inf] and arrays["s"] == 2 and not report.dropped


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(("hostile", "expected"), [(-0.1, 0.004), (0.003, 0.003)])
def test_a_variance_is_judged_on_the_models_and_not_on_their_differences(
    relative, hostile, expected
):
    pairs = [(-9, 0.004), (9, 0.005), (0, hostile)]
    nodes = [node(weight, running_var=one(variance)) for weight, variance in pairs]
    arrays, report = run(model(0, running_var=one(1)), nodes, "gm", relative=relative)
    assert_allclose(arrays["running_var"], expected, 1e-4)
    assert report.repaired == ["running_var"] * (hostile < 0)


@pytest.mark.parametrize("rule", ["mean", "clip(radius=1000)+mean"])
def test_a_skipped_array_keeps_the_servers_value(rule):
    nodes = [node(1, w=None), node(2, w=raw(b"?")), node(9, own=one(1))]
    arrays, report = run(model(5), nodes, entries={"w": "skip", "o*": "skip", "s": rule})
    assert list(arrays) == ["w", "s", "n"] and not report.dropped
    assert_array_equal(arrays["w"], np.full((2, 3), 5))
    assert_allclose(arrays["s"], 4, 1e-6)


def test_a_warning_reaches_the_log(caplog):
    run(model(0), [node(1)] * 3, entries={"typo": "gm"})
    assert "Round 1: `typo` matches no entry" in caplog.text


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("hostile", [node(90, w=None), node(90), node(90, w=raw(b"?"))])
def test_an_array_that_most_replies_lack_keeps_the_servers_value(hostile, relative, caplog):
    arrays, report = run(model(5), [node(1, w=None), node(2, w=None), hostile], relative=relative)
    assert list(arrays) == ["w", "s", "n"] and arrays["s"] == 2
    assert_array_equal(arrays["w"], np.full((2, 3), 5))
    assert (report.kept, report.dropped) == (["w"], []) and "WARNING" not in caplog.text


def test_a_minority_cannot_freeze_an_array():
    arrays, report = run(model(5), [node(1), node(3), node(2, w=None)])
    assert_array_equal(arrays["w"], np.full((2, 3), 2))
    assert (report.kept, report.dropped) == ([], [898])


def test_replies_without_any_array_skip_the_round():
    strategy = RobustStrategy("cwtm", 1)
    strategy.start(LocalGrid([node(1, w=None, s=None, n=None)] * 3), model(0), 1)
    assert "no array" in strategy.history[0].skipped
