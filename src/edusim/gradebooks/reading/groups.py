"""The column that says who was treated."""

from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags
from edusim.core.errors import InputError, listing, unknown
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.priors import Labels
from edusim.tables.categories import coded
from edusim.tables.identity import personal
from edusim.tables.numbers import NO_MARK, TOOK_NO_PART, any_number
from edusim.tables.suspects import CODES
from edusim.tables.table import Table, flag_key

_YES = {"1", "yes", "y", "true"}
_NO = {"0", "no", "n", "false"}
_MOST_VALUES_SHOWN = 6
"""More values than this are likely names or marks, and so are not printed."""
_LARGEST_GROUP_NUMBER = 9


class Groups(NamedTuple):
    """The two groups, over every row of a table."""

    treated: Flags
    grouped: Flags
    """Who is in a group at all."""
    names: tuple[str, ...]
    """The treated group's, then the control group's."""


def read_groups(table: Table, columns: AllColumns) -> Groups:
    """Read the column of groups. Without one, everyone takes part and nobody is treated."""
    if not columns.group:
        nobody = np.zeros(len(table.rows), bool)
        return Groups(treated=nobody, grouped=~nobody, names=())
    codes, values = coded(_group_labels(table, columns.group, columns.treated))
    place = f"{table.source}, column '{columns.group}'"
    _require_two_values(table, columns.group, values, place)
    if not table.is_as_is(columns.group):
        _refuse_codes(values, place)
    treated = _treated_code(values, columns.treated, place)
    title = table.title(columns.group)
    names = (f"{title} = {values[treated]}", f"{title} = {values[1 - treated]}")
    return Groups(treated=codes == treated, grouped=codes >= 0, names=names)


def _treated_code(values: list[str], given: str | None, place: str) -> int:
    """Which of the two values is the treated group's."""
    meanings = [_meaning(value) for value in values]
    if given is not None:
        if _meaning(given) not in meanings:
            what = f"{option('treated')} value"
            raise InputError(f"{place}: {unknown(what, given, values)}")
        return meanings.index(_meaning(given))
    # Groups called 1 and 2, or X and Y, are not a yes and a no.
    are_mere_names = any(each.isdigit() or len(each) == 1 for each in meanings)
    if meanings.count("yes") != 1 or are_mere_names:
        raise InputError(
            f"{place}: say whether '{values[0]}' or '{values[1]}' is treated, with "
            f"{option('treated')}."
        )
    return meanings.index("yes")


def _meaning(label: str) -> str:
    """The same text for all the ways to write one value."""
    key = flag_key(label)
    if key in _YES:
        return "yes"
    if key in _NO:
        return "no"
    return key


def _group_labels(table: Table, name: str, treated: str | None) -> Labels:
    """Each student's group. A word for "unknown", such as n/a or excused, is never a group."""
    labels = _spelt_alike(table.labels(name, NO_MARK))
    groups = set(filter(None, labels))
    cells = table.cells(name)
    if len(groups) == 1:
        (only,) = groups
        is_tick = len(only) == 1 or _meaning(only) == "yes"
        with_absent = _spelt_alike(table.labels(name, NO_MARK - TOOK_NO_PART))
        # Beside a tick, a blank is the control. Beside "complete", it is "incomplete".
        if with_absent != labels and not (is_tick and "" in cells):
            labels = with_absent
        elif treated is not None:
            return [label if cell else "blank" for label, cell in zip(labels, cells, strict=True)]
    require_every_row(table, name)
    return labels


def _spelt_alike(labels: Labels) -> Labels:
    """Each label in the first spelling that its meaning had."""
    spelling: dict[str, str] = {}
    return [label and spelling.setdefault(_meaning(label), label) for label in labels]


def _require_two_values(table: Table, name: str, values: list[str], place: str) -> None:
    fault = f"{place}: a group column needs two values, but this has {len(values)}"
    if len(values) < 2:
        raise InputError(
            f"{fault}. One group is empty. If blank means untreated, name the other with "
            f"{option('treated')}. If a word such as NA or - is a group, say so with "
            f"{option('as_is')}."
        )
    if len(values) > 2:
        is_private = len(values) > _MOST_VALUES_SHOWN or table.title(name) in personal(table)
        shown = "" if is_private else f" ({listing(values)})"
        raise InputError(
            f"{fault}{shown}. If one means unknown, say so with {option('missing_code')}."
        )


def _refuse_codes(values: list[str], place: str) -> None:
    for value in values:
        number = any_number(value) or 0
        if number in CODES and abs(number) > _LARGEST_GROUP_NUMBER:
            raise InputError(
                f"{place}: {value} looks like a code for an unknown group. Say so with "
                f"{option('missing_code', value)}, or that it is a group with {option('as_is')}."
            )


def require_every_row(table: Table, name: str) -> None:
    """Refuse a column that is filled in only at the top of each block."""
    cells = table.cells(name)
    filled = np.array(cells) != ""
    has_several_values = len(set(cells) - {""}) > 1
    is_mostly_empty = filled.mean() <= 1 / 2
    neighbours = np.sum(filled[1:] & filled[:-1])
    values_stand_apart = neighbours <= filled.sum() / 3
    if filled[0] and has_several_values and is_mostly_empty and values_stand_apart:
        raise InputError(
            f"{table.source}: '{name}' is empty in {np.sum(~filled)} of {len(cells)} rows. If a "
            "value stands for the rows below it, as in merged cells, write it in each."
        )
