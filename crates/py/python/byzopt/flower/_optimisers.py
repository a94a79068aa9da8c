"""What has to be known of Flower's server optimisers, on both of its APIs."""

from collections.abc import Mapping

import numpy as np
from flwr.app import Array, ArrayRecord
from flwr.common import Parameters, parameters_to_ndarrays
from flwr.server import strategy as legacy
from flwr.serverapp import strategy as current
from flwr.serverapp.strategy.fedopt import FedOpt

from ._arrays import decode, unsent


def start_from(strategy: object, fixed: Mapping[str, Array]) -> None:
    """Puts these arrays into the optimiser's own copy of the model, so that it has no step to take.

    A subclass that stores what its optimiser returns thus gets the right running statistics too.
    """
    if isinstance(strategy, FedOpt) and strategy.current_arrays:
        strategy.current_arrays |= {key: decode(array) for key, array in fixed.items()}
    elif isinstance(strategy, current.FedAvgM) and strategy.current_arrays:
        strategy.current_arrays = unsent(ArrayRecord({**strategy.current_arrays, **fixed}))
    elif isinstance(strategy, legacy.FedOpt):
        weights = enumerate(strategy.current_weights)
        strategy.current_weights = [
            decode(fixed[str(at)]) if str(at) in fixed else own for at, own in weights
        ]
    elif isinstance(strategy, legacy.FedAvgM) and (model := strategy.initial_parameters):
        tensors = enumerate(model.tensors)
        replaced = [fixed[str(at)].data if str(at) in fixed else own for at, own in tensors]
        strategy.initial_parameters = Parameters(replaced, model.tensor_type)


def allow_late_start(strategy: object) -> None:
    """The legacy `FedAvgM` fails in round 2 if round 1 was skipped, for want of a momentum."""
    if not isinstance(strategy, legacy.FedAvgM) or strategy.momentum_vector is not None:
        return
    if strategy.server_momentum > 0 and strategy.initial_parameters is not None:
        model = parameters_to_ndarrays(strategy.initial_parameters)
        strategy.momentum_vector = [np.zeros_like(array) for array in model]
