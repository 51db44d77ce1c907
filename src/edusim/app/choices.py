"""What the app offers to choose from."""

from typing import Any

from edusim.commands.sample import sample
from edusim.core.sources import Content
from edusim.tables.join import join as joined
from edusim.tables.numbers import FLAGS, NO_MARK
from edusim.tables.reading import read_table
from edusim.tables.table import label_key


def choices(file: Any, join: Any = None) -> dict[str, list[str]]:
    """Each column's title and, if it has few, its values: those that mean yes come first."""
    table = read_table(file, [])
    table = table if join is None else joined(table, read_table(join, []), None)
    found = {}
    for title in (title for title in table.header if title and table.header.count(title) == 1):
        values = set(filter(None, table.labels(title)))
        ranked = sorted(
            values, key=lambda v: (-FLAGS.get(label_key(v), 0.5), v.casefold() in NO_MARK, v)
        )
        found[title] = ranked if len(values) <= 6 else []
    return found


def example() -> tuple[Content, dict[str, Any]]:
    """A class whose workshop adds about 4.5 points, and which stronger students chose."""
    world = {"kind": "course", "grades": 2, "points": {}, "selection": {"on": "prior"}}
    names = {"prior_1": "algebra", "prior_2": "calculus", "treated": "workshop"}
    rows = sample({"world": world}).drop(columns="replicate").rename(columns=names)
    columns = {"outcome": "exam", "group": "workshop", "prior": ["algebra", "calculus"]}
    return Content("the example", rows.to_csv(index=False).encode()), columns
