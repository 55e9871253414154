"""Probes for two things that general classifiers miss among many columns.

One is a difference between the classes' covariances. The other is exact structure in the input:
if every row had length 1, or a column took few values, then how far an edited row is from that
shows how far the edit moved it, and so what the edit removed.
"""

import math
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from analysis._arrays import Floats
from analysis._probing.probes import MAX_ITERATIONS, Learner, Probe, fit_tuned_linear, fitted
from analysis._probing.problem import Edit, Rows
from analysis.spectral._covariance import (
    NOISE_FLOOR,
    Whitener,
    column_means,
    column_scales,
    variances_and_axes,
)

QUADRATIC_AXES = 4
EQUATIONS = 4
MOVES = 4
_MOST_REFERENCE_ROWS = 20_000


def fit_quadratic(train: Rows, scales: Floats) -> Probe:
    """A quadratic classifier on the few axes along which the classes' second moments differ most.

    The axes are those of sliced average variance estimation.
    """
    whitener = Whitener.fit(train.features, scales)
    white = whitener(train.features)
    if white.shape[1] == 0:
        return Probe(whitener, fitted(None, white, train.labels))
    members = (white[train.labels == label] for label in np.unique(train.labels))
    squares = sum(np.linalg.multi_dot([rows.T, rows, rows.T, rows]) / len(rows) for rows in members)
    axes = np.linalg.eigh(squares)[1][:, -QUADRATIC_AXES:]
    classifier = make_pipeline(
        PolynomialFeatures(include_bias=False),
        LogisticRegression(class_weight="balanced", max_iter=MAX_ITERATIONS),
    )
    return Probe(lambda rows: whitener(rows) @ axes, fitted(classifier, white @ axes, train.labels))


class ExactStructure:
    """What some unedited rows satisfy. Probes must learn from other rows than these."""

    def __init__(self, features: Floats) -> None:
        self._rows = features[:: math.ceil(len(features) / _MOST_REFERENCE_ROWS)]
        self._mean, self._scales = column_means(self._rows), column_scales(self._rows)
        standard = self._standardised(self._rows)
        self._values = np.sort(standard.T)
        self._whitener = Whitener.fit(standard, np.ones(len(self._mean)))
        self._equations = self._fit_equations(standard)

    def probes(self, edit: Edit) -> dict[str, Learner]:
        """Probes of edited rows that look only at how these depart from the structure."""

        def learner(view: Edit) -> Learner:
            def fit(train: Rows, scales: Floats) -> Probe:
                seen = train.edited(view)
                return Probe(view, fit_tuned_linear(seen, column_scales(seen.features)))

            return fit

        return {"lengths": learner(self._lengths_after(edit)), "values": learner(self._gaps)}

    def _gaps(self, edited: Floats) -> Floats:
        """Whether each value lies above or below the nearest that its column had, or on it.

        Zeros, bounds, indicators and quantised values all show here.
        """
        standard = self._standardised(edited)
        nearest = [
            values[np.searchsorted((values[1:] + values[:-1]) / 2, column)]
            for values, column in zip(self._values, standard.T, strict=True)
        ]
        return np.asarray(np.sign(standard - np.transpose(nearest)))

    def _lengths_after(self, edit: Edit) -> Callable[[Floats], Floats]:
        """A function that measures edited rows, as they are and moved back in the edit's main ways.

        The measures are three norms, the extremes, and what is left of each equation.
        """
        moved = (self._rows - edit(self._rows)) / self._scales
        variances, axes = variances_and_axes(moved)
        typical = axes * np.sqrt(np.where(variances > NOISE_FLOOR, variances, 0))
        moves = [0, *(move * self._scales for move in typical.T[-MOVES:] if move.any())]
        return lambda edited: np.hstack([self._measures(edited + move) for move in moves])

    def _standardised(self, rows: Floats) -> Floats:
        # What rounding leaves of an erased direction still knows the concept.
        return np.round((rows - self._mean) / self._scales, 6)

    def _squares(self, standard: Floats) -> Floats:
        """Of each column, and of the whitened row's length, scaled to vary about as much."""
        white = self._whitener(standard)
        length = np.sum(white**2, axis=1) / math.sqrt(max(1, white.shape[1]))
        return np.column_stack([standard**2, length])

    def _measures(self, edited: Floats) -> Floats:
        standard = self._standardised(edited)
        rows = standard * self._scales + self._mean
        norms = [np.linalg.norm(rows, order, axis=1) for order in (1, 2, np.inf)]
        measures = [*norms, rows.min(axis=1), rows.max(axis=1)]
        if self._equations.size:
            measures.append(np.hstack([standard, self._squares(standard)]) @ self._equations)
        return np.column_stack(measures)

    def _fit_equations(self, standard: Floats) -> Floats:
        """The weighted sums of columns and `_squares` that vary least from row to row.

        They find a fixed length after any shift or rescaling of the columns, as in a layer norm,
        and in each of several blocks. Linear equations are left out: an affine edit keeps them.
        """
        white, squares = self._whitener(standard), self._squares(standard)
        if len(standard) <= 2 * white.shape[1]:  # so few rows satisfy equations by chance
            return np.empty((standard.shape[1] + squares.shape[1], 0))
        squares -= squares.mean(axis=0)
        linear_part = white.T @ squares / len(white)
        varies = squares.any(axis=0)
        rest = (squares - white @ linear_part)[:, varies]
        steadiest = np.linalg.eigh(rest.T @ rest)[1][:, :EQUATIONS]
        weights = np.eye(squares.shape[1])[:, varies] @ steadiest
        return np.vstack([-self._whitener.matrix @ linear_part @ weights, weights])
