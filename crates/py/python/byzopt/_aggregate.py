"""Robust aggregation of whatever the clients sent."""

import copy
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal, overload

import numpy as np

from . import _native
from ._faults import DroppedWarning, TooManyFaultyError, explain, name
from ._table import Table, plain_tensors


@dataclass
class Aggregated:
    """What one aggregation did."""

    value: Any = field(repr=False)
    """The aggregate, of the kind of one update."""
    dropped: list[int]
    """The clients that were certainly faulty, by their indices as given."""
    reasons: dict[int, str]
    """What was wrong with each of them."""
    n: int
    """The number of clients left."""
    f: int
    """How many of those may be Byzantine."""
    guarantee: str
    """The kind of guarantee for those n and f, as in `Guarantee`."""
    kappa: float | None
    """The κ that this output is sure to meet: None unless the guarantee is "at-most"."""


def run(
    updates: Any,
    rule: str,
    call: tuple[int, int, int],
    like: Any,
    memory: _native.Memory | None = None,
) -> Aggregated:
    """Aggregates with the `(f, seed, round)` of `call`, silently."""
    malformed: dict[int, str] = {}
    try:
        result = None
        value: Any
        if like is None:
            if type(updates) is np.ndarray or type(updates) is list:
                result = _native.aggregate(updates, rule, call, memory)
            if result is not None:
                value = result[0]
            elif (arrays := plain_tensors(updates)) is not None:
                result = _native.aggregate(arrays, rule, call, memory)
                value = result and sys.modules["torch"].from_numpy(result[0])
        if result is None:
            table = Table(updates, like)
            malformed = table.malformed
            result = _native.aggregate(table.rows, rule, call, memory)
            assert result is not None
            value = table.update(result[0], result[1])
    except _native.Faulty as faulty:
        rows, f = faulty.args
        raise TooManyFaultyError(explain(rows, malformed), f) from None
    _, dropped, n, f, guarantee, kappa = result
    reasons = explain(dropped, malformed) if dropped else {}
    return Aggregated(value, dropped, reasons, n, f, guarantee, kappa)


def warn(reasons: dict[int, str]) -> None:
    """Warns at the line that called the caller."""
    warnings.warn(f"dropped as faulty: {name(reasons)}", DroppedWarning, stacklevel=3)


@overload
def aggregate(
    updates: Any,
    rule: str,
    f: int,
    *,
    details: Literal[True],
    like: Any = None,
    seed: int = 0,
    round: int = 0,
) -> Aggregated: ...


@overload
def aggregate(
    updates: Any,
    rule: str,
    f: int,
    *,
    details: bool = False,
    like: Any = None,
    seed: int = 0,
    round: int = 0,
) -> Any: ...


def aggregate(
    updates: Any,
    rule: str,
    f: int,
    *,
    details: bool = False,
    like: Any = None,
    seed: int = 0,
    round: int = 0,
) -> Any:
    """Combines the updates of n clients, any `f` of which may be hostile, into one of their kind.

    A client whose update is not finite, or differs in structure from the majority's, is dropped
    with a `DroppedWarning` and counts towards `f`. The updates are never changed.

    Args:
        updates: An array or tensor with the clients along its first axis, or a list of arrays,
            of lists of layers, or of state_dicts. Integer and boolean entries bypass the rule and
            take their coordinate-wise lower median.
        rule: A name such as "cwtm", "nnm+krum" or "rfa(steps=8)". `rules()` lists them.
        f: The number of Byzantine clients to tolerate, with 2f < n.
        details: Return an `Aggregated`, which also names the dropped clients and κ.
        like: The server's model. Its structure and dtypes then count, not the majority's.
        seed: With `round`, what a randomised rule derives its draws from.

    Raises:
        TooManyFaultyError: If more than `f` clients are faulty. It is a `ValueError`.
        ValueError: If the rule is unknown or cannot take this n and f.
        TypeError: If `updates` is none of the above.
    """
    result = run(updates, rule, (f, seed, round), like)
    if result.dropped:
        warn(result.reasons)
    return result if details else result.value


class Aggregator:
    """A rule for a whole training run. Call it with each round's updates.

    It counts the rounds, so that "bucket+" draws anew in each, and carries the centre of "cclip".
    It can be pickled.
    """

    def __init__(self, rule: str, f: int, *, seed: int = 0) -> None:
        self.rule = _native.rule_name(rule)
        self.f, self.seed = f, seed
        self.round = 0
        self._memory = _native.Memory()

    @overload
    def __call__(self, updates: Any, *, details: Literal[True], like: Any = None) -> Aggregated: ...

    @overload
    def __call__(self, updates: Any, *, details: bool = False, like: Any = None) -> Any: ...

    def __call__(self, updates: Any, *, details: bool = False, like: Any = None) -> Any:
        """As `aggregate`. A call that is refused changes nothing."""
        result = self._run(updates, like)
        if result.dropped:
            warn(result.reasons)
        return result if details else result.value

    def _run(self, updates: Any, like: Any) -> Aggregated:
        call = self.f, self.seed, self.round
        result = run(updates, self.rule, call, like, self._memory)
        self.round += 1
        return result

    def __copy__(self) -> "Aggregator":
        """A copy goes on by itself."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"Aggregator({self.rule!r}, f={self.f}, seed={self.seed})"
