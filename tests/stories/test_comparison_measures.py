import pytest
from scipy import stats

from longform.display import terminal
from longform.stories.comparison import compare_judged
from longform.stories.comparison_text import comparison_text
from longform.story import Chapter
from tests.stories.made_up import made_up
from tests.support.server import prose


def written(name, write, premises=range(4), chapters=2, **more):
    judged = made_up(name, premises=premises, chapters=chapters, **more)
    for premise, one in zip(premises, judged.stories, strict=True):
        one.story.chapters[:] = [Chapter(n, write(premise, n)) for n in range(1, chapters + 1)]
    return judged


def sound(premise, chapter):
    return prose(120, 10 * premise + chapter)


def looping(premise, chapter):
    return " ".join([prose(60, premise)] * 4)


def test_length_is_paired_on_the_compared_stories_and_is_not_cut_to_a_scores_range():
    gaps = [200, 260, 230]
    long = written("long", lambda p, n: "word " * (50 * (p + 1) + [*gaps, 900][p]))
    words = compare_judged(
        long, written("short", lambda p, n: "word " * 50 * (p + 1), unscored=[3])
    ).measures.words
    assert (words.a, words.b, words.difference, words.premises) == (330, 100, 230, 3)
    assert words.ci == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval(), rel=0.05)


def test_loops_show_as_repetition_and_defects_and_never_as_low_slop():
    found = compare_judged(written("loops", looping), written("sound", sound))
    measures = found.measures
    assert measures.repetition.ci[0] > 50
    assert (measures.defects.difference, measures.defects.ci) == (100, None)
    assert (measures.slop.a, measures.slop.difference) == (None, None)
    assert "Slop is withheld for A" in terminal.plain(*comparison_text(found))


def test_a_story_without_a_slop_figure_is_left_out_on_both_sides_and_counted():
    one = written("one", lambda p, n: sound(p, n) if p else looping(p, n))
    slop = compare_judged(one, written("sound", sound)).measures.slop
    assert (slop.difference, slop.a, slop.premises) == (0, slop.b, 3)
    assert "1 of A's" in slop.note


def test_what_is_unknown_or_unlike_has_no_difference():
    measures = compare_judged(written("a", sound), written("b", sound, range(3), chapters=4)).measures
    assert measures.repetition.difference is None and "more chapters" in measures.repetition.note
    assert measures.repetition_across_stories.difference is None
    assert (measures.writing_usd_per_story.a, measures.writing_usd_per_story.difference) == (None, None)


def test_many_criteria_still_fit_one_screen():
    def criteria(premise, score):
        return {f"Criterion {number}": score + number for number in range(18)}

    found = compare_judged(
        written("a", sound, level=80, criteria=criteria), written("b", sound, criteria=criteria)
    )
    shown = terminal.plain(*comparison_text(found))
    assert "18 of 18 criteria" in shown and len(found.criteria) == 18
    assert len(shown.splitlines()) <= 26
