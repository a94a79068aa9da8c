"""Federated averaging with a robust rule."""

import re
import secrets
from typing import Any

import numpy as np
from flwr.app import ArrayRecord, RecordDict

from .._aggregate import Aggregator
from .._entry import FLOAT32, Array
from .._faults import MalformedError
from ._arrays import arrays_of, decode_record, encode_record
from ._strategy import TolerantStrategy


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

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        rule_seed: int | None = None,
        relative: bool | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rule, f, **options)
        seed = secrets.randbits(64) if rule_seed is None else rule_seed
        self.aggregator = Aggregator(rule, f, seed=seed)
        """The rule with its state. Pickle it beside the model to resume a run."""
        self._relative = bool(re.search("clip|arc", self.rule)) if relative is None else relative
        self._model: dict[str, Array] = {}

    def _broadcast(self, arrays: ArrayRecord) -> ArrayRecord:
        try:
            self._model = decode_record(arrays)
        except MalformedError as cause:
            raise TypeError(f"the server's model {cause}") from None
        for key, array in self._model.items():
            if not np.isfinite(array).all():
                raise ValueError(f"the server's model holds a NaN or an infinity in {key!r}")
        return arrays

    def _update(self, contents: list[RecordDict]) -> tuple[ArrayRecord, dict[int, str]]:
        # Without a model, as when the nodes initialise it, the majority's structure counts.
        like = self._difference(self._model) or None
        try:
            result = self.aggregator._run([self._read(content) for content in contents], like)
        except TypeError as cause:
            raise ValueError(str(cause)) from None
        return encode_record(self._sum(result.value)), result.reasons

    def _read(self, content: RecordDict) -> dict[str, Array] | MalformedError:
        try:
            return self._difference(arrays_of(content, self.arrayrecord_key))
        except MalformedError as cause:
            return cause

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
