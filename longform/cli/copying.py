"""`longform copy`, which hands out the bundled files."""

import os
import shlex
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from longform.bundled_files import PROMPTS, RUBRICS, bundled_functions
from longform.cli.flags import Format, FormatFlag
from longform.errors import InputError
from longform.templates import suggest

EXTENDED = "premises/extended"


class Bundled(NamedTuple):
    name: str
    flag: str
    path: Path
    language: str = ""


def copy(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Such as rubric, pipeline or premises.")
    ] = None,
    destination: Annotated[
        str | None, typer.Argument(metavar="[DEST]", help="A file or a folder. Default: this folder.")
    ] = None,
    form: FormatFlag = Format.text,
) -> None:
    """Get an editable copy of a bundled rubric, pipeline or the premises. With no name, list them."""
    from longform.display import terminal

    if name is None:
        rows = [{"name": one.name, "flag": one.flag} for one in _bundled()]
        table = terminal.table(["Name", "Use the copy with"], (list(r.values()) for r in rows), left=(0, 1))
        terminal.show(terminal.as_json(rows) if form is Format.json else table)
        return
    found = _find(name)
    path, *beside = _write(found, destination or ".")
    if form is Format.json:
        prompts = {"prompts": beside[0]} if beside else {}
        print(terminal.as_json({"name": found.name, "flag": found.flag, "path": path, **prompts}))
    else:
        files, value = (
            (f"{path} and its prompts in {beside[0]}", f"{path}:write") if beside else (path, str(path))
        )
        language = f" --language {found.language}" if found.language else ""
        terminal.show(f"Edit {files}, then use it with {found.flag} {shlex.quote(value)}{language}")


def _bundled() -> list[Bundled]:
    folders = {"rubric": RUBRICS, "pipeline": PROMPTS / "pipelines"}
    found = [
        Bundled(f"{kind}/{path.stem}", f"--{kind}", path)
        for kind, folder in folders.items()
        for path in sorted(folder.glob("*.toml"), key=lambda path: (path.stem != "longform", path.stem))
    ]
    found += (Bundled(f"pipeline/{name}", "--pipeline", path) for name, path in bundled_functions().items())
    premises = {"premises": "premises.toml", EXTENDED: "premises-extended.toml"}
    found += (Bundled(name, "--prompts", PROMPTS / file) for name, file in premises.items())
    for folder in sorted(path.parent for path in PROMPTS.glob("*/premises.toml")):  # A language's own.
        for path in sorted(folder.glob("*.toml")):
            is_premises = path.stem == "premises"
            name, flag = ("premises", "--prompts") if is_premises else (f"pipeline/{path.stem}", "--pipeline")
            found.append(Bundled(f"{name}-{folder.name}", flag, path, folder.name))
    return found


def _find(name: str) -> Bundled:
    """Find a bundled file by its name or either half. The first wins, so `rubric` is the default one."""
    wanted = (
        name.strip().lower().removesuffix(".toml").removesuffix(".py").replace("s/", "/").replace("_", "-")
    )
    bundled = _bundled()
    for one in bundled:
        if wanted in (one.name.replace("s/", "/"), *one.name.split("/"), one.flag.removeprefix("--")):
            return one
    names = dict.fromkeys(part for one in bundled for part in one.name.split("/"))
    raise InputError(f"Nothing bundled is named {name!r}. {suggest(wanted, names)}")


def _write(found: Bundled, destination: str) -> list[Path]:
    """Copy the file and, for a pipeline in Python, the prompts that it reads from beside it."""
    from longform.writing.premises import extended_text

    path, suffix = Path(destination).expanduser(), found.path.suffix
    if path.is_dir() or destination.endswith(("/", os.sep)):
        # A rubric takes its name from its file, and an edited one should not pass for ours.
        path /= f"my-{found.name.replace('/longform', '').rpartition('/')[2]}{suffix}"
    elif not path.suffix:
        path = path.with_suffix(suffix)
    elif path.suffix.lower() != suffix:
        kind = "Python" if suffix == ".py" else "TOML"
        raise InputError(
            f"The copy is a {kind} file, so {path} would not be read. End its name with {suffix}."
        )
    copies = {path: found.path}
    if suffix == ".py":
        copies[path.with_suffix(".toml")] = found.path.with_suffix(".toml")
    for taken in filter(os.path.lexists, copies):
        raise InputError(f"{taken} exists, and was left as it is. Name another destination.")
    path.parent.mkdir(parents=True, exist_ok=True)
    for target, source in copies.items():
        with target.open("xb") as file:
            file.write(extended_text().encode() if found.name == EXTENDED else source.read_bytes())
    return list(copies)
