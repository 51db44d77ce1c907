"""Successive halving: each round has half the candidates of the last, on twice the replicates."""

import math
from dataclasses import dataclass, field

import numpy as np

from edusim.commands.search.space import Space
from edusim.commands.search.surrogate import proposals
from edusim.core.arrays import Floats
from edusim.core.components import Settings
from edusim.core.errors import InputError, describe, listing
from edusim.study.evaluation import Evaluations
from edusim.study.scenario import settings_text
from edusim.study.summary import Performance

FIELDS = (64, 32, 16, 8, 4)
"""The number of candidates in each round."""
MOST_FAILED = 0.1
_FEWEST_REPLICATES = 2
_FAILURE_IN_SDS = 3
"""A failed replicate counts as so much worse than the mean, so that failing does not pay."""


@dataclass(kw_only=True, eq=False)
class Candidate:
    """One setting of the parameters, and what is known of it."""

    point: Floats
    settings: Settings
    number: int | None = None
    """Its number among the evaluations. An impossible candidate has none."""
    problem: str = ""
    """Why it cannot win."""
    cells: list[Performance] = field(default_factory=list)
    replications: int = 0
    loss: float = math.inf


def worst(cells: list[Performance], sign: int) -> Performance:
    """The cell that is furthest from the aim. `sign` is 1 to minimise, and -1 to maximise."""
    return max(cells, key=lambda cell: math.inf if math.isnan(cell.value) else sign * cell.value)


def require_one_estimand(cells: list[list[Performance]]) -> list[Performance]:
    """Each cell's only value."""
    for found in cells:
        if len(found) > 1:
            raise InputError(
                f"{found[0].method} has several estimands "
                f"({listing(each.estimand for each in found)}), and a search needs one. "
                "Choose a method, or parameters of the method or world, that give one."
            )
    return [found[0] for found in cells]


def fails_often(cell: Performance) -> bool:
    """Whether too many replicates failed for the rest to speak for them."""
    return cell.failed > MOST_FAILED * (cell.used + cell.failed)


class Halving:
    """A search whose every round costs about `budget` replicates in each cell."""

    def __init__(
        self, space: Space, evaluations: Evaluations, sign: int, budget: int, seed: int
    ) -> None:
        """Lay out the first round, which fills the space evenly. Nothing is run yet."""
        from scipy.stats import qmc

        self._space = space
        self._evaluations = evaluations
        self._sign = sign
        self._budget = budget
        self._rng = np.random.default_rng(seed)
        self._by_settings: dict[str, Candidate] = {}
        self._entered(qmc.Sobol(len(space), seed=self._rng).random(FIELDS[0]))
        if not evaluations.cells:
            raise InputError(self.candidates[0].problem)

    @property
    def candidates(self) -> list[Candidate]:
        """All that have been tried, in order."""
        return list(self._by_settings.values())

    def winner(self) -> Candidate:
        """Run every round. The better candidates go on, and the surrogate adds as many again."""
        self._measure(self.candidates, FIELDS[0])
        ranked = self._ranked(self.candidates)
        for size in FIELDS[1:]:
            new = [each for each in self._proposed(size // 2) if each.number is not None]
            racing = list(dict.fromkeys([*new, *ranked]))[:size]
            self._measure(racing, size)
            ranked = self._ranked(racing)
        return ranked[0]

    def _entered(self, points: Floats) -> list[Candidate]:
        entered = []
        for point in points:
            shares = zip(self._space.items(), point.tolist(), strict=True)
            settings = {key: each.at(share) for (key, each), share in shares}
            if repr(settings) not in self._by_settings:
                candidate = Candidate(point=point, settings=settings)
                try:
                    candidate.number = self._evaluations.add(settings)
                except InputError as error:
                    candidate.problem = describe(error)
                self._by_settings[repr(settings)] = candidate
            entered.append(self._by_settings[repr(settings)])
        return entered

    def _measure(self, racing: list[Candidate], size: int) -> None:
        possible = {each.number: each for each in racing if each.number is not None}
        replications = max(_FEWEST_REPLICATES, self._budget // min(size, len(self.candidates)))
        found = self._evaluations.measured(list(possible), replications)
        for (number, candidate), cells in zip(possible.items(), found, strict=True):
            candidate.cells = require_one_estimand(cells)
            candidate.replications = replications
            candidate.problem = ""
            if any(map(fails_often, candidate.cells)):
                candidate.problem = self._evaluations.first_error(number)
            elif not all(math.isfinite(cell.value) for cell in candidate.cells):
                candidate.problem = f"{candidate.cells[0].measure} has no value."
            losses = map(self._loss, candidate.cells)
            candidate.loss = math.inf if candidate.problem else max(losses)

    def _loss(self, cell: Performance) -> float:
        share_failed = cell.failed / (cell.used + cell.failed)
        return self._sign * cell.value + share_failed * _FAILURE_IN_SDS * _sd(cell)

    def _ranked(self, racing: list[Candidate]) -> list[Candidate]:
        """The best first. If all of a round are out, earlier candidates come back."""
        for group in (racing, self.candidates):
            if sound := [each for each in group if not each.problem]:
                return sorted(sound, key=lambda each: each.loss)
        first = next(each for each in self.candidates if each.cells)
        raise InputError(
            f"no candidate gave a value. At {settings_text(first.settings)}: {first.problem}"
        )

    def _proposed(self, count: int) -> list[Candidate]:
        tried = self.candidates
        # A few replicates say little of their own spread, so the candidates pool it.
        spreads = [_sd(worst(each.cells, self._sign)) for each in tried if not each.problem]
        replications = np.array([each.replications or 1 for each in tried])
        mcse = np.median(spreads) / np.sqrt(replications)
        points = np.array([each.point for each in tried])
        loss = np.array([each.loss for each in tried])
        return self._entered(proposals(self._space, points, loss, mcse, count, self._rng))


def _sd(cell: Performance) -> float:
    """The spread of one replicate."""
    return cell.mcse * math.sqrt(cell.used) if math.isfinite(cell.mcse) else 0.0
