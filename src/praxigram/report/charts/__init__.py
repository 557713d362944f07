"""Charts, as ordinary Vega-Lite specifications.

They are written as dictionaries, since building them with Altair would take longer than most
analyses; the tests check them against its schema. Users' text is only ever a value, never a field
name or part of an expression.

Every chart is one of a few forms, which take tidy frames: those of `rows`, `plots`, `grids` and
`radar`. `presets` arranges the data of single analyses for them. Only the diagrams of a task
(`flow`, `precedence`, `diagram`) are laid out here and not by Vega-Lite.

A page can rely on these things.

- A datum that stands for an operator, a task or a run has the study's id for it, as a string, in
  the field `operator`, `task` or `run`. The marks of operators and runs show a pointer.
- Every chart declares the params `chosen_operators`, `chosen_tasks` and `chosen_runs`. While one
  is not empty, the marks that have its field and are not in it fade, unless all have the same id.
- Most charts have `"width": "container"`, so they must be embedded in an element that is laid out
  and has a width of its own. They suit 280 to 720 pixels, and take the height that they need.
  Diagrams and small multiples have a fixed size that suits a phone.
- Axis titles and legends are part of the chart, so it stands alone when it is saved.
"""

from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.plots import paired_points

__all__ = ["Axis", "Reference", "paired_points"]
