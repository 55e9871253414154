import re

import pytest
from jinja2 import UndefinedError

from analysis import _paths
from analysis._document import templates
from analysis._document.templates import escape

HOSTILE = "<b>*x*</b> {{< env HOME >}}\n\n<< 1 + 1 >>"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(_paths, "REPORT", tmp_path)
    templates._environment.cache_clear()
    yield lambda text: (tmp_path / "t.jinja").write_text(text, "utf-8")
    templates._environment.cache_clear()


def test_a_page_keeps_its_own_markdown_and_escapes_every_value(write):
    write("**<< name >>** {{< var a.value >}}")
    assert (
        templates.page("t.jinja", name=HOSTILE) == f"**{escape(HOSTILE)}** {{{{< var a.value >}}}}"
    )


def test_sentences_are_plain_and_a_value_cannot_split_one(write):
    write("Of << name >>,\nso.\n\nGap << gap | number >>.\n")
    assert templates.sentences("t.jinja", name="*a*\n\nb", gap=-1.26) == [
        "Of *a* b, so.",
        "Gap −1.3.",
    ]


def test_a_name_that_the_record_lacks_is_an_error(write):
    write("<< record.gap >>")
    with pytest.raises(UndefinedError):
        templates.page("t.jinja", record={})


def test_every_kind_of_remark_has_its_words_once_and_no_words_are_spare():
    code = "".join(path.read_text("utf-8") for path in _paths.PACKAGE.rglob("*.py"))
    listed = re.findall(r'"([a-z ]+)": (?:\[name for name|list\(texts\))', code)
    kinds = {*re.findall(r'\bremark\(\s*"([a-z ]+)"', code), *listed}
    notes, cautions = (
        set(
            re.findall(
                r'(?:x\.kind == |^  )"([a-z ]+)"', (_paths.REPORT / name).read_text("utf-8"), re.M
            )
        )
        for name in ("_notes.jinja", "_cautions.jinja")
    )
    assert (notes | cautions, notes & cautions) == (kinds, set())
