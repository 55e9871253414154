"""`stubborn audit-concept`, on the example in its manual."""

import contextlib
import json
import re
import shlex
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from analysis._inputs.embeddings import from_file
from analysis.audits._concept.api import audit_concept
from analysis.cli import app
from analysis.erasers import load_eraser
from tests.words import notes

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "audit-concept.md").read_text("utf-8")

pytestmark = pytest.mark.usefixtures("quick")


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("example")):
        exec(example("python"), {})
        run = CliRunner().invoke(app, [*shlex.split(example("sh"))[1:], "--take", "Transport-2"])
        assert run.exit_code == 0, run.output
        return Path("_audit-concept").resolve()


@pytest.fixture
def command(tmp_path, monkeypatch):
    def run(flags, **arrays):
        np.savez("mine.npz", **arrays)
        return CliRunner().invoke(app, ["audit-concept", "mine.npz", *flags.split()])

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture(scope="module")
def results(folder):
    return json.loads((folder / "results.json").read_bytes())


def test_the_manual_shows_what_its_example_prints(results):
    def wording(text):
        return re.sub(r"[\d\s.]+", " ", text).strip()

    assert wording(example("text")).startswith(wording(" ".join(results["answer"][:3])))


def test_the_pdf_is_short_and_opens_with_the_answer(folder, results):
    def letters(text):
        return re.sub(r"\W", "", text)

    pages = PdfReader(folder / "report.pdf").pages
    opening = letters(pages[0].extract_text().partition("Variance kept (%)")[0])
    assert len(pages) <= 4
    assert letters("".join(results["answer"][:3])) in opening


def test_the_manual_names_every_key_of_the_results(results):
    def keys(node):
        if isinstance(node, dict):
            return set(node).union(*map(keys, node.values()))
        return set().union(*map(keys, node)) if isinstance(node, list) else set()

    named = re.findall(r"`(\w+)`", MANUAL + (DOCS / "outputs.md").read_text("utf-8"))
    assert keys(results) - set(named) == set()


def test_the_main_figure_shows_the_recorded_erasers(folder, results):
    drawn = pd.read_csv(folder / "figures/erasers.csv")
    assert list(drawn["name"]) == [each["name"] for each in results["erasers"]]
    for column in ("concept", "task", "variance"):
        recorded = [each[column] for each in results["erasers"]]
        assert list(drawn[column]) == pytest.approx(recorded, abs=1e-3)


def test_the_page_alone_holds_the_recommended_eraser(folder, results):
    page = (folder / "report.html").read_text("utf-8")
    (address,) = re.findall(r"""download="recommended.npz" href='([^']*)'""", page)
    with urlopen(address) as link:  # a data: address, which reaches no host
        content = link.read()
    assert content == (folder / "recommended.npz").read_bytes()
    eraser = load_eraser(folder / "recommended.npz")
    assert type(eraser).__name__.lower().startswith(results["recommended"]["eraser"])


def test_a_taken_eraser_is_saved_under_its_name(folder):
    assert load_eraser(folder / "transport-2.npz").rank == 2


def test_a_pair_is_merged_within_its_limit(command, blobs):
    features, labels = blobs([300] * 4, gap=6).values()
    run = command("--pair 0 1 --json", features=features, labels=labels, weight=3 * np.eye(4))
    results = json.loads(run.stdout)
    assert results["recommended"]["eraser"] == "merging"
    assert results["recommended"]["readout"] > 97
    assert "not trained on these rows" in results["cautions"][0]


def test_the_command_prints_what_the_function_returns_and_writes_nothing(command, blobs):
    features, sex = blobs([60, 60], gap=9).values()
    job = np.array(["nurse", "pilot", "nan"])[np.arange(120) % 3]
    arrays = {"sex": sex, "job": job, "home": np.arange(120) // 2}
    flags = "--concept sex --task JOB --group home --rank 1 --margin 30 --json"
    run = command(flags, features=features, **arrays)
    sex, job, home = (pd.Series(values, name=name) for name, values in arrays.items())
    audit = audit_concept(features, sex, job, group=home, rank=1, margin=30)
    assert (audit.take("transport-1").rank, audit.to_dict()["data"]["group"]) == (1, "home")
    printed = json.loads(run.stdout)
    assert all(printed[key] == audit.to_dict()[key] for key in ("erasers", "data", "margin"))
    assert audit.to_dict()["data"]["dropped_rows"] == 40
    assert [path.name for path in Path().iterdir()] == ["mine.npz"]


def test_a_readout_of_the_labels_is_not_taken_for_one_of_another_concept(tmp_path):
    rows = np.arange(40)
    arrays = {"features": np.c_[rows % 2, rows / 40], "labels": rows % 2, "sex": rows // 20}
    np.savez(tmp_path / "mine.npz", **arrays, weight=[[1.0, 0]], bias=[-0.5])
    alone, beside = (from_file(tmp_path / "mine.npz", "sex", task) for task in (None, "labels"))
    assert alone.readout is None
    assert notes(alone)[0].endswith("not used: 'labels', 'weight', 'bias'.")
    assert (beside.readout[0].shape, notes(beside)) == ((2, 2), [])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--pair -1 dog", "'labels' has no class 'dog'. It has '-1', '1'."),
        ("", "--concept ARRAY or --pair A B. mine.npz has 'features', 'labels'."),
        ("--concept sex", "mine.npz has no array 'sex'. It has 'features', 'labels'."),
        ("--concept labels --take leace --json", "Give one of them."),
        ("--concept labels --take lease", "No eraser is called 'lease'. Try leace or transport-8."),
        ("--concept labels --margin 0", "between 0 and 100."),
        ("--task labels", "Name different arrays with --concept and --task."),
    ],
)
def test_bad_flags_end_in_one_message_and_leave_no_folder(command, flags, message):
    run = command(flags, features=np.eye(4), labels=[-1, -1, 1, 1])
    assert run.exit_code == 2
    assert run.output.startswith("Error: ")
    assert run.output.endswith(f"{message}\n")
    assert not Path("_audit-concept").exists()
