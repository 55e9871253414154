from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix

from analysis._arrays import one_row_per_class
from analysis._errors import CheckError, InputError
from analysis._probing.cuts import concentration, expand, measure_truncation
from analysis._probing.probes import fit_linear
from analysis._probing.problem import Problem, Rows
from analysis._probing.results import examine, forgetting_counts
from analysis._scores import balanced_accuracy, share_left
from analysis.spectral import decompose

WIDTH = 16


def make_problem(means, deviations=1.0, n_rows=1600):
    """Gaussian classes with the best possible readout. The pair is the first two."""
    rng = np.random.default_rng(0)
    labels = np.arange(n_rows) % len(means)
    train, test = (
        Rows(means[labels] + deviations * rng.normal(size=means[labels].shape), labels)
        for _ in range(2)
    )
    weight = means / deviations**2
    return Problem(train, test, weight, -(weight * means).sum(axis=1) / 2, (0, 1))


def modes_of(problem):
    return decompose(problem.train.features, problem.weight, problem.bias)


def measure(problem):
    run = examine(problem, fit_linear, seed=0)
    linear = run.forgetting.query("probe == 'linear'")
    return run, linear.pivot(index="edit", columns="question", values="accuracy")


def accuracy(problem, silenced):
    logits = modes_of(problem).logits(problem.test.features, silenced)
    return 100 * np.mean(logits.argmax(axis=1) == problem.test.labels)


@pytest.fixture(scope="module")
def planted():
    """The pair differs along one axis, and the other two classes along another."""
    means = np.zeros((4, WIDTH))
    means[:, :3] = [[12, 0, 3], [-12, 0, 3], [0, 7, -3], [0, -7, -3]]
    problem = make_problem(means)
    return problem, *measure(problem)


@pytest.fixture(scope="module")
def spread():
    """The pair differs a little along every axis, and those axes' own noise decides the modes."""
    deviations = 1.5 ** np.arange(WIDTH)
    signs = np.resize([1, -1], WIDTH)
    means = 0.6 * deviations * np.array([np.ones(WIDTH), -np.ones(WIDTH), signs, -signs])
    problem = make_problem(means, deviations)
    return problem, *measure(problem)


def test_a_concept_planted_in_one_mode_is_removable(planted):
    *_, erasure = planted
    assert erasure.pair["forget-0"] == 100
    assert erasure.pair["forget-1"] < 55
    assert erasure.task["forget-1"] == pytest.approx(75, abs=3)  # the other two are still right


def test_a_spread_concept_is_not_removable_by_modes(spread):
    *_, erasure = spread
    assert erasure.pair["forget-1"] > 90
    assert erasure.pair.filter(like="forget").min() > 55


def test_each_cost_is_the_accuracy_that_silencing_loses(spread):
    problem, run, _ = spread
    expected = [accuracy(problem, []) - accuracy(problem, [mode]) for mode in range(WIDTH)]
    assert_allclose(run.modes.mode_cut, expected, atol=1e-9)


@pytest.mark.parametrize("width", [WIDTH, 301])
def test_truncation_is_silencing_from_either_end(width):
    problem = make_problem(np.random.default_rng(1).normal(size=(3, width)) / 4, n_rows=400)
    modes, labels = modes_of(problem), problem.test.labels
    resting = problem.logits(problem.train.features.mean(axis=0))
    curves = measure_truncation(expand(problem, modes)[0], resting)
    for count in curves.loc["head"].index[[0, 1, 5, -5, -2, -1]]:
        for end, cut in (("head", range(count)), ("tail", range(width - count, width))):
            answers = modes.logits(problem.test.features, cut).argmax(axis=1)
            right = [answers == labels, *(answers[labels == x] == x for x in range(3))]
            assert_allclose(curves.loc[end, count], [100 * np.mean(x) for x in right])


def test_damage_adds_the_new_confusions_in_both_directions(spread):
    problem, run, _ = spread
    modes, test = modes_of(problem), problem.test
    before, after = (
        confusion_matrix(test.labels, modes.logits(test.features, cut).argmax(axis=1))
        for cut in ([], [2])
    )
    change = after - before
    expected = [change[a, b] + change[b, a] for a in range(4) for b in range(a + 1, 4)]
    assert run.damage.query("mode == 3").damage.tolist() == expected


def test_risk_is_the_margin_between_class_means_that_a_cut_takes_away(spread):
    problem, run, _ = spread
    modes, train = modes_of(problem), problem.train
    means = [train.features[train.labels == label].mean(axis=0) for label in (0, 3)]
    lost = (modes.logits(means) - modes.logits(means, [1])) @ [1, 0, 0, -1]
    assert run.damage.set_index(["mode", "first", "second"]).risk[2, 0, 3] == pytest.approx(
        abs(lost[0] - lost[1])
    )


def test_the_sample_answers_as_the_library_does(spread):
    problem, run, _ = spread
    logits = modes_of(problem).logits(problem.test.features[run.sample.rows], [0, 3])
    assert_array_equal(run.sample.predict([0, 3]), logits.argmax(axis=1))


def test_nothing_is_fitted_on_test_rows(planted):
    problem, _, erasure = planted
    swapped = Rows(problem.test.features, np.array([1, 0, 2, 3])[problem.test.labels])
    _, with_swap = measure(replace(problem, test=swapped))
    assert_allclose(with_swap.pair, 100 - erasure.pair)


def test_the_curve_stops_short_of_the_modes_that_few_rows_leave_silent():
    modes = modes_of(make_problem(np.eye(2, 100), n_rows=20))
    assert forgetting_counts(modes.eigenvalues) == [0, 1, 2, 4, 8, 16]


def test_a_broken_logit_identity_is_an_error(planted):
    modes = modes_of(planted[0])
    with pytest.raises(CheckError, match="miss the logits"):
        expand(planted[0], replace(modes, directions=modes.directions * (1 + 1e-7)))


def test_a_huge_offset_that_the_bias_cancels_does_not_break_the_identity(planted):
    problem = planted[0]
    train, test = (
        Rows(part.features + 1e10, part.labels) for part in (problem.train, problem.test)
    )
    moved = replace(
        problem, train=train, test=test, bias=problem.bias - 1e10 * problem.weight.sum(1)
    )
    assert expand(moved, modes_of(moved))[1] < 1e-12


def test_a_readout_that_ignores_its_features_is_refused(planted):
    with pytest.raises(InputError, match="nothing to cut"):
        measure(replace(planted[0], weight=np.zeros((4, WIDTH))))


def test_a_binary_score_becomes_the_difference_of_two_logits():
    weight, bias = one_row_per_class(np.array([[2.0, -4.0]]), np.array([6.0]))
    assert [*(weight[1] - weight[0]), bias[1] - bias[0]] == [2, -4, 6]


def test_concentration_ignores_pairs_that_improved():
    assert concentration(np.array([6, 2, -5, 0])) == 75


def test_always_guessing_the_commoner_class_scores_chance():
    assert balanced_accuracy(np.array([2, 2, 2, 5]), np.full(4, 2)) == 50


def test_halfway_to_chance_is_half_left_for_any_number_of_classes():
    assert share_left(75.0, 100, 2) == share_left(50.0, 90, 10) == 50
