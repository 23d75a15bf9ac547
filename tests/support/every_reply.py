"""One stand-in reply for every kind of question that the commands ask."""

import json
import re
import zlib
from itertools import pairwise

from tests.methods.stand_in import criterion, fenced
from tests.support.server_replies import asked_words, prose, verdict


def reply(request, most_words=None):
    """A function of the model and messages alone. `most_words` keeps the prose short."""
    prompt, seed = request.prompt, zlib.crc32((request.model + request.text).encode(errors="replace"))
    if ": <score>" in prompt or "scores" in (request.schema or {}).get("properties", ()):
        return verdict(request, analysis_words=1)
    if '{"complaints"' in prompt:
        return json.dumps({"complaints": [{"name": "Lists of chores", "meaning": "Nothing else happens."}]})
    if '{"mentions"' in prompt:
        words = " ".join(fenced(request, "analysis").split()[:6])
        return json.dumps({"mentions": [{"analysis": "1", "complaint": "Lists of chores", "words": words}]})
    if '"findings"' in request.text:
        return json.dumps({"findings": list(_findings(request.text))})
    if blanks := re.findall(r'"([^"]+)": <(-?\d+) to (\d+)>', prompt):
        return json.dumps({"analysis": "So."} | {n: (int(low) + 3 * int(top)) / 4 for n, low, top in blanks})
    if fenced(request, "item"):
        return "yes" if fenced(request, "item") in fenced(request, "block") else "no"
    if first := fenced(request, "text_a"):
        return f"Choice: {'A+' if len(first) > len(fenced(request, 'text_b')) else 'B+'}"
    if names := re.findall(r"'([^']+)': <1-10>", prompt):
        return f"It is compared.\n{dict.fromkeys(names, 7)}"
    if text := fenced(request, "text"):
        return json.dumps({"evidence": [text[:20]], "reason": "So.", "strengths": "Plain.", "score": 7})
    if fenced(request, "premise"):
        names = ["Voice", "Pace", "Place", "Stakes", "Ending"]
        if '"criteria"' in prompt:
            return json.dumps({"criteria": [criterion(name) for name in names]})
        return json.dumps({"checklist": [f"{name}?" for name in names]})
    return prose(min(asked_words(request), most_words or asked_words(request)), seed)


def _findings(text):
    """The one contradiction that it knows: eyes that change colour."""
    if "errors of factual" in text:
        for before, after in pairwise(re.findall(r"her \w+ eyes", text)):
            yield {
                "subtype": "appearance_mismatches",
                "quote": after,
                "chapter": 1,
                "conflicts_with": before,
                "explanation": "Her eyes change colour.",
            }
