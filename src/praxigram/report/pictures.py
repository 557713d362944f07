"""Turn charts into PNG files."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

from praxigram.numerics.parallel import worker_count
from praxigram.numerics.progress import stage
from praxigram.report.blocks import Spec
from praxigram.report.charts.base import sized
from praxigram.report.charts.theme import themed
from praxigram.report.converter import Converter, converter

WIDTH = 640
"""The width of a chart that would fill its container."""

SCALE = 1.5
"""The pixels of a picture to one pixel of its chart."""

# A process takes about as long to start and warm up as this many pictures take to draw.
_PICTURES_FOR_A_WORKER = 30


def render_pictures(specs: Mapping[str, Spec], *, jobs: int | None = None) -> dict[str, bytes]:
    """Draw charts as PNG, under the same names, in child processes and without the network.

    Parameters
    ----------
    specs
        Vega-Lite charts without the theme. One that stands under several names is drawn once.
    jobs
        The most processes to use; by default one per core. The pictures do not depend on it.
    """
    distinct = {id(spec): spec for spec in specs.values()}
    workers = max(min(worker_count(jobs), len(distinct) // _PICTURES_FOR_A_WORKER), 1)
    if not distinct:
        return {}
    idle: SimpleQueue[Converter] = SimpleQueue()

    def draw(spec: Spec) -> bytes:
        convert = idle.get()
        try:
            whole = themed(sized({"padding": 12} | spec, WIDTH))
            return bytes(convert("vegalite_to_png", whole, scale=SCALE, allowed_base_urls=[]))
        finally:
            idle.put(convert)

    drawn = {}
    with ExitStack() as stack:
        advance = stack.enter_context(stage("Drawing the pictures", len(distinct)))
        for _ in range(workers):
            idle.put(stack.enter_context(converter()))
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        for key, picture in zip(distinct, threads.map(draw, distinct.values()), strict=True):
            drawn[key] = picture
            advance()
    return {name: drawn[id(spec)] for name, spec in specs.items()}
