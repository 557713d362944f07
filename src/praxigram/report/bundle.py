"""The chart libraries, as one script."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from praxigram.files import atomic_path


@cache
def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed.

    Bundling them takes seconds, so the result is kept beside the compiled modules, where that
    folder can be written.
    """
    kept = Path(__file__).with_name("__pycache__") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")

    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        with atomic_path(kept) as draft:
            draft.write_text(bundle, encoding="utf-8")
    return bundle
