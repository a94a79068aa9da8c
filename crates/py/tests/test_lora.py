"""LoRA adapters in memory, against NumPy's products and SVD."""

import numpy as np
import pytest

import byzopt

A, B = "layer.lora_A.default.weight", "layer.lora_B.default.weight"


def adapters(ranks, outputs, inputs, dtype=np.float64):
    """Factors in bases of their own, whose products are near a shared one."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(outputs, 3)) @ rng.normal(size=(3, inputs))
    made = []
    for rank in ranks:
        u, s, vt = np.linalg.svd(shared + 0.3 * rng.normal(size=shared.shape), full_matrices=False)
        basis = np.linalg.qr(rng.normal(size=(rank, rank)))[0]
        factors = {A: basis.T @ vt[:rank], B: u[:, :rank] * s[:rank] @ basis}
        made.append({key: own.astype(dtype) for key, own in factors.items()})
    return made


def product(adapter):
    a, b = np.float64(adapter[A]), np.float64(adapter[B])
    return b.reshape(len(b), -1) @ a.reshape(len(a), -1)


@pytest.mark.parametrize("shape", [(20, 33), (300, 9), (9, 4100), (270, 400)])
@pytest.mark.parametrize("rule", ["cwtm", "nnm+gm"])
def test_the_result_is_the_best_cut_of_the_aggregated_products(shape, rule):
    updates = adapters([4, 8, 4, 6, 8, 6, 6], *shape)
    updates[2][B] *= -50
    products = np.array([product(own) for own in updates])
    whole = byzopt.aggregate(products, rule, 2, explain=True)
    result = byzopt.aggregate(updates, rule, 2, lora=True, explain=True)
    assert list(result.value) == [A, B] and result.value[A].shape == (6, shape[1])

    energies = np.linalg.svd(whole.value, compute_uv=False) ** 2
    lost = np.sum((whole.value - product(result.value)) ** 2) / energies.sum()
    assert result.lost_energy == pytest.approx(lost, rel=1e-6)
    assert lost == pytest.approx(energies[6:].sum() / energies.sum(), abs=1e-5)
    assert result.kappa == whole.kappa and "before that cut" in result.notes[0]
    assert result.distances == pytest.approx(whole.distances)
    ratio = byzopt.certify(products, rule, 2).ratio
    assert byzopt.certify(updates, rule, 2, lora=True).ratio == pytest.approx(ratio)


def test_factors_alone_miss_what_products_find_and_warn():
    updates = adapters([4] * 7, 20, 30)
    mean = np.mean([product(own) for own in updates], axis=0)
    with pytest.warns(byzopt.AggregationWarning, match="lora=True"):
        by_factors = byzopt.aggregate(updates, "mean", 0)
    by_products = byzopt.aggregate(updates, "mean", 0, lora=True)
    errors = [np.linalg.norm(product(own) - mean) for own in (by_products, by_factors)]
    assert errors[0] < 0.05 * np.linalg.norm(mean) < 0.1 * errors[1]


def test_convolutions_other_entries_and_half_precision_keep_their_form():
    updates = adapters([3] * 5, 8, 36, np.float16)
    for k, own in enumerate(updates):
        own |= {A: own[A].reshape(3, 4, 3, 3), B: own[B].reshape(8, 3, 1, 1)}
        own |= {"head": np.float32([k]), "steps": k}
    result = byzopt.aggregate(updates, "krum", 1, lora=True)
    assert (result[A].shape, result[B].shape) == ((3, 4, 3, 3), (8, 3, 1, 1))
    assert result[A].dtype == np.float16 and result["steps"] == 2
    np.testing.assert_allclose(product(result), product(updates[int(result["head"][0])]), atol=0.02)


@pytest.mark.parametrize("scale", [0, 1e-150, 1e150])
def test_any_scale_and_a_rank_beyond_the_layer_give_finite_factors(scale):
    rng = np.random.default_rng(0)
    own = {A: rng.normal(size=(8, 5)) * (scale or 1), B: rng.normal(size=(2, 8)) * scale}
    result = byzopt.aggregate([own] * 3, "cwtm", 1, lora=True, details=True)
    assert result.value[A].shape == (8, 5) and result.value[A].any()
    np.testing.assert_allclose(product(result.value), product(own), rtol=1e-9)
    assert result.lost_energy < 1e-12
