"""The file from which a server goes on after a restart.

It is a ZIP archive, for its checksum, with one pickle. Flower's records are stored as calls of
their public constructors, so that the file does not depend on what they hold inside.
"""

import io
import os
import pickle
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

from flwr.app import Array, ArrayRecord, ConfigRecord, MetricRecord

State = dict[str, Any]

_FORMAT = 1
_MEMBER = "byzopt-strategy.pickle"


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # An array that has been sent also holds views of its bytes, which cannot be pickled.
        if type(value) is Array:
            return Array, (value.dtype, value.shape, value.stype, value.data)
        if type(value) in (ArrayRecord, ConfigRecord, MetricRecord):
            return type(value), (dict(value),)
        return NotImplemented


class _Discard(io.RawIOBase):
    def write(self, data: Any) -> int:
        return memoryview(data).nbytes


def can_be_saved(value: Any) -> bool:
    try:
        _Pickler(_Discard(), protocol=5).dump(value)
    except Exception:  # noqa: BLE001
        # An object of the user's may refuse with any exception.
        return False
    return True


def save(path: Path, state: State) -> None:
    """Replaces the file whole, or leaves it as it was. Only its owner can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(".part", f".{path.name}.", path.parent)
    try:
        with open(handle, "wb") as file:
            _write(file, state)
            file.flush()
            os.fsync(handle)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _write(file: IO[bytes], state: State) -> None:
    with zipfile.ZipFile(file, "w") as archive, archive.open(_MEMBER, "w", force_zip64=True) as out:
        _Pickler(out, protocol=5).dump({"format": _FORMAT, **state})


def load(path: Path) -> State | None:
    """None if there is no such file."""
    try:
        with zipfile.ZipFile(path) as archive:
            state: State = pickle.loads(archive.read(_MEMBER))
    except FileNotFoundError:
        return None
    except Exception as cause:
        raise ValueError(
            f"{path} cannot be opened as a strategy's checkpoint, and is left as it is: {cause}"
        ) from cause
    if state["format"] != _FORMAT:
        raise ValueError(f"{path} has the format {state['format']}, and needs a newer byzopt")
    return state
