"""Times the installed byzopt package on a GPU, beside ByzFL and plain PyTorch, in one run.

    python benches/gpu.py                       # n=25, f=7, d=11 million, in f32
    python benches/gpu.py 100,28,1000000 --dtype bfloat16

It prints a Markdown table, and fails if a target is missed. A "read" is the time that PyTorch takes
to sum all values.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from functools import partial

import plain_numpy
import rivals
import torch
from timing import Job, Prepared, race
from torch import Tensor

import byzopt

RULES = [
    *("mean", "cwmed", "cwtm", "krum", "multikrum", "gm", rivals.RFA, "cclip"),
    *("nnm+cwtm", "bucket+mean", "clip+mean", "arc+mean"),
]
MOST_READS = {"cwtm": 1.5, "nnm+cwtm": 4.0}
LEAST_OVER_BYZFL = 5.0


# The plain forms check nothing, and their distances cancel for rows that are close together.
def cwtm(rows: Tensor, f: int) -> Tensor:
    return rows.sort(dim=0).values[f : len(rows) - f].mean(dim=0)


def cwtm_by_ends(rows: Tensor, f: int) -> Tensor:
    ends = (
        rows.topk(f, dim=0, largest=one, sorted=False).values.sum(dim=0) for one in (True, False)
    )
    return (rows.sum(dim=0) - sum(ends)) / (len(rows) - 2 * f)


def nearest(rows: Tensor, f: int) -> tuple[Tensor, Tensor]:
    products = rows @ rows.T
    squares = products.diag()[:, None] + products.diag() - 2 * products
    found = squares.topk(len(rows) - f, largest=False)
    return found.values, found.indices


def multikrum(rows: Tensor, f: int) -> Tensor:
    best = nearest(rows, f)[0].sum(dim=1).topk(len(rows) - f, largest=False).indices
    return rows.new_zeros(len(rows)).index_fill(0, best, 1 / len(best)) @ rows


def rfa(rows: Tensor, f: int) -> Tensor:
    products, weights = rows @ rows.T, rows.new_full((len(rows),), 1 / len(rows))
    for _ in range(plain_numpy.STEPS):
        along = products @ weights
        weights = (products.diag() - 2 * along + weights @ along).clamp(min=1e-12).rsqrt()
        weights /= weights.sum()
    return weights @ rows


def nnm(rule: Callable[[Tensor, int], Tensor], rows: Tensor, f: int) -> Tensor:
    mixing = rows.new_zeros(len(rows), len(rows)).scatter(
        1, nearest(rows, f)[1], 1 / (len(rows) - f)
    )
    return rule(mixing @ rows, f)


def clipped_mean(rows: Tensor, radius: Callable[[Tensor], Tensor | float]) -> Tensor:
    norms = torch.linalg.vector_norm(rows, dim=1)
    factors: Tensor = (radius(norms) / norms).clamp(max=1)
    return factors / len(rows) @ rows


def arc_mean(rows: Tensor, f: int) -> Tensor:
    n = len(rows)
    return clipped_mean(rows, lambda norms: norms.kthvalue(n - 2 * f * (n - f) // n).values)


PLAIN: dict[str, list[Callable[[Tensor, int], Tensor]]] = {
    "mean": [lambda rows, f: rows.mean(dim=0)],
    "cwmed": [
        lambda rows, f: rows.median(dim=0).values,
        lambda rows, f: cwtm(rows, (len(rows) - 1) // 2),
    ],
    "cwtm": [cwtm, cwtm_by_ends],
    "krum": [lambda rows, f: rows[nearest(rows, f)[0].sum(dim=1).argmin()].clone()],
    "multikrum": [multikrum],
    rivals.RFA: [rfa],
    "cclip": [lambda rows, f: clipped_mean(rows, lambda _: 100.0)],
    "nnm+cwtm": [partial(nnm, cwtm), partial(nnm, cwtm_by_ends)],
    "clip+mean": [lambda rows, f: clipped_mean(rows, lambda _: 2.0)],
    "arc+mean": [arc_mean],
}


def finished(jobs: list[Job | None], device: torch.device) -> dict[str, Job]:
    """Jobs that wait for the device. Each has run once, which compiles its kernels."""

    def run(job: Job) -> None:
        job()
        getattr(torch, device.type).synchronize()

    def waiting_for(job: Job) -> Job:
        if isinstance(job, Prepared):
            return Prepared(partial(run, job.prepare), partial(run, job))
        return partial(run, job)

    waiting = {str(k): waiting_for(job) for k, job in enumerate(jobs) if job}
    for job in waiting.values():
        job()
    return waiting


def measure(rule: str, rows: Tensor, f: int) -> list[float | None]:
    """The times of byzopt, of one read, of ByzFL, and of the best plain form."""
    f = rivals.tolerated(rule, len(rows), f)
    room = torch.cuda.mem_get_info(rows.device)[0] // 2 if rows.is_cuda else rivals.MEMORY_LIMIT
    sides: list[list[Job | None]] = [
        [partial(byzopt.aggregate, rows, rule, f)],
        [rows.sum],
        [rivals.byzfl_job(rule, rows, f, room)],
        [partial(form, rows, f) for form in PLAIN.get(rule, [])],
    ]
    times = race([finished(side, rows.device) for side in sides])
    return [min(side.values(), default=None) for side in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", nargs="?", default="25,7,11000000", metavar="N,F,D")
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32")
    parser.add_argument(
        "--device", type=torch.device, default="cuda", help="cpu only tries the script"
    )
    options = parser.parse_args()
    if options.device.type == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    # Without its kernels byzopt would be timed on the host.
    warnings.simplefilter("error", byzopt.AggregationWarning)
    n, f, d = map(int, options.shape.split(","))
    rows = torch.randn(n, d, device=options.device).to(getattr(torch, options.dtype))

    name = torch.cuda.get_device_name(rows.device) if rows.is_cuda else "No GPU"
    print(f"{name}; n={n}, f={f}, d={d:,}, {options.dtype}\n")
    print("| Rule | ms | Reads | Times faster than ByzFL | Times faster than plain PyTorch |")
    print("|---|--:|--:|--:|--:|")
    missed = []
    for rule in RULES:
        ours, read, *others = measure(rule, rows, f)
        assert ours and read
        byzfl, plain = (other and other / ours for other in others)
        shown = " | ".join(f"{ratio:.1f}" if ratio else "" for ratio in (ours / read, byzfl, plain))
        print(f"| `{rule}` | {ours * 1e3:.3g} | {shown} |", flush=True)
        # ByzFL's mean is one read already.
        is_behind = rule != "mean" and byzfl and byzfl < LEAST_OVER_BYZFL
        if is_behind or ours / read > MOST_READS.get(rule, float("inf")):
            missed.append(rule)
    if missed:
        sys.exit(f"short of a target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
