"""What a predictor is."""

from abc import abstractmethod
from typing import Annotated, Protocol

from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.core.components import Component
from edusim.core.specs import slot


class Fitted(Protocol):
    """A model of a score, ready to use."""

    def predict(self, x: Floats, /) -> Floats: ...


class Predictor(Component):
    """Fits a model of a score."""

    role = "predictor"

    @abstractmethod
    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        """A model of the scores `y` from `x`, which has a row a student and no gaps."""


AnyPredictor = Annotated[Predictor, slot("predictor")]
"""A field that takes a predictor by name, as a table, or as an object."""
