"""From a table with one row an item to the parameters a, b and c."""

import re

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.tables.reading import read_table

_TITLES = {
    "a": ("a", "a1", "discrimination", "dscrmn"),
    "b": ("b", "difficulty", "dffclt"),
    "c": ("c", "g", "guessing", "gussng"),
}
"""Besides the letters: mirt's titles, the words, and ltm's titles."""
_ANOTHER_MODEL = re.compile(r"a[2-9]|[bd][0-9]")


def read_items(source: object) -> tuple[dict[str, Floats], list[str]]:
    """The parameters that the table gives, and notes on how it was read."""
    table = read_table(source, [*_TITLES["a"], *_TITLES["b"], *_TITLES["c"], "d", "u"])
    if further := [title for title in table.header if _ANOTHER_MODEL.fullmatch(title.casefold())]:
        raise InputError(
            f"{table.source}: '{further[0]}' belongs to a model with several abilities or several "
            "marks. A drill's items have one ability, and are right or wrong."
        )
    used: dict[str, str] = {}
    for name, titles in _TITLES.items():
        present = [table.title(title) for title in titles if table.has(title)]
        if len(present) > 1 and present[0].casefold() != name:
            raise InputError(f"{table.source}: {listing(present)} all give {name}. Keep one.")
        if present:
            used[name] = present[0]
    given = {name: table.numbers(title) for name, title in used.items()}

    notes = []
    # Beside b, d is the upper asymptote. Without it, d is mirt's intercept in a1·θ + d.
    ceilings = ["u", "d"]
    if "b" not in used and table.has("d") and "a" in used:
        if not (given["a"] > 0).all():
            cell = table.cells(used["a"])[int((given["a"] > 0).argmin())]
            raise table.fault(used["a"], cell, "is not a slope above 0")
        given["b"] = -table.numbers("d") / given["a"]
        used["b"] = table.title("d")
        ceilings = ["u"]
        notes.append(f"The items' d is read as an intercept, so that b = −d/{used['a']}.")
    elif "b" not in used:
        raise InputError(f"{table.source} needs a column b, or mirt's a1 and d.")
    for title in filter(table.has, ceilings):
        if (table.numbers(title) != 1).any():
            raise InputError(
                f"{table.source}: an upper asymptote {title} below 1 is not supported."
            )
        used[title] = table.title(title)
    if unused := [f"'{title}'" for title in table.header if title and title not in used.values()]:
        notes.append(f"Columns of the item table that are not used: {listing(unused)}.")
    return given, [*table.notes, *notes]
