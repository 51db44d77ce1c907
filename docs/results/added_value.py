"""The tables of added-value.md."""

import pandas as pd

from results import _runs

PLAUSIBLE_CLASSES = {
    "students": (40, 400),
    "grades": (1, 8),
    "reliability": (0.4, 0.9),
    "selection.strength": (0.0, 0.9),
    "selection.share": (0.2, 0.8),
    "curved": [False, True],
}


def worst_case():
    rows = []
    for method in ("raw", "ancova", "added-value", "added-value-corrected", "recommended"):
        found = _runs.search(
            "verdict/worst-case",
            method=method,
            over=PLAUSIBLE_CLASSES,
            minimize="coverage",
            replications=500,
        )
        answer = found.table.iloc[0]
        rows.append(
            {
                "method": method,
                "worst coverage": f"{answer['value']:.3f} ± {answer['mcse']:.3f}",
                **{key.removeprefix("selection."): answer[key] for key in PLAUSIBLE_CLASSES},
                "failed (replicates)": found.failed,
            }
        )
    table = pd.DataFrame(rows)
    replicates = found.scenario.replications
    table.attrs["caption"] = (
        f"Each row is confirmed on {replicates:,} fresh replicates; ± is the Monte Carlo error."
    )
    return table
