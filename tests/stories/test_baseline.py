import csv
import io
import shlex
import shutil

import pytest

from longform.display import terminal
from longform.stories.baseline import versus_baseline
from longform.stories.comparison import compare_judged
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import leaderboard_text
from longform.stories.scores import scores_of
from tests.stories.made_up import made_up


def run(name, level=60.0, premises=range(12), **more):
    return made_up(name, level, premises, chapters=1, **more)


def against(base, *runs):
    return versus_baseline([scores_of(one) for one in (base, *runs)], 0)[1:]


def marginal():
    """Ahead of a noiseless baseline by enough for one test, and not for several."""
    judged = run("marginal", noise=0)
    for story, lead in zip(judged.stories, [3, -0.5] * 6, strict=True):
        story.score += lead
    return judged


@pytest.mark.parametrize(
    "odd", [{}, {"unscored": (2, 5)}, {"premises": range(6, 30)}, {"premises": range(20, 30)}]
)
def test_the_test_is_compares_own(odd):
    base, other = run("base", noise=4), run("other", 64, noise=4, **odd)
    (found,), theirs = against(base, other), compare_judged(other, base)
    assert (found.difference, found.ci, found.p) == (theirs.score.difference, theirs.score.ci, theirs.score.p)
    assert (found.paired, found.verdict == "better") == (theirs.paired, theirs.higher == "a")
    assert (found.correction, found.p_corrected) == (None, found.p)


def test_each_run_gets_a_verdict_and_only_the_tested_are_counted():
    odd = run("judge", judge="openai:other"), run("gappy", unscored=range(4)), run("one", premises=[0])
    found = against(run("base"), run("up", 70), run("down", 50), run("level"), *odd)
    assert [one.verdict for one in found] == ["better", "worse", "not distinguishable", *["not compared"] * 3]
    assert {(one.correction, one.comparisons) for one in found} == {("holm", 3)}
    for one, reason in zip(found[3:], ("different judge", "(8/12)", "two premises"), strict=True):
        assert reason in one.reason
        assert (one.difference, one.p) == (None, None)


def test_a_baseline_with_too_few_scored_gives_no_verdict():
    (found,) = against(run("base", unscored=range(6)), run("up", 90))
    assert (found.verdict, found.reason[:27]) == ("not compared", "the baseline cannot be used")


def test_a_verdict_that_the_correction_changes_says_so():
    base = run("base", noise=0)
    assert compare_judged(marginal(), base).higher == "a"
    board = rank(map(entry, [base, marginal(), run("x"), run("y")]), 0)
    found = board.results[1].baseline
    assert (found.verdict_alone, found.verdict) == ("better", "not distinguishable")
    shown = terminal.plain(*leaderboard_text(board))
    assert "not distinguishable*" in shown and "3 comparisons by Holm's method" in shown
    assert "* marginal is better when tested alone, as by `longform compare absent/marginal" in shown
    narrow = terminal.plain(*leaderboard_text(board, 70))
    assert len(next(line for line in narrow.splitlines() if "distinguishable*" in line)) <= 70


@pytest.mark.slow
def test_every_format_has_a_baseline_that_was_not_named(lf, api, no_plots):
    lf.run()
    shutil.copytree("runs/writer", "runs/twin")
    command = ("report", "twin", "--baseline", "writer", "--format")
    twin, base = (one["baseline"] for one in lf(*command, "json").json)
    assert (twin["run"], twin["verdict"], base["verdict"]) == ("writer", "not distinguishable", "baseline")
    assert lf(*shlex.split(twin["command"])[1:], "--format", "json").json["score"]["p"] == twin["p"]
    for form in ("text", "markdown", "html"):
        shown = lf(*command, form).out
        assert "Against the baseline, writer" in shown and "not distinguishable" in shown
    rows = csv.DictReader(io.StringIO(lf(*command, "csv").out))
    assert {(row["run"], row["baseline_verdict"], row["baseline_difference"]) for row in rows} == {
        ("twin", "not distinguishable", "0.0"),
        ("writer", "baseline", ""),
    }
    assert "at least one other" in lf("report", "writer", "--baseline", "runs/writer", status=2).err
    assert "no run named" in lf("report", "writer", "--baseline", "absent", status=2).err
