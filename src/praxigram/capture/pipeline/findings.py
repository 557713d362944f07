"""What capture found, in plain words."""

from collections.abc import Iterator

import polars as pl

from praxigram.wording import counted, listed, percent

_FEW_REGISTERED = 0.8
_FIXED = 0.95
_MOST_PROBLEMS = 10


def findings(
    recordings: pl.DataFrame, steps: pl.DataFrame, hotspots: pl.DataFrame
) -> Iterator[str]:
    """The outcome first, then each reason to doubt it."""
    yield _outcome(counted(recordings.height, "recording"), steps, hotspots)
    frames = int(recordings["frames"].sum())
    placed = round((recordings["registered"] * recordings["frames"]).sum())
    share = "all" if placed == frames else f"{placed:,}"
    yield f"Of {counted(frames, 'frame')}, {share} could be placed on the map."
    yield from _doubts(recordings, steps)
    troubled = recordings.filter(pl.col("problems") != "")
    for run, problems in troubled.select("run", "problems").head(_MOST_PROBLEMS).rows():
        yield f"{run}: {problems}"
    if troubled.height > _MOST_PROBLEMS:
        yield f"{troubled.height - _MOST_PROBLEMS:,} more have problems, listed in results.json."


def _outcome(source: str, steps: pl.DataFrame, hotspots: pl.DataFrame) -> str:
    if not steps.height:
        return f"No touch was found in {source}, so the study has no steps."
    inferred = int(steps["inferred"].sum())
    kind = "possible touch" if inferred == steps.height else "touch"
    touches = counted(steps.height, kind, f"{kind}es")
    found = f"Found {touches} at {counted(hotspots.height, 'hotspot')} in {source}."
    return f"{found} Depth is missing for {inferred:,}." if 0 < inferred < steps.height else found


def _doubts(recordings: pl.DataFrame, steps: pl.DataFrame) -> Iterator[str]:
    def runs(*conditions: pl.Expr) -> str:
        return listed(recordings.filter(*conditions)["run"], most=4)

    inferred = pl.col("run").is_in(steps.filter("inferred")["run"].implode())
    if names := runs(inferred | (pl.col("depth") == 0)):
        yield (
            f"Where depth is missing ({names}), every pause of the hand counts as a touch, even "
            "one in mid-air. Check the pictures of the touches in the report."
        )
    if names := runs(pl.col("still") > _FIXED, pl.col("hand") > 0):
        yield (
            f"The camera is fixed in {names}. Capture is made for a camera on the operator’s "
            "head, facing a machine, and takes all that it sees for the machine’s flat surface."
        )
    if names := runs(pl.col("registered") == 0):
        yield (
            f"No frame of {names} fits the map, so no touch can be found there. Capture each "
            "machine or scene on its own, or give a photograph of this one as --map."
        )
    if names := runs(pl.col("registered").is_between(0, _FEW_REGISTERED, closed="none")):
        yield (
            f"Under {percent(_FEW_REGISTERED)} of the frames of {names} are on the map, and "
            "touches in the rest are missed. Give a sharp photograph of the whole surface as --map."
        )
    if names := runs(pl.col("hand") == 0):
        yield f"No hand was seen in {names}."
    if steps.height and (names := runs(pl.col("hand") > 0, pl.col("touches") == 0)):
        yield f"A hand was seen in {names}, but no touch."
