"""Defects, the score without the metaphor term and the penalty for repeated text, in each report."""

import csv
import io
import re
import shlex
from pathlib import Path

import pytest

from longform.display import terminal
from longform.stories import story_text
from longform.stories.comparison import compare_judged
from longform.stories.comparison_text import comparison_text
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import key, ranked_rows
from longform.stories.markdown import markdown
from longform.stories.rows import csv_text, run_rows
from longform.stories.run_text import run_summary
from longform.stories.summary import summarise
from tests.html.runs import given, report, stories_in, words_in
from tests.stories.made_up import PIPELINE
from tests.stories.test_loops import written
from tests.support.server import is_judging, prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")

NOTE = "(Word count: 1,000 <b>\x1b[2J)"


def faulty(name="faulty"):
    """Each story's third chapter copies its first, and one second chapter has a note. No length is set."""

    def write(premise, chapter):
        text = prose(300, 10 * premise + chapter % 2)
        return f"{text}\n\n{NOTE}" if (premise, chapter) == (1, 2) else text

    judged = written(write, name)
    judged.run = judged.run.model_copy(update={"pipeline": PIPELINE | {"chapter_words": None}})
    return judged


def squeezed(*blocks):
    return re.sub(" +", " ", terminal.plain(*blocks))


def test_the_summary_counts_each_kind_and_names_what_was_not_checked():
    shown = squeezed(*run_summary(summarise(faulty())))
    assert "Defects in 3 of 6 chapters\n notes to the user 1/6, as in story faulty1.1, chapter 2" in shown
    assert "\n copied 2/6, as in story" in shown
    assert "\n not checked: off length (no length was asked for)" in shown
    assert [line.split()[-1] for line in shown.splitlines() if line[:1].isdigit()] == ["0/2", "1/2", "2/2"]
    assert "Word count" in shown
    assert "\x1b" not in shown


def test_a_leaderboard_marks_a_count_that_may_be_short():
    def thai(p, n):
        return "".join(chr(0xE01 + (p + 3) * n * at * at % 41) for at in range(40))

    def board_of(write, *names):
        return rank(entry(written(write, name)) for name in names)

    sound = board_of(lambda p, n: prose(300, 10 * p + n), "sound", "other")
    board = board_of(thai, "thai", "other")
    assert [row["Defects"] for one in (sound, board) for row in ranked_rows(one)] == ["0/6"] * 2 + [
        "0/6*"
    ] * 2
    assert "cut off (every run)" in key(board)["Defects"]
    assert re.search(r"\| thai \|.* not checked \| 6/6 \|", markdown(board))


def test_compare_has_both_sides_defects():
    found = compare_judged(faulty(), written(lambda p, n: prose(300, 10 * p + n), "sound"))
    assert (found.a.defects["copied"], found.a.defects["off_length"], found.b.defects["copied"]) == (
        2,
        None,
        0,
    )
    shown = squeezed(*comparison_text(found))
    assert "notes to the user 1/6 v 0/6; copied 2/6 v 0/6; off length not checked v 6/6." in shown
    assert [one[:7] for one in found.warnings if "--rubric reader" in one] == ["faulty:"]


def test_csv_has_each_chapters_defects_and_no_zero_for_the_unchecked():
    rows = [r for r in csv.DictReader(io.StringIO(csv_text(run_rows(faulty())))) if r["criterion"] == "Plot"]
    assert "".join(row["defect_copied"] for row in rows) == "001001"
    assert "".join(row["defect_notes_to_user"] for row in rows) == "000010"
    gaps = {(row["defect_off_length"], row["defects_unchecked"]) for row in rows}
    assert gaps == {("", "off length (no length was asked for)")}


def test_show_has_the_passages_and_a_benchmark_has_no_defects():
    judged = faulty()
    listed = squeezed(*story_text.story_list(judged, story_text.listed(judged, judged.stories)))
    assert [line.split()[-1] for line in listed.splitlines()[3:5]] == ["1/3", "2/3"]
    assert "In all: notes to the user 1, copied 2." in listed
    shown = squeezed(*story_text.story_pages(judged, judged.stories[1], 2, False))
    assert re.search("\nDefect notes to the user, .*“.Word count: 1,000 <b>\ufffd", shown)
    assert "\nNot checked off length" in shown
    judged.run = judged.run.model_copy(update={"kind": "wildbench"})
    (chapter,) = story_text.story_data(judged, judged.stories[1], 2)["chapters"]
    assert (chapter["defects"], len(chapter["defects_unchecked"])) == ([], 8)


@pytest.mark.slow
@pytest.mark.parametrize("runs_dir", ["runs", "other runs"])
def test_copies_lead_to_the_reader_rubric_whose_penalty_shows_everywhere(lf, api, runs_dir):
    path = given("copier", {"One": [prose(300, 1), prose(300, 2), prose(300, 1)]}, runs_dir=runs_dir).path
    assert not any("--rubric" in note for note in lf.report(path)["notes"])
    api.reply = lambda request: verdict(request, lambda name: 0 if name.startswith("Forced") else 20)
    (command,) = re.findall("`longform (judge .*)`", lf("judge", path, "--judge-model", "judge").out)
    assert command == f"judge {'copier' if runs_dir == 'runs' else shlex.quote(str(path))} --rubric reader"
    assert command in words_in(report(lf, path))

    shown = lf(*shlex.split(command)).out
    assert "Penalties for repeated text lower 1 of 3 scored chapters" in shown
    assert "--rubric reader" not in shown
    assert "Forced Poetry" not in shown
    penalty = "100.0 × 0.25 for repeated text"
    assert f"Verdict on chapter 3: 25.0 ({penalty})" in lf("show", path, 1).out
    assert stories_in(report(lf, path))[0]["pages"][2]["verdict"]["penalties"] == penalty
    stored = lf("show", path, 1, "--format", "json").json["chapters"][2]["verdict"]
    assert (stored["before_penalties"], stored["penalties"]) == (100, {"repeated text": 0.25})
    rows = csv.DictReader(io.StringIO(lf("report", path, "--format", "csv").out))
    assert {(r["chapter"], r["before_penalties"], r["penalty_factor"], r["penalties"]) for r in rows} == {
        *((chapter, "100.0", "1.0", "") for chapter in ("1", "2", "")),
        ("3", "100.0", "0.25", "repeated text"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("judges", [("judge",), ("judge", "other-judge")])
def test_the_score_without_metaphor_is_the_rubrics_with_that_weight_at_zero(lf, api, judges):
    def reply(request):
        if not is_judging(request):
            return "He ran.\n\n" * (len(request.prompt) % 5 + 2) + prose(60, len(request.prompt))
        return verdict(request, lambda name: (len(name) + len(request.prompt) + len(request.model)) % 21)

    api.reply = reply
    ours = lf.run("--limit", 3, *(word for judge in judges for word in ("--judge-model", judge))).json
    assert any("Penalties for short paragraphs" in note for note in ours["notes"])
    plain, (low, high) = ours["score_without_metaphor"], ours["ci_without_metaphor"]
    assert f"{plain:.1f} ({low:.1f} to {high:.1f}) without Forced Poetry" in lf("report", "writer").out
    assert f"No metaphor {plain:.1f} 95% interval {low:.1f} to {high:.1f}" in words_in(report(lf, "writer"))

    lf.run("--test-model", "other", *(word for judge in judges for word in ("--judge-model", judge)))
    ranked = lf("report", "writer", "other", "--format", "json").json[0]["ranked"]
    rubric = (Path(__file__).parents[2] / "rubrics/longform.toml").read_text()
    Path("zero.toml").write_text(rubric.replace("\nweight = 5\n", "\nweight = 0\n"))
    theirs = lf("judge", "writer", "--rubric", "zero.toml", "--format", "json").json
    assert (plain, low, high) == pytest.approx((theirs["score"], *theirs["ci"]))
    assert (abs(plain - ours["score"]) > 0.5, theirs["score_without_metaphor"]) == (True, None)
    shared = [story["score"] for story in theirs["story_results"][:2]]
    assert ranked["score_without_metaphor"] == pytest.approx(sum(shared) / 2)
