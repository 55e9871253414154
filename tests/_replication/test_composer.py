import pytest

from analysis._document.json_files import read_json
from analysis._errors import StubbornError
from analysis._paths import PUBLISHED
from analysis._replication import composer as module
from analysis._replication.composer import notice, require_published_weighting
from analysis._replication.report import compose_report


@pytest.fixture
def installed(monkeypatch):
    libraries = read_json(PUBLISHED / "provenance.json")["libraries"]
    releases = {name: version.partition("+")[0] for name, version in libraries.items()}
    monkeypatch.setattr(module, "release", releases.get)
    return releases


def plain(markdown):
    return markdown.replace("\\", "")


def test_the_published_libraries_need_no_remark(installed):
    require_published_weighting()
    assert notice("variation", draft=False) == ""


def test_another_release_is_named(installed):
    installed["numpy"] = "2.1.3"
    require_published_weighting()
    assert "numpy 2.1.3 in place of" in plain(notice("variation", draft=False))
    assert "weighted forests" not in notice("variation", draft=False)


def test_old_weighting_is_explained_and_gives_no_verdicts(installed):
    installed["scikit-learn"] = "1.6.1"
    assert "weighted forests" in notice("variation", draft=False)
    with pytest.raises(StubbornError, match=r"scikit-learn 1\.6\.1"):
        compose_report(quick=False, steps=None)  # refused before any step
