"""One client's derivatives by autograd."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from .._entry import Array
from .._native import Batch
from .._torch_layers import Layers, without_cached_weights
from .._torch_transfers import flatten
from .._torch_variable import TorchVariable
from . import _kernels
from ._batches import Batches
from ._buffers import Buffers
from ._functions import Checks, Evaluation
from ._graph import gradients, nodes_between, not_twice_differentiable, or_zeros

Loss = Callable[[Any, Any, Any], Tensor]


@dataclass
class Findings:
    """What the calls of a problem's lower loss have shown. All its clients and runs share them."""

    avoided_kernels: set[str] = field(default_factory=set)
    checks: Checks = field(default_factory=Checks)


class AutogradOracle:
    def __init__(
        self,
        x: TorchVariable,
        y: TorchVariable,
        losses: dict[str, Loss],
        findings: Findings,
        index: int,
        client: Sequence[Iterable[Any]],
    ) -> None:
        self.x, self.y, self.losses, self.findings = x, y, losses, findings
        training, validation = client
        self.batches = {
            "lower": Batches(f"training batches of client {index}", training),
            "upper": Batches(f"validation batches of client {index}", validation),
        }
        values = {"x": x.value, "y": y.value}
        modules = {name: one for name, one in values.items() if isinstance(one, nn.Module)}
        self.buffers, self.layers = Buffers(modules), Layers(modules)
        self.accelerators = {t.device for t in x.tensors + y.tensors if not t.is_cpu}
        self.round_has_begun = False

    def lower(
        self, x: Array, y: Array, batch: Batch, want: tuple[str, ...], direction: Array
    ) -> dict[str, Any]:
        variables = {"hessian_product": self.y, "cross_product": self.x}
        products = {name: variable for name, variable in variables.items() if name in want}
        with self._evaluated("lower", x, y, batch, trains=True) as (loss, nodes):
            answer: dict[str, Any] = {"loss": loss.item()}
            if not want:
                return answer
            parts = gradients([loss], self.y.tensors, create_graph=bool(products))
            if all(part is None for part in parts):
                raise ValueError(
                    "lower does not depend on its argument y: use it, not the original, and "
                    "outside no_grad and checkpoint(use_reentrant=True)"
                )
            gradient = or_zeros(parts, self.y.tensors)
            answer["gradient"] = flatten(gradient)
            try:
                # Both products are gradients of ⟨∇_y g, v⟩, so one more pass gives them.
                answer |= _derivatives(
                    gradient, products, self.y.directions.cut(direction, gradient)
                )
            except RuntimeError as error:
                if "not implemented" in str(error) or "double backward" in str(error):
                    raise not_twice_differentiable(str(error)) from error
                raise
        if products and self.findings.checks.are_due(nodes):

            def evaluate(x: Array, y: Array) -> AbstractContextManager[Evaluation]:
                return self._evaluated("lower", x, y, batch)

            self.findings.checks.run(evaluate, (self.x, self.y), (x, y))
        return answer

    def upper(self, x: Array, y: Array, batch: Batch, want: tuple[str, ...]) -> dict[str, Any]:
        variables = {"gradient_x": self.x, "gradient_y": self.y}
        wanted = {name: variable for name, variable in variables.items() if name in want}
        with self._evaluated("upper", x, y, batch) as (loss, _):
            return {"loss": loss.item()} | _derivatives([loss], wanted)

    def _saved(self) -> dict[str, Array]:
        return self.buffers.saved()

    def _resume(self, saved: Mapping[str, Array]) -> None:
        self.buffers.resume(saved)
        self.layers.has_iterated = bool(saved)

    def _end_round(self) -> None:
        for batches in self.batches.values():
            batches.drawn.clear()
        self.buffers.end_round()
        self.round_has_begun = False

    @contextmanager
    def _evaluated(
        self, level: str, x: Array, y: Array, batch: Batch, trains: bool = False
    ) -> Iterator[Evaluation]:
        """The loss, and for `lower` the operations between it and y.

        Differentiate inside the block, since checkpointing then runs parts of the loss again.
        """
        avoided = self.findings.avoided_kernels if level == "lower" else set()
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.enable_grad())
            stack.enter_context(_kernels.avoiding(avoided))
            stack.enter_context(self.buffers.lent())
            stack.enter_context(without_cached_weights())
            self.x.load(x)
            self.y.load(y)
            if not self.round_has_begun and self.layers.iterate_spectral_norms():
                self.buffers.begin_round_here()
            self.round_has_begun = True
            stack.enter_context(self.layers.as_functions())
            loss = self._loss(level, x, y, batch)
            nodes = nodes_between(loss, self.y.tensors) if level == "lower" else []
            fused = _kernels.fused(nodes) - avoided
            if not fused:
                if trains:
                    self.buffers.keep()
                for kind in {"cpu", *(device.type for device in self.accelerators)}:
                    stack.enter_context(torch.autocast(kind, enabled=False))
                yield loss, nodes
                return
        avoided |= fused
        with self._evaluated(level, x, y, batch, trains) as evaluation:
            yield evaluation

    def _loss(self, level: str, x: Array, y: Array, batch: Batch) -> Tensor:
        with self._seeded(batch.key):
            items = self.batches[level].draw(batch)
        writes = self.x.writes(), self.y.writes()
        # Seeded again, since a replayed batch is not drawn again, and dropout must repeat too.
        with self._seeded(batch.key // 2**32):
            losses = [self.losses[level](self.x.value, self.y.value, item) for item in items]
        for name, variable, flat, before in zip(
            "xy", (self.x, self.y), (x, y), writes, strict=True
        ):
            if variable.writes() != before and not variable.holds(flat):
                warnings.warn(
                    f"{level} changes {name} in place, which the solver does not see: the "
                    "derivatives are those of another point. Compute the new value out of place",
                    stacklevel=1,
                )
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


def _derivatives(
    outputs: list[Tensor], variables: dict[str, TorchVariable], weights: list[Tensor] | None = None
) -> dict[str, Array]:
    inputs = [tensor for variable in variables.values() for tensor in variable.tensors]
    parts = iter(or_zeros(gradients(outputs, inputs, weights), inputs))
    return {name: flatten([next(parts) for _ in each.tensors]) for name, each in variables.items()}
