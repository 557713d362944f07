from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from praxigram import Analysis, Study, assign_profiles, compute_metrics, find_profiles
from praxigram.report.blocks import (
    Banner,
    Bullets,
    Cards,
    Chart,
    Details,
    Heading,
    Paragraph,
    Table,
    Verdict,
)
from tests.report.studies import (
    block,
    cells,
    finding,
    planted_study,
    section,
    stored,
    whole_report,
    with_result,
)


def profiled(study, **options):
    return Analysis(study, (find_profiles(study, k=[3, 4], **options),))


def assigned(study, analysis):
    return Analysis(study, (assign_profiles(study, analysis["profiles"].model),))


def texts(analysis, name, kind):
    return " ".join(one.text for one in section(analysis, name).blocks if isinstance(one, kind))


def marks(analysis):
    return block(analysis, "evidence", Chart).spec["data"]["values"]


@pytest.fixture(scope="module")
def planted():
    return profiled(planted_study())


@pytest.fixture(scope="module")
def noise():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(90, 4)), list("abcd"), orient="row")
    return profiled(Study(runs=table.with_columns(run=pl.int_range(pl.len()).cast(pl.String))))


def test_the_verdict_leads_and_is_not_repeated(planted):
    verdict, first = finding(planted, Verdict), planted["profiles"].findings[0]
    assert (verdict.level, verdict.title) == ("clear", "Clear profiles.")
    assert f"{verdict.title} {verdict.text}" == first
    shown, folded = finding(planted, Bullets), finding(planted, Details).blocks[0]
    assert [*shown.items, *folded.items] == list(planted.findings[1:])


def test_without_distinct_profiles_the_cards_are_only_groups(noise):
    assert finding(noise, Verdict).title == "No distinct profiles."
    assert block(noise, "profiles", Banner).title == "Not kinds of operator."
    assert all(
        "group" in str(card.blocks) and "profile" not in str(card.blocks)
        for card in block(noise, "profiles", Cards).cards
    )
    assert block(noise, "evidence", Cards).cards[0].subtitle == "No"


def test_a_figure_just_short_of_its_threshold_is_not_written_as_reaching_it(planted):
    profiles = planted["profiles"].profiles.with_columns(
        stability=pl.Series([0.749, 0.75, 1]), separation=pl.Series([3.99, 4, 9]), neighbour=3
    )
    cards = block(with_result(planted, "profiles", profiles=profiles), "profiles", Cards).cards
    assert [[value for _, value in card.blocks[2].items] for card in cards[:2]] == [
        ["unstable (0.74 out of 1)", "shades into profile 3 (3.9\xa0SD)"],
        ["stable (0.75 out of 1)", "well clear of profile 3 (4.0\xa0SD)"],
    ]


def test_the_evidence_says_what_was_resampled(planted, noise):
    assert "The operators were resampled" in whole_report(planted)
    assert "The runs were resampled" in whole_report(noise)


def test_strays_are_listed_mapped_and_kept_out_of_the_average(planted):
    table = block(planted, "strays", Table)
    assert cells(table, "Run") == ["r90", "r91", "r92"]
    nearest = planted["profiles"].assignments["nearest"][90:].to_list()
    assert [int(badge.mark) for badge in cells(table, "Nearest profile")] == nearest
    assert len(marks(planted)) == 93
    assert sum("a stray" in row["tip"] for row in marks(planted)) == 3
    (means,) = block(planted, "profiles", Details).blocks
    assert float(cells(means, "Average run")[0]) == pytest.approx(1.4 / 3, abs=0.02)


def test_the_map_of_many_runs_is_a_sample_and_says_so(planted):
    result, rows = planted["profiles"], pl.int_range(5000, eager=True)
    points = result.map.points[rows % 93].with_columns(row=rows)
    many = with_result(
        planted,
        "profiles",
        assignments=result.assignments[rows % 93],
        values=result.values[rows % 93],
        map=replace(result.map, points=points),
    )
    assert len(marks(many)) == 2000
    assert "2,000 of the 5,000 runs" in block(many, "evidence", Chart).caption


def test_the_robust_selection_shows_the_papers_steps_on_request(planted, monkeypatch):
    assert "paper’s rule" not in texts(planted, "selection", Heading)
    assert "candidates" not in planted.by_name["profiles"].tables()
    planted = profiled(planted_study(), algorithms="all")
    assert planted.by_name["profiles"].tables()["candidates"]["algorithm"].n_unique() == 5
    assert "3 (chosen)" in [
        getattr(c, "text", c) for c in cells(block(planted, "selection", Table), "Groups")
    ]
    assert "Step 1" not in texts(planted, "selection", Heading)
    assert block(planted, "selection", Details).blocks[0].text.startswith("Step 1")
    monkeypatch.setattr("praxigram.profiles.paper_run.PaperRun.sizes", (90, 2, 1))
    tiny = texts(planted, "selection", Paragraph)
    assert "of 90, 2 and 1 runs. That makes 2 groups of only one or two runs" in tiny


def test_the_papers_selection_shows_its_steps():
    analysis = profiled(planted_study(), selection="paper")
    assert "Step 4" in texts(analysis, "selection", Heading)
    assert "would have" not in whole_report(analysis).partition("</main>")[0]


def test_new_runs_are_counted_in_each_saved_profile(planted):
    analysis = assigned(planted_study(seed=1, runs=6), planted)
    counts = [card.subtitle for card in block(analysis, "profiles", Cards).cards]
    assert counts == ["2 new runs (22%) by 2 operators"] * 3
    reasons = cells(block(analysis, "strays", Table), "Why it does not fit")
    assert reasons[2] == "a is too high for the nearest"
    assert finding(analysis, Bullets).items == list(analysis.findings)
    assert 'id="operators"' in whole_report(analysis)


def test_placing_runs_in_groups_leads_with_the_warning(noise):
    analysis = assigned(noise.study, noise)
    verdict = finding(analysis, Verdict)
    assert verdict.level == "none"
    assert verdict.text not in finding(analysis, Bullets).items


def test_placed_logs_keep_their_metrics(classroom):
    study = classroom.study
    placed = assigned(study, classroom)["assignments"]
    runs = pl.DataFrame(stored(Analysis(study, (compute_metrics(study), placed))))
    runs = runs.drop_nulls("Agility")
    expected = placed.assignments["probability"].to_list()
    assert runs["Probability"].to_list() == pytest.approx(expected, abs=0.0051)


def test_runs_without_profiles_get_their_dimensions_and_no_groups():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(90, 1)) + rng.normal(0, 0.5, (90, 4))
    table = pl.DataFrame(values, list("abcd"), orient="row").with_row_index("run")
    study = Study(runs=table.with_columns(table["a"].scatter(0, 50)))
    analysis = Analysis(study, (find_profiles(study, label="d"),))
    assert section(analysis, "profiles").title == "How the runs differ"
    assert [card.title for card in block(analysis, "profiles", Cards).cards] == ["Dimension 1"]
    assert "Runs with a higher d are best told apart" in texts(analysis, "markers", Paragraph)
    assert cells(block(analysis, "strays", Table), "Run") == ["0"]
    assert "Profile" not in stored(analysis)
    assert finding(assigned(study, analysis), Verdict).level == "none"
