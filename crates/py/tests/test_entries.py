"""Entries that are not weights: integers, variances, masks, settings; and `entries=`."""

import itertools
import pickle
from collections import namedtuple
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import byzopt

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings(
    "error::byzopt.AggregationWarning", "ignore:.*shrinks whole models"
)

ROWS = np.random.default_rng(0).normal(size=(9, 6))


def test_an_update_without_floats_has_no_kappa():
    rows = np.int8([[0]] * 13 + [[100]] * 12)
    details = byzopt.aggregate(rows, "cwtm", 1, details=True)
    assert (details.value, details.kappa, details.guarantee) == (0, None, "unknown")
    certificate = byzopt.certify(rows, "cwtm", 1)
    assert (certificate.kappa, certificate.holds) == (None, None)
    assert certificate.ratio == pytest.approx(1)
    assert byzopt.certify(rows, "cwtm", 1, kappa=0.043).holds is False
    assert byzopt.certify(rows, lambda rows, f: rows.mean(axis=0), 1).ratio < 0.01


def test_a_quantised_model_gets_a_warning():
    scales = np.abs(ROWS).max(axis=1) / 127
    pairs = zip(ROWS, scales, strict=True)
    updates = [{"codes": np.int8(row / scale), "scale": scale, "bits": 8} for row, scale in pairs]
    for call in (partial(byzopt.aggregate, details=True), byzopt.certify):
        with pytest.warns(byzopt.AggregationWarning, match="most values bypass") as caught:
            assert call(updates, "cwtm", 2).uncovered == ["codes"]
        assert caught[0].filename == __file__


def batch_norm_states():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(20, 8), torch.nn.BatchNorm1d(8)).eval()
    states = []
    for _ in range(6):
        state = {key: value.clone() for key, value in model.state_dict().items()}
        state["0.weight"] += 0.1 * torch.randn(8, 20)
        state["1.running_var"] = 0.004 + 0.002 * torch.rand(8)
        states.append(state)
    # In the middle of the others, except for its variance.
    hostile = byzopt.aggregate(states, "mean", 0) | {"1.running_var": torch.full((8,), -0.1)}
    return model, [*states, hostile]


def flat(state):
    return torch.cat([value.double().ravel() for value in state.values()]).numpy()


@pytest.mark.parametrize("rule", ["nnm+cwtm", "gm", "rfa", "krum", "multikrum", "mda"])
def test_a_variance_is_repaired_and_the_kappa_says_so(rule):
    model, states = batch_norm_states()
    details = byzopt.aggregate(states, rule, 1, details=True)
    model.load_state_dict(details.value)
    assert model(torch.randn(5, 20)).isfinite().all()
    assert details.repaired == ["1.running_var"]
    variances = torch.stack([state["1.running_var"] for state in states])
    assert_allclose(details.value["1.running_var"], variances.sort(dim=0)[0][1:-1].mean(0), 1e-6)
    assert details.kappa == pytest.approx(byzopt.kappa(rule, 7, 1).kappa + 1 / 5)
    certificate = byzopt.certify(states, rule, 1)
    assert certificate.holds and certificate.repaired == details.repaired
    for subset in itertools.combinations(map(flat, states), 6):
        error = np.sum((flat(details.value) - np.mean(subset, axis=0)) ** 2)
        assert error <= certificate.ratio * np.var(subset, axis=0).sum() * (1 + 1e-5)


@pytest.mark.parametrize(
    ("name", "hostile", "is_repaired"),
    [
        ("bn.running_var", 0.4, True),
        ("bn.running_var", 0.6, False),
        ("batch_normalization/moving_variance:0", 0.0, True),
        ("batch_stats.BatchNorm_0.var", 0.0, True),
        ("0.nu.dense.kernel", 0.0, True),
        ("state.0.exp_avg_sq", 0.0, True),
        ("attention.v", 0.0, False),
        ("temperature", 0.0, False),
        ("temperature", -0.01, True),
    ],
)
def test_what_is_repaired(name, hostile, is_repaired):
    pairs = [(-10, 1), (10, 1), (0, hostile)]
    updates = [{"w": np.array([w], float), name: np.array([1.0, own])} for w, own in pairs]
    details = byzopt.aggregate(updates, "gm", 1, details=True)
    assert details.repaired == [name] * is_repaired
    assert details.value[name][1] == pytest.approx(1 if is_repaired else hostile)


def test_neither_the_mean_nor_a_signed_or_lone_entry_is_repaired():
    assert byzopt.aggregate([{"var": v, "w": 0.0} for v in (1, 1.0, -5.0)], "mean", 1)["var"] == -1
    signed = [{"log_var": row[:3], "w": row[3:]} for row in ROWS]
    assert byzopt.aggregate(signed, "krum", 2, details=True).repaired == []
    lone = [{"w": np.array(row)} for row in ([-0.01, 5], [0, 0.0], [0, 10.0])]
    assert byzopt.aggregate(lone, "gm", 1)["w"][0] == pytest.approx(-0.01)


MASK = np.triu(np.full((3, 3), -np.inf, np.float32), 1)


@pytest.mark.parametrize("rule", ["cwtm", "nnm+krum", "clip+mean", "cclip"])
@pytest.mark.parametrize("own", [MASK, MASK.T, 0 * np.eye(3), MASK + np.nan, np.full((3, 3), 1e99)])
def test_a_mask_is_passed_through_and_a_client_that_differs_is_outvoted(rule, own):
    updates = [{"mask": MASK, "w": row} for row in ROWS]
    updates[0]["mask"] = own
    details = byzopt.aggregate(updates, rule, 2, details=True)
    assert_array_equal(details.value["mask"], MASK, strict=True)
    assert_allclose(details.value["w"], byzopt.aggregate(ROWS, rule, 2), 1e-12)
    assert byzopt.certify(updates, rule, 2).ratio == pytest.approx(
        byzopt.certify(ROWS, rule, 2).ratio
    )


def test_any_other_infinity_is_a_fault_that_names_its_entry():
    updates = [{"mask": MASK, "w": row.copy()} for row in ROWS]
    updates[3]["w"][0] = np.inf
    with pytest.warns(byzopt.DroppedWarning, match=r"client 3 holds .* infinity at \['w'\]$"):
        assert_array_equal(byzopt.aggregate(updates, "cwtm", 2)["mask"], MASK)
    for update in updates[:3]:
        update["mask"] = MASK.T
    with pytest.raises(byzopt.TooManyFaultyError, match=r"client 0 .* at \['mask'\]"):
        byzopt.aggregate(updates, "cwtm", 2, like=updates[8])
    with pytest.raises(byzopt.TooManyFaultyError):
        byzopt.aggregate([{"mask": MASK}] * 3, "cwtm", 1)


def test_attackers_keep_a_mask_and_a_name():
    honest = [{"mask": MASK, "name": "net", "w": row} for row in ROWS]
    (forged,) = byzopt.attack(honest, "bit-flip", 1)
    assert forged["name"] == "net" and np.array_equal(forged["mask"], MASK)
    assert_allclose(forged["w"], -ROWS.mean(axis=0))


@pytest.mark.parametrize("name", ["Adam", "SGD", "RMSprop", "Adagrad", "NAdam"])
@pytest.mark.parametrize("rule", ["cwtm", "gm"])
def test_the_state_of_an_optimiser_loads(name, rule):
    def trained(seed):
        torch.manual_seed(seed)
        model = torch.nn.Linear(3, 2)
        optimiser = getattr(torch.optim, name)(model.parameters(), lr=0.01)
        model(torch.randn(4, 3)).square().sum().backward()
        optimiser.step()
        return optimiser

    states = [trained(seed).state_dict() for seed in range(5)]
    states[0]["param_groups"][0] |= {"lr": 0.02, "params": [1, 0], "foreach": "yes"}
    value, optimiser = byzopt.aggregate(states, rule, 1), trained(9)
    assert repr(value["param_groups"]) == repr(states[1]["param_groups"])
    optimiser.load_state_dict(value)
    optimiser.step()
    assert all(tensor.isfinite().all() for tensor in optimiser.param_groups[0]["params"])


State = namedtuple("State", "count moment unused")


def test_none_and_named_tuples_come_back():
    value = byzopt.aggregate([State(at, row, None) for at, row in enumerate(ROWS)], "cwmed", 2)
    assert type(value) is State and (value.count, value.unused) == (4, None)
    assert_array_equal(value.moment, np.median(ROWS, axis=0))


def test_a_non_number_is_the_commonest_or_the_servers_or_an_error():
    def named(*names, **options):
        updates = [{"w": 1.0, "meta": {"name": name}} for name in names]
        return byzopt.aggregate(updates, "cwmed", 1, **options)

    for hostile in ("b", None, np.ones(3), {"a": "a"}, [0] * 1000, np.array(["a"])):
        assert named(hostile, "a", np.str_("a"))["meta"] == {"name": "a"}
    like = {"w": 0.0, "meta": {"name": "server"}}
    assert named("a", "b", "c", like=like)["meta"] == {"name": "server"}
    assert named("a", "b", "b", like=like)["meta"] == {"name": "b"}
    with pytest.raises(ValueError, match=r"\['meta'\]\['name'\].*`meta.name`.*`skip`"):
        named("a", "b", "c")
    assert named("a", "b", "c", entries={"meta.name": "skip"}) == {"w": 1.0}


def layered(row):
    return {"body": [row[:2], row[2:3]], "head": {"w": row[3:5], "b": row[5:]}}


def test_each_rule_runs_on_all_its_entries_together():
    entries = {"*": "krum", "body.1": "gm", "head.w": "GM", "head.b": "cwtm"}
    details = byzopt.aggregate(map(layered, ROWS), "mean", 2, entries=entries, details=True)
    rules = {"krum": ROWS[:, :2], "gm": ROWS[:, 2:5], "cwtm": ROWS[:, 5:]}
    expected = np.hstack([byzopt.aggregate(rows, rule, 2) for rule, rows in rules.items()])
    assert_array_equal(
        np.hstack([*details.value["body"], *details.value["head"].values()]), expected
    )
    assert details.kappa == max(byzopt.kappa(rule, 9, 2).kappa for rule in rules)
    certificate = byzopt.certify(map(layered, ROWS), "mean", 2, entries=entries)
    assert certificate.holds and certificate.kappa == details.kappa
    assert certificate.ratio == pytest.approx(byzopt.certify(ROWS, lambda *_: expected, 2).ratio)


@pytest.mark.parametrize(
    ("rules", "guarantee"),
    [("cwtm mean", "none"), ("cwtm monna", "conditional"), ("monna bucket+cwtm", "unknown")],
)
def test_the_whole_has_the_weakest_guarantee_of_its_parts(rules, guarantee):
    rule, other = rules.split()
    entries = {"head.*": other}
    details = byzopt.aggregate(map(layered, ROWS), rule, 2, entries=entries, details=True)
    assert (details.guarantee, details.kappa) == (guarantee, None)


def test_a_fault_in_one_part_drops_the_client_from_all():
    rows = ROWS.copy()
    rows[4, 5] = np.nan
    with pytest.warns(byzopt.DroppedWarning, match=r"client 4 .*\['head'\]\['b'\]"):
        value = byzopt.aggregate(map(layered, rows), "mean", 1, entries={"head.*": "cwtm"})
    assert_allclose(value["body"][0], np.delete(rows, 4, axis=0)[:, :2].mean(axis=0))


def test_skipped_entries_are_left_out_whatever_the_clients_send():
    updates = [layered(row) for row in ROWS]
    del updates[0]["head"], updates[1]["head"]["w"]
    updates[2]["head"] = {f"own{at}": np.full(at, np.nan) for at in range(500)}
    updates[3]["body"][0] = "private"
    entries = {"head.*": "skip", "body.0": "skip"}
    for like in (None, updates[8]):
        value = byzopt.aggregate(updates, "cwmed", 0, entries=entries, like=like)
        assert value == {"body": [None, np.median(ROWS[:, 2])]}


@pytest.mark.filterwarnings("ignore::byzopt.DroppedWarning")
@pytest.mark.parametrize("hostile", [np.ones(1), {}, "head"])
def test_clients_that_differ_in_what_is_skipped_still_outvote_the_others(hostile):
    heads = [{"head": hostile}] * 3 + [{"head": {"w": 1.0}}] * 2 + [{}] * 2
    updates = [{"w": 1.0} | head for head in heads]
    details = byzopt.aggregate(updates, "cwtm", 3, entries={"head.*": "skip"}, details=True)
    assert details.value == {"w": 1.0} and set(details.dropped) <= {0, 1, 2}


def test_mistakes_in_entries_are_named():
    updates = [layered(row) | {"n": 1} for row in ROWS]
    with pytest.warns(byzopt.AggregationWarning, match="`haed.*` matches no entry"):
        byzopt.aggregate(updates, "cwtm", 2, entries={"haed.*": "krum"})
    with pytest.raises(ValueError, match=r"`head.\*`.*krum"):
        byzopt.Aggregator("cwtm", 2, entries={"head.*": "krun"})
    with pytest.raises(TypeError, match="entries must be a dict"):
        byzopt.aggregate(updates, "cwtm", 2, entries=["head.*"])
    with pytest.raises(ValueError, match="no array that is not skipped"):
        byzopt.aggregate(updates, "cwtm", 2, entries={"**": "skip"})


def test_each_rule_of_an_aggregator_keeps_its_centre_through_a_pickle_and_a_refusal():
    entries = {"b": "cclip(radius=2)", "c": "monna(pivot=2)"}
    aggregator = byzopt.Aggregator("cclip(radius=1)", 1, entries=entries)
    update = dict.fromkeys("abc", 10.0)
    aggregator([update] * 3)
    aggregator = pickle.loads(pickle.dumps(aggregator))
    with pytest.raises(ValueError, match="pivot"):
        aggregator([update, update, None])
    assert aggregator([update] * 3) == pytest.approx({"a": 2, "b": 4, "c": 10})
    assert aggregator.round == 2


def test_a_stored_centre_of_a_batch_norm_model_goes_on():
    """Users keep such files, so never write this one anew. Its centre is this model."""
    names = [f"{layer}.{name}" for layer in (2, 10) for name in ("weight", "bias", "running_var")]
    model = {name: torch.tensor([1.0, 2.0]) * at for at, name in enumerate(names, start=1)}
    model["2.num_batches_tracked"] = torch.tensor(7)
    stored = Path(__file__).parent / "fixtures/aggregator-batch-norm-1.pickle"
    aggregator = pickle.loads(stored.read_bytes())
    value = aggregator([model | {"10.bias": torch.tensor([1005.0, 10.0])}] * 3)
    assert_allclose(flat(value), flat(model | {"10.bias": torch.tensor([105.0, 10.0])}), 1e-6)
    assert aggregator.round == 2
