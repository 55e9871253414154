"""Rows that are not independent: a subject's, named or not, and rows with equal features."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Integers, Mask
from analysis._errors import InputError
from analysis._inputs.categories import Categories
from analysis._inputs.names import listing, option, quote
from analysis._inputs.rows import FEWEST, SEED, GroupedRows, for_each, number_pairs
from analysis._inputs.values import is_text, typed_column, value_hashes

NAMED_LIKE_AN_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|index)$)|[a-z]I[dD]$")

_NAMED_LIKE_A_SUBJECT = re.compile(r"(?i)(patient|subject|participant|speaker|user|customer)s?")
_MOST_SEARCHED = 5_000
_NEIGHBOURS = 1, 30, 120


def check_apart(subjects: Categories, outside: Mask) -> None:
    """Refuse a subject with rows both in the test set, which is `outside`, and in training."""
    shared = np.intersect1d(subjects.codes[outside], subjects.codes[~outside])
    if names := [subjects.names[each] for each in shared]:
        raise InputError(
            f"The training set and the test set both have rows whose {quote(subjects.column)} is "
            f"{listing(names, 5)}. Remove them from one, so that the test set is independent, or "
            f"leave out {option('group')}."
        )


def subject_columns(table: pd.DataFrame, rows: GroupedRows) -> list[str]:
    """Typed columns whose repeated values seem to mark subjects, the likeliest first."""
    found = []
    for name in table:
        column = table[name]
        numeric = pd.api.types.is_numeric_dtype(column)
        if numeric and (column % 1 > 0).any():
            continue
        filled = (column.notna() & (column != "")).to_numpy()
        codes, values = pd.factorize(column[filled])
        if not FEWEST <= len(values) < len(codes):
            continue
        named = NAMED_LIKE_AN_ID.search(str(name)) or _NAMED_LIKE_A_SUBJECT.fullmatch(str(name))
        if named or any(_fixes(codes, each[filled]) for each in (rows.levels, rows.labels)):
            found.append((not named, numeric, -len(values), str(name)))
    return [name for *_, name in sorted(found)]


def come_in_clumps(table: pd.DataFrame) -> bool:
    """Whether, in fine measurements, most rows have a neighbour far nearer than the rest.

    Among independent rows of any width, log distance grows about 2.8 times as much from the first
    of `_NEIGHBOURS` to the second as from there to the third.
    """
    numbers = table.select_dtypes("number").head(_MOST_SEARCHED).drop_duplicates()
    fine = numbers.loc[:, numbers.nunique() > len(numbers) / 2]
    if fine.shape[1] < 3 or len(fine) < 2 * _NEIGHBOURS[1]:
        return False
    from sklearn.neighbors import NearestNeighbors  # `audit_predictions` loads no learner

    ranks = fine.rank(pct=True).fillna(0.5).to_numpy()
    places = np.minimum(_NEIGHBOURS, len(ranks) - 1)
    distances = NearestNeighbors(n_neighbors=places[-1]).fit(ranks).kneighbors()[0]
    near, far = np.median(np.diff(np.log(distances[:, places - 1].clip(1e-12))), axis=0)
    return bool(near > 4 * far)


def _fixes(codes: Integers, other: Integers) -> bool:
    """Whether rows that share a code nearly always share `other`, as chance would not have it."""

    def pairs(each: Integers) -> float:
        counts = np.bincount(each).astype(float)
        return float(counts @ (counts - 1) / 2)

    n_codes, chance = codes.max() + 1, pairs(other) / pairs(np.zeros_like(other))
    if len(codes) < 2 * n_codes or n_codes < 3 * len(np.unique(other)):
        return False
    return 1 - pairs(number_pairs(codes, other)) / pairs(codes) < 0.05 * (1 - chance)


def equal_rows(features: pd.DataFrame | NDArray[np.floating]) -> Integers:
    """One number for rows with equal features, and one of its own for every other row.

    Rows do not count as equal if they are empty, if they are a twentieth of the table and so a
    default, or if there are so few categories that they meet by chance.
    """
    table, own = pd.DataFrame(features, copy=False), np.arange(len(features))
    patterns = _patterns(_hashes(table), len(table))
    sizes = np.bincount(patterns)
    if not 2 * FEWEST <= len(sizes) < len(table):
        return own
    apart = sizes[patterns] > max(FEWEST, len(table) / 20)
    apart |= np.all([x == "" if is_text(x) else x.isna() for _, x in table.items()], axis=0)
    patterns = pd.factorize(np.where(apart, len(table) + own, patterns))[0]
    generator = np.random.default_rng(SEED)
    shuffled = _patterns(map(generator.permutation, _hashes(table[~apart])), int(np.sum(~apart)))
    return patterns if n_repeats(patterns) > 10 * n_repeats(shuffled) else own


def n_repeats(numbers: Integers) -> int:
    return len(numbers) - len(pd.unique(numbers))


def join(subjects: Integers, equal: Integers) -> Integers:
    """Blocks for a split: subjects, merged where they have `equal` rows."""
    if not n_repeats(equal):
        return subjects
    from scipy import sparse  # which `audit_predictions` never needs

    n = 1 + max(subjects.max(), equal.max())
    links = sparse.coo_array((np.ones(len(equal)), (subjects, n + equal)), (2 * n, 2 * n))
    blocks = pd.factorize(sparse.csgraph.connected_components(links, False)[1][subjects])[0]
    # A row that many subjects share would chain them all, and leave nothing to split.
    most = max(len(subjects) / 4, 2 * np.bincount(subjects).max())
    return blocks if np.bincount(blocks).max() <= most else subjects


def whole_copies(equal: Integers, groups: Integers) -> Integers:
    """One number for the copies of a record.

    Copies agree in label and level too, nearly always. Where `equal` rows often do not, they are
    different people who share their features, as neighbours share their area's.
    """
    records = number_pairs(equal, groups)
    agree = np.bincount(for_each(records, equal))[np.bincount(equal) > 1] == 1
    return pd.factorize(records)[0] if len(agree) and agree.mean() > 0.9 else np.arange(len(equal))


def copied_rows(train: pd.DataFrame, test: pd.DataFrame) -> int:
    """How many test rows have a training row's features; 0 if chance explains that many."""
    # A copy may have got a new name, so text that never repeats is left out.
    shared = [name for name, x in train.items() if not (is_text(x) and x.is_unique)]
    shared = shared or list(train)
    columns = (typed_column(pd.concat([train[name], test[name]])) for name in shared)
    patterns = _patterns(map(value_hashes, columns), len(train) + len(test))
    ours, theirs = np.split(patterns, [len(train)])
    copied = np.isin(theirs, ours)
    # Rows of a few categories meet by chance, about as often as training rows meet one another.
    chance = np.mean(np.bincount(ours)[ours] > 1)
    margin = 0.05 + 3 * np.sqrt(chance * (1 - chance) / len(test))
    same_table = np.array_equal(np.sort(ours), np.sort(theirs))
    return int(copied.sum()) if same_table or copied.mean() > chance + margin else 0


def _hashes(table: pd.DataFrame) -> Iterator[NDArray[np.uint64]]:
    return (value_hashes(column) for _, column in table.items())


def _patterns(columns: Iterable[NDArray[np.uint64]], n_rows: int) -> Integers:
    """Numbers for the distinct rows. Columns are read only until all rows differ."""
    rows = np.zeros(n_rows, np.uint64)
    for count, hashes in enumerate(columns, start=1):
        rows = rows * np.uint64(1_000_003) + hashes
        if count.bit_count() == 1 and len(pd.unique(rows)) == n_rows:
            break
    return pd.factorize(rows)[0]
