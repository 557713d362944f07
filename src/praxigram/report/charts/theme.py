"""The one look of every chart, and the colours of the profiles."""

from dataclasses import dataclass

from praxigram.report.blocks import Badge, Spec

INK = "#1d232a"
MUTED = "#59636e"
RULE = "#d5d9de"
WASH = "#dde5ec"
WHITE = "#ffffff"
GREY = "#8a939d"

# The colour-blind safe set of Okabe and Ito, with Tol's indigo and olive for its black and yellow.
# Each comes with the ink that can be read on it.
PALETTE = (
    ("#0072b2", WHITE),
    ("#e69f00", "#000000"),
    ("#009e73", "#000000"),
    ("#cc79a7", "#000000"),
    ("#56b4e9", "#000000"),
    ("#d55e00", "#000000"),
    ("#332288", WHITE),
    ("#999933", "#000000"),
)
HEAT = ("#fffbe6", "#fdc45a", "#e8590c", "#8a1c0a")
DIVERGING = ("#e08a4a", "#f7f7f5", "#5aa2d0")
BLUE, AMBER, GREEN, PINK, SKY, ORANGE, INDIGO = (colour for colour, _ in PALETTE[:7])

_DASHES = ((), (7, 3), (2, 2), (9, 3, 2, 3), (4, 6))
_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
LOOKS = len(PALETTE) * len(_DASHES)
"""How many groups can be told apart by their looks."""

THEME: Spec = {
    "font": "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif",
    "background": WHITE,
    "padding": 4,
    "aria": False,
    "view": {"stroke": None},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 12, "lineHeight": 14},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 10,
        "subtitleColor": MUTED,
        "subtitleFontSize": 11,
    },
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": "#e6e9ec",
        "labelColor": MUTED,
        "labelFontSize": 11,
        "labelPadding": 6,
        "labelSeparation": 6,
        "titleColor": MUTED,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "titlePadding": 7,
    },
    "axisX": {"titleAnchor": "end"},
    "header": {"labelColor": INK, "labelFontSize": 11, "labelAnchor": "start", "labelPadding": 4},
    "legend": {
        "orient": "bottom",
        # From the right, a legend can reach under the rows' labels. Vega-Lite hands this setting
        # on to Vega, though its schema does not describe it.
        "layout": {"bottom": {"anchor": "end", "direction": "vertical", "margin": 4}},
        "offset": 10,
        "columnPadding": 12,
        "labelColor": INK,
        "labelFontSize": 11,
        "symbolOpacity": 1,
        "gradientThickness": 8,
        "titleColor": MUTED,
        "titleFontWeight": "normal",
    },
    "range": {"category": [colour for colour, _ in PALETTE]},
}


@dataclass(frozen=True)
class Look:
    """How one group is drawn. Lines take the dash and points the shape, beside the colour."""

    colour: str
    dash: tuple[int, ...] = ()
    shape: str = "circle"


def look_at(place: int) -> Look:
    """The look of the group at a place, counted from 0."""
    turn, colour = divmod(place, len(PALETTE))
    return Look(PALETTE[colour][0], _DASHES[turn % len(_DASHES)], _SHAPES[place % len(_SHAPES)])


def themed(spec: Spec) -> Spec:
    """A chart that stands alone, as `vl_convert.vegalite_to_png` takes it."""
    return spec | {"config": THEME}


def stray_badge(text: str = "") -> Badge:
    """The mark of a run that has every measure and yet fits no profile."""
    return Badge("×", INK, WHITE, text)


def profile_badge(profile: int | None, text: str = "") -> Badge:
    """The number and colour that a profile has everywhere. None is a run without a profile."""
    if profile is None:
        return Badge("–", RULE, INK, text)
    return Badge(str(profile), *PALETTE[(profile - 1) % len(PALETTE)], text)
