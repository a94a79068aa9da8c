"""A bilevel problem from two PyTorch losses."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from torch import Tensor, nn

from .. import _problem
from .._entry import Array
from .._torch_variable import TorchVariable, trainable
from ._buffers import Gathered
from ._oracle import AutogradOracle, Findings, Loss


class Problem(_problem.Problem):
    """A bilevel problem from two loss functions. Autograd supplies every derivative.

    `lower` is differentiated twice. If an operation in it does not allow that, a `RuntimeError`
    names the operation. Buffers, such as BatchNorm's, follow the honest clients' training batches.

    Args:
        upper: `upper(x, y, batch)`, a scalar loss on one validation batch.
        lower: `lower(x, y, batch)`, a scalar loss on one training batch.
        x: The upper variable's start: a tensor, or a module, whose trainable parameters count.
            It is copied and never changed; the losses receive the copy.
        y: The lower variable's start, likewise.
        clients: For each, a pair `(training batches, validation batches)` of lists, data loaders
            or other iterables.
    """

    _x: TorchVariable
    _y: TorchVariable

    def __init__(
        self,
        upper: Loss,
        lower: Loss,
        x: Tensor | nn.Module,
        y: Tensor | nn.Module,
        clients: Iterable[Sequence[Iterable[Any]]],
    ) -> None:
        self._losses = {"upper": upper, "lower": lower}
        for level, loss in self._losses.items():
            if not callable(loss):
                raise TypeError(f"{level} must be a function, not {type(loss).__name__}")
        self._x, self._y = TorchVariable("x", x), TorchVariable("y", y)
        if isinstance(x, nn.Module) and set(trainable(x)) & set(trainable(y)):
            raise ValueError("x and y share a parameter")
        self._clients = list(clients)
        for index, client in enumerate(self._clients):
            if not isinstance(client, Sequence) or len(client) != 2:
                pair = "a pair (training batches, validation batches)"
                raise TypeError(f"client {index} must be {pair}")
        self._oracles()

    @cached_property
    def _findings(self) -> Findings:
        return Findings()

    def _oracles(self) -> list[_problem.Oracle]:
        shared = self._x, self._y, self._losses, self._findings
        return [AutogradOracle(*shared, *client) for client in enumerate(self._clients)]

    def _gather(self, honest: Sequence[Any], f: int) -> Gathered:
        return Gathered([oracle.buffers.latest for oracle in honest], f)

    def _restore(self, name: str, flat: Array, gathered: Gathered | None) -> Any:
        variable = self._x if name == "x" else self._y
        return variable.restore(flat, gathered.of(name) if gathered else {})
