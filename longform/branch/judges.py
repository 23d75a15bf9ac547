"""The judge, or panel, that scores originals and candidates alike."""

from collections.abc import Iterable, Sequence

from longform.branch.falls import Change
from longform.branch.source import Source
from longform.calls.models import Models, Stored, read
from longform.judging.judgings import comparison_key
from longform.judging.method import Verdict, method_for, panel_verdict
from longform.options import JUDGE_MAX_TOKENS
from longform.store.records import Judging
from longform.story import Failure, Story


def panel_key(judgings: Sequence[Judging]) -> tuple[str, ...]:
    """Equal for judges, or panels, whose scores can be compared if neither divided a text."""
    return tuple(sorted(map(comparison_key, judgings)))


class Judges:
    def __init__(
        self, source: Source, judgings: Sequence[Judging], max_tokens: int = JUDGE_MAX_TOKENS
    ) -> None:
        self.judgings = sorted(judgings, key=comparison_key)
        self.methods = [method_for(judging, source.run, max_tokens) for judging in self.judgings]
        self.reader = Stored(*source.answers)
        """Reads the stored verdicts, and notes who gave them."""

    async def verdict(self, models: Models, story: Story, chapter: int) -> Verdict:
        """A panel's verdict is its members' mean, and exists only where every member has one."""
        given = await models.gather(method.verdict(models, story, chapter) for method in self.methods)
        return panel_verdict((judging.judge.name for judging in self.judgings), given)

    def stored(self, story: Story, chapter: int) -> Verdict | Failure:
        return read(self.verdict(self.reader, story, chapter))

    def _score(self, story: Story, chapter: int) -> float | None:
        """The stored score, if the story has this chapter and it was judged."""
        if all(one.number != chapter for one in story.chapters):
            return None
        found = self.stored(story, chapter)
        return found.score if isinstance(found, Verdict) else None

    def changes(self, stories: Iterable[Story], early: int, late: int) -> dict[str, Change]:
        """By story id, for the stories that have a stored score at both chapters."""
        scores = ((story, self._score(story, early), self._score(story, late)) for story in stories)
        return {
            story.id: Change(story.premise_key, first, last)
            for story, first, last in scores
            if first is not None and last is not None
        }

    def can_judge(self, story: Story) -> bool:
        return not any(method.lacks_guide(story.premise) for method in self.methods)

    def abridged(self, story: Story, chapter: int) -> bool:
        """Whether a judge's window changed what it was shown."""
        return any(m.pieces(story, chapter) > 1 or m.summarised(story, chapter) for m in self.methods)
