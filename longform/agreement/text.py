"""The result of `longform agreement` in words."""

from collections.abc import Iterator, Sequence

from longform.agreement.headline import headline, on_shared
from longform.agreement.result import (
    AgreementResult,
    CorrectedScore,
    Disagreement,
    Figure,
    FittedRubric,
    Link,
    MarksJudge,
    PairDisagreement,
    PairJudge,
    Pairs,
    Readers,
    RunMean,
    StandIn,
)
from longform.display.terminal import Block, facts, heading, table, with_commands
from longform.display.wording import MISSING, counted, listed, number, shortened, with_interval
from longform.stories.addresses import USUAL_HOST, USUAL_PORT
from longform.stories.commands import blanks_in

LONGEST_NOTE = 200
MOST_NOTES = 3
LINKS = "The links work while `{}` is running. If it prints another address, add a link's #/ part to that."


def agreement_text(result: AgreementResult, view_command: str) -> Iterator[Block]:
    """`view_command` starts the app on the runs' folder."""
    if result.fitted_rubric:
        yield from (heading(_fit_answer(result.fitted_rubric)), "")
    yield heading(headline(result))
    yield f"The ratings are from {result.source}. Brackets hold 95% intervals."
    if result.readers.texts:
        yield from _marks(result)
    if result.pairs:
        yield from _pairs(result.pairs, result.not_measured)
    if result.fitted_rubric:
        yield from _fitted(result.fitted_rubric)
    linked = result.disagreements or (result.pairs and any(one.disagreements for one in result.pairs.judges))
    if notes := result.notes + [LINKS.format(view_command)] * bool(linked):
        yield ""
        yield from notes


def _section(title: str) -> Iterator[Block]:
    yield ""
    yield heading(title)


def _shown(one: Figure, form: str = ".2f") -> str:
    return with_interval(one.value, one.ci, form)


def _explained(one: Figure, form: str = ".2f") -> str:
    return f"{_shown(one, form)} ({one.reason})" if one.reason else _shown(one, form)


def _figures(headings: Sequence[str], rows: Sequence[Sequence[str | Figure]], form: str) -> Iterator[Block]:
    """A table, and under it why any figure or interval is missing."""
    yield table(headings, ([c if isinstance(c, str) else _shown(c, form) for c in row] for row in rows))
    gaps: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        for name, cell in zip(headings, row, strict=True):
            if isinstance(cell, Figure) and cell.reason:
                gaps.setdefault((name, cell.reason), []).append(str(row[0]))
    for (name, reason), labels in gaps.items():
        column = headings.index(name)
        every = len(labels) == sum(isinstance(row[column], Figure) for row in rows)
        yield f"{name}: {reason}." if every else f"{name} ({listed(labels)}): {reason}."


def _marks(result: AgreementResult) -> Iterator[Block]:
    why_not = result.not_measured
    yield from _readers(result.readers)
    yield from _section("The judge against the readers")
    if result.judge:
        yield from _judge(result.judge)
        yield ""
        yield _stand_in(result.stand_in, why_not.get("stand_in"))
    else:
        yield f"Not measured: {why_not['judge']}."
    if result.ranking:
        yield from _ranking(result.ranking)
    if result.corrected:
        yield from _corrected(result.corrected)
    elif result.judge:
        yield f"No score is corrected by the ratings: {why_not['corrected']}."
    if result.disagreements:
        yield from _section("The largest disagreements")
        for one in result.disagreements:
            yield from _disagreement(one)


def _readers(readers: Readers) -> Iterator[Block]:
    yield from _section("The readers against each other")
    who = f", by {counted(readers.named, 'reader')}" if readers.named else ""
    yield (
        f"{counted(readers.ratings, 'rating')} of {counted(readers.texts, 'text')}{who}. "
        f"{counted(readers.shared_texts, 'text has', 'texts have')} more than one reader."
    )
    if readers.alpha is None:
        yield f"Not measured: {readers.reason}."
        return
    alpha = _explained(Figure(value=readers.alpha, ci=readers.alpha_ci, reason=readers.reason))
    yield facts(
        [
            ("Krippendorff's alpha", f"{alpha}, where 0 is chance and 1 is full agreement"),
            ("Reliability of one reader (ICC)", with_interval(readers.icc, readers.icc_ci, ".2f")),
            (
                "Reliability of a text's mean (ICC)",
                with_interval(readers.icc_of_mean, readers.icc_of_mean_ci, ".2f"),
            ),
        ]
    )


def _judge(judge: MarksJudge) -> Iterator[Block]:
    yield f"{judge.name}, on {counted(judge.texts, 'text')}. Correlations with the readers' mean rating:"
    rows: list[list[str | Figure]] = [
        [name, one.between, one.overall, one.within, one.error]
        for name, one in (("The judge", judge.score), ("Length alone", judge.length))
    ]
    rows.append(["A constant", MISSING, MISSING, MISSING, judge.constant_error])
    yield from _figures(["", "Between models", "Overall", "Within a model", "Error"], rows, ".2f")
    yield "Error is how far off it is as a guess of a text's mean rating, in points of the readers' scale."
    if beside := judge.beside_reader:
        yield ""
        yield f"Correlations with a text's other readers, on {counted(beside.texts, 'text')}:"
        rows = [
            ["One reader", beside.reader_overall, beside.reader_within],
            ["The judge", beside.judge_overall, beside.judge_within],
        ]
        yield from _figures(["", "Overall", "Within a model"], rows, ".2f")


def _stand_in(test: StandIn | None, why_not: str | None) -> str:
    if not test:
        return f"Whether the judge can take a reader's place was not tested: {why_not}."
    text = (
        f"The judge {'can' if test.passed else 'is not shown to be able to'} take a reader's place. "
        f"In the alternative-annotator test (epsilon {test.epsilon:g}) it is shown to do as well as "
        f"{test.beaten} of {test.raters} readers. It is at least as close as a reader to the other readers "
        f"{test.advantage:.0%} of the time. Always answering {test.constant} does as well as "
        f"{test.constant_beaten} of {test.raters}, and is as close {test.constant_advantage:.0%} of the time."
    )
    if not test.passed and 2 * test.beaten >= test.raters:
        text += " To pass, the judge must clearly beat that."
    return text


def _ranking(ranking: Sequence[RunMean]) -> Iterator[Block]:
    yield from _section("The readers' ranking")
    rows: list[list[str | Figure]] = [
        [one.run, one.rating, number(one.score), f"{one.texts:,}"] for one in ranking
    ]
    yield from _figures(["Run", "Mean rating", "Judge, 0-100", "Texts"], rows, ".2f")


def _corrected(scores: Sequence[CorrectedScore]) -> Iterator[Block]:
    yield from _section("Chapter scores, corrected by the ratings")
    yield "What readers would give all of a run's chapters, on 0-100: a rating of 1 is 0, and 5 is 100."
    rows: list[list[str | Figure]] = [
        [one.run, one.corrected, one.readers, number(one.judge), f"{one.rated:,}/{one.chapters:,}"]
        for one in scores
    ]
    yield from _figures(["Run", "Corrected", "Ratings alone", "Judge alone", "Chapters rated"], rows, ".1f")


def _place(link: Link) -> str:
    return f"{link.run}, story {link.story}" + (f", chapter {link.chapter}" if link.chapter else "")


def _linked(links: Sequence[Link], notes: Sequence[str]) -> Iterator[Block]:
    for note in notes[:MOST_NOTES]:
        yield f"  A reader: {shortened(note, LONGEST_NOTE)}"
    for link in links:
        yield from with_commands(f"`{link.command}   # http://{USUAL_HOST}:{USUAL_PORT}/{link.address}`")


def _disagreement(one: Disagreement) -> Iterator[Block]:
    rated = listed([f"{rating:.3g}" for rating in one.ratings], 6)
    who = "The judge likes" if one.favoured_by == "judge" else "Readers like"
    yield f"{_place(one.text)}. {who} it more: it scored {one.score:.0f} of 100, and was rated {rated}."
    yield from _linked([one.text], one.notes)


def _pairs(pairs: Pairs, why_not: dict[str, str]) -> Iterator[Block]:
    readers = pairs.readers
    yield from _section("Pairs: the readers against each other")
    yield (
        f"{counted(readers.choices, 'choice')} in {counted(readers.pairs, 'pair')}. "
        f"{counted(readers.shared_pairs, 'pair has', 'pairs have')} more than one reader."
    )
    yield facts(
        [
            ("Krippendorff's alpha, nominal", _explained(readers.alpha)),
            ("Choices that another reader matches", _explained(readers.matches, ".0%")),
        ]
    )
    if pairs.ranking:
        yield from _section("Pairs: the readers' ranking")
        rows: list[list[str | Figure]] = [
            [one.run, one.rating, *(f"{count:,}" for count in (one.wins, one.losses, one.ties))]
            for one in pairs.ranking
        ]
        yield from _figures(["Run", "Elo rating", "Won", "Lost", "Tied"], rows, ".0f")
    for judge in pairs.judges:
        yield from _pair_judge(judge)
    if not pairs.judges:
        yield f"The judge is not measured on pairs: {why_not['pairs.judges']}."


def _pair_judge(judge: PairJudge) -> Iterator[Block]:
    yield from _section(f"Pairs: the judge against the readers, by its {judge.through}")
    pairs = counted(judge.pairs, "pair")
    yield f"{judge.name}, on {pairs}. Readers' ties are left out, and a coin would match 50%."
    rows: list[list[str | Figure]] = [
        ["The judge", judge.matches],
        [f"Another reader{on_shared(judge)}", judge.reader_matches],
        ["Always the longer text", judge.length_matches],
        ["Always the better run", judge.constant_matches],
    ]
    yield from _figures(["", "Readers' choices matched"], rows, ".0%")
    yield facts(
        [
            ("Correlation between models", _explained(judge.between)),
            ("Correlation within a pair of models", _explained(judge.within)),
        ]
    )
    yield _stand_in(judge.stand_in, judge.stand_in_reason)
    if judge.disagreements:
        yield from _section("Its largest disagreements")
        for one in judge.disagreements:
            yield from _pair_disagreement(one)


def _pair_disagreement(one: PairDisagreement) -> Iterator[Block]:
    yield (
        f"Readers prefer {_place(one.readers_prefer)}, "
        f"by {counted(one.votes[0], 'vote')} to {one.votes[1]}. "
        f"The judge prefers {one.judge_prefers.run}'s, by {one.margin:.3g} points of 100."
    )
    yield from _linked([one.readers_prefer, one.judge_prefers], one.notes)


def _fit_answer(fit: FittedRubric) -> str:
    answer = "agree better with the readers" if fit.gain.above_zero else "are not shown to help"
    return (
        f"The new weights, fitted to {fit.items:,} {'pairs' if fit.fitted_to == 'pairs' else 'texts'}, "
        f"{answer}. On premises held out of the fit, the correlation goes from "
        f"{number(fit.before, '.2f')} to {number(fit.after, '.2f')}, "
        f"a change of {_explained(fit.gain, '+.2f')}."
    )


def _fitted(fit: FittedRubric) -> Iterator[Block]:
    yield from _section("Fitted weights")
    weights = sorted(fit.weights, key=lambda one: -one.after)
    yield table(
        ["Criterion", "Old weight", "New weight"],
        ([w.criterion, f"{w.before:.2f}", f"{w.after:.2f}"] for w in weights),
    )
    if not fit.gain.above_zero:
        yield "Keep the present rubric until more ratings show a gain: these weights may be noise."
    how = f"To judge by it ({fit.cost})" if fit.cost else "To weigh the stored verdicts by it, at no cost"
    yield f"Wrote {fit.file}. {how}{blanks_in(fit.commands)}:"
    for command in fit.commands:
        yield from with_commands(f"`{command}`")
