"""Noticing Flower's privacy mechanisms, which are made for the mean and not for a robust rule."""

import re
import traceback

_WRAPPERS = re.compile(r"flwr\.server(app)?\.strategy\.dp")
_SECURE_AGGREGATION = re.compile(r"flwr\..*\.secure_aggregation\.")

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
    return any(_WRAPPERS.match(base.__module__) for base in type(strategy).__mro__)


def is_called_by_privacy_wrapper() -> bool:
    return _is_called_from(_WRAPPERS)


def is_called_by_secure_aggregation() -> bool:
    return _is_called_from(_SECURE_AGGREGATION)


def _is_called_from(modules: re.Pattern[str]) -> bool:
    """What runs around a strategy tells it nothing, so only the call stack shows it."""
    callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
    return any(modules.match(str(caller)) for caller in callers)
