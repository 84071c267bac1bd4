"""Estimates as text, rounded to what their intervals bear out."""

import math


def estimate(mean: float, low: float, high: float, percent: bool = False) -> str:
    """Such as "1.304 (1.278 to 1.330)", or the mean alone where there is no interval."""
    if math.isnan(mean):
        return ""
    value, start, end = rounded(mean, low, high, percent)
    return value if math.isnan(low) else f"{value} ({start} to {end})"


def rounded(mean: float, low: float, high: float, percent: bool = False) -> list[str]:
    """The three, to the second digit of the interval's half-width, or to four digits without one."""
    numbers = [100 * x if percent else x for x in (mean, low, high)]
    reach = (numbers[2] - numbers[1]) / 2
    if not 1e-12 * abs(numbers[0]) < reach < math.inf:
        reach = abs(numbers[0]) / 100 or 1
    decimals = max(0, 1 - math.floor(math.log10(reach)))
    form = f"z,.{min(decimals, 1 if reach >= 0.1 else 2) if percent else decimals}f" if 1e-12 < reach < 1e12 else ".4g"
    return [format(x, form) + ("%" if percent else "") for x in numbers]
