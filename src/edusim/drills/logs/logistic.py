"""Logistic models of an answer log: ability − difficulty + a line in some features.

Abilities are integrated out (marginal maximum likelihood). Fitting each as a number would bias
the slopes where learners stop because of their answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from edusim.core.arrays import Codes, Flags, Floats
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
_LEAST_CHANCE = 1e-300
_BATCH_ROWS = 4000
_FEWEST_NODES = 21
_MOST_NODES = 201
_NODES_PER_ROOT_ANSWER = 2.8


class Grid(NamedTuple):
    """The standard abilities over which a learner's own is integrated out."""

    nodes: Floats
    log_prior: Floats


class Batch(NamedTuple):
    """The answers of a few whole learners."""

    rows: slice
    starts: Codes
    """Where each learner starts, within the batch."""
    learner: Codes
    """Each row's learner, counted within the batch."""


@dataclass(frozen=True)
class Answers:
    """Rows of a log, sorted by learner and then by time, with the features of one model."""

    learner: Codes
    item: Codes
    correct: Floats
    features: Floats
    """Rows × terms."""
    terms: tuple[str, ...]

    def __getitem__(self, rows: Flags) -> "Answers":
        return replace(
            self,
            learner=self.learner[rows],
            item=self.item[rows],
            correct=self.correct[rows],
            features=self.features[rows],
        )

    def grid(self) -> Grid:
        """A grid that is fine enough. More answers pin an ability down more finely."""
        answers_each = len(self.learner) / len(np.unique(self.learner))
        count = np.clip(_NODES_PER_ROOT_ANSWER * answers_each**0.5, _FEWEST_NODES, _MOST_NODES)
        nodes = np.linspace(-4, 4, int(count))
        return Grid(nodes, np.log(softmax(-(nodes**2) / 2)))

    def batches(self) -> Iterator[Batch]:
        """A few learners at a time, so that a matrix of rows by abilities stays in the cache."""
        starts = np.flatnonzero(np.diff(self.learner, prepend=-1))
        first_learners = np.flatnonzero(np.diff(starts // _BATCH_ROWS, prepend=-1))
        all_edges = np.append(starts, len(self.learner))
        for first, stop in pairwise([*first_learners, len(starts)]):
            edges = all_edges[first : stop + 1]
            yield Batch(
                rows=slice(edges[0], edges[-1]),
                starts=edges[:-1] - edges[0],
                learner=np.repeat(np.arange(stop - first), np.diff(edges)),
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
    grid: Grid

    @property
    def item_difficulties(self) -> Floats:
        """Each item's difficulty with the intercept taken in, as a drill's b."""
        return self.difficulty[:-1] - self.intercept

    def one_step_ahead(self, answers: Answers) -> Floats:
        """The chance of each answer, knowing only that learner's earlier ones."""
        predicted = np.empty(len(answers.learner))
        for rows, starts, learner in answers.batches():
            chances = self._chances(answers, rows)
            wrong = 1 - answers.correct[rows, None]
            log_likelihood = np.log(np.abs(chances - wrong) + _LEAST_CHANCE)
            of_earlier_rows = log_likelihood.cumsum(axis=0) - log_likelihood
            of_earlier_learners = of_earlier_rows[starts][learner]
            posterior = softmax(self.grid.log_prior + of_earlier_rows - of_earlier_learners, axis=1)
            predicted[rows] = (posterior * chances).sum(axis=1)
        return predicted

    def for_new_learners(self, answers: Answers) -> Floats:
        """The share of fresh learners who would answer each row rightly."""
        prior = np.exp(self.grid.log_prior)
        shares = [self._chances(answers, batch.rows) @ prior for batch in answers.batches()]
        return np.concatenate(shares)

    def _chances(self, answers: Answers, rows: slice) -> Floats:
        """The chance of a right answer, as rows × abilities."""
        line = self.intercept + answers.features[rows] @ self.slopes
        log_odds = line - self.difficulty[answers.item[rows]]
        return expit(log_odds[:, None] + self.ability_sd * self.grid.nodes)


def fit_logistic(answers: Answers, items: int) -> Logistic:
    """The most probable model of some answers, to a bank of so many items."""
    posterior = _Posterior(answers, items)
    found = minimize(
        posterior.loss,
        posterior.start,
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 1e-8, "maxiter": 200},
    )
    return posterior.model_at(found.x)


class _Posterior:
    """The posterior of a model, over one vector of free parameters.

    The vector holds the line's weights, the difficulties and the SD of ability. They are rotated
    and scaled so that all have a like curvature, which L-BFGS needs.
    """

    def __init__(self, answers: Answers, items: int) -> None:
        self._terms = answers.terms
        self._grid = answers.grid()
        self._batches = list(answers.batches())
        self._sign = 2 * answers.correct - 1
        self._item = np.where(answers.item == NO_ITEM, items, answers.item)

        self._centre, self._scale = centre_and_scale(answers.features)
        standardized = (answers.features - self._centre) / self._scale
        design = np.column_stack([np.ones(len(standardized)), standardized])
        self._line_prior = np.append(0, _SLOPE_PRIOR / self._scale**2)
        curvature = design.T @ design / _ANSWERS_PER_CURVATURE
        curvature += np.diag(self._line_prior + _LEAST_CURVATURE)
        self._whiten = np.linalg.inv(np.linalg.cholesky(curvature)).T
        self._design = design @ self._whiten

        asked = np.bincount(self._item, minlength=items + 1)[:-1]
        item_curvature = asked / _ANSWERS_PER_CURVATURE + _ITEM_PRIOR
        self._item_unit = np.append(item_curvature**-0.5, 0)
        self._sd_unit = (answers.learner.max() + 1.0) ** -0.5
        self.start = np.zeros(design.shape[1] + len(self._item_unit) + 1)

    def loss(self, free: Floats) -> tuple[float, Floats]:
        """Minus the log posterior, and its gradient."""
        weights, difficulty, sd = self._unpacked(free)
        nodes, log_prior = self._grid
        log_odds = self._design @ weights - difficulty[self._item]
        shrinkage = (self._line_prior * (self._whiten @ weights)) @ self._whiten
        total = -(_ITEM_PRIOR * (difficulty @ difficulty) + shrinkage @ weights) / 2

        # Each row's derivative of the log-likelihood: by its log-odds, and by the SD of ability.
        derivatives = np.empty((len(log_odds), 2))
        one_and_node = np.column_stack([np.ones(len(nodes)), nodes])
        for rows, starts, learner in self._batches:
            sign = self._sign[rows, None]
            against_answer = -sign * (log_odds[rows, None] + sd * nodes)
            odds = np.exp(np.minimum(against_answer, _MOST_LOG_ODDS))
            log_joint = log_prior - np.add.reduceat(np.log1p(odds), starts)
            total += np.logaddexp.reduce(log_joint, axis=1).sum()
            misses = softmax(log_joint, axis=1)[learner] * (odds / (1 + odds))
            derivatives[rows] = sign * (misses @ one_and_node)

        by_log_odds, by_sd = derivatives.T
        by_item = -np.bincount(self._item, by_log_odds, len(difficulty)) - _ITEM_PRIOR * difficulty
        gradient = [
            by_log_odds @ self._design - shrinkage,
            self._item_unit * by_item,
            [self._sd_unit * by_sd.sum()],
        ]
        return -total, -np.concatenate(gradient)

    def model_at(self, free: Floats) -> Logistic:
        """The model for some free parameters, on the features' own scales."""
        weights, difficulty, sd = self._unpacked(free)
        line = self._whiten @ weights
        slopes = line[1:]
        return Logistic(
            intercept=line[0] - slopes @ (self._centre / self._scale),
            terms=self._terms,
            slopes=slopes / self._scale,
            difficulty=difficulty,
            ability_sd=abs(sd),
            grid=self._grid,
        )

    def _unpacked(self, free: Floats) -> tuple[Floats, Floats, float]:
        width = self._design.shape[1]
        weights = free[:width]
        difficulty = self._item_unit * free[width:-1]
        sd = 1 + self._sd_unit * free[-1]
        return weights, difficulty, sd
