"""Reading whatever a path holds as manuscripts."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from longform.display.wording import counted
from longform.errors import InputError
from longform.files import LIMIT, MB, kind_of, read_bytes
from longform.manuscripts.account import OFFER
from longform.manuscripts.archive import Archive, refuse_overpacked
from longform.manuscripts.document import Document, Line, Manuscript
from longform.manuscripts.epub import CONTAINER, read_epub
from longform.manuscripts.headings import classify, undecorated
from longform.manuscripts.jsonl import read_stories
from longform.manuscripts.order import as_heading, by_titles, number_of, place, spaced
from longform.manuscripts.plain import prose, read_plain
from longform.manuscripts.remarks import Remark, on_numbering
from longform.manuscripts.split import (
    MOST_CHAPTERS,
    NO_HEADINGS,
    Splitting,
    equal_parts,
    split,
    within_licence,
)
from longform.manuscripts.word import main_part, read_word
from longform.store.records import GivenChapter
from longform.words import count_words
from slop.decoding import decode
from slop.errors import SlopError

_BOOKS = (".txt", ".text", ".md", ".markdown", ".docx", ".epub")
_JSON = (".jsonl", ".ndjson", ".json")
_UNREAD = {
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF file",
    b"\xd0\xcf\x11\xe0": "an old Word file, or one with a password",
}
_SAVE_AS = "Save it as .docx, .epub, .md or .txt."


def read_source(path: Path, field: str, how: Splitting) -> list[Manuscript]:
    if path.is_dir():
        return _read_folder(path, how)
    content = _open(path)
    if isinstance(content, str) and (kind_of(path) in _JSON or re.match(r'\s*\{\s*"', content)):
        stories = read_stories(content, path, field, how)
    else:
        stories = [split(_document(content), stem(path), how)]
        if stories[0].split_by == NO_HEADINGS and stories[0].chapters:
            found = "No line matches --pattern" if how.pattern else "No chapter headings were found"
            raise InputError(f"{found} in {path}. {OFFER} If it is one chapter of a book, import its folder.")
    if not any(story.chapters for story in stories):
        raise InputError(f"{path} holds no text. Check that it is the right file.")
    return stories


def stem(path: Path) -> str:
    path = path.resolve() if path.name in ("", "..") else path
    return path.name if path.is_dir() else Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def _open(path: Path) -> Document | str:
    """Read a file by what it holds, whatever it is called."""
    data = read_bytes(path)
    if path.is_file():  # A pipe has no size.
        refuse_overpacked(path, path.stat().st_size, len(data))
    for start, kind in _UNREAD.items():
        if data.startswith(start):
            raise InputError(f"{path} is {kind}, which cannot be read. {_SAVE_AS}")
    if data.startswith(b"PK\x03\x04") or kind_of(path) in (".docx", ".epub"):
        archive = Archive(path, data)
        if CONTAINER in archive:
            return read_epub(archive)
        if part := main_part(archive):
            return read_word(archive, part)
        raise InputError(f"{path} is neither a Word document nor an EPUB. {_SAVE_AS}")
    if kind_of(path) in (".html", ".htm", ".xhtml", ".xml"):
        raise InputError(f"{path} is markup, which would be judged as if it were prose. {_SAVE_AS}")
    try:
        return decode(data)
    except SlopError as error:
        raise InputError(f"{path}: {error}") from None


def _document(content: Document | str) -> Document:
    return read_plain(content) if isinstance(content, str) else content


def _read_folder(folder: Path, how: Splitting) -> list[Manuscript]:
    """One book, a chapter to a file; or several, if each file has chapters from 1 of its own."""
    paths, skipped = _chapter_files(folder)
    documents, size = [], 0
    for path in paths:
        documents.append(_document(_open(path)))
        if (size := size + sum(len(line.text) + 1 for line in documents[-1].lines)) > LIMIT:
            raise InputError(f"{folder} unpacks to more than the limit of {LIMIT / MB:g} MB. Split it.")
    inner = Splitting(how.pattern)
    books = [split(document, stem(path), inner) for path, document in zip(paths, documents, strict=True)]
    if len(books) > 1 and all(map(_is_whole_book, books)) and not all(map(_is_part, paths)):
        return [split(d, stem(path), how) for path, d in zip(paths, documents, strict=True)]
    whole = Manuscript(stem(folder), [], "files")
    for path, document, book in zip(paths, documents, books, strict=True):
        if len(book.chapters) > 1 and (
            book.split_by == "--pattern" or _says_chapter(book) or len(books) == 1
        ):
            whole.chapters += book.chapters
            whole.heading_words += book.heading_words
            whole.remarks += _in_file(path, book.remarks)
        elif (chapter := _as_chapter(document, stem(path))).chapters:
            whole.chapters += chapter.chapters
            whole.heading_words += chapter.heading_words
            whole.remarks += _in_file(path, chapter.remarks)
        else:
            skipped.append(path)
    if not whole.chapters:
        raise InputError(f"The files in {folder} hold no text. Check that it is the right folder.")
    if not any(re.search(r"\d", str(path.relative_to(folder))) for path in paths):
        whole.chapters = by_titles(whole.chapters)
    whole.remarks += on_numbering([number_of(chapter.title) for chapter in whole.chapters])
    whole.remarks += [_on_skipped(skipped)] if skipped else []
    if how.parts:
        whole.chapters, whole.split_by = equal_parts(whole.chapters, how.parts, whole.id), "equal parts"
    return [whole]


def _in_file(path: Path, remarks: Sequence[Remark]) -> list[Remark]:
    """Its remarks under its name. They count chapters within the file, and not within the book."""
    return [one.model_copy(update={"text": f"{path.name}: {one.text}", "chapter": None}) for one in remarks]


def _on_skipped(paths: Sequence[Path]) -> Remark:
    words = dict.fromkeys(paths, 0)
    for path in paths:
        if kind_of(path) in _BOOKS:
            with contextlib.suppress(InputError):  # It is no chapter, so its faults stop nothing.
                words[path] = _document(_open(path)).words()
    ranked = sorted(paths, key=lambda path: -words[path])
    names = ", ".join(p.name + (f" ({counted(words[p], 'word')})" if words[p] else "") for p in ranked[:10])
    total = sum(words.values())
    more = f", and {len(paths) - 10:,} more: {counted(total, 'word')} in all" if paths[10:] else ""
    return Remark(kind="left_out", text=f"Left out, as empty or not chapters: {names}{more}.", words=total)


def _chapter_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to read, in order, and those passed over."""
    files: list[Path] = []
    skipped: list[Path] = []
    for path in folder.rglob("*"):
        if path.is_file() and not any(
            p.startswith((".", "~$", "__")) for p in path.relative_to(folder).parts
        ):
            heading = as_heading(spaced(stem(path)).lstrip("0123456789. "))
            is_chapter = kind_of(path) in _BOOKS and not (
                heading and heading.kind == "matter" and not heading.rest
            )
            (files if is_chapter else skipped).append(path)
        if len(files) + len(skipped) > MOST_CHAPTERS:
            raise InputError(
                f"{folder} holds more than the limit of {MOST_CHAPTERS:,} files. Name one in it."
            )
    if not files:
        raise InputError(
            f"{folder} has no chapter files ({', '.join(_BOOKS)}). Name another folder, or a file."
        )
    if sum(path.stat().st_size for path in files) > LIMIT:
        raise InputError(f"{folder} holds more than the limit of {LIMIT / MB:g} MB. Import it in parts.")
    files.sort(key=lambda path: [*map(place, path.relative_to(folder).parts[:-1]), place(stem(path))])
    return files, sorted(skipped)


def _is_part(path: Path) -> bool:
    heading = as_heading(stem(path))
    return heading is not None and heading.kind in ("part", "section", "chapter")


def _says_chapter(book: Manuscript) -> bool:
    return any((h := as_heading(chapter.title)) and h.kind == "chapter" for chapter in book.chapters)


def _is_whole_book(book: Manuscript) -> bool:
    headings = [classify(Line(chapter.title, 1)) for chapter in book.chapters[:2]]
    begins = len(headings) > 1 and (not book.chapters[0].title or any(h and h.number == 1 for h in headings))
    words = sum(count_words(chapter.text) for chapter in book.chapters)
    return (begins and _says_chapter(book)) or (len(headings) > 1 and words > 20_000)


def _as_chapter(document: Document, name: str) -> Manuscript:
    """The whole file as one chapter, under its first line if that is a heading."""
    document = within_licence(document)
    lines, title, start = document.lines, document.title or name, 0
    at = next((at for at, line in enumerate(lines) if line.text), 0)
    if lines and (heading := classify(lines[at])) and not heading.doubtful:
        title, start = undecorated(lines[at].text), at + 1
    text = prose(lines[start:], document.wrapped)
    chapters = [GivenChapter(text=text, title=title)] if text else []
    return Manuscript(
        name, chapters, "files", heading_words=document.words(0, start), remarks=document.remarks
    )
