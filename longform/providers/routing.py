"""From the name that a user types to a provider. Nothing here imports an SDK."""

import os
from pathlib import Path

from longform.errors import InputError, flag
from longform.messages import ModelId
from longform.providers.base import Provider
from longform.providers.endpoint import (
    VENDORS,
    FlagPrefix,
    role_endpoint,
    split_url,
    vendor_at,
    vendor_endpoint,
)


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
