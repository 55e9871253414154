"""What lets one edit, written once, run on both NumPy arrays and torch tensors."""

import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis._arrays import is_tensor
from analysis._errors import InputError

Edit = Callable[[Any, SimpleNamespace], Any]
Arrays = Mapping[str, NDArray[Any]]


def library_of(values: object) -> Any:
    """torch or NumPy, for the functions that both spell alike."""
    return sys.modules["torch"] if is_tensor(values) else np


def as_indices(values: Any) -> Any:
    """The whole parts of values that are not negative. NaN gives 0, which is safe to look up."""
    finite = library_of(values).nan_to_num(values)
    return finite.long() if is_tensor(finite) else finite.astype(np.int64)


def snap(values: Any, step: Any) -> Any:
    """The nearest multiples of a power of two. A gradient passes as if nothing were rounded."""
    fixed = values.detach() if is_tensor(values) else values
    return values + ((fixed / step).round() * step - fixed)


def edit_array(edit: Edit, rows: NDArray[Any], arrays: Arrays) -> Any:
    if rows.dtype.kind not in "biuf":
        raise InputError(f"The eraser takes real numbers, not {rows.dtype}.")
    dtype = rows.dtype if rows.dtype.kind == "f" else np.dtype(np.float64)
    fitted = SimpleNamespace(**arrays, as_output=lambda values: values.astype(dtype, copy=False))
    return fitted.as_output(edit(rows.astype(np.float64, copy=False), fitted))


def edit_tensor(edit: Edit, rows: Any, arrays: Arrays) -> Any:
    """In float64, which autocast leaves alone: what float32 gets wrong follows the concept."""
    import torch

    device = "cpu" if rows.device.type == "mps" else rows.device  # Apple's GPUs have no float64
    dtype = rows.dtype if rows.is_floating_point() else torch.float32
    tensors = {
        name: torch.tensor(
            np.ascontiguousarray(array),
            dtype=torch.float64 if array.dtype.kind == "f" else None,
            device=device,
        )
        for name, array in arrays.items()
        if array.dtype.kind != "U"
    }
    fitted = SimpleNamespace(**tensors, as_output=lambda values: values.to(dtype))
    return fitted.as_output(edit(rows.to(device).double(), fitted)).to(rows.device)
