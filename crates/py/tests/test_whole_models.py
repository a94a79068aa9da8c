"""Drawn models under drawn attacks, through Python and through the command.

Each result is compared with what NumPy computes from the honest clients alone.
"""

import json
import os
import random
import subprocess
from collections import OrderedDict, UserDict
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

import byzopt

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings(
    "ignore::byzopt.DroppedWarning", "ignore::byzopt.AggregationWarning", "ignore:Casting complex"
)

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[3] / "target"))
COMMAND = os.environ.get("BYZOPT_COMMAND", TARGET / "debug/byzopt")
SEEDS = int(os.environ.get("BYZOPT_SEEDS", "100"))

RULES = ["cwtm", "cwmed", "krum", "gm", "rfa", "multikrum", "mda", "nnm+cwtm", "nnm+krum"]
DTYPES = {
    "BOOL": torch.bool,
    "I8": torch.int8,
    "I32": torch.int32,
    "I64": torch.int64,
    "F8_E4M3": torch.float8_e4m3fn,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F32": torch.float32,
    "F64": torch.float64,
    "C64": torch.complex64,
}
# The last part of an entry's path says what it is. Its honest clients share one of these lists of
# dtypes, in which each holds those before it.
KINDS = {
    "weight": ["F32", "F32", "F16", "BF16", "F64", "C64", "F8_E4M3", "F16 F32", "BF16 F32 F64"],
    "running_var": ["F32", "F16", "F32 F64"],
    "count": ["I64", "I8", "I32 I64", "BOOL"],
    "mask": ["F32", "F16 F32"],
    "name": [""],
}


def draw_entries(draw, kinds, path=()):
    """From each path to a shape and the honest dtypes. An integer in a path indexes a list."""
    if len(path) == 3 or (path and draw.random() < 0.5):
        chosen = {"weight", *draw.sample(kinds, draw.randint(0, 3))}
        shapes = [(), (1,), (5,), (2, 3)]
        return {
            (*path, kind): (draw.choice(shapes), draw.choice(KINDS[kind]).split())
            for kind in sorted(chosen)
        }
    keys = draw.choice([range(3), "abc"])[: draw.randint(1, 3)]
    parts = (draw_entries(draw, kinds, (*path, key)) for key in keys)
    return {path: entry for part in parts for path, entry in part.items()}


def honest_value(draw, kind, shape, dtypes):
    if kind == "name":
        return "net"
    noise = torch.randn(shape, dtype=torch.complex128 if dtypes == ["C64"] else torch.float64)
    value = {
        "weight": lambda: 1.2345 + noise,
        "running_var": lambda: 0.004 + 0.001 * noise.abs(),
        "count": lambda: (5 * noise).abs().round(),
        "mask": lambda: torch.full(shape, -torch.inf),
    }[kind]()
    return value.to(DTYPES[draw.choice(dtypes)])


def as_doubles(value):
    value = torch.as_tensor(value)
    value = torch.view_as_real(value) if value.is_complex() else value
    return value.double().numpy().ravel()


def attack(draw, honest, in_memory):
    """It starts in the middle of the honest clients, where the rules are most likely to take it."""
    update = dict(draw.choice(honest))
    for path, value in update.items():
        if path[-1] == "weight" and not value.is_complex():
            update[path] = (sum(one[path].double() for one in honest) / len(honest)).to(value.dtype)
    dtype = draw.choice(list(DTYPES.values()))
    mild = [
        lambda value: value.to(dtype),
        lambda value: torch.full(value.shape, -0.1).to(value.dtype),
        lambda value: torch.zeros(value.shape).to(value.dtype),
        lambda value: torch.full(value.shape, draw.choice([6e4, 1e30, 1e300]), dtype=torch.float64),
    ]
    severe = [
        lambda value: torch.full(value.shape, draw.choice([torch.nan, torch.inf])),
        lambda value: value[None],
        lambda value: ...,
    ]
    if in_memory:
        severe += [
            lambda value: value.to("meta"),
            lambda value: draw.choice([None, "other", [value], {"deeper": value}, 7]),
        ]
    for _ in range(draw.randint(1, 3)):
        change = draw.choice(mild if draw.random() < 0.8 else severe)
        kind = draw.choice(list(update))[-1]
        for path, value in update.items():
            if path[-1] == kind and isinstance(value, torch.Tensor):
                update[path] = change(value)
            elif path[-1] == kind and value == "net":
                update[path] = draw.choice(["evil", None, torch.ones(2)])
    if draw.random() < 0.1:
        update[(*draw.choice(list(update))[:-1], "extra")] = torch.ones(1)
    return {path: value for path, value in update.items() if value is not ...}


class Case:
    def __init__(self, seed, in_memory):
        draw = self.draw = random.Random(seed)
        torch.manual_seed(seed)
        self.f = draw.randint(1, 3)
        self.n = 2 * self.f + draw.randint(1, 4)
        self.rule = draw.choice(RULES)
        self.rules = draw.choice([{}, {}, {"a.*": draw.choice(RULES), "*.running_*": "cwmed"}])
        self.entries = draw_entries(draw, [kind for kind in KINDS if in_memory or kind != "name"])
        self.honest = [
            {path: honest_value(draw, path[-1], *entry) for path, entry in self.entries.items()}
            for _ in range(self.n - self.f)
        ]
        self.attackers = sorted(draw.sample(range(self.n), self.f))
        self.updates, hostile = list(self.honest), attack(draw, self.honest, in_memory)
        for client in self.attackers:
            hostile = hostile if draw.random() < 0.7 else attack(draw, self.honest, in_memory)
            self.updates.insert(client, hostile)

    def shuffled(self, items):
        return self.draw.sample(list(items), len(items))

    def check(self, result, dropped, kappa):
        assert set(dropped) <= set(self.attackers)
        assert result.keys() == self.entries.keys()
        error = variance = rounding = 0.0
        for path, value in result.items():
            sent = [update[path] for update in self.honest]
            if path[-1] == "name":
                assert value == "net"
                continue
            assert value.is_cpu and value.shape == sent[0].shape
            # With no majority the dtype holds those of n − f clients, so between honest bf16 and
            # f64 it can be f32.
            chain = [DTYPES[name] for name in self.entries[path][1]]
            ranks = [chain.index(one.dtype) for one in sent]
            assert value.dtype in chain[min(ranks) : max(ranks) + 1], path
            own, rows = as_doubles(value), np.array([as_doubles(one) for one in sent])
            if path[-1] in ("count", "mask"):
                assert (rows.min(axis=0) <= own).all() and (own <= rows.max(axis=0)).all()
                continue
            if path[-1] == "running_var":
                assert (own >= 0.49 * rows.min(axis=0)).all()
            error += np.sum((own - rows.mean(axis=0)) ** 2)
            variance += rows.var(axis=0).sum()
            facts = torch.finfo(value.dtype)
            rounding += np.sum((facts.eps * (np.abs(own) + facts.tiny) / 2 + 1e-5) ** 2)
        assert np.sqrt(error) <= np.sqrt(kappa * variance) + np.sqrt(rounding)


def nest(case, update):
    """The flat `update` in containers of drawn classes, with drawn orders and spellings of keys."""
    if () in update:
        return update[()]
    keys = case.shuffled(sorted({path[0] for path in update}, key=str))
    below = {key: {p[1:]: value for p, value in update.items() if p[0] == key} for key in keys}
    if set(keys) == set(range(len(keys))):
        return case.draw.choice([list, tuple])(nest(case, below[key]) for key in sorted(keys))
    spell = case.draw.choice([lambda key: key, lambda key: np.array(key)[()]])
    kind = case.draw.choice([dict, OrderedDict, UserDict, MappingProxyType])
    return kind({spell(key): nest(case, below[key]) for key in keys})


def flatten(value, path=()):
    if not isinstance(value, (Mapping, list, tuple)):
        return {path: value}
    items = value.items() if isinstance(value, Mapping) else enumerate(value)
    return {p: leaf for key, item in items for p, leaf in flatten(item, (*path, key)).items()}


@pytest.mark.parametrize("seed", range(3 * SEEDS))
def test_in_python(seed):
    case = Case(seed, in_memory=True)
    updates = [nest(case, update) for update in case.updates]
    options = {"entries": case.rules} if case.rules else {}
    details = byzopt.aggregate(updates, case.rule, case.f, details=True, **options)
    case.check(flatten(details.value), details.dropped, details.kappa)
    assert byzopt.certify(updates, case.rule, case.f, **options).holds


def save(case, update, file):
    tensors = {".".join(map(str, path)): update[path] for path in case.shuffled(update)}
    lacking = (torch.bfloat16, torch.float8_e4m3fn)
    if case.draw.random() < 0.5 and not any(one.dtype in lacking for one in tensors.values()):
        with file.open("wb") as stream:
            savez = case.draw.choice([np.savez, np.savez_compressed])
            return savez(stream, **{name: tensor.numpy() for name, tensor in tensors.items()})
    header, data = {}, b""
    for name, tensor in tensors.items():
        (dtype,) = (key for key, own in DTYPES.items() if own is tensor.dtype)
        start, data = len(data), data + tensor.reshape(-1).view(torch.uint8).numpy().tobytes()
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    file.write_bytes(len(text).to_bytes(8, "little") + text + data)


def load(file):
    content = file.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    for name, facts in json.loads(content[8:start]).items():
        data = bytearray(content[start:][slice(*facts["data_offsets"])])
        tensor = torch.frombuffer(data, dtype=DTYPES[facts["dtype"]]).reshape(facts["shape"])
        yield tuple(int(key) if key.isdigit() else key for key in name.split(".")), tensor


@pytest.mark.parametrize("seed", range(SEEDS))
def test_in_the_command(seed, tmp_path):
    case = Case(seed, in_memory=False)
    files, out = [tmp_path / str(client) for client in range(case.n)], tmp_path / "o.safetensors"
    for update, file in zip(case.updates, files, strict=True):
        save(case, update, file)
    flags = ["--rule", case.rule, "-f", str(case.f), "--out", out, "--json"]
    flags += [f"--entry={glob}={rule}" for glob, rule in case.rules.items()]
    run = subprocess.run([COMMAND, "aggregate", *files, *flags], capture_output=True, check=False)
    assert run.returncode == 0, run.stderr
    report, result = json.loads(run.stdout), dict(load(out))
    case.check(result, report["dropped"], report["kappa"])

    named = [{".".join(map(str, path)): one for path, one in u.items()} for u in case.updates]
    twin = byzopt.aggregate(named, case.rule, case.f, entries=case.rules)
    for path, tensor in result.items():
        assert np.array_equal(as_doubles(tensor), as_doubles(twin[".".join(map(str, path))]))
