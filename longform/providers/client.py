"""An SDK's client, set up so that only what the user chose decides where a key goes."""

import os
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from longform.errors import InputError
from longform.providers import wire
from longform.providers.routing import Endpoint

CONNECT_SECONDS = 10.0
_IMPORTING = threading.Lock()


def new_client(sdk_client: Callable[..., Any], endpoint: Endpoint, seconds: float) -> Any:
    credentials = endpoint.credentials()
    unwanted = ["authorization", "x-api-key", *_ambient_headers(endpoint)]

    async def identify(request: httpx2.Request) -> None:
        """Have the last word on credentials: the SDKs add whatever they find in the environment."""
        for name in unwanted:
            request.headers.pop(name, None)
        request.headers.update(credentials)

    timeout = httpx2.Timeout(seconds, connect=min(CONNECT_SECONDS, seconds), pool=None)
    with _IMPORTING, _network_settings():
        http = httpx2.AsyncClient(
            timeout=timeout,
            # Idle connections are let go just before the five seconds after which many servers do.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=4),
            verify=_certificates(),
            follow_redirects=False,  # A redirect could carry the key or the story elsewhere.
            trust_env=urlsplit(endpoint.base_url).hostname not in ("localhost", "127.0.0.1", "::1"),
            event_hooks={"request": [identify], "response": [wire.read_failure]},
        )
        return sdk_client(
            api_key="set-by-identify",
            base_url=endpoint.base_url,
            default_query=dict(endpoint.query),
            max_retries=0,
            timeout=timeout,
            http_client=http,
        )


@contextmanager
def _network_settings() -> Iterator[None]:
    """Name the variables that keep a client from being made. A proxy's URL may hold a password."""
    try:
        yield
    except (ValueError, httpx2.InvalidURL):
        raise InputError(
            "A proxy variable (ALL_PROXY, HTTPS_PROXY, HTTP_PROXY or NO_PROXY) cannot be used. "
            "A proxy's address begins with http://, https://, socks5:// or socks5h://."
        ) from None
    except OSError as error:
        raise InputError(f"The certificates cannot be loaded ({error}). Check SSL_CERT_FILE.") from None


@cache
def _certificates() -> ssl.SSLContext:
    """The certificates, loaded once, since that is most of the cost of a client."""
    return httpx2.create_ssl_context()


def _ambient_headers(endpoint: Endpoint) -> list[str]:
    """Headers that an SDK takes from the environment, and that are meant for its own vendor alone."""
    vendor = "anthropic" if endpoint.speaks_anthropic else "openai"
    if endpoint.provider == vendor:
        return []
    lines = os.environ.get(f"{vendor.upper()}_CUSTOM_HEADERS", "").split("\n")
    names = {line.partition(":")[0].strip().lower() for line in lines if ":" in line}
    return ["openai-organization", "openai-project", *(names - {"content-type", "anthropic-version"})]
