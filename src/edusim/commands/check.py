"""Contract checks for a method or world, whose messages name the likely mistake."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np

from edusim.commands.options import Plugins
from edusim.core.catalog import Catalog, fills
from edusim.core.errors import ContractError, describe
from edusim.core.specs import Context, as_table, build
from edusim.core.streams import method_stream, world_stream
from edusim.core.task import make_task
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import named_estimates
from edusim.study.plug_ins import running_plug_ins, seed_global_generators
from edusim.study.scenario import with_setting

_WORLD = {"kind": "course", "students": 120, "effect": 2.0, "points": {"mean": 40, "sd": 10}}
_DRILL = {
    "kind": "drill",
    "learners": 40,
    "items": 24,
    "lectures": 2,
    "stop": {"right": 8, "after": 15},
}
_DRAWS = 12


@running_plug_ins()
def check(thing: Any, *, world: Any = None, plugins: Plugins = ()) -> list[str]:
    """Check a method, a world or a part of one, and return what held.

    Raises `ContractError` at the first fault. An estimator is tried on a randomised course with a
    large effect; one that needs other data takes the `world` that draws them.
    """
    context = Context(Catalog(plugins))
    kind = as_table(thing).get("kind")

    def is_a(role: str) -> bool:
        return kind in context.catalog.names(role) if isinstance(kind, str) else fills(role, kind)

    if is_a("world"):
        return _check_world(thing, context)
    if is_a("predictor") and not is_a("estimator"):
        thing = {"kind": "added-value", "predictor": thing}
    drills = is_a("policy") and not is_a("estimator")
    if not drills and is_a("learning"):
        return _check_world(_DRILL | {"learning": thing}, context)
    if not drills and is_a("grading"):
        thing, drills = {"kind": "tutor-web", "grading": thing}, True
    source = build("world", world or (_DRILL if drills else _WORLD), context, "world")
    task = make_task(source.task, 0.05)
    method = build(task.role, thing, context)
    draws = [task.draw(source, world_stream(0, k)) for k in range(_DRAWS)]

    def answer(copy: Any, k: int) -> Any:
        if task.role == "estimator":
            _require_untouched(copy, draws[k][0])
        return [row.values for row in task.score(draws[k], copy, method_stream(0, k, "check"))]

    passed = ["It gives finite answers, and leaves its data alone.", *_repeatable(method, answer)]
    if world is None and not drills:
        passed += _sensible(method, draws)
    return passed


def _require_untouched(method: Any, cohort: Cohort) -> None:
    method(lent := cohort.copy(), method_stream(0, 0, "check"))
    for name, column in lent.columns().items():
        if column.tobytes() != cohort.columns()[name].tobytes():
            raise ContractError(f"it changed the cohort's {name}. Copy an array first.")


def _repeatable(thing: Any, answer: Callable[[Any, int], Any]) -> list[str]:
    """The same stream must give the same answer, in a worker too, whatever came before."""
    try:
        fresh = pickle.loads(cloudpickle.dumps(thing))
    except Exception as error:
        raise ContractError(
            f"it cannot be sent to a worker ({describe(error)}). Does it hold a file or a lock?"
        ) from error

    def attempt(copy: Any, k: int) -> bytes:
        seed_global_generators(0, k, "check")
        try:
            return np.array(answer(copy, k), float).tobytes()
        except ContractError:
            raise
        except Exception as error:
            hint = " Copy an array before changing it." * ("read-only" in str(error))
            hint += " A policy calls its first argument `state`." * ("'Cohort' o" in str(error))
            raise ContractError(f"it raised {describe(error)}.{hint}") from error

    first, second, again = attempt(thing, 0), attempt(thing, 1), attempt(thing, 0)
    if first != again or second != attempt(fresh, 1):
        raise ContractError(
            "the same data and rng gave another answer. It keeps state between replicates, or "
            "has a random generator of its own."
        )
    return ["It can be sent to a worker.", "It keeps no state, and its random numbers repeat."]


def _sensible(method: Any, draws: list[Any]) -> list[str]:
    def estimate(cohort: Any, k: int) -> Any:
        return next(named_estimates(method(cohort, method_stream(0, k, "check"))))[1]

    estimates = [estimate(cohort, k) for k, (cohort, _) in enumerate(draws)]
    if all(each.value < 0 for each in estimates):
        raise ContractError("it finds harm where there is a large gain. Is it control − treated?")
    if estimates[0].se:
        cohort = draws[0][0]
        larger = estimate(replace(cohort, outcome=10 * cohort.outcome, prior=10 * cohort.prior), 0)
        if larger.se > 50 * estimates[0].se:
            raise ContractError("its se grows with the square of the scale. Is it a variance?")
        if np.mean([each.se for each in estimates]) > 4 * np.std([e.value for e in estimates]):
            raise ContractError(
                "its se is over four times the spread of its estimates. Is it an SD, not yet "
                "divided by the root of the group's size?"
            )
    return ["Its sign is right, and its standard error is of a plausible size."]


def _check_world(spec: Any, context: Context) -> list[str]:
    world = build("world", spec, context)
    task = make_task(world.task, 0.05)

    def answer(copy: Any, k: int) -> Any:
        columns = task.sample(task.draw(copy, world_stream(0, k)), reveal=True)
        return np.concatenate([each for each in columns.values() if each.dtype.kind in "bif"])

    passed = _repeatable(world, answer)
    if world.task != "effect":
        return passed
    cohort, truth = task.draw(world, world_stream(0, 0))
    seen = ~np.isnan(cohort.outcome)
    if not np.allclose(cohort.outcome[seen], (truth.untreated + truth.added(cohort))[seen]):
        raise ContractError(
            "the outcomes are not the potential outcomes of each student's arm. Truth takes "
            "(untreated, treated), in that order."
        )
    passed.append("Its outcomes agree with its truth.")
    if settings := world.no_effect():
        for key, value in settings.items():
            spec, _ = with_setting(spec, {}, key, value)
        _, truth = task.draw(build("world", spec, context), world_stream(0, 0))
        if not np.allclose(truth.treated, truth.untreated):
            raise ContractError(f"with its no_effect() settings, {settings}, there is an effect.")
        passed.append("Its no-effect settings give no effect.")
    return passed
