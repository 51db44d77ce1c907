"""What a drill adds to a study's report, and to its terminal output."""

from typing import TYPE_CHECKING

import pandas as pd

from edusim.drills.regret import Robustness, default_robustness
from edusim.reports.text import aligned
from edusim.study.record import RunRecord
from edusim.study.scenario import settings_text

if TYPE_CHECKING:
    from edusim.reports.page import Section


def regret_table(robust: Robustness, most: int = 12) -> pd.DataFrame:
    """Regrets in per cent: the worst case, and then the first `most` cells."""
    columns = ["worst", *robust.regret.columns[:-1][:most]]
    texts = {
        name: [
            f"{100 * value:.1f} ±{100 * mcse:.1f}"
            for value, mcse in zip(robust.regret[name], robust.mcse[name], strict=True)
        ]
        for name in columns
    }
    return pd.DataFrame({"method": robust.regret.index, **texts})


def glance(run: RunRecord) -> list[str]:
    """Each policy's worst regret, where the cells are rival worlds."""
    robust = default_robustness(run)
    if robust is None:
        return []
    table = aligned(regret_table(robust, most=0), ["method"])
    return [f"Regret in {robust.measure}, in % of uniform's:", *table, ""]


def sections(run: RunRecord) -> list["Section"]:
    """The table of regrets, and pictures of one class."""
    from edusim.drills.plots import DRILL_FIGURES
    from edusim.reports.page import Picture, Section

    found = []
    if robust := default_robustness(run):
        paragraphs = [
            f"Regret in {robust.measure}: the shortfall from the best policy listed, in per cent "
            "of the uniform policy's value."
        ]
        if len(robust.regret) < len(run.scenario.methods):
            paragraphs.append("Policies that gave no answer in some cell are left out.")
        flips = {f"Where the ranking flips ({len(robust.flips)} pairs)": robust.flips}
        table = regret_table(robust)
        found.append(Section(title="Robustness", paragraphs=paragraphs, table=table, folded=flips))
    if exhibits := run.manifest.exhibits:
        pictures = [
            Picture(name.replace("-", " ").capitalize(), plot(exhibits), caption)
            for name, (plot, caption) in DRILL_FIGURES.items()
        ]
        first_cell = settings_text(run.settings_of(0))
        title = f"One class, with {first_cell}" if first_cell else "One class"
        found.append(Section(title=title, pictures=pictures))
    return found
