"""From one cell's rows to performance measures, paired differences and failures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edusim.core.arrays import Flags
from edusim.core.mcse import Measured, Replicates, difference
from edusim.core.task import Task

Record = dict[str, Any]


@dataclass
class _Scores:
    """One method's rows for one estimand. They are copied out only while they are measured."""

    task: Task
    method: str
    estimand: str
    rows: pa.Table
    chosen: Flags
    failed: int

    @cached_property
    def replicates(self) -> NDArray[Any]:
        return column(self.rows, "replicate", self.chosen)

    def measures(self, within: Flags | slice = slice(None)) -> dict[str, Measured]:
        columns = {name: column(self.rows, name, self.chosen)[within] for name in self.task.columns}
        return self.task.measures(columns, Replicates(self.replicates[within]))

    @cached_property
    def _pairable(self) -> dict[str, Measured]:
        return {name: each for name, each in self.measures().items() if name in self.task.paired}

    def measures_beside(self, other: "_Scores") -> tuple[dict[str, Measured], int]:
        """The measures on the replicates where both methods answered, and their number."""
        if np.array_equal(self.replicates, other.replicates):
            return self._pairable, Replicates(self.replicates).count
        shared = np.isin(self.replicates, other.replicates)
        return self.measures(shared), Replicates(self.replicates[shared]).count


def column(rows: pa.Table, name: str, chosen: Flags) -> NDArray[Any]:
    """Some rows of a column of numbers, with no copy of the rest."""
    found, start, filled = np.empty(chosen.sum(), rows[name].type.to_pandas_dtype()), 0, 0
    for chunk in rows[name].chunks:
        part = chunk.to_numpy()[chosen[start : start + len(chunk)]]
        found[filled : filled + len(part)] = part
        start, filled = start + len(chunk), filled + len(part)
    return found


def matching(rows: pa.Table, name: str, text: str) -> Flags:
    """Which rows have a text in a column, found from the codes that stand for it."""
    chunks = rows[name].chunks
    return np.concatenate(
        [c.indices.to_numpy() == c.dictionary.index(text).as_py() for c in chunks]
    )


def _split(task: Task, rows: pa.Table) -> Iterator[_Scores]:
    answered = matching(rows, "error", "")
    estimands = {name: matching(rows, "estimand", name) for name in _distinct(rows["estimand"])}
    for method in _distinct(rows["method"]):
        own = matching(rows, "method", method)
        good = own & answered
        found = {name: good & mask for name, mask in estimands.items() if (good & mask).any()}
        for estimand, chosen in (found or {"": good}).items():
            yield _Scores(task, method, estimand, rows, chosen, int(own.sum() - good.sum()))


def _distinct(texts: pa.ChunkedArray) -> list[str]:
    """The values of a column, in the order in which they first appear."""
    return list(dict.fromkeys(v for chunk in texts.chunks for v in chunk.unique().to_pylist()))


def performance(task: Task, rows: pa.Table) -> Iterator[Record]:
    for scores in _split(task, rows):
        counts = {"used": Replicates(scores.replicates).count, "failed": scores.failed}
        for measure, value, mcse in _without_influence(scores.measures()):
            keys = {"method": scores.method, "estimand": scores.estimand, "measure": measure}
            yield keys | {"value": value, "mcse": mcse} | counts


def _without_influence(measures: dict[str, Measured]) -> list[tuple[str, float, float]]:
    return [(name, each.value, each.mcse) for name, each in measures.items()]


def paired_differences(task: Task, rows: pa.Table) -> Iterator[Record]:
    """Each method less each earlier one, on the replicates where both answered."""
    for first, second in combinations(_split(task, rows), 2):
        topic = task.topic(first.estimand)
        if first.method == second.method or not topic or topic != task.topic(second.estimand):
            continue
        (earlier, used), (later, _) = first.measures_beside(second), second.measures_beside(first)
        for measure in task.paired:
            value, mcse, _influence = difference(later[measure], earlier[measure])
            keys = {"method": second.method, "versus": first.method, "estimand": topic}
            yield keys | {"measure": measure, "value": value, "mcse": mcse, "used": used}


def failures(_: Task, rows: pa.Table) -> Iterator[Record]:
    failed = rows.select(["method", "error", "replicate"]).filter(pc.not_equal(rows["error"], ""))
    if len(failed):
        groups = failed.to_pandas().groupby(["method", "error"], observed=True, sort=False)
        for (method, error), group in groups["replicate"]:
            yield {"method": method, "error": error, "failed": len(group), "first": group.min()}
