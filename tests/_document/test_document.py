"""Faults are planted in a small document, which goes through the real build."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from pypdf import PdfReader

from analysis._document.building import Document, build
from analysis._document.figure import Drawing, figure
from analysis._document.prose import make_variables
from analysis._document.quantities import percent, printed
from analysis._document.style import canvas
from analysis._document.templates import code_block
from analysis._errors import StubbornError
from analysis._steps.running import Steps

AWKWARD = "<b>x</b> {{< var cost.value >}} #panic() $y$ *z* @fig-none [a](b) &amp; a--b...\\"
PAGE = """---
title: Test
---

Cost {{< var cost.value >}} in @fig-line, after @breiman2001.

{{< include figures/_line.qmd >}}

{{< include _part.qmd >}}
"""
LONG_NAME = "W" * 70
APPENDICES = f"""See @sec-more and @sec-names.

::: {{#appendices}}
:::

# More {{#sec-more}}

# Tables

## Names {{#sec-names}}

| Name | Value |
|:---|---------:|
| {LONG_NAME} | 12.5 |
"""
PASSAGE = '::: {.assumes cheap="holds|mixed"}\nIt is cheap.\n:::\n'


@figure("line", title="A line", caption="It rises.", alt="A rising line.")
def line(label):
    static = canvas(1)
    static.subplots().plot([0, 1], label=label)
    static.legend()
    return Drawing(static, pd.DataFrame({"=label": [label], "slope": [-1]}))


@pytest.fixture(scope="module")
def document():
    variables = make_variables({"cost": percent([0.1, 0.1], 2), "name": AWKWARD})
    figures = [(line, r"=$\nocommand$"), (replace(line, id="spare"), "")]
    return lambda part, **changes: replace(
        Document("page.qmd", figures, {}, {"page.qmd": PAGE, "_part.qmd": part}, variables),
        **{"verdicts": {"cheap": "fails"}} | changes,
    )


@pytest.fixture(scope="module")
def built(document, tmp_path_factory):
    out = tmp_path_factory.mktemp(".hidden") / "an [odd] folder"
    part = f"{PASSAGE}\n{{{{< var name.value >}}}}\n\n{code_block(AWKWARD, 'python')}"
    part += f"\n{APPENDICES}"
    build(lambda: document(part), out, Steps())
    return out


def pdf_text(folder):
    pages = PdfReader(folder / "report.pdf").pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("{{< var price.value >}}", "variable price.value"),
        ("{{< var cost.median >}}", "variable cost.median"),
        ("{{< vra cost.value >}}", "mistyped"),
        ("{{ var cost.value }}", "mistyped"),
        ("See @fig-curve.", "fig-curve is neither"),
        ("See [this](#sec-gone).", "sec-gone is neither"),
        ("As shown [@nobody1999].", "nobody1999 is neither"),
        ("{{< include figures/_curve.qmd >}}", "no figure or file figures/_curve.qmd"),
        ('::: {.assumes nothing="holds"}', "no claim or statement is called nothing"),
        ('::: {.assumes cheap="true"}', "not a verdict"),
    ],
)
def test_a_fault_stops_the_build_and_names_its_line(document, tmp_path, fault, message):
    with pytest.raises(StubbornError, match=f"^_part.qmd:3: .*{message}"):
        build(lambda: document(f"Fine.\n\n{fault}\n"), tmp_path, Steps())


def test_only_the_figures_that_the_page_includes_are_drawn(built):
    assert {path.stem for path in (built / "figures").iterdir()} == {"line"}


def test_what_only_quarto_notices_fails_too_and_keeps_the_last_report(document, built):
    before = {path: path.read_bytes() for path in built.rglob("*") if path.is_file()}
    with pytest.raises(StubbornError, match=r"gone\.png"):
        build(lambda: document("![](gone.png)"), built, Steps())
    assert {path: path.read_bytes() for path in built.rglob("*") if path.is_file()} == before


def test_variables_references_and_citations_are_resolved(built):
    assert "Cost 0.10 in Figure 1, after Breiman (2001)." in pdf_text(built)


def test_appendices_are_lettered_in_both_formats(built):
    assert "See Appendix A and Appendix B.1. A More B Tables B.1 Names" in pdf_text(built)
    assert '<a href="#sec-names">Appendix\xa0B.1</a>' in (built / "report.html").read_text()


def test_a_long_name_wraps_in_a_table_and_loses_nothing(built):
    assert LONG_NAME not in pdf_text(built)
    assert LONG_NAME in pdf_text(built).replace(" ", "")


def test_an_unmet_assumption_is_noted_in_both_formats_and_on_record(built):
    note = "This passage may not fit this build."
    assert note in pdf_text(built)
    assert note in (built / "report.html").read_text()
    (unmet,) = json.loads((built / "provenance.json").read_text())["unmet_assumptions"]
    assert unmet.startswith("_part.qmd:1 assumes cheap")


def test_awkward_text_stays_text(built):
    assert pdf_text(built).replace(" ", "").count(AWKWARD.replace(" ", "")) == 2
    assert "<b>x</b>" not in (built / "report.html").read_text()
    assert (built / "figures/line.csv").read_text() == "'=label,slope\n'=$\\nocommand$,-1\n"


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (-0.04, ".1f", "0.0"),
        (-1.26, ".1f", "−1.3"),
        (55000, ",g", "55,000"),
        (2.2e-16, ".1e", "2.2\xa0×\xa010^−16^"),
        (0, ".1e", "0"),
    ],
)
def test_numbers_print_as_a_typesetter_would(value, spec, text):
    assert printed(value, spec) == text
