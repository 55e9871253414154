"""Fresh classifiers that ask what edited features still reveal.

`scales` are always the `column_scales` from before any edit. Against them, what rounding leaves of
an erased direction is negligible, so that no probe can magnify it and read it.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from analysis._arrays import Floats, Integers, Readout, one_row_per_class
from analysis._errors import InputError
from analysis._probing.problem import Rows
from analysis._scores import balanced_accuracy
from analysis.spectral._covariance import NOISE_FLOOR, Whitener, column_means, column_scales

INVERSE_PENALTY = 0.01
# scikit-learn sums the loss over rows, so on fewer rows than this the penalty would take over.
FULL_PENALTY_ROWS = 10_000
STRONG_INVERSE_PENALTY = 10  # on the mean loss
HIDDEN_UNITS = 64
BOOSTED_TREES = 60
NEIGHBOURS = 15
NONLINEAR_ROWS = 20_000
MAX_ITERATIONS = 2_000

View = Callable[[Floats], NDArray[np.floating[Any]]]


@dataclass(frozen=True)
class Probe:
    """A fitted classifier behind the rescaling of its training rows."""

    view: View
    classifier: Any

    def predict(self, features: Floats) -> Integers:
        """A label for each of (n_samples, n_features) rows."""
        return np.asarray(self.classifier.predict(self.view(features)), dtype=np.int64)

    def score(self, rows: Rows) -> float:
        return balanced_accuracy(rows.labels, self.predict(rows.features))


# Fits a probe to rows of two or more classes, given `scales`. Each class has the same weight.
Learner = Callable[[Rows, Floats], Probe]


def fit_linear(train: Rows, scales: Floats, balanced: bool = True) -> Probe:
    """Logistic regression on whitened features."""
    whitener = Whitener.fit(train.features, scales)
    classifier = LogisticRegression(
        C=INVERSE_PENALTY * max(1.0, FULL_PENALTY_ROWS / len(train)),
        class_weight="balanced" if balanced else None,
        max_iter=MAX_ITERATIONS,
    )
    return Probe(whitener, fitted(classifier, whitener(train.features), train.labels))


def fit_tuned_linear(train: Rows, scales: Floats) -> Probe:
    """Logistic regression, weakly or strongly penalised or on whitened rows, as validation decides.

    Whitening finds quiet directions, but with few rows for each column it mostly finds noise.
    """

    def penalised(inverse: float) -> Learner:
        model = LogisticRegression(C=inverse, class_weight="balanced", max_iter=MAX_ITERATIONS)
        return partial(_fit_standardised, model)

    learners = penalised(1), penalised(STRONG_INVERSE_PENALTY / len(train.labels)), fit_linear
    if not (checked := train.held_out()).any():
        return learners[0](train, scales)
    taught, asked = train.take(~checked), train.take(checked)
    return max(learners, key=lambda fit: fit(taught, scales).score(asked))(train, scales)


def fit_perceptron(
    train: Rows,
    scales: Floats,
    seed: int = 0,
    most_rows: int = NONLINEAR_ROWS,
    epochs: int = MAX_ITERATIONS,
    learning_rate: float = 3e-3,
) -> Probe:
    """One hidden layer. It stops before `epochs` once its loss does."""
    drawn = evenly_drawn(train, most_rows, seed)
    classifier = MLPClassifier(
        hidden_layer_sizes=(HIDDEN_UNITS,),
        # The stopping rule counts epochs, so an epoch needs enough steps to show progress.
        batch_size=int(np.clip(len(drawn.labels) // 20, 1, 200)),
        learning_rate_init=learning_rate,
        tol=1e-3,
        n_iter_no_change=5,
        max_iter=epochs,
        random_state=seed,
    )
    return _fit_standardised(classifier, drawn, scales)


def fit_boosted_trees(train: Rows, scales: Floats, seed: int = 0) -> Probe:
    drawn = evenly_drawn(train, NONLINEAR_ROWS, seed)
    classifier = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=BOOSTED_TREES,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(len(drawn.labels) // 20, 1, 20)),
        max_bins=31,
        early_stopping=False,
        random_state=seed,
    )
    return _fit_standardised(classifier, drawn, scales)


def fit_neighbours(
    train: Rows, scales: Floats, seed: int = 0, most_rows: int = NONLINEAR_ROWS
) -> Probe:
    drawn = evenly_drawn(train, most_rows, seed)
    rows_per_class = len(drawn.labels) // len(np.unique(drawn.labels))
    classifier = KNeighborsClassifier(min(NEIGHBOURS, rows_per_class), algorithm="brute")
    return _fit_standardised(classifier, drawn, scales)


def _fit_standardised(classifier: Any, train: Rows, scales: Floats) -> Probe:
    """Nonlinear probes are not whitened: on few rows that drowns the signal in quiet directions."""
    mean, spread = column_means(train.features), column_scales(train.features)
    varies = np.ptp(train.features, axis=0) > np.sqrt(NOISE_FLOOR) * scales

    def standardise(rows: Floats) -> NDArray[np.float32]:
        return ((rows - mean) / spread)[:, varies].astype(np.float32, order="C")

    return Probe(standardise, fitted(classifier, standardise(train.features), train.labels))


def fit_readout(rows: Rows, linear: Learner) -> Readout:
    """A linear probe as a weight and bias on the raw features, with a row for each class."""
    if not np.ptp(rows.features, axis=0).any():
        raise InputError("Every row has the same features, so no readout can be fitted.")
    mean, scales = rows.features.mean(axis=0), column_scales(rows.features)
    probe, points = linear(rows, scales), np.vstack([mean, mean + np.diag(scales)])
    scores = probe.classifier.decision_function(probe.view(points)).reshape(len(points), -1)
    weight = (scores[1:] - scores[0]).T / scales
    return one_row_per_class(weight, scores[0] - weight @ mean)


def fitted(classifier: Any, features: NDArray[np.floating[Any]], labels: Integers) -> Any:
    """Fit a classifier. One that runs out of iterations is kept, and scored like any other."""
    if features.shape[1] == 0 or np.ptp(labels) == 0:
        classifier = DummyClassifier()  # Nothing varies, so guessing is the best probe.
    # The solver also warns when it is so near the optimum that rounding hides any further gain.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # Few rows in each class look like a regression target to scikit-learn.
        warnings.filterwarnings("ignore", "The number of unique classes")
        classifier.fit(features, labels)
    return classifier


def evenly_drawn(train: Rows, most: int, seed: int) -> Rows:
    """About `most` rows at most, as many from each class. A rare class's rows may repeat."""
    generator = np.random.default_rng(seed)
    classes, sizes = np.unique(train.labels, return_counts=True)
    each = min(int(sizes.max()), max(1, most // len(classes)))
    shuffled = (generator.permutation(np.flatnonzero(train.labels == label)) for label in classes)
    drawn = np.concatenate([np.resize(rows, each) for rows in shuffled])
    return Rows(train.features[drawn], train.labels[drawn])
