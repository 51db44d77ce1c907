"""What the app offers to choose from."""

from edusim.commands.sample import sample
from edusim.core.sources import Content
from edusim.tables.join import join
from edusim.tables.numbers import FLAGS, NO_MARK
from edusim.tables.reading import read_table
from edusim.tables.table import label_key

Chosen = dict[str, str | list[str]]
"""The columns or the value in each control, by its option."""
_MOST_VALUES = 6
_NEITHER_YES_NOR_NO = 0.5


def choices(gradebook: Content, further: Content | None = None) -> dict[str, list[str]]:
    """Each column's title and, if it has few, its values. A `further` file is joined first."""
    table = read_table(gradebook, [])
    if further is not None:
        table = join(table, read_table(further, []), named=None)
    offered = {}
    for title in table.unique_titles:
        values = set(filter(None, table.labels(title)))
        offered[title] = sorted(values, key=_rank) if len(values) <= _MOST_VALUES else []
    return offered


def _rank(value: str) -> tuple[float, bool, str]:
    """A yes comes first and a no last. Between them, words for no mark come after the others."""
    yes = FLAGS.get(label_key(value), _NEITHER_YES_NOR_NO)
    return -yes, value.casefold() in NO_MARK, value


def example() -> tuple[Content, Chosen]:
    """A class whose workshop adds about 4.5 points, and which stronger students chose."""
    world = {"kind": "course", "grades": 2, "points": {}, "selection": {"on": "prior"}}
    titles = {"prior_1": "algebra", "prior_2": "calculus", "treated": "workshop"}
    rows = sample({"world": world}).drop(columns="replicate").rename(columns=titles)
    chosen: Chosen = {"outcome": "exam", "group": "workshop", "prior": ["algebra", "calculus"]}
    return Content("the example", rows.to_csv(index=False).encode()), chosen
