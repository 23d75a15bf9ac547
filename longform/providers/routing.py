"""From the name that a user types to a provider, its address and its key.

Only the user's flags and environment decide these. Nothing here imports an SDK.
"""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from longform.errors import InputError, MissingKey, flag
from longform.messages import ModelId
from longform.providers.base import Provider

FlagPrefix = Literal["test", "judge"]


@dataclass(frozen=True)
class Vendor:
    url: str
    key_variables: tuple[str, ...]
    url_variables: tuple[str, ...]


VENDORS = {
    "anthropic": Vendor(
        "https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), ("ANTHROPIC_BASE_URL",)
    ),
    "openai": Vendor("https://api.openai.com/v1", ("OPENAI_API_KEY",), ("OPENAI_API_URL", "OPENAI_BASE_URL")),
    "openrouter": Vendor("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), ("OPENROUTER_BASE_URL",)),
}
ROUTING = (
    *(f"{role}_API_{part}" for role in ("TEST", "JUDGE") for part in ("URL", "KEY")),
    *(name for vendor in VENDORS.values() for name in (*vendor.key_variables, *vendor.url_variables)),
)
"""The variables that decide where a call goes, and with which key."""


@dataclass(frozen=True)
class Endpoint:
    provider: str
    """As in `ModelId`: a vendor's name, or `endpoint` for a role's own URL."""
    dialect: str
    """A table of `quirks.toml`: a vendor, or `openai-compatible` or `anthropic-compatible`."""
    base_url: str
    """What precedes `/messages` or `/chat/completions`, without credentials or query."""
    key_variable: str
    key: str = field(default="", repr=False)
    login: str = field(default="", repr=False)
    """`user:password`, if the URL held them."""
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def speaks_anthropic(self) -> bool:
        return self.dialect.startswith("anthropic")

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    def credentials(self) -> dict[str, str]:
        """The headers that identify us."""
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        if self.key and self.speaks_anthropic and self.host != "api.anthropic.com":
            headers["x-api-key"] = self.key  # Many compatible servers know only this older header.
        if self.login:
            headers["authorization"] = f"Basic {self._encoded_login()}"
        return headers

    def key_advice(self) -> str:
        advice = f"{'Check' if self.key else 'Set'} {self.key_variable}"
        return (
            f"{advice}, the only key that this role's endpoint gets"
            if self.provider == "endpoint"
            else advice
        )

    def redact(self, text: str, *others: str) -> str:
        """Hide credentials that a server or a library has echoed."""
        user, _, password = self.login.partition(":")
        secrets = [self.key, self.login, password or user, self._encoded_login(), *others]
        secrets += [value for name, value in self.query if "version" not in name]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not eat letters out of other words.
            edge = "" if len(secret) >= 8 else r"\b"
            text = re.sub(edge + re.escape(secret) + edge, "[hidden]", text)
        return re.sub(r"\bsk-[\w*.-]{6,}", "[hidden]", text)

    def _encoded_login(self) -> str:
        return base64.b64encode(self.login.encode()).decode()


def split_url(url: str, source: str) -> SplitResult:
    """Parse a URL. The error names where it came from and leaves out the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s\x00-\x1f]", url.strip()):
        raise InputError(f"{source} is not a usable URL. Write it like http://localhost:8000/v1.")
    return parts


def vendor_at(url: str) -> str | None:
    """The vendor whose own API this URL points at."""
    host = split_url(url, "The endpoint").hostname
    return next((name for name, vendor in VENDORS.items() if urlsplit(vendor.url).hostname == host), None)


def vendor_endpoint(name: str) -> Endpoint:
    vendor = VENDORS[name]
    key_variable = _first_set(vendor.key_variables)
    if not key_variable:
        raise MissingKey(
            f"{vendor.key_variables[0]} is not set, and the writer or the judge is on {name}. "
            f"Set it, here or in .env, or choose another with {flag('test_model')} or {flag('judge_model')}."
        )
    url_variable = _first_set(vendor.url_variables)
    parts = split_url(os.environ[url_variable] if url_variable else vendor.url, url_variable or name)
    path = _base_path(parts)
    if name == "anthropic" and not path.endswith("/v1") and not _is_messages(parts):
        path += "/v1"  # Anthropic's SDK expects its base URL without the version.
    return _endpoint(name, name, parts, path, key_variable)


def role_endpoint(role: FlagPrefix, url: str, key_variable: str | None = None) -> Endpoint:
    parts = split_url(url, f"--{role}-url")
    vendor = vendor_at(url)
    says_openai = parts.path.rstrip("/").endswith("/chat/completions")
    if _is_messages(parts) or (vendor == "anthropic" and not says_openai):
        dialect = "anthropic" if vendor == "anthropic" else "anthropic-compatible"
    else:
        dialect = vendor if vendor in ("openai", "openrouter") else "openai-compatible"
    path = urlsplit(VENDORS[vendor].url).path if vendor else _base_path(parts)
    return _endpoint("endpoint", dialect, parts, path, key_variable or f"{role.upper()}_API_KEY")


def _endpoint(provider: str, dialect: str, parts: SplitResult, path: str, key_variable: str) -> Endpoint:
    key = os.environ.get(key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{key_variable} holds a character that no key has. Copy the key again.")
    login, _, host = parts.netloc.rpartition("@")
    if login and ":" not in login:
        login += ":"
    base_url = f"{parts.scheme}://{host.lower()}{path}"
    return Endpoint(
        provider, dialect, base_url, key_variable, key, unquote(login), tuple(parse_qsl(parts.query))
    )


def _is_messages(parts: SplitResult) -> bool:
    return parts.path.rstrip("/").endswith("/messages")


def _base_path(parts: SplitResult) -> str:
    path = parts.path.rstrip("/")
    return re.sub(r"/(chat/completions|messages)$", "", path) if path else "/v1"


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def role_url(role: FlagPrefix, given: str | None, *, as_eqbench: bool = False) -> str | None:
    """The role's own endpoint: the option, else the environment.

    As in EQ-Bench, OPENAI_API_URL serves a role that has a key of its own. Unless `as_eqbench` is set,
    it does so only where OPENAI_API_KEY is not there to claim that URL.
    """
    variable = f"{role.upper()}_API_URL"
    sources = {flag(f"{role}_url"): given, variable: os.environ.get(variable)}
    if os.environ.get(f"{role.upper()}_API_KEY") and (as_eqbench or not os.environ.get("OPENAI_API_KEY")):
        sources["OPENAI_API_URL"] = os.environ.get("OPENAI_API_URL")
    for source, value in sources.items():
        if value and value.strip():
            split_url(value, source)
            return value.strip()
    return None


def identify(spec: str, url: str | None) -> ModelId:
    """Which model `spec` names, given the role's endpoint. It needs no key."""
    prefix, colon, name = (part.strip() for part in spec.partition(":"))
    if colon and prefix.lower() in (*VENDORS, "hf"):
        provider = prefix.lower()
    else:
        name = spec.strip()
        provider = "endpoint" if url else _provider_of_bare(name)
    if not name:
        raise InputError(f"{spec!r} names no model. Write it like anthropic:claude-sonnet-4-6.")
    return _identify_checkpoint(name) if provider == "hf" else ModelId(provider=provider, name=name)


def billing_provider(model: ModelId, url: str | None) -> str | None:
    """The vendor that bills for this model's calls, if it is one of the three that we know."""
    if model.provider in VENDORS:
        return model.provider
    return vendor_at(url) if model.provider == "endpoint" and url else None


def connect(
    model: ModelId, role: FlagPrefix, url: str | None, timeout: float, key_variable: str | None = None
) -> Provider:
    """A provider that gives up after `timeout` silent seconds. Its SDK loads at the first call.

    `key_variable` holds the key for `url`, in place of the role's usual one. A named vendor never gets it.
    """
    if model.provider == "hf":
        from longform.providers.hf import HfProvider

        return HfProvider(model.name)
    if model.provider in VENDORS:
        endpoint = vendor_endpoint(model.provider)
    elif model.provider != "endpoint":
        raise InputError(
            f"{model.name} ({model.provider}) cannot be called. Name one with {flag(role + '_model')}."
        )
    elif url:
        endpoint = role_endpoint(role, url, key_variable)
    else:
        raise InputError(
            f"{model.name} needs its server. Give {flag(role + '_url')} or set {role.upper()}_API_URL."
        )

    if endpoint.speaks_anthropic:
        from longform.providers.anthropic_api import AnthropicProvider

        return AnthropicProvider(model, endpoint, timeout)
    from longform.providers.openai_api import ChatProvider, OpenAIProvider

    adapter = ChatProvider if endpoint.dialect == "openrouter" else OpenAIProvider
    return adapter(model, endpoint, timeout)


def _provider_of_bare(name: str) -> str:
    """Go by the name's shape. OPENAI_API_URL serves any model whose own vendor has no key."""
    vendor = "openrouter" if "/" in name else "anthropic" if name.lower().startswith("claude-") else "openai"
    has_key = any(map(os.environ.get, VENDORS[vendor].key_variables))
    return vendor if has_key or not os.environ.get("OPENAI_API_URL", "").strip() else "openai"


def _identify_checkpoint(name: str) -> ModelId:
    from longform.providers.hf_weights import fingerprint

    folder = Path(os.path.expanduser(name))
    if os.path.isdir(folder):
        name = str(folder.resolve())
    return ModelId(provider="hf", name=name, fingerprint=fingerprint(name))
