"""A user's estimator: how to call it, what changes its answers, and whether a copy is like it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from analysis._arrays import Floats
from analysis._errors import InputError
from analysis._inputs.arguments import unwrapped
from analysis._inputs.dataset import Sample, Table
from analysis._inputs.names import listing
from analysis._inputs.rows import SEED
from analysis.audits._shortcut.fitting import class_scores, classifiers, parts, scores_of
from analysis.audits._shortcut.inputs import commonest_rows
from analysis.audits._shortcut.remedies.candidates import Trials

_MOST_VALUES = 10
_MOST_FLIPPED = 20_000
_MOST_COMPARED = 2_000
_NEGLIGIBLE = 0.02  # in the square root of a probability
_FITTED_PARTS = (
    "best_estimator_",
    "calibrated_classifiers_",
    "estimators_",
    "estimator_",
    "estimator",
)


class UnlikeCopyError(Exception):
    """Remedies would be fitted on another model than the user's."""


@dataclass(frozen=True)
class UsersModel:
    """The user's own object, and one way to call it.

    `shape` turns the `inputs` into an array or one column of text, if the model takes no table.
    `numbered` holds the labels that its classes 0, 1, 2… stand for, if it learns from numbers.
    """

    given: Any
    fitted: bool
    inputs: list[Any]
    shape: FunctionTransformer | None = None
    numbered: NDArray[Any] | None = None

    @property
    def by_position(self) -> bool:
        return getattr(self.shape, "func", None) is np.asarray

    def inputs_of(self, rows: Sample[Any]) -> pd.DataFrame:
        return rows.table[self.inputs]

    def rows(self, table: pd.DataFrame) -> Any:
        return table[self.inputs] if self.shape is None else self.shape.func(table[self.inputs])

    def predict(self, table: pd.DataFrame) -> NDArray[Any]:
        given = np.ravel(unwrapped(self.given.predict(self.rows(table))))
        if len(given) != len(table):
            raise ValueError(f"It gave {len(given):,} answers for {len(table):,} rows.")
        return given if self.numbered is None else self.numbered[given.astype(np.intp)]


def ways_to_call(model: Any, data: Table) -> Iterator[UsersModel]:
    """The likeliest first. An unfitted model may need its classes as numbers."""
    if isinstance(model, FrozenEstimator):
        model = model.estimator
    last = split_pipeline(model)[1]
    if not any(each is last for each in classifiers(last)):
        raise InputError(
            "model= takes a scikit-learn classifier, or a Pipeline that ends in one. For any other "
            "model, pass its answers to audit_predictions."
        )
    if is_frozen(model) and not data.outside_test:
        raise InputError(
            "model= holds a frozen classifier, which may have learnt from any row of the table. "
            "Pass rows that it has never seen as test=."
        )
    fitted, labels, are_words = _is_fitted(model), np.sort(data.classes), data.has_words
    knows = np.asarray(getattr(model, "classes_", []) if fitted else []).tolist()
    for inputs, shape in _possible_inputs(model, fitted, data):
        plain = UsersModel(model, fitted, inputs, shape)
        if not (are_words and knows == list(range(len(labels)))):
            yield plain
        if are_words and (not fitted or knows == list(range(len(labels)))):
            yield replace(plain, numbered=labels)


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """Its transformers and its classifier. A subclass may resample rows, so it stays whole."""
    transformers = []
    while type(model) is Pipeline:
        transformers += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
        model = model.steps[-1][1]
    return transformers, model


def is_frozen(model: Any) -> bool:
    return any(isinstance(each, FrozenEstimator) for each in classifiers(model))


def check_search(fitted: Any) -> None:
    """A search whose scoring fails only warns, and then takes the first entry of its grid."""
    for part in parts(fitted):
        if hasattr(part, "cv_results_") and np.isnan(getattr(part, "best_score_", 0)):
            raise ValueError("Its search could score none of its candidates.")


def check_numbering(model: UsersModel, data: Table) -> None:
    """Answers 0, 1, 2… must stand for the labels in sorted order, as `LabelEncoder` has it."""
    if (labels := model.numbered) is None:
        return
    met = pd.crosstab(data.classes[data.train.labels], model.predict(data.train.table))
    counts = met.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    if shares[linear_sum_assignment(shares, maximize=True)].sum() > np.trace(shares):
        raise InputError(
            f"model= answers with numbers, which do not seem to stand for {listing(list(labels))} "
            "in that order. Give the label as the numbers that it was fitted on."
        )


def check_copy(original: UsersModel, trials: Trials) -> None:
    """A plain copy must be as near the original as it is to those that were fitted on fewer rows.

    Whatever was given to `fit`, or lost in saving, is not in a copy. Scores are compared row by
    row, and also in sorted order, which shows a change in confidence through any amount of noise.
    """
    if is_frozen(original.given):
        raise ValueError("It holds a frozen classifier")
    if not original.fitted:
        return
    # Rows that both have learnt from, if there are none that neither has.
    table = (trials.data.test if trials.data.outside_test else trials.sample).features
    table = table.sample(min(_MOST_COMPARED, len(table)), random_state=SEED)
    copies, classes = trials.copies(trials.plain), trials.classes
    theirs = scores_of(original.given, original.rows(table), classes)
    ours, *others = (class_scores(x[-1], x[:-1].transform(table), classes) for x in copies)

    def distances(other: Floats) -> Floats:
        are_chances = hasattr(original.given, "predict_proba")
        pair = np.sqrt([x if are_chances else softmax(x, axis=1) for x in (ours, other)])
        return np.array([np.ptp(x, axis=0).mean() for x in (pair, np.sort(pair, axis=1))])

    allowed = np.max(list(map(distances, others)), axis=0) + _NEGLIGIBLE
    if theirs.shape != ours.shape or (distances(theirs) > allowed).any():
        raise UnlikeCopyError("A plain copy behaves unlike your model")


def count_flips(
    predict: Callable[[pd.DataFrame], NDArray[Any]], inputs: Sequence[Any], data: Table
) -> Iterator[dict[str, Any]]:
    """Give every held-out row each common value of a nuisance in turn, if the model takes it."""
    rows = data.test.table.sample(min(_MOST_FLIPPED, len(data.test)), random_state=SEED)
    nuisances = {each.column for each in data.nuisances}
    for name in (name for name in inputs if str(name) in nuisances):
        column, own = data.train.table[name], predict(rows)
        flipped, changed = np.zeros(len(rows), bool), rows.copy()
        for place in commonest_rows(column)[:_MOST_VALUES]:
            changed[name] = column.iloc[[place]].array.repeat(len(rows))
            flipped |= predict(changed) != own
        yield {"nuisance": str(name), "flipped": int(flipped.sum()), "rows": len(rows)}


def _possible_inputs(
    model: Any, fitted: bool, data: Table
) -> list[tuple[list[Any], FunctionTransformer | None]]:
    """What a fitted model remembers; otherwise the features, and only if it must the nuisances."""
    columns = data.train.table.columns
    # LightGBM remembers a space as an underscore.
    label_of = {str(x).replace(" ", "_"): x for x in columns} | {str(x): x for x in columns}
    names = _remembered_names(model) if fitted else []
    missing = [name for name in names if name not in label_of]
    # For an array, CatBoost and LightGBM make names up.
    if missing and not all(name in (f"{i}", f"Column_{i}") for i, name in enumerate(names)):
        raise InputError(f"model= was fitted on {listing(missing, 8)}, which the table lacks.")
    if names and not missing:
        return [([label_of[name] for name in names], None)]
    wanted = {*map(str, data.columns), *(each.column for each in data.nuisances)}
    choices = data.columns, [name for name in columns if str(name) in wanted]
    if width := fitted and (len(names) or getattr(model, "n_features_in_", 0)):
        if width not in map(len, choices):
            raise InputError(
                f"model= was fitted on {width} columns without names, and the table has "
                f"{len(data.columns)} features: {listing(list(map(str, data.columns)), 8)}. Give "
                "the table those columns in that order, and name any others in ignore=."
            )
        return [(x, FunctionTransformer(np.asarray)) for x in choices if len(x) == width]
    found: list[tuple[list[Any], Any]] = [(each, None) for each in choices]
    texts = data.train.table[data.columns].select_dtypes(exclude=["number", "bool"]).columns
    if len(texts) == 1 and any(hasattr(part, "build_analyzer") for part in parts(model)):
        found.append((list(texts), FunctionTransformer(itemgetter(texts[0]))))
    return found


def _remembered_names(model: Any) -> list[str]:
    """A wrapper around CatBoost, which has its own attribute, knows them only through its parts."""
    if isinstance(model, Pipeline):
        model = [step for _, step in model.steps if step not in (None, "passthrough")]
    if isinstance(model, list):
        return _remembered_names(model[0])
    names = getattr(model, "feature_names_in_", getattr(model, "feature_names_", None))
    if names is not None:
        return list(map(str, names))
    inner = next((getattr(model, name) for name in _FITTED_PARTS if hasattr(model, name)), None)
    return [] if inner is None else _remembered_names(inner)


def _is_fitted(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return _is_fitted(model[-1])
    if callable(getattr(model, "is_fitted", None)):  # CatBoost
        return bool(model.is_fitted())
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True
