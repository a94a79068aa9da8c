"""Certified plans, and estimates at a point."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

import byzopt

N, F = 25, 7
SHIFT = math.sqrt(F / (N - 2 * F))


class Symmetric:
    """A client of the symmetric instance: g = (x + y)²/2 − ty and f = (x − y)²/4 − tx."""

    def __init__(self, t, sigma):
        self.t, self.sigma = t, sigma

    def lower(self, x, y, batch, want, direction):
        noise = self.sigma * np.random.default_rng(batch.key).normal(size=batch.size).mean()
        products = {"hessian_product": direction, "cross_product": direction}
        return {"loss": 0, "gradient": x + y - self.t + noise, **products}

    def upper(self, x, y, batch, want):
        return {"loss": 0, "gradient_x": (x - y) / 2 - self.t, "gradient_y": (y - x) / 2}


def problem(sigma=0.0):
    signs = [1] * F + [0] * (N - 2 * F) + [-1] * F
    return byzopt.Problem(3.0, 0.0, [Symmetric(e * SHIFT * (N - F) / F, sigma) for e in signs])


def error(x):
    return (2 * float(x) - 2 * SHIFT) ** 2


CONSTANTS = byzopt.Constants(
    mu=1,
    L=1,
    L_xy=1,
    M_x=0.5,
    M_z=0.5,
    L_y=1,
    L_z=1,
    L_phi=2,
    zeta=(1, 1, 0),
    gap=error(3) / 4,
    a0=3 - SHIFT,
    b0=3 - SHIFT / 2,
    ell=1,
)


@pytest.mark.parametrize(
    "settings", [(0.25, 1, 1), {"x": 0.25, "y": 1, "z": 1}, {"step": [0.25, 1, 1], "seed": 3}]
)
def test_a_bound_has_its_known_value(settings):
    found = byzopt.bound(CONSTANTS, "cwtm", N, F, settings, 600)
    assert (found.total, found.floor) == pytest.approx((6.4839, 5.0909), abs=5e-5)


@pytest.mark.parametrize("solver", ["br-fedbi", "br-fedbim", "br-fedbip(p=0.9)"])
def test_a_plan_goes_into_solve_and_holds(solver):
    settings, bound = byzopt.plan(CONSTANTS, "cwtm", N, F, 100, solver=solver, batch=2)
    errors = [error(3)]
    result = byzopt.solve(
        problem(), **settings, attack="protocol", callback=lambda r: errors.append(error(r.x))
    )
    assert result.rounds == 100
    assert 4 * SHIFT**2 < np.mean(errors[:100]) < bound.total
    assert byzopt.bound(CONSTANTS, "cwtm", N, F, settings, 100) == bound
    assert byzopt.bound(CONSTANTS, "cwtm", N, F, settings, 200).total < bound.total
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_the_residual_bound_is_attained_where_the_run_rests():
    result = byzopt.solve(problem(), "br-fedbi", "cwtm", F, 100, (0.25, 1, 1), attack="protocol")
    assert byzopt.residual_bound(CONSTANTS, "cwtm", N, F, 0) == pytest.approx(error(result.x))
    moving = byzopt.residual_bound(CONSTANTS, "cwtm", N, F, (1, 2, 3))
    assert moving == pytest.approx((6 + 2 * SHIFT) ** 2)


def test_the_papers_assumptions_bring_a_radius_that_the_settings_must_have():
    constants = byzopt.Constants.from_assumptions(1.5, 3, 2, 1.125, 0.5, 2, 4, gap=1, a0=2, b0=3)
    assert (constants.L_phi, constants.sigma) == (pytest.approx(17.5), (5, 4, 5))
    assert (constants.gap, constants.a0, constants.b0) == (1, 2, 3)
    settings, _ = byzopt.plan(constants, "gm", N, F, 10)
    assert settings.radius == settings["radius"] == 0.75
    with pytest.raises(ValueError, match="the settings have the radius inf"):
        byzopt.bound(constants, "gm", N, F, settings.step, 10)


@pytest.mark.parametrize(
    ("settings", "kind", "cause"),
    [
        (1.0, ValueError, "the step of x must be below 0.309017"),
        (lambda round: 0.1, TypeError, "schedule"),
        ({"step": 0.1, "solver": "afbo"}, ValueError, "no theorem covers `afbo`"),
        ({"step": 0.1, "timing": byzopt.Timing(median=1)}, ValueError, "must answer"),
        ({"step": 0.1, "rule": "gm"}, ValueError, "rule='gm'"),
        ({"step": 0.1, "f": 6}, ValueError, "f=6"),
        ({"step": 0.1, "owners": [0]}, TypeError, "no setting 'owners'"),
        ({"solver": "br-fedbi"}, TypeError, "no step"),
        ("fast", TypeError, "step must be a number"),
    ],
)
def test_settings_outside_the_theorems_are_refused(settings, kind, cause):
    with pytest.raises(kind, match=cause):
        byzopt.bound(CONSTANTS, "cwtm", N, F, settings, 10)


@pytest.mark.parametrize(
    ("changes", "kind", "cause"),
    [
        ({"rule": "mean"}, ValueError, "not robust"),
        ({"rule": np.mean}, TypeError, "rule must be a name"),
        ({"rounds": 0}, ValueError, "at least 1"),
        ({"n": 2.5}, TypeError, "n must be an integer"),
        ({"constants": {}}, TypeError, "byzopt.Constants"),
        ({"constants": replace(CONSTANTS, gap=math.nan)}, ValueError, "gap must be finite"),
        ({"constants": replace(CONSTANTS, mu=None)}, TypeError, "mu must be a number"),
        ({"constants": replace(CONSTANTS, zeta=(1, 1))}, TypeError, "zeta must be"),
    ],
)
def test_a_plan_names_its_bad_argument(changes, kind, cause):
    given = {"constants": CONSTANTS, "rule": "cwtm", "n": N, "f": F, "rounds": 10}
    with pytest.raises(kind, match=cause):
        byzopt.plan(**given | changes)


def test_estimates_at_the_start_and_at_a_result():
    honest = range(N - F)
    start = byzopt.estimate(problem(), clients=honest, draws=2)
    assert start.zeta + start.noise == pytest.approx((1, 1, 0, 0, 0, 0))
    assert start.residual == pytest.approx((1.5 - SHIFT, 3 - SHIFT, 1.5))
    result = byzopt.solve(problem(), "br-fedbi", "cwtm", F, 100, (0.25, 1, 1), attack="protocol")
    end = byzopt.estimate(problem(), result, clients=honest, draws=2)
    assert end.residual == pytest.approx((SHIFT, SHIFT, 0), abs=1e-9)


def test_noise_is_taken_out_of_the_estimate_of_zeta():
    # Left in, it would raise ζ_y from 1 to 1.4.
    found = [
        byzopt.estimate(problem(4.0), clients=range(N - F), batch=4, draws=4, seed=seed)
        for seed in range(60)
    ]
    assert np.mean([one.zeta[1] ** 2 for one in found]) == pytest.approx(1, abs=0.25)
    assert np.mean([one.noise[1] for one in found]) == pytest.approx(2, abs=0.1)


def test_estimates_of_a_torch_problem():
    torch = pytest.importorskip("torch")
    clients = [([torch.tensor(mean)], [torch.tensor(0.0)]) for mean in (1.0, 5.0)]
    own = byzopt.torch.Problem(
        lambda x, y, batch: (x * y).sum(),
        lambda x, y, batch: ((y - batch) ** 2).sum() / 2,
        torch.ones(1),
        torch.zeros(1),
        clients,
    )
    found = byzopt.estimate(own, draws=2)
    assert (found.zeta, found.residual) == ((0, 2, 0), (0, 3, 1))


@pytest.mark.parametrize(
    ("arguments", "kind", "cause"),
    [
        ({"at": 3.0}, TypeError, "byzopt.Result"),
        ({"clients": [0, N]}, ValueError, "no client 25"),
        ({"clients": [1, 1]}, ValueError, "twice"),
        ({"clients": []}, ValueError, "at least one client"),
        ({"draws": 1}, ValueError, "at least 2"),
    ],
)
def test_an_estimate_names_its_bad_argument(arguments, kind, cause):
    with pytest.raises(kind, match=cause):
        byzopt.estimate(problem(), **arguments)
