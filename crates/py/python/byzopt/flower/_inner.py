"""The strategy inside a `Robust`, on either of Flower's APIs.

It builds the requests for the nodes that were drawn. It then gets one reply, which holds the robust
result, and steps from that as it would from the mean.
"""

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, ClassVar

import numpy as np
from flwr.app import ArrayRecord

from .. import _native
from .._faults import quote
from . import _optimisers, _privacy
from ._arrays import decode_model, list_names, unsent
from ._checkpoint import State, can_be_saved
from ._inheritance import OWN_RULES, is_flowers
from ._models import ModelRounds
from ._rounds import Rounds
from ._statistics import masks, running_statistics

_NOT_MEANS = {"FedAvgAndroid", "FedXgbBagging", "FedXgbCyclic", "FedXgbNnAvg", "QFedAvg"}
_PLAIN = (type(None), bool, int, float, str)
_ABSENT = object()


class Wrapping(ModelRounds):
    """The part of `Robust` that does not depend on the API."""

    _SHARED: ClassVar[dict[str, str]]
    """Our options that the inner strategy has too, each with its name there."""

    def __init__(
        self,
        strategy: Any,
        rule: str,
        f: int,
        *,
        statistics: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        self.strategy = strategy
        """The inner strategy."""
        for layer in self._layers():
            _require_mean(layer)
        if isinstance(statistics, str):
            raise TypeError(f"statistics must be a list of globs, not {quote(statistics)}")
        self._globs = None if statistics is None else [(str(one), "skip") for one in statistics]
        self._followed = self._inner_options()
        self._initial_values = [_plain_values(layer) for layer in self._layers()]
        self._earlier_rounds = 0
        super().__init__(rule, f, **self._followed | options)
        if _privacy.is_privacy_wrapper(strategy):
            self._say_once(_privacy.INSIDE)

    def _layers(self) -> list[Any]:
        """The inner strategy and, if that is a wrapper itself, those within it."""
        layers = [self.strategy]
        while hasattr(within := getattr(layers[-1], "strategy", None), "configure_evaluate"):
            layers.append(within)
        return layers

    def _inner_options(self) -> dict[str, Any]:
        core = self._layers()[-1]
        return {
            ours: getattr(core, own) for ours, own in self._SHARED.items() if hasattr(core, own)
        }

    def _refresh_options(self) -> None:
        """An option follows the inner strategy's whenever that changes."""
        before, self._followed = self._followed, self._inner_options()
        for name, value in self._followed.items():
            if value != before.get(name):
                setattr(self, name, value)

    def _open_round(self, number: int) -> None:
        super()._open_round(number)
        # The optimiser keeps its moments when the numbers start again, so its count goes on too.
        if number == 1:
            self._earlier_rounds = len(self.history)

    def _inner_round(self, number: int) -> int:
        return self._earlier_rounds + number

    def _overriding(self, **values: Any) -> AbstractContextManager[None]:
        """Sets those of these attributes that the innermost strategy has, for a while."""
        core = self._layers()[-1]
        return overriding(core, {key: one for key, one in values.items() if hasattr(core, key)})

    def _taking_all(self, use: str, nodes: int) -> AbstractContextManager[None]:
        """Meanwhile the inner strategy takes all the `nodes` that it is shown, and waits for no more.

        Either of the first two settings would do, but a subclass may read or set just one of them.
        """
        ours = {f"fraction_{use}": 1.0, f"min_{use}_nodes": nodes, "min_available_nodes": nodes}
        return self._overriding(**{self._SHARED[name]: value for name, value in ours.items()})

    def _step(
        self, robust: ArrayRecord, step: Callable[[ArrayRecord], ArrayRecord | None]
    ) -> ArrayRecord | None:
        """The next model: what the inner strategy's `step` makes of the robust result."""
        fixed = {key: robust[key] for key in self._bypassing(robust)}
        _optimisers.start_from(self._layers()[-1], fixed)
        with np.errstate(over="ignore", invalid="ignore"):
            stepped = step(robust)
        if stepped is None:
            self._skip(f"{type(self.strategy).__name__} returned no model")
            return None
        for key, array in decode_model(stepped).items():
            if key not in fixed and array.dtype.kind in "fc" and not np.isfinite(array).all():
                self._skip(f"the step of {type(self.strategy).__name__} overflowed in {key!r}")
                return None
        return unsent(ArrayRecord({key: fixed.get(key, one) for key, one in stepped.items()}))

    def _bypassing(self, robust: ArrayRecord) -> set[str]:
        """The arrays that take the robust result as it is."""
        model = decode_model(robust)
        if any(map(_privacy.is_privacy_wrapper, self._layers())):
            # Nothing that the nodes have sent may bypass the noise.
            found = set()
        elif self._globs is None:
            found = running_statistics(model)
        else:
            found = set(_native.skipped(("mean", list(self._globs)), list(model)))
            for glob in self._globs:
                if not _native.skipped(("mean", [glob]), list(model)):
                    self._say_once(f"{glob[0]!r} in statistics matches no array")
        if found:
            names = list_names([key for key in model if key in found])
            self._say_once(f"As running statistics, {names} bypass the server's step", logging.INFO)
        return found | masks(model) | set(self.history[-1].kept)

    def _kind(self) -> str:
        names = [type(layer).__name__ for layer in self._layers()]
        return "".join(f"{name}(" for name in ["Robust", *names]) + ")" * (len(names) + 1)

    def _state_to_save(self) -> State:
        layers = zip(self._layers(), self._initial_values, strict=True)
        inner = [self._inner_state(layer, initial) for layer, initial in layers]
        return super()._state_to_save() | {"inner": inner, "earlier_rounds": self._earlier_rounds}

    def _inner_state(self, layer: Any, initial: State) -> State:
        """Its attributes. Functions, and numbers that have not changed, are settings instead."""
        state = {}
        for name, value in vars(layer).items():
            is_unchanged = type(value) in _PLAIN and initial.get(name, _ABSENT) == value
            is_function = inspect.isroutine(value) or isinstance(value, partial)
            if is_unchanged or is_function or any(value is one for one in self._layers()):
                continue
            if can_be_saved(value):
                state[name] = value
            else:
                where = f"{type(layer).__name__}.{name}"
                self._say_once(f"{where} cannot be pickled, so the checkpoint lacks it")
        return state

    def _restore_saved(self, state: State) -> None:
        super()._restore_saved(state)
        self._earlier_rounds = state["earlier_rounds"]
        for layer, saved in zip(self._layers(), state["inner"], strict=True):
            vars(layer).update(saved)


@contextmanager
def overriding(target: object, values: dict[str, Any]) -> Iterator[None]:
    """Gives `target` these attributes for a while. One that it changes meanwhile stays changed."""
    own = vars(target)
    before = {name: own.get(name, _ABSENT) for name in values}
    own.update(values)
    try:
        yield
    finally:
        for name in (name for name, value in values.items() if own.get(name) is value):
            if before[name] is _ABSENT:
                del own[name]
            else:
                own[name] = before[name]


def _plain_values(layer: object) -> State:
    return {name: value for name, value in vars(layer).items() if type(value) in _PLAIN}


def _require_mean(strategy: object) -> None:
    """Refuses a strategy that needs more of the replies than their mean."""
    name = type(strategy).__name__
    bases = {base.__name__ for base in type(strategy).__mro__ if is_flowers(base)}
    if isinstance(strategy, Rounds) or bases & OWN_RULES:
        raise TypeError(f"{name} has a rule of its own; wrap FedAvg, and name the rule in Robust")
    if bases & _NOT_MEANS:
        raise TypeError(f"{name} does not step from a mean of arrays, so no rule can replace that")
    if getattr(strategy, "accountant", None) is not None and _privacy.is_privacy_wrapper(strategy):
        raise ValueError("a privacy accountant would report an ε that is false for a robust rule")
