"""The flags of `stubborn audit-concept`."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.cli._shared import Json, Out, deliver, plain_errors


def audit_concept(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="An .npz or .safetensors file with 'features'."),
    ],
    concept: Annotated[
        str | None,
        typer.Option(metavar="ARRAY", help="The labels to erase.", show_default="labels"),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="ARRAY", help="The labels to keep.")] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="ARRAY", help="Rows that belong together, such as one speaker's."),
    ] = None,
    margin: Annotated[
        float,
        typer.Option(metavar="POINTS", help="How far over chance a proven limit may lie."),
    ] = 10,
    take: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Also save this eraser of the table, as NAME.npz."),
    ] = None,
    rank: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Also try transport at this rank, with no codes."),
    ] = None,
    pair: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Erase only the distinction between these two classes."),
    ] = None,
    out: Out = Path("_audit-concept"),
    as_json: Json = False,
) -> None:
    """Erase a concept from features, with a proof of how little is left, and see the price."""
    with plain_errors():
        from analysis._errors import InputError
        from analysis._inputs.embeddings import from_file
        from analysis._inputs.files.arrays import read_arrays
        from analysis._inputs.names import listing, naming_flags
        from analysis.audits._concept.api import run
        from analysis.audits._concept.candidates import check_erasers
        from analysis.audits._concept.question import Question

        if take is not None and as_json:
            raise InputError("--take saves a file, and --json writes none. Give one of them.")
        if concept is None and task is None and pair is None:
            raise InputError(
                "Say what to erase, with --concept ARRAY or --pair A B. "
                f"{file.name} has {listing(list(read_arrays(file))) or 'no arrays'}."
            )
        # A quick refusal should not wait for Quarto, or leave a folder behind.
        with naming_flags():
            rows = from_file(file, concept or "labels", task, group, pair)
            question = Question(rows, margin, rank, take=take)
        check_erasers(question)
        deliver(lambda steps: run(question, steps), out, as_json, "concept", [file])
