"""A rule on the gathered gradients of all ranks, some of which may not be finite.

`aggregate` takes a NaN as proof of an attacker, and lowers f. Honest ranks overflow too, and do so
routinely under a GradScaler: lowering f would then let the real attacker through. So here such a
rank counts as missing, and f stays wherever the remaining ranks are enough for it.
"""

import copy
import operator
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from .. import _native
from .._aggregate import Aggregated, Aggregator
from .._checks import kappa
from .._faults import NOT_FINITE, AggregationWarning, DroppedWarning
from .._own import Rule, label_of, rule_of

_FORMAT = 1


class RankRule:
    """An `Aggregator` whose clients are ranks."""

    def __init__(self, rule: Rule, f: int, seed: int) -> None:
        self._aggregator = Aggregator(rule, f, seed=seed)
        self.name = label_of(rule_of(rule))
        self.f, self._seed = operator.index(f), operator.index(seed)
        if self.f < 0 or not 0 <= self._seed < 2**64:
            raise ValueError(f"f must be 0 or more and seed in [0, 2^64), not {f} and {seed}")
        built_in = self._aggregator.rule
        self._pivot = _native.pivot(built_in) if isinstance(built_in, str) else None
        if self._pivot not in (None, 0):
            raise ValueError(f"DDP trusts rank 0 already, so the pivot of {self.name} must be 0")
        self._sizes: list[int] | None = None
        """Those of the parameters that the rule's memory is about."""
        self._counts: Counter[int | str] = Counter()

    def settings(self) -> str:
        """What all ranks must have in common."""
        return f"{self.name}, f={self.f}, seed={self._seed}, round {self._aggregator.round}"

    def check(self, n: int, sizes: list[int]) -> None:
        """Raises unless the rule can go on with `n` ranks and parameters of these sizes."""
        if (refusal := self._refusal(n, self.f)) is not None:
            raise ValueError(f"ddp_hook cannot run {self.name} on {n} ranks: {refusal}")
        if self._sizes not in (None, sizes):
            raise ValueError("the state that ddp_hook loaded is of a model with other parameters")
        self._sizes = sizes

    def __call__(self, rows: Tensor) -> Aggregated:
        """The value is None if these rows have no aggregate. The rows are overwritten."""
        extremes = torch.stack([torch.stack(row.aminmax()) for row in rows])
        is_finite = extremes.isfinite().all(dim=1).tolist()
        kept = [rank for rank in range(len(rows)) if is_finite[rank]]
        dropped = [rank for rank in range(len(rows)) if not is_finite[rank]]
        f = self._tolerance(len(kept), dropped)
        if f is None:
            note = (
                f"{self.name} with f={self.f} cannot do without the ranks that are not finite, so "
                "every gradient is NaN: a GradScaler skips this step, and without one you have to"
            )
            result = Aggregated(None, [], {}, len(kept), 0, "none", None, warnings=[note])
        else:
            for place, rank in enumerate(kept):
                if place != rank:
                    rows[place] = rows[rank]
            self._aggregator.f = f
            result = self._aggregator(rows[: len(kept)], details=True)
            if f < self.f:
                result.warnings.append(
                    f"too few ranks are finite for {self.name} with f={self.f}, so f is lower in "
                    "this step: that is safe only if the dropped ranks are attackers"
                )
        result.dropped, result.reasons = dropped, dict.fromkeys(dropped, NOT_FINITE)
        return result

    def _tolerance(self, n: int, dropped: list[int]) -> int | None:
        """The greatest f that the `n` finite ranks can take. None if the step is lost."""
        if not dropped:
            return self.f
        if len(dropped) > self.f or self._pivot in dropped:
            return None
        choices = range(self.f, self.f - len(dropped) - 1, -1)
        return next((f for f in choices if self._refusal(n, f) is None), None)

    def _refusal(self, n: int, f: int) -> ValueError | None:
        try:
            kappa(self._aggregator.rule, n, f)
        except ValueError as error:
            return error
        return None

    def warn(self, report: Aggregated) -> None:
        """Tells of each dropped rank and each warning the 1st, 10th, 100th time, and so on."""
        events: list[tuple[int | str, str, type[Warning]]] = [
            (rank, f"dropped rank {rank}, whose gradient {reason}", DroppedWarning)
            for rank, reason in report.reasons.items()
        ]
        events += [(text, text, AggregationWarning) for text in report.warnings]
        for key, text, category in events:
            self._counts[key] += 1
            count = self._counts[key]
            if str(count).rstrip("0") == "1":
                times = f"time {count}; the next warning is at {10 * count}"
                warnings.warn(f"ddp_hook: {text} ({times})", category, stacklevel=1)

    def state_dict(self) -> dict[str, Any]:
        # The arguments that make the memory anew. Unlike its pickle, `torch.load` accepts them.
        arguments: Any = self._aggregator._memory.__reduce__()[1]
        saved, round, _ = arguments
        return {
            "format": _FORMAT,
            "rule": self.name,
            "round": round,
            "memory": None if saved is None else torch.from_numpy(saved[1]),
            "sizes": None if saved is None else copy.copy(self._sizes),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping) or state.get("format") != _FORMAT:
            raise ValueError(f"this is not a state_dict() of ddp_hook in format {_FORMAT}")
        if state["rule"] != self.name:
            raise ValueError(f"the state is of the rule {state['rule']}, not of {self.name}")
        memory = state["memory"]
        saved = None if memory is None else (self.name, memory.numpy(force=True))
        self._aggregator._memory = _native.Memory(saved, state["round"])
        self._sizes = copy.copy(state["sizes"])
