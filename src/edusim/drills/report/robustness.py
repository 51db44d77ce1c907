"""How well policies hold up under rival models of the learner.

A policy's regret is one number: its shortfall in one world, as a share of the uniform policy's
value. It is measured from the oracle where that is listed, and else from the best policy.
Robustness is the whole picture: all regrets, and where the ranking flips.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from edusim.core.components import Settings
from edusim.core.errors import InputError, require_known
from edusim.drills.measures import MEASURES
from edusim.study.chance import beyond_chance, p_above
from edusim.study.record import RunRecord

_GAINS = [each.name for each in MEASURES if each.better == "higher"]
_LEAST_GAIN = 1e-4
"""Where the uniform policy gains less, nothing is learned, and there is nothing to regret."""
_MOST_NAMED_CELLS = 6


@dataclass(frozen=True)
class Robustness:
    """The regrets of all policies on one measure, with the most robust policy first."""

    measure: str
    regret: pd.DataFrame
    """Policies × worlds, then `worst`: the shortfall, over uniform's value."""
    mcse: pd.DataFrame
    """The Monte Carlo error of each regret."""
    flips: list[str]
    """A sentence for each pair of policies of which each clearly beats the other somewhere."""
    reference: str
    """What the shortfall is measured from, in words."""


def robustness(run: RunRecord, measure: str, for_readers: bool = False) -> Robustness:
    """Compare a run's policies on a measure of gain, taking its cells as rival worlds.

    A varied parameter of a policy makes rival policies instead. Only `for_readers` are the
    policies and worlds under the scenario's labels.
    """
    if not for_readers:
        run = replace(run, scenario=run.scenario.changed(labels={}))
    uniform = _label_of("uniform", run)
    if uniform is None:
        raise InputError("regret is a share of the uniform policy's value: add it to [methods].")
    require_known("measure of gain", [measure], [n for n in _GAINS if n in run.task.columns])
    oracle = _label_of("oracle", run)
    worlds, first_variant = _worlds(run, measure)
    uniform = first_variant.get(uniform, uniform)
    worlds = {
        name: gains
        for name, gains in worlds.items()
        if uniform in gains and gains[uniform].mean() > _LEAST_GAIN
    }
    if not worlds:
        raise InputError(f"the uniform policy has no {measure} in any cell.")
    policies = list(pd.concat(worlds, join="inner"))  # those that answered in every world
    if oracle is not None:
        oracle = first_variant.get(oracle, oracle)
        if oracle not in policies:
            raise InputError("regret is measured from the oracle, which failed in some cell.")
        policies.remove(oracle)

    regret = pd.DataFrame(np.nan, pd.Index(policies, name="method"), list(worlds))
    errors = regret.copy()
    for name, gains in worlds.items():
        reference = gains[oracle or gains[policies].mean().idxmax()]
        for policy in policies:
            found = _regret(reference, gains[policy], gains[uniform])
            regret.loc[policy, name], errors.loc[policy, name] = found
    worst_world = regret.to_numpy().argmax(axis=1)
    errors["worst"] = errors.to_numpy()[np.arange(len(errors)), worst_world]
    regret["worst"] = regret.max(axis=1)
    order = regret["worst"].sort_values(kind="stable").index
    return Robustness(
        measure=measure,
        regret=regret.loc[order],
        mcse=errors.loc[order],
        flips=_flips(worlds, list(order)),
        reference="the oracle" if oracle else "the best policy listed",
    )


def default_robustness(run: RunRecord) -> Robustness | None:
    """The table that a drill with several cells shows unasked, on its first headline measure."""
    if len(run.cells) < 2:
        return None
    try:
        return robustness(run, run.headline[0], for_readers=True)
    except InputError:
        return None


def world_keys(run: RunRecord) -> list[str]:
    """The varied keys that belong to no policy."""
    return [key for key in run.cells if not key.startswith("methods.")]


def _worlds(run: RunRecord, measure: str) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """For each world, a measure as replicates × policies. Also each policy's first variant."""
    gains: dict[str, dict[str, pd.Series]] = {}
    first_variant: dict[str, str] = {}
    label = run.scenario.label
    for cell in run.ledger.cells():
        settings = run.settings_of(cell)
        world = " ".join(str(label(settings[key], key)) for key in world_keys(run)) or "all"
        for answers in run.answers(cell):
            policy = " ".join([label(answers.method), *_variant(answers.method, settings)])
            first_variant.setdefault(answers.method, policy)
            if len(answers.replicates):
                # Cells share their draws, so a policy that is not varied only repeats itself.
                values = pd.Series(answers.column(measure), answers.replicates)
                gains.setdefault(world, {}).setdefault(policy, values)
    return {world: pd.DataFrame(each) for world, each in gains.items()}, first_variant


def _variant(label: str, settings: Settings) -> list[str]:
    """The values of a policy's varied parameters."""
    prefix = f"methods.{label}."
    return [
        f"{key.removeprefix(prefix)}={value}"
        for key, value in settings.items()
        if f"{key}.".startswith(prefix)
    ]


def _regret(reference: pd.Series, own: pd.Series, uniform: pd.Series) -> tuple[float, float]:
    """A regret, and its Monte Carlo error by the delta method."""
    regret = (reference.mean() - own.mean()) / uniform.mean()
    return regret, (reference - own - regret * uniform).sem() / uniform.mean()


def _label_of(kind: str, run: RunRecord) -> str | None:
    labels = (label for label, spec in run.scenario.methods.items() if spec.get("kind") == kind)
    return next(labels, None)


def _clear_wins(worlds: dict[str, pd.DataFrame], winner: str, loser: str) -> str:
    """The names of the worlds in which one policy clearly beats another."""
    leads = {name: gains[winner] - gains[loser] for name, gains in worlds.items()}
    wins = [
        name
        for name, lead in leads.items()
        if beyond_chance(p_above(lead.mean(), lead.sem(), lead.count() - 1), 2 * len(worlds))
    ]
    return ", ".join(wins[:_MOST_NAMED_CELLS])


def _flips(worlds: dict[str, pd.DataFrame], policies: list[str]) -> list[str]:
    flips = []
    for first, second in combinations(policies, 2):
        wins = _clear_wins(worlds, first, second)
        if wins and (losses := _clear_wins(worlds, second, first)):
            flips.append(f"{first} beats {second} under {wins}, and loses under {losses}.")
    return flips
