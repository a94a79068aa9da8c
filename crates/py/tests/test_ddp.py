"""The hook for DistributedDataParallel, judged by what four real ranks saw in ddp_ranks.py."""

import copy
import itertools
import os
import subprocess
import sys

import pytest

import byzopt

torch = pytest.importorskip("torch")

import ddp_ranks
from ddp_ranks import HOSTILE, LAYOUT_RULES, LAYOUTS, RANKS, RULES

from byzopt.torch import ddp_hook


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """For each scenario, what each rank saw."""
    folder = tmp_path_factory.mktemp("ranks")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback}
    subprocess.run([sys.executable, ddp_ranks.__file__, folder], env=environment, check=True)
    ranks = [torch.load(folder / f"{rank}.pt", weights_only=False) for rank in range(RANKS)]
    return {scenario: [rank[scenario] for rank in ranks] for scenario in ranks[0]}


def assert_same(one, other):
    torch.testing.assert_close(one, other, rtol=0, atol=0, equal_nan=True)


def steps(ranks):
    """For each step: the ranks' own gradients as rows, and the result and report that all share."""
    for rank in ranks[1:]:
        assert_same(rank["results"], ranks[0]["results"])
        assert rank["reports"] == ranks[0]["reports"]
    rows = map(torch.stack, zip(*(rank["own"] for rank in ranks), strict=True))
    return list(zip(rows, ranks[0]["results"], ranks[0]["reports"], strict=True))


@pytest.mark.parametrize("attack", ["-10.0", "nan"])
def test_four_ranks_learn_the_digits_beside_an_attacker_where_plain_ddp_fails(seen, attack):
    first, accuracy = seen["digits"][0]["robust", attack]
    assert accuracy > 0.9 and seen["digits"][0]["plain", attack][1] < 0.2
    assert all(torch.equal(rank["robust", attack][0], first) for rank in seen["digits"])


@pytest.mark.parametrize("index", range(len(RULES)))
def test_every_rank_gets_what_an_aggregator_gives(seen, index):
    aggregator = byzopt.Aggregator(*RULES[index], seed=5)
    for rows, result, report in steps(seen["rule", index]):
        expected = aggregator(rows, details=True)
        assert torch.equal(result, expected.value)
        expected.value = None
        assert report == expected
    assert not any(rank["warnings"] for rank in seen["rule", index])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_kappa_holds_for_the_whole_gradient(seen, layout):
    for rows, result, report in steps(seen[layout, "nnm+cwtm"]):
        assert report.kappa == byzopt.kappa("nnm+cwtm", RANKS, 1).kappa
        found = byzopt.certify(rows, lambda *_, result=result: result, 1, kappa=report.kappa)
        assert found.exact and found.holds


@pytest.mark.parametrize(("layout", "rule"), list(itertools.product(LAYOUTS, LAYOUT_RULES)))
def test_the_buckets_change_no_bit(seen, layout, rule):
    """`cclip` remembers each column, so it notices columns that move between steps."""
    aggregator = byzopt.Aggregator(rule, 1)
    dtypes = sorted(LAYOUTS[layout][0].get("dtypes", [torch.float32]), key=str)
    for rows, result, _ in steps(seen[layout, rule]):
        layers = zip(aggregator(rows).chunk(len(dtypes)), dtypes, strict=True)
        assert torch.equal(result, torch.cat([one.to(dtype.to_real()) for one, dtype in layers]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_mean_is_plain_ddp(seen, layout):
    dtypes = LAYOUTS[layout][0].get("dtypes", [torch.float32])
    epsilon = max(torch.finfo(dtype).eps for dtype in dtypes)
    both = zip(steps(seen[layout, "mean"]), steps(seen[layout, "plain"]), strict=True)
    for (rows, ours, _), (_, theirs, _) in both:
        assert ((ours - theirs).abs() <= 2 * epsilon * rows.abs().mean(dim=0)).all()


def test_a_wide_model_with_channels_last_gets_the_trimmed_mean(seen):
    for rows, result, _ in steps(seen["wide"]):
        assert len(result) > 2**20
        torch.testing.assert_close(result, rows.sort(dim=0).values[1:3].mean(dim=0))


@pytest.mark.parametrize("value", ["nan", "inf", "-inf"])
def test_a_rank_that_is_not_finite_is_dropped_with_few_warnings(seen, value):
    for rows, result, report in steps(seen["sends", value]):
        assert torch.equal(result, byzopt.aggregate(rows[:HOSTILE], "nnm+cwtm", 1))
        assert (report.dropped, report.n, report.f) == ([HOSTILE], 3, 1)
        assert report.kappa == byzopt.kappa("nnm+cwtm", 3, 1).kappa
    for rank in seen["sends", value]:
        (category, first), (_, tenth) = rank["warnings"]
        assert category is byzopt.DroppedWarning and "rank 3" in first and "time 10;" in tenth


def test_huge_values_are_outvoted(seen):
    for rows, result, report in steps(seen["sends", "3e+38"]):
        torch.testing.assert_close(result, rows[:HOSTILE].mean(dim=0))
        assert not report.dropped


def test_a_result_beyond_its_dtype_stays_finite(seen):
    for _, result, _ in steps(seen["beyond f16"]):
        assert (result[:30] == torch.finfo(torch.float16).max).all() and result.isfinite().all()


def test_an_honest_overflow_does_not_let_the_attacker_through(seen):
    [(rows, result, report)] = steps(seen["one overflows"])
    assert (report.dropped, report.n, report.f) == ([1], 3, 1)
    torch.testing.assert_close(result, rows[[0, 2]].mean(dim=0))
    rows[HOSTILE] = 3e38
    with pytest.warns(byzopt.DroppedWarning):
        assert byzopt.aggregate(rows, "nnm+cwtm", 1).min() > 1e37


def test_more_than_f_overflows_give_nan_and_leave_the_memory(seen):
    before, (_, lost, report), after = steps(seen["two overflow"])
    assert lost.isnan().all()
    assert (report.dropped, report.guarantee, report.kappa) == ([0, 2], "none", None)
    aggregator = byzopt.Aggregator("cclip(radius=0.5)", 1)
    assert all(torch.equal(result, aggregator(rows)) for rows, result, _ in (before, after))
    for rank in seen["two overflow"]:
        category, text = rank["warnings"][-1]
        assert category is byzopt.AggregationWarning and "every gradient is NaN" in text


def test_no_other_rank_takes_the_place_of_the_trusted_one(seen):
    (rows, result, _), (_, lost, _) = steps(seen["pivot"])
    assert torch.equal(result, byzopt.aggregate(rows[[0, 2, 3]], "monna", 1))
    assert lost.isnan().all()


def test_training_with_a_scaler_goes_on_alike_on_all_ranks(seen):
    first, *others = seen["with_a_scaler"]
    for other in others:
        assert_same(other, first)
    assert {0, 1, 3} <= {len(dropped) for _, _, dropped in first}
    for (before, old_scale, _), (after, scale, dropped) in itertools.pairwise(first):
        is_skipped = len(dropped) > 1
        assert torch.equal(before, after) == is_skipped == (scale < old_scale)
        assert after.abs().max() < 2


def test_a_checkpoint_goes_on_with_the_same_bits(seen):
    for whole, restored, forgetful in seen["resumed"]:
        assert torch.equal(whole, seen["resumed"][0][0]) and torch.equal(restored, whole)
        assert not torch.allclose(forgetful, whole)


def test_a_subgroup_aggregates_by_itself_and_lowers_f_aloud(seen):
    reports, ranks = zip(*seen["in_a_subgroup"][1:], strict=True)
    assert [(report.n, report.f) for report in reports] == 3 * [(3, 1)]
    (rows, result, _), (later_rows, later, report) = steps(ranks)
    assert torch.equal(result, rows.median(dim=0).values)
    torch.testing.assert_close(later, later_rows[:2].mean(dim=0))
    assert (report.dropped, report.n, report.f) == ([2], 2, 0)
    assert all("f is lower" in rank["warnings"][-1][1] for rank in ranks)


def test_a_rank_without_data_keeps_step_under_join(seen):
    for state in seen["joined"]:
        assert state["round"] == 3 and state["memory"].any()
        assert torch.equal(state["memory"], seen["joined"][1]["memory"])


def test_the_buckets_of_a_failed_backward_pass_are_forgotten(seen):
    reports, ranks = zip(*seen["interrupted"], strict=True)
    assert reports == RANKS * (None,)
    for rows, result, _ in steps(ranks):
        assert torch.equal(result, byzopt.aggregate(rows, "nnm+cwtm", 1))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("f", "cannot run cwtm on 4 ranks: n=4 rows cannot tolerate f=2"),
        ("rows", "`bulyan` needs 7 rows"),
        ("seeds", "the same arguments and the same state on every rank"),
        ("two models", "give each model a hook of its own"),
        ("other model", "a model with other parameters"),
        ("sparse", "sparse=False"),
        ("state", "must be the model's process group"),
        ("static", "more than two dtypes"),
        ("skipping", "leave out skip_all_reduce_unused_params"),
    ],
)
def test_a_bad_setting_raises_on_every_rank(seen, case, words):
    for errors in seen["refusals"]:
        assert words in errors[case]


@pytest.mark.parametrize(
    ("rule", "f", "seed", "words"),
    [
        ("cwtn", 1, 0, "cwtn"),
        ("cwtm", -1, 0, "f must be"),
        ("cwtm", 1, -1, "seed"),
        ("monna(pivot=2)", 1, 0, "pivot"),
    ],
)
def test_bad_arguments_are_refused_at_once(rule, f, seed, words):
    with pytest.raises(ValueError, match=words):
        ddp_hook(rule, f, seed=seed)


def test_a_state_is_kept_as_loaded_and_only_by_its_own_rule(seen):
    state, hook = seen["joined"][0], ddp_hook("cclip", 1)
    hook.load_state_dict(state)
    again = copy.deepcopy(hook).state_dict()
    assert torch.equal(again.pop("memory"), state["memory"]) and again.items() <= state.items()
    with pytest.raises(ValueError, match="of the rule cclip, not of cwtm"):
        ddp_hook("cwtm", 1).load_state_dict(state)
    with pytest.raises(ValueError, match="not a state_dict"):
        hook.load_state_dict({"weight": state["memory"]})
