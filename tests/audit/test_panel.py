import pytest

from longform.messages import ModelId
from longform.providers.families import families, kinship_warnings
from tests.audit.judges import JUDGES, make_run, replying
from tests.support.server import is_judging, prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")
PANEL = ("--judge-model", "judge", "--judge-model", "judge-2")


def judge(lf, *flags, status=0):
    return lf("judge", "writer", "--format", "json", *flags, status=status).json


def paid(api):
    return api.calls["judge"], api.calls["judge-2"]


def test_a_panel_is_the_mean_of_its_judges_and_resumes_in_any_order(lf, api):
    api.reply = lambda r: verdict(r, 8 if r.model == "judge" else 14) if is_judging(r) else None
    result = lf.run(*PANEL).json
    members = result["panel"]
    assert {member["judge_model"] for member in members} == {"judge", "judge-2"}
    assert result["score"] == pytest.approx((members[0]["score"] + members[1]["score"]) / 2)
    assert members[0]["chapters"] != members[1]["chapters"]
    assert lf.run(*PANEL[2:], *PANEL[:2]).json == result == lf.report("writer")
    assert (api.calls["writer"], *paid(api)) == (14, 6, 6)


def test_agreement_is_between_the_judges_own_scores(lf, api):
    make_run(premises=3, chapters=2)
    sound = JUDGES["sound"]["exact"]
    replies = {"judge": replying(sound), "judge-2": replying(lambda seen, dice: 140 - sound(seen, dice))}
    api.reply = lambda request: replies[request.model](request)
    result = judge(lf, *PANEL)
    (pair,) = result["panel_agreement"]
    assert (pair["items"], pair["correlation"]) == (6, pytest.approx(-1))
    assert pair["ci"][1] > -1
    means = {member["judge_model"]: sum(member["chapters"]) / 2 for member in result["panel"]}
    assert pair["difference"] == pytest.approx(means[pair["between"][0]] - means[pair["between"][1]])
    assert "rank correlation -1.00" in lf("report", "writer").out


def test_a_penalty_does_not_make_two_constant_judges_agree(lf, api):
    def reply(request):
        if is_judging(request):
            return verdict(request, 12)
        return prose(100, request.number) + "\n\nNo more." * 3 * request.number

    api.reply = reply
    result = lf.run(*PANEL, "--pipeline", "direct").json
    assert len({chapter["score"] for story in result["story_results"] for chapter in story["chapters"]}) > 1
    assert result["panel_agreement"][0]["correlation"] is None


def test_a_member_that_fails_leaves_a_gap_that_judge_fills(lf, api):
    make_run(premises=2, chapters=2)
    api.fault = lambda r: "500" if r.model == "judge-2" and "Premise 0-2" in r.text else None
    result = judge(lf, *PANEL, "--max-retries", 0, status=3)
    assert (result["stories"]["scored"], result["stories"]["judge_failed"]) == (1, 1)
    api.fault = lambda request: None
    filled = judge(lf)
    assert (filled["judging"], filled["stories"]["scored"]) == (result["judging"], 2)
    assert paid(api) == (6, 9)


def test_a_judge_that_joins_a_panel_is_not_paid_again_until_a_redo(lf, api):
    make_run(premises=1, chapters=2)
    judge(lf, *PANEL[:2])
    first = judge(lf, *PANEL)
    assert paid(api) == (3, 3)
    second = judge(lf, *PANEL, "--redo-judging")
    assert paid(api) == (6, 6)
    assert second["judging"] != first["judging"]
    assert lf.report("writer", "--judging", first["judging"])["panel"] == first["panel"]


def test_an_unfinished_redo_is_resumed_without_paying_the_finished_member_again(lf, api):
    make_run(premises=1, chapters=2)
    judge(lf, *PANEL)
    api.fault = lambda r: "500" if r.model == "judge-2" and "full_story" in r.text else None
    judge(lf, *PANEL, "--redo-judging", "--max-retries", 0, status=3)
    api.fault = lambda request: None
    assert judge(lf, *PANEL, "--redo-judging")["stories"]["scored"] == 1
    assert paid(api) == (6, 7)


@pytest.mark.slow
def test_one_budget_covers_the_whole_panel(lf, api):
    make_run(premises=3, chapters=2)
    flags = (*PANEL, "--judge-price", "10,10", "--judge-max-tokens", 400)
    part = judge(lf, *flags, "--budget", 0.25, status=3)
    assert part["cost"]["judge_usd"] <= 0.25 and part["stories"]["scored"] >= 1
    assert judge(lf, *flags, "--budget", 5)["stories"]["scored"] == 3
    assert paid(api) == (9, 9)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("anthropic/claude-3.7-sonnet", ["Claude"]),
        ("us.anthropic.claude-opus-4-v1:0", ["Claude"]),
        ("o3-mini", ["GPT"]),
        ("chatgpt-4o-latest", ["GPT"]),
        ("google/gemma-3-27b-it", ["Gemini"]),
        ("qwen3:8b", ["Qwen"]),
        ("deepseek-ai/DeepSeek-R1-Distill-Llama-70B", ["Llama", "DeepSeek"]),
        ("/home/claude/ollama/mine", []),
        ("ollama-dolphin-2-GPTQ", []),
    ],
)
def test_families(name, wanted):
    assert families(ModelId(provider="endpoint", name=name)) == wanted


def test_a_model_of_no_known_family_still_should_not_judge_itself():
    mine, other = (ModelId(provider="endpoint", name=name) for name in ("mine", "other"))
    (warning,) = kinship_warnings(mine, [mine, other])
    assert warning.startswith("mine judges its own writing")


def test_kinship_is_noted_in_the_report(lf, api):
    make_run("writer", premises=1, chapters=1), make_run("gemma-3", premises=1, chapters=1)
    for run, warned in ("writer", False), ("gemma-3", True):
        lf("judge", run, "--judge-model", "judge", "--judge-model", "gemini-judge")
        assert any("one family" in note for note in lf.report(run)["notes"]) == warned


def test_kinship_is_said_before_spending(lf, api):
    assert "family" not in lf.run("--test-model", "qwen3:8b", "--limit", 1).err
    api.fault = lambda request: "401"
    failed = lf("judge", "qwen3_8b", "--judge-model", "qwq-judge", status=1).err
    assert failed.startswith("Warning: The judge qwq-judge and the writer qwen3:8b are of one family, Qwen")
    assert "one family" in lf("audit", "qwen3_8b", "--judge-model", "qwq-judge", status=1).err


def test_two_owners_models_of_one_name_are_not_one_model():
    alice, bob = (ModelId(provider="endpoint", name=f"{owner}/tuned") for owner in ("alice", "bob"))
    assert kinship_warnings(alice, [bob]) == []
    assert "judges its own writing" in kinship_warnings(alice, [alice])[0]
