"""The structure of an update: its nesting, keys, shapes and dtypes."""

import math
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _entry
from ._entry import FLOAT32, FLOAT64, Array, Entry
from ._faults import MalformedError, quote

Path = tuple[Hashable, ...]
Entries = dict[Path, tuple[Entry, Any]]

_MAX_DEPTH = 32


class Branch(NamedTuple):
    container: type
    keys: tuple[Hashable, ...]
    children: tuple["Branch | Entry", ...]


class Parsed(NamedTuple):
    """An update taken apart. No value has been read yet, so its size costs nothing."""

    tree: Branch | Entry
    entries: Entries

    def outline(self) -> frozenset[Hashable]:
        """What two updates must share to be aggregated."""
        return frozenset((at, entry.shape, entry.kind) for at, (entry, _) in self.entries.items())


def parse(update: Any) -> Parsed:
    entries: Entries = {}
    return Parsed(_visit(update, (), entries), entries)


def _visit(value: Any, path: Path, entries: Entries) -> Branch | Entry:
    if len(path) > _MAX_DEPTH:
        raise MalformedError(f"is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, (list, tuple)):
        if not value or not all(type(item) in (float, int) for item in value):
            items = (_visit(item, (*path, at), entries) for at, item in enumerate(value))
            container: type = tuple if isinstance(value, tuple) else list
            return Branch(container, tuple(range(len(value))), tuple(items))
        entry = Entry((len(value),), "floats", "python", FLOAT64)
    elif type(value) is bool:
        entry = Entry((), "booleans", "python", np.dtype(bool))
    elif type(value) is int and path and isinstance(path[-1], str):
        entry = Entry((), "integers", "python", np.dtype(np.int64))
    elif type(value) in (float, int):
        entry = Entry((), "floats", "python", FLOAT64)
    elif isinstance(value, Mapping):
        items = (_visit(item, (*path, key), entries) for key, item in value.items())
        container = OrderedDict if isinstance(value, OrderedDict) else dict
        return Branch(container, tuple(value), tuple(items))
    else:
        try:
            entry = _entry.describe(value)
        except MalformedError as cause:
            raise MalformedError(f"{cause}{_at(path)}") from None
    entries[path] = entry, value
    return entry


def _at(path: Path) -> str:
    return f" at {_name(path)}" if path else ""


def _name(path: Path) -> str:
    return "".join(f"[{quote(key)}]" for key in path)


def most_common(updates: Iterable[Parsed]) -> Parsed:
    """One with the outline of the most updates, and with the dtypes of the most among those."""
    alike: dict[Branch | Entry, list[Parsed]] = {}
    for update in updates:
        alike.setdefault(update.tree, []).append(update)
    groups = [(group[0].outline(), group) for group in alike.values()]
    votes: Counter[Hashable] = Counter()
    for outline, group in groups:
        votes[outline] += len(group)
    return max(groups, key=lambda pair: (votes[pair[0]], len(pair[1])))[1][0]


class Layout:
    """Maps updates of one structure to rows of floats and back."""

    def __init__(self, model: Parsed) -> None:
        self.tree = model.tree
        self.entries = {path: entry for path, (entry, _) in model.entries.items()}
        # A rule's state is by column, so the order of a client's keys must not decide the columns.
        paths = sorted(self.entries, key=repr)
        self.floats = [path for path in paths if self.entries[path].kind == "floats"]
        self.counters = [path for path in paths if self.entries[path].kind != "floats"]
        self.sizes = [math.prod(self.entries[path].shape) for path in self.floats]
        self.dtype = FLOAT64 if any(map(_entry.is_double, self.entries.values())) else FLOAT32

    def read(self, update: Parsed) -> tuple[list[Array], list[Array]]:
        """The float entries and the others."""
        if update.tree != self.tree:
            self._compare(update.entries)
        floats = [self._read(update.entries, path) for path in self.floats]
        # A row without floats gets a column all the same, in which to mark it as faulty.
        if not any(self.sizes):
            floats.append(np.zeros(1, self.dtype))
        return floats, [self._read(update.entries, path) for path in self.counters]

    def faulty_row(self) -> list[Array]:
        """A row that the kernel will drop. With it the other rows keep their indices."""
        sizes = self.sizes if any(self.sizes) else [*self.sizes, 1]
        nans = np.full(max(sizes), np.nan, self.dtype)
        return [nans[:size] for size in sizes]

    def write(self, row: Array, counters: Iterable[Array]) -> Any:
        """The update with these floats and other entries. It takes over the memory of `row`."""
        values = dict(zip(self.counters, counters, strict=True))
        start = 0
        for path, size in zip(self.floats, self.sizes, strict=True):
            values[path] = row[start : start + size]
            start += size
        return _build(self.tree, (), values)

    def _read(self, entries: Entries, path: Path) -> Array:
        found, value = entries[path]
        try:
            return _entry.read(value, found, self.entries[path], self.dtype)
        except MalformedError as cause:
            raise MalformedError(f"{cause}{_at(path)}") from None

    def _compare(self, entries: Entries) -> None:
        for path, expected in self.entries.items():
            if path not in entries:
                raise MalformedError(f"has no entry {_name(path)}" if path else "is not one array")
            found = entries[path][0]
            if found.shape != expected.shape:
                shapes = f"{quote(found.shape)} instead of {expected.shape}"
                raise MalformedError(f"has the shape {shapes}{_at(path)}")
            if found.kind != expected.kind:
                raise MalformedError(f"has {found.kind} instead of {expected.kind}{_at(path)}")
        for path in entries:
            if path not in self.entries:
                raise MalformedError(f"has the unexpected entry {_name(path)}")


def _build(tree: Branch | Entry, path: Path, values: dict[Path, Array]) -> Any:
    if isinstance(tree, Entry):
        return _entry.write(values[path], tree)
    pairs = zip(tree.keys, tree.children, strict=True)
    built = {key: _build(child, (*path, key), values) for key, child in pairs}
    return tree.container(built if issubclass(tree.container, dict) else built.values())
