"""Sentences on how high a measure is, on how it changes, and on which method does best."""

import pandas as pd

from edusim.core.mcse import ROUNDING
from edusim.core.measure import Measure
from edusim.core.phrases import listed
from edusim.reports.figures import MOST_NAMED, Figure, Figures, named
from edusim.study import verdicts
from edusim.study.chance import beyond_chance, p_above

_LITTLE = 0.1
"""A change is little if it is less than this share of the largest."""


def on_level(figures: Figures, rows: pd.DataFrame, measure: Measure) -> list[str]:
    """Each of some `rows` of a `measure`, or else the lowest and the highest, unit by unit."""
    sentences = []
    for _, own in rows.groupby("unit", sort=False):
        is_one = own["method"].nunique() == 1
        has_rivals = len(figures.run.scenario.methods) > 1
        opening = f"For {named(own['method'])}, the" if is_one and has_rivals else "The"
        each = [
            figures.figure(row) + f" for `{row.method}`" * (not is_one) + figures.place(row)
            for row in own.itertuples()
        ]
        if len(own) > 1 and own["value"].max() - own["value"].min() < ROUNDING:
            whose = f" for {named(own['method'])}" * (not is_one)
            text = f"is {figures.figure(next(own.itertuples()))}{whose}{figures.where(own['cell'])}"
        elif len(own) <= MOST_NAMED:
            text = f"is {listed(each)}"
        else:
            text = f"runs from {each[own['value'].argmin()]}, to {each[own['value'].argmax()]}"
        sentences.append(f"{opening} {figures.run.heading(measure.name)} {text}.")
    return sentences


def on_trend(figures: Figures, rows: pd.DataFrame, key: str) -> list[str]:
    """How some `rows` of one measure move, from a key's first value to its last."""
    others = [figures.cells.loc[rows["cell"], each].to_numpy() for each in figures.cells]
    del others[figures.cells.columns.get_loc(key)]
    numbers = rows.groupby(["method", "estimand", *others], sort=False).ngroup()
    rows = rows.set_axis(numbers).assign(ideal=figures.judged["ideal"].reindex(rows.index).array)
    first, last = (rows.groupby(level=0).nth(end).sort_index() for end in (0, -1))
    change, verbs = last["value"] - first["value"], ("rises", "falls")
    if rows["ideal"].notna().all():
        change = abs(last["value"] - last["ideal"]) - abs(first["value"] - first["ideal"])
        verbs = ("gets worse", "gets better")
    # Cells share their draws, so the sum of the errors is on the safe side.
    p = 2 * p_above(abs(change), first["mcse"] + last["mcse"], first["used"] - 1)
    moves = beyond_chance(p, len(first)) & (abs(change) > _LITTLE * abs(change).max())
    starts = figures.among(first["cell"], "")
    clauses = []
    for verb, chosen in zip(verbs, (moves & (change > 0), moves & (change < 0)), strict=True):
        if chosen.any():
            own = first[chosen]
            where = starts.where(own["cell"])
            if len(own) < first["cell"].isin(own["cell"]).sum():
                where = f" in {len(own)} of {len(first)} comparisons"
            widest = [abs(change[chosen]).idxmax()]
            (start,), (end,) = first.loc[widest].itertuples(), last.loc[widest].itertuples()
            whose = f" for `{start.method}`" * (len(figures.run.scenario.methods) > 1)
            extent = f"{where}, most" * (len(own) > 1) + whose + starts.estimand(start)
            extent += starts.where([start.cell]) * (starts.where([start.cell]) not in extent)
            clauses.append(f"{verb}{extent}, from {figures.figure(start)} to {figures.figure(end)}")
    clauses += ["changes little otherwise"] * bool(clauses and not moves.all())
    ends = [figures.run.scenario.phrase(key, each) for each in figures.cells[key].unique()[[0, -1]]]
    subject = figures.run.heading(rows["measure"].iloc[0])
    text = "; it ".join(clauses) or "does not clearly change"
    return [f"From {ends[0]} to {ends[1]}, the {subject} {text}."]


def on_pair(figures: Figures, measure: Measure, method: str, versus: str) -> list[str]:
    """Where a method clearly beats another, and where it clearly loses."""
    pairs = verdicts.contests(figures.run, measure, figures.of(measure.name))
    pairs = pairs[(pairs["method"] == method) & (pairs["versus"] == versus)]
    if pairs.empty:
        return []
    wins = pairs[beyond_chance(pairs["p"], 2 * len(pairs))]
    losses = pairs[beyond_chance(pairs["p_behind"], 2 * len(pairs))]
    wins = wins[~wins["cell"].isin(losses["cell"])]
    clauses: list[str] = []
    details = []
    for verb, end, own in (("beats", "widest lead", wins), ("loses to", "worst loss", losses)):
        if len(own):
            is_partly = len(own) < pairs["cell"].isin(own["cell"]).sum()
            where = " in part" * bool(is_partly) + figures.where(own["cell"])
            rival = "it" if clauses else f"`{versus}` on {figures.run.heading(measure.name)}"
            clauses.append(f"{verb} {rival}{where}")
            widest = next(own.sort_values("value", key=abs).tail(1).itertuples())
            place = f",{figures.where([widest.cell])}," * (own["cell"].nunique() > 1)
            opening = f"its {end}{place} is " * (len(pairs) > 1)
            details.append(opening + _against(figures, widest))
    if clauses:
        level = set(pairs["cell"]) - {*wins["cell"], *losses["cell"]}
        rest = f", and does not clearly differ{figures.where(level)}" if level else ""
        return [f"`{method}` {', but '.join(clauses)}{rest}: {'; '.join(details)}."]
    widest = next(pairs.sort_values("value", key=abs).tail(1).itertuples())
    verdict = (
        f"`{method}` and `{versus}` do not clearly differ in {figures.run.heading(measure.name)}"
    )
    opening = "the widest gap is " * (len(pairs) > 1)
    return [f"{verdict}{figures.where(pairs['cell'])}: {opening}{_against(figures, widest)}."]


def winners(figures: Figures, measure: Measure) -> dict[str, list[int]]:
    """The cells in which each method clearly leads throughout, and under "" all the others."""
    leads = verdicts.leads(figures.run, measure, figures.of(measure.name))
    won: dict[str, list[int]] = {}
    for cell, own in leads.groupby("cell"):
        is_clear = own["clear"].all() and own["method"].nunique() == 1
        won.setdefault(own["method"].iloc[0] if is_clear else "", []).append(cell)
    return dict(sorted(won.items(), key=lambda each: (not each[0], -len(each[1]))))


def on_best(figures: Figures, measure: Measure) -> list[str]:
    """Who does best in which settings, by more than the paired error."""
    leads = verdicts.leads(figures.run, measure, figures.of(measure.name))
    won = winners(figures, measure)
    role = figures.run.task.method_role.replace("estimator", "method")
    best = f"best on {figures.run.heading(measure.name)}"
    if len(won.keys() - {""}) > 1:
        clauses = [
            f"`{method}` leads{figures.where(cells)}" if method else "none clearly leads elsewhere"
            for method, cells in won.items()
        ]
        return [f"No {role} clearly does {best} in every setting: {'; '.join(clauses)}."]
    for method, cells in won.items():
        own = leads[leads["cell"].isin(cells)]
        lead = next(own.sort_values("value", ascending=bool(method)).itertuples())
        verdict = f"`{method}` does" if method else f"No one {role} clearly does"
        rest = f", and no {role} clearly leads elsewhere" * (len(won) > 1)
        place = f",{figures.where([lead.cell])}," * (len(cells) > 1)
        opening = f"the {'narrowest' if method else 'widest'} lead{place} is " * (len(own) > 1)
        figure = _against(figures, lead, f" for `{lead.method}`" * (not method))
        return [
            f"{verdict} {best}{figures.where(cells)}{rest}: {opening}{figure} for `{lead.versus}`."
        ]
    return []


def _against(figures: Figures, pair: Figure, whose: str = "") -> str:
    """The two figures of a contest."""
    rows = figures.of(pair.measure)
    topics = verdicts.topics_of(figures.run, rows.set_index("cell")).to_numpy()
    rows = rows[(rows["cell"] == pair.cell) & (topics == pair.estimand)]
    own, other = (
        next(rows[rows["method"] == each].itertuples()) for each in (pair.method, pair.versus)
    )
    return f"{figures.figure(own)}{whose}{figures.estimand(own)} against {figures.figure(other)}"
