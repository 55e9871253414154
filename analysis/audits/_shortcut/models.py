"""The last step of a remedied model: a classifier, fitted so that it leans less.

Users' pickles name these classes, so they keep their names and this place. Versions 2.0 and 3.0
also wrote a `refit.py`, which fits them with the classes balanced. No audit does that now: the
weightings "classes", "groups" and "recalls", and `Constrained`, are here only for those files.
"""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from analysis._arrays import Floats, Integers
from analysis._inputs.rows import FEWEST, SEED, GroupedRows, assign_folds
from analysis.audits._shortcut.fitting import Wrapper, class_scores, classifiers, fit_copy, unfitted
from analysis.audits._shortcut.rates import Scorer

Weighting = Literal["none", "independent", "matched", "classes", "groups", "recalls"]

_MATCHING_ROUNDS = {"matched": 4, "recalls": 6}
_MATCHING_STEP = 0.7


class Reweighted(Wrapper):
    """A classifier fitted on weighted rows, or on resampled ones if it takes no weights.

    Parameters
    ----------
    estimator : classifier
    equalise : {"none", "independent", "matched"}
        No weights; those that make label and nuisance independent; or those adjusted further, until
        a class's groups have equal recalls on unseen rows. Each class keeps its total weight.
    feedback : bool
        Whether the estimator's own `fit` is given the nuisance.
    offsets : array of shape (n_classes,), default=None
        The answer is the class whose score plus offset is highest. Scores are left as they are.
    """

    offsets: Floats | None = None  # as in the models that versions 2.0 and 3.0 saved

    def __init__(
        self,
        estimator: Any,
        equalise: Weighting = "groups",
        feedback: bool = False,
        offsets: Floats | None = None,
    ) -> None:
        self.estimator = estimator
        self.equalise = equalise
        self.feedback = feedback
        self.offsets = offsets

    def fit(
        self, X: Any, y: ArrayLike, *, nuisance: ArrayLike, subjects: ArrayLike | None = None
    ) -> Self:
        y, estimator, weights = np.asarray(y), self.estimator, None
        self.classes_, rows = grouped(y, nuisance, subjects)
        if self.equalise in ("independent", "matched"):
            weights, by_class = _independent(rows), np.ones(len(y))
        elif self.equalise != "none":
            estimator, by_class = _favouring_none(estimator), _even(rows.labels)
            weights = by_class if self.equalise == "classes" else _even(rows.groups)
        for turn in range(_MATCHING_ROUNDS.get(self.equalise, 0)):
            assert weights is not None
            right = _cross_predict(estimator, X, y, weights, rows) == y
            weights = _rescaled(weights * _towards_equal_recalls(right, rows, turn), by_class, rows)
        extra = {"nuisance": rows.levels} if self.feedback else {}
        self.estimator_ = fit_copy(estimator, X, y, rows.blocks, weights, **extra)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        if self.offsets is None:
            return super().predict(X)
        scores = class_scores(self, X, self.classes_) + self.offsets
        return np.asarray(self.classes_[scores.argmax(axis=1)])


def grouped(
    y: NDArray[Any], nuisance: ArrayLike, subjects: ArrayLike | None
) -> tuple[NDArray[Any], GroupedRows]:
    classes, labels = np.unique(y, return_inverse=True)
    levels, subject = (
        pd.factorize(np.asarray(each))[0]
        for each in (nuisance, np.arange(len(y)) if subjects is None else subjects)
    )
    return classes, GroupedRows(labels, levels, subject)


def _even(cells: Integers) -> Floats:
    """The same total for each cell, except that a handful of rows may not weigh as much as many."""
    weights = 1 / np.maximum(np.bincount(cells), FEWEST)[cells]
    return np.asarray(weights / weights.mean())


def _independent(rows: GroupedRows) -> Floats:
    """Kamiran and Calders's reweighing: a group weighs what it would if the two were unrelated."""
    weights = np.bincount(rows.levels)[rows.levels] * _even(rows.groups)
    return _rescaled(weights, np.ones(len(rows)), rows)


def _rescaled(weights: Floats, like: Floats, rows: GroupedRows) -> Floats:
    """With the same total in each class as `like`."""
    factors = np.bincount(rows.labels, like) / np.bincount(rows.labels, weights)
    return np.asarray(weights * factors[rows.labels])


def _towards_equal_recalls(right: NDArray[Any], rows: GroupedRows, turn: int) -> Floats:
    """Factors that raise each group whose recall trails its class's, and lower the others."""
    label, adjusted = rows.group_labels, ~rows.small()
    odds = logit((np.bincount(rows.groups, right) + 1) / (np.bincount(rows.groups) + 2))
    usual = np.bincount(label, odds * adjusted) / np.bincount(label, adjusted).clip(1)
    step = _MATCHING_STEP / np.sqrt(1 + turn)
    return np.asarray(np.exp(step * adjusted * (usual[label] - odds))[rows.groups])


def _cross_predict(
    estimator: Any, X: Any, y: NDArray[Any], weights: Floats, rows: GroupedRows
) -> NDArray[Any]:
    """Each half's predictions, by a classifier fitted on the other half."""
    first = assign_folds(rows.groups, rows.blocks, 2) == 0
    guesses = np.empty_like(y)
    for half in first, ~first:
        known = _safe_indexing(X, ~half), y[~half], rows.blocks[~half]
        fitted = fit_copy(estimator, *known, weights[~half])
        guesses[half] = np.ravel(fitted.predict(_safe_indexing(X, half)))
    return guesses


# The rest serves only what versions 2.0 and 3.0 stored.

# How scikit-learn and the boosting libraries favour a class, and the value that favours none.
_CLASS_WEIGHTS = {
    **dict.fromkeys(["class_weight", "class_weights", "auto_class_weights"]),
    **dict.fromkeys(["priors", "class_prior"]),
    **dict.fromkeys(["is_unbalance", "unbalance", "unbalanced_sets"], False),
    "scale_pos_weight": 1,
}
_MOST_ITERATIONS = 6
_N_SALTS = 64


def _favouring_none(estimator: Any) -> Any:
    """A copy without samplers and class weights, in searches' grids too."""
    model, removed = unfitted(estimator), set(_CLASS_WEIGHTS)
    for part in classifiers(model):
        if isinstance(part, Pipeline):
            removed |= {name for name, step in part.steps if hasattr(step, "fit_resample")}
            part.steps = [(name, step) for name, step in part.steps if name not in removed]
        elif isinstance(part, FixedThresholdClassifier):
            part.threshold = "auto"
        elif not isinstance(part, FrozenEstimator):
            given = part.get_params(deep=False)
            part.set_params(**{x: y for x, y in _CLASS_WEIGHTS.items() if given.get(x) is not None})
    for part in classifiers(model):
        grids = getattr(part, "param_grid", None) or getattr(part, "param_distributions", [])
        for grid in [grids] if isinstance(grids, dict) else grids:
            for key in [key for key in grid if removed & {*key.split("__")}]:
                del grid[key]
    return unfitted(model)  # CatBoost takes None for "not given" only in its constructor


class Constrained(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """fairlearn's `ExponentiatedGradient` under equalized odds, for two classes.

    The result is a mixture of a few classifiers, whose majority vote would lose the gain. A hash of
    each row's values picks the one that answers, so the same row always gets the same answer.
    """

    salt_ = 0  # as in the models that version 2.0 saved

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(
        self, X: Any, y: ArrayLike, *, nuisance: ArrayLike, subjects: ArrayLike | None = None
    ) -> Self:
        from fairlearn.reductions import EqualizedOdds, ErrorRate, ExponentiatedGradient

        self.classes_, rows = grouped(np.asarray(y), nuisance, subjects)
        estimator = _favouring_none(self.estimator)
        bound = np.flatnonzero(~rows.small()[rows.groups])

        def task(targets: ArrayLike, weights: ArrayLike) -> tuple[NDArray[Any], Floats]:
            """Rows of small groups are trained on as they are, and bound by no constraint."""
            all_targets, all_weights = rows.labels.copy(), _even(rows.labels)
            all_targets[bound], all_weights[bound] = targets, weights
            return self.classes_[all_targets], all_weights

        def answer(targets: ArrayLike, weights: ArrayLike) -> Integers:
            guesses = _cross_predict(estimator, X, *task(targets, weights), rows)
            return np.searchsorted(self.classes_, guesses[bound])

        share = rows.labels[bound].mean()
        search = ExponentiatedGradient(
            _Oracle(answer),
            EqualizedOdds(),
            objective=ErrorRate(costs={"fp": share, "fn": 1 - share}),  # balanced accuracy
            max_iter=_MOST_ITERATIONS,
        ).fit(bound[:, None], rows.labels[bound], sensitive_features=rows.levels[bound])

        chances = search.weights_[search.weights_ > 0]
        self.chances_ = chances.to_numpy() / chances.sum()
        self.members_ = []
        for member in search.predictors_[chances.index]:
            if isinstance(member, _Oracle):
                targets, weights = task(*member.task_)
            else:  # fairlearn's own stand-in for a task with one answer
                targets, weights = np.full(len(rows), self.classes_[member.constant]), None
            self.members_.append(fit_copy(estimator, X, targets, rows.blocks, weights))

        # Where many rows are equal, a few hashes decide for all, and can undo the mixture. So the
        # hash is salted in the way that does best on these rows.
        right, hashes = self._answers(X) == np.asarray(y), _hashes(X)
        scorer = Scorer(rows, rows.small())
        each = np.array([scorer.accuracy(self._pick(right, hashes, x)) for x in range(_N_SALTS)])
        self.salt_ = int(np.argmin(scorer.gap(each) - scorer.balanced(each)))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._pick(self._answers(X), _hashes(X), self.salt_)

    def _answers(self, X: Any) -> NDArray[Any]:
        return np.array([np.ravel(each.predict(X)) for each in self.members_], self.classes_.dtype)

    def _pick(self, answers: NDArray[Any], hashes: NDArray[np.uint64], salt: int) -> NDArray[Any]:
        draws = hashes * np.uint64(2 * salt + 1) / 2.0**64
        chosen = np.searchsorted(np.cumsum(self.chances_)[:-1], draws)
        return np.asarray(answers[chosen, np.arange(len(chosen))])


class _Oracle(BaseEstimator):  # type: ignore[misc]
    """Shows fairlearn a classifier's answers on rows that it did not learn from.

    On its own training rows a flexible model makes few mistakes, and so seems fair already.
    """

    def __init__(self, answer: Callable[[ArrayLike, ArrayLike], Integers]) -> None:
        self.answer = answer

    def fit(self, positions: Any, y: ArrayLike, sample_weight: ArrayLike) -> Self:
        self.task_ = y, sample_weight
        self.answers_ = self.answer(*self.task_)
        return self

    def predict(self, positions: Any) -> Integers:
        return self.answers_


def _hashes(X: Any) -> NDArray[np.uint64]:
    """A number for each row, whatever its place, its neighbours or its dtypes."""
    if sparse.issparse(X):
        X = X @ np.random.default_rng(SEED).random(X.shape[1])
    frame = pd.DataFrame(X).infer_objects()
    numbers = frame.select_dtypes(["number", "bool"])
    # Single precision hides the last bits, which can depend on the size of a batch.
    rounded = pd.DataFrame(np.nan_to_num(numbers.to_numpy(np.float32, na_value=np.nan), nan=-0.1))
    others = frame.drop(columns=numbers.columns).astype(str).reset_index(drop=True)
    hashes = pd.util.hash_pandas_object(pd.concat([rounded + 0, others], axis=1), index=False)
    return np.asarray(hashes)
