"""The solvers on two PyTorch losses."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import byzopt

torch = pytest.importorskip("torch")
nn, cross_entropy = torch.nn, torch.nn.functional.cross_entropy
DataLoader, TensorDataset = torch.utils.data.DataLoader, torch.utils.data.TensorDataset


def two_clients(**changes):
    arguments = {
        "upper": lambda x, y, batch: (y - 1) ** 2 / 2,
        "lower": lambda x, y, a: a * y**2 / 2 - x * y,
        "x": torch.tensor(4.0),
        "y": torch.tensor(0.0),
        "clients": [([1.0], [None]), ([3.0], [None])],
    }
    return byzopt.torch.Problem(**arguments | changes)


def test_the_two_client_problem_converges_to_2():
    x = torch.tensor(4.0)
    with torch.no_grad():
        result = byzopt.solve(
            two_clients(x=x), solver="br-fedbim", rule="cwtm", f=0, rounds=500, step=(0.1, 0.1, 0.1)
        )
    assert (result.x.item(), result.y.item(), result.z.item()) == pytest.approx((2, 1, 0), abs=1e-3)
    assert (result.x.shape, result.x.dtype, x.item()) == ((), torch.float32, 4)


def test_its_first_two_rounds():
    result = byzopt.solve(two_clients(), "br-fedbi", "mean", 0, rounds=2, step=0.1)
    assert (result.x.item(), result.y.item(), result.z.item()) == pytest.approx((4.01, 0.72, 0.14))


@pytest.mark.parametrize("solver", ["br-fedbim", "br-fedbip"])
def test_a_point_goes_to_a_device_once_for_all_clients(monkeypatch, solver):
    from byzopt import _torch_transfers as transfers

    def solved(n):
        problem = two_clients(clients=[([1.0 + k], [None]) for k in range(n)])
        return byzopt.solve(problem, solver, "cwtm", 1, rounds=6, step=0.1).x.item()

    expected, upload, uploads = solved(9), transfers.upload, []
    monkeypatch.setattr(transfers, "remote_device", lambda tensors: tensors[0].device)
    monkeypatch.setattr(transfers, "upload", lambda *given: uploads.append(1) or upload(*given))
    assert solved(9) == expected
    # They are x, y and the direction z, in each round and for the result.
    assert 6 <= len(uploads) <= 3 * 7


def upper(body, head, batch):
    return cross_entropy(head(body(batch[0])), batch[1])


def lower(body, head, batch):
    return upper(body, head, batch) + 1e-3 * sum(part.square().sum() for part in head.parameters())


# Rare pixels must not pass for entries that belong to one client.
@pytest.mark.filterwarnings("error::UserWarning")
def test_a_network_learns_the_digits_under_attack():
    table = np.loadtxt(Path(__file__).parents[2] / "tasks/data/optdigits.tes", delimiter=",")
    torch.manual_seed(0)
    table = torch.from_numpy(table)[torch.randperm(len(table))]
    pixels, labels = table[:, :-1].float() / 16, table[:, -1].long()
    batches = list(zip(pixels[:1400].split(50), labels[:1400].split(50), strict=True))
    clients = [(batches[at : at + 2], batches[at + 2 : at + 4]) for at in range(0, 28, 4)]
    body, head = nn.Sequential(nn.Linear(64, 32), nn.ReLU()), nn.Linear(32, 10)
    problem = byzopt.torch.Problem(upper, lower, body, head, clients)

    def accuracy(rule, rounds):
        settings = {"step": (0.5, 0.3, 0.02), "radius": 10, "attack": "ipm(eta=11)"}
        result = byzopt.solve(problem, "br-fedbim", rule, 2, rounds, **settings)
        return (result.y(result.x(pixels[1400:])).argmax(dim=1) == labels[1400:]).float().mean()

    assert accuracy("nnm+cwtm", 150) > 0.9
    assert accuracy("mean", 20) < 0.3


def small_network(make_batches):
    torch.manual_seed(0)
    rows = TensorDataset(torch.randn(24, 3, dtype=torch.float64), torch.randint(2, (24,)))
    body = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Dropout(0.3)).double()
    body[0].bias.requires_grad_(False)
    body.unused = nn.Parameter(torch.ones(2, dtype=torch.float64))
    clients = [(make_batches(rows), make_batches(rows)) for _ in range(3)]
    return byzopt.torch.Problem(upper, lower, body, nn.Linear(4, 2).double(), clients), body


SOURCES = {
    "list": lambda rows: list(DataLoader(rows, 4)),
    "loader": lambda rows: DataLoader(rows, 4, shuffle=True),
}


@pytest.mark.parametrize("source", SOURCES)
def test_autograd_agrees_with_finite_differences_through_dropout(source):
    assert byzopt.check_derivatives(small_network(SOURCES[source])[0], batch=2).worst < 1e-6


@pytest.mark.parametrize("source", SOURCES)
def test_a_run_depends_on_its_seed_alone(source):
    problem, body = small_network(SOURCES[source])

    def run(seed):
        state = torch.get_rng_state()
        learnt = byzopt.solve(problem, "br-fedbip", "cwtm", 1, rounds=8, step=0.1, seed=seed).x
        assert torch.equal(state, torch.get_rng_state())
        assert torch.equal(learnt[0].bias, body[0].bias)
        torch.rand(1)
        return learnt[0].weight.tolist()

    assert run(0) == run(0) != run(1)


@pytest.mark.parametrize("solver", ["br-fedbip(p=0.01)", "prometheus(terms=2)"])
def test_a_loaders_batches_are_the_same_at_both_points_of_a_round(solver):
    seen = []
    clients = [(itertools.count(), [None])]
    problem = two_clients(lower=lambda x, y, item: seen.append(item) or x * y, clients=clients)

    def callback(now):
        if now.rounds > 1:
            assert seen[: len(seen) // 2] == seen[len(seen) // 2 :] != []
        seen.clear()

    byzopt.solve(problem, solver, "mean", 0, rounds=3, step=0.1, callback=callback)


def test_a_loader_is_read_from_anywhere_by_a_fresh_run():
    seen = set()
    clients = [(DataLoader(range(6), batch_size=None), [None])]
    problem = two_clients(lower=lambda x, y, a: seen.add(a) or x * y, clients=clients)
    for seed in range(40):
        byzopt.solve(problem, "br-fedbi", "mean", 0, rounds=1, step=0.1, seed=seed)
    assert seen == set(range(6))


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"x": torch.tensor(4)}, TypeError, "x must hold floats"),
        ({"y": [0.0]}, TypeError, "y must be a tensor or a module"),
        ({"y": nn.ReLU()}, ValueError, "y has no trainable"),
        (dict.fromkeys("xy", nn.Linear(1, 1)), ValueError, "share a parameter"),
        ({"clients": []}, ValueError, "no clients"),
        ({"clients": [[1.0]]}, TypeError, "client 0 must be a pair"),
        ({"clients": [(1.0, 2.0)]}, TypeError, "training batches of client 0 must be a list"),
        ({"clients": [([1.0], [])]}, ValueError, "validation batches of client 0 are empty"),
        ({"clients": [(iter([1.0]), [None])]}, ValueError, "used up"),
        ({"upper": lambda x, y, batch: 0.5}, TypeError, "upper must return a tensor"),
        ({"upper": lambda x, y, batch: y.expand(2)}, ValueError, r"shape \(2,\)"),
        ({"lower": lambda x, y, batch: x * x}, ValueError, "does not depend on its argument y"),
        ({"lower": lambda x, y, batch: 1 / 0}, ZeroDivisionError, "division"),
    ],
)
def test_bad_input_names_its_cause(changes, error, words):
    with pytest.raises(error, match=words):
        byzopt.solve(two_clients(**changes), "br-fedbi", "mean", 0, rounds=2, step=0.1)
