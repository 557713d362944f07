"""How the profiles were chosen, stage by stage."""

from collections.abc import Iterator

import polars as pl

from praxigram.profiles import ProfilesResult
from praxigram.profiles.grouping import RobustStages
from praxigram.profiles.paper_rule import PaperChoice
from praxigram.profiles.robust_rule import FEWEST_RUNS
from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Cell,
    Column,
    Details,
    Heading,
    Paragraph,
    Place,
    Section,
    Strong,
    Table,
    Terms,
)
from praxigram.report.formatting import decimals_for, number, number_column, sentences
from praxigram.wording import counted, listed

_PAPER = "the rule of Rodríguez-Fernández, Menéndez and Camacho"
_METHODS = {
    "kmeans": ("K-means", "Gathers runs around their averages."),
    "pam": ("PAM", "Partitioning around medoids: gathers runs around the most typical ones."),
    "som": ("SOM", "Self-organising map: pulls a chain of centres towards the runs."),
    "sota": ("SOTA", "Self-organising tree: keeps splitting the most varied group."),
    "agnes": ("AGNES", "Agglomerative nesting: keeps merging the two closest groups."),
}
_CHECKS = {
    "dunn": ("Dunn", "The smallest gap between groups over the widest group. Higher is better."),
    "silhouette": (
        "Silhouette",
        "How much nearer runs are to their own group than to the next, up to 1. Higher is better.",
    ),
    "ch": (
        "CH",
        "Calinski-Harabasz: the spread between groups over that within them. Higher is better.",
    ),
    "connectivity": ("Connectivity", "How often close neighbours are parted. Lower is better."),
    "apn": (
        "APN",
        "The share of a run’s group that it parts from when a measure is removed. Lower is better.",
    ),
    "ad": (
        "AD",
        "The distance between a run’s companions with and without a measure. Lower is better.",
    ),
    "adm": (
        "ADM",
        "How far a run’s group centre moves when a measure is removed. Lower is better.",
    ),
    "fom": ("FOM", "How much a removed measure varies within the groups. Lower is better."),
}


def sections(result: ProfilesResult) -> Iterator[Section]:
    """The stages of the selection, those of the paper's rule, and every candidate."""
    candidates, paper = result.candidates, result.paper
    grouped = (
        f"The runs were grouped in {counted(candidates.height, 'way')}. Each such candidate is a "
        "method and a number of groups."
    )
    steps = [
        *_rankings(paper),
        *_intersection(paper),
        *_variances(paper),
        *_winner(paper, candidates),
    ]
    blocks: list[Block]
    if result.robust is None:
        picked = f"The winner was picked by {_PAPER}, in four steps."
        blocks = [Paragraph(sentences(grouped, picked, *map(str, result.method))), *steps]
    else:
        blocks = [
            Paragraph(sentences(grouped, *map(str, result.method))),
            *_mixtures(result.robust, result.settings["k"]),
            Heading("What the paper’s rule would have chosen"),
            Paragraph(_papers_choice(result)),
            Details("The paper’s rule, in four steps", steps),
        ]
    methods = [_METHODS[name] for name in candidates["algorithm"].unique(maintain_order=True)]
    table = _candidates(candidates, robust=result.robust is not None)
    blocks += [
        Details("All the candidates", [table, Terms(list(_CHECKS.values()))]),
        Details("What the methods do", [Terms(methods)]),
    ]
    yield Section("selection", f"How the {result.noun}s were chosen", Place.METHOD, blocks)


def _mixtures(robust: RobustStages, asked: list[int]) -> Iterator[Block]:
    fits = robust.fits
    yield Paragraph(
        "The candidates, with a few random groupings, were starting points for mixtures. A mixture "
        "describes each group by a centre and a shape, and has a thin background that takes the "
        "stray runs. Several shapes were tried. Each mixture was scored on how well it describes "
        "the runs, less a penalty for being complicated, and the best score won."
    )
    groups: list[Cell] = [
        Strong(f"{k} (chosen)") if chosen else str(k) if k in asked else f"{k} (not asked for)"
        for k, chosen in fits.select("k", "selected").iter_rows()
    ]
    shapes = [
        shape + (", with heavy tails" if heavy else "")
        for shape, heavy in fits.select("shape", "heavy_tails").iter_rows()
    ]
    columns = [
        Column("Groups", groups),
        number_column("Fit", fits["score"] - fits.filter("selected")["score"][0], 1),
        number_column("Strays", fits["strays"]),
        number_column("Smallest group", fits["smallest"]),
        Column("The groups are", shapes),
    ]
    note = sentences(
        "Fit is that score, counted from the chosen mixture’s. Higher is better.",
        f"A group needs {FEWEST_RUNS} runs, and a mixture that sets many runs apart wins only if "
        "all do.",
        "Heavy tails allow a group some far-flung runs." if fits["heavy_tails"].any() else "",
    )
    yield Table("The best mixture for each number of groups", columns, note)


def _papers_choice(result: ProfilesResult) -> str:
    winner = _name(*result.candidates.select("algorithm", "k").row(result.paper.index))
    sizes = result.paper_sizes
    tiny = sum(size < FEWEST_RUNS for size in sizes)
    return sentences(
        f"With --selection paper, {_PAPER} would have picked {winner}, of "
        f"{listed((f'{size:,}' for size in sizes), most=20)} runs.",
        f"That makes {counted(tiny, 'group')} of only one or two runs, which are more likely "
        "strays than a kind of run."
        if tiny
        else "",
    )


def _name(algorithm: str, k: int) -> str:
    return f"{_METHODS[algorithm][0]} with {k} groups"


def _rankings(paper: PaperChoice) -> Iterator[Block]:
    yield Heading("Step 1. Rank the candidates")
    yield Paragraph(
        "Checks of quality ask whether the groups are tight and well apart. Checks of stability "
        f"ask whether they survive the removal of a measure. Here are the top {paper.top} on each "
        "check. Those in bold pass the next step."
    )
    finalists = set(paper.intersection.iter_rows())
    cards = []
    for ranking in paper.rankings.partition_by("measure", maintain_order=True):
        title, meaning = _CHECKS[ranking["measure"][0]]
        names: list[Cell] = [
            Strong(_name(*candidate)) if candidate in finalists else _name(*candidate)
            for candidate in ranking.select("algorithm", "k").iter_rows()
        ]
        columns = [
            Column("Candidate", names),
            number_column(title, ranking["value"], _fine(ranking)),
        ]
        table = Table("", columns, meaning)
        cards.append(Card(title, f"A check of {ranking['family'][0]}", [table]))
    yield Cards(cards)


def _fine(ranking: pl.DataFrame) -> int:
    """Enough decimals to tell near rivals apart, without showing rounding noise."""
    return min(decimals_for(ranking["value"]), decimals_for(ranking["value"].head(1)) + 2)


def _intersection(paper: PaperChoice) -> Iterator[Block]:
    names = listed((_name(*row) for row in paper.intersection.iter_rows()), most=30)
    yield Heading("Step 2. Keep those that are both good and stable")
    if paper.rankings["family"].n_unique() > 1:
        yield Paragraph(f"In a list of quality and also in a list of stability: {names}.")
    else:
        yield Paragraph(f"Stability could not be checked, so quality alone counts: {names}.")


def _variances(paper: PaperChoice) -> Iterator[Block]:
    yield Heading("Step 3. Find the check that tells the candidates apart")
    yield Paragraph(
        "Each check is put on a scale from 0 to 1. The one whose values vary most over the "
        f"candidates, with the largest variance, decides. Here that is {_CHECKS[paper.measure][0]}."
    )
    checks: list[Cell] = [
        Strong(_CHECKS[name][0]) if name == paper.measure else _CHECKS[name][0]
        for name in paper.variances["measure"]
    ]
    variances = number_column("Variance", paper.variances["variance"], 4)
    yield Table("", [Column("Check", checks), variances])


def _winner(paper: PaperChoice, candidates: pl.DataFrame) -> Iterator[Block]:
    winner = candidates.row(paper.index, named=True)
    value = winner[paper.measure]
    score = "" if value is None else f" ({number(value, decimals_for([value]) + 1)})"
    yield Heading("Step 4. Take the best on that check")
    yield Paragraph(
        f"Of the candidates kept in step 2, {_name(winner['algorithm'], winner['k'])} does best on "
        f"{_CHECKS[paper.measure][0]}{score}. The rule always names a winner, even where the runs "
        "form no real groups."
    )


def _candidates(candidates: pl.DataFrame, *, robust: bool) -> Table:
    mark = "closest" if robust else "chosen"
    methods: list[Cell] = [
        Strong(f"{_METHODS[name][0]} ({mark})") if chosen else _METHODS[name][0]
        for name, chosen in candidates.select("algorithm", "selected").iter_rows()
    ]
    columns = [
        Column("Method", methods),
        number_column("Groups", candidates["k"]),
        *(number_column(title, candidates[name]) for name, (title, _) in _CHECKS.items()),
    ]
    gaps = any(candidates[name].has_nulls() for name in _CHECKS)
    note = sentences(
        "The closest candidate is the one most like the final groups." if robust else "",
        "A dash means that the check could not be made for that candidate." if gaps else "",
    )
    return Table("Candidates", columns, note, sortable=True)
