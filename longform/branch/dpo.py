"""Branches as preference pairs, in the conversational form that TRL's `DPOTrainer` reads."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from longform.branch.pairs import Completion, SamePrompt, same_prompt_candidates
from longform.calls.served import conflicts
from longform.defects.find import find_defects
from longform.defects.kinds import NAMES
from longform.display.wording import counted
from longform.errors import InputError, flag
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.judged import require_stories
from longform.stories.text_notes import run_argument

log = logging.getLogger(__name__)

MIN_GAP = 5.0


def dpo_lines(folder: RunFolder, min_gap: float | None = None, judging: str | None = None) -> str:
    """One pair for each prompt: its best text that has no defect, and its worst."""
    run, gap = folder.run(), MIN_GAP if min_gap is None else min_gap
    require_stories(folder.name, run)
    if not (every := same_prompt_candidates(folder)):
        raise InputError(
            f"{folder.name} has no scored branches, and a pair needs two texts written to one prompt. "
            f"Write some with `longform branch {run_argument(folder)} --chapter K`."
        )
    groups, rows, left_out = _of_one_judging(every, judging), [], Counter[str]()
    for group in groups:
        if isinstance(chosen := _chosen(group, gap, run.target_words), str):
            left_out[chosen] += 1
        else:
            rows.append(_row(group, chosen, group.completions[-1]))
    found = f"{counted(len(rows), 'pair')} from {counted(len(groups), 'prompt')}, under {_name(groups[0])}."
    found += "".join(f" Left out, {why}: {count:,}." for why, count in left_out.most_common())
    if not rows:
        raise InputError(f"{found} Branch with more {flag('samples')}, or lower {flag('min_gap')}.")
    log.info("%s", found)
    log.info("Raise TRL's max_length: its default of 1,024 tokens would cut these before the chapter ends.")
    return "".join(json.dumps(row) + "\n" for row in rows)


def _name(group: SamePrompt) -> str:
    return f"{group.judge_model}_{group.rubric}"


def _of_one_judging(every: Sequence[SamePrompt], name: str | None) -> list[SamePrompt]:
    """Two judges could order one pair both ways, so the newest that fits is used alone."""
    names = dict.fromkeys(map(_name, every))
    if not (fitting := [one for one in every if name in (None, _name(one), one.judge_model, one.rubric)]):
        raise InputError(f"The branches have no judging {name}. They have: {', '.join(names)}.")
    groups = [one for one in fitting if one.terms == fitting[-1].terms]
    if mixed := conflicts(frozenset(fact for one in groups for fact in one.served)):
        raise InputError(
            f"These verdicts are not one judge's: the server served {mixed[0]}. "
            f"Branch again with another {flag('judge_model')}, which reads the stored candidates."
        )
    if others := [one for one in names if one not in map(_name, groups)]:
        log.info("%s chooses another judging: %s.", flag("judging"), ", ".join(others))
    return groups


def _chosen(group: SamePrompt, gap: float, target_words: int | None) -> Completion | str:
    """The text to prefer, or why there is none."""
    *rest, worst = group.completions
    if not rest:
        return "with one text only"
    if not (better := [one for one in rest if one.score > worst.score and one.score - worst.score >= gap]):
        return f"with scores less than {gap:g} apart" if gap else "with equal scores"
    defects = []
    for one in better:
        so_far = replace(one.story, chapters=one.story.chapters[: group.chapter])
        if not (found := find_defects(so_far, target_words)[-1].found):
            return one
        defects.append(found[0].kind)
    return f"with a defect in every better text ({NAMES[defects[0]]} in the best)"


def _row(group: SamePrompt, chosen: Completion, rejected: Completion) -> dict[str, Any]:
    return {
        "prompt": [{"role": one.role, "content": one.content} for one in group.messages],
        "chosen": [{"role": "assistant", "content": chosen.text}],
        "rejected": [{"role": "assistant", "content": rejected.text}],
        "chosen_score": chosen.score,
        "rejected_score": rejected.score,
        "chosen_model": short_name(chosen.model),
        "rejected_model": short_name(rejected.model),
        "story": group.story,
        "chapter": group.chapter,
        "judge_model": group.judge_model,
        "rubric": group.rubric,
    }
