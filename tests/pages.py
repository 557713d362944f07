"""Parts of a report, as pages of their own."""

from praxigram.report.blocks import View
from praxigram.report.page import render_views


def render_sections(sections):
    views = [View("report", "Report", sections=sections)]
    return render_views(views, study="", question="Report", read="", simulated=None, runs="")
