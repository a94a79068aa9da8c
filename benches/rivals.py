"""ByzFL's and Flower's counterpart of each rule, as jobs to time."""

import copy
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import byzfl
import numpy as np
import plain_numpy
import torch
from timing import Job, Prepared

RFA = f"rfa(steps={plain_numpy.STEPS})"

# Each rule with the classes that make it up in ByzFL.
BYZFL: dict[str, Callable[[int], list[Any]]] = {
    "cwmed": lambda f: [byzfl.Median()],
    "cwtm": lambda f: [byzfl.TrMean(f)],
    "krum": lambda f: [byzfl.Krum(f)],
    RFA: lambda f: [byzfl.GeometricMedian(plain_numpy.NU, plain_numpy.STEPS)],
    "nnm+cwtm": lambda f: [byzfl.NNM(f), byzfl.TrMean(f)],
    "mean": lambda f: [byzfl.Average()],
    "multikrum": lambda f: [byzfl.MultiKrum(f)],
    "meamed": lambda f: [byzfl.Meamed(f)],
    "monna": lambda f: [byzfl.MoNNA(f)],
    "cclip": lambda f: [byzfl.CenteredClipping()],
    "caf": lambda f: [byzfl.CAF(f)],
    "mda": lambda f: [byzfl.MDA(f)],
    "smea": lambda f: [byzfl.SMEA(f)],
    "bucket+mean": lambda f: [byzfl.Bucketing(2), byzfl.Average()],
    "clip+mean": lambda f: [byzfl.Clipping(), byzfl.Average()],
    "arc+mean": lambda f: [byzfl.ARC(f), byzfl.Average()],
}
RULES = [*BYZFL, "bulyan"]

MEMORY_LIMIT = 6 << 30
MOST_SUBSETS = 1000
MOST_PAIRS = 1000


def tolerated(rule: str, n: int, f: int) -> int:
    """`f`, or the most that the rule can take."""
    most = {"bulyan": (n - 3) // 4, "bucket+mean": (n - 1) // 4}
    return min(f, most.get(rule, f))


def byzfl_job(rule: str, rows: Any, f: int, memory: int = MEMORY_LIMIT) -> Job | None:
    """None if ByzFL lacks the rule, or would need too much memory or time."""
    n = len(rows)
    # Its mixing copies the n - f neighbours of every row at once, and its searches try every subset.
    is_too_large = rule.startswith("nnm") and (n - f) * rows.nbytes > memory
    is_too_long = rule in ("mda", "smea") and math.comb(n, f) > MOST_SUBSETS
    if rule not in BYZFL or is_too_large or is_too_long:
        return None

    def job(parts: list[Any], given: Any) -> object:
        return reduce(lambda value, part: part(value), parts, given)

    if not rule.startswith(("clip", "arc")):
        return partial(job, BYZFL[rule](f), rows)
    # It clips in place, and would find nothing left to clip in a second call.
    own = copy.deepcopy(rows)
    return Prepared(partial(own.__setitem__, ..., rows), partial(job, BYZFL[rule](f), own))


def flower_job(rule: str, rows: np.ndarray, f: int) -> Job | None:
    """The arithmetic of Flower's strategies, without their messages where it can be had so."""
    from flwr.app import Array, ArrayRecord
    from flwr.server.strategy import aggregate as legacy
    from flwr.serverapp.strategy.fedtrimmedavg import trim_mean
    from flwr.serverapp.strategy.multikrum import compute_distances

    n, results = len(rows), [([row], 1) for row in rows]
    if rule in ("krum", "multikrum"):
        records = [ArrayRecord({"w": Array(row)}) for row in rows]

        def ranking() -> np.ndarray:
            return np.argsort(np.sort(compute_distances(records))[:, 1 : -f - 1].sum(axis=1))

        if rule == "krum":
            return ranking
        return lambda: legacy.aggregate([results[i] for i in ranking()[: n - f]])
    # Its Bulyan measures every pair again for each row that it picks.
    if rule == "bulyan" and math.comb(n, 2) <= MOST_PAIRS:
        return lambda: legacy.aggregate_bulyan(list(results), f, legacy.aggregate_krum, to_keep=0)
    jobs: dict[str, Job] = {
        "mean": partial(legacy.aggregate, results),
        "cwmed": partial(legacy.aggregate_median, results),
        "cwtm": partial(trim_mean, rows, (f + 0.25) / n),
    }
    return jobs.get(rule)


def library_jobs(rule: str, rows: np.ndarray, f: int) -> dict[str, Job]:
    jobs = {"ByzFL, NumPy": byzfl_job(rule, rows, f), "Flower": flower_job(rule, rows, f)}
    # Its torch back end rounds doubles to singles.
    if rows.dtype == np.float32:
        jobs["ByzFL, torch"] = byzfl_job(rule, torch.from_numpy(rows), f)
    return {name: job for name, job in jobs.items() if job}
