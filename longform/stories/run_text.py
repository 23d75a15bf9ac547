"""One run's summary for the terminal."""

from collections.abc import Iterator, Sequence

from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import (
    MISSING,
    counted,
    criterion_name,
    dollars,
    interval,
    number,
    short_sparkline,
    with_interval,
    with_maybe_billed,
    with_rubric,
)
from longform.judging.method import Verdict
from longform.languages import ENGLISH
from longform.stats.agreement import Agreement
from longform.stats.stretches import stretch_name
from longform.store.disk import safe_name
from longform.stories.change_text import change_interval, is_clear, moves, shape_name
from longform.stories.defect_text import at_chapter, defect_facts
from longform.stories.labels import labels_in_words
from longform.stories.metaphor import TERM
from longform.stories.notes import NO_CONCLUSION
from longform.stories.result import ChapterResult, JudgeSettings, RunResult, TextMeasures
from longform.stories.text_notes import for_terminal
from slop.language import name_of

SHOWN = 6
MOST_BARS = 32
CHAPTER_HEADINGS = ("Chapter", "Score", "95% interval", "Stories", "Words", "Slop", "Repeated", "Defects")
BY_STRETCH = "Scores and words are means for a chapter. The JSON and HTML reports have each chapter’s own."
WITHHELD = "withheld"
WHY_WITHHELD = "Slop is withheld where most of the text is loops or copies."


def run_summary(result: RunResult) -> list[Block]:
    parts: list[Block] = [terminal.heading(title(result)), *filter(None, [answer(result)])]
    if result.against:
        parts.append(terminal.heading(result.against.verdict))
    parts += ["", terminal.facts(run_facts(result))]
    if rows := chapter_rows(result):
        parts += ["", terminal.table(chapter_headings(result), rows), *chapter_key(result)]
    if result.notes:
        parts += ["", *(f"Note: {for_terminal(note)}" for note in result.notes)]
    if result.against:
        said = [*result.against.writing_differences, *result.against.notes]
        said += ["`longform compare` gives the gap as it is now."] * result.against.old
        parts += ["", *said] if said else []
    return parts


def chapter_headings(result: RunResult) -> list[str]:
    return [result.length.unit.title() if one == "Words" else one for one in CHAPTER_HEADINGS]


def title(result: RunResult) -> str:
    judged = f"judged by {with_rubric(result.judge_model, result.rubric)}"
    return f"{_name(result)}, {judged if result.judging else 'not judged yet'}"


def answer(result: RunResult) -> str:
    """How good, and whether it holds up."""
    if result.score is None:
        return "It has no score, since no story has all its verdicts." if result.judging else ""
    if result.no_signal:
        return NO_CONCLUSION
    fall, stories, span = result.degradation, result.stories, _span(result)
    level = f"It scores {result.score:.1f} of 100"
    level += f" on {stories.scored} of its {stories.total} stories" * (stories.scored < stories.total)
    if fall.first_to_last is None:
        return f"{level}."
    if fall.first_to_last_ci is None:
        return f"{level}. One premise cannot show whether it holds up."
    if is_clear(fall.first_to_last_ci):
        steady = "is steady, though it " * (fall.shape == "flat")
        return f"{level}, and {steady}{moves(-fall.first_to_last, span=span)}."
    if fall.shape == "flat":
        return f"{level}, and is steady {span}."
    if fall.shape != "undetermined" or is_clear(fall.slope_ci):
        apart = f"Its best and worst chapters are {number(fall.best_to_worst)} points apart"
        return f"{level}. {apart}: {shape(result)}."
    return f"{level}, and shows no clear change {span}."


def _name(result: RunResult) -> str:
    """The run's name, with its model's if that is not part of it."""
    plain = safe_name(result.test_model)
    if result.run == plain:
        return result.test_model
    return result.run if plain in result.run else f"{result.run} ({result.test_model})"


def run_facts(result: RunResult) -> Iterator[tuple[str, str]]:
    yield "Score", _score(result)
    if result.score_without_metaphor is not None:
        plain = with_interval(result.score_without_metaphor, result.ci_without_metaphor)
        yield "", f"{plain} without {TERM}"
    if result.reference_score is not None:
        yield "EQ-Bench", f"{result.reference_score:.1f} / 100, by its own arithmetic on the same verdicts"
    for judge in result.panel:
        bars = short_sparkline(judge.chapters, MOST_BARS)
        yield "Judge", f"{judge.judge_model}: {with_interval(judge.score, judge.ci)}  {bars}"
    if settings := settings_in_words(result.judge_settings):
        yield "Judged with", settings
    for pair in result.panel_agreement:
        yield "Agreement", f"{' against '.join(pair.between)}: {agreement_in_words(pair)}"
    for failure in result.failures:
        yield "Failed", f"{failure.role}, {failure.kind} × {failure.count}: {failure.example}"
    if result.score is not None:
        bars = short_sparkline([chapter.score for chapter in result.chapters], MOST_BARS)
        yield "Chapters", f"{bars}  {shape(result)}"
        yield from _degradation(result)
    if result.language != ENGLISH:
        found = ", found in the text; the judge was not told" * (not result.writing.language_stated)
        yield "Language", f"{name_of(result.language)}{found}"
    if result.length.mean_words is not None:
        yield from _text(result)
    yield from defect_facts(result)
    cost = result.cost
    if cost.calls:
        written = sum(one.calls for one in cost.by_role)
        roles = [
            ("writing" if len(cost.by_role) > 1 else "writer", cost.writer_usd, written),
            ("judges", cost.judge_usd, cost.calls - written),
        ]
        parts = "".join(
            f"no price for the {role}, " if usd is None else f"{role} {dollars(usd)}, "
            for role, usd, calls in roles
            if calls
        )
        total = f"{dollars(result.cost_usd)} ({parts}{counted(cost.calls, 'call')})"
        yield "Cost", with_maybe_billed(total, cost.maybe_billed_usd)
        for one in cost.by_role if len(cost.by_role) > 1 else ():
            yield "", f"{one.role} ({one.model}): {dollars(one.cost_usd)}, {counted(one.calls, 'call')}"
    if labels := labels_in_words(result.step, result.tags):
        yield "Labels", labels
    yield (
        "Run",
        f"{result.run}, begun {result.created[:10]}"
        + (f", pipeline {result.pipeline}" if result.pipeline not in (None, "longform") else "")
        + (f", judging {result.judging}" if result.judging else ""),
    )


def settings_in_words(settings: JudgeSettings | None) -> str:
    """Empty for verdicts that were given elsewhere."""
    if not settings or not (settings.max_tokens or settings.reasoning_effort):
        return ""
    words = f"{settings.reasoning_effort or 'default'} reasoning effort"
    limits = " or ".join(f"{limit:,}" for limit in settings.max_tokens)
    return f"{words}, up to {limits} tokens a reply" if limits else words


def _score(result: RunResult) -> str:
    stories = result.stories
    gaps = [
        (stories.writer_failed, "failed in writing"),
        (stories.judge_failed, "failed in judging"),
        (stories.unfinished, "unfinished"),
    ]
    count = f"{stories.scored}/{stories.total} stories scored" + "".join(
        f", {n} {why}" for n, why in gaps if n
    )
    if result.score is None:
        return f"none; {count}"
    spread = f"95% interval {interval(result.ci)}" if result.ci else "no interval under two premises"
    return f"{result.score:.1f} / 100 ({spread}); {count}"


def _span(result: RunResult) -> str:
    """Each story is measured to its own last chapter, which has a number only if all end together."""
    alike = len({chapter.stories for chapter in result.chapters}) == 1
    return f"from chapter 1 to {len(result.chapters)}" if alike else "from first chapter to last"


def _degradation(result: RunResult) -> Iterator[tuple[str, str]]:
    fall = result.degradation
    if fall.first_to_last is None:
        return
    if result.no_signal:
        yield "Change", f"{moves(-fall.first_to_last, span=_span(result))}, which means nothing here"
        return
    yield "Change", moves(-fall.first_to_last, change_interval(fall.first_to_last_ci), span=_span(result))
    yield "", f"trend: {moves(fall.slope, fall.slope_ci, '.2f', 'a chapter')}"
    noise = "" if fall.best_to_worst_noise is None else f"; noise alone gives {fall.best_to_worst_noise:.1f}"
    yield "", f"best and worst chapters are {number(fall.best_to_worst)} points apart{noise}"
    theirs = f"not measured, as {fall.eqbench_missing}"
    if fall.eqbench is not None:
        theirs = f"{fall.eqbench:.3f} (0 is best)"
    yield "", f"degradation by EQ-Bench's formula: {theirs}"
    names = criterion_names(result)
    fallen = [change for change in result.criteria_changes if change.significant and change.first_to_last > 0]
    if fallen:
        first, *rest = (f"{names[one.criterion]} by {one.first_to_last:.0f}" for one in fallen[:3])
        yield (
            "Worsens",
            ", ".join([f"{first} points", *rest]) + f", and {len(fallen) - 3} more" * bool(fallen[3:]),
        )
    elif result.criteria_changes and fall.first_to_last_ci:
        yield "Worsens", "no criterion drops by more than noise explains"


def criterion_names(result: RunResult) -> dict[str, str]:
    return {one.criterion: criterion_name(one.criterion, one.flaw) for one in result.criteria}


def _text(result: RunResult) -> Iterator[tuple[str, str]]:
    length, repeats, style = result.length, result.repetition, result.style
    words = f"{length.mean_words:,.0f} {length.unit} a chapter"
    if length.target_words and length.mean_words is not None:
        over = number(length.mean_words / length.target_words - 1, "+.0%")
        words += f", {over} against the {length.target_words:,} asked"
        words += " (OFF TARGET)" if length.off_target else ""
    if length.cut_off_chapters:
        words += f"; {counted(length.cut_off_chapters, 'chapter')} cut off at the token limit"
    yield "Length", words
    if result.slop.score is not None:
        yield "Slop", f"{result.slop.score:.1f} / 100 (lower is better); lists: {result.slop.lists}"
    elif result.slop.unmeasured:
        yield "Slop", f"not measured: {result.slop.unmeasured}"
    elif result.slop.withheld:
        yield "Slop", f"{WITHHELD}: {result.slop.withheld}"
    label = "Over-used" if result.slop.score is None else ""
    for kind, entries in () if repeats.withheld else result.slop_profile:
        if shown := entries[: SHOWN // 2 if kind == "phrases" else SHOWN]:
            between = "; " if kind == "phrases" else ", "  # A phrase may hold a comma.
            yield label, f"{kind}: {between.join(entry.text for entry in shown)}"
            label = ""
    looping = f"{MISSING} loops" if repeats.loops is None else counted(repeats.loops, "loop")
    if repeats.loops and not (result.defects.get("looping") or result.defects.get("copied")):
        looping += ", too short to be a defect"
    yield (
        "Repetition",
        f"{number(repeats.within_story, unit='%')} of the text repeats within a story; {looping}",
    )
    loops = [(loop, story, c) for story in result.story_results for c in story.chapters for loop in c.loops]
    if loops:
        loop, story, chapter = max(loops, key=lambda found: found[0].words)
        yield (
            "",
            f"longest loop: {loop.words:,} words in story {story.story}, chapter {chapter.chapter}: "
            f"“{loop.opening}…”",
        )
    if repeats.across_stories is not None:
        shared = f"{repeats.across_stories:.1f} shared phrases per 1,000 {length.unit}"
        yield "", f"{shared} across {repeats.premises} premises"
    elif repeats.withheld:
        yield "", f"{WITHHELD} across stories"
    manner = [
        f"{number(style.dialogue_share, '.0f', '%')} dialogue",
        f"{number(style.short_paragraph_rate, '.0f', '%')} short paragraphs",
    ]
    if style.lexical_diversity is not None:
        manner.append(f"{style.lexical_diversity:.0f} different {length.unit} in 100")
    yield "Style", ", ".join(manner)


def chapter_rows(result: RunResult) -> list[list[str]]:
    if all(chapter.words is None for chapter in result.chapters):
        return []
    shown: Sequence[ChapterResult] = result.stretches or result.chapters
    lasts = [one.last for one in result.stretches] or [one.chapter for one in result.chapters]
    return [
        [
            stretch_name(chapter.chapter, last),
            number(chapter.score),
            interval(chapter.ci),
            str(chapter.stories),
            number(chapter.words, ",.0f"),
            slop_cell(chapter),
            number(chapter.repetition, unit="%"),
            at_chapter(result, chapter.chapter, last),
        ]
        for chapter, last in zip(shown, lasts, strict=True)
    ]


def chapter_key(result: RunResult) -> list[str]:
    """What the rows of `chapter_rows` need said."""
    return [BY_STRETCH] * bool(result.stretches) + withheld_key(result.stretches or result.chapters)


def slop_cell(measures: TextMeasures) -> str:
    return WITHHELD if measures.slop_withheld else number(measures.slop)


def withheld_key(shown: Sequence[TextMeasures]) -> list[str]:
    return [WHY_WITHHELD] if any(one.slop_withheld for one in shown) else []


def agreement_in_words(found: Agreement) -> str:
    over = f"{found.items:,} {found.level}"
    if found.correlation is None:
        words = f"no rank correlation over {over}: " + (
            "too few" if found.items < 3 else "one gives all the same score"
        )
    else:
        words = f"rank correlation {with_interval(found.correlation, found.ci, '.2f')} over {over}"
        words += "" if found.ci else ", too few for an interval"
    if found.difference is None:
        return words
    return f"{words}; mean difference {with_interval(found.difference, found.difference_ci, '+.1f')}"


def run_cost(result: RunResult) -> str:
    """Where only the writer's or only the judges' price is known, that is a floor."""
    if result.cost_usd is not None:
        return dollars(result.cost_usd)
    known = result.cost.judge_usd or result.cost.writer_usd
    return f"over {dollars(known)}" if known else MISSING


def penalty_sum(verdict: Verdict) -> str:
    """Why a score is below what its marks are worth; empty if it is not."""
    factors = (f" × {f:.{2 if f < 0.99 else 3}f} for {cause}" for cause, f in verdict.penalties.items())
    return number(verdict.before_penalties) + "".join(factors) if verdict.penalties else ""


def shape(result: RunResult) -> str:
    return shape_name(result.degradation, [chapter.score for chapter in result.chapters], result.no_signal)
