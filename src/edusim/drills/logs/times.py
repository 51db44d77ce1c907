"""The order and the times of a log's rows, from a column of numbers, durations or dates."""

import pandas as pd

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.tables.table import Table

_ZONE = r" ([A-Z]{3,4})$"
_LEADING_DAY_OR_MONTH = r"^(\d\d?)[./-]\d"


def time_ranks(table: Table, name: str) -> Floats:
    """The rank of each row in a column. Every sound reading of it must give the same order."""
    readings = _readings(table, name)
    unread = readings[0].isna()
    if unread.any():
        raise table.fault(name, table.cells(name)[unread.argmax()], "is not a number or a date")
    first, *others = (each.rank(method="dense").to_numpy() for each in readings)
    if any((first != other).any() for other in others):
        raise InputError(
            f"{table.source}: '{name}' could have the day or the month first. Write 2024-03-01."
        )
    return first


def days_of(table: Table, name: str) -> Floats | None:
    """Each row's time in days, from dates or durations. Bare numbers have no known unit."""
    if table.is_numeric(name):
        return None
    spans = [(each - each.min()) / pd.Timedelta(days=1) for each in _readings(table, name)]
    # With day and month swapped, days in a row would lie months apart.
    return min(spans, key=lambda days: days.max()).to_numpy(float)


def _readings(table: Table, name: str) -> list[pd.Series]:
    if table.is_numeric(name):
        return [pd.Series(table.numbers(name))]
    cells = pd.Series(table.cells(name))
    if cells.str.contains(" days ").all():
        return [pd.to_timedelta(cells, errors="coerce")]
    if cells.str.extract(_ZONE)[0].nunique(dropna=False) == 1:  # one zone changes no order
        cells = cells.str.replace(_ZONE, "", regex=True)
    iso = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if iso.notna().all():
        return [iso]
    return _local_dates(cells, f"{table.source}: '{name}'")


def _local_dates(cells: pd.Series, place: str) -> list[pd.Series]:
    """Dates with the day first, with the month first, or both ways if both fit."""
    day_first = pd.to_datetime(cells, format="mixed", dayfirst=True, errors="coerce", utc=True)
    month_first = pd.to_datetime(cells, format="mixed", dayfirst=False, errors="coerce", utc=True)
    # The parser swaps day and month where it must. A reading that needs that is wrong.
    leading = pd.to_numeric(cells.str.extract(_LEADING_DAY_OR_MONTH)[0])
    fitting = []
    if (leading.isna() | (leading == day_first.dt.day)).all():
        fitting.append(day_first)
    if (leading.isna() | (leading == month_first.dt.month)).all():
        fitting.append(month_first)
    if not fitting and day_first.notna().all():
        raise InputError(f"{place} mixes day-first and month-first dates.")
    return fitting or [day_first]
