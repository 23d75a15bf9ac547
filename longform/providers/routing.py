"""From the name that a user types to a provider. Nothing here imports an SDK."""

import os
from pathlib import Path

from longform.errors import InputError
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


def role_url(role: FlagPrefix, flag: str | None) -> str | None:
    """The role's own endpoint: the flag, else the environment."""
    variable = f"{role.upper()}_API_URL"
    for source, value in ((f"--{role}-url", flag), (variable, os.environ.get(variable))):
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
        raise InputError(f"{model.name} ({model.provider}) cannot be called. Name one with --{role}-model.")
    elif url:
        endpoint = role_endpoint(role, url, key_variable)
    else:
        raise InputError(f"{model.name} needs its server. Give --{role}-url or set {role.upper()}_API_URL.")

    if endpoint.speaks_anthropic:
        from longform.providers.anthropic_api import AnthropicProvider

        return AnthropicProvider(model, endpoint, timeout)
    from longform.providers.openai_api import ChatProvider, OpenAIProvider

    adapter = ChatProvider if endpoint.dialect == "openrouter" else OpenAIProvider
    return adapter(model, endpoint, timeout)


def _provider_of_bare(name: str) -> str:
    if "/" in name:
        return "openrouter"
    return "anthropic" if name.lower().startswith("claude-") else "openai"


def _identify_checkpoint(name: str) -> ModelId:
    from longform.providers.hf_weights import fingerprint

    folder = Path(os.path.expanduser(name))
    if os.path.isdir(folder):
        name = str(folder.resolve())
    return ModelId(provider="hf", name=name, fingerprint=fingerprint(name))
