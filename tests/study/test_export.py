import re

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from praxigram.study.export import as_latex, as_markdown

TABLE = pl.DataFrame({"who_": ["[a]\\input{x} 5% & $", "<b>*c*</b>|\nd"], "score": ["−1", None]})


def test_latex_keeps_text_as_text():
    lines = as_latex(TABLE, caption="95% #1").splitlines()
    assert r"\caption{95\% \#1}" in lines
    assert r"who\_ & score \\" in lines
    assert r"{}[a]\textbackslash{}input\{x\} 5\% \& \$ & $-$1 \\" in lines


def test_markdown_keeps_text_as_text():
    assert as_markdown(TABLE, caption="c").splitlines()[-1] == r"| \<b\>\*c\*\</b\>\| d | – |"


@given(st.text())
def test_no_text_adds_a_row_or_a_column(text):
    table = pl.DataFrame({"a": [text], "b": ["1"]})
    markdown, latex = (write(table, caption="c").splitlines() for write in (as_markdown, as_latex))
    assert (len(markdown), len(latex)) == (5, 12)
    assert re.sub(r"\\.", "", markdown[-1]).count("|") == 3
    assert re.sub(r"\\.", "", latex[8]).count("&") == 1
