"""Snapping: replace a fitted constant by an exact number, where the agreement is unlikely to be a coincidence."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from symnagp.tape.accessors import make_tape
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import EXACT, MUL, PI, POWER

MAX_COINCIDENCE_PROBABILITY = 0.05

_MAX_INTEGER = 1e6
_MIN_FRACTION, _MAX_FRACTION = 1e-3, 100
_DENOMINATORS = (*range(1, 13), 16, 32)
_RARITY_BY_PI_EXPONENT = {0: 1, 1: 8, -1: 8, 2: 40, -2: 40}  # how much less often formulas have this power of π


class Snap(NamedTuple):
    coincidence_probability: float  # that a random interval of the same width contains an equally simple number
    tape: Tape


def snap_constant(value: float, half_width: float) -> Snap | None:
    """The simplest nonzero integer, fraction or multiple of a power of π within `half_width` of `value`."""
    matches = []
    for ratio, pi_exponent, spacing in _generate_nearest_numbers(value):
        is_within_interval = abs(ratio * math.pi**pi_exponent - value) <= half_width
        if ratio and is_within_interval and 2 * half_width <= MAX_COINCIDENCE_PROBABILITY * spacing:
            matches.append((2 * half_width / spacing, ratio, pi_exponent))
    if not matches:
        return None
    probability, ratio, pi_exponent = min(matches)
    nodes = [(EXACT, 1, ratio)]
    if pi_exponent:
        nodes += [(PI, 1, math.pi), (POWER, 2, pi_exponent), (MUL, 4, 0.0)]
    return Snap(probability, make_tape(nodes))


def _generate_nearest_numbers(value: float) -> Iterator[tuple[float, int, float]]:
    """Each number ratio * π**exponent near `value`, as (ratio, exponent, the spacing of equally simple numbers)."""
    if abs(value) < _MAX_INTEGER:
        yield round(value), 0, 1.0
    for pi_exponent, rarity in _RARITY_BY_PI_EXPONENT.items():
        ratio = value / math.pi**pi_exponent
        if not _MIN_FRACTION < abs(ratio) < _MAX_FRACTION:
            continue
        unit_fraction_denominator = max(1, round(1 / abs(ratio)))
        for denominator in {*_DENOMINATORS, unit_fraction_denominator}:
            numerator = round(ratio * denominator)
            if 0 < abs(numerator) <= _get_max_numerator(denominator):
                yield numerator / denominator, pi_exponent, math.pi**pi_exponent / (rarity * denominator**2)


def _get_max_numerator(denominator: int) -> int:
    if denominator % 5 == 0:
        return 4  # 3.1 is more readable than 31/10
    return 40 if denominator <= 12 else 5
