"""The audit's formulas, each against a simulation or a solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from analysis.audits._concept.measuring import pick_out
from analysis.audits._concept.verdict import measure_overlap


@pytest.mark.parametrize("group_size", [1, 10])
def test_a_level_is_seldom_picked_out_beyond_what_it_truly_allows(prepared, blobs, group_size):
    """The first of five levels gives one output 70% of the time, and the others 30%."""
    group = np.arange(6000) // group_size
    rows = prepared(blobs([1200] * 5, 1), group=group).test
    rates, generator = np.where(rows.labels == 0, 0.7, 0.3), np.random.default_rng(0)
    draws = (generator.random(6000)[rows.subjects] < rates for _ in range(100))
    readings = [pick_out([outputs.astype(int)], rows) for outputs in draws]
    assert np.mean([each.score for each in readings]) == pytest.approx(70, abs=1.5)
    assert np.mean([each.low > 70 for each in readings]) <= 0.05
    assert np.mean([each.low for each in readings]) > 55


@settings(max_examples=40)
@given(arrays(int, st.tuples(st.integers(2, 4), st.integers(2, 4)), elements=st.integers(1, 99)))
def test_the_ceiling_is_the_best_of_all_answers_that_ignore_the_concept(counts):
    """The unknowns are the chances of each answer, given the level and the class."""
    levels, classes = counts.shape
    rates, eye = counts / counts.sum(axis=1, keepdims=True), np.eye(classes)
    gain = np.einsum("ly,ya->lya", counts / counts.sum(axis=0) / classes, eye)
    contrasts = np.eye(levels)[1:] - np.eye(levels)[0]
    same_rates = np.einsum("kl,ly,ba->kblya", contrasts, rates, eye).reshape(-1, gain.size)
    sum_to_one = np.kron(np.eye(levels * classes), np.ones(classes))
    best = linprog(
        -gain.ravel(),
        A_eq=np.vstack([same_rates, sum_to_one]),
        b_eq=np.r_[np.zeros(len(same_rates)), np.ones(len(sum_to_one))],
    )
    assert measure_overlap(counts, tuple(range(levels))).task_ceiling == pytest.approx(
        -100 * best.fun
    )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([[90, 10], [30, 10 / 3]], (False, 50, 100)),
        ([[80, 20], [20, 80]], (True, 80, 70)),
        ([[50, 0], [0, 50]], (True, 100, 50)),
        ([[50, 0], [0, 50], [50, 50]], (True, 100, 75)),
    ],
    ids=["independent", "correlated", "the same", "beside a level that is not erased"],
)
def test_overlaps_that_can_be_worked_out_by_hand(counts, expected):
    overlap = measure_overlap(np.array(counts), (0, 1))
    assert overlap == pytest.approx(expected)
