"""The checks of one run against a fixed limit: its score, and its share of chapters with a defect."""

import statistics
from collections import Counter

from longform.defects.kinds import NAMES
from longform.display.wording import counted, interval, listed
from longform.gate.missing import AT_WORST, gaps_in_words, least_score, mending_command, unusable
from longform.gate.result import Check
from longform.stats.bootstrap import ALPHA, ROUNDING, has_no_width, mean_interval
from longform.stories.defect_counts import MILD, run_defects
from longform.stories.judged import ENOUGH_SCORED, JudgedRun
from longform.stories.more_stories import more_stories
from longform.stories.scores import scores_of

A_SAMPLE = 12
"""The premises to ask for, where there are too few to show how many are needed."""


def check_score(judged: JudgedRun, least: float) -> Check:
    """The limit is on the score that `report` prints, and not on its interval."""
    check = Check(check="min_score", limit=least)
    if undecided := unusable(check, judged):
        return undecided
    scores = scores_of(judged)
    score, ci = statistics.fmean(scores.scores), mean_interval(scores.scores, scores.premises)
    ci = None if has_no_width(ci) else ci
    worst = statistics.fmean(
        least_score(judged, one) if one.score is None else one.score for one in judged.stories
    )
    premises = len(set(scores.premises))
    check = check.model_copy(
        update={"value": score, "ci": ci, "level": ci and ALPHA, "premises": premises, "worst_case": worst}
    )
    if premises < 2 and judged.run.kind == "stories":
        commands = more_stories([judged], premises, A_SAMPLE - premises).commands
        return check.found("too_few", "One premise is too few to judge a model by.", *commands)
    said = f"The score is {beside(score, least)}"
    close = ""
    if ci and ci[0] < least < ci[1]:
        close = f" Its interval, {interval(ci)}, spans the limit, so another sample could go the other way."
    if score < least - ROUNDING:
        return check.found("beyond_limit", f"{said}, which is under {least:g}.{close}")
    if worst < least - ROUNDING:
        return check.found(
            "too_few",
            f"{said} on the scored stories, but {beside(worst, least)} {AT_WORST} ({gaps_in_words(judged)}).",
            mending_command(judged),
        )
    return check.found("within_limit", f"{said}, which is at least {least:g}.{close}")


def check_defects(judged: JudgedRun, most: float) -> Check:
    """A chapter that is unwritten, or could not be checked for some kind, may have a defect."""
    chapters = run_defects(judged)
    kinds = [[one.kind for one in chapter.found if one.kind != MILD] for chapter in chapters]
    blind = [
        {kind: why for kind, why in chapter.unchecked.items() if kind != MILD}
        for chapter, found in zip(chapters, kinds, strict=True)
        if not found
    ]
    stories = [one.story for one in judged.stories]
    unwritten = sum(max(1, one.expected_chapters - len(one.chapters)) for one in stories if not one.complete)
    faulty, unchecked, total = sum(map(bool, kinds)), sum(map(bool, blind)), len(chapters) + unwritten
    check = Check(check="max_defects", limit=most)
    if not chapters:
        return check.found("too_few", "No chapter is written.", mending_command(judged))
    share, worst = faulty / len(chapters), (faulty + unchecked + unwritten) / total
    measured = faulty or unchecked < len(chapters)
    check = check.model_copy(update={"value": share if measured else None, "worst_case": worst})

    counts = Counter(kind for found in kinds for kind in found).most_common()
    which = f" ({', '.join(f'{NAMES[kind]} {count}' for kind, count in counts)})" * bool(counts)
    said = f"A defect was found in {faulty} of {counted(len(chapters), 'written chapter')}{which}"
    limit, enough = f"{100 * most:g}%", len(chapters) >= ENOUGH_SCORED * total
    if faulty / (len(chapters) if enough else total) > most + ROUNDING:
        return check.found("beyond_limit", f"{said}, which is over {limit}.")
    if enough and worst <= most + ROUNDING:
        return check.found("within_limit", f"{said}, which is within {limit}.")
    doubts = [f"{counted(unwritten, 'chapter is', 'chapters are')} not written"] * bool(unwritten)
    if unchecked:
        names = listed([name for kind, name in NAMES.items() if any(kind in one for one in blind)])
        whys = "; ".join(dict.fromkeys(why for one in blind for why in one.values()))
        doubts.append(f"{counted(unchecked, 'chapter')} could not be checked for {names} ({whys})")
    return check.found(
        "too_few" if unwritten else "unchecked",
        f"{said}, but {' and '.join(doubts)}. The share could be as high as "
        f"{beside(100 * worst, 100 * most)}%.",
        mending_command(judged) if unwritten else None,
    )


def beside(value: float, limit: float, sign: str = "") -> str:
    """A figure with enough decimals to show on which side of a limit it lies."""
    for places in range(1, 7):
        shown = round(value, places)
        if (shown > limit, shown < limit) == (value > limit + ROUNDING, value < limit - ROUNDING):
            break
    return f"{shown + 0.0:{sign if shown else ''}.{places}f}"
