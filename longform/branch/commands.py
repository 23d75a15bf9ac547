"""The commands that would supply what a diagnosis lacks."""

from collections.abc import Iterator, Sequence

from longform.branch.evidence import is_by
from longform.branch.falls import FEWEST_PREMISES
from longform.branch.judges import panel_key
from longform.branch.record import Branching
from longform.branch.source import Source
from longform.errors import shell_flag
from longform.judging.judgings import latest_judgings
from longform.languages import language
from longform.options import DEFAULT_JUDGE, USUAL_CHAPTERS, USUAL_WORDS
from longform.store.records import Judging
from longform.stories.commands import USUAL_SAMPLER, address_flags, command_in, judge_flags, writer_flags

SAMPLES = 2
"""More premises narrow an interval faster than more samples do."""


def branch_commands(
    own: Source, sound: Source | None, tried: Branching | None = None, samples: int = SAMPLES
) -> list[str]:
    """Continue `sound` as `own` is judged. They write as `tried` did, so that its candidates are reused."""
    latest = latest_judgings(own.folder, own.run)
    judged = bool(latest) and all(one.judge.provider != "imported" for one in latest)
    judgings = latest if judged else list(tried.judgings) if tried else latest
    model = tried.writer if tried else own.run.writer
    sampler = tried.sampler if tried else own.run.sampler if own.run.has_turns else USUAL_SAMPLER
    run_id = own.run_id if own.run.writer.provider == "endpoint" else None
    if tried and (tried.run_id or is_by(tried, own, [own, *own.siblings])):
        run_id = tried.run_id
    early = 2 if sound and sound.run.kind == "manuscripts" and own.chapters > 2 else 1
    shared = [*writer_flags(model, run_id, sampler), "--chapter", str(early), "--chapter", str(own.chapters)]

    def command(source: Source | None) -> str:
        name = source.folder.path.resolve().name if source else "SOUND_RUN"
        words = [*shared, "--samples", str(samples), *_limit_flags(tried, source)]
        words += [*_judge_flags(judgings, source), *address_flags("judge", (one.judge for one in judgings))]
        return command_in(own.runs_dir, "branch", name, *words)

    # Without a judge that can be asked again, the model's own stories must be scored by the new one.
    return [command(sound), *([command(own)] if not judged or samples > SAMPLES else [])]


def run_command(source: Source, branching: Branching) -> str:
    """Have a model that continued `source` write stories of its own, in the same way."""
    words = writer_flags(branching.writer, branching.run_id, branching.sampler)
    pipeline = source.run.pipeline or {}
    words += [shell_flag("language"), source.run.language] if source.run.language else []
    usual_words = language(source.run.language).equivalent(USUAL_WORDS)
    for name, usual in ("chapters", USUAL_CHAPTERS), ("chapter_words", usual_words):
        words += [shell_flag(name), str(pipeline[name])] if pipeline.get(name) not in (None, usual) else []
    words += ["--pipeline", "direct"] if pipeline.get("name") == "direct" else []
    words += _limit_flags(branching, None)
    words += _judge_flags(branching.judgings, None)
    words += address_flags("judge", (one.judge for one in branching.judgings))
    return command_in(source.runs_dir, "run", *words)


def _limit_flags(tried: Branching | None, source: Source | None) -> list[str]:
    """The limit that was given, raised if it allows too few premises."""
    if not (tried and tried.limit):
        return []
    limit = tried.limit if tried.limit >= FEWEST_PREMISES else 2 * FEWEST_PREMISES
    return [] if source and limit >= len(source.run.premises) else ["--limit", str(limit)]


def _judge_flags(judgings: Sequence[Judging], source: Source | None) -> Iterator[str]:
    """Nothing, if these are the judges that `source` has by default."""
    if not judgings or judgings[0].judge.provider == "imported":
        rubric = judgings[0].rubric_name if judgings else "longform"
        yield from ("--judge-model", DEFAULT_JUDGE, "--rubric", rubric)
        return
    first, usual = judgings[0], latest_judgings(source.folder, source.run) if source else []
    same = panel_key(usual) == panel_key(judgings)
    if not (same and usual[0].window == first.window and usual[0].guides == first.guides):
        yield from judge_flags(judgings, source.folder if source else None)
