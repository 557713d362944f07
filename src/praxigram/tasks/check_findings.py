"""What the checks say, in plain words."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.study import RUN_KEYS
from praxigram.study.result import run_names
from praxigram.tasks.following.remarks import left_out
from praxigram.tasks.model import TaskBook
from praxigram.wording import counted, listed, named

_MOST_RUNS, _MOST_STEPS, _MOST_SENTENCES = 3, 3, 2
_AMOUNTS = {
    "skipped": "skipped",
    "late": "done late",
    "early": "done early",
    "out of turn": "done out of turn",
    "repeated": "repeated",
    "unknown": "not of the task",
}


def check_findings(runs: pl.DataFrame, made: pl.DataFrame, common: pl.DataFrame) -> Iterator[str]:
    """How many mistakes there are, the worst runs with theirs, and the commonest one."""
    faulty = runs.filter(col("mistakes") > 0).sort("mistakes", descending=True, maintain_order=True)
    if faulty.is_empty():
        steps = counted(int(runs["steps"].sum()), "step")
        yield f"No mistake was found in {counted(runs.height, 'run')}, of {steps} in all."
    elif runs.height > 1:
        counts = Counter(made["what"])
        split = (f"{counted(counts[k], 'step')} {w}" for k, w in _AMOUNTS.items() if counts[k])
        yield (
            f"{faulty.height:,} of {runs.height:,} runs went wrong, with "
            f"{counted(made.height, 'mistake')} in all: {listed(split)}."
        )
    worst = faulty.head(_MOST_RUNS)
    for row, name in enumerate(run_names(worst)):
        own = made.join(worst[row], on=RUN_KEYS, how="semi", nulls_equal=True)
        yield f"Run {name} has {counted(own.height, 'mistake')}. {_told(own)}"
    if common.height and (first := common.row(0, named=True))["runs"] > 1:
        yield f"The commonest mistake is in {first['runs']:,} runs. {first['reason']}"
    if slow := int(runs["slow"].sum()):
        yield f"{counted(slow, 'step')} took unusually long, which is no mistake."


def _told(made: pl.DataFrame) -> str:
    """One run's mistakes in a few sentences, the skipped steps first."""
    pairs = made.select("step", "reason").rows()
    skipped = [s for s, reason in pairs if s and reason == left_out(s, turn=False).reason]
    others = [reason for step, reason in pairs if step not in skipped]
    sentences = others[: _MOST_SENTENCES - bool(skipped)]
    if more := len(others) - len(sentences):
        sentences.append(f"run_mistakes.csv has {more:,} more.")
    if skipped:
        names = listed(map(named, skipped), most=_MOST_STEPS)
        sentences.insert(0, f"It skipped {names}.")
    return " ".join(sentences)


def model_limits(rows: pl.DataFrame, book: TaskBook) -> Iterator[str]:
    """Which tasks the runs were taken for, and what the model cannot hold them to."""
    guessed = rows.filter("guessed")
    if count := guessed["run_row"].n_unique():
        tasks = listed(map(named, guessed["model"].unique().sort()), most=3, last="or")
        yield (
            f"{counted(count, 'run')} named no task, and {'was' if count == 1 else 'were'} taken "
            f"for {tasks}, which the steps fit best. --task names another."
        )
    used = {name: book.tasks[name] for name in rows["model"].drop_nulls().unique().sort()}
    if free := [named(name) for name, model in used.items() if model.allows_anything]:
        which = f" of {listed(free, most=3)}" * (len(free) < len(used))
        yield f"The model{which} is of free play, where no input is a mistake."
    ruleless = (name for name, m in used.items() if not (m.enforces_order or m.free_play))
    if loose := listed(map(named, ruleless), most=3):
        yield f"The model has no rule of order for {loose}."
    if book.simulated:
        yield "The model was learned from simulated runs."
