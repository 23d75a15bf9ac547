"""Known damage across chapters: faults that show only to someone who has read the story so far.

Each kind gives the altered story and the chapter to judge in it, or `None` if it cannot be done there.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from longform.audit import damage
from longform.calls.models import Models
from longform.calls.question import Invalid
from longform.judging.judge import Judge
from longform.judging.repeats import repeated_share
from longform.messages import Reply
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter, Story
from longform.templates import fence, fill
from longform.words import count_words

Damaged = tuple[Story, int] | None

REWORDED = "retold_new_words"
IN_EARLIER_CHAPTER = (REWORDED, "contradicted")
"""These leave the judged chapter as it is, so a rubric that shows it alone has nothing new to ask."""
NO_RETELLING = "no retelling"
MOST_SCENE_WORDS = 600
SCENE_BREAK = "\n\n* * *\n\n"


def retold(story: Story, number: int) -> Damaged:
    """Open the chapter with the opening scene of the one before, word for word."""
    if number == 1 or not (scene := _opening_scene(story.chapter(number - 1))):
        return None
    heading, body = damage.split_heading(story.chapter(number).text)
    return _with_text(story, number, heading + scene + SCENE_BREAK + body), number


def to_reword(story: Story, number: int) -> Damaged:
    """The story as it is, if `reworded` can be done to it."""
    return (story, number) if number > 1 and _opening_scene(story.chapter(number)) else None


async def reworded(models: Models, judge: Judge, story: Story, number: int) -> Story:
    """End the chapter before with this one's opening scene, in the judge's words.

    So the judged chapter tells it again, and is not marked down for a poor reteller's prose.
    """
    scene = _opening_scene(story.chapter(number))
    words = count_words(scene)

    def read(reply: Reply) -> str:
        told = reply.text.strip()
        both = replace(story, chapters=[Chapter(1, scene), Chapter(2, told)])
        if count_words(told) < words / 3 or repeated_share(both, 2) > 0.5:
            raise Invalid(NO_RETELLING, "The scene came back much shorter, or copied.", tries=1)
        return told

    question = judge.question(
        fill(damage.wording()["retell"], {"scene": fence("scene", scene), "words": words}),
        read,
        story=story.id,
        step=f"audit-retelling-chapter-{number}",
        usual_tokens=estimate_tokens(scene),
        counted_as="",
    )
    told = (await models.ask(replace(question, filler=lambda size: scene))).value
    return _with_text(story, number - 1, story.chapter(number - 1).text + SCENE_BREAK + told)


def contradicted(story: Story, number: int) -> Damaged:
    """End the chapter before with the death of someone who is alive in this one: the second most named."""
    if not (names := _known_names(story, number)[:2]):
        return None
    death = fill(damage.wording()["death"], {"name": names[-1]})
    return _with_text(story, number - 1, story.chapter(number - 1).text + SCENE_BREAK + death), number


def renamed(story: Story, number: int) -> Damaged:
    """From this chapter on, its most named character has another name."""
    names = _known_names(story, number)
    if not names or not (other := damage.unused_name("".join(one.text for one in story.chapters))):
        return None
    chapters = [
        replace(one, text=re.sub(rf"\b{names[0]}\b", other, one.text)) if one.number >= number else one
        for one in story.chapters
    ]
    return replace(story, chapters=chapters), number


def swapped(story: Story, number: int) -> Damaged:
    """The chapter changes places with the next or, if it is the last, with the one before."""
    place = number + 1 if number < len(story.chapters) else number - 1
    if not place:
        return None
    ours, theirs = story.chapter(number).text, story.chapter(place).text
    story = _with_text(story, number, damage.relabelled(theirs, number))
    return _with_text(story, place, damage.relabelled(ours, place)), place


ACROSS: dict[str, Callable[[Story, int], Damaged]] = {
    "retold_same_words": retold,
    REWORDED: to_reword,
    "contradicted": contradicted,
    "renamed": renamed,
    "swapped_chapters": swapped,
}


def _opening_scene(chapter: Chapter) -> str:
    """The first half or so, in whole passages. Empty if the chapter cannot be divided."""
    passages, joint = damage.split_passages(damage.split_heading(chapter.text)[1])
    sizes = [count_words(passage) for passage in passages]
    wanted, end = min(sum(sizes) / 2, MOST_SCENE_WORDS), 0
    while end < len(passages) - 1 and sum(sizes[:end]) < wanted:
        end += 1
    return joint.join(passages[:end])


def _known_names(story: Story, number: int) -> list[str]:
    """The chapter's names that the reader has met, the most used first."""
    earlier = set(damage.names_in("\n".join(one.text for one in story.chapters if one.number < number)))
    return [name for name in damage.names_in(story.chapter(number).text) if name in earlier]


def _with_text(story: Story, number: int, text: str) -> Story:
    chapters = [replace(one, text=text) if one.number == number else one for one in story.chapters]
    return replace(story, chapters=chapters)
