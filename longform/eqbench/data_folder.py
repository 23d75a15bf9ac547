"""EQ-Bench's data folder, as a pipeline and a rubric that send its prompts letter for letter.

Without a criteria_weights.json of its own, a folder gets that of ./data, or else the leaderboard's weights.
"""

import logging
from pathlib import Path

from pydantic import ValidationError

from longform import files
from longform.eqbench.runs_file import PLANNING_STEPS, USUAL_CHAPTERS
from longform.errors import InputError, reason_of
from longform.judging.rubric import Criterion, Rubric, RubricWording, load_rubric
from longform.templates import fill
from longform.writing.pipeline import Pipeline, Turn

log = logging.getLogger(__name__)

DATA_FOLDER = Path("data")
PREMISES = "longform_creative_writing_prompts_minimalist.json"
MAX_TOKENS = 4000
_MIN_CHARS = 500
_EXPONENTS = {"forced poetry or metaphor": 1.7}
"""EQ-Bench has this in its code, not in the folder."""


def is_data_folder(folder: Path) -> bool:
    """Whether it is EQ-Bench's data folder. An incomplete one counts, so that its lack is reported."""
    return (folder / PREMISES).is_file() or (folder / "prompt_chapter_first.txt").is_file()


def data_pipeline(folder: Path, chapters: int | None) -> Pipeline:
    steps = range(1, PLANNING_STEPS + 1)
    last = _text(folder / "prompt_chapter_last.txt")
    return Pipeline(
        name="eqbench",
        chapters=chapters or USUAL_CHAPTERS,
        chapter_words=None,
        planning=tuple(Turn(name=f"step{n}", prompt=_text(folder / f"prompt{n}.txt")) for n in steps),
        first_chapter=_text(folder / "prompt_chapter_first.txt"),
        middle_chapter=_text(folder / "prompt_chapter_intermediate.txt"),
        last_chapter=last,
        only_chapter=fill(last, {"chapter_number": 1}),
        plan_from="step4",
        profiles_from="step5",
        min_chars=_MIN_CHARS,
        trim=True,
    )


def data_rubric(folder: Path, version: str) -> Rubric:
    """The data folder's rubric. `version` names the bundled one whose structure penalty applies."""
    weights = _weights(folder / "criteria_weights.json", version)
    criteria, templates = [], {}
    for scope, suffix, shown in ("chapter", "chapter", "{chapter_text}"), ("story", "final", "{full_story}"):
        names = _lines(_text(folder / f"longform_creative_writing_criteria_{suffix}.txt"))
        flaws = _lines(files.read_text(folder / f"longform_negative_criteria_{suffix}.txt"))
        path = folder / f"longform_creative_writing_judging_prompt_{suffix}.txt"
        templates[scope] = fill(_text(path), {"lower_is_better_criteria": ", ".join(flaws) or "None"})
        if shown not in templates[scope]:
            raise InputError(f"{path} lacks {shown}, so the judge would not see the text. Put it back.")
        criteria += [
            {
                "name": name,
                "scope": scope,
                "direction": "flaw" if name.lower() in map(str.lower, flaws) else "merit",
                "weight": weights.get(name.lower(), 1.0),
                "exponent": _EXPONENTS.get(name.lower(), 1.0),
            }
            for name in names
        ]
    wording = RubricWording(
        fence=False,
        criterion="- {name}",
        flaw="- {name}",
        chapter=templates["chapter"],
        story=templates["story"],
        story_chapter="# Chapter {chapter_number}\n\n{chapter_text}",
        story_separator="\n\n---\n\n",
        answer="{answer}",  # EQ-Bench has no such placeholder, so it stays as written.
    )
    try:
        return Rubric(
            name=version,
            instructions="",
            criteria=tuple(map(Criterion.model_validate, criteria)),
            structure_penalty=load_rubric(version).structure_penalty,
            wording=wording,
        )
    except ValidationError as error:
        cause = reason_of(error.errors()[0])
        raise InputError(f"The criteria or weights in {folder} cannot be used: {cause}.") from None


def _text(path: Path) -> str:
    text = files.read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty. Restore it from EQ-Bench's data folder.")
    return text


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _weights(path: Path, version: str) -> dict[str, float]:
    if not path.exists():  # EQ-Bench reads them from ./data, so its other folders can do without.
        usual = Path("data", path.name)
        source = usual if usual.exists() else "the leaderboard"
        log.warning("There is no %s, so the weights are those of %s.", path, source)
        if not usual.exists():
            return {one.name.lower(): one.weight for one in load_rubric(version).criteria}
        path = usual
    found = files.parse_json(files.tidy_json(files.read_text(path)), path)
    if not isinstance(found, dict) or not all(type(weight) in (int, float) for weight in found.values()):
        raise InputError(f'{path} should map names to numbers, such as {{"pacing": 2}}. Correct it there.')
    return {name.strip().lower(): float(weight) for name, weight in found.items()}
