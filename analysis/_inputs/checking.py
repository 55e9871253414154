"""From a table, or from columns alone, to a `Dataset`. What cannot be audited is refused here."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis._arrays import Mask
from analysis._errors import InputError
from analysis._inputs import labels, limits
from analysis._inputs.arguments import as_column, as_table, misaligned, select, unwrapped
from analysis._inputs.categories import bare, code, in_reading_order
from analysis._inputs.dataset import Sample, Table, lacking, record
from analysis._inputs.names import Remark, fold, listing, match_name, option, quote, remark
from analysis._inputs.rows import hold_out, take
from analysis._inputs.subjects import copied_rows, equal_rows, join, n_repeats, whole_copies
from analysis._inputs.values import GAPS_AS_TEXT, MOST_CODES, is_text, parse, spell, typed_column

FEWEST_PER_CLASS = 5


def from_table(
    table: object,
    test: object | None = None,
    *,
    label: str,
    nuisances: Sequence[str],
    group: str | None = None,
    predictions: str | None = None,
    scores: str | None = None,
    ignore: Sequence[str] = (),
    text: Sequence[str] = (),
    quantiles: int | None = None,
    own_model: bool = False,
    source: str = "the table",
    test_source: str = "the test set",
) -> Table:
    """The arguments of `audit_shortcut`. A user's `own_model` reads text in its own way."""
    if predictions is not None and test is not None:
        raise InputError(
            f"With {option('predictions')} nothing is fitted, so leave out {option('test')}."
        )
    if scores is not None and predictions is None:
        raise InputError(
            f"{option('scores')} goes with the same model’s answers. Name them with "
            f"{option('predictions')}."
        )
    optional = {"group": group, "predictions": predictions, "scores": scores}
    ours = as_table(table, [label, *nuisances, *filter(None, optional.values())], source)
    find = partial(match_name, names=list(map(str, ours.columns)), kind="column", source=source)
    label, nuisances = find(label), list(dict.fromkeys(map(find, nuisances)))
    named = {role: find(name) for role, name in optional.items() if name is not None}
    ignore, text = tuple(map(find, ignore)), tuple(map(find, text))
    if len(set(roles := [label, *nuisances, *named.values()])) < len(roles):
        raise InputError(
            f"{', '.join(map(option, ['label', 'nuisance', 'group', 'predictions']))} and "
            f"{option('scores')} must be different columns, not {listing(roles)}."
        )
    features = [name for name in ours.columns if str(name) not in {*roles, *ignore}]
    if not features and predictions is None:
        raise InputError(f"No column of {source} is left to learn from. Ignore fewer.")
    tables = [ours] if test is None else [ours, _test_set(test, ours, roles, ignore, test_source)]

    def column(name: str) -> pd.Series:
        return pd.concat([each.rename(columns=str)[name] for each in tables], ignore_index=True)

    others = {role: column(name) for role, name in named.items()}
    levels = list(map(column, nuisances))
    data = _read_roles(column(label), levels, text, quantiles, len(ours), **others)
    tables = list(map(take, tables, np.split(data.kept, [len(ours)])))
    typed = [_typed(each, features, text) for each in tables]
    data = replace(data, columns=features, ignored=ignore, own_model=own_model)
    data = _with_copies_joined(data, typed)
    if not own_model:
        data = data.noting(*_numbers_as_text(typed[0], text))
    if test is None:
        data = data.holding(typed[0], tables[0])
        if predictions is not None:
            return data
        return _enough(data.divided(hold_out(data.rows.groups, data.rows.blocks)))
    _check_outside(data, scored := np.flatnonzero(data.kept) >= len(ours))
    if not own_model:
        _check_spelling(typed[0], typed[1], text)
    train, held_out = map(Sample.of, (data.rows[~scored], data.rows[scored]), typed, tables)
    data = replace(data, training=~scored, scored=scored, train=train, test=held_out)
    return _enough(data.tested_outside(copied_rows(*typed)))


def from_columns(
    labels: Any,
    predictions: Any,
    nuisance: Any,
    *,
    group: Any = None,
    scores: Any = None,
    text: Sequence[str] = (),
    quantiles: int | None = None,
) -> Table:
    """The arguments of `audit_predictions`. It has no features, and `table` has the nuisances."""
    label, several = as_column(labels, "labels"), unwrapped(nuisance)
    if isinstance(several, pd.DataFrame | Mapping):
        each = [as_column(x, "nuisance", len(label)).rename(str(n)) for n, x in several.items()]
    elif (matrix := np.asarray(several, object)).ndim == 2 and len(matrix) == len(label):
        each = [as_column(x, f"nuisance {place}") for place, x in enumerate(matrix.T)]
    else:
        each = [as_column(several, "nuisance", len(label))]
    given = {"predictions": predictions, "group": group, "scores": scores}
    others = {
        role: as_column(values, role, len(label))
        for role, values in given.items()
        if values is not None or role == "predictions"
    }
    data = _read_roles(label, each, text, quantiles, len(label), **others)
    if misaligned(labels, predictions, nuisance, group, scores):
        data = data.noting(remark("misaligned"))
    table = take(pd.concat(each, axis=1), data.kept)
    return data.holding(table[[]], table)


def _read_roles(
    label: pd.Series,
    nuisances: Sequence[pd.Series],
    text: Sequence[str],
    quantiles: int | None,
    n_training: int,
    group: pd.Series | None = None,
    predictions: pd.Series | None = None,
    scores: pd.Series | None = None,
) -> Table:
    """As the shortcut audit takes them: numbers may be cut, and a model's answers may be given."""
    if not nuisances:
        raise InputError(f"{option('nuisance')} has no columns. Give it at least one.")
    if quantiles is not None and quantiles not in range(2, MOST_CODES + 1):
        raise InputError(f"{option('quantiles')} must be a whole number from 2 to {MOST_CODES}.")
    doubts = tuple(labels.doubts_about(label, text))
    classes = labels.read_labels(label, text, limits.MAX_CLASSES)
    classes = classes.in_order(in_reading_order(classes.names))
    levels = [labels.read_levels(each, text, quantiles, n_training) for each in nuisances]
    if quantiles and not any(each.cuts for each in levels):
        raise InputError(
            f"{option('quantiles')} cuts numbers or dates, but the nuisance "
            f"{quote(levels[0].column)} is read as categories. Leave the option out."
        )
    subjects = None if group is None else labels.read_names(group, text)
    unanswered = []
    if predictions is not None:
        answers = code(predictions).without(set(GAPS_AS_TEXT) - set(classes.names))
        unanswered.append((lacking(answers.column), answers.gaps))
    if scores is not None:
        unanswered.append((lacking(str(scores.name)), scores.isna().to_numpy()))

    data = record(classes, levels, subjects, n_training, unanswered)
    if predictions is not None:
        predicted = labels.read_predictions(predictions[data.kept], data.label)
        data = replace(data, predicted=predicted, predictions=str(predictions.name))
    return replace(
        data.noting(*doubts),
        classes=labels.class_values(data.label.names, label[:n_training]),
        scores=None if scores is None else labels.read_scores(scores[data.kept]),
        quantiles=quantiles,
    )


def _typed(table: pd.DataFrame, columns: list[Any], text: Collection[str]) -> pd.DataFrame:
    typed = {
        str(x): spell(table[x]).fillna("") if str(x) in text else typed_column(table[x])
        for x in columns
    }
    return pd.DataFrame(typed, index=table.index)


def _numbers_as_text(features: pd.DataFrame, text: Collection[str]) -> Iterator[Remark]:
    texts = (x for name, x in features.items() if is_text(x) and name not in text)
    if names := [str(x.name) for x in texts if parse(x, ".")[0].nunique() > MOST_CODES]:
        yield remark("numbers as text", columns=in_reading_order(names))


def _test_set(
    test: object, ours: pd.DataFrame, roles: Sequence[str], ignore: Sequence[str], source: str
) -> pd.DataFrame:
    """Under the training set's names. It may lack an ignored column."""
    theirs = as_table(test, roles, source).rename(columns=str)
    excused = {x for x in ignore if x not in roles and fold(x) not in map(fold, theirs.columns)}
    wanted = ours.columns[~ours.columns.map(str).isin(excused)]
    return select(theirs, [], list(map(str, wanted)), source).set_axis(wanted, axis=1)


def _check_outside(data: Table, outside: Mask) -> None:
    if not outside.any() or outside.all():
        which = "training" if outside.any() else "test"
        raise InputError(f"The {which} set has no row with both a label and a nuisance.")
    known = np.unique(data.label.codes[~outside])
    if len(unknown := np.setdiff1d(data.label.codes[outside], known)):
        raise InputError(
            f"The test set has the label {listing(data.label.named(unknown).tolist())}, but the "
            f"training set has only {listing(data.label.named(known).tolist())}. Spell them "
            "alike, or remove those rows."
        )


def _check_spelling(ours: pd.DataFrame, theirs: pd.DataFrame, text: Sequence[str]) -> None:
    for name in ours.select_dtypes(exclude="number").columns.difference(list(text)):
        known = {bare(value): value for value in ours[name].unique()}
        for value in sorted({*spell(theirs[name]).dropna().unique()} - {*ours[name].unique()}):
            if bare(value) in known:
                raise InputError(
                    f"In {quote(name)}, the test set's {quote(value)} differs only in letter "
                    "case, spaces or punctuation from the training set's "
                    f"{quote(known[bare(value)])}. Spell them alike."
                )


def _with_copies_joined(data: Table, tables: list[pd.DataFrame]) -> Table:
    starts = np.cumsum([0, *map(len, tables)])
    numbers = [start + equal_rows(x) for start, x in zip(starts, tables, strict=False)]
    equal = pd.factorize(np.concatenate(numbers))[0]
    if not (count := n_repeats(equal)):
        return data
    subjects = data.rows.subjects if data.subject else whole_copies(equal, data.rows.groups)
    note = remark("repeats", count=count, as_subjects=not data.subject and n_repeats(subjects) > 0)
    rows = replace(data.rows, subjects=subjects, joined=join(subjects, equal))
    return replace(data, rows=rows).noting(note)


def _enough(data: Table) -> Table:
    per_class = pd.Series(data.train.blocks).groupby(data.train.labels).nunique()
    if (per_class >= FEWEST_PER_CLASS).sum() < 2 or not len(data.test):
        unit = "distinct rows" if data.subject is None else f"values of {quote(data.subject)}"
        raise InputError(
            f"The data are too thin to audit: two classes of {quote(data.label.column)} need "
            f"{FEWEST_PER_CLASS} or more {unit} each to train on, besides those held out. Add "
            "data, or merge classes."
        )
    return data
