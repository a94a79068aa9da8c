"""The modules and modes of PyTorch that people use, inside `byzopt.torch.Problem`."""

import contextlib
import copy
import warnings

import pytest

import byzopt

torch = pytest.importorskip("torch")
nn, functional, utils = torch.nn, torch.nn.functional, torch.nn.utils
parametrizations = utils.parametrizations
checkpoint = pytest.importorskip("torch.utils.checkpoint")


class Wrapped(nn.Module):
    def __init__(self, inner, call):
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, rows):
        return self.call(self.inner, rows)


def linear():
    return nn.Linear(4, 4)


def after_linear(layer):
    return nn.Sequential(linear(), layer, nn.Tanh())


def encoder(dropout=0.0):
    return nn.TransformerEncoderLayer(4, 2, 6, dropout, "gelu", batch_first=True)


def attention():
    layer = nn.MultiheadAttention(4, 2, batch_first=True)
    return Wrapped(layer, lambda inner, rows: inner(rows, rows, rows, need_weights=False)[0])


def causal(inner, rows):
    heads = inner(rows)[:, None]
    return functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)[:, 0]


def recurrent(kind):
    return Wrapped(kind(4, 4, 2, batch_first=True), lambda inner, rows: inner(rows)[0])


def embedding(**options):
    words = torch.arange(15).view(5, 3) % 7
    return Wrapped(nn.Embedding(8, 4, **options), lambda inner, rows: inner(words) * rows)


def bags(offsets=None, weighted=False, **options):
    """Five bags. With `offsets`, one of them is empty."""
    words = torch.arange(15).view(5, 3) % 7

    def call(inner, rows):
        arguments = (words, None) if offsets is None else (words.view(-1), torch.tensor(offsets))
        weights = rows[..., 0].reshape(arguments[0].shape) if weighted else None
        return inner(*arguments, weights)[:, None] * rows

    return Wrapped(nn.EmbeddingBag(8, 4, **options), call)


def checkpointed(inner):
    return Wrapped(inner, lambda one, rows: checkpoint.checkpoint(one, rows, use_reentrant=False))


def tied():
    layers = nn.Sequential(linear(), nn.Tanh(), linear())
    layers[2].weight = layers[0].weight
    return layers


def pruned():
    from torch.nn.utils import prune

    return prune.l1_unstructured(linear(), "weight", 0.25)


def old_weight_norm():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return utils.weight_norm(linear())


def keeps_its_output(inner, rows):
    inner.outputs = [inner(rows)]
    return inner.outputs[0]


MODULES = {
    "encoder": encoder,
    "encoder with dropout": lambda: encoder(0.2),
    "encoder in eval mode": lambda: nn.TransformerEncoder(encoder(0.2), 2).eval(),
    "transformer": lambda: Wrapped(
        nn.Transformer(4, 2, 1, 1, 6, 0.0, "gelu", batch_first=True), lambda one, r: one(r, r)
    ),
    "attention": attention,
    "attention in eval mode": lambda: attention().eval(),
    "causal attention": lambda: Wrapped(linear(), causal),
    "batch norm": lambda: after_linear(nn.BatchNorm1d(3)),
    "batch norm in eval mode": lambda: after_linear(nn.BatchNorm1d(3)).eval(),
    "layer norm": lambda: after_linear(nn.LayerNorm(4)),
    "group norm": lambda: after_linear(nn.GroupNorm(1, 3)),
    "instance norm": lambda: after_linear(nn.InstanceNorm1d(3, 1e-5, 0.1, True, True)),
    "rms norm": lambda: after_linear(nn.RMSNorm(4)),
    "weight norm": lambda: parametrizations.weight_norm(linear()),
    "weight norm by columns": lambda: parametrizations.weight_norm(linear(), dim=1),
    "weight norm of a convolution": lambda: parametrizations.weight_norm(nn.Conv1d(3, 3, 1)),
    "old weight norm": old_weight_norm,
    "spectral norm": lambda: parametrizations.spectral_norm(linear()),
    "old spectral norm": lambda: utils.spectral_norm(linear()),
    "orthogonal": lambda: parametrizations.orthogonal(linear()),
    "cayley": lambda: parametrizations.orthogonal(linear(), orthogonal_map="cayley"),
    "pruned": pruned,
    "tied": tied,
    "embedding": lambda: embedding(padding_idx=7),
    "sparse embedding": lambda: embedding(sparse=True),
    "embedding with max_norm": lambda: embedding(max_norm=1.5),
    "mean of bags": lambda: bags(padding_idx=-2),
    "max of bags": lambda: bags([0, 2, 2, 7, 11], mode="max"),
    "sum of bags": lambda: bags([0, 2, 2, 7, 11, 15], True, mode="sum", include_last_offset=True),
    "hardsigmoid": lambda: after_linear(nn.Hardsigmoid()),
    "hardsigmoid in place": lambda: after_linear(nn.Hardsigmoid(inplace=True)),
    "lstm": lambda: recurrent(nn.LSTM),
    "gru": lambda: recurrent(nn.GRU),
    "checkpointed": lambda: checkpointed(after_linear(nn.BatchNorm1d(3))),
    "checkpointed attention": lambda: checkpointed(attention()),
    "checkpointed weight norm": lambda: checkpointed(parametrizations.weight_norm(linear())),
    "keeps its output": lambda: Wrapped(linear(), keeps_its_output),
}


def network_problem(module, role, dtype=torch.float64):
    """`module` is x or y, and the other scales its input."""
    rows, targets = torch.randn(2, 5, 3, 4, dtype=dtype)
    scale = torch.rand(4, dtype=dtype) + 0.5

    def loss(x, y, batch):
        network, scale = (x, y) if role == "x" else (y, x)
        return (network(batch[0] * scale) - batch[1]).square().mean()

    x, y = (module, scale) if role == "x" else (scale, module)
    return byzopt.torch.Problem(loss, loss, x, y, [([(rows, targets)], [(targets, rows)])]), rows


@pytest.mark.parametrize("role", ["x", "y"])
@pytest.mark.parametrize("name", MODULES)
def test_the_derivatives_of_a_module_agree_with_finite_differences(name, role):
    torch.manual_seed(0)
    problem, _ = network_problem(MODULES[name]().double(), role)
    assert byzopt.check_derivatives(problem).worst < 1e-6


@pytest.mark.parametrize("name", MODULES)
def test_a_module_in_single_precision_learns_and_is_left_as_it_was(name):
    torch.manual_seed(0)
    module = MODULES[name]()
    module(torch.randn(5, 3, 4))
    before = copy.deepcopy(module.state_dict())
    problem, rows = network_problem(module, "y", torch.float32)
    first, again = (byzopt.solve(problem, "br-fedbi", "mean", 0, 12, 0.1) for _ in range(2))
    assert first.history[-1].lower < first.history[0].lower and first.history == again.history
    assert all(torch.equal(value, before[key]) for key, value in module.state_dict().items())
    assert first.y(rows).isfinite().all()


@pytest.mark.parametrize("name", [name for name in MODULES if "dropout" not in name])
def test_the_lower_loss_is_that_of_the_module_itself(name):
    torch.manual_seed(0)
    module, rows = MODULES[name]().double(), torch.randn(5, 3, 4, dtype=torch.float64)

    def loss(x, y, batch):
        return (y(rows) - x).square().mean()

    problem = byzopt.torch.Problem(loss, loss, torch.ones(()), module, [([0], [0])])
    found = byzopt.solve(problem, "br-fedbi", "mean", 0, 1, 0.1).history[0].lower
    # A spectral norm iterates in each call, until it has settled.
    expected = [loss(1, module, 0).item() for _ in range(15 if "spectral" in name else 1)][-1]
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", ["old weight norm", "pruned"])
def test_a_weight_that_a_hook_computes_is_current_before_the_first_call(name):
    def loss(x, y, batch):
        return (y.weight - x).square().sum()

    problem = byzopt.torch.Problem(loss, loss, torch.ones(()), MODULES[name](), [([0], [0])])
    learnt = byzopt.solve(problem, "br-fedbi", "mean", 0, 200, (0, 0.1, 0)).y
    expected = getattr(learnt, "weight_mask", torch.ones(4, 4))
    assert torch.allclose(learnt.weight, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["spectral norm", "old spectral norm"])
def test_a_spectral_norm_follows_its_weight(name):
    torch.manual_seed(0)
    target = torch.diag(torch.tensor([1, 0.5, 0.2, 0.1]))

    def loss(x, y, rows):
        return x * (y(rows) - y.bias - target).square().sum()

    clients = [([torch.eye(4)], [torch.eye(4)])]
    problem = byzopt.torch.Problem(loss, loss, torch.ones(()), MODULES[name](), clients)
    learnt = byzopt.solve(problem, "br-fedbi", "mean", 0, 300, (0, 0.02, 0)).y.eval()
    assert torch.allclose(learnt(torch.eye(4)) - learnt.bias, target, atol=0.01)


def regression(model, inside=contextlib.nullcontext, dtype=torch.float32):
    """Its solution is the weight (3, -2) and the bias 0."""
    rows = torch.randn(64, 2, generator=torch.Generator().manual_seed(0))
    batches = [(rows.to(dtype), rows @ torch.tensor([[3.0], [-2.0]]))]

    def loss(x, y, batch):
        with inside():
            return (y(batch[0]).float() - batch[1]).square().mean()

    return byzopt.torch.Problem(loss, loss, torch.zeros(()), model, [(batches, batches)] * 2)


MODES = {
    "nothing": contextlib.nullcontext,
    "autocast": lambda: torch.autocast("cpu"),
    "cached autocast": lambda: torch.autocast("cpu", cache_enabled=True),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "cached parametrizations": utils.parametrize.cached,
}


@pytest.mark.parametrize("inside", ["nothing", "cached autocast", "cached parametrizations"])
@pytest.mark.parametrize("around", MODES)
def test_a_regression_is_solved_in_every_mode(around, inside):
    torch.manual_seed(0)
    model = nn.Linear(2, 1)
    utils.parametrize.register_parametrization(model, "bias", nn.Tanh())
    problem = regression(model, MODES[inside])
    with MODES[around]():
        result = byzopt.solve(problem, "br-fedbi", "mean", 0, 60, 0.1)
        learnt = result.y
    assert result.history[-1].lower < 1e-3
    assert learnt.weight[0].tolist() == pytest.approx([3, -2], abs=0.02)
    learnt(torch.ones(2, requires_grad=True)).backward()


def test_a_problem_can_be_made_in_inference_mode():
    batches = [torch.tensor([[1.0], [-1.0]])]

    def loss(x, y, rows):
        return (y(rows) - x * rows).square().mean()

    with torch.inference_mode():
        model = nn.Sequential(nn.BatchNorm1d(1, eps=1e-9))
        problem = byzopt.torch.Problem(loss, loss, torch.tensor(3.0), model, [(batches, batches)])
        result = byzopt.solve(problem, "br-fedbi", "mean", 0, 60, (0, 0.1, 0.1))
    assert result.y[0].weight.item() == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_module_in_half_precision_is_solved_and_stays_so(dtype):
    problem = regression(nn.Linear(2, 1).to(dtype), dtype=dtype)
    weight = byzopt.solve(problem, "br-fedbi", "mean", 0, 60, 0.1).y.weight
    assert weight.dtype == dtype and weight[0].tolist() == pytest.approx([3, -2], abs=0.02)


@pytest.mark.parametrize(
    "name", ["encoder", "weight norm", "gru", "lstm", "batch norm", "layer norm"]
)
def test_a_run_under_autocast_stays_near_one_in_single_precision(name, monkeypatch):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        # On such a processor PyTorch's LSTM fails under autocast, with or without byzopt.
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    torch.manual_seed(0)
    problem, _ = network_problem(MODULES[name](), "y", torch.float32)
    plain = byzopt.solve(problem, "br-fedbi", "mean", 0, 10, 0.1)
    with torch.autocast("cpu"):
        mixed = byzopt.solve(problem, "br-fedbi", "mean", 0, 10, 0.1)
    assert mixed.history[-1].lower == pytest.approx(plain.history[-1].lower, rel=0.02)
    assert torch.allclose(mixed.x, plain.x, atol=0.01)


def test_a_lazy_module_is_refused_until_it_has_been_called():
    with pytest.raises(ValueError, match="y is a lazy module"):
        regression(nn.LazyLinear(1))


def test_a_loss_that_changes_its_argument_gets_a_warning():
    def loss(x, y, batch):
        with torch.no_grad():
            y.clamp_(max=0.5)
        return (y - x).square()

    problem = byzopt.torch.Problem(loss, loss, torch.ones(()), torch.zeros(()), [([0], [0])])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        byzopt.solve(problem, "br-fedbi", "mean", 0, 2, (0, 0.1, 0))
    with pytest.warns(UserWarning, match="(lower|upper) changes y in place"):
        byzopt.solve(problem, "br-fedbi", "mean", 0, 20, (0, 0.1, 0))
