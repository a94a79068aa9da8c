"""A dict of plain tensors, such as a state_dict, described all at once.

25 models of 120 tensors are 3,000 nodes, and asking each for its shape and its values would take
half as long as aggregating them. The native module takes these lists in their place.
"""

import sys
from collections import OrderedDict
from operator import attrgetter, le
from typing import Any

from . import _entry, _keys, _resident
from ._entry import Array
from ._faults import MalformedError

_DTYPE, _SHAPE, _DEVICE, _IS_CPU, _NBYTES = map(
    attrgetter, ["dtype", "shape", "device", "is_cpu", "nbytes"]
)

Described = tuple[list[str], list[str], list[Any], list[str], list[tuple[int, ...]], str, bool]
"""The keys' spellings, the keys, the tensors, their dtypes, their shapes, their device, and whether
the kernels run on that kind of device."""


def described(mapping: Any) -> Described | None:
    """None unless it has short strings for keys, and tensors on one device for values."""
    torch = sys.modules.get("torch")
    if torch is None or type(mapping) not in (dict, OrderedDict):
        return None
    keys, tensors = list(mapping), list(type(mapping).values(mapping))
    if set(map(type, keys)) != {str} or set(map(type, tensors)) != {torch.Tensor}:
        return None
    devices = {"cpu"} if all(map(_IS_CPU, tensors)) else set(map(_DEVICE, tensors))
    if len(devices) > 1 or max(map(len, keys)) > _keys.LONGEST:
        return None
    try:
        dtypes = list(map(_entry.dtype_name, map(_DTYPE, tensors)))
        shapes = list(map(_SHAPE, tensors))
    except (MalformedError, RuntimeError):
        return None
    device = str(devices.pop())
    has_kernels = device.startswith(_resident.device_type)
    return list(map(repr, keys)), keys, tensors, dtypes, shapes, device, has_kernels


def joined(tensors: list[Any]) -> Array | None:
    """The values of scalars, or of vectors, of one dtype. None if any has to be read by itself."""
    torch = sys.modules["torch"]
    try:
        if not (_fill_storages(tensors) or all(map(_entry.fits_its_storage, tensors))):
            return None
        whole = torch.cat(tensors) if tensors[0].ndim else torch.stack(tensors)
        # Autocast may have changed the dtype.
        return _entry.tensor_bytes(whole) if whole.dtype is tensors[0].dtype else None
    except RuntimeError:
        return None


def _fill_storages(tensors: list[Any]) -> bool:
    """Whether each lies at the start of a storage that is large enough, as is usual."""
    torch = sys.modules["torch"]
    kind, sizes = torch.Tensor, map(_NBYTES, tensors)
    if any(map(kind.storage_offset, tensors)) or not all(map(kind.is_contiguous, tensors)):
        return False
    storages = map(kind.untyped_storage, tensors)
    return all(map(le, sizes, map(torch.UntypedStorage.nbytes, storages)))
