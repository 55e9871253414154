import csv
import gzip
import io
import itertools

import numpy as np
import pandas as pd
import pytest

from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.files import delimited
from tests._inputs.files.frames import assert_same
from tests.words import notes

CLEAN = """\
dose,note,site,outcome
1.5,café,NA,yes
-20,"said ""no"" twice",EU,no
,,NA,no
1080.25,NA,EU,yes
"""
EXPECTED = pd.DataFrame(
    {
        "dose": [1.5, -20, None, 1080.25],
        "note": ["café", 'said "no" twice', None, "NA"],
        "site": ["NA", "EU", "NA", "EU"],
        "outcome": ["yes", "no", "no", "yes"],
    }
)
SYMBOLS = ",;\t|\"' \n\\#é"

SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "a space after each comma": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "blank rows": CLEAN.replace("yes\n", "yes\n\n,,,\n  \n"),
    "title": "Trial, May 2024\n\n" + CLEAN,
    "title padded by a spreadsheet": "Trial,,,\n,,,\n" + CLEAN,
    "title that names the roles": "The outcome by site\n" + CLEAN,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "a separator after each row": CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "NA among numbers": CLEAN.replace("\n,,", "\nNA,,"),
    "spaces round a level": CLEAN.replace("EU,no", " EU\xa0,no "),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_read_like_the_clean_one(read, form):
    table = read(SAVED_AS[form])
    assert_same(table.frame, EXPECTED)
    assert notes(table) == []


def test_a_gzipped_file_reads_like_the_clean_one(read):
    assert_same(read(gzip.compress(CLEAN.encode()), "data.CSV.GZ").frame, EXPECTED)


@pytest.mark.parametrize("name", ["d*.csv", "[d]ata.csv", 'it\'s "mine".txt'])
def test_a_file_name_is_taken_literally(read, name):
    read(CLEAN.replace("yes", "decoy"))
    assert_same(read(CLEAN, name).frame, EXPECTED)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_the_row_names_that_r_writes_are_an_index(read, separator):
    text = '"dose" "site" "outcome"\n"1" 1.5 "a" "yes"\n"2" NA "b" "no"\n"7" 3 "a" "no"\n'
    table = read(text.replace(" ", separator))
    expected = {"dose": [1.5, None, 3], "site": list("aba"), "outcome": ["yes", "no", "no"]}
    assert_same(table.frame, pd.DataFrame(expected))
    assert "saved index" in notes(table)[0]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_any_text_that_is_properly_quoted_comes_back(read, monkeypatch, delimiter):
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 100)
    random = np.random.default_rng(0)
    notes = [f"a{''.join(random.choice(list(SYMBOLS), 6))}z" for _ in range(300)]
    text = io.StringIO()
    rows = [("site", "note", "outcome"), *(("a", note, "b") for note in notes)]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    assert list(read(text.getvalue()).frame["note"]) == notes


def test_quotes_within_a_tsv_cell_do_not_end_it(read):
    text = 'note\tsite\toutcome\n"Urgent" case\ta\tyes\na 5" nail\tb\tno\n'
    assert list(read(text).frame["note"]) == ["Urgent case", 'a 5" nail']


@pytest.mark.parametrize("apart", [1, 2, 150])
@pytest.mark.parametrize("columns", list(itertools.product(range(3), repeat=2)), ids=str)
def test_two_lone_quotes_never_swallow_the_rows_between(read, columns, apart):
    rows = [["note", "site", "outcome"], *(["x", "a", "b"] for _ in range(300))]
    rows[120][columns[0]] = rows[120 + apart][columns[1]] = '"'
    with pytest.raises(InputError, match=r"Line 121 .* quote that is not closed"):
        read("\n".join(map(",".join, rows)))


@pytest.mark.parametrize("note", ['"urgent', '"urgent, call'])
@pytest.mark.parametrize("apart", [1, 2, 3])
@pytest.mark.parametrize("column", range(3))
def test_nor_do_stray_quotes_beside_words(read, column, apart, note):
    rows = [["note", "site", "outcome"], *(["x", "a", "b"] for _ in range(300))]
    rows[120][column], rows[120 + apart][column] = note, 'cut of 2"'
    with pytest.raises(InputError, match=r"Line 121 .* quote that is not closed"):
        read("\n".join(map(",".join, rows)))


def test_an_address_with_as_many_commas_as_a_row_is_still_one_cell(read):
    address = "Flat 2, High Street\nLeeds, England"
    assert read(f'site,note,outcome\na,"{address}",b\na,x,b').frame["note"][0] == address


def test_so_is_one_that_names_a_site_but_could_not_begin_a_row(read):
    address = "Flat 2, Main St\nHeadingley, Leeds, UK"
    table = read(f'age,site,outcome,note\n1,Leeds,b,x\n2,York,b,"{address}"').frame
    assert list(table["note"]) == ["x", address]


@pytest.mark.parametrize("row", ['"x,a,b', 'x,a,"b'])
@pytest.mark.parametrize("below", [0, 30_000])
def test_nor_does_one_that_is_never_closed(read, row, below):
    with pytest.raises(InputError, match=r"Line 4 .* quote that is not closed"):
        read("x,site,outcome\n1,a,b\n1,a,b\n" + row + "\n1,a,b" * below)


def test_lines_are_counted_as_an_editor_counts_them(read):
    with pytest.raises(InputError, match="'3 mg' on line 7"):
        read('Title\n\ndose,site,outcome\n1,"two\nlines",b\n\n3 mg,a,b\n')


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), r"'1,5' .*--decimal ','", {"decimal": ","}),
        (CLEAN.encode("cp1252"), r"caf\\xe9.*--encoding cp1252", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
        (CLEAN.replace(",", "~"), r"single column.*--delimiter", {"delimiter": "~"}),
    ],
    ids=["decimal comma", "cp1252", "utf-16", "odd separator"],
)
def test_the_option_that_a_message_names_settles_it(read, text, message, options):
    with pytest.raises(InputError, match=message):
        read(text)
    assert_same(read(text, **options).frame, EXPECTED)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"roles": ["result"]}, "It has 'dose', 'note', 'site', 'outcome'"),
        ("Trial,,,\n" + CLEAN, {"roles": ["a", "b"]}, "It has 'dose', 'note'"),
        (CLEAN, {"ignore": ["does"]}, "Did you mean 'dose'"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        (CLEAN, {"decimal": ";"}, "--decimal must be"),
        (CLEAN, {"delimiter": "tab"}, "--delimiter must be"),
        (CLEAN, {"name": "data.xls"}, "Save the table as CSV"),
        (gzip.compress(b"1,2"), {"name": "data.arff.gz"}, "ARFF format.*loadarff"),
        ("% Iris\n\n@RELATION iris\n@data\n1.00,1.00\n", {}, "ARFF format.*loadarff"),
        ('{"site": 1, "outcome": 2}\n' * 3, {"name": "data.txt"}, "JSON format.*read_json"),
        (b"PK\3\4\x14\0\x9e", {}, "an archive’s format"),
        ("1.00,1.00,yes\n2.50,1.00,no\n", {}, "no header.*'1.00'.*no column 'outcome'"),
        (CLEAN, {"name": "data.xlsx"}, "cannot be read as an Excel workbook"),
        (CLEAN, {"name": "data.parquet"}, "cannot be read as a Parquet table"),
        (gzip.compress(CLEAN.encode())[:-9], {"name": "data.csv.gz"}, "saved whole"),
        (CLEAN.replace("note", "dose"), {}, "2 columns are named 'dose'"),
        (CLEAN.replace("café", "a,b"), {}, "Line 2 .* more cells"),
        (CLEAN.replace("1080.25,NA", "1080,25,NA"), {}, "Line 5 .* more cells"),
        (CLEAN.replace("café,", ""), {}, "Line 2 .* fewer cells"),
        (CLEAN.splitlines()[0], {}, "no rows"),
        ("", {}, "is empty"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_unusable_input_is_explained(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused_before_its_end_is_read(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=r"limit (is|of) "):
        read(CLEAN + "1,x,EU,no\n" * 200 + "a,ragged,last,line,here\n")


def test_a_small_archive_of_a_huge_text_is_refused_before_a_row_is_parsed(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5_000)
    with pytest.raises(InputError, match="unpacked"):
        read(
            gzip.compress((CLEAN + "a,ragged,line,is,here\n" + CLEAN * 100).encode()), "data.csv.gz"
        )
