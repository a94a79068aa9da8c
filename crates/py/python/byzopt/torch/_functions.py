"""Finding a custom `autograd.Function` whose backward cannot be differentiated.

Autograd takes whatever a backward computes outside the graph for a constant, and says nothing. The
second derivatives are then wrong. So each custom backward is given a fixed random gradient, and
must pass two tests:

1. Autograd sees that its result depends on that gradient.
2. Where its result changes smoothly with x or y, autograd finds the same slope. Jumps are left out,
   so that a straight-through estimator passes. In half precision every change is a jump.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np
import torch
from torch import Tensor

from .._entry import Array
from .._torch_transfers import flatten
from .._torch_variable import TorchVariable
from ._graph import Node, gradients, not_twice_differentiable, or_zeros

Evaluation = tuple[Tensor, list[Node]]
"""A loss, and the operations between it and y."""
Evaluate = Callable[[Array, Array], AbstractContextManager[Evaluation]]
Variables = tuple[TorchVariable, TorchVariable]

_SHIFTS = -2e-3, -5e-4, 5e-4, 2e-3
"""Of the finite differences, relative to the size of the variable."""
_SMOOTH = 0.1
"""A value changes smoothly if its slopes over all shifts are within this part of each other."""
_TOLERANCE = 0.2


class Checks:
    """Runs the tests on the 1st, 2nd, 4th, 8th... call that meets a custom function, since a
    slope can vanish at one point."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()

    def are_due(self, nodes: Iterable[Node]) -> bool:
        names = {_name(node) for node in _custom(nodes)}
        self.calls.update(names)
        return any(self.calls[name].bit_count() == 1 for name in names)

    def run(self, evaluate: Evaluate, variables: Variables, point: Sequence[Array]) -> None:
        """Raises a `RuntimeError` that names a function which fails."""
        for moved in range(2):
            name = _first_failure(evaluate, variables, point, moved)
            if name is not None:
                # Another run of this problem must meet the same error.
                self.calls.clear()
                raise not_twice_differentiable(
                    f"the backward of `{name}` is marked once_differentiable, or computes outside "
                    "autograd's graph. Write it with PyTorch's operations, on inputs and outputs "
                    "that were given to save_for_backward"
                )


class _Backward:
    """One call of a custom backward, on gradients drawn from `seed`."""

    def __init__(self, node: Node, seed: int) -> None:
        self.name = _name(node)
        self.generator = torch.Generator().manual_seed(seed)
        self.saved = _real(one for one in node.saved_tensors if getattr(one, "requires_grad", 0))
        self.given: list[Tensor] = []
        self.results: list[Tensor] = []

    def replace_gradients(self, real: Iterable[Tensor | None]) -> tuple[Tensor | None, ...]:
        return tuple(None if gradient is None else self._draw(gradient) for gradient in real)

    def note_results(self, results: Iterable[Tensor | None], _: object) -> None:
        self.results = _real(results)

    def values(self) -> list[Tensor]:
        return [tensor.detach().clone() for tensor in self.saved + self.results]

    def ignores_its_gradient(self) -> bool:
        for result in self.results:
            parts = gradients([result], self.given, [torch.ones_like(result)], retain_graph=True)
            if all(part is None for part in parts) and result.any():
                return True
        return False

    def _draw(self, like: Tensor) -> Tensor:
        drawn = torch.randn(like.shape, generator=self.generator, device="cpu")
        self.given.append(drawn.to(like.device, like.dtype).requires_grad_())
        return self.given[-1]


def _first_failure(
    evaluate: Evaluate, variables: Variables, point: Sequence[Array], moved: int
) -> str | None:
    """The name of a function that fails, if x (`moved` is 0) or y (1) moves along a random line."""
    start = point[moved].reshape(-1)
    size = max(float(np.linalg.norm(start.astype(float))) / start.size**0.5, 0.1)
    line = (size * np.random.default_rng(0).standard_normal(start.shape)).astype(start.dtype)
    shifted = []
    for shift in _SHIFTS:
        near = [start + shift * line if at == moved else one for at, one in enumerate(point)]
        with _probed(evaluate, variables[1], near) as calls:
            shifted.append([call.values() for call in calls])

    with _probed(evaluate, variables[1], point) as calls:
        for call in calls:
            if call.ignores_its_gradient():
                return call.name
        # A shift may have taken another branch of the loss.
        shapes = [[one.shape for one in call.saved + call.results] for call in calls]
        if any([[one.shape for one in call] for call in near] != shapes for near in shifted):
            return None
        for call, *near in zip(calls, *shifted, strict=True):
            tensors = zip(call.saved + call.results, *near, strict=True)
            wrong = [_has_wrong_slope(at, rest, variables[moved], line) for at, *rest in tensors]
            # If what it saved has a wrong slope, the cause comes before it, as a `detach` does.
            if any(wrong) and not any(wrong[: len(call.saved)]):
                return str(call.name)
    return None


def _has_wrong_slope(
    tensor: Tensor, shifted: list[Tensor], variable: TorchVariable, line: Array
) -> bool:
    """Whether autograd's slope of `tensor` along `line` is far from that of the finite differences."""
    pairs = zip(shifted, _SHIFTS, strict=True)
    slopes = torch.stack([(near - tensor.detach()) / shift for near, shift in pairs])
    slope = slopes.mean(dim=0)
    is_smooth = slopes.amax(dim=0) - slopes.amin(dim=0) < _SMOOTH * slope.abs()
    smooth = int(is_smooth.sum())
    if 2 * smooth <= slopes.ne(0).any(dim=0).sum():
        return False
    # With these weights, one pass gives the mean ratio of autograd's slopes to the measured ones.
    weights = torch.where(is_smooth, 1 / slope, 0) / smooth
    parts = gradients([tensor], variable.tensors, [weights], retain_graph=True)
    with np.errstate(all="ignore"):
        ratio = flatten(or_zeros(parts, variable.tensors)) @ line
    return bool(abs(ratio - 1) > _TOLERANCE)


@contextmanager
def _probed(
    evaluate: Evaluate, y: TorchVariable, point: Iterable[Array]
) -> Iterator[list[_Backward]]:
    """The custom backwards of one pass from the loss to y."""
    with evaluate(*point) as (loss, nodes):
        calls = []
        with ExitStack() as hooks:
            for seed, node in enumerate(_custom(nodes)):
                calls.append(_Backward(node, seed))
                hooks.enter_context(node.register_prehook(calls[-1].replace_gradients))
                hooks.enter_context(node.register_hook(calls[-1].note_results))
            gradients([loss], y.tensors, create_graph=True)
        yield calls


def _custom(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if isinstance(node, torch.autograd.function.BackwardCFunction)]


def _name(node: Node) -> str:
    return type(node).__name__.removesuffix("Backward")


def _real(tensors: Iterable[Tensor | None]) -> list[Tensor]:
    dense = (tensor.to_dense() for tensor in tensors if tensor is not None)
    return [torch.view_as_real(one.resolve_conj()) if one.is_complex() else one for one in dense]
