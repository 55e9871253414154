"""A remedied model reads a new row's level as the audit read those of its table."""

import numpy as np
import pandas as pd
import pytest

from analysis._errors import InputError
from analysis.audits import audit_predictions, audit_shortcut
from tests.audits._shortcut.samples import planted

TABLE = planted(1200)
SCORES = TABLE["a"] + TABLE["marker"] / 2
SOUTH = (TABLE["site"] == "south").to_numpy()


def with_thresholds(site, **options):
    answers, rows = 1 * (SCORES.median() < SCORES), pd.DataFrame({"scores": SCORES, "site": site})
    audit = audit_predictions(
        TABLE["outcome"], answers, rows["site"], scores=SCORES, remedy="thresholds", **options
    )
    return audit, rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("text", "levels"), [((), ["1", "2"]), ("site", ["1", "1.0", "2"])])
def test_two_spellings_of_a_number_are_one_level_unless_they_are_text(text, levels):
    audit, rows = with_thresholds(
        np.where(SOUTH, "2", np.resize(["1", "1", "1.0"], 1200)), text=text
    )
    found = audit.to_dict()
    assert list(found["thresholds"]["levels"]) == found["data"]["levels"] == levels
    own = rows["site"] if text else rows["site"].str[0]
    expected = own.map(found["thresholds"]["levels"]) < SCORES
    np.testing.assert_array_equal(audit.model.predict(rows), expected)


@pytest.mark.filterwarnings("error")
def test_times_in_a_zone_keep_their_levels_when_each_is_one():
    days = 2 * (np.arange(1200) // 2 % 12) + SOUTH
    audit, rows = with_thresholds(pd.date_range("2024-03-01", periods=24, tz="Asia/Tokyo")[days])
    assert len(audit.to_dict()["data"]["levels"]) == 24
    assert len(audit.model.predict(rows)) == 1200


def test_a_remedy_that_cannot_be_tried_is_not_passed_over():
    with pytest.raises(InputError, match="too few rows"):
        audit_predictions(
            [0, 1] * 2, [0, 1] * 2, list("aabb"), scores=[0, 1] * 2, remedy="thresholds"
        )


def test_an_ignored_subject_is_noticed_with_no_feature_beside_it():
    table = TABLE[["outcome", "site"]].assign(guess=1 * (SCORES > 2), patient=np.arange(1200) // 9)
    audit = audit_shortcut(table, "outcome", "site", predictions="guess", ignore="patient")
    assert "group='patient'" in audit.cautions[0]
