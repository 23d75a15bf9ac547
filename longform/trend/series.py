"""Which runs one line joins: those of one experiment, written alike and judged alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longform.display.wording import distinct_names, listed, with_rubric
from longform.errors import InputError
from longform.languages import ENGLISH
from longform.store.locate import short_name
from longform.stories.judged import JudgedRun
from longform.stories.result import Writing
from longform.stories.rivals import pipeline_name, writing_of
from longform.stories.scores import Scores, comparable_groups, judging_differences, scores_of
from longform.stories.spending import spending
from longform.trend.steps import step_of, without_step
from slop.language import name_of

NO_TAG = "none"


@dataclass(eq=False)
class Checkpoint:
    judged: JudgedRun
    step: int
    scores: Scores
    writing: Writing
    traits: dict[str, str] = field(default_factory=dict)
    """Equal for the runs of one series. Each value is in words, for the legend."""

    @classmethod
    def of(cls, judged: JudgedRun) -> "Checkpoint":
        folder, run = judged.folder, judged.run
        writing = writing_of(folder, run, [one.story for one in judged.stories], spending(folder).cost)
        return cls(judged, step_of(folder, run) or 0, scores_of(judged), writing)

    @property
    def name(self) -> str:
        return self.judged.folder.name

    @property
    def judged_by(self) -> str | None:
        judging = self.judged.judging
        return with_rubric(short_name(judging.judge), judging.rubric_name) if judging else None


def into_series(runs: Sequence[Checkpoint], by: Sequence[str] = ()) -> dict[str, list[Checkpoint]]:
    """Each series by its name, in order of step. With `by`, only those tags and the judging divide runs."""
    _check_keys(runs, by)
    for one in runs:
        tags = {key: value for key, value in one.judged.run.tags.items() if not by or key in by}
        one.traits = {f"tag {key}": f"{key}={value}" for key, value in sorted(tags.items())}
        if one.scores.language != ENGLISH:
            one.traits["language"] = f"in {name_of(one.scores.language)}"
        one.traits |= {} if by else _settings(one, runs)
    if not by:
        for group in _groups(runs):
            _divide_by_name(group)
    judgings = _judging_labels(runs)
    for group in _groups(runs):
        usual = Counter(judgings[one] for one in group if one in judgings).most_common(1)
        for one in group:  # A run that is not judged is a gap in its experiment's line.
            one.traits["judging"] = judgings.get(one, usual[0][0] if usual else "not judged")
    for key, trait in () if by else (("family", _family), ("stem", _stem), ("model", _model)):
        for group in filter(_twins, _groups(runs)):
            if len({trait(one) for one in group}) < len(group) or len({one.step for one in group}) == 1:
                _mark(group, key, trait)
    groups = _groups(runs)
    for twins in filter(None, map(_twins, groups)):
        raise InputError(
            f"{listed([one.name for one in twins])} are all step {twins[0].step} of one series. Leave some "
            f"out, or tell them apart with {'another --by' if by else '--tag KEY=VALUE'}."
        )
    return _named([sorted(group, key=lambda one: one.step) for group in groups])


def _check_keys(runs: Sequence[Checkpoint], by: Sequence[str]) -> None:
    held = sorted({key for one in runs for key in one.judged.run.tags})
    if unknown := [key for key in by if key not in (*held, NO_TAG)]:
        raise InputError(f"No run here has the tag {unknown[0]}. --by takes: {', '.join([*held, NO_TAG])}.")


def _settings(one: Checkpoint, among: Sequence[Checkpoint]) -> dict[str, str]:
    """How it was set to write. A change of that would pass for an effect of training."""
    writing, pipeline = one.writing, one.judged.run.pipeline or {}
    values = {
        "pipeline": pipeline_name(writing, (other.writing for other in among)),
        "chapters": pipeline.get("chapters"),
        "chapter_words": writing.target_words,
        "context_tokens": writing.context_tokens,
        **{key: value for key, value in (writing.sampler or {}).items() if key != "seed"},
        **{f"role {role}": model for role, model in writing.roles.items() if not without_step(model)},
    }
    return {key: f"{key} {value}" for key, value in values.items() if value is not None}


def _divide_by_name(group: Sequence[Checkpoint]) -> None:
    """Without tags, sft_checkpoint-100 and dpo_checkpoint-200 are two experiments. A base model joins one."""
    if not group[0].judged.run.tags and len(set(filter(None, map(_family, group)))) > 1:
        _mark(group, "family", _family)


def _family(one: Checkpoint) -> str:
    """Its name without its step, and for local weights the folder that training saved them in."""
    writer = one.judged.run.writer
    name = without_step(one.name) or without_step(short_name(writer))
    place = Path(writer.name)
    return (
        f"{place.parent.name}/{name}"
        if name and writer.provider == "hf" and place.is_absolute()
        else name or ""
    )


def _stem(one: Checkpoint) -> str:
    return re.sub(rf"(?<!\d)0*{one.step}(?!\d)", "*", one.name)


def _model(one: Checkpoint) -> str:
    return short_name(one.judged.run.writer)


def _mark(group: Sequence[Checkpoint], key: str, trait: Callable[[Checkpoint], str]) -> None:
    if len(set(map(trait, group))) > 1:
        for one in group:
            one.traits[key] = trait(one)


def _judging_labels(runs: Iterable[Checkpoint]) -> dict[Checkpoint, str]:
    """For each judged run, words that are equal only where the scores can be compared."""
    judged = [one for one in runs if one.judged.judging]
    groups = comparable_groups([one.scores for one in judged], judging_differences)
    names = distinct_names(f"judged by {judged[group[0]].judged_by}" for group in groups)
    return {judged[index]: name for group, name in zip(groups, names, strict=True) for index in group}


def _groups(runs: Iterable[Checkpoint]) -> list[list[Checkpoint]]:
    groups = defaultdict(list)
    for one in runs:
        groups[frozenset(one.traits.items())].append(one)
    return list(groups.values())


def _twins(group: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Runs that have one step."""
    step, count = Counter(one.step for one in group).most_common(1)[0]
    return [one for one in group if one.step == step] if count > 1 else []


def _named(groups: Sequence[list[Checkpoint]]) -> dict[str, list[Checkpoint]]:
    """A series goes by its tags and by whatever else not every series has."""
    shared = set.intersection(*(set(group[0].traits.items()) for group in groups))
    names = []
    for group in groups:
        traits = group[0].traits.items()
        own = [words for key, words in traits if words and (key, words) not in shared]
        tags = [words for key, words in traits if key.startswith("tag ")] if len(groups) == 1 else []
        usual = next(filter(None, map(_family, group)), f"{group[0].name} to {group[-1].name}")
        names.append(", ".join(own or tags) or (usual if len(group) > 1 else group[0].name))
    return dict(sorted(zip(distinct_names(names), groups, strict=True), key=lambda pair: pair[0]))
