"""Rules on PyTorch's tensors and state_dicts."""

import re
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest

import byzopt

torch = pytest.importorskip("torch")

ROWS = torch.randn(7, 12, generator=torch.Generator().manual_seed(0), dtype=torch.float64)

FORMS = {
    "matrix": lambda rows: rows,
    "transposed": lambda rows: rows.T.contiguous().T,
    "strided": lambda rows: rows.repeat_interleave(2, dim=1)[:, ::2],
    "requires grad": lambda rows: rows.requires_grad_() * 1,
    "list": list,
    "list that requires grad": lambda rows: list(rows.requires_grad_()),
    "parameters": lambda rows: [torch.nn.Parameter(row) for row in rows],
    "sparse": lambda rows: rows.to_sparse(),
    "list of sparse": lambda rows: [row.to_sparse() for row in rows],
}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("form", FORMS)
def test_tensors_come_back_as_tensors(form, dtype):
    rows = ROWS.to(dtype)
    value = byzopt.aggregate(FORMS[form](rows.clone()), "cwmed", 2)
    assert type(value) is torch.Tensor and value.dtype is dtype and not value.requires_grad
    assert torch.equal(value, rows.median(dim=0).values)


def network():
    return torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.BatchNorm2d(3))


def test_state_dicts_with_batch_norm():
    torch.manual_seed(0)
    models = [network().to(memory_format=torch.channels_last) for _ in range(5)]
    for steps, model in enumerate(models):
        for _ in range(steps):
            model(torch.randn(4, 2, 3, 3))
    models[0][1].num_batches_tracked.fill_(2**63 - 1)
    states = [model.state_dict() for model in models]
    value = byzopt.aggregate(states, "cwmed", 1)
    assert type(value) is OrderedDict and list(value) == list(states[0])
    for key, tensor in value.items():
        expected = torch.stack([state[key] for state in states]).median(dim=0).values
        assert tensor.dtype is expected.dtype and torch.equal(tensor, expected)
    assert value["1.num_batches_tracked"] == 3
    network().load_state_dict(value)


@pytest.mark.parametrize(
    "fault",
    [
        torch.empty(2, device="meta"),
        torch.ones(2, dtype=torch.complex64),
        torch.ones(2, dtype=torch.bool),
        torch.full((2,), 3.4e38),
        np.full(2, 1e39),
        torch.nn.Linear(1, 1),
    ],
)
def test_a_faulty_tensor_is_dropped(fault):
    updates = [fault, *(torch.full((2,), value, dtype=torch.bfloat16) for value in (1, 2))]
    with pytest.warns(byzopt.DroppedWarning, match="client 0"):
        value = byzopt.aggregate(updates, "mean", 1)
    assert value.dtype is torch.bfloat16 and value.tolist() == [1.5, 1.5]


def unchecked(layout, *indices):
    options = {"size": (2, 2), "check_invariants": False}
    if layout is torch.sparse_coo:
        return torch.sparse_coo_tensor(indices, [1.0], is_coalesced=True, **options)
    return torch.sparse_compressed_tensor(*indices, [1.0], layout=layout, **options)


def repeated(times):
    indices, values = torch.zeros(2, 1, dtype=torch.int64), torch.ones(1)
    parts = indices.expand(2, times), values.expand(times)
    return torch.sparse_coo_tensor(*parts, (2, 2), check_invariants=False)


def freed():
    tensor = torch.ones(2, 2)
    tensor.untyped_storage().resize_(4)
    return tensor


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: unchecked(torch.sparse_coo, [10**11], [0]), "invalid indices"),
        (lambda: unchecked(torch.sparse_coo, [0], [-1]), "invalid indices"),
        (lambda: unchecked(torch.sparse_csr, [0, 1, 1], [10**11]), "invalid indices"),
        (lambda: unchecked(torch.sparse_csc, [0, 10**11, 1], [0]), "invalid indices"),
        (lambda: repeated(10**12), "far more values"),
        (freed, "larger than its storage"),
    ],
)
def test_a_tensor_that_would_crash_pytorch_is_dropped(make, cause):
    with pytest.warns(byzopt.DroppedWarning, match=f"client 0 .*{cause}"):
        value = byzopt.aggregate([make(), torch.eye(2), 3 * torch.eye(2)], "mean", 1)
    assert torch.equal(value, 2 * torch.eye(2))
    with pytest.raises(ValueError, match=cause):
        byzopt.aggregate(make(), "mean", 0)


class Mapping(dict):
    """Its items are looked at one by one, unlike those of a plain dict of tensors."""


def short_storage():
    tensor = torch.ones(4)
    tensor.untyped_storage().resize_(4)
    return tensor


@pytest.mark.filterwarnings("ignore::byzopt.DroppedWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.arange(8.0)[4:],
        lambda: torch.arange(8.0)[::2],
        lambda: torch.ones(1).expand(4),
        lambda: torch.ones(4, requires_grad=True) * 7,
        lambda: torch.complex(torch.ones(4), torch.ones(4)).conj().imag,
        lambda: torch.arange(4.0).to_sparse(),
        lambda: torch.ones(4, dtype=torch.bfloat16),
        lambda: torch.ones(4, dtype=torch.int64),
        lambda: torch.ones(4, device="meta"),
        lambda: torch.empty(4, dtype=torch.bits8),
        lambda: torch.ones(5),
        short_storage,
    ],
)
def test_a_dict_of_tensors_gives_what_any_mapping_gives(make):
    def update(client):
        values = {"a": ROWS[client, :3].float(), "b": ROWS[client, 3:7].float()}
        values |= {"c": ROWS[client].bfloat16(), "d": ROWS[client, :2].bfloat16()}
        values |= {"steps": torch.tensor(client), "calls": torch.tensor(-client)}
        return values | ({"b": make()} if client == 2 else {})

    with torch.autocast("cpu"):
        found, expected = (
            byzopt.aggregate([kind(update(client)) for client in range(5)], "mean", 1, details=True)
            for kind in (dict, Mapping)
        )
    assert found.reasons == expected.reasons and list(found.value) == list(expected.value)
    torch.testing.assert_close(found.value, expected.value, rtol=0, atol=0)


def test_a_sparse_gradient_may_name_a_position_many_times():
    assert byzopt.aggregate([repeated(1000)], "mean", 0).tolist() == [[1000, 0], [0, 0]]


def test_the_falsifier_takes_a_function_in_torch():
    assert byzopt.falsify(lambda rows, f: torch.tensor(rows).mean(dim=0), 5, 1, kappa=9).refuted


def resident(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux")
@pytest.mark.parametrize("rule", ["nnm+cwtm", "cclip(radius=1e6)"])
def test_25_large_state_dicts_take_less_extra_memory_than_three(rule):
    sizes = [2_400_000] * 3 + [600_000] * 6 + [4_000] * 50
    states = [
        {f"layer{at}": torch.full((size,), float(client)) for at, size in enumerate(sizes)}
        | {"steps": torch.tensor(client)}
        for client in range(25)
    ]
    states[24]["layer0"] = torch.ones(3)
    assert sum(sizes) == 11_000_000
    # This resets the peak of the resident memory.
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    aggregator = byzopt.Aggregator(rule, 7)
    for call in (lambda states: byzopt.aggregate(states, rule, 7), aggregator, aggregator):
        with pytest.warns(byzopt.DroppedWarning, match="client 24"):
            value = call(states)
        assert 8.5 <= value["layer2"].min() == value["layer58"].max() <= 14.5
        del value
    assert resident("VmHWM") - before < 3 * 4 * sum(sizes)
