"""The section on how each task is done."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Note, Paragraph, Picker, Place, Section
from praxigram.report.formatting import cap_note, shortened
from praxigram.report.sections.task import lists, order, states
from praxigram.report.sections.task.view import TaskView
from praxigram.tasks.result import TaskResult
from praxigram.wording import counted

_MOST_TASKS = 30


def sections(result: TaskResult, analysis: Analysis) -> Iterator[Section]:
    """For each task: its model, its order, its steps, the runs to learn from, and the mistakes."""
    tasks = result.model.tasks
    names = sorted(tasks, key=lambda name: -tasks[name].runs)[:_MOST_TASKS]
    panels = [(shortened(name, 80), _panel(TaskView(result, name))) for name in sorted(names)]
    if len(panels) == 1:
        yield Section("tasks", "How the task is done", Place.RESULTS, panels[0][1])
        return
    blocks: list[Block] = [Picker("task-models", "Task", panels)]
    if cut := cap_note(len(names), len(tasks), "task", "task.json"):
        blocks.insert(0, Note(f"{cut} Those with the most runs are shown."))
    yield Section("tasks", "How each task is done", Place.RESULTS, blocks)


def _panel(task: TaskView) -> list[Block]:
    runs, steps = counted(task.model.runs, "run"), counted(len(task.model.steps), "different step")
    return [
        Paragraph(f"‘{shortened(task.name)}’ was learned from {runs}, with {steps}."),
        *states.blocks(task),
        *order.blocks(task),
        *lists.steps(task),
        *lists.prototypes(task),
        *lists.variants(task),
        *lists.mistakes(task),
    ]
