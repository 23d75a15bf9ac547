"""A comparison's finding in plain words."""

from longform.results.comparison_models import Comparison


def verdict(found: Comparison) -> str:
    if found.no_signal:
        return "No verdict: a judge this small carries no signal."
    return " ".join(filter(None, [_score(found), _fall(found), *_caveats(found)]))


def names(found: Comparison) -> tuple[str, str]:
    a, b = (found.a.judging, found.b.judging) if found.same_run else (found.a.run, found.b.run)
    return f"A ({a})", f"B ({b})"


def _score(found: Comparison) -> str:
    change = found.score
    gap = change.difference or 0.0
    high, low = names(found) if gap >= 0 else names(found)[::-1]
    lead = f"{high} scores {abs(gap):.1f} points higher than {low}"
    if f"{abs(gap):.1f}" == "0.0" and not change.significant:
        lead = f"{high} and {low} score the same"
    if change.ci is None:
        need = "two premises in common" if found.paired else "two premises or manuscripts on each side"
        return f"Inconclusive: {lead}, but telling a difference from noise takes at least {need}."
    near, far = change.ci if gap >= 0 else (-change.ci[1], -change.ci[0])
    if change.significant:
        return f"{lead} (95% interval {near:.1f} to {far:.1f}), which is more than noise explains."
    if not far and not near:
        return f"No difference: {lead} on every premise."
    text = f"Inconclusive: {lead}, but could truly be from {abs(near):.1f} lower to {far:.1f} higher."
    if not lead.endswith(low):
        text = f"Inconclusive: {lead}, give or take {max(abs(near), far):.1f}."
    if more := change.more_premises:
        return f"{text} Roughly {more:,} more premise{'s' * (more > 1)} would settle a difference this size."
    return f"{text} A difference this small would take over 1,000 more premises." if found.paired else text


def _fall(found: Comparison) -> str:
    change = found.first_to_last
    if change.difference is None or change.ci is None:
        return ""
    if not change.significant:
        return "The change from first chapter to last is not clearly different."
    worse, better = "AB" if change.difference > 0 else "BA"
    size = abs(change.difference)
    return f"From first chapter to last, {worse} holds up {size:.1f} points worse than {better}."


def _caveats(found: Comparison) -> list[str]:
    if found.same_run:
        return ["The stories are the same, so this is about the judgings, not the writing."] * found.paired
    if not found.paired and found.same_terms:
        return ["This is unpaired: they were written to different premises."]
    if not found.paired:
        return ["This is unpaired and on different terms, so it does not show which writes better."]
    return [] if found.same_terms else ["The terms differ, so this does not show which writes better."]
