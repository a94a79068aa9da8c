"""Keys by their value: `"a"` and `np.str_("a")` are one key."""

import numbers
from typing import Any

import numpy as np

from ._faults import MalformedError

LONGEST = 4096
_MOST_PARTS = 16


def plain(key: Any, levels: int = 2) -> Any:
    """The value of one of Python's own types that is equal to `key`, or else `key` itself."""
    if isinstance(key, (str, bytes)):
        _require(len(key) <= LONGEST)
        # Not `str(key)`, which a subclass may redefine.
        return str.__str__(key) if isinstance(key, str) else bytes(memoryview(key))
    if isinstance(key, (numbers.Integral, np.bool_)):
        _require(int(key).bit_length() <= LONGEST)
        return int(key)
    if isinstance(key, (float, np.floating)):
        return int(key) if float(key).is_integer() else float(key)
    if isinstance(key, (tuple, frozenset)):
        _require(levels > 0 and len(key) <= _MOST_PARTS)
        parts = (plain(part, levels - 1) for part in key)
        return tuple(parts) if isinstance(key, tuple) else frozenset(parts)
    return key


def spell(key: Any) -> tuple[str, str]:
    """A text that just the equal keys share, and the key's part of a dotted path.

    Columns follow the order of the first, which stored aggregators rely on.
    """
    if type(key) is not str or len(key) > LONGEST:
        key = plain(key)
    if type(key) is str:
        return repr(key), key
    name = repr(sorted(map(repr, key))) if type(key) is frozenset else repr(key)
    if key is None or type(key) in (int, float, bytes, tuple):
        return name, name
    # Objects of another class may look alike, or look like a plain key.
    return f"{name[:LONGEST]} #{hash(key):x}", name[:LONGEST]


def _require(is_short: bool) -> None:
    if not is_short:
        raise MalformedError("has a key that is too long")
