"""Turning scores into answers, with thresholds for everyone or for each level of the nuisance.

Users' pickles and their `refit.py` name the classes here, so they keep their names and this place.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.arguments import unwrapped
from analysis._inputs.labels import read_later_levels
from analysis._inputs.names import listing
from analysis._inputs.rows import FEWEST, assign_folds
from analysis.audits._shortcut.fitting import scores_of, unfitted
from analysis.audits._shortcut.models import grouped

Names = NDArray[Any]  # of each row's level

_N_FOLDS = 5
_PERCENTILES = np.linspace(0, 1, 101)
_LEADS = np.linspace(-1, 1, 401)  # of one class's recall over the other's
_N_SWEEPS = 10
# For the `refit.py` of version 3.0, which trades gap for balanced accuracy.
_BALANCED_LEADS = np.linspace(-0.9, 0.9, 91)
_WORTH_OF_GAP = 1 / 5


@dataclass(frozen=True)
class ScoreForecast:
    """The scores that new rows will get: those of some `rows`, with weights that sum to one."""

    scores: Floats  # a column for each class
    rows: Integers
    weights: Floats

    @classmethod
    def of(cls, scores: Floats) -> Self:
        return cls(scores, np.arange(len(scores)), np.full(len(scores), 1 / len(scores)))

    def above(self, thresholds: Floats, among: Mask) -> Floats:
        """For each threshold, the share of all rows that are `among` those and pass it."""
        scores, weights = self.scores[among[self.rows], -1], self.weights[among[self.rows]]
        passed = np.bincount(np.searchsorted(thresholds, scores), weights, len(thresholds) + 1)
        return np.cumsum(passed[::-1], dtype=np.float64)[-2::-1]


class GivenScores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands for a model of which only the scores are known. They are its one column."""

    def fit(self, X: pd.DataFrame, y: ArrayLike, **unused: Any) -> Self:
        self.classes_ = np.unique(np.asarray(y))
        return self

    def decision_function(self, X: pd.DataFrame) -> Floats:
        return X.iloc[:, 0].to_numpy(float)


class Thresholded(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Answers `high_` where a row's score passes its level's threshold. For two classes.

    Nothing is left to chance, so a level whose scores are less telling keeps a part of its gap.

    Parameters
    ----------
    estimator : Pipeline whose last step is named "classify", and has scores
    columns : list
        Those that `estimator` takes.
    cuts : dict
        For each nuisance column, where it is cut into ranges: nowhere, if it holds categories.
    shares : array of shape (2,), default=None
        The share of the answers that each class should get. With None, the classes count equally.

    Attributes
    ----------
    thresholds_ : dict
        By level. `common_` would do for everyone, and serves a level that is new or too small.
    """

    shares: Floats | None = None  # as in the models that version 3.0 saved

    def __init__(
        self,
        estimator: Any,
        columns: Sequence[Any],
        cuts: Mapping[str, Sequence[str]],
        shares: Floats | None = None,
    ) -> None:
        self.estimator = estimator
        self.columns = columns
        self.cuts = cuts
        self.shares = shares

    def fit(
        self, X: Any, y: ArrayLike, *, nuisance: ArrayLike, subjects: ArrayLike | None = None
    ) -> Self:
        y, inputs = np.asarray(y), X[list(self.columns)]
        _, rows = grouped(y, nuisance, subjects)

        def fit(chosen: Mask) -> Any:
            part = rows[chosen]
            params = {"classify__nuisance": part.levels, "classify__subjects": part.blocks}
            return unfitted(self.estimator).fit(inputs[chosen], y[chosen], **params)

        # A model's scores on its own training rows are surer than any that it will give later.
        scores, fold_of = np.empty(len(y)), assign_folds(rows.groups, rows.blocks, _N_FOLDS)
        for aside in fold_of == np.unique(fold_of)[:, None]:
            scores[aside] = _scores(fit(~aside), inputs[aside])
        self.estimator_ = fit(np.ones(len(y), bool))
        return self.place(read_later_levels(X, self.cuts, ()), y, scores)

    def place(
        self, levels: Names, y: NDArray[Any], scores: Floats, forecast: ScoreForecast | None = None
    ) -> Self:
        """Set the thresholds, from the scores of rows that the model did not learn from."""
        self.classes_ = np.unique(y)
        self.high_ = pd.Series(scores).rank().groupby(y).mean().idxmax()
        share = None if self.shares is None else self.shares[int(self.high_ == self.classes_[1])]
        forecast, high = forecast or ScoreForecast.of(scores[:, None]), y == self.high_
        self.common_, self.thresholds_ = _choose(scores, high, levels, share, forecast)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        X = unwrapped(X)
        levels = read_later_levels(X, self.cuts, self.thresholds_)
        if new := sorted(set(levels) - set(self.thresholds_)):
            warnings.warn(f"New levels get the common threshold: {listing(new, 5)}.", stacklevel=2)
        return self.decide(levels, _scores(self.estimator_, X[list(self.columns)]))

    def decide(self, levels: Names, scores: Floats) -> NDArray[Any]:
        passes = scores > pd.Series(levels).map(self.thresholds_).fillna(self.common_).to_numpy()
        return np.asarray(self.classes_[(passes == (self.high_ == self.classes_[1])).astype(int)])


def offsets_for(forecast: ScoreForecast, shares: Floats) -> Floats:
    """What to add to each class's scores, so that it is highest in about its share of the rows."""
    scores, offsets = forecast.scores, np.zeros(len(shares))
    for label in np.tile(np.arange(len(shares)), _N_SWEEPS):
        rival = np.delete(scores + offsets, label, axis=1).max(axis=1)
        # Rounded, so that no cut falls between scores that differ only in their last bits.
        needed, place = np.unique((rival - scores[:, label]).round(9), return_inverse=True)
        if len(needed) > 1:
            won = np.cumsum(np.bincount(place, forecast.weights))[:-1]
            last = np.abs(won - shares[label]).argmin()
            offsets[label] = needed[last : last + 2].mean()
    return offsets


def _scores(model: Any, X: pd.DataFrame) -> Floats:
    return scores_of(model, X, model.classes_)[:, -1]


def _choose(
    scores: Floats, high: Mask, levels: Names, share: float | None, forecast: ScoreForecast
) -> tuple[float, dict[str, float]]:
    """A threshold for everyone, and one for each level, that about `share` of the rows pass.

    Two levels' recalls are closest where one class's recall leads the other's by as much in both.
    So each lead gives a set of thresholds, and the set that comes nearest to the share wins.
    """
    codes, names = pd.factorize(levels, sort=True)
    groups = [
        [np.sort(scores[(codes == x) & side]) for side in (~high, high)] for x in range(len(names))
    ]
    seen = [np.quantile(x, _PERCENTILES, method="lower") for pair in groups for x in pair if len(x)]
    values = np.unique(np.concatenate(seen))
    options = np.append((values[:-1] + values[1:]) / 2, values[-1])

    # Of shape (levels, classes, options).
    sizes = np.array([list(map(len, pair)) for pair in groups])[..., None]
    under = np.array([[np.searchsorted(x, options, "right") for x in pair] for pair in groups])
    hits = np.stack([under[:, 0], sizes[:, 1] - under[:, 1]], axis=1)
    recalls, credit = hits / sizes.clip(1), (hits / sizes.sum(axis=0)).mean(axis=1)
    passing = np.array([forecast.above(options, codes == x) for x in range(len(names))])
    counts = sizes[..., 0] >= FEWEST // 2
    if share is None:
        tried, common = _BALANCED_LEADS, credit.sum(axis=0).argmax()
    else:
        tried, common = _LEADS, np.abs(passing.sum(axis=0) - share).argmin()
    whole, picks = np.asarray(counts.all(axis=1)), np.full((len(names), len(tried)), common)
    if len(names) > 1 and whole.any():
        for level in np.flatnonzero(whole):
            leads = recalls[level, 1] - recalls[level, 0]
            picks[level] = np.abs(leads - tried[:, None]).argmin(axis=1)
        aim = np.take_along_axis(recalls, picks[:, None], axis=2)[whole].mean(axis=0)
        for level, side in np.argwhere(counts & ~whole[:, None]):  # only one class to go by
            picks[level] = np.abs(recalls[level, side] - aim[side, :, None]).argmin(axis=1)
    if share is None:
        reached = np.take_along_axis(recalls, picks[:, None], axis=2)
        gaps = [np.ptp(reached[counts[:, x], x], axis=0) for x in (0, 1) if counts[:, x].any()]
        balanced = np.take_along_axis(credit, picks, axis=1).sum(axis=0)
        best = np.argmax(balanced - _WORTH_OF_GAP * np.max(gaps, axis=0, initial=0))
    else:
        best = np.abs(np.take_along_axis(passing, picks, axis=1).sum(axis=0) - share).argmin()
    return float(options[common]), dict(zip(names, options[picks[:, best]].tolist(), strict=True))
