"""The split search when the tests are fixed beforehand, so that a row's outcomes are bits."""

from typing import Any

import numpy as np

from analysis.forest._kernels.candidates import open_block
from analysis.forest._kernels.cells import Runs, Sample
from analysis.forest._kernels.chance import random_below
from analysis.forest._kernels.compiling import Array, helper
from analysis.forest._kernels.scoring import NO_COLUMN, Rules, Scores, consider, gains_from_counts
from analysis.forest._kernels.vectors import BLOCK, count_bits


@helper
def search_bits(
    sample: Sample, rows: Array, runs: Runs, rules: Rules, work: Any, gini: Any, guided: Any
) -> None:
    """Choose a test, and give it codes in `work.leaders[0]` as if it were a column cut at 0."""
    _try_blocks(sample, rows, runs, rules, work, gini, guided)
    if guided.column != NO_COLUMN:
        block, bit = np.uint32(guided.column // BLOCK), np.uint32(guided.column % BLOCK)
        for at, row in enumerate(rows):
            work.leaders[0, at, 0] = ~sample.codes[block, row] >> bit & np.uint32(1)


@helper
def _try_blocks(
    sample: Sample, rows: Array, runs: Runs, rules: Rules, work: Any, gini: Any, guided: Any
) -> None:
    """Try tests that vary on `rows`, a block at a time, until the rules have had enough."""
    scores, n_tried, bar = work.scores, 0, 0.0
    sent_left, total = scores.left[len(runs.rows) - 1], runs.draws[-1]
    for opened in range(len(work.pool.blocks)):
        block = open_block(sample.codes, rows, work.state, work.pool.blocks, opened, 1)
        _count(sample, rows, runs, block, rules.min_rows, scores)
        gains_from_counts(runs, BLOCK, scores)
        first = random_below(work.state, BLOCK)
        for step in range(BLOCK):
            lane = (first + step) & (BLOCK - 1)
            n_tried += (sent_left[lane] > 0) & (sent_left[lane] < total)
            gain = scores.gain[lane]
            if gain > bar and (
                rules.min_rows == 1
                or rules.min_rows <= scores.left_rows[lane] <= len(rows) - rules.min_rows
            ):
                bar = consider(block * BLOCK + lane, gain, rules, gini, guided)
            if n_tried == rules.n_columns:
                return


@helper
def _count(
    sample: Sample, rows: Array, runs: Runs, block: int, min_rows: int, scores: Scores
) -> None:
    for cell in range(len(runs.rows) - 1):
        members = rows[runs.rows[cell] : runs.rows[cell + 1]]
        before, after = scores.left[cell], scores.left[cell + 1]
        count_bits(sample.codes, block, members, sample.draws, before, after)
    if min_rows > 1:
        count_bits(sample.codes, block, rows, scores.ones, scores.left[0], scores.left_rows)
