"""The rating pages' HTML. Each is whole in one response, so a reader's token need open nothing else."""

import functools
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup
from starlette.responses import HTMLResponse

from longform.display.html import allowed, environment_for, joined

HERE = Path(__file__).parent
WEB = HERE.parent / "web"
STYLES = (WEB / "static" / "base.css", HERE / "static" / "rating.css")
READERS_SCRIPTS = (WEB / "static" / "prose.js", HERE / "static" / "rating.js")


def page(
    template: str, status: int = 200, scripts: tuple[Path, ...] = (), /, **values: object
) -> HTMLResponse:
    style, script = joined(STYLES), joined(scripts)
    html = _environment().get_template(template).render(style=Markup(style), script=Markup(script), **values)
    policy = (
        f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


@functools.cache
def _environment() -> Environment:
    return environment_for(HERE / "templates")
