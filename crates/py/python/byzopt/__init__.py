"""Byzantine-robust aggregation and federated bilevel optimization.

`byzopt.torch` and `byzopt.flower` need their libraries, and are imported on first use.
"""

import importlib
import os
from typing import TYPE_CHECKING

from . import _native
from ._aggregate import Aggregated, Aggregator, aggregate
from ._attack import attack
from ._checks import Certificate, Falsification, Guarantee, certify, falsify, kappa
from ._convergence import Bound, Constants, Plan, bound, plan, residual_bound
from ._estimate import Estimate, estimate
from ._experiments import error_vs_delta, plot, run, sweep
from ._faults import AggregationWarning, DroppedWarning, TooManyFaultyError
from ._lower_bound import LowerBound
from ._merge import merge
from ._native import Batch, attacks, rules, set_threads
from ._options import cap_weights
from ._problem import DerivativeErrors, Oracle, Problem, check_derivatives
from ._result import DivergedWarning, Record, Result
from ._sampling import sample_tolerance
from ._solve import solve
from ._task import Score, Task, task
from ._timing import Timing

__version__ = _native.VERSION

__all__ = [
    "Aggregated",
    "AggregationWarning",
    "Aggregator",
    "Batch",
    "Bound",
    "Certificate",
    "Constants",
    "DerivativeErrors",
    "DivergedWarning",
    "DroppedWarning",
    "Estimate",
    "Falsification",
    "Guarantee",
    "LowerBound",
    "Oracle",
    "Plan",
    "Problem",
    "Record",
    "Result",
    "Score",
    "Task",
    "Timing",
    "TooManyFaultyError",
    "aggregate",
    "attack",
    "attacks",
    "bound",
    "cap_weights",
    "certify",
    "check_derivatives",
    "error_vs_delta",
    "estimate",
    "falsify",
    "kappa",
    "merge",
    "plan",
    "plot",
    "residual_bound",
    "rules",
    "run",
    "sample_tolerance",
    "set_threads",
    "solve",
    "sweep",
    "task",
]

if TYPE_CHECKING:
    from . import flower as flower
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name in ("flower", "torch"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.end_fork,
        after_in_child=_native.end_fork,
    )
