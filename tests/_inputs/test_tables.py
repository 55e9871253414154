import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline

from analysis._errors import InputError
from analysis._inputs.dataset import Sample
from analysis._inputs.values import typed_column
from analysis.audits._shortcut.inputs import TypedColumns, encode, one_hot
from tests.audits._shortcut.samples import diagnose, planted, prepared
from tests.words import cautions, notes

TABLE = planted(120)
ROW = np.arange(120)


@pytest.mark.parametrize("in_index", [False, True])
def test_a_patient_stays_on_one_side(in_index):
    table = TABLE.assign(patient=ROW // 4)
    data = prepared(table.set_index("patient") if in_index else table, group="patient")
    assert set(data.train.table["patient"]).isdisjoint(data.test.table["patient"])
    assert data.columns == ["a", "b", "marker"]


def encoded_alone(table):
    rows, zeros = np.arange(len(table)), np.zeros(len(table), int)
    typed = pd.DataFrame({name: typed_column(column) for name, column in table.items()})
    return encode(Sample(zeros, zeros, rows, features=typed, table=table))


def test_copies_stay_on_one_side_and_are_counted():
    data = prepared(pd.concat([TABLE, TABLE[:50]]))
    assert set(data.train.table["a"]).isdisjoint(data.test.table["a"])
    assert notes(data)[0].startswith("50 rows repeat")


def test_copies_are_one_subject_in_a_test_set_too():
    data = prepared(pd.concat([TABLE, TABLE[:50]]), pd.concat([planted(90, seed=1)] * 2))
    assert [len(set(each.subjects)) for each in (data.train, data.test)] == [120, 90]


def test_copies_keep_patients_together_but_do_not_make_them_one():
    table = pd.concat([TABLE, TABLE]).assign(patient=np.arange(240) // 2)
    rows = prepared(table, group="patient").rows
    assert (len(set(rows.subjects)), len(set(rows.blocks))) == (120, 60)


@pytest.mark.parametrize("group", [None, "person"])
def test_neighbours_who_share_their_areas_features_are_not_one_subject(group):
    area = np.random.default_rng(0).integers(100, size=3000)
    table = planted(3000).assign(**TABLE[["a", "b", "marker"]].iloc[area].reset_index(drop=True))
    data = prepared(table.assign(person=range(3000)) if group else table, group=group)
    assert data.rows.independent
    assert set(data.train.table["a"]).isdisjoint(data.test.table["a"])


def test_floats_that_differ_in_their_last_bit_give_the_same_split_and_matrix():
    table = pd.concat([TABLE, TABLE[:30]]).assign(dose=np.resize(ROW / 10, 150))
    floats = table.select_dtypes(float)
    ways = np.random.default_rng(0).choice([-np.inf, np.inf], floats.shape)
    nudged = table.assign(**np.nextafter(floats, ways).mask(floats == 0, 0))
    first, second = prepared(table), prepared(nudged)
    assert np.array_equal(first.scored, second.scored)
    matrices = [encode(x.train) for x in (first, second)]
    np.testing.assert_allclose(*matrices, rtol=1e-14)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_tables_are_read(convert):
    pd.testing.assert_frame_equal(prepared(convert(TABLE)).test.table, prepared(TABLE).test.table)


def test_scores_are_never_a_feature():
    data = prepared(TABLE.assign(p=ROW / 120, guess=0), predictions="guess", scores="P")
    assert (data.columns, data.scores[60]) == (["a", "b", "marker"], 0.5)


def test_rows_of_a_few_categories_that_meet_by_chance_are_not_copies():
    data = prepared(planted(2000).round())
    assert (data.rows.independent, notes(data)) == (True, [])


def test_spaces_round_a_level_and_zeros_after_a_label_change_nothing():
    spellings = np.array([["0", "0.0", "0.00"], ["1", "1.0", "1.00"]])
    table = TABLE.assign(
        site=TABLE["site"].mask(ROW % 7 == 0, " " + TABLE["site"] + " "),
        outcome=spellings[TABLE["outcome"], ROW % 3],
    )
    pd.testing.assert_frame_equal(diagnose(table).groups, diagnose(TABLE).groups)
    assert len(prepared(table, text=["outcome"]).classes) == 6


def test_a_continuous_nuisance_is_cut_into_stated_quantiles():
    data = prepared(TABLE.assign(site=ROW + 1.0))
    assert data.nuisance.names == ("≤ 30", "> 30, ≤ 60", "> 60, ≤ 90", "> 90")
    assert np.bincount(data.nuisance.codes).tolist() == [30] * 4
    assert "taken for a quantity" in notes(data)[0]


@pytest.mark.parametrize(
    ("values", "first_cut"),
    [
        (np.minimum(ROW, 25), "24"),
        (pd.date_range("2024-01-01", periods=120, tz="UTC"), "2024-01-30"),
    ],
)
def test_piled_numbers_and_dates_are_cut_too(values, first_cut):
    assert prepared(TABLE.assign(site=values)).nuisance.cuts[0] == first_cut


@pytest.mark.parametrize("values", [20 + ROW % 41, ROW / 7, pd.date_range("2024", periods=120)])
def test_a_label_that_is_a_quantity_is_refused(values):
    with pytest.raises(InputError, match=r"looks like a quantity.*text='outcome'"):
        prepared(TABLE.assign(outcome=values))


def test_many_classes_numbered_from_zero_are_audited_with_a_caution():
    [caution] = cautions(prepared(planted(600).assign(outcome=np.arange(600) % 30)))
    assert "looks like a quantity" in caution


def visits(**columns):
    """Sixty patients of five nearly equal rows, whose sites have nothing to do with them."""
    table = planted(60, shift=0, agreement=0.5).iloc[np.arange(300) // 5].assign(**columns)
    table[["a", "b", "marker"]] += np.random.default_rng(0).normal(0, 0.02, (300, 3))
    return table


@pytest.mark.parametrize(
    ("table", "options", "advice"),
    [
        (visits(patient=np.arange(300) // 5), {}, "group='patient'"),
        (visits(who=[f"P{n // 5}" for n in range(300)]), {"ignore": "who"}, "group='who'"),
        (visits(), {}, "near twin"),
    ],
)
def test_rows_that_belong_together_draw_a_caution(table, options, advice):
    audit = diagnose(table, **options)
    assert advice in audit.cautions[0]
    assert "group=" in audit.cautions[0]


def test_ordinary_columns_draw_no_remark():
    rng = np.random.default_rng(0)
    audit = diagnose(
        planted().assign(age=rng.integers(20, 60, 600), paid=rng.permutation(600) * 99)
    )
    assert (audit.notes, audit.cautions) == ([], [])


@pytest.mark.parametrize(
    ("column", "remark"),
    [
        ({"n": np.random.default_rng(0).permutation(120) + 1000}, "Looks like a row id: 'n'"),
        ({"kind": ["a", "b"] * 60}, "Read as categories: 'kind'"),
        ({"kind": ["a", "A"] * 60}, "differ only in letter case"),
        ({"dose": [*map(str, range(118)), "?", "?"]}, "typed as text"),
        ({"dose": [np.nan, 1, 2] * 40}, "missing values in 'dose'"),
        ({"site": ["NA", "EU", "EU"] * 40}, "'NA' counts as one value of 'site'"),
        ({"site": [None, "a", "b"] * 40}, "40 rows were dropped"),
    ],
)
def test_doubtful_columns_are_pointed_out(column, remark):
    assert remark in " ".join(diagnose(TABLE.assign(**column)).notes)


DAYS = [datetime.date(1970, 1, 1 + n) for n in range(3)]


@pytest.mark.parametrize(
    "values",
    [
        pd.array([0, 1, 2], "Int8"),
        pd.array([0, 1, 2], "float32[pyarrow]"),
        np.array([0, 1, 2], object),
        np.array([0, 1, 2], np.float16),
        [Decimal(n) for n in range(3)],
        DAYS,
        pd.to_datetime(DAYS, utc=True),
        pd.period_range("1970-01-01", periods=3),
        pd.to_timedelta([0, 1, 2], "s"),
    ],
)
def test_numbers_and_dates_of_any_dtype_are_one_feature(values):
    table = pd.DataFrame({7: values})
    assert encoded_alone(table).to_numpy().tolist() == [[0], [1], [2]]


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_a_gap_does_not_turn_truth_values_into_text(dtype):
    data = prepared(TABLE.assign(a=pd.Series([True, False, None] * 40, dtype=dtype)))
    np.testing.assert_array_equal(data.test.features["a"], np.tile([1, 0, np.nan], 40)[data.scored])


def test_text_becomes_indicators_and_useless_columns_go():
    table = pd.DataFrame({"town": ["NA", " NA", None, None, "once"], "name": list("abcde"), "k": 1})
    table = table.iloc[[0, 1, 2, 3] * 5 + [4]]
    encoded = encoded_alone(table)
    assert set(encoded.columns) == {"town"}
    assert encoded.to_numpy().argmax(axis=1).tolist() == [2, 2, 0, 0] * 5 + [1]
    steps = make_pipeline(TypedColumns(), one_hot()).fit(table)
    assert steps.transform(table.assign(town="new")[:1]).tolist() == [[0, 1, 0]]


def test_numbers_keep_the_precision_that_they_need():
    seconds = pd.DataFrame({"seconds": 1_700_000_000 + np.arange(9)})
    np.testing.assert_array_equal(encoded_alone(seconds), seconds)
    assert encoded_alone(TABLE[["a"]].astype("f4")).to_numpy().dtype == np.float32


def with_sex(*spellings):
    return TABLE.assign(sex=np.resize(spellings, 120))


@pytest.mark.parametrize(
    ("table", "test", "options", "message"),
    [
        (TABLE[:10], None, {}, "too thin"),
        (TABLE.assign(outcome=1), None, {}, "one value only"),
        (TABLE.assign(site="x"), None, {}, "one value only"),
        (TABLE.assign(site=ROW.astype(str)), None, {}, "120 levels; the limit is 100"),
        (TABLE.assign(site=["n", "N"] * 60), None, {}, "'n' and 'N'.*text='site'"),
        (TABLE.assign(v=[[1]] * 120), None, {}, "'v' holds lists.*ignore='v'"),
        (TABLE.rename(columns={"b": "a"}), None, {}, "2 columns are named 'a'"),
        (TABLE.to_numpy(), None, {}, "as a pandas DataFrame"),
        (TABLE, None, {"ignore": ["market"]}, "Did you mean 'marker'"),
        (TABLE, None, {"ignore": ["a", "b", "marker"]}, "left to learn from"),
        (TABLE, None, {"group": "Site"}, "label=, nuisance=.* must be different"),
        (TABLE, None, {"scores": "a"}, "Name them with predictions="),
        (TABLE, None, {"quantiles": 3}, "quantiles= cuts numbers"),
        (TABLE, TABLE.drop(columns="b"), {}, "test set has no column 'b'"),
        (TABLE, TABLE.assign(outcome=ROW % 3), {}, "label '2', but the training set has only"),
        (*[TABLE.assign(p=ROW)] * 2, {"group": "p"}, "both have rows whose 'p'"),
        (with_sex("Male", "Female"), with_sex("male", "Female"), {}, "'sex'.*'male'.*'Male'"),
        (with_sex("Male", "Female"), with_sex("Male.", "Female"), {}, "'Male.'.*'Male'"),
        (TABLE.assign(outcome=["a", "b"] * 60), TABLE.assign(outcome="a."), {}, "'a' and 'a.'"),
    ],
)
def test_data_that_cannot_be_audited_are_refused(table, test, options, message):
    with pytest.raises(InputError, match=message):
        prepared(table, test, **options)
