"""An example plug-in. Its logs have the line "TALLY operator trial", then "seconds kind" lines."""

import polars as pl

import praxigram
from praxigram.readers.tabular import peek, read_text


def is_tally(files):
    return [path for path in files if peek(path).startswith("TALLY ")]


@praxigram.register_reader("tally", claim=is_tally)
def read_tally(files, options):
    rows = []
    for path in files:
        name = options.name(path)
        head, *lines = read_text(path, name=name).splitlines()
        for number, line in enumerate(lines, start=2):
            try:
                (_, operator, trial), (seconds, kind) = head.split(), line.split()
                rows.append((options.label(path), operator, int(trial), float(seconds), kind))
            except ValueError:
                message = f"{name}, line {number}: write it as '2.5 alert'."
                raise praxigram.InputError(message) from None
    columns = ["run", "operator", "trial", "time", "kind"]
    return {"events": pl.DataFrame(rows, columns, orient="row")}


@praxigram.register_measure(
    "longest_pause",
    needs=["events"],
    title="Longest pause",
    meaning="The longest time between two inputs.",
    high="stalls",
    low="keeps going",
    better="lower",
    unit="s",
)
def longest_pause(study):
    inputs = study.events.filter(pl.col("kind") != "alert")
    pause = pl.col("time").sort().diff().max()
    return inputs.group_by("run", "operator", "task").agg(longest_pause=pause)


@praxigram.register_analysis(
    "stalls",
    needs=["events", "runs.operator"],
    templates={"worst": "{{ subject }} stalled longest, for {{ seconds | figure }} s."},
)
def find_stalls(measures):
    worst = measures.runs.group_by("operator").agg(seconds=pl.max("longest_pause")).drop_nulls()
    worst = worst.sort("seconds", "operator", descending=True)
    if worst.is_empty():
        return None
    operator, seconds = worst.row(0)
    bars = {
        "data": {"values": worst.to_dicts()},
        "mark": "bar",
        "encoding": {
            "x": {"field": "seconds", "type": "quantitative"},
            "y": {"field": "operator", "type": "nominal", "sort": "-x"},
        },
    }
    return praxigram.Outcome(
        tables={"stalls": worst},
        facts=[praxigram.Finding("stalls.worst", {"seconds": seconds}, subject=operator)],
        charts={"Each operator’s longest stall": bars},
    )
