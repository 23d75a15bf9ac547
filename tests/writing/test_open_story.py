"""What a pipeline's function can do with its story."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

import longform
from longform.writing.functions.parsing import Shape
from longform.writing.functions.passages import Index
from tests.support.server import Answer
from tests.support.server_protocols import tokens
from tests.writing.functions import run, text


class Beat(BaseModel):
    title: str = Field(max_length=9)
    mood: Literal["calm", "tense"]
    weight: int = Field(ge=2)
    parts: list["Beat"] = []


BEAT = '{"title": "Tide", "mood": "calm", "weight": 3}'


@pytest.mark.parametrize(
    "reply",
    [
        BEAT,
        f"Here it is:\n```json\n{BEAT}\n```\nEnjoy.",
        BEAT.replace('"', "'"),
        f"{BEAT[:-1]},}}",
        f'{{"a": 1}} {BEAT}',
    ],
)
def test_json_is_found_as_models_really_write_it(reply):
    assert Shape(Beat).read(reply) == Beat(title="Tide", mood="calm", weight=3)


def test_plain_types_are_read_and_faults_are_named():
    assert Shape(list[str]).read('The beats: ["a", "b"].') == ["a", "b"]
    assert (Shape(int).read(" 7\n"), Shape(list[int]).read("```json\n[]\n```")) == (7, [])
    with pytest.raises(ValueError, match="mood: Input should be 'calm' or 'tense'"):
        Shape(Beat).read(BEAT.replace("calm", "odd"))
    with pytest.raises(ValueError, match="no JSON"):
        Shape(Beat).read("Once upon a time.")


def test_an_echo_of_the_schema_is_no_answer():
    class Notes(BaseModel):
        title: str = ""

    with pytest.raises(ValueError, match="no JSON"):
        Shape(Notes).read(json.dumps(Shape(Notes).schema))


@pytest.mark.parametrize(
    "kind", [Beat, Annotated[list[Beat], Field(min_length=5)], tuple[int, str | None], dict[str, int], bool]
)
def test_filler_fits_its_shape(kind):
    shape = Shape(kind)
    assert shape.read(shape.filler("tag")) is not None


def test_the_rare_word_finds_its_passage_as_the_list_grows():
    index, passages = Index(), [f"The boy walked to the mill on day {n}." for n in range(50)]
    assert index.nearest("the locket", [], 3) == []
    assert index.nearest("the boy", passages, 2) == passages[:2]
    passages += ["She hid Marta's locket under the mill.", "她把钥匙藏在井里。"]
    assert index.nearest("The boy looks for the LOCKET of Marta", passages, 1) == [passages[50]]
    assert index.nearest("找钥匙", passages, 3) == [passages[51]]
    assert index.nearest("locket", ["A locket.", "A key."], 3) == ["A locket."]


def replying(api, *replies):
    left = list(replies)
    api.reply = lambda request: left.pop(0) if request.model == "writer" and left else None


@pytest.mark.slow
def test_a_reply_that_does_not_parse_is_asked_for_again_with_the_reason(api):
    async def write(story):
        beat = await story.ask_for("beat", "Give a beat.", Beat)
        story.add_chapter(beat.title)

    replying(api, "No.", BEAT.replace("3", "1"), "Still no.")
    failure = run(write, chapters=1).failures[0]
    assert (failure.kind, api.calls) == ("invalid JSON", {"writer": 3})
    assert '"calm"' in api.requests[0].prompt and "greater than or equal to 2" in api.requests[2].prompt
    replying(api, BEAT)
    assert run(write, chapters=1).stories.scored == 1
    assert api.calls["writer"] == 4


@pytest.mark.slow
def test_a_default_is_noted_and_is_not_asked_for_again_on_resuming(api):
    broken = [True]

    async def write(story):
        for n in 1, 2:
            story.add_chapter(
                await story.ask_for(f"name-{n}", "A name?", str, tries=2, default=text(story, n))
            )
        assert not broken

    run(write)
    broken.clear()
    notes = run(write).notes
    assert api.calls["writer"] == 4
    assert any(note.startswith("2 times in 1 story, as in 1.1: No reply at name-1") for note in notes)


@pytest.mark.slow
def test_the_best_candidate_is_kept_and_each_has_a_seed_of_its_own(api):
    api.reply = lambda r: {"writer": f"Seed {r.body.get('seed')}.", "critic": r.prompt.split()[-1][:-1]}.get(
        r.model
    )
    chosen = []

    async def write(story):
        async def score(reply):
            return float(await story.ask("rate", f"Rate {reply}", role="critic", temperature=0))

        chosen.append(await story.best_of("one", "Write.", 4, score))
        story.add_chapter(chosen[-1])

    run(write, chapters=1, seed=1, role="critic=critic")
    seeds = {request.body["seed"] for request in api.requests_for("writer")}
    assert (len(seeds), chosen) == (4, [f"Seed {max(seeds)}."])
    assert {request.body["temperature"] for request in api.requests_for("critic")} == {0}


@pytest.mark.slow
def test_messages_are_sent_as_given_and_a_cut_off_reply_is_reported(api):
    replying(
        api, Answer("A plan that breaks o", stop="length"), Answer("A chapter that breaks o", stop="length")
    )
    turns = [{"role": role, "content": role} for role in ("system", "user", "assistant", "user")]

    async def write(story):
        await story.ask("plan", turns)
        story.add_chapter(f"# One\n\n{await story.ask('one', 'Write.')}")

    result = run(write, chapters=1)
    assert api.requests[0].body["messages"] == turns
    assert (result.length.cut_off_chapters, result.defects["cut_off"]) == (1, 1)
    assert [note for note in result.notes if "cut off" in note and "at plan" in note]


@pytest.mark.slow
def test_no_prompt_past_the_window_is_sent(api):
    async def write(story):
        assert story.fits("word " * 500) and not story.fits("word " * 700)
        await story.ask("short", "word " * 500)
        await story.ask("long", "word " * 700)

    failure = run(write, context_tokens=1000).failures[0]
    assert failure.kind == "overflow" and "long" in failure.example
    (request,) = api.requests
    assert tokens(request.text) + request.max_tokens <= 1000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda story: story.add_chapter(story.ask("one", "Write.")), "Is an `await` missing?"),
        (lambda story: story.add_chapter(" "), "a chapter cannot be empty"),
        (lambda story: story.set_plan(["a"]), "a plan must be text, not list"),
        (lambda story: story.ask("one", ["Write."]), "a prompt is text, or a list of"),
        (lambda story: story.ask(1, "Write."), "a step needs a name"),
        (lambda story: story.ask("one", ""), "not empty"),
        (lambda story: story.keep("one", "text"), "keep takes a function"),
        (lambda story: story.keep("one", lambda: {1}), "not JSON serializable"),
        (lambda story: None, "without calling story.add_chapter"),
    ],
)
def test_a_mistake_in_the_function_is_named(api, mistake, said):
    async def write(story):
        assert isinstance(story, longform.OpenStory)
        if waiting := mistake(story):
            await waiting

    assert said in run(write).failures[0].example
    assert not api.requests
