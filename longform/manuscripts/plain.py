"""Plain text and Markdown."""

import re
import statistics
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from longform.manuscripts.document import BLANK, LONGEST_TITLE, Document, Line

_METADATA = re.compile(r"\A\s*---\n\w[\w -]*:.*\n(?:(?:[\w-]+:.*|[ \t#-].*)?\n){0,60}?(?:---|\.\.\.)\n")
_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,5000}?-->", re.DOTALL)
_TITLE = re.compile(r"^title: *[\"']?(.{1,200}?)[\"']? *$", re.IGNORECASE | re.MULTILINE)
_HASHES = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[^\W\d_]{2,} ))(.*\w.*)")
_TAGGED = re.compile(r"\s*<h([1-6])\b[^<>]*>(.*\w.*)</h\1>", re.IGNORECASE)
_ANCHOR = re.compile(r"\{#[^{}]*\}|</?a\b[^<>]*>")
_UNDERLINE = re.compile(r"\s*(?:={3,}|-{3,})")
_INVISIBLE = re.compile("[\ufeff\u200b\u00ad]")
_SENTENCE_END = tuple(".!?…:\"”’'»«*_。！？」")


def read_plain(text: str) -> Document:
    title = _TITLE.search(text[:2000])
    raw = tidy(_COMMENT.sub("", _METADATA.sub("", text))).splitlines()
    lines: list[Line] = []
    code = _code_blocks(raw)
    for at, line in enumerate(map(str.rstrip, raw)):
        if at in code or len(line) > LONGEST_TITLE:
            lines.append(Line(line))
        elif marked := _HASHES.fullmatch(line):
            lines.append(Line(_ANCHOR.sub("", marked[2]).strip("# "), len(marked[1])))
        elif tagged := _TAGGED.fullmatch(line):
            lines.append(Line(tagged[2].strip(), int(tagged[1])))
        elif _UNDERLINE.fullmatch(line) and _is_underlined_title(lines):
            lines[-1] = Line(lines[-1].text.strip(), 1 if "=" in line else 2)
        else:
            lines.append(Line(line) if line else BLANK)
    return Document(lines, title[1] if title else "", _is_wrapped(lines))


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\u00a0", " ")


def _code_blocks(raw: Sequence[str]) -> set[int]:
    """The lines of a log or listing within the story. A model may also fence the story, or each chapter."""
    fences = [at for at, line in enumerate(raw) if line.startswith("```")]
    inside = {at for start, end in zip(fences[::2], fences[1::2], strict=False) for at in range(start, end)}
    return inside if sum(len(raw[at]) for at in inside) < sum(map(len, raw)) / 2 else set()


def _is_underlined_title(lines: Sequence[Line]) -> bool:
    """Whether a rule here underlines a title. Under a sentence, it is a scene break."""
    if not lines or lines[-1].level or (len(lines) > 1 and any(map(str.isalnum, lines[-2].text))):
        return False
    text = lines[-1].text
    return len(text) <= 100 and any(map(str.isalnum, text)) and not text.endswith(_SENTENCE_END)


def _is_wrapped(lines: Sequence[Line]) -> bool:
    """Whether many lines of about one width break off in mid-sentence."""
    broken = [
        len(a.text)
        for a, b in pairwise(lines)
        if b.text and not (a.level or b.level) and len(a.text) > 30 and not a.text.endswith(_SENTENCE_END)
    ]
    full = [len(line.text) for line in lines if len(line.text) > 30 and not line.level]
    if len(broken) < max(2, len(full) / 4):
        return False
    width = statistics.median(broken)
    return width <= 130 and sum(length > 1.3 * width for length in full) <= len(full) / 20


def prose(lines: Sequence[Line], wrapped: bool) -> str:
    """One line for each paragraph, with a blank line between them, whatever the file's own layout."""
    blocks: list[list[str]] = [[]]
    for line in lines:
        if 0 < line.level <= 6 and 0 < len(line.text) <= LONGEST_TITLE:
            blocks += [[f"{'#' * line.level} {line.text}"], []]
        elif line.text:
            blocks[-1].append(line.text)
        elif blocks[-1]:
            blocks.append([])
    blocks = [block for block in blocks if block]
    # Where blank lines are rare they mark scenes, and paragraphs are marked in another way.
    unspaced = sum(map(len, blocks)) > (20 if wrapped else 4) * len(blocks)
    if wrapped:
        paragraphs = [one for block in blocks for one in _unwrapped(block, unspaced)]
    else:
        paragraphs = [("\n\n" if unspaced else "\n").join(map(str.strip, block)) for block in blocks]
    return "\n\n".join(paragraphs)


def _unwrapped(block: Sequence[str], unspaced: bool) -> list[str]:
    width = max(map(len, block))
    if width < 50 and not unspaced and all(line.lstrip()[:1].isupper() for line in block):
        return ["\n".join(map(str.strip, block))]  # Verse, or an address.
    paragraphs = [[block[0].strip()]]
    for before, line in pairwise(block):
        indented = line[0].isspace() and not before[0].isspace()
        had_room = len(before) + len(line.split()[0]) + 4 < width
        if before.endswith(_SENTENCE_END) and (indented or (unspaced and had_room)):
            paragraphs.append([])
        paragraphs[-1].append(line.strip())
    return [" ".join(paragraph) for paragraph in paragraphs]
