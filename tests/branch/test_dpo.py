"""`longform export --format dpo`."""

import json

import pytest

pytestmark = pytest.mark.slow


def test_a_pair_has_one_prompt_one_judging_a_gap_and_a_sound_winner(write, branch, lf, api):
    def export(*flags, status=0):
        done = lf("export", "level", "--format", "dpo", *flags, status=status)
        return [json.loads(line) for line in done.out.splitlines()], done.err

    write("level", flags="--limit 1 --chapters 2")
    assert "longform branch level" in export(status=2)[1]
    first, original = api.requests_for("level")
    cast = api.reply
    api.reply = lambda request: first.answer.text if request.model == "copier" else cast(request)
    (worse,) = branch("level --chapter 2 --samples 1 --test-model poor")["branches"]
    branch("level --chapter 2 --samples 1 --test-model copier")
    (row,), said = export()
    assert row["prompt"] == original.messages and "max_length" in said
    for side, text in ("chosen", worse["original"]), ("rejected", worse["candidates"][0]):
        assert row[side] == [{"role": "assistant", "content": text["text"]}]
        assert row[f"{side}_score"] == text["score"]
    assert "less than 99 apart: 1" in export("--min-gap", 99, status=2)[1]

    branch("level --chapter 2 --samples 1 --test-model poor --judge-model judge-2")
    assert [one["judge_model"] for one in export()[0]] == ["judge-2"]
    assert export("--judging", "judge")[0] == [row]
    assert "judge_longform" in export("--judging", "nobody", status=2)[1]
    assert "--format dpo" in lf("export", "level", "--min-gap", 1, status=2).err


def test_a_text_with_a_defect_is_never_chosen_however_it_scores(write, branch, lf, api):
    write("poor", flags="--limit 1 --chapters 2")
    cast = api.reply

    def with_a_note(request):
        text = cast(request)
        return f"{text}\n\n(Word count: 250)" if request.model == "steady" else text

    api.reply = with_a_note
    (row,) = branch("poor --chapter 2 --samples 1 --test-model steady")["branches"]
    assert row["candidates"][0]["score"] > row["original"]["score"] + 20
    assert "notes to the user" in lf("export", "poor", "--format", "dpo", status=2).err
