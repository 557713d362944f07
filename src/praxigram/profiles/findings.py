"""What the profiles say of a class, in plain words."""

from collections.abc import Sequence

import polars as pl

from praxigram.profiles.evidence import LEVEL, STABLE, Evidence, noun_for
from praxigram.profiles.grouping import Grouping
from praxigram.profiles.portraits import Portraits
from praxigram.profiles.robust_rule import CLEAR_GAP, FEWEST_RUNS
from praxigram.profiles.settings import USUAL_K
from praxigram.wording import counted, listed, named, percent

VERDICTS = {"clear": "Clear profiles.", "weak": "Weak profiles.", "none": "No distinct profiles."}
"""The words with which the first finding opens."""


def profile_findings(portraits: Portraits, grouping: Grouping, ks: Sequence[int]) -> list[str]:
    """The verdict, and then sentences on the profiles and the strays; `ks` were asked for."""
    return [
        _verdict(portraits.profiles, grouping.evidence),
        *_untried(grouping.evidence, ks),
        *_fewer(grouping),
        _sizes(portraits, real=grouping.evidence.verdict != "none"),
        *_tiny(portraits.profiles),
    ]


def _verdict(profiles: pl.DataFrame, evidence: Evidence) -> str:
    apart = (
        f"Neighbouring groups lie {evidence.separation.mean:.1f} standard deviations apart, where "
        f"random data with no groups gives about {evidence.chance:.1f}."
    )
    match evidence.verdict:
        case "clear":
            every = "Both" if profiles.height == 2 else f"All {profiles.height}"
            meaning = f"{every} recur when the {evidence.resampled} are resampled."
        case "weak":
            meaning = (
                f"The structure is real, but {_doubts(profiles)}.{_lone(profiles, evidence)} "
                "Use them with care."
            )
        case "none":
            meaning = (
                f"{_like_chance(evidence)}{_lone(profiles, evidence)} The groups here only divide "
                "the runs for description: do not select or judge anyone by them."
            )
    return f"{VERDICTS[evidence.verdict]} {apart} {meaning}"


def _like_chance(evidence: Evidence) -> str:
    """Which test against chance the groups failed."""
    found = evidence.separation.mean
    if found <= evidence.chance:
        return "That is no better than chance."
    if evidence.p_value <= LEVEL:
        return "That lead is too slight to count."
    draws = max(evidence.references.values(), key=lambda draws: (draws >= found).sum())
    return (
        f"But random data varies: {(draws >= found).sum()} of {len(draws)} random sets separated "
        "at least as well, too many to rule out chance."
    )


def _lone(profiles: pl.DataFrame, evidence: Evidence) -> str:
    """A further sentence, on groups that a resample loses whenever it misses one operator."""
    lone = profiles.filter(pl.col("operators") == 1)["profile"].to_list()
    if not lone or evidence.resampled != "operators":
        return ""
    noun = noun_for(evidence.verdict).capitalize()
    which = f"{noun} {lone[0]} holds" if len(lone) == 1 else f"{noun}s {listed(lone)} each hold"
    return f" {which} the runs of only one operator."


def _doubts(profiles: pl.DataFrame) -> str:
    doubts = []
    if close := profiles.filter(pl.col("separation") < CLEAR_GAP)["profile"].to_list():
        doubts.append(
            f"profiles {listed(close)} shade into their neighbours, at under {CLEAR_GAP:g} "
            "standard deviations"
        )
    if shaky := profiles.filter(pl.col("stability") < STABLE)["profile"].to_list():
        which = f"profile {shaky[0]} does" if len(shaky) == 1 else f"profiles {listed(shaky)} do"
        doubts.append(f"{which} not hold up in resampling")
    return ", and ".join(doubts)


def _untried(evidence: Evidence, ks: Sequence[int]) -> list[str]:
    """Real groups, cut into too many or too few, separate no better than noise."""
    if evidence.verdict != "none" or set(USUAL_K) <= set(ks):
        return []
    asked = listed(sorted(set(ks)), last="or")
    return [
        f"That verdict is only on a division into {asked} groups. Another number may give "
        f"distinct profiles: try --k 2-{max(*USUAL_K, *ks)}."
    ]


def _fewer(grouping: Grouping) -> list[str]:
    if grouping.robust is None or grouping.robust.fewer is None:
        return []
    k = grouping.robust.fewer
    return [f"The runs fit {k} profiles better than any number that was asked for. Try --k {k}."]


def _sizes(portraits: Portraits, *, real: bool) -> str:
    profiles, runs = portraits.profiles, portraits.assignments
    largest = profiles.row(0, named=True)
    strays = runs["profile"].null_count()
    groups = (
        f"make {profiles.height} profiles. "
        f"The largest, {named(largest['name'])}, holds {percent(largest['share'])}."
        if real
        else f"were divided into {profiles.height} groups."
    )
    if not strays:
        return f"The {counted(runs.height, 'run')} with every measure {groups}"
    apart = "fits none and is" if strays == 1 else "fit none and are"
    return (
        f"Of the {runs.height:,} runs with every measure, {runs.height - strays:,} {groups} "
        f"The other {counted(strays, 'stray run').removeprefix('1 ')} {apart} set apart."
    )


def _tiny(profiles: pl.DataFrame) -> list[str]:
    if not (tiny := int((profiles["size"] < FEWEST_RUNS).sum())):
        return []
    return [
        f"The paper's rule made {counted(tiny, 'profile')} of only one or two runs, which are "
        "more likely strays. The default selection sets such runs apart."
    ]
