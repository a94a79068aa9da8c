"""Which arrays of a model are measured rather than learnt, and so must bypass a server optimiser.

Adam moves every coordinate by about its step size, however small the coordinate is. That takes a
running variance of 0.004 below zero in one round, and every prediction is then NaN.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from .. import _native
from .._entry import Array

# BatchNorm in PyTorch, Keras and Flax.
_NAMES = re.compile(r"(^|[./:_])((running|moving)_(mean|var|variance)|batch_stats)($|[./:])")


def running_statistics(model: Mapping[str, Array]) -> set[str]:
    """Counters and other non-floats, running means, and variances."""
    found = {key for key, one in model.items() if one.dtype.kind not in "fc" or _NAMES.search(key)}
    # A layer of a variational autoencoder may be called a variance too, but it has both signs.
    found.update(key for key in _native.variances(list(model)) if _could_be_variance(model[key]))
    if all(key.isdecimal() for key in model):
        found.update(_by_position(model))
    return found


def masks(model: Mapping[str, Array]) -> set[str]:
    """The arrays with infinities, from which no optimiser can take a difference."""
    return {key for key, one in model.items() if one.dtype.kind == "f" and np.isinf(one).any()}


def _by_position(model: Mapping[str, Array]) -> Iterator[str]:
    """The running means and variances in a list of layers without names.

    BatchNorm stores its scale, shift, mean and variance in a row, as vectors of one length, and
    in PyTorch a counter after them. Scale and shift are optional, and a bias may come before.
    """
    runs = [list(keys) for _, keys in groupby(model, lambda key: model[key].shape)]
    for run, after in zip(runs, [*runs[1:], []], strict=True):
        has_counter = bool(after) and model[after[0]].size == 1
        has_counter = has_counter and model[after[0]].dtype.kind in "iu"
        is_long = len(run) >= (2 if has_counter else 4)
        if is_long and model[run[0]].ndim == 1 and _could_be_variance(model[run[-1]]):
            yield from run[-2:]


def _could_be_variance(array: Array) -> bool:
    return array.dtype.kind == "f" and bool((array >= 0).all() and array.any())
