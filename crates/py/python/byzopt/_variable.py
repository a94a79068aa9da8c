"""x or y of a bilevel problem, between the user's form and the solver's flat vector."""

import sys
from typing import Any, Protocol

import numpy as np

from ._entry import FLOAT32, FLOAT64, Array, is_tensor


class Variable(Protocol):
    start: Array
    """The initial values, in the shape in which an oracle receives them."""

    def restore(self, flat: Array) -> Any:
        """A new object of the user's kind with these values."""


class ArrayVariable:
    def __init__(self, name: str, value: Any) -> None:
        array = np.asarray(value)
        if array.dtype.kind not in "fiu":
            raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
        self.start: Array = array.astype(FLOAT32 if single else FLOAT64, order="C")

    def restore(self, flat: Array) -> Array:
        return flat.reshape(self.start.shape).astype(self.start.dtype)


def variable(name: str, value: Any) -> Variable:
    torch = sys.modules.get("torch")
    if is_tensor(value) or (torch is not None and isinstance(value, torch.nn.Module)):
        from ._torch_variable import TorchVariable

        return TorchVariable(name, value)
    return ArrayVariable(name, value)


def starting_point(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Flat x, y and z = 0, in f64 if either is and else in f32."""
    dtype = FLOAT64 if 8 in (x.itemsize, y.itemsize) else FLOAT32
    flat_x, flat_y = (np.array(array, dtype, order="C").reshape(-1) for array in (x, y))
    return flat_x, flat_y, np.zeros_like(flat_y)
