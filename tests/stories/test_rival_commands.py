"""A conversation, a pipeline in Python and an import as rivals, through the real command."""

import json
from pathlib import Path

import pytest

import longform
from tests.eqbench import their_files
from tests.support.server import prose
from tests.writing.functions import CALLS, save

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]

PRICES = ("--test-price", "1000,1000", "--judge-price", "100,100")
RUNS = ("writer", "app_writer", "theirs")
JSON = ("--format", "json")
PLAN = "Chapter Plan Adherence"


def import_their_stories(lf, *flags, words=60, **fields):
    """Other stories to the premises of the run `writer`."""
    records = [
        {"premise": one["premise"], "chapters": [prose(words, 10 * n + k) for k in range(2)]} | fields
        for n, one in enumerate(lf("export", "writer", *JSON).json)
    ]
    Path("theirs.jsonl").write_text("\n".join(map(json.dumps, records)))
    return lf("import", "theirs.jsonl", *flags, *JSON).json[0]


@pytest.fixture
def rivals(lf, api):
    lf.run(*PRICES)
    lf.run(
        *PRICES,
        "--run-id",
        "app",
        "--pipeline",
        save(),
        "--role",
        "editor=big",
        "--role-price",
        "editor=0,5000",
    )
    import_their_stories(lf, "--chapter-words", 60)
    lf("judge", "theirs", "--judge-model", "judge")
    api.requests.clear()


def test_a_function_a_conversation_and_an_import_are_ranked_together(lf, api, rivals):
    default, app, theirs = results = lf("report", *RUNS, *JSON).json
    assert all(one["rank"] and one["ranked"]["left_out"] == [PLAN] for one in results)
    assert [one["writing"]["pipeline"] for one in results] == ["longform", "app:write", "imported"]
    assert [one["writing"]["calls_per_story"] for one in results] == [7, CALLS, None]
    assert app["writing"]["cost_usd"] == app["cost"]["writer_usd"] < app["cost_usd"]
    assert (theirs["writing"]["cost_usd"], app["writing"]["roles"]) == (None, {"editor": "big"})
    assert default["score"] == lf.report("writer")["score"] != default["ranked"]["score"]
    for form in "text", "markdown", "html":
        shown = lf("report", *RUNS, "--format", form).out
        assert all(words in shown for words in ("How they were written", "app:write", "Own score", PLAN))

    assert {row["pipeline"] for row in longform.rows(*RUNS)} == {"longform", "app:write", "imported"}

    found = lf("compare", "app_writer", "writer", *JSON).json
    assert (found["same_terms"], found["left_out"]) == (True, [])
    assert found["writing_differences"] == [
        "The pipelines differ: app:write (A); longform (B).",
        "The editor's model differs: big (A); none of its own (B).",
    ]
    found = longform.compare("app_writer", "theirs")
    assert (found.same_terms, found.paired, found.left_out) == (True, True, [PLAN])
    assert found.a.compared.score == pytest.approx(app["ranked"]["score"])
    shown = lf("compare", "app_writer", "theirs").out
    assert all(
        words in shown for words in ("own score", "Score, common criteria", "unknown", "All the judging")
    )
    assert not api.requests


def test_rivals_meet_head_to_head(lf, api, rivals):
    api.reply = lambda request: "Analysis: close.\n\nChoice: A=B"
    found = lf("compare", *RUNS, "--pairwise", *JSON).json
    assert all(one["rank"] for one in found["ratings"])
    assert [found["writing"][run]["calls"] for run in RUNS] == [14, 2 * CALLS, None]
    assert found["writing_differences"][0].startswith("The pipelines differ: longform (writer); app:write")
    assert "2 × " in lf("compare", *RUNS, "--pairwise").out


def test_several_roles_costs_are_shown_apart(lf, rivals):
    summary = lf("report", "app_writer").out
    assert "editor (big): $" in summary and "writer (writer): $" in summary
    assert "cost by role" in lf("report", "app_writer", "--format", "html").out
    assert "writer (writer)" not in lf("report", "writer").out
    assert "cost by role" not in lf("report", "writer", "--format", "html").out


def test_a_function_that_calls_its_own_app_has_an_unknown_cost_and_may_vary_its_chapters(lf, api):
    source = """
    async def write(story):
        for n in range(2 if story.id == "1.1" else 5):
            story.add_chapter(f"Chapter {n} of {story.id} tells how the ferryman lost his ledger. " * 3)
    """
    lf.run()
    lf.run("--run-id", "own", "--pipeline", save(source))
    found = lf("compare", "writer", "own_writer", *JSON).json
    writing = found["b"]["writing"]
    assert (writing["chapter_range"], writing["calls"], writing["cost_usd"]) == ([2, 5], None, None)
    assert "The chapters in a story differ: 2 (A); 2–5 (B)." in found["writing_differences"]
    assert found["first_to_last"]["difference"] is None
    assert "in 2–5 chapters" in lf("report", "writer", "own_writer", "--format", "html").out


def test_calls_beside_those_of_the_users_own_app_are_not_given_as_the_whole(lf, api):
    source = """
    async def write(story):
        draft = await story.keep("draft", lambda: "The ferryman lost his ledger.")
        story.add_chapter(await story.ask("edit", f"Write 60 words from: {draft}"))
    """
    result = lf.run(*PRICES, "--pipeline", save(source)).json
    assert result["cost"]["writer_usd"]
    assert (result["writing"]["calls"], result["writing"]["cost_per_story_usd"]) == (None, None)


def test_a_panel_is_weighed_again_judge_by_judge(lf, api):
    panel = ("--judge-model", "judge-x,judge-y")
    lf.run(*panel)
    lf.run(*panel, "--run-id", "bare", "--pipeline", "direct")
    both = longform.compare("writer", "bare_writer")
    alone = [longform.compare("writer", "bare_writer", judging=f"judge-{j}_longform") for j in "xy"]
    assert both.left_out == [PLAN]
    assert both.a.compared.score == pytest.approx(sum(one.a.compared.score for one in alone) / 2)


def test_a_short_story_that_fits_is_ranked_with_a_long_one_that_was_judged_in_parts(lf, api):
    lf.run("--pipeline", "direct")
    long = ("--chapter-words", 1500, "--chapters", 3, "--judge-context-tokens", 7000)
    lf.run("--run-id", "long", "--pipeline", "direct", *long)
    found = longform.compare("writer", "long_writer")
    assert found.same_terms
    assert any(one.startswith("B: Too long for the 7,000-token window") for one in found.warnings)
    assert all(one["rank"] for one in lf("report", "writer", "long_writer", *JSON).json)


def test_a_run_of_eqbench_is_a_rival_once_it_has_the_same_judge(lf, api):
    lf("import", their_files.save(their_files.run(their_files.task("1"), their_files.task("2"))))
    premises = [{"text": one["premise"]} for one in lf("export", "r_writer", *JSON).json]
    Path("premises.json").write_text(json.dumps(premises))
    lf.run("--prompts", "premises.json", "--rubric", "eqbench")
    assert not longform.compare("writer", "r_writer").same_terms
    lf("judge", "r_writer", "--judge-model", "judge")
    found = longform.compare("writer", "r_writer")
    assert found.same_terms and found.paired
    assert found.writing_differences[0] == "The pipelines differ: longform (A); EQ-Bench (B)."
    lf("import", "runs.json", "--chapter-words", 500, status=2)


def test_manuscripts_without_a_premise_still_have_none_in_common(lf, api):
    lf.run()
    import_their_stories(lf, premise="")
    lf("judge", "theirs", "--judge-model", "judge")
    assert "no premise in common" in lf("report", "writer", "theirs", *JSON).json[1]["unranked_reason"]
    assert not longform.compare("writer", "theirs").paired


def test_an_imports_target_is_used_as_a_written_runs_is(lf, api):
    lf.run()
    Path("strict.toml").write_text('[length_penalty]\nenabled = true\n[[criteria]]\nname = "Wit"\n')
    import_their_stories(lf, words=100)
    before = lf("judge", "theirs", "--judge-model", "judge", "--rubric", "strict.toml", *JSON).json
    assert (before["length"]["target_words"], before["defects"]["off_length"]) == (None, None)
    api.requests.clear()

    again = import_their_stories(lf, words=100, chapter_words=1000)
    assert (again["run"], again["chapter_words"], again["kept_verdicts"]) == ("theirs-2", 1000, 6)
    after = lf.report("theirs-2")
    assert (after["length"]["off_target"], after["defects"]["off_length"]) == (True, 4)
    assert after["score"] < before["score"] == lf.report("theirs")["score"]
    assert not import_their_stories(lf, "--chapter-words", 1000, words=100, chapter_words=5)["new"]
    assert not api.requests
