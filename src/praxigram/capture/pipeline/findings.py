"""What capture found, in plain words."""

from collections.abc import Iterator

import polars as pl

from praxigram.wording import counted, listed, percent

_FEW_REGISTERED = 0.8
_MOST_PROBLEMS = 10


def findings(
    recordings: pl.DataFrame, steps: pl.DataFrame, hotspots: pl.DataFrame
) -> Iterator[str]:
    """The outcome first, then each reason to doubt it."""
    source = counted(recordings.height, "recording")
    if steps.height:
        touches = counted(steps.height, "touch", "touches")
        yield f"Found {touches} at {counted(hotspots.height, 'hotspot')} in {source}."
    else:
        yield f"No touch was found in {source}, so the study has no steps."
    frames = int(recordings["frames"].sum())
    share = float((recordings["registered"] * recordings["frames"]).sum()) / frames
    yield f"Of {counted(frames, 'frame')}, {percent(share)} could be placed on the map."
    yield from _doubts(recordings, steps)
    troubled = recordings.filter(pl.col("problems") != "")
    for run, problems in troubled.select("run", "problems").head(_MOST_PROBLEMS).rows():
        yield f"{run}: {problems}"
    if troubled.height > _MOST_PROBLEMS:
        yield f"{troubled.height - _MOST_PROBLEMS:,} more have problems, listed in results.json."


def _doubts(recordings: pl.DataFrame, steps: pl.DataFrame) -> Iterator[str]:
    def runs(*conditions: pl.Expr) -> str:
        return listed(recordings.filter(*conditions)["run"], most=4)

    inferred = pl.col("run").is_in(steps.filter("inferred")["run"].implode())
    if names := runs(inferred | (pl.col("depth") == 0)):
        yield (
            f"Where depth is missing ({names}), touches were inferred from where the hand dwells. "
            "A hand that hovers or rests then counts as a touch."
        )
    if names := runs(pl.col("registered") < _FEW_REGISTERED):
        yield (
            f"Under {percent(_FEW_REGISTERED)} of the frames of {names} are on the map, and "
            "touches in the rest are missed. Give a sharp photograph of the whole surface as --map."
        )
    if names := runs(pl.col("hand") == 0):
        yield f"No hand was seen in {names}."
    if steps.height and (names := runs(pl.col("hand") > 0, pl.col("touches") == 0)):
        yield f"A hand was seen in {names}, but no touch."
