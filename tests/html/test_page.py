import json
import re
from collections import Counter

import pytest

from longform.judging.methods.criteria import CRITERION_FIELDS
from longform.stories.addresses import address
from longform.web import charts
from longform.web.highlights import Highlight, in_browser_units
from longform.web.page import write_html
from tests.html.runs import REFRAIN, awkward, given, habitual, report, stories_in, words_in
from tests.support.server import is_judging, prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")


def test_a_run_shows_its_figures_and_every_verdict(lf, api):
    result = lf.run().json
    page = report(lf, "writer")
    low, high = result["ci"]
    assert (
        f"Score, of 100 {result['score']:.1f} 95% interval {low:.1f} to {high:.1f} 2/2 stories"
        in words_in(page)
    )
    flaw = next(row["criterion"] for row in result["criteria"] if row["flaw"])
    assert f'"name":"avoiding {flaw}"' in page  # "Next worst" gives its score on 0-100.
    assert all(row["criterion"] in words_in(page) for row in result["criteria"])
    for story, stored in zip(stories_in(page), result["story_results"], strict=True):
        scores = [*(chapter["score"] for chapter in stored["chapters"]), stored["whole_story_score"]]
        assert [one["verdict"]["score"] for one in story["pages"]] == [f"{score:.1f}" for score in scores]


def test_a_failed_verdict_is_a_gap_and_its_run_is_not_ranked(lf, api):
    lf.run()
    lf.run("--test-model", "second")
    api.reply = lambda request: "No marks today." if is_judging(request) else None
    lf.run("--test-model", "third", status=3)
    results = lf("report", "writer", "second", "third", "--format", "json").json
    page = report(lf, "writer", "second", "third")
    assert f"third Unranked: {results[2]['unranked_reason']}" in words_in(page)
    assert "Score, of 100 – 0/2 stories scored, 2 failed in judging" in words_in(page).replace(" ,", ",")
    first = next(one for one in results if one["rank"] == 1)
    assert f"Leaderboard {first['test_model']} is first, with " in words_in(page)
    failed = stories_in(page)[-1]["pages"][0]
    assert failed["verdict"] is None
    assert failed["no_verdict"].startswith("The judge failed (unreadable)")


def test_a_panel_shows_each_judge(lf, api):
    api.reply = lambda r: verdict(r, 5 if r.model == "judge-a" else 15) if is_judging(r) else None
    panel = lf.run("--judge-model", "judge-a", "--judge-model", "judge-b").json["panel"]
    shown = words_in(report(lf, "writer"))
    assert len(panel) == 2
    assert all(f"{judge['judge_model']} {judge['score']:.1f}" in shown for judge in panel)


def test_criteria_that_differ_by_premise_stay_with_their_stories(lf, api):
    def reply(request):
        if "Quince" in request.prompt or "Medlar" in request.prompt:
            return json.dumps({"score": 7, "reason": "Sound.", "evidence": []})
        fruit = "Quince" if "Write One" in request.prompt else "Medlar"
        return json.dumps([dict.fromkeys(CRITERION_FIELDS, f"{fruit} {n}") for n in range(5)])

    api.reply = reply
    given("tasks", {"One": [prose(50, 1)], "Two": [prose(50, 2)]})
    lf("judge", "tasks", "--judge-model", "judge", "--method", "criteria")
    page = report(lf, "tasks")
    assert "Each story shows its own" in words_in(page)
    assert not re.search("Quince|Medlar|Score by chapter", words_in(page))
    marks = [story["pages"][0]["verdict"]["marks"][0][:2] for story in stories_in(page)]
    assert marks == [["Quince 0", "7"], ["Medlar 0", "7"]]


def test_text_never_becomes_markup_and_notes_are_shown(lf):
    awkward()
    page = report(lf, "odd")
    assert "<img" not in page
    assert "<!--" not in page
    assert page.count("</script>") == 1 + 3
    notes = lf.report("odd")["notes"]
    assert notes
    assert all(note.replace("`", "") in words_in(page) for note in notes)


def test_highlights_fall_on_their_words_after_emoji_and_carriage_returns(lf):
    def marked(page, kind):
        units = page["text"].encode("utf-16-le")
        spans = [(h["start"], h["end"]) for h in page["highlights"] if h["kind"] == kind]
        return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans]

    first, second = stories_in(write_html([awkward()]))[0]["pages"]
    assert "flickered" in marked(first, "slop")
    assert [text[:60] for text in marked(second, "loop")] == [REFRAIN.lstrip('"')[:60]]


def test_runs_with_one_name_get_their_own_addresses(lf):
    folders = [given("same", {"A": [prose(50)]}, runs_dir=place) for place in ("here", "there")]
    assert re.findall(r'<section class="view" data-run="(.*?)"', write_html(folders)) == ["same", "same (2)"]


@pytest.mark.slow
def test_several_processes_make_the_same_page(lf):
    folders = [awkward("one"), awkward("two")]
    assert write_html(folders, jobs=2) == write_html(folders)


def test_a_missing_chapter_breaks_the_line_and_the_scale_is_fixed():
    drawn = charts.chart([80, 70, None, 60], [(75, 85), (60, 80), None, None])
    assert drawn.line == "M12.5,20.0L37.5,30.0h0M87.5,40.0h0"
    assert drawn.band == "M12.5,25.0L37.5,40.0L37.5,20.0L12.5,15.0"


def test_offsets_and_addresses():
    assert in_browser_units("😀a😀b", [Highlight("slop", 1, 3)]) == [Highlight("slop", 2, 5)]
    assert address("a/b #", "1.1", 2) == "#/a%2Fb%20%23/1.1/2"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_slop_profile_counts_just_what_the_reader_marks(lf, language):
    if language == "en":
        habitual("one", words=150)
    else:
        habit = "她深吸一口气，眼中闪过一丝犹豫。船夫没有回答，只是把竹篙插进泥里。\n" * 6
        given("one", {"渡口": [habit, prose(100)], "旧账": [habit + "雨从黄昏下到半夜。", habit]})
    profile = lf.report("one")["slop_profile"]
    counted = {entry["text"]: entry["count"] for entries in profile.values() for entry in entries}
    stories = stories_in(report(lf, "one"))
    pages = [page for story in stories for page in story["pages"]]
    assert counted == Counter(one["entry"] for page in pages for one in page["highlights"] if "entry" in one)
    text = " ".join(page["text"].lower() for page in pages)
    assert profile["phrases"] and all(text.count(p["text"].lower()) == p["count"] for p in profile["phrases"])
    assert stories[1]["language"] == language
