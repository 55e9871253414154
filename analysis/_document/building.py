"""The one path from results to an output folder, for the report and for users' audits alike.

Quarto would parse the megabytes of drawings, downloads and scripts several times, so it renders
``<slot name="KIND/NAME">`` in the place of each. Users' text is escaped, so it cannot make a slot.
"""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from analysis import _paths
from analysis._document.citations import Publication, cite_figure, source_address, source_path
from analysis._document.claims import Verdict
from analysis._document.export import Exported, export, vega_script
from analysis._document.figure import Figure
from analysis._document.json_files import provenance, to_json
from analysis._document.output import reserve, write_files
from analysis._document.prose import (
    Line,
    Variables,
    assemble,
    check_references,
    find_unmet,
    read_page,
)
from analysis._document.quarto import Quarto, no_room_to_render
from analysis._document.templates import escape
from analysis._steps.running import Steps
from analysis._store import checksum

_OUTPUTS = {"html": "report.html", "typst": "report.pdf"}

_SLOT = re.compile(r'<slot name="(\w+)/([^"]+)"></slot>')
_SAFE_IN_A_LINK = ' !"$()*+,/:;=@[]{}'  # left as they are, for a link smaller than base64 gives
_MEDIA_TYPES = {".svg": "image/svg+xml", ".csv": "text/csv", ".json": "application/json"}


@dataclass(frozen=True)
class Document:
    page: str  # a file in report/
    figures: Sequence[tuple[Figure[Any], Any]]  # each with its results; drawn if the page has it
    files: Mapping[str, bytes]  # more files for the output folder, such as results.json
    includes: Mapping[str, str] = field(default_factory=dict)  # generated Markdown, by file name
    variables: Variables = field(default_factory=dict)
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)  # what passages may assume
    provenance: Mapping[str, Any] = field(default_factory=dict)  # more keys for provenance.json
    publication: Publication | None = None  # with one, figures offer their BibTeX
    draft: bool = False  # a draft gives no verdicts, so it remarks on no assumption


def build(compose: Callable[[], Document], out: Path, steps: Steps) -> None:
    """Compose a document and render it into `out`. What can fail early is tried first."""
    with reserve(out) as folder:
        with steps.timed("Quarto"):
            quarto = Quarto.obtain()
        document = compose()
        lines = _read(document)
        unmet = find_unmet(lines, document.verdicts)
        unmet = [] if document.draft else unmet
        text = assemble(lines, document.variables, unmet)
        for assumption in unmet:
            steps.console.print(f"Note: {assumption}.", markup=False, soft_wrap=True)

        included = {line.file for line in lines}
        shown = [each for each in document.figures if _block_name(each[0]) in included]
        calls = {f"Figure, {figure.id}": (figure.draw, results) for figure, results in shown}
        drawn = dict(zip((x.id for x, _ in shown), steps.run_each(export, calls), strict=True))
        drawings = {f"figures/{id}.{x}": y for id in drawn for x, y in drawn[id].files.items()}
        has_panels = any(each.panel for each in drawn.values())
        vega = steps.run("Vega bundle", vega_script) if has_panels else ""
        with steps.timed("HTML and PDF"):
            pages = _render(quarto, document.page, drawings | {document.page: text.encode()})
        pages["report.html"] = _fill_slots(pages["report.html"], document, drawn, vega)

        files = {**pages, **document.files, **drawings}
        record = {
            **document.provenance,
            "unmet_assumptions": [str(assumption) for assumption in unmet],
            **provenance(quarto.version(), steps.timings),
            "files": {name: checksum(content) for name, content in files.items()},
        }
        folder.replace_files({**files, "provenance.json": to_json(record)})


def _read(document: Document) -> list[Line]:
    sources = {path.name: path.read_text("utf-8") for path in _paths.REPORT.glob("*.qmd")}
    sources |= document.includes
    sources |= {_block_name(x): figure_block(x, document.publication) for x, _ in document.figures}
    lines = list(read_page(sources, document.page))
    check_references(lines, "".join(x.read_text("utf-8") for x in _paths.REPORT.glob("*.bib")))
    return lines


def _block_name(figure: Figure[Any]) -> str:
    return f"figures/_{figure.id}.qmd"


def _render(quarto: Quarto, page: str, files: dict[str, bytes]) -> dict[str, bytes]:
    assets = (path for x in ("*.bib", "fonts/*", "theme/*") for path in _paths.REPORT.glob(x))
    inputs = {path.relative_to(_paths.REPORT).as_posix(): path.read_bytes() for path in assets}
    inputs |= files | {"_quarto.yml": _paths.QUARTO_CONFIG.read_bytes()}

    def render(to: str, output: str) -> tuple[str, bytes]:
        # A copy for each format, since two renders in one folder share their working files.
        with TemporaryDirectory(prefix="stubborn-") as folder:
            try:
                write_files(Path(folder), inputs)
            except OSError as error:
                raise no_room_to_render() from error
            return output, quarto.render(Path(folder, page), to, output).read_bytes()

    with ThreadPoolExecutor() as pool:
        return dict(pool.map(render, _OUTPUTS.keys(), _OUTPUTS.values()))


def figure_block(figure: Figure[Any], report: Publication | None = None) -> str:
    """The PDF takes the image. The HTML has slots for the drawings and their tools."""
    alt = " ".join(figure.alt.replace('"', "”").split())
    source = f"`{source_path(figure)}`"
    if address := report and source_address(report, figure):
        source = f"[{source}](<{address}>)"
    credit = f"[Drawn by `{figure.draw.__name__}` in {source}]{{.aside-text}}"
    parts = [
        f":::: {{#fig-{figure.id}}}",
        f'![](figures/{figure.id}.pdf){{fig-alt="{alt}" width="100%"}}',
        f"**{escape(figure.title)}.** {' '.join(figure.caption.split())} {credit}",
        "::::",
        f'```{{=html}}\n<slot name="tools/{figure.id}"></slot>\n```',
    ]
    if figure.assumes:
        pairs = " ".join(f'{name}="{verdicts}"' for name, verdicts in figure.assumes.items())
        parts = [f"::::: {{.assumes {pairs}}}", *parts, ":::::"]
    return "\n\n".join(parts) + "\n"


def _fill_slots(page: bytes, document: Document, drawn: Mapping[str, Exported], vega: str) -> bytes:
    """Put the drawings, downloads and scripts into the rendered HTML."""
    figures = {figure.id: figure for figure, _ in document.figures}
    fillers: dict[str, Callable[[str], str]] = {
        "static": lambda id: _static(figures[id], drawn[id]),
        "tools": lambda id: _tools(figures[id], drawn[id].files, document.publication),
        "file": lambda name: _download(PurePosixPath(name).name, document.files[name]),
        "script": lambda _: _scripts(drawn, vega),
    }
    return _SLOT.sub(lambda slot: fillers[slot[1]](slot[2]), page.decode()).encode()


def _static(figure: Figure[Any], drawn: Exported) -> str:
    alt = html.escape(" ".join(figure.alt.split()))
    return (
        f'<span class="static" role="img" aria-label="{alt}">'
        f'<span class="wide">{drawn.wide}</span>'
        f'<span class="narrow">{drawn.narrow}</span></span>'
    )


def _tools(figure: Figure[Any], files: Mapping[str, bytes], report: Publication | None) -> str:
    parts = [
        _download(f"{figure.id}.svg", files["svg"], "Image (SVG)"),
        _download(f"{figure.id}.csv", files["csv"], "Data (CSV)"),
    ]
    if report:
        parts.append(
            '<details><summary>Cite</summary><pre tabindex="0">'
            f"{html.escape(cite_figure(report, figure))}</pre></details>"
        )
    return f'<div class="figure-tools" data-figure="{figure.id}">{"".join(parts)}</div>'


def _download(name: str, content: bytes, label: str | None = None) -> str:
    """A link that holds its file, and so needs neither a script nor the rest of the folder."""
    kind = _MEDIA_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
    address = f"data:{kind};charset=utf-8,{quote(content, _SAFE_IN_A_LINK)}"
    label = label or f"<code>{name}</code>"
    return f"""<a download="{name}" href='{address}'>{label}</a>"""


def _scripts(drawn: Mapping[str, Exported], vega: str) -> str:
    panels = [f'"{id}":{each.panel}' for id, each in drawn.items() if each.panel]
    # In an inline script, "</script>" and "<!--" have meaning even inside a string.
    literal = ",".join(panels).replace("<", "\\u003c")
    return f"<script>{vega}</script>\n<script>const PANELS = {{{literal}}};</script>"
