import base64
import subprocess
import sys

import pytest

from longform.errors import InputError
from longform.messages import ModelId, Request, Sampler
from longform.providers.base import BatchProvider
from longform.providers.routing import billing_provider, connect, identify, role_url
from tests.support.server import Error

LOCAL = "http://127.0.0.1:8000"


@pytest.mark.parametrize(
    ("spec", "url", "provider", "name"),
    [
        ("anthropic:claude-sonnet-4-6", LOCAL, "anthropic", "claude-sonnet-4-6"),
        (" OpenAI: gpt-5 ", None, "openai", "gpt-5"),
        ("openrouter:a/b:free", None, "openrouter", "a/b:free"),
        ("qwen3:8b", LOCAL, "endpoint", "qwen3:8b"),
        ("a/b:free", LOCAL, "endpoint", "a/b:free"),
        ("claude-opus-5", LOCAL, "endpoint", "claude-opus-5"),
        ("a/b:free", None, "openrouter", "a/b:free"),
        ("claude-opus-5", None, "anthropic", "claude-opus-5"),
        ("ft:gpt-4o:me", None, "openai", "ft:gpt-4o:me"),
    ],
)
def test_a_name_picks_its_provider(spec, url, provider, name):
    assert identify(spec, url) == ModelId(provider=provider, name=name)


@pytest.mark.parametrize("spec", ["", " ", "openai:", "hf:"])
def test_an_empty_name_is_refused(spec):
    with pytest.raises(InputError, match="names no model"):
        identify(spec, None)


def test_the_flag_beats_the_environment(monkeypatch):
    monkeypatch.setenv("JUDGE_API_URL", f" {LOCAL} ")
    assert role_url("judge", None) == LOCAL
    assert role_url("judge", LOCAL + "/v1") == LOCAL + "/v1"
    assert role_url("test", None) is None


@pytest.mark.parametrize(
    "url", ["me:hunter2@localhost", "http://me:hunter2@", "http://me:hunter2@localhost:x"]
)
def test_a_bad_url_is_refused_without_showing_it(url):
    with pytest.raises(InputError, match="--test-url") as caught:
        role_url("test", url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("given", "reached"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions?api-version=1", "/v1/chat/completions?api-version=1"),
        ("/v1/messages/", "/v1/messages"),
    ],
)
def test_base_and_full_urls(server, client_for, given, reached):
    client_for(path=given).once()
    assert server.requests[0].path == reached


@pytest.mark.parametrize("vendor", ["anthropic", "openai", "openrouter"])
def test_a_vendor_needs_and_gets_its_own_key(server, client_for, monkeypatch, vendor):
    monkeypatch.setenv("TEST_API_KEY", "role-secret")
    with pytest.raises(InputError, match=f"{vendor.upper()}_API_KEY"):
        connect(identify(f"{vendor}:m", None), "test", None, 1)
    client = client_for(f"{vendor}:m")
    client.once()
    assert server.requests[0].headers["authorization"] == f"Bearer {vendor}-secret"
    assert isinstance(client.provider, BatchProvider) == (vendor != "openrouter")


def test_openai_api_url_redirects_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_API_URL", LOCAL + "/proxy/chat/completions")
    assert connect(identify("gpt-5", None), "test", None, 1).address == LOCAL + "/proxy"


@pytest.mark.parametrize("key", [None, "mine"])
def test_nothing_else_in_the_environment_reaches_a_role(server, client_for, monkeypatch, path, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "AUTH_TOKEN"):
        for vendor in ("OPENAI", "ANTHROPIC", "OPENROUTER", "JUDGE"):
            monkeypatch.setenv(f"{vendor}_{name}", "private")
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Team: private\nauthorization: Bearer private")
    if key:
        monkeypatch.setenv("TEST_API_KEY", key)
    client = client_for(path=path)
    client.once()
    client.run(client.provider.submit_batch({"a": client.request()}, "tag"))
    for headers in (server.requests[0].headers, server.batches.submitted[0].headers):
        assert "private" not in str(headers)
        assert headers.get("authorization") == (key and "Bearer mine")


def test_openai_settings_do_not_reach_openrouter(server, client_for, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    client_for("openrouter:a/b").once()
    client_for("openai:m").once()
    assert ["private" in str(request.headers) for request in server.requests] == [False, True]


def test_an_echoed_key_is_hidden_and_its_variable_named(server, client_for, monkeypatch, path):
    monkeypatch.setenv("TEST_API_KEY", "wrong-key-123")
    server.key = "right"
    error = client_for(path=path).error()
    assert error.fault == "fatal"
    assert "TEST_API_KEY" in str(error)
    assert "wrong-key-123" not in str(error)
    assert error.__cause__ is None
    assert error.__suppress_context__


def test_credentials_in_a_url_are_used_and_hidden(server, client_for):
    server.fault = lambda request: Error(401, f"{request.headers['authorization']} hunter2 {request.path}")
    client = client_for(url=server.url.replace("//", "//me:hunter2@"), path="/v1?key=opensesame")
    login = base64.b64encode(b"me:hunter2").decode()
    shown = str(client.error()) + client.provider.address
    assert server.requests[0].headers["authorization"] == f"Basic {login}"
    assert not any(secret in shown for secret in ("hunter2", login, "opensesame"))


def test_a_redirect_is_not_followed(server, client):
    server.fault = lambda request: Error(307, headers={"Location": server.url + request.path})
    assert client.error().fault == "fatal"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("url", "vendor", "dropped"),
    [
        ("https://api.openai.com/v1/chat/completions", "openai", ("min_p",)),
        ("https://openrouter.ai/api/v1/chat/completions", "openrouter", ()),
        ("https://api.anthropic.com", "anthropic", ("min_p",)),
        ("https://api.openai.com.example/v1", None, ()),
    ],
)
def test_a_role_endpoint_on_a_vendor_gets_its_dialect(url, vendor, dropped):
    model = identify("m", url)
    assert billing_provider(model, url) == vendor
    assert connect(model, "test", url, 1).settings_for(Request((), Sampler(min_p=0.1)))[1] == dropped


@pytest.mark.slow
def test_connecting_loads_no_sdk():
    code = (
        "import sys; from longform.providers import prices, tokens, routing as r\n"
        f"for url in ({LOCAL!r}, {LOCAL + '/v1/messages'!r}):\n"
        "    r.connect(r.identify('m', url), 'test', url, 1)\n"
        "print({'openai', 'anthropic', 'genai_prices', 'tiktoken'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
