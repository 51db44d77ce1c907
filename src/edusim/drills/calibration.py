"""Rates that give every model of learning the same curve under uniform allocation.

Otherwise the model with the largest gains would decide a comparison by its size, not its shape.
"""

import numpy as np

from edusim.core.arrays import Codes, Floats
from edusim.drills.items import Items
from edusim.drills.learning import Flat, Learning, Practice

_LEARNERS, _PROBES = 4000, 8


def calibrated_rates(
    model: Learning, items: Items, skill: Codes, abilities: Floats, rate: float, questions: int
) -> tuple[Floats, float]:
    """The rate at each question that keeps a large class's accuracy on the curve of `flat`.

    Second comes how far above that curve the accuracy ends, where no rates can follow it.
    """
    if isinstance(model, Flat) or not model.learns:
        return np.full(questions, rate), 0.0
    rng, rows = np.random.default_rng(0), np.arange(_LEARNERS)
    usual_memory = type(model).remembered is Learning.remembered
    reference = Flat(memory=model.memory) if usual_memory else Flat()
    ability = np.quantile(abilities, (rows + 0.5) / _LEARNERS)
    # Accuracy is followed on a few items for each learner.
    probes = rng.integers(len(items), size=(_LEARNERS, _PROBES))
    probed, seen = items[probes], np.zeros(probes.shape)
    learned, asked = np.zeros((_LEARNERS, model.skills)), np.empty((questions, _LEARNERS), int)
    rates, current = np.zeros(questions), rate

    def accuracy(gains: Floats, memory: Floats) -> float:
        return probed.chance(
            ability[:, None] + np.take_along_axis(gains, skill[probes], 1) + memory
        ).mean()

    for number in range(questions):
        item = asked[number] = rng.integers(len(items), size=_LEARNERS)
        own, times = learned[rows, skill[item]], (asked[:number] == item).sum(axis=0)
        chance = items[item].chance(ability + own + model.remembered(times))
        luck = (rng.permutation(_LEARNERS) + 0.5) / _LEARNERS
        practice = Practice(chance, rng.random(_LEARNERS) < chance, own, luck, number)
        seen += probes == item[:, None]
        wanted = accuracy(np.full(learned.shape, rate * (number + 1)), reference.remembered(seen))
        memory, tried = model.remembered(seen), learned.copy()
        tried[rows, skill[item]] += model(practice, current)
        without = accuracy(learned, memory)
        # Gains are nearly linear in the rate, and the next question makes up what is left.
        if (step := accuracy(tried, memory) - without) > 1e-9:
            rates[number] = np.clip(current * (wanted - without) / step, 0, 30 * rate)
            current = max(rates[number], rate)
        learned[rows, skill[item]] += model(practice, rates[number])
    return rates, accuracy(learned, memory) - wanted
