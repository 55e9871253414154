"""The flags of `stubborn audit-shortcut`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from analysis.cli._shared import Json, Out, deliver, plain_errors


def audit_shortcut(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A table, such as a CSV file, or an .npz file.")
    ],
    label: Annotated[str, typer.Option(metavar="COL", help="What to predict.")] = "labels",
    nuisance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL",
            help="What predictions should not rest on. Repeatable.",
            show_default="nuisance",
        ),
    ] = None,
    predictions: Annotated[
        str | None, typer.Option(metavar="COL", help="Audit these answers, and fit no forest.")
    ] = None,
    scores: Annotated[
        str | None,
        typer.Option(metavar="COL", help="The scores behind --predictions, to try thresholds."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Leave a column out. Repeatable.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Keep rows with the same value together.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Test on this, not on a third of DATA.")
    ] = None,
    remedy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Take this method, even if it is not advised."),
    ] = None,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="The margin. Exit 0 if a larger gap is ruled out, 1 if one is shown, and "
            "otherwise 3.",
        ),
    ] = None,
    quantiles: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, max=20, help="Cut a numeric nuisance into N levels."),
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Read as categories. Repeatable.")
    ] = None,
    decimal: Annotated[str, typer.Option(metavar="MARK", help="The decimal mark: . or ,")] = ".",
    delimiter: Annotated[
        str | None, typer.Option(metavar="MARK", help="The separator, if it is not recognised.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as cp1252.")] = "utf-8",
    out: Out = Path("_audit-shortcut"),
    as_json: Json = False,
) -> None:
    """Find whether a model leans on a nuisance, which columns carry it, and what helps."""
    with plain_errors():
        from analysis._inputs.files.tables import from_files
        from analysis.audits._shortcut.api import check_margin
        from analysis.audits._shortcut.protocol import run
        from analysis.audits._shortcut.verdict import MARGIN

        margin = MARGIN if fail_above is None else check_margin(fail_above, "--fail-above")
        table = from_files(
            data,
            test,
            label=label,
            nuisances=nuisance or ["nuisance"],
            group=group,
            predictions=predictions,
            scores=scores,
            ignore=ignore or (),
            text=text or (),
            quantiles=quantiles,
            decimal=decimal,
            delimiter=delimiter,
            encoding=encoding,
        )
        audited = partial(run, table, margin=margin, remedy=remedy)
        audit = deliver(audited, out, as_json, "shortcut", [data, test] if test else [data])
    if fail_above is not None:
        raise typer.Exit({False: 0, True: 1, None: 3}[audit.exceeds])
