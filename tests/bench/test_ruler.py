import gzip
import json
from pathlib import Path

import pytest

from longform.bench.words import longwriter_words
from tests.bench.samples import bench, write
from tests.support.server_replies import asked_words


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
