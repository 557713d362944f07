"""Whether the skill score is ever worse than a stopwatch, in simulated studies made to mislead it.

    python benchmarks/skill_score.py [--studies 100] [--seed 100000]

Each study is simulated as features of whole runs, and fits the score. That score then ranks the
runs of 100 new people. The table gives its rank correlation with their planted skill, less that of
total duration. The score was settled on seeds below 100.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from timing import show

from praxigram.skill.measured import Feature, Measured
from praxigram.skill.score.model import fit_score
from praxigram.skill.score.standardising import design_of
from praxigram.skill.score.weights import standard_of

NEW_PEOPLE = 100
NO_UNITS = pl.DataFrame(schema={"run_row": pl.Int64, "step": pl.String})


@dataclass(frozen=True)
class Kind:
    """One kind of study. Sizes are in standard deviations of the people's skill.

    Attributes
    ----------
    learning
        What practice adds to skill, from the first trial to the last.
    hurrying
        What it takes from duration besides, with no gain in skill.
    telling, drifting, personal
        How many features follow skill, follow the trial alone, or are each person's own style.
        All the hand's features also share in whatever makes a run long.
    """

    people: int = 8
    trials: int = 5
    learning: float = 0.4
    hurrying: float = 1.0
    telling: int = 0
    drifting: int = 0
    personal: int = 20


KINDS = {
    "Duration falls with the trial, skill hardly": Kind(),
    "The same, and 4 features drift with the trial": Kind(drifting=4),
    "The same, and 4 features follow skill": Kind(telling=4),
    "30 people, 4 features drift": Kind(people=30, drifting=4),
    "30 people, 4 features follow skill": Kind(people=30, telling=4),
    "Much learning, 4 features drift": Kind(learning=3, hurrying=0, drifting=4),
    "Much learning, 4 features follow skill": Kind(learning=3, hurrying=0, telling=4),
    "No learning": Kind(learning=0, hurrying=0),
    "3 people": Kind(people=3, drifting=2),
    "5 people, 3 trials": Kind(people=5, trials=3, drifting=2),
    "4 people, 20 trials": Kind(people=4, trials=20, drifting=2),
    "No signals": Kind(personal=0),
}


def simulate(kind: Kind, graded: bool, rng: np.random.Generator) -> tuple[Measured, np.ndarray]:
    """The study's runs and then those of the new people, with the planted skill of each."""
    people = kind.people + NEW_PEOPLE
    person, trial = np.indices((people, kind.trials)).reshape(2, -1)
    practice = np.log(trial + 1) / np.log(kind.trials)

    def noise(between: float, within: float) -> np.ndarray:
        return rng.normal(0, between, people)[person] + rng.normal(0, within, len(person))

    skill = noise(1, 0.5) + kind.learning * practice
    slowness = noise(0.9, 0.8) - kind.hurrying * practice
    logs = {"total_duration": slowness - skill, "repeat_count": noise(0.5, 1) + slowness - practice}
    planted = [-skill] * kind.telling + [-3 * practice] * kind.drifting
    logs |= {
        f"hand_{n}": one + noise(0.5, 0.6) + 0.2 * slowness * (n < kind.telling)
        for n, one in enumerate(planted)
    }
    logs |= {f"style_{n}": noise(1, 0.5) + 0.4 * slowness * (n % 2) for n in range(kind.personal)}
    runs = pl.DataFrame({name: np.exp(0.2 * one) for name, one in logs.items()}).with_columns(
        operator=pl.Series(person).cast(pl.String),
        task=pl.lit("task"),
        trial=trial + 1.0,
        grade=skill + noise(0, 0.5) if graded else pl.lit(None, pl.Float64),
    )
    features = [Feature(name, name, name, ("hand",)) for name in list(logs)[2:]]
    repeats = Feature("repeat_count", "repeat_count", "Repeats", ("steps",))
    return Measured(NO_UNITS, runs, (repeats, *features)), skill


def lead(kind: Kind, graded: bool, seed: int) -> tuple[float, float]:
    """Duration's rank correlation with the new people's skill, and the score's lead over it."""
    measured, skill = simulate(kind, graded, np.random.default_rng(seed))
    train = np.arange(len(skill)) < kind.people * kind.trials
    study = replace(measured, runs=measured.runs.filter(train))
    standard = standard_of(study, design_of(study))
    assert standard is not None
    standard = replace(standard, values=measured.runs[standard.name].to_numpy())
    score = fit_score(design_of(measured, train), standard, train).skill
    quickness = -measured.runs["total_duration"].to_numpy()
    ours, duration = (spearmanr(one[~train], skill[~train])[0] for one in (score, quickness))
    return duration, ours - duration


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100, help="of each kind")
    parser.add_argument("--seed", type=int, default=100_000, help="of the first")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.studies)
    show("Study", "Duration", "Lead, by trial", "Behind", "Lead, by grade", "Behind")
    show(*["---"] * 6)
    for name, kind in KINDS.items():
        cells = []
        for graded in (False, True):
            duration, leads = np.array([lead(kind, graded, seed) for seed in seeds]).T
            cells += [f"{leads.mean():+z.3f}", f"{(leads < -0.02).mean():.0%}"]
        show(name, f"{duration.mean():.2f}", *cells)


if __name__ == "__main__":
    main()
