from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import binomtest, norm

from analysis._probing.probes import fit_boosted_trees, fit_linear, fit_neighbours, fit_perceptron
from analysis._probing.problem import Rows
from analysis._scores import balanced_accuracy
from analysis.erasers import MergingEraser
from analysis.erasers._merging import recovery_bound

PAIR = (0, 1)
# The readout answers "2" where x > 0. Of the pair, only y tells which is which, and it never errs.
WEIGHT, BIAS = np.array([[0.0, -1e-9], [0, 1e-9], [1, 0]]), np.zeros(3)
MEANS = np.array([[-1.0, -9], [-0.5, 9], [2, 0]])
ESCAPING = norm.cdf(MEANS[:2, 0])


def draw(seed, n_rows=6000):
    labels = np.arange(n_rows) % 3
    return Rows(MEANS[labels] + np.random.default_rng(seed).normal(size=(n_rows, 2)), labels)


def bound_on(rows, merge):
    return recovery_bound(merge.catches(rows.features), rows.labels, PAIR)


@pytest.fixture(scope="module")
def merge():
    return MergingEraser(WEIGHT, BIAS, PAIR).fit(draw(0).features)


@pytest.mark.parametrize("seed", range(20))
def test_no_function_of_the_merged_rows_beats_the_bound(seed):
    rng = np.random.default_rng(seed)
    features = rng.integers(3, size=(40, 2)).astype(float)
    labels = rng.permutation(np.arange(40) % 3 % 2)
    weight, bias = rng.normal(size=(4, 2)), rng.normal(size=4)
    merge = MergingEraser(weight, bias, PAIR, gate=rng.uniform(0.2, 1)).fit(features)
    values, which = np.unique(merge(features), axis=0, return_inverse=True)
    every_probe = np.array(list(product(PAIR, repeat=len(values))))
    best = max(balanced_accuracy(labels, answers[which]) for answers in every_probe)
    assert best <= bound_on(Rows(features, labels), merge).value + 1e-9


def test_the_best_possible_probe_reaches_the_bound(merge):
    test = draw(1, 60_000).of_classes(PAIR)
    merged = merge(test.features)
    answers = np.where((merged == merge.vector_).all(axis=1), 0, merged[:, 1] > 0)
    best = balanced_accuracy(test.labels, answers)
    assert best == pytest.approx(bound_on(test, merge).value)
    assert best == pytest.approx(50 + 50 * ESCAPING.max(), abs=0.5)


def test_trained_probes_find_the_pair_before_merging_and_keep_under_the_bound_after(merge):
    train, test = (draw(seed, 900).of_classes(PAIR) for seed in (2, 3))
    learners = fit_linear, fit_perceptron, fit_boosted_trees, fit_neighbours
    assert all(fit(train, np.ones(2)).score(test) > 95 for fit in learners)
    probes = [fit(train.edited(merge), np.ones(2)) for fit in learners]
    scores = [probe.score(Rows(merge(test.features), test.labels)) for probe in probes]
    assert max(scores) == pytest.approx(bound_on(test, merge).value)


def test_the_limit_covers_the_true_bound_19_times_in_20(merge):
    limits = np.array([bound_on(draw(seed, 300), merge).limit for seed in range(1000)])
    assert 0.94 <= np.mean(limits >= 50 + 50 * ESCAPING.max()) <= 0.99


@pytest.mark.parametrize("escaped", [0, 3, 10])
def test_the_limit_is_the_exact_binomial_one(escaped):
    labels, is_caught = np.repeat(PAIR, [10, 500]), np.arange(510) >= escaped
    exact = binomtest(escaped, 10, alternative="less").proportion_ci().high
    assert recovery_bound(is_caught, labels, PAIR).limit == pytest.approx(50 + 50 * exact)


def test_subjects_leave_the_count_and_widen_the_limit(merge):
    rows = draw(6, 900)
    alone = merge.bound(rows.features, rows.labels)
    grouped = merge.bound(rows.features, rows.labels, group=np.arange(900) // 30)
    assert grouped.value == pytest.approx(alone.value)
    assert grouped.limit == pytest.approx(alone.value + 100 * np.sqrt(np.log(20) / 60))


def test_with_no_gate_every_answer_outside_the_pair_is_kept(merge):
    features = draw(4).features
    before, after = ((rows @ WEIGHT.T).argmax(axis=1) for rows in (features, merge(features)))
    assert_array_equal(before == 2, after == 2)
    assert_array_equal(merge(features)[before == 2], features[before == 2])


def test_a_lower_gate_lowers_the_bound():
    rows = draw(5)
    mergers = (MergingEraser(WEIGHT, BIAS, PAIR, g).fit(rows.features) for g in (1, 0.5, 0.3, 0))
    bounds = [bound_on(rows, merge).value for merge in mergers]
    assert (np.diff(bounds) < 0).all()
    assert bounds[-1] == 50
