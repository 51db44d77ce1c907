"""Share the missing replicates among workers, and take their rows as they come."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend

from edusim.core import limits
from edusim.core.errors import InputError
from edusim.study.plan import Cell
from edusim.study.running.dispatch import Call, dispatch
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.plug_ins import plug_in_titles
from edusim.study.running.remote import is_remote
from edusim.study.running.worker import Chunk, run_chunk

_PATIENCE_SECONDS = 2.0
"""A chunk that proves slower than expected comes back unfinished, so little can be lost."""
_CHUNK_SECONDS = 0.5
_FIRST_CHUNK = 32
_WORKERS_START_SECONDS = 1.0
_PROBE_SECONDS = 0.05
_Gaps = list[tuple[Cell, range]]
"""The replicates that are missing, each range with its cell."""


def count_workers(jobs: int | None) -> int:
    """None means what a surrounding `joblib.parallel_config` says, or else every core."""
    if jobs is not None and not (isinstance(jobs, int) and (jobs == -1 or 0 < jobs <= 1024)):
        raise InputError(f"jobs must be from 1 to 1024, or -1 for every core, not {jobs}.")
    workers = effective_n_jobs(jobs or get_active_backend()[1] or -1)
    # Asked for one job, joblib would leave a cluster idle and run it here.
    return max(workers, 2) if is_remote() else workers


def run_missing(
    cells: list[Cell],
    wanted: Callable[[int], int],
    ledger: Ledger,
    workers: int,
    on_piece: Callable[[Piece], None],
) -> None:
    """Bring every cell up to the replicates that it wants, which may rise as rows come.

    How the work is cut up changes no number.
    """
    pace = _Pace(workers)
    while gaps := [
        (cell, gap) for cell in cells for gap in ledger.missing(cell.index, wanted(cell.index))
    ]:
        if workers > 1 and _head_start.suits(cells):
            source = _head_start.chunks(gaps)
        else:
            source = dispatch(run_chunk, cells, pace.calls(gaps), workers)
        with closing(source) as chunks:
            for chunk in chunks:
                pace.learn_from(chunk)
                piece = Piece.of(chunk, cells[0].task.columns)
                ledger.add(piece)
                on_piece(piece)
                limits.require_within(ledger.size, limits.RESULT_ROWS, "result rows")


class _HeadStart:
    """Runs replicates in this process, for as long as that is quicker than starting workers.

    Workers stay for later runs, so the allowance is one for the whole process.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds_left = seconds

    def suits(self, cells: list[Cell]) -> bool:
        """A plug-in goes to the workers, where its crash can be survived."""
        return self._seconds_left > 0 and not is_remote() and not any(map(plug_in_titles, cells))

    def chunks(self, gaps: _Gaps) -> Generator[Chunk, None, None]:
        """Stops once the rest, at the latest pace, would take longer than is left."""
        left = sum(len(gap) for _, gap in gaps)
        for cell, gap in gaps:
            while gap:
                chunk = run_chunk(cell, gap, _PROBE_SECONDS)
                done = len(chunk.replicates)
                left -= done
                gap = gap[done:]
                self._seconds_left -= chunk.seconds
                if left * chunk.seconds / done > self._seconds_left:
                    self._seconds_left = 0
                yield chunk
                if self._seconds_left <= 0:
                    return


_head_start = _HeadStart(_WORKERS_START_SECONDS)


class _Pace:
    """Cuts work into chunks of about half a second, by how fast the earlier ones were."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._size_by_cell: dict[int, int] = {}
        self._latest_size = _FIRST_CHUNK

    def learn_from(self, chunk: Chunk) -> None:
        per_second = len(chunk.replicates) / max(chunk.seconds, 1e-6)
        self._latest_size = self._size_by_cell[chunk.cell] = int(per_second * _CHUNK_SECONDS)

    def calls(self, gaps: _Gaps) -> Iterator[Call]:
        total = left = sum(len(gap) for _, gap in gaps)
        for cell, gap in gaps:
            while gap:
                usual = self._size_by_cell.get(cell.index, self._latest_size)
                # Chunks shrink near the end, so that the workers finish together.
                near_the_end = max(usual // 8, left // (2 * self._workers))
                size = max(1, min(usual, near_the_end, total // self._workers))
                yield cell.index, (gap[:size], _PATIENCE_SECONDS)
                left -= len(gap[:size])
                gap = gap[size:]
