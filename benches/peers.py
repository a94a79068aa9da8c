"""Times the installed byzopt package beside ByzFL, Flower and plain NumPy, in one run.

    python benches/peers.py                     # the shapes of docs/reference/speed.md
    python benches/peers.py 7,2,2010 --dtype float64 --rule cwtm --rule krum

It prints a Markdown table, and fails if byzopt is slower than a library anywhere.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

# These are read when the libraries load.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "2"

import numpy as np
import plain_numpy
import rivals
import torch
from speed_chart import Cell, draw
from timing import race

import byzopt

# The first three are drawn. The last is small enough for the rivals that try every subset.
SHAPES = ["25,7,157000", "256,8,65536", "1000,280,10000", "11,2,157000"]


def measure(rule: str, rows: np.ndarray, given_f: int) -> Cell | None:
    """None if the rule has no rival on these rows."""
    f, forms = rivals.tolerated(rule, len(rows), given_f), plain_numpy.FORMS.get(rule, [])
    jobs = rivals.library_jobs(rule, rows, f)
    if not jobs and not forms:
        return None
    ours, plain, libraries = race(
        [
            {"byzopt": partial(byzopt.aggregate, rows, rule=rule, f=f)},
            {str(k): partial(form, rows, f) for k, form in enumerate(forms)},
            jobs,
        ]
    )
    fastest = min(libraries, key=libraries.__getitem__, default=None)
    seconds = ours["byzopt"]
    return Cell(
        shape=f"{len(rows)}, {given_f}, {rows.shape[1]:,}",
        rule=rule,
        seconds=seconds,
        library=fastest,
        over_library=libraries[fastest] / seconds if fastest else None,
        over_numpy=min(plain.values()) / seconds if plain else None,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="N,F,D")
    parser.add_argument("--rule", action="append", choices=rivals.RULES, help="all by default")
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
        for cell in filter(None, (measure(rule, rows, f) for rule in options.rule or rivals.RULES)):
            cells.append(cell)
            ratios = (f"{one:.2f}" if one else "" for one in (cell.over_library, cell.over_numpy))
            print(
                f"| {cell.shape} | `{cell.rule}` | {cell.seconds * 1e3:.3g} "
                f"| {cell.library or 'too much memory'} | {' | '.join(ratios)} |",
                flush=True,
            )
    if options.chart:
        draw([cell for cell in cells if cell.over_numpy], options.chart)
    if any(cell.over_library and cell.over_library < 1 for cell in cells):
        sys.exit("byzopt was slower than a library")


if __name__ == "__main__":
    main()
