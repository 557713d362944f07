"""Idle, reckless and careful pilots, all scripted, in every default ranking."""

from functools import partial
from random import Random

import polars as pl
import pytest
from polars import col

import praxigram
from praxigram.analyze.operators import join_operators
from praxigram.readers.flights.tables import flight_tables, totals
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.snapshot import snapshot
from praxigram.study import Study
from tests.live.trainer import scripted_runs as pilots

PILOTS = {
    "idle at 1000": pilots.idle,
    "idle at 100": partial(pilots.idle, speed=100),
    "idle quitter": pilots.quitter,
    "idle late quitter": pilots.late_quitter,
    "reckless flat out": pilots.reckless,
    "reckless heedless": pilots.heedless,
    "careful 1": pilots.careful,
    "careful 2": pilots.careful,
}
KINDS = ("idle", "reckless", "careful")


@pytest.fixture(scope="module")
def study():
    flights, random = [], Random(0)
    for name, pilot in PILOTS.items():
        for trial, mission in enumerate([*shipped_missions()] * 2, 1):
            engine = pilot(mission, random)
            row = {"run": f"{name} {trial}", "operator": name, "task": mission.name, "trial": trial}
            row |= totals(snapshot(Engine(mission)), snapshot(engine), engine.play_time)
            events = [(e.time, e.kind, e.speed, e.mode, e.label) for e in engine.events]
            flights.append((row, events, []))
    return Study(**flight_tables(flights))


@pytest.fixture(scope="module")
def metrics(study):
    return praxigram.compute_metrics(study)


@pytest.fixture(scope="module")
def competency(study, metrics):
    return praxigram.score_competency(study, metrics=metrics)


@pytest.fixture(scope="module")
def profiles(study, metrics):
    return praxigram.find_profiles(study, metrics=metrics, k=[2], algorithms=["kmeans"])


def assert_in_order(table, value, by="operator"):
    """Every idle pilot is below every reckless one, and those are below the careful."""
    idle, reckless, careful = (
        table.filter(col(by).str.starts_with(kind)).select(value).to_series() for kind in KINDS
    )
    assert idle.max() < reckless.min(), table
    assert reckless.max() < careful.min(), table


def test_the_pilots_are_what_they_are_called(study, metrics):
    lost = study.runs.group_by("operator").agg(lost=(col("vehicles_lost") / col("vehicles")).mean())
    lost = dict(lost.rows())
    assert lost["idle at 1000"] == 1
    assert lost["idle quitter"] == 0
    assert min(lost["reckless flat out"], lost["reckless heedless"]) > 0.3
    # The paper's metrics favour idleness, which is why they cannot rank by themselves.
    means = metrics.operators.rows_by_key("operator", named=True, unique=True)
    for name in ("agility", "consumption"):
        assert means["idle at 1000"][name] > means["careful 1"][name]


def test_each_competency_and_the_overall_score(competency):
    assert list(competency.standing.behaviours) == ["MR", "HA", "FE"]
    # This pilot loses the whole fleet in every run, which earns no more fuel economy than idling.
    tied = (col("operator") == "reckless heedless") & (col("behaviour") == "FE")
    assert competency.competency.filter(tied)["score"].item() == pytest.approx(0, abs=1e-9)
    # This one keeps the whole fleet, so its result may match that of a pilot who loses most of it.
    kept = (col("operator") == "idle late quitter") & (col("behaviour") == "MR")
    assert competency.competency.filter(kept)["score"].item() < 0.4
    for scores in competency.competency.filter(~tied, ~kept).partition_by("behaviour"):
        assert_in_order(scores, "score")
    assert_in_order(competency.standing.overall, "score")
    assert set(competency.standing.overall.filter(versus_class="above")["operator"]) == {
        "careful 1",
        "careful 2",
    }


def test_losing_the_fleet_within_twenty_seconds_does_not_escape_the_ranking(study, metrics):
    short = metrics.excluded.filter(operator="idle at 1000")
    assert short["reason"].to_list() == ["shorter than 20 s"] * 2
    result = praxigram.score_competency(study)
    assert set(short["run"]) <= set(result.standing.run_scores.drop_nulls("overall")["run"])
    assert not any(run in str(one.items) for one in result.omissions for run in short["run"])


def test_the_shortlist_and_its_merit(profiles):
    table = profiles.shortlist.table
    assert_in_order(table, "merit")
    assert_in_order(table, -col("rank"))
    assert set(table.filter("shortlisted")["operator"]) == {"careful 1", "careful 2"}


def test_the_shortlist_of_runs_that_name_no_operator(study):
    tables = {name: table.drop("operator", strict=False) for name, table in study.tables.items()}
    table = praxigram.find_profiles(Study(**tables), k=[2], algorithms=["kmeans"]).shortlist.table
    pilot = col("run").str.replace(r" \d+$", "")
    assert_in_order(table.group_by(operator=pilot).agg(pl.mean("merit")), "merit")


@pytest.mark.parametrize("source", ["metrics", "profiles", "competency"])
def test_the_rank_on_the_operators_pages(study, metrics, source, request):
    joined = join_operators(study, [metrics, request.getfixturevalue(source)])
    assert_in_order(joined.operators, -col("rank"))


def test_no_idle_pilot_is_praised_and_no_careful_one_is_corrected(study, metrics, competency):
    joined = join_operators(study, [metrics, competency])
    for row in joined.operators.iter_rows(named=True):
        if row["operator"].startswith("idle"):
            assert (row["strengths"], row["weaknesses"] > 0) == (0, True)
        if row["operator"].startswith("careful"):
            assert (row["strengths"] > 0, row["weaknesses"]) == (True, 0)
    assert joined.practice.filter(operator="idle at 1000")["what"][0] == "Keeping the fleet"


def test_the_mission_measures_are_not_profiled_from_logs_or_from_their_table(metrics, profiles):
    again = praxigram.find_profiles(Study(runs=metrics.table), k=[2], algorithms=["kmeans"])
    for result in (profiles, again):
        assert [column.name for column in result.model.columns] == metrics.table.columns[3:10]
    assert_in_order(again.shortlist.table, "merit")
