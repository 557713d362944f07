"""A debrief's metrics, comparisons and profile, and its page."""

import json
import shutil
from random import Random

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import praxigram
from praxigram.analyze import assign_profiles, find_profiles
from praxigram.errors import InputError
from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.profiles import ProfileModel
from praxigram.simulation import simulate_class
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.study.measure import SEVEN_METRICS
from tests.live.trainer.audit import Run, audit
from tests.live.trainer.scripted_runs import careful, heedless, idle, record, write

NAMES = [trait.name for trait in SEVEN_METRICS]
ME = "<b>me</b>"


@pytest.fixture(scope="module")
def logbook(tmp_path_factory):
    """Five others fly the first mission, one of them twice. Then three runs of one's own."""
    logbook = Logbook(tmp_path_factory.mktemp("class"))
    for number, seed in [(1, 1), (2, 2), (3, 5), (4, 6), (5, 9), (5, 10)]:
        record(logbook, f"other-{number}", seed=seed)
    for mission, seed in [(0, 13), (1, 14), (0, 17)]:
        record(logbook, ME, mission=mission, seed=seed)
    return logbook


@pytest.fixture(scope="module")
def table(logbook):
    return praxigram.compute_metrics(praxigram.read(logbook.folder)).table


@pytest.fixture
def copied(logbook, study_folder):
    return Logbook(shutil.copytree(logbook.folder, study_folder))


def mine(logbook, trial, model=None):
    return Debriefer(logbook, model).debrief(logbook.entries(ME)[trial - 1].run)


def model_at(score, **changes):
    profile = {"profile": 1, "name": "steady", "description": "Steady.", "size": 9, "weight": 1}
    place = {"centre": [score], "location": [score], "covariance": [1e-4]}
    fields = {
        "verdict": "weak",
        "columns": [{"name": "score", "offset": 0, "span": 1}],
        "profiles": [profile | place],
        "tails": None,
        "background": -5,
    }
    return ProfileModel.model_validate(fields | changes)


def test_values_are_exactly_those_of_the_whole_study(logbook, table):
    debriefer = Debriefer(logbook)
    assert table.height == 9
    for row in table.iter_rows(named=True):
        metrics = debriefer.debrief(row["run"])["metrics"]
        assert {each["name"]: each["value"] for each in metrics} == {n: row[n] for n in NAMES}


def test_the_class_is_the_other_trainees_each_counted_once(logbook, table):
    debrief = mine(logbook, 3)
    means = table.filter(pl.col("operator") != ME).group_by("operator").agg(pl.mean(*NAMES))
    assert debrief["comparison"]["class"]["scope"] == "mission"
    for metric in debrief["metrics"]:
        expected = np.percentile(means[metric["name"]], [25, 50, 75])
        assert list(metric["class"].values()) == pytest.approx(expected, abs=0.00501)
    text = json.dumps(debrief)
    assert "other-" not in text
    assert not any(entry.run in text for entry in logbook.entries() if entry.operator != ME)


@pytest.mark.parametrize(
    ("trial", "scope", "earlier"), [(1, None, []), (2, "all", [1]), (3, "mission", [1])]
)
def test_earlier_runs_are_of_the_same_mission_if_there_are_any(logbook, trial, scope, earlier):
    debrief = mine(logbook, trial)
    assert debrief["comparison"]["earlier"]["scope"] == scope
    assert [each["trial"] for each in debrief["metrics"][0]["earlier"]] == earlier


def test_a_mission_that_few_flew_is_compared_over_all_missions(logbook):
    comparison = mine(logbook, 2)["comparison"]["class"]
    assert comparison["scope"] == "all"
    assert "all missions" in comparison["words"]


def test_four_others_are_withheld_however_many_runs_they_have(copied):
    copied.path(copied.entries("other-1")[0].run).unlink()
    record(copied, "other-6", until=600)
    debrief = mine(copied, 1)
    assert [each["class"] for each in debrief["metrics"]] == [None] * 7
    assert "give away one person's results" in debrief["comparison"]["class"]["words"]
    assert "1 run could not be read" in debrief["comparison"]["class"]["words"]


def test_each_journal_is_measured_once(copied, monkeypatch):
    asked, study = [], copied.study
    monkeypatch.setattr(copied, "study", lambda runs: asked.extend(runs) or study(runs))
    debriefer = Debriefer(copied)
    for entry in copied.entries():
        debriefer.debrief(entry.run)
    debriefer.debrief(record(copied, ME, seed=2).run)
    assert sorted(asked) == sorted(entry.run for entry in copied.entries())


def test_a_run_in_flight_is_not_remembered_as_unfinished(tmp_path):
    logbook = Logbook(tmp_path)
    debriefer = Debriefer(logbook)
    journal = logbook.start(ME, shipped_missions()[0])
    assert debriefer.debrief(journal.run)["excluded"] == "still being flown"
    journal.apply(inputs.SetSimulationSpeed(1000))
    journal.advance(10_000)
    assert debriefer.debrief(journal.run)["excluded"] is None


def test_a_paused_run_is_measured_afresh_once_it_is_flown_on(tmp_path):
    logbook = Logbook(tmp_path)
    debriefer, run = Debriefer(logbook), record(logbook, ME, until=20).run
    assert debriefer.debrief(run)["excluded"] == "unfinished"
    journal = logbook.resume(ME, run)
    journal.apply(inputs.SetSimulationSpeed(500))
    journal.advance(10_000)
    debrief = debriefer.debrief(run)
    assert debrief["excluded"] is None
    audit(debrief, Run(logbook.path(run)))


def test_idle_reckless_and_careful_runs_are_each_better_than_the_last(tmp_path):
    logbook, mission = Logbook(tmp_path), shipped_missions()[2]
    pilots = (idle, heedless, careful, idle)
    runs = [write(logbook, ME, pilot(mission, Random(0))).run for pilot in pilots]
    debriefs = list(map(Debriefer(logbook).debrief, runs))
    assert [each["progress"]["change"] for each in debriefs] == [None, "better", "better", "worse"]
    # The idle pilot loses the fleet too soon for the seven metrics, and still has a result.
    assert debriefs[0]["excluded"] == "shorter than 20 s"
    low, middle, high = ([row["value"] for row in each["outcomes"]] for each in debriefs[:3])
    assert low[0] < middle[0]
    assert all(a <= b <= c and a < c for a, b, c in zip(low, middle, high, strict=True))


def test_an_edited_journal_gets_metrics_but_no_invented_story(copied):
    path = copied.path(copied.entries(ME)[0].run)
    first, rest = path.read_text().split("\n", 1)
    header = json.loads(first)
    header["mission"]["uavs"][0]["speed"] = 80
    path.write_text(f"{json.dumps(header)}\n{rest}")
    debrief = mine(copied, 1)
    assert "does not match" in debrief["no_replay"]
    assert (debrief["alerts"], debrief["practise"], debrief["excluded"]) == ([], [], None)


def test_the_profile_is_the_one_that_assign_gives(logbook):
    model = find_profiles(simulate_class(operators=8, trials=3), k=[4], algorithms=["kmeans"]).model
    expected = assign_profiles(logbook.study(), model).assignments
    assert expected["name"].n_unique() > 1
    debriefer = Debriefer(logbook, model)
    for run, name in expected.select("run", "name").iter_rows():
        profile = debriefer.debrief(run)["profile"]
        assert profile["name"] == name
        assert "These profiles were found in simulated data." in profile["cautions"]


def test_a_run_that_fits_no_profile_is_told_why(logbook):
    profile = mine(logbook, 1, model_at(0.01))["profile"]
    assert profile["name"] is None
    assert "Score is too high" in profile["words"]
    assert "weakly distinct" in profile["cautions"][0]


def test_a_stricter_model_says_that_it_cannot_place_the_run(logbook):
    profile = mine(logbook, 1, model_at(1, metrics={"min_duration": 9999}))["profile"]
    assert (profile["name"], "too short" in profile["words"]) == (None, True)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"columns": [{"name": "hit_rate", "offset": 0, "span": 1}]}, "'hit_rate'"),
        ({"metrics": {"max_speed": 10}}, "highest speed is 10"),
    ],
)
def test_a_model_of_other_runs_is_refused_at_once(logbook, changes, words):
    with pytest.raises(InputError, match=words):
        Debriefer(logbook, model_at(1, **changes))


def test_the_page_shows_a_run_and_links_to_its_moments(chromium, copied, table, start_trainer):
    run, unfinished = copied.entries(ME)[2].run, record(copied, ME, until=600).run
    advice = Debriefer(copied).debrief(run)["practise"][0]
    trainer, errors = start_trainer(), []
    with chromium.new_page(viewport={"width": 390, "height": 800}) as page:
        page.on("pageerror", errors.append)
        page.goto(f"{trainer.address}/debrief.html?run={run}")
        expect(page.locator("#who")).to_have_text(f"{ME}, run 3", timeout=30_000)
        shown = page.eval_on_selector_all(
            "#metrics > li", "rows => rows.map(({dataset}) => [dataset.metric, +dataset.value])"
        )
        assert dict(shown) == table.filter(run=run).select(NAMES).row(0, named=True)
        expect(page.locator("#metrics .band")).to_have_count(7)
        expect(page.locator("#outcomes .band")).to_have_count(3)
        expect(page.locator("#progress")).to_contain_text("last full run of this mission (run 1)")
        expect(page.locator("#alerts > li")).to_have_count(table.filter(run=run)["alerts"].item())
        link = page.locator("#practise a").first.get_attribute("href")
        assert link == f"/replay.html?run={run}&t={max(0, int(advice['time']) - 2)}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        told = page.locator("#alerts > li > div:nth-of-type(2) p").all_inner_texts()
        assert told == [alert["response"] for alert in Debriefer(copied).debrief(run)["alerts"]]

        page.goto(f"{trainer.address}/debrief.html?run={unfinished}")
        expect(page.locator("#excluded")).to_contain_text("unfinished")
        expect(page.locator("[data-metric]")).to_have_count(0)
        page.goto(f"{trainer.address}/debrief.html?run=nothing")
        expect(page.locator("#problem")).to_contain_text("cannot be shown")
    assert errors == []
