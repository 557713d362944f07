"""The chart libraries, as one script."""

import threading
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from praxigram.files import atomic_path, user_cache
from praxigram.report.converter import ConverterStoppedError, converter

_BUNDLING = threading.Lock()
_NO_LIBRARIES = """window.vegaEmbed = (holder) => {
  holder.textContent = "This chart could not be drawn.";
  return new Promise(() => {});
};"""


def vega_bundle() -> str:
    """The libraries or, where they cannot be had, a script that says so in each chart's place."""
    try:
        return chart_libraries()
    except ConverterStoppedError:
        return _NO_LIBRARIES


def chart_libraries() -> str:
    """Vega, Vega-Lite and Vega-Embed. A second caller waits for the first one's answer."""
    with _BUNDLING:
        return _bundle()


@cache
def _bundle() -> str:
    """The libraries, from vl-convert.

    Bundling them takes seconds, so the result is kept in the user's cache folder, where that can be
    written.
    """
    kept = user_cache() / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")

    with converter() as convert:
        bundle = str(convert("javascript_bundle"))
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(kept) as draft:
            draft.write_text(bundle, encoding="utf-8")
    return bundle
