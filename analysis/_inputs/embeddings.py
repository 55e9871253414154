"""From a matrix of features and its labels to a `Dataset`, for the concept audit or a variation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis._arrays import Integers, Mask, as_floats
from analysis._errors import InputError
from analysis._inputs import labels
from analysis._inputs.arguments import as_column, as_matrix, misaligned, unwrapped
from analysis._inputs.categories import Categories
from analysis._inputs.dataset import Embedding, record
from analysis._inputs.files.arrays import read_arrays
from analysis._inputs.names import Remark, fold, match_name, quote, remark
from analysis._inputs.readouts import with_readout
from analysis._inputs.rows import GroupedRows, hold_out
from analysis._inputs.subjects import come_in_clumps, copied_rows, equal_rows, join
from analysis.spectral._covariance import within


def from_file(
    path: Path,
    concept: str = "labels",
    task: str | None = None,
    group: str | None = None,
    pair: Sequence[str] | None = None,
    besides: Sequence[str] = (),
) -> Embedding:
    """The arrays of these names, with any that have ``test_`` before them, and any readout.

    The caller reads those `besides` itself.
    """
    arrays = read_arrays(path)
    asked = {"features": "features", "concept": concept, "task": task, "group": group}
    names = {
        role: match_name(name, list(arrays), kind="array", source=path.name)
        for role, name in asked.items()
        if name is not None
    }
    if names.get("task") == names["concept"]:
        raise InputError(
            f"The array {quote(names['concept'])} cannot be both erased and kept. "
            "Name different arrays with --concept and --task."
        )
    given: dict[str, Any] = {role: arrays[name] for role, name in names.items()}
    given |= {f"test_{role}": arrays.get(f"test_{name}") for role, name in names.items()}
    # With no task, a readout saved beside 'labels' answers those, and not some other concept.
    answers = task is not None or fold(concept) == "labels" or "labels" not in arrays
    readout = {name: arrays.get(name) for name in ("weight", "bias") if answers}
    data = from_arrays(**given, **readout, pair=pair, names=names)
    used = {fold(x + name) for x in ("", "test_") for name in (*names.values(), *readout, *besides)}
    unused = [name for name in arrays if fold(name) not in used]
    return data.noting(remark("unused arrays", names=unused)) if unused else data


def from_arrays(
    features: Any,
    concept: Any,
    task: Any = None,
    *,
    group: Any = None,
    test_features: Any = None,
    test_concept: Any = None,
    test_task: Any = None,
    test_group: Any = None,
    pair: Any = None,
    weight: Any = None,
    bias: Any = None,
    names: Mapping[str, str] = {},
) -> Embedding:
    """The arguments are those of `audit_concept`, and `names` what messages call their roles."""
    if bias is not None and weight is None:
        raise InputError("There is 'bias' but no 'weight'. Give both, or neither.")
    given = {"features": features, "concept": concept, "task": task, "group": group}
    tested = dict(zip(given, (test_features, test_concept, test_task, test_group), strict=True))
    called = {role: names.get(role) or _own_name(values) or role for role, values in given.items()}
    _check_partners(given, tested, called)
    frame = unwrapped(features)
    matrix = as_floats(as_matrix(frame, "features"), "features")
    n_rows, width = matrix.shape
    if (more := unwrapped(test_features)) is not None:
        if isinstance(frame, pd.DataFrame) and list(getattr(more, "columns", frame)) != list(frame):
            raise InputError("test_features must have the columns of features, in the same order.")
        more = as_floats(as_matrix(more, "test_features", width), "test_features")
        matrix = np.vstack([matrix, more])
    outside = np.arange(len(matrix)) >= n_rows

    def column(role: str) -> pd.Series:
        name, more = called[role], tested[role]
        if more is not None:
            more = as_column(more, f"test_{name}", len(matrix) - n_rows).rename(f"test_{name}")
        return labels.stacked(as_column(given[role], name, n_rows).rename(name), more)

    columns = [column(role) for role in ("concept", "task") if given[role] is not None]
    coded = list(map(labels.read_labels, columns))
    doubted = columns if pair is None else columns[1:]  # whoever names two levels knows them
    remarks = [doubt for each in doubted for doubt in labels.doubts_about(each)]
    if misaligned(*given.values()) or misaligned(*tested.values()):
        remarks.append(remark("misaligned"))
    subjects = None if group is None else _padded(labels.read_names(column("group")), len(matrix))
    equal = equal_rows(matrix)
    strays = list(_strays(equal, coded, subjects, outside))
    label = None if task is None else coded[1]
    data: Embedding = record(label, coded[:1], subjects, n_rows, strays)

    rows = replace(data.rows, joined=join(data.rows.subjects, equal[data.kept]))
    matrix, scored = matrix if data.kept.all() else matrix[data.kept], outside[data.kept]
    data = replace(data, rows=rows).holding(matrix, data.train.table)
    data = data.divided(scored if scored.any() else _held_out(rows))
    if not np.ptp(data.train.features, axis=0).any():
        raise InputError("Every training row has the same features. Check how they were saved.")
    if scored.any():
        both = (pd.DataFrame(each.features, copy=False) for each in (data.train, data.test))
        data = data.tested_outside(copied_rows(*both))
    elif outside.any():
        remarks.append(remark("no test row"))
    # Rows are also alike for having the same labels, and that is no reason to group them.
    if group is None and come_in_clumps(
        pd.DataFrame(within(data.train.features, data.train.groups))
    ):
        remarks.append(remark("near twins"))
    if pair is not None:
        levels = labels.read_pair(pair, data.nuisance.names, quote(data.nuisance.column))
        data = replace(data, pair=levels)
    named = list(frame) if isinstance(frame, pd.DataFrame) else []
    data = replace(data, columns=named).noting(*remarks)
    return data if weight is None else with_readout(data, weight, bias)


def _own_name(values: object) -> str:
    name = values.name if isinstance(values, pd.Series) else None
    return name.strip() if isinstance(name, str) else ""


def _check_partners(
    given: Mapping[str, Any], tested: Mapping[str, Any], called: Mapping[str, str]
) -> None:
    """A test set has an array for each of the training set's, though it may name no groups."""
    for role, name in called.items():
        needs = [(tested[role], f"test_{name}", given[role], name)]
        needs += [(tested[role], f"test_{name}", tested["features"], "test_features")]
        if role != "group" and given[role] is not None:
            needs += [(tested["features"], "test_features", tested[role], f"test_{name}")]
        for one, present, other, absent in needs:
            if one is not None and other is None:
                raise InputError(
                    f"There is {quote(present)} but no {quote(absent)}. Give both, or neither."
                )


def _padded(subjects: Categories, n_rows: int) -> Categories:
    """Test rows that were given no group are each a subject."""
    own = np.arange(n_rows - len(subjects.codes))
    names, codes = (f"test row {row}" for row in own), len(subjects.names) + own
    return Categories(subjects.column, (*subjects.names, *names), np.r_[subjects.codes, codes])


def _strays(
    equal: Integers, coded: list[Categories], subjects: Categories | None, outside: Mask
) -> Iterator[tuple[Remark, Mask]]:
    """Copies, which a probe scores by memory, and test rows of a class that it never met."""
    kept = ~np.any([each.gaps for each in (*coded, subjects) if each], axis=0)
    copies = pd.DataFrame({"row": equal, "level": coded[0].codes, "kept": kept}).duplicated()
    yield remark("dropped", reason="copy"), copies.to_numpy()
    kept &= ~copies.to_numpy()
    for each in coded:
        unseen = kept & ~np.isin(each.codes, each.codes[kept & ~outside])
        yield remark("dropped", reason="new label", names=each.keep(unseen).names), unseen
        kept &= ~unseen


def _held_out(rows: GroupedRows) -> Mask:
    scored = hold_out(rows.levels, rows.blocks)
    for codes in rows.levels, rows.labels:  # every class needs a row to learn from
        scored &= ~np.isin(rows.blocks, rows.blocks[scored & ~np.isin(codes, codes[~scored])])
    return scored
