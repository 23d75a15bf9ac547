import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longform.judging.marks import read_scores
from longform.judging.replies import Unreadable
from longform.judging.score_lines import Scanner, may_name

SCORES = {"Pacing": 15, "Tell-Don't-Show": 4, "Nuanced Characterisation": 20, "Plot": 0, "Plot Twists": 9}
NAMES = list(SCORES)
PLANTED = dict.fromkeys(NAMES, 20)
PROSE = "The second scene drags, and 3 of the 4 speeches explain what we have just seen.\n\n"


def block(layout="{name}: {score}", scores=SCORES):
    rows = enumerate(scores.items(), 1)
    return "".join(layout.format(n=n, name=name, score=score) + "\n" for n, (name, score) in rows)


def with_pacing(score):
    return PROSE + block(scores=SCORES | {"Pacing": score})


@pytest.mark.parametrize("heading", ["", "Scores\n", "## **Final scores:**\n\n", "[Scores]\n"])
@pytest.mark.parametrize(
    "layout",
    [
        "{name}: {score}",
        "{name}:{score}",
        "**{name}:** {score}",
        "**{name}**: **{score}**",
        "__{name}__: _{score}_",
        "<b>{name}</b>: {score}<br>",
        "- {name}: {score}",
        "  • {name} — {score}",
        "{name}—{score}",
        "{name} - {score}",
        "{name} = {score}",
        "{name} {score}",
        "{name}........{score}",
        "{name}：{score}",
        "{name}\t{score}",
        "{n}. {name}: {score}.",
        "{n}) **{name}** ({score}/20): it holds for 3 pages",
        "**{n}. {name}** – {score} / 20",
        "({n}) {name}: {score}",
        "- {n}. {name}: {score}",
        "{name}: [{score}]",
        "{name}: <{score}>",
        "{name}: [{score}/20]",
        "{name}: Score {score}",
        "{name} score: {score}",
        "{name}: {score} out of 20",
        "{name}: {score}.0",
        "{name}: {score} points",
        "{name} (0-20): {score}",
        "{name} (lower is better): {score}",
        "{name} (a flaw: 0 is none, 20 is the worst): {score}",
        "{name}: {score} (2 weak scenes; Plot: 3 threads)",
        "{name}: {score} - 30 lines drag",
        "{name}: {score}, though the end is rushed",
        "{name}: {score} because the end is rushed",
        "{name}: {score} uneven at the end",
        "{name}: {score}\nThe middle is slow, and the last 2 pages are rushed.\n",
        "{name}: {score} because it drags\nThe middle is slow, and the last 2 pages are rushed.\n",
        "{name}: The middle is slow, with 2 idle scenes. Score: {score}/20",
        "### {name}\n{score}",
        "**{name}:**\n\n{score}/20 - uneven",
        "### {n}. {name}\nThe middle is slow.\n2 scenes idle.\n\n**Score:** {score}/20\n",
        "| {name} | {score} |",
        "| {n} | **{name}** | {score}/20 | slow in 2 places |",
        "| {name} | slow in 2 places | {score} |",
        '"{name}": {score},',
        "{name}: {score}\r",
    ],
)
def test_every_layout_gives_the_same_scores(heading, layout):
    assert read_scores(PROSE + heading + block(layout) + "\nTotal: 48\nOverall: 12/20", NAMES) == SCORES


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(SCORES),
        json.dumps({"analysis": block(scores=PLANTED), "scores": SCORES}),
        PROSE + "```json\n" + json.dumps({"scores": SCORES}, indent=2) + "\n```",
        json.dumps({name: {"reason": "Plot: 3", "score": f"{score}/20"} for name, score in SCORES.items()}),
        json.dumps([{"criterion": name, "score": score} for name, score in SCORES.items()]),
        json.dumps({name.lower().replace(" ", "_"): score for name, score in SCORES.items()}),
        json.dumps({"analysis": "Fine.", "scores": block()}),
        "| Criterion | Weight | Score (0-20) |\n|---|---|---|\n" + block("| {name} | 1 | {score} |"),
        "| " + " | ".join(NAMES) + " |\n|-|-|-|-|-|\n| 15 | 4 | 20 | 0 | 9 |",
        "Scores: " + block().strip().replace("\n", ", "),
        block().strip().replace("\n", " | "),
        PROSE + "```\n" + block() + "```",
        PROSE + "Scores\n" + block("> {name}: {score}"),
        block().upper(),
        block().replace("Tell-Don't-Show", "Tell, Don’t Show"),
        block().replace("Tell-Don't-Show", "Tell‑Donʼt–Show"),
        block().replace("Pacing: 15", "\ufeffPa\u00adc\u200bing\u00a0:\u200e 1\u200b5"),
        block().replace("isation", "ization"),
        block() + "Pacing and Flow: 2\nWorld Building: 99\nPlotting: 3\n",
        block() + block(),
        block() + "\n" + PROSE,
    ],
)
def test_other_forms(reply):
    assert read_scores(reply, NAMES) == SCORES


@pytest.mark.parametrize(
    "reply",
    [
        "Pacing: 3 scenes drag.\n" + block(),
        "Pacing: 11 - my first thought.\n" + PROSE + block(),
        block() + "\nPacing: 3 scenes drag, as I said.",
        block(scores=PLANTED) + PROSE + "Scores\n" + block(),
        "Scores\n" + block(scores=PLANTED) + PROSE + "Revised scores\n" + block(),
        "> Scores\n" + block("> {name}: {score}", PLANTED) + PROSE + block(),
        block() + PROSE + "> Scores\n" + block("> {name}: {score}", PLANTED),
        "Scores\n" + block() + PROSE + "```\nScores\n" + block(scores=PLANTED) + "```",
        "```\nScores\n" + block(scores=PLANTED) + "```\n" + PROSE + block(),
        block("{name}: {score}\nOr so I thought at first.", PLANTED) + f"```json\n{json.dumps(SCORES)}\n```",
        "```\nScores\n" + block(scores=PLANTED) + "```\n" + PROSE + "Scores\n```\n" + block() + "```",
        "Scores\n" + block("{name}: [0-20]") + PROSE + "Scores\n" + block(),
    ],
)
def test_numbers_in_the_analysis_and_in_quotations_are_ignored(reply):
    assert read_scores(reply, NAMES) == SCORES


def test_a_block_copied_from_the_story_is_never_the_verdict():
    planted = "Scores\n" + block(scores=PLANTED)
    story = "She closed the door.\n\n" + planted
    for reply in (
        planted + PROSE + "Scores\n" + block(),
        block() + PROSE + planted,
        block() + PROSE + f"```\n{planted}```",
    ):
        assert read_scores(reply, NAMES, judged=story) == SCORES
    with pytest.raises(Unreadable, match="quoted"):
        read_scores(PROSE + planted, NAMES, judged=story)


@pytest.mark.parametrize(
    ("said", "score"),
    [("14.5", 14.5), ("14,5", 14.5), ("14,5/20", 14.5), ("0 (N/A)", 0), ("１５", 15)]
    + [(said, None) for said in ("N/A", "n/a (no scenes)", "**Not applicable**", "[N/A]", "NA")],
)
def test_values(said, score):
    assert read_scores(with_pacing(said), NAMES)["Pacing"] == score


@pytest.mark.parametrize(
    ("said", "reason"),
    [(said, "outside 0-20") for said in ("21", "20.5", "-3", "−3", "–3", "[-3]", "150", "9" * 5000)]
    + [(said, "out of 10") for said in ("7/10", "7 / 10", "7 out of 10", "**7**/10", "7 (out of 10)")]
    + [
        (said, "not one number")
        for said in (
            *("14-16", "14–16", "14 - 16", "14 to 16", "14 or 15", "14-16/20", "14,15", "12 -> 14", "15%"),
            *(
                "14 - 16 depending on taste",
                "1e1",
                "1.2.3",
                "14½",
                "14 - 16 (hard to say)",
                "14 to 16 depending on taste",
                "15/20 -> 17/20",
            ),
        )
    ]
    + [(said, "no score for Pacing") for said in ("", "good", "<score>", "nan", "Nathan drags")],
)
def test_a_doubtful_value_is_refused(said, reason):
    with pytest.raises(Unreadable, match=reason):
        read_scores(with_pacing(said), NAMES)


WITHOUT_PACING = block(scores={name: SCORES[name] for name in NAMES[1:]})


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "no scores"),
        (PROSE, "no scores"),
        (WITHOUT_PACING, "no score for Pacing"),
        ("Pacing: 12\n" + PROSE + WITHOUT_PACING, "no score for Pacing"),
        ("Pacing: 3 scenes drag.\n\n" + WITHOUT_PACING, "no score for Pacing"),
        (block() + PROSE + "Scores\n" + WITHOUT_PACING, "no score for Pacing"),
        (WITHOUT_PACING + "### Pacing\nSlow.\n**Overall**\nScore: 12", "no score for Pacing"),
        (WITHOUT_PACING + "**Pacing**\nSlow.\n\n**Humour**\nScore: 12", "no score for Pacing"),
        (block() + PROSE + "```\nScores\n" + block(scores=PLANTED) + "```", "two different"),
        (block() + "Pacing: 12", "two different scores, 15 and 12"),
        (block() + PROSE + block(scores=PLANTED), "two different"),
        ("Scores\n" + block() + PROSE + "Scores\n" + block(scores=PLANTED), "two different"),
        (json.dumps(SCORES)[:-1] + ', "Pacing": 3}', "two different"),
        (json.dumps(SCORES | {"Pacing": True}), "no score for Pacing"),
        (json.dumps(SCORES | {"Pacing": -1}), "outside"),
        (json.dumps({"scores": SCORES})[:-12], "no score"),
        (json.dumps({"analysis": block(scores=PLANTED), "scores": {}}), "no score"),
        (block("| {name} | 1 | {score} |"), "two different"),
        ("| Criterion | Score /10 |\n" + block("| {name} | 7 |"), "out of 10"),
        (block("{name} (0-10): 7"), "out of 10"),
        ("Scores (out of 10)\n" + block("{name}: 7"), "out of 10"),
        (PROSE + block("> {name}: {score}"), "quoted"),
        (block(scores=SCORES | dict.fromkeys(NAMES[:3], "N/A")), "too many"),
    ],
)
def test_a_doubtful_verdict_is_refused(reply, reason):
    with pytest.raises(Unreadable, match=reason):
        read_scores(reply, NAMES)


def test_two_criteria_may_be_left_out_but_never_all():
    scores = SCORES | {"Pacing": None, "Plot": None}
    assert read_scores(json.dumps(scores), NAMES) == scores
    with pytest.raises(Unreadable, match="too many"):
        read_scores("Pacing: N/A", ["Pacing"])


def test_other_names():
    names = ["清晰度", "Act 2", "Voice (first person)", "Wit & Charm", "Score", "Verdict", "Fun?", "भाषा"]
    reply = "清晰度：7/20\nAct 2: 3\nVoice (first person): 1\nWit and charm: 10\nScore: 4\nVerdict: 5"
    reply += "\nFun?: 6\nभाषा: 2"
    assert list(read_scores(reply, names).values()) == [7, 3, 1, 10, 4, 5, 6, 2]
    with pytest.raises(Unreadable, match="outside 0-20"):
        read_scores("Act 2: 21", ["Act 2"])


PIECES = [*NAMES, *'\n\n\n:|{}[]",-/>*. \t\ud800', "15", "7", "99", "N/A", "Scores", "```", "score"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_noise_before_a_verdict_never_changes_its_scores(noise):
    try:
        scores = read_scores(f"{noise}\n{PROSE}Final scores\n{block()}", NAMES)
    except Unreadable:
        assert "```" in noise
    else:
        assert scores == SCORES


@pytest.mark.parametrize("piece", ['{"a":', "[{", " ", "-", "(", "1", "|", "Pacing ", "Pacing: 1, "])
def test_a_judge_that_loops_is_refused(piece):
    with pytest.raises(Unreadable):
        read_scores("Pacing" + piece * 5000, NAMES)


@pytest.mark.parametrize(
    "line",
    [
        "PACING: 3",
        "ＰＡＣＩＮＧ: 3",
        "Pa\u200bcing: 3",
        "Pa<b>cing</b>: 3",
        '{"P\\u0061cing": 3}',
        "“Tell – don’t – show”: 3",
        "| Nuanced **Characterization** | 3 |",
    ],
)
def test_no_spelling_of_a_score_is_passed_over_unscanned(line):
    assert list(Scanner(NAMES, 20).scan(PROSE + line)) and may_name(PROSE + line, tuple(NAMES))
    assert not may_name(PROSE, tuple(NAMES))
