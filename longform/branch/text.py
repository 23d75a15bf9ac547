"""Branches for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from longform.branch.result import BranchedChapter, BranchResult, Mean, ScoredText
from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, dollars, number, with_interval, with_rubric

LISTED = 48
"""More rows than this are left to the JSON."""


def branch_summary(result: BranchResult) -> Iterator[Block]:
    yield from _scores(result)
    yield ""
    yield "To read the candidates and their verdicts at no cost, add --show, and --story to pick one."


def branch_pages(results: Sequence[BranchResult]) -> Iterator[Block]:
    """Each branching's scores, and then every text with its verdict."""
    for result in results:
        yield from _scores(result)
        for branch in result.branches:
            for one in branch.original, *branch.candidates:
                yield from _page(branch, one)
        yield ""


def _scores(result: BranchResult) -> Iterator[Block]:
    counts = result.candidates
    settings = ", ".join(f"{name} {value}" for name, value in result.sampler.items())
    writer = f"{result.run_id}_{result.test_model}" if result.run_id else result.test_model
    same = all(branch.same_messages for branch in result.branches)
    messages = "rebuilt from the stored text" if result.rebuilt else "the originals', shortened to fit"
    yield terminal.heading(f"Branches of {result.run} by {writer}")
    yield ""
    yield terminal.facts(
        [
            ("Sampling", settings or "the server's own"),
            ("Messages", "exactly those that the originals were asked with" if same else messages),
            ("Judge", with_rubric(result.judge_model, result.rubric)),
            ("Candidates", f"{counts.written}/{counts.total} written, {counts.scored} scored"),
            ("Cost", f"{dollars(result.cost_usd)}, for all of this run's branches"),
        ]
    )
    yield ""
    headings = ["Story", "Chapter", "Original", "Candidates", "Their mean", "Defects"]
    yield terminal.table(headings, map(_row, result.branches[:LISTED]), left=(0, 3, 5))
    if rest := result.branches[LISTED:]:
        yield f"… and {len(rest):,} more, which --format json lists."
    yield ""
    rows = (
        [str(c.chapter), str(c.stories), _mean(c.original), _mean(c.candidates), _mean(c.difference, "+.1f")]
        for c in result.chapters
    )
    yield terminal.table(["Chapter", "Stories", "Original", "Candidates", "Difference (95% interval)"], rows)
    if result.notes:
        yield ""
        yield from (f"Note: {note}" for note in result.notes)
    for cause in result.causes:
        yield ""
        yield terminal.heading(f"Cause: {cause.cause}")
        yield from terminal.with_commands(cause.summary)
        yield from (f"Note: {note}" for note in cause.notes)


def _mean(mean: Mean | None, form: str = ".1f") -> str:
    return with_interval(mean.value, mean.ci, form) if mean else MISSING


def _row(branch: BranchedChapter) -> list[str]:
    found = Counter(kind for one in branch.candidates for kind in one.defects or ())
    defects = [", ".join(f"{count} {NAMES[kind]}" for kind, count in found.items())]
    if branch.original.defects:
        defects.append(f"original: {', '.join(NAMES[kind] for kind in branch.original.defects)}")
    return [
        branch.story,
        str(branch.chapter),
        number(branch.original.score),
        " ".join(number(one.score) for one in branch.candidates),
        _mean(branch.mean),
        "; ".join(filter(None, defects)),
    ]


def _page(branch: BranchedChapter, one: ScoredText) -> Iterator[Block]:
    which = f"candidate {one.sample}" if one.sample else "the original"
    facts = [one.failure or f"score {number(one.score)}"]
    facts += [counted(one.words, "word")] if one.words is not None else []
    facts += [NAMES[kind] for kind in one.defects or ()]
    yield ""
    yield terminal.heading(f"Story {branch.story}, chapter {branch.chapter}, {which}: {', '.join(facts)}")
    if one.text:
        yield from ("", one.text)
    if one.verdict:
        yield from ("", terminal.heading("The judge"), one.verdict)
