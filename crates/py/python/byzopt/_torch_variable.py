"""A tensor or a module as x or y."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ._entry import Array
from ._torch_layers import Layers, without_cached_weights
from ._torch_transfers import Uploads, flatten


def place(module: nn.Module, path: str) -> tuple[nn.Module, str]:
    """The module that holds the buffer at `path`, and its name there."""
    owner, _, name = path.rpartition(".")
    return module.get_submodule(owner), name


def trainable(value: Tensor | nn.Module) -> list[Tensor]:
    if isinstance(value, Tensor):
        return [value]
    return [parameter for parameter in value.parameters() if parameter.requires_grad]


class TorchVariable:
    """A private copy of the user's object. A module's trainable parameters are the variable."""

    @torch.inference_mode(False)
    def __init__(self, name: str, value: Any) -> None:
        if not isinstance(value, Tensor | nn.Module):
            raise TypeError(f"{name} must be a tensor or a module, not {type(value).__name__}")
        if any(isinstance(one, nn.UninitializedParameter) for one in trainable(value)):
            raise ValueError(f"{name} is a lazy module without sizes yet; call it on a batch first")
        self.value = _copy(value)
        self.tensors = trainable(self.value)
        if not any(tensor.numel() for tensor in self.tensors):
            raise ValueError(f"{name} has no trainable values")
        for tensor in self.tensors:
            if not tensor.is_floating_point():
                raise TypeError(f"{name} must hold floats, not {tensor.dtype}")
            tensor.requires_grad_()
        self.start = flatten(self.tensors)

    @cached_property
    def points(self) -> Uploads:
        return Uploads()

    @cached_property
    def directions(self) -> Uploads:
        return Uploads()

    def load(self, flat: Array) -> None:
        _assign(self.tensors, self.points.cut(flat, self.tensors))

    def writes(self) -> int:
        """Grows whenever the values are written in place."""
        return sum(tensor._version for tensor in self.tensors)

    def holds(self, flat: Array) -> bool:
        return all(map(torch.equal, self.tensors, self.points.cut(flat, self.tensors)))

    @torch.inference_mode(False)
    def restore(
        self, flat: Array, buffers: Mapping[str, Tensor] | None = None
    ) -> Tensor | nn.Module:
        restored = _copy(self.value)
        _assign(trainable(restored), self.points.cut(flat, self.tensors))
        if isinstance(restored, nn.Module):
            for path, value in (buffers or {}).items():
                getattr(*place(restored, path)).data = value
            with without_cached_weights():
                Layers({"": restored}).bring_up_to_date()
        return restored


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` copy a tensor that has a history, which PyTorch refuses. A module holds one
    if a hook computes its weight, or if it keeps an output."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def _copy(value: Tensor | nn.Module) -> Tensor | nn.Module:
    if isinstance(value, Tensor):
        return value.detach().clone()
    with _Detaching():
        return copy.deepcopy(value)


def _assign(tensors: list[Tensor], pieces: list[Tensor]) -> None:
    with torch.no_grad():
        for tensor, piece in zip(tensors, pieces, strict=True):
            tensor.copy_(piece)
