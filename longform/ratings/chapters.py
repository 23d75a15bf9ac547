"""The chapters that can be rated, as readers will see them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from longform.display.wording import printable
from longform.errors import InputError
from longform.hashing import digest
from longform.providers.families import unsigned
from longform.ratings.records import Shown, Source
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.story import Story
from longform.writing.conversation import load_stories
from longform.writing.run_language import language_of_run, require_one_language

HIDDEN = "[name hidden]"


@dataclass(frozen=True)
class Candidate:
    source: Source
    shown: Shown
    place: tuple[str, int, int]
    """The premise, iteration and chapter number, which the two sides of a pair have in common."""


def candidates(folders: Sequence[RunFolder]) -> dict[str, list[Candidate]]:
    """By run, every chapter of its finished stories, since those are what its score stands for."""
    stories, names, languages, writers = {}, {}, {}, []
    for folder in folders:
        run = folder.run()
        if run.is_benchmark:
            raise InputError(f"{folder.name} is a run of {run.kind}. Only stories can be rated.")
        stories[folder.name] = [story for story in load_stories(folder, run) if story.complete]
        if not stories[folder.name]:
            raise InputError(f"{folder.name} has no finished story to rate.")
        languages[folder.name] = language_of_run(run, stories[folder.name])
        writers.append(run.writer)
        model = short_name(run.writer)
        names[folder.name] = {folder.name, run.writer.name, model, model.rpartition("/")[2]}
    require_one_language(languages, "a rating round")
    giveaways = _giveaways(names, stories)

    def blind(text: str) -> str:
        return printable(unsigned(giveaways.sub(HIDDEN, text), writers, HIDDEN))

    return {
        run: [one for story in own for one in _candidates(run, story, blind)] for run, own in stories.items()
    }


def _candidates(run: str, story: Story, blind: Callable[[str], str]) -> list[Candidate]:
    found = []
    for chapter in story.chapters:
        shown = Shown(
            premise=blind(story.premise.text),
            chapter=chapter.number,
            chapters=story.expected_chapters,
            text=blind(chapter.text),
        )
        source = Source(
            run=run,
            story=story.id,
            chapter=chapter.number,
            original=digest(chapter.text),
            shown=digest(shown.model_dump()),
        )
        found.append(Candidate(source, shown, (story.premise_key, story.iteration, chapter.number)))
    return found


def _giveaways(names: Mapping[str, set[str]], stories: Mapping[str, list[Story]]) -> re.Pattern[str]:
    """The names of the runs and models, for a text that signs itself.

    A run may be called `new` or `2`. A plain word that every run uses gives nothing away, and stays.
    """

    def is_common(name: str) -> bool:
        word = _any_of([name])
        return all(
            any(word.search(chapter.text) for story in own for chapter in story.chapters)
            for own in stories.values()
        )

    every = {name for own in names.values() for name in own if name}
    return _any_of([name for name in every if not ((name.isalpha() or name.isdigit()) and is_common(name))])


def _any_of(names: Sequence[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?:{longest_first})(?![a-z0-9])", re.IGNORECASE)
