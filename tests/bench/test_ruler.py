import gzip
import json
from pathlib import Path

import pytest

from longform.bench.longwriter import longwriter_words
from tests.bench.samples import bench, write
from tests.support.server_replies import asked_words, prose


@pytest.mark.parametrize(("text", "words"), [("don't re-enter 3 cafés", 4), ("他说hello世界", 4), ("", 0)])
def test_words_are_counted_as_longwriter_counts_them(text, words):
    assert longwriter_words(text) == words


def test_the_count_is_that_of_published_responses(shared_data):
    paths = (shared_data / "longbench-write").glob("judgments.*")
    records = [json.loads(line) for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()]
    assert len(records) == 120
    assert [longwriter_words(one["response"]) for one in records] == [
        one["response_length"] for one in records
    ]


def test_the_forecast_allows_for_the_lengths_asked(lf, shared_data):
    file = shared_data / "longbench-write/longwrite_ruler.jsonl"
    found = bench(lf, "longwrite-ruler", file, "--test-model", "openai:gpt-4.1", "--dry-run")
    assert found["calls"] == 48 and found["output_tokens"] > 48 * 10_000


def test_the_ceiling_is_found_and_drawn_with_no_judge(lf, api, monkeypatch):
    monkeypatch.delenv("JUDGE_API_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    api.reply = lambda request: "word " * min(asked_words(request), 240 if "tea" in request.prompt else 200)
    asked = [(topic, words) for words in (1000, 100) for topic in ("tea", "rain")]
    file = write("t.jsonl", [{"prompt": f"Write on {t} in {n} words.", "length": n} for t, n in asked])
    result = bench(lf, "longwrite-ruler", file, "--test-model", "writer")
    assert (result["score"], result["longest"], result["judge_model"], len(api.requests)) == (
        220,
        240,
        None,
        4,
    )
    assert [(point["x"], point["y"]) for point in result["curves"][0]["lines"]["mean"]] == [
        (100, 100),
        (1000, 220),
    ]
    assert Path("plots/longwrite-ruler_writer.png").read_bytes().startswith(b"\x89PNG")
    assert "may be higher" not in str(result["notes"])
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)
    write("t.jsonl", [{"prompt": "Write on tea in 100 words.", "length": 100}])
    assert "may be higher" in str(bench(lf, "longwrite-ruler", file, "--test-model", "writer")["notes"])


@pytest.mark.parametrize("again", [" And it rained on the hill again.", "她走进了那间老屋。"])
def test_a_loop_is_said_and_makes_no_writer_the_better(lf, api, monkeypatch, again):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)

    def reply(request):
        seed = len(request.prompt)
        return prose(300 + seed, seed) if request.model == "sound" else prose(100, seed) + again * 200

    api.reply = reply
    file = write("t.jsonl", [{"prompt": "Write" + "!" * n, "length": 5000} for n in range(4)])
    sound, stuck = (bench(lf, "longwrite-ruler", file, "--test-model", one) for one in ("sound", "stuck"))
    assert sound["without_loops"] == sound["score"] and "Loops" not in str(sound["notes"])
    assert stuck["score"] > 1400 and 100 <= stuck["without_loops"] < 130
    assert [*stuck["curves"][0]["lines"]] == ["mean", "without loops"]

    assert [row.split()[-1] for row in lf("list").out.splitlines()[-2:]] == ["words"] * 2
    assert len(stuck["cautions"]) == 1 and not sound["cautions"]

    compared = lf("compare", sound["run"], stuck["run"], "--format", "json").json
    assert (compared["higher"], compared["better"]) == ("b", None)
    assert compared["figures"]["without_loops"]["difference"] > 150
    assert "stuck: Loops are in 4 of the 4 responses" in str(compared["warnings"])


def test_a_stored_run_says_that_it_is_short_of_tasks_and_compare_that_it_was_cut_off(lf, api, monkeypatch):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)
    file = write("t.jsonl", [{"prompt": f"Write on {n} in 200 words.", "length": 200} for n in range(3)])
    for model, limit in ("whole", 900), ("cut", 50):
        bench(lf, "longwrite-ruler", file, "--test-model", model, "--max-tokens", limit, "--limit", 2)
    assert "2 tasks, where LongWrite-Ruler has at least 48" in str(lf.report("longwrite-ruler_cut")["notes"])
    assert (
        "cut: Responses that were cut off"
        in lf("compare", "longwrite-ruler_whole", "longwrite-ruler_cut").err
    )
