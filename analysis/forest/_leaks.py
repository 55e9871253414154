"""The global diagnostic: how much each column tells about the nuisance, within classes."""

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.utils import check_array

from analysis.forest._cells import Cells, category_codes, nuisance_codes, sort_into_cells
from analysis.forest._kernels.candidates import MISSING, Slots, empty_slots
from analysis.forest._kernels.compiling import Array, read_only
from analysis.forest._kernels.leaking import Tally, add_class
from analysis.forest._kernels.vectors import BLOCK, CUTS, aligned_zeros
from analysis.forest._table import TABLE_FORMAT, Table, encode, pooled_groups

N_THRESHOLDS = 2 * CUTS
N_SHUFFLES = 8


def column_leaks(
    X: ArrayLike, y: ArrayLike, nuisance: ArrayLike, n_shuffles: int, seed: int
) -> Array:
    """Each column's leak from 0 to 1: as it is, and then after each shuffle within the classes."""
    values = check_array(X, **TABLE_FORMAT)
    labels = category_codes(y, "y", len(values))
    cells = sort_into_cells(labels, nuisance_codes(nuisance, len(values)))
    table = encode(values, cells.order, pooled_groups(None, values.shape[1]), seed, -1)
    return debiased_leaks(table, cells, n_shuffles, seed, -1)[:, np.argsort(table.source)]


def debiased_leaks(
    table: Table, cells: Cells, n_shuffles: int, seed: int, n_jobs: int | None
) -> Array:
    """The raw leaks, each less the mean of the other arrangements', and clipped at 0.

    The true arrangement is treated like any shuffle, which makes the permutation test exact.
    """
    raw = raw_leaks(table, cells, n_shuffles, seed, n_jobs)
    return np.asarray(np.maximum(raw - (raw.sum(axis=0) - raw) / n_shuffles, 0))


def raw_leaks(table: Table, cells: Cells, n_shuffles: int, seed: int, n_jobs: int | None) -> Array:
    """Σ I(S; nuisance | class) / Σ H(S | class), of shape (1 + n_shuffles, n_stored_columns)."""
    classes = _rows_by_class(cells)
    n_codes = np.diff(table.starts)
    xlogx = xlogx_table(cells.size.max())
    ones = np.ones(table.codes.shape[1], np.int32)

    def of_block(block: int) -> Array:
        codes, own = table.codes[block : block + 1], n_codes[block * BLOCK :][:BLOCK]
        slots = _even_cuts(codes[0], own)
        counts, sums = aligned_zeros((3, len(slots.cuts)), np.int32), np.empty((2, len(slots.cuts)))
        tally = Tally(counts[0], counts[1], counts[2], sums[0], sums[1], ones, xlogx)
        told, entropy = np.zeros((2, 1 + n_shuffles, len(own)))
        state = np.array([seed], np.uint64)  # the same for every block, and so are the shuffles
        for rows, sizes in classes:
            add_class(read_only(codes), rows.copy(), sizes, slots, state, tally, told, entropy)
        return np.asarray(np.divide(told, entropy, out=np.zeros_like(entropy), where=entropy > 0))

    blocks = range(len(table.codes))
    return np.hstack(Parallel(n_jobs, require="sharedmem")(map(delayed(of_block), blocks)))


def xlogx_table(largest: int) -> Array:
    """n log n for every count up to `largest`."""
    counts = np.arange(largest + 1.0)
    return np.asarray(xlogy(counts, counts))


def _rows_by_class(cells: Cells) -> list[tuple[Array, Array]]:
    """For each class, its rows and the sizes of its cells, from the smallest cell up."""
    by_size = np.lexsort((cells.size, cells.label))
    rows = np.argsort(np.argsort(by_size)[cells.cell], kind="stable").astype(np.uint32)
    sizes = np.split(cells.size[by_size], np.flatnonzero(np.diff(cells.label)) + 1)
    ends = np.cumsum([size.sum() for size in sizes])
    return list(zip(np.split(rows, ends[:-1]), sizes, strict=True))


def _even_cuts(block: Array, n_codes: Array) -> Slots:
    """Up to `N_THRESHOLDS` cuts per column, from its first to its last. Missing values go right."""
    has_gaps = block.max(axis=0)[: len(n_codes)] == MISSING if block.itemsize > 1 else False
    n_cuts = (n_codes - 1 + has_gaps)[:, None]
    step = np.arange(N_THRESHOLDS)
    spread = step * np.maximum(n_cuts - 1, N_THRESHOLDS - 1) // (N_THRESHOLDS - 1)
    slots = empty_slots(spread.size // CUTS)
    slots.offset[:] = np.arange(len(n_codes)).repeat(N_THRESHOLDS // CUTS)
    slots.cuts[:] = np.where(step < n_cuts, spread, -1).ravel()  # no row passes a cut of -1
    return slots
