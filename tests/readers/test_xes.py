"""XES logs: what they hold, how starts find their ends, and what is refused."""

import gzip
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.reading import write_xes
from praxigram.errors import InputError
from praxigram.readers import read
from praxigram.readers.tabular import content, limits


def event(step, second=None, transition=None, more=""):
    parts = [f'<string key="concept:name" value="{step}"/>', more]
    if second is not None:
        when = f"2024-03-01T10:{second // 60:02}:{second % 60:02}.000+01:00"
        parts.append(f'<date key="time:timestamp" value="{when}"/>')
    if transition:
        parts.append(f'<string key="lifecycle:transition" value="{transition}"/>')
    return f"<event>{''.join(parts)}</event>\n"


def trace(name, *parts):
    return f'<trace><string key="concept:name" value="{name}"/>\n{"".join(parts)}</trace>\n'


def log(*parts):
    return f'<log xes.version="1.0">\n{"".join(parts)}</log>'


_MARKS = [("a", 0, "start"), ("b", 1, "schedule"), ("a", 4, "complete"), ("b", 5, "complete")]
_COST = '<int key="cost" value="3"/><string key="org:resource" value="Ana"/>'
SAMPLE = log(
    trace("1", '<float key="grade" value="7.5"/>\n', *(event(*mark) for mark in _MARKS)),
    trace("2", event("a", 9, more=_COST)),
)


def opened(folder, text, name="log.xes"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(folder / name)


def steps(study, *columns):
    return study.table("steps").select(columns).rows()


def codes(study):
    return {each.code: len(each.items) for each in study.omissions}


def test_the_running_example_gives_its_known_counts(data):
    study = read(data / "people/xes")
    assert (study.table("runs").height, study.table("steps").height) == (6, 42)
    before = study.table("steps").select("step", last=pl.col("step").shift().over("run"))
    ends = ["pay compensation", "reject request", "reinitiate request"]
    assert set(before.filter(pl.col("step").is_in(ends))["last"]) == {"decide"}


def test_the_sepsis_log_keeps_its_variants_across_pieces(data, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_CHUNK", 2**16 + 1)
    (table,) = (data / "people/sepsis").glob("*.csv")
    write_xes(pl.read_csv(table, infer_schema=False), 1, tmp_path / "sepsis.xes")
    paths = read(tmp_path).table("steps").group_by("run").agg("step")["step"].to_list()
    assert (len(paths), len(set(map(tuple, paths)))) == (1050, 846)
    assert Counter(path[0] for path in paths)["ER Registration"] == 995


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("log.xes.gz", lambda text: gzip.compress(text.encode())),
        ("export.xml", str.encode),
        ("LOG.XES", lambda text: text.encode("utf-16")),
        (
            "log.xes",
            lambda text: b'<?xml version="1.0" encoding="latin1"?>' + text.encode("latin1"),
        ),
    ],
)
def test_ways_of_saving(tmp_path, name, encode):
    study = opened(
        tmp_path, encode(log(trace("007", event("säg &amp; go", 5), event("b", 7)))), name
    )
    assert steps(study, "run", "step", "start") == [("007", "säg & go", 0), ("007", "b", 2)]


def test_time_zones_count(tmp_path):
    late = event("b", 0).replace("+01:00", "Z")
    assert steps(opened(tmp_path, log(trace("t", event("a", 0), late))), "start") == [(0,), (3600,)]


def test_attributes_become_typed_columns(tmp_path):
    own = '<string key="operator" value="Ana"/><float key="grade" value="7.5"/>'
    cost = '<int key="cost" value="3"/><string key="x" value="left"/>'
    nested = '<list key="tools"><string key="tool" value="saw"/></list>'
    study = opened(
        tmp_path, log(trace("t", own, event("a", 0, more=cost), event("b", 1, more=nested)))
    )
    assert study.table("runs").select("operator", "grade").rows() == [("Ana", 7.5)]
    assert steps(study, "cost", "event:x") == [(3, "left"), (None, None)]
    assert codes(study) == {"nested_attribute": 1, "unused_column": 2}


def test_what_is_no_step_is_listed(tmp_path):
    marks = [("a", 0, "schedule"), ("a", 1, "START"), ("a", 4, "COMPLETE"), ("b", 5, "start")]
    study = opened(tmp_path, log(event("stray"), trace("t", *(event(*mark) for mark in marks))))
    assert steps(study, "step", "start", "end") == [("a", 1, 4), ("b", 5, None)]
    assert codes(study) == {"unknown_run": 1, "no_work": 1, "unpaired_event": 1, "unused_column": 1}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from("ab"), min_size=1, max_size=6), st.randoms())
def test_overlapping_instances_are_told_apart_by_their_resources(tmp_path_factory, names, random):
    times = random.sample(range(1, 99), 2 * len(names))
    truth = [(name, *sorted(times[2 * n : 2 * n + 2])) for n, name in enumerate(names)]
    marks = sorted(
        (second, event(name, second, transition, f'<string key="org:resource" value="r{n}"/>'))
        for n, (name, *span) in enumerate(truth)
        for second, transition in zip(span, ("start", "complete"), strict=True)
    )
    study = opened(tmp_path_factory.mktemp("xes"), log(trace("t", *(text for _, text in marks))))
    expected = [(name, start - min(times), end - min(times)) for name, start, end in truth]
    assert sorted(steps(study, "step", "start", "end")) == sorted(expected)


def test_namesakes_stay_apart_and_a_copy_is_read_once(tmp_path):
    first = log(trace("1", event("a")), trace("1", event("b")))
    for name, text in {"a": first, "b": log(trace("1", event("c"))), "c": first}.items():
        (tmp_path / f"{name}.xes").write_text(text)
    study = read(tmp_path)
    assert steps(study, "run") == [("a.xes 1",), ("a.xes 1 (trace 2)",), ("b.xes 1",)]
    assert codes(study) == {"duplicate": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]>' + log(trace("t", event("&a;"))), "document type"),
        (log(trace("t", event("&a;"))), "line 3 is not valid XML .undefined entity"),
        (log(trace("t", event("a")))[:-3], "line 5 is not valid XML"),
        ("<html></html>", "no XES log"),
        (log(), "no events"),
        (log(trace("t", "<event/>")), "nothing names their steps"),
        (log(trace("t", event("a", more='<string key="concept:name" value="b"/>'))), "two values"),
        (log(trace("t", event("a", more="<list>" * 99 + "</list>" * 99))), "levels deep"),
        (gzip.compress(log(trace("t", event("a"))).encode(), mtime=0)[:-9], "damaged gzip"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_logs_are_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        opened(tmp_path, text)


@pytest.mark.parametrize(
    ("limit", "packed", "words"),
    [
        ("MAX_XES_EVENTS", False, "more than 100 events"),
        ("MAX_TAG_BYTES", False, "tag or comment"),
        ("MAX_BYTES", False, "limit"),
        ("MAX_BYTES", True, "limit"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, packed, words):
    text = log(trace("t", event("a") * 200), f"<!--{'x' * 9000}-->").encode()
    monkeypatch.setattr(content, "_CHUNK", 2**10)
    monkeypatch.setattr(limits, limit, 5000 if limit == "MAX_BYTES" else 100)
    with pytest.raises(InputError, match=words):
        opened(tmp_path, gzip.compress(text) if packed else text)
