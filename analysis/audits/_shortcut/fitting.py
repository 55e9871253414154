"""Copying and fitting anyone's classifier, so that weights take effect.

Users' pickles name the classes here, so they keep their names and this place.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if

from analysis._arrays import Floats, Integers
from analysis._inputs.arguments import unwrapped
from analysis._inputs.rows import SEED

_GROUP_SPLITTERS = (
    model_selection.GroupKFold,
    model_selection.GroupShuffleSplit,
    model_selection.LeaveOneGroupOut,
    model_selection.LeavePGroupsOut,
    model_selection.StratifiedGroupKFold,
)


class Wrapper(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that answers as `estimator_`, its fitted copy of `estimator`, does."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def predict(self, X: Any) -> NDArray[Any]:
        return np.ravel(unwrapped(self.estimator_.predict(X)))  # CatBoost may give a column

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self.estimator_.predict_proba(X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self.estimator_.decision_function(X))


class Numbered(Wrapper):
    """Learns the classes as 0, 1, 2…, which is all that XGBoost takes, and answers with labels."""

    def fit(self, X: Any, y: NDArray[Any], **params: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = unfitted(self.estimator).fit(X, codes, **params)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[super().predict(X).astype(np.intp)])


class Resampled(Wrapper):
    """Draws rows in proportion to their weights, for a classifier that would not heed them."""

    def fit(self, X: Any, y: NDArray[Any], sample_weight: Floats, subjects: Integers) -> Self:
        # Copies of a row would stand on both sides of the classifier's own folds.
        has_folds = any(hasattr(part, "cv") for part in parts(self.estimator))
        step = sample_weight.max() if has_folds else sample_weight.mean()
        marks = (np.arange(round(sample_weight.sum() / step)) + 0.5) * step
        order = np.random.default_rng(SEED).permutation(len(y))
        drawn = order[np.searchsorted(np.cumsum(sample_weight[order])[:-1], marks)]
        model = _with_folds(unfitted(self.estimator), y[drawn], subjects[drawn])
        self.estimator_ = model.fit(_safe_indexing(X, drawn), y[drawn])
        self.classes_ = np.unique(y)
        return self


class WeightedPipeline(Pipeline):  # type: ignore[misc]
    """Hands weights to its last step, so that a search, calibrator or ensemble can pass them on."""

    def fit(self, X: Any, y: Any = None, sample_weight: Floats | None = None) -> Any:
        weights = {f"{self.steps[-1][0]}__sample_weight": sample_weight}
        return super().fit(X, y, **({} if sample_weight is None else weights))


def fit_copy(
    estimator: Any,
    X: Any,
    y: NDArray[Any],
    subjects: Integers,
    weights: Floats | None = None,
    **params: Any,
) -> Any:
    """A fitted copy of `estimator`. Any `weights` come on top of its own class weights."""
    if (y == y[0]).all():
        return DummyClassifier().fit(np.zeros((len(y), 1)), y)
    model = unfitted(estimator)
    if weights is not None:
        model = _open_to_weights(model)
        params["sample_weight"] = weights
        if not (isinstance(model, Resampled) or all(map(_takes_weights, classifiers(model)))):
            model = Resampled(model)
    if isinstance(model, Resampled):
        params["subjects"] = subjects
    else:
        model = _with_folds(model, y, subjects)
    if any(_is_from(part, "xgboost") for part in classifiers(model)):
        model = Numbered(model)
    with config_context(enable_metadata_routing=False):
        return model.fit(X, y, **params)


def scores_of(model: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """A column for each class that the model knows: its probabilities, or the next best thing."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), float)
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), float)
        return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    return np.asarray(np.ravel(unwrapped(model.predict(X)))[:, None] == classes, float)


def class_scores(model: Wrapper, X: Any, classes: NDArray[Any]) -> Floats:
    """A column for each of `classes`. One that the model never met gets the lowest score."""
    scores = scores_of(model.estimator_, X, model.classes_)
    known = pd.DataFrame(scores, columns=model.classes_)
    return known.reindex(columns=classes, fill_value=scores.min(initial=0)).to_numpy()


def heeds_weights(estimator: Any, X: Any, y: NDArray[Any]) -> bool:
    """Whether weighting one class far up, and then far down, changes anything on other rows."""
    fitting, other = (_safe_indexing(X, slice(start, None, 2)) for start in (0, 1))
    labels = y[::2]
    subjects, lopsided = np.arange(len(labels)), np.where(labels == y[0], 4.0, 0.25)
    try:
        up, down = (
            fit_copy(estimator, fitting, labels, subjects, weights)
            for weights in (lopsided, 1 / lopsided)
        )
        classes = np.unique(y)
        return not np.array_equal(scores_of(up, other, classes), scores_of(down, other, classes))
    except Exception:  # each library refuses weights in its own way
        return False


@contextmanager
def quietly() -> Iterator[None]:
    """The user has seen their estimator's messages once, and would now see them by the hundred."""
    with (
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(io.StringIO()),
        config_context(enable_metadata_routing=False),
    ):
        yield


def unfitted(model: Any) -> Any:
    """As `clone`, which refuses a CatBoost with a list, and forgets categories given to `fit`."""
    if type(model) in (list, tuple):
        return type(model)(map(unfitted, model))
    if type(model) is dict:  # a search's grid
        return {name: unfitted(value) for name, value in model.items()}
    if not any(_is_from(part, "catboost", "lightgbm") for part in parts(model)):
        return clone(model, safe=False)
    params = {name: unfitted(value) for name, value in model.get_params(deep=False).items()}
    if _is_from(model, "catboost"):
        params["allow_writing_files"] = False
        if model.is_fitted() and (categories := model.get_cat_feature_indices()):
            params.setdefault("cat_features", categories)
    elif _is_from(model, "lightgbm") and hasattr(model, "booster_"):
        params |= {x: y for x, y in model.booster_.params.items() if x == "categorical_column"}
    return type(model)(**params)


def seeded(model: Any) -> Any:
    """An unfitted copy, with a seed wherever it or a splitter inside it has none."""
    model = unfitted(model)
    for part in parts(model):
        if not isinstance(part, FrozenEstimator) and getattr(part, "random_state", SEED) is None:
            part.random_state = SEED
    return model


def parts(model: Any) -> Iterator[Any]:
    """The model and all that its parameters hold, however deep. A frozen part is not opened."""
    if isinstance(model, list | tuple | dict):
        for each in model.values() if isinstance(model, dict) else model:
            yield from parts(each)
    elif not isinstance(model, type):
        yield model
        if hasattr(model, "get_params") and not isinstance(model, FrozenEstimator):
            yield from parts(model.get_params(deep=False))


def classifiers(model: Any) -> list[Any]:
    """Libraries that predate scikit-learn's tags say what they are in `_estimator_type`."""
    return [
        part
        for part in parts(model)
        if getattr(part, "_estimator_type", None) == "classifier"
        or (hasattr(part, "__sklearn_tags__") and is_classifier(part))
    ]


def _with_folds(model: Any, y: NDArray[Any], subjects: Integers) -> Any:
    """Deal the folds of a splitter that needs groups, since few wrappers would pass those on."""
    for part in classifiers(model):
        if isinstance(getattr(part, "cv", None), _GROUP_SPLITTERS):
            part.cv = list(part.cv.split(y, y, subjects))
    return model


def _open_to_weights(model: Any) -> Any:
    """A Pipeline with a sampler stays shut, since the rows that it makes have no weights."""
    for part in classifiers(model):
        known = type(part) is Pipeline or _is_from(part, "imblearn")
        if (
            known
            and isinstance(part, Pipeline)
            and not any(hasattr(step, "fit_resample") for _, step in part.steps)
        ):
            part.__class__ = WeightedPipeline
    return model


def _takes_weights(classifier: Any) -> bool:
    """imbalanced-learn's ensembles do not count: they would balance the classes a second time."""
    arguments = signature(classifier.fit).parameters
    passes_on = any(each.kind is each.VAR_KEYWORD for each in arguments.values())
    accepts = "sample_weight" in arguments or (passes_on and len(classifiers(classifier)) > 1)
    return accepts and not hasattr(classifier, "sampling_strategy")


def _is_from(part: Any, *packages: str) -> bool:
    return any(kind.__module__.partition(".")[0] in packages for kind in type(part).__mro__)
