"""Small sweep files, and ways to look at what they did."""

import json
from collections import Counter
from pathlib import Path

TINY = 'judge_model = "judge"\npipeline = "direct"\nlimit = 2\nchapters = 2\nchapter_words = 60\n'
"""Each run is two stories of two turns and three verdicts."""
PRICED = 'test_price = "0,1000"\njudge_price = "0,1000"\nmax_tokens = 1000\njudge_max_tokens = 1000\n'
"""No call can cost more than a dollar."""


def sweep_file(text, path="sweep.toml", start=TINY):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(start + text)
    return path


def models(*names):
    return f"[grid]\ntest_model = {json.dumps(names)}\n"


def stored(runs_dir="runs"):
    return [json.loads(path.read_bytes()) for path in Path(runs_dir).glob("*/calls/*/[!.]*.json")]


def spent():
    return sum(attempt["cost_usd"] for attempt in stored())


def asked(requests):
    """How often each question was sent."""
    return Counter((request.model, request.body.get("temperature"), request.text) for request in requests)
