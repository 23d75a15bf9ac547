"""The owner's routes: starting a round, its readers' links, and what they have said."""

import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl, quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from longform.errors import InputError, LongformError
from longform.ratings.folder import RoundFolder, all_rounds
from longform.ratings.records import CHOICES
from longform.ratings.rounds import MOST_ITEMS, MOST_READERS, add_readers, set_closed, start_round
from longform.ratings.rows import rating_rows, ratings_csv
from longform.serve.guard import READERS_PATH, Access, is_loopback
from longform.serve.pages import page
from longform.stats.stand_in import FEWEST_ITEMS, FEWEST_RATERS
from longform.store.folder import RunFolder
from longform.store.locate import runs_inside
from longform.stories.addresses import address
from longform.stories.commands import command_in

BLANK = FormData(kind="pairs", readers="3", each="20", shared="8")


class Rounds:
    def __init__(self, runs_dir: Path, access: Access) -> None:
        self.runs_dir, self.access = runs_dir, access
        self._changing = threading.Lock()

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/rounds", self.index),
            Route("/rounds", self._posted(self.start), methods=["POST"]),
            Route("/rounds/{key}", self.one),
            Route("/rounds/{key}", self._posted(self.change), methods=["POST"]),
            Route("/rounds/{key}/ratings.csv", self.csv),
        ]

    def index(self, request: Request, form: FormData = BLANK, error: str = "") -> Response:
        rounds = [
            {"href": _href(folder), "round": folder.round(), "readers": _progress(folder)}
            for folder in reversed(all_rounds(self.runs_dir))
        ]
        return page(
            "rounds.html",
            400 if error else 200,
            rounds=rounds,
            runs=list(self._runs()),
            most=MOST_ITEMS,
            fewest_items=FEWEST_ITEMS,
            fewest_raters=FEWEST_RATERS,
            form=form,
            error=error,
        )

    def start(self, request: Request, form: FormData) -> Response:
        runs, chosen = self._runs(), dict.fromkeys(map(str, form.getlist("run")))
        try:
            if unknown := [name for name in chosen if name not in runs]:
                raise InputError(f"There is no run of stories named {unknown[0]}.")
            kind = next((kind for kind in CHOICES if kind == form.get("kind")), None)
            if kind is None:
                raise InputError("Choose pairs or single chapters.")
            name, folders = str(form.get("name", "")).strip(), [runs[name] for name in chosen]
            each, shared = _number(form, "each"), _number(form, "shared")
            folder = start_round(self.runs_dir, name, kind, folders, _readers(form), each, shared)
        except (LongformError, OSError) as error:
            return self.index(request, form, str(error))
        return RedirectResponse(_href(folder), 303)

    def one(self, request: Request, error: str = "") -> Response:
        folder = self._folder(request)
        round_, readers = folder.round(), _progress(folder)
        marks = [
            (reader, item[mark.side], mark)
            for reader in folder.readers()
            for item, answer in zip(reader.items, folder.answers(reader), strict=True)
            for mark in answer.marks
        ]
        site = self.access.public_url or f"{request.url.scheme}://{request.url.netloc}"
        return page(
            "round.html",
            400 if error else 200,
            round=round_,
            href=_href(folder),
            readers=readers,
            links=site + READERS_PATH,
            only_here=not self.access.public_url and is_loopback(request.url.hostname or ""),
            reachable=self.access.token is not None,
            marks=marks,
            agreement=command_in(self.runs_dir, "agreement", *round_.runs, "--round", round_.name),
            address=address,
            error=error,
        )

    def change(self, request: Request, form: FormData) -> Response:
        folder = self._folder(request)
        try:
            if "closed" in form:
                set_closed(folder, form["closed"] == "yes")
            else:
                add_readers(folder, self._runs(), _readers(form))
        except (LongformError, OSError) as error:
            return self.one(request, str(error))
        return RedirectResponse(_href(folder), 303)

    def csv(self, request: Request) -> Response:
        text = ratings_csv(rating_rows(self.runs_dir, [self._folder(request)]), for_excel=True)
        headers = {"Content-Disposition": 'attachment; filename="ratings.csv"'}
        return Response(text, headers=headers, media_type="text/csv")

    def _posted(
        self, handle: Callable[[Request, FormData], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        def alone(request: Request, form: FormData) -> Response:
            with self._changing:
                return handle(request, form)

        async def endpoint(request: Request) -> Response:
            fields = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
            return await run_in_threadpool(alone, request, FormData(list(fields)))

        return endpoint

    def _folder(self, request: Request) -> RoundFolder:
        for folder in all_rounds(self.runs_dir):
            if folder.key == request.path_params["key"]:
                return folder
        raise HTTPException(404, "There is no such round.")

    def _runs(self) -> dict[str, RunFolder]:
        return {folder.name: folder for folder in runs_inside(self.runs_dir) if _holds_stories(folder)}


def _holds_stories(folder: RunFolder) -> bool:
    try:
        return not folder.run().is_benchmark
    except (LongformError, OSError):
        return False


def _href(folder: RoundFolder) -> str:
    return f"/rounds/{quote(folder.key)}"


def _progress(folder: RoundFolder) -> list[dict[str, object]]:
    return [
        {
            "reader": reader,
            "rated": sum(answer.choice is not None for answer in folder.answers(reader)),
            "total": len(reader.items),
        }
        for reader in folder.readers()
    ]


def _number(form: FormData, field: str) -> int:
    text = str(form.get(field, "")).strip()
    if not (text.isdecimal() and len(text) < 9):
        raise InputError(f"A count of items must be a whole number, not “{text[:20]}”.")
    return int(text)


def _readers(form: FormData) -> list[str]:
    """Names between commas, or how many readers to number."""
    text = str(form.get("readers", "")).strip()
    if text.isdecimal() and len(text) < 9:
        return [""] * min(int(text), MOST_READERS + 1)
    return [name.strip() for name in text.replace("，", ",").split(",") if name.strip()]
