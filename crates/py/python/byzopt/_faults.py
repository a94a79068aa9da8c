"""How faulty clients are reported."""

from collections.abc import Iterable, Mapping

NOT_FINITE = "holds a NaN or an infinity"
_SHOWN = 20


class DroppedWarning(UserWarning):
    """Some clients were certainly faulty, and the rule ran without them."""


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


def explain(rows: Iterable[int], malformed: Mapping[int, str]) -> dict[int, str]:
    """The reason for each row that the kernel found faulty."""
    return {row: malformed.get(row, NOT_FINITE) for row in rows}


def name(reasons: Mapping[int, str], noun: str = "client") -> str:
    named = [f"{noun} {index} {reason}" for index, reason in reasons.items()]
    more = [f"and {len(named) - _SHOWN} more"] if len(named) > _SHOWN else []
    return "; ".join(named[:_SHOWN] + more)


def quote(text: object, limit: int = 120) -> str:
    """A client's words, cut short and escaped so that they cannot forge or flood a log."""
    quoted = repr(text)
    return quoted if len(quoted) <= limit else f"{quoted[: limit // 2]}...{quoted[-limit // 2 :]}"
