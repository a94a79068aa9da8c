"""Flower's privacy wrappers get a warning, in either order and on both APIs."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("flwr")

from flwr.app import Context, RecordDict
from flwr.server import LegacyContext, ServerConfig
from flwr.server import strategy as legacy
from flwr.server.workflow import DefaultWorkflow, SecAggPlusWorkflow
from flwr.serverapp import strategy as flower
from local_grid import LocalGrid
from regression import Client, honest, initial, record, reply, run_legacy, start

from byzopt.flower import Robust, RobustStrategy

WARNING = "the noise is too little"


def private(api, side, inner):
    if side.endswith("Fixed"):
        return getattr(api, f"DifferentialPrivacy{side}Clipping")(inner, 0.1, 1.0, 3)
    return getattr(api, f"DifferentialPrivacy{side}Clipping")(inner, 0.1, 3, clipped_count_stddev=1)


def run(strategy):
    if isinstance(strategy, legacy.Strategy):
        return run_legacy(strategy, list(map(Client, range(3))), 2)[0]
    return strategy.start(LocalGrid([honest] * 3), record(start()), 2).arrays.to_numpy_ndarrays()


@pytest.mark.parametrize("side", ["ServerSideFixed", "ClientSideFixed", "ServerSideAdaptive"])
@pytest.mark.parametrize("api", [flower, legacy])
@pytest.mark.parametrize("around", [True, False])
def test_a_privacy_wrapper_gets_one_warning(around, api, side, caplog):
    inner = api.FedAvg(**({"initial_parameters": initial()} if api is legacy else {}))
    if around:
        arrays = run(private(api, side, Robust(inner, "cwtm", 1)))
    else:
        arrays = run(Robust(private(api, side, inner), "cwtm", 1))
    assert caplog.text.lower().count(WARNING) == 1 and arrays[0].all()


@pytest.mark.parametrize(
    ("strategy", "warnings"),
    [
        (RobustStrategy("cwtm", 1), 0),
        (private(flower, "ServerSideFixed", RobustStrategy("mean", 0)), 0),
        (private(flower, "ServerSideFixed", RobustStrategy("mean", 0, entries={"b": "gm"})), 1),
        (private(flower, "ServerSideFixed", RobustStrategy("krum", 1)), 1),
    ],
)
def test_only_a_wrapper_around_a_rule_that_is_no_plain_mean_gets_it(strategy, warnings, caplog):
    run(strategy)
    assert caplog.text.count(WARNING) == warnings


def test_no_statistics_bypass_the_noise():
    keys, sent = ["w", "running_mean"], [np.full(2, 0.1), np.full(2, 0.25)]
    grid = LocalGrid([lambda message, context: reply(message, record(sent, keys))] * 3)
    strategy = Robust(private(flower, "ServerSideFixed", flower.FedAvg()), "cwtm", 1)
    result = strategy.start(grid, record([np.zeros(2)] * 2, keys), 1)
    assert (result.arrays["running_mean"].numpy() != 0.25).all()


def test_an_accountant_is_refused():
    wrapper = private(flower, "ServerSideFixed", flower.FedAvg())
    wrapper.accountant = object()
    with pytest.raises(ValueError, match="accountant"):
        Robust(wrapper, "cwtm", 1)


def test_secure_aggregation_is_refused():
    strategy = Robust(legacy.FedAvg(initial_parameters=initial()), "cwtm", 1)
    context = LegacyContext(Context(1, 0, {}, RecordDict(), {}), ServerConfig(1), strategy)
    grid = LocalGrid([honest] * 3)
    grid.run = SimpleNamespace(run_id=1)
    with pytest.raises(ValueError, match="only the sum"):
        DefaultWorkflow(SecAggPlusWorkflow(3, 2))(grid, context)
