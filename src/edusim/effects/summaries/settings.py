"""Columns that hold a setting of a simulation, and so tell its cells apart."""

import re

import pandas as pd

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.tables.table import Table

_REPLICATE = re.compile(r"(rep|replicate|replication|dataset|sim)(no|id|num|number)?")
_YES_OR_NO = {"0", "1", "0.0", "1.0", "true", "false", ""}
_MOST_STRAYS = 0.1
"""Of a setting's values, at most this share occurs only once."""
_LOPSIDED = 3
"""A verdict has one answer over so many times as often as the other."""


def bare(title: str) -> str:
    """A `title` in small letters, without spaces or signs."""
    return re.sub(r"[\W_]", "", title.casefold())


def is_setting(cells: pd.Series, group: pd.Series) -> bool:
    """Whether a column's `cells` are fixed within each row's `group`, or take a few values."""
    is_fixed = cells.groupby(group).nunique().max() == 1
    has_replicates = group.value_counts().max() > 1
    return bool(is_fixed and has_replicates) or _repeats_like_a_setting(cells, group)


def refuse_mixed(table: Table, group: pd.Series, scored: Flags, cleared: set[str]) -> None:
    """Refuse a `table` in which some column sorts the rows of one `group` into kinds.

    Only the `scored` rows count, since a column in which only failed rows differ is no setting.
    The columns that are `cleared` are not suspected.
    """
    suspects: dict[str, int] = {}
    for title, column in zip(table.header, table.columns, strict=True):
        if title in cleared:
            continue
        cells = column.to_pandas()
        if not (cells[scored].groupby(group).nunique() > 1).any():
            continue
        if _repeats_a_replicate(title, cells, group) or _repeats_like_a_setting(cells, group):
            suspects[title] = cells.nunique()
    if not suspects:
        return
    # Replicates have the most values, and repeat only because of the other columns.
    title = min(suspects, key=lambda each: (_names_replicates(each), suspects[each]))
    raise InputError(
        f"{table.source}: one method's rows repeat {suspects[title]} values of '{title}', so the "
        f"file mixes cells or estimands. Keep them apart with {option('by', title)}, or with the "
        f"column that names them. If they are one cell, give {option('ignore', title)}."
    )


def _names_replicates(title: str) -> bool:
    return bool(_REPLICATE.fullmatch(bare(title)))


def _repeats_a_replicate(title: str, cells: pd.Series, group: pd.Series) -> bool:
    return _names_replicates(title) and bool(pd.concat([group, cells], axis=1).duplicated().any())


def _repeats_like_a_setting(cells: pd.Series, group: pd.Series) -> bool:
    """Whether some group has several values, which all recur. A measurement has stray values."""
    for _, own in cells.groupby(group):
        counts = own.value_counts()
        recurring = (counts > 1).sum()
        strays = len(counts) - recurring
        has_few_strays = strays <= max(1, _MOST_STRAYS * len(counts))
        if recurring >= 2 and has_few_strays and not _is_verdict(own):
            return True
    return False


def _is_verdict(cells: pd.Series) -> bool:
    """Whether cells say mostly yes and here and there no, or the reverse, as `covered` would."""
    counts = cells.value_counts()
    changes = (cells != cells.shift()).sum()
    return bool(
        set(cells.str.casefold()) <= _YES_OR_NO
        and counts.max() > _LOPSIDED * counts.min()
        and changes > counts.min()
    )
