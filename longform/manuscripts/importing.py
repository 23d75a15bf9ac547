"""Storing manuscripts as a run. A run's text never changes: a revised draft becomes a run of its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longform.errors import InputError
from longform.files import read_text
from longform.hashing import digest
from longform.languages import given_code
from longform.manuscripts.document import Manuscript
from longform.manuscripts.drafts import TakeOver, keep_verdicts, on_other_split, unused_calls
from longform.manuscripts.result import ImportedManuscripts, split_story
from longform.manuscripts.sources import read_source, stem
from longform.manuscripts.split import Splitting
from longform.messages import ModelId
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Run
from longform.story import Failure, Premise, story_id


async def import_manuscripts(
    paths: Sequence[Path | str],
    runs_dir: Path,
    *,
    name: str | None = None,
    pattern: str | None = None,
    parts: int | None = None,
    premise: str | None = None,
    field: str = "text",
    chapter_words: int | None = None,
    language: str | None = None,
    also_keep: Sequence[TakeOver] = (),
) -> ImportedManuscripts:
    """One run of all that the paths hold. `premise`, a text or a file, goes to stories that have none."""
    if not paths:
        raise InputError("Name a file or folder to import.")
    how = Splitting.checked(pattern, parts)
    code = given_code(language)
    sources = list(dict.fromkeys(map(Path, paths)))
    manuscripts = [one for path in sources for one in read_source(path, field, how)]
    premises = _premises(manuscripts, _premise_text(premise))
    texts = [_given(one, story_id(p, 1)) for one, p in zip(manuscripts, premises, strict=True)]
    # Of the content alone, so that a file is the same under another name or in another encoding.
    content = digest(
        [(p.text, t.model_dump(exclude={"story"})) for p, t in zip(premises, texts, strict=True)]
    )
    target, notes = (chapter_words, []) if chapter_words else _stated_target(manuscripts)
    if target:  # It can move a score, so the same text with another target is another run.
        content = digest(content, target)
    if code:  # So can this, since the judge is told.
        content = digest(content, code)
    details: dict[str, Any] = {"files": [path.name for path in sources], "content": content}
    details |= {"language": code} if code else {}
    base = name or stem(sources[0]) + (f"-and-{len(sources) - 1}-more" if sources[1:] else "")
    while True:
        folder, drafts = _place_for(content, runs_dir, base, chosen=bool(name))
        async with folder.lock():
            stored = folder.run() if folder.exists() else None
            if stored and stored.details.get("content") != content:
                continue  # Another process took the name meanwhile.
            run = stored or Run(
                created=now(),
                kind="manuscripts",
                writer=ModelId(provider="imported", name=folder.name),
                pipeline=None,
                premises=tuple(premises),
                details=details | ({"chapter_words": target} if target else {}),
            )
            ids = [story_id(one, 1) for one in run.premises]
            for story, text in zip(ids, texts, strict=True):
                if folder.given_text(story) != (text := text.model_copy(update={"story": story})):
                    folder.save_given_text(text)
            kept = unused = 0
            if not stored:
                kept = keep_verdicts(folder, run, drafts, also_keep)
                unused = unused_calls(drafts[-1], folder) if drafts else 0
                notes += on_other_split(drafts[-1], texts) if drafts else []
                folder.save_run(run)  # Last, so that an import that was cut short is no run.
        return ImportedManuscripts(
            run=folder.name,
            new=not stored,
            earlier_draft=drafts[-1].name if drafts else None,
            kept_verdicts=kept,
            unused_calls=unused,
            chapter_words=target,
            notes=notes,
            stories=[split_story(one, story) for one, story in zip(manuscripts, ids, strict=True)],
        )


def _stated_target(manuscripts: Sequence[Manuscript]) -> tuple[int | None, list[str]]:
    """The target length that all the stories state; or none, with the reason if some state one."""
    stated = {one.chapter_words for one in manuscripts}
    if len(stated) <= 1:
        return next(iter(stated), None), []
    return None, [
        "The stories do not all state the same chapter_words, and a run has one target, so it has none. "
        "Give --chapter-words, or import them apart."
    ]


def _place_for(content: str, runs_dir: Path, base: str, chosen: bool) -> tuple[RunFolder, list[RunFolder]]:
    """Find the first of `base`, `base-2` … that is free or has this content, and the earlier drafts."""
    folder, number, drafts = RunFolder(runs_dir / safe_name(base)), 1, []
    while folder.exists() and (stored := folder.run()).details.get("content") != content:
        if stored.kind == "manuscripts":
            drafts.append(folder)
        elif chosen and number == 1:
            raise InputError(f"{folder.path} holds a run of {stored.writer.name}. Give another --name.")
        folder = RunFolder(runs_dir / safe_name(f"{base}-{(number := number + 1)}"))
    return folder, drafts


def _premise_text(premise: str | None) -> str:
    text = (premise or "").strip()
    names_a_file = text.lower().endswith((".txt", ".md")) and " " not in text
    return read_text(Path(text)).strip() if names_a_file or os.path.isfile(text) else text


def _premises(manuscripts: Sequence[Manuscript], usual: str) -> list[Premise]:
    found: dict[str, Premise] = {}
    # An exported story's id ends in its iteration, which would otherwise be added a second time.
    exported = all(one.id.endswith(".1") for one in manuscripts)
    for place, one in enumerate(manuscripts, 1):
        name = (one.id.removesuffix(".1") if exported else one.id) or str(place)
        while name in found:
            name = f"{name}-{place}"
        found[name] = Premise(id=name, text=one.premise or usual, title=one.title)
    return list(found.values())


def _given(manuscript: Manuscript, story: str) -> GivenText:
    """A story that came empty or unfinished stays in the count, as one that its writer failed."""
    expected = max(len(manuscript.chapters), manuscript.expected_chapters, 1)
    unfinished = len(manuscript.chapters) < expected
    return GivenText(
        story=story,
        chapters=tuple(manuscript.chapters),
        expected_chapters=expected,
        plan=manuscript.plan,
        profiles=manuscript.profiles,
        failure=Failure("empty", "The imported story is empty or unfinished.") if unfinished else None,
    )
