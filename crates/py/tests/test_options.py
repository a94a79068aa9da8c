"""`base`, `weights` and `explain`, and half precision, on models in memory."""

import os
import pickle
import subprocess
import sys
import textwrap
import warnings

import numpy as np
import pytest

import byzopt


def models(n=7, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    shapes = {"a": (4, 5), "b": (30,)}
    return [{k: rng.normal(size=s).astype(dtype) for k, s in shapes.items()} for _ in range(n)]


def flat(model):
    return np.concatenate([np.ravel(model[key]) for key in sorted(model)]).astype(np.float64)


def shifted(model, shift):
    return {key: value + shift for key, value in model.items()}


@pytest.mark.parametrize("rule", ["clip+cwtm", "arc+gm", "cclip(radius=1)", "nnm+cwtm", "rfa"])
@pytest.mark.parametrize("explain", [False, True])
def test_a_base_gives_the_rule_the_differences(rule, explain):
    *differences, base = models(8, np.float64)
    base = shifted(base, 100)
    updates = [{key: base[key] + own[key] for key in base} for own in differences]
    result = byzopt.aggregate(updates, rule, 2, base=base, explain=explain, details=True)
    expected = flat(base) + byzopt.aggregate([flat(own) for own in differences], rule, 2)
    np.testing.assert_allclose(flat(result.value), expected, atol=1e-9)
    assert byzopt.certify(updates, rule, 2, base=base).holds is not False


def test_a_far_base_costs_no_digits_where_the_rule_does_not_need_it():
    updates = models()
    result = byzopt.aggregate(updates, "krum", 2, base=shifted(updates[0], 1e9))
    assert any(np.array_equal(flat(result), flat(own)) for own in updates)


def test_a_base_sets_the_standard_and_fills_what_is_skipped():
    updates, base = models(5), models(1, np.float16, seed=1)[0] | {"head": np.ones(3), "note": "x"}
    updates[0]["head"] = "anything"
    result = byzopt.aggregate(updates, "cwmed", 1, base=base, entries={"[hn]*": "skip"})
    assert list(result) == list(base) and result["a"].dtype == np.float16
    assert result["note"] == "x" and np.array_equal(result["head"], base["head"])
    assert not np.shares_memory(result["head"], base["head"])
    with pytest.raises(TypeError, match="not both"):
        byzopt.aggregate(updates, "cwmed", 1, base=base, like=updates[1])


def test_what_most_clients_lack_of_the_base_stays_as_it_was():
    updates, base = models(5), models(1)[0] | {"frozen": {"ids": np.arange(3)}}
    updates[0]["frozen"] = updates[1]["frozen"] = {"ids": np.zeros(3, int)}
    del updates[4]["b"]
    with pytest.warns(UserWarning) as caught:
        result = byzopt.aggregate(updates, "cwmed", 1, base=base, details=True)
    assert result.dropped == [4] and list(result.value["frozen"]["ids"]) == [0, 1, 2]
    assert "most clients lack the name `frozen.ids`" in str(caught[1].message)
    with pytest.raises(byzopt.TooManyFaultyError):
        byzopt.aggregate(updates, "cwmed", 1, like=base)


def test_clipping_whole_models_from_zero_warns():
    centred = byzopt.Aggregator("cclip", 2)
    for aggregate in (centred, byzopt.Aggregator("arc+cwtm", 2)):
        with pytest.warns(byzopt.AggregationWarning, match="shrinks whole models"):
            aggregate(models())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        centred(models())
        byzopt.aggregate([flat(own) for own in models()], "arc+cwtm", 2)
        byzopt.aggregate(models(), "arc+cwtm", 2, base=models()[0])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_an_aggregator_carries_its_centre_whether_or_not_the_result_is_streamed(dtype):
    updates, base = models(dtype=dtype), models(1, dtype, seed=1)[0]
    rows = np.float32([flat(own) for own in updates]) - np.float32(flat(base))
    ours, twin = (byzopt.Aggregator("cclip(radius=0.5)", 2) for _ in range(2))
    for explain in (False, True, False):
        result = ours(updates, base=base, explain=explain, details=True).value
        expected = (twin(rows) + np.float32(flat(base))).astype(dtype)
        assert np.array_equal(flat(result), expected)
        ours = pickle.loads(pickle.dumps(ours))


def test_whole_weights_are_repeated_clients():
    updates, sizes = models(dtype=np.float64), [5, 1, 2, 2, 3, 1, 4]
    repeated = np.repeat([flat(own) for own in updates], sizes, axis=0)
    middle = np.sort(repeated, axis=0)[5:-5].mean(axis=0)
    for given in (sizes, np.array(sizes), iter(sizes), [size / 7 for size in sizes]):
        result = byzopt.aggregate(updates, "cwtm", 1, weights=given, details=True)
        np.testing.assert_allclose(flat(result.value), middle, atol=1e-13)
        assert result.kappa == pytest.approx(5 / 8)
    assert byzopt.kappa("cwtm", 7, 1, weights=sizes).kappa == pytest.approx(5 / 8)
    median = byzopt.aggregate([flat(own) for own in updates], "cwmed", 1, weights=sizes)
    assert np.array_equal(median, np.median(repeated, axis=0))


def test_weights_last_for_one_call():
    rows, aggregator = np.array([[0.0], [1.0], [5.0]]), byzopt.Aggregator("mean", 0)
    for aggregate in (aggregator, lambda rows, **more: byzopt.aggregate(rows, "mean", 0, **more)):
        assert aggregate(rows, weights=[2, 1, 1]) == pytest.approx(1.5)
        with pytest.raises(ValueError, match="2 weights for 3 clients"):
            aggregate(rows, weights=[2, 1])
        assert aggregate(rows) == 2


def test_the_certificate_and_the_falsifier_take_the_weights():
    rows, sizes = np.array([[0.0], [1.0], [1.0], [1.0], [1.0]]), [3, 2, 2, 1, 1]
    own = byzopt.certify(rows, "cwtm", 1, weights=sizes)
    assert own.holds and own.kappa == pytest.approx(1) and own.ratio == pytest.approx(3 / 4)
    plain = byzopt.certify(rows, lambda rows, f: np.ones(1), 1, weights=sizes, kappa=1 / 3)
    assert plain.holds is False and byzopt.certify(rows, "cwtm", 1).holds
    assert byzopt.falsify("cwtm", 5, 1, weights=sizes, tries=2000).refuted is False
    assert byzopt.falsify("cwtm", 5, 1, 0.95, weights=sizes).refuted


def test_a_repair_is_weighted_and_adds_the_weighted_kappa():
    sizes = [1, 1, 2, 2, 3, 3, 3]
    updates = [own | {"running_var": np.float32([0.01 * k])} for k, own in enumerate(models())]
    updates[0]["running_var"][0] = -5
    result = byzopt.aggregate(updates, "gm", 1, weights=sizes, explain=True)
    assert result.repaired == ["running_var"]
    expected = np.repeat(0.01 * np.arange(7), sizes)[3:-3].mean()
    assert result.value["running_var"] == pytest.approx(expected)
    assert result.kappa == pytest.approx(15 / 9 + 3 / 9)
    gaps = [np.linalg.norm(flat(own) - flat(result.value)) for own in updates]
    assert result.distances == pytest.approx(gaps)


def test_unusable_weights_are_refused_and_capping_helps():
    updates, sizes = models(5), [9000, 300, 200, 100, 100]
    with pytest.raises(ValueError, match="cap_weights"):
        byzopt.aggregate(updates, "cwtm", 1, weights=sizes)
    capped = byzopt.cap_weights(sizes, f=1, share=1 / 3)
    assert capped == pytest.approx([350, 300, 200, 100, 100])
    assert byzopt.aggregate(updates, "cwtm", 1, weights=capped, details=True).kappa < 1 + 1e-12
    assert byzopt.cap_weights(sizes, f=2, share=0.1) == [100] * 5
    with pytest.raises(ValueError, match="`krum` takes no weights; these do: mean, cwmed, cwtm"):
        byzopt.aggregate(updates, "cwtm", 1, weights=capped, entries={"a": "krum"})
    for wrong in (dict(enumerate(sizes)), set(sizes), "12345", [sizes], 5, [None] * 5):
        with pytest.raises(TypeError, match="a number for each client"):
            byzopt.aggregate(updates, "cwtm", 1, weights=wrong)


@pytest.mark.filterwarnings("ignore::byzopt.DroppedWarning")
@pytest.mark.parametrize("rule", byzopt.rules())
def test_explain_measures_every_client_and_changes_no_result(rule):
    updates = models(13)
    updates[3]["b"][-1], updates[7] = np.nan, {"a": updates[7]["a"]}
    result = byzopt.aggregate(updates, rule, 2, explain=True)
    assert np.array_equal(flat(result.value), flat(byzopt.aggregate(updates, rule, 2)))
    for client, own in enumerate(updates):
        if client in (3, 7):
            assert (result.distances[client], result.influence[client]) == (np.inf, 0)
        else:
            gap = np.linalg.norm(flat(own) - flat(result.value))
            assert result.distances[client] == pytest.approx(gap, abs=1e-12)
    assert sum(result.influence) == pytest.approx(1) and min(result.influence) >= 0


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("n", "f", "d"), [(3, 1, 1), (4, 0, 9), (25, 7, 2051), (70, 34, 300)])
def test_equal_values_share_their_influence_on_a_trimmed_mean(n, f, d, dtype):
    rows = np.random.default_rng(n).integers(-n, n, size=(n, d)).astype(dtype)
    # In each column, a value has the ranks from `first` to before `end` in common with its equals.
    first, end = (rows[:, None] > rows).sum(axis=1), (rows[:, None] >= rows).sum(axis=1)
    kept = (np.minimum(end, n - f) - np.maximum(first, f)).clip(0) / (end - first)
    influence = byzopt.aggregate(rows, "cwtm", f, explain=True).influence
    assert influence == pytest.approx(kept.mean(axis=1) / (n - 2 * f), rel=1e-13)


def test_influence_counts_each_rules_columns():
    updates = models()
    result = byzopt.aggregate(updates, "mean", 0, entries={"a": "krum"}, explain=True)
    picked = np.array([np.array_equal(own["a"], result.value["a"]) for own in updates])
    assert result.influence == pytest.approx((20 * picked + 30 / 7) / 50)
    counts = byzopt.aggregate(np.array([[1], [2], [9]]), "cwtm", 1, explain=True)
    assert (counts.distances, counts.influence) == ([1, 0, 7], [0, 1, 0])


@pytest.mark.parametrize("rule", ["cwtm", "nnm+cwtm", "gm", "krum"])
@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_gives_the_rounded_result_of_f32(name, rule):
    torch, _ = pytest.importorskip("torch"), pytest.importorskip("ml_dtypes")
    halves = torch.randn(9, 300, 150, generator=torch.manual_seed(0)).to(getattr(torch, name))
    expected = byzopt.aggregate(halves.float(), rule, 2).to(halves.dtype)
    assert torch.equal(byzopt.aggregate(halves, rule, 2), expected)
    transposed = [{"w": torch.nn.Parameter(own.T)} for own in halves]
    result = byzopt.aggregate(transposed, rule, 2)["w"].T
    torch.testing.assert_close(result, expected)
    arrays = byzopt.aggregate(halves.float().numpy().astype(name), rule, 2)
    assert arrays.dtype == name and np.array_equal(np.float32(arrays), expected.float())


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_bf16_state_dicts_take_little_more_memory_than_the_result():
    pytest.importorskip("torch")
    script = """
        import re, torch, byzopt
        def megabytes(field):
            return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
        noise = torch.randn(1 << 22).bfloat16()
        models = [{f"w{k}": noise.roll(client * 8 + k) for k in range(8)} for client in range(6)]
        base, size = models.pop(), 64
        byzopt.aggregate([{"w": own["w0"][:99999]} for own in models], "nnm+gm", 1)
        for rule, more in [
            ("cwtm", {}), ("nnm+cwtm", {"weights": range(5, 10)}), ("gm", {"explain": True}),
            ("arc+rfa", {"base": base}), ("cclip", {"base": base}),
        ]:
            open("/proc/self/clear_refs", "w").write("5")
            before = megabytes("VmRSS")
            result = byzopt.aggregate(models, rule, 1, **more)
            print((megabytes("VmHWM") - before) / size)
            del result
    """
    # Freed memory then returns to the system, so that no call is served from an earlier one's.
    settings = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "65536"}
    command = [sys.executable, "-c", textwrap.dedent(script)]
    printed = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    extra = [float(line) for line in printed.stdout.split()]
    assert len(extra) == 5 and all(0.9 < models < 1.2 for models in extra), extra
