"""Entries of x that belong to one client, such as the weights of its samples."""

import warnings

import numpy as np
import pytest

import byzopt

CLIENTS, ROWS = 9, 4
OWNERS = np.repeat(np.arange(CLIENTS), ROWS)
IS_WRONG = np.arange(CLIENTS * ROWS) % ROWS == 0


class Weighted:
    """y is the mean of samples with the weights exp(x), and should be 1. A client's first is 5."""

    def __init__(self, client, decay):
        self.own, self.decay = np.flatnonzero(OWNERS == client), decay
        self.samples = np.where(IS_WRONG[self.own], 5, 1) + 0.01 * client

    def lower(self, x, y, batch, want, direction):
        weights, misses, cross = np.exp(x[self.own]) / ROWS, y - self.samples, np.zeros_like(x)
        cross[self.own] = weights * misses * direction
        products = {"hessian_product": weights.sum() * direction, "cross_product": cross}
        return {"loss": weights @ misses**2 / 2, "gradient": weights @ misses, **products}

    def upper(self, x, y, batch, want):
        loss = (y - 1) ** 2 / 2 + self.decay * x @ x / 2
        return {"loss": loss, "gradient_x": self.decay * x, "gradient_y": y - 1}


def solve(rule, solver="br-fedbim", rounds=60, decay=0.0, **options):
    oracles = [Weighted(client, decay) for client in range(CLIENTS)]
    problem = byzopt.Problem(np.full(OWNERS.size, 0.1), 2.0, oracles)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        x = byzopt.solve(problem, solver, rule, 3, rounds, (1, 0.2, 0.2), **options).x
    assert all(one.filename == __file__ for one in caught)
    return x, [str(one.message) for one in caught]


def ranks_rightly(x):
    honest = OWNERS < CLIENTS - 3
    return x[honest & IS_WRONG].max() < x[honest & ~IS_WRONG].min()


@pytest.mark.parametrize("decay", [0.0, 0.01])
@pytest.mark.parametrize("rounds", [3, 120])
@pytest.mark.parametrize("solver", ["br-fedbim", "br-fedbip", "fednest", "afbo"])
def test_a_rule_that_freezes_them_gets_one_warning(solver, rounds, decay):
    x, (warning,) = solve("cwtm", solver, rounds, decay)
    assert np.ptp(x) < 1e-12 and "`cwtm` would freeze x" in warning and "owners=" in warning


def test_a_run_that_is_stopped_gets_it_too():
    def callback(now):
        if now.rounds == 5:
            raise StopIteration

    assert len(solve("cwmed", callback=callback)[1]) == 1


@pytest.mark.parametrize("rule", ["mean", "gm"])
def test_a_rule_that_moves_them_gets_none(rule):
    x, warned = solve(rule)
    assert ranks_rightly(x) and not warned


def test_a_rule_that_lets_attackers_reverse_them_gets_one():
    x, (warning,) = solve("gm", attack="bit-flip")
    assert not ranks_rightly(x) and "lets attackers reverse" in warning


@pytest.mark.parametrize("attack", ["none", "bit-flip", "far", "non-finite"])
@pytest.mark.parametrize("rule", ["cwtm", "gm"])
def test_with_owners_the_wrong_samples_are_the_lightest(rule, attack):
    x, warned = solve(rule, attack=attack, owners=OWNERS)
    assert ranks_rightly(x) and not warned


def test_an_entry_without_an_owner_is_left_to_the_rule():
    x, _ = solve("cwtm", owners=np.where(IS_WRONG, OWNERS, -1))
    assert (x[IS_WRONG] < 0).all() and (x[~IS_WRONG] == 0.1).all()


@pytest.mark.parametrize(
    ("owners", "error", "words"),
    [
        (OWNERS[1:], ValueError, "one for each entry of x"),
        (OWNERS + 1, ValueError, "no client 9"),
        (OWNERS - 2, ValueError, "or -1, not -2"),
        (OWNERS % 6, ValueError, "twice f"),
        (OWNERS / 1, TypeError, "not float64"),
    ],
)
def test_bad_owners_are_refused(owners, error, words):
    with pytest.raises(error, match=words):
        solve("cwtm", owners=owners)
