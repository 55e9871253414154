"""The global leak and its permutation test."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from analysis.audits._shortcut.leaks import among_all_columns
from analysis.forest import FeedbackForestClassifier, joint_weights
from analysis.forest._cells import sort_into_cells
from analysis.forest._leaks import column_leaks, raw_leaks
from analysis.forest._table import encode, pooled_groups


def naive_raw_leak(values, y, z):
    weights = joint_weights(y, z)
    information = uncertainty = 0
    for threshold in np.unique(values[~np.isnan(values)]):
        for label in np.unique(y):
            rows = y == label
            joint = np.zeros((2, z.max() + 1))
            np.add.at(joint, ((values[rows] <= threshold).astype(int), z[rows]), weights[rows])
            outcome = entropy(joint.sum(axis=1))
            both = outcome + entropy(joint.sum(axis=0)) - entropy(joint.ravel())
            information += joint.sum() * both
            uncertainty += joint.sum() * outcome
    return information / uncertainty if uncertainty else 0


def raw(X, y, z, n_shuffles=0):
    cells = sort_into_cells(y, z)
    table = encode(X, cells.order, pooled_groups(None, X.shape[1]), 0, None)
    return raw_leaks(table, cells, n_shuffles, 0, None)[:, np.argsort(table.source)]


@pytest.mark.parametrize("gaps", [False, True])
def test_the_raw_leak_follows_its_definition(gaps):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=80)
    z = np.where((rng.random(80) < 0.6) | (y == 2), y, rng.integers(4, size=80))
    X = np.c_[rng.integers(np.arange(1, 14), size=(80, 13)) + z[:, None], y, z, np.ones(80)]
    X = np.where(rng.random(X.shape) < 0.2, np.nan, X) if gaps else X.astype(np.uint8)
    expected = [naive_raw_leak(column.astype(float), y, z) for column in X.T]
    assert raw(X, y, z)[0] == pytest.approx(expected, abs=1e-12)


def test_with_equal_cells_it_is_mutual_information_over_entropy():
    z, values = np.repeat([0, 1], 10), np.r_[[0] * 8, [1] * 12]
    expected = mutual_info_score(values, z) / entropy([8, 12])
    assert raw(values[:, None] * 1.0, np.zeros(20, int), z)[0, 0] == pytest.approx(expected)


def test_shuffles_match_permuting_the_nuisance_within_classes():
    rng = np.random.default_rng(0)
    y, z = np.repeat([0, 1], 12), np.tile([0] * 8 + [1] * 3 + [2], 2)
    values = 1.0 * y + (z > 0)
    shuffled = (rng.permuted(z.reshape(2, 12), axis=1).ravel() for _ in range(150))
    expected = np.mean([naive_raw_leak(values, y, levels) for levels in shuffled])
    assert raw(values[:, None], y, z, 2000)[1:].mean() == pytest.approx(expected, abs=0.03)


def test_every_column_sees_the_same_shuffles(shortcut):
    X, y, z = shortcut
    leaks = raw(np.tile(X[:, 1:2], 70), y, z, n_shuffles=3)
    assert (leaks == leaks[:, :1]).all()


def test_debiasing_removes_what_small_cells_add():
    X = np.random.default_rng(0).normal(size=(100, 40))
    y, z = np.repeat(np.arange(10), 10), np.tile([0, 0, 0, 0, 0, 0, 1, 2, 3, 4], 10)
    assert raw(X, y, z).mean() > 0.5
    assert column_leaks(X, y, z, 199, 0)[0].mean() < 0.03


def test_only_the_planted_column_is_significant(shortcut):
    assert np.flatnonzero(among_all_columns(column_leaks(*shortcut, 199, 0)) <= 0.05).tolist() == [
        0
    ]


def test_p_values_are_uniform_when_nothing_leaks(make_shortcut):
    tables = (make_shortcut(n_rows=90, agreement=0.6, seed=seed) for seed in range(200))
    p = np.array(
        [among_all_columns(column_leaks(X[:, 1:], y, z, 19, 0)).min() for X, y, z in tables]
    )
    assert [np.mean(p <= 0.1), np.mean(p <= 0.5)] == pytest.approx([0.1, 0.5], abs=0.07)


def test_the_seed_fixes_the_null(shortcut):
    one, again, other = (column_leaks(*shortcut, 19, seed)[1:] for seed in (0, 0, 1))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


def test_the_forest_audits_the_same_leak(shortcut):
    X, y, z = shortcut
    forest = FeedbackForestClassifier(1, diagnostic="global", max_features=None, random_state=0)
    root = forest.fit(X, y, nuisance=z).split_audit().iloc[0]
    assert root["gini_leak"] == pytest.approx(column_leaks(X, y, z, 199, 0)[0, 0], abs=0.02)
