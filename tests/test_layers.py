import ast
import importlib
import re
from collections import Counter
from graphlib import TopologicalSorter
from inspect import ismodule

import pytest

from analysis._paths import PACKAGE
from analysis._steps.keys import modules_behind

# A folder imports only those in later rows.
LAYERS = [
    {"cli"},
    {"_replication"},
    {"audits"},
    {"_probing"},
    {"_document"},
    {"_steps", "_inputs"},
    {"erasers"},
    {"forest", "spectral", "datasets"},
]
FOLDERS = set().union(*LAYERS)
PUBLIC = {
    "audits": ["audit_concept", "audit_predictions", "audit_shortcut"],
    "datasets": ["load_colored_mnist", "load_fashion_mnist", "load_smartwatch"],
    "erasers": [
        "Bound",
        "Eraser",
        "LeaceEraser",
        "MergingEraser",
        "TransportEraser",
        "load_eraser",
    ],
    "forest": ["FeedbackForestClassifier", "joint_weights", "path_contributions"],
    "spectral": ["Modes", "decompose"],
}


def module_names(folder):
    paths = (path.relative_to(PACKAGE.parent) for path in folder.rglob("*.py"))
    return [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]


@pytest.mark.parametrize("folder", sorted(FOLDERS))
def test_a_folder_imports_only_those_below_it(folder):
    modules = module_names(PACKAGE / folder)
    reached = {
        name.split(".")[1] for each in modules for name in modules_behind(each) if "." in name
    }
    row = next(number for number, layer in enumerate(LAYERS) if folder in layer)
    assert (reached & FOLDERS).difference(*LAYERS[row + 1 :]) == {folder}


def test_no_study_reaches_into_the_private_parts_of_the_forest():
    def private_attributes(folder):
        trees = (ast.parse(path.read_bytes()) for path in (PACKAGE / folder).rglob("*.py"))
        nodes = (node for tree in trees for node in ast.walk(tree))
        names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        return {name for name in names if re.match("_[a-z]", name)}

    assert "_trees" in private_attributes("forest")
    assert private_attributes("forest") & private_attributes("_replication") == set()
    studies = module_names(PACKAGE / "_replication")
    imported = {name for each in studies for name in modules_behind(each)[each].imports}
    assert [name for name in imported if name.startswith("analysis.forest._")] == []


def test_no_two_classes_share_a_name():
    names = Counter(
        name
        for path in PACKAGE.rglob("*.py")
        for name in re.findall(r"^class ([A-Z]\w*)", path.read_text("utf-8"), re.MULTILINE)
    )
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names_are_the_promised_ones(package):
    module = importlib.import_module(f"analysis.{package}")
    names = (name for name in dir(module) if not ismodule(getattr(module, name)))
    assert sorted(name for name in names if name[0] != "_") == module.__all__
    assert module.__all__ == PUBLIC[package]
    assert all(callable(getattr(module, name)) for name in module.__all__)


def test_no_files_import_each_other_in_a_ring():
    """Imports inside functions, and those for types alone, count too."""
    modules = modules_behind(*module_names(PACKAGE))
    imports = {name: module.imports & modules.keys() - {name} for name, module in modules.items()}
    assert len(imports) > 100
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the ring


def test_each_folder_of_the_audits_shows_its_parts_at_a_glance():
    counts = Counter(path.parent for path in (PACKAGE / "audits").rglob("*.py"))
    assert [folder for folder, count in counts.items() if count > 20] == []
