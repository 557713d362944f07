"""Charts, as ordinary Vega-Lite specifications.

They are written as dictionaries, since building them with Altair would take longer than most
analyses; the tests check them against its schema. Users' text is only ever a value, never a field
name or part of an expression.

A page can rely on these things.

- A datum that stands for an operator, a task or a run has the study's id for it, as a string, in
  the field `operator`, `task` or `run`. The marks of operators and runs show a pointer.
- A chart with such data declares the params `chosen_operators`, `chosen_tasks` and `chosen_runs`.
  While one is not empty, the marks that have its field and are not in it fade.
- Most charts have `"width": "container"`, so they must be embedded in an element that is laid out
  and has a width of its own. They suit 280 to 720 pixels, and take the height that they need.
  Diagrams and small multiples have a fixed size that suits a phone.
- Axis titles and legends are part of the chart, so it stands alone when it is saved.
"""
