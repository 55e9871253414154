"""Labelled rows, and ways to divide them that keep groups balanced and subjects whole.

A *group* is a pair of a label and a nuisance level. A *subject* is a set of rows that are not
independent, such as one patient's; unless the user names subjects, each row is its own. A *block*
is what no split may divide: a subject, with any others that have rows with the same features.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis._arrays import Integers, Mask
from analysis._categories import renumber

SEED = 0
FEWEST = 10
"""A group with fewer subjects is *small*: it is shown, and decides nothing."""


@dataclass(frozen=True)
class GroupedRows:
    """For each row, the numbers of its label, its level and its subject."""

    labels: Integers
    levels: Integers
    subjects: Integers
    joined: Integers | None = None  # the blocks, where they are not just the subjects

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: Mask | Integers) -> Self:
        if chosen.dtype == bool and chosen.all():
            return self
        return type(self)(**{x.name: take(getattr(self, x.name), chosen) for x in fields(self)})

    @property
    def blocks(self) -> Integers:
        return self.subjects if self.joined is None else self.joined

    @cached_property
    def groups(self) -> Integers:
        return number_pairs(self.labels, self.levels)

    @cached_property
    def group_labels(self) -> Integers:
        return for_each(self.groups, self.labels)

    @cached_property
    def group_levels(self) -> Integers:
        return for_each(self.groups, self.levels)

    @cached_property
    def independent(self) -> bool:
        return bool(np.bincount(self.subjects).max() == 1)

    @cached_property
    def units(self) -> Integers:
        """Numbers for the sets of rows that share both a subject and a group."""
        if self.independent:
            return np.arange(len(self))
        return number_pairs(self.subjects, self.groups)

    @cached_property
    def n_subjects(self) -> Integers:
        """In each group."""
        return np.bincount(for_each(self.units, self.groups))

    def small(self, fewest: int = FEWEST) -> Mask:
        return self.n_subjects < fewest


def take(rows: Any, chosen: Mask | Integers) -> Any:
    """Of an array or a table, if there is one."""
    if isinstance(rows, pd.DataFrame):
        return rows.iloc[chosen].reset_index(drop=True)
    return None if rows is None else rows[chosen]


def number_pairs(first: Integers, second: Integers) -> Integers:
    return renumber(first * (second.max() + 1) + second)


def for_each(keys: Integers, values: Integers) -> Integers:
    """For each key from 0 up, the value that its rows share."""
    shared = np.zeros(keys.max() + 1, np.intp)
    shared[keys] = values
    return shared


def hold_out(groups: Integers, blocks: Integers, one_in: int = 3) -> Mask:
    """A seeded third, or other part, of each group's blocks. Even two are divided, but not one."""
    strata = _strata(groups, blocks)
    period = np.bincount(strata)[strata].clip(2, one_in)
    return np.asarray((_shuffled_rank(strata) % period == period - 1)[renumber(blocks)])


def assign_folds(groups: Integers, blocks: Integers, n_folds: int) -> Integers:
    """Blocks are shuffled and dealt, group after group, so that folds are of one size."""
    stratum = _strata(groups, blocks)
    turn = np.argsort(np.lexsort((_shuffled_rank(stratum), stratum)))
    return np.asarray(turn[renumber(blocks)] % n_folds)


def one_per_subject(subjects: Integers) -> Mask:
    return np.asarray(_shuffled_rank(subjects) == 0)


def at_most(sizes: int | Integers, groups: Integers) -> Mask:
    """A random choice of rows, no more from a group than its entry in `sizes`."""
    return np.asarray(_shuffled_rank(groups) < np.broadcast_to(sizes, groups.max() + 1)[groups])


def _strata(groups: Integers, blocks: Integers) -> Integers:
    """For each block, the rarest group among its rows, since that is the one to share fairly."""
    rarest_first = np.argsort(np.bincount(groups)[groups], kind="stable")
    _, first_rows = np.unique(blocks[rarest_first], return_index=True)
    return np.asarray(groups[rarest_first[first_rows]])


def _shuffled_rank(keys: Integers) -> Integers:
    """Each item's place in a random order of the items that share its key."""
    order = np.lexsort((np.random.default_rng(SEED).permutation(len(keys)), keys))
    rank = np.empty(len(keys), np.intp)
    rank[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return rank
