"""Fused kernels that have no second derivative, and the switches that make PyTorch avoid them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ._graph import Node


def _plain_attention() -> AbstractContextManager[Any]:
    try:
        from torch.nn.attention import SDPBackend, sdpa_kernel
    except ImportError:  # Before PyTorch 2.3.
        return torch.backends.cuda.sdp_kernel(enable_flash=False, enable_mem_efficient=False)
    return sdpa_kernel(SDPBackend.MATH)


@contextmanager
def _without_cudnn() -> Iterator[None]:
    # `cudnn.flags` would also reset the flags that it is not given.
    before, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = before


def _uncompiled() -> AbstractContextManager[Any]:
    # Before PyTorch 2.6 there is no such switch, and its own error names `torch.compile`.
    stance = getattr(torch.compiler, "set_stance", nullcontext)
    return stance("force_eager")


class _Replacing(TorchFunctionMode):
    """For a function that has no such switch."""

    def __init__(self, fused: Callable[..., Tensor], plain: Callable[..., Tensor]) -> None:
        super().__init__()
        self.fused, self.plain = fused, plain

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (self.plain if func is self.fused else func)(*args, **(kwargs or {}))


def _hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    output = functional.relu6(input + 3) / 6
    return input.copy_(output) if inplace else output


def _embedding_bag(
    input: Tensor, weight: Tensor, offsets: Tensor | None = None, **options: Any
) -> Tensor:
    """PyTorch passes every option by name."""
    if options["max_norm"] is not None or options["scale_grad_by_freq"] or input.is_nested:
        return functional.embedding_bag(input, weight, offsets, **options)
    words = input.reshape(-1)
    if offsets is None:
        offsets = torch.arange(len(input), device=words.device) * input.shape[1]
        count = len(offsets)
    else:
        count = len(offsets) - bool(options["include_last_offset"])
    places = torch.arange(len(words), device=words.device)
    bags = torch.bucketize(places, offsets, right=True) - 1
    rows, kept = functional.embedding(words, weight), bags < count
    if options["per_sample_weights"] is not None:
        rows = rows * options["per_sample_weights"].reshape(-1, 1)
    if options["padding_idx"] is not None:
        kept &= words != options["padding_idx"] % len(weight)
    rows, bags = rows[kept], bags[kept, None].expand(-1, rows.shape[1])
    reduction = {"max": "amax"}.get(options["mode"], options["mode"])
    empty = rows.new_zeros(count, rows.shape[1])
    return empty.scatter_reduce(0, bags, rows, reduction, include_self=False)


_SWITCHES: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "ScaledDotProduct": _plain_attention,
    "CudnnRnn": _without_cudnn,
    "MiopenRnn": _without_cudnn,
    "CompiledFunction": _uncompiled,
    "Hardsigmoid": lambda: _Replacing(functional.hardsigmoid, _hardsigmoid),
    "EmbeddingBag": lambda: _Replacing(functional.embedding_bag, _embedding_bag),
}
"""By how the name of the kernel's backward node begins."""


def fused(nodes: Iterable[Node]) -> set[str]:
    """The kinds of such kernels among `nodes`."""
    names = {type(node).__name__ for node in nodes}
    return {kind for kind in _SWITCHES for name in names if name.startswith(kind)}


@contextmanager
def avoiding(kinds: Iterable[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for kind in kinds:
            stack.enter_context(_SWITCHES[kind]())
        yield
