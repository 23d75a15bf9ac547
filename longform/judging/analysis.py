"""A verdict's words, apart from its marks."""

import re

from longform.calls.json_in_text import json_values
from longform.judging.method import Verdict

_MARK_OR_HEADING = re.compile(
    r"^.{1,80}[:：][\W_]*(?:\d[\d.]*(?:\s*/\s*\d+)?|N/A)\W*$|^\s*(?:\[.*\]|#.*)$", re.M
)


def analysis_of(verdict: Verdict) -> str:
    """What the judge wrote, without its marks."""
    if verdict.comments:
        return "\n".join(verdict.comments.values())
    objects = (value for _, value in json_values(verdict.text) if isinstance(value, dict))
    text = "\n".join(str(one["analysis"]) for one in objects if "analysis" in one) or verdict.text
    return re.sub(r"\n{3,}", "\n\n", _MARK_OR_HEADING.sub("", text)).strip()
