"""The choice of a remedy, on hits and misses that are set by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis._inputs.rows import GroupedRows
from analysis.audits._shortcut.rates import Scorer
from analysis.audits._shortcut.remedies import candidates
from analysis.audits._shortcut.remedies.choice import choose, compare, contrast
from analysis.audits._shortcut.remedies.thresholding import ScoreForecast, offsets_for

# The site agrees with the label three times in four, and a third site has four rows.
SIZES = [1500, 500, 500, 1500, 4]
ROWS = GroupedRows(*np.repeat([[0, 0, 1, 1, 1], [0, 1, 0, 1, 2]], SIZES, axis=1), np.arange(4004))
LEANING = 92, 60


def hits(agreeing, conflicting, tiny=100):
    shares = np.repeat([agreeing, conflicting, conflicting, agreeing, tiny], SIZES)
    return np.arange(4004) % 100 < shares


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ({"weighted": (88, 72), "matched": (83, 82)}, "matched"),
        ({"weighted": (80, 80), "dropped": (84, 84)}, "dropped"),
        ({"weighted": (84, 82, 0), "dropped": (84, 80)}, "weighted"),
        ({"weighted": (84, 82), "thresholds": (84, 84)}, "weighted"),
        ({"weighted": (88, 74), "thresholds": (84, 84)}, "thresholds"),
        ({"weighted": (75, 75)}, "weighted"),
        ({"weighted": (72, 72)}, "dear"),
        ({"ordinary": (92, 84), "weighted": (86, 86)}, "dear"),
        ({"ordinary": (100, 0), "weighted": (55, 55)}, "dear"),
        ({"ordinary": (60, 20), "weighted": (51, 51)}, "dear"),
        ({"weighted": LEANING}, "no cut"),
    ],
    ids=[
        "the smaller gap",
        "the cheaper of equal gaps",
        "a small group has no say",
        "needing the nuisance loses a close contest",
        "and wins a clear one",
        "a third of the cut is a fair price",
        "more is not",
        "even if it is a few points",
        "most of the skill may not go",
        "a guess is no remedy",
        "nothing changes",
    ],
)
def test_what_is_recommended(methods, expected):
    right = {name: hits(*each) for name, each in ({"ordinary": LEANING} | methods).items()}
    choice = choose(compare(right, Scorer(ROWS, ROWS.small())), ["thresholds"])
    assert [*choice.qualified, "dear" if choice.cutting else "no cut"][0] == expected


@pytest.mark.parametrize(
    ("wrong", "expected"),
    [(slice(0, 90), ("accuracy", 9)), (slice(950, None), ("balanced accuracy", 25))],
)
def test_the_price_is_the_larger_of_the_two_falls(wrong, expected):
    labels = (np.arange(1000) >= 900).astype(int)
    rows, after = GroupedRows(labels, 0 * labels, np.arange(1000)), np.ones(1000, bool)
    after[wrong] = False
    changes = compare({"ordinary": labels >= 0, "remedy": after}, Scorer(rows, rows.small()))
    measure, fall = changes["remedy"].price
    assert (measure, round(fall[0], 6)) == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(2, 8), st.integers(0, 1000))
def test_offsets_give_each_class_its_share(n_classes, seed):
    rng = np.random.default_rng(seed)
    scores, shares = (
        rng.dirichlet(rng.uniform(0.3, 3, n_classes), 1000),
        rng.dirichlet([2] * n_classes),
    )
    answers = (scores + offsets_for(ScoreForecast.of(scores), shares)).argmax(axis=1)
    assert np.bincount(answers, minlength=n_classes) / 1000 == pytest.approx(shares, abs=0.01)


def test_a_large_training_set_is_thinned_except_for_its_rare_groups(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_ROWS", 1001)
    kept = ROWS[candidates.affordable(ROWS.groups)]
    assert np.bincount(kept.groups).tolist() == [375, 125, 125, 375, 4]


def test_copies_of_a_patient_do_not_narrow_the_interval_of_a_difference():
    def width(copies):
        patients = np.arange(200).repeat(copies)
        rows = GroupedRows(patients * 0, patients * 0, patients)
        right = {"ordinary": patients % 2 == 0, "none": patients < 0}
        lead = contrast(compare(right, Scorer(rows, rows.small()))["none"].price[1])
        return lead.high - lead.low

    binomial = 2 * 1.96 * 100 * np.sqrt(0.25 / 200)
    assert [width(1), width(10)] == pytest.approx([binomial] * 2, rel=0.15)
