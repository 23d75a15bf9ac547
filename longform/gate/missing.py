"""Stories without a score. Those that fail are often the worst, so a pass must not rest on their absence."""

from longform.display.wording import listed
from longform.gate.result import Check
from longform.stories.judged import ENOUGH_SCORED, JudgedRun, JudgedStory
from longform.stories.more_stories import finishing_command
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.stories.summary import story_counts
from longform.stories.text_notes import run_argument

AT_WORST = "with 0 for each unfinished story and each missing verdict"


def least_score(judged: JudgedRun, one: JudgedStory) -> float:
    """The least that an unscored story could turn out to score."""
    if not (one.story.complete and one.verdicts):
        return 0.0
    given = {part: verdict.score for part, verdict in one.verdicts.items()}
    return judged.method.story_score(dict.fromkeys(judged.method.parts(one.story), 0.0) | given) or 0.0


def unusable(check: Check, judged: JudgedRun) -> Check | None:
    """The check left undecided, if this run's scores cannot decide anything."""
    name = judged.folder.name
    if carries_no_signal(judged.judging):
        return check.found("no_signal", f"{NO_SIGNAL} Judge {name} with a stronger model.")
    if not judged.judging:
        return check.found("too_few", f"{name} has not been judged.", mending_command(judged))
    if not judged.scored or len(judged.scored) < ENOUGH_SCORED * len(judged.stories):
        return check.found(
            "too_few",
            f"Only {len(judged.scored)}/{len(judged.stories)} of {name}'s stories are scored "
            f"({gaps_in_words(judged)}), and the gate needs three quarters.",
            mending_command(judged),
        )
    return None


def gaps_in_words(judged: JudgedRun) -> str:
    counts = story_counts(judged)
    gaps = {
        "failed by the writer": counts.writer_failed,
        "failed by the judge": counts.judge_failed,
        "unfinished": counts.unfinished,
    }
    return listed([f"{count} {gap}" for gap, count in gaps.items() if count]) or "it has none"


def mending_command(judged: JudgedRun) -> str | None:
    """What fills a run's gaps, if anything can."""
    unjudged = any(one.story.complete and one.score is None for one in judged.stories)
    command = finishing_command(judged) if judged.judging or not unjudged else None
    if not command and unjudged:
        command = f"longform judge {run_argument(judged.folder)}"
    failed = any(one.story.failure or one.failures for one in judged.stories)
    return command and command + " --retry-failed" * failed
