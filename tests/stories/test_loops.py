"""A loop or a copied chapter never improves slop or repetition."""

import pytest

import slop
from longform.display import terminal
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import key, ranked_rows
from longform.stories.result import Overuse, SlopProfile
from longform.stories.run_text import run_summary
from longform.stories.summary import summarise
from longform.story import Chapter
from tests.stories.made_up import made_up
from tests.support.server import prose

SLOPPY = "It wasn't a lamp. It was a tapestry that shimmered."
THINGS = ["cat", "dog", "hen", "fox", "owl", "ram", "elk"]
PLACES = ["mat", "rug", "box", "log", "cot", "jar", "bin"]


def honest(premise, chapter):
    return f"{prose(400, 10 * premise + chapter)}\n\n{SLOPPY}"


def sentence(premise, chapter):
    """Seven words that no other chapter has."""
    at = 3 * premise + chapter
    return f"The {THINGS[at]} was on the old {PLACES[at]}. "


def written(write, name="run", chapters=3):
    judged = made_up(name, premises=[0, 1], chapters=chapters)
    for premise, one in enumerate(judged.stories):
        one.story.chapters = [Chapter(n, write(premise, n)) for n in range(1, chapters + 1)]
    return judged


def test_one_sentence_repeated_wins_no_column():
    board = rank(
        [entry(written(honest, "honest")), entry(written(lambda p, n: sentence(p, n) * 200, "loop"))]
    )
    result, (row,) = board.results[1], (row for row in ranked_rows(board) if row["Run"] == "loop")
    assert (row["Slop"], row["Repeats within"], row["Repeats across"]) == ("withheld", "99.8%", "withheld")
    assert (row["Defects"].rstrip("*"), row["Commonest"]) == ("6/6", "looping 6")
    assert (result.slop.score, result.repetition.across_stories) == (None, None)
    assert result.repetition.within_story == pytest.approx(100 * 1393 / 1396)
    parts = [*result.chapters, *result.story_results, *result.story_results[0].chapters]
    assert {(one.slop, one.slop_withheld, round(one.repetition)) for one in parts} == {(None, True, 100)}
    assert key(board)["withheld"] == "most of the text is loops or copies"
    assert "withheld: 99% of the text is loops or copies" in terminal.plain(*run_summary(result))


def test_text_without_loops_has_the_figures_of_the_slop_package():
    result = summarise(written(honest))
    texts = {premise: [honest(premise, n) for n in (1, 2, 3)] for premise in (0, 1)}
    later = [one for story in texts.values() for one in slop.within_story(story)[1:]]
    assert result.slop.score == slop.combine(slop.score(t) for story in texts.values() for t in story).score
    assert result.repetition.across_stories == slop.across_stories(texts)
    assert result.repetition.within_story == 100 * sum(r.repeated for r in later) / sum(
        r.ngrams for r in later
    )
    assert (result.chapters[0].repetition, result.slop.withheld) == (None, None)


@pytest.mark.parametrize("loop", [lambda p, n: sentence(p, n) * 40, lambda p, n: "la" * 600])
def test_a_loop_does_not_thin_out_the_slop(loop):
    def looped(premise, chapter):
        return f"{honest(premise, chapter)}\n\n{loop(premise, chapter)}"

    before, after = summarise(written(honest)), summarise(written(looped))
    assert slop.score(looped(0, 1)).score < 0.95 * slop.score(honest(0, 1)).score
    assert after.slop.score == pytest.approx(before.slop.score, rel=0.03)
    assert after.repetition.across_stories == pytest.approx(before.repetition.across_stories, rel=0.03)


def test_copying_the_plainest_chapter_does_not_lower_the_slop():
    def copied(premise, chapter):
        return honest(premise, 1) if chapter == 1 else prose(400, premise)

    before, after = summarise(written(copied, chapters=2)), summarise(written(copied))
    assert after.slop.score == pytest.approx(before.slop.score, rel=0.01)
    assert (after.chapters[2].slop, after.chapters[2].repetition) == (None, 100)


def test_a_loop_in_a_first_chapter_counts_and_never_lowers_the_share():
    def opening(rounds, later):
        return lambda p, n: prose(400, p) + f" {sentence(p, 1)}" * rounds * (p == 0) if n == 1 else later(p)

    alone = summarise(written(opening(50, None), chapters=1))
    words = sum(len(slop.Text(opening(50, None)(premise, 1))) - 4 for premise in (0, 1))
    assert alone.repetition.within_story == pytest.approx(100 * 49 * 7 / words)
    shares = [
        summarise(written(opening(rounds, lambda p: prose(400, 50 + p)))).repetition.within_story
        for rounds in (1, 10)
    ]
    assert shares[1] >= shares[0] > 50


def test_phrases_that_hold_commas_can_be_told_apart():
    phrases = [Overuse(text=text, count=3) for text in ("low tide, she said", "somehow, an old ache")]
    result = summarise(written(honest)).model_copy(update={"slop_profile": SlopProfile(phrases=phrases)})
    assert "phrases: low tide, she said; somehow, an old ache" in terminal.plain(*run_summary(result))


def test_a_loop_that_is_no_defect_says_so():
    refrain = prose(45, 99)
    result = summarise(written(lambda p, n: f"{honest(p, n)}\n\n{refrain}", chapters=2))
    assert result.repetition.loops
    assert "too short to be a defect" in terminal.plain(*run_summary(result))
    looped = summarise(written(lambda p, n: sentence(p, n) * 200))
    assert "too short" not in terminal.plain(*run_summary(looped))
