"""What every strategy does around its update, on either of Flower's APIs.

It draws the nodes, decides whether their replies can be trusted, and keeps the history.
"""

import logging
import math
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from flwr.app import ArrayRecord

from .. import _native
from .._faults import TooManyFaultyError, quote
from . import _checkpoint, _privacy
from ._checkpoint import State
from ._options import Options, least_nodes
from ._outcome import Encode, Outcome, log, name_nodes, record
from ._ranking import Standing, rank
from ._replies import NodeId, Round
from ._sampling import Draw, Pool, Sampling

ListNodes = Callable[[], Iterable[NodeId]]


class Rounds(Options):
    """Goes on without the nodes that fail, and skips a round that it cannot trust.

    Users' subclasses have attributes of their own, so newer options are kept under private names.
    Older pickles lack them, and find their defaults here.
    """

    _configured: int | None = None
    """The round whose messages this strategy knows."""
    _announced: tuple[str, int] | None = None
    """The rule and f that the user was last aware of."""
    _sampling = Sampling()
    _draw: Draw | None = None
    _reason_to_skip: str | None = None
    """One that holds whatever the replies are."""
    _planned_rounds: int | None = None
    """While `start` runs: how many rounds share the risk."""
    _excluded_ids: frozenset[str] = frozenset()
    _said: frozenset[str] = frozenset()
    """The lines that are logged only once."""
    _resume_file: Path | None = None
    _initial_shapes: dict[str, tuple[int, ...]]
    """Of the arrays that the run began with. They tell its checkpoint from another model's."""

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        risk: float | None = None,
        sample_seed: int | None = None,
        spare_nodes: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rule, f, **options)
        self.history: list[Round] = []
        """What happened in each round of training."""
        self._announced = self.rule, self.f
        self._timeout = math.inf
        self._sampling = Sampling(risk, sample_seed, spare_nodes)
        if checkpoint is not None:
            self._resume_file = Path(checkpoint).expanduser().absolute()

    def ranking(self) -> list[Standing]:
        """The nodes of `history`, with the one that stands out most first.

        It is evidence, and no verdict: an honest node with unusual data ranks high, and an attacker
        that stays near the others does not.
        """
        return rank(self.history)

    def exclude(self, *nodes: NodeId) -> None:
        """Sends these nodes nothing more. f stays as it is, since they may be honest."""
        self._excluded_ids |= _ids(nodes)

    def readmit(self, *nodes: NodeId) -> None:
        """Undoes `exclude`."""
        self._excluded_ids -= _ids(nodes)

    @abstractmethod
    def _update(self, contents: dict[NodeId, Any], f: int) -> Outcome:
        """Aggregates the replies, of which `f` may be hostile. A `ValueError` skips the round."""

    def _order(self, contents: dict[NodeId, Any]) -> list[NodeId]:
        return list(contents)

    def _is_plain_mean(self) -> bool:
        return self.rule == "mean"

    def _admits(self, node: NodeId) -> bool:
        return str(node) not in self._excluded_ids

    def _forget_round(self) -> None:
        self._configured, self._draw, self._reason_to_skip = None, None, None

    def _open_round(self, number: int) -> None:
        self._check_options()
        self._configured = number
        if _privacy.is_called_by_privacy_wrapper() and not self._is_plain_mean():
            self._say_once(_privacy.AROUND % self.rule)

    def _say_once(self, line: str, level: int = logging.WARNING) -> None:
        if line not in self._said:
            self._said |= {line}
            log.log(level, "%s", line)

    def _draw_for_training(self, number: int, list_nodes: ListNodes) -> list[NodeId]:
        """No nodes, if too few are connected."""
        needed = self.min_train_nodes
        nodes = self._connected(list_nodes, max(needed, self.min_available_nodes))
        if len(nodes) < needed:
            self._reason_to_skip = f"{len(nodes)} nodes are connected, and {needed} are needed"
            return []
        wanted = max(int(len(nodes) * self.fraction_train), vars(self)["min_train_nodes"])
        return self._draw_from(nodes, wanted, partial(least_nodes, self.rule), number, "training")

    def _draw_for_evaluation(self, number: int, list_nodes: ListNodes) -> list[NodeId]:
        # Training has just waited for the nodes, unless there is none.
        needed = max(self.min_evaluate_nodes, self.min_available_nodes)
        nodes = self._connected(list_nodes, 0 if self.fraction_train else needed)
        wanted = max(int(len(nodes) * self.fraction_evaluate), vars(self)["min_evaluate_nodes"])
        return self._draw_from(nodes, wanted, lambda f: 2 * f + 1, number, "evaluation")

    def _draw_from(
        self, nodes: list[NodeId], wanted: int, needed: Callable[[int], int], number: int, use: str
    ) -> list[NodeId]:
        # In a run of unknown length, round k takes 1/(k(k+1)) of the risk. These parts sum to 1.
        k = max(number, len(self.history) + 1)
        pool = Pool(nodes, self.f, self.trusted_node, self._planned_rounds or k * (k + 1))
        self._draw = self._sampling.draw(pool, wanted, needed, f"{use} {k}")
        counts = len(self._draw.nodes), len(nodes), self._tolerated([])
        log.info("For %s: %d of %d nodes, of which %d may be hostile", use, *counts)
        return self._draw.nodes

    def _connected(self, list_nodes: ListNodes, wanted: int) -> list[NodeId]:
        """The admitted nodes, once there are as many as wanted or the time is up."""
        patience = min(self.connect_timeout, self._timeout)
        deadline, nodes = time.monotonic() + patience, sorted(filter(self._admits, list_nodes()))
        if len(nodes) < wanted:
            log.info("Waiting up to %g s for %d nodes; %d are here", patience, wanted, len(nodes))
        while len(nodes) < wanted and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 1.0))
            nodes = sorted(filter(self._admits, list_nodes()))
        return nodes

    def _tolerated(self, nodes: Iterable[NodeId]) -> int:
        """The f among these nodes. One that a subclass has added to the draw may be any node."""
        if self._draw is None or self._draw.attackers is None:
            return self.f
        return min(self.f, self._draw.attackers + len(set(nodes) - set(self._draw.nodes)))

    def _judge(
        self, number: int, contents: dict[NodeId, Any], missing: dict[NodeId, str]
    ) -> Encode | None:
        """Aggregates the replies, or gives None. Either way the round goes into the history."""
        self._check_options()
        self._announce(number)
        admitted = filter(self._admits, self._order(contents))
        nodes = sorted(admitted, key=lambda node: node != self.trusted_node)
        f = self._tolerated(nodes)
        report = Round(number, missing=list(missing), f=f)
        self.history.append(report)
        try:
            self._require_enough(nodes, f)
            outcome = self._update({node: contents[node] for node in nodes}, f)
        except TooManyFaultyError as cause:
            too_many = f"{len(cause.reasons)} replies are faulty, but f is {cause.f}"
            outcome = Outcome(None, cause.reasons, skipped=too_many)
        except ValueError as cause:
            outcome = Outcome(None, {}, skipped=str(cause))
        self._draw, self._reason_to_skip = None, None
        record(report, nodes, outcome, missing)
        if outcome.encode is None:
            self._skip(str(outcome.skipped))
        return outcome.encode

    def _skip(self, reason: str) -> None:
        """Marks the last round of the history."""
        report = self.history[-1]
        report.skipped, report.used, report.kappa = reason, [], None
        message = "Round %d is skipped, and the model stays as it was: %s"
        log.warning(message, report.round, reason)

    def _evaluations(
        self, number: int, contents: dict[NodeId, Any], missing: dict[NodeId, str]
    ) -> list[Any]:
        """The replies, or none if their medians could be the attackers'."""
        name_nodes(number, "no evaluation", missing)
        nodes = list(filter(self._admits, contents))
        f, self._draw = self._tolerated(nodes), None
        if len(nodes) > 2 * f:
            return [contents[node] for node in nodes]
        message = "Round %d has no evaluation: %d replies are too few for f=%d"
        log.warning(message, number, len(nodes), f)
        return []

    def _announce(self, number: int) -> None:
        """A replaced aggregator brings its own rule and f, which must not go unnoticed."""
        before, self._announced = self._announced, (self.rule, self.f)
        if before is not None and before != self._announced:
            message = "From round %d on the rule is %s with f=%d, in place of %s with f=%d"
            log.warning(message, number, *self._announced, *before)

    def _require_enough(self, nodes: list[NodeId], f: int) -> None:
        if self._reason_to_skip:
            raise ValueError(self._reason_to_skip)
        if self.trusted_node is not None and self.trusted_node not in nodes:
            raise ValueError(f"the trusted node {self.trusted_node} did not reply")
        try:
            _native.guarantee(self.rule, len(nodes), f)
        except ValueError as cause:
            raise ValueError(f"{len(nodes)} nodes replied, and {cause}") from None

    @abstractmethod
    def _kind(self) -> str:
        """What a checkpoint must have been written by, for this strategy to go on from it."""

    def _state_to_save(self) -> State:
        """What the rounds have changed. The settings come from the user's code."""
        return {
            "history": self.history,
            "excluded": self._excluded_ids,
            "announced": self._announced,
        }

    def _restore_saved(self, state: State) -> None:
        self.history, self._announced = state["history"], state["announced"]
        self._excluded_ids |= state["excluded"]

    def _write_resume_file(self, number: int, **progress: Any) -> None:
        if self._resume_file is not None:
            run = {"kind": self._kind(), "shapes": self._initial_shapes, "round": number}
            _checkpoint.save(
                self._resume_file, run | progress | {"strategy": self._state_to_save()}
            )

    def _read_resume_file(self, initial: ArrayRecord) -> State | None:
        """Restores the strategy, and returns what `_write_resume_file` was given."""
        path = self._resume_file
        shapes = self._initial_shapes = {key: tuple(one.shape) for key, one in initial.items()}
        if path is None or (saved := _checkpoint.load(path)) is None:
            return None
        if saved["kind"] != self._kind():
            raise ValueError(f"{path} is a checkpoint of {saved['kind']}, not of {self._kind()}")
        if differences := shapes.items() ^ saved["shapes"].items():
            key, _ = min(differences)
            raise ValueError(f"{path} is a checkpoint of another model: {key!r} differs")
        self._restore_saved(saved["strategy"])
        log.info("Going on after round %d, from %s", saved["round"], path)
        return saved


def _ids(nodes: Iterable[NodeId]) -> frozenset[str]:
    for node in nodes:
        if not isinstance(node, str) and not hasattr(node, "__index__"):
            raise TypeError(f"a node goes by its id, an integer or a string, not {quote(node)}")
    return frozenset(map(str, nodes))
