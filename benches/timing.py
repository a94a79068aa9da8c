"""Timing jobs that take turns, so that all meet the same machine."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

Job = Callable[[], object]

TURNS = 3
TURN_SECONDS = 0.15
# A contender this many times slower than the best of its side gets no further turns.
HOPELESS = 2.5
# The idle threads of BLAS spin for about this long, and would slow the next contender.
PAUSE = 0.12


@dataclass
class Prepared:
    """A job that spoils its input, and what restores that outside of the timing."""

    prepare: Job
    job: Job

    def __call__(self) -> object:
        return self.job()


def least_time(job: Job) -> float:
    time.sleep(PAUSE)
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        if isinstance(job, Prepared):
            job.prepare()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def race(sides: list[dict[str, Job]], turns: int = TURNS) -> list[dict[str, float]]:
    """Each job's least time."""
    results = [dict.fromkeys(side, math.inf) for side in sides]
    for turn in range(turns):
        for side, times in zip(sides, results, strict=True):
            for name, job in side.items():
                if turn == 0 or times[name] < HOPELESS * min(times.values()):
                    times[name] = min(times[name], least_time(job))
    return results
