"""Symbolic regression as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from edusim.core.arrays import Floats
from edusim.core.specs import validated
from edusim.predictors.symbolic.predictor import Symbolic

_DEFAULT = Symbolic()
_INPUT: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """The median of a few short formulas from the knee of a complexity–error front.

    `edusim show symbolic` describes the parameters. X may have gaps. After `fit`:

    - `formulas_`: the ensemble's formulas, the knee's first, in the columns' names and units;
    - `members_`: the models behind them, each with its own `predict`;
    - `front_`: the Pareto front, as a DataFrame;
    - `feature_importances_`: each column's share in what moves the predictions.
    """

    def __init__(
        self,
        generations: int = _DEFAULT.generations,
        patience: int = _DEFAULT.patience,
        members: int = _DEFAULT.members,
        random_state: Any = None,
    ) -> None:
        self.generations = generations
        self.patience = patience
        self.members = members
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        x, y = validate_data(self, X, y, y_numeric=True, **_INPUT)
        settings = {name: getattr(self, name) for name in Symbolic.model_fields}
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.ensemble_ = validated(Symbolic, settings).fit(x, y.astype(float), rng)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.ensemble_.predict(validate_data(self, X, reset=False, **_INPUT))

    @property
    def members_(self) -> list[Any]:
        return [model.expression for model in self.ensemble_.members]

    @property
    def formulas_(self) -> list[str]:
        return [member.text(self._names()) for member in self.members_]

    @property
    def front_(self) -> pd.DataFrame:
        return pd.DataFrame(self.ensemble_.described(self.ensemble_.front, self._names()))

    @property
    def feature_importances_(self) -> Floats:
        return self.ensemble_.importance()

    def _names(self) -> list[str]:
        unnamed = [f"x{k}" for k in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", unnamed))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
