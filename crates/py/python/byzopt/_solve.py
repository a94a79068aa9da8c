"""Running a solver on simulated clients."""

import math
import operator
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from . import _native
from ._entry import is_tensor
from ._problem import CheckedOracle, Problem, begin
from ._settings import MOMENTUM, Settings, Step, Triple
from ._timing import Timing

Status = Literal["running", "finished", "stopped", "diverged"]

ROUNDS_OF_EVIDENCE = 50
"""In fewer, a shared entry of x that is rarely used may well have been used by one client alone."""


class DivergedWarning(UserWarning):
    """A run blew up, and ended at its last finite point."""


@dataclass(frozen=True)
class Record:
    """One round, counted from 1, with the honest clients' mean losses on their batches of it."""

    round: int
    upper: float
    """NaN if no honest client evaluated it, which can happen under an asynchronous solver."""
    lower: float
    virtual_time: float
    """When the round ended; 0 without a `Timing`."""


@dataclass(frozen=True, eq=False)
class Result:
    """Where a run stands. Its variables are new objects of the kinds that the problem was given."""

    status: Status
    rounds: int
    history: list[Record] = field(repr=False)
    cause: str | None
    """Why it diverged."""
    communications: int
    """The vectors aggregated so far: 3 a round for the BR-FedBi solvers."""
    projections: int
    """The rounds in which `radius` shortened z."""
    _problem: Problem = field(repr=False)
    _flat: dict[str, Any] = field(repr=False)

    @cached_property
    def x(self) -> Any:
        return self._restore("x", "x")

    @cached_property
    def y(self) -> Any:
        return self._restore("y", "y")

    @cached_property
    def z(self) -> Any:
        """The estimate of −(∇²_yy g)⁻¹ ∇_y f."""
        return self._restore("y", "z")

    @cached_property
    def output(self) -> Any:
        """The x of a round drawn uniformly, which is what the theorems speak of."""
        return self._restore("x", "output")

    def _restore(self, like: str, key: str) -> Any:
        return self._problem._restore(like, self._flat[key], self._flat.get("gathered"))


def solve(
    problem: Problem,
    solver: str,
    rule: str,
    f: int,
    rounds: int,
    step: Step,
    *,
    momentum: Triple = MOMENTUM,
    radius: float = math.inf,
    batch: int = 1,
    seed: int = 0,
    rule_seed: int | None = None,
    timing: Timing | None = None,
    attack: str = "none",
    attackers: int | Iterable[int] | None = None,
    owners: Any = None,
    callback: Callable[[Result], object] | None = None,
) -> Result:
    """Runs `solver` with the clients of `problem` in this process, one after another.

    An exception of your code passes through. So does Ctrl-C, with the run so far as its `result`.

    Args:
        solver: A name such as "br-fedbim", "br-fedbip(p=0.1)" or "afbo(local=3)".
        rule: The rule for each of x, y and z, which tolerates `f` Byzantine clients.
        step: The step sizes of x, y and z, one for all three, or a function from the number of
            finished rounds to those.
        momentum: The coefficients of "br-fedbim".
        radius: Of the ball that z is projected on. It must not be below the norm of the true z.
        batch: The `size` of each `Batch`. For a `byzopt.torch.Problem` it counts your batches.
        rule_seed: What a randomised rule draws from, if not `seed`, which the attackers know.
        timing: The clients' delays. Without it "afbo", "afl" and "adbo" run synchronously.
        attack: What the attackers send, such as "alie" or "negate".
        attackers: Their indices, or how many of the last clients attack; `f` by default.
        owners: For each entry of x, the index of the one client whose losses depend on it, as with
            the weight of a sample, or -1. A rule would freeze such an entry or leave it to the
            attackers, so it is taken from its owner.
        callback: Gets the `Result` so far after each round. Raise `StopIteration` to end the run.
    """
    if operator.index(rounds) < 0:
        raise ValueError(f"rounds must be at least 0, not {rounds}")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, not {type(callback).__name__}")
    oracles, start = begin(problem)
    _native.guarantee(rule, len(oracles), f)
    settings = Settings(solver, rule, f, step, momentum, radius, batch, seed, rule_seed, timing)
    hostile = _attackers(f if attackers is None else attackers, len(oracles))
    owners = None if owners is None else _owners(owners)
    run = _native.Simulation(oracles, start, settings.for_native(), attack, hostile, owners)
    hostile = run.attackers
    honest = [oracle for index, oracle in enumerate(oracles) if index not in hostile]
    history: list[Record] = []

    def result(status: Status, cause: str | None = None) -> Result:
        flat = run.learnt()
        flat["gathered"] = problem._gather([one.oracle for one in honest], max(f - len(hostile), 0))
        counts = flat["communications"], flat["projections"]
        return Result(status, flat["rounds"], history, cause, *counts, problem, flat)

    has_looked_at_rule = False

    def warn_of_owned_entries() -> None:
        nonlocal has_looked_at_rule
        if has_looked_at_rule or not run.learnt()["sees_owned_entries"]:
            return
        has_looked_at_rule = True
        harm = run.ownership_warning(rule, len(oracles), f, len(hostile))
        if harm is not None:
            warnings.warn(f"{harm}. `owners=` takes each from its own client", stacklevel=3)

    try:
        for finished in range(rounds):
            cause = run.advance(settings.step_in(finished))
            if cause is not None:
                warnings.warn(f"the run diverged {cause}", DivergedWarning, stacklevel=2)
                return result("diverged", cause)
            upper, lower = _loss(honest, "upper"), _loss(honest, "lower")
            history.append(Record(finished + 1, upper, lower, run.time))
            for oracle in oracles:
                oracle.end_round()
            if len(history) == rounds or len(history) % ROUNDS_OF_EVIDENCE == 0:
                warn_of_owned_entries()
            if callback is not None:
                try:
                    callback(result("running"))
                except StopIteration:
                    warn_of_owned_entries()
                    return result("stopped")
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["result"] = result("stopped")
        raise
    finally:
        # The oracles are the user's, and may serve another run.
        for index in hostile:
            oracles[index].flip_labels(False)
    return result("finished")


def _attackers(attackers: int | Iterable[int], n: int) -> list[int]:
    if isinstance(attackers, Iterable):
        return list(attackers)
    if not 0 <= operator.index(attackers) < n:
        raise ValueError(f"among {n} clients, from 0 to {n - 1} can attack, not {attackers}")
    return list(range(n - attackers, n))


def _owners(owners: Any) -> list[int | None]:
    indices = np.asarray(owners.cpu() if is_tensor(owners) else owners).reshape(-1)
    if indices.dtype.kind not in "iu":
        raise TypeError(f"owners must hold the indices of clients, or -1, not {indices.dtype}")
    if indices.size and indices.min() < -1:
        raise ValueError(f"owners must hold the indices of clients, or -1, not {indices.min()}")
    return [None if index == -1 else index for index in indices.tolist()]


def _loss(oracles: list[CheckedOracle], level: str) -> float:
    losses = [oracle.losses[level] for oracle in oracles if level in oracle.losses]
    return sum(losses) / len(losses) if losses else math.nan
