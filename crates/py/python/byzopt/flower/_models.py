"""Aggregating replies that are models, on either of Flower's APIs."""

import logging
import secrets
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
from flwr.app import Array as FlowerArray
from flwr.app import ArrayRecord

from .. import _native
from .._aggregate import Aggregator
from .._entry import Array
from .._faults import MalformedError, quote
from .._options import cap_weights, rules_of
from ._arrays import Undecoded, decode, decode_model, list_names
from ._checkpoint import State
from ._outcome import Outcome
from ._replies import NodeId
from ._rounds import Rounds

Reply = Undecoded | MalformedError


class ModelRounds(Rounds):
    """Checks each reply against the model that was sent, and runs the rule on the sound ones."""

    _offered: Sequence[ArrayRecord] = ()
    """The server's model, and what the nodes were sent if a subclass built their messages."""
    _node_sizes: Mapping[NodeId, float] | None = None
    """The user's own mapping, which may grow as nodes connect."""
    _heaviest_share = 1 / 3
    _explains = True

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        rule_seed: int | None = None,
        relative: bool | None = None,
        entries: Mapping[str, str] | None = None,
        weights: Mapping[NodeId, float] | None = None,
        share: float = 1 / 3,
        explain: bool = True,
        **options: Any,
    ) -> None:
        seed = secrets.randbits(64) if rule_seed is None else rule_seed
        self.aggregator = Aggregator(rule, f, seed=seed, entries=entries)
        """The rule and f with their state."""
        if not all(isinstance(one, str) for one in (entries or {}).values()):
            raise TypeError("a strategy takes the rules of entries by name, and not as functions")
        if not isinstance(weights, Mapping | None):
            raise TypeError(f"weights must map each node's id to a number, not {quote(weights)}")
        self._node_sizes, self._heaviest_share, self._explains = weights, share, bool(explain)
        super().__init__(rule, f, **options)
        self._relative = relative
        self._model: dict[str, Array] = {}

    @property
    def rule(self) -> str:
        """The aggregator's. Another rule starts without the state of this one."""
        return _native.rule_name(self.aggregator.rule)

    @rule.setter
    def rule(self, rule: str) -> None:
        if _native.rule_name(rule) != self.rule:
            old = self.aggregator
            self.aggregator = Aggregator(rule, old.f, seed=old.seed, entries=old.entries)
            self.aggregator.round = old.round

    @property
    def f(self) -> int:
        """The aggregator's."""
        return self.aggregator.f

    @f.setter
    def f(self, f: int) -> None:
        self.aggregator.f = f

    @property
    def entries(self) -> Mapping[str, str] | None:
        """The aggregator's."""
        return cast("Mapping[str, str] | None", self.aggregator.entries)

    # Users' pickles hold the setting under this name.
    @property
    def _relative(self) -> bool | None:
        given: bool | None = vars(self)["_relative"]
        return any(map(_native.depends_on_origin, self._rules())) if given is None else given

    @_relative.setter
    def _relative(self, relative: bool | None) -> None:
        vars(self)["_relative"] = relative

    @abstractmethod
    def _reply(self, content: Any) -> Reply:
        """The arrays in what a node has sent."""

    def _rules(self) -> list[str]:
        rules = [self.rule, *(self.entries or {}).values()]
        return [rule for rule in rules if not _is_skip(rule)]

    def _is_plain_mean(self) -> bool:
        return set(self._rules()) == {"mean"} and self._node_sizes is None

    def _check_options(self) -> None:
        super()._check_options()
        # These calls refuse a bad share, bad sizes, and a rule that takes no weights.
        cap_weights([1.0, *(self._node_sizes or {}).values()], 0, self._heaviest_share)
        for rule in self._rules() if self._node_sizes is not None else []:
            _native.guarantee(rule, 3, 0, [1.0, 2.0, 3.0])

    def _size(self, node: NodeId) -> float | None:
        """Ids that were read from JSON or TOML are strings."""
        sizes = self._node_sizes or {}
        return sizes.get(node, sizes.get(str(node)))

    def _admits(self, node: NodeId) -> bool:
        if not super()._admits(node):
            return False
        if self._node_sizes is not None and self._size(node) is None:
            self._say_once(f"Node {node!r} is not in weights, and takes no part until it is")
            return False
        return True

    def _forget_round(self) -> None:
        super()._forget_round()
        self._model, self._offered = {}, ()

    def _offer(self, arrays: ArrayRecord) -> None:
        """Makes `arrays` the model that this round's replies must fit."""
        self._model, self._offered = decode_model(arrays), [arrays]
        for key, array in self._model.items():
            if array.dtype.kind not in "fc":
                continue
            # Beside other arrays, one with infinities may be a mask.
            if (np.isnan(array) if len(self._model) > 1 else ~np.isfinite(array)).any():
                raise ValueError(f"the server's model holds a NaN or an infinity in {key!r}")

    def _update(self, contents: dict[NodeId, Any], f: int) -> Outcome:
        replies = [self._reply(content) for content in contents.values()]
        role, weights = "relative" if self._relative else "like", None
        if self._node_sizes is not None:
            sizes = cast(list[float], [self._size(node) for node in contents])
            weights = cap_weights(sizes, f, self._heaviest_share)
        options = {"role": role, "weights": weights, "explain": self._explains, "partial": True}
        try:
            if self._relative and not self._model:
                self._model = self._medians(replies, f, self._offered)
            # Without a model, as when the nodes initialise it, the majority's structure counts.
            result = self.aggregator._run(replies, self._model or None, f, **options)
        except TypeError as cause:
            raise ValueError(str(cause)) from None
        given = self._offered[0] if self._offered else ArrayRecord()
        kept = self._kept(given, result.value)
        encode = partial(_encode, result.value, given, set(kept))
        return Outcome(encode, result.reasons, result.kappa, details=result, kept=kept)

    def _kept(self, given: ArrayRecord, aggregated: Mapping[str, Array]) -> list[str]:
        """The server's arrays that stay: those that are skipped, or that most replies lack."""
        skipped = set(_native.skipped(rules_of(self.rule, self.entries), list(given)))
        kept = [
            key for key in given if key not in aggregated and (key in skipped or key in self._model)
        ]
        if left_out := [key for key in kept if key not in skipped]:
            line = f"Most nodes leave out {list_names(left_out)}, so the server's values stay"
            self._say_once(line, logging.INFO)
        return kept

    def _medians(
        self, replies: list[Reply], f: int, offered: Sequence[ArrayRecord] = ()
    ) -> dict[str, Array]:
        """A model for when this class did not send one.

        A subclass may send part of the model, or a compressed one. So the replies decide the
        structure, and their median stands in for each entry that was not `offered` in that form.
        """
        rules = (self.entries or {}).items()
        entries = {glob: "skip" if _is_skip(rule) else "cwmed" for glob, rule in rules}
        model: dict[str, Array] = (
            Aggregator("cwmed", f, entries=entries)._run(replies, None, f).value
        )
        for record in offered:
            for key in model.keys() & record.keys():
                with suppress(ValueError), np.errstate(over="ignore"):
                    sent, median = decode(record[key]), model[key]
                    kinds = {sent.dtype.kind, median.dtype.kind}
                    if sent.shape == median.shape and kinds in ({"f"}, {"c"}):
                        sent = sent.astype(median.dtype, copy=False)
                        model[key] = sent if np.isfinite(sent).all() else median
        return model

    def _kind(self) -> str:
        return "RobustStrategy"

    def _state_to_save(self) -> State:
        return super()._state_to_save() | {"aggregator": self.aggregator}

    def _restore_saved(self, state: State) -> None:
        super()._restore_saved(state)
        saved, own = state["aggregator"], self.aggregator
        # The rule's memory is of use only to the same rules.
        if (saved.rule, saved.entries) == (own.rule, own.entries):
            saved.f, self.aggregator = own.f, saved
        else:
            own.round = saved.round


def _encode(aggregated: dict[str, Array], given: ArrayRecord, kept: set[str]) -> ArrayRecord:
    """Empties `aggregated` into a record. The `kept` arrays join it in the order of `given`."""
    order = [key for key in given if key in aggregated or key in kept] if kept else []
    return ArrayRecord(
        {
            key: given[key] if key in kept else FlowerArray(aggregated.pop(key))
            for key in dict.fromkeys([*order, *aggregated])
        }
    )


def _is_skip(rule: str) -> bool:
    return rule.strip().lower() == "skip"
