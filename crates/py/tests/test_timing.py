"""The asynchronous solvers, their baselines and virtual time."""

import pytest
from scalar import Scalar, solve

from byzopt import Timing

STEP = (0.05, 0.05, 0.3)


@pytest.mark.parametrize(
    ("solver", "slopes", "best", "tolerance"),
    [
        ("afbo(terms=10,local=2)", (1, 3), 2, 1e-3),
        ("afl", (2, 2), 2, 1e-3),
        ("adbo", (1, 3), 2, 0.3),
        ("sdbo", (1, 3), 2, 0.3),
        # Each agent has its own y = x/a, so the best x is Σ(1/a) / Σ(1/a²).
        ("prometheus(terms=30)", (1, 3), 1.2, 1e-3),
    ],
)
def test_each_solver_converges_under_delays(solver, slopes, best, tolerance):
    oracles, timing = list(map(Scalar, slopes)), Timing(stragglers=1, outer_staleness=2)
    result = solve(oracles, solver=solver, rounds=800, step=STEP, timing=timing)
    assert result.x == pytest.approx(best, abs=tolerance)


def test_afbo_without_delays_is_its_synchronous_form():
    afbo, bilantine = (solve(solver=name, rounds=20, step=STEP) for name in ("afbo", "bilantine"))
    assert afbo.x == pytest.approx(bilantine.x) and afbo.history[-1].virtual_time == 0


def test_a_synchronous_solver_waits_for_the_straggler():
    result = solve(rounds=3, timing=Timing(median=2, sigma=0, stragglers=1, slowdown=7))
    assert [record.virtual_time for record in result.history] == [14, 28, 42]
    assert result.x == solve(rounds=3).x


@pytest.mark.parametrize(
    "change",
    [
        {"sigma": 0.5},
        {"compute": 1},
        {"inner": False},
        {"outer_staleness": 0},
        {"inner_staleness": 0},
        {"quorum": 2},
        {"local_steps": [1, 3]},
    ],
    ids=str,
)
def test_every_field_reaches_the_solver(change):
    def run(**fields):
        timing = Timing(stragglers=1, **fields)
        return solve(solver="afbo(step=0.1)", rounds=20, step=STEP, timing=timing).y

    assert run() == run() != run(**change)


def test_afbo_withstands_stragglers_and_attackers_with_a_robust_rule():
    timing = Timing(stragglers=2, outer_staleness=2)
    settings = {"solver": "afbo", "f": 1, "attack": "far", "step": STEP, "timing": timing}
    robust = solve([Scalar(2)] * 5, rule="nnm+cwtm", rounds=600, **settings)
    assert robust.x == pytest.approx(2, abs=0.01)
    assert abs(solve([Scalar(2)] * 5, rule="mean", rounds=20, **settings).x) > 1e3
