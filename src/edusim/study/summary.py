"""From one cell's rows to performance measures, paired differences and failures."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edusim.core.arrays import Flags
from edusim.core.mcse import Measured, difference
from edusim.core.measure import Measure, Rows
from edusim.core.task import Task
from edusim.study.plan import extras_of


class Performance(NamedTuple):
    """One measure of one method in one cell."""

    method: str
    estimand: str
    measure: str
    value: float
    mcse: float
    used: int
    failed: int


class Difference(NamedTuple):
    """A measure of `method` less that of `versus`, on the replicates where both answered."""

    method: str
    versus: str
    estimand: str
    measure: str
    value: float
    mcse: float
    used: int


class Failure(NamedTuple):
    """One message of one method: how often it came, and the first replicate that had it."""

    method: str
    error: str
    failed: int
    first: int


@dataclass(kw_only=True)
class MethodRows:
    """One method's rows for one estimand. They are copied out only while they are in use."""

    task: Task
    method: str
    estimand: str
    table: pa.Table
    chosen: pa.ChunkedArray
    failed: int

    def column(self, name: str) -> NDArray[Any]:
        """The numbers of one column."""
        return self.table[name].filter(self.chosen).to_numpy()

    @cached_property
    def replicates(self) -> NDArray[np.integer]:
        """Each row's replicate."""
        return self.column("replicate")

    def rows(self, within: Flags | slice = slice(None)) -> Rows:
        """The rows, or some of them, as a measure takes them."""
        names = [*self.task.columns, *extras_of(self.table.column_names)]
        columns = {name: self.column(name)[within] for name in names}
        return Rows(columns, self.replicates[within], self.task.alpha)

    def beside(self, other: "MethodRows") -> tuple[dict[str, Measured], int]:
        """The paired measures on the replicates where both methods answered, and their number."""
        if np.array_equal(self.replicates, other.replicates):
            return self._paired_on_all
        return self._paired(self.rows(np.isin(self.replicates, other.replicates)))

    @cached_property
    def _paired_on_all(self) -> tuple[dict[str, Measured], int]:
        return self._paired(self.rows())

    def _paired(self, rows: Rows) -> tuple[dict[str, Measured], int]:
        measured = {each.name: each.of(rows) for each in _computable(self.task) if each.paired}
        return measured, rows.replications


def answers(task: Task, table: pa.Table) -> Iterator[MethodRows]:
    """A cell's rows, by method and estimand. A method that always failed has one empty set."""
    answered = pc.equal(table["error"], "")
    estimands = _masks(table["estimand"])
    for method, own in _masks(table["method"]).items():
        good = pc.and_(own, answered)
        failed = pc.sum(own).as_py() - pc.sum(good).as_py()
        masks = {name: pc.and_(good, mask) for name, mask in estimands.items()}
        found = {name: mask for name, mask in masks.items() if pc.any(mask).as_py()}
        for estimand, chosen in (found or {"": good}).items():
            yield MethodRows(
                task=task,
                method=method,
                estimand=estimand,
                table=table,
                chosen=chosen,
                failed=failed,
            )


def _masks(texts: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """Which rows have each text, in order of first appearance. Codes compare faster than texts."""
    unified = texts.unify_dictionaries()
    codes = pa.chunked_array([chunk.indices for chunk in unified.chunks])
    names = unified.chunk(0).dictionary.to_pylist()
    return {names[code]: pc.equal(codes, code) for code in codes.unique().to_pylist()}


def _computable(task: Task) -> list[Measure]:
    return [each for each in task.all_measures.values() if each.compute]


def performance(
    task: Task, table: pa.Table, measures: list[Measure] | None = None
) -> Iterator[Performance]:
    """Some measures of every method. By default, all."""
    for each in answers(task, table):
        rows = each.rows()
        for measure in measures or _computable(task):
            value, mcse, _ = measure.of(rows)
            yield Performance(
                method=each.method,
                estimand=each.estimand,
                measure=measure.name,
                value=value,
                mcse=mcse,
                used=rows.replications,
                failed=each.failed,
            )


def topics(task: Task, given: Iterable[tuple[object, str]]) -> dict[str, str]:
    """The question that each estimand answers, from pairs of an answerer and its estimand."""
    pairs = set(given)
    counts = Counter(who for who, _ in pairs)
    among_several = {estimand for who, estimand in pairs if counts[who] > 1}
    return {
        estimand: task.topic(estimand)
        if estimand in among_several or not task.sole_topic
        else task.sole_topic
        for _, estimand in pairs
    }


def paired_differences(task: Task, table: pa.Table) -> Iterator[Difference]:
    """Each method less each earlier one."""
    found = list(answers(task, table))
    topic_of = topics(task, [(each.method, each.estimand) for each in found])
    for first, second in combinations(found, 2):
        topic = topic_of[first.estimand]
        are_rivals = first.method != second.method and topic == topic_of[second.estimand]
        if not (are_rivals and len(first.replicates) and len(second.replicates)):
            continue
        earlier, used = first.beside(second)
        later, _ = second.beside(first)
        for measure in earlier:
            value, mcse, _influence = difference(later[measure], earlier[measure])
            yield Difference(
                method=second.method,
                versus=first.method,
                estimand=topic,
                measure=measure,
                value=value,
                mcse=mcse,
                used=used,
            )


def failures(_: Task, table: pa.Table) -> Iterator[Failure]:
    """Every distinct failure."""
    failed = table.select(["method", "error", "replicate"]).filter(pc.not_equal(table["error"], ""))
    if not len(failed):
        return
    groups = failed.to_pandas().groupby(["method", "error"], observed=True, sort=False)
    for (method, error), replicates in groups["replicate"]:
        yield Failure(method=method, error=error, failed=len(replicates), first=replicates.min())
