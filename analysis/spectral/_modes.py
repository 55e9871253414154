"""The modes of a feature matrix, and the two ways to remove one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from analysis._arrays import Floats, Integers, as_floats, as_readout
from analysis._errors import InputError
from analysis.spectral._covariance import column_means, principal_axes


@dataclass(frozen=True, eq=False)
class Modes:
    """A linear readout, split along the principal axes of its training features.

    With training mean μ and orthonormal directions uₖ, the logits of any feature vector f are

        W f + b = (W μ + b) + Σₖ (uₖ · (f − μ)) W uₖ,

    one term for each mode. Modes count from 0. Get an instance from `decompose`.

    Attributes
    ----------
    eigenvalues : ndarray of shape (n_features,)
        The training variance along each mode, descending.
    directions : ndarray of shape (n_features, n_features)
        Row k is uₖ, with its largest entry positive.

    Examples
    --------
    >>> from analysis.spectral import decompose
    >>> features = [[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
    >>> modes = decompose(features, weight=[[1.0, 10.0]])
    >>> modes.logits([[3.0, 1.0]]).round(6)
    array([[13.]])
    >>> modes.logits([[3.0, 1.0]], silenced=[0]).round(6)
    array([[10.]])
    """

    eigenvalues: Floats
    directions: Floats = field(repr=False)
    _mean: Floats = field(repr=False)
    _weight: Floats = field(repr=False)
    _bias: Floats = field(repr=False)

    def coordinates(self, features: ArrayLike) -> Floats:
        """Each row's position along each mode, uₖ · (f − μ), as (n_samples, n_features)."""
        return (_as_features(features, len(self._mean)) - self._mean) @ self.directions.T

    def logits(self, features: ArrayLike, silenced: Iterable[int] = ()) -> Floats:
        """The logits without the terms of the `silenced` modes, as (n_samples, n_classes).

        A binary readout with one row gives one column.
        """
        rows = _as_features(features, len(self._mean))
        cut = self.directions[_as_mode_numbers(silenced, len(self._mean))]
        terms = (rows - self._mean) @ cut.T @ (cut @ self._weight.T)
        return rows @ self._weight.T + self._bias - terms

    def erase(self, features: ArrayLike, modes: Iterable[int]) -> Floats:
        """A copy of (n_samples, n_features) features with these modes set to their training mean.

        The readout cannot tell this from silencing: `logits(erase(F, k))` equals
        `logits(F, silenced=k)`. A readout fitted afterwards can.
        """
        rows = _as_features(features, len(self._mean))
        cut = self.directions[_as_mode_numbers(modes, len(self._mean))]
        return rows - (rows - self._mean) @ cut.T @ cut


def decompose(features: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None) -> Modes:
    """Find the modes of training features, for the readout `features @ weight.T + bias`.

    Takes NumPy arrays or torch tensors of any real type, and computes in float64. Modes of equal
    variance are not unique: any rotation of them splits the readout as well.

    Parameters
    ----------
    features : array-like of shape (n_samples, n_features)
        Training rows, at least two.
    weight : array-like of shape (n_classes, n_features)
        As in torch and scikit-learn; one row for a binary model.
    bias : array-like of shape (n_classes,), default=None
        Zero if left out.

    Returns
    -------
    Modes
        The principal axes of `features`, the one of most variance first.

    Raises
    ------
    ValueError
        A shape is wrong, or a value is not a finite number.

    Examples
    --------
    >>> features = [[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
    >>> decompose(features, weight=[[1.0, 10.0]]).directions[0].round(6) + 0
    array([1., 0.])
    """
    rows = _as_features(features)
    if len(rows) < 2:
        raise InputError(f"features needs at least 2 rows to have a covariance, not {len(rows)}.")
    readout = as_readout(weight, bias, rows.shape[1])
    mean = column_means(rows)
    eigenvalues, axes = principal_axes(rows - mean)
    eigenvalues.flags.writeable = axes.flags.writeable = False
    return Modes(eigenvalues, axes.T, mean, *readout)


def _as_features(values: ArrayLike, width: int | None = None) -> Floats:
    """A matrix of shape (n_samples, width)."""
    features = as_floats(values, "features")
    if features.ndim != 2 or features.shape[1] == 0:
        raise InputError(
            f"features must have shape (n_samples, n_features), not {features.shape}. "
            "Flatten each sample into one row."
        )
    if width is not None and features.shape[1] != width:
        raise InputError(
            f"features has {features.shape[1]} columns, but the modes were fitted on {width}. "
            "Pass features from the same layer."
        )
    return features


def _as_mode_numbers(modes: Iterable[int], count: int) -> Integers:
    """Distinct mode numbers, each in range(count)."""
    try:
        numbers = np.asarray([np.asarray(mode).item() for mode in modes], dtype=object)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give modes as a list of integers such as [0], not {modes!r}.") from error
    for number in numbers:
        if type(number) is not int:
            raise InputError(f"A mode must be an integer, not {number!r}. List the modes' numbers.")
        if not 0 <= number < count:
            raise InputError(f"Mode {number} is out of range: modes run from 0 to {count - 1}.")
    return np.unique(numbers.astype(np.int64))
