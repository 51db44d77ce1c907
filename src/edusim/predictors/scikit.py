"""scikit-learn regressors as predictors."""

import inspect
from typing import Any, Self

from numpy.random import Generator
from pydantic import Field, PrivateAttr
from sklearn.base import clone
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from edusim.core.arrays import Floats
from edusim.core.components import Adapter
from edusim.core.errors import InputError
from edusim.predictors.predictor import Fitted, Predictor


class Forest(Predictor):
    """A random forest."""

    trees: int = Field(100, ge=1, le=10_000, description="Number of trees.")
    leaf: int = Field(5, ge=1, description="Fewest students in a leaf.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        forest = RandomForestRegressor(self.trees, min_samples_leaf=self.leaf)
        return seeded(forest, rng).fit(x, y)


class Tree(Predictor):
    """One regression tree."""

    depth: int = Field(5, ge=1, description="Most levels.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        return seeded(DecisionTreeRegressor(max_depth=self.depth), rng).fit(x, y)


class BoostedTrees(Tree):
    """The boosting paper's BDTR-SP: AdaBoost over regression trees, with linear loss."""

    trees: int = Field(150, ge=1, le=10_000, description="Number of trees.")
    rate: float = Field(0.1, gt=0, description="Learning rate.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        tree = DecisionTreeRegressor(max_depth=self.depth)
        boosted = AdaBoostRegressor(
            tree, n_estimators=self.trees, learning_rate=self.rate, loss="linear"
        )
        return seeded(boosted, rng).fit(x, y)


class Scikit(Adapter, Predictor):
    """Any scikit-learn regressor. Each fit takes a new copy, so that no state carries over."""

    regressor: Any
    _origin: tuple[Any, dict[str, Any]] = PrivateAttr()

    @classmethod
    def around(cls, origin: Any, parameters: dict[str, Any]) -> Self:
        try:
            regressor: Any = origin() if inspect.isclass(origin) else clone(origin)
            predictor = cls(regressor=regressor.set_params(**parameters))
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from error
        predictor._origin = origin, parameters
        return predictor

    def origin(self) -> tuple[Any, dict[str, Any]]:
        return self._origin

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        return seeded(clone(self.regressor), rng).fit(x, y)


def seeded(regressor: Any, rng: Generator) -> Any:
    """Fill every unset `random_state`, a pipeline's inner ones too, from the method's stream."""
    unset = [
        name
        for name, value in regressor.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return regressor.set_params(**{name: int(rng.integers(2**31)) for name in unset})
