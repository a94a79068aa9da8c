"""The virtual time of a simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _native

_USUAL = _native.defaults()


@dataclass(frozen=True, kw_only=True)
class Timing:
    """How long clients take, and how long an asynchronous server waits for them.

    A job takes `median`·exp(`sigma`·N(0, 1)), plus `compute` for each batch that it evaluates.
    Only the iterates of "afbo", "afl" and "adbo" depend on it: the other solvers wait for everyone.
    """

    median: float = 1.0
    sigma: float = _USUAL["sigma"]
    compute: float = 0.0
    stragglers: int = 0
    """The first so many clients take `slowdown` times as long."""
    slowdown: float = _USUAL["slowdown"]
    inner: bool = True
    """If false, only the exchanges that move x take time."""
    outer_staleness: int = _USUAL["outer_staleness"]
    """τ: the most rounds between a request and a use of its reply."""
    inner_staleness: int = _USUAL["inner_staleness"]
    """ρ: the same for a gradient of the lower loss, in steps of y."""
    quorum: int | None = None
    """The clients that must have replied since the last step; by default half, rounded up."""
    local_steps: Sequence[int] = ()
    """In "afbo" and "afl", client i takes entry i mod the length in place of `local`."""
