"""Rules on NumPy's arrays, in every form they come in."""

import copy
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import byzopt

ROWS = np.random.default_rng(0).normal(size=(11, 24)).astype(np.float32)


def trimmed(rows, f):
    return np.sort(np.asarray(rows, np.float64), axis=0)[f : len(rows) - f].mean(axis=0)


def unaligned(rows):
    buffer = np.zeros(rows.nbytes + 1, np.uint8)
    buffer[1:] = rows.view(np.uint8).ravel()
    return buffer[1:].view(rows.dtype).reshape(rows.shape)


def read_only(rows):
    return np.frombuffer(rows.tobytes(), rows.dtype).reshape(rows.shape)


FORMS = {
    "c": lambda rows: rows,
    "fortran": np.asfortranarray,
    "every other column": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "every other row": lambda rows: np.repeat(rows, 2, axis=0)[::2],
    "negative strides": lambda rows: rows[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda rows: rows.astype(rows.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "read-only": read_only,
    "cubes": lambda rows: rows.reshape(-1, 2, 3, 4),
    "fortran cubes": lambda rows: np.asfortranarray(rows.reshape(-1, 2, 3, 4)),
    "list": list,
    "tuple": tuple,
    "list of fortran": lambda rows: [np.asfortranarray(row.reshape(4, 6)) for row in rows],
}


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("form", FORMS)
def test_every_memory_order_gives_the_same_value(form, dtype):
    rows = ROWS.astype(dtype)
    updates = FORMS[form](rows.copy())
    value = byzopt.aggregate(updates, rule="cwtm", f=2)
    assert (value.shape, value.dtype) == (updates[0].shape, updates[0].dtype)
    assert_allclose(value.ravel(), trimmed(rows, 2), atol=2 * np.finfo(dtype).eps)
    assert_array_equal(np.reshape(updates, rows.shape), rows)
    krum = byzopt.aggregate(updates, "krum", 2)
    assert_array_equal(krum.ravel(), byzopt.aggregate(rows.astype(float), "krum", 2))
    assert not any(np.shares_memory(krum, update) for update in updates)


@pytest.mark.parametrize("rule", byzopt.rules())
def test_layers_are_one_row_and_a_call_leaves_nothing_behind(rule):
    rows = 100 * ROWS
    layers = [[row[:6].reshape(2, 3), row[6:6], row[6:]] for row in rows]
    value = byzopt.aggregate(layers, rule, 2)
    assert [layer.shape for layer in value] == [(2, 3), (0,), (18,)]
    assert_array_equal(np.concatenate(value, axis=None), byzopt.aggregate(rows, rule, 2))


@pytest.mark.parametrize(
    ("rule", "numbers", "expected"),
    [
        ("krum", [0, 1, 3, 7, 8], 3),
        ("krum(variant=blanchard)", [0, 1, 3, 7, 8], 1),
        ("cwmed", [1, 2, 4, 8], 3),
        ("gm", [1000, 1000, 1000, 1000, 0], 1000),
    ],
)
def test_known_answers(rule, numbers, expected):
    assert byzopt.aggregate(numbers, rule, 1) == expected
    assert byzopt.aggregate([[number] for number in numbers], rule, 1) == [expected]
    assert byzopt.aggregate(np.array(numbers, float), rule, 1) == expected


def test_dicts_are_matched_by_key_and_may_nest():
    updates = [{"a": row[:4], "b": {"c": (row[4:8], row[8:])}} for row in ROWS]
    updates[0] = dict(reversed(updates[0].items()))
    value = byzopt.aggregate(iter(updates), "cwtm", 2)
    assert list(value) == ["a", "b"] and isinstance(value["b"]["c"], tuple)
    assert_array_equal(np.hstack([value["a"], *value["b"]["c"]]), byzopt.aggregate(ROWS, "cwtm", 2))


@pytest.mark.parametrize("rule", ["mean", "cwmed", "krum"])
def test_integers_take_the_lower_median(rule):
    value = byzopt.aggregate([{"n": np.array(n, np.int64)} for n in (10, 20, 30)], rule, 1)["n"]
    assert (value, value.dtype, value.shape) == (20, np.int64, ())
    large = [2**62 + 1, 2**62 + 3, 2**62 + 5, 2**63 - 1]
    updates = [{"n": n, "on": np.array([n > 2**62 + 1, False])} for n in large]
    value = byzopt.aggregate(updates, rule, 1)
    assert value["n"] == 2**62 + 3 and value["on"].tolist() == [True, False]


def test_integers_stay_out_of_distances():
    pairs = zip([0.0, 1.0, 3.0, 7.0, 8.0], [1, 2, 2**63 - 1, 4, 5], strict=True)
    value = byzopt.aggregate([{"w": np.array([w]), "n": np.array(n)} for w, n in pairs], "krum", 1)
    assert (value["w"], value["n"]) == (3, 4)


def test_scalars_keep_their_kind():
    value = byzopt.aggregate([{"s": np.array(s, np.float32)} for s in (1, 2, 3)], "cwmed", 1)["s"]
    assert (type(value), value.shape, value.dtype, value) == (np.ndarray, (), np.float32, 2)
    assert type(byzopt.aggregate([np.float32(s) for s in (1, 2, 3)], "cwmed", 1)) is np.float32


def test_each_layer_keeps_its_dtype_and_precision():
    updates = [[np.full(2, s, np.float16), np.full(2, 1 + s * 1e-12)] for s in (1, 2, 3)]
    half, double = byzopt.aggregate(updates, "cwmed", 1)
    assert (half.dtype, half[0], double[0]) == (np.float16, 2, 1 + 2e-12)


def test_updates_without_values():
    assert byzopt.aggregate(np.empty((3, 0)), "cwtm", 1).shape == (0,)
    assert byzopt.aggregate([{"w": np.empty((0, 4))}] * 3, "krum", 1)["w"].shape == (0, 4)


@pytest.mark.parametrize("form", ["c", "every other row", "read-only", "list", "tuple"])
def test_contiguous_rows_are_not_copied(form):
    updates = FORMS[form](np.ones((9, 100_000), np.float32))
    tracemalloc.start()
    byzopt.aggregate(updates, "cwtm", 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 400_000 <= peak < 2 * 400_000


def test_details():
    details = byzopt.aggregate(ROWS, "cwtm", 2, details=True)
    assert (details.dropped, details.n, details.f, details.guarantee) == ([], 11, 2, "at-most")
    assert details.kappa == byzopt.kappa("cwtm", n=11, f=2).kappa
    assert_array_equal(details.value, byzopt.aggregate(ROWS, "cwtm", 2))


@pytest.mark.parametrize("rule", byzopt.rules())
def test_a_pickled_aggregator_goes_on_to_the_same_bits(rule):
    aggregator = byzopt.Aggregator(rule, f=2, seed=5)
    assert_array_equal(aggregator(100 * ROWS), byzopt.aggregate(100 * ROWS, rule, 2, seed=5))
    loaded = pickle.loads(pickle.dumps(aggregator))
    with pytest.raises(ValueError):
        aggregator(ROWS[:4])
    assert_array_equal(aggregator(-ROWS), loaded(-ROWS))
    assert aggregator.round == 2


def test_a_stored_pickle_goes_on():
    """Users keep such files, so never write this one anew."""
    aggregator = pickle.loads((Path(__file__).parent / "fixtures/aggregator-1.pickle").read_bytes())
    assert (aggregator.f, aggregator.seed, aggregator.round) == (1, 5, 2)
    assert aggregator(np.full((3, 1), 10.0)) == pytest.approx(3)


def test_each_aggregator_has_its_own_centre_for_cclip():
    rule, rows = "cclip(radius=1)", np.full((3, 1), 10.0)
    up, down = byzopt.Aggregator(rule, 1), byzopt.Aggregator(rule, 1)
    for step, dtype in enumerate([np.float32, np.float64, np.float16], start=1):
        value = up(rows.astype(dtype))
        assert value == pytest.approx(step) and value.dtype == dtype
        value[...] = 0
        assert down([{"w": -row} for row in rows])["w"] == pytest.approx(-step)
        assert byzopt.aggregate(rows, rule, 1) == pytest.approx(1)


@pytest.mark.parametrize("form", [np.asarray, lambda rows: [{"w": row} for row in rows]])
def test_an_aggregator_says_when_it_forgets_its_centre(form):
    aggregator = byzopt.Aggregator("cclip(radius=1)", 1)
    first = form(np.ones((3, 2)))
    assert aggregator(first, base=first[0], details=True).warnings == []
    with pytest.warns(byzopt.AggregationWarning, match="starts again from zero") as caught:
        aggregator(form(np.ones((3, 5))))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neither_a_copy_nor_a_refused_call_moves_the_centre(dtype):
    aggregator, rows = byzopt.Aggregator("cclip(radius=1)", 1), np.full((3, 1), 10, dtype)
    aggregator(rows / 30)
    for duplicate in (copy.copy, copy.deepcopy):
        assert duplicate(aggregator)(rows) == pytest.approx(4 / 3)
    twin = copy.deepcopy(aggregator)
    for other in (np.float32, np.float64):
        with pytest.raises(byzopt.TooManyFaultyError):
            aggregator(np.full((3, 1), np.nan, other))
    assert aggregator(rows) == twin(rows) == pytest.approx(4 / 3)


def test_an_aggregator_draws_new_buckets_in_each_round():
    aggregator = byzopt.Aggregator("bucket+cwmed", 2, seed=5)
    values = [aggregator(ROWS).tobytes() for _ in range(3)]
    assert values[2] == byzopt.aggregate(ROWS, "bucket+cwmed", 2, seed=5, round=2).tobytes()
    assert len({*values, byzopt.aggregate(ROWS, "bucket+cwmed", 2, seed=6).tobytes()}) == 4


def test_the_pivot_counts_the_clients_as_given():
    with pytest.warns(byzopt.DroppedWarning, match="client 0"):
        assert byzopt.aggregate([None, 100, 1, 2, 6], "monna(pivot=1)", 2) == 36
    with pytest.raises(ValueError, match="pivot"):
        byzopt.aggregate([None, 100, 1, 2, 6], "monna", 2)


@pytest.mark.parametrize(
    ("updates", "rule", "f", "error", "words"),
    [
        ([1, 100, 100], "cwtm", 2, ValueError, "n=3.*f=2"),
        (ROWS, "cwtn", 1, ValueError, "cwtm"),
        (ROWS, "median", 1, ValueError, "cwmed.*gm"),
        (ROWS, "cwtm", -1, ValueError, "f must be from 0"),
        (ROWS, "cwtm", 10**30, ValueError, "f must be from 0"),
        (ROWS, "cwtm", 1.5, TypeError, "f must be an integer"),
        (ROWS, None, 1, TypeError, "str"),
        ([], "cwtm", 0, ValueError, "no updates"),
        (np.empty((0, 3)), "cwtm", 0, ValueError, "no updates"),
        ([{}, {}, {}], "cwtm", 1, ValueError, "empty"),
        (np.array(1.0), "cwtm", 0, ValueError, "no axis"),
        (None, "cwtm", 0, TypeError, "NoneType"),
        ({"w": ROWS}, "cwtm", 0, TypeError, "not dict"),
        (["a", "b", "c"], "cwtm", 1, TypeError, "type str"),
        (ROWS.astype(str), "cwtm", 1, TypeError, "dtype 'str'"),
    ],
)
def test_bad_input_names_its_cause(updates, rule, f, error, words):
    with pytest.raises(error, match=words):
        byzopt.aggregate(updates, rule, f)
