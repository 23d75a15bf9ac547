"""After AgentWrite (THUDM/LongWriter): plan once, then write each part with all the text so far in view.

Departures: a part is a chapter of the run's length, not of one that the planner chooses. Only numbered lines
count as parts, so a preamble is not one. The last chapter is told to end the story.
"""

import re
import tomllib
from pathlib import Path

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

NUMBERED = re.compile(r"(?im)^[#* ]*(?:chapter )?\d+[.):][* ]*(\S.*)$")


async def write(story: OpenStory) -> None:
    task = PROMPTS["task"].format(premise=story.premise, chapters=story.chapters, words=story.chapter_words)
    prompt = PROMPTS["plan"].format(task=task, chapters=story.chapters)
    plan = await story.ask("plan", prompt, role="planner", words=60 * story.chapters)
    story.set_plan(plan)
    lines = NUMBERED.findall(plan)
    if len(lines) != story.chapters:
        story.note("The plan did not have one line a chapter, so the writer had to find its own place in it.")
        lines = [PROMPTS["no_line"]] * story.chapters

    text = ""
    for n, line in enumerate(lines, 1):
        prompt = PROMPTS["chapter"].format(
            task=task,
            plan=plan,
            text=text or PROMPTS["nothing"],
            line=line,
            n=n,
            words=story.chapter_words,
            place=PROMPTS["place"]["last" if n == story.chapters else "middle"],
        )
        chapter = await story.ask(f"chapter-{n}", prompt)
        story.add_chapter(chapter)
        text += f"[Chapter {n}]\n{chapter}\n\n"
