"""The model under audit, in the one form that the remedies take.

It is the user's estimator, or by default a forest, or only a column of scores.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline, make_pipeline

from analysis._arrays import Integers, Mask
from analysis._errors import InputError
from analysis._inputs.dataset import Sample, Table
from analysis._inputs.labels import read_predictions
from analysis._inputs.names import Remark, option, quote, remark
from analysis._inputs.rows import SEED, at_most, hold_out
from analysis.audits._result import Record
from analysis.audits._shortcut import users_model
from analysis.audits._shortcut.fitting import Numbered, heeds_weights, quietly
from analysis.audits._shortcut.inputs import NOTHING_TO_LEARN, HeldColumns, TypedColumns, one_hot
from analysis.audits._shortcut.rates import Scorer, measure_rates
from analysis.audits._shortcut.remedies.candidates import Candidate, Trials
from analysis.audits._shortcut.remedies.choice import fold_scorer
from analysis.audits._shortcut.remedies.thresholding import GivenScores
from analysis.audits._shortcut.users_model import UsersModel

N_TREES = 100
N_TRIAL_TREES = 50
LEAF_SIZES = (1, 5, 25, 125)

_PROBED_PER_CLASS = 300


@dataclass(frozen=True)
class Audited:
    """A model and its answers. The features of its `data` are its inputs and the nuisances."""

    trials: Trials
    predicted: Integers  # for the held-out rows
    facts: Record  # what results.json says of the model
    grid: Sequence[Mapping[str, Any]] = ()  # the settings that a remedy may fit it again with
    n_columns: int = 0  # of features
    withheld: tuple[str, ...] = ()  # inputs that are no features, such as the nuisance
    check: Callable[[Trials], None] = lambda _: None  # raises if a copy would be another model
    credit: Callable[[Mapping[str, Pipeline], Table], Record] = lambda *_: {}  # for its columns
    remarks: Sequence[Remark] = ()

    @property
    def plain(self) -> Candidate:
        """A copy of it, with no remedy."""
        return self.trials.plain

    @property
    def data(self) -> Table:
        return self.trials.data

    def with_levels(self, data: Table) -> Self:
        """The same model and answers, with the nuisance cut into other ranges."""
        if np.array_equal(data.rows.levels, self.data.rows.levels):
            return self
        return replace(self, trials=Trials(self.plain, self.data.with_nuisances(data.nuisances)))

    @cached_property
    def test_scorer(self) -> Scorer:
        """The groups that make its gap count for every remedy, however small they are."""
        rows, names = self.data.test.codes, (self.data.label, self.data.nuisance)
        rates = measure_rates(Scorer(rows, rows.small()), self.predicted == rows.labels, *names)
        return Scorer(rows, rows.small() & ~rates.groups.index.isin(rates.ends))

    @cached_property
    def scorer(self) -> Scorer:
        """For the rows of cross-validation."""
        return fold_scorer(self.trials.sample.codes, self.test_scorer)

    @cached_property
    def heeds_weights(self) -> bool:
        few = self.data.train[at_most(_PROBED_PER_CLASS, self.data.train.labels)]
        y = self.data.classes[few.labels]
        return heeds_weights(self.plain.classifier, self.plain.prepare(few, y)[1], y)


def from_forest(data: Table, sources: pd.Index) -> Audited:
    """A forest on typed columns, with the size of leaf that does best in cross-validation.

    `sources` names the column behind each of its features.
    """
    # These load numba, which thresholds on given scores do without.
    from analysis.audits._shortcut.credit import credit
    from analysis.forest import FeedbackForestClassifier

    if sources.empty:
        raise InputError(NOTHING_TO_LEARN)
    forest = FeedbackForestClassifier(N_TREES, n_jobs=-1, random_state=SEED)
    # On a narrow table the square root is one or two, which leaves feedback little to choose.
    per_node = "sqrt" if len(sources) >= 9 else 3
    sizes = [size for size in LEAF_SIZES if size == 1 or 10 * size <= len(data.train)]
    grid = [{"max_features": per_node, "min_samples_leaf": x, "penalty": 0.0} for x in sizes]
    front, hurried = (
        [("columns", TypedColumns()), ("encode", one_hot())],
        {"n_estimators": N_TRIAL_TREES},
    )
    plains = [Candidate(list(data.train.features), front, forest, each, hurried) for each in grid]
    trials = Trials(plains[0], _as_taken(data, lambda rows: rows.features, data.scored))
    scorer = fold_scorer(trials.sample.codes, Scorer(data.test.codes, data.test.small()))
    with quietly():
        trials.plain = plains[trials.best(plains, trials.own_answers, scorer)[0]]
        answers = trials.fitted(trials.plain).predict(trials.data.test.features)
    predicted, facts = read_answers(answers, data), {"model": "forest"}
    return Audited(trials, predicted, facts, grid, sources.nunique(), credit=credit)


def from_model(model: Any, data: Table) -> Audited:
    """A fitted model as it stands if there is a test set for it, and otherwise a fitted copy."""
    failures, stands = [], False
    for users in users_model.ways_to_call(model, data):
        stands = users.fitted and data.outside_test
        trials = Trials(_copy_of(users), _as_taken(data, users.inputs_of, data.scored))
        try:
            with quietly():
                answering = users if stands else trials.fitted(trials.plain)
                # The user's object gets the rows just as they were given.
                answers = answering.predict(
                    data.test.table if stands else trials.data.test.features
                )
            if not stands:
                users_model.check_search(trials.fitted(trials.plain)[-1].estimator_)
            break
        except Exception as error:  # each library has errors of its own
            failures.append(error)
    else:
        failed = "model= could not answer for" if stands else "model= could not be fitted on"
        raise InputError(
            f"{failed} the table's columns, with the nuisance or without: {failures[0]}\n"
            + ("" if stands else "A model that you have fitted is scored as it is, given test=. ")
            + "Name any column that it does not take in ignore=."
        ) from failures[0]

    if stands:
        users_model.check_numbering(users, data)
    predicted = read_answers(answers, data)
    with quietly():
        flips = list(users_model.count_flips(answering.predict, users.inputs, data))
    facts = {"model": "fitted" if stands else "clone", "flips": flips}
    remarks = [remark("by position", columns=list(map(str, users.inputs)))] * users.by_position
    withheld = tuple(str(name) for name in users.inputs if name not in data.columns)
    n_columns, check = len(users.inputs) - len(withheld), partial(users_model.check_copy, users)
    return Audited(trials, predicted, facts, [{}], n_columns, withheld, check, remarks=remarks)


def from_scores(data: Table) -> Audited | None:
    """Thresholds are set on two thirds of the rows, and judged on the rest, if those suffice."""
    assert data.predicted is not None
    if len(data.label.names) != 2:
        raise InputError(
            f"{option('scores')} is for two classes, and {quote(data.label.column)} has "
            f"{len(data.label.names)}. Leave it out."
        )
    held_out, scores = hold_out(data.rows.groups, data.rows.blocks), pd.DataFrame(data.scores)
    if len(set(data.label.codes[held_out])) < 2:
        return None
    plain = Candidate(list(scores), [("columns", HeldColumns())], GivenScores())
    trials = Trials(plain, _as_taken(data, lambda _: scores, held_out))
    return Audited(trials, data.predicted[held_out], {})


def read_answers(answers: NDArray[Any], data: Table) -> Integers:
    return read_predictions(pd.Series(answers, name="model.predict"), data.label)


def _copy_of(users: UsersModel) -> Candidate:
    transformers, classifier = users_model.split_pipeline(users.given)
    transformers = transformers if users.shape is None else [users.shape, *transformers]
    own = [("prepare", make_pipeline(*transformers))] if transformers else []
    classifier = classifier if users.numbered is None else Numbered(classifier)
    return Candidate(users.inputs, [("columns", HeldColumns()), *own], classifier)


def _as_taken(data: Table, inputs: Callable[[Sample[Any]], pd.DataFrame], held_out: Mask) -> Table:
    """With the model's `inputs` as its features, and any other nuisance, for thresholds."""

    def features(rows: Sample[Any]) -> pd.DataFrame:
        own = inputs(rows)
        names = [x.column for x in data.nuisances if x.column not in map(str, own.columns)]
        return pd.concat([own, rows.table.rename(columns=str)[names]], axis=1) if names else own

    return data.undivided(features).divided(held_out)
