"""How a task is done: prototypes, a task model, and checks of new runs against it."""

from praxigram.tasks.checking import CheckResult, check_runs
from praxigram.tasks.events import events_allow_tasks
from praxigram.tasks.learn import learn_task
from praxigram.tasks.model import TaskBook, TaskResult, load_tasks

__all__ = [
    "CheckResult",
    "TaskBook",
    "TaskResult",
    "check_runs",
    "events_allow_tasks",
    "learn_task",
    "load_tasks",
]
