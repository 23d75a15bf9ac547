"""The app's reading routes. They call no model, and write nothing in the runs folder."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from longform import slop_lists
from longform.display.wording import printable
from longform.errors import LongformError
from longform.web import search, views
from longform.web.library import Files, Library, NotHere, in_words
from longform.web.reader import ShownStory

log = logging.getLogger(__name__)
T = TypeVar("T")

LONGEST_VALUE = 1_000
LONGEST_SEARCH = 200
THREADS_A_ROUTE = 4
"""Each route has its own, so that waiting for a first leaderboard holds up neither reading nor rating."""
SAME_VISIT_SECONDS = 2

Answer = Callable[[Files, Mapping[str, str]], Any]


def routes(runs_dir: Path, judging: str | None = None) -> list[BaseRoute]:
    library, lists = Library(runs_dir, judging), slop_lists.in_use()
    page = views.whole_page()
    latest: tuple[float, Files] | None = None

    def files(reuse: bool) -> Files:
        """A chapter is asked for just after its story or the status, so it need not look at every file."""
        nonlocal latest
        if not (reuse and latest and time.monotonic() - latest[0] < SAME_VISIT_SECONDS):
            latest = time.monotonic(), library.files()
        return latest[1]

    def story(files: Files, query: Mapping[str, str]) -> ShownStory:
        stories = library.shown(files, query["run"]).stories
        return _first(one for one in stories if printable(one.result.story) == query["story"])

    answers: dict[str, Answer] = {
        "status": lambda files, _: library.status(files),
        "progress": lambda files, _: library.progress(files),
        "catalog": lambda files, _: library.catalog(files),
        "overview": lambda files, _: library.overview(files),
        "baseline": lambda files, query: library.against(files, query["name"]),
        "run": lambda files, query: library.run_view(files, query["name"]),
        "model": lambda files, query: library.model_view(files, query["name"]),
        "chapters": lambda files, query: library.shown(files, query["run"]).chapters,
        "story": lambda files, query: story(files, query).outline(),
        "page": lambda files, query: _first(
            one for one in story(files, query).data["pages"] if one["key"] == query["page"]
        ),
        "search": lambda files, query: library.search(files, query["search"], query["run"]),
        "uses": lambda files, query: search.uses(
            query["run"], query["habit"], library.shown(files, query["run"]).stories
        ),
    }

    def route(name: str) -> Route:
        threads = asyncio.Semaphore(THREADS_A_ROUTE)

        def respond(query: Mapping[str, str]) -> Response:
            with slop_lists.using(lists):
                return _response(lambda: answers[name](files(reuse=name == "page"), query))

        async def endpoint(request: Request) -> Response:
            names = ("name", "run", "story", "page", "search", "habit")
            query = {one: request.query_params.get(one, "") for one in names}
            if len(query["search"]) > LONGEST_SEARCH:
                return _refusal(f"A search may have up to {LONGEST_SEARCH} characters.", 400)
            if max(map(len, query.values())) > LONGEST_VALUE:
                return _refusal("That address is too long.", 400)
            try:
                async with threads:
                    return await _on_a_thread(lambda: respond(query))
            except asyncio.CancelledError:
                return _refusal("The app is stopping.", 503)

        return Route(f"/api/{name}", endpoint)

    async def front(request: Request) -> Response:
        return HTMLResponse(page.html, headers=page.headers)

    return [Route("/", front), *map(route, answers)]


def _on_a_thread(respond: Callable[[], Response]) -> "asyncio.Future[Response]":
    """A pool's thread would keep Ctrl-C waiting until every run was read, which may take minutes."""
    future: Future[Response] = Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=lambda: future.set_result(respond()), daemon=True).start()
    return asyncio.wrap_future(future)


def _first(found: Iterable[T]) -> T:
    for one in found:
        return one
    raise NotHere


def _response(answer: Callable[[], Any]) -> Response:
    """Pieces of HTML go as JSON too, so that no address but the page's own is ever drawn as a document."""
    try:
        return Response(views.as_json(answer()), media_type="application/json")
    except NotHere:
        return _refusal("The runs folder does not hold that.", 404)
    except Exception as error:
        if not isinstance(error, LongformError):
            log.debug("A run could not be read.", exc_info=True)
        return _refusal(in_words(error), 422)


def _refusal(message: str, status: int) -> Response:
    return PlainTextResponse(printable(message), status)
