"""An operation without a second derivative is named, and never taken for a constant."""

import pytest

import byzopt

torch = pytest.importorskip("torch")
Function = torch.autograd.Function


def exponential(name, slope, decorate=lambda backward: backward):
    """exp as a custom function, whose backward is `slope(gradient, input, output, copy)`."""

    def forward(ctx, value):
        output = value.exp()
        ctx.save_for_backward(value, output)
        ctx.copy = output.clone()
        return output

    def backward(ctx, gradient):
        return slope(gradient, *ctx.saved_tensors, ctx.copy)

    methods = {"forward": staticmethod(forward), "backward": staticmethod(decorate(backward))}
    return type(name, (Function,), methods).apply


def through_numpy(gradient, value, output, copy):
    return torch.from_numpy(gradient.detach().numpy() * copy.numpy())


once = torch.autograd.function.once_differentiable
RIGHT = exponential("Right", lambda gradient, value, output, copy: gradient * output)
WRONG = {
    "Once": exponential("Once", lambda gradient, value, output, copy: gradient * output, once),
    "Outside": exponential("Outside", through_numpy),
    "Saved": exponential("Saved", lambda gradient, value, output, copy: gradient * copy),
    "Half": exponential(
        "Half", lambda gradient, value, output, copy: gradient * (copy * output).sqrt()
    ),
}
LOSSES = {
    "whole": lambda exp, x, y: (exp(y - x) - y).sum(),
    "beside a penalty": lambda exp, x, y: (exp(y) - x * y + y * y).sum(),
    "a small part": lambda exp, x, y: (1e-4 * exp(y) ** 2 + (y - x) ** 2).sum(),
    "later": lambda exp, x, y: ((y - x) ** 2 + (exp(y) if y[0] > 0.5 else 0)).sum(),
}


def solve(lower, solver="br-fedbi", dtype=torch.float32, rounds=20, step=0.1):
    def upper(x, y, batch):
        return (y - 1).square().sum()

    x, y = torch.full((3,), 2.0, dtype=dtype), torch.zeros(3, dtype=dtype)
    problem = byzopt.torch.Problem(upper, lambda x, y, batch: lower(x, y), x, y, [([0], [0])])
    return byzopt.solve(problem, solver, "mean", 0, rounds, step)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", WRONG)
def test_a_backward_that_leaves_the_graph_is_named(name, loss, dtype):
    with pytest.raises(RuntimeError, match=f"twice.*`{name}`.*once_differentiable"):
        solve(lambda x, y: LOSSES[loss](WRONG[name], x, y), dtype=dtype)


@pytest.mark.parametrize("solver", ["bilantine", "afl", "adbo", "prometheus"])
def test_it_is_named_under_other_solvers(solver):
    with pytest.raises(RuntimeError, match="`Once`"):
        solve(lambda x, y: LOSSES["whole"](WRONG["Once"], x, y), solver)


def test_it_is_named_in_half_precision():
    with pytest.raises(RuntimeError, match="`Once`"):
        solve(lambda x, y: LOSSES["whole"](WRONG["Once"], x, y), dtype=torch.bfloat16)


def test_it_is_named_when_its_second_derivative_vanishes_at_the_start():
    class Cube(Function):
        @staticmethod
        def forward(ctx, value):
            ctx.slope = 3 * value**2
            return value**3

        @staticmethod
        def backward(ctx, gradient):
            return gradient * ctx.slope

    with pytest.raises(RuntimeError, match="`Cube`"):
        solve(lambda x, y: (Cube.apply(y) + (y - x) ** 2).sum())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_backward_that_stays_in_the_graph_gives_the_run_of_the_built_in(loss, dtype):
    own, built_in = (
        solve(lambda x, y, exp=exp: LOSSES[loss](exp, x, y), dtype=dtype)
        for exp in (RIGHT, torch.exp)
    )
    assert torch.allclose(own.x, built_in.x) and own.x[0] != 2


@pytest.mark.parametrize("name", WRONG)
def test_a_function_of_x_alone_needs_one_derivative(name):
    own, built_in = (
        solve(lambda x, y, exp=exp: (y - exp(x / 2)).square().sum())
        for exp in (WRONG[name], torch.exp)
    )
    assert torch.allclose(own.x, built_in.x) and own.x[0] != 2


def test_a_straight_through_estimator_keeps_its_meaning():
    class Round(Function):
        @staticmethod
        def forward(ctx, value):
            ctx.inside = value.abs() < 20
            return value.round()

        @staticmethod
        def backward(ctx, gradient):
            return gradient * ctx.inside

    def plain(value):
        return torch.where(value.abs() < 20, value - value.detach(), 0) + value.round().detach()

    own, built_in = (
        solve(lambda x, y, round=round: (RIGHT(round(50 * y) / 50) - x * y).sum())
        for round in (Round.apply, plain)
    )
    assert torch.allclose(own.x, built_in.x) and own.x[0] != 2


def test_a_detach_before_a_right_function_is_not_held_against_it():
    own, built_in = (
        solve(lambda x, y, exp=exp: (exp(y - y.detach() / 2) - x * y).sum())
        for exp in (RIGHT, torch.exp)
    )
    assert torch.allclose(own.x, built_in.x) and own.x[0] != 2


def test_a_built_in_without_a_second_derivative_is_named():
    def lower(x, y):
        return torch.nn.functional.multi_margin_loss(y - x, torch.tensor(0)) + y.square().sum()

    with pytest.raises(
        RuntimeError, match="lower cannot be differentiated twice.*multi_margin_loss"
    ):
        solve(lower)
