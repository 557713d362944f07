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
from praxigram.wording import counted, listed, named

_MOST_MISTAKES = 15
_MOST_RUNS = 500
_MOST_PANELS = 40
_MOST_STEPS = 100
_LONGEST_REASON = 1_000
_PICKER = "checked-run"

_KINDS = {
    "skipped": "A step that the task needs was never done, or not as often as it should be.",
    "late": "A step came after one that needs it.",
    "early": "A step came before others that it needs.",
    "out of turn": "A step that is done several times broke their usual pattern.",
    "repeated": "A step was done again, where the recorded runs seldom repeat it.",
    "unknown": "The step is in none of the runs that the task was learned from.",
}
_LONGEST_UNWRAPPED = 32


def sections(result: CheckResult, analysis: Analysis) -> Iterator[Section]:
    """The mistakes that recur, then the runs with the most mistakes first."""
    runs = result.runs.drop_nulls("mistakes").sort(
        "mistakes", col("missing").list.len(), descending=True, maintain_order=True
    )
    if result.mistakes.height:
        made = set(result.mistakes["what"].head(_MOST_MISTAKES))
        terms = [(what.capitalize(), text) for what, text in _KINDS.items() if what in made]
        blocks: list[Block] = [_commonest(result), Terms(terms)]
        yield Section("mistakes", "The commonest mistakes", Place.RESULTS, blocks)
    yield Section("checked-runs", "Mistakes in each run", Place.RESULTS, [_runs(runs)])
    yield Section("step-by-step", "Step by step", Place.RESULTS, _step_by_step(runs, result.checks))


def _commonest(result: CheckResult) -> Table:
    shown = result.mistakes.head(_MOST_MISTAKES)
    columns = [
        *([text_column("Task", shown["task"])] if result.runs["task"].n_unique() > 1 else []),
        Column("What happened", [shortened(text, _LONGEST_REASON) for text in shown["reason"]]),
        Column("Kind", [what.capitalize() for what in shown["what"]]),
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
        "“Slow” counts steps that took far longer than usual, which is no mistake. “Left undone” "
        "lists the essential steps that the run lacks.",
        cap_note(shown.height, runs.height, "run", "checked_runs.csv"),
    )
    return Table("Runs, those with most mistakes first", columns, note, sortable=True)


def _named(steps: list[str]) -> str:
    return listed(map(named, steps), most=3)


def _step_by_step(runs: pl.DataFrame, checks: pl.DataFrame) -> list[Block]:
    shown = runs.head(_MOST_PANELS)
    keys = list(RUN_KEYS)
    rows = checks.join(shown, on=keys, how="semi", nulls_equal=True, maintain_order="left")
    steps = rows.sort("position").partition_by(keys, as_dict=True)
    panels = [
        (shortened(name, 80), _panel(steps[key], run["mistakes"], run["missing"]))
        for name, key, run in zip(
            run_names(shown), shown.select(keys).rows(), shown.iter_rows(named=True), strict=True
        )
    ]
    blocks: list[Block] = [
        Paragraph(
            "Each step stands beside the one that the model thought likeliest. Another step is "
            "no mistake in itself, since many tasks can be done in more than one order. A remark "
            "knows only the steps so far, so one mistake may draw several."
        ),
        Picker(_PICKER, "Run", panels),
    ]
    note = cap_note(shown.height, runs.height, "run", "checks.csv")
    return [*blocks, Note(note)] if note else blocks


def _panel(steps: pl.DataFrame, mistakes: int, missing: list[str]) -> list[Block]:
    summary = sentences(
        f"{counted(steps.height, 'step')}, with {counted(mistakes, 'mistake')}.",
        f"Left undone: {_named(missing)}." if missing else "",
    )
    shown = steps
    if steps.height > _MOST_STEPS:
        shown = shown.sort(~col("mistake"), "position").head(_MOST_STEPS).sort("position")
    names = [shortened(name) for name in shown["step"].fill_null("an unnamed touch")]
    # Only plain cells wrap.
    bold = shown["mistake"] & (max(map(len, names)) <= _LONGEST_UNWRAPPED)
    done: list[Cell] = [Strong(n) if strong else n for n, strong in zip(names, bold, strict=True)]
    columns = [
        number_column("No.", shown["position"]),
        Column("Step", done),
        Column("Remark", [shortened(text or "", _LONGEST_REASON) for text in shown["reason"]]),
        text_column("Expected", shown[EXPECTED[0]]),
    ]
    note = cap_note(shown.height, steps.height, "step", "checks.csv")
    return [Paragraph(summary), Table("The steps of this run", columns, note)]
