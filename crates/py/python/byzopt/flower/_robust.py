"""Federated averaging with a robust rule."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from flwr.app import ArrayRecord, Message, RecordDict

from .. import _native
from .._aggregate import Aggregator
from .._entry import FLOAT32, Array
from .._faults import MalformedError
from ._arrays import array_record, decode, decode_record, encode_record, quote_ends
from ._strategy import Outcome, TolerantStrategy

Reply = dict[str, Array] | MalformedError


class RobustStrategy(TolerantStrategy):
    """Takes the place of `FedAvg`, `Krum` or `FedMedian`, with any rule.

    Replies are checked against the model that was sent, and never weighted by what a node reports.
    Metrics are medians. `history` records which nodes each round used, dropped and missed.

    Args:
        rule: A name such as "nnm+cwtm".
        f: The most Byzantine nodes among those of one round.
        rule_seed: What a randomised rule derives its draws from; a fresh secret by default.
        relative: Aggregate the replies' differences from the model that was sent. It is the
            default for rules that clip, which would otherwise shrink the model itself.
        **options: Those of `FedAvg`; `connect_timeout`, the seconds that a round waits for enough
            nodes (60); and `trusted_node`, the id of a node that must take part and is row 0.
    """

    _offered: Sequence[ArrayRecord] = ()
    """What the nodes may have started from, if a subclass built their messages."""

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        rule_seed: int | None = None,
        relative: bool | None = None,
        **options: Any,
    ) -> None:
        seed = secrets.randbits(64) if rule_seed is None else rule_seed
        self.aggregator = Aggregator(rule, f, seed=seed)
        """The rule and f with their state. Pickle it beside the model to resume a run."""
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
            self.aggregator = Aggregator(rule, old.f, seed=old.seed)
            self.aggregator.round = old.round

    @property
    def f(self) -> int:
        """The aggregator's."""
        return self.aggregator.f

    @f.setter
    def f(self, f: int) -> None:
        self.aggregator.f = f

    # Users' pickles hold the setting under this name.
    @property
    def _relative(self) -> bool | None:
        given: bool | None = vars(self)["_relative"]
        return bool(re.search("clip|arc", self.rule)) if given is None else given

    @_relative.setter
    def _relative(self, relative: bool | None) -> None:
        vars(self)["_relative"] = relative

    def _forget_round(self) -> None:
        super()._forget_round()
        self._model, self._offered = {}, ()

    def _broadcast(self, number: int, arrays: ArrayRecord) -> ArrayRecord:
        try:
            self._model = decode_record(arrays)
        except MalformedError as cause:
            raise TypeError(f"the server's model {cause}") from None
        for key, array in self._model.items():
            if not np.isfinite(array).all():
                raise ValueError(f"the server's model holds a NaN or an infinity in {key!r}")
        return arrays

    def _adopt(self, number: int, arrays: ArrayRecord, messages: list[Message]) -> None:
        self._offered = [arrays]
        with suppress(MalformedError):
            first, *others = (array_record(one.content, self.arrayrecord_key) for one in messages)
            if all(other is first or other == first for other in others):
                self._offered = [arrays, first]

    def _update(self, contents: list[RecordDict]) -> Outcome:
        replies = self._decode(contents)
        try:
            if self._relative and not self._model:
                self._model = self._infer_model(replies)
            # Without a model, as when the nodes initialise it, the majority's structure counts.
            like = self._difference(self._model) or None
            updates = [self._difference(one) if isinstance(one, dict) else one for one in replies]
            result = self.aggregator._run(updates, like)
        except TypeError as cause:
            raise ValueError(str(cause)) from None
        return Outcome(encode_record(self._sum(result.value)), result.reasons, result.kappa)

    def _decode(self, contents: list[RecordDict]) -> list[Reply]:
        """Decodes no more arrays of a reply than an honest one has."""
        records: dict[int, ArrayRecord] = {}
        replies: dict[int, Reply] = {}
        for position, content in enumerate(contents):
            try:
                records[position] = array_record(content, self.arrayrecord_key)
            except MalformedError as cause:
                replies[position] = cause
        # Of the f + 1 longest records, one is honest.
        most = min(sorted(map(len, records.values()), reverse=True)[: self.f + 1], default=0)
        for position, record in records.items():
            try:
                self._check_keys(record, most)
                replies[position] = decode_record(record)
            except MalformedError as cause:
                replies[position] = cause
        return [replies[position] for position in range(len(contents))]

    def _check_keys(self, record: ArrayRecord, most: int) -> None:
        if self._model:
            unexpected = next((key for key in record if key not in self._model), None)
            if unexpected is not None:
                raise MalformedError(f"has the unexpected entry [{quote_ends(unexpected)}]")
        elif len(record) > most:
            raise MalformedError(f"has {len(record)} entries instead of {most}")

    def _infer_model(self, replies: list[Reply]) -> dict[str, Array]:
        """What to take differences from, when this class did not send a model.

        A subclass may send part of the model, or a compressed one. So the replies decide the
        structure, and their median stands in for each entry that was not offered in that form.
        """
        model: dict[str, Array] = Aggregator("cwmed", self.f)._run(replies, None).value
        for record in self._offered:
            for key in model.keys() & record.keys():
                with suppress(ValueError), np.errstate(over="ignore"):
                    sent, median = decode(record[key]), model[key]
                    if sent.shape == median.shape and sent.dtype.kind == median.dtype.kind:
                        sent = sent.astype(median.dtype, copy=False)
                        model[key] = sent if np.isfinite(sent).all() else median
        return model

    def _origins(self) -> dict[str, Array]:
        floats = {key: array for key, array in self._model.items() if array.dtype.kind == "f"}
        return floats if self._relative else {}

    def _difference(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """Leaves alone an entry that does not fit, for the aggregator to find."""
        arrays = dict(arrays)
        for key, origin in self._origins().items():
            array = arrays.get(key)
            if array is not None and array.shape == origin.shape and array.dtype.kind == "f":
                dtype = np.promote_types(origin.dtype, FLOAT32)
                with np.errstate(all="ignore"):
                    arrays[key] = np.asarray(array.astype(dtype, copy=False) - origin)
        return arrays

    def _sum(self, arrays: dict[str, Array]) -> dict[str, Array]:
        for key, origin in self._origins().items():
            largest = np.finfo(origin.dtype).max
            with np.errstate(over="ignore"):
                moved = np.clip(arrays[key] + origin, -largest, largest)
            arrays[key] = np.asarray(moved, dtype=origin.dtype)
        return arrays
