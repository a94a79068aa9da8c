"""The solver's flat vectors, which are on the host, to and from tensors on any device."""

from collections import deque

import numpy as np
import torch
from torch import Tensor

from ._entry import Array

# A solver that reduces variance asks every client about two points in turn.
_REMEMBERED = 2


def remote_device(tensors: list[Tensor]) -> torch.device | None:
    """The device of all these tensors, unless they are on the host or on several."""
    devices = {tensor.device for tensor in tensors}
    return devices.pop() if len(devices) == 1 and not tensors[0].is_cpu else None


def flatten(tensors: list[Tensor]) -> Array:
    """Their values, which leave a device in one copy."""
    parts = [tensor.detach().reshape(-1) for tensor in tensors]
    flat = torch.cat(parts if remote_device(tensors) else [part.cpu() for part in parts]).cpu()
    return (flat if flat.dtype is torch.float64 else flat.float()).numpy()


class Uploads:
    """Copies vectors to a device. All clients get the same ones, and only the first pays for it."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Array, Tensor]] = deque(maxlen=_REMEMBERED)

    def __reduce__(self) -> tuple[type["Uploads"], tuple[()]]:
        """A copy starts empty."""
        return Uploads, ()

    def cut(self, flat: Array, like: list[Tensor]) -> list[Tensor]:
        """`flat` in pieces with the shapes, dtypes and devices of `like`. They are not to be
        changed."""
        device = remote_device(like)
        whole = torch.from_numpy(flat) if device is None else self._on(device, flat, like)
        pieces = zip(torch.split(whole, [tensor.numel() for tensor in like]), like, strict=True)
        return [piece.view(tensor.shape).to(tensor) for piece, tensor in pieces]

    def _on(self, device: torch.device, flat: Array, like: list[Tensor]) -> Tensor:
        bits = flat.view(f"u{flat.itemsize}")
        for known, tensor in self._recent:
            # The first values nearly always tell two points apart.
            if np.array_equal(known[:64], bits[:64]) and np.array_equal(known, bits):
                return tensor
        # Some devices have no f64, so that goes there only if it is needed.
        is_double = any(tensor.dtype is torch.float64 for tensor in like)
        tensor = upload(flat, device, torch.float64 if is_double else torch.float32)
        self._recent.append((bits.copy(), tensor))
        return tensor


def upload(flat: Array, device: torch.device, dtype: torch.dtype) -> Tensor:
    return torch.from_numpy(flat).to(device, dtype, copy=True)
