"""What the model said to its user, or to itself, in place of the story. `notes.toml` holds the wording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from longform.bundled_files import bundled_toml
from longform.defects.kinds import Defect
from longform.defects.passages import Span, lines

_OPENING_LINES = 2
_CLOSING_LINES = 3
_READ_CHARACTERS = 600
"""Of a longer line only the two ends are read, which bounds what any pattern can cost."""
_PLAIN = {"’": "'", "*": "", "\u202f": " ", "\u2009": " ", "\xa0": " ", "‑": "-"}
_SPEECH = re.compile(r'["“„«»「『][^"“”«»「」『』]*+["”“»«」』]?|(?<!\w)[‘\'](?=\w).*')
_LEAD = "#>-–—•_~ \t"


@dataclass(frozen=True)
class _Rule:
    name: str
    where: str
    opens: re.Pattern[str] | None
    says: dict[str, bytes]
    beside: re.Pattern[str] | None

    def fitting(self, lines: Sequence[str], places: Sequence[int], whole: bytes) -> Sequence[int]:
        """`whole` is the lines as bytes, which are searched faster than text with a curly quotation mark."""
        if self.says:
            # One byte is looked for many times faster, and rules out tags and other scripts.
            said = [phrase for phrase, raw in self.says.items() if raw[0] in whole and raw in whole]
            places = [at for at in places if self._is_said(said, lines[at])] if said else []
        if self.opens:
            places = [at for at in places if self.opens.match(lines[at])]
        if self.beside:
            places = [at for at in places if self.beside.search(self._unspoken(lines[at]))]
        return places

    def _is_said(self, phrases: Sequence[str], line: str) -> bool:
        return any(phrase in line and phrase in self._unspoken(line) for phrase in phrases)

    def _unspoken(self, line: str) -> str:
        """A line that opens as a note is no speech, whatever it goes on to quote."""
        return line if self.opens else _SPEECH.sub(" ", line)


@cache
def _wording() -> tuple[list[_Rule], frozenset[str]]:
    data = bundled_toml(Path(__file__).with_name("notes.toml"))

    def pattern(choices: list[str] | None, lead: str = "") -> re.Pattern[str] | None:
        if not choices:
            return None
        whole = re.sub(r"%(\w+)%", lambda term: f"(?:{data['terms'][term[1]]})", "|".join(choices))
        return re.compile(f"{lead}(?:{whole})")

    rules = [
        _Rule(
            rule["name"],
            rule.get("where", "anywhere"),
            pattern(rule.get("opens"), lead=r"[(\[（【]?"),
            {phrase: phrase.encode() for phrase in rule.get("says", ())},
            pattern(rule.get("beside")),
        )
        for rule in data["rule"]
    ]
    return rules, frozenset(data["languages"])


def knows_notes_in(language: str) -> bool:
    return language in _wording()[1]


def find_notes(text: str) -> Defect | None:
    spans = lines(text)
    plain = [_plain(text[start:end]) for start, end in spans]
    whole, every = "\n".join(plain).encode(errors="replace"), range(len(spans))
    opening, closing = every[:_OPENING_LINES], every[-_CLOSING_LINES:]
    places = {"anywhere": every, "opening": opening, "closing": closing, "edges": [*opening, *closing]}
    found: dict[Span, str] = {}
    for rule in _wording()[0]:
        for at in rule.fitting(plain, places[rule.where], whole):
            found.setdefault(spans[at], rule.name)
    if not found:
        return None
    count = "1 line is" if len(found) == 1 else f"{len(found):,} lines are"
    return Defect(
        "notes_to_user", f"{count} not story: {', '.join(dict.fromkeys(found.values()))}", tuple(found)
    )


def _plain(line: str) -> str:
    if len(line) > 2 * _READ_CHARACTERS:
        line = f"{line[:_READ_CHARACTERS]} {line[-_READ_CHARACTERS:]}"
    for mark, plain in _PLAIN.items():
        line = line.replace(mark, plain)
    return line.lower().lstrip(_LEAD).rstrip("_ ")
