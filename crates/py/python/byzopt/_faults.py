"""How faulty clients are reported."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import _native

NOT_FINITE = "holds a NaN or an infinity"
_SHOWN = 20


class DroppedWarning(UserWarning):
    """Some clients were certainly faulty, and the rule ran without them."""


class AggregationWarning(UserWarning):
    """The result may not be the one that you want, although no client is at fault."""


class TooManyFaultyError(ValueError):
    """More than `f` clients are certainly faulty. `reasons` says why, by index."""

    def __init__(self, reasons: dict[int, str], f: int) -> None:
        super().__init__(reasons, f)
        self.reasons, self.f = reasons, f

    def __str__(self) -> str:
        plural = "" if len(self.reasons) == 1 else "s"
        return f"{len(self.reasons)} faulty client{plural}, but f is {self.f}: {name(self.reasons)}"


class MalformedError(Exception):
    """What is wrong with one client's update, worded to follow the client's name."""


def blame(error: BaseException) -> str | None:
    """What is wrong with the update that raised `error` when read. None if it is not at fault."""
    out_of_memory = (
        MemoryError,
        getattr(sys.modules.get("torch"), "OutOfMemoryError", MemoryError),
    )
    if not isinstance(error, Exception) or isinstance(error, out_of_memory):
        return None
    if isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error):
        return None
    return str(error) if isinstance(error, MalformedError) else f"cannot be read: {quote(error)}"


@contextmanager
def naming_clients(f: int) -> Iterator[None]:
    """Turns the native module's refusal of too many models into the public error."""
    try:
        yield
    except _native.FaultyModels as faulty:
        reasons, is_everyone = faulty.args
        if is_everyone:
            raise TypeError(
                "an update must be an array, a tensor, or a list or dict of those, such as a "
                f"state_dict, but client 0 {reasons[0]}"
            ) from None
        raise TooManyFaultyError(reasons, f) from None


def name(reasons: Mapping[int, str], noun: str = "client") -> str:
    named = [f"{noun} {index} {reason}" for index, reason in reasons.items()]
    more = [f"and {len(named) - _SHOWN} more"] if len(named) > _SHOWN else []
    return "; ".join(named[:_SHOWN] + more)


def quote(text: object, limit: int = 120) -> str:
    """A client's words, cut short and escaped so that they cannot forge or flood a log."""
    quoted = repr(text)
    return quoted if len(quoted) <= limit else f"{quoted[: limit // 2]}...{quoted[-limit // 2 :]}"
