"""A column of any dtype as named categories: classes, the levels of a nuisance, or subjects."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Integers, Mask
from analysis._errors import InputError
from analysis._inputs.names import fold, quote
from analysis._inputs.rows import for_each, number_pairs
from analysis._inputs.values import LARGEST_EXACT, TRUTHS, as_numbers, distinct, quantity, spell

GAP = -1
CROSSED = " × "

_DASHES = dict.fromkeys([*range(0x2010, 0x2015), 0x2212], "-")
_IDLE = re.compile(
    r"""["'\u2018-\u201d\xad\u200b-\u200f\ufeff]  # quotes, and marks that do not show
    | [.,;:!]+ (?=["'\u2018-\u201d]?$)            # what ends a sentence
    | (?<=[^\W\d_]) [-_.,] (?=[^\W\d_])           # what joins two words""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Categories:
    """For each row, a place in `names`, or `GAP`. `cuts` are where a quantity was divided."""

    column: str
    names: tuple[str, ...]
    codes: Integers
    cuts: tuple[str, ...] = ()
    numeric: bool = False  # given as numbers, and not as strings of digits
    given: pd.Series | None = None  # the numbers or dates that were divided
    all_names: tuple[str, ...] = ()  # with those that only dropped rows have

    @property
    def gaps(self) -> Mask:
        return np.asarray(self.codes == GAP)

    def keep(self, rows: Mask) -> Self:
        """Only these rows, which have no gaps, and only the names that they have."""
        codes, present = pd.factorize(self.codes[rows], sort=True)
        names = tuple(self.names[code] for code in present)
        given = None if self.given is None else self.given[rows]
        return replace(self, names=names, codes=codes, given=given, all_names=self.names)

    def named(self, codes: Integers) -> NDArray[Any]:
        return np.array(self.names, object)[codes]

    def in_order(self, names: Sequence[str]) -> Self:
        """Under these names. A row whose name is not among them gets a gap."""
        places = pd.Index(list(names), dtype=object).get_indexer(pd.Index(self.names, dtype=object))
        return replace(self, names=tuple(names), codes=np.append(places, GAP)[self.codes])

    def without(self, gaps: Collection[str]) -> Self:
        return self.in_order([name for name in self.names if name not in gaps])

    def cut(self, n_levels: int) -> Categories:
        """What was `given` in so many ranges at most, or a level for each value if they are few."""
        assert self.given is not None
        if n_levels < self.given.nunique():
            return in_ranges(self.given, n_levels)
        return code(self.given).in_order(code(self.given.drop_duplicates().sort_values()).names)


def code(column: pd.Series, *, as_typed: bool = False) -> Categories:
    """The names in the order of their first rows. Unless `as_typed`, ``1.00`` is ``1``."""
    name, (codes, values) = str(column.name), distinct(column)
    if values.dtype.kind == "f" and (values.abs() > LARGEST_EXACT).any():
        raise InputError(
            f"{quote(name)} has numbers too long for a float, such as {values.abs().max():g}, so "
            "different ones may have become equal. Read or save the column as text."
        )
    spelt = spell(values)
    places, names = pd.factorize(spelt if as_typed else _without_zeros(spelt))
    numbers = quantity(values.astype(object) if values.dtype == "category" else values)
    numeric = numbers is not None and numbers.dtype.kind != "M"
    return Categories(name, tuple(names.tolist()), np.append(places, GAP)[codes], numeric=numeric)


def as_known(column: pd.Series, known: Collection[str]) -> Categories:
    """Values that come after the record, under its names: as typed if they can be, else tidied."""
    given, meant = code(column, as_typed=True), {TRUTHS.get(each, each): each for each in known}
    tidied = _without_zeros(pd.Series(given.names, dtype=object))
    names = tuple(
        typed if typed in known else meant.get(TRUTHS.get(tidy, tidy), tidy)
        for typed, tidy in zip(given.names, tidied, strict=True)
    )
    return replace(given, names=names).in_order(list(dict.fromkeys(names)))


def _without_zeros(names: pd.Series[str]) -> pd.Series[str]:
    """``3.0`` and ``3.00`` as ``3``."""
    return names.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def in_ranges(column: pd.Series, n_quantiles: int, n_training: int | None = None) -> Categories:
    """Divide numbers or dates at the quantiles of the training rows, which come first."""
    values = quantity(column)
    if values is None or (reference := values[:n_training].dropna()).nunique() < 2:
        raise InputError(f"The nuisance {quote(str(column.name))} is constant. Choose another.")
    shares = np.arange(1, n_quantiles) / n_quantiles
    edges = reference.quantile(shares, interpolation="lower").drop_duplicates()
    # A quantile at the maximum would leave the top level empty, so it steps down one value.
    edges = edges.clip(upper=reference[reference < reference.max()].max()).drop_duplicates()
    following = (values[values > edge].min() for edge in edges)
    return at_cuts(column, tuple(map(_written, edges, following)))


def at_cuts(column: pd.Series, cuts: Sequence[str]) -> Categories:
    values, edges = as_numbers(column), as_numbers(pd.Series(cuts))
    codes = np.where(values.isna(), GAP, np.searchsorted(edges.to_numpy(), values.to_numpy()))
    between = (f"> {low}, ≤ {high}" for low, high in pairwise(cuts))
    names = f"≤ {cuts[0]}", *between, f"> {cuts[-1]}"
    return Categories(str(column.name), names, codes, tuple(cuts), given=column)


def cross(each: Sequence[Categories]) -> Categories:
    """A level for every combination that occurs."""
    if len(each) == 1:
        return each[0]
    codes = each[0].codes
    for other in each[1:]:
        codes = number_pairs(codes, other.codes)
    parts = (one.named(for_each(codes, one.codes)) for one in each)
    names = tuple(map(CROSSED.join, zip(*parts, strict=True)))
    return Categories(CROSSED.join(one.column for one in each), names, codes)


def in_reading_order(names: Iterable[str]) -> tuple[str, ...]:
    """With "site 2" before "site 10"."""

    def padded(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return tuple(sorted(names, key=padded))


def twins(names: Iterable[str]) -> tuple[str, str] | None:
    """The first two names that are the same when `bare`."""
    seen: dict[str, str] = {}
    return next(((a, b) for b in names if (a := seen.setdefault(bare(b), b)) != b), None)


def bare(name: str) -> str:
    """Without letter case, spaces or idle punctuation. A+ is still not A-, nor 1.5 15."""
    folded = fold(name).translate(_DASHES)
    return _IDLE.sub("", folded) or folded


def _written(edge: Any, following: Any) -> str:
    """A short cut that still parts an edge from the next value, since a model reads it back."""
    if isinstance(edge, pd.Timestamp):
        return str(edge).removesuffix(" 00:00:00")
    edge, following = float(edge), float(following)
    near = (f"{x:.{digits}g}" for digits in range(5, 17) for x in (edge, (edge + following) / 2))
    return next((cut for cut in near if edge <= float(cut) < following), repr(edge))
