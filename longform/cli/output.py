"""Where a report goes, and in which format."""

import contextlib
import enum
import logging
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from longform.cli.flags import Format
from longform.cli.shell import say
from longform.errors import InputError

if TYPE_CHECKING:
    from longform.bench.result import BenchResult
    from longform.stories.result import RunResult

T = TypeVar("T")
Result = TypeVar("Result", "RunResult", "BenchResult")

AnyFormat = TypeVar("AnyFormat", bound=enum.StrEnum)
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to this file. Its suffix can set the format.")
]
_ALIASES = {"txt": "text", "md": "markdown", "htm": "html", "ndjson": "jsonl"}


def chosen_format(given: AnyFormat | None, output: Path | None, default: AnyFormat) -> AnyFormat:
    if given or output is None or not output.suffix or output.is_dir():
        return given or default
    suffix = output.suffix[1:].lower()
    try:
        return type(default)(_ALIASES.get(suffix, suffix))
    except ValueError:
        raise InputError(
            f"The name {output} does not tell the format. Add --format {'|'.join(type(default))}."
        ) from None


def check_output(output: Path | None) -> None:
    """Refuse, before any work, a target that cannot be written or that holds paid work."""
    if output is None:
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give --output the name of a file.")
    target = output.resolve()
    inside_records = any((folder / "run.json").is_file() for folder in target.parents[1:3])
    if target.is_file() and target.suffix == ".json" and (target.name == "run.json" or inside_records):
        raise InputError(f"{output} is one of a run's own records. Give --output another name.")


def deliver(text: str, output: Path | None) -> None:
    """Write to a file or stdout, always as UTF-8."""
    from longform.store.disk import write_atomic

    data = text.encode(errors="replace")
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif output.exists() and not output.is_file():
        output.write_bytes(data)  # A pipe or a device must not be replaced by a file.
    else:
        write_atomic(output.resolve(), data)
        say(f"Wrote {output}")


def show_result(result: T, text: Callable[[T], Iterable[Any]], form: Format) -> None:
    """Print a result as JSON, or as `text` lays it out."""
    from longform.display import terminal

    if form is Format.json:
        print(terminal.as_json(result))
    else:
        terminal.show(*text(result))


@contextlib.contextmanager
def warnings_seen() -> Iterator[list[str]]:
    """A list of the warnings that are printed within this block, if whoever reads the result has them too."""
    printed: list[str] = []

    class Keeping(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            printed.append(record.getMessage())

    logger = logging.getLogger("longform")
    logger.addHandler(handler := Keeping(logging.WARNING))
    try:
        yield printed if _one_stream() else []
    finally:
        logger.removeHandler(handler)


def _one_stream() -> bool:
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError:
        return False


def without_warned(result: Result, warned: Collection[str]) -> Result:
    """The result without the notes that would only repeat a warning."""
    return result.model_copy(update={"notes": [note for note in result.notes if note not in warned]})


def save_plot(draw: Callable[[Path], None], path: Path, form: Format) -> None:
    """Draw the plot that ends a paying command. Failing to save it does not fail the command."""
    try:
        draw(path)
    except OSError as error:
        say(f"Warning: the plot could not be saved as {path}: {error.strerror}. See --plots-dir.")
    else:
        print(f"Plot: {path}", file=sys.stderr if form is Format.json else sys.stdout)
