"""A few made-up tasks for every benchmark, and a stand-in by whose judge `good` beats `poor` on each."""

import json
import re
import zlib
from pathlib import Path

from longform.bench.mazur import ELEMENTS
from tests.bench.samples import TASKS, write
from tests.methods.stand_in import fenced
from tests.support import every_reply
from tests.support.server_replies import prose

SIX = range(6)


def diary(name, number=4, **checks):
    """A LongGenBench task, whose checks are in its prompt for the stand-in to meet."""
    checks = checks or {"once": {"2": "a wedding"}, "range": {"3": "a trip", "4": "a trip"}}
    return {
        "prompt": f"Keep {name}'s diary for {number} weeks, with {json.dumps(checks)}.\n#*# Week 1:",
        "prefix": "#*# Week 1:",
        "type": "Week",
        "number": number,
        **{f"checks_{kind}": checks.get(kind, {}) for kind in ("once", "range", "periodic")},
    }


def elements(n, **changed):
    return "\n".join(f"{name}: {changed.get(name, f'{name.lower()} {n}')}" for name in ELEMENTS)


def brief(n, **changed):
    return (
        f"Tell a story of {{min_count}} to {{max_count}} words, in <story> tags.\n\n{elements(n, **changed)}"
    )


def _briefs():
    Path("prompts_wc").mkdir(exist_ok=True)
    for n in SIX:
        Path(f"prompts_wc/prompt_wc_{n}.txt").write_text(brief(n, **{"Tone": "None"} if n == 2 else {}))
    return Path("prompts_wc")


def _creative():
    prompt = {"category": "c", "title": "t", "seed_modifiers": ["At sea.", "In rain.", "At dusk."]}
    prompts = {str(n): prompt | {"writing_prompt": f"Write scene {n}. <SEED>"} for n in SIX}
    Path("prompts.json").write_text(json.dumps(prompts))
    return Path("prompts.json")


def _asking(*lengths):
    return [
        {"prompt": f"Write on {n} in {x} words.", "type": "Essay", "length": x} for n in SIX for x in lengths
    ]


RECORDS = TASKS | {
    "hellobench": [
        {"id": f"h{n}", "category": "story_writing", "instruction": f"Write {n}.", "checklists": [*"abcde"]}
        for n in SIX
    ],
    "longbench-write": _asking(150),
    "longwrite-ruler": _asking(100, 300)[:8],
    "longgenbench": [diary(name) for name in "ABCDEF"],
    "constory": [{"id": n, "language": "en", "task_type": "generation", "prompt": f"Tell {n}."} for n in SIX],
}


def task_file(name):
    """Write a benchmark's tasks in the working folder."""
    own = {"mazur": _briefs, "creative-writing": _creative}
    return own[name]() if name in own else write(f"{name}.jsonl", RECORDS[name])


def reply(request):
    return _verdict(request) if "judge" in request.model else _response(request)


def _response(request):
    poor, seed = "poor" in request.model, zlib.crc32((request.model + request.text).encode())
    lead = "Dull, with her blue eyes, and soon her green eyes. " * poor
    if found := re.search(r"diary for (\d+) weeks, with (.*)\.\n", request.prompt):
        items = [item for own in json.loads(found[2]).values() for item in own.values()]
        weeks = range(1, int(found[1]) + 1 - poor)
        return "".join(f"#*# Week {n}: day {seed} had {' and '.join(items[poor:])}. " for n in weeks)
    if "<story>" in request.prompt:
        return f"<story>{lead}{prose(650, seed).replace('.', '. [12]')}</story>"
    if "8,000 to 10,000 words" in request.text:
        return lead + prose(4000 + seed % 100, seed)
    return lead + prose((90 if poor else 140) + seed % 10, seed)


def _verdict(request):
    said = every_reply.reply(request)
    if first := fenced(request, "story_a"):
        lead = ("Dull" in fenced(request, "story_b")) - ("Dull" in first)
        return json.dumps({"signed_margin": 1 + lead * (3 + len(first + fenced(request, "story_b")) % 2)})
    if "Dull" not in (fenced(request, "text") or ""):
        return said
    if said.startswith('{"analysis"'):
        # A flaw's mark is turned round, so the middle of the scale is what is worse on every criterion.
        tops = dict(re.findall(r'"([^"]+)": <\d+ to (\d+)>', request.prompt))
        return json.dumps({name: int(top) * 0.4 for name, top in tops.items()})
    return said.replace(": 7", ": 4")
