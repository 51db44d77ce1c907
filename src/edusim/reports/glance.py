"""A run's headline measures, for a terminal."""

import pandas as pd

from edusim.core.errors import printable
from edusim.reports.text import aligned, side_by_side
from edusim.study.record import RunRecord
from edusim.study.scenario import settings_text

_MOST_CELLS = 40


def cells_by_heading(run: RunRecord) -> dict[str, list[int]]:
    """The cells that have rows. What-ifs stand apart, under a heading of their own."""
    what_ifs = set(run.what_ifs())
    warning = f"What if {run.scenario.what_if} were not 0? The data cannot tell."
    parts: dict[str, list[int]] = {"": [], warning: []}
    for cell in run.ledger.cells():
        parts[warning if cell in what_ifs else ""].append(cell)
    return {heading: cells for heading, cells in parts.items() if cells}


def at_a_glance(run: RunRecord) -> str:
    """The headline measures, in 80 columns while labels are of ordinary length."""
    table = side_by_side(run.measured, run.headline)
    table["method"] = _with_estimands(run, table["method"], table.pop("estimand"))
    used = table.pop("used")
    failed = table.pop("failed")
    footer = "± is the Monte Carlo standard error."
    if used.nunique() == failed.nunique() == 1:
        footer += f" Replicates in each row: {used.iloc[0]} used, {failed.iloc[0]} failed."
    else:
        table["used/failed"] = used.astype(str) + "/" + failed.astype(str)
    header, *rows = aligned(table.map(lambda text: text.replace(" ± ", " ±")), ["method"])
    by_cell = pd.Series(rows, table.index).groupby(level=0)

    lines = [run.scenario.title, ""] if run.scenario.title else []
    for heading, cells in cells_by_heading(run).items():
        lines += [heading, header] if heading else [header]
        for cell in cells[:_MOST_CELLS]:
            if settings := run.settings_of(cell):
                lines.append(f"-- {settings_text(settings)}")
            lines += list(by_cell.get_group(cell))
        if len(cells) > _MOST_CELLS:
            lines.append(f"-- and {len(cells) - _MOST_CELLS} more cells: see the report")
        lines.append("")
    return printable("\n".join([*lines, *run.task.glance(run), footer]))


def _with_estimands(run: RunRecord, methods: pd.Series, estimands: pd.Series) -> list[str]:
    """Where all estimands answer one question, the usual one goes unsaid."""
    named = estimands[estimands != ""]
    unsaid = {""}
    if len(set(map(run.task.topic, named))) == 1:
        unsaid.add(named.mode()[0])
    return [
        method if estimand in unsaid else f"{method} ({estimand})"
        for method, estimand in zip(methods, estimands, strict=True)
    ]
