"""Times the installed byzopt package against itself: half precision against f32, state_dicts
against flat rows, and the costlier rules against `cwtm`.

    python benches/ratios.py

It prints a Markdown table, and fails if a ratio is above its target.
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
import torchvision
from timing import Job, race

import byzopt

N, F, D = 25, 7, 4_000_000
THREADS = 2
TURNS = 9

Comparison = tuple[str, Job, Job, float | None]
"""A name, the job, the job that it is measured against, and the target for their ratio."""


def job(updates: Any, rule: str) -> Job:
    return partial(byzopt.aggregate, updates, rule, F)


def on_flat_rows() -> Iterator[Comparison]:
    rows = torch.randn(N, D)
    for name, dtype in [("bf16", torch.bfloat16), ("f16", torch.float16)]:
        halves = rows.to(dtype)
        for rule, target in [("cwtm", 1.0), ("krum", 1.1)]:
            own = target if name == "bf16" else None
            yield f"`{rule}`, {name} over f32", job(halves, rule), job(rows, rule), own
    for rule, target in [("gm", 5.0), ("nnm+cwtm", 3.5), ("arc+cwtm", 2.5)]:
        yield f"`{rule}` over `cwtm`", job(rows, rule), job(rows, "cwtm"), target


def on_state_dicts() -> Iterator[Comparison]:
    models = [torchvision.models.resnet18().state_dict() for _ in range(N)]
    floats = [[one for one in model.values() if one.is_floating_point()] for model in models]
    for tensors in floats:
        for tensor in tensors:
            tensor.add_(0.01 * torch.randn_like(tensor))
    flat = torch.stack([torch.cat([one.reshape(-1) for one in tensors]) for tensors in floats])
    name, own = "`cwtm`, ResNet-18 `state_dict`s over", job(models, "cwtm")
    yield f"{name} one matrix", own, job(flat, "cwtm"), 1.3
    yield (
        f"{name} a flat tensor for each client",
        own,
        job([row.clone() for row in flat], "cwtm"),
        None,
    )


def main() -> None:
    byzopt.set_threads(THREADS)
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    print("| Comparison | ms | Against, ms | Ratio | Target |")
    print("|---|--:|--:|--:|--:|")
    missed = []
    for comparisons in (on_flat_rows, on_state_dicts):
        for name, first, second, target in comparisons():
            own, other = (side[""] for side in race([{"": first}, {"": second}], TURNS))
            print(
                f"| {name} | {own * 1e3:.3g} | {other * 1e3:.3g} | {own / other:.2f} "
                f"| {target or ''} |",
                flush=True,
            )
            if target and own / other > target:
                missed.append(name)
    if missed:
        sys.exit(f"above the target: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
