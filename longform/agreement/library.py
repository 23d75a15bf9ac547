"""The rated texts as the runs hold them: their premises, lengths, links and scores under one judge."""

import functools
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from longform.agreement.result import Link
from longform.calls.served import conflicts
from longform.display.wording import listed
from longform.stories.addresses import address
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.notes import NO_SIGNAL
from longform.stories.ratings_file import Text
from longform.stories.reweighing import Marks, left_out_note
from longform.stories.scores import Scores, comparable_groups, differences, on_common_criteria, scores_of
from longform.stories.text_notes import run_argument
from longform.story import Story
from longform.words import count_words

FITTED = "-fitted"
"""The end of a fitted rubric's name."""


class Library:
    """Of runs that were judged differently, only those with the most ratings have scores here."""

    def __init__(self, runs: Mapping[str, JudgedRun], rated: Iterable[Text]) -> None:
        self.runs = runs
        self.notes: list[str] = []
        self.judged = {one.run: one for one in self._judged_alike(Counter(text.run for text in rated))}
        self._views: dict[tuple[str, str], tuple[JudgedStory, ...]] = {
            (name, own[0].story.id): own
            for name, run in runs.items()
            for own in zip(*(view.stories for view in (run, *run.members)), strict=True)
        }
        self.score = functools.cache(self._score)

    @property
    def judge_name(self) -> str:
        judging = next(iter(self.judged.values())).judging
        assert judging
        return f"{judging.judge.name}, with the {judging.rubric_name} rubric"

    def story(self, text: Text) -> Story:
        return self._views[text.run, text.story][0].story

    def premise(self, text: Text) -> str:
        return self.story(text).premise_key

    def words(self, text: Text) -> int:
        chapters = self.story(text).chapters
        return sum(count_words(one.text) for one in chapters if text.chapter in (None, one.number))

    def marks(self, text: Text) -> Marks:
        """The verdicts that its score rests on, by each of the run's judges."""
        run, (story, *members) = self.runs[text.run], self._views[text.run, text.story]
        parts = [part for part in story.verdicts if text.chapter in (None, part)]
        verdicts = [{part: one.verdicts[part] for part in parts} for one in members or [story]]
        return Marks([view.method for view in run.members or [run]], [verdicts])

    def chapters(self, run: str) -> list[Text]:
        """Those of its finished stories, which are what a round draws from."""
        stories = (one.story for one in self.runs[run].stories if one.story.complete)
        return [Text(run, story.id, chapter.number) for story in stories for chapter in story.chapters]

    def link(self, text: Text) -> Link:
        folder, chapter = self.runs[text.run].folder, [text.chapter] if text.chapter else []
        words = [run_argument(folder), shlex.quote(text.story), *(f"--chapter {n}" for n in chapter)]
        return Link(
            run=text.run,
            story=text.story,
            chapter=text.chapter,
            address=address(folder.path.resolve().name, text.story, *chapter),
            command=f"longform show {' '.join(words)}",
        )

    def _score(self, text: Text) -> float | None:
        """The score that reports give it, with the rubric's penalties."""
        story = self._views[text.run, text.story][0]
        found = story.score
        if text.chapter is not None:
            found = verdict.score if (verdict := story.verdicts.get(text.chapter)) else None
        if found is None or text.run not in self.judged:
            return None
        if left_out := self.judged[text.run].left_out:
            marks = self.marks(text)
            return marks.story_scores(left_out)[0] if marks.can_spare(left_out) else None
        return found

    def _judged_alike(self, ratings: Counter[str]) -> list[Scores]:
        fit, unjudged = [], []
        for name in ratings:
            if not any(one.verdicts for one in self.runs[name].stories):
                unjudged.append(name)
            elif mixed := conflicts(self.runs[name].served):
                self.notes.append(f"{name}'s scores are left out: the server served {'; '.join(mixed)}.")
            else:
                fit.append(scores_of(self.runs[name]))
        if not fit:
            return []
        alike = [[fit[index] for index in group] for group in comparable_groups(fit)]
        chosen = on_common_criteria(max(alike, key=lambda own: sum(ratings[one.run] for one in own)))
        self.notes += self._caveats(chosen, fit, unjudged)
        return chosen

    def _caveats(self, chosen: list[Scores], every: list[Scores], unjudged: list[str]) -> Iterator[str]:
        if unjudged:
            yield f"The judge's figures leave out the runs without scores: {listed(unjudged)}."
        names = {one.run for one in chosen}
        for run in (run for run in every if run.run not in names):
            how = listed(next(found for one in chosen if (found := differences(run, one))))
            yield f"The judge's figures leave out {run.run}, which has another {how}. Judge them alike."
        yield from left_out_note({one.run: one.marks for one in chosen}, chosen[0].left_out, "The scores")
        yield from filter(None, dict.fromkeys(self.runs[name].choice_note for name in sorted(names)))
        if chosen[0].no_signal:
            yield NO_SIGNAL
        if chosen[0].judging and chosen[0].judging.rubric_name.endswith(FITTED):
            yield "This rubric was fitted to ratings. On those same ratings, every figure flatters it."
