"""The report of a run."""

from dataclasses import dataclass

import pandas as pd

from edusim.core.components import as_table
from edusim.core.mcse import ROUNDING
from edusim.core.names import BUILT_IN
from edusim.core.phrases import with_error
from edusim.reports.diagram import diagram_picture
from edusim.reports.evidence import IN_VIEW, Evidence
from edusim.reports.glance import cell_heading, cells_by_heading, what_was_run
from edusim.reports.measure_plots import plot_measures
from edusim.reports.methods_text import described
from edusim.reports.page import Picture, Section, figure_files, render
from edusim.reports.paper_table import series_names
from edusim.reports.text import side_by_side
from edusim.study.factorial import Factorial
from edusim.study.record import RunRecord
from edusim.study.scenario_files import scenario_text
from edusim.study.verdicts import ranked_on, ranking

_MOST_CELLS = 60
_LONG = 50
"""With more rows than this, a ranking leads and the table is folded away."""
_FEW_CELLS = 12
"""With more cells than this, and several keys, the report opens with what each key does."""
_MOST_FAILURES = 100
Groups = list[tuple[str, pd.DataFrame]]
"""Rows with the same columns, each group under the settings of its cell."""


@dataclass(frozen=True, kw_only=True)
class _Part:
    """The tables and pictures of the ordinary cells, or of the what-ifs."""

    heading: str
    explained: Groups
    averages: Groups
    ranking: pd.DataFrame | None
    headline: Groups
    constants: str
    """Sentences on the columns that were dropped from it."""
    is_long: bool
    rest: Groups
    paired: Groups
    left_out: int
    has_marks: bool
    main: list[Picture]
    """The plot that stands above the table, if there is one."""
    pictures: list[Picture]


def study_report(evidence: Evidence) -> dict[str, str]:
    """The page and its figures, by their paths in a result folder."""
    run = evidence.run
    parts = [_part(evidence, heading, cells) for heading, cells in cells_by_heading(run).items()]
    sections = run.task.sections(run)
    if picture := run.manifest.diagram and diagram_picture(run.manifest.diagram):
        sections.append(Section(title="The world", pictures=[picture]))
    if overview := run.manifest.overview:
        table = pd.DataFrame(overview.rows, columns=overview.headings)
        sections.append(Section(title=overview.title, paragraphs=[overview.text], table=table))
    files = figure_files(picture for section in sections for picture in section.pictures)
    for part in parts:
        files |= figure_files(part.main + part.pictures, prefix="what-if-" if part.heading else "")
    page = render(
        "reports/templates/study.html",
        run=run,
        subtitle=what_was_run(run),
        findings=evidence.findings[:IN_VIEW],
        more_findings=evidence.findings[IN_VIEW:],
        meanings=_meanings(run),
        sections=sections,
        parts=parts,
        ranked_on=ranked_on(run),
        failures=run.labelled(run.failures.head(_MOST_FAILURES)),
        scenario=scenario_text(run.scenario),
    )
    if run.scenario.lesson:
        return files | {"report.html": run.scenario.lesson.page(run), "study.html": page}
    return files | {"report.html": page}


def _part(evidence: Evidence, heading: str, cells: list[int]) -> _Part:
    run = evidence.run
    shown = cells[:_MOST_CELLS]
    summary = evidence.marked.loc[shown]
    rest = [name for name in summary["measure"].unique() if name not in run.headline]

    def by_cell(table: pd.DataFrame) -> Groups:
        groups = table.groupby(level=0, sort=False)
        return [(cell_heading(run, cell), run.labelled(rows)) for cell, rows in groups]

    plots = pictures(run, cells)
    headline = side_by_side(summary, run.headline)
    is_long = len(headline) > _LONG or len(cells) > len(shown)
    is_constant = headline.nunique(dropna=False) == (1 if len(headline) > 1 else 0)
    constants = headline.loc[:, is_constant].iloc[0]
    same = [
        f"The {run.heading(name)} is always {constants[name]}."
        for name in run.headline
        if name in constants
    ]
    if constants.get("estimand"):
        same.append(f"Answers are scored on {run.task.estimand_in_words(constants['estimand'])}.")
    has_answers = summary["used"].any()
    explained, averages = _by_keys(run, cells)
    return _Part(
        heading=heading,
        explained=explained,
        averages=averages,
        ranking=_ranking(run, cells) if is_long else None,
        headline=by_cell(headline.loc[:, ~is_constant]),
        constants=" ".join(same),
        is_long=is_long,
        rest=by_cell(side_by_side(summary, rest).drop(columns=["used", "failed"])) if rest else [],
        paired=by_cell(side_by_side(run.paired[run.paired.index.isin(shown)])),
        left_out=len(cells) - len(shown),
        has_marks=summary["misses"].any(),
        main=plots[:1],
        pictures=plots[1:] + (run.task.figures(run, cells) if has_answers else []),
    )


def _by_keys(run: RunRecord, cells: list[int]) -> tuple[Groups, Groups]:
    """Under each headline measure, the shares that the keys explain, and the means by each key."""
    counts = run.cells.loc[cells].nunique()
    if len(cells) <= _FEW_CELLS or (counts > 1).sum() < 2:
        return [], []
    factorial = Factorial(run, run.headline, cells)
    shares = factorial.explained()
    means = []
    for key in counts.index[counts > 1]:
        own = factorial.by([key])
        means.append(own.assign(key=[run.scenario.in_words({key: each}) for each in own[key]]))
    shares["key"] = shares["key"].map(run.scenario.label)
    return _by_measure(run, shares, places=2), _by_measure(run, pd.concat(means))


def _by_measure(run: RunRecord, figures: pd.DataFrame, places: int | None = None) -> Groups:
    """A row for each `key`, and a column for each method."""
    texts = [with_error(row.value, row.mcse, places=places) for row in figures.itertuples()]
    figures = figures.assign(text=texts, series=series_names(run, figures))
    table = figures.pivot_table("text", ["measure", "key"], "series", "max", "–", sort=False)
    return [
        (run.heading(name), rows.droplevel(0).head(_MOST_CELLS).reset_index(names=""))
        for name, rows in table.groupby(level=0, sort=False)
    ]


def pictures(run: RunRecord, cells: list[int]) -> list[Picture]:
    """The task's first figure, the headline measures, and the one that ranks methods."""
    ranked = ranked_on(run)
    first = run.task.first_figure(run, cells) if run.measured.loc[cells, "used"].any() else None
    names = dict.fromkeys([*run.headline, *([ranked.name] if ranked else [])])
    others = [name for name in names if not (first and first.name == name)]
    found = [first, *(measure_picture(run, cells, name) for name in others)]
    return [each for each in found if each]


def measure_picture(run: RunRecord, cells: list[int], name: str) -> Picture | None:
    """The plot of one measure in some cells, if it is worth one."""
    measure = run.task.measure(name)
    rows = run.task.in_question(run.measured.loc[cells].query("measure == @name"))
    rows = rows[rows["value"].notna() | (rows["used"] == 0)]
    if not _is_worth_a_plot(rows.dropna(subset="value")):
        return None
    ideal = measure.ideal_at(run.scenario.alpha)
    caption = measure.meaning + ("" if ideal is None else f" The dashed line is at {ideal:g}.")
    title = run.heading(name)
    return Picture(title[0].upper() + title[1:], plot_measures(run, [measure], rows), caption, name)


def _meanings(run: RunRecord) -> dict[str, str]:
    """What the built-in methods, and the varied models, are."""
    label = run.scenario.label
    found = {
        label(name): run.scenario.help.get(name)
        or described(run.task.method_role, str(as_table(spec).get("kind")))
        for name, spec in run.scenario.methods.items()
    }
    for key in BUILT_IN.keys() & set(run.cells):
        for value in run.cells[key].unique():
            found[label(value, key)] = described(key, str(value).partition(" ")[0])
    return {name: meaning for name, meaning in found.items() if meaning}


def _is_worth_a_plot(rows: pd.DataFrame) -> bool:
    """An empty or constant measure is not. A lone figure is, if it has an error to show."""
    spread = rows["mcse"].max() if len(rows) == 1 else rows["value"].max() - rows["value"].min()
    return bool(spread > ROUNDING)


def _ranking(run: RunRecord, cells: list[int]) -> pd.DataFrame | None:
    measure = ranked_on(run)
    if measure is None:
        return None
    rows = [
        {
            "method": row.method,
            "estimand": row.estimand,
            "mean": with_error(row.value, row.mcse),
            "less the best, paired": with_error(row.behind, row.behind_mcse),
            "cells won": f"{row.best_in} of {row.cells}",
            "failed": row.failed,
        }
        for row in ranking(run, measure, cells).itertuples()
    ]
    return run.labelled(pd.DataFrame(rows)) if rows else None
