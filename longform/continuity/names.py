"""Names whose spelling drifts, found without a model.

Two spellings are one name if they are nearly alike, and one either takes over from the other for a stretch
or is a rare slip among its uses. Two names that are in use side by side belong to two people.

The bar rises with the number of names in a text, which keeps novels quiet and is why fewer drifts are caught
in them. A name that is replaced by a quite different one is for the judge to find.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from longform.story import Chapter
from slop.language import language_of, name_of
from slop.language.scripts import script_of
from slop.language.table import table
from slop.vocabulary import usual_rates

_WORD = re.compile(r"([^\W\d_]+)")
"""Letters alone, unlike `slop.language`'s words, so that "Mara's" and "Mara-Lee" are uses of "Mara"."""
TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Capt", "Lt", "Sgt", "Col", "Mme", "M"})
_WITHIN_SENTENCE = re.compile(r"[*_]*[,;]?[^\S\n]+[*_]*")
_LONGEST = 30
_STEM = 4
_CASE_ENDING = 3
_ROOM_FOR_TWO = 7
"""Names shorter than this are too often two slips apart by chance."""
_CROWD = 200
"""More spellings than this with one stem are generated text, and comparing them all would take too long."""
_USUAL_CAST = 50
"""In a text with more names than this, two are more often alike by chance."""
_PLURALS = ("s", "es")
_DERIVED = re.compile(
    r"i?a?ns?|ese|ish|ism|ists?|ites?|ic|ical|al|ern|ers?|ity|ies|i[sz]ed|ed|ing|ly|m[ae]n|land|ville|town"
)
WEIGHTS = {
    "base": -0.4,
    "length": 2.2,
    "uses": 0.7,
    "cast": -2.0,
    "slip in a large cast": -0.3,
    "one stretch": 1.6,
    "side by side": -3.5,
    "shared company": 2.4,
    "own company": -1.9,
    "article": -2.0,
    "ending": -1.5,
    "short stem": -2.7,
    "first letter": -4.8,
    "plural": -3.6,
    "derived": -1.8,
    "pet name": -0.6,
    "plain word": -5.4,
}
"""A logistic regression, from `python benchmarks/name_drift.py --fit`. A sum above zero is a drift."""


@dataclass(frozen=True, slots=True)
class Mention:
    chapter: int
    start: int
    end: int
    position: int
    """Grows through the story."""
    inside: bool
    """Not at the start of a sentence, so its capital means something."""
    before: str
    after: str
    """The neighbouring words, where only a space or an apostrophe lies between."""


@dataclass(frozen=True)
class Words:
    capitalised: dict[str, list[Mention]]
    lower: Counter[str]
    cast: int
    """How many different words take a capital within a sentence."""


def read_words(chapters: Sequence[Chapter]) -> Words:
    capitalised: dict[str, list[Mention]] = defaultdict(list)
    counts: Counter[str] = Counter()
    position = 0
    for chapter in chapters:
        # Words lie at the odd places, with what comes between them at the even ones.
        pieces = ["", "", *_WORD.split(f"\n{chapter.text}\n"), "", ""]
        starts = [0, *accumulate(map(len, pieces))]
        counts.update(pieces[3:-2:2])
        for at in [at for at in range(3, len(pieces) - 2, 2) if pieces[at][0].isupper()]:
            before, left, word, right, after = pieces[at - 2 : at + 3]
            if word[-1].islower():
                titled = before in TITLES and left == ". "
                mention = Mention(
                    chapter.number,
                    starts[at] - 1,
                    starts[at + 1] - 1,
                    position + at // 2,
                    inside=titled or bool(_WITHIN_SENTENCE.fullmatch(left)),
                    before=before if titled or left == " " else "",
                    after=after if right in (" ", "'", "’") else "",
                )
                capitalised[word].append(mention)
        position += len(pieces) // 2
    lower = Counter({word: count for word, count in counts.items() if word.islower()})
    cast = sum(any(mention.inside for mention in mentions) for mentions in capitalised.values())
    return Words(dict(capitalised), lower, cast)


@dataclass(frozen=True)
class Drift:
    name: str
    variant: str
    uses: list[Mention]
    slips: list[Mention]
    """Where the name, and where the variant, is written."""


def unreadable_in(chapter: Chapter) -> str | None:
    """Its language or script, if that has no capitals to know a name by."""
    script = script_of(chapter.text)
    if script is None or script in table()["capitals"]:
        return None
    language = language_of(chapter.text)
    return name_of(language) if language else script


def _is_declined(drift: Drift, chapters: Sequence[Chapter]) -> bool:
    """Whether the two may be cases of one name, as in Russian or Polish."""
    if max(len(drift.name), len(drift.variant)) - _common_start(drift.name, drift.variant) > _CASE_ENDING:
        return False
    text = next(chapter.text for chapter in chapters if chapter.number == drift.slips[0].chapter)
    return script_of(drift.name) != "Latin" or language_of(text) in table()["declined_names"]


def find_drifts(chapters: Sequence[Chapter]) -> list[Drift]:
    words = read_words(chapters)
    best: dict[str, tuple[float, Drift]] = {}
    for drift in candidates(words):
        points = sum(WEIGHTS[sign] * value for sign, value in signs(drift, words).items())
        if points > best.get(drift.variant, (0.0,))[0] and not _is_declined(drift, chapters):
            best[drift.variant] = points, drift
    return sorted((drift for _, drift in best.values()), key=lambda drift: drift.slips[0].position)


def candidates(words: Words) -> Iterator[Drift]:
    """Pairs of spellings that may be one name. The name is the first if replaced, else the commoner."""
    uses = words.capitalised
    for pair in _alike([word for word in uses if 2 <= len(word) <= _LONGEST and word not in TITLES]):
        a, b = sorted(pair, key=lambda word: uses[word][0].position)
        interleaved = any(uses[b][0].position < use.position < uses[b][-1].position for use in uses[a])
        if len(uses[b]) > len(uses[a]) and (interleaved or len(uses[a]) == 1):
            a, b = b, a
        if _is_lone_word(a, words) or _is_lone_word(b, words):
            continue
        if len(a) > 2 and _is_name(max(a, b, key=lambda word: len(uses[word])), words):
            yield Drift(a, b, uses[a], uses[b])


def signs(drift: Drift, words: Words) -> dict[str, float]:
    """What speaks for or against a drift. `WEIGHTS` says how strongly."""
    name, variant, uses, slips = drift.name, drift.variant, drift.uses, drift.slips
    one_stretch = not any(slips[0].position < use.position < slips[-1].position for use in uses)
    few = min(len(uses), len(slips))
    stem = _common_start(name, variant)
    short, long = sorted((name, variant), key=len)
    cast = math.log(max(words.cast, _USUAL_CAST) / _USUAL_CAST)
    company = _company(slips, words)
    shared_company = bool(company.keys() & _company(uses, words).keys())
    return {
        "base": 1,
        "length": math.log(min(len(name), 12) / 4),
        "uses": math.log(min(len(uses) + len(slips), 200)),
        "cast": cast,
        "slip in a large cast": cast * (few < 3),
        "one stretch": one_stretch * math.log(min(few, 8)),
        "side by side": (not one_stretch) * math.log(max(few / 3, 1)),
        "shared company": shared_company,
        "own company": not shared_company and company.total() > len(slips) / 2,
        "article": abs(_article_share(uses) - _article_share(slips)) > 0.9,
        "ending": not _one_slip(name, variant),
        "short stem": not _one_slip(name, variant) and len(name) - stem >= 3,
        "first letter": stem == 0,
        "plural": long in (short + ending for ending in _PLURALS),
        "derived": _is_derived(name, variant),
        "pet name": (len(variant) < len(name) and stem == len(variant)) or _is_pet_form(short, long),
        "plain word": any(
            words.lower[word.lower()] and not _is_name(word, words) for word in (name, variant)
        ),
    }


def _alike(spellings: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs a slip of the pen apart (two, if they are long), or with one stem and different endings."""
    groups: dict[str, list[str]] = defaultdict(list)
    for word in spellings:
        folded = word.lower()
        for key in {f"{folded[:_STEM]}-", *_shortened(folded, 1 + (len(word) >= _ROOM_FOR_TWO))}:
            groups[key].append(word)
    pairs = {
        (a, b) for group in groups.values() if len(group) <= _CROWD for a in group for b in group if a < b
    }
    return ((a, b) for a, b in sorted(pairs) if _one_slip(a, b) or _other_ending(a, b) or _two_slips(a, b))


def _shortened(word: str, most: int) -> set[str]:
    """The word with up to so many letters dropped."""
    found = {word}
    for _ in range(most):
        found |= {one[:at] + one[at + 1 :] for one in found for at in range(len(one))}
    return found


def _two_slips(a: str, b: str) -> bool:
    """Whether they are two slips apart: Greythorne and Graythorn, Eleanor and Elinor."""
    if max(len(a), len(b)) < _ROOM_FOR_TWO or a[0] != b[0]:
        return False
    shared = _shortened(a.lower(), 2) & _shortened(b.lower(), 2)
    return any(len(one) >= max(len(a), len(b)) - 2 for one in shared)


def _one_slip(a: str, b: str) -> bool:
    """A letter changed, added or dropped, or two swapped."""
    a, b = a.lower(), b.lower()
    start = _common_start(a, b)
    a, b = a[start:], b[start:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _other_ending(a: str, b: str) -> bool:
    stem = _common_start(a, b)
    return stem >= _STEM and max(len(a), len(b)) - stem <= 4


def _is_derived(a: str, b: str) -> bool:
    """Whether one is the other's adjective, or both come from a third: Italian, Germans and Germany."""
    stem = _common_start(a, b)
    return any(
        _DERIVED.fullmatch(one[cut:])
        and (other[cut:] in ("", "a", "e", "y", "o", "ia", "s", "as") or _DERIVED.fullmatch(other[cut:]))
        for one, other in ((a, b), (b, a))
        for cut in range(max(_STEM - 1, stem - 2), stem + 1)
    )


def _is_pet_form(a: str, b: str) -> bool:
    """Whether one is a pet form: Georgie and George, Kenny and Kenneth."""
    stem = _common_start(a, b)
    return stem >= _STEM and any(word[stem:] in ("y", "ie", "ey") for word in (a, b))


def _article_share(mentions: Sequence[Mention]) -> float:
    return sum(mention.before.lower() in ("the", "a", "an") for mention in mentions) / len(mentions)


def _is_name(word: str, words: Words) -> bool:
    mentions, lower = words.capitalised.get(word, []), words.lower[word.lower()]
    inside = sum(mention.inside or (mention.after == "s" and not lower) for mention in mentions)
    return inside > lower / 2 or (not lower and len(mentions) >= 3)


def _is_lone_word(word: str, words: Words) -> bool:
    """An English word whose only capital opens a sentence or a quotation, as "Liar." beside Liam."""
    first, *others = words.capitalised[word]
    return not others and not first.inside and word.lower() in usual_rates()


def _common_start(a: str, b: str) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _company(mentions: Sequence[Mention], words: Words) -> Counter[str]:
    """The titles, first names and surnames that stand beside a name, marked with their side."""
    beside = Counter(word for mention in mentions for word in (f"<{mention.before}", f">{mention.after}"))
    named = (word for word in beside if len(word) > 2 and word[1].isupper())
    return Counter({word: beside[word] for word in named if _is_title_or_name(word[1:], words)})


def _is_title_or_name(word: str, words: Words) -> bool:
    return word in TITLES or any(mention.inside for mention in words.capitalised.get(word, ()))
