import re
from dataclasses import replace

from analysis._document.claims import Finding, Number, Statement
from analysis._document.prose import assemble, make_variables, read_page
from analysis._document.quantities import percent, statement
from analysis._replication.study import FinishedStudy
from analysis._replication.watch.study import WATCH

CLAIMS = [
    Number("gain", "Gain", "sec-a", 2, 5, headline=True),
    Number("base", "Base", "sec-a", 80, 2, source="repository"),
    Statement("so", "It is so", "sec-a"),
    Finding("ours", "Ours", "sec-a"),
]
FOUND = {
    "gain": percent([0, 0.1]),
    "base": percent([81]),
    "so": statement([True]),
    "ours": percent([90]),
}
STUDY = FinishedStudy(replace(WATCH, claims=CLAIMS), None, FOUND)


def test_the_json_gives_the_tolerance_that_was_applied_and_where_each_claim_is_from():
    found = [(x["tolerance"], x["source"], x["headline"]) for x in STUDY.claims(draft=False)]
    assert found == [
        (1, "post", True),
        (2, "repository", False),
        (None, "post", False),
        (None, None, False),
    ]


def test_the_table_has_a_row_to_link_to_for_each_claim_of_the_posts_and_none_of_ours():
    lines = read_page({"table": STUDY.claims_table(draft=False)}, "table")
    rows = assemble(lines, make_variables(FOUND, CLAIMS), []).splitlines()[2:]
    assert re.findall(r"\{#claim-(\w+)\}", "".join(rows)) == ["gain", "base", "so"]
    assert [row.split(" | ", 1)[1] for row in rows[1:]] == [
        "80 [± 2]{.aside-text} | 81.0 | [matches]{.agrees} |",
        "yes | 1 of 1 | [holds]{.agrees} |",
    ]
