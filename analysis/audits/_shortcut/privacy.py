"""Keeping the user's rows out of what is passed on: error messages, and a stored model."""

import io
import pickle
import re
from collections.abc import Iterable
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse

from analysis._inputs.rows import FEWEST

_WORD = re.compile(r"[^\W_]+")
_QUOTED_OR_UNBROKEN = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|\S+""")
_NUMBER_OR_ESCAPE = re.compile(r"\d\W?\d\W?\d|\\[xu]")
# Where scikit-learn's estimators keep training rows: neighbours, kernels and the like.
_KEPT_ROWS = {"_fit_X", "support_vectors_", "X_train_", "X_fit_", "X_", "component_indices_"}
_N_SOUGHT = 20


def is_portable(model: object, table: pd.DataFrame) -> bool:
    """Whether the model pickles, and holds no rows of the `table` that it learnt from."""

    class Wary(cloudpickle.Pickler):  # type: ignore[misc]  # it also stores a notebook's functions
        def persistent_id(self, part: Any) -> None:
            is_state = isinstance(part, dict) and not _KEPT_ROWS.isdisjoint(part)
            is_table = isinstance(part, np.ndarray | pd.DataFrame) or sparse.issparse(part)
            if is_state or (is_table and part.ndim == 2 and part.shape[0] == len(table)):
                raise pickle.PicklingError

    try:
        Wary(file := io.BytesIO()).dump(model)
    except Exception:  # a user's object can refuse in any way
        return False
    stored = file.getvalue()
    for _, column in table.select_dtypes(exclude=["number", "bool", "datetime"]).items():
        counts = column.dropna().map(str).value_counts()
        rare = counts[counts < FEWEST]
        # A column of mostly rare texts names people, and an encoder keeps every one.
        found = [text.encode() in stored for text in rare.index[:_N_SOUGHT]]
        if 2 * rare.sum() > counts.sum() and 2 * sum(found) > len(found):
            return False
    return True


def redact(message: str, tables: Iterable[pd.DataFrame]) -> str:
    """A model's error message, without long numbers or any word of a rare cell of the `tables`.

    Libraries quote the value that they failed on in every way, so words are matched, not cells.
    """
    rare: set[str] = set()
    for table in tables:
        for _, column in table.select_dtypes(exclude="number").items():
            counts = column.map(str).value_counts()
            rare.update(_WORD.findall(" ".join(counts.index[counts < FEWEST]).casefold()))

    def shown(match: re.Match[str]) -> str:
        private = rare.intersection(_WORD.findall(match[0].casefold()))
        return "…" if private or _NUMBER_OR_ESCAPE.search(match[0]) else match[0]

    return re.sub("…( …)+", "…", _QUOTED_OR_UNBROKEN.sub(shown, " ".join(message.split())))
