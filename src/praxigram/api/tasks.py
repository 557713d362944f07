"""Task models and checks, as the top level offers them."""

from praxigram import tasks
from praxigram.api.wrapping import public

check_runs = public(tasks.check_runs, "steps")
learn_task = public(tasks.learn_task, "steps")
