"""The sentence that `longform branch` leads with."""

import pytest

from longform.branch.result import BranchResult, CandidateCounts, ChapterSummary, Mean
from longform.branch.text import branch_summary
from longform.display.terminal import plain


def answer(*differences, premises=6, scored=12):
    chapters = [
        ChapterSummary(
            chapter=number,
            stories=premises,
            premises=premises,
            original=None,
            candidates=None,
            difference=one,
        )
        for number, one in enumerate(differences, 1)
    ]
    result = BranchResult(
        **dict.fromkeys(("run", "test_model", "judge_model", "rubric"), "name"),
        **dict.fromkeys(("run_id", "cost_usd", "maybe_billed_usd")),
        **{name: [] for name in ("branches", "causes", "notes")},
        sampler={},
        rebuilt=False,
        candidates=CandidateCounts(total=12, written=12, scored=scored),
        chapters=chapters,
    )
    return plain(*branch_summary(result)).split("\n\n")[0].splitlines()[1:]


@pytest.mark.parametrize(
    ("value", "ci", "premises", "words"),
    [
        (-6.4, (-8.7, -4), 6, "6.4 points lower than the originals, over 6 premises: more than noise"),
        (1.2, (-3.8, 6.2), 6, "1.2 points higher than the originals, over 6 premises: within what noise"),
        (5, (4, 6), 2, "5.0 points higher than the originals, over 2 premises: too little data"),
        (-0.01, None, 1, "the same as the original, over 1 premise: too little data"),
    ],
)
def test_a_difference_is_called_real_only_on_evidence(value, ci, premises, words):
    (line,) = answer(Mean(value=value, ci=ci), premises=premises)
    assert line.startswith(f"At chapter 1 the candidates score {words}")


def test_many_chapters_share_a_sentence_and_gaps_are_told():
    many, gaps = answer(*(Mean(value=value, ci=None) for value in (2, -9, 0, 1)), scored=10)
    assert "4 chapters" in many and "-9.0 to +2.0 points" in many
    assert gaps == "Only 10 of the 12 candidates have a score."
    assert answer(None, scored=0) == ["No conclusion: no candidate has been scored beside its original."]
