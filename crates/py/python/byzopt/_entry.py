"""One entry of an update, whether array, tensor or plain numbers, to NumPy and back."""

import sys
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._faults import MalformedError, quote

Array = NDArray[Any]
Kind = Literal["floats", "integers", "booleans"]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_KINDS: dict[str, Kind] = {"f": "floats", "i": "integers", "u": "integers", "b": "booleans"}


class Entry(NamedTuple):
    """All that there is to know about an entry but its values."""

    shape: tuple[int, ...]
    kind: Kind
    form: Literal["array", "scalar", "tensor", "python"]
    dtype: Any
    device: Any = None


def is_tensor(value: object) -> bool:
    # Whoever holds a tensor has imported torch already.
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def describe(value: Any) -> Entry:
    if is_tensor(value):
        dtype = value.dtype
        if dtype.is_complex or value.is_quantized:
            raise MalformedError(f"has the unsupported dtype {dtype}")
        kind: Kind = "floats" if dtype.is_floating_point else "integers"
        if dtype is sys.modules["torch"].bool:
            kind = "booleans"
        return Entry(tuple(value.shape), kind, "tensor", dtype, value.device)
    if not hasattr(value, "__array__"):
        raise MalformedError(f"has the unsupported type {type(value).__name__}")
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise MalformedError("has masked values")
    array = np.asarray(value)
    if array.dtype.kind not in _KINDS or array.dtype.itemsize > 8:
        raise MalformedError(f"has the unsupported dtype {quote(str(array.dtype))}")
    form: Literal["scalar", "array"] = "scalar" if isinstance(value, np.generic) else "array"
    return Entry(array.shape, _KINDS[array.dtype.kind], form, array.dtype)


def is_double(entry: Entry) -> bool:
    return entry.kind == "floats" and bool(entry.dtype.itemsize == 8)


def read(value: Any, found: Entry, expected: Entry, working: np.dtype[Any]) -> Array:
    """The values in C order, floats as `working`. It copies only if it must."""
    if found.form == "tensor":
        if value.layout is not sys.modules["torch"].strided:
            value = value.to_dense()
        if found.kind == "floats" and found.dtype.itemsize < 4:
            value = value.detach().float()
        array: Array = value.numpy(force=True)
    else:
        try:
            array = np.asarray(value, dtype=found.dtype)
        except OverflowError:
            raise MalformedError(f"has a value that overflows {expected.dtype}") from None
    if found.dtype is not expected.dtype and found.kind != "booleans" and array.size:
        limits = _limits(expected)
        if array.min().item() < limits.min or array.max().item() > limits.max:
            raise MalformedError(f"has a value that overflows {expected.dtype}")
    if found.kind != "floats":
        return array.astype(_numpy_dtype(expected), copy=False)
    if array.dtype == working and array.flags.c_contiguous and array.flags.aligned:
        return array
    with np.errstate(all="ignore"):
        return np.array(array, dtype=working, order="C")


def write(array: Array, entry: Entry) -> Any:
    """The values as what `entry` describes."""
    array = array.reshape(entry.shape)
    if entry.kind == "floats" and entry.dtype.itemsize < array.dtype.itemsize:
        # Rounding must not turn a finite value into an infinity.
        largest = _limits(entry).max
        np.clip(array, -largest, largest, out=array, where=np.isfinite(array))
    if entry.form == "tensor":
        return sys.modules["torch"].from_numpy(array).to(device=entry.device, dtype=entry.dtype)
    array = array.astype(entry.dtype, copy=False)
    if entry.form == "python":
        return array.tolist()
    return array[()] if entry.form == "scalar" else array


class _Limits(NamedTuple):
    min: float
    max: float


def _limits(entry: Entry) -> _Limits:
    library = sys.modules["torch"] if entry.form == "tensor" else np
    if entry.kind == "floats":
        largest = float(library.finfo(entry.dtype).max)
        return _Limits(-largest, largest)
    info = library.iinfo(entry.dtype)
    return _Limits(int(info.min), int(info.max))


def _numpy_dtype(entry: Entry) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(str(entry.dtype).removeprefix("torch."))
    return dtype
