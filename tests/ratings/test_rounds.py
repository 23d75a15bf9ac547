import csv
import io
import shutil
from pathlib import Path

import pytest

from longform.errors import InputError
from longform.ratings.records import Answer, Mark
from longform.ratings.rounds import add_readers, start_round
from longform.ratings.rows import rating_rows
from tests.html.runs import given
from tests.serve.app import a_round, two_runs

pytestmark = pytest.mark.usefixtures("lf")


def shown(folder):
    return {source.run: folder.shown(source).text for source in folder.readers()[0].items[0]}


def test_a_text_that_signs_itself_loses_the_name_but_an_ordinary_word_stays():
    runs = [
        given("new", {"T": ["A new day. I am ACME/Quill-7B, or quill-7b. 我是quill-7b。"]}, "acme/quill-7b"),
        given("base", {"T": ["A new night at the base, and its basement."]}, "o3"),
    ]
    assert shown(a_round(runs=runs)[0]) == {
        "new": "A new day. I am [name hidden], or [name hidden]. 我是[name hidden]。",
        "base": "A new night at the base, and its basement.",
    }


@pytest.mark.parametrize(
    ("name", "story"),
    [
        ("base", "Base Camp slept. The AI ran the base."),
        ("new", "“I am new here,” said the AI."),
        ("hope", "Hope waved. “I'm Hope's sister.”"),
        ("2", "Chapter 2. I am 2 days late."),
        ("fine-tuned", "A fine-tuned engine."),
        ("Part 1", "Part 1: the river."),
    ],
)
def test_a_run_named_with_ordinary_words_keeps_them_in_its_story(name, story):
    runs = [given(name, {"T": [story]}), given("other", {"T": ["Rain fell."]})]
    assert shown(a_round(runs=runs)[0]) == {name: story, "other": "Rain fell."}


def test_an_ordinary_name_is_hidden_where_the_text_introduces_itself_by_it():
    runs = [
        given("one", {"T": ["A quill lay there. I’m **Quill**. 我是Quill。"]}, "acme/quill"),
        given("two", {"T": ["Written by my-writer."]}, "my-writer"),
    ]
    assert shown(a_round(runs=runs)[0]) == {
        "one": "A quill lay there. I’m **[name hidden]**. 我是[name hidden]。",
        "two": "Written by [name hidden].",
    }


def test_a_model_that_names_its_family_or_maker_is_hidden_but_a_character_stays():
    story = "Claude rowed past Google's barge.\n\n"
    runs = [
        given("one", {"T": [f"{story}I'm Claude, an AI made by Anthropic."]}, "claude-opus-4"),
        given("two", {"T": ["As a language model trained by OpenAI, ChatGPT cannot go on."]}, "gpt-4.1"),
    ]
    assert shown(a_round(runs=runs)[0]) == {
        "one": f"{story}I'm [name hidden], an AI made by [name hidden].",
        "two": "As a language model trained by [name hidden], [name hidden] cannot go on.",
    }


def test_a_models_name_with_no_digit_is_hidden_wherever_it_stands():
    runs = [
        given("one", {"T": ["It rained.\n\n(deepseek-chat)"]}, "deepseek-chat"),
        given("two", {"T": ["As an AI, mistral-large-latest stops here."]}, "mistral-large-latest"),
    ]
    assert shown(a_round(runs=runs)[0]) == {
        "one": "It rained.\n\n([name hidden])",
        "two": "As an AI, [name hidden] stops here.",
    }


def test_a_family_named_by_an_ordinary_word_leaves_that_word_in_the_story():
    text = "The AI took command, guided by models."
    runs = [given("one", {"T": [text]}, "command-a"), given("two", {"T": ["claude, an AI"]}, "claude")]
    assert shown(a_round(runs=runs)[0]) == {"one": text, "two": "[name hidden], an AI"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"name": ""}, "name must be one line"),
        ({"name": "TAKEN"}, "already a round named"),
        ({"readers": ["Ann", "ann"]}, "already has a reader named ann"),
        ({"readers": [""] * 201}, "at most 200"),
        ({"each": 501}, "from 1 to 500"),
        ({"shared": 4}, "from 0 to 3"),
        ({"folders": []}, "from 2 to 50 runs"),
    ],
)
def test_a_bad_round_is_refused_and_leaves_nothing(change, said):
    runs = two_runs(1, 1)
    a_round(runs=runs, name="taken")
    good = {"name": "r", "kind": "pairs", "folders": runs, "readers": [""], "each": 3, "shared": 1}
    with pytest.raises(InputError, match=said):
        start_round(Path("runs"), **{**good, **change})
    assert [path.name for path in Path("runs/_ratings").iterdir()] == ["taken"]


def test_a_run_with_nothing_to_pair_is_named():
    with pytest.raises(InputError, match="apart shares no premise"):
        a_round(runs=[*two_runs(1, 1), given("apart", {"Other": ["Text."]})])


def test_runs_in_different_languages_are_not_rated_together():
    chinese = given("zh", {"Tale 0": ["她把旧账本放在桌上，望着河水，船夫没有回答。" * 20]})
    with pytest.raises(InputError, match="zh is in Chinese, and a rating round needs runs in one language"):
        a_round(runs=[*two_runs(1, 1), chinese])


def test_a_later_reader_gets_the_shared_items_and_new_ones():
    runs = two_runs()
    folder, _ = a_round("chapters", each=4, shared=2, runs=runs)
    add_readers(folder, {run.name: run for run in runs}, ["Late"])
    first, late = folder.readers()
    assert set(first.items) & set(late.items) == set(folder.round().shared) and len(late.items) == 4
    assert all(folder.shown(source).text for (source,) in late.items)


def test_the_export_names_the_preferred_run_and_keeps_notes_as_text(lf):
    folder, _ = a_round(name="=SUM(1)")
    (reader,) = folder.readers()
    mark = Mark(side=1, quote="the\nlamp", note="Flat, “again”\x1b[2J")
    for index, answer in enumerate([Answer(choice="second", marks=(mark,)), Answer(marks=(mark,))]):
        folder.save_answer(reader, index, answer)
    first, second = reader.items[0]
    assert list(csv.DictReader(io.StringIO(lf("ratings").out))) == [
        {
            "round": "'=SUM(1)",
            "rater": "'=SUM(1), reader 1",
            "run": first.run,
            "story": first.story,
            "chapter": str(first.chapter),
            "rating": "",
            "other_run": second.run,
            "other_story": second.story,
            "preferred": "other_run",
            "stale": "",
            "notes": f"{second.run}: “the lamp” Flat, “again”\ufffd[2J",
        }
    ]
    assert lf("ratings", "--round", "=sum(1)", "--format", "json").json[0]["preferred"] == "other_run"
    assert "no rating round named other" in lf("ratings", "--round", "other", status=2).err
    assert len(lf("list", "--format", "json").json) == 2


def test_a_rating_of_a_text_since_rewritten_is_stale_and_its_text_is_kept():
    folder, _ = a_round("chapters", runs=[given("one", {"T": ["First draft."]})])
    folder.save_answer(folder.readers()[0], 0, Answer(choice="4"))
    assert [(row.rating, row.stale) for row in rating_rows(Path("runs"))] == [(4, False)]
    shutil.rmtree("runs/one")
    given("one", {"T": ["Second draft."]})
    assert [row.stale for row in rating_rows(Path("runs"))] == [True]
    assert shown(folder) == {"one": "First draft."}


def test_a_damaged_answer_is_asked_again_and_kept_aside(caplog):
    folder, _ = a_round("chapters")
    (reader,) = folder.readers()
    folder.save_answer(reader, 0, Answer(choice="4"))
    (path,) = folder.path.glob("answers/*/1.json")
    path.write_text('{"choice": "4"')
    assert rating_rows(Path("runs")) == [] and "1.json is damaged" in caplog.text
    folder.save_answer(reader, 0, Answer(choice="5"))
    assert [kept.read_text() for kept in path.parent.glob("1.damaged-*")] == ['{"choice": "4"']
