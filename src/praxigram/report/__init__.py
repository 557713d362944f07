"""The offline HTML report.

It is made in two steps. `contents` turns an analysis into sections of plain blocks, and `page`
sets those in autoescaped templates, with the styles and scripts inlined.
"""

from praxigram.report.index import IndexEntry, preview, render_index
from praxigram.report.page import render_report

__all__ = ["IndexEntry", "preview", "render_index", "render_report"]
