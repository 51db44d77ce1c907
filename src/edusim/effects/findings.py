"""What a study of estimators shows, in sentences."""

import math

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from edusim.core.arrays import Flags
from edusim.core.mcse import ROUNDING
from edusim.core.phrases import decimals, with_error
from edusim.core.wording import Note
from edusim.reports.evidence import MOST_DETAILS, Evidence, named, worst_of_each
from edusim.study.record import RunRecord
from edusim.study.verdicts import ranked_on, topics_of

_RIVAL_TRUTHS = Note(
    "The methods aim at different truths, so a difference in bias or RMSE need not be one of "
    "merit. See the measure `truth`; a top-level `target` gives all one.",
    "rival truths",
)
_CLEAR_EFFECT = 4
"""A mean truth within this many errors of 0 gives no power to speak of."""


def findings(evidence: Evidence) -> list[str]:
    """The sentences that the numbers support."""
    run = evidence.run
    found = [*_truth(evidence), *_bias(evidence), *_coverage(evidence), *_false_alarms(evidence)]
    for name in ("bias", "coverage", "power"):
        found += evidence.on_doubts(name)
    if "power" in run.headline:
        found += _power(evidence)
    ranked = ranked_on(run)
    # A method can win on power by its bias, so power is not a contest.
    if ranked and ranked.name in run.headline and ranked.name != "power":
        found += evidence.on_best(ranked)
    for measure in run.task.added:
        found += evidence.on_ideal(measure.name)
    return found


def held_to_ideal(rows: pd.DataFrame) -> pd.DataFrame:
    """Power has an ideal only with no effect, and even sound methods exaggerate a small one."""
    truths = rows[rows["measure"] == "truth"]
    is_null = (truths["value"].abs() < ROUNDING) & ~(truths["mcse"] > ROUNDING)
    is_power = rows["measure"] == "power"
    applies = np.where(is_power, _shares_answers(rows, truths[is_null]), True)
    rows = rows.assign(better=rows["better"].mask(is_power, "lower"))
    return rows[applies & (rows["measure"] != "exaggeration")]


def _shares_answers(rows: pd.DataFrame, others: pd.DataFrame) -> Flags:
    """Which rows are of the same cell, method and estimand as one of the others."""
    keys = ["cell", "method", "estimand"]
    return rows.set_index(keys).index.isin(others.set_index(keys).index)


def _truth(evidence: Evidence) -> list[str]:
    truths = evidence.of("truth")
    spans = [f"{_truth_span(own)} {unit}".strip() for unit, own in truths.groupby("unit")]
    text = f"The true effect is {' or '.join(spans)}."
    if error := truths["truth_error"].max():
        text += (
            f" It has a standard error of its own, of up to {error:.2g}. There, tests of bias add "
            "that to the MCSE in quadrature, and no other measure is judged."
        )
    return [text]


def _truth_span(truths: pd.DataFrame) -> str:
    places = max(2, decimals(truths["value"].abs().max(), digits=2))

    def text(row: pd.Series) -> str:
        if row["mcse"] > ROUNDING:
            return with_error(row["value"], row["mcse"], places)
        return f"{row['value']:z.{places}f}"

    low = truths.loc[truths["value"].idxmin()]
    high = truths.loc[truths["value"].idxmax()]
    if f"{low['value']:z.{places}f}" == f"{high['value']:z.{places}f}":
        return text(low)
    return f"between {text(low)} and {text(high)}"


def _bias(evidence: Evidence) -> list[str]:
    tests = evidence.tests_of("bias")
    misses = tests[tests["misses"]]
    worst = worst_of_each(misses)
    sentences = []
    for row in worst[:MOST_DETAILS]:
        size = f"{evidence.figure(abs(row.value), row)} {row.unit}".strip()
        side = "high" if row.value > 0 else "low"
        cells = misses.loc[misses["method"] == row.method, "cell"].nunique()
        extent = f", and is clearly biased in {cells} of {tests['cell'].nunique()} cells"
        sentences.append(
            f"`{row.method}` comes out {size} too {side}{evidence.place(row)}"
            f"{extent if cells > 1 else ''}."
        )
    if others := [row.method for row in worst[MOST_DETAILS:]]:
        sentences.append(f"Bias also shows in {named(others)}.")
    in_doubt = tests["misses"] | tests["doubtful"] | tests["error"].isna()
    clean = tests[~tests["method"].isin(tests.loc[in_doubt, "method"])]
    if len(clean):
        verb = "shows" if clean["method"].nunique() == 1 else "show"
        bounds = [f"± {_bound(own)} {unit}".strip() for unit, own in clean.groupby("unit")]
        sentences.append(f"{named(clean['method'])} {verb} no bias beyond {' or '.join(bounds)}.")
    return sentences


def _bound(tests: pd.DataFrame) -> str:
    """The far end of the widest 95% interval, rounded up."""
    bound = (tests["gap"].abs() + stdtrit(tests["df"], 0.975) * tests["error"]).max()
    places = decimals(bound, digits=2)
    return f"{math.ceil(round(bound * 10**places, 6)) / 10**places:.{places}f}"


def _coverage(evidence: Evidence) -> list[str]:
    tests = evidence.tests_of("coverage")
    if tests.empty:
        return []
    intervals = f"{100 * tests['ideal'].iloc[0]:g}% intervals"
    short = tests[tests["misses"] & (tests["gap"] < 0)]
    ample = tests[tests["misses"] & ~tests["method"].isin(short["method"])]
    text = f"No method's {intervals} clearly cover too seldom."
    if len(short):
        text = f"The {intervals} cover too seldom for {evidence.with_worst(short)}."
    if len(ample):
        text += f" They cover more often than they need to for {evidence.with_worst(ample)}."
    return [text]


def _false_alarms(evidence: Evidence) -> list[str]:
    tests = evidence.tests_of("power")
    if tests.empty:
        return []
    limit = f"{100 * evidence.run.scenario.alpha:g}%"
    if not tests["misses"].any():
        return [f"With no effect, no method's false alarms clearly exceed {limit}."]
    methods = evidence.with_worst(tests[tests["misses"]])
    return [f"With no effect, false alarms exceed {limit} for {methods}."]


def _power(evidence: Evidence) -> list[str]:
    """Only where a method shows no fault, since bias and narrow intervals would pass for power."""
    truths = evidence.of("truth")
    effects = truths[truths["value"].abs() > _CLEAR_EFFECT * truths["mcse"] + ROUNDING]
    tests = evidence.judged
    is_cautious = (tests["measure"] == "coverage") & (tests["gap"] > 0)
    faulty = tests.loc[tests["misses"] & ~is_cautious, "method"]
    power = evidence.of("power")
    power = power[_shares_answers(power, effects) & ~power["method"].isin(faulty)]
    subject = "Among the methods that show no fault, power" if len(faulty) else "Power"
    return evidence.on_range(power, subject)


def notes(run: RunRecord) -> list[str]:
    """What would mislead a reader who compares the methods."""
    return [_RIVAL_TRUTHS] if _truths_differ(run) else []


def _truths_differ(run: RunRecord) -> bool:
    truths = run.measured.query("measure == 'truth' and failed == 0")
    for _, own in truths[topics_of(run, truths) == run.task.sole_topic].groupby(level=0):
        if np.ptp(own["value"]) > max(6 * own["mcse"].max(), 0.05 * own["value"].abs().max()):
            return True
    return False
