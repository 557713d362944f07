"""Whether a table's rows are runs, or the events, steps, samples or trials within runs.

Rows that are runs stand apart from each other. Rows within a run follow one another: a clock rises
down them, they have starts and stops, a counter numbers them, or each is much like the one before.
`docs/input.md` has the rules.
"""

from praxigram.readers.evidence.survey import Layout, layout_of, numeric_columns, who_columns

__all__ = ["Layout", "layout_of", "numeric_columns", "who_columns"]
