"""What both strategies do around their update: sampling, faults, logs and metrics."""

import logging
import random
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from numbers import Integral

from flwr.app import ArrayRecord, ConfigRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Result, Strategy

from .. import _native
from .._checks import kappa
from .._faults import TooManyFaultyError, name, quote
from ._metrics import median_metrics
from ._replies import Round, sort_replies

MetricsFunction = Callable[[list[RecordDict], str], MetricRecord]

# Flower shows this logger's lines, and streams them to `flwr run`.
_log = logging.getLogger("flwr")
_MAX_NODES = 1 << 14


class TolerantStrategy(Strategy):
    """A strategy that goes on without the nodes that fail, and skips a round it cannot trust."""

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        fraction_train: float = 1.0,
        fraction_evaluate: float = 1.0,
        min_train_nodes: int = 2,
        min_evaluate_nodes: int = 2,
        min_available_nodes: int = 2,
        weighted_by_key: str = "num-examples",
        arrayrecord_key: str = "arrays",
        configrecord_key: str = "config",
        train_metrics_aggr_fn: MetricsFunction | None = None,
        evaluate_metrics_aggr_fn: MetricsFunction | None = None,
        connect_timeout: float = 60.0,
        trusted_node: int | None = None,
    ) -> None:
        self.rule, self.f = _native.rule_name(rule), f
        if not (0 <= fraction_train <= 1 and 0 <= fraction_evaluate <= 1):
            fractions = f"{fraction_train} and {fraction_evaluate}"
            raise ValueError(f"the fractions of nodes must be from 0 to 1, not {fractions}")
        if not connect_timeout >= 0:
            raise ValueError(f"connect_timeout must be at least 0, not {connect_timeout}")
        if "monna" in self.rule and (trusted_node is None or "pivot" in self.rule):
            raise ValueError("nodes have no fixed row: give monna its pivot as trusted_node=ID")
        self.fraction_train, self.fraction_evaluate = fraction_train, fraction_evaluate
        self.min_train_nodes = max(min_train_nodes, _least_nodes(self.rule, f))
        self.min_evaluate_nodes = max(min_evaluate_nodes, 2 * f + 1)
        self.min_available_nodes = min_available_nodes
        self.weighted_by_key = weighted_by_key
        self.arrayrecord_key, self.configrecord_key = arrayrecord_key, configrecord_key
        self.train_metrics_aggr_fn = train_metrics_aggr_fn or median_metrics
        self.evaluate_metrics_aggr_fn = evaluate_metrics_aggr_fn or median_metrics
        self.connect_timeout, self.trusted_node = connect_timeout, trusted_node
        self.history: list[Round] = []
        """What happened in each round of training."""
        self._sent: list[Message] = []
        self._timeout = connect_timeout
        self._too_few: str | None = None

    @abstractmethod
    def _broadcast(self, arrays: ArrayRecord) -> ArrayRecord:
        """What the nodes are sent to train on."""

    @abstractmethod
    def _update(self, contents: list[RecordDict]) -> tuple[ArrayRecord, dict[int, str]]:
        """The next model, and the faulty replies by position. A `ValueError` skips the round."""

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
        self._timeout = self.connect_timeout if timeout is None else timeout
        result = super().start(
            grid, initial_arrays, num_rounds, timeout, train_config, evaluate_config, evaluate_fn
        )
        if not result.arrays:
            result.arrays = initial_arrays
        return result

    def summary(self) -> None:
        _log.info("\t└──> byzopt: rule %s, f=%d", self.rule, self.f)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self._sent, self._too_few = [], None
        if self.fraction_train == 0:
            return []
        broadcast, needed = self._broadcast(arrays), self.min_train_nodes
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
        contents, missing = sort_replies(self._sent, replies)
        nodes = sorted(self._order(contents), key=lambda node: node != self.trusted_node)
        report, arrays = Round(server_round, missing=list(missing)), None
        self.history.append(report)
        try:
            self._require_enough(nodes)
            arrays, faulty = self._update([contents[node] for node in nodes])
        except TooManyFaultyError as cause:
            faulty = cause.reasons
            report.skipped = f"{len(faulty)} replies are faulty, but f is {self.f}"
        except ValueError as cause:
            faulty, report.skipped = {}, str(cause)
        dropped = {nodes[row]: reason for row, reason in faulty.items()}
        report.dropped, report.reasons = list(dropped), dropped | missing
        self._sent, self._too_few = [], None
        _name_nodes(server_round, "no reply", missing)
        _name_nodes(server_round, "dropped as faulty", dropped)
        if arrays is None:
            message = "Round %d is skipped, and the model stays as it was: %s"
            _log.warning(message, server_round, report.skipped)
            return None, None
        report.used = [node for node in nodes if node not in dropped]
        stated = kappa(self.rule, len(report.used), self.f - len(faulty))
        report.kappa = stated.kappa if stated.guarantee == "at-most" else None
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
            _log.warning(message, server_round, len(contents), self.f)
            return None
        return self._metrics(self.evaluate_metrics_aggr_fn, list(contents.values()))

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
            _log.info("Waiting up to %g s for %d nodes; %d are here", patience, wanted, len(nodes))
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

    def _metrics(self, combine: MetricsFunction, contents: list[RecordDict]) -> MetricRecord | None:
        try:
            return combine(contents, self.weighted_by_key) or None
        except Exception as cause:  # noqa: BLE001
            # A user's function meets whatever a hostile node reports, which must not end the run.
            _log.warning("The metrics of this round are left out: %s", quote(cause))
            return None


def _name_nodes(number: int, what: str, reasons: dict[int, str]) -> None:
    if reasons:
        _log.warning("Round %d, %s: %s", number, what, name(reasons, "node"))


def _least_nodes(rule: str, f: int) -> int:
    if not isinstance(f, Integral):
        raise TypeError(f"f must be an integer, not {f!r}")
    least = max(2 * f + 1, 1)
    for n in range(least, _MAX_NODES):
        try:
            _native.guarantee(rule, n, f)
        except ValueError:
            continue
        return n
    _native.guarantee(rule, least, f)
    return least
