"""A faulty client is named and left out, wherever it stands."""

import pickle
from collections.abc import Mapping

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import byzopt


def update(value, **changes):
    entries = {
        "w": np.full((2, 2), value, np.float32),
        "h": np.full(2, value, np.float16),
        "n": np.array(value, np.int32),
    }
    return {key: entry for key, entry in (entries | changes).items() if entry is not ...}


def cycle():
    loop = []
    loop.append(loop)
    return loop


class Unreadable:
    def __array__(self, *args, **options):
        raise RuntimeError("no")


FAULTS = {
    "NaN": update(9, w=np.full((2, 2), np.nan, np.float32)),
    "infinity": update(9, h=np.full(2, np.inf, np.float16)),
    r"shape \(4,\) instead of \(2, 2\) at \['w'\]": update(9, w=np.ones(4, np.float32)),
    r"shape \(1000000000000,\)": update(9, w=np.broadcast_to(np.float32(1), (10**12,))),
    r"no entry \['h'\]": update(9, h=...),
    r"unexpected entry \['x'\]": update(9, x=np.ones(1)),
    "integers instead of floats": update(9, w=np.ones((2, 2), int)),
    "floats instead of integers": update(9, n=np.array(np.nan)),
    "overflows float32": update(9, w=np.full((2, 2), 1e300)),
    "overflows float16": update(9, h=np.full(2, -1e5, np.float32)),
    r"overflows int32 at \['n'\]": update(9, n=np.array(2**63, np.uint64)),
    "overflows int32": update(9, n=10**400),
    "complex": update(9, w=np.ones((2, 2), complex)),
    "object": update(9, w=np.full((2, 2), None)),
    "masked": update(9, w=np.ma.masked_all((2, 2), np.float32)),
    "type str": update(9, w="weights"),
    "type NoneType": None,
    "no entry": np.ones(7, np.float32),
    "nested": cycle(),
    "cannot be read": update(9, w=Unreadable()),
}


@pytest.mark.parametrize("position", [0, 4])
@pytest.mark.parametrize("reason", FAULTS)
def test_a_faulty_client_is_dropped_and_lowers_f(reason, position):
    updates = [update(value) for value in (1, 2, 4, 8)]
    updates.insert(position, FAULTS[reason])
    with pytest.warns(byzopt.DroppedWarning, match=f"client {position} .*{reason}") as caught:
        details = byzopt.aggregate(updates, "cwtm", 1, details=True)
    assert caught[0].filename == __file__
    assert (details.dropped, details.n, details.f, details.kappa) == ([position], 4, 0, 0)
    for key, expected in update(3.75, n=np.array(2, np.int32)).items():
        assert_array_equal(details.value[key], expected)
        assert details.value[key].dtype == expected.dtype


class Counted(Mapping):
    """A mapping of any width whose every item is `item`. It counts how many were looked at."""

    looks = 0

    def __init__(self, width, item):
        self.width, self.item = width, item

    def __len__(self):
        return self.width

    def __iter__(self):
        return iter(range(self.width))

    def __getitem__(self, key):
        Counted.looks += 1
        assert Counted.looks < 1000
        return self.item


def doubled(leaf, times):
    return leaf if times == 0 else Counted(2, doubled(leaf, times - 1))


@pytest.mark.parametrize("like", [None, update(0)])
@pytest.mark.parametrize("place", [None, "w", "extra"])
@pytest.mark.parametrize(
    "hostile",
    [doubled(np.ones(1), 17), doubled({}, 30), Counted(10**9, 1.0), Counted(9, [[]] * 99)],
)
def test_little_of_a_vast_update_is_looked_at(hostile, place, like):
    Counted.looks = 0
    hostile = update(9, **{place: hostile}) if place else hostile
    with pytest.warns(byzopt.DroppedWarning, match="client 0"):
        value = byzopt.aggregate([hostile, update(1), update(3)], "mean", 1, like=like)
    assert value["w"][0, 0] == 2 and Counted.looks < 100


@pytest.mark.parametrize("key", ["k" * 10**5, 1 << 10**5, ((((),),),), tuple(range(99))], ids=type)
def test_a_vast_key_is_not_spelt_out(key):
    with pytest.warns(byzopt.DroppedWarning, match="client 0 has a key that is too long"):
        byzopt.aggregate([{key: 1.0}, {"w": 1.0}, {"w": 1.0}], "cwmed", 1)


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_the_servers_own_trouble_blames_no_client(error):
    class Unlucky:
        def __array__(self, *args, **options):
            raise error

    with pytest.raises(error):
        byzopt.aggregate([update(1), update(2), update(3, w=Unlucky())], "cwmed", 1)


def test_too_many_faulty_clients_are_an_error_that_names_them():
    updates = [np.ones(2), np.ones(3), np.ones(2), np.full(2, np.inf), np.ones(2)]
    words = "2 faulty clients, but f is 1: client 1 has the shape.*client 3 holds a NaN"
    with pytest.raises(ValueError, match=words) as caught:
        byzopt.aggregate(updates, "cwtm", 1)
    assert list(pickle.loads(pickle.dumps(caught.value)).reasons) == [1, 3]


def test_no_majority_is_an_error():
    with pytest.raises(byzopt.TooManyFaultyError):
        byzopt.aggregate([np.ones(size) for size in (1, 1, 2, 2, 3)], "cwmed", 2)


def test_a_minority_does_not_choose_the_dtype():
    updates = [np.ones(2, np.float16), np.full(2, 1e6, np.float32), np.full(2, 2e6, np.float32)]
    value = byzopt.aggregate(updates, "cwmed", 1)
    assert (value.dtype, value[0]) == (np.float32, 1e6)


def test_the_servers_model_decides_the_shape():
    with pytest.raises(byzopt.TooManyFaultyError):
        byzopt.aggregate(np.ones((3, 2)), "cwmed", 1, like=np.ones(3))
    assert byzopt.aggregate(np.ones((3, 2)), "cwmed", 1, like=np.ones(2, "f4")).dtype == np.float32


def test_a_faulty_client_is_dropped_among_integers_too():
    with pytest.warns(byzopt.DroppedWarning, match="client 1"):
        value = byzopt.aggregate([np.array([5]), np.array([1, 1]), np.array([7])], "cwmed", 1)
    assert value.tolist() == [5]


def test_a_clients_words_cannot_forge_or_flood_the_warning():
    updates = [update(1), update(2), update(3, **{"\n" * 10_000: np.ones(1)})]
    with pytest.warns(byzopt.DroppedWarning) as caught:
        byzopt.aggregate(updates, "cwmed", 1)
    assert len(str(caught[0].message)) < 300 and "\n" not in str(caught[0].message)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_largest_floats_give_a_finite_result(dtype):
    rows = np.full((7, 3), np.finfo(dtype).max, dtype)
    rows[:2] *= -1
    for rule in byzopt.rules():
        assert np.isfinite(byzopt.aggregate(rows, rule, 1)).all(), rule
