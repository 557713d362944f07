"""A run's place in saved profiles."""

from typing import Any

from praxigram.analyze import assign_profiles
from praxigram.errors import InputError
from praxigram.metrics import MetricSettings
from praxigram.metrics.formulas import OUTCOME_COLUMNS
from praxigram.profiles import ProfileModel
from praxigram.simulation.uav.engine import TOP_SPEED
from praxigram.study import Study
from praxigram.study.columns import plain_name
from praxigram.study.options import checked
from praxigram.study.traits import COUNTS, SEVEN_METRICS
from praxigram.wording import listed, quoted, uncapitalised

_MEASURES = {*(trait.name for trait in SEVEN_METRICS), *COUNTS, *OUTCOME_COLUMNS}
_CAUTIONS = {
    "weak": "These profiles were only weakly distinct, so take this as a hint.",
    "none": "The runs behind this model had no distinct profiles, so do not judge yourself by it.",
}


def require_usable(model: ProfileModel) -> None:
    """Refuse a model that could not place the trainer's runs, before anyone has flown."""
    remedy = "Give a profiles.json that `praxigram profile` made from the trainer's runs."
    known = set(map(plain_name, _MEASURES))
    if lacking := [quoted(c.name) for c in model.columns if plain_name(c.name) not in known]:
        raise InputError(
            f"The profiles rest on {listed(lacking)}, which the trainer does not measure. {remedy}"
        )
    settings = checked(MetricSettings, model.metrics or {}, source="The model's metrics")
    if settings.max_speed < TOP_SPEED:
        raise InputError(
            f"The profiles come from a simulator whose highest speed is {settings.max_speed:g}, "
            f"but the trainer's is {TOP_SPEED}. {remedy}"
        )


def place(study: Study, model: ProfileModel) -> dict[str, Any]:
    """The profile of a study's one run. Its "name" is None if the run fits none."""
    cautions = [_CAUTIONS[model.verdict]] if model.verdict in _CAUTIONS else []
    if model.simulated:
        cautions.append("These profiles were found in simulated data.")
    try:
        rows = assign_profiles(study, model).assignments.to_dicts()
    except InputError:  # The model's own filter may be stricter than the default one.
        rows = []
    if not rows:
        words = "This run is too short or too quiet for the saved profiles."
        return {"name": None, "words": words, "cautions": cautions}
    (row,) = rows
    nearest = next(each for each in model.profiles if each.profile == row["nearest"])
    if row["profile"] is None:
        words = f"This run {row['reason']}, “{nearest.name}”."
        return {"name": None, "words": words, "cautions": cautions}
    words = f"Typical of this profile: {uncapitalised(nearest.description)}"
    return {"name": nearest.name, "words": words, "cautions": cautions}
