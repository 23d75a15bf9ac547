"""A judge for the criteria, checklist and reference methods, and killing a command in mid-flight."""

import asyncio
import json
import re
import zlib
from collections import Counter

from tests.support.shell import stored_calls, wait_until

BANDS = ("1-2", "3-4", "5-6", "7-8", "9-10")


def criterion(name):
    return {"name": name, "criteria_description": f"About {name}."} | {
        band: f"Band {band}." for band in BANDS
    }


def fenced(request, label):
    found = re.search(rf"<({label}-\w+)>\n(.*?)\n</\1>", request.prompt, re.DOTALL)
    return found and found[2]


def is_deriving(request):
    return "judge" in request.model and bool(fenced(request, "premise"))


def judge(score=None):
    """`score` is a number or a function of the request. Each derivation differs, as a real judge's would."""

    def reply(request):
        prompt = request.prompt
        if "judge" not in request.model or ": <score>" in prompt:
            return None
        if is_deriving(request):
            names = [f"Point {request.number}-{n}" for n in range(5)]
            if '"criteria"' in prompt:
                return json.dumps({"criteria": [criterion(name) for name in names]})
            return json.dumps({"checklist": [f"{name}?" for name in names]})
        if a := fenced(request, "text_a"):
            return f"Choice: {'A+' if len(a) > len(fenced(request, 'text_b')) else 'B+'}"
        mark = score(request) if callable(score) else score or 3 + zlib.crc32(prompt.encode()) % 7
        if names := re.findall(r"'([^']+)': <1-10>", prompt):
            return f"It is compared.\n{dict.fromkeys(names, mark)}"
        quotes = [fenced(request, "text")[:30], "a line that nobody wrote"]
        return json.dumps({"evidence": quotes, "reason": "So.", "strengths": "Plain.", "score": str(mark)})

    return reply


def kill_and_resume(lf, api, command, run, after):
    """Kill the command once `after` calls are saved, and repeat it. No saved call may be asked again."""
    hung = []

    async def hang(request):
        if request.number >= after:
            hung.append(request.text)
            await asyncio.Event().wait()

    api.delay = hang
    process = lf.start(*command)
    wait_until(lambda: process.poll() is not None or (hung and len(stored_calls(run)) == after))
    assert process.poll() is None, process.communicate()
    process.kill()
    process.wait()
    api.delay = 0
    result = lf(*command).json
    paid = Counter(request.text for request in api.requests if request.answer)
    assert max(paid.values()) == 1
    assert len(stored_calls(run)) == len(paid) > after
    return result
