"""Finds input files and streams their text: plain or JSONL, gzipped or not, or standard input."""

import gzip
import json
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any, cast

from slop.decoding import decode_stream
from slop.errors import SlopError

STDIN = "-"
MAX_RECORD_CHARS = 50_000_000
_JSONL_SUFFIXES = (".jsonl", ".ndjson")
_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", *_JSONL_SUFFIXES)
_TYPESET = {"\xad": "", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_BLOCK_BYTES = 1 << 18
_OBJECT = re.compile(r'\s*\{\s*"')
_ARRAY = re.compile(r'\s*\[\s*(?:\{\s*"|"[^"\n]*"\s*,)')


def _suffix(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def expand(paths: Iterable[str]) -> Iterator[str]:
    """The paths, with each folder replaced by the text files under it. A folder with none is kept."""
    for path in paths:
        found = False
        if path != STDIN:
            for folder, folders, names in os.walk(path):
                folders[:] = sorted(name for name in folders if not name.startswith("."))
                for name in sorted(names):
                    if _suffix(name) in _SUFFIXES and not name.startswith("."):
                        found = True
                        yield os.path.join(folder, name)
        if not found:
            yield path


def _bytes(path: str) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            file = (
                cast(BufferedReader, sys.stdin.buffer)
                if path == STDIN
                else stack.enter_context(open(path, "rb"))
            )
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            stream = stack.enter_context(gzip.open(file)) if zipped else file
            while block := stream.read(_BLOCK_BYTES):
                yield block
    except IsADirectoryError:
        raise SlopError(
            f"This folder has no {', '.join(_SUFFIXES)} files. Name other files directly."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SlopError("The gzip data is damaged or cut short. Copy or download the file again.") from None
    except OSError as error:
        raise SlopError(f"{error.strerror}. Check the path.") from None


def read(path: str) -> tuple[bool, Iterator[str]]:
    """Whether the file is JSONL, by its name or how it opens, and its text in blocks."""
    blocks = map(_composed, decode_stream(_bytes(path)))
    first = next(blocks)
    if _ARRAY.match(first):
        raise SlopError("This is a JSON list. Convert it to JSONL, one record a line: jq -c '.[]'")
    return _suffix(path) in _JSONL_SUFFIXES or _looks_like_jsonl(first), chain([first], blocks)


def _looks_like_jsonl(opening: str) -> bool:
    """Whether it opens with an object, or most of its first lines do, as under a title or a comment."""
    objects = [bool(_OBJECT.match(line)) for line in opening.split("\n", 20)[:20] if line.strip()]
    return bool(_OBJECT.match(opening)) or sum(objects) > len(objects) / 2


def _composed(text: str) -> str:
    """Undo what would split a word: accents saved apart, and a typesetter's ligatures and soft hyphens."""
    text = unicodedata.normalize("NFC", text)
    for mark, letters in _TYPESET.items():
        if mark in text:
            text = text.replace(mark, letters)
    return text


def lines(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, numbered from 1."""
    number, held = 0, list[str]()
    for block in chain(blocks, ["\n"]):
        *whole, rest = block.split("\n")
        if whole:
            whole[0], held = "".join([*held, whole[0]]), []
        for line in whole:
            number += 1
            if line.strip():
                yield number, line
        held.append(rest)
        if sum(map(len, held)) > MAX_RECORD_CHARS:
            raise SlopError(
                f"Line {number + 1} is over the limit of {MAX_RECORD_CHARS:,} characters. Split it."
            )


def parse_record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise SlopError("This is not a JSON object. JSONL has one whole object on each line.")
    return record


def text_of(record: dict[str, Any], field: str) -> str:
    """The record's text. A dotted field such as `messages.-1.content` reaches inside objects and lists."""
    value: Any = record
    try:
        for key in [field] if field in record else field.split("."):
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        known = ", ".join(repr(key[:30]) for key in list(record)[:10]) or "none"
        raise SlopError(
            f"The record has no field {field!r}. Choose one with --field; it has {known}."
        ) from None
    if not isinstance(value, str | None):
        raise SlopError(f"The field {field!r} is not a string. Choose another with --field.")
    return _composed(value or "")
