"""The one reader of labels, levels and subjects, and of a model's answers beside them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Integers
from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.arguments import as_column, select
from analysis._inputs.categories import (
    CROSSED,
    Categories,
    as_known,
    at_cuts,
    code,
    cross,
    in_ranges,
    in_reading_order,
    twins,
)
from analysis._inputs.names import Remark, listing, match_name, option, quote, remark
from analysis._inputs.values import (
    GAPS_AS_TEXT,
    LARGEST_EXACT,
    MOST_CODES,
    NO_VALUE,
    distinct,
    quantity,
    spell,
)

MAX_CLASSES = 2_000
N_QUANTILES = 4

_MOSTLY = 0.9
_PLAIN = 2  # of the degrees of doubt about a label, the one that is refused
_FRACTION = re.compile(r"-?\d*\.?\d+e-\d+|-?\d*\.\d+")
_NAMED_LIKE_A_CODE = re.compile(
    r"(?i)(?:id|code|zip|zipcode|postcode|site|hospital|clinic|cent(?:er|re)|region|district|"
    r"county|country|school|store|batch|scanner|device|speaker)(?:[\W_]?(?:id|no|nr|number))?"
    r"|.*[\W_](?:id|code|zip)"
)
_YEARS = 1800, 2100


def stacked(column: pd.Series, test: pd.Series | None) -> pd.Series:
    """The rows of `column` and then of `test`. Numbers and strings would sort differently."""
    if test is None:
        return column
    if code(test).numeric != code(column).numeric:
        raise InputError(
            f"One of {quote(str(column.name))} and {quote(str(test.name))} holds numbers and the "
            "other strings. Give both in the same way."
        )
    both = pd.concat([column.astype(object), test.astype(object)], ignore_index=True)
    return both.rename(str(column.name))


def read_names(column: pd.Series, text: Collection[str] | None = None) -> Categories:
    """With the names in the order of their first rows.

    A column in `text` is taken as it is typed. None says that the user has no such option.
    """
    as_typed = column.name in (text or ())
    coded = code(column, as_typed=as_typed)
    if as_typed or coded.numeric:
        return coded
    coded = coded.without(GAPS_AS_TEXT)
    if pair := twins(coded.names):  # Yes and yes are probably one class, but a and A may be two
        way = "give them as integers" if text is None else f"pass {option('text', coded.column)}"
        raise InputError(
            f"{quote(coded.column)} has {quote(pair[0])} and {quote(pair[1])}, which differ only "
            f"in letter case, spaces or punctuation. Spell them alike, or {way} to tell them apart."
        )
    return coded


def read_labels(
    column: pd.Series, text: Collection[str] | None = None, most: int = MAX_CLASSES
) -> Categories:
    """With the classes sorted as scikit-learn sorts them, which is the order of a readout."""
    coded = read_names(column, text)
    _check_size(coded, "classes", most, "It looks like a quantity or an identifier.")
    return coded.in_order(sorted(coded.names, key=float if coded.numeric else str))


def read_levels(
    column: pd.Series, text: Collection[str], quantiles: int | None, n_training: int | None
) -> Categories:
    """A nuisance. Many numbers or dates are cut at the quantiles of the training rows."""
    measures = column.name not in text and quantity(column) is not None
    if measures and (quantiles or looks_like_a_quantity(column[:n_training])):
        return in_ranges(column, quantiles or N_QUANTILES, n_training)
    coded = read_names(column, text)
    remedy = f"Its numbers look like codes; if they are a quantity, pass {option('quantiles')}."
    _check_size(coded, "levels", limits.MAX_LEVELS, remedy if measures else "")
    return coded.in_order(in_reading_order(coded.names))


def read_later_levels(
    rows: Any, cuts: Mapping[str, Sequence[str]], known: Collection[str]
) -> NDArray[Any]:
    """The name of each new row's level. `cuts` has every nuisance, and `known` each level."""
    parts, each = {part for name in known for part in name.split(CROSSED)}, []
    for name, column in select(rows, [], list(cuts)).items():
        own = cuts[str(name)]
        coded = at_cuts(column, own) if own else as_known(column, parts)
        names = (*coded.names, "(empty)")
        each.append(replace(coded, names=names, codes=coded.codes % len(names)))
    crossed = cross(each or [code(pd.Series("everyone", range(len(rows))))])
    return crossed.named(crossed.codes)


def read_pair(pair: Any, classes: Sequence[str], source: str) -> tuple[int, int]:
    given = as_known(as_column(pair, "pair"), classes).names if np.shape(pair) == (2,) else ()
    found = [classes.index(match_name(x, classes, kind="class", source=source)) for x in given]
    if len(set(found)) != 2:
        raise InputError(f"The pair must name two different classes, of {listing(classes, 5)}.")
    return found[0], found[1]


def read_predictions(predictions: pd.Series, label: Categories) -> Integers:
    """Each answer's class. Answers that are no class, such as "unsure", get numbers beyond."""
    given, name = as_known(predictions, label.names), quote(str(predictions.name))
    answers, unknown = given.names, [each for each in given.names if each not in label.names]
    if score := next(filter(_FRACTION.fullmatch, unknown), None):
        raise InputError(
            f"{name} holds scores, such as {quote(score)}, and not labels. Apply your threshold "
            "first, or take the most probable class."
        )
    misspelt = (twins([known, each]) for each in unknown[:MOST_CODES] for known in label.names)
    shift = _other_numbering(answers, label.names) if unknown else ""
    if shift or set(unknown) == set(answers) or any(misspelt):
        raise InputError(
            f"{name} has {listing(sorted(answers), 5)}, but the classes of "
            f"{quote(label.column)} are {listing(label.names, 5)}. {shift}Spell the predictions "
            "as the labels are."
        )
    return given.in_order([*label.names, *unknown]).codes


def read_scores(scores: pd.Series) -> pd.Series:
    """Finite numbers, with NaN for a gap."""
    values = quantity(scores)
    if values is None or values.dtype.kind == "M" or np.isinf(values).any():
        raise InputError(
            f"{quote(str(scores.name))} must hold a finite number for each row, such as the "
            "probability that the model gives to the second class."
        )
    return pd.Series(np.asarray(values, float), name=str(scores.name))


def class_values(names: tuple[str, ...], given: pd.Series) -> NDArray[Any]:
    """What a model should predict for each name: whole numbers and truth values keep their type."""
    values = given.dropna().drop_duplicates().astype(object).infer_objects()
    if values.dtype == bool:
        return np.array([name == "True" for name in names])
    if quantity(values) is not None and all(name.lstrip("-").isdecimal() for name in names):
        return np.array(list(map(int, names)))
    return np.array(names, object)


def remarks_on(coded: Categories) -> Iterator[Remark]:
    """That numbers were cut, and names that may be what a careless export made of a gap."""
    column, names = coded.column, coded.names
    if coded.cuts:
        yield remark("cut", column=column)
    for place, name in enumerate(names):
        if name.lower() in NO_VALUE:
            rows = {"count": int((coded.codes == place).sum()), "of": len(coded.codes)}
            yield remark("named like a gap", column=column, name=name, **rows)
    if len(names) > 2 and {"n", "<"} & set(names) and max(map(len, names)) == 1:
        yield remark("single letters", column=column)


def doubts_about(label: pd.Series, text: Collection[str] | None = None) -> Iterator[Remark]:
    """Refuse a label that plainly measures something, and caution against one that may."""
    name, values = str(label.name), distinct(label)[1]
    if name in (text or ()) or len(values) <= MOST_CODES:
        return
    doubt = looks_like_a_quantity(label) * (1 if _count_up(label) else _PLAIN)
    if text is None:  # this user cannot overrule a refusal, so it takes more
        fractions = pd.to_numeric(spell(values), errors="coerce") % 1 > 0
        doubt = _PLAIN if fractions.mean() > 1 / 2 else doubt - 1
    if doubt == _PLAIN:
        raise InputError(
            f"{quote(name)} looks like a quantity, with {len(values):,} values, and the audit "
            "takes each for a class. If it is one, cut it into a few ranges, as pandas.qcut does"
            + ("." if text is None else f"; if not, pass {option('text', name)}.")
        )
    if text is None and len(values) > _MOSTLY * len(label):
        raise InputError(
            f"{quote(name)} looks like an identifier: it has {len(values):,} values in "
            f"{len(label):,} rows. The audit needs classes, each with many rows."
        )
    if doubt > 0:
        yield remark("many classes", column=name, count=len(values), has_option=text is not None)


def looks_like_a_quantity(column: pd.Series) -> bool:
    """Many numbers or dates, with no sign that they are codes."""
    values = quantity(column)
    return values is not None and values.nunique() > MOST_CODES and not _are_codes(column, values)


def _whole_numbers(column: pd.Series) -> bool:
    values = quantity(column)
    return values is not None and values.dtype.kind != "M" and not (values % 1 > 0).any()


def _count_up(column: pd.Series) -> bool:
    """Class numbers count up from 0 or 1, and ages and years do not."""
    values = column.dropna()
    return _whole_numbers(values) and values.min() in (0, 1) and values.max() <= values.nunique()


def _are_codes(column: pd.Series, values: pd.Series) -> bool:
    """Whole numbers that repeat, and are named like codes, are very long, or run on from 1000."""
    if not _whole_numbers(values) or values.value_counts().median() < 2:
        return False
    low, high = float(values.min()), float(values.max())
    years = _YEARS[0] <= low and high <= _YEARS[1]
    run = low >= 1000 and values.nunique() > 0.9 * (high - low) and not years
    return run or high > LARGEST_EXACT or bool(_NAMED_LIKE_A_CODE.fullmatch(str(column.name)))


def _check_size(coded: Categories, unit: str, most: int, remedy: str) -> None:
    """Refuse more than `most` names, or one that is very long."""
    name, longest = quote(coded.column), max(map(len, coded.names), default=0)
    remedy = f"Check that it is the right column, or merge rare values. {remedy}".strip()
    limits.check_limit(name, len(coded.names), unit, most, remedy)
    limits.check_limit(
        f"A value of {name}", longest, "characters", limits.MAX_LABEL_LENGTH, "Shorten it."
    )


def _other_numbering(answers: Sequence[str], classes: Sequence[str]) -> str:
    """A sentence, if whole numbers that are not all classes seem to stand for them."""
    if not all(re.fullmatch(r"-?\d+", each) for each in (*answers, *classes)):
        return ""
    said, known = set(map(int, answers)), set(map(int, classes))
    for shift, way in (1, "lower"), (-1, "higher"):
        if {each + shift for each in said} <= known:
            return f"The answers seem shifted: each is 1 {way} than a class. "
    if said <= set(range(len(known))) or len(said) == len(known) == 2:
        return "The answers seem to number the classes in another way. "
    return ""
