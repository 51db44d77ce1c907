"""Symbolic regression as a scikit-learn estimator."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from edusim.core.arrays import Floats
from edusim.core.specs import validated
from edusim.predictors.symbolic.ensemble import Expression
from edusim.predictors.symbolic.predictor import Symbolic

_DEFAULT = Symbolic()
_INPUT = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """The median of a few short formulas from the knee of a complexity–error front.

    X may have gaps. After `fit`, it has:

    - `formulas_`: the ensemble's formulas, the knee's first, in the columns' names and units;
    - `members_`: the models behind them, each with its own `predict`;
    - `front_`: the Pareto front, as a DataFrame;
    - `feature_importances_`: each column's share in what moves the predictions.

    Args:
        generations: The most generations to evolve.
        patience: It stops after this many generations without gain.
        members: The most formulas in the ensemble.
        random_state: The seed of the shuffles behind the importances. The search needs none.
    """

    def __init__(
        self,
        generations: int = _DEFAULT.generations,
        patience: int = _DEFAULT.patience,
        members: int = _DEFAULT.members,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.generations = generations
        self.patience = patience
        self.members = members
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search for formulas that give `y` from the columns of `X`."""
        features, scores = validate_data(self, X, y, y_numeric=True, **_INPUT)
        settings = {name: getattr(self, name) for name in Symbolic.model_fields}
        self._seed = check_random_state(self.random_state).randint(2**31)
        rng = np.random.default_rng(self._seed)
        self.ensemble_ = validated(Symbolic, settings).fit(features, scores.astype(float), rng)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The median of the formulas, for each row of `X`."""
        check_is_fitted(self)
        return self.ensemble_.predict(validate_data(self, X, reset=False, **_INPUT))

    @property
    def members_(self) -> list[Expression]:
        """The models of the ensemble, the knee first."""
        return [model.expression for model in self.ensemble_.members]

    @property
    def formulas_(self) -> list[str]:
        """The members as Python expressions."""
        return [member.text(self._names()) for member in self.members_]

    @property
    def front_(self) -> pd.DataFrame:
        """The models that no other beats on both complexity and error."""
        return pd.DataFrame(self.ensemble_.described(self.ensemble_.front, self._names()))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share in what moves the predictions."""
        return self.ensemble_.importance(self._seed)

    def _names(self) -> list[str]:
        unnamed = [f"x{k}" for k in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", unnamed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
