"""The order and the times of a log's rows, from a column of numbers, durations or dates."""

import pandas as pd

from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.tables.table import Table

_ZONE = r" ([A-Z]{3,4})$"
_LEADING_DAY_OR_MONTH = r"(?:^| (?=\d\d?(?:/|[.-]\d\d?[.-]\d{4})))(\d\d?)[./-]\d"
"""A date's first number. A weekday or a time may stand before it."""
_TICKS_A_SECOND = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_UNIX_SECONDS = (6e8, 4e9)
"""From 1989 to 2096. No number lies in these years under two units."""
_SPREADSHEET_DAYS = (36_526, 55_000)
"""From 2000 to 2050."""


def times_of(table: Table, name: str, dates: str | None) -> pd.DataFrame:
    """Each row's rank in `time`, and its `days` since the first, unless the column only counts."""
    moments = _numbers(table, name) if table.is_numeric(name) else _dates(table, name, dates)
    table.refuse(name, moments.isna(), "is not a number or a date")
    cells = pd.Series(table.cells(name))
    # As floats, neighbouring 64-bit numbers would tie.
    exact = cells.map(int) if cells.str.fullmatch(r"[0-9]{16,19}").all() else moments
    times = pd.DataFrame({"time": exact.rank(method="dense")})
    if pd.api.types.is_numeric_dtype(moments):
        return times
    return times.assign(days=(moments - moments.min()) / pd.Timedelta(days=1))


def _numbers(table: Table, name: str) -> pd.Series:
    """Unix times and a spreadsheet's days as dates, and other numbers as they are."""
    numbers = pd.Series(table.numbers(name))
    # Whole numbers of this size could be a count.
    if numbers.between(*_SPREADSHEET_DAYS).all() and (numbers % 1).any():
        table.note(f"Read '{name}' as a spreadsheet's dates.")
        return pd.to_timedelta(numbers, unit="D")
    for unit, ticks in _TICKS_A_SECOND.items():
        seconds = numbers / ticks
        if seconds.between(*_UNIX_SECONDS).all():
            moments = pd.to_datetime(seconds, unit="s")
            table.note(f"Read '{name}' as Unix time in {unit}, from {moments.min():%Y-%m-%d}.")
            return moments
    return numbers


def _dates(table: Table, name: str, dates: str | None) -> pd.Series:
    cells = pd.Series(table.cells(name))
    if cells.str.contains(" days ").all():
        return pd.to_timedelta(cells, errors="coerce")
    if cells.str.extract(_ZONE)[0].nunique(dropna=False) == 1:  # one zone changes no order
        cells = cells.str.replace(_ZONE, "", regex=True)
    iso = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if iso.notna().all():
        return iso
    return _local_dates(cells, f"{table.source}: '{name}'", dates)


def _local_dates(cells: pd.Series, place: str, dates: str | None) -> pd.Series:
    """Dates with the day or the month first. If both fit and give other gaps, the user must say."""
    leading = pd.to_numeric(cells.str.extract(_LEADING_DAY_OR_MONTH)[0])
    ways = [dates] if dates else ["day-first", "month-first"]
    fitting = []
    for way in ways:
        day_first = way == "day-first" and bool(leading.notna().any())
        read = pd.to_datetime(cells, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        if read.isna().any():
            return read
        # The parser swaps day and month where it must. A reading that needs that is wrong.
        if (leading.isna() | (leading == (read.dt.day if day_first else read.dt.month))).all():
            fitting.append(read)
    if not fitting:
        fault = f"has dates that are not {dates}" if dates else f"mixes {' and '.join(ways)} dates"
        raise InputError(f"{place} {fault}.")
    # Taken for 23 March, 23-03-14 and 23-03-17 would lie three years apart.
    has_many_years = fitting[0].dt.year.nunique() > leading.nunique() > 0
    if has_many_years and not dates and not cells.str.contains(r"\d{4}").any():
        raise InputError(
            f"{place} may have the year first, as in {cells.iloc[-1]}. Write years in four digits."
        )
    if (fitting[0] - fitting[-1]).nunique() > 1:
        raise InputError(
            f"{place} could have the day or the month first, as in {cells.iloc[-1]}. Say which "
            f"with {option('dates', 'day-first')} or {option('dates', 'month-first')}.",
            "question",
            dates=ways,
        )
    return fitting[0]
