"""Comparisons against the classical tests, known answers on real studies, and planted truths."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars import col
from polars.testing import assert_frame_equal
from scipy import stats

import praxigram
from praxigram import InputError, Study, compare_conditions
from praxigram.compare.factors import Factor, goes_with


def study_of(**columns):
    size = max(np.size(values) for values in columns.values())
    flat = {name: np.ravel(values) for name, values in columns.items()}
    return Study(runs=pl.DataFrame({"run": np.arange(size), **flat}))


def only(table, **where):
    return table.filter(**where).row(0, named=True)


def codes_of(result):
    return {fact.code.removeprefix("compare.") for fact in result.facts}


def test_machines_has_the_repeated_measures_f_and_the_paired_interval(data):
    study = data / "people/machines/Machines.csv"
    result = compare_conditions(study, "machine")
    effect = only(result.effects, factor="Machine")
    assert (effect["f"], effect["df1"], effect["df2"]) == pytest.approx((20.58, 2, 10), abs=0.005)
    assert effect["p"] == pytest.approx(0.000286, abs=1e-6)
    pair = only(result.comparisons, level="C", versus="A")
    ends = pair["difference"], pair["low"], pair["high"]
    assert ends == pytest.approx((13.917, 9.958, 17.876), abs=6e-4)
    assert pair["paired"]
    assert result.means["mean"].to_list() == pytest.approx([52.356, 60.322, 66.272], abs=6e-4)


def test_stroop_has_the_paired_difference_of_its_participants_means(data):
    result = compare_conditions(data / "people/stroop-psychopy", "congruent")
    row = only(result.comparisons, measure="response_time", level="1", versus="0")
    ends = row["difference"], row["low"], row["high"]
    assert ends == pytest.approx((-0.1294, -0.2108, -0.0479), abs=6e-5)
    assert row["p"] == pytest.approx(0.00637, abs=6e-6)


@pytest.mark.parametrize("by", [["group"], ["group", "trial"]])
def test_suturing_has_an_effect_of_occasion_and_none_of_group(data, by):
    columns = [f"{way}_{what}" for way in ("lt_rn", "rt_ln") for what in ("duration_s", "count")]
    result = compare_conditions(data / "people/suturing_training/runs.csv", by, columns=columns)
    groups = result.effects.filter(factor="group")["p"].to_list()
    assert groups == pytest.approx([0.466, 0.201, 0.549, 0.981], abs=0.04)
    assert (result.effects.filter(factor="trial")["p"] < 0.05).to_list() == [True] * 4
    assert "interaction" not in codes_of(result)


@given(st.integers(0, 999), st.lists(st.integers(3, 12), min_size=2, max_size=4), st.integers(1, 3))
def test_groups_get_welchs_tests_on_their_operators_means(seed, sizes, runs):
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    # Each person has a mirror image, so that the values are not skewed.
    means = rng.normal(0, 1 + group)
    group, means = np.tile(group, 2), np.concatenate([means, -means]) + np.tile(group, 2)
    noise = rng.normal(size=(len(group), runs))
    x = means[:, None] + noise - noise.mean(axis=1, keepdims=True)
    who = np.arange(len(group)).repeat(runs)
    result = compare_conditions(study_of(operator=who, group=group[who], x=x), "group")
    samples = [means[group == level] for level in range(len(sizes))]
    welch = stats.ttest_ind(samples[1], samples[0], equal_var=False)
    pair = only(result.comparisons, level="1", versus="0")
    assert (pair["low"], pair["high"]) == pytest.approx(welch.confidence_interval(), rel=0.02)
    anova = stats.f_oneway(*samples, equal_var=False)
    assert result.effects["f", "p"].row(0) == pytest.approx(tuple(anova), rel=0.02)
    assert not pair["paired"]


@given(st.integers(0, 999), st.integers(4, 20))
def test_two_levels_within_operators_get_the_paired_t(seed, people):
    x = np.random.default_rng(seed).normal(size=(people, 2)) * [1, 3] + [0, 1]
    who, side = np.indices(x.shape)
    pair = compare_conditions(study_of(operator=who, side=side, x=x), "side").comparisons
    paired = stats.ttest_rel(x[:, 1], x[:, 0])
    assert pair["p"].item() == pytest.approx(paired.pvalue, rel=1e-4)
    assert pair["low", "high"].row(0) == pytest.approx(paired.confidence_interval(), abs=1e-4)


def test_the_effect_size_is_hedges_g_and_the_missed_effect_has_four_chances_in_five():
    x = np.concatenate([stats.norm.ppf(np.linspace(0.02, 0.98, 25))] * 2) + np.repeat([0, 0.3], 25)
    study = study_of(operator=np.arange(50), arm=np.repeat(["a", "b"], 25), x=x)
    result = compare_conditions(study, "arm")
    row, spread = result.comparisons.row(0, named=True), x[:25].std(ddof=1)
    assert row["effect_size"] == pytest.approx(0.3 / spread * 0.98428, rel=1e-4)
    shift = row["detectable"] / spread / np.sqrt(2 / 25)
    assert stats.nct.sf(stats.t.isf(0.025, 48), 48, shift) == pytest.approx(0.8, abs=0.005)
    assert "could have missed one of up to about 0.80." in result.findings[0]


def test_many_runs_of_few_people_are_not_many_people():
    rng = np.random.default_rng(0)
    who = np.arange(4).repeat(200)
    x = np.array([0, 2, 1.5, 3.5])[who] + rng.normal(size=800)
    assert stats.ttest_ind(x[:400], x[400:]).pvalue < 1e-20
    result = compare_conditions(study_of(operator=who, arm=who // 2, x=x), "arm")
    assert result.comparisons["p"].item() > 0.3


def test_one_operator_at_a_level_supports_no_claim():
    who = np.arange(2).repeat(30)
    x = 10.0 * who + np.random.default_rng(0).normal(size=60)
    result = compare_conditions(study_of(operator=who, arm=who, x=x), "arm")
    assert result.comparisons["difference", "p"].row(0) == (pytest.approx(10, abs=1), None)
    assert "cannot be compared" in result.findings[0]


def test_an_easier_task_is_not_taken_for_a_better_group():
    rng = np.random.default_rng(1)
    who, _ = np.indices((40, 6))
    easy = rng.random(who.shape) < np.where(who < 20, 0.15, 0.85)
    x = 10 * easy + rng.normal(size=who.shape)
    study = study_of(operator=who, arm=who // 20, task=np.where(easy, "easy", "hard"), x=x)
    result = compare_conditions(study, "arm")
    assert result.comparisons["difference"].item() == pytest.approx(0, abs=0.5)
    assert result.design["allowed_for"].to_list() == [["task"]]
    gap = result.points.group_by("level").agg(col("observed", "adjusted").mean()).sort("level")
    assert np.ptp(gap["observed"].to_numpy()) > 5 > 0.5 > np.ptp(gap["adjusted"].to_numpy())


@pytest.mark.parametrize(("reversed_by", "confounded"), [(0, True), (1, True), (4, False)])
def test_practice_is_allowed_for_if_the_order_varies_and_named_if_not(reversed_by, confounded):
    who, trial = np.indices((16, 2))
    aid = np.where(who < reversed_by, 1 - trial, trial)
    x = 5 * trial + np.random.default_rng(2).normal(0, 0.3, who.shape)
    result = compare_conditions(study_of(operator=who, trial=trial + 1, aid=aid, x=x), "aid")
    row = result.comparisons.row(0, named=True)
    assert row["confounded_with"] == ("trial" if confounded else None)
    assert ("could be due to trial" in result.findings[0]) == confounded
    assert (row["low"] < 0 < row["high"]) != confounded


def test_groups_with_their_own_tasks_or_sites_are_confounded():
    who, _ = np.indices((20, 2))
    x = who // 10 * 5 + np.random.default_rng(3).normal(size=who.shape)
    site = np.where(who < 9, "north", "south")
    result = compare_conditions(
        study_of(operator=who, arm=who // 10, task=who // 10, site=site, x=x), "arm"
    )
    assert result.design["confounded_with", "goes_with"].row(0) == (["task"], ["site"])
    assert "could be due to task or site instead" in result.findings[0]


def test_who_chose_which_level_does_not_count_as_its_effect():
    rng = np.random.default_rng(4)
    who, attempt = np.indices((30, 6))
    aid = attempt < np.where(who < 15, 1, 5)
    x = 20.0 * (who >= 15) + rng.normal(size=who.shape)
    row = compare_conditions(study_of(operator=who, aid=aid, x=x), "aid").comparisons
    assert row["difference"].item() == pytest.approx(0, abs=0.5)


def test_before_and_after_in_two_groups_is_the_t_test_of_their_gains():
    rng = np.random.default_rng(5)
    who, after = np.indices((24, 2))
    x = rng.normal(50, 5, (24, 1)) + after * np.where(who < 12, 2, 10) + rng.normal(size=who.shape)
    arm, when = np.where(who < 12, "control", "coached"), np.where(after, "after", "before")
    result = compare_conditions(study_of(operator=who, arm=arm, when=when, x=x), ["when", "arm"])
    row = only(result.comparisons, factor="when × arm")
    assert [row[key] for key in ("level", "versus", "start", "end")] == [
        *("coached", "control", "before", "after")
    ]
    gain = x[:, 1] - x[:, 0]
    assert row["difference"] == pytest.approx(gain[12:].mean() - gain[:12].mean())
    t = stats.ttest_ind(gain[12:], gain[:12]).statistic
    assert only(result.effects, factor="when × arm")["f"] == pytest.approx(t**2)
    assert any("The effect of when depends on arm" in said for said in result.findings)


def test_groups_that_learn_at_different_rates():
    rng = np.random.default_rng(6)
    who, trial = np.indices((20, 8))
    x = np.where(who < 10, 1, 3) * (trial - 3.5) + rng.normal(size=who.shape)
    result = compare_conditions(study_of(operator=who, trial=trial + 1, arm=who // 10, x=x), "arm")
    slopes = np.polyfit(np.arange(8), x.T, 1)[0]
    row = only(result.comparisons, quantity="slope")
    assert row["difference"] == pytest.approx(slopes[10:].mean() - slopes[:10].mean())
    assert {"slopes", "no_difference"} <= codes_of(result)


def test_a_small_group_that_all_passed_is_not_certain():
    passed = np.array([1] * 5 + [1] * 19 + [0] * 6)
    arm = np.repeat(["a", "b"], [5, 25])
    assert stats.ttest_ind_from_stats(1, 0, 5, 0.76, 0.436, 25, equal_var=False).pvalue < 0.02
    result = compare_conditions(study_of(operator=np.arange(30), arm=arm, passed=passed), "arm")
    row = result.comparisons.row(0, named=True)
    assert (row["model"], row["p"] > 0.2) == ("pass or fail", True)
    assert result.means["low"][0] < 0.6
    assert result.means["high"].max() == pytest.approx(1)


def test_counts_get_a_rate_ratio_and_measures_share_the_level():
    rng = np.random.default_rng(7)
    arm = np.repeat([0, 1], 40)
    errors = rng.poisson(2 + 2 * arm)
    noise = {f"n{at}": rng.normal(size=80) for at in range(4)}
    study = study_of(operator=np.arange(80), arm=arm, errors=errors, **noise)
    rows = compare_conditions(study, "arm").comparisons
    row = only(rows, measure="errors")
    assert row["ratio"] == pytest.approx(errors[40:].mean() / errors[:40].mean())
    assert row["p_adjusted"] == pytest.approx(5 * row["p"])
    assert "arm" not in rows["measure"]


def test_spellings_row_order_and_runs_without_a_level():
    rng = np.random.default_rng(8)
    runs = study_of(
        operator=np.arange(12).repeat(2), arm=np.repeat(["Drug", "placebo"], 12), x=rng.random(24)
    ).runs
    clean = compare_conditions(Study(runs=runs.tail(23)), "arm")
    arm = pl.when(col("run") == "0").then(pl.lit(" ")).when(col("run") == "5").then(pl.lit("drug "))
    typed = runs.with_columns(arm=arm.otherwise("arm")).reverse()
    result = compare_conditions(Study(runs=typed), "ARM")
    assert_frame_equal(result.comparisons, clean.comparisons)
    assert result.comparisons["level", "versus"].row(0) == ("Drug", "placebo")
    assert [(one.code, one.items) for one in result.omissions] == [("no_level", ("0 (0)",))]


def test_runs_without_operators_are_refused_if_a_column_may_name_them():
    rng = np.random.default_rng(9)
    study = study_of(cage=np.tile(list("abcdef"), 4), arm=np.repeat([0, 1], 12), x=rng.random(24))
    with pytest.raises(InputError, match="--column operator=cage"):
        compare_conditions(study, "arm")
    assert "strangers" in codes_of(compare_conditions(study, "arm", independent=True))


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("grup", "Did you mean 'group'"),
        ("x", "from 2 to 20 levels"),
        ("site", "from 2 to 20 levels"),
        ("operator", "praxigram competency"),
    ],
)
def test_a_column_that_makes_no_groups_is_refused(by, message):
    x = np.random.default_rng(0).random(30)
    study = study_of(operator=np.arange(30), group=np.arange(30) % 2, site=["a"] * 30, x=x)
    with pytest.raises(InputError, match=message):
        compare_conditions(study, by)


def test_analyze_chooses_the_conditions_and_not_the_outcomes():
    rng = np.random.default_rng(10)
    who, _ = np.indices((20, 2))
    x = 4.0 * (who < 10) + rng.normal(size=who.shape)
    words = {"cohort": np.where(who < 10, "spring", "autumn"), "result": np.where(x > 2, "a", "b")}
    result = praxigram.analyze_study(study_of(operator=who, x=x, **words))["compare"]
    assert result.settings["by"] == ["cohort"]
    assert {"chosen", "differs"} <= codes_of(result)


def test_a_measure_of_one_occasion_is_still_compared_by_group():
    rng = np.random.default_rng(11)
    who, after = np.indices((12, 2))
    x, exam = rng.normal(size=(2, 12, 2))
    study = study_of(operator=who, arm=who % 2, when=after, x=x, exam=np.where(after, exam, np.nan))
    result = compare_conditions(study, ["arm", "when"])
    row = only(result.comparisons, measure="exam")
    assert row["difference"] == pytest.approx(exam[1::2, 1].mean() - exam[::2, 1].mean())
    assert [(one.code, one.items) for one in result.omissions] == [("too_few_levels", ("exam",))]


@pytest.mark.parametrize("practice", [0, 3])
def test_a_fair_order_costs_nothing_unless_practice_tells(practice):
    who, trial = np.indices((10, 2))
    aid = np.where(who < 4, 1 - trial, trial)
    x = aid + practice * trial + np.random.default_rng(1).normal(size=who.shape)
    result = compare_conditions(study_of(operator=who, trial=trial + 1, aid=aid, x=x), "aid")
    assert result.design["allowed_for"].to_list() == [["trial"] if practice else []]
    gain = x[aid == 1] - x[aid == 0]
    crossover = (gain[:4].mean() + gain[4:].mean()) / 2
    assert result.comparisons["difference"].item() == pytest.approx(
        crossover if practice else gain.mean(), abs=1e-3
    )


def test_numbered_subjects_are_suggested_before_the_times_of_their_runs():
    tree, time = np.indices((20, 5))
    x = np.random.default_rng(12).normal(size=tree.shape)
    runs = study_of(time=time * 7, tree=tree, treat=tree // 10, x=x).runs
    for kept in (runs, runs.head(98)):
        with pytest.raises(InputError, match="--column operator=tree"):
            compare_conditions(Study(runs=kept), "treat")
    assert "tree" not in praxigram.measure_runs(runs).names


def test_three_groups_before_and_after_get_welchs_f_on_their_gains():
    who, after = np.indices((30, 2))
    gain = np.random.default_rng(13).normal(size=15) * (1 + np.arange(15) % 3)
    gain = np.concatenate([gain, -gain]) + np.arange(30) % 3
    study = study_of(operator=who, arm=who % 3, when=after, x=after * gain[:, None] + 0.5)
    row = only(compare_conditions(study, ["arm", "when"]).effects, factor="arm × when")
    welch = stats.f_oneway(*gain.reshape(10, 3).T, equal_var=False)
    assert (row["f"], row["p"]) == pytest.approx(tuple(welch), rel=1e-3)


def test_pass_and_fail_in_words_are_a_measure_and_the_largest_gap_is_named():
    arm = np.repeat(["a", "b", "c"], 40)
    passed = np.arange(120) % 40 < np.repeat([4, 20, 36], 40)
    study = study_of(operator=np.arange(120), arm=arm, exam=np.where(passed, "Pass", "fail"))
    result = compare_conditions(study, "arm")
    assert "exam is 80 percentage points higher in “c” than in “a”" in result.findings[0]
    assert "2 other pairs" in result.findings[0]
    assert not result.omissions


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ([[2, 0, 0], [0, 2, 2]], True),  # It determines the factor, though p is over 0.01.
        ([[16, 4], [4, 16]], True),
        ([[15, 5], [5, 15]], False),  # V is 0.5 before the correction, and 0.48 after it.
        ([[5, 1], [1, 5]], False),  # V is large, but so few operators can show that by chance.
    ],
)
def test_a_column_goes_with_a_factor_that_it_determines_or_is_strongly_linked_to(cells, named):
    level, site = (np.repeat(axis.ravel(), np.ravel(cells)) for axis in np.indices(np.shape(cells)))
    factor = Factor("arm", ["0", "1"], pl.Series(level))
    assert goes_with(pl.Series(range(len(level))), factor, pl.Series(site)) == named
