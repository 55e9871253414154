import pytest

from analysis._document.json_files import read_json
from analysis._errors import StubbornError
from analysis._paths import PUBLISHED
from analysis._replication import composer as module
from analysis._replication.composer import notice
from analysis._replication.forest import study
from analysis._replication.forest.study import FOREST
from analysis._replication.report import compose_report


@pytest.fixture
def installed(monkeypatch):
    libraries = read_json(PUBLISHED / "provenance.json")["libraries"]
    releases = {name: version.partition("+")[0] for name, version in libraries.items()}
    monkeypatch.setattr(module, "release", releases.get)
    monkeypatch.setattr(study, "release", releases.get)
    return releases


def said():
    return notice("variation", False, [FOREST.obstacle()]).replace("\\", "")


def test_the_published_libraries_need_no_remark(installed):
    assert (FOREST.obstacle(), said()) == ("", "")


def test_another_release_is_named(installed):
    installed["numpy"] = "2.1.3"
    assert "numpy 2.1.3 in place of" in said()
    assert "weighted forests" not in said()


def test_old_weighting_is_explained_and_gives_no_verdicts(installed):
    installed["scikit-learn"] = "1.6.1"
    assert "weighted forests" in said()
    with pytest.raises(StubbornError, match=r"scikit-learn 1\.6\.1"):
        compose_report(quick=False, steps=None)  # refused before any step
