"""A world's parameters as sliders, choices and switches."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from edusim.core.components import Component, Parameters

_ALWAYS_MAIN = ("students", "effect")
_FINE_STEP = 0.01
_COARSE_STEP = 0.5
_LONGEST_FINE_REACH = 5


class Slider(NamedTuple):
    """One number, with the range in which it can be moved."""

    key: str
    meaning: str
    is_main: bool
    value: float
    low: float
    high: float
    step: float

    @property
    def options(self) -> tuple[float, float]:
        """The values at which to try whether it does anything."""
        return self.low, self.high


class Menu(NamedTuple):
    """One of a few words, or a switch."""

    key: str
    meaning: str
    is_main: bool
    value: str | bool
    options: tuple[str | bool, ...]


Control = Slider | Menu


def controls_of(table: Parameters, prefix: str = "", is_main: bool = True) -> Iterator[Control]:
    """A control for each parameter, at any depth. The main ones are those that a scenario sets."""
    for name, field in type(table).model_fields.items():
        value = getattr(table, name)
        key = prefix + name
        main = is_main and name in {*_ALWAYS_MAIN, *table.model_fields_set}
        if isinstance(value, Parameters):
            if _describes_the_world(value):
                yield from controls_of(value, f"{key}.", main)
        elif isinstance(value, dict):  # numbers that the scenario itself has named
            for inner, each in value.items():
                if isinstance(each, int | float):
                    yield _slider(f"{key}.{inner}", each, FieldInfo(), main)
        elif isinstance(value, bool) or get_origin(field.annotation) is Literal:
            options = (False, True) if isinstance(value, bool) else get_args(field.annotation)
            meaning = field.description or ""
            yield Menu(key=key, meaning=meaning, is_main=main, value=value, options=options)
        elif isinstance(value, int | float):
            yield _slider(key, value, field, main)


def _describes_the_world(table: Parameters) -> bool:
    """Plain tables and models of learning do. Other components within a world do not."""
    return not isinstance(table, Component) or table.role == "learning"


def _bound(field: FieldInfo, rule: str, default: float) -> float:
    """The bound that a field declares as `ge`, `gt`, `le` or `lt`."""
    declared = (getattr(each, rule) for each in field.metadata if hasattr(each, rule))
    return next(declared, default)


def _slider(key: str, value: float, field: FieldInfo, is_main: bool) -> Slider:
    """It reaches a few times the value to each side of zero, within the field's own bounds."""
    reach: float
    step: float
    if isinstance(value, int):
        reach = max(4 * value, 10)
        step = 1
    else:
        reach = max(3 * abs(value), 1)
        step = _FINE_STEP if reach <= _LONGEST_FINE_REACH else _COARSE_STEP
    low = max(-reach, _bound(field, "ge", -math.inf), _bound(field, "gt", -math.inf) + step)
    high = min(reach, _bound(field, "le", math.inf), _bound(field, "lt", math.inf) - step)
    return Slider(
        key=key,
        meaning=field.description or "",
        is_main=is_main,
        low=min(round(low, 2), value),
        high=max(round(high, 2), value),
        value=value,
        step=step,
    )
