"""After Agents' Room (arXiv 2410.02603): four planners, then five writers, all sharing one scratchpad.

Departures: the five stages are fitted to the run's chapters. With fewer than five, writers share a chapter;
with more, a writer has several turns. The planners are one role and the writers another, where the source
can give each agent a fine-tuned model.
"""

import tomllib
from pathlib import Path

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


async def write(story: OpenStory) -> None:
    turns = stages(max(5, story.chapters))
    chapter_of = [1 + turn * story.chapters // len(turns) for turn in range(len(turns))]
    layout = "\n".join(f"Chapter {n}: {stage}" for n, stage in zip(chapter_of, turns, strict=True))
    pad = {"task": PROMPTS["task"].format(premise=story.premise, words=story.chapter_words, layout=layout)}

    for agent, job in PROMPTS["planners"].items():
        words = 200 + 50 * story.chapters if agent == "plot" else 300
        prompt = PROMPTS["planner"].format(pad=shown(pad), job=job, words=words)
        pad[agent] = await story.ask(agent, prompt, role="planner", words=words)
    story.set_plan(shown({name: pad[name] for name in ("conflict", "setting", "plot")}), pad["characters"])

    for n in range(1, story.chapters + 1):
        sections = []
        for turn in (turn for turn, chapter in enumerate(chapter_of) if chapter == n):
            stage, words = turns[turn], max(1, story.chapter_words // chapter_of.count(n))
            prompt = PROMPTS["writer"].format(
                pad=shown(pad),
                job=PROMPTS["writers"][stage],
                stage=stage,
                n=n,
                words=words,
                place=PROMPTS["place"]["last" if stage == "resolution" else "middle" if turn else "first"],
            )
            sections.append(await story.ask(f"section-{turn + 1}", prompt, words=words))
            pad[f"story, chapter {n}, {stage}"] = sections[-1]
        story.add_chapter("\n\n".join(sections))


def stages(turns: int) -> list[str]:
    """The stage of each turn. Most of those past five go to the rising action."""
    each = 1 + (turns - 5) // 7
    ending = ["climax"] * each + ["falling action"] * each + ["resolution"]
    return ["exposition"] * each + ["rising action"] * (turns - each - len(ending)) + ending


def shown(pad: dict[str, str]) -> str:
    return "\n\n".join(f"[{name.upper()}]\n{text}" for name, text in pad.items())
