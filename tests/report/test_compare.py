import numpy as np
import polars as pl

import praxigram
from praxigram.report.page import render_report
from tests.report.flaws import flaws


def test_the_view_has_everyones_points_and_keeps_names_as_text(open_html):
    rng, level = np.random.default_rng(0), "<b>coached</b>"
    who, after = np.indices((10, 2)).reshape(2, -1)
    runs = {
        "run": range(20),
        "operator": [f"p{one}" for one in who],
        "group": np.where(who % 2, level, "control"),
        "when": np.where(after, "after", "before"),
        "seconds": rng.normal(60, 5, 10)[who] - 9 * after + rng.normal(size=20),
    }
    result = praxigram.compare_conditions(pl.DataFrame(runs), ["group", "when"])
    visit = open_html(render_report(praxigram.Analysis.of(result)), at="#compare")
    view = visit.page.locator("#compare")
    chart = view.locator(".chart.drawn").first
    chart.wait_for()
    assert chart.locator(".mark-symbol.role-mark path").count() >= 20 + 4
    text = view.inner_text()
    assert "Clearly differs by when" in text
    assert f"{level} − control, from before to after" in text
    assert flaws(visit) == []
