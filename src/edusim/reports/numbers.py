"""Numbers rounded to what their errors allow."""

import math


def decimals(error: float, digits: int = 1) -> int:
    """How many decimals show an error's first digits. An error of 0 or NaN asks for none."""
    if not 1e-9 < abs(error) < math.inf:
        return 0
    return max(0, digits - 1 - math.floor(math.log10(abs(error))))


def with_error(value: float, mcse: float, fewest_decimals: int = 3) -> str:
    """A figure and its MCSE, with as many decimals as the MCSE needs."""
    if math.isnan(value):
        return "–"
    places = max(fewest_decimals, decimals(mcse))
    error = "?" if math.isnan(mcse) else f"{mcse:.{places}f}"
    return f"{value:z.{places}f} ± {error}"


def number(value: float, scale: float) -> str:
    """A value, with the decimals that give a scale two or three digits."""
    return f"{value:z.{decimals(2 * scale, digits=3)}f}"
