"""From a finished session to the named columns of its row."""

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.drills.items.response import Reals
from edusim.drills.measures import TOP_GRADE
from edusim.drills.session.grading import FULL_GRADE
from edusim.drills.session.loop import Session
from edusim.drills.world import Scores


def columns_of(session: Session) -> dict[str, float]:
    """Score a session. This lets the delay before the test of retention pass in it."""
    scores = session.scores()
    values = _learning(session, scores) | _grades(session, scores.bank) | _use(session)
    values["gain_per_question"] = _per(values["gain"], values["answers"])
    values["gain_per_minute"] = _per(values["gain"], values["minutes"])
    # This comes last, since forgetting changes what the others read.
    if forgetting := session.world.fading:
        session.forget(forgetting.delay_days)
        scores = session.scores()
    values["retention"] = (scores.bank - session.enrolled.starting_scores.bank).mean()
    values["retention_per_minute"] = _per(values["retention"], values["minutes"])
    if not np.isfinite(list(values.values())).all():
        raise ValueError("the model of learning gave a gain that is not finite")
    return values


def _per(gain: float, effort: float) -> float:
    """A policy that asks nothing gains nothing."""
    return gain / effort if effort else 0.0


def _share(flags: Flags) -> float:
    """Of nobody, the share is 0."""
    return _per(flags.sum(), len(flags))


def _learning(session: Session, scores: Scores) -> dict[str, float]:
    before = session.enrolled.starting_scores
    gain = scores.bank - before.bank
    gained = session.skill_gained()
    skill = gained.mean(axis=1)
    ability = session.enrolled.ability
    lower_quartile, upper_quartile = np.quantile(ability, [0.25, 0.75])
    weakest = ability <= lower_quartile
    strongest = ability >= upper_quartile
    material = session.world.material
    lacking = ability[:, None] + gained < material.skills.mastery
    of_last_lecture = gained[:, np.unique(material.skill[material.lectures[-1]])]
    final_ability = ability + of_last_lecture.mean(axis=1)
    return {
        "gain": gain.mean(),
        "transfer": (scores.reserved - before.reserved).mean(),
        "weakest_gain": gain[weakest].mean(),
        "weakest_skill": skill[weakest].mean(),
        "strongest_skill": skill[strongest].mean(),
        "skills_left_early": lacking[:, np.unique(material.skill)].mean(),
        "ability_mse": np.mean((session.tracker.ability - final_ability) ** 2),
    }


def _grades(session: Session, true_share: Reals) -> dict[str, float]:
    grade = session.grades.mean(axis=0)
    guessing = session.enrolled.guessing
    difficulty = session.world.material.items.b
    hardest = difficulty >= np.quantile(difficulty, 0.75)
    saw_a_hard_item = session.seen[:, hardest].any(axis=1)
    top = grade >= TOP_GRADE
    passes = grade >= session.world.pass_grade
    knows_enough = ~guessing & (FULL_GRADE * true_share >= session.world.pass_grade)
    return {
        "grade": grade.mean(),
        "grade_bias": (grade - FULL_GRADE * true_share).mean(),
        "grade_correlation": _correlation(grade, true_share),
        "pass_margin": _share(passes[knows_enough]) - _share(passes[~knows_enough]),
        "guessers": guessing.sum(),
        "passing_guessers": (guessing & passes).sum(),
        "top": top.sum(),
        "easy_top": (top & ~saw_a_hard_item).sum(),
    }


def _use(session: Session) -> dict[str, float]:
    """How much of the learners' time, and of the bank, was used."""
    viewers = np.count_nonzero(session.seen, axis=0)
    return {
        "answers": session.answers.mean(),
        "minutes": session.seconds.mean() / 60,
        "wasted_practice": session.wasted.mean(),
        "dropout": session.has_quit.mean(),
        "exposure": viewers.max() / len(session.seen),
        "coverage_of_bank": (viewers > 0).mean(),
    }


def _correlation(first: Floats, second: Reals) -> float:
    """Pearson's, or 0 where either is the same for everyone."""
    if np.ptp(first) and np.ptp(second):
        return float(np.corrcoef(first, second)[0, 1])
    return 0.0
