"""The tolerance for a sample, against exact arithmetic."""

import random
from fractions import Fraction
from math import comb

import pytest

import byzopt


def exact(n, f, sample, rounds, risk):
    def tail(t):
        ways = sum(comb(f, k) * comb(n - f, sample - k) for k in range(t + 1, sample + 1))
        return Fraction(ways, comb(n, sample))

    return next(t for t in range(sample + 1) if rounds * tail(t) <= Fraction(risk))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ((1000, 100, 100, 1000, 1e-3), 25),
        ((1000, 100, 50, 1000, 1e-3), 17),
        ((10000, 500, 100, 10000, 1e-6), 23),
        ((100, 20, 50, 1000, 1e-3), 19),
        ((100, 20, 100, 1, 0.5), 20),
        ((100, 0, 1, 10**9, 1e-300), 0),
    ],
)
def test_known_values(case, expected):
    assert byzopt.sample_tolerance(*case) == exact(*case) == expected


def test_it_is_exact_or_refuses_half_of_the_sample():
    draw, refused = random.Random(0), 0
    for _ in range(300):
        n = draw.choice([5, 30, 200, 10**6])
        f, sample = draw.randint(0, n // 4), draw.randint(1, min(n, 80))
        case = n, f, sample, draw.randint(1, 1000), 10 ** draw.uniform(-9, -0.1)
        if 2 * (expected := exact(*case)) < sample:
            assert byzopt.sample_tolerance(*case) == expected
            continue
        refused += 1
        with pytest.raises(ValueError, match=f"may hold {expected} of"):
            byzopt.sample_tolerance(*case)
    assert 30 < refused < 270


@pytest.mark.parametrize(
    ("name", "value"),
    [("f", 101), ("f", -1), ("sample", 0), ("sample", 101), ("rounds", 0)]
    + [("risk", risk) for risk in (0, 1, float("nan"))],
)
def test_a_bad_argument_is_named(name, value):
    valid = {"n": 100, "f": 5, "sample": 50, "rounds": 9, "risk": 0.1}
    with pytest.raises(ValueError, match=f"^{name} must be"):
        byzopt.sample_tolerance(**valid | {name: value})
