"""What Vega draws of a chart, read as a reader would read it."""

import numpy as np
import pytest
import vl_convert

from praxigram.report.charts.base import sized
from praxigram.report.charts.theme import themed

_SPELLING = str.maketrans({",": "", "−": "-", "k": "e3", "M": "e6", "%": "e-2"})


class Drawn:
    """A chart's scene, with the page's choice in `chosen`, such as `chosen_runs=["a"]`."""

    def __init__(self, spec, width=640, **chosen):
        params = [
            one | {"value": chosen[one["name"]]} if one["name"] in chosen else one
            for one in spec["params"]
        ]
        whole = themed(sized(spec | {"params": params}, width))
        self._sets = list(_sets(vl_convert.vegalite_to_scenegraph(whole)["scenegraph"]))

    def marks(self, kind):
        """The data's marks of one of Vega's types, without those that cannot be seen."""
        sets = (one for one in self._sets if (one["role"], one["marktype"]) == ("mark", kind))
        return [item for one in sets for item in one["items"] if item.get("opacity") != 0]

    @property
    def texts(self):
        """Every label, with its lines joined."""
        sets = (one for one in self._sets if one["marktype"] == "text")
        return ["".join(item.get("text") or "") for one in sets for item in one["items"]]

    def read(self, channel, pixels):
        """The values at some pixels, going by the labels of the axis x or y."""
        return np.polyval(self._ruler(channel), pixels).tolist()

    def assert_at(self, channel, pixels, values):
        """That marks lie within a pixel of some values."""
        pixel = abs(self._ruler(channel)[0])
        assert self.read(channel, pixels) == pytest.approx(list(values), abs=pixel)

    def _ruler(self, channel):
        for one in (one["items"] for one in self._sets if one["role"] == "axis-label"):
            if len({item[channel] for item in one}) > 1:
                figures = [float(item["text"].translate(_SPELLING)) for item in one]
                return np.polyfit([item[channel] for item in one], figures, 1)
        raise AssertionError(f"The axis {channel} has no numbers")


def _sets(node):
    yield node
    for item in node["items"]:
        for inner in item.get("items", []):
            yield from _sets(inner)
