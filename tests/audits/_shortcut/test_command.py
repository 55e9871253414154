"""The command and its page. One real build serves, of a table whose names try to be markup."""

import csv
import html
import json
import pickle
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from analysis.cli import app
from tests.audits._shortcut.samples import few_trees, planted, quick_remedies

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs" / "audit-shortcut.md").read_text("utf-8")

LABEL, NUISANCE = "{{< var x >}} *y*", "#panic() <i>s</i>"
COLUMNS = ["=1+1 | @ref", "[a](b) `c` ~d~", "$x$ --<script>"]
CLASSES = ['"q" | </td>', "$\\frac$ // _u_"]
LEVELS = ["=A1 &amp;", "{{< meta t >}}"]
NAMES = [LABEL, NUISANCE, *CLASSES, *LEVELS]

RELEASED_KEYS = {
    "": "format version audit answer finding leans recommended cautions notes data leaks "
    "gain tuned validated_rows methods credit",
    "data": "label nuisance group classes levels cuts columns train_rows test_rows dropped_rows "
    "outside_test",
    "leaks": "p_value threshold rows shown tried columns",
    "methods": "ordinary weighted dropped feedback",
    "methods.dropped": "settings accuracy worst_group mean_group groups cross_validation",
    "methods.dropped.settings": "weighted max_features min_samples_leaf penalty",
}


def audit(*arguments):
    with few_trees(), quick_remedies():
        return CliRunner().invoke(app, ["audit-shortcut", *map(str, arguments)])


def visible_text(out):
    page = (out / "report.html").read_text("utf-8")
    body = re.sub(r"<(script|style).*?</\1>", "", page[page.index("<body") :], flags=re.DOTALL)
    return html.unescape(re.sub("<[^>]*>", "", body))


def squeezed(text):
    return "".join(text.split())


@pytest.fixture(scope="module")
def awkward_table():
    plain = planted(900)
    table = plain[["a", "b", "marker"]].set_axis(COLUMNS, axis=1)
    table[LABEL] = np.take(CLASSES, plain["outcome"])
    table[NUISANCE] = np.take(LEVELS, plain["site"] == "south")
    table.loc[0, LABEL] = ""
    emails = [f"{name}{n}@example.org" for n in range(450) for name in ("zelda", "Zelda")]
    table["email"] = np.where(plain["site"].eq("south") & plain["a"].gt(1), emails, "withheld")
    return table


@pytest.fixture(scope="module")
def out(awkward_table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    awkward_table.to_csv(path := folder / "first.csv", index=False)
    finished = audit(path, "--label", LABEL, "--nuisance", NUISANCE, "--out", folder / "out")
    assert finished.exit_code == 0, finished.output
    said = " ".join(re.sub(r"(?m)^ *[\d.]+ s .*", "", finished.output).split())
    assert re.search(r"See the report: .*\d notes", said)
    assert len(re.sub("|".join(map(re.escape, NAMES)), "name", said).split()) < 100
    return folder / "out"


@pytest.fixture(scope="module")
def results(out):
    return json.loads((out / "results.json").read_bytes())


def test_the_page_opens_with_the_verdict_and_one_step_and_names_its_input(out, results):
    text = squeezed(visible_text(out))
    assert squeezed("".join(results["answer"][:2])) in text.split("Accuracyineachgroup")[0]
    assert "·first.csv" in text


def test_released_files_and_keys_stay(out, results):
    figures = [f"figures/{x}.{y}" for x in ("leaks", "credit", "groups") for y in ("svg", "csv")]
    assert all((out / name).exists() for name in ["provenance.json", *figures])
    for path, keys in RELEASED_KEYS.items():
        entry = results
        for key in filter(None, path.split(".")):
            entry = entry[key]
        assert set(keys.split()) <= set(entry)


def test_the_manual_lists_every_key_and_every_method(results):
    pages = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*.md"))
    assert [key for key in [*results, *results["methods"]] if f"`{key}`" not in pages] == []


def test_the_folder_holds_the_remedied_model_and_no_row(out, results, awkward_table):
    answers = pickle.loads((out / "model.pickle").read_bytes()).predict(awkward_table)
    assert (answers == awkward_table[LABEL]).mean() > 0.75
    kinds = {path.suffix for path in out.iterdir() if path.is_file()}
    assert kinds <= {".html", ".pdf", ".json", ".pickle", ""}
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    for value in awkward_table[COLUMNS[0]].to_numpy()[:20]:
        assert value.tobytes() not in stored
        assert str(value).encode() not in stored


def test_the_page_says_how_to_take_each_other_remedy(out, results):
    others = set(results["methods"]) - {"ordinary", results["remedy"]}
    assert set(re.findall(r"--remedy ([a-z-]+)", visible_text(out))) >= others != set()


def test_no_rare_value_is_in_what_is_passed_on(out, results):
    assert "email" in results["data"]["columns"]
    for path in out.rglob("*.*"):
        pages = PdfReader(path).pages if path.suffix == ".pdf" else ()
        text = path.read_text("latin-1") + "".join(page.extract_text() for page in pages)
        assert not re.search(r"(?i)zelda\d+@", text), path.name


def test_names_stay_text_in_html_and_pdf(out):
    pdf = "".join(page.extract_text() for page in PdfReader(out / "report.pdf").pages)
    # In quotes, a name can only have come from the prose, and not from a figure in the PDF.
    for name in *map(repr, [LABEL, NUISANCE, COLUMNS[2]]), *CLASSES, *LEVELS, "--predictions":
        assert squeezed(name) in squeezed(visible_text(out))
        assert squeezed(name) in squeezed(pdf)


def test_names_stay_text_in_figures_and_their_data(out):
    for figure, names in ("leaks", [*COLUMNS, NUISANCE]), ("groups", [*CLASSES, *LEVELS, LABEL]):
        drawn = PdfReader(out / "figures" / f"{figure}.pdf").pages[0].extract_text()
        assert [name for name in names if squeezed(name) not in squeezed(drawn)] == []
    texts = (path.read_text("utf-8") for path in (out / "figures").glob("*.csv"))
    cells = {cell for text in texts for row in csv.reader(text.splitlines()) for cell in row}
    assert [cell for cell in cells if cell.startswith("=")] == []


def test_json_is_the_same_whatever_the_files_name_or_form(out, awkward_table, tmp_path):
    saved = awkward_table.iloc[:, ::-1].to_csv(sep="\t", index=False, lineterminator="\r\n")
    (path := tmp_path / "second [copy].tsv").write_bytes(f"\ufeffA title\r\n\r\n{saved}".encode())
    with chdir(tmp_path):
        finished = audit(path, "--label", LABEL, "--nuisance", NUISANCE, "--json")
    assert finished.stdout_bytes == (out / "results.json").read_bytes()
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture
def answered(tmp_path):
    """The arguments for a table with a model's answers, whose gap is between 20 and 60 points."""
    table = planted().assign(sex=[*"ffmm"] * 150)
    table["guess"] = 1 * (table["a"] + table["marker"] / 4 > 1.3)
    table.to_csv(tmp_path / "d.csv", index=False)
    flags = "--label outcome --nuisance site --predictions guess --json"
    return [tmp_path / "d.csv", *flags.split()]


def test_predictions_are_audited_and_the_columns_that_carry_the_nuisance_named(answered):
    found = json.loads(audit(*answered, "--nuisance", "sex").stdout)
    assert [each["nuisance"] for each in found["nuisances"]] == ["site", "sex", "site × sex"]
    assert (found["leans"], found["data"]["test_rows"], found["methods"]) == (True, 600, {})
    assert [x["column"] for x in found["leaks"]["columns"] if x["flagged"]] == ["marker"]


def test_fail_above_passes_and_fails_only_beyond_the_limits(answered):
    gap = json.loads(audit(*answered).stdout)["gap"]
    margins = gap["low"] - 0.1, gap["low"] + 0.1, gap["high"] - 0.1, gap["high"] + 0.1, "nan"
    assert [audit(*answered, "--fail-above", x).exit_code for x in margins] == [1, 3, 3, 0, 2]
    answered[answered.index("site")] = "sex"
    assert [audit(*answered, "--fail-above", x).exit_code for x in (0, 40)] == [3, 0]


@pytest.mark.parametrize("error", [ValueError("odd"), MemoryError(), EOFError(), RecursionError()])
def test_no_crash_exits_as_a_gap_would(answered, error):
    with patch("analysis.audits._shortcut.protocol.verdict", side_effect=error):
        finished = audit(*answered, "--fail-above", 5)
    assert (finished.exit_code, finished.stdout) == (2, "")
    assert "Error: " in finished.stderr


def test_json_needs_no_plotting_and_no_torch(answered):
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "altair", "rattler"]))
from analysis.cli import app
app(["audit-shortcut", *{list(map(str, answered))}], standalone_mode=False)
assert "torch" not in sys.modules"""
    printed = subprocess.check_output([sys.executable, "-c", program], stderr=subprocess.DEVNULL)
    assert json.loads(printed)["leans"]


def test_a_mistake_is_refused_by_its_flag_and_leaves_no_folder(answered, tmp_path):
    finished = audit(*answered[:-1], "--quantiles", 3, "--out", tmp_path / "o")
    assert finished.exit_code == 2
    assert "Error: --quantiles cuts numbers or dates" in finished.stderr
    assert not (tmp_path / "o").exists()


def test_the_manuals_first_line_names_a_file_and_its_columns():
    path, *flags = shlex.split(re.search(r"```sh\nstubborn audit-shortcut (.*)\n", MANUAL)[1])
    table = pd.read_csv(ROOT / path)
    assert (len(table), table[flags[1::2]].nunique().tolist()) == (103_540, [2, 2])


def test_the_hospital_is_leant_on_in_the_small_example():
    flags = "--label", "disease", "--nuisance", "hospital", "--json"
    found = json.loads(audit(ROOT / "examples" / "heart.csv", *flags).stdout)
    assert (found["leans"], found["leaks"]["columns"][0]["column"]) == (True, "ca")


def test_an_archive_is_audited_like_a_table(tmp_path):
    table = planted(300)
    arrays = {"labels": table["outcome"], "nuisance": table["site"].tolist()}
    np.savez(tmp_path / "d.npz", features=table[["a", "b", "marker"]], **arrays)
    found = json.loads(audit(tmp_path / "d.npz", "--json").stdout)
    assert found["leaks"]["columns"][0]["column"] == "feature 2"


def test_the_manuals_python_runs():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        with chdir(ROOT), quick_remedies():
            exec(code, names)
        assert names["audit"].leans
