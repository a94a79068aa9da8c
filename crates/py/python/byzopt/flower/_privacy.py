"""Noticing Flower's wrappers for differential privacy, whose noise is too little for a robust rule."""

import re
import traceback

_MODULES = re.compile(r"flwr\.server(app)?\.strategy\.dp")

AROUND = (
    "Flower's privacy wrapper sets its noise for a plain mean of the nodes. One node can move %s up "
    "to n times as far, so the noise is too little, and the wrapper's privacy guarantee does not hold"
)
INSIDE = (
    "Flower's privacy wrapper gets one robust result in place of the nodes' replies, and still "
    "sets its noise for a mean of many. The noise is too little, and the wrapper's privacy "
    "guarantee does not hold"
)


def is_privacy_wrapper(strategy: object) -> bool:
    return any(_MODULES.match(base.__module__) for base in type(strategy).__mro__)


def is_called_by_privacy_wrapper() -> bool:
    """A wrapper tells the strategy inside it nothing, so only the call stack shows it."""
    modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
    return any(_MODULES.match(str(module)) for module in modules)
