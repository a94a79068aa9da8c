"""Guarantees, certificates and the falsifier."""

import itertools

import numpy as np
import pytest

import byzopt


def test_kappa():
    guarantee = byzopt.kappa("CWTM", n=25, f=7)
    assert (guarantee.rule, guarantee.guarantee) == ("cwtm", "at-most")
    assert guarantee.kappa == guarantee.lower_bound == pytest.approx(7 / 11)
    assert (byzopt.kappa("tm", 25, 7).guarantee, byzopt.kappa("tm", 25, 7).kappa) == ("none", None)
    with pytest.raises(ValueError, match="n=4.*f=2"):
        byzopt.kappa("cwtm", 4, 2)


def test_a_conditional_kappa_is_stated_but_not_promised_for_a_call():
    guarantee, rows = byzopt.kappa("monna", 5, 2), np.eye(5)
    assert (guarantee.guarantee, guarantee.kappa) == ("conditional", 8)
    assert byzopt.aggregate(rows, "monna", 2, details=True).kappa is None


@pytest.mark.parametrize("rule", byzopt.rules())
def test_every_rule_is_certified_against_its_guarantee(rule):
    rows = np.random.default_rng(2).normal(size=(11, 3))
    rows[-2:] += 30
    value = byzopt.aggregate(rows, rule, 2, seed=1, round=2)
    certificate = byzopt.certify(rows, rule, 2, seed=1, round=2)
    assert certificate.ratio == byzopt.certify(rows, lambda *_: value, 2).ratio
    guarantee = byzopt.kappa(rule, 11, 2)
    expected = (guarantee.kappa, True) if guarantee.guarantee == "at-most" else (None, None)
    assert (certificate.kappa, certificate.holds) == expected


def test_the_certificate_is_the_worst_subset():
    rows = np.random.default_rng(1).normal(size=(8, 3))
    value = byzopt.aggregate(rows, "krum", 2)

    def ratio(subset):
        kept = rows[list(subset)]
        return np.sum((value - kept.mean(axis=0)) ** 2) / kept.var(axis=0).sum()

    worst = max(itertools.combinations(range(8), 6), key=ratio)
    certificate = byzopt.certify([{"a": r[:1], "b": r[1:]} for r in rows], rule="krum", f=2)
    assert certificate.ratio == pytest.approx(ratio(worst))
    assert (certificate.subset, certificate.exact, certificate.holds) == (list(worst), True, True)


def test_the_certificate_keeps_the_indices_of_dropped_clients():
    with pytest.warns(byzopt.DroppedWarning, match="client 0"):
        certificate = byzopt.certify([None, None, 1, 1, -2, 20, 30, 1, -2], "mean", 4, kappa=1)
    assert certificate.dropped == [0, 1] and certificate.subset == [2, 3, 4, 7, 8]
    assert certificate.holds is False


def test_the_certificate_of_a_function():
    assert byzopt.certify([1, 1, -2, 20, 30], lambda updates, f: 20.0, 2).ratio == pytest.approx(
        200
    )
    assert byzopt.certify([1, 1, 5], lambda updates, f: 2.0, 1).unbounded
    with pytest.raises(ValueError, match="the output of the rule has the shape"):
        byzopt.certify(np.eye(3), lambda rows, f: rows, 1)


def mean(rows, f):
    return rows.mean(axis=0)


def test_the_falsifier_refutes_the_mean_with_a_witness():
    found = byzopt.falsify(mean, n=9, f=2, kappa=1.0)
    assert found.refuted is True and "refuted" in str(found)
    assert byzopt.certify(found.rows, mean, 2, kappa=1.0).holds is False


def test_the_falsifier_tells_a_true_kappa_from_a_false_one():
    def trimmed(rows, f):
        return np.sort(rows, axis=0)[f:-f].mean(axis=0)

    assert byzopt.falsify(trimmed, 9, 2, kappa=0.4, tries=2000).refuted is False
    assert byzopt.falsify(trimmed, 9, 2, kappa=0.3, tries=2000).refuted is True
    found = byzopt.falsify("cwtm", 9, 2, tries=2000)
    assert (found.refuted, found.kappa, found.tries) == (False, pytest.approx(0.4), 2000)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_exception_of_the_function_passes_through(error):
    def failing(rows, f):
        raise error

    with pytest.raises(type(error)) as caught:
        byzopt.falsify(failing, 5, 1)
    assert caught.value is error


def test_a_function_that_returns_no_aggregate():
    with pytest.raises(TypeError, match="not None"):
        byzopt.falsify(lambda rows, f: None, 5, 1)
    with pytest.raises(ValueError, match="values for rows of length"):
        byzopt.falsify(lambda rows, f: rows, 5, 1)
    assert byzopt.falsify(lambda rows, f: rows[0] * np.nan, 5, 1, kappa=1e9).refuted
