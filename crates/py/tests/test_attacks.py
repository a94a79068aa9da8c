"""The attacks, against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import byzopt

HONEST = np.random.default_rng(0).normal(size=(7, 6))
MEAN, STD = HONEST.mean(axis=0), HONEST.std(axis=0, ddof=1)


@pytest.mark.parametrize(
    ("attack", "expected"),
    [
        ("alie", MEAN + 1.5 * STD),
        ("ipm(eta=11)", -10 * MEAN),
        ("bit-flip", -MEAN),
        ("mimic(client=3)", HONEST[3]),
        ("far(bias=50)", MEAN + 50),
        ("gaussian(mean=2,std=0)", np.full(6, 2)),
        ("non-finite(value=-inf)", np.full(6, -np.inf)),
    ],
)
def test_formulas(attack, expected):
    assert_allclose(byzopt.attack(HONEST, attack, f=2), [expected] * 2)


@pytest.mark.parametrize("attack", sorted(set(byzopt.attacks()) - {"protocol", "negate"}))
def test_attackers_send_the_kind_of_the_honest(attack):
    rows = HONEST.astype(np.float32)
    honest = [{"a": row[:4].reshape(2, 2), "b": row[4:], "n": 3} for row in rows]
    forged = byzopt.attack(honest, attack, 2, rule="krum")
    for update, row in zip(forged, byzopt.attack(rows, attack, 2, rule="krum"), strict=True):
        assert (update["a"].shape, update["a"].dtype, update["n"]) == ((2, 2), np.float32, 3)
        assert_array_equal(np.append(update["a"], update["b"]), row)


def test_a_search_does_more_harm_than_the_default():
    def error(attack):
        forged = byzopt.attack(HONEST, attack, 3, rule="nnm+cwtm")
        return np.linalg.norm(byzopt.aggregate([*HONEST, *forged], "nnm+cwtm", 3) - MEAN)

    assert error("ipm(eta=search)") > error("ipm")


def test_noise_follows_the_seed_and_the_round():
    def noise(**when):
        return byzopt.attack(HONEST, "noise", 1, **when)[0].tobytes()

    assert len({noise(), noise(), noise(seed=1), noise(round=1)}) == 3


@pytest.mark.parametrize(
    ("honest", "attack", "words"),
    [
        (HONEST, "alei", "alie"),
        (HONEST, "negate", "own problem"),
        (HONEST, "alie(eta=search)", "needs the rule"),
        ([[1.0], [np.nan]], "alie", "row 1"),
        ([[1.0], [1.0], [1.0, 2.0]], "alie", "client 2 has the shape"),
    ],
)
def test_bad_input_names_its_cause(honest, attack, words):
    with pytest.raises(ValueError, match=words):
        byzopt.attack(honest, attack, 1)
