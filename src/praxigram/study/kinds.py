"""Which operators are people, and which are agents."""

import polars as pl
from polars import col

from praxigram.study.columns import plain_name
from praxigram.study.study import Study

PERSON, AGENT = "person", "agent"

# People are seldom given so many pass/fail tasks over and over, and agents seldom fewer.
_FEWEST_BENCHMARK_TASKS = 20
_HEADERS = ("kind", "operator_kind", "operator_type")
_WORDS = dict.fromkeys(("person", "people", "human", "trainee", "participant"), PERSON)
_WORDS |= dict.fromkeys(("agent", "ai", "bot", "model", "llm", "autopilot"), AGENT)


def kinds_of(study: Study) -> dict[str, str]:
    """The kind of each operator that a kind column of runs or scores gives one, and only one.

    A column with none of the words for a person or an agent is about something else.
    """
    said = [
        table.select("operator", kind=col(name).cast(pl.String)).unique()
        for table in (study.table(name) for name in ("runs", "scores") if study.has(name))
        for name, dtype in table.schema.items()
        if plain_name(name) in _HEADERS and dtype in (pl.String, pl.Categorical, pl.Enum)
    ]
    word = col("kind").str.strip_chars().str.to_lowercase().replace(_WORDS)
    plain = [table.with_columns(word).drop_nulls() for table in said]
    if not (apt := [table for table in plain if table["kind"].is_in([PERSON, AGENT]).any()]):
        return {}
    kinds = pl.concat(apt).unique().filter(col("kind") != "")
    return dict(kinds.filter(col("operator").is_unique()).sort("operator").iter_rows())


def agents_of(study: Study) -> list[str]:
    """The operators whose trials are independent repeats, and no practice.

    Those are the ones marked as agents, and the unmarked ones of what looks like a benchmark of
    agents: pass/fail scores that have a cost, or that cover many tasks in every trial.
    """
    kinds = kinds_of(study)
    agents = {name for name, kind in kinds.items() if kind == AGENT}
    if study.has("scores") and (scores := study.table("scores"))["score"].is_in([0.0, 1.0]).all():
        tasks = scores["task"].n_unique()
        repeated = scores.select(pl.struct("operator", "task").is_duplicated().mean() > 0.5).item()
        if study.meets(["scores.cost"]) or (tasks >= _FEWEST_BENCHMARK_TASKS and repeated):
            agents |= set(scores["operator"].unique()) - set(kinds)
    return sorted(agents)
