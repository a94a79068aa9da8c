"""The options that `aggregate`, `certify` and `merge` share, and the clients' weights."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._entry import is_tensor
from ._faults import quote
from ._own import Own, Rule, rule_of

Entries = Mapping[str, Rule]
Weights = Iterable[float]
Rules = tuple[str | Own, list[tuple[str, str | Own]]]
Role = Literal["like", "relative", "base"]


class Settings(NamedTuple):
    """As the native module takes them."""

    rules: Rules
    role: Role = "like"
    """What the server's model is for, as `Role` in the crate byzopt-models."""
    weights: list[float] | None = None
    lora: bool = False
    explain: bool = False
    advise: bool = True
    """Whether to warn that the call probably lacks a base or `lora`."""
    partial: bool = False
    """Whether to skip the entries of the server's model that most clients lack."""

    def own_rules(self) -> list[Own]:
        default, entries = self.rules
        return [one for one in (default, *dict(entries).values()) if isinstance(one, Own)]


def settings_of(
    rule: Rule,
    entries: Entries | None,
    role: Role,
    weights: Weights | None,
    lora: bool,
    explain: bool = False,
) -> Settings:
    """Checks a user's arguments."""
    return Settings(rules_of(rule, entries), role, sizes_of(weights), bool(lora), bool(explain))


def rules_of(rule: Rule, entries: Entries | None) -> Rules:
    """The default rule and its exceptions."""
    pairs = list(entries.items()) if isinstance(entries, Mapping) else []
    fits = all(
        isinstance(glob, str) and (isinstance(one, str | tuple) or callable(one))
        for glob, one in pairs
    )
    if not (entries is None or (isinstance(entries, Mapping) and fits)):
        raise TypeError(
            f"entries must be a dict from globs to rules, such as {{'head.*': 'skip'}}, "
            f"not {quote(entries)}"
        )
    return rule_of(rule), [(glob, rule_of(one)) for glob, one in pairs]


def server_model(like: Any, base: Any) -> tuple[Any, Role]:
    """The one of the two that was given, and what it is for."""
    if base is None:
        return like, "like"
    if like is not None and like is not base:
        raise TypeError("give base or like, not both: the base sets the structure too")
    return base, "base"


def sizes_of(weights: Weights | None) -> list[float] | None:
    """The weights as a list, if there are any."""
    if weights is None:
        return None
    given: Any = weights
    if is_tensor(given):
        given = given.tolist()
    # A set has no order, and a dict would give its keys.
    if isinstance(given, Iterable) and not isinstance(given, (Mapping, set, str, bytes)):
        sizes = np.asarray(given if hasattr(given, "__array__") else list(given))
        if sizes.ndim == 1 and sizes.dtype.kind in "fiu":
            return [float(size) for size in sizes]
    raise TypeError(f"weights must be a list with a number for each client, not {quote(weights)}")


def cap_weights(weights: Weights, f: int, share: float = 1 / 3) -> list[float]:
    """Lowers the greatest weights to one common cap, so that a rule can tolerate `f` clients.

    The cap is the highest with which the `f` heaviest clients hold at most `share` of the sum. If
    none achieves that, as below f/n, the positive weights become equal.

    Raises:
        ValueError: If a weight is negative or not finite, 2f ≥ n, or `share` is not below 1/2.
    """
    return _native.cap_weights(sizes_of(weights) or [], f, share)
