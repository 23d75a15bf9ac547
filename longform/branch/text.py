"""Branches for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from longform.branch.cause import Cause
from longform.branch.falls import FEWEST_PREMISES
from longform.branch.result import BranchedChapter, BranchResult, ChapterSummary, Mean, ScoredText
from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, dollars, interval, number, with_interval, with_rubric
from longform.stories.change_text import is_clear
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL

LISTED = 48
"""More rows than this are left to the JSON."""
TOLD = 3
"""So many chapters get a sentence each. More share one."""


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
    yield from _answer(result)
    yield from _causes([one for one in result.causes if one.cause != "unclear"])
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
    yield "Scores out of 100, with 95% intervals:"
    headings = ["Story", "Chapter", "Original", "Candidates", "Their mean", "Defects"]
    yield terminal.table(headings, map(_row, result.branches[:LISTED]), left=(0, 3, 5))
    if rest := result.branches[LISTED:]:
        yield f"… and {len(rest):,} more, which --format json lists."
    yield ""
    rows = (
        [str(c.chapter), str(c.stories), _mean(c.original), _mean(c.candidates), _mean(c.difference, "+.1f")]
        for c in result.chapters
    )
    yield terminal.table(["Chapter", "Stories", "Original", "Candidates", "Difference in points"], rows)
    if result.notes:
        yield ""
        yield from (f"Note: {note}" for note in result.notes)
    yield from _causes([one for one in result.causes if one.cause == "unclear"])


def _answer(result: BranchResult) -> Iterator[str]:
    """How the candidates score beside the originals."""
    compared = [(one, one.difference) for one in result.chapters if one.difference]
    if NO_SIGNAL in result.notes:
        yield NO_CONCLUSION
    elif not compared:
        yield "No conclusion: no candidate has been scored beside its original."
    elif len(compared) <= TOLD:
        yield from (_comparison(*one) for one in compared)
    else:
        gaps = [difference.value for _, difference in compared]
        yield (
            f"Across {len(compared)} chapters, the candidates differ from the originals by "
            f"{interval((min(gaps), max(gaps)), '+.1f')} points, where minus is worse."
        )
    if 0 < (counts := result.candidates).scored < counts.total:
        yield f"Only {counts.scored:,} of the {counts.total:,} candidates have a score."


def _comparison(chapter: ChapterSummary, difference: Mean) -> str:
    size, way = number(abs(difference.value)), "lower" if difference.value < 0 else "higher"
    gap = "the same as" if size == number(0) else f"{size} points {way} than"
    if difference.ci is None or chapter.premises < FEWEST_PREMISES:
        doubt = "too little data to tell that from noise"
    else:
        doubt = f"{'more than' if is_clear(difference.ci) else 'within what'} noise explains"
    return (
        f"At chapter {chapter.chapter} the candidates score {gap} the "
        f"original{'s' * (chapter.stories > 1)}, over {counted(chapter.premises, 'premise')}: {doubt}."
    )


def _causes(causes: Sequence[Cause]) -> Iterator[Block]:
    for cause in causes:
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
