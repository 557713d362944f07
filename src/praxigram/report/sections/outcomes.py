"""Why runs fail: the patterns that go with failure, and runs beside the nearest success."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import polars as pl
from polars import col
from rapidfuzz.distance import Indel

from praxigram.report.blocks import (
    Block,
    Cell,
    Chart,
    Column,
    Details,
    Paragraph,
    Picker,
    Place,
    Section,
    Strong,
    Table,
    Terms,
)
from praxigram.report.charts.base import Axis
from praxigram.report.charts.rows import bars
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.study.result import run_names
from praxigram.tasks import CheckResult, TaskResult
from praxigram.tasks.outcomes.failures import NO_SUCCESS, SAME_STEPS
from praxigram.wording import counted, named

_MOST_PATTERNS = 12
_MOST_OPERATORS = 200
_MOST_PANELS = 30
_MOST_ROWS = 60
_LONGEST_UNWRAPPED = 32

_DIFFERENCES = {
    "no steps": "Took no step",
    "stopped early": "Stopped early",
    "skipped": "Skipped a step",
    "extra": "Added a step",
    "replaced": "Took other steps",
    "repeated": "Repeated a step",
    "order": "Changed the order",
    SAME_STEPS: "Same steps as a success",
    NO_SUCCESS: "No success to compare with",
}
_DIFFERS = ~col("kind").is_in([SAME_STEPS, NO_SUCCESS])
_ABOUT = {"stopped early": "before ", "replaced": "with ", "order": "at "}


def failure_sections(result: TaskResult) -> Iterator[Section]:
    """What goes with failure, how each operator fails, and some failed runs step by step."""
    if (failures := result.failures) is None or failures.runs.is_empty():
        return
    if failures.patterns.height:
        blocks = list(_patterns(failures.patterns, len(result.model.tasks) > 1))
        yield Section("failure-patterns", "What goes with failure", Place.RESULTS, blocks)
    if failures.operators.height:
        table = _operators(failures.operators)
        yield Section("operator-failures", "How each operator fails", Place.RESULTS, [table])
    differing = failures.runs.filter(_DIFFERS)
    if differing.height:
        # Each kind of difference, and within it each operator, gets its turn.
        turn = pl.int_range(pl.len())
        spread = differing.sort(turn.over("kind", "task"), maintain_order=True)
        spread = spread.sort(turn.over("kind", "operator"), maintain_order=True)
        spread = spread.sort(turn.over("kind"), -pl.len().over("kind").cast(int), "kind")
        blocks = _side_by_side(spread, "failed-run", "failed_runs.csv")
        yield Section("failed-runs", "A failed run beside a success", Place.RESULTS, blocks)


def risk_sections(result: CheckResult) -> Iterator[Section]:
    """The runs that are likeliest to have failed, each beside the nearest success."""
    if result.risks is None or result.risks.is_empty():
        return
    runs = result.risks.sort("risk", descending=True, maintain_order=True)
    shown = runs.head(500)
    columns = [
        text_column("Run", shown["run"]),
        *(text_column(k.title(), shown[k]) for k in ("operator", "task") if shown[k].count()),
        Column("Risk", [_risk(risk) for risk in shown["risk"]], numeric=True),
        number_column("Left at step", shown["left_at"]),
        Column("Against the nearest success", [_difference(row) for row in shown.to_dicts()]),
    ]
    note = sentences(
        "The risk is the chance of failure, judged from the steps and never from the run’s own "
        "outcome. A run leaves the successful ways where it first does what successes do not.",
        cap_note(shown.height, runs.height, "run", "checked_runs.csv"),
    )
    blocks: list[Block] = [Table("Runs, the riskiest first", columns, note, sortable=True, page=10)]
    if (differing := runs.filter(_DIFFERS)).height:
        blocks += _side_by_side(differing, "risky-run", "checked_runs.csv")
    yield Section("risk", "The risk of failure", Place.RESULTS, blocks)


def _risk(risk: float) -> str:
    """No run is certain, so none is rounded to 0% or 100%."""
    return f"{min(max(risk, 0.01), 0.99):.0%}"


def _pattern(kind: str, steps: list[str]) -> str:
    names = [shortened(step, 40) for step in steps]
    if kind == "stopped early" and names:
        return f"Stopped early, before {names[0]}"
    if kind == "order":
        return " before ".join(names)
    return f"{kind.capitalize()}: {', '.join(names)}" if names else kind.capitalize()


def _labels(patterns: pl.DataFrame) -> list[str]:
    rows = patterns.select("rank", "kind", "steps").rows()
    return [f"{rank}. {_pattern(kind, steps)}" for rank, kind, steps in rows]


def glance(result: TaskResult) -> Iterator[Chart]:
    """The leading patterns, if there are several."""
    if result.failures:
        leading = result.failures.patterns.filter(col("echoes").is_null())
        yield from _pattern_chart(leading.head(_MOST_PATTERNS))


def _pattern_chart(shown: pl.DataFrame) -> Iterator[Chart]:
    if shown.height > 1:
        rows = shown.select(
            label=pl.Series(_labels(shown)), value=(100 * col("difference")).round()
        )
        spec = bars(rows, Axis("Rise in failures (percentage points)"))
        yield Chart(spec, "How much more often the runs with each pattern fail")


def _patterns(patterns: pl.DataFrame, several_tasks: bool) -> Iterator[Block]:
    leading = patterns.filter(col("echoes").is_null())
    shown = leading.head(_MOST_PATTERNS)
    yield Paragraph(
        "Runs are compared with other runs of the same task. These patterns go with failure more "
        "than chance would allow, the clearest first. That does not show that they cause it."
    )
    yield from _pattern_chart(shown)
    note = cap_note(shown.height, leading.height, "pattern", "failure_patterns.csv")
    yield _pattern_table("Patterns that go with failure", shown, several_tasks, note)
    yield Terms(
        [
            ("Rise", "How many percentage points more often such runs fail, within their task."),
            ("At the same length", "The same, after allowing for the number of steps."),
            (
                "AUC",
                "How often the pattern tells a failed run from a successful one, where 0.5 is a "
                "guess. Beside it stands the same figure for the number of steps alone.",
            ),
        ]
    )
    if (echoes := patterns.filter(col("echoes").is_not_null())).height:
        table = _pattern_table("Patterns that add little to those above", echoes, several_tasks)
        yield Details(f"{counted(echoes.height, 'more pattern')} of much the same runs", [table])


def _pattern_table(title: str, rows: pl.DataFrame, several_tasks: bool, note: str = "") -> Table:
    def rates(name: str, failed: str, runs: str) -> Column:
        cells = [f"{some / of:.0%} of {of:,}" for some, of in rows.select(failed, runs).rows()]
        return Column(name, cells, numeric=True)

    where = [
        shortened(task) if task else counted(tasks, "task")
        for task, tasks in rows.select("task", "tasks").rows()
    ]
    columns = [
        Column("Pattern", _labels(rows)),
        *[Column("In", where)] * several_tasks,
        rates("Failed with it", "failed", "runs"),
        rates("Without it", "other_failed", "other_runs"),
        number_column("Rise", 100 * rows["difference"], 0),
        number_column("At the same length", 100 * rows["difference_at_same_length"], 0),
        number_column("AUC", rows["auc"], 2),
        number_column("AUC of length", rows["length_auc"], 2),
    ]
    return Table(title, columns, note)


def _operators(table: pl.DataFrame) -> Table:
    groups = table.partition_by("operator", maintain_order=True)
    groups.sort(key=lambda own: -own["of_failed"][0] / own["of_runs"][0])
    rows = []
    for own in groups[:_MOST_OPERATORS]:
        first = own.row(0, named=True)
        kinds = own.filter(_DIFFERS).head(2).to_dicts()
        ways = [
            f"{_DIFFERENCES[kind['kind']]} in {counted(kind['runs'], 'run')}"
            + (
                f", most often {_ABOUT.get(kind['kind'], '')}{named(kind['step'])}"
                if kind["step"]
                else ""
            )
            for kind in kinds
        ]
        rest = (f"{own.filter(kind=kind)['runs'].sum():,}" for kind in (SAME_STEPS, NO_SUCCESS))
        failed = f"{first['of_failed']:,} of {first['of_runs']:,}"
        rows.append((first["operator"], failed, *[*ways, MISSING, MISSING][:2], *rest))
    names, *others = zip(*rows, strict=True)
    titles = ("Failed", "Commonest way", "Next way", "Same steps", "No success")
    columns = [
        text_column("Operator", pl.Series(names)),
        *(
            Column(title, cells, numeric="way" not in title)
            for title, cells in zip(titles, others, strict=True)
        ),
    ]
    note = sentences(
        "“Same steps” counts the failures that took the very steps of a success, and “No success” "
        "those in tasks that nobody solved.",
        cap_note(len(rows), len(groups), "operator", "operator_failures.csv"),
    )
    return Table("How failed runs differ from the nearest success", columns, note, sortable=True)


def _difference(run: dict[str, Any]) -> str:
    about = f": {_ABOUT.get(run['kind'], '')}{named(run['step'])}" if run["step"] else ""
    return _DIFFERENCES[run["kind"]] + about


def _side_by_side(runs: pl.DataFrame, picker: str, file: str) -> list[Block]:
    shown = runs.head(_MOST_PANELS)
    panels = [
        (shortened(name, 120), _panel(name, run))
        for name, run in zip(run_names(shown), shown.to_dicts(), strict=True)
    ]
    opening = sentences(
        "Each run stands beside the successful run of its task that is most like it.",
        cap_note(shown.height, runs.height, "run", file),
    )
    return [Paragraph(opening), Picker(picker, "Run", panels)]


def _panel(name: str, run: dict[str, Any]) -> list[Block]:
    own, other = run["steps"], run["nearest_steps"]
    rows: list[tuple[str, Cell, Cell, str]] = []
    for edit in Indel.opcodes(own, other):
        spans = range(edit.src_start, edit.src_end), range(edit.dest_start, edit.dest_end)
        for here, there in zip_longest(*spans):
            step = other[there or 0] if here is None else own[here]
            remark = "" if edit.tag == "equal" else _remark(own.count(step), other.count(step))
            cells = (_step(own, here, bool(remark)), _step(other, there, bool(remark)))
            rows.append(("" if here is None else str(here + 1), *cells, remark))
    first = next((at for at, row in enumerate(rows) if row[-1]), 0)
    start = max(0, min(first - 5, len(rows) - _MOST_ROWS))
    shown = rows[start : start + _MOST_ROWS]
    by = f" by {named(run['nearest_operator'])}" if run["nearest_operator"] else ""
    summary = sentences(
        f"This is run {shortened(name, 200)}.",
        f"{_difference(run)}.",
        f"It left the successful ways at step {run['left_at']:,}." if run["left_step"] else "",
        f"Its risk is {_risk(run['risk'])}." if "risk" in run else "",
        f"The nearest success is run {shortened(run['nearest_run'])}{by}.",
    )
    titles = ("No.", "This run", "The nearest success", "Difference")
    columns = [Column(title, [row[at] for row in shown]) for at, title in enumerate(titles)]
    note = f"Only the {_MOST_ROWS} rows around the first difference are shown."
    return [Paragraph(summary), Table("Step by step", columns, note * (len(shown) < len(rows)))]


def _remark(here: int, there: int) -> str:
    """What to say of a step that has no partner, from how often each of the two runs has it."""
    if here == there:
        return "At another point"
    side = "this run" if here > there else "the success"
    return f"More often in {side}" if here and there else f"Only in {side}"


def _step(steps: list[str | None], at: int | None, differs: bool) -> Cell:
    if at is None:
        return ""
    name = shortened(steps[at] or "an unnamed touch")
    return Strong(name) if differs and len(name) <= _LONGEST_UNWRAPPED else name
