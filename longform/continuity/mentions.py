"""Where each capitalised word of a story stands, and what shows it to be a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from longform.story import Chapter

_WORD = re.compile(r"[^\W\d_]+")
TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Capt", "Lt", "Sgt", "Col", "Mme", "M"})
_WITHIN_SENTENCE = re.compile(r"[*_]*[,;]?[^\S\n]+[*_]*")


@dataclass(frozen=True, slots=True)
class Mention:
    chapter: int
    start: int
    end: int
    position: int
    """In words from the start of the story."""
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
    lower: Counter[str] = Counter()
    position = 0
    for chapter in chapters:
        text = chapter.text
        words = list(_WORD.finditer(text))
        for at, found in enumerate(words):
            word = found[0]
            if word.islower():
                lower[word] += 1
            elif word[0].isupper() and word[-1].islower():
                before = words[at - 1] if at else None
                after = words[at + 1] if at + 1 < len(words) else None
                left = text[before.end() : found.start()] if before else "\n"
                right = text[found.end() : after.start()] if after else "\n"
                titled = before is not None and before[0] in TITLES and left == ". "
                mention = Mention(
                    chapter.number,
                    *found.span(),
                    position + at,
                    inside=titled or bool(_WITHIN_SENTENCE.fullmatch(left)),
                    before=before[0] if before and (titled or left == " ") else "",
                    after=after[0] if after and right in (" ", "'", "’") else "",
                )
                capitalised[word].append(mention)
        position += len(words)
    cast = sum(any(mention.inside for mention in mentions) for mentions in capitalised.values())
    return Words(dict(capitalised), lower, cast)
