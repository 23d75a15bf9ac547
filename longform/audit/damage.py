"""Known changes to a chapter's text.

Each is a function of the text alone, so its verdict is found again in the store. Changing what one returns
makes every audit pay again. `None` means that a chapter offers nothing to change in that way.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from longform.bundled_files import PROMPTS, bundled_toml
from longform.hashing import digest
from longform.words import count_words

PADDING = 0.5
"""Padding adds this share of the chapter's words."""
KEPT_BY_CUT = 0.6
LOOPED_SHARE, LOOPS = 0.15, 3

_NUMBER = (
    r"(?:\d+|(?-i:[IVXLC]+)|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[- ](?:one|two|three|four|five|six"
    r"|seven|eight|nine))?|(?:thir|four|fif|six|seven|eigh|nine)teen|one|two|three|four|five|six|seven|eight"
    r"|nine|ten|eleven|twelve)\b"
)
_LABEL = re.compile(rf"^([^\w\n]{{0,12}}_{{0,2}}(?:end of )?chapter +){_NUMBER}", re.I | re.M)
_HEADING = re.compile(
    rf"\s*(?:#.*|\*\*.*\*\*|[^\w\n]*chapter +{_NUMBER}.{{0,80}}|第.{{1,4}}[章回].{{0,40}}"
    r"|(?:\w+ )?\d+(?:[.:].{0,60})?)[ \t]*\n\s*",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[.!?…][\"”’»])\s+|(?<=[。！？])(?![」』”])")
"""Not `slop.language`'s: these cuts are in stored prompts, so they must not move when that improves."""
_PIECE = re.compile(r"[\u3041-\u30ff\u3400-\u9fff]{1,2}[^\w\s]*\s*|[^\s\u3041-\u30ff\u3400-\u9fff]+\s*")
_WORD = re.compile(r"[^\W\d_]{3,}")


def shuffled(body: str) -> str | None:
    passages, joint = split_passages(body)
    if len(passages) < 3:
        return None
    # Of a few orders, the one that leaves the fewest neighbours together.
    seed = digest(body)
    orders = [sorted(range(len(passages)), key=lambda i: digest(seed, n, i)) for n in range(8)]
    order = min(orders, key=lambda order: sum(b == a + 1 for a, b in itertools.pairwise([-1, *order])))
    return joint.join(passages[index] for index in order)


def looped(body: str) -> str | None:
    passages, joint = split_passages(body)
    if len(passages) < 2:
        return None
    start = end = (len(passages) - 1) // 2
    while end < len(passages) and len(joint.join(passages[start:end])) < LOOPED_SHARE * len(body):
        end += 1
    return joint.join(passages[:end] + passages[start:end] * LOOPS + passages[end:])


def swapped_name(body: str) -> str | None:
    """Give the most mentioned character another name for the later half of the mentions."""
    names, other = names_in(body), unused_name(body)
    if not names or other is None:
        return None
    mention = re.compile(rf"\b{names[0]}\b")
    places = [found.start() for found in mention.finditer(body)]
    turn = places[len(places) // 2]
    return body[:turn] + mention.sub(other, body[turn:])


def cut_ending(body: str) -> str | None:
    """Break the chapter off in the middle of a sentence."""
    pieces = _PIECE.findall(body)
    end = int(KEPT_BY_CUT * len(pieces))
    while end and not pieces[end - 1].rstrip()[-1].isalpha():
        end -= 1
    return "".join(pieces[:end]).rstrip() or None


def staccato(body: str) -> str | None:
    """Break the later half into paragraphs of two to four words."""
    pieces = _PIECE.findall(body)
    half = start = len(pieces) // 2
    lines, sizes = ["".join(pieces[:half]).rstrip()], itertools.cycle((3, 2, 4))
    while start < len(pieces):
        end = start + next(sizes)
        line = " ".join("".join(pieces[start:end]).split()).rstrip(",;:，")
        lines.append(line[:1].upper() + line[1:] + ("." if line[-1:].isalnum() else ""))
        start = end
    return "\n\n".join(filter(None, lines)) if half else None


def padded(body: str) -> str | None:
    """Add empty sentences between the passages, so that the chapter is longer and no better."""
    passages, joint = split_passages(body)
    if len(passages) < 2:
        return None
    seed = digest(body)
    gaps = sorted(range(len(passages) - 1), key=lambda gap: digest(seed, gap))
    added: dict[int, list[str]] = {gap: [] for gap in gaps}
    wanted, filler = PADDING * count_words(body), _filler(int(seed, 16))
    for gap in itertools.cycle(gap for gap in gaps for _ in range(2)):
        if wanted <= 0:
            break
        added[gap].append(next(filler))
        wanted -= count_words(added[gap][-1])
    pairs = ((passage, " ".join(added.get(gap, ()))) for gap, passage in enumerate(passages))
    return joint.join(filter(None, itertools.chain.from_iterable(pairs)))


DAMAGE: dict[str, Callable[[str], str | None]] = {
    "shuffled": shuffled,
    "looped": looped,
    "swapped_name": swapped_name,
    "cut_ending": cut_ending,
    "staccato": staccato,
    "padded": padded,
}


def damaged(text: str, kind: str) -> str | None:
    """The chapter with one kind of damage under its own heading."""
    heading, body = split_heading(text)
    changed = DAMAGE[kind](body)
    return None if changed is None or changed.split() == body.split() else heading + changed


def respaced(text: str) -> str:
    """One more space, which no reader would see. At temperature 0 it shows noise that a repeat hides."""
    return f"{text} "


def relabelled(text: str, number: int) -> str:
    """Put `number` in the chapter's own heading. A heading whose number cannot be changed is left out."""
    heading, body = split_heading(text)
    kept = heading if _LABEL.search(heading) else ""
    return _LABEL.sub(lambda found: f"{found[1]}{number}", kept + body)


def split_heading(text: str) -> tuple[str, str]:
    end = 0
    while found := _HEADING.match(text, end):
        end = found.end()
    return text[:end], text[end:]


def split_passages(body: str) -> tuple[list[str], str]:
    """Paragraphs and what joins them; or lines, or sentences, where there are too few."""
    for pattern, joint in (r"\n\s*\n", "\n\n"), (r"\n", "\n"), (_SENTENCE_END, " "):
        passages = [passage for passage in re.split(pattern, body) if passage.strip()]
        if len(passages) >= 3:
            return passages, joint
    return passages, joint


def unused_name(text: str) -> str | None:
    return next((name for name in wording()["names"] if name not in text), None)


def names_in(body: str) -> list[str]:
    """The characters' names, the most mentioned first."""
    words = list(_WORD.finditer(body))
    ordinary = {found[0] for found in words} | set(wording()["not_names"].split())
    mentions, inside_sentence, things = Counter[str](), set(), set()
    for found in words:
        word, before = found[0], body[max(0, found.start() - 5) : found.start()]
        if word.istitle() and word.lower() not in ordinary:
            mentions[word] += 1
            if re.search(r"\b[Tt]he $", before):
                things.add(word)
            elif re.search(r"[\w,] $", before):
                inside_sentence.add(word)
    # Any word may start two sentences.
    names = (w for w, n in mentions.most_common() if n >= (2 if w in inside_sentence else 3))
    return [name for name in names if name not in things]


def _filler(start: int) -> Iterator[str]:
    """Endless empty sentences. The lists' lengths share no factor, so none repeats early."""
    lists = [wording()[part] for part in ("openings", "middles", "closes")]
    for number in itertools.count(start):
        yield "{} {}, {}.".format(*(options[number % len(options)] for options in lists))


@cache
def wording() -> dict[str, Any]:
    return bundled_toml(PROMPTS / "damage.toml")
