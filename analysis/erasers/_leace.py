"""Least-squares concept erasure (LEACE; Belrose et al. 2023) of a concept with any levels."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from analysis._arrays import Floats, Integers
from analysis._errors import CheckError
from analysis.erasers._eraser import Eraser
from analysis.erasers._tensors import snap
from analysis.spectral._covariance import (
    NOISE_FLOOR,
    Whitener,
    column_means,
    column_scales,
    means_by,
    variances_and_axes,
)

# In standard deviations, along the direction in which a level's mean lies furthest out.
LARGEST_MEAN_GAP, SMALLEST_MEAN_GAP = 1e-4, 1e-12
SHRUNK_BELOW = 4  # rows for each varying column
KEPT_BITS = 40  # of float64's 53, counted from the size of a column's edit


class LeaceEraser(Eraser):
    """The smallest affine edit that gives every level of the concept the same mean.

    On the rows that it was fitted on, no linear predictor then beats a constant one under a convex
    loss. Nothing is promised about other rows or other predictors, and on a network's hidden
    layer a nonlinear probe usually still reads the concept.

    Attributes
    ----------
    mean_, score_, shift_ : arrays of shape (width,), (width, rank) and (rank, width)
        The edit is ``x - (x - mean_) @ score_ @ shift_``.

    Examples
    --------
    >>> features, concept = [[0, 1], [0, 3], [4, 1], [4, 3]], ["a", "a", "b", "b"]
    >>> LeaceEraser().fit_transform(features, concept).round(6).tolist()
    [[2.0, 1.0], [2.0, 3.0], [2.0, 1.0], [2.0, 3.0]]
    """

    _kind = "leace"
    _arrays = ("mean", "score", "shift")

    def _fit(self, features: Floats, concept: Integers, task: Integers) -> None:
        # LEACE commutes with rescaling columns, and a cut-off for rounding does not.
        mean, scales = column_means(features), column_scales(features)
        standard = (features - mean) / scales
        variances, axes = variances_and_axes(standard)
        real = variances > NOISE_FLOOR * variances.max(initial=0)
        variances, axes = variances[real], axes[:, real]
        # The means meet under any covariance, but a noisy one moves new rows much too far.
        is_noisy = len(features) < SHRUNK_BELOW * np.count_nonzero(standard.any(axis=0))
        shrinkage = _ledoit_wolf_shrinkage(standard, variances) if is_noisy else 0.0
        ridge = shrinkage * variances.sum() / len(scales)
        whitening = axes / np.sqrt((1 - shrinkage) * variances + ridge)

        # The first level's mean follows from the rest, and would add a direction of rounding.
        gaps = (means_by(concept) @ standard)[1:]
        _, sizes, directions = np.linalg.svd(gaps @ whitening, full_matrices=False)
        score = whitening @ directions[sizes > SMALLEST_MEAN_GAP].T
        shift = (1 - shrinkage) * (standard @ score).T @ standard / len(standard) + ridge * score.T
        # A column that needs no edit, such as a constant one, must not get rounding's.
        shift[:, np.abs(shift).max(axis=0, initial=0) < SMALLEST_MEAN_GAP] = 0
        score = score @ np.linalg.inv(shift @ score)  # the identity, but for rounding
        self.mean_, self.score_, self.shift_ = mean, score / scales[:, None], shift * scales
        check_means_coincide(self(features), concept, scales)

    def _edit(self, rows: Any, fitted: SimpleNamespace) -> Any:
        """What rounding leaves of the concept is tiny, and readable wherever nothing else varies.

        So the result is snapped to a grid far coarser than that. Then a column for each erased
        direction is computed again from the others, just as they will be returned.
        """
        centred = rows - fitted.mean
        kept = snap(centred - centred @ fitted.score @ fitted.shift, fitted.step)
        erased, pivots = fitted.as_output(fitted.mean + kept), fitted.pivots
        erased[:, pivots] = fitted.as_output(
            fitted.mean[pivots] - (erased - fitted.mean) @ fitted.others
        )
        return erased

    def _for_edit(self) -> dict[str, NDArray[Any]]:
        arrays = self._fitted()
        score = self.score_[:, self.score_.any(axis=0)]  # earlier versions kept columns of zeros
        reach = np.abs(self.shift_).max(axis=0, initial=1e-100)
        pivots = qr(score.T * reach, mode="r", pivoting=True)[1][: score.shape[1]].astype(np.int64)
        others = score @ np.linalg.inv(score[pivots])
        others[pivots] = 0
        step = np.exp2(np.floor(np.log2(reach)) - KEPT_BITS)
        return arrays | {"pivots": pivots, "others": others, "step": step}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "mean" in state:  # as version 2.0 pickled it
            header = {"_columns": state["columns"], "n_features_in_": len(state["mean"])}
            state = header | {f"{name}_": state[name] for name in self._arrays}
        super().__setstate__(state)


def _ledoit_wolf_shrinkage(centred: Floats, variances: Floats) -> float:
    """From the covariance's eigenvalues, since scikit-learn's costs the square of the width."""
    n_rows, width = centred.shape
    spread = variances @ variances - variances.sum() ** 2 / width
    noise = (np.mean(np.square(centred).sum(axis=1) ** 2) - variances @ variances) / n_rows
    return float(np.clip(noise / spread, 0, 1)) if spread > 0 else 0.0


def check_means_coincide(erased: Floats, concept: NDArray[Any], scales: Floats) -> None:
    """Raise unless the levels have one mean, as a whitened probe would see them."""
    means = np.array([erased[concept == level].mean(axis=0) for level in np.unique(concept)])
    gap = np.linalg.norm((means - means[0]) @ Whitener.fit(erased, scales).matrix, axis=1).max()
    if not gap <= LARGEST_MEAN_GAP:
        raise CheckError(
            f"Erasure left two class means {gap:.2g} standard deviations apart. "
            "Drop columns that are nearly copies of others, and try again."
        )
