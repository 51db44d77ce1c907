"""What a predictor is."""

import inspect
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Protocol, Self

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Adapter, Component
from edusim.core.errors import InputError
from edusim.core.specs import Context, slot

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Fitted(Protocol):
    """A model of a score, ready to use."""

    def predict(self, x: Floats, /) -> Floats:
        """The predicted score of each row of `x`."""


class Predictor(Component):
    """Fits a model of a score."""

    role = "predictor"
    is_quick: ClassVar[bool] = False
    """Whether thousands of fits to a class take about a second, so that they can be afforded."""

    @abstractmethod
    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        """A model of the scores `y` from `x`, which has a row a student and no gaps.

        Random numbers come from `rng`.
        """

    def predict_held_out(
        self, x: Floats, targets: Floats, training: Flags, held_out: Flags, rng: Generator
    ) -> Floats:
        """Fit every target on every training set, and predict the students held out from it.

        A predictor that can make these fits all at once overrides this.

        Args:
            x: Students × features, without gaps.
            targets: Targets × students.
            training: Sets × students. A fit may read only these students' targets.
            held_out: Sets × students. These are to be predicted.
            rng: The source of random numbers.

        Returns:
            Sets × targets × students. Only the entries of held-out students count.
        """
        predicted = np.zeros((len(training), *targets.shape))
        for own, known, wanted in zip(predicted, training, held_out, strict=True):
            for row, target in zip(own, targets, strict=True):
                row[wanted] = self.fit(x[known], target[known], rng).predict(x[wanted])
        return predicted

    def predict_folds(
        self, x: Floats, targets: Floats, fold: Codes, learn_from: Flags, rng: Generator
    ) -> Floats | None:
        """Out-of-fold predictions by a quicker way than a fit for each fold, if there is one.

        It predicts the `targets` from `x`, by models of the students to `learn_from` outside each
        `fold`, and averages over the splits. Random numbers come from `rng`.
        """
        return None

    def with_cuts(self, cuts: tuple[float, ...]) -> Self:
        """The predictor for a course whose letters change at these `cuts`. Most do not care."""
        return self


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

    def _unfitted(self) -> "BaseEstimator":
        from sklearn.base import clone

        is_class = inspect.isclass(self.adapted)
        regressor: BaseEstimator = self.adapted() if is_class else clone(self.adapted)
        if not self.arguments:
            return regressor
        # An argument may itself be an estimator, which must be copied too.
        return clone(regressor.set_params(**self.arguments))


def draw_seed(rng: Generator) -> int:
    """A seed from `rng`, for a library that takes no generator."""
    return int(rng.integers(2**31))


def seeded(regressor: "BaseEstimator", rng: Generator) -> "BaseEstimator":
    """Fill every unset `random_state` of a `regressor`, a pipeline's inner ones too, from `rng`."""
    unset = [
        name
        for name, value in regressor.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return regressor.set_params(**{name: draw_seed(rng) for name in unset})


AnyPredictor = Annotated[Predictor, slot("predictor")]
"""A field that takes a predictor by name, as a table, or as an object."""
