import json
import random
import re
from pathlib import Path

import pytest

from longform.bundled_files import RUBRICS
from longform.display import terminal
from longform.explain.drift import Drift
from longform.explain.drift_text import drift_rows
from longform.explain.findings import Change, Explanation
from longform.explain.reasons import reason_and_quote
from longform.explain.text import explanation_text
from longform.judging.analysis import analysis_of
from longform.judging.method import Verdict
from longform.judging.rubric import load_rubric
from longform.story import Chapter
from tests.stories.made_up import made_up
from tests.support import every_reply
from tests.support.server_replies import prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")
TEXT = "The lamp went out. “I feel very sad about this,” said Odile. Rain kept on over the mill."
FAULT = 'The dialogue is stilted, as in "I feel very sad about this".'


def reason(analysis, defects=()):
    said, faulted = reason_and_quote(Verdict(50, {}, {}, analysis), Chapter(1, TEXT), defects)
    return said, faulted and TEXT[faulted.quote.start : faulted.quote.end]


def test_the_reason_is_the_complaint_and_its_quotation_is_the_chapters_own():
    praise = 'The imagery avoids cliché, and "Rain kept on over the mill" is vivid.'
    assert reason(f"[Analysis]\n{praise} {FAULT}\n\n[Scores]\nWeak Dialogue: 18") == (
        FAULT,
        "I feel very sad about this",
    )
    assert reason('It is weak, as in "a line that was never written".')[1] is None


def test_the_weakest_point_wins_and_a_defect_steers_the_choice():
    asked = 'Weakest point: "The lamp went out. I feel very sad" tells us nothing.'
    assert reason(f"The most glaring issue is the weak, rushed plot. {asked}")[0] == asked
    both = f"{FAULT}\nWhole paragraphs come back verbatim."
    assert reason(both)[0].startswith(FAULT)
    assert reason(both, ["looping"]) == ("Whole paragraphs come back verbatim.", None)


def test_an_analysis_is_read_without_its_marks_in_json_too():
    for text in (
        f"{FAULT}\n\nScores:\n**Pacing:** 4/20\nWit: N/A",
        json.dumps({"analysis": FAULT, "scores": {}}),
    ):
        assert analysis_of(Verdict(50, {}, {}, text)).removesuffix("\n\nScores:") == FAULT


def judged(lf, api, mark, *, stories=8, chapters=4, extra=lambda story, number: "", fault=FAULT):
    """A run whose judge gives `mark(story, chapter, criterion)`, ± 1, and faults the dialogue."""
    rows = (
        {
            "premise": f"Premise {s}.",
            "chapters": [
                f"At bell {s}-{n}. {prose(150, 100 * s + n)}\n\n{TEXT}{extra(s, n)}"
                for n in range(1, chapters + 1)
            ],
        }
        for s in range(1, stories + 1)
    )
    Path("tales.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("own.toml").write_text(
        "story_weight = 0\n"
        + "".join(f'[[criteria]]\nname = "{n}"\ndescription = "."\n' for n in ("Wit", "Pace"))
    )

    def reply(request):
        story, number = map(int, re.search(r"At bell (\d+)-(\d+)", request.prompt).groups())
        dice = random.Random(request.prompt)
        marks = verdict(request, lambda name: mark(story, number, name) + dice.randint(-1, 1), 1)
        said = f"Tale {story} goes on. {fault if number > 2 else 'All is well.'}"
        return f"{said}\n{marks[marks.index('[Scores]') :]}"

    api.reply = reply
    lf("import", "tales.jsonl")
    lf("judge", "tales", "--judge-model", "judge", "--rubric", "own.toml")
    api.requests.clear()


def explain(lf, *flags, status=0):
    return lf("explain", "tales", "--format", "json", *flags, status=status).json


def screen(monkeypatch, capsys, found):
    """What a terminal of 100 columns is sent."""
    for name, value in ("FORCE_COLOR", "1"), ("COLUMNS", "100"):
        monkeypatch.setenv(name, value)
    terminal.show(*explanation_text(Explanation.model_validate(found)))
    return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)


def drifting(changes):
    return [one["name"] for one in changes if one["drifts"]]


@pytest.mark.slow
def test_it_names_what_falls_and_leads_to_the_passages_for_free(lf, api):
    def mark(story, number, name):
        return 2 if (story, number) == (5, 3) else 18 - 3 * number if name == "Wit" else 14

    def extra(story, number):
        return "\n\n(Word count: 1,000) \x1b[31m" * (number == 4)

    judged(lf, api, mark, extra=extra)
    stored = {path: path.read_bytes() for path in Path("runs").rglob("*.json")}
    found = explain(lf)
    assert drifting(found["criteria"]) == ["Wit"]
    assert found["criteria"][0]["change"] == pytest.approx(-45, abs=5)
    assert -found["score_change"]["change"] == pytest.approx(
        lf.report("tales")["degradation"]["first_to_last"]
    )
    worst = found["worst"][0]
    assert (worst["story"], worst["chapter"], worst["reason"]) == ("5.1", 3, FAULT)
    assert (worst["quote"]["text"], worst["quote_from"]) == ("I feel very sad about this", "judge")
    assert [(d["kind"], d["chapters"], d["early"], d["late"]) for d in found["defects"]] == [
        ("notes_to_user", 8, 0, 1)
    ]
    text = lf("explain", "tales").out
    assert ", and drops " in text and "\x1b" not in text and len(text.splitlines()) < 45
    assert (api.requests, stored) == ([], {path: path.read_bytes() for path in Path("runs").rglob("*.json")})


@pytest.mark.slow
def test_noise_is_no_drift(lf, api):
    judged(lf, api, lambda *_: 14)
    found = explain(lf)
    assert drifting([found["score_change"], *found["criteria"]]) == []
    assert drifting(found["measures"]) == ["repeated text"]  # Every chapter ends on the same lines.
    assert "falls" not in found["summary"] and found["next_steps"] == []


@pytest.mark.slow
def test_a_long_story_is_compared_by_thirds(lf, api):
    # Its last chapter is as good as its first.
    judged(lf, api, lambda story, number, name: 8 if 20 < number < 30 else 16, stories=1, chapters=30)
    found = explain(lf)
    assert (found["compared"], found["score_change"]["drifts"]) == ("thirds", True)
    assert found["score_change"]["change"] == pytest.approx(-36, abs=4)
    assert "resample chapters" in found["notes"][0]


@pytest.mark.slow
def test_an_unjudged_run_gets_what_its_text_shows(lf, api):
    Path("book.md").write_text("".join(f"# Chapter {n}\n\n{prose(400)}\n\n" for n in (1, 2, 3)))
    lf("import", "book.md")
    found = lf("explain", "book", "--format", "json").json
    assert (found["score"], found["worst"], found["defects"][0]["kind"]) == (None, [], "copied")
    assert "longform judge book" in found["next_steps"][0]
    assert "Judge it first" in lf("explain", "book", "--ask", status=2).err
    assert "--ask" in lf("explain", "book", "--judge-model", "judge", status=2).err


@pytest.mark.slow
def test_a_run_whose_judge_has_said_nothing_is_not_called_judged(lf, api):
    lf.run("--skip-chapter-judging", "--skip-final-judging", status=None)
    assert lf("explain", "writer").out.splitlines()[0] == "writer"


@pytest.mark.slow
def test_two_premises_show_a_large_change_and_are_said_to_be_too_few(lf, api):
    def loop(story, number):
        return " The rain fell on the old grey town again." * 40 * story**3 * (number == 4)

    judged(lf, api, lambda *_: 14, stories=2, extra=loop)
    found, text = explain(lf), lf("explain", "tales").out
    repeated = found["measures"][0]
    assert (repeated["drifts"], repeated["large"], repeated["ci"][1]) == (False, True, 100)
    assert "too few premises (2) to tell a change from chance: repeated text" in text
    assert "2 premises are too few" in found["summary"] and "no clear change" not in text


@pytest.mark.parametrize(
    ("p", "said"),
    [(0.04, "no large change, and a slight one in slop"), (0.5, "no clear change over 12 premises")],
)
def test_a_slight_change_is_not_called_chance(p, said):
    slop = Change.model_construct(name="slop", p=p, drifts=False, large=False, samples=12)
    found = Explanation.model_construct(criteria=[], measures=[slop], weakest=[], resampled="premises")
    assert list(drift_rows(found)) == [("Text", said)]


def test_a_flaw_is_named_as_the_report_names_it():
    run = made_up("run", slope=-6, criteria=lambda _, score: {"Amateurish": score})
    run.judging = run.judging.model_copy(update={"rubric": load_rubric("eqbench").model_dump(mode="json")})
    found = Explanation.model_construct(
        criteria=Drift(run).criteria(), measures=[], weakest=[], resampled="premises"
    )
    assert found.criteria[0].name == "Amateurish"
    assert dict(drift_rows(found))["Worse"].startswith("in points of 100: avoiding Amateurish by ")


@pytest.mark.slow
def test_penalties_are_told_from_the_judges_opinion(lf, api):
    first = prose(300, 1)
    Path("book.md").write_text(f"# Chapter 1\n\n{first}\n\n# Chapter 2\n\n{first}")
    lf("import", "book.md")
    api.reply = lambda request: verdict(request, 16)
    lf("judge", "book", "--judge-model", "judge", "--rubric", "reader")
    found = lf("explain", "book", "--format", "json").json
    worst, marks = found["worst"][0], found["change_before_penalties"]
    assert (worst["penalties"], marks["change"]) == ({"repeated text": 0.25}, pytest.approx(0, abs=1))
    assert f"make {0.75 * marks['end']:.1f} points of that drop" in found["summary"]
    assert f"the judge gave {marks['end']:.0f}, × 0.25 for repeated text" in lf("explain", "book").out


@pytest.mark.slow
def test_a_quotation_for_another_complaint_comes_with_its_own_sentence(lf, api):
    main = "The most glaring issue is that the plot is rushed, and nothing that came earlier is ever used."
    judged(lf, api, lambda story, number, name: 18 - 3 * number, stories=1, fault=f"{main} {FAULT}")
    worst = explain(lf)["worst"][0]
    assert (worst["reason"], worst["quote_reason"]) == (main, FAULT)
    text = lf("explain", "tales").out
    assert f"And: {FAULT}" in text and "It quotes" not in text


def grouping(request):
    if '"complaints"' in request.prompt:
        names = ("Stilted talk", "Invented", "Never made")
        return json.dumps({"complaints": [{"name": name, "meaning": "So."} for name in names]})
    rows = [
        {"analysis": n, "complaint": "stilted talk", "words": FAULT} for n in (1, 3, "3", "Analysis 4", 9)
    ]
    return json.dumps(
        {"mentions": [*rows, {"analysis": 2, "complaint": "Invented", "words": "not its words"}]}
    )


@pytest.mark.slow
def test_complaints_count_only_mentions_that_the_analyses_bear_out(lf, api):
    judged(lf, api, lambda *_: 14, stories=3)
    api.reply = grouping
    assert explain(lf, "--ask", "--dry-run")["calls"] == 4
    found = explain(lf, "--ask")["complaints"]
    (only,) = found["recurring"]
    assert (only["name"], only["chapters"], only["stories"]) == ("Stilted talk", 6, 3)
    assert (only["early"], only["late"], found["analyses"], found["unverified"]) == (0, 1, 12, 9)
    assert {one["quote"]["text"] for one in only["mentions"]} == {"I feel very sad about this"}
    assert explain(lf)["complaints"] == explain(lf, "--ask")["complaints"] == found
    assert len(api.requests) == 4
    assert "6 of 12" in lf("explain", "tales").out


@pytest.mark.slow
def test_more_stories_or_other_weights_keep_the_complaints_that_were_paid_for(lf, api):
    def reply(request):
        if '"complaints"' in request.prompt or '"mentions"' in request.prompt:
            return grouping(request)
        return f"{FAULT}\n{every_reply.reply(request)}"

    def complaints(*flags):
        api.requests.clear()
        return lf("explain", "writer", "--format", "json", *flags).json["complaints"]

    api.reply = reply
    lf.run()
    first = complaints("--ask")
    lf.run("--limit", 3)
    assert first["recurring"] and complaints() == first | {"missing": 2}
    whole = complaints("--ask")
    assert (whole["analyses"], whole["named_from"], len(api.requests)) == (6, 4, 1)
    rubric = (RUBRICS / "longform.toml").read_text("utf-8")
    Path("own.toml").write_text(re.sub(r"(?m)^story_weight = .*", "story_weight = 3", rubric), "utf-8")
    lf("judge", "writer", "--rubric", "own.toml")
    assert len(list(Path("runs/writer/judgings").iterdir())) == 2
    assert complaints("--ask") == whole and not api.requests


@pytest.mark.slow
def test_analyses_that_were_not_read_are_left_out_of_the_counts_and_asked_again(lf, api):
    judged(lf, api, lambda *_: 14, stories=3)
    api.reply = grouping
    api.fault = lambda r: "500" if '"mentions"' in r.prompt and "Tale 2" in r.prompt else None
    found = explain(lf, "--ask", "--max-retries", 0, status=3)["complaints"]
    assert (found["analyses"], found["missing"], found["recurring"][0]["chapters"]) == (8, 4, 4)
    api.fault, api.requests[:] = lambda request: None, []
    assert (explain(lf, "--ask")["complaints"]["missing"], len(api.requests)) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "falls", "measures", "defects"),
    [
        (
            "qwen__qwen3-8b",
            True,
            {"repeated text", "italics and bold"},
            {"copied", "looping", "runaway_markup"},
        ),
        ("mistral-medium-3", True, {"repeated text", "short paragraphs"}, {"copied", "fragmented"}),
        ("deepseek-ai__DeepSeek-R1", False, set(), {"notes_to_user"}),
        ("google__gemma-3-27b-it", True, set(), set()),
    ],
)
def test_the_published_runs(lf, monkeypatch, capsys, shared_data, file, falls, measures, defects):
    lf("import", shared_data / "eqbench" / f"{file}.json.gz")
    (run,) = Path("runs").iterdir()
    found = lf("explain", run, "--format", "json").json
    assert found["score_change"]["drifts"] == falls
    assert measures <= set(drifting(found["measures"]))
    common = {one["kind"] for one in found["defects"] if one["chapters"] > 10} - {"off_length"}
    assert defects <= common and bool(common) == bool(defects)
    assert all(one["reason"] and "not in the text" not in one["reason"] for one in found["worst"])
    (repeated,) = (one for one in found["measures"] if one["name"] == "repeated text")
    text = screen(monkeypatch, capsys, found)
    assert len(text.splitlines()) <= 53 and "\n  longform branch" * falls in text
    if "mistral" in file:
        assert repeated["pooled_end"] == pytest.approx(65.1, abs=0.05) and "46% (65% in `report`" in text
