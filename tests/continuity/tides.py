"""Two stories with one contradiction and one drifting name each, and a judge who finds it."""

import json
from pathlib import Path

FILLER = " ".join(["The tide came in and went out again as before."] * 49)
STORY = [
    f"Old Greythorne had grey eyes, and then Greythorne slept soundly. {FILLER}",
    f"Now Greythorpe shut his brown eyes, and then Greythorpe slept. {FILLER}",
]
"""1,000 words."""
JUDGE = ("--judge-model", "judge", "--judge-price", "3,15")
EYES = {
    "subtype": "appearance_mismatches",
    "quote": "shut his brown eyes",
    "chapter": 1,
    "conflicts_with": "had grey eyes",
    "explanation": "<b>Grey</b>, then\x1b[31m brown.",
}


def sent(request):
    content = request.body["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def honest(request):
    found = [EYES, EYES | {"quote": "shut his green eyes"}] if "errors of factual" in sent(request) else []
    return json.dumps({"findings": found})


def import_tides(lf):
    stories = [{"premise": premise, "chapters": STORY} for premise in ("Sea", "Shore")]
    Path("tides.jsonl").write_text("\n".join(map(json.dumps, stories)))
    lf("import", "tides.jsonl")
