"""Plain text and Markdown."""

import re
import statistics
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from longform.manuscripts.contents import typed_contents
from longform.manuscripts.document import BLANK, LONGEST_TITLE, WIDE, Document, Line, columns
from longform.manuscripts.remarks import left_out
from longform.words import count_words

_METADATA = re.compile(r"\A\s*---\n\w[\w -]*:.*\n(?:(?:[\w-]+:.*|[ \t#-].*)?\n){0,60}?(?:---|\.\.\.)\n")
_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,5000}?-->", re.DOTALL)
_TITLE = re.compile(r"^title: *[\"']?(.{1,200}?)[\"']? *$", re.IGNORECASE | re.MULTILINE)
_HASHES = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[^\W\d_]{2,} ))(.*\w.*)")
_TAGGED = re.compile(r"\s*<h([1-6])\b[^<>]*>(.*\w.*)</h\1>", re.IGNORECASE)
_ANCHOR = re.compile(r"\{#[^{}]*\}|</?a\b[^<>]*>")
_UNDERLINE = re.compile(r"\s*(?:={3,}|-{3,})")
_INVISIBLE = re.compile("[\ufeff\u200b\u00ad]")
_SENTENCE_END = tuple(".!?…:\"”’'»«*_。！？」』")
_BETWEEN_WIDE = re.compile(rf"\n(?:(?<={WIDE.pattern}\n)|(?={WIDE.pattern}))")
_RUBY = re.compile(r"<(r[pt])>[^<>]*</\1>|</?(?:ruby|rb)>|(?<=[一-鿿々])《[ぁ-ヿ]{1,20}》")
# Aozora Bunko's notation for Japanese books: its legend, readings and typesetter's notes, and a heading.
_AOZORA = re.compile(
    r"^-{20,}\n【テキスト中に現れる記号について】\n(?:.*\n){1,40}?-{20,}$|《[^《》\n]*》|［＃[^［］\n]*］|｜",
    re.MULTILINE,
)
_AOZORA_HEADING = re.compile(r"^(?=.*［＃[^［］\n]{0,100}([大中小])見出し］)", re.MULTILINE)


def read_plain(text: str) -> Document:
    title = _TITLE.search(text[:2000])
    text = tidy(text)
    remarks = []
    is_aozora = "［＃" in text
    if is_aozora:
        text = _AOZORA_HEADING.sub(lambda found: "#" * ("大中小".index(found[1]) + 1) + " ", text)
    for what, pattern in (
        ("Markdown's metadata", _METADATA),
        ("comments", _COMMENT),
        ("readings and typesetter's notes", _AOZORA if is_aozora else _RUBY),
    ):
        if len(rest := pattern.sub("", text)) < len(text):
            remarks += left_out(what, max(0, count_words(text) - count_words(rest)))
            text = rest
    raw = text.splitlines()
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
    return Document(lines, title[1] if title else "", _is_wrapped(lines), typed_contents(lines), remarks)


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
    widths = [0 if line.level else columns(line.text[:200]) for line in lines]
    broken = [
        width
        for width, (a, b) in zip(widths, pairwise(lines), strict=False)
        if width > 30 and b.text and not b.level and not a.text.endswith(_SENTENCE_END)
    ]
    full = [width for width in widths if width > 30]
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
    width = max(map(columns, block))
    if width < 50 and not unspaced and all(line.lstrip()[:1].isupper() for line in block):
        return ["\n".join(map(str.strip, block))]  # Verse, or an address.
    paragraphs = [[block[0].strip()]]
    for before, line in pairwise(block):
        indented = line[0].isspace() and not before[0].isspace()
        word = line.split()[0]
        had_room = columns(before) + (2 if WIDE.match(word) else len(word)) + 4 < width
        ended = before.endswith(_SENTENCE_END)
        if line.startswith("\u3000\u3000") or (ended and (indented or (unspaced and had_room))):
            paragraphs.append([])
        paragraphs[-1].append(line.strip())
    return [_BETWEEN_WIDE.sub("", "\n".join(paragraph)).replace("\n", " ") for paragraph in paragraphs]
