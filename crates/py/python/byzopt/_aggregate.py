"""Robust aggregation of whatever the clients sent."""

import copy
import sys
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, overload

import numpy as np

from . import _gpu, _native
from ._build import build
from ._entry import is_tensor
from ._faults import (
    NOT_FINITE,
    AggregationWarning,
    DroppedWarning,
    TooManyFaultyError,
    name,
    naming_clients,
)
from ._nodes import Node, of_clients, plain_tensors
from ._options import Entries, Settings, Weights, rules_of, server_model, settings_of
from ._own import Rule, rule_of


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
    distances: list[float] | None = None
    """With `explain`: each client's distance to the result, infinite for one that was dropped."""
    influence: list[float] | None = None
    """With `explain`: each client's share in the result, averaged over its coordinates."""
    lost_energy: float | None = None
    """With `lora`: the share of the products' squared norm that the returned factors lack.
    `kappa` is of the products, before they were cut to those factors."""
    notes: list[str] = field(default_factory=list)
    """What else was done."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of format 1 lack the fields that have a default."""
        vars(self).update({"repaired": [], "uncovered": [], "warnings": [], "notes": []} | state)


def reported(value: Any, report: "_native.Report") -> Aggregated:
    """A result with the native module's report on it."""
    return Aggregated(value, list(report[0]), *report)


def run(
    updates: Any,
    server: Any,
    settings: Settings,
    call: tuple[int, int, int],
    memory: _native.Memory | None = None,
) -> Aggregated:
    """Aggregates with the `(f, seed, round)` of `call`, silently. `server` is its model, or None."""
    f, (rule, entries) = call[0], settings.rules
    has_options = entries or settings.lora or settings.explain or settings.weights is not None
    result = None
    if isinstance(rule, str) and not has_options and server is None:
        result = _run_plain(updates, rule, call, memory)
    if result is None:
        given = of_clients(updates), None if server is None else Node(server)
        with naming_clients(f):
            job = partial(_native.aggregate_models, given, settings, call, memory)
            tree, report = _gpu.or_on_host(job)
        result = build(tree, f if server is None else 0), report
    return reported(*result)


def _run_plain(
    updates: Any, rule: str, call: tuple[int, int, int], memory: _native.Memory | None
) -> "tuple[Any, _native.Report] | None":
    """None unless the updates are arrays or tensors of one shape, all of f32 or all of f64, or
    are one tensor on a GPU."""
    try:
        if is_tensor(updates):
            job = partial(_gpu.aggregate_stacked, updates, rule, call, memory)
            if (result := _gpu.attempt(job)) is not None:
                return result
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
    rule: Rule,
    f: int,
    *,
    details: Literal[True],
    like: Any = None,
    base: Any = None,
    weights: Weights | None = None,
    entries: Entries | None = None,
    lora: bool = False,
    explain: bool = False,
    seed: int = 0,
    round: int = 0,
) -> Aggregated: ...


@overload
def aggregate(
    updates: Any,
    rule: Rule,
    f: int,
    *,
    details: bool = False,
    like: Any = None,
    base: Any = None,
    weights: Weights | None = None,
    entries: Entries | None = None,
    lora: bool = False,
    explain: bool = False,
    seed: int = 0,
    round: int = 0,
) -> Any: ...


def aggregate(
    updates: Any,
    rule: Rule,
    f: int,
    *,
    details: bool = False,
    like: Any = None,
    base: Any = None,
    weights: Weights | None = None,
    entries: Entries | None = None,
    lora: bool = False,
    explain: bool = False,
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
        rule: A name such as "cwtm", "nnm+krum" or "rfa(steps=8)". `rules()` lists them. Or your
            function `rule(rows, f)`, alone or as in `("nnm", rule)`. It gets the floats of the
            sound clients as an (n, d) array, less any base, and returns d numbers.
        f: The number of Byzantine clients to tolerate, with 2f < n.
        details: Return an `Aggregated`, which also names the dropped clients and κ.
        like: The server's model. Its structure and dtypes then count, not the majority's.
        base: The model that the clients started from. It counts as `like`, a skipped entry takes
            its value, and a rule that clips sees the differences from it.
        weights: The server's own weight for each client, such as its number of examples. The `f`
            heaviest must hold under half of the sum: see `cap_weights`. Only "mean", "cwmed",
            "cwtm", "gm", "rfa" and "nnm+" take weights.
        entries: Another rule, or "skip", for the entries whose dotted paths match a glob, as in
            `{"*.running_*": "cwmed", "head.*": "skip"}`. The last match wins.
        lora: The updates are LoRA adapters with the scale 1. Each layer's product B·A is
            aggregated, and cut back to factors of the median rank.
        explain: As `details`, with each client's distance to the result and its influence on it.
        seed: With `round`, what a randomised rule derives its draws from.

    Raises:
        TooManyFaultyError: If more than `f` clients are faulty. It is a `ValueError`.
        ValueError: If the rule is unknown or cannot take this n and f, or the clients do not
            agree on an entry that is not a number.
        TypeError: If `updates` is none of the above.
    """
    server, role = server_model(like, base)
    settings = settings_of(rule, entries, role, weights, lora, explain)
    result = run(updates, server, settings, (f, seed, round))
    warn(result.reasons, result.warnings)
    return result if details or explain else result.value


class Aggregator:
    """A rule for a whole training run. Call it with each round's updates.

    It counts the rounds, so that "bucket+" draws anew in each, and carries the centre of "cclip".
    It can be pickled. Calls from several threads take turns.
    """

    entries: Entries | None = None

    def __init__(
        self, rule: Rule, f: int, *, seed: int = 0, entries: Entries | None = None
    ) -> None:
        named = rule_of(rule)
        self.rule: Any = _native.rule_name(named) if isinstance(named, str) else rule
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
    def __call__(
        self,
        updates: Any,
        *,
        details: Literal[True],
        like: Any = None,
        base: Any = None,
        weights: Weights | None = None,
        lora: bool = False,
        explain: bool = False,
    ) -> Aggregated: ...

    @overload
    def __call__(
        self,
        updates: Any,
        *,
        details: bool = False,
        like: Any = None,
        base: Any = None,
        weights: Weights | None = None,
        lora: bool = False,
        explain: bool = False,
    ) -> Any: ...

    def __call__(
        self,
        updates: Any,
        *,
        details: bool = False,
        like: Any = None,
        base: Any = None,
        weights: Weights | None = None,
        lora: bool = False,
        explain: bool = False,
    ) -> Any:
        """As `aggregate`. A call that is refused changes nothing."""
        server, role = server_model(like, base)
        settings = settings_of(self.rule, self.entries, role, weights, lora, explain)
        # The memory knows the round.
        result = run(updates, server, settings, (self.f, self.seed, 0), self._memory)
        warn(result.reasons, result.warnings)
        return result if details or explain else result.value

    def _run(self, updates: Any, like: Any, f: int, **options: Any) -> Aggregated:
        """For Flower, which logs the warnings, and has an f and `Settings` for each round."""
        settings = Settings(rules_of(self.rule, self.entries), advise=False, **options)
        return run(updates, like, settings, (f, self.seed, 0), self._memory)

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
