import os
import re
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"
# TRL's trainers otherwise report their use to the hub, which reads this when it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["LONGFORM_CACHE_DIR"] = ""  # Never the user's own. `lf` uses a temporary one.
NOWHERE = "http://127.0.0.1:9"
_SETTINGS = re.compile(
    r"(TEST|JUDGE)_API_|OPENAI_|OPENROUTER_|ANTHROPIC_|MAX_RETRIES|RETRY_DELAY|REQUEST_TIMEOUT|LOG_VERB|NUM_CHAP"
)


@pytest.fixture(scope="session")
def shared_data():
    """Published runs, novels and benchmark files that are not ours to commit."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture
def lf(tmp_path, tmp_path_factory, monkeypatch, capsys, request):
    """The `longform` command in an empty folder, with no key and no way to a real provider."""
    from tests.support.shell import Shell

    for name in filter(_SETTINGS.match, list(os.environ)):
        monkeypatch.delenv(name)
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OPENROUTER_BASE_URL"):
        monkeypatch.setenv(name, NOWHERE)
    if not any(request.node.get_closest_marker(mark) for mark in ("hf", "llama")):
        monkeypatch.setenv("https_proxy", NOWHERE)  # So that tiktoken fetches nothing.
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("RETRY_DELAY", "0.001")
    monkeypatch.setenv("LONGFORM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)
    shell, environment = Shell(monkeypatch, capsys), dict(os.environ)
    yield shell
    for name in filter(_SETTINGS.match, os.environ.keys() - environment.keys()):
        del os.environ[name]  # A test's .env file set it.
    for process in shell.started:
        process.kill()
        process.communicate()


@pytest.fixture
def api(lf, monkeypatch):
    """A stand-in server for `lf`: both roles' endpoints, and every named provider."""
    from tests.support.server import Server

    with Server() as server:
        monkeypatch.setenv("TEST_API_URL", f"{server.url}/v1")
        monkeypatch.setenv("JUDGE_API_URL", f"{server.url}/v1/messages")
        for vendor in ("OPENAI", "ANTHROPIC", "OPENROUTER"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", f"{server.url}/v1")
            monkeypatch.setenv(f"{vendor}_API_KEY", f"{vendor.lower()}-secret")
        yield server


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a whole small run."""
    monkeypatch.setattr("longform.stories.plot.plot_curves", lambda *args, **kwargs: None)
