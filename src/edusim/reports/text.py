"""Tables as text: for a terminal, a page or a CSV file."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from rich.cells import cell_len

from edusim.core.errors import printable
from edusim.drills.regret import Robustness, default_robustness
from edusim.effects.estimate import TARGETS
from edusim.study.record import RunRecord
from edusim.study.scenario import label

_MOST_CELLS = 40
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(table: pd.DataFrame) -> str:
    """Full precision. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_inert)
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return "'" * bool(_FORMULA.match(cell)) + printable(cell)


def with_error(value: float, mcse: float) -> str:
    """A figure and its MCSE, to three decimals or as many more as the MCSE needs."""
    if math.isnan(value):
        return "–"
    decimals = max(3, -math.floor(math.log10(mcse))) if mcse > 1e-9 else 3
    return f"{value:z.{decimals}f} ± " + ("?" if math.isnan(mcse) else f"{mcse:.{decimals}f}")


def cell_text(value: Any) -> str:
    if not isinstance(value, float):
        return printable(str(value))
    if math.isnan(value):
        return "–"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:z.4g}"


def setting_text(settings: Mapping[Any, Any]) -> str:
    return ", ".join(
        str(label(value)) if key == "world" else f"{key} = {value}"
        for key, value in settings.items()
    )


def aligned(table: pd.DataFrame, left: Sequence[str] | None = None) -> list[str]:
    """A header line and one line a row. Text is set left, and all else right."""
    left = list(table.select_dtypes(exclude="number")) if left is None else left
    columns = []
    for name in table:
        cells = [printable(str(name)), *map(cell_text, table[name])]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        pairs = zip(cells, gaps, strict=True) if name in left else zip(gaps, cells, strict=True)
        columns.append(["".join(pair) for pair in pairs])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def side_by_side(summary: pd.DataFrame, measures: Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each cell, method and estimand, and a column of `value ± mcse` for each measure.

    The summary's index tells cells apart, and is kept.
    """
    keys = [name for name in ("method", "versus", "estimand") if name in summary]
    counts = [name for name in ("used", "failed") if name in summary]
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for cell, line in zip(summary.index, summary.to_dict("records"), strict=True):
        row = rows.setdefault((cell, *map(line.get, keys)), {k: line[k] for k in keys + counts})
        row[line["measure"]] = with_error(line["value"], line["mcse"])
    shown = list(measures or summary["measure"].unique())
    return pd.DataFrame(list(rows.values()), [key[0] for key in rows], keys + shown + counts)


def regret_table(robust: Robustness, most: int = 12) -> pd.DataFrame:
    """Regrets in per cent, with the worst case first."""
    columns = ["worst", *robust.regret.columns[:-1][:most]]
    texts = {
        name: [
            f"{100 * value:.1f} ±{100 * mcse:.1f}"
            for value, mcse in zip(robust.regret[name], robust.mcse[name], strict=True)
        ]
        for name in columns
    }
    return pd.DataFrame({"method": robust.regret.index, **texts})


def sections(run: RunRecord) -> dict[str, list[int]]:
    """The cells that have rows, under their headings: what-ifs stand apart."""
    what_ifs, cells = set(run.what_ifs()), run.ledger.cells()
    parts = {
        "": [cell for cell in cells if cell not in what_ifs],
        f"What if {run.scenario.what_if} were not 0? The data cannot tell.": [
            cell for cell in cells if cell in what_ifs
        ],
    }
    return {heading: chosen for heading, chosen in parts.items() if chosen}


def cell_settings(run: RunRecord, cell: int) -> dict[str, Any]:
    return {key: run.cells[key][cell] for key in run.cells}


def at_a_glance(run: RunRecord) -> str:
    """The headline measures, in 80 columns while labels are of ordinary length."""
    table = side_by_side(run.measured, run.headline)
    estimands = table.pop("estimand")
    if len(set(estimands) - {""}) > 1:
        # Targets go unsaid where they are the usual one; named estimates never do.
        usual = estimands.mode()[0] if set(estimands) <= {"", *TARGETS} else ""
        table["method"] += [f" ({each})" * (each not in ("", usual)) for each in estimands]
    counts = table.pop("used").astype(str) + "/" + table.pop("failed").astype(str)
    if counts.nunique() == 1:
        footer = "Replicates in each row: {} used, {} failed.".format(*counts.iloc[0].split("/"))
    else:
        table["used/failed"], footer = counts, ""
    header, *lines = aligned(table.map(lambda text: text.replace(" ± ", " ±")), ["method"])
    by_cell = pd.Series(lines, table.index).groupby(level=0)

    text = [run.scenario.title, ""] if run.scenario.title else []
    for heading, cells in sections(run).items():
        text += [heading] * bool(heading) + [header]
        for cell in cells[:_MOST_CELLS]:
            settings = setting_text(cell_settings(run, cell))
            text += [f"-- {settings}"] * bool(settings) + list(by_cell.get_group(cell))
        text += [f"-- and {len(cells) - _MOST_CELLS} more cells: see the report"] * (
            len(cells) > _MOST_CELLS
        ) + [""]
    if robust := default_robustness(run):
        text += [
            f"Regret in {robust.measure}, in % of uniform's:",
            *aligned(regret_table(robust, 0), ["method"]),
            "",
        ]
    return printable("\n".join([*text, f"± is the Monte Carlo standard error. {footer}".strip()]))
