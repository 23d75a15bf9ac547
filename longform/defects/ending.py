"""A chapter that stops before its end."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from longform.bundled_files import bundled_toml
from longform.defects.kinds import Defect
from longform.defects.passages import Span, lines
from longform.paragraphs import is_heading
from longform.story import Chapter
from slop.language.scripts import THAI_AND_LAO

_SHOWN_CHARACTERS = 200
_LONGEST_SIGN_OFF = 60  # characters
_DANGLING = ",;，、；([“‘„（「『¿¡"
_WRAPPED = re.compile(r"[*_]{1,3}[^*_]+[*_]{1,3}")
_SIGNED = re.compile(r"[*_]*(?:[—–―~>|]|--?\s?[A-Z]).*|[^:]{1,30}:.+")
"""A name after a dash, or a field of a form, chat or log."""
_NO_FULL_STOPS = re.compile(f"[{THAI_AND_LAO}]")


@cache
def _closing() -> re.Pattern[str]:
    """A link, a hashtag, or "the end" in another language."""
    words = "|".join(bundled_toml(Path(__file__).with_name("words.toml"))["closings"].values())
    return re.compile(rf"(?:https?://|www\.|doi:|#)\S+$|^[\W_]*(?:{words})[\W_]*$", re.I)


def ends_without_stops(text: str) -> bool:
    """Whether it ends in Thai or Lao, where a finished sentence looks like an unfinished one."""
    return bool(_NO_FULL_STOPS.search(text[-_LONGEST_SIGN_OFF:]))


def find_cut_off(chapter: Chapter, notes: Defect | None) -> Defect | None:
    text = chapter.text.rstrip()
    last_lines = lines(text)[-3:]
    ending = tuple((max(start, end - _SHOWN_CHARACTERS), end) for start, end in last_lines[-1:])
    if chapter.cut_off:
        return Defect("cut_off", "stopped at the token limit", ending)
    if not text or ends_without_stops(text) or _is_short_note(last_lines[-1], notes):
        return None
    *before, last = (text[start:end] for start, end in last_lines)
    if _is_unfinished(last) and not _needs_no_stop(last, before):
        return Defect("cut_off", "stops in mid-sentence", ending)
    return None


def _is_short_note(line: Span, notes: Defect | None) -> bool:
    return line[1] - line[0] <= _LONGEST_SIGN_OFF and notes is not None and line in notes.passages


def _is_unfinished(line: str) -> bool:
    bare = line.rstrip("*_ ")
    if bare.endswith(' "'):
        return True
    last = bare[-1:]
    # German closes a quotation with the mark that opens one in English.
    closes_quotation = last in ("“", "‘") and bare[-2:-1].strip() != ""
    return (
        bool(last) and not closes_quotation and (unicodedata.category(last)[0] in "LN" or last in _DANGLING)
    )


def _needs_no_stop(line: str, before: list[str]) -> bool:
    """Whether it is a line of a kind that goes without a full stop, such as a signature or a sign."""
    if _WRAPPED.fullmatch(line) or _closing().search(line[-_SHOWN_CHARACTERS:]):
        return True
    if before and line.startswith("- ") and before[-1].startswith("- ") and _is_unfinished(before[-1]):
        return True
    if len(line) > _LONGEST_SIGN_OFF or line[-1] in _DANGLING:
        return False
    # A letter's closing line, a lead-in to a message, or verse.
    led_in = any(
        len(one) <= _LONGEST_SIGN_OFF and _is_unfinished(one) for one in before[-1:] if not is_heading(one)
    )
    announced = any(one.rstrip("*_").endswith((":", "：")) for one in before[-1:])
    in_capitals = line.isupper() and len(line) > 2
    return led_in or announced or in_capitals or is_heading(line) or bool(_SIGNED.fullmatch(line))
