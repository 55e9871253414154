"""What the subcommands share."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich.console import Console
from typer.core import TyperCommand

from analysis._errors import StubbornError

if TYPE_CHECKING:
    from analysis._document.building import Document
    from analysis._steps.running import Steps
    from analysis.audits._result import Audit

Audited = TypeVar("Audited", bound="Audit")

Out = Annotated[
    Path, typer.Option(metavar="DIR", help="A new or empty folder, or that of an earlier build.")
]
Json = Annotated[
    bool, typer.Option("--json", help="Print results.json and write no files. Needs no Quarto.")
]


class StrictCommand(TyperCommand):
    """Refuses an option that takes one value and is given two. Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for each, count in Counter(given).items():
            if count > 1 and not each.multiple and not getattr(each, "is_flag", False):
                ctx.fail(f"{each.opts[0]} takes one value, and was given {count} times.")
        return super().parse_args(ctx, args)


def build_pages(
    compose: "Callable[[Steps], Document]", out: Path, kind: str, steps: "Steps"
) -> None:
    from analysis._document.building import build
    from analysis._document.output import OutputFolder

    OutputFolder(out).refuse_other_kinds(kind)
    with closing(steps):
        build(lambda: compose(steps), out, steps)
    typer.echo(f"Wrote {out / 'report.html'} and {out / 'report.pdf'}.")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Every failure exits with 2. Python's own status for a crash is 1, which is a verdict here."""
    try:
        yield
    except (StubbornError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from error
    except ModuleNotFoundError as error:
        typer.echo(f"Error: This command needs {error.name}, which is not installed.", err=True)
        raise typer.Exit(2) from error
    except MemoryError as error:
        typer.echo("Error: There is not enough memory. Use fewer rows or columns.", err=True)
        raise typer.Exit(2) from error
    except Exception as error:
        typer.echo(f"{traceback.format_exc()}Error: This is a fault in stubborn.", err=True)
        raise typer.Exit(2) from error


def deliver(
    audit: "Callable[[Steps], Audited]", out: Path, as_json: bool, kind: str, read: list[Path]
) -> Audited:
    """Run an audit, then print its JSON or write its pages. What can fail early is tried first.

    `kind` is the ``audit`` key of its results.json.
    """
    from analysis._document.json_files import to_json
    from analysis._inputs.names import naming_flags
    from analysis._steps.running import Steps

    steps = Steps(console=Console(stderr=True))

    @cache
    def result() -> Audited:
        with naming_flags():
            found = audit(steps)
        paragraphs = found._in_brief("results.json" if as_json else "the report")
        text = "".join(f"\n{each}\n" for each in paragraphs)
        steps.console.print(text, markup=False, emoji=False, highlight=False)
        return found

    if as_json:
        typer.echo(to_json(result().to_dict()), nl=False)
    else:
        build_pages(lambda _: result()._document([x.name for x in read]), out, kind, steps)
    return result()
