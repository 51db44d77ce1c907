"""What the app offers to choose from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from edusim.commands.sample import sample
from edusim.core.errors import InputError
from edusim.core.sources import Content
from edusim.core.specs import validated
from edusim.tables.formats.workbook import is_workbook, read_sheets
from edusim.tables.join import join
from edusim.tables.options import FileOptions
from edusim.tables.reading import read_table
from edusim.tables.table import Table
from edusim.tables.titles import numbered

Setting = str | tuple[str, ...] | Content | None
"""What one control holds."""
Chosen = dict[str, Setting]
"""What the controls hold, by option. Empty ones are left out."""
EXAMPLE = "a simulated example, with no real students"
"""What the example's file is called."""
NEEDED_TO_READ = ("file", "join", "sheet", "join_on", "as_is", "keep_row", "drop_row")
"""The options on which the offer depends."""
_MOST_VALUES = 12


@dataclass
class Offer:
    """What could be read of the files, and what stopped the reading."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    """Each column's title and, if it has few, its values."""
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    """The one that was read, of several. Unless it was chosen, an analysis may still ask."""
    error: InputError | None = None


def reading(chosen: Mapping[str, Any]) -> Iterator[Offer]:
    """The job of reading the files. If the join fails, the gradebook's columns still stand."""
    offer = Offer()
    gradebook = chosen["file"]
    further = chosen.get("join")
    try:
        said = {key: chosen[key] for key in FileOptions.model_fields if key in chosen}
        options = validated(FileOptions, said)
        if is_workbook(gradebook):
            offer.sheets = [sheet.name for sheet in read_sheets(gradebook)]
        table = _told_apart(read_table(gradebook, [], options))
        offer.columns = _columns(table)
        offer.sheet = table.source.removeprefix(gradebook.name).removeprefix(", sheet ")
        if further:
            other = _told_apart(read_table(further, [], options, is_main=False))
            offer.columns = _columns(join(table, other, chosen.get("join_on")))
    except InputError as error:
        offer.error = error
    yield offer


def _told_apart(table: Table) -> Table:
    return replace(table, header=numbered(table.header))


def _columns(table: Table) -> dict[str, list[str]]:
    columns = {}
    for title in table.unique_titles:
        values = set(filter(None, table.labels(title)))
        columns[title] = sorted(values) if len(values) <= _MOST_VALUES else []
    return columns


def example() -> Chosen:
    """A class whose workshop adds about 4.5 points, and which stronger students chose."""
    world = {"kind": "course", "grades": 2, "points": {}, "selection": {"on": "prior"}}
    titles = {"prior_1": "algebra", "prior_2": "calculus", "treated": "workshop"}
    rows = sample({"world": world}).drop(columns="replicate").rename(columns=titles)
    return {
        "file": Content(EXAMPLE, rows.to_csv(index=False).encode()),
        "outcome": "exam",
        "group": "workshop",
        "prior": ("algebra", "calculus"),
    }
