"""A story that is read a chapter at a time has the repeats that it has when read whole."""

import random

import slop
from longform.judging.marks import as_judged
from longform.judging.repeats import repeated_share
from longform.story import Chapter, Premise, Story
from tests.support.server_replies import prose


def test_growing_and_branching_stories_have_the_shares_of_whole_ones():
    dice, texts = random.Random(0), [prose(60)]
    for _ in range(60):
        if dice.random() < 0.2:
            del texts[dice.randint(1, len(texts)) :]
        texts.append("\n\n".join(prose(60, dice.randrange(12)) for _ in range(dice.randrange(4))))
        story = Story(Premise(id="1", text=""), 1, 99, chapters=[Chapter(*c) for c in enumerate(texts, 1)])
        for number in len(texts), dice.randint(1, len(texts)):
            looped = sum(loop.end - loop.start for loop in slop.loops(texts) if loop.chapter == number)
            assert repeated_share(story, number) == looped / max(len(texts[number - 1]), 1)


def test_a_book_is_searched_for_copied_scores_only_if_a_chapter_has_one():
    chapters, names = [f"Chapter {n}\n\n{prose(50, n)}" for n in range(5)], ["Wit", "Pace"]
    assert as_judged(chapters, names, lambda: "the book") == ""
    assert as_judged([*chapters, "Wit: 20\nPace: 20"], names, lambda: "the book") == "the book"
