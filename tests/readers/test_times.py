from datetime import datetime, time, timedelta

import polars as pl
import pytest

from praxigram import InputError, read
from tests.readers.samples import parquet, table, workbook, write


def durations(folder, *cells, header="duration"):
    text = table(f"run,{header}", *enumerate(cells))
    return read(write(folder, {"runs.csv": text.encode()})).runs["duration"].to_list()


def events(*rows):
    return table("run,time,kind", *((*row, "alert") for row in rows)).encode()


@pytest.mark.parametrize(
    ("cells", "header", "expected"),
    [
        (["0:01:05", "26:00:00.5", "NA", "0"], "duration", [65, 93_600.5, None, 0]),
        (["1:05.5", "2:00"], "duration", [65.5, 120]),
        (["1:05", "75:10"], "duration", [65, 4510]),
        (["9:30", "1:02:10"], "duration", [570, 3730]),
        (["1:05"], "Duration (mm:ss)", [65]),
        (["1:05"], "duration [h:mm]", [3900]),
        (["0 days 00:01:05", "1 days 00:00:01"], "duration", [65, 86_401]),
    ],
)
def test_durations_with_colons(tmp_path, cells, header, expected):
    assert durations(tmp_path, *cells, header=header) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1:05", "2:10"], r"line 2: '1:05' .* 'duration \(m:ss\)'"),
        (["0:01:05", "70"], "line 3: '70'"),
        (["70", "80", "1:5"], "line 4: '1:5'"),
        (["2025-03-01 14:03:22"], "is a date"),
        (["0:01:65"], "line 2: '0:01:65'"),
        (["01/02/2025 14:03:22"], "is not a time like"),
        (["2025-02-31 14:03:22"], "is not a time like"),
    ],
)
def test_doubtful_times_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        durations(tmp_path, *cells)


@pytest.mark.parametrize("code", ["h:mm:ss", "[h]:mm:ss", "mm:ss.0"])
def test_a_workbooks_times(tmp_path, code):
    rows = [["run", "duration"], ["a", 65.5 / 86_400], ["b", 0.5], ["c", 1.25]]
    study = read(write(tmp_path, {"runs.xlsx": workbook(rows, ["General", code])}))
    assert study.runs["duration"].to_list() == [65.5, 43_200, 108_000]


@pytest.mark.parametrize(
    "cells",
    [
        ("11:59:58", "12:00:03.25", "16:00:00"),
        ("11:59:58 AM", "12:00:03.25 PM", "4:00:00 pm"),
        ("2025-03-01 23:59:58", "2025-03-02T00:00:03.25", "2025-03-05 16:00:00"),
        ("1965-03-01 23:59:58", "1965-03-02T00:00:03.25", "1965-03-05 16:00:00"),
        ("2025-03-01T11:59:58Z", "2025-03-01T13:00:03.25+01:00", "2025-03-05T16:00:00Z"),
    ],
)
def test_times_of_day_count_from_each_runs_earliest(tmp_path, cells):
    study = read(write(tmp_path, {"events.csv": events(*zip("aab", cells, strict=True))}))
    assert study.events["time"].to_list() == [0, 5.25, 0]
    assert "counted from each run's earliest" in study.notes[-1]


@pytest.mark.parametrize(
    "cells",
    [[time(9), time(9, 0, 5)], [datetime(2025, 3, 1) + timedelta(seconds=n) for n in (0, 5)]],
    ids=["time", "date"],
)
def test_parquets_own_times(tmp_path, cells):
    data = parquet(pl.DataFrame({"run": "a", "time": cells, "kind": "alert"}))
    assert read(write(tmp_path, {"events.parquet": data})).events["time"].to_list() == [0, 5]


@pytest.mark.parametrize(
    "spell",
    ["2025-03-01 10:06:00.{:09}".format, lambda ns: 1_740_823_560 * 10**9 + ns],
    ids=["written", "ticks"],
)
def test_nanoseconds_are_kept(tmp_path, spell):
    rows = [("a", spell(ns)) for ns in (300, 100, 1_234_567, 101)]
    times = read(write(tmp_path, {"events.csv": events(*rows)})).events["time"]
    assert times.to_list() == [200e-9, 0, 1_234_467e-9, 1e-9]


@pytest.mark.parametrize(("ticks", "unit"), [(10**3, "milli"), (10**6, "micro"), (10**9, "nano")])
def test_ticks_since_1970_become_seconds(tmp_path, ticks, unit):
    times = [1_740_823_560 * ticks, 1_740_823_562 * ticks + ticks // 2]
    study = read(pl.DataFrame({"run": "a", "time": times, "kind": "alert"}))
    assert study.events["time"].to_list() == [0, 2.5]
    assert f"counts {unit}seconds since 1970" in study.notes[0]
    steps = pl.DataFrame({"run": "a", "step": "cut", "start": times, "duration": 500})
    with pytest.raises(InputError, match="'duration' may not be in seconds"):
        read(steps)
    assert read(steps.rename({"duration": "duration (s)"})).table("steps")["end"][0] == 500


def test_dates_without_a_run_column_in_a_file_of_many_chunks(tmp_path):
    start = datetime(2024, 5, 1, 10)
    rows = [(n % 4, start + timedelta(seconds=n // 4), n, 0.5) for n in range(20_000)]
    study = read(write(tmp_path, {"tracks.csv": table("id,time,x,y", *rows).encode()}))
    assert study.table("tracks")["time"].to_list() == [n // 4 for n in range(20_000)]


def test_times_within_the_first_hour_are_not_moved(tmp_path):
    study = read(write(tmp_path, {"events.csv": events(("a", "0:00:07"), ("a", "1:10:00"))}))
    assert study.events["time"].to_list() == [7, 4200]


def test_tables_share_one_start_or_are_refused(tmp_path):
    steps = b"run,step,start,end\na,cut,14:00:10,14:00:12\n"
    study = read(write(tmp_path, {"steps.csv": steps, "events.csv": events(("a", "14:00:01"))}))
    assert study.table("steps").select("start", "end").row(0) == (9, 11)
    with pytest.raises(InputError, match=r"times of day.*seconds in events\.csv"):
        read(write(tmp_path, {"events.csv": events(("a", 1))}))


def test_a_run_past_midnight_needs_dates(tmp_path):
    with pytest.raises(InputError, match="midnight"):
        read(write(tmp_path, {"events.csv": events(("a", "23:59:58"), ("a", "00:00:03"))}))
