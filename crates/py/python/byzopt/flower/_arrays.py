"""Finding and decoding the arrays of a node that may be hostile.

No work here grows with what a node sends: not with its records, its keys or their lengths.
"""

import io
import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from flwr.app import Array as FlowerArray
from flwr.app import ArrayRecord, RecordDict
from numpy.lib import format as npy

from .._entry import Array
from .._faults import MalformedError, quote

Record = TypeVar("Record")

_MAX_RECORDS = 1024
_NAMES_SHOWN = 6
_MAX_HEADER = 4096
# Without its padding. This holds NumPy's greatest number of axes, and parsing a header is slow.
_MAX_HEADER_TEXT = 320


def records_of(content: RecordDict, kind: type[Record]) -> list[Record]:
    """The records of this kind among the first ones. `RecordDict.array_records` copies them all."""
    return [one for one in islice(content.values(), _MAX_RECORDS) if isinstance(one, kind)]


def name_of_record(content: RecordDict, kind: type) -> str | None:
    """The name of the first record of this kind among the first ones."""
    records = islice(content.items(), _MAX_RECORDS)
    return next((name for name, record in records if isinstance(record, kind)), None)


def array_record(content: RecordDict, key: str) -> ArrayRecord:
    """The record under `key`, or else the only one."""
    named = content.get(key)
    if isinstance(named, ArrayRecord):
        return named
    if len(content) > _MAX_RECORDS:
        raise MalformedError(f"has {len(content)} records, and no array record named {key!r}")
    records = records_of(content, ArrayRecord)
    if len(records) != 1:
        raise MalformedError(f"has {len(records)} array records, and none is named {key!r}")
    return records[0]


def quote_ends(text: str | None, limit: int = 120) -> str:
    """As `quote`, without reading the middle of a long text."""
    if text is not None and len(text) > 2 * limit:
        text = text[:limit] + text[-limit:]
    return quote(text, limit)


def list_names(names: list[str]) -> str:
    """The first few of the server's own names, for a log."""
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more


class Undecoded(Mapping[str, Array | MalformedError]):
    """A record whose arrays are decoded only when the aggregator has approved of their number."""

    def __init__(self, record: Mapping[str, FlowerArray]) -> None:
        self._record = record

    def __len__(self) -> int:
        return len(self._record)

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __getitem__(self, name: str) -> Array | MalformedError:
        array = self._record[name]
        try:
            return decode(array)
        except Exception as cause:  # noqa: BLE001
            return MalformedError(f"has an unreadable array ({quote(cause)})")


def decode_record(record: ArrayRecord) -> dict[str, Array]:
    arrays = {}
    for name, array in record.items():
        try:
            arrays[name] = decode(array)
        except Exception as cause:  # noqa: BLE001
            raise MalformedError(
                f"has the unreadable array {quote_ends(name)}: {quote(cause)}"
            ) from None
    return arrays


def decode_model(record: ArrayRecord) -> dict[str, Array]:
    """As `decode_record`, for the server's own arrays. No node is at fault if they are unreadable."""
    try:
        return decode_record(record)
    except MalformedError as cause:
        raise TypeError(f"the server's model {cause}") from None


def decode(array: FlowerArray) -> Array:
    """A view of the bytes. `Array.numpy` would first allocate whatever size the header claims."""
    if array.stype != "numpy.ndarray":
        raise ValueError("it is not a NumPy array")
    data = array.data
    start = 10 if data[6:7] == b"\x01" else 12
    end = start + int.from_bytes(data[8:start], "little")
    if end > _MAX_HEADER or len(data[start:end].rstrip()) > _MAX_HEADER_TEXT:
        raise ValueError("it has no valid .npy header")
    shape, fortran, dtype = _header(data[:end])
    if dtype.kind not in "fciubSU":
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


def unsent(record: ArrayRecord) -> ArrayRecord:
    """New arrays with the same bytes. Flower attaches views to those it sends, which do not pickle."""
    return ArrayRecord(
        {key: FlowerArray(one.dtype, one.shape, one.stype, one.data) for key, one in record.items()}
    )
