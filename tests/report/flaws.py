"""Read a whole page in the browser, and list what a reader could not read."""

from pathlib import Path

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def flaws(visit, *, widths=(390,), panels=3):
    """The flaws at each width, with all folds open, and on about `panels` more of each picker."""
    found = []
    for width in widths:
        visit.page.set_viewport_size({"width": width, "height": 900})
        found += [f"{width} px {flaw}" for flaw in visit.page.evaluate(_SCRIPT, panels)]
    return [*found, *visit.errors, *visit.requests]
