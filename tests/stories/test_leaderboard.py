import pytest

from longform.calls.ledger import dropped_warning
from longform.display import terminal
from longform.messages import ModelId
from longform.providers.families import kinship_warnings
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import board_notes, key, leaderboard_text, ranked_rows
from longform.stories.result import Repetition
from tests.stories.made_up import made_up


def board(*runs):
    return rank(map(entry, runs))


def test_ranks_come_with_ranges_and_results_keep_their_order():
    found = board(made_up("low", 30), made_up("top", 70.05), made_up("close", 70))
    assert [r.run for r in found.results] == ["low", "top", "close"]
    assert [r.rank_range for r in found.results] == [(3, 3), (1, 2), (1, 2)]
    assert found.ranked[-1].run == "low"
    assert not found.notes


def test_one_run_has_no_rank_and_needs_no_reason():
    (result,) = board(made_up("alone")).results
    assert (result.rank, result.unranked_reason) == (None, None)


def test_equal_scores_share_a_rank():
    found = board(made_up("a", noise=0), made_up("b", noise=0), made_up("c", 10))
    assert [r.rank for r in found.results] == [1, 1, 3]


def test_missing_the_hard_premises_does_not_lift_a_run():
    found = board(made_up("lucky", 60, unscored=(0, 1, 2), noise=0), made_up("better", 61, noise=0))
    lucky, better = found.results
    assert (lucky.score, better.score) == (67, 66.5)
    assert (lucky.ranked.score, better.ranked.score) == pytest.approx((65.5, 66.5))
    assert (lucky.rank, better.rank) == (2, 1)
    assert "lucky (-1.5)" in found.notes[0]
    assert ranked_rows(found)[1]["Own score"] == "67.0"


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        ({"judge": "openai:other"}, "judge (other, against judge)"),
        ({"judge": "imported:judge"}, "judge instructions"),
        ({"judge": "hf:SmolLM2-135M"}, "too small"),
        ({"rubric": "mine"}, "rubric (mine, against longform)"),
        ({"unscored": range(4)}, "(8/12)"),
        ({"premises": range(3)}, "(3 of 12)"),
        ({"premises": range(8, 30)}, "(4 of 12)"),
        ({"guides": lambda n: ["Other"]}, "other criteria"),
    ],
)
def test_an_odd_run_is_listed_apart_and_changes_nothing_for_the_others(odd, reason):
    apart, *others = board(made_up("odd", 65, **odd), made_up("a", 50), made_up("b", 40)).results
    assert apart.rank is None
    assert reason in apart.unranked_reason
    assert [(r.rank, r.rank_range, r.ranked.premises) for r in others] == [(1, (1, 1), 12), (2, (2, 2), 12)]


@pytest.mark.parametrize(("other", "common"), [(range(4), 4), (range(8, 20), 4)])
def test_two_runs_are_ranked_on_whatever_they_share(other, common):
    found = board(made_up("a"), made_up("b", 30, other))
    assert [r.ranked.premises for r in found.results] == [common, common]


def test_runs_with_nothing_in_common_are_not_ranked():
    found = board(made_up("a"), made_up("b", 30, range(20, 24)), made_up("c", judge="openai:other"))
    assert not found.ranked
    assert "no premise in common" in found.results[0].unranked_reason
    assert "different judge" in found.results[2].unranked_reason


def test_many_small_gaps_cost_no_story_and_no_run():
    flat = {"premises": range(8), "chapters": 1, "noise": 0}
    runs = [made_up(f"gap{n}", 50 + n, unscored=(n,), **flat) for n in range(8)]
    whole, *gappy = board(made_up("whole", **flat), *runs).results
    assert (whole.ranked.score, whole.ranked.ci, whole.ranked.adjustment) == (whole.score, whole.ci, 0)
    assert [r.ranked.score for r in gappy] == pytest.approx([53.5 + n for n in range(8)])
    assert [(r.rank, r.ranked.stories, r.ranked.field_premises) for r in gappy] == [
        (9 - n, 7, 8) for n in range(8)
    ]


def test_premises_that_most_runs_fail_on_still_count():
    flat = {"chapters": 1, "noise": 0}
    failing = [made_up(name, 50, unscored=(0, 1, 2), **flat) for name in "ab"]
    found = board(made_up("whole", **flat), *failing)
    assert [r.ranked.score for r in found.results] == pytest.approx([65.5, 55.5, 55.5])
    assert "too high" in found.notes[0]


def test_premises_that_one_run_alone_was_given_move_no_ranked_score():
    flat = {"chapters": 1, "noise": 0}
    found = board(made_up("long", 20, range(20), **flat), made_up("a", 21, **flat))
    assert [(r.ranked.score, r.score) for r in found.results] == [(25.5, 29.5), (26.5, 26.5)]
    assert "long (8 stories)" in found.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize(("short", "long", "usual", "score"), [(3, 2, 12, 25.5), (1, 2, 60, 49.5)])
def test_runs_of_12_and_60_premises_are_on_the_scale_of_the_commoner(short, long, usual, score):
    counts = [12] * short + [60] * long
    runs = [made_up(f"r{n}", 20 + n, range(count), chapters=1, noise=0) for n, count in enumerate(counts)]
    ranked = [result.ranked for result in board(*runs).results]
    assert [one.score for one in ranked] == pytest.approx([score + n for n in range(len(counts))])
    assert [(one.stories, one.usual_premises) for one in ranked] == [(count, usual) for count in counts]


def test_a_group_with_premises_of_its_own_is_listed_apart():
    runs = [made_up(name, premises=range(20, 24), chapters=1) for name in "xy"]
    found = board(*runs, made_up("a", chapters=1), made_up("b", chapters=1))
    assert {r.unranked_reason for r in found.unranked} == {"no premise in common with the ranked runs"}
    assert {r.run for r in found.ranked} == {"a", "b"}


def test_imported_runs_rank_together_and_one_judge_is_the_same_by_any_route():
    source = {"pipeline": None, "details": {"source": "eqbench"}}
    a, b = (
        made_up("a", judge="openrouter:anthropic/j-4.6", **source),
        made_up("b", 9, judge="anthropic:j-4-6", **source),
    )
    book = made_up("book", 30, judge="anthropic:j-4-6", pipeline=None)
    assert [r.rank for r in board(a, b, book).results] == [1, 3, 2]


def test_repetition_across_stories_is_shown_only_at_equal_counts():
    entries = []
    for name, premises in (("a", 12), ("b", 12), ("c", 11)):
        result, scores = entry(made_up(name, premises=range(2)))
        repetition = Repetition(across_stories=7.0, premises=premises)
        entries.append((result.model_copy(update={"repetition": repetition}), scores))
    found = rank(entries)
    assert [found.across_stories(result) for result in found.results] == [7.0, 7.0, None]


def test_a_narrow_terminal_loses_columns_and_says_which():
    found = board(made_up("a" * 24), made_up("b", 30))
    text = terminal.plain(*leaderboard_text(found, 80))
    table = [line for line in text.splitlines() if "12/12" in line]
    assert len(table) == 2
    assert max(map(len, table)) <= 80
    assert "also shows" in text
    assert "Shape" in terminal.plain(*leaderboard_text(found)).splitlines()[3]


def test_notes_are_folded_and_repeat_nothing():
    runs = made_up("a"), made_up("b", 30, unscored=(0,)), made_up("gappy", unscored=range(6))
    said = "It differs for this.", "It differs for that.", "It differs for another."
    entries = [
        (
            result.model_copy(update={"notes": [note, *result.notes, "Shared."], "reference_note": note}),
            scores,
        )
        for (result, scores), note in zip(map(entry, runs), said, strict=True)
    ]
    assert any("three quarters" in note for note in entries[2][0].notes)
    found = rank(entries)
    *_, gaps, shared = board_notes(found)
    assert gaps == "Stories that still need writing or judging: b (1), gappy (6)."
    assert shared == "Every run: Shared."
    assert "It differs" not in " ".join(board_notes(found))


def test_a_note_on_each_runs_own_writer_is_said_once():
    def noted(name):
        result, scores = entry(made_up(name))
        writer, judge = (ModelId(provider="openai", name=one) for one in (f"gpt-4{name}", "gpt-5"))
        notes = [*kinship_warnings(writer, [judge]), dropped_warning(writer.name, ["min_p"])]
        return result.model_copy(update={"test_model": writer.name, "notes": notes}), scores

    kin, dropped = board_notes(rank(map(noted, "ab")))
    assert kin.startswith("Every run: The judge gpt-5 and the writer are of one family")
    assert dropped == "Every run: The writer does not take min_p, so it was not sent."


def test_the_key_says_why_repeats_across_is_missing_for_a_run():
    found = board(made_up("a"), made_up("b", 30))
    results = [
        one.model_copy(update={"repetition": Repetition(across_stories=5.0, premises=count)})
        for one, count in zip(found.results, (12, 11), strict=True)
    ]
    uneven = rank(zip(results, (entry(made_up(name))[1] for name in "ab"), strict=True))
    assert "commonest number of premises" in key(uneven)["Repeats across"]
    assert "Repeats across" not in key(uneven, hidden=["Repeats across"])
    assert not any("commonest" in note for note in board_notes(uneven))


def test_an_uncertain_first_place_points_to_a_direct_comparison():
    def advice(level):
        return rank(
            map(entry, [made_up("c", 20), made_up("a", level, noise=9), made_up("b", noise=9)])
        ).advice

    assert "`longform compare absent/" in advice(60) and "absent/c" not in advice(60)
    assert not advice(80)
