from abc import abstractmethod
from typing import Annotated, Any

from numpy.random import Generator

from edusim.core.components import Component
from edusim.core.specs import slot
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer


class Estimator(Component):
    """Estimates an effect from a cohort."""

    role = "estimator"

    @abstractmethod
    def __call__(self, cohort: Cohort, rng: Generator) -> Answer: ...


AnyEstimator = Annotated[Any, slot("estimator")]
