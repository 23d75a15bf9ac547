"""Finding passages for the app. The offline file does the same in search.js."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from longform.display.wording import printable
from longform.store.folder import RunFolder
from longform.web.reader import ShownStory, as_shown
from longform.writing.conversation import load_stories

MOST_HITS = 500
FEWEST_OF_A_RUN = 3
CONTEXT = 90
"""Characters on each side."""
Texts = list[tuple[str, int, str]]
"""Each chapter's story, number and text."""
_BETWEEN_WORDS = r"[\s*_]+"


@dataclass(frozen=True)
class Hit:
    run: str
    story: str
    chapter: int
    number: int
    """Its place among those of its chapter, from 1."""
    before: str
    match: str
    after: str


@dataclass
class Found:
    counts: list[tuple[str, int]] = field(default_factory=list)
    """All that each run has, though `hits` may hold only the first."""
    hits: list[Hit] = field(default_factory=list)


def texts_of(folder: RunFolder) -> Texts:
    stories = load_stories(folder, folder.run())
    return [(printable(s.id), one.number, as_shown(one.text)) for s in stories for one in s.chapters]


def search(query: str, runs: Iterable[tuple[str, Texts]], count: int) -> Found:
    """Case, emphasis between words and the style of quotation marks are ignored. `count` is of the runs."""
    found, words = Found(), [re.escape(word) for word in re.split(_BETWEEN_WORDS, query) if word]
    if not words:
        return found
    source = re.sub('["“”]', '["“”]', re.sub("['‘’]", "['‘’]", _BETWEEN_WORDS.join(words)))
    pattern, share = re.compile(source, re.IGNORECASE), max(MOST_HITS // max(count, 1), FEWEST_OF_A_RUN)
    for run, texts in runs:
        counts = [len(pattern.findall(text)) for _, _, text in texts]
        hits = (
            _hit(run, story, chapter, number, text, *match.span())
            for (story, chapter, text), some in zip(texts, counts, strict=True)
            for number, match in enumerate(pattern.finditer(text) if some else (), 1)
        )
        found.counts += [(run, sum(counts))] * any(counts)
        found.hits += islice(hits, min(share, MOST_HITS - len(found.hits)))
    return found


def uses(run: str, entry: str, stories: Iterable[ShownStory]) -> Found:
    """The passages that the reader marks for an entry of the slop profile."""
    hits = list(_uses(run, entry, stories))
    return Found([(run, len(hits))] * bool(hits), hits[:MOST_HITS])


def _uses(run: str, entry: str, stories: Iterable[ShownStory]) -> Iterator[Hit]:
    for story in stories:
        for page in story.data["pages"]:
            marked = [one for one in page["highlights"] if one.get("entry") == entry]
            units = page["text"].encode("utf-16-le") if marked else b""
            for number, one in enumerate(marked, 1):
                start, end = (len(units[: 2 * one[at]].decode("utf-16-le")) for at in ("start", "end"))
                yield _hit(run, story.result.story, int(page["key"]), number, page["text"], start, end)


def _hit(run: str, story: str, chapter: int, number: int, text: str, start: int, end: int) -> Hit:
    before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
    return Hit(run, story, chapter, number, before, text[start : min(end, start + 4 * CONTEXT)], after)
