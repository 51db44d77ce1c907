"""A world's numbers as sliders."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pydantic.fields import FieldInfo

from edusim.core.components import Component, Parameters

_ALWAYS_FIRST = ("students", "effect")
_FINE_STEP = 0.01
_COARSE_STEP = 0.5
_LONGEST_FINE_REACH = 5
_JUST_OVER_HALF = 0.51


class Slider(NamedTuple):
    """One parameter, with the range in which it can be moved."""

    key: str
    meaning: str
    low: float
    high: float
    value: float
    step: float

    def is_moved_to(self, position: float) -> bool:
        """Whether it was moved by hand, and has not merely snapped to its nearest step."""
        return abs(position - self.value) > _JUST_OVER_HALF * self.step


def sliders_of(table: Parameters, prefix: str = "") -> Iterator[Slider]:
    """A slider for each number in a table, at any depth. Those that a scenario sets come first."""
    fields = type(table).model_fields
    leading = {*_ALWAYS_FIRST, *table.model_fields_set}
    for name in sorted(fields, key=lambda name: name not in leading):
        value = getattr(table, name)
        if isinstance(value, Parameters):
            if _describes_the_world(value):
                yield from sliders_of(value, f"{prefix}{name}.")
        elif isinstance(value, dict):  # numbers that the scenario itself has named
            for key, each in value.items():
                if isinstance(each, int | float):
                    yield _slider(f"{prefix}{name}.{key}", each, FieldInfo())
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield _slider(prefix + name, value, fields[name])


def _describes_the_world(table: Parameters) -> bool:
    """Plain tables and models of learning do. Other components within a world do not."""
    return not isinstance(table, Component) or table.role == "learning"


def _bound(field: FieldInfo, rule: str, default: float) -> float:
    """The bound that a field declares as `ge`, `gt`, `le` or `lt`."""
    declared = (getattr(each, rule) for each in field.metadata if hasattr(each, rule))
    return next(declared, default)


def _slider(key: str, value: float, field: FieldInfo) -> Slider:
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
        low=round(low, 2),
        high=round(high, 2),
        value=value,
        step=step,
    )
