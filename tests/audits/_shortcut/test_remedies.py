"""What a remedy keeps and costs, the advice in hard cases, thresholds, and what is stored."""

import pickle
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, precision_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from analysis._errors import InputError
from analysis._inputs.rows import hold_out
from analysis.audits import audit_predictions, audit_shortcut
from analysis.audits._shortcut.inputs import HeldColumns
from analysis.audits._shortcut.privacy import is_portable
from tests.audits._shortcut.samples import FEATURES, gap, planted, quick, with_remedy

BALANCED = planted(2000, agreement=0.5, seed=1)


def with_conflicts(n_conflicts):
    table = planted(600, agreement=1, shift=8)
    table.iloc[:n_conflicts] = planted(n_conflicts, agreement=0, shift=8, seed=2)
    return table


@pytest.mark.parametrize("model", [None, DecisionTreeClassifier(max_depth=3)])
def test_sixteen_conflicting_rows_are_enough_to_choose_a_remedy(model):
    audit = quick(with_conflicts(16), model=model, test=BALANCED)
    assert audit.gap.points > 40
    assert gap(audit.model.predict(BALANCED), BALANCED) < 15


def wages(n_rows, seed, cut=0.9):
    """Men earn more at the same schooling, which `hours` gives away. Three in ten earn well."""
    rng = np.random.default_rng(seed)
    man, (school, hours, luck) = rng.random(n_rows) < 0.5, rng.normal(size=(3, n_rows))
    pay = school + 1.2 * (man - 0.5) + luck
    table = pd.DataFrame({"school": school, "hours": hours + 2.5 * man})
    return table.assign(site=np.where(man, "m", "f"), outcome=np.digitize(pay, np.atleast_1d(cut)))


@pytest.mark.parametrize(
    ("model", "cut"),
    [
        (LogisticRegression(), 0.9),
        (LogisticRegression(), 2.5),
        (LogisticRegression(class_weight="balanced"), 2.5),
        (FixedThresholdClassifier(GaussianNB(), threshold=0.2), 0.9),
        (LinearSVC(), [0, 2]),
    ],
    ids=["three in ten", "rare", "its own class weights", "its own threshold", "three classes"],
)
def test_every_remedy_keeps_each_classs_share_of_the_answers(model, cut):
    table, new = wages(3000, 0, cut), wages(6000, 1, cut)
    audit = audit_shortcut(table, "outcome", "site", model=model, test=new, remedy="matched")
    assert audit.remedies["answer_shift"].max() < 2.5
    columns = ["school", "hours"]
    before, after = (
        model.fit(table[columns], table["outcome"]).predict(new[columns]),
        audit.model.predict(new),
    )
    assert np.bincount(after) / 6000 == pytest.approx(np.bincount(before) / 6000, abs=0.025)
    # Too few of a rare class are women for any remedy to measure their recall.
    assert cut == 2.5 or gap(after, new) < gap(before, new) / 2


def test_a_remedy_whose_few_scores_cannot_keep_the_shares_is_not_advised():
    table, new = (wages(n, n, 0.3).assign(school=lambda x: x.school > 0) for n in (3000, 6000))
    audit = with_remedy("weighted", table, model=DecisionTreeClassifier(max_depth=2), test=new)
    weighted = audit.remedies.set_index("method").loc["weighted"]
    assert weighted["answer_shift"] > 5
    assert 3 * weighted["price"] < audit.gap.points - weighted["gap"]
    assert (audit.to_dict()["recommended"], audit.to_dict()["reason"]) == (None, "dear")


def test_the_forest_that_is_audited_is_the_one_that_the_remedies_start_from():
    table, new = wages(1500, 0), wages(3000, 1)
    audit = quick(table, test=new, remedy="thresholds")
    assert audit.to_dict()["methods"]["ordinary"]["settings"]["min_samples_leaf"] > 1
    unremedied = audit.model[-1].estimator_.predict(new[["school", "hours"]])
    assert audit.gap.points == pytest.approx(gap(unremedied, new))


@cache
def wages_audit(remedy=None):
    options = {"model": LogisticRegression(), "test": wages(6000, 1), "remedy": remedy}
    return audit_shortcut(wages(3000, 0), "outcome", "site", **options)


def test_the_price_precision_and_shift_are_what_a_user_would_measure():
    table, new, columns = wages(3000, 0), wages(6000, 1), ["school", "hours"]
    before = LogisticRegression().fit(table[columns], table["outcome"]).predict(new[columns])
    after, y = wages_audit().model.predict(new), new["outcome"]
    falls = [f(y, before) - f(y, after) for f in (accuracy_score, balanced_accuracy_score)]
    expected = 100 * np.array([max(falls), precision_score(y, after), abs((after - before).mean())])
    [row] = (
        wages_audit().remedies.query("recommended")[["price", "precision", "answer_shift"]].values
    )
    assert row == pytest.approx(expected)
    assert f"a price of {expected[0]:.1f} points" in str(wages_audit())
    assert f"% to {expected[1]:.0f}%" in str(wages_audit())


def test_probabilities_that_are_no_longer_calibrated_are_said_to_be():
    audit, new = wages_audit("weighted"), wages(6000, 1)
    found = audit.to_dict()["methods"]["weighted"]["miscalibrated"]
    rows = new[new["site"] == found["nuisance"]]
    expected = 100 * rows["outcome"].mean(), 100 * audit.model.predict_proba(rows)[:, 1].mean()
    assert (found["share"], found["after"]) == pytest.approx(expected)
    assert "no longer calibrated" in str(audit)
    unrelated = with_remedy("weighted", planted(agreement=0.5), model=LogisticRegression())
    assert "calibrated" not in str(unrelated)


def test_the_slow_remedy_runs_only_when_the_cheap_ones_fail():
    assert "matched" not in wages_audit().remedies["method"].tolist()
    strict = audit_shortcut(planted(), "outcome", "site", model=GaussianNB(), margin=0.01)
    assert "matched" in strict.remedies["method"].tolist()


@pytest.mark.parametrize("remedy", ["weighted", "thresholds"])
def test_refit_fits_the_same_remedy_on_all_rows(remedy):
    table, new = wages(1500, 0).astype({"site": "category"}), wages(6000, 1)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    audit = pickle.loads(pickle.dumps(with_remedy(remedy, table, model=model)))
    refitted = audit.refit()
    pipeline = refitted[-1].estimator_ if remedy == "thresholds" else refitted
    assert pipeline["prepare"][0].n_samples_seen_ == len(table)
    assert 0.9 < (refitted.predict(new) == audit.model.predict(new)).mean() < 1


def test_with_no_remedy_there_is_nothing_to_refit():
    with pytest.raises(InputError, match="no remedy"):
        with_remedy(None, planted(), model=GaussianNB()).refit()


def test_a_choice_that_the_held_out_rows_contradict_is_withdrawn():
    # In these rows the site shifts the other columns, and only the marker makes up for that.
    south = BALANCED["site"] == "south"
    test = BALANCED.assign(a=BALANCED["a"] - 2.5 * south)
    audit = quick(planted(900, agreement=0.85), model=LogisticRegression(), test=test)
    assert (audit.leans, audit.model, audit.to_dict()["reason"]) == (True, None, "not confirmed")
    assert "do not bear out" in str(audit)


def test_a_level_that_is_only_harder_calls_for_better_rows_of_it():
    table = planted(1500, agreement=0.5, shift=0, signal=3)
    noise = np.random.default_rng(1).normal(size=1500) * 3 * (table["site"] == "south")
    audit = quick(table.assign(a=table["a"] + noise), model=DecisionTreeClassifier(max_depth=2))
    assert audit.model is None
    assert "find what makes site 'south' hard" in str(audit)


def test_a_coin_toss_is_called_one():
    table = planted(900, agreement=0.9).assign(a=lambda x: x.index % 7, b=0.0)
    audit = quick(table, model=LogisticRegression(), remedy="dropped")
    assert audit.to_dict()["recommended"] is None
    assert "little more than a guess" in str(audit)


def scored(n_rows, seed):
    """A model's scores, which read high in the south."""
    table = planted(n_rows, seed=seed)
    return table.assign(scores=table["a"] - 0.8 + (table["site"] == "south") - 0.5)


def audit_scores(table, **options):
    answers = (table["scores"] > 0).astype(int)
    return audit_predictions(
        table["outcome"], answers, table["site"], scores=table["scores"].rename(None), **options
    )


def test_thresholds_on_scores_alone_do_as_well_as_fairlearn():
    table, new = scored(6000, 0), scored(20_000, 1)
    audit = audit_scores(table)
    assert audit.to_dict()["recommended"] == "thresholds"
    assert "needing site" in str(audit)
    peer = ThresholdOptimizer(
        estimator=LogisticRegression(),
        constraints="equalized_odds",
        objective="balanced_accuracy_score",
    ).fit(table[["scores"]], table["outcome"], sensitive_features=table["site"])
    theirs = peer.predict(new[["scores"]], sensitive_features=new["site"], random_state=0)
    ours = audit.model.predict(new[["site", "scores"]])
    assert gap(ours, new) < gap(theirs, new) + 3 < audit.gap.points / 3
    accuracy = [balanced_accuracy_score(new["outcome"], each) for each in (ours, theirs)]
    assert accuracy[0] > accuracy[1] - 0.01
    assert ours.mean() == pytest.approx((new["scores"] > 0).mean(), abs=0.015)


def test_thresholds_are_judged_on_rows_that_did_not_set_them():
    table = scored(900, 0)
    audit = audit_scores(table, remedy="thresholds")
    groups = 2 * table["outcome"] + (table["site"] == "south")
    held_out = hold_out(groups.to_numpy(), np.arange(len(table)))
    test = table[held_out]
    assert audit.remedies["gap"].iloc[-1] == pytest.approx(gap(audit.model.predict(test), test))
    moved = audit_scores(table.assign(scores=table["scores"] + 9 * held_out), remedy="thresholds")
    assert moved.to_dict()["thresholds"] == audit.to_dict()["thresholds"]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_thresholds_that_are_reported_give_the_models_answers(sign):
    table = scored(900, 0).assign(scores=lambda x: sign * x["scores"])
    audit = audit_scores(table, remedy="thresholds")
    rule = audit.to_dict()["thresholds"]
    above = table["scores"] > table["site"].map(rule["levels"])
    np.testing.assert_array_equal(audit.model.predict(table).astype(str) == rule["label"], above)
    assert rule["label"] == str(int(sign > 0))


def test_the_manuals_example_runs(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[3])
    [code] = re.findall(r"```python\n(.*?)```", Path("docs/remedies.md").read_text("utf-8"), re.S)
    exec(code, names := {})
    assert "cleveland" in names["audit"].to_dict()["thresholds"]["levels"]


def test_thresholds_say_when_a_level_is_new_or_the_nuisance_is_missing():
    table = scored(900, 0)
    model = audit_scores(table, remedy="thresholds").model
    with pytest.warns(UserWarning, match="common threshold: 'east'"):
        predicted = model.predict(table.assign(site="east"))
    np.testing.assert_array_equal(predicted, table["scores"] > model[-1].common_)
    with pytest.raises(InputError, match="no column 'site'"):
        model.predict(table[["scores"]])


def test_thresholds_cut_a_nuisance_of_numbers_as_the_audit_did():
    table = scored(1500, 0)
    ages = np.random.default_rng(0).uniform(20, 50, 1500) + 30 * (table["site"] == "south")
    table = table.assign(site=ages)
    audit = audit_scores(table, remedy="thresholds", quantiles=2)
    young, old = (audit.model.predict(table.assign(site=age)).mean() for age in (5, 99))
    assert young > old + 0.15


@pytest.mark.parametrize("remedy", ["feedback", "thresholds"])
def test_the_audits_own_models_store_no_rare_value(remedy):
    table = planted(300)
    emails = ("person" + table.index.astype(str) + "@example.org").where(table.index % 3 > 0, "-")
    audit = with_remedy(remedy, table.assign(email=pd.Categorical(emails)))
    assert "email" in audit.to_dict()["data"]["columns"]
    assert b"example.org" not in pickle.dumps(audit.model) + repr(audit.to_dict()).encode()


def test_a_column_that_is_held_constant_keeps_nobodys_value():
    table = pd.DataFrame(
        {
            "name": pd.Categorical(["unknown"] * 18 + ["Ada Private", "Bo Private"]),
            "salary": 50_000 + 7 * np.arange(20) ** 2,
            "born": pd.to_datetime(np.arange(20) ** 2, unit="D"),
        }
    )
    held = HeldColumns(list(table)).fit(table)
    row = held.transform(table).iloc[0]
    assert b"Private" not in pickle.dumps(held)
    assert [(table[name] == row[name]).sum() for name in table] == [18, 0, 0]


class Memorising(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        self.everything_ = np.asarray(X)
        return super().fit(X, y, sample_weight)


def naming(*texts):
    columns = ("passthrough", FEATURES), (OneHotEncoder(handle_unknown="ignore"), list(texts))
    return make_pipeline(make_column_transformer(*columns), LogisticRegression())


@pytest.mark.parametrize(
    ("model", "is_stored"),
    [
        (make_pipeline(FunctionTransformer(lambda rows: rows * 2), GaussianNB()), True),
        (naming("ward"), True),
        (naming("email"), False),
        (KNeighborsClassifier(), False),
        (CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2), False),
        (GaussianProcessClassifier(optimizer=None), False),
        (make_pipeline(KNNImputer(), GaussianNB()), False),
        (make_pipeline(Nystroem(n_components=9), GaussianNB()), False),
        (Memorising(), False),
    ],
)
def test_a_model_is_stored_only_if_it_holds_no_row(model, is_stored):
    table = planted(150)
    if "OneHot" in repr(model):
        table = table.assign(email=table.index.astype(str) + "@example.org", ward=table.index % 3)
    audit = with_remedy("weighted", table, model=model)
    files = audit._files()
    assert list(files) == ["model.pickle"] * is_stored
    for content in files.values():
        np.testing.assert_array_equal(
            pickle.loads(content).predict(table), audit.model.predict(table)
        )
        assert not any(value.tobytes() in content for value in table["a"].to_numpy())


def test_what_cannot_be_pickled_is_not_stored():
    assert not is_portable((each for each in FEATURES), planted())
