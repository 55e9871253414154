"""Audits of the audit's own forest."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis._errors import InputError
from analysis.audits._shortcut.remedies.methods import REMEDIES
from analysis.forest._classifier import FeedbackForestClassifier
from tests.audits._shortcut.samples import (
    flagged,
    forest_audit,
    linear,
    planted,
    quick,
    with_remedy,
)

COSTLY = planted(agreement=0.9, signal=0).assign(b=lambda x: x.index % 7)


def test_the_forest_leans_on_a_planted_shortcut_and_says_whose_it_is():
    audit = forest_audit()
    assert (audit.leans, flagged(audit)) == (True, {"marker"})
    assert "a forest of its own" in " ".join(audit.details)


def test_following_the_advice_cuts_the_gap_on_new_rows():
    new = planted(6000, seed=1)
    model = pickle.loads(pickle.dumps(forest_audit().model))
    right = model.predict(new[["marker", "b", "a"]]) == new["outcome"]
    recalls = 100 * right.groupby([new["outcome"], new["site"]]).mean().unstack()
    assert np.ptp(recalls, axis=1).max() < forest_audit().gap.points / 2
    assert recalls.min(axis=None) > 70


def test_credit_moves_off_the_flagged_column():
    credit = with_remedy("feedback", planted(900)).to_dict()["credit"]
    ordinary, remedied = (each["marker"] for each in credit.values())
    assert remedied < ordinary / 2


def test_renaming_and_moving_columns_and_the_index_change_nothing():
    table = planted(900).rename(columns={"a": "z", "b": 0}).iloc[:, ::-1].set_axis([7] * 900)
    pd.testing.assert_frame_equal(quick(table).remedies, forest_audit().remedies)


def test_held_out_rows_choose_nothing():
    def choices(test):
        audit = quick(planted(300), test=test)
        return flagged(audit), audit.remedies[["method", "cv_gap"]].values.tolist()

    assert choices(planted(200, seed=1)) == choices(planted(200, signal=-2, shift=0, seed=2))


def test_leaning_that_no_single_column_explains_is_still_leaning():
    table = planted(1500, agreement=0.9, signal=0.5)
    signs = np.random.default_rng(1).choice([-1, 1], 1500)
    table["other"] = signs * np.where(table["site"] == "north", 1, -1)
    audit = with_remedy(None, table.assign(marker=signs))
    assert (audit.leans, flagged(audit)) == (True, set())
    assert "No single column is found to carry" in " ".join(audit.details)


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (planted(300, shift=0), "collect rows"),
        (planted(300, agreement=0.5).assign(a=0, b=0), "find a model that predicts"),
        (COSTLY, "trade-off"),
    ],
)
def test_where_nothing_is_recommended_it_says_why(table, why):
    audit = quick(table)
    assert (audit.model, audit.remedies["recommended"].any()) == (None, False)
    assert why in audit.answer[1]


def test_a_costly_remedy_can_be_taken_all_the_same():
    table = COSTLY
    audit = quick(table, remedy="dropped")
    assert (audit.to_dict()["recommended"], audit.to_dict()["remedy"]) == (None, "dropped")
    assert len(audit.model.predict(table[["a", "b"]])) == len(table)
    with pytest.raises(InputError, match="remedy= one of 'weighted', 'feedback'"):
        quick(table, remedy="magic")


@pytest.mark.parametrize(("n_rows", "counts"), [(4, False), (12, True)])
def test_a_small_group_counts_for_the_remedies_only_if_it_makes_the_gap(n_rows, counts):
    table = planted(900)
    table.loc[table.query("a > 2 and marker > 3").index[:n_rows], ["site", "outcome"]] = "zurich", 0
    found = with_remedy(None, table).to_dict()
    ordinary = found["methods"]["ordinary"]
    [zurich] = [each for each in ordinary["groups"] if each["nuisance"] == "zurich"]
    assert (found["tuned"], zurich["accuracy"]) == (True, 0)
    assert (ordinary["worst_group"] == 0) == counts
    assert ordinary["gap"]["points"] == found["gap"]["points"]


def test_a_second_nuisance_is_audited_and_is_no_feature():
    sexes = np.random.default_rng(1).choice(["f", "m"], 900)
    table = planted(900, agreement=0.85).assign(sex=sexes)
    found = quick(table, nuisance=["site", "sex"]).to_dict()
    verdicts = {each["nuisance"]: each["leans"] for each in found["nuisances"]}
    assert (verdicts.pop("site"), verdicts.pop("sex"), *verdicts) == (True, None, "site × sex")
    assert found["data"]["columns"] == ["a", "b", "marker"]


@pytest.mark.parametrize(("sites", "leans"), [(["east", "west"], True), (["east", "east"], None)])
def test_a_test_set_of_new_sites_is_measured_among_them_or_not_at_all(sites, leans):
    test = planted(seed=1).replace(["north", "south"], sites)
    assert with_remedy(None, planted(300), test=test).leans is leans


def test_a_test_set_that_repeats_training_rows_draws_a_caution():
    assert (
        "100 of the 100 test rows repeat"
        in with_remedy(None, planted(200), test=planted(200)[:100]).cautions[0]
    )


def test_the_model_takes_rows_as_another_reader_types_them():
    days = pd.date_range("2024-01-01", periods=300)
    table = planted(300).assign(
        seen=days, ward=np.arange(300) % 3, b=lambda x: x["b"].mask(x["a"] > 2)
    )
    model = with_remedy("weighted", table, text="ward").model
    retyped = table.assign(
        seen=days.strftime("%F"), ward=table["ward"] * 1.0, b=table["b"].astype(str).fillna("?")
    )
    np.testing.assert_array_equal(model.predict_proba(retyped), model.predict_proba(table))
    with pytest.raises(InputError, match="no column 'seen'"):
        model.predict(table.drop(columns="seen"))


def test_feedback_is_offered_to_a_forest_of_the_users_own():
    model = FeedbackForestClassifier(20, min_samples_leaf=5, max_features=None)
    methods = with_remedy("feedback", planted(900), model=model).to_dict()["methods"]
    assert methods["feedback"]["gap"]["points"] < methods["ordinary"]["gap"]["points"] / 2


def test_a_forest_that_finds_its_own_pools_keeps_its_diagnostic():
    model = FeedbackForestClassifier(5, diagnostic="threshold", pooled_features="auto")
    audit = with_remedy("feedback", planted(300), model=model)
    assert audit.model[-1].estimator_.diagnostic == "threshold"


def test_a_remedy_that_cannot_be_built_takes_no_other_with_it(monkeypatch):
    monkeypatch.setitem(REMEDIES, "blind", replace(REMEDIES["blind"], build=lambda *_: 1 / 0))
    found = quick(planted(300), model=linear()).to_dict()
    assert (list(found["failures"]), "weighted" in found["methods"]) == (["blind"], True)
