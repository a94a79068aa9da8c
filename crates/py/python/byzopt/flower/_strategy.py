"""What both strategies do around their update: sampling, faults, logs and metrics."""

import logging
import math
import random
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

from flwr.app import ArrayRecord, ConfigRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Result, Strategy

from .. import _native
from .._aggregate import Aggregated
from .._faults import TooManyFaultyError, name, quote
from ._grid import DeadlineGrid
from ._hooks import noting_evaluation, noting_training
from ._metrics import median_metrics
from ._options import MetricsFunction, Options
from ._replies import Round, sort_replies

# Flower shows this logger's lines, and streams them to `flwr run`.
log = logging.getLogger("flwr")


class Outcome(NamedTuple):
    """What came of one round's replies."""

    arrays: ArrayRecord | None
    """The next model, unless the round is skipped."""
    faulty: dict[int, str]
    """The certainly faulty replies, by position."""
    kappa: float | None = None
    skipped: str | None = None
    details: Aggregated | None = None
    """If the replies were models."""


class TolerantStrategy(Options, Strategy):
    """A strategy that goes on without the nodes that fail, and skips a round it cannot trust."""

    _configured: int | None = None
    """The round whose messages this strategy knows."""
    _announced: tuple[str, int] | None = None
    """The rule and f that the user was last aware of."""

    def __init__(self, rule: str, f: int, **options: Any) -> None:
        super().__init__(rule, f, **options)
        self.history: list[Round] = []
        """What happened in each round of training."""
        self._announced = self.rule, self.f
        self._sent: list[Message] = []
        self._timeout = math.inf
        self._too_few: str | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        aggregating = _owner(cls, "aggregate_train")
        if aggregating.__module__.startswith("flwr."):
            source = f"takes aggregate_train from Flower's {aggregating.__name__}"
            raise TypeError(f"{cls.__name__} {source}, and so would never run the rule")
        notes = {"configure_train": noting_training, "configure_evaluate": noting_evaluation}
        for method, noting in notes.items():
            # The override may come from a mixin, which is no subclass of this class.
            owner = _owner(cls, method)
            if owner is cls or not issubclass(owner, TolerantStrategy):
                setattr(cls, method, noting(getattr(cls, method)))

    @abstractmethod
    def _broadcast(self, number: int, arrays: ArrayRecord) -> ArrayRecord:
        """What the nodes are sent to train on."""

    @abstractmethod
    def _adopt(self, number: int, arrays: ArrayRecord, messages: list[Message]) -> None:
        """Takes the place of `_broadcast` when a subclass has built the messages."""

    @abstractmethod
    def _update(self, contents: list[RecordDict]) -> Outcome:
        """Aggregates the replies. A `ValueError` skips the round."""

    def _forget_round(self) -> None:
        self._configured, self._sent, self._too_few = None, [], None

    def _end_run(self) -> None:
        """Called when `start` has run its last round."""

    def _open_round(self, number: int) -> None:
        self._check_options()
        self._configured = number

    def _order(self, contents: dict[int, RecordDict]) -> list[int]:
        return list(contents)

    def start(
        self,
        grid: Grid,
        initial_arrays: ArrayRecord,
        num_rounds: int = 3,
        timeout: float = 600,
        train_config: ConfigRecord | None = None,
        evaluate_config: ConfigRecord | None = None,
        evaluate_fn: Callable[[int, ArrayRecord], MetricRecord | None] | None = None,
    ) -> Result:
        """As `Strategy.start`. One silent node holds up each round for `timeout` seconds."""
        self._timeout = math.inf if timeout is None else timeout
        grid = cast(Grid, DeadlineGrid(grid))
        result = super().start(
            grid, initial_arrays, num_rounds, timeout, train_config, evaluate_config, evaluate_fn
        )
        self._end_run()
        if not result.arrays:
            result.arrays = initial_arrays
        return result

    def summary(self) -> None:
        log.info("\t└──> byzopt: rule %s, f=%d", self.rule, self.f)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self._forget_round()
        if self.fraction_train == 0:
            return []
        self._open_round(server_round)
        broadcast, needed = self._broadcast(server_round, arrays), self.min_train_nodes
        nodes = self._connected(grid, max(needed, self.min_available_nodes))
        if len(nodes) < needed:
            self._too_few = f"{len(nodes)} nodes are connected, and {needed} are needed"
            return []
        nodes = self._sample(nodes, self.fraction_train, needed)
        return self._send(nodes, MessageType.TRAIN, server_round, broadcast, config)

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord | None, MetricRecord | None]:
        if self.fraction_train == 0:
            return None, None
        if server_round != self._configured:
            self._forget_round()
        self._check_options()
        self._announce(server_round)
        contents, missing = sort_replies(self._sent, replies)
        nodes = sorted(self._order(contents), key=lambda node: node != self.trusted_node)
        report = Round(server_round, missing=list(missing))
        self.history.append(report)
        try:
            self._require_enough(nodes)
            outcome = self._update([contents[node] for node in nodes])
        except TooManyFaultyError as cause:
            too_many = f"{len(cause.reasons)} replies are faulty, but f is {cause.f}"
            outcome = Outcome(None, cause.reasons, skipped=too_many)
        except ValueError as cause:
            outcome = Outcome(None, {}, skipped=str(cause))
        arrays, faulty, report.kappa, report.skipped, details = outcome
        if details is not None:
            report.repaired, report.uncovered = details.repaired, details.uncovered
            for warning in details.warnings:
                log.warning("Round %d: %s", server_round, warning)
        dropped = {nodes[row]: reason for row, reason in faulty.items()}
        report.dropped, report.reasons = list(dropped), dropped | missing
        self._sent, self._too_few = [], None
        _name_nodes(server_round, "no reply", missing)
        _name_nodes(server_round, "dropped as faulty", dropped)
        if arrays is None:
            message = "Round %d is skipped, and the model stays as it was: %s"
            log.warning(message, server_round, report.skipped)
            return None, None
        report.used = [node for node in nodes if node not in dropped]
        return arrays, self._metrics(self.train_metrics_aggr_fn, [contents[n] for n in report.used])

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self._sent = []
        if self.fraction_evaluate == 0:
            return []
        # Training has just waited for the nodes, unless there is none.
        needed = max(self.min_evaluate_nodes, self.min_available_nodes)
        nodes = self._connected(grid, 0 if self.fraction_train else needed)
        nodes = self._sample(nodes, self.fraction_evaluate, self.min_evaluate_nodes)
        return self._send(nodes, MessageType.EVALUATE, server_round, arrays, config)

    def aggregate_evaluate(
        self, server_round: int, replies: Iterable[Message]
    ) -> MetricRecord | None:
        if self.fraction_evaluate == 0:
            return None
        (contents, missing), self._sent = sort_replies(self._sent, replies), []
        _name_nodes(server_round, "no evaluation", missing)
        if len(contents) <= 2 * self.f:
            message = "Round %d has no evaluation: %d replies are too few for f=%d"
            log.warning(message, server_round, len(contents), self.f)
            return None
        return self._metrics(self.evaluate_metrics_aggr_fn, list(contents.values()))

    def _announce(self, number: int) -> None:
        """A replaced aggregator brings its own rule and f, which must not go unnoticed."""
        before, self._announced = self._announced, (self.rule, self.f)
        if before is not None and before != self._announced:
            message = "From round %d on the rule is %s with f=%d, in place of %s with f=%d"
            log.warning(message, number, *self._announced, *before)

    def _require_enough(self, nodes: list[int]) -> None:
        if self._too_few:
            raise ValueError(self._too_few)
        if self.trusted_node is not None and self.trusted_node not in nodes:
            raise ValueError(f"the trusted node {self.trusted_node} did not reply")
        try:
            _native.guarantee(self.rule, len(nodes), self.f)
        except ValueError as cause:
            raise ValueError(f"{len(nodes)} nodes replied, and {cause}") from None

    def _connected(self, grid: Grid, wanted: int) -> list[int]:
        """The nodes, once there are as many as wanted or the time is up."""
        patience = min(self.connect_timeout, self._timeout)
        deadline, nodes = time.monotonic() + patience, sorted(grid.get_node_ids())
        if len(nodes) < wanted:
            log.info("Waiting up to %g s for %d nodes; %d are here", patience, wanted, len(nodes))
        while len(nodes) < wanted and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 1.0))
            nodes = sorted(grid.get_node_ids())
        return nodes

    def _sample(self, nodes: list[int], fraction: float, least: int) -> list[int]:
        shuffled = random.sample(nodes, len(nodes))
        shuffled.sort(key=lambda node: node != self.trusted_node)
        return sorted(shuffled[: max(int(len(nodes) * fraction), least)])

    def _send(
        self, nodes: list[int], kind: str, number: int, arrays: ArrayRecord, config: ConfigRecord
    ) -> list[Message]:
        config["server-round"] = number
        content = RecordDict({self.arrayrecord_key: arrays, self.configrecord_key: config})
        self._sent = [Message(content, dst_node_id=node, message_type=kind) for node in nodes]
        return list(self._sent)

    def _metrics(
        self, combine: MetricsFunction | None, contents: list[RecordDict]
    ) -> MetricRecord | None:
        try:
            return (combine or median_metrics)(contents, self.weighted_by_key) or None
        except Exception as cause:  # noqa: BLE001
            # A user's function meets whatever a hostile node reports, which must not end the run.
            log.warning("The metrics of this round are left out: %s", quote(cause))
            return None


def _owner(cls: type, method: str) -> type:
    return next(base for base in cls.__mro__ if method in vars(base))


def _name_nodes(number: int, what: str, reasons: dict[int, str]) -> None:
    if reasons:
        log.warning("Round %d, %s: %s", number, what, name(reasons, "node"))
