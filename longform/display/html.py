"""What every web page needs to keep text as text."""

import base64
import functools
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from longform.display.wording import printable


def environment_for(templates: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(templates),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )


def allowed(source: str) -> str:
    """The content security policy lets this exact text run, and nothing else."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@functools.cache
def joined(paths: tuple[Path, ...]) -> str:
    """Bundled styles or scripts as one text, to go inside a page."""
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
