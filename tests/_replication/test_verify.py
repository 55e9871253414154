"""Builds that are tampered with: a small made-up one, and a copy of the published results."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from analysis._document.claims import Finding, Number, Statement
from analysis._document.json_files import quantities_json, to_json
from analysis._document.output import write_files
from analysis._document.quantities import percent, setting, statement
from analysis._errors import InputError
from analysis._paths import PUBLISHED
from analysis._replication.study import FinishedStudy
from analysis._replication.verify import verify
from analysis._replication.watch.study import WATCH
from analysis.cli import app

STUDIES = {
    "surgery": {
        "accuracy": percent([88.95, 89, 89.05]),
        "drop": percent([1.55, 1.6, 1.65]),
        "falls": statement([True, True, False]),
        "epochs": setting(30),
    },
    "forest": {"gain": percent([1, 2, 3]), "neural-baseline": percent([94])},
}
CLAIMS = [
    Number("accuracy", "", "", published=87.7, tolerance=1, headline=True),
    Number("drop", "", "", published=1, tolerance=2, source="repository"),  # which is narrowed
    Statement("falls", "", ""),
    Finding("gain", "", ""),
]


@pytest.fixture
def build(tmp_path):
    results = STUDIES["surgery"] | STUDIES["forest"]
    finished = FinishedStudy(replace(WATCH, claims=CLAIMS), None, results)
    header = {"version": "9.0.0", "profile": "full"}
    studies = {name: quantities_json(quantities) for name, quantities in STUDIES.items()}
    files = {
        "results.json": to_json({**header, "studies": studies}),
        "claims.json": to_json({**header, "claims": finished.claims(draft=False)}),
    }
    for folder in ("published", "build"):
        write_files(tmp_path / folder, files)
    return tmp_path / "build"


@pytest.fixture
def real(tmp_path):
    for name in ("results.json", "claims.json"):
        shutil.copy(PUBLISHED / name, tmp_path)
    return tmp_path


@contextmanager
def editing(path):
    content = json.loads(path.read_bytes())
    yield content
    path.write_text(json.dumps(content))


def shift(entry, amount):
    entry["per_seed"] = (np.array(entry["per_seed"]) + amount).tolist()
    entry["value"] = float(np.mean(entry["per_seed"]))


def compare(build):
    return verify(build, build.with_name("published"))


def disagreeing(build):
    return [each.name for each in compare(build).disagreements]


def command(folder):
    return CliRunner().invoke(app, ["verify", str(folder)])


def test_the_published_results_agree_with_themselves(real):
    run = command(real)
    assert run.exit_code == 0, run.stdout
    assert "numbers agree" in run.stdout


def test_a_changed_number_gives_a_table_and_exit_1(real):
    with editing(real / "results.json") as results:
        results["studies"]["forest"]["feedback-gain"]["value"] = 77.5
    run = command(real)
    assert run.exit_code == 1
    row = next(line.split() for line in run.stdout.splitlines() if "feedback-gain" in line)
    assert row[2] == "77.5"


def test_a_build_of_another_version_gets_one_sentence_and_no_table(real):
    with editing(real / "results.json") as results:
        results["version"] = "0.0.1"
        results["studies"]["forest"].clear()
    run = command(real)
    assert (run.exit_code, run.stdout) == (2, "")
    assert run.stderr.startswith(f"Error: The versions differ: {real} is of version 0.0.1, and")


def test_every_number_is_compared(real):
    with editing(real / "results.json") as results:
        entries = {
            name: entry
            for study in results["studies"].values()
            for name, entry in study.items()
            if entry["unit"] != "text"
        }
        for entry in entries.values():
            shift(entry, 1e9)
    assert entries.keys() <= {each.name for each in verify(real).disagreements}


@pytest.mark.parametrize(
    ("study", "name", "amount", "agrees"),
    [
        ("forest", "gain", 1e-12, True),
        ("forest", "gain", 0.01, False),
        ("forest", "neural-baseline", 2.5, True),
        ("forest", "neural-baseline", 3.5, False),
        ("surgery", "accuracy", 0.4, True),
        ("surgery", "accuracy", 0.6, False),
        ("surgery", "epochs", 0.4, False),
    ],
)
def test_only_a_trained_network_s_numbers_may_move(build, study, name, amount, agrees):
    with editing(build / "results.json") as results:
        shift(results["studies"][study][name], amount)
    assert (name not in disagreeing(build)) is agrees


def test_an_edit_inside_the_tolerance_is_betrayed_by_its_seeds(build):
    with editing(build / "results.json") as results:
        results["studies"]["surgery"]["accuracy"]["value"] += 0.01
    assert "accuracy" in disagreeing(build)


def test_a_missing_result_disagrees(build):
    with editing(build / "results.json") as results:
        del results["studies"]["surgery"]["accuracy"]
    assert disagreeing(build) == ["accuracy"]


@pytest.mark.parametrize("key", ["value", "published", "verdict", "source", "headline"])
@pytest.mark.parametrize("index", range(len(CLAIMS)))
def test_a_changed_claim_of_any_kind_disagrees(build, index, key):
    with editing(build / "claims.json") as claims:
        claims["claims"][index][key] = 50
    assert disagreeing(build) == [f"claim {CLAIMS[index].id}, {key}"]


def test_a_verdict_may_move_only_as_its_numbers_dictate(build):
    with editing(build / "results.json") as results, editing(build / "claims.json") as claims:
        shift(claims["claims"][0], -0.35)
        shift(results["studies"]["surgery"]["accuracy"], -0.35)
    assert disagreeing(build) == ["claim accuracy, verdict"]

    with editing(build / "claims.json") as claims:
        claims["claims"][0]["verdict"] = "matches"
    comparison = compare(build)
    assert comparison.disagreements == []
    assert comparison.remarks == ["The verdict on accuracy moved from “differs” to “matches”."]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"profile": "quick"}, "--quick"),
        ({"format": 2}, "format 2"),
        ({"studies": [1]}, "not as a build writes"),
    ],
)
def test_what_cannot_be_compared_is_refused(build, change, cause):
    with editing(build / "results.json") as results:
        results.update(change)
    with pytest.raises(InputError, match=cause):
        compare(build)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_still_verifies(build, encoding):
    text = (build / "results.json").read_text("utf-8")
    (build / "results.json").write_text(text, encoding, newline="\r\n")
    assert disagreeing(build) == []


def test_the_spread_between_wearers_does_not_widen_a_tolerance():
    assert WATCH.tolerance("watch-plain", percent([30, 40, 50, 60, 70])) == 3
