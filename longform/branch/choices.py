"""What the options leave unsaid or get wrong: which stories, which writer, and how it samples."""

from collections.abc import Sequence

from longform.branch.fork import obstacle
from longform.branch.options import BranchOptions
from longform.branch.source import Source
from longform.calls.config import ModelConfig
from longform.errors import InputError, flag
from longform.messages import ModelId, Sampler
from longform.providers import routing
from longform.providers.families import canonical_name
from longform.store.locate import short_name
from longform.stories.commands import USUAL_SAMPLER
from longform.story import Story


def choose_stories(source: Source, options: BranchOptions) -> list[Story]:
    """Each premise's first story comes before any second, so that a short budget covers more premises."""
    premises = {premise.id for premise in source.run.premises[: options.limit]}
    stories = [story for story in source.stories.values() if story.premise.id in premises]
    if options.story:
        named = {story.id for name in options.story for story in _named(source, name)}
        if not (stories := [story for story in stories if story.id in named]):
            raise InputError(f"{flag('limit')} {options.limit} leaves out every {flag('story')}. Drop one.")
    return sorted(stories, key=lambda story: story.iteration)


def _named(source: Source, name: str) -> list[Story]:
    """A story by its id, or all those to the premise of this id or title."""
    every = source.stories.values()
    found = (
        [story for story in every if story.id.casefold() == name.casefold()]
        or [story for story in every if story.premise.id.casefold() == name.casefold()]
        or [story for story in every if name and story.premise.title.casefold() == name.casefold()]
    )
    if not found:
        raise InputError(f"There is no story {name}. `longform show {source.name}` lists them.")
    return found


def check_chapters(source: Source, stories: Sequence[Story], chapters: Sequence[int]) -> None:
    """Refuse a chapter that no story can be branched at."""
    most = max(story.expected_chapters for story in stories)
    if not chapters:
        raise InputError(f"Say which chapter to write again, such as {flag('chapter', str(most))}.")
    for chapter in chapters:
        asked = flag("chapter", str(chapter))
        if not 1 <= chapter <= most:
            raise InputError(f"{asked} is not in these stories of {source.name}. Give one from 1 to {most}.")
        if all(obstacle(story, chapter) for story in stories):
            raise InputError(
                f"No story can be branched at {asked}. Story {stories[0].id} cannot, since "
                f"{obstacle(stories[0], chapter)}. Give another chapter, or finish the run."
            )


def choose_writer(source: Source, options: BranchOptions) -> ModelConfig:
    """The model that the options name, or else the run's. Its address never comes from the run."""
    url = routing.role_url("test", options.test_url)
    model = routing.identify(options.test_model, url) if options.test_model else _own_model(source, url)
    return ModelConfig("writer", model, url, options.test_price, options.batch == "all", extra=options.extra)


def _own_model(source: Source, url: str | None) -> ModelId:
    model = source.run.writer
    if source.run.kind == "manuscripts":
        raise InputError(f"No model wrote {source.name}. Name one to continue it with {flag('test_model')}.")
    if model.provider == "imported":
        return routing.identify(model.name, url)
    if model.provider == "hf" and routing.identify(f"hf:{model.name}", url).identity != model.identity:
        raise InputError(
            f"The weights of {short_name(model)} are not those that wrote {source.name}. "
            f"Name the ones to use with {flag('test_model')}."
        )
    return model


def choose_sampler(source: Source, writer: ModelId, options: BranchOptions) -> Sampler:
    """The flags, over the run's settings for its own model and over `longform run`'s for any other."""
    run = source.run
    own = run.has_turns and canonical_name(writer) == canonical_name(run.writer)
    given = {
        name: value for name, value in options if name in Sampler.model_fields and value not in (None, {})
    }
    sampler = (run.sampler if own else USUAL_SAMPLER).model_copy(update=given).without_keys
    greedy = "temperature" if sampler.temperature == 0 else "top_k" if sampler.top_k == 1 else None
    if greedy and options.samples > 1:
        setting = flag(greedy, f"{getattr(sampler, greedy):g}")
        whose = "" if greedy in given else f", which {source.name} was written with,"
        raise InputError(
            f"At {setting}{whose} the model always takes its likeliest word, so {options.samples} candidates "
            f"would be one text paid for {options.samples} times. Raise it, or give {flag('samples', '1')}."
        )
    return sampler
