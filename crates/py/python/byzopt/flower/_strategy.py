"""The rounds of a strategy on Flower's Message API."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, cast

from flwr.app import ArrayRecord, ConfigRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Result, Strategy

from ._grid import DeadlineGrid
from ._hooks import noting_evaluation, noting_training
from ._inheritance import owner, refuse_hidden_methods
from ._metrics import median_metrics
from ._options import MetricsFunction
from ._outcome import guarded, log
from ._ranking import rank
from ._replies import NodeId, sort_replies
from ._rounds import Rounds

Trained = tuple[ArrayRecord | None, MetricRecord | None]

_NODES_LOGGED = 5


class TolerantStrategy(Rounds, Strategy):
    """Sends the requests, and matches the replies with them."""

    def __init__(self, rule: str, f: int, **options: Any) -> None:
        super().__init__(rule, f, **options)
        self._sent: list[Message] = []

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        refuse_hidden_methods(cls, TolerantStrategy)
        notes = {"configure_train": noting_training, "configure_evaluate": noting_evaluation}
        for method, noting in notes.items():
            # The override may come from a mixin, which is no subclass of this class.
            source = owner(cls, method)
            if source is cls or not issubclass(source, TolerantStrategy):
                setattr(cls, method, noting(getattr(cls, method)))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle may be taken while `start` runs, and must not seem to be within it."""
        return vars(self) | {"_planned_rounds": None}

    @abstractmethod
    def _broadcast(self, number: int, arrays: ArrayRecord) -> ArrayRecord:
        """What the nodes are sent to train on."""

    @abstractmethod
    def _adopt(self, number: int, arrays: ArrayRecord, messages: list[Message]) -> None:
        """Takes the place of `_broadcast` when a subclass has built the messages."""

    def _forget_round(self) -> None:
        super()._forget_round()
        self._sent = []

    def _open_round(self, number: int) -> None:
        if self._resume_file is not None and self._planned_rounds is None:
            raise ValueError(
                "only this strategy's own start writes the checkpoint; in another loop, pickle the "
                "strategy beside the model"
            )
        super()._open_round(number)

    def _end_run(self) -> None:
        """Called when `start` has run its last round."""
        if standings := rank(self.history)[:_NODES_LOGGED]:
            lines = "".join(f"\n\t{standing}" for standing in standings)
            log.info("The nodes that stand out most, which is no verdict:%s", lines)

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
        """As `Strategy.start`. One silent node holds up each round for `timeout` seconds.

        With a `checkpoint` that exists, it goes on from there up to round `num_rounds`.
        """
        log.info("Starting %s for %d rounds:", type(self).__name__, num_rounds)
        self.summary()
        self._timeout = math.inf if timeout is None else timeout
        grid = cast(Grid, DeadlineGrid(grid))
        configs = [
            ConfigRecord() if one is None else one for one in (train_config, evaluate_config)
        ]
        saved = self._read_resume_file(initial_arrays)
        result = Result(saved["arrays"], **saved["metrics"]) if saved else Result(initial_arrays)
        self._planned_rounds = max(num_rounds, 1)
        try:
            # Round 0 only evaluates the initial arrays.
            for number in range(saved["round"] + 1 if saved else 0, num_rounds + 1):
                if number > 0:
                    log.info("[ROUND %d/%d]", number, num_rounds)
                    self._run_round(number, grid, timeout, configs, result)
                if evaluate_fn is not None:
                    score = evaluate_fn(number, result.arrays)
                    _note(result.evaluate_metrics_serverapp, number, "On the server", score)
                metrics = {name: one for name, one in vars(result).items() if name != "arrays"}
                self._write_resume_file(number, arrays=result.arrays, metrics=metrics)
        finally:
            self._planned_rounds = None
        log.info("Final results:\n%s", result)
        self._end_run()
        return result

    def _run_round(
        self, number: int, grid: Grid, timeout: float, configs: list[ConfigRecord], result: Result
    ) -> None:
        """No variable holds the replies. Flower's loop keeps those of the last round until all the
        next have come, which doubles the server's memory."""

        def exchange(requests: Iterable[Message]) -> Iterable[Message]:
            return grid.send_and_receive(messages=requests, timeout=timeout)

        arrays, metrics = self.aggregate_train(
            number, exchange(self.configure_train(number, result.arrays, configs[0], grid))
        )
        result.arrays = result.arrays if arrays is None else arrays
        _note(result.train_metrics_clientapp, number, "Training", metrics)
        metrics = self.aggregate_evaluate(
            number, exchange(self.configure_evaluate(number, result.arrays, configs[1], grid))
        )
        _note(result.evaluate_metrics_clientapp, number, "Evaluation", metrics)

    def summary(self) -> None:
        risk = self._sampling.risk
        among = "" if risk is None else f" among all nodes, at a risk of {risk:g}"
        log.info("\t└──> byzopt: rule %s, f=%d%s", self.rule, self.f, among)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self._forget_round()
        self._refresh_options()
        if self.fraction_train == 0:
            return []
        self._open_round(server_round)
        broadcast = self._broadcast(server_round, arrays)
        if nodes := self._draw_for_training(server_round, grid.get_node_ids):
            request = server_round, broadcast, config, grid
            self._sent = self._requests(nodes, MessageType.TRAIN, *request)
        return list(self._sent)

    def aggregate_train(self, server_round: int, replies: Iterable[Message]) -> Trained:
        if self.fraction_train == 0:
            return None, None
        if server_round != self._configured:
            self._forget_round()
        (contents, missing), self._sent = sort_replies(self._sent, replies), []
        encode = self._judge(server_round, contents, missing)
        if encode is None:
            return None, None
        used = [contents[node] for node in self.history[-1].used]
        step = self._step_after(used, self._metrics(self.train_metrics_aggr_fn, used))
        # The encoded result and a server optimiser need room, so the replies go first.
        del replies, contents, used
        return step(server_round, encode())

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self._sent, self._draw = [], None
        self._refresh_options()
        if self.fraction_evaluate == 0:
            return []
        nodes = self._draw_for_evaluation(server_round, grid.get_node_ids)
        self._sent = self._requests(nodes, MessageType.EVALUATE, server_round, arrays, config, grid)
        return list(self._sent)

    def aggregate_evaluate(
        self, server_round: int, replies: Iterable[Message]
    ) -> MetricRecord | None:
        if self.fraction_evaluate == 0:
            return None
        (contents, missing), self._sent = sort_replies(self._sent, replies), []
        used = self._evaluations(server_round, contents, missing)
        return self._evaluated(server_round, used) if used else None

    def _requests(
        self,
        nodes: list[NodeId],
        kind: str,
        number: int,
        arrays: ArrayRecord,
        config: ConfigRecord,
        grid: Grid,
    ) -> list[Message]:
        config["server-round"] = number
        content = RecordDict({self.arrayrecord_key: arrays, self.configrecord_key: config})
        return [Message(content, dst_node_id=node, message_type=kind) for node in nodes]

    def _step_after(
        self, used: list[RecordDict], metrics: MetricRecord | None
    ) -> Callable[[int, ArrayRecord], Trained]:
        """What makes the round's result of its aggregate. It must not hold on to `used`."""
        return lambda number, arrays: (arrays, metrics)

    def _evaluated(self, number: int, used: list[RecordDict]) -> MetricRecord | None:
        return self._metrics(self.evaluate_metrics_aggr_fn, used)

    def _metrics(
        self, combine: MetricsFunction | None, contents: list[RecordDict]
    ) -> MetricRecord | None:
        return guarded(lambda: (combine or median_metrics)(contents, self.weighted_by_key) or None)


def _note(
    by_round: dict[int, MetricRecord], number: int, what: str, metrics: MetricRecord | None
) -> None:
    if metrics is not None:
        by_round[number] = metrics
        log.info("\t└──> %s: %s", what, metrics)
