"""Everything that `longform agreement` says, from stored verdicts and ratings. Nothing here calls a model."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from longform.agreement import marks, pairs
from longform.agreement.corrected import corrected_scores
from longform.agreement.figures import FEWEST_TEXTS
from longform.agreement.fitting import check_target, fit_rubric
from longform.agreement.items import Item, MarkedText, Pair, marked_texts, rated_pairs
from longform.agreement.library import Library
from longform.agreement.result import AgreementResult, FittedRubric, Pairs, RatedText, StandIn, Unmeasured
from longform.agreement.sources import ROUND_SCALE, from_file, from_rounds
from longform.agreement.stand_in import stand_in
from longform.agreement.verdicts import judges_margins
from longform.display.wording import counted
from longform.errors import InputError
from longform.store.folder import RunFolder
from longform.stories.judged import load_several

T = TypeVar("T")


def measure(
    folders: Sequence[RunFolder],
    *,
    ratings: Path | None,
    round_name: str | None,
    judging: str | None,
    epsilon: float,
    rubric_file: Path | None,
) -> AgreementResult:
    if ratings and round_name:
        raise InputError("--ratings and --round each say where the ratings are. Give one of them.")
    if not 0 <= epsilon <= 0.5:
        raise InputError("--epsilon must be from 0 to 0.5.")
    if rubric_file:
        check_target(rubric_file)
    runs = {run.folder.name: run for run in load_several(folders, judging)}
    source = from_file(runs, ratings) if ratings else from_rounds(runs, round_name)
    given = source.given
    rated = [one.text for one in given.marks] + [t for one in given.choices for t in (one.text, one.other)]
    library = Library(runs, sorted(rated, key=lambda text: text.run))
    texts = marked_texts(given.marks, library)
    chosen = pairs.better_first(rated_pairs(given.choices, library))
    items: list[Item] = [*texts, *chosen]
    not_measured: dict[str, str] = {}
    notes = [*given.notes, *library.notes, *_notes(texts, items, library)]

    def part(name: str, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except Unmeasured as why:
            not_measured[name] = str(why)
            return None

    def scored() -> marks.Scored:
        return marks.Scored(texts, library)

    def in_pairs() -> Pairs:
        found = _pairs(chosen, library, epsilon, notes)
        if not found.judges:
            not_measured["pairs.judges"] = (
                f"under {FEWEST_TEXTS} rated pairs have scores, or verdicts from `compare --pairwise`"
            )
        return found

    def fitted() -> FittedRubric:
        if not rubric_file:
            raise Unmeasured("it was not asked for with --fit-rubric")
        return fit_rubric(texts, chosen, library, rubric_file)

    scale = ROUND_SCALE if source.drawn else None
    return AgreementResult(
        runs=list(runs),
        source=source.name,
        drawn_at_random=source.drawn,
        readers=marks.readers_of(texts, len({rater for item in texts for rater in item.raters} - {""})),
        judge=part("judge", lambda: marks.judge_of(scored())),
        stand_in=part("stand_in", lambda: _stand_in(scored(), epsilon)),
        ranking=part("ranking", lambda: marks.run_means(texts, library, scale)),
        corrected=part("corrected", lambda: corrected_scores(texts, library, source.drawn)),
        disagreements=part("disagreements", lambda: marks.disagreements(scored())),
        pairs=part("pairs", in_pairs),
        fitted_rubric=part("fitted_rubric", fitted),
        not_measured=not_measured,
        texts=[
            RatedText(
                **vars(one.text),
                ratings=one.values,
                score=library.score(one.text),
                words=library.words(one.text),
            )
            for one in texts
        ],
        notes=notes,
    )


def _stand_in(scored: marks.Scored, epsilon: float) -> StandIn:
    """The scores go onto the readers' scale first, since the test would punish a difference of scale."""
    return stand_in(scored.texts, scored.on_readers_scale(scored.scores), epsilon, labels=False)


def _pairs(chosen: Sequence[Pair], library: Library, epsilon: float, notes: list[str]) -> Pairs:
    if not chosen:
        raise Unmeasured("no pair was rated")
    said = judges_margins(chosen, library)
    notes += [note for one in said for note in one.notes]
    return Pairs(
        readers=pairs.readers_of(chosen),
        ranking=pairs.ranking(chosen),
        judges=[pairs.judge_of(chosen, one, library, epsilon) for one in said if one.count >= FEWEST_TEXTS],
    )


def _notes(texts: Sequence[MarkedText], items: Sequence[Item], library: Library) -> Iterator[str]:
    if any(len(item.raters) > 1 and "" in item.raters for item in items):
        yield "Ratings of one text with no name under `rater` are taken to be different readers'."
    if len({one.text.chapter is None for one in texts}) > 1:
        yield "Ratings of chapters and of whole stories are taken together, as being on one scale."
    if unscored := sum(one.text.run in library.judged and library.score(one.text) is None for one in texts):
        yield f"The judge's figures leave out {counted(unscored, 'rated text')} with no verdict."
