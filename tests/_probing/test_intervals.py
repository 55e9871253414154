import numpy as np
import pytest
from scipy.stats import binomtest

from analysis._inputs.rows import GroupedRows
from analysis._probing.intervals import fewest_independent, mean_recall, weighted_sum, wilson


def test_wilsons_limits_are_scipys():
    expected = binomtest(45, 60).proportion_ci(method="wilson")
    assert np.ravel(wilson(np.array([75.0]), 60)) == pytest.approx(100 * np.array(expected))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.95])
@pytest.mark.parametrize("sizes", [[60], [8, 300], [2] * 30])
def test_a_mean_is_covered_however_many_and_small_the_classes(sizes, rate):
    draws = 100 * np.random.default_rng(0).binomial(sizes, rate, (600, len(sizes))) / sizes
    found = [weighted_sum(1 / len(sizes), each, sizes) for each in draws]
    assert np.mean([each.low <= 100 * rate <= each.high for each in found]) > 0.92
    assert np.mean([each.high - each.low for each in found]) < 40


def test_a_lower_limit_holds_for_the_best_of_several_on_unequal_classes():
    sizes = np.array([8, 300])
    tries = 100 * np.random.default_rng(0).binomial(sizes, 0.5, (2000, 4, 2)) / sizes
    lows = [max(weighted_sum(0.5, x, sizes, 0.1 / 4).low for x in each) for each in tries]
    assert 0 < np.mean(np.array(lows) > 50) <= 0.05


def test_copies_of_a_subject_do_not_narrow_an_interval():
    labels, right = np.arange(80) % 2, np.arange(80) % 5 > 0
    once = GroupedRows(labels, 0 * labels, np.arange(80))
    copied = np.tile(np.arange(80), 9)
    assert fewest_independent(once[copied]).tolist() == [40, 40]
    assert mean_recall(once[copied], right[copied]).low == pytest.approx(
        mean_recall(once, right).low
    )
