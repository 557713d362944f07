"""Who is skilled, what the score rests on, whether it can be trusted, and who is still learning."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.base import Axis, Reference, extent
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import MUTED, PALETTE
from praxigram.report.formatting import (
    cap_note,
    number,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.skill.columns import known_columns, said, share_column
from praxigram.skill.measured import Measured
from praxigram.skill.score import Scores
from praxigram.skill.score.model import UNDONE_SCORE
from praxigram.stats.trends import CHANGED

_MOST_OPERATORS, _MOST_ROWS, _MOST_WEIGHTS, _MOST_CURVES, _MOST_POINTS = 30, 500, 12, 12, 200
_BLUE = PALETTE[0][0]


def sections(measured: Measured, scores: Scores) -> Iterator[Section]:
    """The sections on the skill score. Those that the data cannot support are left out."""
    if scores.weights.is_empty():
        return
    ranking = [*_ranking(scores), _runs(scores)]
    if len(scores.operators) > 1:
        ranking[-1] = Details("Every run’s score", ranking[-1:])
    yield Section("skill-scores", "Who is skilled", Place.RESULTS, ranking)
    basis = [*_weights(measured, scores), *_agreement(scores)]
    yield Section("skill-basis", "What the skill score rests on", Place.METHOD, basis)
    if not scores.curves.is_empty():
        yield Section(
            "skill-curves",
            "Each operator’s skill over trials",
            Place.MEASURES,
            list(_curves(scores)),
        )


def _ranking(scores: Scores) -> Iterator[Block]:
    operators = scores.operators
    yield Paragraph(
        sentences(
            said(scores.facts, "standing.ahead", "skill.best_run"),
            "A skill score compares a run with other runs of the same task: 0 is average, higher "
            "is better, and about two runs in three lie between −1 and 1.",
        )
    )
    if len(operators) < 2:
        return
    half, cut = _MOST_OPERATORS // 2, len(operators) > _MOST_OPERATORS
    shown = pl.concat([operators[:half], operators[-half:]]) if cut else operators
    runs = pl.Series(map(number, shown["runs"]))
    rows = shown.select("operator", "low", "high", label="operator", value="skill", note=runs)
    yield Chart(
        dots(
            rows,
            Axis("Mean skill score"),
            dot="Mean",
            interval="95% interval",
            notes="Runs",
            line_after=half if cut else None,
        ),
        "Operators ranked by their mean skill score, with intervals.",
        sentences(
            "Each dot is an operator’s mean over their tasks, early runs included, and each line "
            "its 95% interval. The order allows for luck, so a mean of few runs counts for less.",
            "Among several operators a line may miss 0 by chance, so the findings ask for more.",
            f"The {half} highest and the {half} lowest are drawn." if cut else "",
            cap_note(len(shown), len(operators), "operator", "skill_operators.csv"),
        ),
    )


def _runs(scores: Scores) -> Table:
    ranked = scores.runs.sort("skill", descending=True, nulls_last=True, maintain_order=True)
    half, cut = _MOST_ROWS // 2, len(ranked) > _MOST_ROWS
    shown = pl.concat([ranked[:half], ranked[-half:]]) if cut else ranked
    unfinished, errors = bool(shown["penalty"].sum()), bool(shown["error"].count())
    columns = [
        *known_columns(shown, "run", "operator", "task", "trial", "grade"),
        number_column("Skill", shown["skill"], 2),
        *([number_column("Error", shown["error"], 2)] if errors else []),
        *(_unfinished(shown) if unfinished else []),
        Column("Main reasons", shown["reasons"].fill_null("nothing to compare with").to_list()),
    ]
    note = sentences(
        "The error is one standard error. It is larger for a run with few steps or a missing "
        "channel." * errors,
        "High and low are against other runs of the same task.",
        "Not done is the share by which a run has fewer steps than its task usually takes. That "
        f"share counts as a score of {number(UNDONE_SCORE)}, and the penalty is what this has "
        "already taken from the run’s skill." * unfinished,
        "The highest and the lowest are listed." if cut else "",
        cap_note(len(shown), len(ranked), "run", "skill.csv"),
    )
    return Table("Runs, best first", columns, note, sortable=True)


def _unfinished(runs: pl.DataFrame) -> list[Column]:
    runs = runs.select(pl.when(pl.col("penalty") > 0).then(pl.col("undone", "penalty")))
    return [share_column("Not done", runs["undone"]), number_column("Penalty", runs["penalty"], 2)]


def _weights(measured: Measured, scores: Scores) -> Iterator[Block]:
    yield Paragraph(said(scores.facts, "skill.learned_weights", "skill.duration_alone"))
    if not scores.blend:
        return
    shown = scores.weights.head(_MOST_WEIGHTS)
    columns = [
        Column("Feature", [title[:1].upper() + title[1:] for title in shown["title"]]),
        Column("Skilled is", ["higher" if weight > 0 else "lower" for weight in shown["weight"]]),
        share_column("Share", shown["share"]),
    ]
    note = sentences(
        "Features that say much the same split their weight, so a small share does not mean that "
        "a feature is unrelated to skill.",
        "Nothing here says how good the work was: a grade for each run would add that."
        if measured.standard != "grade"
        else "",
        "Gaze is compared within each kind of eye tracker that three people or more wore."
        * (
            measured.runs["tracker"].drop_nulls().n_unique() > 1
            if "tracker" in measured.runs
            else 0
        ),
        cap_note(len(shown), len(scores.weights), "feature", "skill_weights.csv"),
    )
    yield Table("Each feature’s share of the weight", columns, note)


def _agreement(scores: Scores) -> Iterator[Block]:
    yield Heading("Does it hold for people it has not seen?" if scores.blend else "Does it hold?")
    if scores.standard is None:
        yield Paragraph(
            "That cannot be checked without a grade, or trials that vary within a task."
        )
        return
    yield Paragraph(said(scores.facts, "skill.agreement", "skill.unchecked"))
    if (agreement := scores.agreement) is None or not scores.blend:
        return
    pairs = (
        ("Skill score", agreement.score, _BLUE),
        ("Total time alone", agreement.duration, MUTED),
    )
    rows = pl.DataFrame(
        {"label": name, "value": one.value, "low": one.low, "high": one.high}
        | {"colour": colour, "note": number(one.value, 2)}
        for name, one, colour in pairs
        if one is not None
    )
    span = extent((0, 1), rows["value"], rows["low"])
    gain = agreement.gain
    yield Chart(
        dots(rows, Axis(f"Correlation with the {scores.standard}", span), interval="95% interval"),
        f"Agreement with the {scores.standard} of the skill score and of total time alone.",
        sentences(
            f"Each of {agreement.people:,} people was scored with weights learned "
            "without them. 1 is the same order of runs, and 0 is no relation. Lines are 95% "
            "intervals.",
            "Runs are compared only with the same person’s." if agreement.within_people else "",
            f"The score’s lead over total time is {number(gain.value, 2)} "
            f"({number(gain.low, 2)} to {number(gain.high, 2)})."
            if gain
            else "",
        ),
    )


def _curves(scores: Scores) -> Iterator[Block]:
    yield Paragraph(
        said(scores.facts, "skill.curves")
        or "No curve is fitted, because a change over the trials may be a difference between tasks."
    )
    curves = scores.curves.drop_nulls("last")
    if curves.is_empty():
        yield Note("To see learning, have each operator repeat a task at least four times.")
        return
    drawable = curves.drop_nulls("status")
    if not drawable.is_empty():
        yield _cards(drawable.head(_MOST_CURVES), scores.curve_points)
        yield Note(
            sentences(
                "Dots are an operator’s mean score at each trial, allowing for the task. A curve "
                "is drawn where the change is clear, which takes four trials. The dashed line is "
                "the plateau, which counts as reached once nine tenths of the gain is made.",
                cap_note(_MOST_CURVES, len(drawable), "curve", "learning_curves.csv"),
            )
        )
    yield Details("Every curve in figures", [_curve_table(curves)])


def _cards(curves: pl.DataFrame, points: pl.DataFrame) -> Cards:
    points = points.join(curves, on="operator", how="semi")
    across = Axis("Trial", extent(points["trial"]))
    up = Axis("Skill", extent(points["skill"], points["fitted"]))
    cards = []
    for curve in curves.iter_rows(named=True):
        own = points.filter(operator=curve["operator"])
        if curve["status"] not in CHANGED:
            own = own.with_columns(fitted=None)
        drawn = own.sort("trial").gather_every(-(-len(own) // _MOST_POINTS))
        rows = drawn.select("operator", x="trial", observed="skill", y="fitted")
        name = shortened(curve["operator"], 60)
        status = curve["status"].capitalize()
        if curve["plateau"] is not None:
            status += f" of {number(curve['plateau'], 1)}, by trial {curve['plateau_trial']:g}"
        level = [] if curve["plateau"] is None else [Reference(curve["plateau"], "Plateau")]
        plot = lines(
            rows, across, up, dot="Observed", line="Fitted", fitted=True, marked=level, height=120
        )
        cards.append(Card(name, status, [Chart(plot, f"Skill of {name} over trials. {status}.")]))
    return Cards(cards)


def _curve_table(curves: pl.DataFrame) -> Table:
    shown = curves.head(_MOST_ROWS)
    columns = [
        text_column("Operator", shown["operator"]),
        text_column("Task", shown["task"].fill_null("all tasks")),
        number_column("Trials", shown["trials"]),
        text_column("Finding", shown["status"]),
        *(number_column(name.title(), shown[name], 1) for name in ("first", "last", "plateau")),
        number_column("Reached by trial", shown["plateau_trial"]),
    ]
    note = sentences(
        "First and last are the fitted curve’s scores at the first and the last trial.",
        "For a single task they are the scores as they were, and are not tested."
        * bool(shown["task"].count()),
        cap_note(len(shown), len(curves), "curve", "learning_curves.csv"),
    )
    return Table("Each operator’s skill over trials", columns, note, sortable=True)
