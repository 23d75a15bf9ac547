"""The chapters that can be rated, as readers will see them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from longform.errors import InputError
from longform.hashing import digest
from longform.ratings.blinding import blinder
from longform.ratings.records import Shown, Source
from longform.store.folder import RunFolder
from longform.story import Story
from longform.writing.conversation import load_stories
from longform.writing.run_language import language_of_run, require_one_language


@dataclass(frozen=True)
class Candidate:
    source: Source
    shown: Shown
    place: tuple[str, int, int]
    """The premise, iteration and chapter number, which the two sides of a pair have in common."""


def candidates(folders: Sequence[RunFolder]) -> dict[str, list[Candidate]]:
    """By run, every chapter of its finished stories, since those are what its score stands for."""
    stories, languages, writers = {}, {}, {}
    for folder in folders:
        run = folder.run()
        if run.is_benchmark:
            raise InputError(f"{folder.name} is a run of {run.kind}. Only stories can be rated.")
        stories[folder.name] = [story for story in load_stories(folder, run) if story.complete]
        if not stories[folder.name]:
            raise InputError(f"{folder.name} has no finished story to rate.")
        languages[folder.name] = language_of_run(run, stories[folder.name])
        writers[folder.name] = run.writer
    require_one_language(languages, "a rating round")
    blind = blinder(writers)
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
