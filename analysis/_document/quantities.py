"""The numbers that a report may print. Each keeps the value of every seed behind it."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, SupportsFloat

from analysis._errors import CheckError

Unit = Literal["percent", "number", "count", "residual", "statement"]


@dataclass(frozen=True)
class Quantity:
    """A measurement or a setting. Make one with the functions below."""

    per_seed: tuple[float, ...]
    unit: Unit
    spec: str  # how the report prints it, for `format`

    def __post_init__(self) -> None:
        if not self.per_seed or not all(map(math.isfinite, self.per_seed)):
            raise CheckError(f"A result is empty or not finite: {self.per_seed}.")

    @property
    def value(self) -> float:
        return statistics.mean(self.per_seed)

    @property
    def sd(self) -> float:
        return statistics.stdev(self.per_seed) if len(self.per_seed) > 1 else 0.0


# Text results, such as the name of a class, stand beside the numbers.
Quantities = Mapping[str, Quantity | str]
Named = Iterator[tuple[str, Quantity | str]]


def percent(per_seed: Iterable[SupportsFloat], decimals: int = 1) -> Quantity:
    """Percentages, or differences between them in points, on the scale 0 to 100."""
    return Quantity(_floats(per_seed), "percent", f".{decimals}f")


def number(per_seed: Iterable[SupportsFloat], spec: str = ".2f") -> Quantity:
    return Quantity(_floats(per_seed), "number", spec)


def count(per_seed: Iterable[SupportsFloat]) -> Quantity:
    return Quantity(_floats(per_seed), "count", ",.0f")


def residual(per_seed: Iterable[SupportsFloat]) -> Quantity:
    """The rounding error left by an identity, which means something only as a magnitude."""
    return Quantity(_floats(per_seed), "residual", ".1e")


def statement(per_seed: Iterable[object]) -> Quantity:
    """Whether something is true in each seed, so that the value is the share where it holds."""
    return Quantity(_floats(map(bool, per_seed)), "statement", ".0%")


def setting(value: SupportsFloat) -> Quantity:
    return Quantity((float(value),), "number", ",g")


def printed(value: float, spec: str) -> str:
    """Format a number with a true minus sign, no negative zero, and powers of ten written out."""
    digits, _, exponent = format(value, f"z{spec}").partition("e")
    if exponent:
        digits = (
            f"{digits}\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}10^{int(exponent)}^" if value else "0"
        )
    return digits.replace("-", "−")


def _floats(values: Iterable[SupportsFloat]) -> tuple[float, ...]:
    return tuple(map(float, values))
