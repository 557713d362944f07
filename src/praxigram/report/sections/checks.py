"""Checked runs: the commonest mistakes, each run's tally, and runs step by step."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.report.blocks import (
    Block,
    Cell,
    Choice,
    Column,
    Note,
    Paragraph,
    Picker,
    Place,
    Section,
    Strong,
    Table,
    Terms,
)
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.study import RUN_KEYS
from praxigram.study.result import run_names
from praxigram.tasks.checking import EXPECTED, CheckResult
from praxigram.wording import counted, listed, quoted

_MOST_MISTAKES = 15
_MOST_RUNS = 500
_MOST_PANELS = 40
_MOST_STEPS = 100
_LONGEST_REASON = 1_000
_PICKER = "checked-run"

_KINDS = (
    ("Order", "A step came before one that it needs, or came late."),
    ("Repeat", "A step was done again, where the recorded runs seldom repeat it."),
    ("Unknown", "The step is in none of the recorded runs."),
    ("Slow", "The step took far longer than usual. This is a remark, and no mistake."),
)


def sections(result: CheckResult, analysis: Analysis) -> Iterator[Section]:
    """The mistakes that recur, then the runs with the most mistakes first."""
    runs = result.runs.sort(
        "mistakes", col("missing").list.len(), descending=True, maintain_order=True
    )
    if result.mistakes.height:
        blocks: list[Block] = [_commonest(result), Terms(_KINDS)]
        yield Section("mistakes", "The commonest mistakes", Place.RESULTS, blocks)
    yield Section("checked-runs", "Mistakes in each run", Place.RESULTS, [_runs(runs)])
    yield Section("step-by-step", "Step by step", Place.RESULTS, _step_by_step(runs, result.checks))


def _commonest(result: CheckResult) -> Table:
    shown = result.mistakes.head(_MOST_MISTAKES)
    columns = [
        *([text_column("Task", shown["task"])] if result.runs["task"].n_unique() > 1 else []),
        Column("What happened", [shortened(text, _LONGEST_REASON) for text in shown["reason"]]),
        text_column("Kind", shown["kind"].str.to_titlecase()),
        number_column("Runs", shown["runs"]),
    ]
    note = cap_note(shown.height, result.mistakes.height, "different mistake", "mistakes.csv")
    return Table("Mistakes, by the number of runs that make them", columns, note)


def _runs(runs: pl.DataFrame) -> Table:
    shown = runs.head(_MOST_RUNS)
    names: list[Cell] = [
        Choice(shortened(run), _PICKER, panel) if panel < _MOST_PANELS else shortened(run)
        for panel, run in enumerate(shown["run"])
    ]
    columns = [
        Column("Run", names),
        *(text_column(key.title(), shown[key]) for key in RUN_KEYS[1:] if shown[key].count()),
        *(number_column(key.title(), shown[key]) for key in ("mistakes", "slow", "steps")),
        Column("Left undone", [_named(steps) or MISSING for steps in shown["missing"].to_list()]),
    ]
    note = sentences(
        "“Left undone” lists essential steps that the run lacks.",
        cap_note(shown.height, runs.height, "run", "checked_runs.csv"),
    )
    return Table("Runs, those with most mistakes first", columns, note, sortable=True)


def _named(steps: list[str]) -> str:
    return listed(map(quoted, steps), most=3)


def _step_by_step(runs: pl.DataFrame, checks: pl.DataFrame) -> list[Block]:
    shown = runs.head(_MOST_PANELS)
    keys = list(RUN_KEYS)
    rows = checks.join(shown, on=keys, how="semi", nulls_equal=True, maintain_order="left")
    steps = rows.sort("position").partition_by(keys, as_dict=True)
    panels = [
        (shortened(name, 80), _panel(steps[key], missing))
        for name, key, missing in zip(
            run_names(shown), shown.select(keys).rows(), shown["missing"].to_list(), strict=True
        )
    ]
    blocks: list[Block] = [
        Paragraph(
            "Each step stands beside the one that the model thought likeliest. Another step is "
            "no mistake in itself, since many tasks can be done in more than one order."
        ),
        Picker(_PICKER, "Run", panels),
    ]
    note = cap_note(shown.height, runs.height, "run", "checks.csv")
    return [*blocks, Note(note)] if note else blocks


def _panel(steps: pl.DataFrame, missing: list[str]) -> list[Block]:
    summary = sentences(
        f"{counted(steps.height, 'step')}, with {counted(int(steps['mistake'].sum()), 'mistake')}.",
        f"Left undone: {_named(missing)}." if missing else "",
    )
    shown = steps
    if steps.height > _MOST_STEPS:
        shown = shown.sort(~col("mistake"), "position").head(_MOST_STEPS).sort("position")
    names = [shortened(name) for name in shown["step"].fill_null("an unnamed touch")]
    done: list[Cell] = [
        Strong(name) if wrong else name for name, wrong in zip(names, shown["mistake"], strict=True)
    ]
    columns = [
        number_column("No.", shown["position"]),
        Column("Step", done),
        Column("Remark", [shortened(text or "", _LONGEST_REASON) for text in shown["reason"]]),
        text_column("Expected", shown[EXPECTED[0]]),
    ]
    note = cap_note(shown.height, steps.height, "step", "checks.csv")
    return [Paragraph(summary), Table("The steps of this run", columns, note)]
