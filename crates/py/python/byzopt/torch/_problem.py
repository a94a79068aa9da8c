"""Oracles by autograd."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .. import _problem
from .._entry import Array
from .._native import Batch
from ._batches import Batches
from ._variable import TorchVariable, cut, flatten, trainable

Loss = Callable[[Any, Any, Any], Tensor]


class Problem(_problem.Problem):
    """A bilevel problem from two loss functions. Autograd supplies every derivative.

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

    def _oracles(self) -> list[_problem.Oracle]:
        return [AutogradOracle(self, index) for index in range(len(self._clients))]


class AutogradOracle:
    def __init__(self, problem: Problem, index: int) -> None:
        self.x, self.y, self.losses = problem._x, problem._y, problem._losses
        training, validation = problem._clients[index]
        self.batches = {
            "lower": Batches(f"training batches of client {index}", training),
            "upper": Batches(f"validation batches of client {index}", validation),
        }
        self.accelerators = {t.device for t in self.x.tensors + self.y.tensors if not t.is_cpu}

    @torch.enable_grad()
    def lower(
        self, x: Array, y: Array, batch: Batch, want: tuple[str, ...], direction: Array
    ) -> dict[str, Any]:
        loss = self._loss("lower", x, y, batch)
        answer: dict[str, Any] = {"loss": loss.item()}
        if not want:
            return answer
        variables = {"hessian_product": self.y, "cross_product": self.x}
        products = {name: variable for name, variable in variables.items() if name in want}
        parts = _gradients([loss], self.y.tensors, create_graph=bool(products))
        if all(part is None for part in parts):
            raise ValueError("lower does not depend on its argument y: use it, not the original")
        gradient = _or_zeros(parts, self.y.tensors)
        answer["gradient"] = flatten(gradient)
        # Both products are gradients of ⟨∇_y g, v⟩, so one more pass gives them.
        return answer | _derivatives(gradient, products, cut(direction, gradient))

    @torch.enable_grad()
    def upper(self, x: Array, y: Array, batch: Batch, want: tuple[str, ...]) -> dict[str, Any]:
        loss = self._loss("upper", x, y, batch)
        variables = {"gradient_x": self.x, "gradient_y": self.y}
        wanted = {name: variable for name, variable in variables.items() if name in want}
        return {"loss": loss.item()} | _derivatives([loss], wanted)

    def _end_round(self) -> None:
        for batches in self.batches.values():
            batches.drawn.clear()

    def _loss(self, level: str, x: Array, y: Array, batch: Batch) -> Tensor:
        self.x.load(x)
        self.y.load(y)
        with self._seeded(batch.key):
            items = self.batches[level].draw(batch)
        # Seeded again, since a replayed batch is not drawn again, and dropout must repeat too.
        with self._seeded(batch.key // 2**32):
            losses = [self.losses[level](self.x.value, self.y.value, item) for item in items]
        for loss in losses:
            if not isinstance(loss, Tensor):
                raise TypeError(f"{level} must return a tensor, not {type(loss).__name__}")
            if loss.numel() != 1:
                shape = tuple(loss.shape)
                raise ValueError(f"{level} must return one number, not a tensor of shape {shape}")
        return losses[0] if len(losses) == 1 else torch.stack([one.sum() for one in losses]).mean()

    @contextmanager
    def _seeded(self, seed: int) -> Iterator[None]:
        """Seeds PyTorch's generators, and puts the user's state back afterwards."""
        with ExitStack() as stack:
            generator = torch.default_generator
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
            for device in self.accelerators:
                module = getattr(torch, device.type)
                stack.callback(module.set_rng_state, module.get_rng_state(device), device)
                module.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
            yield


def _gradients(
    outputs: list[Tensor],
    inputs: list[Tensor],
    weights: list[Tensor] | None = None,
    create_graph: bool = False,
) -> Sequence[Tensor | None]:
    """Of the weighted sum of `outputs`; None for an input that it does not depend on."""
    live = [index for index, output in enumerate(outputs) if output.requires_grad]
    if not live or not inputs:
        return [None] * len(inputs)
    return torch.autograd.grad(
        [outputs[index] for index in live],
        inputs,
        None if weights is None else [weights[index] for index in live],
        create_graph=create_graph,
        allow_unused=True,
    )


def _or_zeros(parts: Sequence[Tensor | None], like: list[Tensor]) -> list[Tensor]:
    pairs = zip(parts, like, strict=True)
    return [torch.zeros_like(tensor) if part is None else part.to_dense() for part, tensor in pairs]


def _derivatives(
    outputs: list[Tensor], variables: dict[str, TorchVariable], weights: list[Tensor] | None = None
) -> dict[str, Array]:
    inputs = [tensor for variable in variables.values() for tensor in variable.tensors]
    parts = iter(_or_zeros(_gradients(outputs, inputs, weights), inputs))
    return {name: flatten([next(parts) for _ in each.tensors]) for name, each in variables.items()}
