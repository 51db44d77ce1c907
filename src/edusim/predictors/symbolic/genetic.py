"""Symbolic regression by gplearn's genetic programming."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicRegressor
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.ensemble import Ensemble, Model
from edusim.predictors.symbolic.formula import quoted

_SIGNS = {"add": "+", "sub": "-", "mul": "*"}


class Gplearn(Predictor):
    """Symbolic regression by gplearn. A fit at its defaults takes seconds.

    In its formulas, div(a, b) is a/b, or 1 where |b| is at most 0.001.
    """

    population: int = Field(1000, ge=20, description="Programs in each generation.")
    generations: int = Field(20, ge=1, description="Generations to evolve.")
    members: int = Field(5, ge=1, description="Most models in the ensemble.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Ensemble:
        return Ensemble(self._search, x, y, rng, self.members)

    def _search(self, x: Floats, y: Floats, rng: Generator) -> list[Model]:
        # gplearn draws its constants from [-1, 1], so it needs standard units.
        centre, scale = centre_and_scale(np.column_stack([x, y]))
        search = SymbolicRegressor(
            population_size=self.population,
            generations=self.generations,
            metric="mse",
            random_state=int(rng.integers(2**31)),
        )
        search.fit((x - centre[:-1]) / scale[:-1], (y - centre[-1]) / scale[-1])
        # The last generation, and such ancestors as gplearn keeps.
        programs = {str(p): p for generation in search._programs for p in generation or () if p}
        return [
            Model(each.length_, each.raw_fitness_, partial(_Program, each, centre, scale))
            for each in programs.values()
            if np.isfinite(each.raw_fitness_)
        ]


@dataclass(frozen=True)
class _Program:
    """One of gplearn's programs, in the user's units. The outcome's centre and scale come last."""

    program: Any
    centre: Floats
    scale: Floats

    @property
    def columns(self) -> set[int]:
        return {int(node) for node in self.program.program if isinstance(node, int | np.integer)}

    def predict(self, x: Floats) -> Floats:
        standard = self.program.execute((x - self.centre[:-1]) / self.scale[:-1])
        return self.centre[-1] + self.scale[-1] * standard

    def text(self, names: Sequence[str]) -> str:
        def written(nodes: Iterator[Any]) -> str:
            node = next(nodes)
            if isinstance(node, float):
                return f"({node:.9g})"
            if isinstance(node, int | np.integer):
                name = quoted(names[int(node)])
                return f"(({name} - {self.centre[node]:.9g})/{self.scale[node]:.9g})"
            left, right = written(nodes), written(nodes)
            sign = _SIGNS.get(node.name)
            return f"({left} {sign} {right})" if sign else f"div({left}, {right})"

        return f"{self.centre[-1]:.9g} + {self.scale[-1]:.9g}*{written(iter(self.program.program))}"
