"""`longform export --format sft|dpo|kto`."""

import json
from pathlib import Path

import pytest

from tests.branch.conftest import branch, write  # noqa: F401
from tests.store.make_format_1 import write_inputs

# ruff: noqa: F811
pytestmark = pytest.mark.slow
NOTE = "\n\n(Word count: 250)"


@pytest.fixture
def export(lf):
    def export(words, status=0):
        done = lf("export", *words.split(), status=status)
        return [json.loads(line) for line in done.out.splitlines()], done.err

    return export


def calls(api, *models):
    """The messages that each text was really asked with."""
    return {one.answer.text: one.messages for model in models for one in api.requests_for(model)}


def reply_of(row, column="completion"):
    (message,) = row[column]
    assert message["role"] == "assistant"
    return message["content"]


def test_rows_have_the_messages_really_sent_and_the_reported_scores(write, branch, export, lf, api):
    write("level", flags="--limit 1 --pipeline longform --context-tokens 1800")
    (branched,) = branch("level --chapter 6 --samples 1 --test-model steady --context-tokens 1500")[
        "branches"
    ]
    branch("level --chapter 6 --samples 1 --test-model poor --judge-model judge-2")
    sent, paid = calls(api, "level", "steady"), len(api.requests)
    rows, said = export("level --format sft --keep 1")
    assert [(row["chapter"], row["sample"]) for row in rows] == [*((n, 0) for n in range(1, 7)), (6, 1)]
    assert all(row["prompt"] == sent[reply_of(row)] and not row["prompt_rebuilt"] for row in rows)
    assert {row["story_key"] for row in rows} == {f"{rows[0]['premise_id']}#1"}
    assert len(rows[6]["prompt"]) < len(rows[5]["prompt"]) < 21
    assert [row["score"] for row in rows[5:]] == [branched["original"]["score"], branched["mean"]["value"]]
    assert rows[6]["model"] == "steady" and len(api.requests) == paid
    assert (
        "Kept 7 of 8 chapters, by the scores of judge_longform" in said
        and "no score in this judging: 1" in said
    )
    assert "--judging chooses another judging: judge-2_longform" in said and "max_length=None" in said
    assert [row["model"] for row in export("level --format sft --keep 1 --judging judge-2")[0]] == [
        "level",
        "poor",
    ]
    # The candidate was shown less than the original, so they are no pair.
    assert "texts that differ: 2" in export("level --format dpo --min-gap 0 --judging judge", 2)[1]


def test_the_best_share_of_each_premise_and_both_labels(write, export):
    write("tiring", flags="--limit 2 --chapters 4")
    every = export("tiring --format sft --keep 1 --with-defects")[0]
    best, said = export("tiring --format sft --with-defects")
    labelled = export("tiring --format kto --with-defects")[0]
    assert "outside the best 50% of their premise: 4" in said
    for premise in {row["premise_id"] for row in every}:
        scores, kept, good, bad = (
            sorted(row["score"] for row in rows if row["premise_id"] == premise and row.get("label") is label)
            for rows, label in ((every, None), (best, None), (labelled, True), (labelled, False))
        )
        assert kept == scores[2:]
        assert (bad, good) == (scores[: len(good)], scores[-len(bad) :]) and good[0] - bad[-1] >= 5
    assert len(export("tiring --format sft --keep 0.01 --with-defects")[0]) == 2
    assert "lower --min-gap" in export("tiring --format kto --min-gap 99", status=2)[1]


def test_a_file_that_leans_to_early_chapters_says_so(write, export):
    write("tiring", flags="--limit 3 --chapters 8 --chapter-words 120")
    assert "second half, against 50% of all" in export("tiring --format sft --with-defects")[1]


def test_defects_leave_a_chapter_out_but_length_does_not(write, export, api):
    cast = api.reply

    def faulty(request):
        text = cast(request)
        if request.model != "steady":
            return text
        return text + NOTE if "Write chapter 1" in request.prompt else text[: text.index(".", 300) + 1]

    api.reply = faulty
    write("steady", flags="--limit 1 --chapters 2")
    (row,), said = export("steady --format sft --keep 1")
    assert (row["chapter"], row["defects"]) == (2, "off_length") and "(notes to the user): 1" in said
    assert row["prompt"][-2]["content"].endswith(NOTE) and not row.keys() & {"messages", "text"}
    assert "max_length" not in said
    rows, said = export("steady --format sft --keep 1 --with-defects")
    assert [row["defects"] for row in rows] == ["notes_to_user", "off_length"] and "1 notes to the" in said


def test_a_pair_has_one_prompt_one_judging_a_gap_and_a_sound_winner(write, branch, export, api):
    write("level", flags="--limit 1 --chapters 2")
    assert "longform branch level" in export("level --format dpo", status=2)[1]
    first, original = api.requests_for("level")
    cast = api.reply
    api.reply = lambda request: first.answer.text if request.model == "copier" else cast(request)
    (worse,) = branch("level --chapter 2 --samples 1 --test-model poor")["branches"]
    branch("level --chapter 2 --samples 1 --test-model copier")
    (row,), said = export("level --format dpo")
    assert row["prompt"] == original.messages and "Kept 1 pair from 1 prompt" in said
    for side, text in ("chosen", worse["original"]), ("rejected", worse["candidates"][0]):
        assert (reply_of(row, side), row[f"{side}_score"]) == (text["text"], text["score"])
    assert "less than 99 apart: 1" in export("level --format dpo --min-gap 99", status=2)[1]

    branch("level --chapter 2 --samples 1 --test-model poor --judge-model judge-2")
    assert [one["judge_model"] for one in export("level --format dpo")[0]] == ["judge-2"]
    assert export("level --format dpo --judging judge")[0] == [row]
    assert "judge_longform" in export("level --format dpo --judging nobody", status=2)[1]


def test_a_text_with_a_defect_is_chosen_only_if_asked(write, branch, export, api):
    write("poor", flags="--limit 1 --chapters 2")
    cast = api.reply
    api.reply = lambda request: cast(request) + NOTE * (request.model == "steady")
    (row,) = branch("poor --chapter 2 --samples 1 --test-model steady")["branches"]
    assert row["candidates"][0]["score"] > row["original"]["score"] + 20
    assert "notes to the user" in export("poor --format dpo", status=2)[1]
    assert export("poor --format dpo --with-defects")[0][0]["chosen_defects"] == "notes_to_user"


def test_a_panel_gives_its_mean(write, export):
    write("level", flags="--limit 1 --chapters 1 --judge-model judge,judge-2")
    (both,), (one,), (two,) = (
        export(f"level --format sft {name}")[0] for name in ("", "--judging judge", "--judging judge-2")
    )
    assert both["judge_model"] == "judge-2+judge" and one["score"] != two["score"]
    assert both["score"] == pytest.approx((one["score"] + two["score"]) / 2)


def test_a_pipeline_in_python_is_not_run_and_its_rows_say_that_they_are_rebuilt(write, branch, export, api):
    Path("app.py").write_text(
        "async def write(story):\n"
        "    for n in range(1, story.chapters + 1):\n"
        "        story.add_chapter(await story.ask(f'c{n}', f'Part {n}, in 250 words.'))\n"
    )
    write("steady", flags="--limit 1 --chapters 2 --pipeline app.py:write --run-id app")
    (run,) = (path.parent.name for path in Path("runs").glob("*/run.json"))
    Path("app.py").write_text("raise SystemExit(9)")
    branch(f"{run} --chapter 2 --samples 1 --test-model poor")
    rows, said = export(f"{run} --format sft --keep 1 --with-defects")
    assert [row["prompt_rebuilt"] for row in rows] == [True, True, False]
    assert rows[2]["prompt"] == api.requests_for("poor")[0].messages
    assert "The prompt of 2 rows is not what the writer was sent: a pipeline in Python" in said
    assert "originals whose prompt is not known: 1" in export(f"{run} --format dpo", status=2)[1]


def test_an_imported_run_is_marked_and_an_unjudged_one_is_refused(export, lf, api):
    write_inputs()
    (run,) = (one["run"] for one in lf("import", "runs.json", "--format", "json").json)
    rows, said = export(f"{run} --format sft --with-defects")
    assert rows and all(row["prompt_rebuilt"] for row in rows) and "they were imported" in said
    Path("book.md").write_text("# Chapter 1\n\nThe ferry was late.\n\n# Chapter 2\n\nIt came.\n")
    lf("import", "book.md")
    assert "longform judge book" in export("book --format kto", status=2)[1]
    for flags in "--min-gap 1", "--format sft --min-gap 1", "--keep 1", "--with-defects", "--judging a":
        assert "--format" in export(f"book {flags}", status=2)[1]
    for share in "0", "50", "nan":
        assert "--keep is a share" in export(f"book --format sft --keep {share}", status=2)[1]
