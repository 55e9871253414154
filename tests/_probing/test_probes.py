from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis._errors import CheckError
from analysis._probing import probes as _probes
from analysis._probing.probes import (
    fit_boosted_trees,
    fit_linear,
    fit_neighbours,
    fit_perceptron,
    fit_readout,
)
from analysis._probing.problem import Rows
from analysis.erasers import LeaceEraser
from analysis.erasers._leace import check_means_coincide
from analysis.spectral import decompose
from analysis.spectral._covariance import Whitener, column_scales

LABELS = np.arange(600) % 2
LEARNERS = fit_linear, fit_perceptron, fit_boosted_trees, fit_neighbours
SCALES = np.array([1e-8, 1e8, 1.0, 1e3])


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(len(LABELS), len(SCALES)))


@pytest.fixture
def shifted(noise):
    """The classes differ only in the column of smallest scale."""
    return (noise + np.outer(LABELS, [8, 0, 0, 0])) * SCALES


def linear_score(features, scales):
    return np.mean(fit_linear(Rows(features, LABELS), scales).predict(features) == LABELS)


def test_whitening_gives_identity_covariance_on_the_directions_that_vary(shifted):
    features = np.column_stack([shifted, 3 * shifted[:, 1], np.full(len(LABELS), 0.1)])
    white = Whitener.fit(features, column_scales(features))(features)
    assert_allclose(white.T @ white / len(white), np.eye(4), atol=1e-9)


def test_whitening_reaches_every_row_of_a_long_table():
    features = np.random.default_rng(0).normal(5, [1, 30], (10_001, 2))
    white = Whitener.fit(features, column_scales(features))(features)
    assert_allclose(white.T @ white / len(white), np.eye(2), atol=1e-9)


def test_a_probe_finds_a_tiny_feature_beside_a_huge_one(shifted):
    assert linear_score(shifted, column_scales(shifted)) == 1


def test_a_probe_cannot_read_what_rounding_leaves_of_an_erased_mode(noise):
    features = noise * [0, 1, 1, 1] + np.outer(LABELS, [1e9, 0, 0, 0]) + 0.1
    erased = decompose(features, np.ones((1, 4))).erase(features, [0])
    assert Whitener.fit(erased, column_scales(features)).matrix.shape == (4, 3)
    assert linear_score(erased, column_scales(features)) < 0.55


@pytest.mark.parametrize("residue", [0, 1e-15])
def test_every_probe_guesses_when_only_rounding_is_left(residue):
    rows = Rows(1 + residue * np.outer(LABELS, [1, 1]), LABELS)
    assert [fit(rows, np.ones(2)).score(rows) for fit in LEARNERS] == [50] * 4


def test_every_probe_gives_rare_classes_their_due():
    labels = np.repeat([0, 3, 7], [900, 60, 60])
    rng = np.random.default_rng(0)
    train, test = (Rows(0.6 * labels[:, None] + rng.normal(size=(1020, 1)), labels) for _ in "ab")
    for probe in (fit(train, np.ones(1)) for fit in LEARNERS):
        assert np.mean(probe.predict(test.features[labels == 3]) == 3) > 0.45


@pytest.mark.parametrize("fit", [fit_linear, partial(fit_perceptron, epochs=1)])
def test_a_probe_that_runs_out_of_iterations_still_answers(shifted, monkeypatch, fit):
    monkeypatch.setattr(_probes, "MAX_ITERATIONS", 1)
    rows = Rows(shifted, LABELS)
    assert fit(rows, column_scales(shifted)).score(rows) > 60


def test_a_fitted_readout_works_on_the_raw_features(shifted):
    weight, bias = fit_readout(Rows(shifted, LABELS), fit_linear)
    assert ((shifted @ weight.T + bias).argmax(axis=1) == LABELS).all()


def test_no_readout_is_fitted_to_constant_features():
    with pytest.raises(ValueError, match="same features"):
        fit_readout(Rows(np.ones((len(LABELS), 2)), LABELS), fit_linear)


def test_leace_is_the_closed_form_projection(noise):
    features = (noise + np.outer(LABELS, [2, 1, 0, 0])) @ np.tri(4)
    gap = features[LABELS == 1].mean(axis=0) - features[LABELS == 0].mean(axis=0)
    score = np.linalg.solve(np.cov(features.T), gap)
    expected = features - np.outer((features - features.mean(axis=0)) @ score, gap) / (gap @ score)
    assert_allclose(LeaceEraser().fit(features, LABELS == 1)(features), expected, atol=1e-10)


def test_leace_brings_a_linear_probe_to_chance_at_any_scale(shifted):
    erased = LeaceEraser().fit(shifted, LABELS == 1)(shifted)
    assert linear_score(erased, column_scales(shifted)) == 0.5


def test_leace_twice_is_leace_once(shifted):
    eraser = LeaceEraser().fit(shifted, LABELS == 1)
    assert_allclose(eraser(eraser(shifted)) / SCALES, eraser(shifted) / SCALES, atol=1e-10)


def test_a_nonlinear_probe_reads_a_difference_in_spread_that_leace_leaves(noise):
    features = noise * (1 + 9 * LABELS[:, None])
    erased = LeaceEraser().fit(features, LABELS == 1)(features)
    probe = fit_perceptron(Rows(erased, LABELS), column_scales(features))
    assert np.mean(probe.predict(erased) == LABELS) > 0.9


def test_class_means_left_apart_are_an_error(shifted):
    with pytest.raises(CheckError, match="apart"):
        check_means_coincide(shifted, LABELS == 1, column_scales(shifted))
