"""`Robust` for the strategies of `flwr.server.strategy`."""

import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

from flwr.app import ArrayRecord
from flwr.common import (
    Code,
    EvaluateIns,
    EvaluateRes,
    FitIns,
    FitRes,
    GetParametersIns,
    Parameters,
    Scalar,
    Status,
)
from flwr.server import ClientManager
from flwr.server.client_proxy import ClientProxy
from flwr.server.strategy import Strategy

from . import _optimisers, _privacy
from ._arrays import Undecoded, encode_record, quote_ends
from ._inner import Wrapping
from ._legacy_types import (
    DrawnClients,
    Everyone,
    Tensors,
    clients_of,
    node_of,
    to_parameters,
    to_record,
)
from ._metrics import medians
from ._models import Reply
from ._outcome import guarded, log
from ._replies import NodeId

Metrics = dict[str, Scalar]
Res = TypeVar("Res", FitRes, EvaluateRes)
Failures = list[tuple[ClientProxy, Res] | BaseException]

_OK = Status(Code.OK, "")


class LegacyRobust(Wrapping, Strategy):
    """What `Robust` gives for a legacy strategy. Its arrays are called "0", "1" and so on."""

    _SHARED: ClassVar[dict[str, str]] = {
        "fraction_train": "fraction_fit",
        "fraction_evaluate": "fraction_evaluate",
        "min_train_nodes": "min_fit_clients",
        "min_evaluate_nodes": "min_evaluate_clients",
        "min_available_nodes": "min_available_clients",
    }

    _asked: frozenset[NodeId] = frozenset()
    _finished = -1
    """The last round in the checkpoint. Flower counts from 1 again, so those are passed over."""

    def __repr__(self) -> str:
        return f"Robust({self.strategy!r}, {self.rule!r}, f={self.f})"

    def initialize_parameters(self, client_manager: ClientManager) -> Parameters | None:
        parameters: Parameters | None = self.strategy.initialize_parameters(client_manager)
        saved = self._read_resume_file(
            ArrayRecord() if parameters is None else to_record(parameters)
        )
        self._finished = saved["round"] if saved else -1
        if saved:
            return to_parameters(saved["arrays"])
        if parameters is None and self.f > 0:
            return self._initial_median(client_manager)
        return parameters

    def _initial_median(self, manager: ClientManager) -> Parameters:
        """Flower would ask one node for the initial model, and that one may be hostile."""
        log.warning("There are no initial_parameters, so the median of the nodes' own is taken")
        wanted = max(2 * self.f + 1, self.min_available_nodes)
        nodes = self._connected(lambda: clients_of(manager), wanted)
        drawn = random.sample(nodes, min(len(nodes), 3 * self.f + 1))
        clients, timeout = clients_of(manager), self.connect_timeout or None

        def ask(node: NodeId) -> Parameters | None:
            answer = clients[node].get_parameters(GetParametersIns({}), timeout, 0)
            return answer.parameters if answer.status.code == Code.OK else None

        with ThreadPoolExecutor() as pool:
            asked = [pool.submit(ask, node) for node in drawn]
        answers = filter(None, (one.result() for one in asked if one.exception() is None))
        replies: list[Reply] = [Undecoded(Tensors(answer)) for answer in answers]
        try:
            return to_parameters(encode_record(self._medians(replies, self.f)))
        except (TypeError, ValueError) as cause:
            advice = "give the strategy initial_parameters"
            raise ValueError(f"the nodes gave no initial model ({cause}); {advice}") from None

    def configure_fit(
        self, server_round: int, parameters: Parameters, client_manager: ClientManager
    ) -> list[tuple[ClientProxy, FitIns]]:
        self._forget_round()
        self._refresh_options()
        if server_round <= self._finished or self.fraction_train == 0:
            return []
        if self.f > 0 and _privacy.is_called_by_secure_aggregation():
            raise ValueError("secure aggregation shows the server only the sum, so no rule can run")
        self._open_round(server_round)
        self._offer(to_record(parameters))
        nodes = self._draw_for_training(server_round, lambda: clients_of(client_manager))
        with self._taking_all("train", len(nodes)):
            requests = self._requests("fit", server_round, parameters, client_manager, nodes)
        if not requests:
            # Flower will not call `aggregate_fit`, and the history must have the round.
            self._judge(server_round, {}, {})
        return requests

    def aggregate_fit(
        self,
        server_round: int,
        results: list[tuple[ClientProxy, FitRes]],
        failures: Failures[FitRes],
    ) -> tuple[Parameters | None, Metrics]:
        if server_round != self._configured:
            self._forget_round()
        contents, missing = self._sort(results, failures)
        if failures and not getattr(self._layers()[-1], "accept_failures", True):
            self._reason_to_skip = f"{len(failures)} nodes failed, and accept_failures is off"
        encode = self._judge(server_round, contents, missing)
        if encode is None:
            return None, {}
        used = [contents[node] for node in self.history[-1].used]
        function, reported = "fit_metrics_aggregation_fn", {}

        def step(arrays: ArrayRecord) -> ArrayRecord | None:
            one = FitRes(_OK, to_parameters(arrays), 1, _median_metrics(used))
            _optimisers.allow_late_start(self._layers()[-1])
            stepped, metrics = self._inner("fit", function, server_round, used, one)
            reported.update(metrics)
            return None if stepped is None else to_record(stepped)

        arrays = self._step(encode(), step)
        return None if arrays is None else to_parameters(arrays), reported

    def configure_evaluate(
        self, server_round: int, parameters: Parameters, client_manager: ClientManager
    ) -> list[tuple[ClientProxy, EvaluateIns]]:
        self._asked, self._draw = frozenset(), None
        self._refresh_options()
        if server_round <= self._finished or self.fraction_evaluate == 0:
            return []
        nodes = self._draw_for_evaluation(server_round, lambda: clients_of(client_manager))
        with self._taking_all("evaluate", len(nodes)):
            return self._requests("evaluate", server_round, parameters, client_manager, nodes)

    def aggregate_evaluate(
        self,
        server_round: int,
        results: list[tuple[ClientProxy, EvaluateRes]],
        failures: Failures[EvaluateRes],
    ) -> tuple[float | None, Metrics]:
        used = self._evaluations(server_round, *self._sort(results, failures))
        losses = medians([[{"loss": one.loss}] for one in used])
        if "loss" not in losses:
            return None, {}
        one = EvaluateRes(_OK, losses["loss"], 1, _median_metrics(used))
        function = "evaluate_metrics_aggregation_fn"
        loss, metrics = self._inner("evaluate", function, server_round, used, one)
        return loss, metrics

    def evaluate(self, server_round: int, parameters: Parameters) -> tuple[float, Metrics] | None:
        if server_round <= self._finished:
            return None
        score: tuple[float, Metrics] | None = self.strategy.evaluate(
            self._inner_round(server_round) if server_round else 0, parameters
        )
        # Flower calls this after the training of every round, with the model as it then is.
        if self._resume_file is not None:
            self._write_resume_file(server_round, arrays=to_record(parameters))
        return score

    def _forget_round(self) -> None:
        super()._forget_round()
        self._asked = frozenset()

    def _kind(self) -> str:
        return f"the legacy {super()._kind()}"

    def _reply(self, content: FitRes) -> Reply:
        return Undecoded(Tensors(content.parameters))

    def _requests(
        self, use: str, number: int, model: Parameters, manager: ClientManager, nodes: list[NodeId]
    ) -> list[Any]:
        """The inner strategy's instructions for the nodes that were drawn."""
        if not nodes:
            return []
        clients = clients_of(manager)
        drawn = DrawnClients([clients[node] for node in nodes if node in clients])
        built = getattr(self.strategy, f"configure_{use}")(self._inner_round(number), model, drawn)
        requests = [one for one in built if self._admits(node_of(one[0]))]
        self._asked = frozenset(node_of(client) for client, _ in requests)
        return requests

    def _sort(
        self, results: list[tuple[ClientProxy, Res]], failures: Failures[Res]
    ) -> tuple[dict[NodeId, Res], dict[NodeId, str]]:
        """Each node's result in the order of their ids, and why the others gave none."""
        contents = {node_of(client): result for client, result in results}
        # Flower does not say whose an exception is.
        missing = dict.fromkeys(self._asked - contents.keys(), "failed or did not reply")
        for client, result in (one for one in failures if isinstance(one, tuple)):
            missing[node_of(client)] = f"failed: {quote_ends(result.status.message, 400)}"
        self._asked = frozenset()
        return dict(sorted(contents.items())), dict(sorted(missing.items()))

    def _inner(self, use: str, function: str, number: int, used: list[Res], one: Res) -> Any:
        """Gives the inner strategy `one` result. Its `function` for metrics gets the nodes' own."""
        metrics: Metrics = one.metrics
        if (combine := getattr(self._layers()[-1], function, None)) is not None:
            metrics = guarded(lambda: combine([(r.num_examples, r.metrics) for r in used])) or {}
        aggregate = getattr(self.strategy, f"aggregate_{use}")
        with self._overriding(**{function: lambda _: dict(metrics)}):
            return aggregate(self._inner_round(number), [(Everyone("robust"), one)], [])


def _median_metrics(used: list[Res]) -> Metrics:
    return medians([[one.metrics] for one in used])
