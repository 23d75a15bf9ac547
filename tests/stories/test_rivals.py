"""Runs that were written differently, set side by side. These are made in memory."""

from dataclasses import replace

import pytest

from longform.display import terminal
from longform.display.wording import listed, short_sparkline
from longform.judging.method import Verdict
from longform.judging.rubric import criterion_value, load_rubric, verdict_score
from longform.messages import ModelId, Sampler
from longform.stories.comparison import compare_judged
from longform.stories.comparison_text import comparison_text
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import board_notes, leaderboard_text, ranked_rows, writing_rows
from longform.stories.reweighing import LENGTH_PENALTY
from longform.stories.scores import differences, scores_of
from tests.stories.made_up import made_up

FEW = range(3)
PLAN = "Chapter Plan Adherence"
FUNCTION = {
    "name": "app:write",
    "function": "write",
    "chapters": 3,
    "chapter_words": 1000,
    "code": {"write": "1"},
}


def board(*runs):
    return rank(map(entry, runs))


def changed(judged, **fields):
    return replace(judged, run=judged.run.model_copy(update=fields))


def marked(name, mark, *, plans=FEW, profiles="", needy=0, rubric=None, penalties=None, **more):
    """A run under a real rubric. The criteria that need a plan get `needy`, and the others `mark`."""
    judged, rubric = made_up(name, premises=FEW, **more), rubric or load_rubric()
    judged.judging = judged.judging.model_copy(update={"rubric": rubric.model_dump(mode="json")})
    for number, one in enumerate(judged.stories):
        one.story.plan, one.story.profiles = "A plan." * (number in plans), profiles
        criteria = rubric.criteria_of(one.story, whole_story=False)
        merits = [(c, needy if c.needs == "plan" else mark) for c in criteria]
        marks = {c.name: 20 - merit if c.direction == "flaw" else merit for c, merit in merits}
        values = {c.name: criterion_value(c, marks[c.name]) for c in criteria}
        one.score = verdict_score(rubric, marks, "Text.").before_penalties * (penalties or {}).get(
            "length", 1
        )
        verdict = Verdict(one.score, values, marks, "", penalties=penalties or {})
        one.verdicts = dict.fromkeys(one.verdicts, verdict)
    return judged


def test_another_pipeline_is_a_rival_on_the_same_terms():
    found = compare_judged(made_up("a", premises=FEW), made_up("b", 30, FEW, pipeline=FUNCTION))
    assert (found.same_terms, found.higher, found.warnings) == (True, "a", [])
    assert found.writing_differences == ["The pipelines differ: longform (A); app:write (B)."]
    assert "two ways of writing" in found.verdict and "does not show" not in found.verdict


@pytest.mark.parametrize(
    ("pipeline", "sentence"),
    [
        ({"name": "renamed", "changes": 2}, None),
        ({"code": {"write": "2"}}, "The pipelines differ: app:write "),
        ({"chapter_words": 500}, "The length of a chapter differs: 1,000 words asked for (A); 500 words"),
        ({"context_tokens": 16_000}, "The writer's window differs: no limit (A); 16,000 tokens (B)."),
        (
            {"roles": {"editor": ModelId(provider="openai", name="big").model_dump()}},
            "The editor's model differs: none of its own (A); big (B).",
        ),
    ],
)
def test_each_difference_in_the_writing_gets_one_sentence(pipeline, sentence):
    a, b = made_up("a", premises=FEW, pipeline=FUNCTION), made_up("b", 9, FEW, pipeline=FUNCTION | pipeline)
    said = compare_judged(a, b).writing_differences
    assert [one.startswith(sentence) for one in said] == [True] * bool(sentence)


def test_a_sampler_is_a_note_and_needs_no_table():
    warm = changed(made_up("warm", premises=FEW), sampler=Sampler(temperature=1))
    found = board(made_up("a", 80, FEW), warm)
    assert not writing_rows(found)
    assert board_notes(found) == ["The sampler's temperature differs: not set (a); 1.0 (warm)."]
    assert len(found.results[0].writing_differences) == 1


def test_runs_that_were_written_alike_get_nothing_more():
    runs = made_up("a", premises=FEW), made_up("b", 30, FEW)
    found = board(*runs)
    assert (writing_rows(found), board_notes(found), found.results[0].writing_differences) == ([], [], [])
    assert "Pipeline" not in terminal.plain(*leaderboard_text(found), *comparison_text(compare_judged(*runs)))


def test_what_an_import_took_is_unknown_and_its_sampler_is_not_said_to_differ():
    found = board(made_up("a", premises=FEW), made_up("book", 30, FEW, pipeline=None))
    row = writing_rows(found)[1]
    assert [row[name] for name in ("Run", "Pipeline", "Length", "Calls", "Writing")] == [
        *("book", "imported", "3 × 21", "unknown", "unknown")
    ]
    assert not any("sampler" in one for one in found.results[0].writing_differences)


def test_a_benchmark_is_not_on_the_terms_of_stories_or_of_another_benchmark():
    stories, one, other = (
        scores_of(changed(made_up("a", premises=FEW), kind=kind))
        for kind in ("stories", "wildbench", "alignbench")
    )
    assert differences(stories, one) and differences(one, other)
    assert len({stories.basis, one.basis, other.basis}) == 3


@pytest.mark.slow
def test_falls_over_unlike_spans_are_not_compared():
    short, long = made_up("s" * 24, premises=FEW), made_up("long", 70, FEW, chapters=50, slope=-0.5)
    found = compare_judged(short, long)
    assert (found.first_to_last.difference, found.slope.difference) == (None, None)
    assert found.b.compared.degradation.first_to_last == pytest.approx(24.5, abs=3)
    assert "holds up" not in found.verdict and "are not compared" in found.warnings[0]
    ranked = board(short, long)
    assert sorted(row["Change"].partition(" in ")[2] for row in ranked_rows(ranked)) == ["3", "50"]
    lines = terminal.plain(*leaderboard_text(ranked, 80)).splitlines()
    rows = [line for line in lines if "3/3" in line or "unknown" in line]
    assert len(rows) == 4 and max(map(len, rows)) <= 80


def test_falls_over_nearly_the_same_span_are_compared_with_a_warning():
    found = compare_judged(made_up("a", premises=FEW, chapters=4), made_up("b", premises=FEW, chapters=5))
    assert found.first_to_last.difference is not None
    assert found.warnings == ["A runs to chapter 4 and B to 5, so their changes cover different spans."]


def test_having_no_plan_to_be_marked_on_wins_nothing():
    planner, free = marked("planner", 14), marked("free", 13.5, plans=())
    found = compare_judged(planner, free)
    assert found.a.score < found.b.score
    assert (found.higher, found.left_out, found.same_terms) == ("a", [PLAN], True)
    assert found.a.compared.score == pytest.approx(marked("same", 14, plans=()).scored[0].score)
    assert found.a.compared.chapters == pytest.approx([found.a.compared.score] * 3)
    assert found.b.compared.score == pytest.approx(found.b.score)
    assert found.score_without_metaphor.difference == pytest.approx(2.5)
    assert f"leave out {PLAN}, because B has stories without a plan" in found.verdict


def test_the_leaderboard_ranks_on_common_criteria_and_keeps_each_own_score():
    found = board(marked("p" * 24, 14), marked("free", 13.5, plans=()))
    planner, free = found.results
    assert (planner.rank, free.rank, planner.ranked.left_out) == (1, 2, [PLAN])
    assert planner.score < free.score < planner.ranked.score
    assert found.notes[0].startswith(f"Ranked scores leave out {PLAN}, because free has")
    assert "Own score" in terminal.plain(*leaderboard_text(found, 80)).splitlines()[3]


@pytest.mark.parametrize(
    ("ours", "theirs", "left_out"), [(FEW, FEW, []), ((), (), []), (FEW, (0, 1), [PLAN])]
)
def test_a_criterion_is_left_out_only_if_some_stories_have_it_and_some_not(ours, theirs, left_out):
    found = compare_judged(marked("a", 14, plans=ours), marked("b", 12, plans=theirs))
    assert found.left_out == left_out
    assert (PLAN in [one.criterion for one in found.criteria]) == (ours == theirs == FEW)


def test_a_run_that_is_not_ranked_takes_no_criterion_from_the_others():
    found = board(marked("a", 14), marked("b", 12), marked("odd", 9, plans=(), judge="openai:other"))
    assert not found.left_out


def test_a_plan_without_profiles_is_not_marked_on_profiles():
    rubric = load_rubric("eqbench")
    found = compare_judged(marked("a", 14, profiles="Ilse.", rubric=rubric), marked("b", 12, rubric=rubric))
    assert found.left_out == ["Characters Consistent with Profile"]
    assert "B has stories without character profiles" in found.verdict


def test_having_no_target_to_miss_wins_nothing():
    rubric = load_rubric()
    rubric = rubric.model_copy(
        update={"length_penalty": rubric.length_penalty.model_copy(update={"enabled": True})}
    )
    short = marked("short", 14, rubric=rubric, penalties={"length": 0.6})
    found = compare_judged(short, marked("import", 14, rubric=rubric, pipeline=None))
    assert (found.left_out, found.score.difference) == ([LENGTH_PENALTY], 0)


def test_marks_that_cannot_spare_a_criterion_are_compared_with_a_warning():
    planner = marked("a", 14)
    first = planner.stories[0].verdicts
    first[1] = replace(first[1], criteria={PLAN: 50.0})
    found = compare_judged(planner, marked("b", 12, plans=()))
    assert not found.left_out
    assert "not on equal criteria" in found.warnings[0] and "not on equal criteria" in found.verdict


def test_a_long_curve_is_squeezed_so_that_its_end_shows():
    assert short_sparkline([99] * 45 + [0] * 5, 10) == "█" * 9 + "▁"
    assert short_sparkline([99, None], 10) == "█·"


def test_many_names_are_counted():
    assert [listed("abcde"[:n]) for n in (1, 2, 5)] == ["a", "a and b", "a, b, c and 2 more"]


def test_eqbenchs_usual_length_is_a_target_that_no_score_rests_on():
    run = made_up("theirs", premises=FEW, pipeline=None, details={"source": "eqbench"}).run
    assert (run.target_words, run.stated_words) == (1000, None)
