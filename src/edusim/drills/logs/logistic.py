"""Logistic models of an answer log: ability − difficulty + a line in some features.

Abilities are integrated out (marginal maximum likelihood). Fitting each as a number would bias
the slopes where learners stop because of their answers. Each learner's integral is taken
around their own likeliest ability, since one grid for all has false optima where answers are many.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import Reals
from edusim.drills.logs.features import Terms
from edusim.drills.logs.reading import Log
from edusim.predictors.linear import centre_and_scale

NO_ITEM = -1
"""Stands for an item that has no difficulty of its own."""

_ITEM_PRIOR = 0.5
"""One over the variance of the normal prior on a difficulty."""
_SLOPE_PRIOR = 0.1
"""The same for a slope. It keeps near-collinear features from slopes that are huge and cancel."""
_ANSWERS_PER_CURVATURE = 5
"""An answer adds p(1 − p) to a curvature, which is about a fifth."""
_LEAST_CURVATURE = 1e-3
_MOST_LOG_ODDS = 50
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_MOST_NEWTON_STEPS = 30
_CLOSE_ENOUGH = 0.1
"""After a Newton step of less than this, in log-odds, next to nothing is left."""
_LOG_SD_RANGE = (-4, 3)
_LEAST_CHANCE = 1e-300
_BATCH_ROWS = 4000
_GRID_SIZES = (21, 201)
_NODES_PER_ROOT_ANSWER = 2.8


@dataclass(frozen=True)
class LogRows:
    """Rows of a log, sorted by learner and then by time, with the features of one model."""

    learner: Codes
    item: Codes
    correct: Floats
    features: Floats
    """Rows × terms."""
    terms: tuple[str, ...]

    @classmethod
    def of(cls, log: Log, terms: Terms) -> "LogRows":
        """All rows of a log."""
        return cls(
            learner=log.learner,
            item=log.item,
            correct=log.correct,
            features=np.reshape(list(terms.values()), (len(terms), len(log.item))).T,
            terms=tuple(terms),
        )

    def __getitem__(self, rows: Flags) -> "LogRows":
        return replace(
            self,
            learner=self.learner[rows],
            item=self.item[rows],
            correct=self.correct[rows],
            features=self.features[rows],
        )


@dataclass(frozen=True)
class Logistic:
    """A fitted model."""

    intercept: float
    terms: tuple[str, ...]
    slopes: Floats
    """One for each term."""
    difficulty: Floats
    """Each item's, around 0. A further 0 at the end serves `NO_ITEM`."""
    ability_sd: float
    grid: Floats
    """The standard abilities over which a prediction integrates."""
    fitted: Floats
    """The log-odds of each answer that it was fitted to, at the learner's likeliest ability."""

    @property
    def item_difficulties(self) -> Floats:
        """Each item's difficulty with the intercept taken in, as a drill's b."""
        return self.difficulty[:-1] - self.intercept

    def one_step_ahead(self, answers: LogRows) -> Floats:
        """The chance of each answer, knowing only that learner's earlier ones."""
        log_odds = self.intercept + answers.features @ self.slopes - self.difficulty[answers.item]
        first_row = answers.learner.searchsorted(answers.learner)
        predicted = np.empty(len(first_row))
        # A few whole learners at a time, so that a matrix of rows by abilities stays in the cache.
        cuts = np.flatnonzero(np.diff(first_row // _BATCH_ROWS)) + 1
        for rows in np.split(np.arange(len(first_row)), cuts):
            chances = expit(log_odds[rows, None] + self.ability_sd * self.grid)
            wrong = 1 - answers.correct[rows, None]
            log_likelihood = np.log(np.abs(chances - wrong) + _LEAST_CHANCE)
            of_earlier_rows = log_likelihood.cumsum(axis=0) - log_likelihood
            of_earlier_learners = of_earlier_rows[first_row[rows] - rows[0]]
            posterior = softmax(of_earlier_rows - of_earlier_learners - self.grid**2 / 2, axis=1)
            predicted[rows] = (posterior * chances).sum(axis=1)
        return predicted


def fit_logistic(answers: LogRows, items: int) -> Logistic:
    """The most probable model of some answers, to a bank of so many items."""
    posterior = _Posterior(answers, items)
    found = minimize(
        posterior.loss,
        posterior.start,
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 2e-7, "maxls": 6, "maxiter": 200},
    )
    return posterior.model_at(found.x)


class _Posterior:
    """The posterior of a model, over one vector of free parameters.

    The vector holds the line's weights, the difficulties and the SD of ability. They are rotated
    and scaled so that all have a like curvature, which L-BFGS needs.
    """

    def __init__(self, answers: LogRows, items: int) -> None:
        self._terms = answers.terms
        _, self._starts, self._lengths = np.unique(
            answers.learner, return_index=True, return_counts=True
        )
        self._modes = np.zeros(len(self._starts))
        self._against = (1 - 2 * answers.correct).astype(np.float32)
        self._item = np.where(answers.item == NO_ITEM, items, answers.item)

        self._centre, self._scale = centre_and_scale(answers.features)
        standardized = (answers.features - self._centre) / self._scale
        design = np.column_stack([np.ones(len(standardized)), standardized])
        self._line_prior = np.append(0, _SLOPE_PRIOR / self._scale**2)
        curvature = design.T @ design / _ANSWERS_PER_CURVATURE
        # What a learner's answers have in common is mostly put down to their ability.
        shared = np.add.reduceat(design, self._starts) / _ANSWERS_PER_CURVATURE
        curvature -= (shared.T / (self._lengths / _ANSWERS_PER_CURVATURE + 1)) @ shared
        curvature += np.diag(self._line_prior + _LEAST_CURVATURE)
        self._whiten = np.linalg.inv(np.linalg.cholesky(curvature)).T
        self._design = design @ self._whiten

        asked = np.bincount(self._item, minlength=items + 1)[:-1]
        item_curvature = asked / _ANSWERS_PER_CURVATURE + _ITEM_PRIOR
        self._item_unit = np.append(item_curvature**-0.5, 0)
        self._sd_unit = len(self._starts) ** -0.5
        self.start = np.zeros(design.shape[1] + len(self._item_unit) + 1)

    def loss(self, free: Floats) -> tuple[float, Floats]:
        """Minus the log posterior, and its gradient."""
        weights, difficulty, sd = self._unpacked(free)
        log_odds = self._design @ weights - difficulty[self._item]
        shrinkage = (self._line_prior * (self._whiten @ weights)) @ self._whiten
        total = -(_ITEM_PRIOR * (difficulty @ difficulty) + shrinkage @ weights) / 2

        against = self._against * log_odds.astype(np.float32)
        spread = self._find_modes(against, sd)
        abilities = self._modes + spread * _NODES[:, None]
        odds = self._odds_of_a_miss(against, abilities)
        squares = (abilities / sd) ** 2
        log_weights = np.log(_NODE_WEIGHTS) + _NODES**2 / 2
        log_joint = log_weights[:, None] + np.log(spread / sd) - squares / 2
        log_joint -= self._by_learner(np.log(1 + odds))
        total += np.logaddexp.reduce(log_joint).sum()

        posterior = softmax(log_joint, axis=0)
        misses = self._by_row(posterior) * odds / (1 + odds)
        by_log_odds = (-self._against * misses.sum(axis=0)).astype(float)
        by_log_sd = (posterior * (squares - 1)).sum()
        by_item = -np.bincount(self._item, by_log_odds, len(difficulty)) - _ITEM_PRIOR * difficulty
        gradient = [
            by_log_odds @ self._design - shrinkage,
            self._item_unit * by_item,
            [self._sd_unit * by_log_sd],
        ]
        return -total, -np.concatenate(gradient)

    def _find_modes(self, against: Reals, sd: float) -> Floats:
        """Move each learner's mode on by Newton's method, and give their posterior's SD."""
        for number in range(_MOST_NEWTON_STEPS):
            odds = self._odds_of_a_miss(against, self._modes)
            miss = odds / (1 + odds)
            curvature = self._by_learner(miss / (1 + odds)) + sd**-2
            step = -(self._by_learner(self._against * miss) + self._modes / sd**2) / curvature
            longest = 0.9**number  # so that it cannot swing to and fro
            self._modes += step.clip(-longest, longest)
            if np.abs(step).max() < _CLOSE_ENOUGH:
                break
        return curvature**-0.5

    def _odds_of_a_miss(self, against: Reals, abilities: Floats) -> Reals:
        """The odds against each answer that was given. Single precision halves the time."""
        log_odds = against + self._against * self._by_row(abilities)
        return np.exp(log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS, out=log_odds))

    def _by_row(self, of_learners: Floats) -> Reals:
        return np.repeat(of_learners.astype(np.float32), self._lengths, axis=-1)

    def _by_learner(self, of_rows: Reals) -> Floats:
        return np.add.reduceat(of_rows, self._starts, axis=-1).astype(float)

    def model_at(self, free: Floats) -> Logistic:
        """The model for some free parameters, on the features' own scales."""
        weights, difficulty, sd = self._unpacked(free)
        line = self._whiten @ weights
        slopes = line[1:]
        # More answers pin an ability down more finely.
        nodes = np.clip(_NODES_PER_ROOT_ANSWER * self._lengths.mean() ** 0.5, *_GRID_SIZES)
        return Logistic(
            intercept=line[0] - slopes @ (self._centre / self._scale),
            terms=self._terms,
            slopes=slopes / self._scale,
            difficulty=difficulty,
            ability_sd=sd,
            fitted=self._design @ weights - difficulty[self._item] + self._by_row(self._modes),
            grid=np.linspace(-4, 4, int(nodes)),
        )

    def _unpacked(self, free: Floats) -> tuple[Floats, Floats, float]:
        width = len(self._whiten)
        weights = free[:width]
        difficulty = self._item_unit * free[width:-1]
        sd = np.exp(np.clip(self._sd_unit * free[-1], *_LOG_SD_RANGE))
        return weights, difficulty, sd
