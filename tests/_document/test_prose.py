"""Results reach the prose as variables, never by being typed."""

import re

import pytest

from analysis._document.prose import assemble, read_page
from analysis._paths import REPORT
from analysis._replication.report import FIGURES

NOT_RESULTS = re.compile(
    "|".join(
        [
            r"\{\{<.*?>\}\}",  # variables
            r"\$\$.*?\$\$|\$[^$]*\$",  # maths
            r"```.*?```|`[^`]*`",  # code
            r"\{[.#][^}]*\}|@[\w-]+",  # attributes and references
            r"\b(?:[Mm]odes?|seed)\s+\d+(?:\s+(?:and|to)\s+\d+)?\b(?![.,]\d|%)",
            r"P\(9\)|(?<![\d.,])\b[49]s?\b(?![.,]\d|%|\s+(?:points|times))",  # the two digits
            r"95%\s+(?:\w+\s+)?(?:interval|confidence|limit)",
            r"\b[Vv]ersion\s+\d\.\d\.\d\b",
        ]
    ),
    re.DOTALL,
)


def typed_numbers(text):
    return re.findall(r"\d+(?:[.,]\d+)*", NOT_RESULTS.sub(" ", text))


@pytest.mark.parametrize("page", sorted(REPORT.glob("*.qmd")), ids=lambda page: page.name)
def test_no_result_is_typed_into_a_page(page):
    assert typed_numbers(page.read_text()) == []


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.id)
def test_no_result_is_typed_into_a_figure_s_text(figure):
    assert typed_numbers(" ".join((figure.title, figure.caption, figure.alt))) == []


@pytest.mark.parametrize(
    ("sentence", "typed"),
    [
        ("Mode 1 costs 9.6 points.", ["9.6"]),
        ("It reads 4% of green 9s as a 4, and loses 9 points.", ["4", "9"]),
        ("Of {{< var test-images.value >}} images, 1,204 fail.", ["1,204"]),
    ],
)
def test_a_typed_result_would_be_found(sentence, typed):
    assert typed_numbers(sentence) == typed


def test_a_shortcode_in_a_code_block_is_not_followed():
    page = "````text\n```\n{{< include gone.qmd >}}\n````\nAfter."
    assert assemble(read_page({"page": page}, "page"), {}, []) == page
