import csv

import pytest
from pytest import approx

from longform.bench.files import read_bench
from longform.bench.longgenbench import BENCHMARK, _read_answer
from longform.bench.options import BenchOptions
from longform.judging.replies import Unreadable
from tests.bench.made_up import diary
from tests.bench.samples import bench, write
from tests.methods.stand_in import fenced

NAME = "longgenbench"


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)


def headline(result):
    return [result[key] for key in ("completion", "stic_1", "stic_2", "score")]


def test_completion_of_real_responses(lf, shared_data):
    file = shared_data / "longgenbench/responses.llama-3.1-8b.512-tokens.json.gz"
    result = bench(lf, NAME, shared_data / "longgenbench/Dataset_short.json.gz", "--judgments", file)
    assert headline(result) == [approx(2.5546, abs=5e-5), None, None, None]
    assert result["tasks"]["missing"] == {"not judged": 400}


@pytest.mark.parametrize(("file", "checks", "tokens"), [("short", 6205, 16_000), ("long", 8215, 32_000)])
def test_the_task_files_have_the_published_checks(shared_data, file, checks, tokens):
    tasks = read_bench(NAME, shared_data / f"longgenbench/Dataset_{file}.json.gz", BenchOptions()).tasks
    assert sum(len(own) for task in tasks for own in task.details["checks"].values()) == checks
    assert (len(tasks), BENCHMARK.token_limit(tasks)) == (400, tokens)


@pytest.mark.parametrize(
    ("run", "published"),
    [
        ("Llama-3.1-8B-Instruct_maxlen16000", [93.5, 23.4, 22.0, 20.6]),
        ("Llama-3.1-8B-Instruct_maxlen32000", [77.6, 26.5, 18.9, 14.6]),
        ("Qwen2-72B-Instruct_maxlen16000", [94.3, 25.5, 24.0, 22.7]),
    ],
)
def test_published_rows(lf, shared_data, run, published):
    result = bench(lf, NAME, "--judgments", shared_data / "longgenbench/static.csv", "--test-model", run)
    assert headline(result) == approx(published, abs=0.06)


def test_a_table_of_counts_needs_one_run_named(lf):
    with open("static.csv", "w", newline="") as file:
        heading = ["Filename", "Total Checks", "Total Results", "Total Yes", "CR"]
        csv.writer(file).writerows([heading, ["a_16.json", 10, 5, 2, 50], ["a_32.json", 10, 0, 0, 0]])
    assert "a_16 and a_32" in lf("bench", NAME, "--judgments", "static.csv", status=2).err
    assert headline(bench(lf, NAME, "--judgments", "static.csv", "--test-model", "a_32")) == [0, None, 0, 0]


def judged(task, blocks, **results):
    return task | {"output_blocks": blocks} | {f"results_{kind}": own for kind, own in results.items()}


def test_checks_are_pooled_and_a_failed_verdict_is_no_no(lf):
    # Block 2 has checks of two kinds, and week 11 of 10 is checked, as in two published tasks.
    first = diary("A", 10, once={"2": "x", "11": "y"}, periodic={"2": "z", "4": "z", "6": "z"})
    blocks = ["", " Week 1:", "Week 2", "Week 2 again", "week 3", "So, Week 4 and Week 5", "Week 12"]
    records = [
        judged(first, blocks, once={"2": "yes"}, periodic={"2": "no", "4": "no"}),
        judged(diary("B", 10, range={"9": "x"}), [f"Week {n}" for n in range(1, 11)], range={"9": "Yes"}),
    ]
    result = bench(lf, NAME, "--judgments", write("r.json", records))
    assert headline(result) == approx([65, 50, 100 / 3, 65 / 3])
    curve = {name: [point["y"] for point in line] for name, line in result["curves"][0]["lines"].items()}
    assert curve["completion"] == [100, 100, 50, 100, 50, 50, 50, 50, 50, 50]
    assert curve["STIC-1"] == [None, 50, None, 0, None, None, None, None, 100, None]
    assert curve["STIC-2"] == [None, 50, None, 0, None, 0, None, None, 100, 0]

    records[0]["results_periodic"]["4"] = ""
    result = bench(lf, NAME, "--judgments", write("r.json", records))
    assert result["tasks"]["missing"] == {"judge: unreadable": 1}
    assert headline(result)[:3] == approx([65, 200 / 3, 200 / 3 * 4 / 6])


def test_one_unreadable_check_voids_no_other_and_alone_is_asked_again(lf, api):
    def reply(request):
        if request.model == "writer":
            return "#*# Week 1: a #*# Week 2: b #*# Week 3: c"
        return said[request.model].get(fenced(request, "item").strip(), "Turtles.")

    said = {"judge": {"x": "yes", "y": "no"}, "judge-2": {"x": "no", "y": "no", "z": "yes"}}
    api.reply = reply
    file = write("t.json", [diary("A", 4, once={"1": "x", "2": "y", "3": "z", "4": "w"})])
    flags = NAME, file, "--test-model", "writer", "--judge-model", "judge"
    result = bench(lf, *flags, "--export", "out.json", status=3)
    assert headline(result)[:3] == [75, 50, 37.5]
    assert result["tasks"]["missing"] == {"judge: unreadable": 1}
    assert headline(bench(lf, NAME, "--judgments", "out.json")) == headline(result)
    assert bench(lf, *flags, "--judge-model", "judge-2", status=3)["stic_1"] == 25

    paid, said["judge"]["z"] = len(api.requests), "yes"
    assert bench(lf, *flags, "--retry-failed")["stic_1"] == approx(200 / 3)
    assert len(api.requests) == paid + 1


@pytest.mark.parametrize("start", ["", "Here it is.\n#*# Week 1:"])
def test_block_one_is_judged_whether_or_not_its_heading_is_repeated(lf, api, start):
    text = f"{start} A wedding. #*# Week 2: Rain. *** finished *** #*# Week 3: More."
    api.reply = lambda request: text if request.model == "writer" else "No."
    file = write("t.json", [diary("A", 4, once={"1": "a wedding", "3": "a trip"})])
    result = bench(lf, NAME, file, "--test-model", "writer", "--judge-model", "judge")
    assert headline(result) == [50, 0, 0, 0]
    assert [fenced(one, "block").split() for one in api.requests_for("judge")] == [
        ["Week", "1:", "A", "wedding."]
    ]


def test_only_a_plain_answer_is_read():
    said = [
        "Yes",
        "**No.** Her eyes are not mentioned.",
        '{"answer": "yes"}',
        "It is there.\nAnswer: yes",
        "No it is not",
    ]
    assert list(map(_read_answer, said)) == [1, 0, 1, 1, 0]
    for reply in (
        "Her eyes.",
        "Yesterday",
        "yes or no",
        "yes/no",
        "No doubt it is",
        "Yes.\nNo.",
        "No-one knows",
    ):
        with pytest.raises(Unreadable):
            _read_answer(reply)
