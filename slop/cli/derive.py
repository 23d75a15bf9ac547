"""`slop derive`"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from slop import reading
from slop.cli.common import FieldOption, Format, FormatOption, printable
from slop.errors import SlopError


def derive(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH", help="Model text: a JSONL file, or a folder of text files, per model."
        ),
    ],
    human: Annotated[
        list[str], typer.Option(metavar="PATH", help="Human text: a file or folder. Repeatable.")
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write, for use with --lists.")],
    field: FieldOption = "text",
    prompt_field: Annotated[str, typer.Option(help="The JSONL field that names a record's prompt.")] = "id",
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Such as zh or de.", show_default="found in the text")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace lists already in the folder.")] = False,
    output_format: FormatOption = Format.text,
) -> None:
    """Make your own lists, of what models overuse compared with people."""
    from slop import derive as method
    from slop.language import name_of
    from slop.lists import MANIFEST_FILE, TRIGRAMS_FILE, WORDS_FILE

    code = _code(language) if language else None
    if not force and any((output / name).exists() for name in (WORDS_FILE, TRIGRAMS_FILE, MANIFEST_FILE)):
        raise SlopError(f"{output} already holds lists. Choose another --output, or add --force.")
    models: dict[Path, list[tuple[str, str]]] = defaultdict(list)
    for model, prompt, text in _texts(paths, field, prompt_field):
        models[model].append((prompt, text))
    # The manifest may be published, so it names a model by its file alone where that is clear.
    unique = len({model.name for model in models}) == len(models)
    named = {model.name if unique else str(model): texts for model, texts in models.items()}
    baseline = [(prompt, text) for _, prompt, text in _texts(human, field, prompt_field)]
    lists, manifest = method.derive(named, baseline, method.Rules(), code)
    try:
        method.save(lists, manifest, output)
    except OSError as error:
        raise SlopError(f"Cannot write to {output}: {error.strerror}. Choose another --output.") from None
    if output_format is Format.json:
        print(json.dumps(manifest, indent=2))
    else:
        counts = f"{len(lists.words):,} words and {len(lists.trigrams):,} trigrams"
        counts += "" if lists.language == "en" else f" in {name_of(lists.language)}"
        print(
            printable(f"Wrote {counts} to {output} (models: {len(models)}, prompts: {manifest['prompts']}).")
        )


def _code(typed: str) -> str:
    """From a code, with or without its region, or a name."""
    from slop.language.table import table

    wanted = re.split("[-_]", typed.strip().lower())[0]
    for code, name in table()["names"].items():
        if wanted in (code, name.lower()):
            return str(code)
    raise SlopError(f"{typed[:40]!r} is not a known language. Give a code such as zh or de.")


def _texts(paths: list[str], field: str, prompt_field: str) -> Iterator[tuple[Path, str, str]]:
    """Each text with its model, which is its JSONL file or its folder, and its prompt."""
    for path in reading.expand(paths):
        place = path
        try:
            is_jsonl, blocks = reading.read(path)
            if not is_jsonl:
                yield Path(path).absolute().parent, Path(path).name, "".join(blocks)
                continue
            for index, (number, line) in enumerate(reading.lines(blocks)):
                place = f"{path}:{number}"
                record = reading.parse_record(line)
                yield (
                    Path(path).absolute(),
                    str(record.get(prompt_field, index)),
                    reading.text_of(record, field),
                )
        except SlopError as error:
            raise SlopError(f"{place}: {error}") from None
