"""Symbolic regression by gplearn's genetic programming."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from gplearn.genetic import SymbolicRegressor
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.predictors.linear import centre_and_scale
from edusim.predictors.predictor import Predictor, draw_seed
from edusim.predictors.symbolic.ensemble import Ensemble, Model
from edusim.predictors.symbolic.formula import quoted

if TYPE_CHECKING:
    from gplearn._program import _Program
    from gplearn.functions import _Function

_SIGNS = {"add": "+", "sub": "-", "mul": "*"}


class Gplearn(Predictor):
    """Search for a formula that fits, by the library gplearn. A fit takes seconds by default.

    In its formulas, div(a, b) is a/b, or 1 where |b| is at most 0.001.
    """

    population: int = Field(1000, ge=20, description="Programs in each generation.")
    generations: int = Field(20, ge=1, description="Generations to evolve.")
    members: int = Field(5, ge=1, description="Most models in the ensemble.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Ensemble:
        return Ensemble(partial(self._search, rng=rng), x, y, self.members)

    def _search(self, x: Floats, y: Floats, rng: Generator) -> list[Model]:
        # gplearn draws its constants from [-1, 1], so it needs standard units.
        centre, scale = centre_and_scale(np.column_stack([x, y]))
        search = SymbolicRegressor(
            population_size=self.population,
            generations=self.generations,
            metric="mse",
            random_state=draw_seed(rng),
        )
        search.fit((x - centre[:-1]) / scale[:-1], (y - centre[-1]) / scale[-1])
        # gplearn keeps the last generation and its ancestors, and puts None in the others' places.
        kept = [each for generation in search._programs for each in generation or () if each]
        distinct = {str(program): program for program in kept}
        return [
            Model(
                complexity=program.length_,
                error=program.raw_fitness_,
                write=partial(_Rescaled, program, centre, scale),
            )
            for program in distinct.values()
            if np.isfinite(program.raw_fitness_)
        ]


@dataclass(frozen=True)
class _Rescaled:
    """One of gplearn's programs, in the user's units. The outcome's centre and scale come last."""

    program: "_Program"
    centre: Floats
    scale: Floats

    @property
    def columns(self) -> set[int]:
        return {int(node) for node in self.program.program if isinstance(node, int | np.integer)}

    def predict(self, x: Floats) -> Floats:
        standard = self.program.execute((x - self.centre[:-1]) / self.scale[:-1])
        return self.centre[-1] + self.scale[-1] * standard

    def text(self, names: Sequence[str]) -> str:
        standard = self._next_branch(iter(self.program.program), names)
        return f"{self.centre[-1]:.9g} + {self.scale[-1]:.9g}*{standard}"

    def _next_branch(self, nodes: Iterator["_Function | int | float"], names: Sequence[str]) -> str:
        """A node is a constant, a column, or a function that its two arguments follow."""
        node = next(nodes)
        if isinstance(node, float):
            return f"({node:.9g})"
        if isinstance(node, int | np.integer):
            name = quoted(names[int(node)])
            return f"(({name} - {self.centre[node]:.9g})/{self.scale[node]:.9g})"
        left = self._next_branch(nodes, names)
        right = self._next_branch(nodes, names)
        if node.name in _SIGNS:
            return f"({left} {_SIGNS[node.name]} {right})"
        return f"div({left}, {right})"
