"""One story's findings, from its stored replies and its text.

The records are part of what `longform check --format json` prints.
"""

import re
from collections import Counter
from collections.abc import Sequence

from longform.calls.models import NOT_ASKED, first_failure
from longform.continuity.check import Check, Claim, stored_claims
from longform.continuity.names import Drift, Mention, find_drifts, unreadable_in
from longform.judging.quotes import Passage, Quotations
from longform.messages import Record
from longform.store.folder import RunFolder
from longform.story import Failure, Story
from longform.words import count_words

PER = 10_000
_AROUND = 50  # characters


class Finding(Record):
    category: str
    subtype: str
    chapter: int
    """That of its last passage, which is where a reader meets the error."""
    passages: list[Passage]
    """In reading order."""
    explanation: str


class NameDrift(Record):
    name: str
    variant: str
    name_uses: int
    variant_uses: int
    chapters: list[int]
    """Those that hold the variant."""
    passages: list[Passage]
    """A use of the name, then the first of the variant, each with the words around it."""


class Dropped(Record):
    """What the judge reported and is not counted."""

    unverified: int = 0
    """A quotation is not in the story."""
    malformed: int = 0
    """It has no quotation, or no known subtype."""
    repeated: int = 0


class StoryContinuity(Record):
    story: str
    title: str
    words: int
    checked: bool = False
    """Every reply is in, so it counts towards the rates."""
    parts: int = 1
    failure: str | None = None
    per_10k_words: float | None = None
    subtypes: int | None = None
    """How many of the subtypes have a finding."""
    findings: list[Finding] = []
    dropped: Dropped = Dropped()
    name_drifts: list[NameDrift]
    names_checked: bool = True
    """In at least one chapter. Otherwise the lack of drifts says nothing."""
    names_unchecked: dict[str, int] = {}
    """The chapters whose names cannot be checked, counted by language."""


def story_continuity(folder: RunFolder, check: Check | None, story: Story) -> StoryContinuity:
    words = sum(count_words(chapter.text) for chapter in story.chapters)
    unreadable = [unreadable_in(chapter) for chapter in story.chapters]
    readable = [chapter for chapter, why in zip(story.chapters, unreadable, strict=True) if not why]
    result = StoryContinuity(
        story=story.id,
        title=story.premise.title,
        words=words,
        name_drifts=[_name_drift(story, drift) for drift in find_drifts(readable)],
        names_checked=bool(readable),
        names_unchecked=Counter(filter(None, unreadable)),
    )
    if check is None or not can_be_checked(story):
        return result
    stored = stored_claims(folder, check, story)
    failure = first_failure(stored)
    claims = [claim for found in stored if not isinstance(found, Failure) for claim in found]
    findings, dropped = verify(claims, story, check.instructions.category_of)
    checked = failure is None
    return result.model_copy(
        update={
            "checked": checked,
            "parts": len(stored) // len(check.instructions.categories),
            "failure": failure.kind if failure and failure != NOT_ASKED else None,
            "per_10k_words": PER * len(findings) / words if checked else None,
            "subtypes": len({finding.subtype for finding in findings}) if checked else None,
            "findings": findings,
            "dropped": dropped,
        }
    )


def can_be_checked(story: Story) -> bool:
    return story.complete and any(count_words(chapter.text) for chapter in story.chapters)


def verify(
    claims: Sequence[Claim], story: Story, category_of: dict[str, str]
) -> tuple[list[Finding], Dropped]:
    """The claims whose every quotation is in the story, each once, in reading order."""
    quotations = Quotations(story.chapters if claims else [])
    findings: list[Finding] = []
    dropped: Counter[str] = Counter()
    for claim in claims:
        if not claim.whole:
            dropped["malformed"] += 1
        elif not (passages := _passages(claim, quotations)):
            dropped["unverified"] += 1
        elif any(_is_same(finding, claim.subtype, passages) for finding in findings):
            dropped["repeated"] += 1
        else:
            findings.append(
                Finding(
                    category=category_of[claim.subtype],
                    subtype=claim.subtype,
                    chapter=passages[-1].chapter,
                    passages=passages,
                    explanation=claim.explanation,
                )
            )
    return sorted(findings, key=lambda f: (f.chapter, f.passages[-1].start)), Dropped(**dropped)


def _passages(claim: Claim, quotations: Quotations) -> list[Passage]:
    found: list[Passage] = []
    for quote in claim.quotes:
        passage = quotations.find(quote, found[0] if found else None)
        if passage is None:
            return []
        found.append(passage)
    return sorted(set(found), key=lambda passage: (passage.chapter, passage.start, passage.end))


def _is_same(finding: Finding, subtype: str, passages: Sequence[Passage]) -> bool:
    """Whether a finding is a repeat. Two categories may report one clash; one passage may have two faults."""
    if len(finding.passages) != len(passages) or (len(passages) == 1 and finding.subtype != subtype):
        return False
    return all(a.overlaps(b) for a, b in zip(finding.passages, passages, strict=True))


def _name_drift(story: Story, drift: Drift) -> NameDrift:
    slip = drift.slips[0]
    earlier = [use for use in drift.uses if use.position < slip.position]
    return NameDrift(
        name=drift.name,
        variant=drift.variant,
        name_uses=len(drift.uses),
        variant_uses=len(drift.slips),
        chapters=sorted({mention.chapter for mention in drift.slips}),
        passages=[_around(story, mention) for mention in (earlier[-1] if earlier else drift.uses[0], slip)],
    )


def _around(story: Story, mention: Mention) -> Passage:
    """A mention with a few whole words on each side, from the same sentence.

    Only those few words are searched for its ends, where `slop.language` would read the whole chapter.
    """
    text = story.chapter(mention.chapter).text
    before = f"{' ' * (mention.start <= _AROUND)}{text[max(mention.start - _AROUND, 0) : mention.start]}"
    lead = re.search(r"(?<=\s)(?:(?:Mrs?|Ms|Dr)\.|[^\n.!?])*\Z", before)
    tail = re.match(r"[^\n.!?]*(?:[.!?]|(?=\s))", text[mention.end : mention.end + _AROUND])
    start = mention.start - (len(lead[0].lstrip()) if lead else 0)
    end = mention.end + (len(tail[0].rstrip()) if tail else 0)
    return Passage(chapter=mention.chapter, start=start, end=end, quote=text[start:end])
