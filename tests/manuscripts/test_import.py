import json
from pathlib import Path

import pytest

from longform.store.folder import RunFolder
from longform.stories.judged import load_judged
from longform.stories.notes import window_note
from tests.manuscripts.books import body, book
from tests.support.server import verdict

pytestmark = pytest.mark.usefixtures("no_plots")
BOOK = book(["Chapter 1", "Chapter 2", "Chapter 3"])
JUDGE = ("--judge-model", "judge", "--format", "json")


def stored(run):
    return {path: path.read_bytes() for path in Path("runs", run).rglob("*.json")}


def note(run="tides"):
    return window_note(load_judged(RunFolder(Path("runs", run))))


def sent(request):
    content = request.body["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def test_the_split_is_shown_and_importing_twice_changes_nothing(lf):
    Path("tides.md").write_text(BOOK)
    assert "3 chapters, 333 words" in lf("import", "tides.md").out
    before = stored("tides")
    Path("tides.md").write_text(BOOK, "utf-16")
    assert "Nothing changed" in lf("import", "tides.md").out
    assert stored("tides") == before
    assert [path.name for path in Path("runs").iterdir()] == ["tides"]


def test_a_revised_draft_pays_only_for_what_changed(lf, api):
    Path("tides.md").write_text(BOOK)
    lf("import", "tides.md")
    lf("judge", "tides", *JUDGE)
    before = stored("tides")
    Path("tides.md").write_text(BOOK.replace("on day 1.", "on the next day."))
    assert "Kept 2 verdicts" in lf("import", "tides.md").out
    assert lf.report("tides-2")["score"] is None
    revised = lf("judge", "tides-2", "--format", "json").json
    assert ["the next day" in sent(request) for request in api.requests] == [False] * 4 + [True] * 2
    assert (revised["stories"]["scored"], revised["cost"]["calls"]) == (1, 2)
    assert stored("tides") == before


def test_criteria_that_need_a_premise_are_asked_only_with_one(lf, api):
    Path("tides.md").write_text(BOOK)
    asked = []
    for name, premise in (("bare", ()), ("prompted", ("--premise", "The sea rises."))):
        lf("import", "tides.md", "--name", name, *premise)
        lf("judge", name, "--rubric", "eqbench", *JUDGE)
        asked.append(sent(api.requests[-1]))
    assert ["Faithful to Writing Prompt" in text for text in asked] == [False, True]
    assert not any("Followed Chapter Plan" in sent(request) for request in api.requests)


def test_stories_may_differ_in_length_and_an_empty_one_is_counted(lf, api):
    stories = [{"id": "a", "chapters": [body(1), body(2)]}, {"id": "a", "text": body(3)}, {"text": ""}]
    Path("many.jsonl").write_text("\n".join(map(json.dumps, stories)))
    assert "No chapter headings were found in 1" in lf("import", "many.jsonl").out
    result = lf("judge", "many", *JUDGE, status=None).json
    assert (result["stories"]["scored"], result["stories"]["total"], len(result["chapters"])) == (2, 3, 2)


def test_a_book_over_the_window_is_judged_whole_in_parts(lf, api):
    chapters = [body(0, 110), body(1, 14)]
    Path("tides.jsonl").write_text(json.dumps({"chapters": chapters}))
    lf("import", "tides.jsonl")
    api.window = 5_000
    lf("judge", "tides", *JUDGE, status=3)
    assert "--judge-context-tokens N" in note()

    api.requests.clear()
    api.reply = lambda request: verdict(request, score=20 if "day 1." in sent(request) else 0)
    lf("judge", "tides", "--judge-context-tokens", 5_000, *JUDGE)
    whole = [sent(request) for request in api.requests if "The whole story:" in sent(request)]
    for paragraph in "\n\n".join(chapters).split("\n\n"):
        assert sum(text.count(paragraph) for text in whole) == 1
    assert all(f"of {len(whole)}, and the other parts" in text for text in whole)
    assert "1 whole story and 1 chapter. Each is judged in consecutive parts" in note()
    marks = load_judged(RunFolder(Path("runs/tides"))).stories[0].verdicts[None].marks
    share = sum(text.count(", hour") for text in whole if "day 1." in text) / 124
    assert list(marks.values()) == pytest.approx([20 * share] * len(marks), abs=0.1)


def test_a_window_that_the_text_fits_changes_no_key(lf, api):
    Path("tides.md").write_text(BOOK)
    lf("import", "tides.md")
    lf("judge", "tides", *JUDGE)
    lf("judge", "tides", "--judge-context-tokens", 32_000, *JUDGE)
    assert (len(api.requests), note()) == (4, None)
    assert "leaves no room" in lf("judge", "tides", "--judge-context-tokens", 1024, status=2).err


@pytest.mark.slow
def test_stories_that_state_different_targets_get_none_and_are_told_so(lf):
    stories = [{"text": "Once, a ferryman.", "chapter_words": words} for words in (500, 900, [3, 4], "many")]
    Path("mixed.json").write_text(json.dumps(stories))
    assert "do not all state the same chapter_words" in lf("import", "mixed.json").out
    assert lf.report("mixed")["length"]["target_words"] is None
    assert "a target of 700 words" in lf("import", "mixed.json", "--chapter-words", 700).out
    lf("import", "mixed.json", "--chapter-words", 0, status=2)
