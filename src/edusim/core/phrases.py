"""How a list, a number, an interval and a verdict are put in words, wherever they are shown."""

import math
from collections.abc import Iterable

from edusim.core.mcse import ROUNDING


def listed(words: Iterable[str]) -> str:
    """Words as a list in a sentence."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def decimals(error: float, digits: int = 1) -> int:
    """How many decimals show an error's first digits. An error of 0 or NaN asks for none."""
    if not ROUNDING < abs(error) < math.inf:
        return 0
    return max(0, digits - 1 - math.floor(math.log10(abs(error))))


def with_error(
    value: float, mcse: float, fewest_decimals: int = 3, places: int | None = None
) -> str:
    """A figure and its MCSE, with as many decimals as the MCSE needs, or else with `places`."""
    if math.isnan(value):
        return "–"
    if places is None:
        places = max(fewest_decimals, decimals(mcse))
    error = "?" if math.isnan(mcse) else f"{mcse:.{places}f}"
    return f"{value:z.{places}f} ± {error}"


def number(value: float, scale: float) -> str:
    """A value, with the decimals that give a scale two or three digits."""
    return f"{value:z.{decimals(2 * scale, digits=3)}f}"
