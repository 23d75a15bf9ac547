"""Every defect of a story, chapter by chapter."""

from collections.abc import Sequence

import slop
from longform.defects.ending import ends_without_stops, find_cut_off
from longform.defects.fragments import find_fragmented
from longform.defects.kinds import NAMES, ChapterDefects, Defect, Kind
from longform.defects.language import find_switch, main_language, read_story
from longform.defects.markup import find_runaway_markup, read_markup
from longform.defects.notes import find_notes, knows_notes_in
from longform.defects.repeats import find_repeats
from longform.story import Story
from longform.words import unit_of
from slop.language import name_of

OFF_TARGET = 0.25


def find_defects(
    story: Story,
    target_words: int | None,
    texts: Sequence[slop.Text] | None = None,
    loops: Sequence[slop.Loop] | None = None,
) -> list[ChapterDefects]:
    """One entry for each chapter. `texts` and `loops` are `slop`'s, for a caller that has them already."""
    chapters = story.chapters
    raw = [chapter.text for chapter in chapters]
    lengths = [chapter.length for chapter in chapters]
    repeats = find_repeats(chapters, lengths, texts or [slop.Text(text) for text in raw], loops)
    markups = [read_markup(text, words) for text, words in zip(raw, lengths, strict=True)]
    results = []
    for at, (home, stretches) in enumerate(read_story(raw, story.language)):
        text, notes, language = raw[at], find_notes(raw[at]), main_language(stretches)
        defects = [
            notes,
            *repeats[at],
            find_runaway_markup(markups[at], markups[0]),
            find_fragmented(text, lengths[at], language or home),
            find_switch(text, home, stretches, asked=bool(story.language)),
            find_cut_off(chapters[at], notes),
            _off_length(text, lengths[at], target_words),
        ]
        found = {defect.kind: defect for defect in defects if defect}
        blind = _blind_spots(text, home, language, target_words)
        unchecked = {kind: blind[kind] for kind in NAMES if kind in blind and kind not in found}
        results.append(ChapterDefects(tuple(found.values()), unchecked))
    return results


def _off_length(text: str, words: int, target: int | None) -> Defect | None:
    if not target or abs(words - target) <= OFF_TARGET * target:
        return None
    return Defect("off_length", f"{words:,} {unit_of(text)} for a target of {target:,}", ())


def _blind_spots(text: str, home: str | None, language: str | None, target: int | None) -> dict[Kind, str]:
    """The kinds of which finding none would prove nothing."""
    blind: dict[Kind, str] = {}
    if not (language and home):
        blind["language_switch"] = "the language was not recognised"
    if not (spoken := language or home):
        blind["notes_to_user"] = "the language was not recognised"
    elif not knows_notes_in(spoken):
        blind["notes_to_user"] = f"notes in {name_of(spoken)} are not recognised"
    if ends_without_stops(text):
        blind["cut_off"] = "the script has no full stop to look for"
    if not target:
        blind["off_length"] = "no length was asked for"
    return blind
