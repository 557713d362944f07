"""The export of 2014, against metrics and cohorts worked out independently."""

import csv
import json
import random
import shutil
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from praxigram import readers
from praxigram.metrics import compute_metrics
from praxigram.study import Study
from tests.readers.dwr.exports import read


@pytest.fixture(scope="module")
def reading(data):
    return read(data / "dwr" / "export")


def assert_expected_metrics(reading, data):
    expected = pl.read_csv(data / "dwr" / "expected_metrics.csv", schema_overrides={"task": str})
    expected = expected.drop("operator").sort("run")
    table = compute_metrics(Study(**reading.tables)).table
    found = table.join(expected, on="run", how="semi").select(expected.columns).sort("run")
    assert expected.height == 91
    assert_frame_equal(found, expected, rel_tol=0, abs_tol=1e-9)


def test_metrics_match(reading, data):
    assert_expected_metrics(reading, data)


def test_the_folder_reads_whole_through_the_entry_point(data):
    study = readers.read(data / "dwr" / "export", names=data / "dwr" / "cohorts.csv")
    assert [omission.code for omission in study.omissions] == ["unused_column"]
    assert study.runs.filter(operator="op-16")["trial"].sort().to_list() == list(range(1, 14))


def test_every_run_and_file_is_read(reading):
    assert reading.tables["runs"].height == 253
    assert reading.tables["runs"]["task"].null_count() == 52
    kinds = dict(reading.tables["events"]["kind"].value_counts().rows())
    assert kinds == {"waypoint": 2111, "interaction": 4684 - 2111, "alert": 482}
    assert reading.omissions == ()


def test_pseudonyms_group_runs_as_the_cohorts_do(reading, data):
    cohorts = pl.read_csv(data / "dwr" / "cohorts.csv").rename({"operator": "student"})
    runs = reading.tables["runs"].join(cohorts, left_on="run", right_on="simulation")
    pairs = runs.select("operator", "student").unique()
    assert pairs["operator"].is_unique().all()
    assert pairs["student"].count() == pairs["student"].drop_nulls().n_unique() == 27


def test_published_totals_equal_the_mission_files(reading, data, tmp_path):
    for path in (data / "dwr" / "export").glob("*.csv"):
        shutil.copyfile(path, tmp_path / path.name)
    assert_frame_equal(read(tmp_path).tables["runs"], reading.tables["runs"])


def as_json_value(field, cell, style):
    if cell.startswith("ObjectID("):
        return {"$oid": cell[9:-1]}
    if field == "createdAt":
        ms = int(datetime.fromisoformat(cell).timestamp() * 1000)
        return {"$date": {"lines": cell, "array": ms, "canonical": {"$numberLong": str(ms)}}[style]}
    try:
        value = json.loads(cell)
    except ValueError:
        return cell
    if style == "canonical" and type(value) in (int, float):
        wrapper = "$numberLong" if "elapsed" in field else "$numberInt"
        return {wrapper if type(value) is int else "$numberDouble": cell}
    return value


def as_document(row, style):
    document = {"__v": 0}
    for field, cell in row.items():
        if cell:
            *parents, leaf = field.split(".")
            node = document
            for parent in parents:
                node = node.setdefault(parent, {})
            node[leaf] = as_json_value(field, cell, style)
    return document


@pytest.mark.parametrize("style", ["lines", "array", "canonical"])
def test_shuffled_json_under_any_name_reads_as_the_csv(reading, data, tmp_path, style):
    source = data / "dwr" / "export"
    for number, path in enumerate(source.glob("*.csv")):
        with path.open(newline="") as file:
            documents = [as_document(row, style) for row in csv.DictReader(file)]
        random.Random(0).shuffle(documents)
        text = json.dumps(documents) if style == "array" else "\n".join(map(json.dumps, documents))
        (tmp_path / f"part{number}.json").write_text(text)
    for number, path in enumerate(source.rglob("*.json")):
        shutil.copyfile(path, tmp_path / f"file{number}.json")
    from_json = read(tmp_path)
    assert from_json.notes == reading.notes
    for name, table in reading.tables.items():
        assert_frame_equal(from_json.tables[name], table, check_exact=True)
    assert_expected_metrics(from_json, data)
