import datetime
import decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.checking import from_table
from analysis._inputs.files.tables import from_files, read_table
from analysis._inputs.values import as_numbers
from tests._inputs.files.frames import assert_same
from tests.words import notes

TABLE = pd.DataFrame(
    {
        "dose": [1.5, None, -3.25, 4],
        "seen": pd.to_datetime(["2024-05-06", "2023-12-31", None, "2024-01-01"]),
        "site": ["north", "south", "north", None],
        "outcome": [0, 1, 1, 0],
    }
)
SHUFFLED = TABLE.set_axis([7, 2, 9, 2])


def to_parts(frame, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    frame[:2].to_parquet(path / "part-0.parquet")
    frame[2:].to_parquet(path / "part-1.parquet")


WRITERS = {
    "data.csv": pd.DataFrame.to_csv,
    "data.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t"),
    "d[1].PARQUET": pd.DataFrame.to_parquet,
    "data.feather": pd.DataFrame.to_feather,
    "data.xlsx": pd.DataFrame.to_excel,
    "parts": to_parts,
}
TYPED = ["d[1].PARQUET", "data.feather", "parts"]


@pytest.fixture
def through(tmp_path):
    def through(frame, name, **options):
        WRITERS[name](frame, tmp_path / name)
        return read_table(tmp_path / name, **options)

    return through


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_table_without_its_saved_index(through, name):
    table = through(SHUFFLED, name)
    assert_same(table.frame, TABLE)
    assert "saved index" in notes(table)[0]


@pytest.mark.parametrize("name", TYPED)
@pytest.mark.parametrize("heading", ["Unnamed: 0", "__index_level_0__", "index"])
def test_an_index_that_became_a_column_is_left_out_too(through, name, heading):
    assert_same(through(TABLE.assign(**{heading: [3, 1, 0, 2]}), name).frame, TABLE)


def test_a_measurement_called_index_stays(through):
    assert "index" in through(TABLE.assign(index=[0.5, 1, 2, 3]), "data.csv").frame


@pytest.mark.parametrize("name", TYPED)
def test_a_named_index_is_kept_only_when_asked_for(through, tmp_path, name):
    assert_same(through(SHUFFLED.rename_axis("patient"), name).frame, TABLE)
    table = read_table(tmp_path / name, roles=["Patient"])
    assert (list(table.frame["patient"]), notes(table)) == ([7, 2, 9, 2], [])


@pytest.mark.parametrize("name", [*TYPED, "data.xlsx"])
def test_declared_text_stays_text(through, name):
    codes = ["001", "01", "1", "1"]
    assert list(through(TABLE.assign(code=codes), name).frame["code"]) == codes


def test_other_declared_types_become_plain_ones(tmp_path):
    noon = datetime.datetime(2024, 5, 6, 12)
    columns = {
        "price": ([decimal.Decimal("1.50"), None], [1.5, None]),
        "day": ([noon.date(), None], [pd.Timestamp(noon.date()), None]),
        "moment": (pa.array([noon, None], pa.timestamp("us", "Asia/Tokyo")), [noon, None]),
        "wait": ([datetime.timedelta(minutes=1), None], [60, None]),
        "count": ([1, None], [1, None]),
        "ward": (pa.array(["7", None]).dictionary_encode(), ["7", None]),
        "smoker": ([True, None], [True, None]),
    }
    pq.write_table(pa.table({name: pair[0] for name, pair in columns.items()}), tmp_path / "t.pq")
    frame = read_table(tmp_path / "t.pq").frame
    found = frame.astype(object).where(frame.notna(), None).to_dict("list")
    assert found == {name: pair[1] for name, pair in columns.items()}


def test_pandas_own_types_become_plain_ones(through):
    stored = TABLE.convert_dtypes().astype({"site": "category"})
    assert_same(through(stored, "data.feather").frame, TABLE)


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}], ids=str)
def test_a_column_of_lists_is_explained_and_can_be_ignored(through, tmp_path, cell):
    assert len(through(TABLE.assign(v=[cell] * 4), "data.feather", ignore=["v"]).frame) == 4
    with pytest.raises(InputError, match=r"'v'.*lists.*--ignore"):
        from_files(tmp_path / "data.feather", label="outcome", nuisances=["site"])


def test_a_partitioned_folder_gives_back_the_partitioning_column(tmp_path):
    TABLE[:3].to_parquet(tmp_path / "parts", partition_cols=["site"], index=False)
    frame = read_table(tmp_path / "parts").frame
    assert list(frame["site"]) == ["north", "north", "south"]


@pytest.mark.parametrize("sites", [["001", "01", "1", "1"], ["7", "8", "9", "9"], [7, 8, 9, 9]])
@pytest.mark.parametrize("options", [{}, {"text": ["site"]}])
def test_the_names_of_folders_keep_their_type_and_their_zeros(tmp_path, sites, options):
    TABLE.assign(site=sites).to_parquet(tmp_path / "lr=0.1", partition_cols=["site"], index=False)
    frame = read_table(tmp_path / "lr=0.1", **options).frame
    assert list(frame["site"]) == (list(map(str, sites)) if options else sites)
    assert set(frame) == set(TABLE)


@pytest.mark.parametrize(
    "values",
    [["a/b", "a=b", "é x", None], [0.5, 1.5, 1.5, 2], pd.array([False, False, True, True])],
    ids=str,
)
def test_any_column_comes_back_from_the_names_of_folders(tmp_path, values):
    table = pd.DataFrame({"row": range(4), "my site": values})
    table.to_parquet(tmp_path, partition_cols=["my site"])
    assert_same(read_table(tmp_path).frame.sort_values("row", ignore_index=True), table)


@pytest.mark.parametrize("write", [TABLE.to_parquet, TABLE.to_feather], ids=["parquet", "feather"])
@pytest.mark.parametrize("name", ["data.parquet.gzip", "part-0"])
def test_parquet_and_feather_are_known_under_any_name(tmp_path, write, name):
    write(tmp_path / name)
    assert_same(read_table(tmp_path / name).frame, TABLE)


def test_folders_whose_key_is_also_in_their_files_give_one_column(tmp_path):
    pl.from_pandas(TABLE).write_parquet(tmp_path / "parts", partition_by="outcome")
    assert list(read_table(tmp_path / "parts").frame["outcome"]) == [0, 0, 1, 1]


@pytest.mark.parametrize("name", ["data.parquet", "data.feather"])
def test_the_folders_above_a_file_add_no_columns(tmp_path, name):
    (folder := tmp_path / "lr=0.1" / "fold=3").mkdir(parents=True)
    (TABLE.to_parquet if "parquet" in name else TABLE.to_feather)(folder / name)
    assert_same(read_table(folder / name).frame, TABLE)


@pytest.mark.parametrize("name", TYPED)
def test_a_category_of_numbers_stays_a_category(through, name):
    frame = through(TABLE.assign(site=pd.Categorical([30, 7, None, 7])), name).frame
    assert list(frame["site"].fillna("")) == ["30", "7", "", "7"]


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), "dictionary"])
@pytest.mark.parametrize("options", [{}, {"text": ["id"]}])
def test_long_identifiers_keep_every_digit_beside_a_gap(tmp_path, kind, options):
    ids = [2**60, 2**60 + 1, None]
    column = pa.array(ids).dictionary_encode() if kind == "dictionary" else pa.array(ids, kind)
    pq.write_table(pa.table({"id": column}), tmp_path / "t.pq")
    found = read_table(tmp_path / "t.pq", **options).frame["id"].dropna()
    assert list(map(int, found)) == ids[:2]
    assert isinstance(found[0], str) == (kind == "dictionary" or bool(options))


@pytest.mark.parametrize("name", ["data.csv", *TYPED])
def test_and_so_do_negative_ones_in_an_index(through, name):
    ids = pd.Index([-(2**60), 1 - 2**60, None, 5], "Int64", name="id")
    frame = through(TABLE.set_axis(ids), name, roles=["id"], categories=["id"]).frame
    assert list(map(int, frame["id"].dropna())) == list(ids.dropna())


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_text_and_categories_that_polars_saved_are_text(tmp_path, write):
    codes = pl.Series(["1", "01"])
    write(pl.DataFrame({"a": codes, "b": codes.cast(pl.Categorical)}), tmp_path / "data")
    assert read_table(tmp_path / "data").frame.to_numpy().tolist() == [["1", "1"], ["01", "01"]]


def test_periods_are_dates(through):
    months = TABLE["seen"].dt.to_period("M")
    frame = through(TABLE.assign(month=months), "data.feather").frame
    assert frame["month"][1] == pd.Timestamp("2023-12-01")


def test_a_test_set_in_text_may_spell_out_what_were_truth_values(through):
    table = TABLE.assign(smoker=[True, False, False, True])
    frame = through(table, "data.csv", like=through(table, "data.feather")).frame
    assert as_numbers(frame["smoker"]).tolist() == [1, 0, 0, 1]


def test_merged_cells_fill_the_rows_that_they_span(tmp_path):
    table = TABLE.assign(site=["a", "a", "a", "b"], ward=["x", "x", "y", "y"], bed=range(4))
    table.set_index(["site", "ward", "bed"]).to_excel(tmp_path / "data.xlsx")
    assert_same(read_table(tmp_path / "data.xlsx").frame, table, check_like=True)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_visible_sheet_comes_before_a_hidden_one(tmp_path, state):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as writer:
        TABLE[:2].assign(old=1).to_excel(writer, sheet_name="Old", index=False)
        TABLE.to_excel(writer, sheet_name="New", index=False)
        writer.sheets["Old"].sheet_state = state
    for roles in [], ["site", "outcome"]:
        assert_same(read_table(tmp_path / "data.xlsx", roles=roles).frame, TABLE)
    assert len(read_table(tmp_path / "data.xlsx", roles=["old"]).frame) == 2


def test_a_column_that_only_a_later_part_has_is_kept(tmp_path):
    TABLE[["outcome"]].to_parquet(tmp_path / "0.parquet")
    TABLE.to_parquet(tmp_path / "1.parquet")
    assert read_table(tmp_path).frame["dose"].count() == 3


def test_an_empty_folder_is_explained(tmp_path):
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_every_format_has_the_same_limits(through, monkeypatch, name, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=r"limit (is|of) 3"):
        through(TABLE, name)


@pytest.mark.parametrize("mark", ".,")
def test_a_workbook_is_read_from_the_sheet_with_the_named_columns(tmp_path, mark):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About", "this file"])
    sheet = workbook.create_sheet("Results")
    for row in ["Trial"], [], [None, "outcome", "dose"], [None, "yes", 1.5], [None, "no"]:
        sheet.append(row)
    sheet.append([None, "no", f"2{mark}5"])  # a number stored as text
    workbook.save(tmp_path / "data.xlsx")
    table = read_table(tmp_path / "data.xlsx", roles=["outcome"], decimal=mark)
    expected = pd.DataFrame({"outcome": ["yes", "no", "no"], "dose": [1.5, None, 2.5]})
    assert_same(table.frame, expected)
    assert notes(table) == ["Of the workbook's sheets, only 'Results' was read."]


@pytest.mark.parametrize("name", ["data.npz", "data.safetensors"])
def test_a_file_of_arrays_gives_its_features_and_only_the_arrays_asked_for(tmp_path, name):
    seconds = np.array([[1_700_000_001, 5], [1_700_000_002, 6]])
    arrays = {"features": seconds, "labels": np.array([[0], [1]]), "row": np.array([4, 5])}
    np.savez(tmp_path / "data.npz", **arrays)
    safetensors.numpy.save_file(arrays, tmp_path / "data.safetensors")
    assert read_table(tmp_path / name, roles=["Labels"]).frame.to_dict("list") == {
        "feature 0": [1_700_000_001, 1_700_000_002],
        "feature 1": [5, 6],
        "labels": [0, 1],
    }


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"features": np.zeros(2)}, r"shape \(2,\), but needs \(rows, width\)"),
        ({"features": [["a"], ["b"]]}, "array of real numbers"),
        ({"features": [[0, 0], [0, np.inf]]}, "'feature 1' .* 'inf' at position 1"),
        ({"labels": [0, 1, 1]}, "has 3 values, but there are 2 rows"),
        ({"labels": np.rec.fromarrays([[0, 1], [1, 1]])}, "join them"),
        ({"labels": np.eye(2)}, r"shape is \(2, 2\).*argmax"),
    ],
)
def test_unusable_arrays_are_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **{"features": np.eye(2), "labels": [0, 1]} | arrays)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "data.npz", roles=["labels"])


@pytest.mark.parametrize("sign", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("given", [".", "table", "table/data", "table/data/outcome=1"])
def test_a_folder_that_keeps_deleted_rows_is_refused(tmp_path, sign, given):
    (log := tmp_path / "table" / sign).parent.mkdir(parents=True)
    log.touch()
    TABLE.to_parquet(tmp_path / "table/data", partition_cols=["outcome"])
    with pytest.raises(InputError, match=r"(Delta Lake|Hudi|Iceberg) format.*deleted"):
        read_table(tmp_path / given)


@pytest.mark.parametrize("given", ["part.parquet", "."])
def test_the_far_dates_that_spark_writes_are_kept(tmp_path, given):
    dates = [datetime.datetime(*day) for day in [(9999, 12, 31), (1, 1, 1), (2024, 5, 6, 7, 8)]]
    table = pa.table({"until": [*dates, None]})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, tmp_path / "part.parquet", **options)
    days = [(each - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1) for each in dates]
    found = as_numbers(read_table(tmp_path / given).frame["until"])
    np.testing.assert_allclose(found, [*days, np.nan], rtol=1e-14)


RANDOM_BYTES = [np.random.default_rng(seed).bytes(16) for seed in range(300)]
IDENTIFIERS = {
    "counted bytes": pa.array([n.to_bytes(4) for n in range(300)]),
    "random bytes": pa.array(RANDOM_BYTES, pa.binary(16)),
    "uuid": pa.array(RANDOM_BYTES, pa.uuid()),
    "decimal": pa.array([decimal.Decimal(10**37 + n) for n in range(300)], pa.decimal128(38, 0)),
    "negative": pa.array([decimal.Decimal(-(2**53) - n) for n in range(300)], pa.decimal128(20, 0)),
}


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_every_identifier_stays_a_subject_of_its_own(tmp_path, kind):
    who, row = np.arange(900) // 3, np.arange(900)
    ids = IDENTIFIERS[kind].take(pa.array(who, mask=row == 899))
    table = pa.table({"id": ids, "x": row, "site": row // 2 % 2, "outcome": row % 2})
    pq.write_table(table, tmp_path / "t.parquet")
    roles = {"label": "outcome", "nuisances": ["site"], "group": "id"}
    for data in from_files(tmp_path / "t.parquet", **roles), from_table(table, **roles):
        assert data.rows.subjects.tolist() == who[:-1].tolist()


def test_a_small_workbook_of_a_huge_sheet_is_refused(through, tmp_path, monkeypatch):
    through(TABLE, "data.xlsx")
    monkeypatch.setattr(limits, "MAX_BYTES", (tmp_path / "data.xlsx").stat().st_size)
    with pytest.raises(InputError, match="unpacked"):
        read_table(tmp_path / "data.xlsx")
