"""What a predictor is."""

import inspect
from abc import abstractmethod
from typing import Annotated, Any, Protocol, Self

from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.core.components import Adapter, Component
from edusim.core.errors import InputError
from edusim.core.specs import Context, slot


class Fitted(Protocol):
    """A model of a score, ready to use."""

    def predict(self, x: Floats, /) -> Floats: ...


class Predictor(Component):
    """Fits a model of a score."""

    role = "predictor"

    @abstractmethod
    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        """A model of the scores `y` from `x`, which has a row a student and no gaps."""


class Regressor(Adapter, Predictor):
    """Any scikit-learn regressor. Each fit takes a new copy, so that no state carries over."""

    role = "predictor"

    @classmethod
    def accepts(cls, thing: object) -> bool:
        return hasattr(thing, "predict") and hasattr(thing, "get_params")

    @classmethod
    def around(cls, thing: Any, given: dict[str, Any], context: Context) -> Self:
        predictor = cls(adapted=thing, arguments=given)
        try:
            predictor._unfitted()
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from error
        return predictor

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        return seeded(self._unfitted(), rng).fit(x, y)

    def _unfitted(self) -> Any:
        from sklearn.base import clone

        regressor: Any = self.adapted() if inspect.isclass(self.adapted) else clone(self.adapted)
        return clone(regressor.set_params(**self.arguments)) if self.arguments else regressor


def seeded(regressor: Any, rng: Generator) -> Any:
    """Fill every unset `random_state`, a pipeline's inner ones too, from the method's stream."""
    unset = [
        name
        for name, value in regressor.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return regressor.set_params(**{name: int(rng.integers(2**31)) for name in unset})


AnyPredictor = Annotated[Predictor, slot("predictor")]
"""A field that takes a predictor by name, as a table, or as an object."""
