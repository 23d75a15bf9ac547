"""The app's reading routes. They only read."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from longform.store.locate import all_runs
from longform.web.page import HERE, write_html


def routes(runs_dir: Path, judging: str | None = None) -> list[BaseRoute]:
    def page(request: Request) -> Response:
        return HTMLResponse(write_html(all_runs(runs_dir), judging))

    return [Route("/", page), Mount("/static", StaticFiles(directory=HERE / "static"))]
