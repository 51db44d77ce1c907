"""The tables of planning.md."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

from edusim.core.phrases import with_error
from edusim.core.specs import Context, build
from results._runs import real_file, replications, run

_METHODS = ("raw", "ancova", "added-value", "added-value-corrected")
_SCHOOLS = 25
_DRAWS = 4


def drawn_forest():
    rows = []
    for name, world in _worlds().items():
        course = build("world", world, Context()).real_course(Context())
        rng = np.random.default_rng(0)
        real = _rows(course)
        draws = range(min(_DRAWS, replications(_DRAWS)))
        scores = [_auc(real, _rows(course.drawn(len(real), rng)), rng) for _ in draws]
        error = np.std(scores, ddof=1) / np.sqrt(len(scores))
        rows.append(
            {
                "course": name,
                "students": len(real),
                "AUC, drawn": with_error(np.mean(scores), error, 2),
                "AUC, columns shuffled": f"{_auc(real, rng.permuted(real, axis=0), rng):.2f}",
            }
        )
    table = pd.DataFrame(rows)
    table.attrs["caption"] = (
        f"Five folds, with equal rows kept in one fold. ± is the Monte Carlo error over {_DRAWS} "
        "drawn classes. One shuffle of each column shows what the forest can detect."
    )
    return table


def drawn_methods():
    rows = []
    for name, world in _worlds(_SCHOOLS).items():
        half = len(build("world", world, Context()).real_course(Context()).cohort) // 2
        scenario = {
            "title": name,
            "world": world | {"students": half},
            "vary": {"drawn": [False, True]},
            "methods": {method: {} for method in _METHODS},
        }
        summary = run(scenario, replications=1000).summary
        for method, own in summary.groupby("method", sort=False):
            row = {"course": f"{name}, {half}", "method": method}
            for each in own[own["measure"].isin(["coverage", "power"])].itertuples():
                heading = f"{each.measure}, {'drawn' if each.drawn else 'real'}"
                row[heading] = with_error(each.value, each.mcse)
            rows.append(row | {"failed": own.groupby("drawn")["failed"].max().sum()})
    table = pd.DataFrame(rows)
    figures = [f"{what}, {who}" for what in ("coverage", "power") for who in ("real", "drawn")]
    table = table[["course", "method", *figures, "failed"]]
    table.attrs["caption"] = (
        f"Half of each class, with an effect of 0.3 SD and {summary['used'].max():,} replicates; ± "
        f"is the Monte Carlo error. Balsakhi is cut to {_SCHOOLS} schools, taken at random."
    )
    return table


def _worlds(schools=None):
    school = {
        "block": "none",
        "outcome": "G3",
        "group": "schoolsup",
        "prior": ["G1", "failures", "age", "Mjob"],
    }
    pupils = pd.read_csv(real_file("balsakhi.csv"))
    pupils["unit"] = pupils.groupby(["school", "grade"]).ngroup()
    chosen = np.random.default_rng(0).permutation(pupils["school"].unique())[:schools]
    pupils = pupils[pupils["school"].isin(chosen)].drop(columns="school")
    courses = {
        "student-mat": {"file": real_file("student-mat.csv"), **school},
        "student-por": {"file": real_file("student-por.csv"), **school},
        "Balsakhi": {
            "file": pupils,
            "outcome": "post_total",
            "group": "tutor",
            "prior": ["grade", "pre_math", "pre_verbal"],
            "cluster": "unit",
        },
    }
    return {name: {"kind": "gradebook", **course} for name, course in courses.items()}


def _rows(course):
    return np.column_stack([course.cohort.prior, course.untreated])


def _auc(real, other, rng):
    """A row that came on both sides of a split could push the AUC below a half."""
    rows = np.vstack([real, other])
    is_real = np.arange(len(rows)) < len(real)
    _, same = np.unique(rows, axis=0, return_inverse=True)
    folds = GroupKFold(5).split(rows, groups=rng.permutation(same.max() + 1)[same])
    trees = min(40, replications(40))
    sample = min(len(real), 4000)
    forest = RandomForestClassifier(trees, min_samples_leaf=3, max_samples=sample, random_state=0)
    return cross_val_score(forest, rows, is_real, cv=folds, scoring="roc_auc").mean()
