"""Runs by measures: what every analysis of numbers starts from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.registry import Registry
from praxigram.study.attempts import Attempts
from praxigram.study.bookkeeping import ABOUT_THE_RUN, measure_columns
from praxigram.study.columns import plain_name
from praxigram.study.endings import without_crashes
from praxigram.study.measure import Measure, measure_of
from praxigram.study.omission import Omission
from praxigram.study.origin import with_origin
from praxigram.study.result import run_names
from praxigram.study.schema import RUN_KEYS
from praxigram.study.spellings import VERDICTS
from praxigram.study.study import Study
from praxigram.study.trials import count_trials
from praxigram.study.values import SMALLEST_VALUE, as_numbers, as_text, plain_frame, without_huge
from praxigram.wording import listed, quoted

Value = TypeVar("Value")
Compute = TypeVar("Compute", bound=Callable[[Study], Any])


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """Some runs of a study, with the values and the meanings of their measures.

    Iterate over it for each `Measure`, or index it by a measure's name.

    Attributes
    ----------
    runs
        run, operator, task, whatever else the study says of the runs, and a column of floats for
        each measure. A value that is missing or infinite is null, and one within 1e-30 of 0 is 0.
    basis
        What was measured: "runs" for a table's own columns, or "metrics", "scores", "skill
        features" or "recordings".
    omissions
        The columns and runs that were left out on the way here, and that no result has told of.
    false_starts
        The run, operator and task of the runs that were too short to count as practice.

    Examples
    --------
    >>> runs = pl.DataFrame({"run": ["a", "b"], "seconds": [9.5, 8.1], "session_id": [7, 8]})
    >>> Measures.of_table(Study(runs=runs)).names
    ['seconds']
    """

    study: Study
    runs: pl.DataFrame
    described: tuple[Measure, ...]
    basis: str = "runs"
    omissions: tuple[Omission, ...] = ()
    false_starts: pl.DataFrame | None = None
    _memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, study: Study, table: pl.DataFrame, described: Iterable[Measure], **more: Any
    ) -> "Measures":
        """The runs in `table`, with these columns of it as measures.

        The study's other columns of those runs are added, and so are its own measures and the
        registered ones. What the study says that a column means wins over `described`.
        """
        described = tuple(study.meanings.get(one.name, one) for one in described)
        taken = set(map(plain_name, table.columns))
        if others := [name for name in study.runs.columns if plain_name(name) not in taken]:
            table = beside(table, study.runs[[*RUN_KEYS, *others]])
        described += tuple(m for m in study.own_measures if m not in described and m.name in table)
        table = table.with_columns(_numbers(study, table[one.name]) for one in described)
        return cls(study, table, described, **more)._without_tiny(described)._with_registered()

    @classmethod
    def of_table(
        cls, study: Study, columns: Sequence[str] | None = None, *, label: str | None = None
    ) -> "Measures":
        """These columns of the runs table, or every one that is no id, counter, clock or label."""
        runs, crashed = without_crashes(study.runs)
        if columns is not None:
            return cls.of(study, runs, (), omissions=crashed).choose(columns)
        held_out = [n for n in runs.columns if label and plain_name(n) == plain_name(label)]
        names, omissions = measure_columns(runs, held_out, stated=study.meanings)
        described = (measure_of(name, runs.columns) for name in names)
        return cls.of(study, runs, described, omissions=(*omissions, *crashed))

    @property
    def names(self) -> list[str]:
        """The measures' columns."""
        return [measure.name for measure in self.described]

    def __iter__(self) -> Iterator[Measure]:
        return iter(self.described)

    def __len__(self) -> int:
        return len(self.described)

    def __getitem__(self, name: str) -> Measure:
        return {measure.name: measure for measure in self.described}[name]

    def __repr__(self) -> str:
        return f"<Measures: {self.runs.height:,} runs by {listed(self.names) or 'no measure'}>"

    def find(self, name: str) -> str:
        """The column that a user means, by its name or its title and in any letter case."""
        titled = {plain_name(measure.title): measure.name for measure in self.described}
        spelled = titled | {plain_name(own): own for own in reversed(self.runs.columns)}
        if (found := name if name in self.runs.columns else spelled.get(plain_name(name))) is None:
            others = [own for own in self.runs.columns if own not in ABOUT_THE_RUN]
            raise InputError(f"The runs have no column {quoted(name)}. {_choices(name, others)}")
        return found

    def choose(self, names: Iterable[str]) -> "Measures":
        """Just these measures. Any column of numbers can be made one by naming it."""
        found = list(dict.fromkeys(map(self.find, names)))
        if keys := [name for name in found if name in (*RUN_KEYS, "trial")]:
            raise InputError(
                f"{quoted(keys[0])} says which run it is. Choose a measure of the run."
            )
        known = {measure.name: measure for measure in self.described}
        new = [_numbers(self.study, self.runs[name]) for name in found if name not in known]
        chosen = replace(
            self,
            runs=self.runs.with_columns(new),
            described=tuple(
                known.get(name) or measure_of(name, self.runs.columns) for name in found
            ),
            omissions=tuple(one for one in self.omissions if one.kind != "column"),
        )
        return chosen._without_tiny(one for one in chosen if one.name not in known)._sharing(self)

    def describing(self, *measures: Measure) -> "Measures":
        """The same values, with these meanings in place of those of the same names."""
        new = {measure.name: measure for measure in measures}
        return replace(self, described=tuple(new.get(m.name, m) for m in self))._sharing(self)

    def adding(self, table: pl.DataFrame, *measures: Measure) -> "Measures":
        """With more measures, from a table of some runs. They replace columns of their names."""
        names = [measure.name for measure in measures]
        more = table.select(*RUN_KEYS, *(_numbers(self.study, table[name]) for name in names))
        return replace(
            self,
            runs=beside(self.runs.drop(names, strict=False), more),
            described=(*(one for one in self if one.name not in names), *measures),
        )._without_tiny(measures)

    @cached_property
    def practice(self) -> pl.Series:
        """Each run's trial as a count of practice, or null if it has no trial or no operator.

        Raises
        ------
        InputError
            If the trials do not say which came first.
        """
        runs = self.study.runs if "trial" in self.study.runs.columns else self.runs
        if "trial" not in runs.columns:
            return pl.repeat(None, self.runs.height, dtype=pl.Float64, eager=True).alias("trial")
        placed = runs.select(*RUN_KEYS, "trial").drop_nulls(["operator", "trial"])
        void = placed.clear() if self.false_starts is None else self.false_starts
        marked = beside(placed, void.select(*RUN_KEYS, false_start=True))
        marked = marked.with_columns(pl.col("false_start").fill_null(False))
        counts = count_trials(marked) if placed.height else pl.Series(dtype=pl.Float64)
        return beside(self.runs.select(RUN_KEYS), placed.with_columns(trial=counts))["trial"]

    def remembered(self, key: Any, compute: Callable[[], Value]) -> Value:
        """Compute something of these values once, however many analyses ask for it."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: Value = self._memo[key]
        return value

    def _sharing(self, other: "Measures") -> "Measures":
        object.__setattr__(self, "_memo", other._memo)
        return self

    def _without_tiny(self, new: Iterable[Measure]) -> "Measures":
        measures = self
        for measure in new:
            values, told = without_tiny(self.runs[measure.name], self.runs)
            if told:
                runs, omissions = measures.runs.with_columns(values), measures.omissions + told
                measures = replace(measures, runs=runs, omissions=omissions)
        return measures

    def _with_registered(self) -> "Measures":
        measures, attempt = self, Attempts()
        taken = set(map(plain_name, self.runs.columns))
        for name, (measure, needs, compute) in MEASURES.items():
            if plain_name(name) not in taken and self.study.meets(needs):
                work = partial(_registered_values, self.study, name, compute)
                values = attempt(f"values of {measure.title}", work, by=compute.__module__)
                if values is not None:
                    measures = measures.adding(values, measure)
        return replace(measures, omissions=(*self.omissions, *attempt.skipped))


class _Registered(NamedTuple):
    measure: Measure
    needs: tuple[str, ...]
    compute: Callable[[Study], Any]


MEASURES: Registry[_Registered] = Registry("measure")


def register_measure(
    name: str, *, needs: Sequence[str] = (), **meaning: Any
) -> Callable[[Compute], Compute]:
    """Add a measure to every analysis of every study that has what it needs.

    The decorated function takes a `Study`. It gives a Polars or pandas frame with one row for each
    run that has a value: the column `name`, with run, and with operator and task where the run's
    id does not tell runs apart. A study's own column of that name wins over it.

    Parameters
    ----------
    needs
        Tables, such as "events", and columns, such as "events.label".
    **meaning
        Any of the fields of `Measure`, such as ``better="lower"`` and ``unit="s"``.
    """

    def register(compute: Compute) -> Compute:
        part = _Registered(Measure(name, **meaning), Study.checked_needs(needs), compute)
        MEASURES.add(name, part, owner=compute.__module__)
        return compute

    return register


@register_measure(
    "duration",
    needs=["steps.start", "steps.end"],
    meaning="The time from the start of the first step to the end of the last.",
    high="takes long",
    low="is quick",
    better="lower",
    unit="s",
    role="cost",
)
def _step_time(study: Study) -> pl.DataFrame:
    took = pl.col("end").max() - pl.col("start").min()
    return study.table("steps").group_by(RUN_KEYS).agg(duration=took)


def beside(runs: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """Runs, in their order, with the further columns that another table has of them."""
    if runs.height == more.height and runs.select(RUN_KEYS).equals(more.select(RUN_KEYS)):
        return runs.with_columns(more.drop(RUN_KEYS).get_columns())
    return runs.join(more, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left")


def _registered_values(study: Study, name: str, compute: Callable[[Study], Any]) -> pl.DataFrame:
    values = plain_frame(compute(study), name)
    keys = [key for key in RUN_KEYS if key in values.columns]
    if "run" not in keys or name not in values.columns:
        raise ValueError(f"The measure gave {listed(values.columns)}, and not run and {name}.")
    if values[name].dtype == pl.String:
        raise TypeError(f"The measure {name} is text, and not numbers.")
    values = values.select(*(as_text(values[key]) for key in keys), _numbers(study, values[name]))
    runs = study.runs.select(RUN_KEYS)
    joined = runs.join(values, on=keys, nulls_equal=True, validate="1:1")
    if joined.height < values.height:
        raise ValueError(f"The measure {name} has values for runs that the study does not have.")
    return joined


def as_verdicts(column: pl.Series) -> pl.Series | None:
    """A column of nothing but words such as pass and fail as 1 and 0, or None for any other.

    >>> as_verdicts(pl.Series(["Pass", "fail", None])).to_list()
    [1.0, 0.0, None]
    """
    if column.dtype != pl.String or not column.count():
        return None
    said = column.str.strip_chars().str.to_lowercase().replace("", None)
    for good, bad in VERDICTS:
        if said.drop_nulls().is_in([good, bad]).all():
            return (said == good).cast(pl.Float64)
    return None


def without_tiny(values: pl.Series, runs: pl.DataFrame) -> tuple[pl.Series, tuple[Omission, ...]]:
    """The runs' values, with 0 for each within `SMALLEST_VALUE` of it, and the record of that."""
    if values.dtype != pl.Float64:
        return values, ()
    size = np.abs(values.to_numpy())
    if not len(rows := np.flatnonzero((size > 0) & (size < SMALLEST_VALUE))):
        return values, ()
    reason = (
        f"{quoted(values.name)} is within {SMALLEST_VALUE:g} of 0, so taken as 0; "
        "give logarithms to tell such values apart"
    )
    told = Omission("value", reason, run_names(runs[rows]), "tiny_value")
    return values.clone().scatter(rows, 0.0), (told,)


def _numbers(study: Study, column: pl.Series) -> pl.Series:
    """A column as finite floats. Text in it is an error, which names its place if that is known."""
    if (verdicts := as_verdicts(column)) is not None:
        return verdicts
    try:
        values = as_numbers(with_origin(column.to_frame()), column.name, "runs")
    except InputError:
        if column.name in study.runs.columns:
            study.run_numbers(column.name)
        raise
    return without_huge(values)  # The Study has none, but a computed measure may.


def _choices(name: str, columns: list[str]) -> str:
    plain, wanted = {plain_name(column): column for column in columns}, plain_name(name)
    near = [other for other in plain if wanted and wanted in other][:3]
    if near := near or get_close_matches(wanted, plain, cutoff=0.75):
        return f"Did you mean {listed((quoted(plain[other]) for other in near), last='or')}?"
    return f"Choose from {listed(map(quoted, columns), most=30)}." if columns else "Add one."
