"""The short cuts for large tables give what the plain definitions give."""

from collections import Counter
from unicodedata import normalize

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import compute_metrics, read
from praxigram.readers.native.combine import count_copies_once
from praxigram.readers.tabular.layout import clean_cells
from praxigram.study.chunks import cut_like
from praxigram.study.origin import FILE, LINE

quick = settings(max_examples=60, deadline=None, derandomize=True)
event = st.tuples(
    st.sampled_from(["a", "b", None]), st.sampled_from(["x", None]), st.integers(0, 2)
)


@quick
@given(st.lists(event, min_size=1, max_size=6), st.integers(1, 3), st.lists(event, max_size=3))
def test_copies_are_those_of_the_definition(pasted, times, others):
    rows = pasted * times + others
    sizes, seen, kept = Counter(rows), Counter(), []
    for line, row in enumerate(rows):
        own = {other: size for other, size in sizes.items() if other[:2] == row[:2]}
        fewest = min(own.values())
        copied = len(own) > 1 and all(size % fewest == 0 for size in own.values())
        if not copied or seen[row] < sizes[row] // fewest:
            kept.append(line)
        seen[row] += 1
    schema = {"run": pl.String, "operator": pl.String, "time": pl.Float64}
    events = pl.DataFrame(rows, schema, orient="row").with_row_index(LINE)
    reading = count_copies_once(events.with_columns(pl.lit("events.csv").alias(FILE)))
    assert reading.tables["events"][LINE].to_list() == kept
    assert sum(len(omission.items) for omission in reading.omissions) == len(rows) - len(kept)
    assert bool(reading.notes) == (len(kept) > len(sizes))


@quick
@given(st.lists(st.none() | st.text("e \t'=\u00a0\u0301é", max_size=3), min_size=1, max_size=4))
def test_every_cell_that_needs_cleaning_is_cleaned(cells):
    def cleaned(cell):
        cell = (cell or "").strip()
        cell = cell[1:] if cell.startswith(("'=", "'\t")) else cell
        return normalize("NFC", cell).replace("\u00a0", " ") or None

    frame = pl.DataFrame({"text": pl.Series(cells, dtype=pl.String), "number": 1})
    assert clean_cells(frame)["text"].to_list() == [cleaned(cell) for cell in cells]


def test_a_column_is_cut_like_another():
    model = pl.concat([pl.Series(["a", "b"]), pl.Series(["c"]), pl.Series(["d"])], rechunk=False)
    column = cut_like(pl.Series("x", [1, None, 3, 4]), model)
    assert column.chunk_lengths() == [2, 1, 1]
    assert (column.name, column.to_list()) == ("x", [1, None, 3, 4])


def test_the_order_of_rows_changes_no_metric(tmp_path):
    rng, size = np.random.default_rng(0), 60_000
    run = np.arange(size) // 200
    events = pl.DataFrame(
        {
            "run": run % 10,
            "operator": [f"trainee-{number}" for number in run // 10],
            "time": np.arange(size) % 200 + rng.random(size),
            "kind": rng.choice(["interaction", "waypoint", "alert"], size),
            "speed": rng.integers(1, 100, size),
            "mode": rng.choice(["monitor", "add", "manual"], size),
        }
    )
    tables = []
    for frame in (events, events.sort("time"), events[rng.permutation(size)]):
        frame.write_csv(tmp_path / "events.csv")
        study = read(tmp_path / "events.csv")
        first_seen = frame.select("run", "operator").unique(maintain_order=True).cast(pl.String)
        assert study.runs.select("run", "operator").equals(first_seen)
        tables.append(compute_metrics(study).table.sort("operator", "run"))
    assert tables[0].height == 300
    assert tables[0].equals(tables[1])
    assert tables[0].equals(tables[2])
