"""Finds every line of a reply that gives a criterion a score, be it plain, in JSON or in a table.

Which of them are the verdict is for `marks` to say.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from longform.calls.json_in_text import JSON_OPENING, find_json
from slop.language.scripts import beyond_ascii

IsName = Callable[[str], bool]

_JSON_TRIES = 20
_SCORE_KEY = re.compile(r"[\W_]*(?:score|rating|value|points|mark)s?(?:[\W_\d]|out of)*", re.I)
_SCORE_CELL = re.compile(r"[\W_]*(?:n/a[\W_]*|\d(?:[\W_\d]|out of)*)", re.I)
_HEAD = 400  # Only a line's ends are searched, which keeps the time linear.
_LONGEST_LABEL = 60
_NUMBER = r"\d+(?:[.,]\d+)?"
_PLAIN_NUMBER = str.maketrans("–−,", "--.")
_THOUSANDS = re.compile(r",\d\d")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_MARKUP = re.compile(r"</?(?:b|i|p|u|em|strong|li|ul|ol|br|span|code|h\d) ?/?>|[*`]|\\(?=\W)")
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_PUNCTUATION = "‘’“”–—…"
_BULLET = r"[\W_]{0,12}?(?:(?:\d{1,2}|[a-z])[.):][\W_]{1,6}?)?"
_REMARK = re.compile(r"[\s_\"'\]]*[(\[]((?:[^\W\d]|\d+ ?(?:-|–|to) ?\d+|/)[^()\[\]]*)[)\]]")
_VALUE = re.compile(
    rf"""(?:[\s_:=|"'“”\[\]({{<>→.)–—-]|score\b|rating\b){{0,60}}?
    (?:(?P<none>n\s?/\s?a\b|n\.a\b|na(?=\W*$)|not\ applicable\b)
    |(?P<number>(?:(?<=[\s:=(\["])[-–]|−)?(?:{_NUMBER}|(?<=\s)\.\d+))
    (?:[\s_\])]*\(?(?:/|out\ of|of(?=\s*\d))\s*(?P<scale>{_NUMBER}))?)""",
    re.VERBOSE,
)
_SECOND_NUMBER = re.compile(
    r"[-–—~.,]\d|\s*(?:to|or|->|=>|→)\s*\d|\s*[%+]|[a-z⁄]"
    rf"|\s*(?:[-–—~,]|and)?\s*{_NUMBER}\s*(?:$|[/()\].,;]|out of)"
)
_DASH_AND_NUMBER = re.compile(r"\s*[-–—]\s*(\d+)")
_SENTENCE_GOES_ON = re.compile(
    r"\s+(?!points?\W*$|(?:to|or) \d|(?:because|since|as|but|though|although|due)\b)[^\W\d_]"
)
_STATED_SCALE = re.compile(r"(?:out of|/|\d ?(?:-|–|to)) ?(\d+)")
_PART_OF_A_COMMENT = re.compile(
    r"[-•]|\W*(?:strength|weakness|analysis|reason|evidence|comment|justification)"
)
_HEADING = re.compile(
    r"[\W_]*(?:\d[.)] )?(?:here are |now for )?(?:(?:my|the|own|actual|real) )*"
    r"(?P<final>(?:final|revised|corrected|updated) )?(?:(?:chapter|story|criteria|criterion|rubric) )?"
    r"(?:scores|ratings|scoring|verdict|scorecard|score summary|summary of scores)"
    r"(?: are)?(?P<remark> \([^()]*\))?[\W_]*"
)
_BETWEEN_SCORES = re.compile(r"[;|,](?!(?<=,)\d)")
_SCORE_LABEL = re.compile(r"[\W_]{0,12}(?:score|rating)\b")
_OTHER_SCORE = re.compile(
    rf"{_BULLET}[^\W\d_][^:=|]{{0,{_LONGEST_LABEL}}}?(?:[:=|]| [-–—] )\W{{0,6}}(?:\d|n/a)"
)
_CLOSING_SCORE = re.compile(rf"\b(?:score|rating): ?(?:-?{_NUMBER}(?: ?/ ?\d+)?|n/a)\W*$")


class _Pairs(list[tuple[str, object]]):
    """A JSON object that keeps repeated keys."""


def flatten_json(text: str, is_name: IsName) -> str:
    """Replace each JSON value that holds scores with those scores. The analysis in it is dropped."""
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False, parse_int=str, parse_float=str)

    def score_lines(text: str, start: int) -> tuple[list[str], int]:
        value, end = decoder.raw_decode(text, start)
        return list(_json_scores(value, is_name)), end

    parts, done = [], 0
    for start, end, lines in find_json(text, JSON_OPENING, score_lines, _JSON_TRIES):
        if lines:
            before = text[done:start]
            mark = "> " if before.rpartition("\n")[2].lstrip().startswith(">") else ""
            parts += [before, *(f"\n{mark}{line}" for line in lines), "\n"]
            done = end
    return "".join(parts) + text[done:]


def _json_scores(value: object, is_name: IsName) -> Iterator[str]:
    if isinstance(value, _Pairs):
        named = [item for _, item in value if isinstance(item, str) and is_name(item)]
        if len(named) == 1:
            yield from _json_line(named[0], value)
        for key, item in value:
            if is_name(key):
                yield from _json_line(key, item)
            elif isinstance(item, str) and _SCORE_KEY.fullmatch(key):
                yield from _json_scores(item.split("\n"), is_name)
            else:
                yield from _json_scores(item, is_name)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, str) and "\n" not in item and is_name(item.partition(":")[0]):
                yield item
            else:
                yield from _json_scores(item, is_name)


def _json_line(name: str, value: object) -> Iterator[str]:
    scores = (
        [item for key, item in value if _SCORE_KEY.fullmatch(key)] if isinstance(value, _Pairs) else [value]
    )
    for score in scores:
        if isinstance(score, str | None):
            yield " ".join(f"{name}: {'N/A' if score is None else score}".split())


def flatten_tables(lines: Iterable[str], is_name: IsName) -> Iterator[str]:
    """Turn a table's scores into lines. Criteria may run down it or across; other lines pass unchanged."""
    header: list[str] = []
    for line in lines:
        cells = _cells(line) if "|" in line or "\t" in line or "│" in line else []
        if len(cells) < 2:
            header = header if header and re.fullmatch(r"[\W_]+", line) else []
            yield line
            continue
        mark = "> " if line.lstrip().startswith(">") else ""
        names = [cell for cell in cells if is_name(cell)]
        numbers = [cell for cell in cells if _SCORE_CELL.fullmatch(cell)]
        if len(names) == 1:
            rest = cells[cells.index(names[0]) + 1 :]
            headed = [pair for pair in zip(header, cells, strict=False) if _SCORE_KEY.fullmatch(pair[0])]
            if headed:
                yield from (f"{mark}{names[0]}{_scale(heading)}: {cell}" for heading, cell in headed)
            else:
                scores = [cell for cell in rest if _SCORE_CELL.fullmatch(cell)] or rest[:1]
                yield from (f"{mark}{names[0]}: {cell}" for cell in scores)
        elif len(names) > 1 and numbers:
            yield from (f"{mark}{a}: {b}" for a, b in pairwise(cells) if is_name(a))
        elif numbers and any(map(is_name, header[: len(cells)])):
            yield from (f"{mark}{name}: {cell}" for name, cell in zip(header, cells, strict=False))
        elif not header and (names or any(map(_SCORE_KEY.fullmatch, cells))):
            header = cells
        else:
            yield line


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"[|\t│]", line.strip().lstrip("> ").strip("|│"))]


def _scale(heading: str) -> str:
    """What a column heading such as `Score (0-10)` says of the scale."""
    top = re.findall(r"\d+", heading)
    return f" (out of {top[-1]})" if top else ""


@dataclass(frozen=True)
class ScoreLine:
    name: str
    score: float | None
    problem: str
    """Why this cannot count as a score, if it cannot."""
    loose: bool
    """Words run straight on from the number, as they would in `Pacing: 3 scenes drag`."""
    quoted: str
    """`>` in a block quotation, a backtick in a code block, else empty."""
    run: int
    """The same for lines with no prose between them."""


@dataclass(frozen=True)
class ScoreHeading:
    """A line such as `Scores`, which ends the analysis."""

    final: bool
    """It says that what follows replaces earlier scores."""
    quoted: str


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What is left of a name without its case, punctuation, invisible characters and -ize spelling."""
    return _letters(_fold(name))


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("ʼ", "'").replace("‐", "-").replace("‒", "-")
        for char in set(_NOT_ASCII.findall(text)):
            if unicodedata.category(char) == "Cf":
                text = text.replace(char, "")
    text = text.casefold()
    if "*" in text or "<" in text or "`" in text or "\\" in text:
        text = _MARKUP.sub("", text)
    return " ".join(text.replace("z", "s").replace("&", " and ").split())


@lru_cache(maxsize=2048)
def may_name(text: str, names: tuple[str, ...]) -> bool:
    """False only if no criterion's letters are in the text, which is far quicker to learn than by a scan."""
    if "<" in text or "\\" in text:  # A tag or an escape may stand inside a name.
        return True
    if beyond_ascii(text).strip(_PUNCTUATION):
        text = unicodedata.normalize("NFKC", text).casefold()
    letters = _ascii_letters(text)
    return any(spelt in letters for spelt in _names_in_letters(names))


@lru_cache(maxsize=64)
def _names_in_letters(names: tuple[str, ...]) -> list[bytes]:
    return [_ascii_letters(name_key(name)) for name in names]


def _ascii_letters(text: str) -> bytes:
    spelt = text.encode("ascii", "ignore").lower().replace(b"z", b"s").replace(b"&", b"and")
    return spelt.translate(None, _NOT_ALPHANUMERIC)


@cache
def _spellings(name: str) -> str:
    """A pattern for the name with any punctuation between its letters, and its own at the end."""
    ending = re.split(r"[^\W_]", _fold(name))[-1]
    return r"[\W_]{0,4}".join(name_key(name)) + f"(?:{re.escape(ending)})?"


def _stated_scale(remark: str | None) -> str | None:
    stated = _STATED_SCALE.search(remark or "")
    return stated[1] if stated else None


class Scanner:
    def __init__(self, names: Sequence[str], high: float) -> None:
        self.high = high
        self.names = {name_key(name): name for name in names}
        spelt = "|".join(_spellings(self.names[key]) for key in sorted(self.names, key=len, reverse=True))
        self.heading_scale: str | None = None
        self.start = re.compile(rf"{_BULLET}({spelt})(?![^\W_])")

    def scan(self, text: str) -> Iterator[ScoreLine | ScoreHeading]:
        run, in_code = 0, False
        waiting, just_named = "", False  # a criterion that was named, and whose score may be further down
        self.heading_scale = None
        for raw in flatten_tables(flatten_json(text, self._is_name).splitlines(), self._is_name):
            if raw.lstrip().startswith(("```", "~~~")):
                in_code, run = not in_code, run + 1
                continue
            line = _fold(raw)
            if not any(map(str.isalnum, line)):
                continue
            quoted = ">" if line.startswith(">") else "`" if in_code else ""
            if listed := self._several(line, quoted, run):
                yield from listed
                continue
            name, rest = self._named(line)
            found = None
            if name:
                found = self._score(name, rest, quoted, run)
                if (not found or found.loose) and (closing := _CLOSING_SCORE.search(line[-40:])):
                    found = self._score(name, closing[0], quoted, run)
            elif waiting and (_SCORE_LABEL.match(line) or (just_named and not re.match(r"\d+[.)] ", line))):
                found = self._score(waiting, f" {line[:_HEAD]}", quoted, run)
                found = None if found and found.loose else found
            if found:
                yield found
                waiting = ""
            elif len(line) <= _LONGEST_LABEL and not name and (heading := _HEADING.fullmatch(line)):
                yield ScoreHeading(bool(heading["final"]), quoted)
                waiting, run, self.heading_scale = "", run + 1, _stated_scale(heading["remark"])
            else:
                is_label = len(line) <= _LONGEST_LABEL and not re.search(r"[.!?]\W*$|(?: \S+){5}", line)
                new_topic = is_label or line.startswith(("#", "overall", "total"))
                waiting = name or ("" if new_topic and not _PART_OF_A_COMMENT.match(line) else waiting)
                run += not is_label
            just_named = bool(name) and not any(map(str.isalnum, rest))

    def without_unasked(self, text: str) -> str:
        """The reply without the lines, between two scores, that score something else."""
        lines = text.splitlines()
        folded = {at: line for at, raw in enumerate(lines) if any(map(str.isalnum, line := _fold(raw)))}
        dropped: set[int] = set()
        between: list[int] | None = None
        for at, line in folded.items():
            name, rest = self._named(line.strip("| "))
            if name and self._score(name, rest, "", 0):
                dropped.update(between or ())
                between = []
            elif between is not None and not name and _OTHER_SCORE.match(line[:_HEAD]):
                between.append(at)
            else:
                between = None
        return "\n".join(line for at, line in enumerate(lines) if at not in dropped) if dropped else text

    def _named(self, line: str) -> tuple[str, str]:
        """The criterion that the line starts with, and what follows it."""
        found = self.start.match(line[:_HEAD])
        name = self.names.get(_letters(found[1]), "") if found else ""
        return name, line[found.end() : _HEAD] if found else ""

    def _is_name(self, text: str) -> bool:
        name, rest = self._named(_fold(text[:_HEAD]))
        return bool(name) and not re.search(r"[^\W_]", re.sub(r"\(.*\)|score", "", rest))

    def _several(self, line: str, quoted: str, run: int) -> list[ScoreLine]:
        """The scores of a line that is nothing but a list of them."""
        if ";" not in line and "|" not in line and "," not in line:
            return []
        found = []
        for part in _BETWEEN_SCORES.split(line.removeprefix("scores:")):
            name, rest = self._named(part.strip())
            if name and (score := self._score(name, rest, quoted, run)) and not score.loose:
                found.append(score)
            elif part and not re.fullmatch(r"[^:]{1,60}:[\s\d./]{1,12}", part):
                return []
        return found if len(found) > 1 else []

    def _score(self, name: str, rest: str, quoted: str, run: int) -> ScoreLine | None:
        remark = _REMARK.match(rest)
        value = _VALUE.match(rest, remark.end()) if remark else None
        scale = _stated_scale(remark[1]) if remark and value else None
        if not (value := value or _VALUE.match(rest)):
            return None
        after = rest[value.end() :]
        loose = bool(_SENTENCE_GOES_ON.match(after)) and not value["scale"]
        if value["none"]:
            return ScoreLine(name, None, "", loose, quoted, run)
        score = float(value["number"].translate(_PLAIN_NUMBER))
        scale = value["scale"] or scale or self.heading_scale
        dashed = _DASH_AND_NUMBER.match(after)
        is_range = dashed and score < float(dashed[1]) <= self.high
        said = f"{name} is scored {rest[value.start('number') :][:20].strip()!r}"
        problem = ""
        if is_range or _SECOND_NUMBER.match(after) or _THOUSANDS.search(value["number"]):
            problem = f"{said}, which is not one number"
        elif scale and float(scale.replace(",", ".")) != self.high:
            problem = f"{name} is scored out of {scale}, not {self.high:g}"
        elif not 0 <= score <= self.high:
            problem = f"{said}, outside 0-{self.high:g}"
        return ScoreLine(name, score, problem, loose, quoted, run)
