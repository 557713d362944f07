"""What must come before what."""

from collections.abc import Iterator

from praxigram.report.blocks import Block, Chart, Heading, Note, Paragraph
from praxigram.report.charts.precedence import precedence_chart, rules_among
from praxigram.report.formatting import sentences
from praxigram.report.sections.task.view import TaskView
from praxigram.wording import counted, listed, named

_MOST_STEPS = 40


def blocks(task: TaskView) -> Iterator[Block]:
    """The graph of the order, or the news that there is none."""
    order = task.model.order
    ruled = order.named()
    bound = sorted(ruled, key=task.numbers.__getitem__)
    edges = [(edge.before, edge.after, edge.enforced) for edge in order.edges]
    rules = rules_among(edges, bound[:_MOST_STEPS])
    yield Heading("What comes before what")
    if not task.model.enforces_order:
        yield Paragraph("The runs show no firm order, so no step counts as out of order.")
    shown = {step for rule in rules for step in rule[:2]}
    cut = f"This shows {len(shown):,} of the {len(bound):,} steps in rules; edges.csv has them all."
    if not rules:
        yield from [Note(cut)] * bool(bound)
        return
    free = [named(task.label(step), most=60) for step in task.numbers if step not in ruled]
    firm = sum(rule[2] for rule in rules)
    tolerance = task.model.tolerance
    beyond = ", if the run strays further than good runs do" * bool(
        tolerance and tolerance.surprise
    )
    yield Chart(
        precedence_chart(rules, {step: task.label(step) for step in shown}),
        f"A graph of {counted(len(rules), 'rule')} of order among {counted(len(shown), 'step')}.",
        sentences(
            "Each dot is a step, and a line leads down to the steps that come after it. Steps in "
            "one grey band may come in any order.",
            f"A solid line is a rule: breaking it counts as a mistake{beyond}." * bool(firm),
            "A dashed line is the usual order, but is not enforced." * (firm < len(rules)),
            f"Free to come at any time: {listed(free, most=4)}." * bool(free),
            cut * (len(shown) < len(bound)),
        ),
        large=True,
    )
