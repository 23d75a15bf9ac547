"""The whole job on SmolLM2-135M-Instruct: in-process, and behind a real llama-server."""

from pathlib import Path

import pytest

from longform.cli.run import DEMO_MODEL
from tests.support.shell import stored_calls

TINY = ("--limit", 1, "--chapters", 2, "--chapter-words", 40, "--max-tokens", 50, "--seed", 1)
RUBRIC = """
instructions = "Judge this story briefly.\\n{creative_writing_criteria}"
[[criteria]]
name = "Plot"
[[criteria]]
name = "Prose"
"""


@pytest.fixture
def rubric(lf):
    Path("short.toml").write_text(RUBRIC)
    return ("--rubric", "short.toml")


@pytest.fixture(scope="module")
def llama():
    from tests.support.llama import llama_server

    with llama_server(context=2048) as url:
        yield url


@pytest.mark.hf
def test_the_demo_is_a_whole_run_that_disowns_its_scores(lf):
    done = lf("demo")
    result = lf.report(lf("list", "--format", "json").json[0]["run"])
    assert (result["stories"]["scored"], len(result["chapters"])) == (2, 8)
    assert sum(call["role"] == "writer" for call in stored_calls(result["run"])) == 26
    assert "carries no signal" in done.out
    assert result["degradation"]["shape"] == "undetermined"
    assert result["cost"]["cached_input_tokens"] > result["cost"]["input_tokens"] / 2
    assert Path("plots", f"{result['run']}.png").is_file()
    assert lf("demo").out == done.out


@pytest.mark.hf
def test_a_bundled_pipeline_in_python_runs_on_the_small_model(lf, api):
    flags = ("--test-model", DEMO_MODEL, "--pipeline", "book", *TINY)
    result = lf.run(*flags).json
    assert (result["stories"]["scored"], len(result["chapters"])) == (1, 2)
    assert {one["role"] for one in result["cost"]["by_role"]} == {"writer", "planner", "recorder"}
    assert lf.run(*flags).json == result
    assert set(api.calls) == {"judge"}


@pytest.mark.llama
@pytest.mark.parametrize("path", ["/chat/completions", "/messages"])
def test_a_whole_run_on_llama_server(lf, llama, rubric, path):
    urls = ("--test-url", llama + path, "--judge-url", llama)
    done = lf.run(*TINY, *rubric, *urls, "--judge-json", "--judge-extra", '{"repeat_penalty": 1.3}')
    assert done.json["stories"]["scored"] == 1
    assert 0 <= done.json["score"] <= 100
    turns = [call["reply"] for call in stored_calls() if call["role"] == "writer" and call["reply"]["text"]]
    counted = [turn["usage"]["input"] for turn in turns]
    assert len(counted) == 7
    assert counted == sorted(set(counted))


@pytest.mark.llama
def test_a_weak_judge_on_the_anthropic_side_gives_gaps_and_never_scores(lf, llama, rubric):
    urls = ("--test-url", llama, "--judge-url", f"{llama}/messages")
    result = lf.run(*TINY, *rubric, *urls, "--pipeline", "direct", "--judge-max-tokens", 5, status=3).json
    assert (result["score"], result["stories"]["judge_failed"]) == (None, 1)


@pytest.mark.llama
@pytest.mark.parametrize("path", ["/chat/completions", "/messages"])
def test_a_real_overflow_is_named(lf, llama, path):
    Path("long.txt").write_text("A keeper counts the lamps again. " * 400)
    done = lf.run("--prompts", "long.txt", "--test-url", llama + path, "--judge-url", llama, status=3)
    assert done.json["failures"][0]["kind"] == "overflow"
    assert "--context-tokens" in done.err
