"""How a run's stories were written, and how that differs between runs. It never bars a comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from longform.display.wording import counted, listed
from longform.hashing import digest
from longform.languages import unit_in
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import FunctionRecord, Run
from longform.stories.result import Cost, Writing
from longform.story import Story
from longform.writing.functions.stored import used_own_app
from longform.writing.run_language import language_of_run
from slop.language import name_of

UNLIKE = 1.25
"""Lengths are alike while the greatest is within this factor of the least."""
MOST_VALUES = 6
_NOT_THE_PIPELINE = ("name", "chapters", "chapter_words", "context_tokens", "roles", "changes", "language")


def writing_of(folder: RunFolder, run: Run, stories: Sequence[Story], cost: Cost) -> Writing:
    finished = [story for story in stories if story.complete]
    counts = [story.expected_chapters for story in finished or stories]
    words = [chapter.length for story in finished for chapter in story.chapters]
    function = FunctionRecord.model_validate(run.pipeline) if run.has_function else None
    # Where any of the writing was done elsewhere, the calls that are stored would understate it.
    calls = None if written_elsewhere(folder, run) else sum(role.calls for role in cost.by_role) or None
    usd = cost.writer_usd if calls else None
    return Writing(
        pipeline=pipeline_of_run(run),
        pipeline_hash=_pipeline_hash(run),
        roles={role: short_name(model) for role, model in function.roles.items()} if function else {},
        chapters=fmean(counts) if counts else None,
        chapter_range=(min(counts), max(counts)) if counts else None,
        mean_words=fmean(words) if words else None,
        target_words=run.target_words,
        language=language_of_run(run, stories),
        language_stated=bool(run.language),
        sampler=None if run.pipeline is None else run.sampler.without_keys.model_dump(exclude_defaults=True),
        context_tokens=function.context_tokens if function else None,
        trimmed_turns=sum(story.trimmed_turns for story in stories),
        stories=len(finished),
        calls=calls,
        cost_usd=usd,
        calls_per_story=calls / len(finished) if calls and finished else None,
        cost_per_story_usd=usd / len(finished) if usd is not None and finished else None,
    )


def written_elsewhere(folder: RunFolder, run: Run) -> bool:
    return used_own_app(folder) if run.has_function else (folder.path / "texts").is_dir()


def pipeline_of_run(run: Run) -> str:
    if run.pipeline is None:
        return "EQ-Bench" if run.details.get("source") == "eqbench" else "imported"
    return str(run.pipeline.get("name", run.kind))


def _pipeline_hash(run: Run) -> str | None:
    if run.pipeline is None:
        return None
    return digest({key: value for key, value in run.pipeline.items() if key not in _NOT_THE_PIPELINE})[:8]


def pipeline_name(writing: Writing, among: Iterable[Writing]) -> str:
    """Its name, with its hash if another pipeline here has the same name."""
    hashes = {other.pipeline_hash for other in among if other.pipeline == writing.pipeline}
    if len(hashes) > 1 and writing.pipeline_hash:
        return f"{writing.pipeline} {writing.pipeline_hash[:6]}"
    return writing.pipeline


def chapter_count(writing: Writing) -> str:
    return "–".join(map(str, dict.fromkeys(writing.chapter_range or ("?",))))


def unlike(lengths: Iterable[float | None]) -> bool:
    known = [length for length in lengths if length]
    return bool(known) and max(known) > UNLIKE * min(known)


def writing_differences(runs: Mapping[str, Writing], *, settings: bool = True) -> list[str]:
    """A sentence for each way in which these runs were set to write differently, the test model apart.

    Without `settings`, the sampler and the window are passed over.
    """
    return [*_in_make(runs), *(_in_settings(runs) if settings else ())]


def setting_differences(runs: Mapping[str, Writing]) -> list[str]:
    """The sentences about what a table of pipelines and lengths does not show."""
    return [*_in_roles(runs), *_in_settings(runs)]


def _in_make(runs: Mapping[str, Writing]) -> Iterator[str]:
    every = list(runs.values())
    if len({one.pipeline_hash or one.pipeline for one in every}) > 1:
        yield from _sentence("The pipelines differ", runs, lambda one: pipeline_name(one, every))
    yield from _in_roles(runs)
    if len({one.language for one in every}) == 1:
        yield from _sentence(f"What the judge was told of {name_of(every[0].language)} differs", runs, _told)
    yield from _sentence("The chapters in a story differ", runs, chapter_count)
    targets = {one.target_words for one in every}
    # Under one target, how far each misses it is a result, and no difference in how they were set to write.
    if len(targets) > 1 or (targets == {None} and unlike(one.mean_words for one in every)):
        yield from _sentence("The length of a chapter differs", runs, _length)


def _in_roles(runs: Mapping[str, Writing]) -> Iterator[str]:
    for role in sorted({role for one in runs.values() for role in one.roles}):
        models = {name: one.roles.get(role, "none of its own") for name, one in _written_here(runs).items()}
        yield from _grouped(f"The {role}'s model differs", models)


def _in_settings(runs: Mapping[str, Writing]) -> Iterator[str]:
    known = _written_here(runs)
    samplers = {name: one.sampler or {} for name, one in known.items()}
    for key in dict.fromkeys(key for sampler in samplers.values() for key in sampler):
        values = {name: str(sampler.get(key, "not set")) for name, sampler in samplers.items()}
        yield from _grouped(f"The sampler's {key} differs", values)
    yield from _sentence("The writer's window differs", known, _window)


def _written_here(runs: Mapping[str, Writing]) -> dict[str, Writing]:
    """The runs whose settings are known."""
    return {name: one for name, one in runs.items() if one.sampler is not None}


def _length(writing: Writing) -> str:
    unit = unit_in(writing.language)
    if writing.target_words:
        return f"{counted(writing.target_words, unit.removesuffix('s'))} asked for"
    return f"{writing.mean_words:,.0f} {unit} with no target" if writing.mean_words else "no target"


def _told(writing: Writing) -> str:
    return "to expect it" if writing.language_stated else "nothing"


def _window(writing: Writing) -> str:
    if writing.context_tokens:
        return counted(writing.context_tokens, "token")
    return "trimmed by --context-tokens" if writing.trimmed_turns else "no limit"


def _sentence(opening: str, runs: Mapping[str, Writing], value: Callable[[Writing], str]) -> Iterator[str]:
    return _grouped(opening, {name: value(one) for name, one in runs.items()})


def _grouped(opening: str, values: Mapping[str, str]) -> Iterator[str]:
    """One sentence, unless every run has the same value."""
    groups = defaultdict(list)
    for name, value in values.items():
        groups[value].append(name)
    if len(groups) > 1:
        shown = [f"{value} ({listed(names)})" for value, names in groups.items()][:MOST_VALUES]
        more = [f"and {len(groups) - MOST_VALUES:,} more"] * (len(groups) > MOST_VALUES)
        yield f"{opening}: {'; '.join([*shown, *more])}."
