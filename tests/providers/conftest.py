import asyncio
import os

import pytest

from longform.messages import Message, Request, Sampler
from longform.providers.base import ProviderError
from longform.providers.routing import connect, identify
from tests.support.server import Server


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in os.environ:
        if name.startswith(("OPENAI_", "ANTHROPIC_", "OPENROUTER_", "TEST_API_", "JUDGE_API_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with Server() as server:
        yield server


class Client:
    """A provider, called from plain test functions."""

    def __init__(self, provider, run):
        self.provider = provider
        self.run = run
        self.starts = 0
        self.adaptations = 0

    @staticmethod
    def request(*texts, sampler=None, **how):
        texts = texts or ("Write.",)
        messages = (Message(role=("user", "assistant")[n % 2], content=text) for n, text in enumerate(texts))
        return Request(tuple(messages), sampler or Sampler(), **how)

    def once(self, *texts, **how):
        return self.run(self.provider.complete(self.request(*texts, **how), self._started))

    def ask(self, *texts, **how):
        """Ask again after each change of a setting."""
        while self.adaptations < 12:
            try:
                return self.once(*texts, **how)
            except ProviderError as error:
                if error.fault != "setting":
                    raise
                self.adaptations += 1
        raise AssertionError("the settings never settled")

    def error(self, *texts, **how):
        with pytest.raises(ProviderError) as caught:
            self.once(*texts, **how)
        return caught.value

    def _started(self):
        self.starts += 1


@pytest.fixture
def client_for(server, monkeypatch):
    """Connects to the stand-in: as a role's endpoint at `path`, or as the vendor that `spec` names."""
    clients = []

    def client_for(spec="writer", path="", timeout=10, url=None):
        vendor = spec.partition(":")[0].upper()
        if vendor in ("OPENAI", "ANTHROPIC", "OPENROUTER"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", server.url)
            monkeypatch.setenv(f"{vendor}_API_KEY", f"{vendor.lower()}-secret")
        url = (url or server.url) + path
        clients.append(Client(connect(identify(spec, url), "test", url, timeout), runner.run))
        return clients[-1]

    with asyncio.Runner() as runner:
        yield client_for
        for client in clients:
            runner.run(client.provider.close())


@pytest.fixture(params=["/v1/chat/completions", "/v1/messages"], ids=["openai", "anthropic"])
def path(request):
    return request.param


@pytest.fixture
def client(client_for, path):
    return client_for(path=path)
