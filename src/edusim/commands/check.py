"""Contract checks for a method or world, whose messages name the likely mistake."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from edusim.core.arrays import lend
from edusim.core.catalog import Catalog
from edusim.core.components import Settings, Spec, World, as_table, name_of
from edusim.core.errors import ContractError, InputError, describe, unknown
from edusim.core.names import BUILT_IN
from edusim.core.options import one_or_many
from edusim.core.specs import Context, build
from edusim.core.streams import method_stream, world_stream
from edusim.core.task import Task, Trial
from edusim.study.running.plug_ins import running_plug_ins, seed_global_generators
from edusim.study.scenario import with_setting

_DRAWS = 12


@running_plug_ins()
def check(
    thing: Spec, *, world: Spec = None, plugins: Iterable[str | Path] | str | Path = ()
) -> list[str]:
    """Check a method, a world or a part of one, and return what held.

    Raises `ContractError` at the first fault.

    Args:
        thing: What to check: a name, a table, a class, a function or an object.
        world: A world that draws the data which a method needs. By default an estimator meets a
            randomised course with a large effect, and a policy a small drill.
        plugins: Python files in which to look for names.
    """
    context = Context(Catalog(one_or_many(plugins)))
    kind = as_table(thing).get("kind")
    # A plain function does not say what it is, so it is tried in each role until one fits.
    faults: list[ContractError] = []
    for trial in _trials(thing, world, context):
        try:
            if trial.method is None:
                return _check_world(trial.world, context)
            return _check_method(trial, context, in_own_trial=world is None)
        except ContractError as error:
            if error.kind not in ("lacks attribute", "wrong type") and not faults:
                raise
            faults.append(error)
    if faults:
        # A function that asks its data for what they lack was not written for that role.
        likely = [each for each in faults if each.kind != "lacks attribute"] or faults[:1]
        raise ContractError(" Or, in another role: ".join(map(str, likely))) from likely[0]
    if isinstance(kind, str):
        raise InputError(unknown("name", kind, context.catalog.every_name()))
    raise InputError(
        f"{name_of(kind)} is no world or method. A method of your own task needs its world."
    )


def _trials(thing: Spec, world: Spec, context: Context) -> Iterator[Trial]:
    """A small study for each role that a thing could have."""
    kind = as_table(thing).get("kind")
    roles = context.catalog.roles_of(kind)
    if "world" in roles:
        yield Trial(thing)
    tasks = [resolve_name(address) for address in BUILT_IN["task"].values()]
    if world is not None:
        _, task = _with_task(world, context, "world")
        tasks = [type(task)]
        if context.catalog.roles_of(kind, [task.method_role]):
            yield Trial(world, thing)
    for role in roles:
        for trial in filter(None, (task.trial(role, thing) for task in tasks)):
            yield trial._replace(world=world) if world and trial.method else trial


def _with_task(spec: Spec, context: Context, place: str = "") -> tuple[World, Task]:
    world = build("world", spec, context, place)
    return world, build("task", world.task, context)


def _check_method(trial: Trial, context: Context, in_own_trial: bool) -> list[str]:
    world, task = _with_task(trial.world, context, "world")
    method = build(task.method_role, trial.method, context)
    draws = [task.draw(world, world_stream(0, replicate)) for replicate in range(_DRAWS)]

    def answer(copy: Any, replicate: int) -> ArrayLike:
        rows = task.score(lend(draws[replicate]), copy, method_stream(0, replicate, "check"))
        return [[row.values[name] for name in task.columns] for row in rows]

    repeats = _repeatable(method, answer)
    return ["It gives finite answers.", *repeats, *task.check_method(method, draws, in_own_trial)]


def _check_world(spec: Spec, context: Context) -> list[str]:
    world, task = _with_task(spec, context)

    def answer(copy: World, replicate: int) -> ArrayLike:
        columns = task.sample(task.draw(copy, world_stream(0, replicate)), reveal=True)
        return np.concatenate([each for each in columns.values() if each.dtype.kind in "bif"])

    def changed(settings: Settings) -> World:
        specs = {"world": spec}
        for key, value in settings.items():
            specs = with_setting(specs, key, value)
        return build("world", specs["world"], context)

    return [*_repeatable(world, answer), *task.check_world(world, changed)]


def _repeatable(thing: object, answer: Callable[[Any, int], ArrayLike]) -> list[str]:
    """The same stream must give the same answer, in a worker too, whatever came before."""
    try:
        fresh = pickle.loads(cloudpickle.dumps(thing))
    except Exception as error:
        raise ContractError(
            f"it cannot be sent to a worker ({describe(error)}). Does it hold a file or a lock?"
        ) from error

    def attempt(copy: object, replicate: int) -> bytes:
        seed_global_generators(0, replicate, "check")
        try:
            return np.array(answer(copy, replicate), float).tobytes()
        except ContractError:
            raise
        except Exception as error:
            raise _raised(error) from error

    first = attempt(thing, 0)
    second = attempt(thing, 1)
    if attempt(thing, 0) != first or attempt(fresh, 1) != second:
        raise ContractError(
            "the same data and rng gave another answer. It keeps state between replicates, or "
            "has a random generator of its own."
        )
    return ["It can be sent to a worker.", "It keeps no state, and its random numbers repeat."]


def _raised(error: Exception) -> ContractError:
    message = f"it raised {describe(error).removesuffix('.')}."
    if isinstance(error, AttributeError):
        return ContractError(message, "lacks attribute")
    if "read-only" in str(error):  # NumPy gives this no type of its own
        message += " Copy an array before changing it."
    return ContractError(message)
