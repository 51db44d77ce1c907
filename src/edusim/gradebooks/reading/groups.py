"""The column that says who was treated."""

import re
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import InputError, listing, unknown
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.priors import Labels
from edusim.tables.categories import coded
from edusim.tables.doubts.suspects import CODES
from edusim.tables.identity import personal
from edusim.tables.numbers import NO_MARK, TOOK_NO_PART, any_number
from edusim.tables.table import Table, flag_key

_MEANINGS = {"1": "yes", "y": "yes", "true": "yes", "0": "no", "n": "no", "false": "no"}
_UNTREATED = re.compile(r"\b(control|comparison|placebo|usual|wait|un|no)", re.I)
_MOST_VALUES_SHOWN = 6
"""More values than this are likely names or marks, and so are not printed."""
_LARGEST_GROUP_NUMBER = 9
_MOST_GROUPS = 12


class Groups(NamedTuple):
    """The groups, over every row of a table."""

    treated: Flags
    """Who is in any group but the control."""
    grouped: Flags
    """Who is in a group at all."""
    names: tuple[str, ...]
    """Each treated group's, then the control group's."""
    arm: Codes | None = None
    """With three or more groups, each student's own. Arm 0 is the control."""
    arm_names: tuple[str, ...] = ()
    """The value of each arm, as the file has it."""


def read_groups(table: Table, columns: AllColumns) -> Groups:
    """Read the column of groups. Without one, everyone takes part and nobody is treated."""
    if not columns.group:
        nobody = np.zeros(table.size, bool)
        return Groups(treated=nobody, grouped=~nobody, names=())
    codes, values = coded(_group_labels(table, columns.group, columns.treated))
    place = f"{table.source}, column '{columns.group}'"
    most = 2 if columns.control is None else _MOST_GROUPS
    _require_groups(table, columns.group, values, most, place)
    are_both_named = columns.control is not None and columns.treated is not None
    for value in filter(_is_code, values):
        if not (are_both_named or table.is_as_is(columns.group, value)):
            doubt = f"{place}: {value} looks like a code for an unknown group."
            raise table.missing_or_real(columns.group, value, doubt)
    order = _control_first(values, table.named_values(columns.group), columns, place)
    arm = np.select([codes == code for code in order], list(range(len(order))), -1)
    control, *others = (f"{table.title(columns.group)} = {values[code]}" for code in order)
    groups = Groups(treated=arm > 0, grouped=arm >= 0, names=(*others, control))
    if len(order) == 2:
        return groups
    return groups._replace(arm=arm, arm_names=tuple(values[code] for code in order))


def _control_first(
    values: list[str], named: dict[str, str], columns: AllColumns, place: str
) -> list[int]:
    """The codes of the control, and of the groups that are compared with it."""
    meanings = [_meaning(value) for value in values]

    def code_of(role: str, given: str) -> int:
        # A group of Stata or SPSS may be given by its label or by its number.
        if flag_key(given) not in map(flag_key, named.values()):
            given = named.get(flag_key(given), given)
        if _meaning(given) not in meanings:
            raise InputError(f"{place}: {unknown(f'{option(role)} value', given, values)}")
        return meanings.index(_meaning(given))

    if columns.control is None:
        treated = code_of("treated", columns.treated or _evidently_treated(values, named, place))
        return [1 - treated, treated]
    control = code_of("control", columns.control)
    if columns.treated is None:
        return [control, *(code for code in range(len(values)) if code != control)]
    treated = code_of("treated", columns.treated)
    if control == treated:
        raise InputError(f"{place}: {option('treated')} and {option('control')} are one group.")
    return [control, treated]


def _evidently_treated(values: list[str], named: dict[str, str], place: str) -> str:
    """Of two values, the 1 beside a 0, unless their labels leave a doubt, or else the only yes."""
    zero, one = named.get("0", "0"), named.get("1", "1")
    is_in_doubt = _UNTREATED.search(one) or _meaning(zero) == "yes"
    if {zero, one} == set(values) and not is_in_doubt:
        return one
    meanings = [_meaning(value) for value in values]
    # Groups called 1 and 2, or X and Y, are not a yes and a no.
    are_mere_names = any(each.isdigit() or len(each) == 1 for each in meanings)
    if meanings.count("yes") != 1 or are_mere_names:
        raise InputError(
            f"{place}: say whether '{values[0]}' or '{values[1]}' is treated, with "
            f"{option('treated')}.",
            "question",
            treated=values,
        )
    return values[meanings.index("yes")]


def _meaning(label: str) -> str:
    """The same text for all the ways to write one value."""
    key = flag_key(label)
    return _MEANINGS.get(key, key)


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


def _require_groups(table: Table, name: str, values: list[str], most: int, place: str) -> None:
    fault = f"{place}: a group column needs two values, but this has {len(values)}"
    title = table.title(name)
    if len(values) < 2:
        reply = f"{title}=words"
        raise InputError(
            f"{fault}. One group is empty. If blank means untreated, name the other with "
            f"{option('treated')}. If a word such as NA or - is a group, say so with "
            f"{option('as_is', reply)}.",
            "question",
            treated=values,
            as_is=[reply],
        )
    is_personal = len(values) > 2 and title in personal(table)
    if (
        len(values) > max(most, _MOST_VALUES_SHOWN)
        and table.holds_numbers(name)
        and not is_personal
    ):
        if_groups = f" If they are groups, choose one with {option('control')}."
        raise InputError(
            f"{place} has {len(values)} different numbers, so it looks like an amount, such as "
            "minutes attended, and not like two groups. To ask what more of it does, use "
            f"{option('activity')} and {option('design', 'dose')}."
            + if_groups
            * (len(values) <= _MOST_GROUPS),
            "question",
            activity=[title],
        )
    if len(values) > _MOST_GROUPS or is_personal:
        raise InputError(f"{fault}. With {option('control')}, it may have up to {_MOST_GROUPS}.")
    if len(values) > most:
        shown = "" if len(values) > _MOST_VALUES_SHOWN else f" ({listing(values)})"
        raise InputError(
            f"{fault}{shown}. To compare each with one of them, name that one with "
            f"{option('control')}. If one means unknown, say so with {option('missing_code')}.",
            "question",
            control=values if shown else [],
            missing_code=[],
        )


def _is_code(value: str) -> bool:
    number = any_number(value) or 0
    return number in CODES and abs(number) > _LARGEST_GROUP_NUMBER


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
