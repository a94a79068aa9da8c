"""Python's objects as the nodes that the native module walks through and votes on."""

import sys
from collections.abc import Iterable, Mapping, Sized
from itertools import islice
from typing import Any, Literal

import numpy as np

from . import _entry, _keys, _pytrees, _resident, _tensors
from ._entry import Array, is_tensor
from ._faults import MalformedError, quote

Origin = Literal["typed", "plain", "indices"]
Numbers = tuple[str, tuple[int, ...], Origin]
Form = Literal["tensor", "array", "scalar", "number", "numbers"]

_PLAIN_DTYPES = {bool: "bool", int: "float64", float: "float64", complex: "complex128"}


class Node:
    """One place in an update. Its methods are those of `Node` in the crate byzopt-models.

    A value that is a `MalformedError` stands for one that could not even be decoded.
    """

    __slots__ = ("dtype", "form", "is_named", "is_registered", "key", "parts", "value")

    form: Form
    """How an entry of numbers was written. It is known once `content` or `as_numbers` has run."""
    dtype: str

    def __init__(self, value: Any, key: Any = None, is_named: bool = False) -> None:
        self.value, self.key, self.is_named = value, key, is_named
        self.is_registered = False
        """Whether it is a container that only JAX can open."""
        self.parts: _pytrees.Parts | None = None
        """What it takes to make another of its class, if that is registered with JAX."""

    def content(self) -> int | Numbers | tuple[str, int]:
        """A container's length; or the numbers; or else a description and a size."""
        value = self.value
        if is_tensor(value):
            return self._typed("tensor", value.dtype, tuple(value.shape))
        if type(value) in _PLAIN_DTYPES:
            # An integer under a name counts something. In a list it is a float without its point.
            counts = type(value) is int and self.is_named
            self.form, self.dtype = "number", "int64" if counts else _PLAIN_DTYPES[type(value)]
            return self.dtype, (), "plain"
        if isinstance(value, (list, tuple, Mapping)):
            return len(value)
        if isinstance(value, MalformedError):
            raise value
        if isinstance(value, (np.str_, np.bytes_)):
            value = self.value = value.item()
        if _pytrees.is_random_key(value):
            return f"random keys of the dtype {quote(str(value.dtype))}", value.size
        if _pytrees.is_array(value):
            return self._typed("array", value.dtype, value.shape)
        if isinstance(value, type) or not hasattr(value, "__array__"):
            if (length := self._registered_length()) is not None:
                return length
            size = len(value) if isinstance(value, Sized) else 0
            return f"the unsupported type {quote(type(value).__name__)[1:-1]}", size
        array = value
        if not isinstance(value, (np.ndarray, np.generic)):
            try:
                array = self.value = np.asanyarray(value)
            except TypeError:
                # A box passes on the `__array__` of random keys too.
                if (length := self._registered_length()) is None:
                    raise
                return length
            self.parts = _pytrees.split_box(value, array)
        # JAX's gradient of an integer has a dtype without bytes.
        if array.dtype.kind in "OSUMm" or not array.dtype.itemsize:
            return (
                f"the unsupported dtype {quote(array.dtype.name.rstrip('0123456789'))}",
                array.size,
            )
        form: Form = "scalar" if isinstance(value, np.generic) else "array"
        return self._typed(form, array.dtype, array.shape)

    def _registered_length(self) -> int | None:
        length = _pytrees.length(self.value)
        self.is_registered = length is not None
        return length

    def _typed(self, form: Form, dtype: Any, shape: tuple[int, ...]) -> Numbers:
        self.form, self.dtype = form, _entry.dtype_name(dtype)
        return self.dtype, shape, "typed"

    def as_numbers(self) -> Numbers | None:
        items = self.value
        if self.is_registered or isinstance(items, Mapping):
            return None
        if not items or type(items[0]) not in (float, int):
            return None
        types = set(map(type, islice(items, len(items))))
        if not types <= {float, int}:
            return None
        self.form, self.dtype = "numbers", "float64"
        self.parts = _pytrees.split_container(items)
        return self.dtype, (len(items),), "indices" if self.is_named and types == {int} else "plain"

    def tensors(self) -> _tensors.Described | None:
        """In place of `children`, if all of them are plain tensors."""
        return _tensors.described(self.value)

    def children(self) -> list[tuple[str, str, "Node"]]:
        """Each item with its key's spelling and name."""
        value = self.value
        if self.is_registered:
            parts = self.parts = _pytrees.split(value)
            fields = zip(parts.keys, parts.children, strict=True)
            return [(*_keys.spell(key), Node(one, key, True)) for key, one in fields]
        self.parts = _pytrees.split_container(value)
        if isinstance(value, Mapping):
            items: Iterable[tuple[Any, Any]] = islice(value.items(), len(value))
            if self.parts is not None:
                # Flax's mappings hand out a dict within them as one of their own class.
                stored = dict(zip(self.parts.keys, self.parts.children, strict=True))
                items = ((key, stored.get(_keys.plain(key), one)) for key, one in items)
            return [(*_keys.spell(key), Node(one, key, isinstance(key, str))) for key, one in items]
        names = _fields(type(value), len(value))
        return [
            (str(at), names[at] if names else str(at), Node(one, at, bool(names)))
            for at, one in enumerate(islice(value, len(value)))
        ]

    def read(self) -> Array:
        if self.form == "tensor":
            return _entry.tensor_bytes(self.value)
        if self.form in ("number", "numbers"):
            return _entry.array_bytes(np.array(self.value, self.dtype))
        if type(self.value) is not np.ndarray and np.ma.is_masked(self.value):
            raise MalformedError("has masked values")
        return _entry.array_bytes(np.asarray(self.value))

    def resident(self) -> _resident.Resident | None:
        """In place of `read`, for values that can stay on their GPU."""
        return _resident.resident(self.value) if self.form == "tensor" else None

    def equals(self, other: "Node") -> bool:
        a, b = self.value, other.value
        if type(a) is not type(b):
            return False
        if _pytrees.is_random_key(a):
            a, b = _pytrees.key_bits(a), _pytrees.key_bits(b)
        return np.array_equal(a, b) if isinstance(a, np.ndarray) else a is b or bool(a == b)


def of_tensor(tensor: Any, key: str) -> Node:
    """The node of one of the items that `Node.tensors` has described."""
    node = Node(tensor, key, True)
    node.form = "tensor"
    return node


def _fields(container: type, length: int) -> tuple[str, ...]:
    """The names of a named tuple's items; empty for any other class."""
    names = getattr(container, "_fields", ()) if issubclass(container, tuple) else ()
    fits = type(names) is tuple and len(names) == length
    return tuple(map(_keys.plain, names)) if fits and all(type(n) is str for n in names) else ()


def of_clients(updates: Any) -> list[Node]:
    """One node for each client."""
    nodes = [Node(update) for update in _split(updates)]
    if not nodes:
        raise ValueError("there are no updates")
    return nodes


def _split(updates: Any) -> Iterable[Any]:
    if not is_tensor(updates):
        if isinstance(updates, (Mapping, str, bytes)) or not isinstance(updates, Iterable):
            raise TypeError(
                "updates must be a list with one update for each client, or an array with the "
                f"clients along its first axis, not {type(updates).__name__}"
            )
        if not hasattr(updates, "__array__"):
            return updates
        updates = np.asanyarray(updates)
    if updates.ndim == 0:
        raise ValueError("updates must have the clients along its first axis, but it has no axis")
    if is_tensor(updates):
        try:
            updates = _entry.dense(updates).detach().to(updates.device)
        except MalformedError as cause:
            raise ValueError(f"updates {cause}") from None
        scattered = len(updates) and not updates[0].is_contiguous()
        return list(updates.contiguous() if scattered else updates)
    if updates.dtype == object:
        return list(updates)
    if isinstance(updates, np.matrix):
        updates = np.asarray(updates)
    # One transposing copy is quicker than gathering each row on its own.
    if len(updates) and not updates[0, ...].flags.c_contiguous:
        updates = updates.copy(order="C")
    return [updates[index, ...] for index in range(len(updates))]


def plain_tensors(updates: Any) -> Array | list[Array] | None:
    """NumPy's view of a CPU tensor of f32 or f64, or of a list of such tensors."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    floats = (torch.float32, torch.float64)
    tensors = updates if type(updates) is list else [updates]
    arrays = []
    for tensor in tensors:
        if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.dtype not in floats:
            return None
        try:
            if not _entry.fits_its_storage(tensor):
                return None
            arrays.append((tensor.detach() if tensor.requires_grad else tensor).numpy())
        except (TypeError, RuntimeError):
            return None
    return arrays if tensors is updates else arrays[0]
