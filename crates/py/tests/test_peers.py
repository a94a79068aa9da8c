"""On clean rows each rule agrees with ByzFL's or Flower's rule of the same definition."""

import inspect
import itertools

import numpy as np
import pytest

import byzopt

SIZES = [(7, 1), (11, 2), (12, 3), (25, 7)]


@pytest.fixture(scope="module")
def byzfl():
    return pytest.importorskip("byzfl")


@pytest.fixture(scope="module")
def flower():
    return pytest.importorskip("flwr.server.strategy.aggregate")


def samples(sizes, d=40):
    """Rows of unequal lengths, so that clipping and filtering have work to do."""
    for seed, (n, f) in enumerate(sizes * 3):
        draw = np.random.default_rng(seed)
        yield draw.normal(size=(n, d)) * draw.uniform(0.1, 2, size=(n, 1)), f


def assert_agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


def chain(*parts):
    def rule(rows):
        for part in parts:
            rows = part(rows)
        return rows

    return rule


TWINS = {
    "mean": lambda b, f: b.Average(),
    "cwmed": lambda b, f: b.Median(),
    "cwtm": lambda b, f: b.TrMean(f),
    "krum": lambda b, f: b.Krum(f),
    "multikrum": lambda b, f: b.MultiKrum(f),
    "meamed": lambda b, f: b.Meamed(f),
    "monna(pivot=2)": lambda b, f: b.MoNNA(f, idx=2),
    "rfa(start=zero,nu=0.1)": lambda b, f: b.GeometricMedian(),
    "cclip(radius=3,steps=2)": lambda b, f: b.CenteredClipping(L=2, tau=3.0),
    "nnm+cwtm": lambda b, f: chain(b.NNM(f), b.TrMean(f)),
    "clip+mean": lambda b, f: chain(b.Clipping(), b.Average()),
    "arc+mean": lambda b, f: chain(b.ARC(f), b.Average()),
    "arc+nnm+cwmed": lambda b, f: chain(b.ARC(f), b.NNM(f), b.Median()),
}


@pytest.mark.parametrize("rule", TWINS)
def test_byzfl_rule(byzfl, rule):
    for rows, f in samples(SIZES):
        assert_agree(byzopt.aggregate(rows, rule, f), TWINS[rule](byzfl, f)(rows.copy()))


def test_gm_is_where_byzfls_steps_end(byzfl):
    for rows, f in samples(SIZES):
        theirs = byzfl.GeometricMedian(nu=1e-12, T=500)(rows)
        np.testing.assert_allclose(byzopt.aggregate(rows, "gm", f), theirs, rtol=0, atol=1e-5)


def test_mda(byzfl):
    # Many subsets can share the least diameter. Both libraries then take the first.
    for rows, f in samples(SIZES[:3]):
        assert_agree(byzopt.aggregate(rows, "mda", f), byzfl.MDA(f)(rows))


def test_cclip_carries_its_centre_as_byzfl_does(byzfl):
    ours, theirs = byzopt.Aggregator("cclip(radius=3)", 2), byzfl.CenteredClipping(tau=3.0)
    for rows, _ in samples([(11, 2)]):
        assert_agree(ours(rows), theirs(rows))


def test_bucketing_has_byzfls_outcomes(byzfl):
    rows = 3.0 ** np.arange(5)[:, None]
    np.random.seed(0)
    theirs = {byzfl.Median()(byzfl.Bucketing(2)(rows))[0] for _ in range(400)}
    assert {byzopt.aggregate(rows, "bucket+cwmed", 1, round=k)[0] for k in range(400)} == theirs


def repaired(rule, *changes):
    """ByzFL's class, with the places where it leaves the definition put right."""
    source = inspect.getsource(rule)
    for old, new in [("max_iters=1", "max_iters=1000"), *changes]:
        assert old in source
        source = source.replace(old, new)
    names = dict(vars(inspect.getmodule(rule)))
    exec(source, names)  # noqa: S102
    return names[rule.__name__]


def test_smea_is_byzfls_with_enough_power_steps(byzfl):
    np.random.seed(0)
    for rows, f in samples([(6, 1), (5, 2)], d=3):
        assert_agree(byzopt.aggregate(rows, "smea", f), repaired(byzfl.SMEA)(f)(rows))


def test_where_smea_differs_the_definition_decides(byzfl):
    np.random.seed(0)
    differences = 0
    for rows, f in samples(SIZES[:2]):
        subsets = [rows[list(s)] for s in itertools.combinations(range(len(rows)), len(rows) - f)]
        best = min(subsets, key=lambda subset: np.linalg.eigvalsh(np.cov(subset.T))[-1])
        assert_agree(byzopt.aggregate(rows, "smea", f), best.mean(axis=0))
        differences += not np.allclose(byzfl.SMEA(f)(rows), best.mean(axis=0))
    assert differences > 0


def test_caf_is_byzfls_with_enough_power_steps_and_no_removed_rows(byzfl):
    np.random.seed(0)
    theirs = repaired(byzfl.CAF, ("tau.max()", "tau[c > 0].max()"))
    for rows, f in samples(SIZES[:3], d=3):
        np.testing.assert_allclose(byzopt.aggregate(rows, "caf", f), theirs(f)(rows), atol=1e-6)


def results(rows):
    return [([row], 1) for row in rows]


@pytest.mark.parametrize("keep", [0, 3])
def test_blanchards_krum(flower, keep):
    rule = f"multikrum(keep={keep},variant=blanchard)" if keep else "krum(variant=blanchard)"
    for rows, f in samples(SIZES):
        (theirs,) = flower.aggregate_krum(results(rows), f, keep)
        assert_agree(byzopt.aggregate(rows, rule, f), theirs)


def test_bulyan(flower):
    for rows, f in samples([(7, 1), (11, 2), (12, 2), (25, 5)]):
        (theirs,) = flower.aggregate_bulyan(results(rows), f, flower.aggregate_krum, to_keep=0)
        assert_agree(byzopt.aggregate(rows, "bulyan", f), theirs)
