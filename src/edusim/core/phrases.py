"""How a list, a number, an interval and a verdict are put in words, wherever they are shown."""

import math
from collections.abc import Iterable

from edusim.core.mcse import ROUNDING


def listed(words: Iterable[str], most: int | None = None, joint: str = "and") -> str:
    """Words as a list in a sentence. Past the first `most`, they are only counted."""
    shown = list(words)
    if most and len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    *first, last = shown
    return f"{', '.join(first)} {joint} {last}" if first else last


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 student" and "2 students"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(share: float) -> str:
    """A share that was set and not measured, such as a test's level, with all its digits."""
    return f"{100 * share:g}%"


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


def with_interval(value: float, low: float, high: float) -> str:
    """An estimate and its interval in figures, as in "4.7 (-2.5 to 12.3)"."""
    width = high - low
    return f"{number(value, width)} ({number(low, width)} to {number(high, width)})"


def higher_or_lower(value: float, scale: float, unit: str = "") -> str:
    """A difference without a sign, as in "2.5 points lower"."""
    words = [number(abs(value), scale), unit, "lower" if value < 0 else "higher"]
    return " ".join(filter(None, words))


def from_to(low: float, high: float) -> str:
    """A difference's interval in words: "2.5 lower to 12.3 higher", or "2.7 to 6.9 higher"."""
    width = high - low
    if low < 0 <= high:
        return f"{higher_or_lower(low, width)} to {higher_or_lower(high, width)}"
    least, most = sorted([low, high], key=abs)
    return f"{number(abs(least), width)} to {higher_or_lower(most, width)}"


def verdict(claim: str, is_beyond_luck: bool) -> str:
    """What a test says of a `claim`. One that finds nothing does not show that nothing is there."""
    return f"It seems that {claim}." if is_beyond_luck else f"We cannot tell whether {claim}."
