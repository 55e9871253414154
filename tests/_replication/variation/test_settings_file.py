import tomllib
from dataclasses import replace

import numpy as np
import pytest

from analysis._errors import InputError
from analysis._paths import PROJECT
from analysis._replication.forest.images import unpainted
from analysis._replication.forest.study import FOREST
from analysis._replication.surgery.study import SURGERY
from analysis._replication.variation.report import as_toml
from analysis._replication.variation.settings_file import read_settings
from analysis.datasets._images import class_names

OWN = '[forest]\ndata = "own.npz"\n'


def planned(variation, table="forest"):
    return variation.chapters[table].study.settings


def test_empty_tables_are_the_published_studies_without_their_extras(settings_from):
    ours = settings_from("[network]\n[forest]")
    assert planned(ours, "network") == replace(SURGERY.settings, paired_classes=())
    names = planned(ours).color_names
    assert planned(ours) == replace(FOREST.settings, extended=False, color_names=names)


def test_only_the_tables_that_are_present_run(settings_from):
    assert list(settings_from(OWN).chapters) == ["forest"]


def test_the_example_studies_the_pair_that_it_names():
    network = planned(read_settings(PROJECT / "examples/study.toml"), "network")
    assert [class_names(network.source)[label] for label in network.pair] == ["Pullover", "Coat"]


def test_the_listed_settings_read_back_as_themselves(settings_from):
    text = (
        "title = '\"A\" \\ é'\ndoi = 'https://doi.org/10.1/x'\n"
        f"[network]\ndata = 'own.npz'\npair = [2, '0']\n{OWN}palette = ['red', '#0f0', 'navy']"
    )
    first = settings_from(text)
    record = first.settings
    assert (record["doi"], record["network"]["pair"]) == ("10.1/x", ["2", "0"])
    assert planned(first).scale.coloring.palette == ((255, 0, 0), (0, 255, 0), (0, 0, 128))
    assert tomllib.loads(as_toml(record)) == record
    again = settings_from(as_toml(record))
    assert again.settings == record


def test_a_file_written_for_version_3_0_opens(settings_from):
    """With every key, and each freedom that its reader gave."""
    text = """\ufefftitle = " Leaves "
        url = "http://example.org/leaves.html"
        doi = "DOI:10.5281/zenodo.1"
        [forest]
        data = " own.npz"
        palette = [" #e6194b", "#3cb44b", "Navy"]
        redrawn = 1
        trees = 5.0
        seeds = [4294967295, 1e1]
        [network]
        data = "Fashion_MNIST"
        pair = ["ankle boot", "Coat"]
        seeds = [0]
        prototypes = 2_048
        epochs = 1"""
    assert settings_from(text).settings == {
        "title": "Leaves",
        "url": "http://example.org/leaves.html",
        "doi": "10.5281/zenodo.1",
        "network": {
            "data": "Fashion_MNIST",
            "pair": ["Ankle boot", "Coat"],
            "seeds": [0],
            "prototypes": 2048,
            "epochs": 1,
        },
        "forest": {
            "data": "own.npz",
            "palette": ["#e6194b", "#3cb44b", "Navy"],
            "redrawn": 1.0,
            "trees": 5,
            "seeds": [4294967295, 10],
        },
    }


def test_a_title_is_one_line_however_it_was_typed(settings_from):
    assert settings_from(f'title = "Cafe\u0301\\u007f\\n x"\n{OWN}').title == "Café x"


def test_few_images_still_get_conflicting_colours(settings_from):
    train = unpainted(planned(settings_from(OWN)).scale.coloring).train
    assert np.count_nonzero(train.colors != train.labels) >= 3


def test_a_nuisance_is_studied_as_it_is(settings_from):
    forest = planned(settings_from(OWN, nuisance=np.resize(["x", "y"], 60)))
    assert (forest.scale.coloring.paint, forest.color_names) == ("none", ("x", "y"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", r"no \[network\] or \[forest\]"),
        ("[forrest]", "'forrest'.*nearest is 'forest'"),
        ("[network]\nepoch = 3", "'epoch'.*nearest is 'epochs'"),
        ("[network]\ntrees = 3", r"belongs under \[forest\]"),
        ("[forest]\ntitle = 'x'", "belongs at the top"),
        ("forest = 3", "must be a table"),
        ("title = “x”", "not valid TOML"),
        ("url = 'javascript:x'\n[forest]", "starting with https"),
        ("doi = 'none'\n[forest]", "must be a DOI"),
        ("[network]\npair = ['Coat', 'Pulover']", "Did you mean 'Pullover'"),
        ("[network]\npair = ['Coat', 'coat']", "two different classes"),
        ("[network]\nseeds = [1, 1]", "different whole numbers"),
        ("[network]\nprototypes = 100000", "from 8 to 2,048"),
        ("[network]\nepochs = true", "whole number"),
        pytest.param("title = " + "[" * 5_000, "not valid TOML", id="nested"),
        ("[forest]\ndata = '~nowhere'", "no file or folder"),
        (f"{OWN}palette = ['red', 'blue']", "2 colours, but the data have 3 classes"),
        (f"{OWN}palette = ['red', 'blue', '#12']", "'#12'"),
        (f"{OWN}palette = ['red', 'blue', '#f00']", "same colour twice"),
        (f"{OWN}redrawn = 5", "share from 0 to 1"),
        (f"{OWN}trees = nan", "whole number"),
    ],
)
def test_a_fault_is_named(settings_from, text, cause):
    with pytest.raises(InputError, match=cause):
        settings_from(text)


def test_a_nuisance_that_cannot_be_studied_as_asked_is_refused(settings_from, pictures):
    with pytest.raises(InputError, match="nothing is painted"):
        settings_from(f"{OWN}redrawn = 0.1", nuisance=np.arange(60) % 2)
    with pytest.raises(InputError, match="Every test image has its class's usual level"):
        settings_from(OWN, nuisance=pictures[1])


def test_the_command_refuses_before_it_writes_anything(stubborn, tmp_path):
    (tmp_path / "study.toml").write_text("[forest]\ntress = 3")
    run = stubborn("report", "--settings", "study.toml", cwd=tmp_path)
    assert run.returncode == 2
    assert "nearest is 'trees'" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]
