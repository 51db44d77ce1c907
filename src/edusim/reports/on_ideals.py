"""Sentences on which methods meet a measure's ideal, and where."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from edusim.reports.figures import MOST_NAMED, Figure, Figures, named
from edusim.study.verdicts import SMALL_MISS

_TOO_FEW_REPLICATES = 30
"""With fewer, a miss can be shown, but not its absence."""
_FEW_REPLICATES = 200
"""With fewer, a miss that is more than slight often goes unseen."""


class Claim(NamedTuple):
    """What a method does if it meets an ideal."""

    verb: str
    """Such as "recover". An s makes its singular."""
    rest: str
    """Such as "the true effect"."""
    detail: Callable[[Figure], str]
    """A clause that gives one figure, such as "it finds 0.22 of a true 0.30"."""
    side: int = 0
    """-1 if only too low a figure is a fault."""
    scope: str = "that are judged"
    """Which settings it applies to, if not to all."""

    def said(self, is_one: bool, tests: pd.DataFrame) -> str:
        """What one method or several do, as far as the replicates of their `tests` can show."""
        if _are_weak(tests):
            return f"seem{'s' * is_one} to {self.verb} {self.rest}"
        return f"{self.verb}{'s' * is_one} {self.rest}"


def _are_weak(tests: pd.DataFrame) -> bool:
    return bool(tests["used"].min() < _FEW_REPLICATES or tests["truth_error"].any())


def on_ideal(figures: Figures, measure: str, claim: Claim | None = None) -> list[str]:
    """The method in question, then all the others together, then each other one that fails."""
    tests = figures.tests_of(measure)
    if tests.empty:
        return []
    ideal = f"the ideal {figures.run.heading(measure)} of {tests['ideal'].iloc[0]:g}"
    claim = claim or Claim("meet", ideal, lambda row: f"it has {figures.figure(row)}")
    tests = graded(tests, claim.side)
    methods = tests["method"].unique()
    about = methods[0] if len(methods) == 1 else figures.run.scenario.about
    others = tests[tests["method"] != about]
    failing = others[others["is_off"] | others["doubtful"]].sort_values("size", ascending=False)
    first = [about] if about in methods else []
    sentences = [
        _of_one(figures, tests[tests["method"] == method], claim)
        for method in dict.fromkeys([*first, *failing["method"]])
    ]
    if len(others):
        sentences.insert(len(first), _of_several(figures, others, claim, bool(first)))
    return sentences


def graded(tests: pd.DataFrame, side: int = 0) -> pd.DataFrame:
    """This adds each gap's `size`, as a multiple of a slight one, and whether it `is_off`.

    For a share, slight is within half of its ideal rate of error (Bradley 1978).
    """
    of_share = np.minimum(tests["ideal"], 1 - tests["ideal"]) / 2
    of_mean = SMALL_MISS * tests["mcse"] * np.sqrt(tests["used"])
    gap = side * tests["gap"] if side else tests["gap"].abs()
    gap = gap.mask(tests["better"] == "lower", tests["gap"])
    gap = gap.mask(tests["better"] == "higher", -tests["gap"])
    size = (gap / of_share.where(tests["is_share"], of_mean)).fillna(0)
    is_unseen = (tests["used"] < _TOO_FEW_REPLICATES) & ~(tests["misses"] & (size > 1))
    return tests.assign(
        size=size,
        distance=gap,
        misses=tests["misses"] & (gap > 0),
        is_off=tests["misses"] & (size > 1),
        doubtful=(tests["doubtful"] & (size > 1)) | is_unseen,
    )


def _of_one(figures: Figures, tests: pd.DataFrame, claim: Claim) -> str:
    figures = figures.among(tests["cell"], claim.scope)
    who = named(tests["method"])
    does = f"{claim.verb}s {claim.rest}"
    everywhere = figures.where(tests["cell"])
    # The detail names the worst setting, so of a few it is enough to count the others.
    most = 2 if len(figures.cells) > 3 else 1
    if len(cited := tests[tests["is_off"]]):
        where = _nowhere(figures.where(cited["cell"], most))
        verdict = f"{who} does not {claim.verb} {claim.rest}{where}"
        if unsure := set(tests.loc[tests["doubtful"], "cell"]) - set(cited["cell"]):
            verdict += f", and perhaps not{figures.where(unsure, most)}"
    elif len(cited := tests[tests["doubtful"]]):
        where = figures.where(cited["cell"], most)
        verdict = f"It takes more replicates to tell whether {who} {does}{where}"
    elif tests["misses"].any():
        cited = tests
        verdict = f"{who} nearly {does}{everywhere}"
    else:
        cited = tests
        verdict = f"{who} {claim.said(True, tests)}{everywhere}, within Monte Carlo error"
    in_order = cited.sort_values("distance" if cited["unit"].nunique() == 1 else "size")
    worst = next(in_order.tail(1).itertuples())
    place = (
        figures.place(worst)
        if cited["cell"].nunique() > 1 or "perhaps" in verdict
        else figures.estimand(worst)
    )
    opening = "".join(
        f"{each.strip()}, " for each in ("at worst" * (len(cited) > 1), place) if each
    )
    return f"{verdict}: {opening}{claim.detail(worst)}."


def _nowhere(where: str) -> str:
    """After "not", "in all settings" would leave open that it does in some."""
    return where.replace(" in both settings", " in either setting").replace(
        " in all ", " in any of the "
    )


def _of_several(figures: Figures, tests: pd.DataFrame, claim: Claim, are_others: bool) -> str:
    """Methods that hold in the same settings are named together, the most widely sound first."""
    figures = figures.among(tests["cell"], claim.scope)
    by_cell = tests.groupby(["method", "cell"])[["is_off", "doubtful"]].any()
    holds = ~by_cell.any(axis=1)
    alike: dict[tuple[tuple[int, ...], bool], list[str]] = {}
    for method in tests["method"].unique():
        cells = tuple(holds[method].index[holds[method]])
        alike.setdefault((cells, by_cell.loc[method, "is_off"].all()), []).append(method)
    groups = sorted(alike.items(), key=lambda each: (-len(each[0][0]), each[0][1]))
    most_cells = len(groups[0][0][0])
    everywhere = figures.where(tests["cell"])
    opening = ""
    if 0 < most_cells < tests["cell"].nunique():
        opening = f"No {'other ' * are_others}method {claim.verb}s {claim.rest}{everywhere}: "
    clauses: list[str] = []
    for (cells, is_sure), methods in groups[:MOST_NAMED]:
        is_all = len(groups) == 1 and len(methods) > 2
        who = f"Every {'other ' * are_others}method" if is_all else named(methods)
        is_one = is_all or len(methods) == 1
        does = "does" if is_one else "do"
        what = "" if clauses or opening else f" {claim.verb} {claim.rest}"
        if not cells:
            never = f"{does} not" if is_sure else f"{'is' if is_one else 'are'} not shown to"
            if is_all:
                never = "fails to" if is_sure else "needs more replicates to show that it can"
            clauses.append(f"{who} {never}{what}{everywhere if is_all else _nowhere(everywhere)}")
        elif what:
            clauses.append(f"{who} {claim.said(is_one, tests)}{everywhere}")
        else:
            does = f"seem{'s' * is_one} to do so" if _are_weak(tests) else f"{does} so"
            others = figures.where(set(figures.cells.index) - set(cells))
            is_exception = others.startswith(" with") and 2 * len(cells) > len(figures.cells)
            where = f" except{others}" if is_exception else f" only{figures.where(cells)}"
            clauses.append(f"{'each' if is_all else who} {does}{where}")
    clauses += ["the rest do no better"] * (len(groups) > MOST_NAMED)
    sentence = f"{opening}{'; '.join(clauses)}."
    if most_cells and (tests["misses"] & ~tests["is_off"]).any():
        return f"Slight misses aside, {sentence[0].lower()}{sentence[1:]}"
    return sentence
