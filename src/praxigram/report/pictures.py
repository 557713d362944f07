"""Turn charts into PNG files."""

from collections.abc import Iterable, Iterator, Mapping

from praxigram.numerics.parallel import worker_count
from praxigram.numerics.progress import stage
from praxigram.report.blocks import Spec
from praxigram.report.charts.svg import drawing

SCALE = 1.5
"""The pixels of a picture to one pixel of its chart."""

# A worker takes about as long to start as this many pictures take to draw.
_PICTURES_FOR_A_WORKER = 30


def render_pictures(specs: Mapping[str, Spec], *, jobs: int | None = None) -> dict[str, bytes]:
    """Draw charts as PNG, under the same names, without a browser or the network.

    Parameters
    ----------
    specs
        Vega-Lite charts without the theme. One that stands under several names is drawn once.
    jobs
        The most processes to use; by default one per core. The pictures do not depend on it.
    """
    distinct = {id(spec): spec for spec in specs.values()}
    workers = min(worker_count(jobs), len(distinct) // _PICTURES_FOR_A_WORKER)
    if not distinct:
        return {}
    drawn = {}
    with stage("Drawing the pictures", len(distinct)) as advance:
        pictures = _rasterised(map(drawing, distinct.values()), workers)
        for key, picture in zip(distinct, pictures, strict=True):
            drawn[key] = picture
            advance()
    return {name: drawn[id(spec)] for name, spec in specs.items()}


def _rasterised(drawings: Iterable[str], workers: int) -> Iterator[bytes]:
    import vl_convert

    if workers < 2:
        yield from (vl_convert.svg_to_png(svg, SCALE) for svg in drawings)
        return

    # The rasteriser holds the GIL, so threads gain nothing. Loky's processes need no guard in the
    # caller's script, and, being handed the rasteriser itself, never import Praxigram.
    from joblib import Parallel, delayed

    pool = Parallel(workers, backend="loky", return_as="generator", batch_size=4)
    yield from pool(delayed(vl_convert.svg_to_png)(svg, SCALE) for svg in drawings)
