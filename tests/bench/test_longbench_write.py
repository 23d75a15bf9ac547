import json

import pytest
from pytest import approx

from longform.bench.longbench_write import DIMENSIONS, length_score
from tests.bench.samples import bench, read, scores, write

NAME = "longbench-write"


def record(name, words=100, mark=5, asked=100):
    found = {"prompt": f"Write on {name}.", "type": "Essay", "length": asked, "response": "word " * words}
    return found | ({"scores": {"Analysis": "Fine.", **dict.fromkeys(DIMENSIONS, mark)}} if mark else {})


def headline(result):
    return result["score"], result["length_score"], result["quality_score"]


@pytest.mark.parametrize(
    ("model", "length", "quality", "by_length"),
    [
        ("mistral", 54.5826, 81.25, [91.47, 78.04, 14.47, 0]),
        ("phi4", 60.0230, 62.9167, [73.57, 59.37, 52.46, 48.84]),
    ],
)
def test_published_scores_are_reproduced(lf, shared_data, model, length, quality, by_length):
    tasks = [shared_data / NAME / "longbench_write_en.jsonl"] * (model == "phi4")
    result = bench(lf, NAME, *tasks, "--judgments", shared_data / NAME / f"judgments.{model}.jsonl.gz")
    assert headline(result) == approx(((length + quality) / 2, length, quality), abs=0.00005)
    bands = result["breakdown"]["length_by_words_asked"]
    assert list(scores(bands).values()) == approx(by_length, abs=0.005)
    assert [band["total"] for band in bands.values()] == [17, 20, 11, 12]
    if model == "mistral":
        wanted = [93.75, 88.75, 85, 84.58, 60.42, 75]
        assert list(scores(result["breakdown"]["dimension"]).values()) == approx(wanted, abs=0.005)


def test_the_length_score():
    written = {0: 0, 333: 0, 500: 50, 1000: 100, 2000: 200 / 3, 4000: 0, 9000: 0}
    assert {words: length_score(1000, words) for words in written} == approx(written)


def test_a_failed_verdict_leaves_quality_and_stays_in_length(lf):
    records = [record("a"), record("b", 50, mark=None), record("c", 0, mark=9), record("d", mark=3)]
    totals = dict.fromkeys([*DIMENSIONS, "total"], 75.0)
    result = bench(lf, NAME, "--judgments", write("judge.jsonl", [*records, totals]))
    assert headline(result) == approx((68.75, 62.5, 75))
    assert result["tasks"] == {"scored": 2, "total": 4, "missing": {"not judged": 1, "judge: unreadable": 1}}
    assert "count for length and not for quality: 2" in result["notes"][0]


def test_responses_alone_give_a_length_score_and_join_their_verdicts(lf):
    written = write("pred.jsonl", [record("a", mark=None), record("b", 50, mark=None)])
    assert headline(bench(lf, NAME, "--judgments", written)) == (None, 75, None)
    both = ("--judgments", write("judge.jsonl", [record("a")]), "--judgments", written)
    assert headline(bench(lf, NAME, *both)) == (87.5, 75, 100)


def test_responses_are_matched_by_prompt_and_an_empty_one_is_judged(lf, api):
    def reply(request):
        return "No." if "Write on c" in request.text else json.dumps(dict.fromkeys(DIMENSIONS, 3))

    api.reply = reply
    tasks = write("t.jsonl", [record(name, mark=None) for name in "abc"])
    given = write("r.jsonl", [record("c", 200), record("b", 0), record("a")])
    flags = ("--responses", given, "--judge-model", "judge", "--export", "judge.jsonl")
    result = bench(lf, NAME, tasks, *flags, status=3)
    assert (result["length_score"], result["quality_score"]) == (approx((100 + 0 + 200 / 3) / 3), 50)
    exported = [(one["response_length"], one.get("scores", {}).get("Clarity")) for one in read("judge.jsonl")]
    assert exported == [(100, 3), (0, 3), (200, None)]
    assert headline(bench(lf, NAME, "--judgments", "judge.jsonl")) == headline(result)
    assert "Loops are in 2 of the 3 responses" in str(result["notes"])
