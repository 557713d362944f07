"""How the profiles were chosen, stage by stage."""

from collections.abc import Iterator

import polars as pl

from praxigram.numerics.mixture.fitting import FEWEST_POINTS
from praxigram.profiles import ProfilesResult
from praxigram.profiles.grouping import Mixtures
from praxigram.profiles.paper_rule import PaperChoice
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
from praxigram.report.sentences import AT_TERMINAL
from praxigram.wording import counted, listed

_PAPER = "the rule of Rodríguez-Fernández, Menéndez and Camacho"
_METHODS = {
    "kmeans": ("K-means", "Gathers runs around their averages."),
    "pam": ("PAM", "Partitioning around medoids: gathers runs around the most typical ones."),
    "som": ("SOM", "Self-organising map: pulls a chain of centres towards the runs."),
    "sota": ("SOTA", "Self-organising tree: keeps splitting the most varied group."),
    "agnes": ("AGNES", "Agglomerative nesting: keeps merging the two closest groups."),
}
_SHAPES = {"round": "round", "upright": "stretched along the measures", "tilted": "tilted"}
_FREEDOMS = {
    "own_sizes": "of unequal size",
    "own_shapes": "of unlike shapes",
    "heavy_tails": "long-tailed",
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
    """The stages of the selection and, if they were asked for, the paper's rule and candidates."""
    blocks: list[Block] = []
    if result.mixtures is not None:
        blocks += [
            Paragraph(sentences(*map(str, result.method))),
            *_mixtures(result.mixtures, result.settings["k"], result.profiles.height),
        ]
    if result.paper.wanted:
        blocks += _paper(result)
    title = (
        f"How the {result.noun}s were chosen" if result.profiles.height > 1 else "What was tried"
    )
    yield Section("selection", title, Place.METHOD, blocks)


def _paper(result: ProfilesResult) -> Iterator[Block]:
    candidates, paper = result.candidates, result.paper.choice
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
    if result.mixtures is None:
        picked = f"The winner was picked by {_PAPER}, in four steps."
        yield Paragraph(sentences(grouped, picked, *map(str, result.method)))
        yield from steps
    else:
        yield Heading("What the paper’s rule would have chosen")
        yield Paragraph(sentences(grouped, _papers_choice(result)))
        yield Details("The paper’s rule, in four steps", steps)
    methods = [_METHODS[name] for name in candidates["algorithm"].unique(maintain_order=True)]
    table = _candidates(candidates, robust=result.mixtures is not None)
    yield Details("All the candidates", [table, Terms(list(_CHECKS.values()))])
    yield Details("What the methods do", [Terms(methods)])


def _mixtures(mixtures: Mixtures, asked: list[int], profiles: int) -> Iterator[Block]:
    fits = mixtures.fits
    chosen = fits.row(by_predicate=pl.col("selected"), named=True)
    yield Paragraph(
        sentences(
            "A mixture describes each group by a centre and a shape, and has a thin background "
            "that takes the stray runs. Mixtures of many shapes were fitted from several starts. "
            "Each was scored on how well it describes the runs, less a penalty for being "
            "complicated and for groups that overlap.",
            f"Some of the winner’s {chosen['k']} groups were merged, which left {profiles}. Groups "
            "are one if they lie no further apart than the halves of one peak, or if they hold the "
            "same operators at different tasks." * (chosen["k"] > profiles),
        )
    )
    groups: list[Cell] = [
        Strong(f"{k} (chosen)")
        if k == chosen["k"]
        else f"{k}" + " (not asked for)" * (k not in asked)
        for k in fits["k"]
    ]
    shapes = [
        ", ".join(
            [
                _SHAPES[fit["shape"]],
                *(
                    words
                    for name, words in _FREEDOMS.items()
                    if fit[name] and (fit["k"] > 1 or name == "heavy_tails")
                ),
            ]
        )
        for fit in fits.iter_rows(named=True)
    ]
    columns = [
        Column("Groups", groups),
        number_column("Fit", fits["icl"] - chosen["icl"], 1),
        number_column("Fit, overlap aside", fits["bic"] - chosen["bic"], 1),
        number_column("Strays", fits["strays"]),
        number_column("Smallest group", fits["smallest"]),
        Column("The groups are", shapes),
    ]
    note = (
        "Fit is that score (ICL), counted from the chosen mixture’s, and higher is better. Among "
        "those within 5 of the best, the next column (BIC) decides. Several groups must also beat "
        f"one, and each needs {FEWEST_POINTS} runs. The search ends once more groups do not help."
    )
    yield Table("The best mixture for each number of groups", columns, note)


def _papers_choice(result: ProfilesResult) -> str:
    winner = _name(*result.candidates.select("algorithm", "k").row(result.paper.choice.index))
    if (sizes := result.paper.sizes) is None:
        return (
            f"Of these, {_PAPER} picks {winner}. They were made after gaps were filled or many "
            "measures were reduced, so --selection paper may differ."
        )
    whole = result.candidates["algorithm"].n_unique() == len(_METHODS)
    tiny = sum(size < FEWEST_POINTS for size in sizes)
    return sentences(
        f"{'With --selection paper' if AT_TERMINAL.get() and whole else 'Of these'}, "
        f"{_PAPER} would have picked {winner}, of "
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
