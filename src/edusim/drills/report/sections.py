"""What a drill adds to a study's report, and to its terminal output."""

from typing import TYPE_CHECKING

import pandas as pd

from edusim.core.phrases import listed, with_error
from edusim.drills.report.robustness import Robustness, default_robustness, world_keys
from edusim.reports.evidence import Evidence
from edusim.reports.methods_text import described
from edusim.reports.text import aligned
from edusim.study.record import RunRecord

if TYPE_CHECKING:
    from edusim.reports.page import Section

_MOST_CELLS = 12


def findings(evidence: Evidence) -> list[str]:
    """Who did best in each cell, and who lost least where the cells are rival worlds."""
    found = evidence.in_general(evidence.run.headline)
    robustness = None if evidence.run.what_ifs() else default_robustness(evidence.run)
    if robustness is None or len(robustness.regret) < 2:
        return found
    first, second = _regret_table(robustness, cells=0).head(2).itertuples()
    return [
        *found,
        f"At its worst, `{first.method}` falls short of {robustness.reference} by {first.worst}% "
        f"of uniform's {robustness.measure}. The next smallest such regret is {second.worst}%, of "
        f"`{second.method}`.",
    ]


def glance(run: RunRecord) -> list[str]:
    """Each policy's worst regret, where the cells are rival worlds."""
    robustness = default_robustness(run)
    if robustness is None:
        return []
    table = aligned(_regret_table(robustness, cells=0), ["method"])
    return [f"Regret in {robustness.measure}, in % of uniform's:", *table, ""]


def sections(run: RunRecord) -> list["Section"]:
    """The table of regrets, and pictures of one class."""
    from edusim.drills.report.plots import pictures  # Matplotlib is slow to load
    from edusim.reports.page import Section

    found = []
    if robustness := default_robustness(run):
        found.append(_robustness_section(run, robustness))
    if len(meanings := _meanings(run)):
        found.append(Section(title="Policies and models", table=meanings))
    if run.manifest.exhibits:
        first_cell = run.scenario.in_words(run.settings_of(0))
        exhibits = {run.scenario.label(name): each for name, each in run.manifest.exhibits.items()}
        title = f"One class, with {first_cell}" if first_cell else "One class"
        found.append(Section(title=title, pictures=pictures(exhibits)))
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
        f"Regret in {robustness.measure}: the shortfall from {robustness.reference}, in per cent "
        "of the uniform policy's value. Lower is better."
    ]
    if keys := world_keys(run):
        paragraphs.append(
            "The column “worst” is a policy's largest regret in any world. Each other column is "
            f"one world, named by its value of {listed(map(run.scenario.label, keys))}."
        )
    if (run.measured["used"] == 0).any():
        paragraphs.append("Policies that gave no answer in some cell are left out.")
    return Section(
        title="Robustness",
        paragraphs=paragraphs,
        table=_regret_table(robustness, _MOST_CELLS),
        folded={f"Where the ranking flips ({len(robustness.flips)} pairs)": robustness.flips},
    )


def _meanings(run: RunRecord) -> pd.DataFrame:
    """What the built-in policies, and the varied models, are."""
    names = [
        (run.scenario.label(label), "policy", spec.get("kind"))
        for label, spec in run.scenario.methods.items()
    ]
    for key in ("learning", "grading"):
        kinds = run.cells[key].unique() if key in run.cells else ()
        names += [(run.scenario.in_words({key: kind}), key, kind) for kind in kinds]
    meanings = [(name, described(role, str(kind))) for name, role, kind in names]
    return pd.DataFrame([each for each in meanings if each[1]], columns=["name", "meaning"])
