"""Decoding the arrays of a node that may be hostile."""

import io
import math
from functools import lru_cache
from typing import Any

import numpy as np
from flwr.app import Array as FlowerArray
from flwr.app import ArrayRecord, RecordDict
from numpy.lib import format as npy

from .._entry import Array
from .._faults import MalformedError, quote

_MAX_HEADER = 4096


def arrays_of(content: RecordDict, key: str) -> dict[str, Array]:
    """The arrays of the record under `key`, or else of the only one."""
    records = content.array_records
    if key in records:
        return decode_record(records[key])
    if len(records) != 1:
        raise MalformedError(f"has {len(records)} array records, and none is named {key!r}")
    return decode_record(next(iter(records.values())))


def decode_record(record: ArrayRecord) -> dict[str, Array]:
    arrays = {}
    for name, array in record.items():
        try:
            arrays[name] = decode(array)
        except Exception as cause:  # noqa: BLE001
            raise MalformedError(
                f"has the unreadable array {quote(name)}: {quote(cause)}"
            ) from None
    return arrays


def decode(array: FlowerArray) -> Array:
    """A view of the bytes. `Array.numpy` would first allocate whatever size the header claims."""
    if array.stype != "numpy.ndarray":
        raise ValueError("it is not a NumPy array")
    data = array.data
    start = 10 if data[6:7] == b"\x01" else 12
    end = start + int.from_bytes(data[8:start], "little")
    if end > _MAX_HEADER:
        raise ValueError("it has no valid .npy header")
    shape, fortran, dtype = _header(data[:end])
    if dtype.kind not in "fiub":
        raise ValueError(f"its dtype is {dtype}")
    if math.prod(shape) * dtype.itemsize != len(data) - end or min(shape, default=0) < 0:
        raise ValueError(f"{len(data) - end} bytes do not make the shape {shape}")
    return np.frombuffer(data, dtype, offset=end).reshape(shape, order="F" if fortran else "C")


@lru_cache(maxsize=1024)
def _header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    stream = io.BytesIO(header)
    first_version = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(stream)


def encode_record(arrays: dict[str, Array]) -> ArrayRecord:
    return ArrayRecord({name: FlowerArray(array) for name, array in arrays.items()})
