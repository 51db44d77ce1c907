"""What a drill adds to a study's report, and to its terminal output."""

from typing import TYPE_CHECKING

import pandas as pd

from edusim.drills.robustness import Robustness, default_robustness
from edusim.reports.numbers import with_error
from edusim.reports.text import aligned
from edusim.study.record import RunRecord
from edusim.study.scenario import settings_text

if TYPE_CHECKING:
    from edusim.reports.page import Section

_MOST_CELLS = 12


def glance(run: RunRecord) -> list[str]:
    """Each policy's worst regret, where the cells are rival worlds."""
    robustness = default_robustness(run)
    if robustness is None:
        return []
    table = aligned(_regret_table(robustness, cells=0), ["method"])
    return [f"Regret in {robustness.measure}, in % of uniform's:", *table, ""]


def sections(run: RunRecord) -> list["Section"]:
    """The table of regrets, and pictures of one class."""
    found = []
    if robustness := default_robustness(run):
        found.append(_robustness_section(run, robustness))
    if run.manifest.exhibits:
        found.append(_class_section(run))
    return found


def _regret_table(robustness: Robustness, cells: int) -> pd.DataFrame:
    """Regrets in per cent: the worst case, and then so many of the cells."""
    table = pd.DataFrame({"method": robustness.regret.index})
    cell_names = robustness.regret.columns[:-1]
    for name in ["worst", *cell_names[:cells]]:
        pairs = zip(robustness.regret[name], robustness.mcse[name], strict=True)
        table[name] = [
            with_error(100 * regret, 100 * mcse, fewest_decimals=1) for regret, mcse in pairs
        ]
    return table


def _robustness_section(run: RunRecord, robustness: Robustness) -> "Section":
    from edusim.reports.page import Section

    paragraphs = [
        f"Regret in {robustness.measure}: the shortfall from the best policy listed, in per cent "
        "of the uniform policy's value."
    ]
    if len(robustness.regret) < len(run.scenario.methods):
        paragraphs.append("Policies that gave no answer in some cell are left out.")
    return Section(
        title="Robustness",
        paragraphs=paragraphs,
        table=_regret_table(robustness, _MOST_CELLS),
        folded={f"Where the ranking flips ({len(robustness.flips)} pairs)": robustness.flips},
    )


def _class_section(run: RunRecord) -> "Section":
    from edusim.drills.plots import pictures
    from edusim.reports.page import Section

    first_cell = settings_text(run.settings_of(0))
    title = f"One class, with {first_cell}" if first_cell else "One class"
    return Section(title=title, pictures=pictures(run.manifest.exhibits))
