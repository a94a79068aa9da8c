"""The server's weights for its nodes, who stands out among them, and excluding one."""

import logging
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import byzopt

pytest.importorskip("flwr")

from flwr.serverapp.strategy import FedAdam, FedAvg
from local_grid import LocalGrid, silent
from regression import fit, flat, honest, hostile, record, reply, start
from test_flower_robust import FAULTS, model, node
from test_flower_subclasses import Own

from byzopt.flower import Robust, RobustStrategy


def middle(strategy, handlers, rounds=1):
    return strategy.start(LocalGrid(handlers), model(0), rounds).arrays["s"].numpy()


def test_the_servers_weights_give_fedavg_on_true_counts():
    sizes = {900: 10, "899": 30, 898: 200}
    nodes = [node(v, {"num-examples": n}) for v, n in zip((1, 2, 7), sizes.values(), strict=True)]
    weighted = middle(Robust(FedAvg(), "mean", 0, weights=sizes), nodes)
    assert_allclose([weighted, middle(FedAvg(), nodes)], 1470 / 240, rtol=1e-6)


@pytest.mark.parametrize(("share", "cap"), [(1 / 3, 5), (0.45, 90 / 11)])
def test_weights_are_capped_over_the_nodes_that_replied(share, cap):
    """The four light nodes that reply weigh 10, so the cap c solves c/(c + 10) = share."""
    sizes = dict(zip(range(900, 894, -1), (1, 2, 3, 4, 1000, 1000), strict=True))
    strategy = RobustStrategy("cwtm", 1, weights=sizes, share=share)
    value = middle(strategy, [node(1), node(2), node(3), node(9), node(-500), silent])
    rows = np.array([[1.0], [2], [3], [9], [-500]])
    assert_allclose(value, byzopt.aggregate(rows, "cwtm", 1, weights=[1, 2, 3, 4, cap]), rtol=1e-6)
    assert_allclose(strategy.history[0].kappa, share / (1 - 2 * share))


def test_a_node_without_a_weight_is_named_and_waits_for_one(caplog):
    sizes = {900: 1, 899: 1, 898: 1}
    strategy, nodes = RobustStrategy("cwtm", 1, weights=sizes), [node(1), node(2), *[node(4)] * 2]
    assert middle(strategy, nodes, 2) == 2
    assert caplog.text.count("Node 897 is not in weights") == 1
    sizes[897] = 1
    assert middle(strategy, nodes) == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": [1, 2, 3]}, "map each node's id"),
        ({"weights": {1: -1}}, "-1"),
        ({"weights": {1: "many"}}, "a number for each"),
        ({"weights": {}, "share": 0.5}, "share"),
        ({"weights": {}, "rule": "krum"}, "weights"),
        ({"weights": {}, "entries": {"w": "krum"}}, "weights"),
    ],
)
def test_bad_weights_are_refused_at_once(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        RobustStrategy(**{"rule": "cwtm", "f": 1} | options)


def test_the_history_has_each_nodes_distance_and_influence():
    strategy = RobustStrategy("cwtm", 2)
    middle(strategy, [node(1), node(2), node(4), node(9), FAULTS["NaN"], silent])
    # The result is 3 in each of 7 floats.
    far = dict(zip(range(900, 895, -1), np.sqrt(7) * np.array([2, 1, 1, 6, np.inf]), strict=True))
    assert strategy.history[0].distances == pytest.approx(far)
    assert strategy.history[0].influence == {900: 0, 899: 0.5, 898: 0.5, 897: 0, 896: 0}
    dropped, farthest, *_, missing = strategy.ranking()
    assert (dropped.node, dropped.dropped, dropped.distance) == (896, 1, None)
    assert (farthest.node, farthest.distance, farthest.influence) == (897, pytest.approx(4), 0)
    assert (missing.node, missing.rounds, missing.missing) == (895, 1, 1)


@pytest.mark.parametrize("rule", ["nnm+cwtm", "gm", "cclip", "bucket+krum"])
def test_measuring_changes_no_result(rule):
    plain, measuring = (RobustStrategy(rule, 1, rule_seed=0, explain=on) for on in (False, True))
    results = [
        one.start(LocalGrid([honest] * 6 + [hostile]), record(start()), 3).arrays
        for one in (plain, measuring)
    ]
    assert_allclose(*map(flat, results), rtol=1e-12)
    assert not plain.history[0].distances and plain.ranking()[0].distance is None


def test_a_node_that_attacks_once_ranks_first_and_is_in_the_log(caplog):
    def once(message, context):
        is_time = message.content["config"]["server-round"] == 7
        return (hostile if is_time else honest)(message, context)

    strategy = Robust(FedAdam(), "nnm+cwtm", 1)
    with caplog.at_level(logging.INFO, "flwr"):
        strategy.start(LocalGrid([honest] * 3 + [once] + [honest] * 3), record(start()), 20)
    first, second, *_ = strategy.ranking()
    assert first.node == 897 and first.distance > 5 * second.distance
    assert "no verdict:\n\tnode 897: distance" in caplog.text


def test_attackers_that_stay_near_the_others_rank_last():
    def lurking(message, context):
        sent = message.content["arrays"].to_numpy_ndarrays()
        others = [fit(index, sent)[0] for index in range(7)]
        return reply(message, record(byzopt.attack(others, "alie(eta=0.5)", 1)[0]))

    strategy = RobustStrategy("nnm+cwtm", 2)
    strategy.start(LocalGrid([honest] * 7 + [lurking] * 2), record(start()), 20)
    assert {one.node for one in strategy.ranking()[-2:]} == {892, 893}


def test_equal_and_enormous_replies_can_be_ranked():
    strategy = RobustStrategy("cwtm", 1)
    middle(strategy, [node(1), node(1), node(1), node(1e18)], 2)
    assert [one.distance for one in strategy.ranking()] == [math.inf, 1, 1, 1]


@pytest.mark.parametrize("make", [RobustStrategy, Own, lambda *rule: Robust(FedAvg(), *rule)])
def test_an_excluded_node_is_sent_nothing_and_f_stays(make):
    def counting(message, context):
        asked.append(message.metadata.message_type)
        return node(90)(message, context)

    def operate(number, arrays):
        if number in (1, 2):
            (strategy.exclude if number == 1 else strategy.readmit)(896)

    asked, strategy = [], make("cwtm", 1)
    grid = LocalGrid([node(1), node(2), node(4), node(8), counting])
    strategy.start(grid, model(0), 3, evaluate_fn=operate)
    assert asked == ["train", "evaluate"] * 2
    assert [(len(one.used), one.f, one.missing) for one in strategy.history] == [
        (size, 1, []) for size in (5, 4, 5)
    ]
    with pytest.raises(TypeError, match="goes by its id"):
        strategy.exclude([896])
