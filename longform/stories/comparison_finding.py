"""A comparison's finding in words, and what could make it mislead."""

from collections.abc import Sequence

from longform.display.wording import counted, listed
from longform.stories.comparison_result import Comparison
from longform.stories.looks import confidence
from longform.stories.more_stories import More
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL, SAME_STORIES, trimmed_note
from longform.stories.result import Writing
from longform.stories.rivals import chapter_count
from longform.stories.scores import Scores


def sample_warnings(whole_a: Scores, whole_b: Scores, a: Scores, b: Scores, paired: bool) -> list[str]:
    found = []
    if a.no_signal or b.no_signal:
        found.append(NO_SIGNAL)
    if not paired:
        found.append(
            "A and B have no scored premise in common, so this comparison is unpaired: a difference may come "
            "from what each was written about."
        )
    elif len(a.scores) < len(whole_a.scores) or len(b.scores) < len(whole_b.scores):
        found.append(
            f"The premises or stories that are scored differ. Only those in common count: {len(a.scores)} of "
            f"A's {len(whole_a.scores)} scored stories and {len(b.scores)} of B's {len(whole_b.scores)}."
        )
    if whole_a.shared_premises(whole_b) and _judged_apart(whole_a, whole_b):
        found.append("Premises that A and B judged against different criteria or references are left out.")
    for label, side in (("A", whole_a), ("B", whole_b)):
        if not side.mostly_scored:
            found.append(
                f"Only {len(side.scores)}/{side.total} of {label}'s stories are scored, and those that fail "
                "are often the worst."
            )
        if side.trimmed_turns:
            found.append(f"{label}: {trimmed_note(side.trimmed_turns)}")
    return found


def span_warnings(a: Writing, b: Writing, far_apart: bool) -> list[str]:
    if a.chapter_range == b.chapter_range and not far_apart:
        return []
    spans = f"A runs to chapter {chapter_count(a)} and B to {chapter_count(b)}"
    return [f"{spans}, so their changes cover different spans{', and are not compared' * far_apart}."]


def _judged_apart(a: Scores, b: Scores) -> bool:
    return len(a.premise_guides & b.premise_guides) < len(set(a.premises) & set(b.premises))


def finding(found: Comparison, differing: Sequence[str], uneven: Sequence[str], more: More) -> str:
    if found.no_signal:
        return NO_CONCLUSION
    parts = [_score_in_words(found, more), *uneven, _fall_in_words(found), *_caveats(found, differing)]
    return " ".join(filter(None, parts))


def _labels(found: Comparison) -> tuple[str, str]:
    a, b = (found.a.judging, found.b.judging) if found.same_run else (found.a.run, found.b.run)
    return f"A ({a})", f"B ({b})"


def _score_in_words(found: Comparison, more: More) -> str:
    change = found.score
    gap = change.difference or 0.0
    high, low = _labels(found) if gap >= 0 else _labels(found)[::-1]
    lead = f"{high} scores {abs(gap):.1f} points higher than {low}"
    if f"{abs(gap):.1f}" == "0.0" and not change.significant:
        lead = f"{high} and {low} score the same"
    if change.ci is None:
        need = "two premises in common" if found.paired else "two premises or manuscripts on each side"
        return f"Inconclusive: {lead}, but telling a difference from noise takes at least {need}."
    near, far = change.ci if gap >= 0 else (-change.ci[1], -change.ci[0])
    if change.significant:
        reach = f"{confidence(found.level)} interval {near:.1f} to {far:.1f}"
        return f"{lead} ({reach}), which is more than noise explains."
    if found.against and near > 0:
        return f"Inconclusive: {lead}, which failed stories or ties in the marks could explain."
    if not far and not near:
        return f"No difference: {lead} on every premise."
    text = f"Inconclusive: {lead}, but could truly be from {abs(near):.1f} lower to {far:.1f} higher."
    if not lead.endswith(low):
        text = f"Inconclusive: {lead}, give or take {max(abs(near), far):.1f}."
    if more.what:
        return f"{text} Roughly {more.what} would settle a difference this size."
    if count := change.more_premises:
        but = f", but {more.why_not}" * bool(more.why_not)
        return f"{text} A difference this size would take roughly {counted(count, 'more premise')}{but}."
    return f"{text} A difference this small would take over 1,000 more premises." if found.paired else text


def _fall_in_words(found: Comparison) -> str:
    change = found.first_to_last
    if change.difference is None or change.ci is None:
        return ""
    if not change.significant:
        return "The change from first chapter to last is not clearly different."
    worse, better = "AB" if change.difference > 0 else "BA"
    size = abs(change.difference)
    return f"From first chapter to last, {worse} holds up {size:.1f} points worse than {better}."


def _caveats(found: Comparison, differing: Sequence[str]) -> list[str]:
    what = listed([term.partition(" (")[0] for term in differing], 8)
    apart = f"A and B differ in {what}, so this does not show which writes better."
    if found.same_run:
        return [SAME_STORIES] * found.paired
    if not found.paired and found.same_terms:
        return ["This is unpaired: they were written to different premises."]
    if not found.paired:
        return [f"This is unpaired, and {apart}"]
    if not found.same_terms:
        return [apart]
    if found.writing_differences:
        return ["They were written differently, so this compares two ways of writing, not just two models."]
    return []
