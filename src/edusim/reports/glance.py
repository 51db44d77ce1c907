"""A run's findings and headline measures, for a terminal."""

import textwrap

import pandas as pd

from edusim.core.errors import printable
from edusim.reports.evidence import IN_VIEW, Evidence
from edusim.reports.text import MARK, aligned, side_by_side
from edusim.study.record import RunRecord

_MOST_CELLS = 40
_WIDTH = 80
_MOST_LETTERS = 160


def cells_by_heading(run: RunRecord) -> dict[str, list[int]]:
    """The cells that have rows. What-ifs stand apart, under a heading of their own."""
    what_ifs = set(run.what_ifs())
    warning = (
        f"What-ifs on {run.scenario.label(run.scenario.what_if)}, which the data cannot rule out"
    )
    parts: dict[str, list[int]] = {"": [], warning: []}
    for cell in run.ledger.cells():
        parts[warning if cell in what_ifs else ""].append(cell)
    return {heading: cells for heading, cells in parts.items() if cells}


def cell_heading(run: RunRecord, cell: int) -> str:
    """A cell's settings, and any error of its truth."""
    errors = run.manifest.truth_errors
    truth = f" (truth ± {errors[cell]:.2g})" if errors and errors[cell] else ""
    return (run.scenario.in_words(run.settings_of(cell)) + truth).strip()


def what_was_run(run: RunRecord) -> str:
    """The line under the title: the settings that were chosen, and the replicates."""
    scenario = run.scenario
    count = f"{'Up to ' * bool(scenario.precision)}{scenario.replications:,} replicates"
    if len(run.cells) > 1:
        count += f" in each of {len(run.cells):,} settings"
    each = (scenario.in_words({key: value}) for key, value in scenario.settled().items())
    settings = ", ".join(textwrap.shorten(text, _MOST_LETTERS, placeholder=" …") for text in each)
    return ". ".join(filter(None, [settings, count])) + "."


def opening(evidence: Evidence) -> list[str]:
    """The findings, for a terminal. A lesson keeps its answer for its page."""
    return [] if evidence.run.scenario.lesson else evidence.findings[:IN_VIEW]


def at_a_glance(evidence: Evidence) -> str:
    """Findings and headline measures, in 80 columns while labels are of ordinary length."""
    run = evidence.run
    table = side_by_side(run.measured if run.scenario.lesson else evidence.marked, run.headline)
    has_marks = _align_marks(table, run.headline)
    table["method"] = _with_estimands(run, table["method"], table.pop("estimand"))
    used = table.pop("used")
    failed = table.pop("failed")
    footer = "± is the Monte Carlo standard error."
    if used.nunique() == failed.nunique() == 1:
        footer += f" In each row: {used.iloc[0]} used, {failed.iloc[0]} failed."
    else:
        table["used/failed"] = used.astype(str) + "/" + failed.astype(str)
    if has_marks:
        footer += f"\n{MARK} misses its ideal by more than chance allows, over all cells."
    table = table.map(lambda text: text.replace(" ± ", " ±"))
    header, *rows = aligned(table.rename(columns=run.heading), ["method"])
    if len(header) > _WIDTH:  # the measures' own names are shorter
        header, *rows = aligned(
            table.rename(columns=lambda name: name.replace("_", " ")), ["method"]
        )
    by_cell = pd.Series(rows, table.index).groupby(level=0)

    lines = [run.scenario.title] if run.scenario.title else []
    lines += [*textwrap.wrap(what_was_run(run), _WIDTH), ""]
    for finding in opening(evidence):
        lines += textwrap.wrap(finding, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    if opening(evidence):
        lines.append("")
    for heading, cells in cells_by_heading(run).items():
        lines += [heading, header] if heading else [header]
        for cell in cells[:_MOST_CELLS]:
            if settings := cell_heading(run, cell):
                lines += textwrap.wrap(f"-- {settings}", _WIDTH, subsequent_indent="   ")
            lines += list(by_cell.get_group(cell))
        if len(cells) > _MOST_CELLS:
            lines.append(f"-- and {len(cells) - _MOST_CELLS} more cells: see the report")
        lines.append("")
    return printable("\n".join([*lines, *run.task.glance(run), footer]))


def _align_marks(table: pd.DataFrame, measures: tuple[str, ...]) -> bool:
    """Pad the figures that stand in a column with marked ones, and say if there are any."""
    has_marks = False
    for name in measures:
        texts = table[name].fillna("–")
        is_marked = texts.str.endswith(MARK)
        if is_marked.any():
            table[name] = texts.where(is_marked, texts + " ")
            has_marks = True
    return has_marks


def _with_estimands(run: RunRecord, methods: pd.Series, estimands: pd.Series) -> list[str]:
    """Where all estimands answer one question, the usual one goes unsaid."""
    named = estimands[estimands != ""]
    unsaid = {""}
    if len(set(map(run.task.topic, named))) == 1:
        unsaid.add(named.mode()[0])
    label = run.scenario.label
    return [
        label(method) if estimand in unsaid else f"{label(method)} ({label(estimand)})"
        for method, estimand in zip(methods, estimands, strict=True)
    ]
