"""The document around every page: its inline style and script, and the policy that lets nothing else run."""

import base64
import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from longform.display.wording import counted, printable

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Document:
    html: str
    policy: str

    @property
    def headers(self) -> dict[str, str]:
        """To serve it with. A browser takes `frame-ancestors` only from a header."""
        return {"Content-Security-Policy": f"{self.policy}; frame-ancestors 'none'"}


def document(
    template: Template,
    values: Mapping[str, object],
    styles: tuple[Path, ...],
    scripts: tuple[Path, ...],
    *,
    may_fetch: bool,
    may_post: bool,
) -> Document:
    """Render a template that extends document.html. It may fetch from, or post to, only its own server."""
    style, script = _joined((STATIC / "base.css", *styles)), _joined(scripts)
    sources = {
        "default-src": "'none'",
        "style-src": _hash_of(style),
        "script-src": _hash_of(script),
        "img-src": "data:",
        "connect-src": "'self'" if may_fetch else "'none'",
        "form-action": "'self'" if may_post else "'none'",
        "base-uri": "'none'",
    }
    policy = "; ".join(map(" ".join, sources.items()))
    return Document(template.render(values, style=style, script=script, policy=policy), policy)


def new_environment(*templates: Path) -> Environment:
    """One in which text stays text. It finds templates in these folders, and then in `TEMPLATES`."""
    environment = Environment(
        loader=FileSystemLoader([*templates, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(counted=counted)
    return environment


def _hash_of(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@functools.cache
def _joined(paths: tuple[Path, ...]) -> Markup:
    return Markup("\n".join(path.read_text(encoding="utf-8") for path in paths))
