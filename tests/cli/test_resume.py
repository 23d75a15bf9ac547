import asyncio
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from longform import bundled_files
from tests.support.shell import SMALL, stored_calls, wait_until

pytestmark = pytest.mark.usefixtures("no_plots")
COMMAND = ("run", "--test-model", "writer", "--judge-model", "judge", *SMALL, "--format", "json")


def test_after_a_kill_only_the_calls_in_flight_are_repeated(lf, api):
    hung = []

    async def hang_on_last_chapter(request):
        if len(request.messages) == 13:
            hung.append(request.text)
            await asyncio.Event().wait()

    api.delay = hang_on_last_chapter
    process = lf.start(*COMMAND)
    wait_until(lambda: len(hung) == 2 and len(stored_calls()) == 14)
    process.kill()
    process.wait()

    api.delay = 0
    assert lf.run().json["stories"]["scored"] == 2
    asked = Counter(request.text for request in api.requests)
    assert sorted(text for text, times in asked.items() if times > 1) == sorted(hung)
    assert len(api.requests) == 20 + 2


@pytest.mark.slow
def test_two_processes_pay_for_nothing_twice(lf, api):
    api.delay = 0.3
    processes = [lf.start(*COMMAND) for _ in range(2)]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert len(api.requests) == 20
    assert outputs[0][0] == outputs[1][0]


def test_more_premises_iterations_and_tokens_extend_a_run(lf, api):
    lf.run("--limit", 1)
    assert lf.run("--iterations", 2, "--max-tokens", 20_000).json["stories"]["total"] == 4
    assert api.calls["writer"] == 4 * 7
    assert json.loads(Path("runs/writer/run.json").read_text())["token_limits"] == [16_000, 20_000]
    assert lf.run("--limit", 1).json["stories"]["scored"] == 4
    assert api.calls["writer"] == 4 * 7


def test_premises_are_matched_by_text(lf, api):
    Path("mine.txt").write_text("The second bell.\n")
    lf.run("--prompts", "mine.txt")
    Path("mine.txt").write_text("The first bell.\nThe second bell.\n")
    assert lf.run("--prompts", "mine.txt").json["stories"]["scored"] == 2
    assert api.calls["writer"] == 2 * 7
    Path("mine.txt").write_text("Quite another bell.\n")
    assert "had another text" in lf.run("--prompts", "mine.txt", status=2).err


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        (["--temperature", 0.9], "temperature was 0.7, now 0.9"),
        (["--max-tokens", 20], "max_tokens was 16000"),
        (["--chapters", 3], "chapters was 2, now 3"),
        (["--test-model", "openai:writer"], "the model was endpoint:writer, now openai:writer"),
    ],
)
def test_other_writer_settings_are_refused(lf, api, flags, difference):
    lf.run("--limit", 1)
    error = lf.run(*flags, status=2).err
    assert difference in error
    assert "--run-id" in error
    assert len(api.requests) == 10


def test_a_first_try_that_bought_nothing_pins_nothing(lf, api):
    api.refuses = ("oops",)
    lf.run("--extra", '{"oops": 1}', status=1)
    assert lf.run().json["stories"]["scored"] == 2


@pytest.mark.parametrize("damage", [b"", b'{"key": {"story"', b"[]", b"\xff\xfe\x00"])
def test_a_damaged_record_is_named_and_set_aside(lf, api, damage):
    score = lf.run("--limit", 1).json["score"]
    path = next(Path("runs/writer").glob("calls/*/judge-story*"))
    path.write_bytes(damage)

    report = lf("report", "writer", "--format", "json")
    assert path.name in report.err
    assert report.json[0]["score"] is None
    assert path.read_bytes() == damage

    again = lf.run("--limit", 1)
    assert path.name in again.err
    assert again.json["score"] == score
    assert len(api.requests) == 11
    assert [kept.read_bytes() for kept in Path("runs/writer/damaged").iterdir()] == [damage]


def test_a_damaged_run_record_is_never_overwritten_and_its_calls_are_found_again(lf, api):
    lf.run()
    record = Path("runs/writer/run.json")
    record.write_text("{")
    assert "run.json is damaged" in lf.run(status=1).err
    assert record.read_text() == "{"
    record.unlink()
    lf.run()
    assert len(api.requests) == 20


def test_a_run_reads_the_same_after_its_files_change(lf, api):
    shutil.copy(bundled_files.RUBRICS / "longform.toml", "mine.toml")
    shutil.copy(bundled_files.PROMPTS / "pipelines" / "longform.toml", "turns.toml")
    result = lf.run("--rubric", "mine.toml", "--pipeline", "turns.toml").json
    Path("mine.toml").unlink()
    Path("turns.toml").unlink()
    shutil.move("runs", "elsewhere")
    assert lf.report("elsewhere/writer") == lf.report("writer", "--runs-dir", "elsewhere") == result


def test_a_record_does_not_repeat_earlier_turns(lf, api):
    lf.run("--limit", 1)
    turns = [call for call in stored_calls() if call["role"] == "writer"]
    assert [turn["follows"] for turn in turns] == [None] + [turn["key"]["asked"] for turn in turns[:-1]]
    assert turns[0]["reply"]["text"][:200] not in json.dumps(turns[-1])
