"""The result as an object of the kind that the clients sent.

Classes, their static data, devices and byte orders are no part of the standard, and honest clients
may differ in them. The result takes the commonest of each, if more than f clients have it, so that
an honest one does. Otherwise it takes a plain default.
"""

import sys
import warnings
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from statistics import median_low
from typing import Any, TypeAlias, TypeVar

import numpy as np

from . import _entry, _keys, _pytrees
from ._faults import AggregationWarning
from ._nodes import Node

Numbers = tuple[Any, str, tuple[int, ...], bool]
"""The values, the dtype, the shape, and whether it is just what most clients sent. The values are
an array of their bytes, or a tensor of f32 on a GPU."""
Tree: TypeAlias = tuple[list[Node], "list[Tree] | Numbers | Node"]
"""The nodes to take the form from; and the items, the numbers, or the node of a non-number."""

Choice = TypeVar("Choice", bound=Hashable)

_Frozen = tuple[tuple[str, tuple[tuple[str, Any], ...]], ...]

_MOST_FACTS = 16
_PLAIN_FACTS = (int, type(None), bool, float, str)


def build(tree: Tree, f: int) -> Any:
    """`f` of the nodes at each place may be hostile."""
    nodes, content = tree
    if isinstance(content, Node):
        # A skipped entry has the base's values, but a change to the result must not reach the base.
        value = content.value
        if _entry.is_tensor(value):
            return value.detach().clone()
        return value.copy() if type(value) in (np.ndarray, list) else value
    if isinstance(content, tuple):
        return _numbers(nodes, content, f)
    keyed = sum(node.is_registered or isinstance(node.value, Mapping) for node in nodes)
    if 2 * keyed <= len(nodes):
        items = {_keys.plain(item[0][0].key): build(item, f) for item in content}
        # Skipped items leave gaps.
        return _sequence(nodes, [items.get(at) for at in range(max(items, default=-1) + 1)], f)
    mapping = {_key(item[0], f): build(item, f) for item in content}
    if (parts := _parts(nodes, f)) is not None:
        return parts.filled({_keys.plain(key): item for key, item in mapping.items()})
    kind = _shared((type(node.value) for node in nodes if node.is_registered), f, object)
    if kind is not object:
        warnings.warn(
            f"no more than f={f} clients agree on the static fields of a {kind.__name__}, so the "
            "result has a dict in its place; give the server's model as `like`",
            AggregationWarning,
            stacklevel=1,
        )
    metadata = _metadata(nodes, f)
    if metadata is not None:
        # `load_state_dict` learns each module's version from it.
        mapping = OrderedDict(mapping)
        vars(mapping)["_metadata"] = metadata
    elif _shared((isinstance(node.value, OrderedDict) for node in nodes), f, False):
        mapping = OrderedDict(mapping)
    else:
        found = [node.value.default_factory for node in nodes if type(node.value) is defaultdict]
        if (winner := _pytrees.agreed(found, f)) is not None:
            mapping = defaultdict(found[winner], mapping)
    return mapping


def _shared(choices: Iterable[Choice], f: int, default: Choice) -> Choice:
    choices = list(choices)
    if len(set(choices)) == 1:
        return choices[0] if len(choices) > f else default
    counts = Counter(choices)
    commonest = max(counts, key=counts.__getitem__, default=default)
    return commonest if counts[commonest] > f else default


def _parts(nodes: list[Node], f: int) -> _pytrees.Parts | None:
    """The class, registered with JAX, and the static data that more than f clients have."""
    found = [node.parts for node in nodes if node.parts is not None]
    winner = _pytrees.agreed([parts.outline() for parts in found], f)
    return None if winner is None else found[winner]


def _key(nodes: list[Node], f: int) -> Any:
    kind = _shared([type(node.key) for node in nodes], f, object)
    return next((node.key for node in nodes if type(node.key) is kind), _keys.plain(nodes[0].key))


def _sequence(nodes: list[Node], items: list[Any], f: int) -> Any:
    if (parts := _parts(nodes, f)) is not None:
        return parts.filled(dict(enumerate(items)))
    if not _shared((isinstance(node.value, tuple) for node in nodes), f, False):
        return items
    kind: Any = _shared((type(node.value) for node in nodes), f, tuple)
    if hasattr(kind, "_make"):
        return kind._make(items + [None] * (len(kind._fields) - len(items)))
    return tuple(items)


def _metadata(nodes: list[Node], f: int) -> dict[str, dict[str, Any]] | None:
    found = [getattr(node.value, "_metadata", None) for node in nodes]
    tables = [table for table in found if isinstance(table, dict)]
    length = _shared(map(len, tables), f, -1)
    counts: Counter[_Frozen | None] = Counter()
    for frozen in (_frozen(table) for table in tables if len(table) == length):
        counts[frozen] += 1
        # The others cannot outvote it any more.
        if counts[frozen] > max(f, len(nodes) // 2):
            break
    shared = _shared(counts.elements(), f, None)
    return None if shared is None else OrderedDict((name, dict(facts)) for name, facts in shared)


def _frozen(table: dict[Any, Any]) -> _Frozen | None:
    """None unless it has a few plain values for each module, as PyTorch's has."""
    for name, facts in table.items():
        if type(name) is not str or type(facts) is not dict or len(facts) > _MOST_FACTS:
            return None
        for key, value in facts.items():
            if type(key) is not str or type(value) not in _PLAIN_FACTS:
                return None
    return tuple([(name, tuple(facts.items())) for name, facts in table.items()])


def _numbers(nodes: list[Node], numbers: Numbers, f: int) -> Any:
    values, name, shape, is_passed = numbers
    form = _shared([node.form for node in nodes], f, "array")
    dtype = None if form == "tensor" else _entry.numpy_dtype(name)
    if _entry.is_tensor(values):
        values = _entry.rounded(values, getattr(sys.modules["torch"], name))
        values = values if dtype is None else _entry.tensor_bytes(values).reshape(-1)
    if dtype is None:
        tensors = [node.value for node in nodes if node.form == "tensor"]
        tensor = values if _entry.is_tensor(values) else _entry.to_tensor(values, name, shape)
        return tensor.view(shape).to(_device(tensors, f))
    alike = [node for node in nodes if node.form == form]
    array = values.view(dtype).reshape(shape)
    if form == "number":
        return array.item()
    if form == "numbers":
        items = array.tolist()
        if is_passed and _shared((set(map(type, node.value)) == {int} for node in alike), f, False):
            items = [int(item) for item in items]
        return _sequence(alike, items, f)
    if _shared((not node.value.dtype.isnative for node in alike), f, False):
        array = array.astype(dtype.newbyteorder())
    if (box := _parts(alike, f)) is not None:
        return box.filled({box.keys[0]: array})
    return array[()] if form == "scalar" else array


def _device(tensors: list[Any], f: int) -> str:
    devices = [tensor.device for tensor in tensors if not tensor.is_cpu]
    if not devices:
        return "cpu"
    kinds = ["cpu"] * (len(tensors) - len(devices)) + [device.type for device in devices]
    kind = _shared(kinds, f, "cpu")
    indices = [one.index for one in devices if one.type == kind and one.index is not None]
    return f"{kind}:{_shared(indices, f, median_low(indices))}" if indices else kind
