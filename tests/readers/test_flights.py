import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram.errors import InputError
from praxigram.readers.tabular import limits

SAMPLE = Path(__file__).parents[1] / "formats" / "flight-1.jsonl"
LINES = SAMPLE.read_text().splitlines(keepends=True)
RUN = json.loads(LINES[0])["run"]


def journal(path, lines=LINES, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join([json.dumps(json.loads(lines[0]) | header) + "\n", *lines[1:]]))


def told(study):
    return " ".join([*map(str, study.omissions), *study.notes])


def test_the_first_format_opens_with_the_hand_worked_totals():
    # Both UAVs fly 1 km on 1 litre a minute, and a second of play is 5 minutes. Avocet arrives at
    # the station with 40 litres after 60 km. Bittern is destroyed with 110 after 90 km.
    study = praxigram.read(SAMPLE)
    expected = {"operator": "trainee-01", "task": "sample", "trial": 1, "outcome": "aborted"}
    expected |= {"duration": 22.5, "mission_time": 6750, "targets": 2, "targets_detected": 1}
    expected |= {"vehicles": 2, "vehicles_lost": 1, "vehicles_destroyed": 1, "fuel_lost": 110}
    expected |= {"refuels": 1, "fuel_drawn": 160, "fuel_start": 800}
    expected |= {"fuel_end": 800 - 200 - 110 - 2.5 * (1 + 1.5**2) / 2}
    assert study.runs.select(list(expected)).row(0, named=True) == pytest.approx(expected)
    assert study.events.filter(kind="alert")["time"].to_list() == pytest.approx([4, 8], abs=0.051)
    assert study.events.filter(kind="waypoint")["mode"].to_list() == ["monitor", "add", "manual"]
    assert study.table("tracks").filter(id="Bittern")["x"].to_list() == [0, 20, 40, 60, 80]
    assert study.simulated
    assert not study.omissions


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(len(LINES[0]), len("".join(LINES)) - 2), st.sampled_from(["", "\0" * 99]))
def test_a_journal_cut_anywhere_keeps_every_whole_line(tmp_path_factory, size, padding):
    path = tmp_path_factory.mktemp("cut") / "a.jsonl"
    text = "".join(LINES)[:size]
    path.write_text(text + padding)
    *whole, rest = text.split("\n")
    if not padding and rest + "\n" in LINES:
        whole, rest = [*whole, rest], ""
    kinds = [json.loads(line)["kind"] for line in whole[1:]]
    study = praxigram.read(path)
    kept = [kind for kind in kinds if kind in ("interaction", "waypoint", "alert")]
    assert study.events["kind"].to_list() == kept
    assert study.runs["outcome"].item() == "unfinished"
    assert ("cut short" in told(study)) == bool(rest + padding)


@pytest.mark.parametrize("length", [1, 2, len(LINES) - 1])
def test_metrics_list_an_unfinished_run_as_excluded(tmp_path, length):
    journal(tmp_path / "a.jsonl", LINES[:length])
    metrics = praxigram.compute_metrics(praxigram.read(tmp_path))
    assert metrics.excluded.select("run", "reason").rows() == [(RUN, "unfinished")]
    assert "No run could be measured" in metrics.findings[0]


def test_the_word_unfinished_in_a_users_own_table_excludes_nothing(tmp_path):
    journal(tmp_path / "flights" / "a.jsonl")
    (tmp_path / "events.csv").write_text("run,time,kind\nold,1,alert\nold,30,interaction\n")
    (tmp_path / "runs.csv").write_text(f"run,outcome,grade\nold,unfinished,3\n{RUN},,5\n")
    study = praxigram.read(tmp_path)
    assert study.runs.select("outcome", "grade").rows() == [("aborted", 5), ("unfinished", 3)]
    assert set(praxigram.compute_metrics(study).table["run"]) == {RUN, "old"}


DAMAGE = {
    "half a line": ([*LINES[:5], LINES[5][:40] + "\n", *LINES[6:]], "damaged at line 6"),
    "a lost line": ([*LINES[:5], *LINES[6:]], "line 6 (a line is missing"),
    "a repeated line": ([*LINES[:5], *LINES[4:]], "line 6 (a line is missing"),
    "no first line": (LINES[1:], "damaged at line 1"),
    "half a first line": ([LINES[0][20:], *LINES[1:]], "damaged at line 1"),
    "two in one": (LINES * 2, f"damaged at line {len(LINES) + 1}"),
    "a bad value": ([LINES[0], LINES[1].replace(":300", ':"fast"')], "line 2 (speed"),
    "deep nesting": ([LINES[0], "[" * 10**5 + "\n", LINES[1]], "damaged at line 2"),
    "a later version": (['{"format":"praxigram flight","version":3}'], "later Praxigram. Upgrade"),
}


@pytest.mark.parametrize(("lines", "message"), DAMAGE.values(), ids=DAMAGE)
def test_an_unusable_journal_is_named_and_costs_only_itself(tmp_path, lines, message):
    (tmp_path / "bad.jsonl").write_text("".join(lines))
    with pytest.raises(InputError) as alone:
        praxigram.read(tmp_path / "bad.jsonl")
    assert message in str(alone.value)
    journal(tmp_path / "good.jsonl", run="good")
    study = praxigram.read(tmp_path)
    assert study.runs["run"].to_list() == ["good"]
    assert message in told(study)
    assert [file.name for file in study.files] == ["good.jsonl"]


def test_an_oversized_journal_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="the limit"):
        praxigram.read(SAMPLE)


def test_copies_count_once_and_the_longest_is_used(tmp_path):
    journal(tmp_path / f"{RUN}.jsonl", LINES[:9])
    journal(tmp_path / "backup" / "a.jsonl")
    (tmp_path / "backup" / "b.jsonl.gz").write_bytes(gzip.compress(SAMPLE.read_bytes()))
    study = praxigram.read(tmp_path)
    assert study.events.equals(praxigram.read(SAMPLE).events)
    assert "2 files left out: a copy of the run in backup/a.jsonl" in told(study)


def test_another_run_with_the_same_id_is_kept_apart(tmp_path):
    mission = json.loads(LINES[0])["mission"] | {"time_limit": 400}
    journal(tmp_path / f"{RUN}.jsonl")
    journal(tmp_path / "other.jsonl", LINES[:9], started="2020-01-01T00:00:00Z", mission=mission)
    study = praxigram.read(tmp_path)
    assert study.runs.select("run", "trial", "outcome").rows() == [
        (f"{RUN}-2", 1, "unfinished"),
        (RUN, 2, "aborted"),
    ]
    for words in ("shares its run id", "numbered by start time", "Different missions"):
        assert words in told(study)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_a_journal_saved_again_by_an_editor_reads_alike(tmp_path, encoding, newline):
    (tmp_path / "a.jsonl").write_text("".join(LINES) + "\n", encoding, newline=newline)
    study = praxigram.read(tmp_path, format="trainer")
    assert study.runs.equals(praxigram.read(SAMPLE).runs)
    assert not study.omissions
