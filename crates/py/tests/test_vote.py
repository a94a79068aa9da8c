"""A minority chooses neither the result's dtypes nor its devices, keys, classes or columns."""

import enum
import itertools
from collections import OrderedDict, namedtuple
from types import MappingProxyType

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import byzopt

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("ignore::byzopt.DroppedWarning")

NARROW = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]


def in_seven_orders(value):
    orders = itertools.islice(itertools.permutations("abcd"), 7)
    return [{key: torch.full((3,), value) for key in order} for order in orders]


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("value", "change"),
    [
        (1.2345, torch.float8_e4m3fn),
        (1.2345, "meta"),
        (1e5, torch.float16),
        (1.2345, torch.int8),
        (1.2345, torch.complex64),
    ],
)
def test_two_alike_do_not_outvote_seven_in_different_orders(value, change, first):
    hostile = [{key: torch.ones(3).to(change) for key in "abcd"}] * 2
    updates = hostile + in_seven_orders(value) if first else in_seven_orders(value) + hostile
    details = byzopt.aggregate(updates, "cwtm", 2, details=True)
    assert set(details.dropped) <= ({0, 1} if first else {7, 8})
    for tensor in details.value.values():
        assert tensor.is_cpu and tensor.dtype is torch.float32
        assert tensor.tolist() == [np.float32(value)] * 3


def tensors(*dtypes, value=1.0):
    return [torch.full((2,), value).to(getattr(torch, dtype)) for dtype in dtypes]


@pytest.mark.parametrize(
    ("updates", "expected"),
    [
        (tensors("float16", "float16", "float16", "float32", "float64"), "float16"),
        (tensors("float16", "float16", "bfloat16", "bfloat16", "float8_e5m2"), "float32"),
        (tensors("float32", "float32", "float16", "float16", "float64"), "float32"),
        (tensors("uint8", "uint8", "int8", "int8", "int64"), "int16"),
        (tensors("float16", "float16", "float16") + tensors("float32", value=1e5) * 2, "float32"),
    ],
)
def test_the_dtype_is_the_majoritys_or_else_the_narrowest_that_serves(updates, expected):
    details = byzopt.aggregate(updates, "cwmed", 1, details=True)
    assert details.value.dtype is getattr(torch, expected) and not details.dropped


def test_each_entry_has_its_own_vote():
    dtypes = [("f2", "f4"), ("f2", "f8"), ("f4", "f8")]
    updates = [{"a": np.ones(2, a), "b": np.ones(2, b)} for a, b in dtypes]
    value = byzopt.aggregate(updates, "cwmed", 1)
    assert (value["a"].dtype, value["b"].dtype) == (np.float16, np.float64)


@pytest.mark.parametrize("name", [*NARROW, "float16", "bfloat16"])
def test_narrow_floats_are_rounded_as_pytorch_does(name):
    dtype = getattr(torch, name)
    bits = {1: torch.uint8, 2: torch.int16}[dtype.itemsize]
    every = torch.arange(256**dtype.itemsize).to(bits).view(dtype).double()
    every = every[every.isfinite()].sort().values
    assert torch.equal(byzopt.aggregate([every.to(dtype)], "mean", 0, like=every), every)
    assert torch.equal(byzopt.aggregate([every.to(dtype)], "mean", 0).double(), every)
    # PyTorch takes the geometric middle for the format that has only powers of two.
    shares = (0.25, 0.75) if name == "float8_e8m0fnu" else (0.25, 0.5, 0.75)
    between = torch.cat([every[1:-1].lerp(every[2:], share) for share in shares]).float()
    rounded = byzopt.aggregate([between], "mean", 0, like=between.to(dtype))
    assert rounded.dtype is dtype and torch.equal(rounded.double(), between.to(dtype).double())


@pytest.mark.parametrize("make", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_number_is_two_floats(make, dtype):
    rows = np.random.default_rng(0).normal(size=(7, 6)).astype(np.finfo(dtype).dtype)
    value = byzopt.aggregate([make(row.view(dtype)) for row in rows], "krum", 2)
    assert_array_equal(np.asarray(value).view(rows.dtype), byzopt.aggregate(rows, "krum", 2))


def test_real_numbers_fit_a_complex_entry():
    updates = [np.array([1 + 2j]), np.array([3 + 4j]), np.array([2.0])]
    assert_allclose(byzopt.aggregate(updates, "mean", 1), [2 + 2j])
    assert byzopt.aggregate([1 + 2j, 3 + 4j, 2.0], "cwmed", 1) == 2 + 2j


def test_a_counter_may_be_a_float_for_some_and_an_integer_for_others():
    like = {"w": np.zeros(2, "f4"), "n": np.array(2.5)}
    updates = [{"w": np.ones(2, "f4"), "n": np.array(n)} for n in (3, 4, 4.5, 9, 10**6)]
    details = byzopt.aggregate(updates, "mean", 1, like=like, details=True)
    assert (details.value["n"], details.value["n"].dtype, details.dropped) == (4.5, "f8", [])
    updates[2]["n"] = np.array(5.0)
    value = byzopt.aggregate(updates, "mean", 0)
    assert (value["n"], value["n"].dtype) == (5, np.int64)


class Letter(str, enum.Enum):
    A = "a"


class Sly(str):
    def __repr__(self):
        return "'z'"

    __str__ = __repr__


@pytest.mark.parametrize(
    ("keys", "spelt"),
    [("ab", np.str_("a")), ("ab", Letter.A), ("ab", Sly("a")), ((1, 2), np.int8(1)), ((1, 2), 1.0)],
)
def test_a_key_counts_by_its_value(keys, spelt):
    a, b = keys
    aggregator, honest = byzopt.Aggregator("cclip(radius=1)", 1), {a: 100.0, b: -100.0}
    for _ in range(150):
        aggregator([honest] * 3)
    value = aggregator([{spelt: 100.0, b: -100.0}, honest, honest])
    assert value == pytest.approx(honest) and [type(key) for key in value] == [type(a)] * 2


def test_the_order_of_keys_is_an_honest_one_or_else_sorted():
    def order(*orders):
        updates = [dict.fromkeys(keys, 1.0) for keys in orders]
        return "".join(byzopt.aggregate(updates, "cwmed", 1))

    assert order("bca", "cab", "cab") == "cab"
    assert order("bca", "cab", "cba") == "abc"


Pair = namedtuple("Pair", "left right")


def test_classes_are_those_of_more_than_f_clients():
    Forged = namedtuple("Pair", "right left")
    one, forged = np.ones(2), np.ones(2, ">f8")
    honest = [{"p": Pair(one, 2 * one)}, MappingProxyType({"p": Pair(one, 2 * one)})]
    updates = [OrderedDict(p=Forged(forged, torch.zeros(2))), *honest]
    value = byzopt.aggregate(updates, "cwmed", 1, entries={"p.right": "mean"})
    assert type(value) is dict and type(value["p"]) is Pair
    assert value["p"].left.dtype.isnative and type(value["p"].right) is np.ndarray
    assert_allclose(value["p"], [[1, 1], [4 / 3, 4 / 3]])


def test_the_versions_of_modules_survive_a_client_who_lies_about_them():
    models = pytest.importorskip("torchvision.models")
    model = models.mnasnet0_5()
    states = [model.state_dict() for _ in range(3)]
    states[0]._metadata[""] = {"version": 1}
    value = byzopt.aggregate(states, "cwtm", 1)
    assert value._metadata == states[1]._metadata
    model.load_state_dict(value)
