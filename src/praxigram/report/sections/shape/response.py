"""What the group does when its driver is near, and when it is far."""

from collections.abc import Iterator

from praxigram.report.blocks import Column, Paragraph, Place, Section, Table
from praxigram.report.formatting import sentences
from praxigram.shapes import ShapeResult
from praxigram.wording import counted, figure


def sections(result: ShapeResult) -> Iterator[Section]:
    """The group's speed and area at each distance, if it has a driver."""
    if result.response is None:
        return
    bands, interval = result.response.bands, result.response.interval
    ranges = bands.select("distance_from", "distance_to").iter_rows()
    titles = {"speed": "Speed", "speed_away": "Speed away", "area": "Area"}
    columns = [
        Column("Driver’s distance", [f"{figure(low)} to {figure(high)}" for low, high in ranges]),
        *(Column(title, list(map(figure, bands[name])), True) for name, title in titles.items()),
    ]
    introduction = (
        "The frames are split into thirds by the driver’s distance from the group’s centre, and "
        "each row gives the means of one third. Speed away is the part of the speed that leads "
        "straight away from the driver."
    )
    clusters = counted(result.response.clusters, result.response.cluster_unit)
    note = sentences(
        f"In the first row, speed away has a 95% interval of {figure(interval[0])} to "
        f"{figure(interval[1])}, from leaving out each of the {clusters} in turn."
        if interval
        else "The tracks hold too few independent moments for an interval.",
        "This table does not show who leads: a driver that follows the group gives the same "
        "figures as one that pushes it.",
    )
    blocks = (Paragraph(introduction), Table("", columns, note))
    yield Section("shape-response", "How the group responds", Place.RESULTS, blocks)
