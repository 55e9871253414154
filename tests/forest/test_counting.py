"""The hand-written vector code that counts rows, against NumPy."""

import numba
import numpy as np
import pytest

from analysis.forest._kernels.candidates import MISSING, count_left, empty_slots
from analysis.forest._kernels.vectors import BLOCK, CUTS, SLOTS, aligned_zeros

N_BLOCKS, N_ROWS = 3, 900


@numba.njit
def compiled_count(codes, rows, draws, slots, left):
    count_left(codes, rows, draws, slots, left)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_candidate_gains_the_draws_that_it_sends_left(dtype):
    rng = np.random.default_rng(0)
    top = np.iinfo(dtype).max
    codes = rng.integers(top, size=(N_BLOCKS, N_ROWS, BLOCK), endpoint=True, dtype=dtype)
    codes[rng.random(codes.shape) < 0.1] = top  # in two bytes, a missing value
    draws = rng.integers(1, 5, N_ROWS, dtype=np.int32)

    for n_slots in range(2 * SLOTS + 2):
        rows = rng.permutation(N_ROWS)[: rng.integers(N_ROWS)].astype(np.uint32)
        blocks, lanes = rng.integers(N_BLOCKS, size=n_slots), rng.integers(BLOCK, size=n_slots)
        slots = empty_slots(n_slots)
        slots.offset[:] = np.ravel_multi_index((blocks, 0, lanes), codes.shape)
        slots.missing_left[:] = rng.random(n_slots) < 0.5
        slots.cuts[:] = rng.integers(top, size=n_slots * CUTS)
        # The spare slots at the end show a store that runs over.
        left = aligned_zeros(((n_slots + SLOTS) * CUTS,), np.int32)
        left[:] = rng.integers(100, size=len(left))

        values = codes[blocks, rows[:, None], lanes].astype(int).repeat(CUTS, axis=1)
        missing = (values == MISSING) & slots.missing_left.repeat(CUTS)
        expected = left.copy()
        expected[: n_slots * CUTS] += draws[rows] @ ((values <= slots.cuts) | missing)

        compiled_count(codes, rows, draws, slots, left)

        np.testing.assert_array_equal(left, expected)
