"""The hard steps in order, and in words."""

import polars as pl

from praxigram.skill.hardness import STEP
from praxigram.wording import counted, listed, named

_MOST_NAMED = 3
_KINDS = {
    "skill-required": "hard even with practice",
    "know-how": "hard only at first",
    None: "hard",
}


def hardest_first(steps: pl.DataFrame) -> pl.DataFrame:
    """The hard rows of `Difficulty.steps`, by how far over the threshold, the doubtful last."""
    level = pl.coalesce(pl.max_horizontal("early", "late"), "overall")
    return steps.filter("hard").sort(
        "doubtful",
        (pl.col("threshold") - level) / pl.col("threshold").abs(),
        nulls_last=True,
        maintain_order=True,
    )


def hard_findings(steps: pl.DataFrame) -> tuple[str, ...]:
    """One finding that names the hardest of `Difficulty.steps`, if any step was judged."""
    judged = steps.drop_nulls("hard")
    if judged.is_empty():
        return ()
    source = listed(basis for basis in ("ratings", "behaviour") if basis in judged["basis"])
    lead = f"Of {counted(judged.height, 'step')} judged by {source},"
    hard = hardest_first(judged)
    sure, tasks = hard.filter(~pl.col("doubtful")), steps["task"].n_unique() > 1
    doubtful = hard.height - sure.height
    if sure.is_empty():
        maybe = f", though {_names(hard, tasks)} may be" if doubtful else ""
        return (f"{lead} none is clearly hard{maybe}.",)
    said = [
        f"{_are(found.height)} {words}{', led by' if found.height > _MOST_NAMED else ':'} "
        f"{_names(found, tasks)}."
        for kind, words in _KINDS.items()
        if (found := sure.filter(pl.col("class").eq_missing(kind))).height
    ]
    said[1:] = [f"Another {sentence}" for sentence in said[1:]]
    return (" ".join([lead, *said, *[f"Another {doubtful:,} may be hard."] * bool(doubtful)]),)


def _are(count: int) -> str:
    return f"{count:,} {'is' if count == 1 else 'are'}"


def _names(steps: pl.DataFrame, with_tasks: bool) -> str:
    """The first few steps, each with its task if the study has several."""
    return listed(
        named(step, most=50) + (f" in {named(task, most=30)}" if with_tasks and task else "")
        for task, step in steps.select(STEP).head(_MOST_NAMED).rows()
    )
