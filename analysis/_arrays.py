"""The types of arrays, and checked float64 ones from whatever users pass."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis._errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Readout = tuple[Floats, Floats]  # a weight (n_classes, width), and a bias (n_classes,)

# Variances are sums of squares, and these must stay far from the end of float64.
LARGEST_VALUE = 1e100


def is_tensor(values: object) -> bool:
    # Whoever holds a tensor has imported torch already, and nobody else should wait for it.
    torch = sys.modules.get("torch")
    return torch is not None and torch.is_tensor(values)


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Finite float64 values from an array, nested lists or a torch tensor on any device."""
    source: Any = values
    if is_tensor(source):
        source = source.detach().cpu()
        source = source.double() if source.is_floating_point() else source
    try:
        array = np.asarray(source)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of real numbers ({error}).") from error

    if array.size and not -LARGEST_VALUE <= array.min() <= array.max() <= LARGEST_VALUE:
        place = tuple(np.argwhere(~(np.abs(array) <= LARGEST_VALUE))[0].tolist())
        if np.isfinite(array[place]):
            raise InputError(f"{name} has a value beyond {LARGEST_VALUE:g} at {place}. Rescale it.")
        kind = "NaN" if np.isnan(array[place]) else "an infinite value"
        raise InputError(f"{name} contains {kind}, first at {place}. Drop or fill such values.")
    return array


def as_readout(weight: ArrayLike, bias: ArrayLike | None, width: int) -> Readout:
    """Copies of a weight of shape (n_classes, width) and of its bias, of shape (n_classes,)."""
    matrix = as_floats(weight, "weight")
    if matrix.ndim != 2 or matrix.shape[1] != width or len(matrix) == 0:
        transposed = matrix.ndim == 2 and len(matrix) == width
        raise InputError(
            f"weight must have shape (n_classes, {width}) to match the features, not "
            f"{matrix.shape}. " + ("Transpose it." if transposed else "Give one row per class.")
        )
    offsets = as_floats(0.0 if bias is None else bias, "bias")
    if offsets.shape not in {(), (len(matrix),)}:
        raise InputError(
            f"bias must have shape ({len(matrix)},), one value for each row of weight, "
            f"not {offsets.shape}."
        )
    return matrix.copy(), np.full(len(matrix), offsets)


def one_row_per_class(weight: Floats, bias: Floats) -> Readout:
    """Split a binary readout's single score into two logits whose difference it is."""
    if len(weight) > 1:
        return weight, bias
    return np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
