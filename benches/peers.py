"""Times the installed byzopt package beside ByzFL, Flower and plain NumPy, in one run.

    python benches/peers.py                     # the three shapes of docs/reference/speed.md
    python benches/peers.py 7,2,2010 --dtype float64

It prints a Markdown table, and fails if byzopt is slower than a library anywhere.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

# These are read when the libraries load.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "2"

import byzfl
import numpy as np
import plain_numpy
import torch
from flwr.app import Array, ArrayRecord
from flwr.server.strategy import aggregate as legacy
from flwr.serverapp.strategy.fedtrimmedavg import trim_mean
from flwr.serverapp.strategy.multikrum import compute_distances
from speed_chart import Cell, draw

import byzopt

Job = Callable[[], object]

SHAPES = ["25,7,157000", "100,28,1000000", "1000,280,10000"]
TURNS = 3
TURN_SECONDS = 0.15
# A contender this many times slower than the best of its side gets no further turns.
HOPELESS = 2.5
MEMORY_LIMIT = 6 << 30
# The idle threads of BLAS spin for about this long, and would slow the next contender.
PAUSE = 0.12


def byzfl_rule(rule: str, f: int) -> Callable[[object], object]:
    rules: dict[str, Callable[[object], object]] = {
        "cwmed": byzfl.Median(),
        "cwtm": byzfl.TrMean(f),
        "krum": byzfl.Krum(f),
        "rfa(steps=8)": byzfl.GeometricMedian(plain_numpy.NU, plain_numpy.STEPS),
        "nnm+cwtm": lambda rows: byzfl.TrMean(f)(byzfl.NNM(f)(rows)),
    }
    return rules[rule]


def flower_jobs(rule: str, rows: np.ndarray, f: int) -> dict[str, Job]:
    """The arithmetic of Flower's strategies, without their messages where it can be had so."""
    if rule == "cwmed":
        return {"Flower": partial(legacy.aggregate_median, [([row], 1) for row in rows])}
    if rule == "cwtm":
        return {"Flower": partial(trim_mean, rows, (f + 0.25) / len(rows))}
    if rule == "krum":
        records = [ArrayRecord({"w": Array(row)}) for row in rows]
        return {"Flower": lambda: np.sort(compute_distances(records))[:, 1 : -f - 1].sum(axis=1)}
    return {}


def library_jobs(rule: str, rows: np.ndarray, f: int) -> dict[str, Job]:
    # ByzFL's mixing copies the n - f neighbours of every row at once.
    if rule == "nnm+cwtm" and (len(rows) - f) * rows.nbytes > MEMORY_LIMIT:
        return {}
    jobs = {"ByzFL, NumPy": partial(byzfl_rule(rule, f), rows)}
    # Its torch back end rounds doubles to singles.
    if rows.dtype == np.float32:
        jobs["ByzFL, torch"] = partial(byzfl_rule(rule, f), torch.from_numpy(rows))
    return {**jobs, **flower_jobs(rule, rows, f)}


def least_time(job: Job) -> float:
    time.sleep(PAUSE)
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def race(sides: list[dict[str, Job]]) -> list[dict[str, float]]:
    """Each job's least time. The jobs take turns, so that all meet the same machine."""
    results = [dict.fromkeys(side, np.inf) for side in sides]
    for turn in range(TURNS):
        for side, times in zip(sides, results, strict=True):
            for name, job in side.items():
                if turn == 0 or times[name] < HOPELESS * min(times.values()):
                    times[name] = min(times[name], least_time(job))
    return results


def measure(rule: str, rows: np.ndarray, f: int) -> Cell:
    forms = plain_numpy.FORMS[rule]
    ours, plain, libraries = race(
        [
            {"byzopt": partial(byzopt.aggregate, rows, rule=rule, f=f)},
            {str(k): partial(form, rows, f) for k, form in enumerate(forms)},
            library_jobs(rule, rows, f),
        ]
    )
    fastest = min(libraries, key=libraries.__getitem__, default=None)
    seconds = ours["byzopt"]
    return Cell(
        shape=f"{len(rows)}, {f}, {rows.shape[1]:,}",
        rule=rule,
        seconds=seconds,
        library=fastest,
        over_library=libraries[fastest] / seconds if fastest else None,
        over_numpy=min(plain.values()) / seconds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="N,F,D")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    options = parser.parse_args()
    byzopt.set_threads(plain_numpy.THREADS)
    torch.set_num_threads(plain_numpy.THREADS)

    print("| n, f, d | Rule | ms | Fastest library | Times faster | Times faster than NumPy |")
    print("|---|---|---|---|---|---|")
    cells = []
    for shape in options.shapes:
        n, f, d = map(int, shape.split(","))
        rows = np.random.default_rng(0).standard_normal((n, d), dtype=options.dtype)
        for rule in plain_numpy.FORMS:
            cells.append(cell := measure(rule, rows, f))
            ratio = f"{cell.over_library:.1f}" if cell.over_library else ""
            print(
                f"| {cell.shape} | `{rule}` | {cell.seconds * 1e3:.3g} "
                f"| {cell.library or 'too much memory'} | {ratio} | {cell.over_numpy:.1f} |",
                flush=True,
            )
    if options.chart:
        draw(cells, options.chart)
    if any(cell.over_library and cell.over_library < 1 for cell in cells):
        sys.exit("byzopt was slower than a library")


if __name__ == "__main__":
    main()
