"""Share the missing replicates among workers, and take their rows as they come."""

from collections.abc import Callable, Iterator
from contextlib import closing

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend

from edusim.core import limits
from edusim.core.errors import InputError
from edusim.study.dispatch import Call, dispatch
from edusim.study.ledger import Ledger, Piece
from edusim.study.plan import Cell
from edusim.study.remote import is_remote
from edusim.study.worker import run_chunk

_PATIENCE_SECONDS = 2.0
"""A chunk that proves slower than expected comes back unfinished, so little can be lost."""
_CHUNK_SECONDS = 0.5
_FIRST_CHUNK = 32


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
    pace: dict[int | None, float] = {}  # replicates a second, by cell; None is the latest seen

    def work(gaps: list[tuple[Cell, range]]) -> Iterator[Call]:
        total = left = sum(len(gap) for _, gap in gaps)
        for cell, gap in gaps:
            while gap:
                known = pace.get(cell.index, pace.get(None))
                size = int(known * _CHUNK_SECONDS) if known else _FIRST_CHUNK
                # Chunks shrink near the end, so that the workers finish together.
                size = max(1, min(size, max(size // 8, left // (2 * workers)), total // workers))
                yield cell.index, (gap[:size], _PATIENCE_SECONDS)
                left, gap = left - len(gap[:size]), gap[size:]

    while gaps := [
        (cell, gap) for cell in cells for gap in ledger.missing(cell.index, wanted(cell.index))
    ]:
        with closing(dispatch(run_chunk, cells, work(gaps), workers)) as chunks:
            for chunk in chunks:
                pace[chunk.cell] = pace[None] = len(chunk.replicates) / max(chunk.seconds, 1e-6)
                piece = Piece.of(chunk, cells[0].task.columns)
                ledger.add(piece)
                on_piece(piece)
                limits.require_within(ledger.size, limits.RESULT_ROWS, "result rows")
