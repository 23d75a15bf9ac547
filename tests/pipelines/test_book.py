"""`book`. `written` fails any prompt that passes the window."""

import re

import pytest

from longform.words import count_words
from tests.pipelines.scripted import cooperative, plain, written

FACT = "Odile sewed the astrolabe into the lining of a green coat."
ROW = "Hidden in a coat's lining."
slow = pytest.mark.slow


def book(model=cooperative, script=None, chapters=50, words=1100, window=16_000):
    return written("book", model, script, chapters, words, window)


def plants(model, needed_in):
    """Chapter 2 hides something, and only one later plan names it."""

    def script(step, prompt):
        if step == "chapter-2":
            return f"{plain('Write 400 words')}\n\n{FACT}\n\n{plain('Write 500 words')}"
        if step == "record-2" and model is cooperative:
            return f"Little happens.\n- **FACT:** The brass astrolabe | {ROW}"
        if (span := re.fullmatch(r"plan-(\d+)-(\d+)", step)) and int(span[2]) - int(span[1]) < 10:
            chapters = range(int(span[1]), int(span[2]) + 1)
            plans = [f"Tomas looks for the {'astrolabe' if n == needed_in else 'ladder'}." for n in chapters]
            return " ".join(plans) if model is plain else "\n".join(f"1. {plan}" for plan in plans)
        return None

    return script


@slow
@pytest.mark.parametrize(("model", "chapters"), [(cooperative, 50), (plain, 50), (cooperative, 200)])
def test_a_fact_from_chapter_2_reaches_the_chapter_that_needs_it(model, chapters):
    needed_in = chapters - 5
    desk = book(model, plants(model, needed_in), chapters)
    assert FACT in desk.prompts[f"chapter-{needed_in}"]
    assert (ROW in desk.prompts[f"chapter-{needed_in}"]) == (model is cooperative)
    assert not any(text in desk.prompts[f"chapter-{needed_in + 1}"] for text in (FACT, ROW))


@slow
def test_the_fact_outlasts_the_cuts_for_a_small_window():
    desk = book(script=plants(cooperative, 45), window=8000)
    assert all(text in desk.prompts["chapter-45"] for text in (FACT, ROW))
    cuts = [re.search("`(.*)`", note)[1] for note in desk.notes if "a chapter prompt" in note]
    assert cuts[0] == "ahead"


@slow
def test_500_chapters_need_no_cut_no_long_reply_and_no_long_plan():
    desk = book(chapters=500)
    assert len(desk.chapters) == 500
    assert not desk.notes
    assert max(ask.words for ask in desk.asks) <= 1200
    assert count_words(desk.plan) < 2000
    assert [step for step, prompt in desk.prompts.items() if "end the story" in prompt] == ["chapter-500"]
    ending = [step for step, prompt in desk.prompts.items() if "ends the book" in prompt]
    assert ending == ["plan-1-500", "plan-401-500", "plan-491-500"]


@slow
@pytest.mark.parametrize(("window", "words"), [(1500, 300), (4000, 1100), (16_000, 1100), (16_000, 6000)])
def test_replies_far_too_long_pass_no_window(window, words):
    desk = book(lambda prompt: plain(prompt, 1) * 15, chapters=12, words=words, window=window)
    assert len(desk.chapters) == 12
    assert any("To fit the window" in note for note in desk.notes)
    assert count_words(desk.plan) < 2000


@slow
@pytest.mark.parametrize("share", [1, 0.75, 0.55])
def test_a_model_that_writes_short_still_writes_50000_words(share):
    desk = book(script=lambda step, prompt: plain(prompt, share) if step.startswith("chapter") else None)
    assert 50_000 <= sum(map(count_words, desk.chapters)) <= 56_000
    assert not desk.notes


@slow
def test_a_shortfall_that_cannot_be_made_up_is_noted():
    desk = book(script=lambda step, prompt: "Brief." if step.startswith("chapter") else None, chapters=6)
    assert max(ask.words for ask in desk.asks) == 2200
    assert ["a tenth short" in note for note in desk.notes] == [True]


def test_a_plan_may_repeat_the_chapters_numbers():
    plan = "Gladly.\n\n**1. Chapter 1: Ash** | It burns.\nIt is bad.\n\n2) Chapter 2 | Birch | It grows."
    desk = book(script={"plan-1-2": plan}, chapters=2, words=60)
    assert desk.titles == ["Ash", "Birch"]
    assert "It burns. It is bad." in desk.prompts["chapter-1"]
    assert not desk.notes


def test_a_thread_is_shown_until_it_is_closed():
    script = {"record-1": "Calm.\nOPEN: The debt | Who pays?", "record-3": "Paid.\nCLOSED: the debt | Ilse."}
    desk = book(script=script, chapters=4, words=60)
    assert ["Who pays?" in desk.prompts[f"chapter-{n}"] for n in (2, 3, 4)] == [True, True, False]
    assert "Chapter 1: Calm.\n" in desk.prompts["chapter-4"]
    assert desk.titles == [f"Title {n}" for n in (1, 2, 3, 4)]


@slow
def test_a_whole_book_by_default_through_a_server_with_that_window(lf, api, no_plots):
    api.window, api.on_overflow = 16_000, "count_output"
    api.reply = lambda ask: None if ask.model == "judge" else cooperative(ask.prompt)
    api.keep_requests = False
    judge = "--judge-context-tokens", 15_000, "--judge-max-tokens", 1000
    models = "--test-model", "writer", "--judge-model", "judge"
    result = lf("run", *models, *judge, "--limit", 1, "--pipeline", "book", "--format", "json").json
    writing = result["writing"]
    assert (writing["chapters"], writing["context_tokens"], api.calls["writer"]) == (50, 16_000, 111)
    assert 50 * writing["mean_words"] >= 50_000
    assert not [note for note in result["notes"] if "1.1: " in note]
