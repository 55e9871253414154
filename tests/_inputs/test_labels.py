import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from analysis._errors import InputError
from analysis._inputs.arguments import as_column
from analysis._inputs.embeddings import from_arrays
from analysis._inputs.labels import MAX_CLASSES, doubts_about, read_labels
from tests.words import cautions, notes


def embedded(concept, task=None):
    return from_arrays(np.random.default_rng(0).normal(size=(len(concept), 4)), concept, task)


def read(values):
    return read_labels(as_column(values, "y"))


@pytest.mark.parametrize(
    "names", [[10, 9, -1], ["10", "9", "-1"], ["b", "C", "a"], [True, False, True]], ids=str
)
def test_classes_are_in_the_order_of_scikit_learn(names):
    labels, expected = read(names), LogisticRegression().fit(np.eye(3), names).classes_
    assert list(labels.names) == expected.astype(str).tolist()
    assert expected[labels.codes].tolist() == names


@pytest.mark.parametrize(
    "values",
    [
        [10, None, 9, 10],
        np.array([10, np.nan, 9, 10], dtype=np.float16),
        pd.Series([10, None, 9, 10], dtype="Int64"),
        pd.Series([10, pd.NA, 9.0, 10], dtype=object),
        pd.Categorical([10, None, 9, 10], categories=[10, 9, 3]),
        pd.DataFrame({"y": [10, None, 9, 10]}),
        torch.tensor([10, torch.nan, 9, 10], dtype=torch.bfloat16),
    ],
    ids=lambda values: f"{type(values).__name__} {getattr(values, 'dtype', '')}",
)
def test_numbers_read_alike_in_any_container(values):
    labels = read(values)
    assert (labels.names, labels.codes.tolist()) == (("9", "10"), [1, -1, 0, 1])


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", " ", "nan", "<NA>", "NaT"], ids=repr)
def test_a_missing_label_is_dropped_and_counted(gap):
    data = embedded(["cat", "cow", gap] * 2 + ["cat"])
    assert (data.nuisance.names, data.kept.tolist()) == (("cat", "cow"), [1, 1, 0, 1, 1, 0, 1])
    assert notes(data) == ["2 rows were dropped for having no value in 'concept'."]


def test_a_missing_task_label_drops_its_row_too():
    data = embedded([0, 1] * 30, pd.Series(["cat", "cow", None] * 20))
    assert (data.label.names, data.n_dropped) == (("cat", "cow"), 20)


def test_none_as_text_is_a_class_and_is_pointed_out():
    data = embedded(["None", "Mild"] * 2)
    assert data.nuisance.names == ("Mild", "None")
    assert "'None' counts as one value" in notes(data)[0]


def test_labels_cut_to_their_first_letter_are_pointed_out():
    assert "fillna" in notes(embedded(list("cdn") * 2))[0]
    assert notes(embedded(list("yn") * 3)) == []


def test_a_shuffled_index_is_a_caution():
    features, concept = pd.DataFrame(np.eye(6)), pd.Series([0, 1] * 3)
    assert cautions(from_arrays(features, concept)) == []
    assert "another order" in cautions(from_arrays(features, concept[::-1]))[0]


def test_rows_that_are_alike_only_by_their_labels_are_not_near_twins():
    random, speaker = np.random.default_rng(0), np.arange(600) // 10
    features = 9 * random.normal(size=(60, 8))[speaker] + random.normal(size=(600, 8))
    assert cautions(from_arrays(features, speaker % 6, speaker // 6)) == []
    assert "near twin" in cautions(from_arrays(features, speaker % 2))[0]


def test_the_record_pickles_whole():
    data = embedded([0, 1] * 30)
    again = pickle.loads(pickle.dumps(data))
    assert again.label is again.nuisance
    assert np.array_equal(again.test.features, data.test.features)


def test_spellings_of_one_label_are_one_class_but_codes_stay_as_typed():
    labels = read(["1", "1.0", "1.00", " north ", "north", "\xe9", "e\u0301", "01", "001"])
    assert labels.names == ("001", "01", "1", "north", "\xe9")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["a", "A", "b"], "'a' and 'A'.* letter case"),
        (["a", "x" * 201], "201 characters"),
        (["south", "south."], "punctuation.*as integers"),
        (np.eye(3), "argmax"),
        ([[0.2, 0.7], [0.6, 0.1]], "argmax"),
        ([("old", "man"), ("young", "woman")], "join them"),
        (pd.DataFrame({"age": [1, 2], "sex": ["f", "m"]}), "join them"),
        (np.array([[0, 0], [0, 1], [1, 1]]), "join them"),
        ([[1], [2, 3]], "holds lists"),
        (np.arange(MAX_CLASSES + 1), "2,001 classes; the limit is 2,000"),
        (np.arange(450), "looks like an identifier"),
        (np.linspace(0, 1, 50), "looks like a quantity"),
        (np.linspace(0, 1, 50).astype(str), "looks like a quantity"),
    ],
)
def test_labels_that_name_no_classes_are_refused_with_the_cause(values, message):
    with pytest.raises(InputError, match=message):
        embedded(values)


def test_ages_look_like_a_quantity_and_class_numbers_do_not():
    assert next(doubts_about(pd.Series(range(18, 59)).repeat(2)))["count"] == 41
    assert not list(doubts_about(pd.Series(range(MAX_CLASSES)).repeat(2)))
