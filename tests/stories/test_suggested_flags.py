"""A suggested command gives the judge's window only where it would not be found without."""

import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from longform.judging.method import load_wording
from longform.messages import ModelId
from longform.providers.prices import context_window
from longform.store.folder import RunFolder
from longform.store.records import Judging
from longform.stories.commands import judge_flags, resume_command
from longform.stories.judged import load_judged

SONNET = ModelId(provider="anthropic", name="claude-sonnet-4-6")
HAIKU = ModelId(provider="anthropic", name="claude-haiku-4-5")
OWN = ModelId(provider="endpoint", name="judge")
PUBLISHED = "published"


def judging(judge=SONNET, window=PUBLISHED, rubric="reader"):
    window = context_window(judge, None) if window == PUBLISHED else window
    return Judging(judge=judge, rubric=load_wording(rubric)[1], window=window)


@pytest.mark.parametrize(
    ("wanted", "earlier", "needed"),
    [
        ([{}], [], False),
        ([{}, {"judge": HAIKU}], [], False),
        ([{}], [{}, {"window": None, "rubric": "longform"}, {"judge": HAIKU, "window": 9000}], False),
        ([{"window": 9000}], [], True),
        ([{"judge": OWN, "window": 9000}], [], True),
        ([{}], [{"window": 9000}], True),
        ([{}], [{"window": None}], True),
    ],
)
def test_the_window_is_given_only_if_needed(lf, wanted, earlier, needed):
    judgings = [judging(**one) for one in wanted]
    folder = SimpleNamespace(judgings=lambda: [judging(**one) for one in earlier])
    assert all(one.window for one in judgings)
    assert ("--judge-context-tokens" in judge_flags(judgings, folder)) is needed


@pytest.mark.slow
def test_a_command_without_the_window_continues_its_judging_for_free(lf, api, no_plots):
    short = "--pipeline direct --limit 1 --chapters 2 --chapter-words 40 --rubric reader"
    lf("run", "--test-model", "writer", "--judge-model", f"anthropic:{SONNET.name}", *short.split())
    folder, paid = RunFolder(Path("runs/writer")), len(api.requests)
    (stored,) = folder.judgings()
    command = resume_command(load_judged(folder, None), "--limit", "1")
    assert stored.window and "--judge-context-tokens" not in command
    lf(*shlex.split(command)[1:])
    assert (len(api.requests), [one.name for one in folder.judgings()]) == (paid, [stored.name])
