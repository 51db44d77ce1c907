"""A grid read by its keys: averages over the others, and the share that each key explains.

Cells share their draws, so their errors are correlated. Each cell's error is therefore kept as a
vector with one entry a replicate. The error of any weighted sum of cells is then the length of the
same sum of their vectors.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from edusim.core.arrays import Floats
from edusim.study.record import RunRecord

_FIGURE = ["method", "estimand", "measure"]
_CLEAR_VARIATION = 4
"""Variation is shared out only if it is this many times what Monte Carlo error alone would give."""
_SWEEPS = 30
"""One takes out every key's own effect in a whole grid. A grid with gaps needs more."""


class Factorial:
    """Some measures in some cells of a run."""

    def __init__(self, run: RunRecord, measures: Sequence[str], cells: Sequence[int]) -> None:
        self._cells = run.cells.loc[cells]
        figures = run.measured.loc[cells]
        self._figures = figures[figures["measure"].isin(measures)]
        answers = {cell: run.answers(cell) for cell in cells}
        length = 1 + max(a.replicates.max(initial=0) for own in answers.values() for a in own)
        # A measure with no influence, such as a saved run's own, has an unknown error.
        self._errors: dict[tuple[object, ...], Floats] = defaultdict(
            lambda: np.full(length, np.nan)
        )
        for cell in cells:
            for each in answers[cell]:
                rows = each.rows()
                replicates = np.unique(each.replicates)
                for name in measures:
                    _, mcse, influence = run.task.measure(name).of(rows)
                    if influence is not None:
                        error = np.zeros(length)
                        error[replicates] = influence - influence.mean()
                        error *= mcse / (np.linalg.norm(error) or 1)
                        self._errors[cell, each.method, each.estimand, name] = error

    def by(self, keys: Sequence[str]) -> pd.DataFrame:
        """Means over the other keys, each indexed by the first of its cells."""
        keys = list(keys)
        firsts = self._cells.index.to_series()
        firsts = firsts.groupby([self._cells[key] for key in keys] or firsts * 0).transform("first")
        figures = self._figures.assign(cell=firsts)
        # A cell in which a method always failed has no estimand, and its failures still count.
        once_each = figures.groupby([figures.index, "method"])[["cell", "failed"]].first()
        failed = once_each.groupby(["cell", "method"])["failed"].sum()
        rows = []
        for (cell, *figure), own in figures.groupby(["cell", *_FIGURE], sort=False):
            known = own[own["value"].notna()]
            mcse = np.linalg.norm(self._errors_of(known).mean(axis=0)) if len(known) else np.nan
            counts = len(known), own["used"].sum(), failed[cell, figure[0]]
            rows.append([cell, *figure, own["value"].mean(), mcse, *counts])
        columns = ["cell", *_FIGURE, "value", "mcse", "cells", "used", "failed"]
        table = pd.DataFrame(rows, columns=columns).set_index("cell").sort_index(kind="stable")
        return pd.concat([self._cells.loc[table.index, keys], table], axis=1)

    def explained(self) -> pd.DataFrame:
        """The share of each figure's variation over the cells that goes with each key."""
        defined = self._figures.dropna(subset="value").groupby(_FIGURE, sort=False)
        rows = [[*figure, *share] for figure, own in defined for share in self._shares(own)]
        return pd.DataFrame(rows, columns=[*_FIGURE, "key", "value", "mcse"])

    def _shares(self, own: pd.DataFrame) -> Iterator[tuple[str, float, float]]:
        """Sums of squares as in an analysis of variance, with the delta method's MCSEs."""
        levels = {key: pd.factorize(own[key])[0] for key in self._cells}
        gaps = (own["value"] - own["value"].mean()).to_numpy()
        parts = {key: _level_means(gaps, each) for key, each in levels.items()}
        rest = gaps
        for each in _SWEEPS * list(levels.values()):
            rest = rest - _level_means(rest, each)
        errors = self._errors_of(own)
        total = gaps @ gaps
        if total <= _CLEAR_VARIATION * len(own) * errors.var(axis=0).sum() or np.allclose(gaps, 0):
            total = np.nan
        for key, part in (parts | {"interactions": rest}).items():
            share = part @ part / total
            slopes = 2 * (part - share * gaps) / total
            yield key, share, float(np.linalg.norm(slopes @ errors))

    def _errors_of(self, figures: pd.DataFrame) -> Floats:
        places = zip(figures.index, *(figures[name] for name in _FIGURE), strict=True)
        return np.array([self._errors[place] for place in places])


def _level_means(values: Floats, levels: np.ndarray) -> Floats:
    return (np.bincount(levels, values) / np.bincount(levels))[levels]
