"""Named arrays from an .npz or .safetensors file. Nothing is ever unpickled."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray
from safetensors import safe_open

from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.arguments import as_column, as_matrix, unwrapped
from analysis._inputs.files.formats import PICKLES, reading
from analysis._inputs.names import fold, match_name, quote


def read_arrays(path: Path, most_columns: int | None = None) -> Mapping[str, NDArray[Any]]:
    """The arrays of a file, in their stored types, but bfloat16 and float8 as float32.

    An array is read each time that it is looked up, and its name matches whatever its case. A
    name that the file lacks is an `InputError` that lists those it has. `most_columns`
    replaces the usual limit on the values in one row of an array.
    """
    limits.check_file(path)
    if (suffix := path.suffix.lower()) in {*PICKLES, ".npy"}:
        what = "is a pickle, which can run code" if suffix in PICKLES else "holds a single array"
        raise InputError(
            f"{path.name} {what}. Load it yourself, and save the features and labels together "
            "with numpy.savez('data.npz', features=..., labels=...); for a tensor, pass "
            "tensor.detach().float().cpu()."
        )
    return _ArrayFile(path, most_columns)


def read_matrix(path: Path, asked: Collection[str]) -> list[pd.Series]:
    """The arrays that are `asked` for, then a column for each of those of `features`."""
    arrays = read_arrays(path)
    matrix = as_matrix(arrays["features"], f"The array 'features' in {path.name}")
    matrix = matrix.astype(np.float32 if np.can_cast(matrix.dtype, "f4") else float, copy=False)
    columns: dict[str, Any] = {f"feature {place}": values for place, values in enumerate(matrix.T)}
    features = set(map(fold, columns))
    for wanted in asked:
        if fold(wanted) in features:
            continue
        name = match_name(wanted, list(arrays), kind="array", source=path.name)
        columns[name] = as_column(arrays[name], name, len(matrix))
    return [pd.Series(values, name=name, copy=False) for name, values in columns.items()]


class _ArrayFile(Mapping[str, NDArray[Any]]):
    def __init__(self, path: Path, most_columns: int | None) -> None:
        self._path, self._most_columns = path, most_columns
        self._zipped = path.suffix.lower() != ".safetensors"
        kind = "an .npz archive, which numpy.savez writes" if self._zipped else "a safetensors file"
        self._reading = partial(reading, path, kind)
        with self._reading(), self._open() as file:
            self._names = list(file.keys())

    def _open(self, framework: str = "numpy") -> Any:
        return NpzFile(cast(Any, self._path)) if self._zipped else safe_open(self._path, framework)

    def __getitem__(self, wanted: str) -> NDArray[Any]:
        name = match_name(wanted, self._names, kind="array", source=self._path.name)
        load = self._from_npz if self._zipped else self._from_safetensors
        with self._reading():
            return load(name, f"The array {quote(name)} in {self._path.name}")

    def __contains__(self, wanted: object) -> bool:
        return isinstance(wanted, str) and fold(wanted) in map(fold, self._names)

    def get(self, wanted: str, /, default: Any = None) -> Any:
        return self[wanted] if wanted in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _check_size(self, subject: str, shape: tuple[int, ...], item_bytes: int) -> None:
        limits.check_shape(subject, math.prod(shape[:1]), math.prod(shape[1:]), self._most_columns)
        limits.check_bytes(subject, math.prod(shape) * item_bytes)

    def _from_npz(self, name: str, subject: str) -> NDArray[Any]:
        with self._open() as file, file.zip.open(f"{name}.npy") as member:
            first_version = npy.read_magic(member) == (1, 0)
            read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            shape, _, dtype = read_header(member)
            if dtype.hasobject:
                raise InputError(
                    f"{subject} holds Python objects, which only unpickling could read, and that "
                    "can run code. Save it again as array.astype(str) or array.astype(float)."
                )
            if dtype.kind == "V" and dtype.names is None:
                raise InputError(
                    f"{subject} holds raw bytes, which is how NumPy saves bfloat16 and float8. "
                    "Save it again as array.astype('float32')."
                )
            self._check_size(subject, shape, dtype.itemsize)
            return np.asarray(file[name])

    def _from_safetensors(self, name: str, subject: str) -> NDArray[Any]:
        with self._open() as file:
            header = file.get_slice(name)
            self._check_size(subject, tuple(header.get_shape()), 4)
            needs_torch = header.get_dtype().startswith(("BF16", "F8"))
        with self._open("torch" if needs_torch else "numpy") as file:
            return np.asarray(unwrapped(file.get_tensor(name)))
