"""Saying so when a text did not fit its judge's window."""

from longform.judging.method import parts
from longform.judging.rubric_method import RubricMethod
from longform.results.judged import JudgedRun

TOO_LONG = ("overflow", "truncated")
"""The kinds of failure that mean a text did not fit."""


def overflow_advice(window: int | None) -> str:
    if window:
        return f"Some text did not fit the judge's window. Give --judge-context-tokens less than {window:,}."
    return (
        "Some text did not fit the judge's window. Give it with --judge-context-tokens N, to judge in parts."
    )


def window_note(judged: JudgedRun) -> str | None:
    notes = [note for view in judged.members or [judged] for note in _notes(view)]
    return " ".join(dict.fromkeys(notes)) or None


def _notes(judged: JudgedRun) -> list[str]:
    judging = judged.judging
    if judging is None or judging.method != "rubric":
        return []
    notes = []
    if judging.window:
        method = RubricMethod(judging, judged.run)
        divided = [
            (part, count)
            for one in judged.stories
            for part in parts(one.story, method.story_weight)
            if (count := len(method.pieces(one.story, part))) > 1
        ]
        stories = sum(part is None for part, _ in divided)
        counts = {"whole story": stories, "chapter": len(divided) - stories}
        what = " and ".join(
            f"{n} {name if n == 1 else name.replace('story', 'storie') + 's'}"
            for name, n in counts.items()
            if n
        )
        if divided:
            notes.append(
                f"Too long for the {judging.window:,}-token window of {judging.judge.name}: {what}. Each is "
                f"judged in consecutive parts (at most {max(count for _, count in divided)}), averaged by "
                "length. Nothing is cut, but the judge cannot see how one part bears on another."
            )
    if any(failure.kind in TOO_LONG for one in judged.stories for failure in one.failures.values()):
        notes.append(overflow_advice(judging.window))
    return notes
