"""What JAX adds to Python's containers: registered classes, their static data, and random keys.

Whoever holds such an object has imported JAX already, so this module never does.
"""

import dataclasses
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from . import _keys
from ._entry import Array

_PLAIN = (dict, list, tuple, OrderedDict, defaultdict, type(None))
# A class may yield its children one by one, as many as a client has told it to.
_MOST_YIELDED = 1 << 18
_MOST_LEVELS = 32


class Parts(NamedTuple):
    """One level of an object of a registered class."""

    treedef: Any
    keys: tuple[Any, ...]
    """What each child goes by: a name, a mapping's key, or a position."""
    children: list[Any]

    def outline(self) -> tuple[Any, ...]:
        """All but the children: the class, its static data, and the keys."""
        return *self.treedef.node_data(), self.keys

    def filled(self, items: Mapping[Any, Any]) -> Any:
        """An object like this one that holds `items`, and None for any that is skipped."""
        return self.treedef.unflatten([items.get(key) for key in self.keys])


def is_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))


def is_random_key(value: Any) -> bool:
    """Whether it is an array from `jax.random.key`, which has no NumPy counterpart."""
    if not is_array(value):
        return False
    dtypes = sys.modules["jax"].dtypes
    return bool(dtypes.issubdtype(value.dtype, dtypes.prng_key))


def key_bits(keys: Any) -> Array:
    return np.asarray(sys.modules["jax"].random.key_data(keys))


def length(value: object) -> int | None:
    """The number of children, without a look at them. None unless JAX has to be asked for them."""
    registry = getattr(sys.modules.get("jax.tree_util"), "default_registry", None)
    level = None if registry is None or type(value) in _PLAIN else registry.flatten_one_level(value)
    if level is None:
        return None
    children = level[0]
    if isinstance(children, Sized):
        return len(children)
    return sum(1 for _ in islice(children, _MOST_YIELDED))


def split(value: object) -> Parts:
    """The parts of an object that has a `length`, under the keys that JAX gives."""
    tree_util, visits = sys.modules["jax.tree_util"], count()
    found, treedef = tree_util.tree_flatten_with_path(value, is_leaf=lambda _: next(visits) > 0)
    keys = tuple(_key(path[0], at, tree_util) for at, (path, _) in enumerate(found))
    if len(set(keys)) < len(keys):
        keys = tuple(range(len(keys)))
    return Parts(treedef, keys, [child for _, child in found])


def _key(entry: Any, position: int, tree_util: Any) -> Any:
    if isinstance(entry, tree_util.GetAttrKey):
        return _keys.plain(entry.name)
    if isinstance(entry, tree_util.DictKey):
        return _keys.plain(entry.key)
    return _keys.plain(entry) if isinstance(entry, str) else position


def split_container(value: Mapping[Any, Any] | Sequence[Any]) -> Parts | None:
    """The parts of a registered mapping or sequence, under its own keys or positions.

    Those decide the order of the columns, with JAX or without it. None if the class is not
    registered, or has children that are not among its items: it is then a plain container.
    """
    try:
        size = length(value)
        if size is None or size > len(value):
            return None
        parts = split(value)
        if hasattr(type(value), "_make") and parts.treedef.node_data()[1] is None:
            return None
        if isinstance(value, Mapping) and all(type(k) is str and k in value for k in parts.keys):
            return parts
        # The class may order its children in any way, so see where it puts them.
        marks = [object() for _ in parts.children]
        marked = parts.treedef.unflatten(marks)
        items = marked.items() if isinstance(marked, Mapping) else enumerate(marked)
        keys = {id(item): key for key, item in islice(items, len(value))}
        return parts._replace(keys=tuple(_keys.plain(keys[id(mark)]) for mark in marks))
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001
        return None


def split_box(value: object, array: Array) -> Parts | None:
    """The parts of an object that stands for its only child, `array`, as a parameter's box does."""
    if length(value) != 1:
        return None
    parts = split(value)
    child = parts.children[0]
    if not (is_array(child) or isinstance(child, np.ndarray)):
        return None
    return parts if np.asarray(child).__array_interface__ == array.__array_interface__ else None


def agreed(values: list[Any], f: int) -> int | None:
    """The index of a commonest value, if more than f are the same as it."""
    groups = _groups(dict(enumerate(values)), f, _MOST_LEVELS)
    return max(groups, key=len)[0] if groups else None


def _groups(values: dict[int, Any], f: int, levels: int) -> list[list[int]]:
    """The sets of more than f indices whose values are the same, down to the types within them.

    `==` would let an attacker pass off True, or an object that equals everything, as 1. All values
    are opened side by side, and only while more than f are alike. One of those is honest, and so
    bounds the work.
    """
    if len(values) <= f:
        return []
    if len(set(map(id, values.values()))) == 1:
        return [list(values)]
    forms = defaultdict[Hashable, list[int]](list)
    for index, value in values.items():
        is_sized = type(value) in (dict, set, frozenset) or isinstance(value, (tuple, list))
        with suppress(Exception):
            forms[id(type(value)), len(value) if is_sized else 0].append(index)
    found = []
    for alike in (alike for alike in forms.values() if len(alike) > f):
        members = {}
        for index in alike if levels else ():
            with suppress(Exception):
                members[index] = _members(values[index])
        opened = {index: own for index, own in members.items() if own is not None}
        if len(opened) <= f:
            found += _equal_groups({index: values[index] for index in alike}, f)
            continue
        groups = [list(opened)]
        for column in zip(*opened.values(), strict=False):
            member = dict(zip(opened, column, strict=True))
            columns = ({index: member[index] for index in group} for group in groups)
            groups = [group for one in columns for group in _groups(one, f, levels - 1)]
        found += groups
    return found


def _members(value: Any) -> list[Any] | None:
    """What a value is compared by. None if that is left to its class."""
    if isinstance(value, (tuple, list)):
        return list(value)
    if type(value) is dict:
        return sorted(value.items(), key=lambda item: _keys.spell(item[0]))
    if type(value) in (set, frozenset):
        return sorted(value, key=_keys.spell)
    if dataclasses.is_dataclass(type(value)):
        return [getattr(value, one.name) for one in dataclasses.fields(value) if one.compare]
    return None


def _equal_groups(values: dict[int, Any], f: int) -> list[list[int]]:
    groups: list[list[int]] = []
    for index, value in values.items():
        group = next((group for group in groups if _is_equal(values[group[0]], value)), None)
        if group is None:
            groups.append([index])
        else:
            group.append(index)
    return [group for group in groups if len(group) > f]


def _is_equal(a: Any, b: Any) -> bool:
    with suppress(Exception):
        if isinstance(a, (np.ndarray, np.generic, float)):
            a, b = np.asarray(a), np.asarray(b)
            return bool((a.dtype, a.shape) == (b.dtype, b.shape) and a.tobytes() == b.tobytes())
        return a is b or bool(a == b)
    return False
