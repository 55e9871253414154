"""The wheel, unpacked away from the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from analysis._paths import PROJECT, PUBLISHED
from analysis.datasets._bundled import CHECKSUMS


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (wheel,) = WheelBuilder(str(PROJECT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


def test_it_carries_the_data_and_every_source_of_the_report(site):
    sources = [PROJECT / "_quarto.yml", *PROJECT.glob("report/**/*.*"), *PROJECT.glob("examples/*")]
    expected = [f"datasets/{name}" for name in CHECKSUMS] + [
        f"_bundled/{path.relative_to(PROJECT).as_posix()}"
        for path in sources
        if path.parent != PUBLISHED
    ]
    assert [name for name in expected if not (site / "analysis" / name).is_file()] == []


def test_it_verifies_against_its_own_copy_of_the_published_results(site):
    program = "from analysis import _paths, cli; print(_paths.PUBLISHED); cli.app()"
    run = subprocess.run(
        [sys.executable, "-c", program, "verify", PUBLISHED],
        cwd=site,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(site))
