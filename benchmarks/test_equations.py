import numpy as np
import pytest
from scipy.special import expit

from edusim import Cohort, Truth
from edusim.effects.worlds.equations.world import Equations

VARIABLES = {
    "section": "groups(8)",
    "teacher": "normal(0, 0.4, per=section)",
    "ability": "normal()",
    "pretest": "0.8 * ability + normal(0, 0.6)",
    "workshop": "bernoulli(logistic(strength * pretest + teacher))",
    "exam": "0.7 * ability + teacher + effect * workshop + normal(0, 0.6)",
}


def by_hand(students, rng, strength=1.0, effect=0.3):
    section = np.repeat(np.arange(8), students // 8)
    teacher = rng.normal(0, 0.4, 8)[section]
    ability = rng.normal(size=students)
    pretest = 0.8 * ability + rng.normal(0, 0.6, students)
    chance = expit(strength * pretest + teacher)
    workshop = rng.random(students) < chance
    untreated = 0.7 * ability + teacher + rng.normal(0, 0.6, students)
    treated = untreated + effect
    exam = np.where(workshop, treated, untreated)
    return Cohort(exam, workshop, pretest[:, None], block=section), Truth(
        untreated, treated, chance
    )


@pytest.mark.parametrize("students", [200, 10_000, 1_000_000])
def test_equations_beside_numpy(race, report, students):
    world = Equations(
        students=students,
        treatment="workshop",
        outcome="exam",
        prior=["pretest"],
        block="section",
        parameters={"effect": 0.3, "strength": 1.0},
        variables=VARIABLES,
    )
    rng = np.random.default_rng(0)
    draws = max(1, 400_000 // students)

    def repeated(draw):
        return lambda: all(draw() for _ in range(draws))

    own, peer = race(repeated(lambda: world.draw(rng)), repeated(lambda: by_hand(students, rng)))
    report(f"speed of equations over NumPy's, {students:,} students", peer / own, "0.5")
    report(f"nanoseconds a student, {students:,} students", 1e9 * own / draws / students)
