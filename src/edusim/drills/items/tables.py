"""From a table with one row an item to the parameters a, b and c."""

import re
from itertools import chain

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.core.sources import Source
from edusim.drills.items.skills import Names
from edusim.tables.reading import read_table
from edusim.tables.table import Table

_TITLES = {
    "a": ("a", "a1", "discrimination", "dscrmn"),
    "b": ("b", "difficulty", "dffclt"),
    "c": ("c", "g", "guessing", "gussng"),
}
"""Besides the letters: mirt's titles, the words, and ltm's titles."""
_OTHER_TITLES = ("d", "u", "skill")
_ANOTHER_MODEL = re.compile(r"a[2-9]|[bd][0-9]")


def read_items(source: Source) -> tuple[dict[str, Floats], Names | None, list[str]]:
    """The parameters that the table gives, each item's skill if it has one, and notes."""
    table = read_table(source, chain(*_TITLES.values(), _OTHER_TITLES))
    _refuse_other_models(table)
    titles = _titles_of_parameters(table)
    given = {name: table.numbers(title) for name, title in titles.items()}

    # Beside b, d is the upper asymptote. Without it, d is mirt's intercept in a1·θ + d.
    if "b" in titles:
        asymptotes = ["u", "d"]
    elif "a" in titles and table.has("d"):
        asymptotes = ["u"]
        table.refuse(titles["a"], ~(given["a"] > 0), "is not a slope above 0")
        given["b"] = -table.numbers("d") / given["a"]
        table.note(f"The items' d is read as an intercept, so that b = −d/{titles['a']}.")
    else:
        raise InputError(f"{table.source} needs a column b, or mirt's a1 and d.")
    for name in filter(table.has, asymptotes):
        if (table.numbers(name) != 1).any():
            raise InputError(f"{table.source}: an upper asymptote {name} below 1 is not supported.")

    skill = _skills(table) if table.has("skill") else None
    used = {*titles.values(), *map(table.title, filter(table.has, _OTHER_TITLES))}
    if unused := [f"'{title}'" for title in table.header if title and title not in used]:
        table.note(f"Columns of the item table that are not used: {listing(unused)}.")
    return given, skill, table.notes


def _skills(table: Table) -> Names:
    labels = table.labels("skill")
    table.refuse("skill", [label is None for label in labels], "names no skill")
    names = np.array(labels, str)
    are_numbers = all(re.fullmatch(r"[0-9]{1,9}(\.0*)?", name) for name in names)
    return names.astype(float).astype(int) if are_numbers else names


def _refuse_other_models(table: Table) -> None:
    if further := [title for title in table.header if _ANOTHER_MODEL.fullmatch(title.casefold())]:
        raise InputError(
            f"{table.source}: '{further[0]}' belongs to a model with several abilities or several "
            "marks. A drill's items have one ability, and are right or wrong."
        )


def _titles_of_parameters(table: Table) -> dict[str, str]:
    """The column of each parameter that the table has. Its own letter wins over other titles."""
    found = {}
    for name, titles in _TITLES.items():
        present = [table.title(title) for title in titles if table.has(title)]
        if len(present) > 1 and present[0].casefold() != name:
            raise InputError(f"{table.source}: {listing(present)} all give {name}. Keep one.")
        if present:
            found[name] = present[0]
    return found
