"""JAX's pytrees come back with their structure."""

import dataclasses
import subprocess
import sys
from collections import OrderedDict, defaultdict, namedtuple
from collections.abc import Mapping
from typing import Any
from unittest.mock import ANY

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import byzopt
from byzopt._nodes import Node

jax = pytest.importorskip("jax")
jnp, tree_util = jax.numpy, jax.tree_util
structure, leaves = tree_util.tree_structure, tree_util.tree_leaves

N, F = 7, 2
Moments = namedtuple("Moments", "count mu")
Empty = namedtuple("Empty", "")


@tree_util.register_dataclass
@dataclasses.dataclass
class Layer:
    weight: Any
    bias: Any = None
    note: Any = dataclasses.field(default="dense", metadata={"static": True})


@tree_util.register_pytree_node_class
class Unnamed:
    def __init__(self, items, static=None):
        self.items, self.static = items, static

    def tree_flatten(self):
        return iter(self.items), self.static

    @classmethod
    def tree_unflatten(cls, static, items):
        return cls(list(items), static)


@tree_util.register_pytree_with_keys_class
class Frozen(Mapping):
    """As Flax's mappings do, it hands out a dict within it as one of its own class."""

    def __init__(self, items):
        self.stored = dict(items)

    def __getitem__(self, key):
        item = self.stored[key]
        return Frozen(item) if isinstance(item, dict) else item

    def __iter__(self):
        return iter(self.stored)

    def __len__(self):
        return len(self.stored)

    def tree_flatten_with_keys(self):
        keys = tuple(sorted(self.stored))
        return [(tree_util.DictKey(key), self.stored[key]) for key in keys], keys

    @classmethod
    def tree_unflatten(cls, keys, items):
        return cls(zip(keys, items, strict=True))


@tree_util.register_pytree_node_class
class BackwardDict(dict):
    def tree_flatten(self):
        keys = tuple(sorted(self, reverse=True))
        return [self[key] for key in keys], keys

    @classmethod
    def tree_unflatten(cls, keys, items):
        return cls(zip(keys, items, strict=True))


@tree_util.register_pytree_node_class
class BackwardList(list):
    def tree_flatten(self):
        return self[::-1], None

    @classmethod
    def tree_unflatten(cls, _, items):
        return cls(items[::-1])


@tree_util.register_dataclass
@dataclasses.dataclass
class Box:
    value: Any

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.value, dtype)


TREES = {
    "dataclass": lambda x: Layer(x(3, 2), Layer(x(2), None, ("relu", {"axis": 1.5}))),
    "unnamed": lambda x: Unnamed([x(2) for _ in range(12)], ["static", np.arange(3)]),
    "mapping": lambda x: Frozen({"b": {"c": x(2), "d": {}}, "a": Frozen({1: x(3), 0: x(3)})}),
    "backward": lambda x: BackwardDict(a=x(2), b=BackwardList([x(2), x(2), x(1)]), c=x(2)),
    "numbers": lambda x: [BackwardList(x(3).tolist()), Unnamed(x(2).tolist())],
    "empty": lambda x: (x(2), None, (), [], {}, Empty(), Unnamed([], 3), Frozen({}), Layer(None)),
    "standard": lambda x: OrderedDict(z=defaultdict(list, b=x(2), a=x(1)), y=Moments(x(), x(2))),
    "box": lambda x: {"kernel": Box(x(2, 2)), "scalar": Box(x()), "nothing": Box(x(0))},
    "partial": lambda x: tree_util.Partial(jnp.add, x(2), out=x(1)),
}


def clients(make, n=N):
    random = np.random.default_rng(0)
    return [make(lambda *shape: jnp.asarray(random.normal(size=shape))) for _ in range(n)]


def assert_is_trimmed_mean(result, updates, f=F):
    for leaf, *column in zip(leaves(result), *map(leaves, updates), strict=True):
        assert type(leaf) is (float if type(column[0]) is float else np.ndarray)
        assert_allclose(leaf, np.sort(column, axis=0)[f:-f].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("make", TREES.values(), ids=TREES)
def test_a_pytree_comes_back_with_its_structure(make):
    updates = clients(make)
    results = [
        byzopt.aggregate(updates, "cwtm", F),
        byzopt.aggregate(updates, "cwtm", F, like=updates[3]),
        byzopt.Aggregator("cwtm", F)(updates),
    ]
    for result in results:
        assert repr(structure(result)) == repr(structure(updates[0]))
        assert_is_trimmed_mean(result, updates)

    forged = byzopt.attack(updates, "bit-flip", 1)[0]
    assert repr(structure(forged)) == repr(structure(updates[0]))
    for leaf, *column in zip(leaves(forged), *map(leaves, updates), strict=True):
        assert_allclose(leaf, -np.mean(column, axis=0), atol=1e-6)

    rows = [np.concatenate([np.ravel(leaf) for leaf in leaves(one)]) for one in updates]
    expected = pytest.approx(byzopt.certify(rows, "cwtm", F).ratio, rel=1e-4)
    assert byzopt.certify(updates, "cwtm", F).ratio == expected
    assert byzopt.certify(updates, lambda *_: results[0], F).ratio == expected


def test_registering_a_container_changes_no_column():
    plain = clients(lambda x: {"a": x(2), "b": [x(1), x(3)], "c": x(2)})
    registered = [BackwardDict(one, b=BackwardList(one["b"]), c=Box(one["c"])) for one in plain]
    # The centre of the first round is stored by column.
    first, second = (byzopt.Aggregator("cclip(radius=0.1)", F) for _ in range(2))
    first(plain), second(plain)
    expected, result = first(plain), second(registered)
    for key in ("a", "c"):
        assert_array_equal(result[key], expected[key])
    assert_array_equal(np.concatenate(result["b"]), np.concatenate(expected["b"]))


def test_a_shared_leaf_in_like_mixes_up_no_entries():
    updates, zeros = clients(lambda x: BackwardDict(a=x(2), b=x(2))), np.zeros(2, np.float32)
    result = byzopt.aggregate(updates, "cwtm", F, like=BackwardDict(a=zeros, b=zeros))
    assert_is_trimmed_mean(result, updates)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32"])
def test_an_array_keeps_its_dtype_and_is_read_in_place(dtype):
    updates = [Layer(jnp.full(64, value, dtype), bias=value) for value in (1, 2, 90)]
    result = byzopt.aggregate(updates, "cwmed", 1)
    assert result.weight.dtype.name == dtype and result.weight.tolist() == [2] * 64
    assert type(result.bias) is int and result.bias == 2
    node = Node(updates[0].weight)
    node.content()
    assert node.read().ctypes.data == updates[0].weight.unsafe_buffer_pointer()


def test_paths_are_made_of_the_keys_that_jax_gives():
    updates = clients(lambda x: Layer(Frozen({"head": x(2), "body": x(2)}), Unnamed([x(2), x(2)])))
    entries = {"weight.head": "skip", "bias.0": "skip", "bias.1": "mean"}
    result = byzopt.aggregate(updates, "cwtm", F, entries=entries)
    assert type(result.weight) is Frozen and result.weight["head"] is None
    assert_is_trimmed_mean(result.weight["body"], [one.weight["body"] for one in updates])
    skipped, mean = result.bias.items
    assert skipped is None
    assert_allclose(mean, np.mean([one.bias.items[1] for one in updates], axis=0), atol=1e-6)


def test_a_variance_is_known_by_its_field():
    stats = tree_util.register_dataclass(dataclasses.make_dataclass("Stats", ["mean", "var"]))
    # Krum picks the client in the middle.
    updates = [stats(jnp.zeros(4), jnp.full(1, 1e-9))]
    updates += [stats(9 * corner, jnp.ones(1)) for corner in jnp.eye(4)]
    details = byzopt.aggregate(updates, "krum", 1, details=True)
    assert details.repaired == ["var"] and details.value.var == 1


def test_functions_random_keys_and_gradients_of_integers_are_voted_on():
    nothing = jax.grad(lambda _: 0.0, allow_int=True)(jnp.arange(3))
    updates = clients(lambda x: [x(2), jax.nn.relu, Box(jax.random.key(5)), nothing.copy()])
    updates[0][1:3] = jnp.tanh, Box(jax.random.key(6))
    result = byzopt.aggregate(updates, "cwtm", F)
    assert structure(result) == structure(updates[0])
    assert result[1] is jax.nn.relu and result[2].value == jax.random.key(5)
    assert result[3].dtype == jax.dtypes.float0


def test_random_keys_that_differ_are_the_servers_or_an_error():
    updates = [Layer(jnp.ones(2), jax.random.key(seed)) for seed in range(N)]
    with pytest.raises(ValueError, match="giving `bias` the rule `skip`"):
        byzopt.aggregate(updates, "cwtm", F)
    like = Layer(jnp.ones(2), jax.random.key(99))
    assert byzopt.aggregate(updates, "cwtm", F, like=like).bias == like.bias


class Touchy:
    def __eq__(self, other):
        raise RuntimeError

    __hash__ = None


def cyclic():
    items = [1]
    items.append(items)
    return items


def doubling():
    """It has 2¹⁰⁰ paths."""
    items = [1, 0.0]
    for _ in range(100):
        items = [items, items]
    return items


NOTES = [lambda: "other", lambda: [True, 0.0], lambda: [1, -0.0], lambda: [ANY, 0.0], lambda: ANY]


@pytest.mark.parametrize("note", [*NOTES, Touchy, cyclic, doubling, lambda: np.zeros(2)])
def test_attackers_do_not_choose_the_static_data(note):
    updates = clients(lambda x: Layer(x(2), x(1), [1, 0.0]))
    for attacker in updates[:F]:
        attacker.note = note()
    result = byzopt.aggregate(updates, "cwtm", F)
    assert any(result.note is honest.note for honest in updates[F:])
    assert_is_trimmed_mean(result, updates)


@pytest.mark.parametrize("honest", range(5))
@pytest.mark.parametrize("hostile", range(5))
def test_attackers_do_not_choose_the_class(honest, hostile):
    kinds = [
        lambda items: Layer(**items),
        lambda items: defaultdict(list, items),
        dict,
        Frozen,
        lambda items: BackwardDict(items, bias=Box(items["bias"])),
    ]
    plain = clients(lambda x: {"weight": x(2), "bias": x(2)})
    updates = [kinds[hostile if at < F else honest](one) for at, one in enumerate(plain)]
    result = byzopt.aggregate(updates, "cwtm", F)
    assert structure(result) == structure(updates[-1])
    assert_is_trimmed_mean(result, [kinds[honest](one) for one in plain])


def test_static_data_without_agreement_is_the_servers_or_left_out():
    updates = [Layer(jnp.ones(2), note=client) for client in range(N)]
    assert byzopt.aggregate(updates, "cwtm", F, like=Layer(jnp.ones(2))).note == "dense"
    with pytest.warns(byzopt.AggregationWarning, match="static fields of a Layer"):
        assert set(byzopt.aggregate(updates, "cwtm", F)) == {"weight", "bias"}


def deleted():
    array = jnp.ones(2)
    array.delete()
    return Unnamed([array])


def within_itself():
    node = Unnamed([])
    node.items.append(node)
    return node


@pytest.mark.parametrize(
    "hostile",
    [
        lambda: Unnamed(None),
        lambda: Unnamed(range(10**15)),
        lambda: Unnamed([jax.random.split(jax.random.key(0))]),
        lambda: Layer(jnp.ones(2)),
        deleted,
        within_itself,
    ],
)
def test_a_malformed_node_is_dropped(hostile):
    honest = clients(lambda x: Unnamed([x(2)]), N - 1)
    with pytest.warns(byzopt.DroppedWarning):
        details = byzopt.aggregate([hostile(), *honest], "cwtm", F, details=True)
    assert details.dropped == [0] and structure(details.value) == structure(honest[0])
    assert_is_trimmed_mean(details.value, honest, F - 1)


def test_byzopt_does_not_import_jax():
    program = (
        "import sys, byzopt;"
        "byzopt.aggregate([{'w': [1.0], 'kind': int}] * 3, 'cwmed', 1);"
        "sys.exit('jax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False, timeout=120).returncode == 0
