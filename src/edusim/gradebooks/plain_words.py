"""The answer of an analysis, for an instructor with no training in methods."""

import numpy as np
from scipy.special import stdtrit

from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import Adjusted, compared
from edusim.effects.estimators.unadjusted import Gain
from edusim.effects.estimators.uptake import AsTreated
from edusim.gradebooks.assumptions import erasing_strength, strongest_prior
from edusim.gradebooks.findings import Finding
from edusim.reports.numbers import number


def unit(cohort: Cohort) -> tuple[float, str]:
    """What to multiply an effect by, and the name of its unit."""
    return (100, "percentage points") if np.isin(cohort.outcome, (0, 1)).all() else (1, "points")


def effect(finding: Finding, cohort: Cohort, who: str) -> str:
    times, name = unit(cohort)
    value, _, low, high, p = (times * each for each in finding.numbers)
    size, start, end = (number(each, high - low) for each in (abs(value), low, high))
    alike = "with the same priors" if isinstance(finding.core, Adjusted) else "in the other group"
    verdict = (
        "That is more than chance explains."
        if p < times * cohort.alpha
        else "The data cannot tell this from no effect."
    )
    if (side := getattr(finding.core, "alternative", "two-sided")) != "two-sided":
        sought = "gain" if side == "greater" else "loss"
        found = "one" if p < times * cohort.alpha else "none"
        verdict = f"A one-sided test, for a {sought} alone, finds {found}."
    change = f"{size} {name} {'higher' if value >= 0 else 'lower'} on {cohort.outcome_name}"
    if finding.cohort is None:
        lead = f"One SD more of {who} went with a score {change}, all else being equal."
    elif isinstance(finding.core, Gain):
        lead = (
            f"From {cohort.prior_names[0]} to {cohort.outcome_name}, students with {who} gained "
            f"{size} {name} {'more' if value >= 0 else 'less'} than students {alike}."
        )
    elif isinstance(finding.core, AsTreated):
        lead = f"Students who took the treatment up scored {change} than all others."
    elif finding.estimate.target == "compliers":
        lead = f"Students who took the treatment up scored {change} than they would have without."
    else:
        lead = f"Students with {who} scored {change} than students {alike}."
    return (
        f"{lead} The {100 - 100 * cohort.alpha:g}% interval runs from {start} to {end}. {verdict}"
    )


def beyond(finding: Finding, cohort: Cohort) -> str:
    """A pooled mean, as it holds for terms that were not seen."""
    times, name = unit(cohort)
    value, _, low, high, _ = (times * each for each in finding.numbers)
    mean, start, end = (number(each, high - low) for each in (value, low, high))
    return (
        "That holds for these terms or experiments together. Effects may differ between them, so "
        f"the mean over all such, future ones too, is less certain: {mean} {name}, from {start} "
        f"to {end}."
    )


def beforehand(cohort: Cohort) -> str:
    cohort = compared(cohort)
    if not cohort.prior_names:
        return "No prior grade was given, so there is no telling whether the groups were alike."
    prior = np.ma.masked_invalid(cohort.prior)
    for term in () if cohort.experiment is None else np.unique(cohort.experiment):
        own = prior[cohort.experiment == term]  # its tests may have a scale of their own
        prior[cohort.experiment == term] = (own - own.mean(axis=0)) / own.std(axis=0)
    first, second = prior[cohort.treated], prior[~cohort.treated]
    spread = np.ma.sqrt((first.var(axis=0) + second.var(axis=0)) / 2)
    gaps = ((first.mean(axis=0) - second.mean(axis=0)) / spread).filled(0)
    k = int(np.abs(gaps).argmax())
    verdict = "Hardly" if abs(gaps[k]) < 0.1 else "A little" if abs(gaps[k]) < 0.25 else "Yes"
    means = " against ".join(
        number(each[:, k].mean(), spread.filled(1)[k] * 3) for each in (first, second)
    )
    name = cohort.prior_names[k]
    size = f"{abs(gaps[k]):.2f} SD"
    gap = f"{means}, or {size}" if cohort.experiment is None else f"{size} within terms"
    return f"{verdict}. The widest gap was in {name}: {gap}."


def hidden_selection(finding: Finding) -> str:
    if not (finding.cohort and isinstance(finding.core, Adjusted)):
        return "Anything that differs between the groups could account for this answer."
    cohort = finding.core.prepare(finding.cohort)
    name, bias = strongest_prior(cohort)
    twin = "could be enough" if bias >= abs(finding.value) else "would not be enough"
    return (
        "The answer assumes that nothing but the priors steered both the choice of group and the "
        "score. Something unrecorded, such as motivation, would erase it if it explained "
        f"{erasing_strength(finding):.0%} of what the priors leave unexplained in both. Something "
        f"as influential as {name} {twin}."
    )


def detectable(finding: Finding, cohort: Cohort) -> str:
    (times, name), (_, se, low, high, _), df = unit(cohort), finding.numbers, finding.estimate.df
    # From the interval, so that a method with no standard error, or a widened one, is served too.
    half = (high - low) / 2
    size = times * (
        half + stdtrit(df, 0.8) * (se if se > 0 else half / stdtrit(df, 1 - cohort.alpha / 2))
    )
    return (
        f"About {number(size, size)} {name}: an effect of that size would show four times in five. "
        "A smaller one could well be missed."
    )
