"""Principal axes and whitening that stay accurate when columns differ vastly in scale."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.linalg.lapack import dgejsv
from scipy.sparse import csr_array

from analysis._arrays import Floats, Integers
from analysis._errors import CheckError

# Among standardised columns, a direction with less than this share of the largest variance is
# rounding noise: float32 inputs leave about 1e-14, and the eigensolver about 1e-16.
NOISE_FLOOR = 1e-12
_BLOCK_ROWS = 4096


def column_means(features: Floats) -> Floats:
    """Means that are exact for constant columns, so that centring leaves true zeros there."""
    means: Floats = np.where(np.ptp(features, axis=0) == 0, features[0], features.mean(axis=0))
    return means


def column_scales(features: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it is constant."""
    centred = features - column_means(features)
    deviations = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(features))
    return np.where(deviations > 0, deviations, 1.0)


def means_by(labels: Integers, count: int = 0) -> csr_array:
    """A matrix that takes rows to the mean of each label, which is zero for one with no rows."""
    sizes = np.bincount(labels, minlength=count)
    rows = np.arange(len(labels))
    return csr_array((1 / sizes[labels], (labels, rows)), (len(sizes), len(labels)))


def within(features: Floats, cells: Integers) -> Floats:
    """Each row less the mean of its cell."""
    return np.asarray(features - (means_by(cells) @ features)[cells])


def variances_and_axes(centred: Floats, scales: Floats | None = None) -> tuple[Floats, Floats]:
    """`eigh` of the covariance of ``centred / scales``, at a cost set by the shorter side.

    With fewer rows than columns, it gives only the axes along which the rows vary.
    """
    n_rows, width = centred.shape
    scales = np.ones(width) if scales is None else scales
    if n_rows >= width:
        return np.linalg.eigh(centred.T @ centred / n_rows / np.outer(scales, scales))
    rows = centred / scales
    variances, mixes = np.linalg.eigh(rows @ rows.T / n_rows)
    real = variances > NOISE_FLOOR * variances[-1]
    return variances[real], rows.T @ (mixes[:, real] / np.sqrt(n_rows * variances[real]))


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Descending variances (d,) and a complete orthonormal basis (d, d), one axis a column.

    The basis includes the axes of zero variance, since new rows need not lie in the span of
    these. Each axis has its largest entry positive.
    """
    width = centred.shape[1]
    varying, silent = _merge_redundant_columns(centred)
    variances, axes = np.zeros(width), np.hstack([varying, silent])
    if rank := varying.shape[1]:
        covariance = varying.T @ (centred.T @ centred) @ varying / (len(centred) - 1)
        variances[:rank], rotation = _graded_eigenvectors(covariance)
        axes[:, :rank] = varying @ rotation
    return variances, axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(width)])


def _merge_redundant_columns(centred: Floats) -> tuple[Floats, Floats]:
    """Orthonormal axes that may vary, and those that constant or repeated columns make silent.

    Left to the solver, the rounding error between two copies of a large column would be mixed up
    with the real variance of a small one.
    """
    copies: dict[bytes, list[int]] = {}
    for index, column in enumerate(centred.T):
        if column @ column > 0:
            copies.setdefault(column.tobytes(), []).append(index)

    axes, varies = np.eye(centred.shape[1]), np.zeros(centred.shape[1], dtype=bool)
    for group in copies.values():
        # Helmert's first row is the normalised sum, and the rest are contrasts.
        axes[np.ix_(group, group)] = helmert(len(group), full=True).T
        varies[group[0]] = True
    return axes[:, varies], axes[:, ~varies]


def _graded_eigenvectors(covariance: Floats) -> tuple[Floats, Floats]:
    """Like `eigh`, descending, but each eigenvalue is accurate relative to its own size.

    `eigh` errs by a share of the largest eigenvalue, which swamps a small feature that the readout
    weights heavily. Here it sees only correlations, and a Jacobi SVD, which is indifferent to the
    scale of columns, brings the scales back.
    """
    scales = np.sqrt(np.diag(covariance))
    variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
    variances[variances < variances[-1] * len(scales) * np.finfo(float).eps] = 0
    root = (axes * np.sqrt(variances)).T * scales
    # joba=0 asks for column-wise accuracy, jobu=3 for no left vectors, jobr=0 for no truncation.
    singular, _, right, work, _, failed = dgejsv(root, joba=0, jobu=3, jobv=0, jobr=0, jobp=0)
    if failed:
        raise CheckError("The features' principal axes did not converge. Standardise the columns.")
    return (singular * work[0] / work[1]) ** 2, right


@dataclass(frozen=True)
class Whitener:
    """An affine map that gives its training rows zero mean and identity covariance."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, features: Floats, scales: Floats) -> "Whitener":
        """Fit on (n, d) features, keeping only the directions that really vary.

        `scales` are the `column_scales` from before any edit. Against these a small feature is as
        large as any other, while what rounding leaves of an erased one is still negligible.
        """
        mean = column_means(features)
        variances, axes = variances_and_axes(features - mean, scales)
        real = variances > NOISE_FLOOR * variances.max(initial=1.0)
        return cls(mean, axes[:, real] / np.sqrt(variances[real]) / scales[:, None])

    def __call__(self, features: Floats) -> Floats:
        """In blocks, since a centred copy of every row would set a probe's peak of memory."""
        white = np.empty((len(features), self.matrix.shape[1]))
        for start in range(0, len(features), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            white[rows] = (features[rows] - self.mean) @ self.matrix
        return white
