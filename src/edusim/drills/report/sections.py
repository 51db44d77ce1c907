"""What a drill adds to a study's report, and to its terminal output."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from edusim.core.phrases import with_error
from edusim.drills.report.robustness import Robustness, default_robustness
from edusim.reports.evidence import Evidence
from edusim.reports.on_rivals import winners
from edusim.reports.text import aligned
from edusim.study.chance import beyond_chance, p_above
from edusim.study.record import RunRecord

if TYPE_CHECKING:
    from edusim.reports.page import Picture, Section

_MOST_CELLS = 12


def findings(evidence: Evidence) -> list[str]:
    """Where the cells are rival worlds and no policy leads in all, the answer is the safest."""
    run = evidence.run
    found = evidence.in_general(run.headline)
    robustness = _in_question(run)
    if robustness is None or len(robustness.regret) < 2:
        return found
    leaders = winners(evidence, run.task.measure(robustness.measure))
    if len(leaders) == 1 and "" not in leaders:
        return found
    first, second = robustness.regret.index[:2]
    worst, errors = robustness.regret["worst"], robustness.mcse["worst"]
    error = np.hypot(errors[first], errors[second])
    p = p_above(worst[second] - worst[first], error, run.measured["used"].min() - 1)
    safest = f"`{first}` is the safest"
    if not beyond_chance(p, 1):
        safest = f"`{first}` is the safest, though not clearly"
    texts = _in_per_cent(robustness)["worst"]
    answer = (
        f"No policy is clearly best in every setting, but {safest}: its worst regret is "
        f"{texts[first]}%, against {texts[second]}% for `{second}`."
    )
    return [answer, _meaning(run, robustness), *found]


def _in_question(run: RunRecord) -> Robustness | None:
    """The regrets, unless the title asks about something else."""
    return None if run.scenario.about or run.what_ifs() else default_robustness(run)


def regret_picture(run: RunRecord) -> "Picture | None":
    """Regret by policy and world, as a heat map."""
    from matplotlib.colors import Normalize  # Matplotlib is slow to load

    from edusim.reports.heat_map import plot_heat
    from edusim.reports.page import Picture

    robustness = _in_question(run)
    if robustness is None or robustness.regret.shape[1] > _MOST_CELLS:
        return None
    regret = 100 * robustness.regret
    texts = _in_per_cent(robustness)
    if regret.shape[1] > _MOST_CELLS * 2 // 3:
        texts = regret.map("{:z.0f}".format)
    figure = plot_heat(regret, texts, "regret (%)", "YlOrBr", Normalize())
    caption = "Lower is better, and “worst” is a policy's largest regret in any setting."
    return Picture("Regret", figure, f"{_meaning(run, robustness)} {caption}")


def glance(run: RunRecord) -> list[str]:
    """Each policy's worst regret, where the cells are rival worlds."""
    robustness = _in_question(run)
    if robustness is None:
        return []
    table = aligned(_in_per_cent(robustness)[["worst"]].reset_index(), ["method"])
    return [f"Regret in {run.heading(robustness.measure)}, in % of uniform's:", *table, ""]


def sections(run: RunRecord) -> list["Section"]:
    """The table of regrets, and pictures of one class."""
    from edusim.drills.report.plots import pictures
    from edusim.reports.page import Section

    found = []
    if robustness := default_robustness(run):
        table = _in_per_cent(robustness)
        shown = table[["worst", *table.columns[:-1][:_MOST_CELLS]]].reset_index()
        paragraphs = [_meaning(run, robustness), *robustness.flips]
        found.append(Section(title="Robustness", paragraphs=paragraphs, table=shown))
    if run.manifest.exhibits:
        first_cell = run.scenario.in_words(run.settings_of(0))
        exhibits = {run.scenario.label(name): each for name, each in run.manifest.exhibits.items()}
        title = f"One class, with {first_cell}" if first_cell else "One class"
        found.append(Section(title=title, pictures=pictures(exhibits)))
    return found


def _in_per_cent(robustness: Robustness) -> pd.DataFrame:
    rows = zip(100 * robustness.regret.to_numpy(), 100 * robustness.mcse.to_numpy(), strict=True)
    texts = [list(map(partial(with_error, fewest_decimals=1), *row)) for row in rows]
    return pd.DataFrame(texts, robustness.regret.index, robustness.regret.columns)


def _meaning(run: RunRecord, robustness: Robustness) -> str:
    has_failures = (run.measured["used"] == 0).any()
    return (
        f"Regret is how far a policy's {run.heading(robustness.measure)} falls short of "
        f"{robustness.reference}, as a percentage of what random questions give"
        f"{', and policies that failed in some setting are left out' * bool(has_failures)}."
    )
