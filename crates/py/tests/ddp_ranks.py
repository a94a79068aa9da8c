"""Four gloo ranks on loopback go through every scenario, and save what they saw for test_ddp.py.

Usage: python ddp_ranks.py FOLDER. The ranks are forked, so that PyTorch is imported only once.
"""

import contextlib
import copy
import faulthandler
import io
import math
import re
import runpy
import sys
import warnings
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint

from byzopt.torch import ddp_hook

ROOT = Path(__file__).parents[3]
RANKS, HOSTILE = 4, 3
NAN, INF = math.nan, math.inf
SMALL_BUCKETS = {"bucket_cap_mb": 1e-5}
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64


class Network(nn.Module):
    """A layer for each dtype. They run in another order than they are listed in."""

    def __init__(self, dtypes=(F32, F32, F32), skips=(), reentrant=False):
        """`skips` has the layer that each rank leaves out."""
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.ModuleList(nn.Linear(5, 5, dtype=dtype) for dtype in dtypes)
        self.skipped = skips[dist.get_rank()] if skips else None
        self.reentrant = reentrant

    def forward(self, x):
        for index in (1, 0, 2):
            if index != self.skipped:
                layer = self.layers[index]
                x = x.to(layer.weight.dtype)
                is_saved = self.reentrant and x.requires_grad
                x = (checkpoint(layer, x, use_reentrant=True) if is_saved else layer(x)).tanh()
        return x.abs().float().sum()


class Wide(nn.Module):
    """More columns than one collective carries, and some that are not in row-major order."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.wide = nn.Linear(5, 180_000)
        self.kernel = nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)

    def forward(self, x):
        return self.wide(x).square().sum() + self.kernel(x.view(1, 2, 2, 5)).square().sum()


def inputs(step):
    return torch.randn(4, 5, generator=torch.Generator().manual_seed(10 * step + dist.get_rank()))


def flat(network, part=lambda one: torch.zeros_like(one) if one.grad is None else one.grad):
    """The gradient, with its columns in the hook's order."""
    parts = [part(one) for one in sorted(network.parameters(), key=lambda one: str(one.dtype))]
    return torch.cat([(torch.view_as_real(p) if p.is_complex() else p).flatten() for p in parts])


def weights(network):
    return flat(network, torch.detach)


def wrap(network, hook, group=None, **options):
    model = DistributedDataParallel(network, process_group=group, **options)
    if hook is not None:
        model.register_comm_hook(group, hook)
    return model


def record(hook, network=None, factors=3 * [(1, 1, 1, -50)], batches=1, **options):
    """For each step: this rank's own gradient, the one that DDP left, and the report.

    `factors` has, for each step, what each rank multiplies its loss by.
    """
    network = network or Network()
    alone, model = copy.deepcopy(network), wrap(network, hook, **options)
    steps = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for step, factor in enumerate(row[dist.get_rank()] for row in factors):
            alone.zero_grad()
            model.zero_grad()
            for left in reversed(range(batches)):
                (factor * alone(inputs(step + 100 * left))).backward()
                with model.no_sync() if left else contextlib.nullcontext():
                    (factor * model(inputs(step + 100 * left))).backward()
            steps.append((flat(alone), flat(network), hook and hook.report))
    own, results, reports = zip(*steps, strict=True)
    said = [(one.category, str(one.message)) for one in caught if "ddp_hook" in str(one.message)]
    return {"own": own, "results": results, "reports": reports, "warnings": said}


def midrange(rows, f):
    kept = torch.from_numpy(rows).sort(dim=0).values[f : len(rows) - f]
    return (kept[0] + kept[-1]) / 2


RULES = [
    ("nnm+cwtm", 1),
    ("krum", 1),
    ("gm", 1),
    ("cclip(radius=0.5)", 1),
    ("bucket+cwmed", 0),
    ("bucket(size=3)+cclip(radius=0.5)", 0),
    ("dnc(columns=3)", 1),
    (("nnm", midrange), 1),
]
LAYOUTS = {
    "one bucket": ({}, {}),
    "small buckets": ({}, SMALL_BUCKETS),
    "views": ({}, {"gradient_as_bucket_view": True, **SMALL_BUCKETS}),
    "no_sync": ({}, {"batches": 3, "gradient_as_bucket_view": True, **SMALL_BUCKETS}),
    "unused": ({"skips": (0, 1, None, 2)}, {"find_unused_parameters": True}),
    "unused, small": (
        {"skips": (0, 1, None, 2)},
        {"find_unused_parameters": True, **SMALL_BUCKETS},
    ),
    "static": ({}, {"static_graph": True, **SMALL_BUCKETS}),
    "static, two dtypes": ({"dtypes": (BF16, F32, BF16)}, {"static_graph": True, **SMALL_BUCKETS}),
    "reentrant": ({"dtypes": (F32, F32, F64), "reentrant": True}, SMALL_BUCKETS),
    "bf16": ({"dtypes": (BF16, BF16, BF16)}, SMALL_BUCKETS),
    "f16": ({"dtypes": (F16, F16, F16)}, SMALL_BUCKETS),
    "three dtypes": ({"dtypes": (F32, F16, BF16)}, SMALL_BUCKETS),
    "three dtypes, unused": (
        {"dtypes": (F32, F16, BF16)},
        {"find_unused_parameters": True, **SMALL_BUCKETS},
    ),
    "complex": ({"dtypes": (torch.complex64,) * 3}, SMALL_BUCKETS),
}
LAYOUT_RULES = ["nnm+cwtm", "cclip(radius=0.5)"]


def sending(value):
    """The hostile rank puts this value into every collective of the hook, the first included."""
    gather = dist.all_gather

    def forged(rows, own, group):
        gather(rows, torch.full_like(own, value if own.is_floating_point() else 7), group)

    is_hostile = dist.get_rank() == HOSTILE
    return mock.patch.object(dist, "all_gather", forged) if is_hostile else contextlib.nullcontext()


def digits():
    train = runpy.run_path(str(ROOT / "examples/ddp_digits.py"))["train"]
    seen = {}
    for attack in (-10.0, NAN):
        for name, hook in (("plain", None), ("robust", ddp_hook("nnm+cwtm", f=1))):
            network, accuracy = train(hook, attack)
            seen[name, str(attack)] = weights(network), accuracy
    return seen


def with_a_scaler():
    """The honest ranks overflow in f16 until the scale has fallen, while one rank attacks."""
    network, hook = Network(), ddp_hook("nnm+cwtm", f=1)
    model, optimizer = wrap(network, hook), torch.optim.SGD(network.parameters(), lr=0.01)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**19, growth_interval=2)
    steps = []
    with sending(1e30):
        for step in range(30):
            optimizer.zero_grad()
            with torch.autocast("cpu", F16):
                loss = model(inputs(step))
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            steps.append((weights(network), scaler.get_scale(), hook.report.dropped))
    return steps


def manual():
    """The functions that the manual's page defines."""
    names, page = {}, (ROOT / "docs/tasks/ddp.md").read_text(encoding="utf-8")
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", page):
        exec(block, names)  # noqa: S102
    return names


def resumed():
    """The weights after six steps: in one go, through a checkpoint, and without the hook's state."""
    page, file = manual(), io.BytesIO()

    def start(**options):
        hook = ddp_hook("bucket(size=3)+cclip(radius=0.5)", f=0)
        model = wrap(Network(), hook, **options)
        return model, torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5), hook

    def train(model, optimizer, hook, steps):
        for step in steps:
            optimizer.zero_grad()
            model(inputs(step)).backward()
            optimizer.step()
        return weights(model)

    whole, restored, forgetful = start(), start(**SMALL_BUCKETS), start()
    train(*whole, range(3))
    page["save"](file, *whole)
    page["load"](io.BytesIO(file.getvalue()), *restored)
    page["load"](io.BytesIO(file.getvalue()), *forgetful[:2], mock.Mock())
    return [train(*run, range(3, 6)) for run in (whole, restored, forgetful)]


def in_a_subgroup():
    group = dist.new_group([1, 2, 3])
    if dist.get_rank() == 0:
        return None
    model, hook = manual()["wrap"](Network(), group)
    model(inputs(0)).backward()
    factors = [(0, 1, 1, -50), (0, 1, 1, NAN)]
    return hook.report, record(ddp_hook("cwtm", f=1), factors=factors, group=group)


def joined():
    """Rank 0 runs out of data first."""
    hook = ddp_hook("cclip", f=1)
    model = wrap(Network((F32, F64, F32)), hook, **SMALL_BUCKETS)
    with model.join():
        for step in range(3 if dist.get_rank() else 0):
            model.zero_grad()
            model(inputs(step)).backward()
    return hook.state_dict()


def interrupted():
    """An exception ends a backward pass among its buckets, and the network is wrapped again."""
    network, hook = Network(), ddp_hook("nnm+cwtm", f=1)
    model = wrap(network, hook, find_unused_parameters=True, **SMALL_BUCKETS)
    failing = network.layers[1].weight.register_hook(lambda _: 1 / 0)
    with contextlib.suppress(ZeroDivisionError):
        model(inputs(0)).backward()
    failing.remove()
    model._remove_autograd_hooks()
    return hook.report, record(hook, network, find_unused_parameters=True, **SMALL_BUCKETS)


def refusals():
    used, other = ddp_hook("cclip", f=1), ddp_hook("cclip", f=1)
    record(used)
    other.load_state_dict(used.state_dict())
    sparse = wrap(nn.Embedding(3, 2, sparse=True), ddp_hook("cwtm", f=1))
    misgiven = DistributedDataParallel(Network())
    misgiven.register_comm_hook("gloo", ddp_hook("cwtm", f=1))
    skipping = {"find_unused_parameters": True, "skip_all_reduce_unused_params": True}
    attempts = {
        "f": lambda: record(ddp_hook("cwtm", f=2)),
        "rows": lambda: record(ddp_hook("bulyan", f=1)),
        "seeds": lambda: record(ddp_hook("cwtm", f=1, seed=dist.get_rank())),
        "two models": lambda: record(used),
        "other model": lambda: record(other, Wide()),
        "sparse": lambda: sparse(torch.tensor([1])).sum().backward(),
        "state": lambda: misgiven(inputs(0)).backward(),
        "static": lambda: record(ddp_hook("cwtm", 1), Network((F16, F32, F64)), static_graph=True),
        "skipping": lambda: record(
            ddp_hook("cwtm", 1), Network(skips=4 * [0]), **skipping, **SMALL_BUCKETS
        ),
    }
    errors = {}
    for name, attempt in attempts.items():
        try:
            attempt()
        except (RuntimeError, TypeError, ValueError) as error:
            errors[name] = str(error)
    return errors


def scenarios():
    for index, (rule, f) in enumerate(RULES):
        yield ("rule", index), record(ddp_hook(rule, f, seed=5), **SMALL_BUCKETS)
    for name, (network, options) in LAYOUTS.items():
        for rule in LAYOUT_RULES:
            yield (name, rule), record(ddp_hook(rule, 1), Network(**network), **options)
        yield (name, "mean"), record(ddp_hook("mean", 0), Network(**network), **options)
        yield (name, "plain"), record(None, Network(**network), **options)
    yield "wide", record(ddp_hook("cwtm", 1), Wide(), factors=2 * [(1, 1, 1, -50)])
    for value in (NAN, INF, -INF, 3e38):
        with sending(value):
            steps = 12 * [(1, 1, 1, 1)]
            yield ("sends", str(value)), record(ddp_hook("nnm+cwtm", 1), factors=steps)
    with sending(3e38):
        yield "one overflows", record(ddp_hook("nnm+cwtm", 1), factors=[(1, INF, 1, 1)])
        yield "beyond f16", record(ddp_hook("mean", 1), Network((F16, F32, F32)))
    lost = [(1, 1, 1, 1), (INF, 1, NAN, 1), (1, 1, 1, 1)]
    yield "two overflow", record(ddp_hook("cclip(radius=0.5)", 1), factors=lost)
    yield "pivot", record(ddp_hook("monna", 1), factors=[(1, NAN, 1, 1), (NAN, 1, 1, 1)])
    for scenario in (digits, with_a_scaler, resumed, in_a_subgroup, joined, interrupted, refusals):
        yield scenario.__name__, scenario()


def run_rank(rank, folder):
    faulthandler.dump_traceback_later(240, exit=True)  # A rank that hangs says where.
    warnings.simplefilter("ignore")
    store = (folder / "store").as_uri()
    dist.init_process_group("gloo", store, rank=rank, world_size=RANKS)
    torch.save(dict(scenarios()), folder / f"{rank}.pt")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    import torch._dynamo  # DDP would import it in each rank.

    torch.multiprocessing.start_processes(run_rank, [Path(sys.argv[1])], RANKS, start_method="fork")
