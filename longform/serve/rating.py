"""A reader's routes. They send `Shown` and `Answer` records only, and no error that could name a run."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from longform.errors import LongformError
from longform.ratings.folder import RoundFolder, find_reader
from longform.ratings.records import CHOICES, LONGEST_NOTE, MOST_MARKS, Answer, Reader
from longform.serve.guard import READERS_PATH
from longform.serve.pages import READERS_SCRIPTS, page

log = logging.getLogger(__name__)
Handler = Callable[[RoundFolder, Reader, int, bytes], Response]


def routes(runs_dir: Path) -> list[BaseRoute]:
    def for_reader(handle: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(answer, request, await request.body())

        def answer(request: Request, body: bytes) -> Response:
            try:
                found = find_reader(runs_dir, request.path_params["token"])
                if found is None:
                    raise HTTPException(404, "This link does not work. Check that all of it was copied.")
                folder, reader = found
                if folder.round().closed:
                    raise HTTPException(410, "This round has closed. Your ratings are saved. Thank you.")
                number = request.path_params.get("number", "1")
                if number not in map(str, range(1, len(reader.items) + 1)):
                    raise HTTPException(404, "There is no such item.")
                return handle(folder, reader, int(number) - 1, body)
            except (OSError, LongformError) as error:
                log.warning("A reader's request failed: %s", error)
                raise HTTPException(
                    503, "The round's files could not be used. Tell whoever sent the link."
                ) from None

        return endpoint

    link = READERS_PATH + "{token}"
    return [
        Route(link, for_reader(_page)),
        Route(link + "/progress", for_reader(_progress)),
        Route(link + "/items/{number}", for_reader(_item)),
        Route(link + "/items/{number}", for_reader(_save), methods=["PUT"]),
    ]


def _page(folder: RoundFolder, reader: Reader, index: int, body: bytes) -> Response:
    kind = folder.round().kind
    limits = {"longest": LONGEST_NOTE, "most_marks": MOST_MARKS}
    return page("rating.html", 200, READERS_SCRIPTS, kind=kind, choices=CHOICES[kind], **limits)


def _progress(folder: RoundFolder, reader: Reader, index: int, body: bytes) -> Response:
    return JSONResponse({"rated": [answer.choice is not None for answer in folder.answers(reader)]})


def _item(folder: RoundFolder, reader: Reader, index: int, body: bytes) -> Response:
    texts = [folder.shown(source).model_dump() for source in reader.items[index]]
    return JSONResponse({"texts": texts, "answer": folder.answer(reader, index).model_dump()})


def _save(folder: RoundFolder, reader: Reader, index: int, body: bytes) -> Response:
    """The answer is on disk before the reader is told so. Sending it twice changes nothing."""
    try:
        answer = Answer.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        raise HTTPException(422, f"The answer cannot be read: {fault['msg']}.") from None
    if answer.choice not in (None, *CHOICES[folder.round().kind]):
        raise HTTPException(422, "That is not one of this round's choices.")
    if any(mark.side >= len(reader.items[index]) for mark in answer.marks):
        raise HTTPException(422, "A note is on a text that this item does not have.")
    folder.save_answer(reader, index, answer)
    return JSONResponse({"saved": True})
