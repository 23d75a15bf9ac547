"""What to try next. Each step is given only where the evidence points to it."""

from collections.abc import Iterator, Sequence

from longform.branch.cause import Cause, advice
from longform.defects.kinds import Kind
from longform.explain.findings import Change
from longform.stories.commands import address_flags, blanks_in
from longform.stories.judged import JudgedRun
from longform.stories.more_stories import more_stories
from longform.stories.result import RunResult
from longform.stories.text_notes import run_argument, unseen_copies

COMMON = 0.05
"""A defect in a smaller share of chapters is no habit, and calls for no change."""
WORTH_RESOLVING = 5.0
"""Points of fall that an unsettled interval must allow before more stories are advised."""
FEWEST_ADDED = 6
"""More stories are advised by doubling the premises, and by adding at least this many."""

_FOR_CAUSE = {
    "history": "It copies its own lapses, so catch the first: write a weak or defective chapter again before "
    "going on, or train on `longform branch`'s better and worse candidates.",
    "length": "Better earlier chapters will not help. Show it less (--context-tokens), or train it on longer "
    "conversations.",
    "both": "Show it less (--context-tokens), and write a weak or defective chapter again before going on.",
}


def next_steps(
    judged: JudgedRun,
    result: RunResult,
    score: Change | None,
    criteria: Sequence[Change],
    causes: Sequence[Cause],
) -> Iterator[str]:
    run = run_argument(judged.folder)
    if not judged.scored and any(one.story.complete for one in judged.stories):
        yield f"No story is scored yet. For the judge's view, run `longform judge {run}`."
    if any(unseen_copies(judged, result.defects["copied"])):
        address = address_flags("judge", (judge.model for judge in judged.judges))
        command = " ".join(["longform judge", run, "--rubric reader", *address])
        yield f"This judge saw no earlier chapter, so it may overrate copies. For one that does: `{command}`."
    stories = [one.story for one in judged.stories]
    if any(story.blind_turns for story in stories):
        yield "The server dropped the start of the conversation. Raise its window before blaming the model."
    if judged.run.kind == "stories":
        yield from _for_defects(result)
    if any(one.drifts and one.change < 0 and "plan" in one.name.lower().split() for one in criteria[:1]):
        yield "Keeping to its plan suffers most. Restate each chapter's plan when asking for it."
    if own := next((cause for cause in causes if cause.own_run == judged.folder.name), None):
        yield from filter(None, [_FOR_CAUSE.get(own.cause)])
    elif score and score.drifts and score.change < 0:
        yield from filter(None, [advice(judged.folder)])
    elif (
        score
        and not score.drifts
        and judged.run.pipeline
        and (not score.ci or score.ci[0] < -WORTH_RESOLVING)
    ):
        have = len({one.story.premise_key for one in judged.scored})
        more = more_stories([judged], have, max(have, FEWEST_ADDED))
        for command in more.commands:
            yield f"To see better whether it drops, write {more.what}{blanks_in([command])}: `{command}`."


def _for_defects(result: RunResult) -> Iterator[str]:
    def common(kind: Kind, share: float = COMMON) -> bool:
        return (result.defects[kind] or 0) > share * result.defect_coverage.checked[kind]

    if repeats := common("looping") or common("copied"):
        yield "Against loops and copies, try a higher --temperature or a repetition penalty."
    if common("cut_off") and not repeats:
        yield "Chapters stop short of their end. Raise --max-tokens, or the server's own limit."
    if common("notes_to_user"):
        yield "Ask for the chapter and nothing else, and strip the notes before training on these."
    if common("runaway_markup") or common("fragmented"):
        what = "markup" if common("runaway_markup") else "fragments"
        yield f"Ask for plain, full paragraphs, and keep {what} out of the earlier chapters that it is shown."
    if common("language_switch"):
        yield "Name the language in the prompt, and try a lower --temperature or a --min-p."
