"""Scripted writers whose cause of falling is known, and a noisy judge, for the stand-in server.

    python -m tests.branch.writers --port 8123
    export TEST_API_URL=http://127.0.0.1:8123/v1 JUDGE_API_URL=http://127.0.0.1:8123/v1
    longform run --test-model echo --judge-model judge

A chapter is as bad as its share of stale sentences. A writer sees only the messages that it is sent.
"""

import argparse
import random
import re
import threading
from collections import Counter

from tests.support.server import Server
from tests.support.server_replies import asked_words, prose, verdict

WRITERS = {
    "steady": lambda last, length: 0.0,
    "level": lambda last, length: 0.08,
    "poor": lambda last, length: 0.7,
    "echo": lambda last, length: 0.08 + last,
    "tiring": lambda last, length: 0.08 + 0.5 * length,
    "doomed": lambda last, length: 0.08 + 0.3 * length + 0.65 * last,
}
"""Each one's stale share, from that of the chapter before and from how much of the story is written."""

NOISE = 0.8
"""The standard deviation of the judge's marks, out of 20."""

_STALE = re.compile(r"\b(?:Somehow|Suddenly|Once again|As ever),")
_OPENERS = ["Somehow", "Suddenly", "Once again", "As ever"]
_THINGS = ["a shiver", "the silence", "a strange hope", "the weight of it all", "an old ache", "the truth"]
_VERBS = ["washed over", "hung above", "settled on", "coursed through", "whispered to", "closed around"]
_WHOM = ["Ilse", "Tomas", "the ferryman", "her aunt", "the clerk", "Odile", "the boy"]
_ENDS = ["like a tide", "like a promise", "as never before", "in the dark", "for a moment", "at long last"]
_ASKED = re.compile(r"Write chapter (\d+)(?: of (\d+))?")
_JUDGED = re.compile(r"<(chapter_text|full_story)-(\w+)>\n(.*?)\n</\1-\2>", re.DOTALL)


def stale_share(text):
    return len(_STALE.findall(text)) / max(text.count("."), 1)


def chapter(words, share, dice):
    sentences = prose(words, dice.random()).replace("\n\n", " ").replace('"', "").rstrip(".").split(". ")
    count = min(int(share * len(sentences) + dice.random()), len(sentences))
    for place in dice.sample(range(len(sentences)), count):
        sentences[place] = "{}, {} {} {} {}".format(
            *map(dice.choice, (_OPENERS, _THINGS, _VERBS, _WHOM, _ENDS))
        )
    return "\n\n".join(". ".join(sentences[at : at + 4]) + "." for at in range(0, len(sentences), 4))


class Cast:
    """A server's `reply`. The same request gets a new text each time, as from a model that samples."""

    def __init__(self):
        self.asked = Counter()

    def __call__(self, request):
        if request.model not in WRITERS:
            return self._judge(request)
        name = f"{request.model} {request.text}"
        self.asked[name] += 1
        dice = random.Random(f"{name} {self.asked[name]}")
        if not (asked := _ASKED.search(request.prompt)):
            return prose(asked_words(request), dice.random())
        earlier = int(asked[1]) - 1
        last = stale_share(request.messages[-2]["content"]) if earlier else 0.0
        length = earlier / max(int(asked[2] or asked[1]) - 1, 1)
        return chapter(asked_words(request), WRITERS[request.model](last, length), dice)

    def _judge(self, request):
        if not (texts := _JUDGED.findall(request.prompt)):
            return prose(40, request.text)  # A summary.
        dice = random.Random(f"{request.model} {request.text}")
        mark = 16.5 - 12 * stale_share(texts[-1][2]) + dice.gauss(0, NOISE)

        def score(criterion):
            merit = min(max(round(mark + dice.uniform(-1, 1)), 0), 20)
            return 20 - merit if "Forced" in criterion else merit

        return verdict(request, score, analysis_words=12)


def main():
    parser = argparse.ArgumentParser(description=f"Serve {', '.join(WRITERS)} and a judge until stopped.")
    parser.add_argument("--port", type=int, default=0)
    with Server(parser.parse_args().port, keep_requests=False, reply=Cast()) as server:
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
