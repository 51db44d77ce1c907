"""scikit-learn regressors as predictors."""

from numpy.random import Generator
from pydantic import Field
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from edusim.core.arrays import Floats
from edusim.predictors.predictor import Fitted, Predictor, seeded


class Forest(Predictor):
    """Predict by the average of many decision trees (a random forest)."""

    trees: int = Field(100, ge=1, le=10_000, description="Number of trees.")
    leaf: int = Field(5, ge=1, description="Fewest students in a leaf.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        forest = RandomForestRegressor(self.trees, min_samples_leaf=self.leaf)
        return seeded(forest, rng).fit(x, y)


class Tree(Predictor):
    """Predict by one decision tree, which sorts students by a series of yes-or-no questions."""

    depth: int = Field(5, ge=1, description="Most levels.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        return seeded(DecisionTreeRegressor(max_depth=self.depth), rng).fit(x, y)


class BoostedTrees(Tree):
    """Predict by many decision trees, each of which attends to the errors of those before it.

    It is the boosting paper's BDTR-SP: AdaBoost over regression trees, with linear loss.
    """

    trees: int = Field(150, ge=1, le=10_000, description="Number of trees.")
    rate: float = Field(0.1, gt=0, description="Learning rate.")

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Fitted:
        tree = DecisionTreeRegressor(max_depth=self.depth)
        boosted = AdaBoostRegressor(
            tree, n_estimators=self.trees, learning_rate=self.rate, loss="linear"
        )
        return seeded(boosted, rng).fit(x, y)
