"""Running statistics bypass a server optimiser."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("flwr")
torch = pytest.importorskip("torch")

from batchnorm import client, server, task
from flwr.app import ArrayRecord
from flwr.client import NumPyClient
from flwr.common import ndarrays_to_parameters, parameters_to_ndarrays
from flwr.server import strategy as legacy
from flwr.serverapp import strategy as flower
from local_grid import LocalGrid
from regression import record, reply, run_legacy
from torch import nn

from byzopt.flower import Robust


def negating(message, context):
    context.node_config["negate"] = True
    return client.train(message, context)


def train(strategy, handlers, rounds):
    arrays = ArrayRecord(task.network().state_dict())
    return strategy.start(LocalGrid(handlers), arrays, rounds, evaluate_fn=server.evaluate)


def test_fedadam_ruins_a_variance_alone_and_learns_under_attack_when_wrapped():
    alone = train(flower.FedAdam(fraction_evaluate=0), [client.train] * 4, 15)
    assert alone.arrays["1.running_var"].numpy().min() < 0
    assert alone.evaluate_metrics_serverapp[15]["accuracy"] < 0.5

    strategy = Robust(flower.FedAdam(fraction_evaluate=0), "nnm+cwtm", 1)
    wrapped = train(strategy, [client.train] * 4 + [negating], 15)
    counter = wrapped.arrays["1.num_batches_tracked"].numpy()
    assert wrapped.arrays["1.running_var"].numpy().min() > 0
    assert wrapped.evaluate_metrics_serverapp[15]["accuracy"] > 0.95
    assert (counter, counter.dtype) == (15 * 8, np.int64)


OPTIMISERS = {
    "FedAdam": {},
    "FedYogi": {},
    "FedAdagrad": {},
    "FedAvgM": {"server_learning_rate": 2.0, "server_momentum": 0.9},
}
# A weight, and then BatchNorm's scale, shift, mean, variance and counter.
KEYS = ["w", "bn.weight", "bn.bias", "bn.running_mean", "bn.running_var", "bn.num_batches_tracked"]
BEFORE = [np.ones((2, 2)), np.ones(2), np.zeros(2), np.zeros(2), np.ones(2), np.array(0)]
AFTER = [one + 0.5 for one in BEFORE[:3]] + [np.full(2, -3.0), np.full(2, 0.004), np.array(8)]


def assert_only_the_statistics_are_the_nodes(arrays):
    assert not any(np.allclose(one, sent) for one, sent in zip(arrays[:3], AFTER, strict=False))
    for one, sent in zip(arrays[3:], AFTER[3:], strict=True):
        assert_allclose(one, sent, rtol=1e-12)


def sending(arrays, keys):
    return LocalGrid([lambda message, context: reply(message, record(arrays, keys))] * 3)


@pytest.mark.parametrize("keys", [KEYS, list("012345")])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_subclass_that_saves_the_model_sees_the_right_statistics(name, keys):
    class Saving(getattr(flower, name)):
        def aggregate_train(self, server_round, replies):
            self.saved, metrics = super().aggregate_train(server_round, replies)
            return self.saved, metrics

    inner = Saving(**OPTIMISERS[name])
    result = Robust(inner, "cwtm", 1).start(sending(AFTER, keys), record(BEFORE, keys), 3)
    assert_only_the_statistics_are_the_nodes(result.arrays.to_numpy_ndarrays())
    assert_only_the_statistics_are_the_nodes(inner.saved.to_numpy_ndarrays())


@pytest.mark.parametrize("name", OPTIMISERS)
def test_so_does_a_legacy_one(name):
    class Saving(getattr(legacy, name)):
        def aggregate_fit(self, server_round, results, failures):
            self.saved, metrics = super().aggregate_fit(server_round, results, failures)
            return self.saved, metrics

    class Fixed(NumPyClient):
        def fit(self, parameters, config):
            return AFTER, 1, {}

    options = {"initial_parameters": ndarrays_to_parameters(BEFORE), "fraction_evaluate": 0}
    inner = Saving(**OPTIMISERS[name], **options)
    assert_only_the_statistics_are_the_nodes(
        run_legacy(Robust(inner, "cwtm", 1), [Fixed()] * 3, 3)[0]
    )
    assert_only_the_statistics_are_the_nodes(parameters_to_ndarrays(inner.saved))


class Shifting(flower.FedAvg):
    """An optimiser of the user's, which marks each array that it has moved."""

    def aggregate_train(self, server_round, replies):
        arrays, metrics = super().aggregate_train(server_round, replies)
        return record([one + 7 for one in arrays.to_numpy_ndarrays()], list(arrays)), metrics


def bypassing(model, **options):
    """The positions of the arrays that the optimiser has not moved."""
    keys, arrays = list(model), [np.asarray(one) for one in model.values()]
    strategy = Robust(Shifting(fraction_evaluate=0), "cwmed", 1, **options)
    result = strategy.start(sending(arrays, keys), record(arrays, keys), 1).arrays
    pairs = enumerate(zip(arrays, result.to_numpy_ndarrays(), strict=True))
    return [at for at, (before, after) in pairs if np.array_equal(before, after)]


def trained(module):
    for parameter in module.parameters():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=torch.manual_seed(0))
    return module


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    "module",
    [
        nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.PReLU(8), nn.Linear(8, 8)),
        nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8, affine=False), nn.BatchNorm1d(8)),
        nn.Sequential(nn.TransformerEncoderLayer(8, 2, 8), nn.LayerNorm(8), nn.LSTM(8, 2)),
        nn.ModuleDict({"log_var": nn.Linear(8, 8), "moving_part": nn.GroupNorm(2, 8)}),
    ],
)
def test_the_statistics_of_a_torch_model_are_its_buffers(module, named):
    state, buffers = trained(module).state_dict(), dict(module.named_buffers())
    expected = [at for at, key in enumerate(state) if key in buffers]
    names = state if named else map(str, range(len(state)))
    assert bypassing(dict(zip(names, state.values(), strict=True))) == expected


SIGNED, POSITIVE = np.array([-1.0, 2.0]), np.array([1.0, 2.0])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["bn/gamma:0", "bn/beta:0", "bn/moving_mean:0", "bn/moving_variance:0"], [2, 3]),
        (
            ["params.bn.scale", "params.bn.bias", "batch_stats.bn.mean", "batch_stats.bn.var"],
            [2, 3],
        ),
        (["0", "1", "2", "3"], [2, 3]),
        (["scale", "w", "state.exp_avg", "state.exp_avg_sq"], [3]),
        (["a", "b", "c", "d"], []),
    ],
)
def test_the_statistics_of_other_libraries_are_found(keys, expected):
    assert bypassing(dict(zip(keys, [POSITIVE, SIGNED, SIGNED, POSITIVE], strict=True))) == expected


def test_the_user_may_name_them_and_the_log_does(caplog):
    model = {"running_mean": SIGNED, "ema.w": SIGNED, "mask": np.array([0, -np.inf])}
    with caplog.at_level(logging.INFO, "flwr"):
        assert bypassing(model, statistics=["ema.*", "typo"]) == [1, 2]
    assert "'ema.w' bypass" in caplog.text and "'typo' in statistics matches no" in caplog.text
    assert bypassing(model, statistics=[]) == [2]
    with pytest.raises(TypeError, match="list of globs"):
        bypassing(model, statistics="ema.*")


def test_a_mask_survives_adam():
    keys, mask = ["w", "mask"], np.array([0, -np.inf])
    strategy = Robust(flower.FedAdam(), "cwtm", 1)
    result = strategy.start(sending([SIGNED, mask], keys), record([POSITIVE, mask], keys), 3)
    assert_array_equal(result.arrays["mask"].numpy(), mask)
    assert not any(one.skipped for one in strategy.history)
