"""Find and read suite files."""

import math
import os
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.study.options import checked
from praxigram.suites.suite import Suite
from praxigram.wording import listed, quoted

FOR_METRICS = "operator-metrics"
"""The suite for logs that come with none."""

SHIPPED = ("crew-wildfire", "crew-wildfire-script", FOR_METRICS)
FILE_NAME = "suite.toml"
"""The name under which a suite is found among the files of the input."""

OWN = "study.toml"
"""The name of the suite that a study's own measures make."""

# As much as the shipped suite gives to what a simulator itself counts as the result.
_RESULT_WEIGHT = 4
_MOST_BYTES = 10**7


def load_suite(suite: Suite | str | Path) -> Suite:
    """A shipped suite by its name, or the one in a TOML file."""
    if isinstance(suite, Suite):
        return suite
    if str(suite).lower() in SHIPPED:
        values = _shipped(str(suite).lower())
    else:
        values = {"name": Path(suite).stem} | _from_file(Path(suite))
    if (parent := values.pop("extends", None)) is not None:
        if parent not in SHIPPED:
            raise InputError(
                f"{suite}: extends is {quoted(parent)}. Use {listed(SHIPPED, last='or')}."
            )
        inherited = load_suite(parent).model_dump()
        if "behaviours" in values:
            inherited["note"] = ""
        for part in ("tasks", "measures"):
            if isinstance(values.get(part), dict):
                values[part] = inherited[part] | values[part]
        values = inherited | values
    return checked(Suite, values, source=Path(suite).name)


def is_for_metrics(suite: Suite) -> bool:
    """Whether this is the shipped suite for logs, and not an edited copy under its name."""
    return suite.model_dump() == load_suite(FOR_METRICS).model_dump()


def suite_files(study: Study) -> list[Path]:
    """Those of a study's files that describe a suite."""
    return [path for path in study.files if path.name.lower() == FILE_NAME]


def suite_of(study: Study, asked: Suite | str | Path | None) -> Suite | None:
    """The suite asked for, else the one among the study's files, else that of its task names.

    Failing those, it is made of the study's own measures.
    """
    if asked is not None:
        return load_suite(asked)
    found = suite_files(study)
    if len(found) > 1:
        raise InputError(
            f"The input has {len(found)} files named {FILE_NAME}. Choose with --suite."
        )
    if found:
        return load_suite(found[0])
    return suite_for(study.runs["task"].drop_nulls().unique()) or _of_own_measures(study)


def _of_own_measures(study: Study) -> Suite | None:
    """A behaviour for each of the study's own measures that has a better end.

    Logs of a known simulator keep the behaviours of their metrics beside those.
    """
    if study.has("scores"):
        lower = "score" in study.meanings and study.meanings["score"].better == "lower"
        return Suite(name=OWN, better="lower") if lower else None
    scales, behaviours, ranged = {}, {}, []
    for measure in (one for one in study.own_measures if one.direction):
        values = study.run_numbers(measure.name).drop_nulls()
        ends = (values.min(), values.max())[:: measure.direction]
        scale: tuple[Any, ...] = measure.scale or ends
        if len(values) and len(set(scale)) == 2 and all(map(math.isfinite, scale)):
            scales[measure.name] = {
                "baseline": scale[0],
                "target": scale[1],
                "better": measure.better,
            }
            about = {"name": measure.title, "meaning": measure.meaning, "measures": [measure.name]}
            behaviours[measure.name] = about | {"weight": _RESULT_WEIGHT}
            ranged += [measure.title] * (measure.scale is None)
    if not scales or not study.meets(["runs.operator"]):
        return None
    note = (
        f"In {listed(ranged)}, 0 is the worst run of this class and 1 is its best, so scores of "
        "different classes cannot be compared. A baseline and a target in study.toml fix the scale."
    ) * bool(ranged)
    if study.has("events") and study.meets(["runs.log_format"]):
        usual = _shipped(FOR_METRICS)
        scales, behaviours = usual["measures"] | scales, usual["behaviours"] | behaviours
        note = f"{usual['note']} {note}".strip()
    return Suite.model_validate(
        {"name": OWN, "measures": scales, "behaviours": behaviours, "note": note}
    )


def suite_for(tasks: Iterable[str]) -> Suite | None:
    """The shipped suite that these task names belong to, if any.

    A name as common as Level_6 is not enough: half of the tasks must be CREW-Wildfire's, or one
    must bear a name that no other benchmark would.
    """
    crew, names = load_suite(SHIPPED[0]), set(tasks)
    known = [name for name in names if crew.name_of(name)]
    telling = any(name.count("_") >= 2 for name in known)
    return crew if known and (telling or 2 * len(known) > len(names)) else None


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _from_file(path: Path) -> dict[str, Any]:
    # Unlike Path.is_file, this is also False for a name that is too long.
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"There is no suite {quoted(path)}. Give a TOML file, or {listed(SHIPPED, last='or')}."
        )
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path.name} is over 10 MB, which no suite is. Check the path.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} cannot be read as a suite: {error}. Save it as TOML, in UTF-8."
        ) from error
