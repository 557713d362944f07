"""The section on how each task is done."""

from collections.abc import Iterator

from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Note, Paragraph, Picker, Place, Section
from praxigram.report.formatting import cap_note, sentences, shortened
from praxigram.report.sections.task import inputs, lists, order, states
from praxigram.report.sections.task.view import TaskView
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.model import TaskResult
from praxigram.wording import counted, named

_MOST_TASKS = 30


def sections(result: TaskResult, analysis: Analysis) -> Iterator[Section]:
    """For each task: its model, its order, its steps, the runs to learn from, and the mistakes."""
    tasks = result.model.tasks
    names = sorted(tasks, key=lambda name: -tasks[name].runs)[:_MOST_TASKS]
    panels = [(shortened(name, 80), _panel(TaskView(result, name))) for name in sorted(names)]
    blocks: list[Block] = [Note(str(result.sampling))] if result.sampling else []
    if len(panels) == 1:
        yield Section("tasks", "How the task is done", Place.RESULTS, [*blocks, *panels[0][1]])
        return
    blocks.append(Picker("task-models", "Task", panels))
    if cut := cap_note(len(names), len(tasks), "task", "task.json"):
        blocks.insert(0, Note(f"{cut} Those with the most runs are shown."))
    yield Section("tasks", "How each task is done", Place.RESULTS, blocks)


def _panel(task: TaskView) -> list[Block]:
    runs, steps = counted(task.model.runs, "run"), counted(len(task.model.steps), "different step")
    name = "The task" if task.name == UNNAMED_TASK else f"The task {named(task.name)}"
    learned = f"{name} was learned from {runs}, with {steps}."
    meaning = "Each step is an operator’s labelled input. Alerts are not steps."
    opening = Paragraph(sentences(learned, meaning * (task.result.model.source == "events")))
    if task.model.unsolved:
        tried = "None of them succeeded, so this shows what was tried, and not how it is done."
        return [Paragraph(sentences(learned, tried)), *lists.steps(task)]
    if task.model.free_play:
        # It has rules, and so mistakes, only if the user has written some.
        own = lists.mistakes(task) if task.rows(task.result.mistakes).height else ()
        return [opening, *inputs.free_play(task), *inputs.alerts(task), *own]
    return [
        opening,
        *lists.habits(task),
        *states.blocks(task),
        *order.blocks(task),
        *lists.steps(task),
        *lists.prototypes(task),
        *lists.variants(task),
        *inputs.alerts(task),
        *lists.mistakes(task),
    ]
