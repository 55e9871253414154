"""A document's sources as one page, with its variables printed and its faults refused.

A result is printed as ``{{< var NAME.FIELD >}}``. A passage that states an outcome declares it:
``::: {.assumes claim-id="holds|mixed"}``.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

from analysis._document.claims import Claim, Number, Verdict, prediction_interval
from analysis._document.quantities import Quantities, Quantity, printed
from analysis._document.templates import escape, page
from analysis._errors import StubbornError

Variables = dict[str, dict[str, str]]  # name, field, Markdown


VARIABLE = re.compile(r"\{\{< var ([\w-]+)\.(\w+) >\}\}")
_INCLUDE = re.compile(r"^\{\{< include (\S+) >\}\}$")
_PIECE_OF_SHORTCODE = re.compile(r"\{<|>\}|\{\{\s*(?:var|include)\b")
_INLINE_CODE = re.compile(r"(?<!\\)`[^`]*`")
_FENCE = re.compile(r"^`{3,}")
_LABEL = re.compile(r"\{#([\w-]+)")
_REFERENCE = re.compile(r"(?<![\\\w])@([\w-]*\w)|\]\(#([\w-]+)\)")
_BIBTEX_KEY = re.compile(r"^@\w+\{([^,]+),", re.MULTILINE)

_OPENING = re.compile(r"^:{3,} *\{.*\.assumes\b")
_ASSUMPTION = re.compile(r'([\w-]+)="([^"]*)"')


def make_variables(quantities: Quantities, claims: Iterable[Claim] = ()) -> Variables:
    variables = {name: _fields(quantity) for name, quantity in quantities.items()}
    for claim in claims:
        ours = quantities[claim.id]
        if isinstance(claim, Number) and isinstance(ours, Quantity):
            low, high = prediction_interval(ours)
            variables[claim.id] |= {
                "published": f"{claim.published:g}",
                "tolerance": f"{claim.allowed:g}",
                "low": printed(low, ours.spec),
                "high": printed(high, ours.spec),
            }
    return variables


def _fields(quantity: Quantity | str) -> dict[str, str]:
    if isinstance(quantity, str):
        return {"value": escape(quantity)}
    seeds = quantity.per_seed
    numbers = {"value": quantity.value, "sd": quantity.sd, "min": min(seeds), "max": max(seeds)}
    fields = {field: printed(number, quantity.spec) for field, number in numbers.items()}
    if quantity.unit == "statement":
        fields["holds"] = f"{sum(seeds):.0f} of {len(seeds)}"
    return fields


@dataclass(frozen=True)
class Line:
    file: str
    number: int
    text: str
    is_code: bool

    def fault(self, what: str) -> StubbornError:
        return StubbornError(f"{self.file}:{self.number}: {what}.")


def read_page(sources: Mapping[str, str], file: str) -> Iterator[Line]:
    """Yield a page's lines in reading order, with those of each file that it includes."""
    fence = None
    for number, text in enumerate(sources[file].split("\n"), start=1):
        line = Line(file, number, text, is_code=bool(fence))
        if fence:
            fence = None if text == fence else fence
        elif opening := _FENCE.match(text):
            fence = opening[0]
        elif include := _INCLUDE.match(text):
            if include[1] not in sources:
                raise line.fault(f"there is no figure or file {include[1]} to include")
            yield from read_page(sources, include[1])
            continue
        yield line


def check_references(lines: Iterable[Line], bibliography: str) -> None:
    prose = [line for line in lines if not line.is_code]
    labels = {label for line in prose for label in _LABEL.findall(line.text)}
    targets = labels | set(_BIBTEX_KEY.findall(bibliography))
    for line in prose:
        for reference, link in _REFERENCE.findall(_INLINE_CODE.sub("", line.text)):
            if (target := reference or link) not in targets:
                raise line.fault(f"{target} is neither a label in the document nor a reference")


@dataclass(frozen=True)
class Unmet:
    line: Line
    name: str
    assumed: str
    found: Verdict

    def __str__(self) -> str:
        place = f"{self.line.file}:{self.line.number}"
        return f"{place} assumes {self.name} is “{self.assumed}”, but it is “{self.found}”"


def find_unmet(lines: Iterable[Line], verdicts: Mapping[str, Verdict]) -> list[Unmet]:
    unmet = []
    for line in lines:
        if line.is_code or not _OPENING.match(line.text):
            continue
        assumptions = _ASSUMPTION.findall(line.text)
        if not assumptions:
            raise line.fault('write what is assumed on this line, as claim-id="verdict"')
        for name, assumed in assumptions:
            if name not in verdicts:
                raise line.fault(f"no claim or statement is called {name}")
            if not set(assumed.split("|")) <= set(get_args(Verdict)):
                raise line.fault(f"“{assumed}” is not a verdict")
            if verdicts[name] not in assumed.split("|"):
                unmet.append(Unmet(line, name, assumed.replace("|", "” or “"), verdicts[name]))
    return unmet


def assemble(lines: Iterable[Line], variables: Variables, unmet: Collection[Unmet]) -> str:
    """Print the variables, and open each passage whose assumption is unmet with a note."""
    texts = []
    for line in lines:
        texts.append(line.text if line.is_code else _with_variables(line, variables))
        texts += [f"\n{page('_unmet.jinja', unmet=each)}" for each in unmet if each.line is line]
    return "\n".join(texts)


def _with_variables(line: Line, variables: Variables) -> str:
    for name, field in VARIABLE.findall(line.text):
        if field not in variables.get(name, {}):
            raise line.fault(f"no result gives the variable {name}.{field}")
    if _PIECE_OF_SHORTCODE.search(VARIABLE.sub("", line.text)):
        raise line.fault("a shortcode is mistyped, or broken across lines")
    return VARIABLE.sub(lambda found: variables[found[1]][found[2]], line.text)
