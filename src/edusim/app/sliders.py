"""A world's parameters as sliders, choices and switches."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from edusim.core.components import Component, Parameters
from edusim.core.errors import InputError

_ALWAYS_MAIN = ("students", "effect")
_FINE_STEP = 0.01
_COARSE_STEP = 0.5
_LONGEST_FINE_REACH = 5


@dataclass(frozen=True, kw_only=True)
class Control:
    """A slider if it has a step, and else a switch or one of a few words."""

    key: str
    name: str
    meaning: str = ""
    is_main: bool = False
    value: Any
    options: tuple[Any, ...] = (False, True)
    """All its values, or a slider's two ends."""
    step: float = 0

    def read(self, text: str) -> Any:
        """The value that the browser's text stands for, if this control can have it."""
        if self.step and self.options[0] <= float(text) <= self.options[1]:
            return type(self.value)(text)
        for option in self.options:
            if str(option).lower() == text.lower():
                return option
        raise InputError(f"“{self.name}” cannot be {text}.")


def controls_of(
    world: Parameters, labels: Mapping[str, str], helps: Mapping[str, str]
) -> list[Control]:
    """A control for each parameter, at any depth. The main ones are those that a scenario sets.

    Each goes by the scenario's label, or else by its title. Namesakes get their table's too.
    """
    found = list(_within(world, "", "", is_main=True))
    counts = Counter(each.name for each, _ in found)
    controls = []
    for each, table in found:
        name = f"{table}: {each.name}" if table and counts[each.name] > 1 else each.name
        meaning = f"{helps.get(each.key, '')} {each.meaning}".strip()
        controls.append(replace(each, name=labels.get(each.key, name), meaning=meaning))
    return controls


def _within(
    table: Parameters, prefix: str, title: str, is_main: bool
) -> Iterator[tuple[Control, str]]:
    """Each control of a table, with the title of the table that holds it."""
    for name, field in type(table).model_fields.items():
        value = getattr(table, name)
        key = prefix + name
        main = is_main and name in {*_ALWAYS_MAIN, *table.model_fields_set}
        if isinstance(value, Parameters):
            # Plain tables and models of learning describe the world. Other components do not.
            if not isinstance(value, Component) or value.role == "learning":
                yield from _within(value, f"{key}.", field.title or _in_words(key), main)
        elif isinstance(value, dict):  # numbers that the scenario itself has named
            for inner, each in value.items():
                if isinstance(each, int | float):
                    meaning = f"In the equations, this is “{inner}”."
                    untitled = FieldInfo(title=_in_words(inner), description=meaning)
                    yield _control(f"{key}.{inner}", each, untitled, main), ""
        elif isinstance(value, int | float) or get_origin(field.annotation) is Literal:
            yield _control(key, value, field, main), title


def _in_words(key: str) -> str:
    return key.replace(".", ": ").replace("_", " ").capitalize()


def _control(key: str, value: Any, field: FieldInfo, is_main: bool) -> Control:
    switch = Control(
        key=key,
        name=field.title or _in_words(key),
        meaning=field.description or "",
        is_main=is_main,
        value=value,
    )
    if get_origin(field.annotation) is Literal:
        return replace(switch, options=get_args(field.annotation))
    return switch if isinstance(value, bool) else _as_slider(switch, field)


def _as_slider(control: Control, field: FieldInfo) -> Control:
    """It reaches a few times the value to each side of zero, within the field's own bounds."""

    def bound(rule: str, default: float) -> float:
        declared = (getattr(each, rule) for each in field.metadata if hasattr(each, rule))
        return next(declared, default)

    step: float = 1
    reach = max(4 * control.value, 10)
    if isinstance(control.value, float):
        size = abs(control.value)
        # A small value hints at a small scale, such as that of a share.
        reach = max(3 * size, min(10 * size, 1), 10 * _FINE_STEP) if size else 1
        step = _FINE_STEP if reach <= _LONGEST_FINE_REACH else _COARSE_STEP
    # Equations accept a negative SD wherever it only multiplies some noise.
    is_sd = "sd" in control.key.replace(".", "_").split("_")
    low = max(0 if is_sd else -reach, bound("ge", -reach), bound("gt", -math.inf) + step)
    high = min(reach, bound("le", reach), bound("lt", math.inf) - step)
    ends = tuple(round(round(end / step) * step, 2) for end in (low, high))
    return replace(control, options=ends, step=step)
