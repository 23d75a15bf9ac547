"""The rating pages' HTML. Each is whole in one response, so a reader's token need open nothing else."""

from pathlib import Path

from starlette.responses import HTMLResponse

from longform.web.document import STATIC, document, new_environment

HERE = Path(__file__).parent
STYLES = (HERE / "static" / "rating.css",)
READERS_SCRIPTS = (STATIC / "prose.js", HERE / "static" / "rating.js")
_ENVIRONMENT = new_environment(HERE / "templates")


def page(
    template: str, status: int = 200, scripts: tuple[Path, ...] = (), /, **values: object
) -> HTMLResponse:
    made = document(
        _ENVIRONMENT.get_template(template), values, STYLES, scripts, may_fetch=True, may_post=True
    )
    return HTMLResponse(made.html, status, made.headers)
