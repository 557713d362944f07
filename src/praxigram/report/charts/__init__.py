"""Charts, as plain Vega-Lite specifications of a fixed size that suits a phone.

They are written as dictionaries, since building them with Altair would take longer than most
analyses; the tests check them against its schema. Users' text is only ever a value in the data,
never a field name or part of an expression.
"""
