"""A robust rule in front of one of Flower's strategies, or of a user's."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, cast

from flwr.app import ArrayRecord, ConfigRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.server import strategy as legacy
from flwr.serverapp import Grid
from flwr.serverapp.strategy import FedAvg, Result, Strategy
from flwr.serverapp.strategy.strategy_utils import aggregate_metricrecords

from ._arrays import name_of_record
from ._grid import DeadlineGrid, DrawnGrid
from ._inner import Wrapping, overriding
from ._legacy import LegacyRobust
from ._metrics import median_metrics
from ._options import MetricsFunction
from ._outcome import log
from ._replies import NodeId
from ._robust import RobustStrategy
from ._strategy import Trained

_HOOKS = (
    "configure_train",
    "aggregate_train",
    "configure_evaluate",
    "aggregate_evaluate",
    "summary",
)
_MakeReply = Callable[[ArrayRecord | None], list[Message]]


class Robust(Wrapping, RobustStrategy):
    """Makes `FedAvg`, `FedAvgM`, `FedProx`, `FedAdam`, `FedYogi`, `FedAdagrad` or a subclass robust.

    It draws the nodes and screens their replies, as `RobustStrategy` does. The inner strategy builds
    the requests, and steps from one reply that holds the robust result and the median metrics.
    For a strategy of the legacy API, `flwr.server.strategy`, the result is one of that API too.

    Args:
        strategy: An instance. Its fractions and minimum numbers of nodes count.
        rule: A name such as "nnm+cwtm".
        f: The most Byzantine nodes among those of one round; with `risk`, among all nodes.
        statistics: Globs for the arrays that take the robust result as it is, and bypass a server
            optimiser. By default these are integers, running means and variances.
        **options: Those of `RobustStrategy`.
    """

    _SHARED: ClassVar[dict[str, str]] = {
        name: name
        for name in (
            *("fraction_train", "fraction_evaluate"),
            *("min_train_nodes", "min_evaluate_nodes", "min_available_nodes"),
            *("weighted_by_key", "arrayrecord_key", "configrecord_key"),
            *("train_metrics_aggr_fn", "evaluate_metrics_aggr_fn"),
        )
    }

    def __new__(cls, strategy: Any = None, *given: Any, **named: Any) -> Any:
        if not isinstance(strategy, legacy.Strategy):
            return super().__new__(cls)
        if cls is not Robust:
            raise TypeError(
                f"{cls.__name__} is of Flower's Message API, and takes no legacy strategy"
            )
        return LegacyRobust(strategy, *given, **named)

    def __init__(
        self,
        strategy: Strategy | legacy.Strategy,
        rule: str,
        f: int,
        *,
        statistics: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(strategy, Strategy):
            raise TypeError(f"Robust takes a strategy such as FedAdam(), not {strategy!r}")
        super().__init__(strategy, rule, f, statistics=statistics, **options)
        if self._resume_file is not None and self._has_own_loop():
            loop = f"{type(strategy).__name__} has a start of its own"
            raise ValueError(f"{loop}, which would not write the checkpoint")

    def start(self, grid: Grid, *given: Any, **named: Any) -> Result:
        """As `RobustStrategy.start`. If the inner strategy has a `start` of its own, that runs."""
        if not self._has_own_loop():
            return super().start(grid, *given, **named)
        own = {name: getattr(self.strategy, name) for name in _HOOKS}

        def ours(name: str, *given: Any, **named: Any) -> Any:
            with overriding(self.strategy, own):
                return getattr(self, name)(*given, **named)

        self._timeout, rounds_before = math.inf, len(self.history)
        with overriding(self.strategy, {name: partial(ours, name) for name in _HOOKS}):
            result: Result = self.strategy.start(DeadlineGrid(grid), *given, **named)
        if len(self.history) == rounds_before and self.fraction_train > 0:
            message = "%s.start never called self.aggregate_train, so the rule protected no round"
            log.error(message, type(self.strategy).__name__)
        self._end_run()
        return result

    def summary(self) -> None:
        self.strategy.summary()
        super().summary()

    def _has_own_loop(self) -> bool:
        return type(self.strategy).start is not Strategy.start

    def _inner_options(self) -> dict[str, Any]:
        """Flower's default for metrics weights them by what the nodes report, and ours does not."""
        options = super()._inner_options().items()
        return {
            key: median_metrics if one is aggregate_metricrecords else one for key, one in options
        }

    def _requests(
        self,
        nodes: list[NodeId],
        kind: str,
        number: int,
        arrays: ArrayRecord,
        config: ConfigRecord,
        grid: Grid,
    ) -> list[Message]:
        use = "train" if kind == MessageType.TRAIN else "evaluate"
        configure = getattr(self.strategy, f"configure_{use}")
        with self._taking_all(use, len(nodes)):
            requests = configure(self._inner_round(number), arrays, config, DrawnGrid(grid, nodes))
            return [one for one in requests if self._admits(one.metadata.dst_node_id)]

    def _step_after(
        self, used: list[RecordDict], metrics: MetricRecord | None
    ) -> Callable[[int, ArrayRecord], Trained]:
        # Such a strategy would only copy the result twice.
        if getattr(self.strategy.aggregate_train, "__func__", None) is FedAvg.aggregate_train:
            return super()._step_after(used, metrics)
        reply = self._one_reply(used, MessageType.TRAIN, self.train_metrics_aggr_fn, metrics)
        return partial(self._train_inner, reply, metrics)

    def _train_inner(
        self, reply: _MakeReply, metrics: MetricRecord | None, number: int, robust: ArrayRecord
    ) -> Trained:
        reported = None

        def step(arrays: ArrayRecord) -> ArrayRecord | None:
            nonlocal reported
            with self._overriding(train_metrics_aggr_fn=_giving(metrics)):
                stepped, reported = self.strategy.aggregate_train(
                    self._inner_round(number), reply(arrays)
                )
            return cast(ArrayRecord | None, stepped)

        return self._step(robust, step), reported or None

    def _evaluated(self, number: int, used: list[RecordDict]) -> MetricRecord | None:
        metrics = super()._evaluated(number, used)
        reply = self._one_reply(used, MessageType.EVALUATE, self.evaluate_metrics_aggr_fn, metrics)
        with self._overriding(evaluate_metrics_aggr_fn=_giving(metrics)):
            return self.strategy.aggregate_evaluate(self._inner_round(number), reply(None)) or None

    def _one_reply(
        self,
        used: list[RecordDict],
        kind: str,
        combine: MetricsFunction | None,
        combined: MetricRecord | None,
    ) -> _MakeReply:
        """Makes the reply that stands for all. Its records have the names that most nodes use.

        Its metrics are the medians. `combine` has given those already, unless it is the user's own.
        """
        are_medians = combine in (None, median_metrics)
        medians = combined if are_medians else self._metrics(median_metrics, used)
        metrics = MetricRecord({**(medians or {}), self.weighted_by_key: 1})

        def usual_name(record: type, default: str) -> str:
            [(name, count)] = Counter(name_of_record(one, record) for one in used).most_common(1)
            return name if name is not None and 2 * count > len(used) else default

        records = RecordDict({usual_name(MetricRecord, "metrics"): metrics})
        arrays_name = usual_name(ArrayRecord, self.arrayrecord_key)

        def reply(arrays: ArrayRecord | None) -> list[Message]:
            if arrays is not None:
                records[arrays_name] = arrays
            # It comes from no node, and node 0 is none.
            request = Message(RecordDict(), dst_node_id=0, message_type=kind)
            return [Message(records, reply_to=request)]

        return reply


def _giving(metrics: MetricRecord | None) -> Callable[..., MetricRecord]:
    """Stands in for the inner strategy's function for metrics, which has run on the nodes' own."""
    return lambda *_: MetricRecord() if metrics is None else metrics
