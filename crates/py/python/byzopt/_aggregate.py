"""Robust aggregation of whatever the clients sent."""

import copy
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, overload

import numpy as np

from . import _native
from ._build import build
from ._faults import (
    NOT_FINITE,
    AggregationWarning,
    DroppedWarning,
    TooManyFaultyError,
    name,
    naming_clients,
    quote,
)
from ._nodes import Node, of_clients, plain_tensors

Entries = Mapping[str, str]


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
    """The κ that the floats of this output are sure to meet, before they are rounded to their
    dtype: None unless the guarantee is "at-most"."""
    repaired: list[str] = field(default_factory=list)
    """The entries, such as running variances, that were aggregated again with "cwtm"."""
    uncovered: list[str] = field(default_factory=list)
    """The entries of integers on which the clients differ. `kappa` says nothing of them."""
    warnings: list[str] = field(default_factory=list)
    """The text of each `AggregationWarning`."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of format 1 lack the last three fields."""
        vars(self).update({"repaired": [], "uncovered": [], "warnings": []} | state)


def rules_of(rule: str, entries: Entries | None) -> tuple[str, list[tuple[str, str]]]:
    """The default rule and its exceptions, as the native module takes them."""
    pairs = list(entries.items()) if isinstance(entries, Mapping) else []
    is_text = all(isinstance(text, str) for pair in pairs for text in pair)
    if not (entries is None or (isinstance(entries, Mapping) and is_text)):
        raise TypeError(
            f"entries must be a dict from globs to rules, such as {{'head.*': 'skip'}}, "
            f"not {quote(entries)}"
        )
    return rule, pairs


def run(
    updates: Any,
    rule: str,
    call: tuple[int, int, int],
    like: Any,
    entries: Entries | None,
    memory: _native.Memory | None = None,
    relative: bool = False,
) -> Aggregated:
    """Aggregates with the `(f, seed, round)` of `call`, silently.

    With `relative`, the rules see the differences from `like`.
    """
    f = call[0]
    result = _run_plain(updates, rule, call, memory) if like is None and entries is None else None
    if result is None:
        given = of_clients(updates), None if like is None else Node(like), relative
        with naming_clients(f):
            tree, report = _native.aggregate_models(given, rules_of(rule, entries), call, memory)
        result = build(tree, f if like is None else 0), report
    value, report = result
    return Aggregated(value, list(report[0]), *report)


def _run_plain(
    updates: Any, rule: str, call: tuple[int, int, int], memory: _native.Memory | None
) -> "tuple[Any, _native.Report] | None":
    """None unless the updates are arrays or tensors of one shape, all of f32 or all of f64."""
    try:
        if type(updates) is np.ndarray or type(updates) is list:
            result = _native.aggregate(updates, rule, call, memory)
            if result is not None:
                return result
        arrays = plain_tensors(updates)
        result = None if arrays is None else _native.aggregate(arrays, rule, call, memory)
    except _native.Faulty as faulty:
        rows, f = faulty.args
        raise TooManyFaultyError(dict.fromkeys(rows, NOT_FINITE), f) from None
    return result and (sys.modules["torch"].from_numpy(result[0]), result[1])


def warn(reasons: dict[int, str], notes: list[str]) -> None:
    """Warns at the line that called the caller."""
    if reasons:
        warnings.warn(f"dropped as faulty: {name(reasons)}", DroppedWarning, stacklevel=3)
    for note in notes:
        warnings.warn(note, AggregationWarning, stacklevel=3)


@overload
def aggregate(
    updates: Any,
    rule: str,
    f: int,
    *,
    details: Literal[True],
    like: Any = None,
    entries: Entries | None = None,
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
    entries: Entries | None = None,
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
    entries: Entries | None = None,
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
        entries: Another rule, or "skip", for the entries whose dotted paths match a glob, as in
            `{"*.running_*": "cwmed", "head.*": "skip"}`. The last match wins.
        seed: With `round`, what a randomised rule derives its draws from.

    Raises:
        TooManyFaultyError: If more than `f` clients are faulty. It is a `ValueError`.
        ValueError: If the rule is unknown or cannot take this n and f, or the clients do not
            agree on an entry that is not a number.
        TypeError: If `updates` is none of the above.
    """
    result = run(updates, rule, (f, seed, round), like, entries)
    warn(result.reasons, result.warnings)
    return result if details else result.value


class Aggregator:
    """A rule for a whole training run. Call it with each round's updates.

    It counts the rounds, so that "bucket+" draws anew in each, and carries the centre of "cclip".
    It can be pickled. Calls from several threads take turns.
    """

    entries: Entries | None = None

    def __init__(self, rule: str, f: int, *, seed: int = 0, entries: Entries | None = None) -> None:
        self.rule = _native.rule_name(rule)
        self.f, self.seed = f, seed
        # A misspelt rule fails here, and not after the first round of training.
        _native.skipped(rules_of(rule, entries), [])
        self.entries = None if entries is None else dict(entries)
        self._memory = _native.Memory()

    @property
    def round(self) -> int:
        """How many calls have succeeded."""
        return self._memory.round

    @round.setter
    def round(self, round: int) -> None:
        self._memory.round = round

    @overload
    def __call__(self, updates: Any, *, details: Literal[True], like: Any = None) -> Aggregated: ...

    @overload
    def __call__(self, updates: Any, *, details: bool = False, like: Any = None) -> Any: ...

    def __call__(self, updates: Any, *, details: bool = False, like: Any = None) -> Any:
        """As `aggregate`. A call that is refused changes nothing."""
        result = self._run(updates, like)
        warn(result.reasons, result.warnings)
        return result if details else result.value

    def _run(self, updates: Any, like: Any, relative: bool = False) -> Aggregated:
        # The memory knows the round.
        call = self.f, self.seed, 0
        return run(updates, self.rule, call, like, self.entries, self._memory, relative)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Pickles of format 1 keep the round beside the memory.
        if "round" in state:
            self.round = vars(self).pop("round")

    def __copy__(self) -> "Aggregator":
        """A copy goes on by itself."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        entries = "" if self.entries is None else f", entries={self.entries}"
        return f"Aggregator({self.rule!r}, f={self.f}, seed={self.seed}{entries})"
