"""A small task model with planted times, for the tests of guidance."""

import numpy as np
import polars as pl

from praxigram import Study
from praxigram.tasks.learn import learn_task
from praxigram.tasks.model import Habit
from praxigram.tasks.steps import Timing

STEPS = ("fill", "boil", "warm", "measure", "pour", "steep", "strain", "serve")
PAUSE, SECONDS = 2.0, 4.0


def tea_model():
    """One strict order. Each step takes 4 s after a pause of 2 s, and only "pour" is hard."""
    runs = np.repeat(np.arange(20), len(STEPS)).astype(str)
    book = learn_task(Study(steps=pl.DataFrame({"run": runs, "step": STEPS * 20})), jobs=1).model
    model = book.tasks["task"]
    times = {
        "wait": Timing(typical=PAUSE, spread=0.3, count=20),
        "seconds": Timing(typical=SECONDS, spread=0.3, count=20),
    }
    steps = {
        name: step.model_copy(update={**times, "hard": name == "pour", "text": f"How to {name}."})
        for name, step in model.steps.items()
    }
    return book.model_copy(
        update={
            "tasks": {"tea": model.model_copy(update={"steps": steps})},
            "operators": {"searcher": Habit(searches=True, checks=False)},
        }
    )
