"""Federated averaging with a robust rule."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from flwr.app import ArrayRecord, Message, RecordDict

from .._faults import MalformedError
from ._arrays import Undecoded, array_record
from ._models import ModelRounds, Reply
from ._strategy import TolerantStrategy


class RobustStrategy(ModelRounds, TolerantStrategy):
    """Takes the place of `FedAvg`, `Krum` or `FedMedian`, with any rule.

    Replies are checked against the model that was sent, and never weighted by what a node reports.
    An array that most replies leave out keeps the server's value. Metrics are medians. `history`
    records which nodes each round used, dropped and missed, and how far each was from the result.

    Args:
        rule: A name such as "nnm+cwtm".
        f: The most Byzantine nodes among those of one round; with `risk`, among all nodes.
        rule_seed: What a randomised rule derives its draws from; a fresh secret by default.
        relative: Aggregate the replies' differences from the model that was sent. It is the
            default for rules that measure from zero, such as those that clip.
        entries: Another rule for the arrays whose names match a glob, as in `aggregate`. An array
            with "skip" keeps the server's value, and the nodes need not send it.
        **options: Those of `FedAvg`, and the following.

    Keyword Args:
        risk: The accepted chance that some round of the run draws more attackers than it
            tolerates. Each round then tolerates what `sample_tolerance` gives for its draw.
        sample_seed: Makes the draws repeatable, for tests.
        spare_nodes: How many nodes a round draws beyond those that it needs; its f by default.
        weights: The server's own size for each node, by id. A node without one takes no part.
        share: The most of a round's weight that its f heaviest nodes keep (1/3).
        explain: Whether to measure each node's distance and influence (True).
        checkpoint: A file that `start` writes after each round, and goes on from if it exists.
        connect_timeout: The seconds that a round waits for enough nodes (60).
        trusted_node: The id of a node that must take part, and is row 0.
    """

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        rule_seed: int | None = None,
        relative: bool | None = None,
        entries: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            rule, f, rule_seed=rule_seed, relative=relative, entries=entries, **options
        )

    def __getstate__(self) -> dict[str, Any]:
        """Without the model of a finished round: arrays that Flower has sent cannot be pickled."""
        state = super().__getstate__()
        return state if self._sent else state | {"_model": {}, "_offered": (), "_configured": None}

    def _broadcast(self, number: int, arrays: ArrayRecord) -> ArrayRecord:
        self._offer(arrays)
        return arrays

    def _adopt(self, number: int, arrays: ArrayRecord, messages: list[Message]) -> None:
        self._offered = [arrays]
        with suppress(MalformedError):
            first, *others = (array_record(one.content, self.arrayrecord_key) for one in messages)
            if all(other is first or other == first for other in others):
                self._offered = [arrays, first]

    def _reply(self, content: RecordDict) -> Reply:
        try:
            return Undecoded(array_record(content, self.arrayrecord_key))
        except MalformedError as cause:
            return cause
