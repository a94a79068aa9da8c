"""A tensor or a module as x or y."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from .._entry import Array


def flatten(tensors: list[Tensor]) -> Array:
    flat = torch.cat([tensor.detach().reshape(-1).cpu() for tensor in tensors])
    return (flat if flat.dtype is torch.float64 else flat.float()).numpy()


def trainable(value: Tensor | nn.Module) -> list[Tensor]:
    if isinstance(value, Tensor):
        return [value]
    return [parameter for parameter in value.parameters() if parameter.requires_grad]


def cut(flat: Array, like: list[Tensor]) -> list[Tensor]:
    """`flat` in pieces with the shapes, dtypes and devices of `like`."""
    pieces = torch.split(torch.from_numpy(flat), [tensor.numel() for tensor in like])
    return [piece.view(tensor.shape).to(tensor) for piece, tensor in zip(pieces, like, strict=True)]


class TorchVariable:
    """A private copy of the user's object. A module's trainable parameters are the variable."""

    def __init__(self, name: str, value: Any) -> None:
        self.value: Tensor | nn.Module
        if isinstance(value, nn.Module):
            self.value = copy.deepcopy(value)
        elif isinstance(value, Tensor):
            self.value = value.detach().clone()
        else:
            raise TypeError(f"{name} must be a tensor or a module, not {type(value).__name__}")
        self.tensors = trainable(self.value)
        if not any(tensor.numel() for tensor in self.tensors):
            raise ValueError(f"{name} has no trainable values")
        for tensor in self.tensors:
            if not tensor.is_floating_point():
                raise TypeError(f"{name} must hold floats, not {tensor.dtype}")
            tensor.requires_grad_()
        self.start = flatten(self.tensors)

    def load(self, flat: Array) -> None:
        _assign(self.tensors, flat)

    def restore(self, flat: Array) -> Tensor | nn.Module:
        value = self.value
        restored = value.detach().clone() if isinstance(value, Tensor) else copy.deepcopy(value)
        _assign(trainable(restored), flat)
        return restored


def _assign(tensors: list[Tensor], flat: Array) -> None:
    with torch.no_grad():
        for tensor, piece in zip(tensors, cut(flat, tensors), strict=True):
            tensor.copy_(piece)
