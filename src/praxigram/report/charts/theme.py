"""The one look of every chart, and the colours of the profiles."""

from praxigram.report.blocks import Badge, Spec

INK = "#1d232a"
MUTED = "#59636e"
RULE = "#d5d9de"
WASH = "#dde5ec"
WHITE = "#ffffff"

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
DIVERGING = ("#e08a4a", "#f7f7f5", "#5aa2d0")

THEME: Spec = {
    "font": "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif",
    "background": WHITE,
    "padding": 4,
    "aria": False,
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 12, "lineHeight": 14},
    "axis": {
        "domainColor": RULE,
        "tickColor": RULE,
        "grid": False,
        "labelColor": MUTED,
        "labelFontSize": 11,
        "titleColor": MUTED,
        "titleFontWeight": "normal",
    },
    "legend": {"labelColor": INK, "labelFontSize": 12, "orient": "bottom"},
    "range": {"category": [colour for colour, _ in PALETTE]},
}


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
