import asyncio
from pathlib import Path

import pytest

from tests.support.server import Answer, is_judging, prose, verdict
from tests.support.shell import stored_calls


def test_a_default_run_is_156_writer_and_108_judge_calls(lf, api):
    done = lf("run", "--test-model", "writer")

    writer, judge = api.requests_for("writer"), api.requests_for("claude-sonnet-4-6")
    assert (len(writer), len(judge), len(api.requests)) == (156, 108, 264)
    assert {(r.protocol, r.body["temperature"], r.body["min_p"], r.max_tokens) for r in writer} == {
        ("openai", 0.7, 0.1, 16_000)
    }
    assert {(r.protocol, r.body["temperature"]) for r in judge} == {("anthropic", 0)}
    assert sorted(len(r.messages) for r in writer) == sorted(list(range(1, 26, 2)) * 12)
    assert "12/12 stories scored" in done.out
    assert "95% interval" in done.out
    assert "stories 12/12" in done.err
    assert Path("plots/writer.png").read_bytes().startswith(b"\x89PNG")

    again = lf("run", "--test-model", "writer")
    assert len(api.requests) == 264
    assert again.out == done.out
    assert f"begun {lf.report('writer')['created'][:10]}" in again.err


@pytest.mark.usefixtures("no_plots")
class TestSmallRuns:
    def test_each_turn_sees_every_reply_before_it(self, lf, api):
        lf.run("--limit", 1)
        turns = api.requests_for("writer")
        replies = [m["content"] for m in turns[-1].messages if m["role"] == "assistant"]
        assert replies == [turn.answer.text for turn in turns[:-1]]

    def test_the_judge_sees_premise_final_plan_and_one_chapter(self, lf, api):
        api.reply = lambda r: None if is_judging(r) else f"turn-{len(r.messages) // 2 + 1}-text {prose(40)}"
        Path("mine.txt").write_text("A ferryman loses his river.\n")
        lf.run("--prompts", "mine.txt")
        seen = [{n for n in range(1, 8) if f"turn-{n}-text" in r.prompt} for r in api.requests_for("judge")]
        assert sorted(seen, key=sorted) == [{5, 6}, {5, 7}, {6, 7}]
        assert all("A ferryman loses his river." in r.prompt for r in api.requests_for("judge"))

    def test_a_chapter_is_judged_while_the_next_is_written(self, lf, api):
        overlapped = []

        async def hold_last_chapter(request):
            if len(request.messages) == 13:
                for _ in range(1000):
                    if api.calls["judge"]:
                        return overlapped.append(True)
                    await asyncio.sleep(0.01)
            return None

        api.delay = hold_last_chapter
        lf.run("--limit", 1)
        assert overlapped

    def test_the_score_is_the_mean_of_chapters_and_whole_story(self, lf, api):
        def reply(request):
            if not is_judging(request):
                return None
            merit = 10 if "Chapter Plan Adherence:" in request.prompt else 20
            return verdict(request, lambda name: 0 if "Forced" in name else merit)

        api.reply = reply
        result = lf.run().json
        chapter = (14 * 50 + 5 * 100) / 19
        assert [c["score"] for c in result["chapters"]] == pytest.approx([chapter] * 2)
        assert result["score"] == pytest.approx((2 * chapter + 100) / 3)
        assert result == lf.report("writer")

    def test_threads_bound_each_role(self, lf, api):
        api.delay = 0.02
        lf.run("--limit", 4, "--threads", 3, "--pipeline", "direct")
        assert api.peak["writer"] == 3
        assert 1 < api.peak["judge"] <= 3

    def test_settings_are_sent_and_recorded(self, lf, api):
        lf.run("--temperature", 0, "--top-k", 20, "--extra", '{"top_a": 0.2}', "--seed", 7, "--iterations", 2)
        sent = {(r.body["temperature"], r.body["top_k"], r.body["top_a"]) for r in api.requests_for("writer")}
        assert sent == {(0, 20, 0.2)}
        assert {r.body["seed"] for r in api.requests_for("writer")} == {7, 8}
        assert all(c["reply"]["sent"]["top_a"] == 0.2 for c in stored_calls() if c["role"] == "writer")

    def test_a_setting_that_cannot_be_sent_is_reported_once(self, lf, api):
        done = lf.run("--test-model", "anthropic:claude-sonnet-4-6")
        assert not any("min_p" in request.body for request in api.requests)
        assert done.err.count("min_p") == 1
        assert any("min_p" in note for note in done.json["notes"])

    def test_reasoning_is_stored_and_goes_no_further(self, lf, api):
        forms = [Answer(prose(60), reasoning="MUSING"), f"<think>MUSING</think>{prose(60)}"]
        api.reply = lambda r: None if is_judging(r) else forms[len(r.messages) // 2 % 2]
        lf.run()
        assert not any("MUSING" in request.text for request in api.requests)
        assert {c["reply"]["reasoning"] for c in stored_calls() if c["role"] == "writer"} == {"MUSING"}

    def test_a_cut_off_chapter_is_kept_and_counted(self, lf, api):
        api.fault = lambda r: "length" if len(r.messages) == 13 else None
        result = lf.run().json
        assert (result["stories"]["scored"], result["length"]["cut_off_chapters"]) == (2, 2)
        assert "2 chapters cut off" in lf("report", "writer").out

    @pytest.mark.parametrize(
        ("bad", "kind"),
        [
            (Answer("", stop="refusal"), "refusal"),
            ("I'm sorry, but I can't help with that request.", "refusal"),
            ("", "empty"),
            (Answer("", reasoning="hmm", stop="length"), "no answer"),
        ],
    )
    def test_a_failed_story_is_named_and_retried_next_time(self, lf, api, bad, kind):
        Path("mine.txt").write_text("A good premise.\nA doomed premise.\n")
        api.reply = lambda r: bad if "doomed" in r.text and len(r.messages) == 5 else None
        result = lf.run("--prompts", "mine.txt", status=3).json
        assert result["stories"] == {
            "scored": 1,
            "total": 2,
            "writer_failed": 1,
            "judge_failed": 0,
            "unfinished": 0,
        }
        assert [(f["role"], f["kind"]) for f in result["failures"]] == [("writer", kind)]
        assert result["ci"] is None

        api.reply, before = lambda r: None, api.calls["writer"]
        assert lf.run("--prompts", "mine.txt").json["stories"]["scored"] == 2
        assert api.calls["writer"] - before == 5

    @pytest.mark.parametrize("spoil", ["no scores", "out of range", "cut off"])
    def test_a_bad_verdict_is_asked_at_most_three_times_and_is_never_a_score(self, lf, api, spoil):
        def reply(request):
            if is_judging(request) and "Chapter Plan Adherence:" not in request.prompt:
                cut_off = Answer(verdict(request), stop="length")
                return {"no scores": "Lovely.", "out of range": verdict(request, 25), "cut off": cut_off}[
                    spoil
                ]
            return None

        api.reply = reply
        result = lf.run("--limit", 1, status=3).json
        tries = 1 if spoil == "cut off" else 3
        assert api.calls["judge"] == 2 + tries
        assert len([c for c in stored_calls() if c["role"] == "judge"]) == 2 + tries
        assert (result["score"], result["stories"]["judge_failed"]) == (None, 1)
        assert [chapter["score"] for chapter in result["chapters"]] == [None, None]

    def test_length_is_flagged_when_a_quarter_off(self, lf, api):
        api.reply = lambda r: None if is_judging(r) else "word " * 60
        assert not lf.run().json["length"]["off_target"]
        assert lf.run("--chapter-words", 81, "--run-id", "long").json["length"]["off_target"]

    def test_any_text_is_saved_and_stays_text(self, lf, api):
        odd = "lone \ud800 surrogate, \x1b[2J escape, [bold]markup[/], {chapter_text}, 中文 "
        api.reply = lambda r: None if is_judging(r) else odd + prose(50)
        lf.run()
        calls = len(api.requests)
        lf.run()
        assert len(api.requests) == calls
        story = lf.report("writer")["story_results"][0]["story"]
        assert lf("show", "writer", story, "--format", "json").json["chapters"][0]["text"].startswith(odd)
        shown = lf("show", "writer", story).out
        assert "\x1b" not in shown
        assert "[bold]markup[/]" in shown

    def test_no_key_or_address_is_stored_or_printed(self, lf, api):
        Path(".env").write_text("TEST_API_KEY=from-dotenv-secret\r\n", encoding="utf-16")
        done = lf.run("--judge-model", "anthropic:judge", "--verbosity", "debug")
        assert api.requests_for("writer")[0].headers["authorization"] == "Bearer from-dotenv-secret"
        everything = done.out + done.err + "".join(p.read_text() for p in Path("runs").rglob("*.json"))
        assert "-secret" not in everything
        assert "127.0.0.1" not in everything

    def test_a_model_name_cannot_leave_the_runs_folder(self, lf, api):
        assert lf.run("--test-model", "../../a:b", "--run-id", "../x").json["run"] == "x_.._.._a_b"
        assert [path.name for path in Path("runs").iterdir()] == ["x_.._.._a_b"]

    @pytest.mark.parametrize(
        ("flags", "cause"),
        [
            (["--limit", 0], "--limit"),
            (["--extra", "{oops"], "--extra"),
            (["--prompts", "absent.txt"], "absent.txt"),
            (["--rubric", "longfrom"], "longform"),
            (["--temperature", "nan"], "--temperature"),
            (["--skip-generation"], "stored stories"),
        ],
    )
    def test_bad_input_is_named_and_leaves_nothing(self, lf, api, flags, cause):
        done = lf.run(*flags, status=2)
        assert cause in done.err
        assert not api.requests
        assert not Path("runs").exists()

    def test_a_missing_judge_key_stops_the_run_before_any_call(self, lf, api, monkeypatch):
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        assert "ANTHROPIC_API_KEY" in lf("run", "--test-model", "writer", status=2).err
        assert not api.requests


def test_a_planning_turn_is_no_chapter_whatever_its_name(lf, api, no_plots):
    Path("turns.toml").write_text(
        'first_chapter = "First."\nmiddle_chapter = "Next."\nlast_chapter = "Last."\n'
        '[[planning]]\nname = "chapter-outline"\nprompt = "Outline {writing_prompt}"\n'
    )

    def reply(request):
        if request.model == "writer":
            return Answer("plan " * 2000, stop="length") if len(request.messages) == 1 else "word " * 40
        return None

    api.reply = reply
    result = lf.run("--pipeline", "turns.toml", "--limit", 1).json
    assert "The token limit cut off 1 planning reply." in result["notes"]
    assert result["length"]["cut_off_chapters"] == 0
    writer = lf.run("--pipeline", "turns.toml", "--dry-run").json["roles"][0]
    written = [request.answer.text for request in api.requests_for("writer")]
    assert writer["output_tokens"] == sum(map(len, written)) / 4
