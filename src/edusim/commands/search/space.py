"""The ranges of a search, and how a point of the unit cube becomes settings."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np

from edusim.core import limits
from edusim.core.errors import InputError
from edusim.core.options import one_or_many
from edusim.core.specs import Context, require_ordinary_values, value_at
from edusim.study.plan import make_cells
from edusim.study.scenario import Scenario, path_of

_FORMS = "give a range, as LOW:HIGH, or at least two choices, as a,b,c"
_STEPS_IN_DIGITS = 3
"""A range is cut into at least a thousand steps, which keeps the answer readable."""


@dataclass(frozen=True)
class Range:
    """The numbers between two ends, which both belong to it."""

    low: float
    high: float
    is_whole: bool = False

    def at(self, share: float) -> float:
        """The value that lies a share of the way along."""
        width = self.high - self.low
        if self.is_whole:
            return int(min(self.low + math.floor(share * (width + 1)), self.high))
        digits = _STEPS_IN_DIGITS - math.floor(math.log10(width))
        return float(min(max(round(self.low + share * width, digits), self.low), self.high))

    def features(self, shares: np.ndarray) -> np.ndarray:
        """Some shares as columns for the surrogate."""
        if self.is_whole:
            width = self.high - self.low
            shares = np.minimum(np.floor(shares * (width + 1)) / width, 1)
        return shares[:, None]


@dataclass(frozen=True)
class Choices:
    """Values that have no order."""

    values: tuple[object, ...]

    def at(self, share: float) -> object:
        """The value that lies a share of the way along."""
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]

    def features(self, shares: np.ndarray) -> np.ndarray:
        """Some shares as columns for the surrogate, one for each choice."""
        count = len(self.values)
        return np.eye(count)[np.minimum((shares * count).astype(int), count - 1)]


Space = dict[str, Range | Choices]


def as_space(given: object) -> Space:
    """From texts such as KEY=LOW:HIGH, or from a dict of texts, (low, high) tuples and lists."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts: Iterable[object] = one_or_many(given)
        pairs = [str(text).partition("=")[::2] for text in texts]
    space: Space = {}
    for name, values in pairs:
        key = str(name).strip().removeprefix("world.")
        if key in space:
            raise InputError(f"{key} is given twice.")
        space[key] = _dimension(key, values)
    if not space or "" in space:
        raise InputError("name a parameter, as in students=20:200.")
    return space


def _dimension(key: str, given: object) -> Range | Choices:
    if isinstance(given, str) and ":" in given and "," not in given:
        given = tuple(_value(end) for end in given.split(":"))
    elif isinstance(given, str):
        listed = _value(given)
        given = listed if isinstance(listed, list) else [_value(each) for each in given.split(",")]
    elif isinstance(given, range | np.ndarray):
        given = np.asarray(given).tolist()
    require_ordinary_values({key: given})
    if isinstance(given, list) and len(given) > 1 and "" not in given:
        return Choices(tuple(given))
    if not (isinstance(given, tuple) and len(given) == 2 and all(map(_is_number, given))):
        raise InputError(f"{key}: {_FORMS}. In Python, those are a tuple and a list.")
    low, high = (int(end) if isinstance(end, Integral) else float(end) for end in given)
    if low > high:
        raise InputError(f"{key}: the range {low}:{high} is reversed. Write {high}:{low}.")
    if high - low < 1 / limits.MAGNITUDE:
        raise InputError(f"{key}: the range {low}:{high} holds only one value.")
    return Range(low, high)


def _is_number(end: object) -> bool:
    return isinstance(end, Real) and not isinstance(end, bool) and math.isfinite(end)


def _value(text: str) -> object:
    """A number, or else as in TOML, or else text."""
    for read in (int, float, lambda each: limits.read_toml(f"value = {each}")["value"]):
        with suppress(ValueError):
            return read(text)
    return text.strip()


def with_whole_numbers(space: Space, scenario: Scenario, context: Context) -> Space:
    """The same space, where the parameters that are integers take only whole numbers."""

    def built(key: str, settings: dict[str, float]) -> object:
        with suppress(InputError):
            cell = make_cells(scenario.pinned(settings).in_cell(0), context)[0]
            parts = {"world": cell.world, "methods": cell.methods}
            return value_at(parts, path_of(key, scenario.methods))
        return None

    def typed(key: str, span: Range) -> Range:
        # A parameter converts a value to its own type. One without a type has only its default.
        values = [built(key, {}), built(key, {key: span.low}), built(key, {key: span.high})]
        numbers = [each for each in values if _is_number(each)] or [span.low, span.high]
        has_whole_ends = span.low % 1 == span.high % 1 == 0
        is_whole = has_whole_ends and all(isinstance(each, int) for each in numbers)
        return replace(span, is_whole=is_whole)

    return {
        key: typed(key, each) if isinstance(each, Range) else each for key, each in space.items()
    }
