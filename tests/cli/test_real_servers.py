"""What particular servers do, as the stand-in imitates it. `tests/providers` has the real programs."""

import json
import socket
import socketserver
import threading
from pathlib import Path

import pytest

from tests.bench import samples
from tests.support.every_reply import reply
from tests.support.real_servers import CROWDED, OLLAMA, REFUSALS, as_ollama, as_vllm, one_at_a_time
from tests.support.server import Answer, Error, default_reply, is_judging, prose, verdict
from tests.support.shell import stored_calls

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
ONE = ("--limit", 1, "--pipeline", "direct")


def first_chapter(api, answer):
    api.reply = lambda r: answer if r.model == "writer" and len(r.messages) == 1 else None


@pytest.mark.parametrize(
    ("ending", "kind"), [("content_filter: RECITATION", "refusal"), ("a_new_word", "unknown ending")]
)
@pytest.mark.parametrize("text", ["A third of a", ""])
def test_a_reply_that_did_not_end_well_fails_by_name_and_is_bought_once(lf, api, ending, kind, text):
    first_chapter(api, Answer(text, stop=ending))
    (failure,) = lf.run(*ONE, status=3).json["failures"]
    assert (failure["kind"], len(api.requests)) == (kind, 1)
    assert ending in failure["example"]


def test_an_unknown_ending_that_the_user_allows_is_not_bought_again(lf, api):
    api.reply = lambda request: Answer(default_reply(request), stop="all_done")
    assert "--allow-finish-reason" in lf.run(*ONE, status=3).err
    result = lf.run(*ONE, "--allow-finish-reason", "ALL_DONE").json
    assert len(api.requests) == 5
    assert any("all_done" in note for note in result["notes"])
    assert lf.report("writer")["score"] == result["score"]


def test_a_broken_ending_that_version_1_accepted_stays_and_is_pointed_out(lf, api):
    score = lf.run(*ONE).json["score"]
    path = next(Path("runs/writer/calls").rglob("write-01*"))
    path.write_text(path.read_text().replace('"native_stop": "stop"', '"native_stop": "RECITATION"'))
    result = lf.report("writer")
    assert result["score"] == score
    assert any("RECITATION" in note for note in result["notes"])


def test_several_replies_to_one_request_are_refused(lf, api):
    assert "--iterations" in lf.run("--extra", '{"n": 2}', status=2).err
    assert "--judge-extra" in lf.run("--judge-extra", '{"n": 2}', status=2).err
    assert not api.requests


def test_reasoning_in_a_file_of_responses_is_not_judged(lf, api):
    samples.write("tasks.json", samples.TASKS["writingbench"])
    texts = ["<think>\nPRIVATE\n</think>\nThe ferry is late.", "<think>PRIVATE, and never closed"]
    rows = zip(samples.TASKS["writingbench"], texts, strict=False)
    samples.write("said.json", [{"index": task["index"], "response": text} for task, text in rows])
    api.reply = reply
    command = ("bench", "writingbench", "tasks.json", "--responses", "said.json", "--judge-model", "judge")
    assert lf(*command, "--format", "json", status=None).json["tasks"]["scored"] == 1
    assert any("The ferry is late." in request.text for request in api.requests)
    assert not any("PRIVATE" in request.text for request in api.requests)


@pytest.mark.parametrize("refusal", REFUSALS)
def test_one_403_fails_one_story(lf, api, refusal):
    api.fault = lambda request: refusal if request.number == 0 else None
    done = lf.run("--pipeline", "direct", status=3)
    assert (done.json["stories"]["scored"], "API_KEY" in done.err) == (1, False)


class TestOllama:
    @pytest.mark.parametrize("states_window", [True, False])
    @pytest.mark.parametrize("words", [350, 500, 560, 590, 620, 700, 900, 1100])
    def test_no_turn_is_kept_that_lacked_its_premise(self, lf, api, states_window, words):
        def long(request):
            return default_reply(request) if is_judging(request) else prose(words, request.number)

        flags = ("--limit", 1, "--chapters", 4, "--skip-chapter-judging", "--skip-final-judging")
        as_ollama(api, 4096, long, states_window=states_window)
        assert "OLLAMA_CONTEXT_LENGTH" in lf.run(*flags, status=3).err
        blind = [request.answer.text for request in api.requests if request.lost_messages]
        as_ollama(api, 32768, long, states_window=states_window)
        lf.run(*flags)
        assert not any(text in api.requests[-1].text for text in blind)

    def test_a_reply_that_pushed_the_premise_out_of_the_window_fails(self, lf, api):
        as_ollama(api, 1024, lambda request: prose(900))
        (failure,) = lf.run(*ONE, status=3).json["failures"]
        assert failure["kind"] == "truncated" and "--context-tokens 1024" in failure["example"]

    @pytest.mark.parametrize("error", [None, "prediction aborted, token repeat limit reached"])
    def test_a_loop_that_it_breaks_off_is_kept_and_not_drawn_again(self, lf, api, error):
        text = "The ferry" + " came" * 31
        events = [
            {"choices": [{"delta": {"content": text}}], **OLLAMA},
            *([{"error": error}] if error else []),
        ]
        body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        api.fault = lambda request: Error(200, body=body) if request.number == 0 else None
        result = lf.run(*ONE).json
        assert (api.calls["writer"], result["length"]["cut_off_chapters"]) == (2, 1)
        assert any("loop" in note for note in result["notes"])
        assert any(text in request.prompt for request in api.requests_for("judge"))

    def test_waiting_in_its_queue_is_no_stall(self, lf, api):
        api.delay, api.start_share = one_at_a_time(0.4), 1
        flags = ("--limit", 8, "--threads", 8, "--pipeline", "direct", "--chapters", 1)
        lf.run(*flags, "--skip-final-judging", "--request-timeout", 1.5, "--max-retries", 0)
        assert len(api.requests) == 16


def test_an_endpoint_that_manages_its_own_context_has_a_switch(lf, api):
    def summarising(request):
        return Answer(default_reply(request), input=min(len(request.text) // 4, 1500))

    api.reply = lambda request: None if is_judging(request) else summarising(request)
    assert "--allow-truncation" in lf.run("--limit", 1, status=3).err
    result = lf.run("--limit", 1, "--allow-truncation").json
    assert api.calls["writer"] == 7
    assert any("--allow-truncation" in note for note in result["notes"])


class TestSharedSlots:
    def test_calls_that_overflow_only_together_go_one_at_a_time(self, lf, api):
        api.delay = 0.01
        api.fault = lambda request: CROWDED if api.in_flight.total() > 1 else None
        done = lf.run("--limit", 4, "--pipeline", "direct", "--max-retries", 0)
        assert "Fewer are now sent" in done.err and "--context-tokens" not in done.err

    def test_a_call_that_overflows_alone_is_an_overflow(self, lf, api):
        api.fault = lambda request: CROWDED
        done = lf.run("--limit", 3, status=3)
        assert [(one["kind"], one["count"]) for one in done.json["failures"]] == [("overflow", 3)]
        assert len(api.requests) <= 9


@pytest.mark.parametrize("window", [16_050, 8_192])
def test_vllm_is_left_to_use_the_rest_of_its_window(lf, api, window):
    as_vllm(api, window, lambda request: default_reply(request) if is_judging(request) else "word " * 2800)
    result = lf.run(*ONE, "--judge-model", "openai:judge", "--skip-final-judging").json
    assert result["length"] | {"off_target": 0} == {
        "mean_words": 2800, "target_words": 60, "off_target": 0, "cut_off_chapters": 0, "unit": "words",
    }  # fmt: skip


def test_a_chapter_that_the_window_cut_is_written_again_once_there_is_room(lf, api):
    def writer(request):
        return default_reply(request) if is_judging(request) else "word " * 2800

    as_vllm(api, 6000, writer)
    assert lf.run(*ONE, "--skip-chapter-judging", status=3).json["failures"][0]["kind"] == "overflow"
    as_vllm(api, 64_000, writer)
    assert lf.run(*ONE).json["length"]["cut_off_chapters"] == 0


class TestServedJudge:
    def run(self, lf, api, writer, served, *flags, mark=10):
        api.reply = lambda r: Answer(verdict(r, mark), model=served) if is_judging(r) else None
        return lf.run("--test-model", writer, "--pipeline", "direct", "--limit", 3, "--chapters", 1, *flags)

    def ranks(self, lf, *runs):
        return [one["rank"] is not None for one in lf("report", *runs, "--format", "json").json]

    def test_two_models_behind_one_name_are_not_compared_until_one_run_is_judged_afresh(self, lf, api):
        self.run(lf, api, "a", "llama.gguf")
        self.run(lf, api, "b", "qwen.gguf", mark=16)
        found = lf("compare", "a", "b", "--format", "json").json
        assert (found["higher"], found["same_terms"]) == (None, False)
        assert "llama.gguf and qwen.gguf" in found["verdict"] and "--redo-judging" in found["verdict"]
        assert self.ranks(lf, "a", "b") == [False, False]
        assert "may have changed" not in lf("judge", "a", "--redo-judging").err
        assert self.ranks(lf, "a", "b") == [True, True]

    def test_a_dated_name_goes_with_its_alias_and_not_with_another_date(self, lf, api):
        for writer, served in {"a": "judge", "b": "judge-20260101", "c": "judge-20261201"}.items():
            self.run(lf, api, writer, served)
        assert self.ranks(lf, "a", "b") == self.ranks(lf, "a", "c") == [True, True]
        assert self.ranks(lf, "a", "b", "c") == [True, True, False]

    def test_a_gateways_spelling_is_the_same_judge(self, lf, api):
        self.run(lf, api, "a", "claude-sonnet-4-6", "--judge-model", "anthropic:claude-sonnet-4-6")
        routed = ("--judge-model", "openrouter:anthropic/claude-sonnet-4.6")
        self.run(lf, api, "b", "anthropic/claude-4.6-sonnet-20260217", *routed)
        assert self.ranks(lf, "a", "b") == [True, True]

    def test_a_change_within_a_run_is_warned_of_noted_and_not_ranked(self, lf, api):
        for writer in "ab":
            self.run(lf, api, writer, "first")
        done = self.run(lf, api, "a", "second", "--limit", 4)
        assert "both first and second" in done.err
        assert any("not one judge's" in note for note in done.json["notes"])
        assert "not one judge's" in lf.report("a", "b")["unranked_reason"]


def test_a_report_gives_the_judges_effort_and_token_limit(lf, api):
    lf.run(*ONE, "--judge-reasoning-effort", "low", "--judge-max-tokens", 4321)
    assert lf.report("writer")["judge_settings"] == {
        "reasoning_effort": "low", "max_tokens": [4321], "served_models": ["judge"],
    }  # fmt: skip
    for form in "text", "markdown", "html":
        assert "low reasoning effort, up to 4,321 tokens" in lf("report", "writer", "--format", form).out


@pytest.mark.parametrize("model", ["openai:gpt-6.2-sol", "openrouter:openai/gpt-5.6-terra"])
def test_recent_gpt_models_are_sent_no_temperature(lf, api, model):
    assert "temperature" in lf.run(*ONE, "--test-model", model).err
    assert not any("temperature" in request.body for request in api.requests if request.model != "judge")


def test_a_key_among_the_extra_fields_is_sent_and_never_kept(lf, api):
    def flags(key):
        extra = json.dumps({"api_key": key, "more": {"stop_token": "END"}})
        return (*ONE, "--extra", extra, "--judge-extra", extra)

    api.fault = lambda r: Error(400, "Not with hunter2hunter2.") if "whole story:" in r.prompt else None
    done = lf.run(*flags("hunter2hunter2"), status=3)
    assert {request.body["api_key"] for request in api.requests} == {"hunter2hunter2"}
    kept = "".join(path.read_text() for path in Path("runs").rglob("*.json"))
    assert "hunter2" not in kept + done.out + done.err and '"END"' in kept
    api.fault = lambda request: None
    assert "--judge-extra" in lf("judge", "writer", status=2).err
    lf.run(*flags("a-new-key"))
    assert [request.body["api_key"] for request in api.requests[5:]] == ["a-new-key"]


def test_a_run_that_stored_its_key_resumes_without_paying_again(lf, api, monkeypatch):
    flags = (*ONE, "--extra", '{"api_key": "k"}', "--judge-extra", '{"api_key": "k"}')
    with monkeypatch.context() as as_version_1:
        as_version_1.setattr("longform.messages.hide", lambda extra: extra)
        lf.run(*flags)
    assert '"k"' in Path("runs/writer/run.json").read_text()
    lf.run(*flags)
    assert len(api.requests) == len(stored_calls()) == 5


class TestProxies:
    @pytest.fixture
    def url(self, api, monkeypatch):
        """The stand-in by a name that is not exempt from proxies, and that only the proxy resolves."""
        for name in "no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy":
            monkeypatch.delenv(name, raising=False)
        return ("--test-url", api.url.replace("127.0.0.1", "writer.localhost"))

    def test_calls_go_through_a_socks_proxy(self, lf, api, monkeypatch, url):
        class Socks(socketserver.BaseRequestHandler):
            def handle(self):
                for answer in b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6):
                    self.request.recv(512)
                    self.request.sendall(answer)
                with socket.create_connection(("127.0.0.1", int(api.url.rpartition(":")[2]))) as server:
                    threading.Thread(target=copy, args=(server, self.request), daemon=True).start()
                    copy(self.request, server)

        def copy(source, target):
            while data := source.recv(65536):
                target.sendall(data)

        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
            proxy.daemon_threads = True
            threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
            monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
            lf.run(*ONE, *url)
            proxy.shutdown()
        assert api.requests[0].headers["host"].startswith("writer.localhost")

    def test_a_proxy_that_cannot_be_used_is_named(self, lf, monkeypatch, url):
        monkeypatch.setenv("ALL_PROXY", "socks://me:hunter2@127.0.0.1:9")
        error = lf.run(*ONE, *url, status=2).err
        assert "ALL_PROXY" in error and "socks5://" in error and "hunter2" not in error
