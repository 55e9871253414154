import numpy as np
import pandas as pd
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from analysis._errors import InputError
from analysis._probing.intervals import fewest_independent
from tests.words import cautions, notes


def test_a_third_of_each_class_is_held_out_and_a_lone_row_trains(prepared, blobs):
    data = prepared(blobs([90, 2, 9, 1]))
    assert np.bincount(data.test.labels).tolist() == [30, 1, 3]
    assert np.bincount(data.train.labels).tolist() == [60, 1, 6, 1]


def test_the_split_shuffles_and_puts_each_row_on_one_side(prepared, blobs):
    data = prepared(blobs([30, 30]), features=np.arange(60)[:, None])
    train, test = data.train.features.ravel(), data.test.features.ravel()
    assert sorted([*train, *test]) == list(range(60))
    assert np.diff(test[:10]).max() > 1


def test_the_split_is_the_same_for_every_run_and_pair(prepared, blobs):
    first, second = (prepared(blobs([9, 9, 9]), pair=pair) for pair in (None, (2, 0)))
    assert np.array_equal(first.test.features, second.test.features)


def test_no_split_divides_a_group(prepared, blobs):
    group = np.arange(600) % 50
    data = prepared(blobs([300, 300]), group=group, task=np.r_[np.arange(590) % 2, 2:12])
    parts = data.test, data.train.take(data.for_structure), data.train.take(~data.for_structure)
    groups = [set(part.subjects) for part in parts]
    assert sum(map(len, groups)) == len(set.union(*groups)) == 50
    assert min(map(len, groups)) >= 10


def test_a_level_is_worth_its_groups_and_one_large_group_makes_it_worth_less(prepared, blobs):
    group = np.r_[np.arange(120) // 4, 100 + np.maximum(0, np.arange(120) - 90)]
    test = {f"test_{name}": array for name, array in blobs([9, 9], seed=1).items()}
    train = prepared(blobs([120, 120]), group=group, **test).train
    assert fewest_independent(train.grouped) == pytest.approx([30, 120**2 / (91**2 + 29)])


@pytest.mark.parametrize("width", [16, 200])
def test_near_twins_without_groups_draw_a_caution(prepared, width):
    random, group = np.random.default_rng(0), np.arange(1200) // 8
    noise, speakers = random.normal(size=(2, len(group), width))
    alone = {"features": noise, "concept": group % 2}
    twins = alone | {"features": speakers[group] + 0.3 * noise}
    assert "group=" in cautions(prepared(twins).data)[0]
    assert cautions(prepared(twins, group=group).data) == cautions(prepared(alone).data) == []


def test_a_given_test_set_is_used_whole(prepared, blobs):
    train, test = blobs([9, 9]), blobs([4, 5], gap=3)
    data = prepared(train, test_features=test["features"], test_concept=test["concept"])
    assert np.array_equal(data.train.features, train["features"])
    assert np.array_equal(data.test.features, test["features"])


def test_test_rows_that_copy_training_rows_are_never_scored(prepared, blobs):
    train, other = blobs([30, 30]), blobs([30, 30], seed=1)
    mixed = {f"test_{name}": np.concatenate([train[name], other[name]]) for name in train}
    assert np.array_equal(prepared(train, **mixed).test.features, other["features"])
    data = prepared(train, test_features=train["features"], test_concept=train["concept"])
    assert (len(data.test.labels), data.data.outside_test) == (20, False)
    assert "held out instead" in notes(data.data)[1]


def test_coarse_test_rows_that_are_the_training_rows_are_pointed_out(prepared, blobs):
    features, concept = blobs([30, 30]).values()
    same = {"features": features.round(), "concept": concept}
    (note,) = cautions(prepared(same, **{f"test_{name}": same[name] for name in same}).data)
    assert note.startswith("60 of the 60 test rows repeat")


@pytest.mark.parametrize("names", [[7, 10], ["no", "yes"], [10, 9, 100], ["10", "9", "100"]])
def test_a_scikit_learn_readout_gives_its_own_answers(prepared, blobs, names):
    arrays = blobs([60] * len(names), gap=2)
    labels = np.array(names)[arrays["concept"]]
    model = LogisticRegression().fit(arrays["features"], labels)
    data = prepared(arrays, concept=labels, weight=model.coef_, bias=model.intercept_)
    weight, bias = data.data.readout
    answers = np.array(data.concept.names)[(data.test.features @ weight.T + bias).argmax(axis=1)]
    assert answers.tolist() == model.predict(data.test.features).astype(str).tolist()


def test_test_rows_of_a_class_unseen_in_training_are_dropped_and_counted(prepared, blobs):
    data = prepared(blobs([3, 3]), test_features=np.eye(3, 4), test_concept=[1, 7, 0])
    assert np.array_equal(data.test.features, np.eye(3, 4)[[0, 2]])
    assert data.test.labels.tolist() == [1, 0]
    assert data.data.n_dropped == 1
    assert notes(data.data)[0].endswith(
        "dropped for having a label that no training row has ('7')."
    )


def test_no_row_has_a_copy_across_the_split(prepared, blobs):
    once = blobs([60, 60])
    data = prepared({name: np.concatenate([array] * 3) for name, array in once.items()})
    assert np.array_equal(data.test.features, prepared(once).test.features)
    assert notes(data.data) == ["240 rows were dropped for repeating another."]


def test_coarse_rows_that_meet_by_chance_are_all_kept(prepared, blobs):
    arrays = blobs([300, 300], width=2)
    assert prepared(arrays, features=arrays["features"].round()).data.n_dropped == 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: values.astype(np.float16),
        lambda values: pd.DataFrame(values).astype("Float32"),
        lambda values: torch.tensor(values).bfloat16().requires_grad_(),
        np.ndarray.tolist,
    ],
    ids=["float16", "frame", "bfloat16 tensor", "lists"],
)
def test_features_of_any_float_type_become_the_same_doubles(prepared, blobs, convert):
    arrays = blobs([6, 6])
    exact = 1024 * arrays["features"].round()  # squares of these overflow float16
    ours, theirs = (prepared(arrays, features=each) for each in (convert(exact), exact))
    assert ours.train.features.dtype == np.float64
    assert np.array_equal(ours.train.features, theirs.train.features)


def test_a_rare_level_is_erased_but_decides_nothing(prepared, blobs):
    data = prepared(blobs([60, 4, 60, 1]))
    assert (data.erased, data.scored) == ((0, 1, 2, 3), (0, 2))
    assert data.unscored == [1, 3]


def test_every_class_of_the_task_has_a_training_row(prepared, blobs):
    data = prepared(blobs([30, 30]), task=np.r_[np.arange(40) % 2, 2:22])
    assert (len(data.task.names), data.data.n_dropped) == (22, 0)


def test_a_missing_bias_is_zero_and_said_to_be(prepared, blobs):
    data = prepared(blobs([3, 3]), weight=np.eye(2, 4))
    assert data.data.readout[1].tolist() == [0, 0]
    assert "taken to be zero" in notes(data.data)[0]


def test_among_more_rows_than_classes_a_label_is_the_number_of_its_row(prepared, blobs):
    weight, arrays = np.arange(20.0).reshape(5, 4), blobs([2, 2, 2])
    data = prepared(arrays, concept=2 * arrays["concept"], weight=weight, bias=np.arange(5))
    assert np.array_equal(data.data.readout[0], weight[[0, 2, 4]])
    assert data.data.readout[1].tolist() == [0, 2, 4]
    assert "left out: 2 of 5" in notes(data.data)[0]


def test_a_class_that_only_test_rows_have_may_have_its_row(prepared, blobs):
    test = {"test_features": np.eye(3, 4), "test_concept": list("abc")}
    data = prepared(blobs([6]), concept=list("acdacd"), weight=np.eye(4), **test)
    assert np.array_equal(data.data.readout[0], np.eye(4)[[0, 2, 3]])


def test_two_swapped_rows_among_ten_are_refused(prepared, blobs):
    swapped = np.eye(10)[[0, 1, 2, 7, 4, 5, 6, 3, 8, 9]]
    with pytest.raises(InputError, match=r"answers '[37]' for rows of '[37]'"):
        prepared(blobs([30] * 10, width=10), weight=swapped)


def test_a_single_row_that_scores_the_first_class_is_refused(prepared, blobs):
    with pytest.raises(InputError, match="a single row must score the second"):
        prepared(blobs([60, 60]), weight=[[1, -1, 0, 0]])


def test_a_readout_of_other_features_is_refused(prepared, blobs):
    with pytest.raises(InputError, match="does not fit the features"):
        prepared(blobs([90] * 3, width=6), weight=np.eye(6)[3:])


def test_a_mediocre_readout_is_accepted(prepared, blobs):
    noisy = np.eye(6)[:3] + 3 * np.eye(6)[3:]
    assert np.array_equal(prepared(blobs([600] * 3, width=6), weight=noisy).data.readout[0], noisy)


@pytest.mark.parametrize("sizes", [[300, 300], [900, 20, 5], [3] * 1000], ids=len)
def test_a_readout_at_chance_is_accepted_where_nothing_does_better(prepared, blobs, sizes):
    weight = np.random.default_rng(1).standard_normal((len(sizes), 4))
    assert np.array_equal(prepared(blobs(sizes, gap=0), weight=weight).data.readout[0], weight)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"concept": [0, 0, 0, 1]}, "'1' has too few rows"),
        ({"test_features": np.ones((2, 4)), "test_concept": [1, 1]}, "No test row .* '0'"),
        ({"features": np.ones((4, 3))}, "same features"),
        ({"features": 1e200 * np.eye(4)}, "Rescale"),
        ({"features": np.where(np.eye(4), np.nan, 1)}, r"NaN, first at \(0, 0\)"),
        ({"features": csr_array(np.eye(4))}, "toarray"),
        ({"features": np.ones((4, 2, 3))}, "Pool or flatten"),
        ({"features": np.ones((4, 10_001))}, "10,001 columns"),
        ({"features": pd.DataFrame({"a": range(4), "id": list("abcd")})}, "Leave out 'id'"),
        ({"concept": [1, 1, 1, None]}, "one value only, '1'"),
        ({"task": list("abcd")}, "Under two classes of 'task' have held-out rows"),
        ({"group": [0, 0, 1, 1]}, "'0' has too few groups"),
        ({"margin": 0}, "margin= takes points"),
        ({"margin": np.nan}, "margin= takes points"),
        ({"score": 3}, "score= takes a function"),
        ({"min_score": 3}, "no score="),
        ({"score": len, "min_score": np.nan}, "a finite number"),
        ({"erasers": [PCA()]}, "takes a dict"),
        ({"erasers": {"LEACE": PCA()}}, "none of ours"),
        ({"erasers": {"mine": PCA}}, "must be an object"),
        ({"rank": -1}, "rank= takes a whole number"),
        ({"rank": 2.5}, "rank= takes a whole number"),
        ({"concept": [None] * 4}, "No row is left.*no value in 'concept'"),
        ({"pair": (0, "cat")}, "no class 'cat'. It has '0', '1'"),
        ({"pair": (1, " 1")}, "two different classes"),
        ({"pair": "01"}, "two different classes"),
        ({"bias": np.zeros(2)}, "'bias' but no 'weight'"),
        ({"test_features": np.eye(4)}, "'test_features' but no 'test_concept'"),
        ({"test_concept": [0, 1]}, "'test_concept' but no 'test_features'"),
        ({"test_features": np.eye(2, 3), "test_concept": [0, 1]}, r"needs \(rows, 4\)"),
        ({"test_features": np.eye(2, 4), "test_concept": ["0", "a"]}, "the other strings"),
        ({"weight": np.ones((4, 2))}, "Transpose"),
        ({"weight": np.ones((3, 4)), "concept": list("aabb")}, "the number of its row"),
        ({"weight": np.ones((3, 4)), "concept": [-1, -1, 0, 0]}, "the number of its row"),
        ({"weight": np.eye(2, 4), "bias": np.zeros(3)}, r"bias must have shape \(2,\)"),
    ],
)
def test_rows_that_cannot_be_audited_are_refused(prepared, blobs, arrays, message):
    with pytest.raises(InputError, match=message):
        prepared(blobs([2, 2]), **arrays)


def test_the_pair_keeps_its_order_and_overlooks_case_and_spaces(prepared, blobs):
    names = ["Ankle boot", "Bag", "Coat"] * 2
    assert prepared(blobs([6]), concept=names, pair=("coat", "ankleboot")).data.pair == (2, 0)
