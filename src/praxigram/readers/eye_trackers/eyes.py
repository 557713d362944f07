"""One line of gaze from the interleaved samples of two eyes.

Each eye has its own error, so gaze that hops from one eye's estimate to the other's would pass
for movement. Both functions take and give rows of `stamp`, `x` and `y`, in any order.
"""

import polars as pl

_NEAR = 35_000_000  # ns: just over one frame of the slowest eye cameras, at 30 Hz
_STAMP, _EYE, _X, _Y = map(pl.col, ("stamp", "eye", "x", "y"))


def fuse_eyes(rows: pl.DataFrame) -> pl.DataFrame:
    """Average each one-eyed sample with the other eye's nearest, by `eye`: "0", "1" or "both".

    A sample that finds no partner is kept, unless it lies next to one from both eyes.
    """
    rows = rows.with_row_index("order").sort("stamp", maintain_order=True)
    seen = rows.drop_nulls(["x", "y"])
    other = _EYE.replace_strict({"0": "1", "1": "0"}, default=None)
    partners = seen.select("stamp", eye=other, x2=_X, y2=_Y).drop_nulls()
    rows = rows.join_asof(
        partners, on="stamp", by="eye", strategy="nearest", tolerance=_NEAR, check_sortedness=False
    )
    fused = (_EYE == "both") | pl.col("x2").is_not_null()
    anchors = rows.filter(fused & _X.is_not_null()).select("stamp", beside=pl.lit(True))
    rows = rows.join_asof(anchors, on="stamp", strategy="nearest", tolerance=_NEAR)
    return rows.sort("order").with_columns(
        pl.when(fused | pl.col("beside").is_null()).then(
            (pl.col(axis) + pl.coalesce(f"{axis}2", axis)) / 2
        )
        for axis in "xy"
    )


def fuse_unlabelled_eyes(rows: pl.DataFrame) -> pl.DataFrame:
    """Average neighbouring samples, if they plainly alternate between two eyes."""
    ordered = rows.with_row_index("order").sort("stamp", maintain_order=True)
    # One eye's gaze, however noisy, is on the whole no nearer to its last sample but one.
    hops = [(_X.diff(lag).abs() + _Y.diff(lag).abs()).median() for lag in (1, 2)]
    if not ordered.select(hops[0] > 1.5 * hops[1]).item():
        return rows
    means = (pl.when(_STAMP.diff() <= _NEAR).then((axis + axis.shift()) / 2) for axis in (_X, _Y))
    return ordered.with_columns(means).sort("order")
