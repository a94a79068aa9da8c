"""Robust around the legacy strategies, under Flower's legacy server."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("flwr")

from flwr.server import strategy as flower
from regression import Client, attack, error, flat, initial, run_legacy

from byzopt.flower import Robust


class Remembering(flower.FedAdagrad):
    def aggregate_fit(self, server_round, results, failures):
        self.last = super().aggregate_fit(server_round, results, failures)
        self.eta *= 0.99
        return self.last


STRATEGIES = {
    "FedAvg": (flower.FedAvg, {}),
    "FedAvgM": (flower.FedAvgM, {"server_learning_rate": 0.7, "server_momentum": 0.5}),
    "FedProx": (flower.FedProx, {"proximal_mu": 2.0}),
    "FedAdam": (flower.FedAdam, {"eta": 0.2, "beta_1": 0.5, "tau": 1e-3}),
    "FedYogi": (flower.FedYogi, {"eta": 0.1, "beta_1": 0.5}),
    "FedAdagrad": (flower.FedAdagrad, {"eta": 0.5}),
    "subclass": (Remembering, {"eta": 0.5}),
}


def make(name, **changes):
    kind, options = STRATEGIES[name]
    return kind(**{"initial_parameters": initial(), **options, **changes})


def clients(honest, *changes):
    return [*map(Client, range(honest)), *(Client(9, change) for change in changes)]


def failing(arrays):
    raise OSError("disk full")


@pytest.mark.parametrize("name", STRATEGIES)
def test_the_mean_gives_the_parameters_of_the_inner_strategy(name):
    alone, _ = run_legacy(make(name), clients(5), 6)
    strategy = Robust(make(name), "mean", 0)
    assert isinstance(strategy, flower.Strategy)
    assert_allclose(flat(run_legacy(strategy, clients(5), 6)[0]), flat(alone), rtol=1e-10)


@pytest.mark.parametrize("name", STRATEGIES)
def test_it_converges_under_an_attack_that_stops_the_inner_strategy(name):
    nodes, options = clients(5, attack, attack), {"fraction_evaluate": 0}
    assert error(run_legacy(make(name, **options), nodes, 40)[0]) > 2
    assert error(run_legacy(Robust(make(name, **options), "nnm+cwtm", 2), nodes, 40)[0]) < 0.05


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda arrays: [np.ones(7), *arrays[1:]], "shape"),
        (lambda arrays: arrays * 1000, "2000 entries"),
        (lambda arrays: [np.nan * one for one in arrays], "NaN"),
        (failing, "failed or did not reply"),
    ],
)
def test_a_bad_result_is_named_and_changes_nothing(change, reason):
    strategy = Robust(make("FedAdam"), "cwmed", 1)
    expected, _ = run_legacy(Robust(make("FedAdam"), "cwmed", 1), clients(3), 2)
    assert_allclose(flat(run_legacy(strategy, clients(3, change), 2)[0]), flat(expected))
    assert reason in strategy.history[1].reasons["03"]


def test_the_loss_and_the_metrics_are_medians_unless_there_is_a_function():
    def names(reports):
        return {"names": ", ".join(sorted(metrics["name"] for _, metrics in reports))}

    strategy = Robust(make("FedAvg", fit_metrics_aggregation_fn=names), "cwtm", 1)
    arrays, history = run_legacy(strategy, clients(2, attack), 1)
    losses = [Client(index).evaluate(arrays, {})[0] for index in range(2)]
    assert history.losses_distributed == [(1, max(losses))]
    assert history.metrics_distributed == {"index": [(1, 1)]}
    assert history.metrics_distributed_fit == {"names": [(1, "node 0, node 1, node 9")]}


def test_the_inner_strategys_functions_run():
    rounds = []
    options = {"evaluate_fn": lambda number, arrays, config: (error(arrays), {})}
    inner = make("FedAvg", on_fit_config_fn=lambda number: rounds.append(number) or {}, **options)
    arrays, history = run_legacy(Robust(inner, "cwtm", 1), clients(3), 2)
    assert rounds == [1, 2] and history.losses_centralized[2] == (2, error(arrays))


def test_spare_clients_are_drawn_and_one_can_be_excluded():
    strategy = Robust(make("FedAvg", fraction_fit=0.1, fraction_evaluate=0.1), "cwtm", 2)
    strategy.exclude("00")
    run_legacy(strategy, clients(20), 20)
    assert {len(one.used) for one in strategy.history} == {7}
    assert 7 < len(strategy.ranking()) and "00" not in [one.node for one in strategy.ranking()]


def test_momentum_may_begin_after_a_skipped_round():
    calls = []

    def failing_once(arrays):
        calls.append(None)
        return failing(arrays) if len(calls) == 1 else arrays

    strategy = Robust(make("FedAvgM", fraction_evaluate=0), "cwtm", 1)
    late, _ = run_legacy(strategy, clients(2, failing_once), 3)
    prompt, _ = run_legacy(Robust(make("FedAvgM"), "cwtm", 1), clients(2, list), 2)
    assert strategy.history[0].skipped and not strategy.history[1].skipped
    assert_array_equal(flat(late), flat(prompt))


def test_rounds_without_enough_clients_or_with_an_unwanted_failure_are_in_the_history():
    strategy = Robust(make("FedAvg"), "cwtm", 1, connect_timeout=0)
    run_legacy(strategy, clients(2), 1)
    assert "2 nodes are connected" in strategy.history[0].skipped
    strategy = Robust(make("FedAvg", accept_failures=False), "cwtm", 1)
    assert not flat(run_legacy(strategy, clients(4, failing), 1)[0]).any()
    assert "accept_failures" in strategy.history[0].skipped


def test_clients_may_send_only_the_first_layers():
    strategy = Robust(make("FedAdam"), "cwtm", 1)
    shared = [Client(index, lambda arrays: arrays[:1]) for index in range(3)]
    (w, b), _ = run_legacy(strategy, shared, 2)
    assert w.all() and b == 0 and strategy.history[0].kept == ["1"]


@pytest.mark.parametrize("change", [attack, failing, lambda arrays: [np.ones(9)]])
def test_no_single_client_chooses_the_initial_model(change):
    arrays, _ = run_legacy(Robust(flower.FedAvg(), "cwtm", 1), clients(3, change), 0)
    assert [one.shape for one in arrays] == [(3,), (1,)] and 0 < flat(arrays).min() <= 2


def test_clients_that_give_no_initial_model_get_a_clear_error():
    with pytest.raises(ValueError, match="give the strategy initial_parameters"):
        run_legacy(Robust(flower.FedAvg(), "cwtm", 1), clients(1, failing, failing), 1)
