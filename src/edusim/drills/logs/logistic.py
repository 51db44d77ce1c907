"""Logistic models of an answer log: ability − difficulty + a line in some features.

Abilities are integrated out (marginal maximum likelihood). Fitting each as a number would bias
the slopes where learners stop because of their answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from edusim.core.arrays import Codes, Floats
from edusim.predictors.linear import centre_and_scale

_ITEM_PRECISION = 0.5
_SLOPE_PRECISION = 0.1
"""A faint prior, which keeps near-collinear features from slopes that are huge and cancel."""
_BLOCK_ROWS = 4000


@dataclass(frozen=True)
class Answers:
    """In order within each learner. An item of −1 has no difficulty of its own."""

    learner: Codes
    item: Codes
    features: Floats
    correct: Floats

    def __getitem__(self, rows: object) -> "Answers":
        return Answers(*(column[rows] for column in vars(self).values()))

    def grid(self) -> tuple[Floats, Floats]:
        """Standard abilities and their log prior. More answers pin an ability down more finely."""
        each = len(self.learner) / len(np.unique(self.learner))
        nodes = np.linspace(-4, 4, int(np.clip(2.8 * each**0.5, 21, 201)))
        return nodes, np.log(softmax(-(nodes**2) / 2))

    def blocks(self) -> Iterator[tuple[slice, Codes, Codes]]:
        """A few whole learners at a time: their rows, where each starts, each row's learner."""
        starts = np.flatnonzero(np.diff(self.learner, prepend=-1))
        cuts = np.flatnonzero(np.diff(starts // _BLOCK_ROWS, prepend=-1))
        edges = np.append(starts, len(self.learner))
        for first, last in pairwise([*cuts, len(starts)]):
            own = edges[first : last + 1]
            yield (
                slice(own[0], own[-1]),
                own[:-1] - own[0],
                np.repeat(np.arange(last - first), np.diff(own)),
            )


@dataclass(frozen=True)
class Logistic:
    intercept: float
    slopes: Floats
    difficulty: Floats
    """Around 0; the last is for items of −1."""
    ability_sd: float
    nodes: Floats
    log_prior: Floats

    def chances(self, answers: Answers, rows: slice) -> Floats:
        """Rows × abilities."""
        fixed = (
            self.intercept
            + answers.features[rows] @ self.slopes
            - self.difficulty[answers.item[rows]]
        )
        return expit(fixed[:, None] + self.ability_sd * self.nodes)

    def one_step_ahead(self, answers: Answers) -> Floats:
        """The chance of each answer, knowing only that learner's earlier ones."""
        predicted = np.empty(len(answers.learner))
        for rows, starts, learner in answers.blocks():
            chances = self.chances(answers, rows)
            fit = np.log(np.abs(chances - (1 - answers.correct[rows, None])) + 1e-300)
            earlier = fit.cumsum(axis=0) - fit
            weights = softmax(self.log_prior + earlier - earlier[starts][learner], axis=1)
            predicted[rows] = (weights * chances).sum(axis=1)
        return predicted

    def for_new_learners(self, answers: Answers) -> Floats:
        """The share of fresh learners who would answer each row rightly."""
        return np.concatenate(
            [self.chances(answers, rows) @ np.exp(self.log_prior) for rows, *_ in answers.blocks()]
        )


def fit_logistic(answers: Answers, items: int) -> Logistic:
    (count, width), (nodes, log_prior) = answers.features.shape, answers.grid()
    centre, scale = centre_and_scale(answers.features)
    standard = np.column_stack([np.ones(count), (answers.features - centre) / scale])
    prior = np.append(0, _SLOPE_PRECISION / scale**2)
    # Rotated and scaled so that every parameter has a like curvature, which L-BFGS needs.
    whiten = np.linalg.inv(np.linalg.cholesky(standard.T @ standard / 5 + np.diag(prior + 1e-3))).T
    design, sign, blocks = standard @ whiten, 2 * answers.correct - 1, list(answers.blocks())
    item = np.where(answers.item < 0, items, answers.item)
    reach = np.append(
        (np.bincount(item, minlength=items + 1)[:-1] / 5 + _ITEM_PRECISION) ** -0.5, 0
    )
    sd_reach = (answers.learner.max() + 1.0) ** -0.5

    def unpack(free: Floats) -> tuple[Floats, Floats, float]:
        return free[: width + 1], reach * free[width + 1 : -1], 1 + sd_reach * free[-1]

    def loss(free: Floats) -> tuple[Any, Floats]:
        weights, difficulty, sd = unpack(free)
        fixed, pulls = design @ weights - difficulty[item], np.empty((count, 2))
        held_back = (prior * (whiten @ weights)) @ whiten
        total = -(_ITEM_PRECISION * (difficulty @ difficulty) + held_back @ weights) / 2
        for rows, starts, learner in blocks:
            against = np.exp(np.minimum(-sign[rows, None] * (fixed[rows, None] + sd * nodes), 50))
            fit = log_prior - np.add.reduceat(np.log1p(against), starts)
            total += np.logaddexp.reduce(fit, axis=1).sum()
            misses = softmax(fit, axis=1)[learner] * (against / (1 + against))
            pulls[rows] = sign[rows, None] * (misses @ np.column_stack([nodes**0, nodes]))
        on_items = -np.bincount(item, pulls[:, 0], items + 1) - _ITEM_PRECISION * difficulty
        return -total, -np.concatenate(
            [pulls[:, 0] @ design - held_back, reach * on_items, [sd_reach * pulls[:, 1].sum()]]
        )

    found = minimize(
        loss,
        np.zeros(width + items + 3),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 1e-8, "maxiter": 200},
    )
    weights, difficulty, sd = unpack(found.x)
    intercept, *slopes = whiten @ weights
    return Logistic(
        intercept - slopes @ (centre / scale), slopes / scale, difficulty, abs(sd), nodes, log_prior
    )
