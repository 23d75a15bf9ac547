"""Replies of the median sizes in the sixteen runs published with EQ-Bench Longform."""

import zlib

from tests.support.server import is_judging, prose, verdict

PLANNING_CHARACTERS = (4996, 4992, 6140, 6101, 6981)
CHAPTER_CHARACTERS = 5772
VERDICT_CHARACTERS = 3062
STORY_VERDICT_CHARACTERS = 3415


def median_reply(request):
    seed = zlib.crc32(request.text.encode())
    if is_judging(request):
        marks = verdict(request, analysis_words=1)
        size = VERDICT_CHARACTERS if "Plan Adherence:" in request.prompt else STORY_VERDICT_CHARACTERS
        return f"{_text(size - len(marks) - 2, seed)}\n\n{marks}"
    turn = len(request.messages) // 2
    return _text(PLANNING_CHARACTERS[turn] if turn < 5 else CHAPTER_CHARACTERS, seed)


def _text(characters, seed):
    return prose(characters // 4, seed)[: characters - 1] + "."
