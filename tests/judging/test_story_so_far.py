"""A rubric that reads the story so far: what its judge is shown, and what that costs in calls."""

import gzip
import json
import re
from pathlib import Path

import pytest

from longform.judging.penalties import repeat_factor, short_paragraph_rate
from longform.judging.repeats import repeated_share
from longform.judging.rubric import load_rubric
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter, Premise, Story
from tests.support.server_replies import prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")
READER = load_rubric("reader")


def book(chapters, words=300, name="book.md"):
    texts = (f"# Chapter {n}\n\nMark{n}x was here. {prose(words, n)}" for n in range(1, chapters + 1))
    Path(name).write_text("\n\n".join(texts))


def marks(text):
    return [int(n) for n in re.findall(r"Mark(\d+)x", text)]


def summarising(request):
    if "Summarise it" in request.prompt:
        return "It held " + " ".join(f"Note{n}x" for n in re.findall(r"(?:Mark|Note)(\d+)x", request.prompt))
    return verdict(request, 16)


def chapter_prompts(api):
    found = ((re.search(r"Mark chapter (\d+) of", r.prompt), r.prompt) for r in api.requests)
    return {int(number[1]): prompt for number, prompt in found if number}


def factors(*texts):
    story = Story(Premise(id="1", text=""), 1, 8, chapters=[Chapter(n, t) for n, t in enumerate(texts, 1)])
    return [repeat_factor(READER.repeat_penalty, repeated_share(story, c.number)) for c in story.chapters]


def test_it_has_the_default_rubrics_criteria_and_leaves_that_rubric_as_it_was():
    default = load_rubric("longform")
    assert [one.name for one in READER.criteria] == [one.name for one in default.criteria]
    assert not {"story_so_far", "so_far_wording", "repeat_penalty"} & default.model_dump().keys()


def test_a_copy_or_a_loop_is_penalised_and_a_refrain_is_not():
    refrain = "And the tide came in, and the tide went out, and nobody came for the boat."
    sung = ["\n\n".join(f"{prose(80, 10 * n + k)}\n\n{refrain}" for k in range(6)) for n in range(3)]
    assert factors(*sung) == [1, 1, 1]
    assert factors(prose(500, 1), prose(500, 2), prose(500, 1)) == [1, 1, 0.25]
    assert factors("She walked on through the rain. " * 300) == [0.25]
    assert factors(prose(500, 1), f"{prose(500, 2)}\n\n{prose(500, 1)}")[1] == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("line", ['She said, "Stay here."', "He said: “No.”", "Sie rief: „Bleib!“", '"Go."'])
def test_speech_is_no_short_paragraph_wherever_its_tag_is(line):
    assert short_paragraph_rate("\n\n".join([line] * 20)) == 0
    assert short_paragraph_rate("\n\n".join(["She stayed there."] * 20)) > 18


@pytest.mark.slow
def test_the_judge_reads_what_came_before_and_nothing_later(lf, api):
    book(4)
    lf("import", "book.md")
    lf("judge", "book", "--judge-model", "judge", "--rubric", "reader")
    prompts = chapter_prompts(api)
    assert {n: marks(prompt) for n, prompt in prompts.items()} == {
        n: [*range(1, n + 1)] for n in (1, 2, 3, 4)
    }
    assert prompts[4].startswith(prompts[3][: prompts[3].index("\nMark chapter")].rstrip())


@pytest.mark.slow
def test_any_rubric_can_opt_in_and_the_penalty_is_free_to_change(lf, api):
    Path("book.md").write_text("\n\n".join(f"# Chapter {n}\n\n{prose(300)}" for n in (1, 2)))
    lf("import", "book.md")
    api.reply = lambda request: verdict(request, 16)
    own = 'story_so_far = true\nstory_weight = 0\n[[criteria]]\nname = "Wit"\ndescription = "Is it funny?"\n'
    scores = []
    for penalty in "", "[repeat_penalty]\nenabled = true\nfloor = 0.5\n":
        Path("own.toml").write_text(own + penalty)
        flags = ("--judge-model", "judge", "--rubric", "own.toml", "--format", "json")
        scores.append(lf("judge", "book", *flags).json["score"])
    assert scores == [80, 60]
    assert sorted(request.prompt.count("</chapter_text") for request in api.requests) == [1, 2]


@pytest.mark.slow
def test_summaries_stand_in_for_the_oldest_chapters_and_are_bought_once(lf, api):
    book(30, words=600)
    lf("import", "book.md")
    api.reply = summarising
    flags = ("--judge-model", "judge", "--rubric", "reader", "--judge-context-tokens", 12000)
    forecast = lf("judge", "book", *flags, "--dry-run", "--format", "json").json["calls"]
    assert "summaries stood in" in " ".join(lf("judge", "book", *flags).out.split())
    assert len(api.requests) == len({request.prompt for request in api.requests}) == forecast
    assert max(estimate_tokens(request.prompt) for request in api.requests) < 12000
    for number, prompt in chapter_prompts(api).items():
        recalled = [int(n) for n in re.findall(r"Note(\d+)x", prompt)]
        assert recalled + marks(prompt) == [*range(1, number + 1)]
    assert len(marks(chapter_prompts(api)[30])) in range(2, 10)

    lf("judge", "book")
    assert len(api.requests) == forecast

    # A new draft that differs in its last chapter pays for that chapter and the ending of the whole.
    Path("book.md").write_text(Path("book.md").read_text() + " Then it was over.")
    second = lf("import", "book.md", "--format", "json").json
    lf("judge", second[0]["run"], *flags)
    assert len(api.requests) == forecast + 2


@pytest.mark.slow
def test_judging_overlaps_writing(lf, api):
    api.delay = lambda request: 0.3 if request.model == "writer" else 0
    lf.run("--limit", 1, "--chapters", 5, "--rubric", "reader")
    models = [request.model for request in api.requests]
    assert models[models.index("judge") :].count("writer") >= 2


@pytest.mark.slow
def test_the_published_copied_chapter_falls_under_35(shared_data):
    (path,) = (shared_data / "eqbench").glob("*mistral-medium-3*.json.gz")
    (run,) = json.loads(gzip.decompress(path.read_bytes())).values()
    written = run["longform_tasks"]["1"]["4"]["step_outputs"]
    assert 100 * factors(*(written[str(step)] for step in range(6, 14)))[-1] < 35


@pytest.mark.slow
def test_no_chapter_of_the_novels_is_penalised(shared_data):
    for path in (shared_data / "human" / "novels").glob("*.txt.gz"):
        words = gzip.decompress(path.read_bytes()).decode().split(" ")
        chapters = [" ".join(words[at : at + 1000]) for at in range(0, len(words), 1000)]
        assert set(factors(*chapters)) == {1}, path.name
