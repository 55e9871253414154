"""Unfitted models, and how they are tried and fitted. No held-out row's features come here."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.dataset import Sample, Table
from analysis._inputs.rows import assign_folds, at_most
from analysis.audits._shortcut.fitting import Resampled, class_scores, seeded
from analysis.audits._shortcut.inputs import HeldColumns
from analysis.audits._shortcut.models import Reweighted, Weighting
from analysis.audits._shortcut.rates import Scorer
from analysis.audits._shortcut.remedies.thresholding import ScoreForecast, Thresholded, offsets_for

N_FOLDS = 3
MOST_ROWS = 24_000

_KEPT_OF_A_RARE_GROUP = 100


@dataclass(frozen=True, eq=False)
class Candidate:
    """An unfitted model: the steps in `front` of its `classifier`, and how that is fitted."""

    columns: list[Any]
    front: Sequence[tuple[str, Any]]  # the first step can leave columns unused
    classifier: Any
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the classifier
    hurried: Mapping[str, Any] = field(default_factory=dict)  # further ones, for cross-validation
    without: tuple[str, ...] = ()
    equalise: Weighting = "none"
    resampled: bool = False  # whether rows are drawn by their weights, for one that heeds none
    feedback: bool = False
    cuts: Mapping[str, Sequence[str]] | None = None  # for a threshold at each level

    @property
    def key(self) -> Hashable:
        """Equal for candidates that give the same scores."""
        fitting = (
            id(self.classifier),
            self.equalise,
            self.resampled,
            self.feedback,
            *self.settings.items(),
        )
        return id(self.front), self.without, fitting

    def prepare(self, train: Sample[pd.DataFrame], y: NDArray[Any]) -> tuple[Pipeline, Any]:
        """The fitted steps in front, and what they make of the rows."""
        front = Pipeline(seeded(list(self.front)))
        front[0].set_params(without=self.without)
        rows = train.features[self.columns]
        return front, front.fit_transform(rows, y, columns__subjects=train.blocks)

    def fit(self, train: Sample[pd.DataFrame], y: NDArray[Any]) -> Pipeline:
        (front, X), classifier = self.prepare(train, y), seeded(self.classifier)
        if self.settings:
            classifier.set_params(**self.settings)
        classifier = Resampled(classifier) if self.resampled else classifier
        last = Reweighted(classifier, self.equalise, self.feedback)
        last.fit(X, y, nuisance=train.levels, subjects=train.blocks)
        return Pipeline([*front.steps, ("classify", last)])


def affordable(groups: Integers) -> Mask:
    """About `MOST_ROWS` rows in the same proportions, sparing the rare groups."""
    shares = np.ceil(np.bincount(groups) * MOST_ROWS / len(groups)).astype(int)
    return at_most(np.maximum(shares, _KEPT_OF_A_RARE_GROUP), groups)


@dataclass(frozen=True)
class _Output:
    """A model's scores for some rows, and its answers as the classifier itself gives them."""

    scores: Floats
    answers: NDArray[Any]


class Trials:
    """Fits candidates on the training rows of `data`, none of them twice.

    A remedy changes who is wrong, not how often each answer is given. So its scores become answers
    at whatever thresholds give each class the share that the `plain` model gives it.
    """

    def __init__(self, plain: Candidate, data: Table) -> None:
        self.plain, self.data = plain, data
        chosen = affordable(data.train.groups)
        self.sample = data.train[chosen]
        self.y, self._levels = (
            data.classes[self.sample.labels],
            data.nuisance.named(self.sample.levels),
        )
        self.classes = np.unique(self.y)
        self._given = None  # the model's answers, if only those and its scores are known
        if data.predicted is not None:
            given = data.predicted[data.training][chosen].clip(max=len(data.classes))
            self._given = np.array([*data.classes, None], object)[given]
        fold_of = assign_folds(self.sample.groups, self.sample.blocks, N_FOLDS)
        self.folds: list[Mask] = list(fold_of == np.unique(fold_of)[:, None])
        self._validated: dict[Hashable, tuple[_Output, list[Pipeline]]] = {}
        self._fitted: dict[Hashable, Pipeline] = {}

    def copies(self, candidate: Candidate) -> list[Pipeline]:
        """Fitted on all the rows, and then without each fold."""
        return [self.fitted(candidate), *self._validate(candidate)[1]]

    def own_answers(self, candidate: Candidate) -> NDArray[Any]:
        """Out of fold, as the classifier itself answers."""
        return self._validate(candidate)[0].answers

    def answers(self, candidate: Candidate) -> NDArray[Any]:
        """Out of fold, as the remedied model would answer."""
        scores = self._validate(candidate)[0].scores
        shares = (self.own_answers(self.plain)[:, None] == self.classes).mean(axis=0)
        if candidate.cuts is None:
            offsets = offsets_for(ScoreForecast.of(scores), shares)
            return np.asarray(self.classes[(scores + offsets).argmax(axis=1)])
        rule = Thresholded(None, candidate.columns, candidate.cuts, shares)
        answers = np.empty_like(self.y)
        for aside in self.folds:  # a row is judged by thresholds that it did not help to set
            rule.place(self._levels[~aside], self.y[~aside], scores[~aside, -1])
            answers[aside] = rule.decide(self._levels[aside], scores[aside, -1])
        return answers

    def best(
        self, candidates: Sequence[Candidate], answer: Callable[[Candidate], Any], scorer: Scorer
    ) -> tuple[int, list[Mask]]:
        """Which has the best mean over groups, and where each that was tried is right."""
        right = [answer(x) == self.y for x in candidates[: None if scorer.can_tune else 1]]
        return int(np.argmax([scorer.mean(scorer.accuracy(each)) for each in right])), right

    def fitted(self, candidate: Candidate) -> Pipeline:
        """On all the rows, and answering as the classifier itself does."""
        if candidate.key not in self._fitted:
            train = self.data.train
            self._fitted[candidate.key] = candidate.fit(train, self.data.classes[train.labels])
        return self._fitted[candidate.key]

    def remedied(self, candidate: Candidate) -> tuple[Pipeline, float]:
        """On all the rows, and giving each class its share of the answers.

        Also the points by which it should miss a share, as no threshold parts rows of one score.
        """
        model, shares = self.fitted(candidate), self._plain_forecast[1]
        is_plain = candidate.key == self.plain.key
        forecast = (self._plain_forecast if is_plain else self._forecast(candidate))[0]
        if candidate.cuts is None:
            offsets = offsets_for(forecast, shares)
            front, last = model.steps[:-1], copy(model[-1]).set_params(offsets=offsets)
            answers = self.classes[(forecast.scores + offsets).argmax(axis=1)]
        else:
            front = [("columns", HeldColumns().fit(self.sample.features))]
            last = Thresholded(seeded(model), candidate.columns, candidate.cuts, shares)
            last.estimator_, scores = model, self._validate(candidate)[0].scores[:, -1]
            last.place(self._levels, self.y, scores, forecast)
            answers = last.decide(self._levels[forecast.rows], forecast.scores[:, -1])
        missed = forecast.weights @ (answers[:, None] == self.classes) - shares
        return Pipeline([*front, ("classify", last)]), 100 * float(np.abs(missed).max())

    @cached_property
    def _plain_forecast(self) -> tuple[ScoreForecast, Floats]:
        return self._forecast(self.plain)

    def _forecast(self, candidate: Candidate) -> tuple[ScoreForecast, Floats]:
        """The fitted model's scores on new rows, and each class's share of its own answers there.

        No two fits have quite the same scores, and each is surer of its own rows than of new ones.
        So this takes the model's scores on its own rows, plus the difference that the folds show.
        """
        everyone = np.ones(len(self.y), bool)
        seen = [everyone, *(~aside for aside in self.folds)]
        outputs = [self._validate(candidate)[0], *map(self._output, self.copies(candidate), seen)]
        rows = np.concatenate([np.flatnonzero(each) for each in (everyone, *seen)])
        n_added = 2 * len(everyone)
        weights = np.where(np.arange(len(rows)) < n_added, 2 / n_added, -1 / (len(rows) - n_added))
        answers = np.concatenate([each.answers for each in outputs])
        forecast = ScoreForecast(np.vstack([each.scores for each in outputs]), rows, weights)
        return forecast, weights @ (answers[:, None] == self.classes)

    def _validate(self, candidate: Candidate) -> tuple[_Output, list[Pipeline]]:
        """What each row gets from the copy that did not learn from it, and those copies."""
        if candidate.key not in self._validated:
            quick = replace(candidate, settings={**candidate.settings, **candidate.hurried})
            copies = [quick.fit(self.sample[~aside], self.y[~aside]) for aside in self.folds]
            outputs = list(map(self._output, copies, self.folds))
            order = np.argsort(np.concatenate(list(map(np.flatnonzero, self.folds))))
            scores = np.vstack([each.scores for each in outputs])[order]
            answers = np.concatenate([each.answers for each in outputs])[order]
            self._validated[candidate.key] = _Output(scores, answers), copies
        return self._validated[candidate.key]

    def _output(self, model: Pipeline, rows: Mask) -> _Output:
        X = model[:-1].transform(self.sample.features[rows])
        answers = model[-1].predict(X) if self._given is None else self._given[rows]
        return _Output(class_scores(model[-1], X, self.classes), answers)
