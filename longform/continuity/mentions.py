"""Where each capitalised word of a story stands, and what shows it to be a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from longform.story import Chapter

_WORD = re.compile(r"([^\W\d_]+)")
TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Capt", "Lt", "Sgt", "Col", "Mme", "M"})
_WITHIN_SENTENCE = re.compile(r"[*_]*[,;]?[^\S\n]+[*_]*")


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
