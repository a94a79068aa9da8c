"""Step sizes with a certified error, for the BR-FedBi solvers."""

import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._settings import MOMENTUM, Settings, Triple, triple


@dataclass(frozen=True, kw_only=True)
class Constants:
    """The constants of a problem and of its start. Each may be an upper bound, but `mu`.

    They must hold at every x and y, and every z within `radius`. They are unknown for neural
    networks, where `estimate` is all there is. D_x, D_y and D_z are the honest clients' mean
    directions. `zeta`, `sigma` and `d0` take one number, or one for each of x, y and z.
    """

    mu: float
    """The least eigenvalue of ∇²_yy g."""
    L: float
    """Its greatest eigenvalue."""
    L_xy: float
    """How much D_x changes with z: the norm of ∇²_xy g."""
    M_x: float
    """How much D_x changes with y."""
    M_z: float
    """How much D_z changes with y."""
    L_y: float
    """How much y* changes with x."""
    L_z: float
    """How much z* changes with x."""
    L_phi: float
    """The greatest curvature of Φ."""
    radius: float = math.inf
    """Of the ball that z is projected on. It must be finite unless honest Hessians are equal."""
    zeta: Triple
    """The root of the variance of the honest clients' exact directions."""
    sigma: Triple = 0.0
    """A client's direction on a batch of b has a variance of at most σ²/b."""
    gap: float
    """Φ(x⁰) − inf Φ."""
    a0: float
    """‖y⁰ − y*(x⁰)‖."""
    b0: float
    """‖z*(x⁰)‖, since z starts at 0."""
    ell: float | None = None
    """For momentum and PAGE: a Lipschitz constant of each honest client's directions."""
    d0: Triple | None = None
    """For momentum: the norms of the mean directions at the start. By default, bounds on them."""

    @classmethod
    def from_assumptions(
        cls,
        mu_g: float,
        L_f: float,
        L_g: float,
        C_f: float,
        zeta_f: float,
        zeta_g: float,
        sigma: float = 0.0,
        *,
        gap: float,
        a0: float,
        b0: float,
    ) -> "Constants":
        """The constants that follow from the paper's assumptions, with the radius C_f/μ_g."""
        given = {"mu_g": mu_g, "L_f": L_f, "L_g": L_g, "C_f": C_f}
        given |= {"zeta_f": zeta_f, "zeta_g": zeta_g, "sigma": sigma}
        fields = _native.from_assumptions([_number(name, value) for name, value in given.items()])
        fields |= {name: tuple(fields[name]) for name in ("zeta", "sigma")}
        return cls(**fields | {"gap": gap, "a0": a0, "b0": b0})


@dataclass(frozen=True)
class Bound:
    """What the theorems certify, whatever f of the clients send."""

    total: float
    """The mean of ‖∇Φ(x)‖² over the rounds is at most this; with noise, its expectation is."""
    floor: float
    """The part of `total` that more rounds with the same settings do not remove."""


@dataclass(frozen=True)
class Plan(Mapping[str, Any]):
    """Certified settings. They are the arguments of `solve`: call `solve(problem, **plan)`."""

    solver: str
    rule: str
    f: int
    rounds: int
    step: tuple[float, float, float]
    momentum: float
    radius: float
    batch: int

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


def plan(
    constants: Constants,
    rule: str,
    n: int,
    f: int,
    rounds: int,
    *,
    solver: str = "br-fedbi",
    batch: int = 1,
) -> tuple[Plan, Bound]:
    """The settings with the least bound after `rounds` rounds, and that bound.

    `solver` may also be "br-fedbim", whose momentum it chooses too, or "br-fedbip". Their certified
    steps are far shorter than those that work in practice. A `ValueError` names what the theorems
    do not cover, such as a rule whose κ does not hold for every input.
    """
    fields, setup = _fields(constants), _setup(rule, f, {"solver": solver, "batch": batch})
    step, momentum, errors = _native.plan(fields, setup, n, rounds)
    return Plan(solver, rule, f, rounds, step, momentum, fields["radius"], batch), Bound(*errors)


def bound(
    constants: Constants,
    rule: str,
    n: int,
    f: int,
    settings: Mapping[str, Any] | Triple,
    rounds: int,
) -> Bound:
    """The certified error of `rounds` rounds. A `ValueError` names the condition that fails.

    `settings` is a `Plan`, a dict of arguments of `solve` with at least "step", or just the step
    sizes. What it leaves out has the default of `solve`, and the solver is "br-fedbi".
    """
    if not isinstance(settings, Mapping) or set(settings) == set("xyz"):
        settings = {"step": settings}
    given: dict[str, Any] = dict(settings)
    given.pop("rounds", None)
    for name, value in (("rule", rule), ("f", f)):
        if (own := given.pop(name, value)) != value:
            raise ValueError(f"the settings have {name}={own!r}, but the bound is for {value!r}")
    if "step" not in given:
        raise TypeError("the settings have no step")
    if callable(given["step"]):
        raise TypeError("the steps must be numbers: the theorems do not cover a schedule")
    return Bound(*_native.bound(_fields(constants), _setup(rule, f, given), n, rounds))


def residual_bound(constants: Constants, rule: str, n: int, f: int, aggregates: Triple) -> float:
    """A bound on ‖∇Φ(x)‖² at one point, for exact gradients, however the point was reached.

    `aggregates` are the norms of the rule's outputs for x, y and z there. A round of "br-fedbi"
    moves each variable by its step size times that norm, unless z is projected.
    """
    return _native.residual_bound(_fields(constants), rule, n, f, triple("aggregates", aggregates))


def _setup(rule: str, f: int, given: Mapping[str, Any]) -> dict[str, Any]:
    known: dict[str, Any] = {"solver": "br-fedbi", "step": 0.0, "momentum": MOMENTUM}
    known |= {"radius": math.inf, "batch": 1, "seed": 0, "rule_seed": None, "timing": None}
    for name in given:
        if name not in known:
            raise TypeError(f"a bound takes no setting {name!r}; it takes {', '.join(known)}")
    return Settings(rule=rule, f=f, **known | dict(given)).for_native()


def _fields(constants: Constants) -> dict[str, Any]:
    if not isinstance(constants, Constants):
        raise TypeError(f"constants must be a byzopt.Constants, not {type(constants).__name__}")

    def plain(name: str, value: Any) -> float | list[float] | None:
        if value is None and name in ("ell", "d0"):
            return None
        return triple(name, value) if name in ("zeta", "sigma", "d0") else _number(name, value)

    return {name: plain(name, value) for name, value in vars(constants).items()}


def _number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)
