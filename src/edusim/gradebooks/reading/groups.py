"""The columns that sort students into groups, sections and terms."""

from collections.abc import Sequence

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import InputError, listing, unknown
from edusim.gradebooks.reading.columns import AllColumns
from edusim.tables.identity import personal
from edusim.tables.numbers import NO_MARK, TOOK_NO_PART, any_number
from edusim.tables.suspects import CODES
from edusim.tables.table import Table, flag_key, label_key

_YES, _NO = {"1", "yes", "y", "true"}, {"0", "no", "n", "false"}


def read_groups(table: Table, columns: AllColumns) -> tuple[Flags, Flags, tuple[str, ...]]:
    """Who is treated, who is in a group at all, and the groups' names."""
    if not columns.group:
        return np.zeros(len(table.rows), bool), np.ones(len(table.rows), bool), ()
    group, values = codes(_group_labels(table, columns.group, columns.treated))
    _require_two_values(table, columns.group, values)
    place = f"{table.source}, column '{columns.group}'"
    keys = [_meaning(value) for value in values]
    if columns.treated is not None:
        chosen = [key == _meaning(columns.treated) for key in keys]
        if not any(chosen):
            raise InputError(f"{place}: {unknown('--treated value', columns.treated, values)}")
    else:
        chosen = [key == "yes" for key in keys]
        # Groups called 1 and 2, or X and Y, are not a yes and a no.
        if sum(chosen) != 1 or any(key.isdigit() or len(key) == 1 for key in keys):
            raise InputError(
                f"{place}: say whether '{values[0]}' or '{values[1]}' is treated, with --treated."
            )
    treated = chosen.index(True)
    names = tuple(f"{table.title(columns.group)} = {values[k]}" for k in (treated, 1 - treated))
    return group == treated, group >= 0, names


def _meaning(label: str) -> str:
    key = flag_key(label)
    return "yes" if key in _YES else "no" if key in _NO else key


def _group_labels(table: Table, name: str, treated: str | None) -> list[str | None]:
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


def _spelt_alike(labels: list[str | None]) -> list[str | None]:
    spelling: dict[str, str] = {}
    return [label and spelling.setdefault(_meaning(label), label) for label in labels]


def _require_two_values(table: Table, name: str, values: list[str]) -> None:
    place = f"{table.source}, column '{name}'"
    if len(values) < 2:
        raise InputError(
            f"{place}: a group column needs two values, but this has {len(values)}. One group is "
            "empty. If blank means untreated, name the other with --treated. If a word such as NA "
            "or - is a group, say so with --as-is."
        )
    if len(values) > 2:
        # Many values are more likely names or marks than groups, so they are not printed.
        is_private = len(values) > 6 or table.title(name) in personal(table)
        shown = "" if is_private else f" ({listing(values)})"
        raise InputError(
            f"{place}: a group column needs two values, but this has {len(values)}{shown}. If one "
            "means unknown, say so with --missing-code."
        )
    for value in values:
        number = any_number(value)
        if number in CODES and abs(number or 0) > 9 and not table.is_as_is(name):
            raise InputError(
                f"{place}: {value} looks like a code for an unknown group. Say so with "
                f"--missing-code={value}, or that it is a group with --as-is."
            )


def require_every_row(table: Table, name: str) -> None:
    """Refuse a column that is filled in only at the top of each block."""
    cells = table.cells(name)
    filled = np.array(cells) != ""
    if (
        filled[0]
        and len(set(cells)) > 2
        and filled.mean() <= 0.5
        and np.sum(filled[1:] & filled[:-1]) <= filled.sum() / 3
    ):
        raise InputError(
            f"{table.source}: '{name}' is empty in {np.sum(~filled)} of {len(cells)} rows. If a "
            "value stands for the rows below it, as in merged cells, write it in each."
        )


def codes(labels: Sequence[str | None]) -> tuple[Codes, list[str]]:
    """A number for each label, −1 where it is missing, and the labels in that order."""
    levels = sorted({label for label in labels if label is not None}, key=label_key)
    code: dict[str | None, int] = {level: k for k, level in enumerate(levels)}
    return np.array([code.get(label, -1) for label in labels], np.intp), levels
