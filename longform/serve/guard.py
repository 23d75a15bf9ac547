"""Who may ask for what. Every request passes here first."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longform.errors import InputError
from longform.hashing import digest

READERS_PATH = "/rate/"
"""Each route below this checks the reader's token in its own path."""
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Access:
    names: frozenset[str]
    """The host names that requests may be addressed to."""
    public_url: str | None
    token: str | None
    """The owner's. There is none while only this machine can reach the app."""

    @classmethod
    def of(cls, host: str, public_url: str | None = None) -> "Access":
        names = {"localhost", host.lower()}
        if public_url is not None:
            public_url = _origin(public_url)
            names.add(_name_in(urlsplit(public_url).netloc))
        if not is_loopback(host):
            machine = socket.gethostname().lower()
            names |= {machine, f"{machine.partition('.')[0]}.local"}
        private = is_loopback(host) and public_url is None
        return cls(frozenset(names), public_url, None if private else secrets.token_urlsafe(24))

    def answers_to(self, name: str) -> bool:
        """Another site can point its own name at this machine, but it cannot do that with an address."""
        return name in self.names or is_loopback(name) or bool(self.token and _address(name))


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access
        # Browsers share cookies between ports, so two apps on one machine need two names.
        self.cookie = f"longform-{digest(access.token)[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        answer = self._from_elsewhere(request) or self._not_the_owner(request) or self.app
        await answer(scope, receive, with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self.access.answers_to(_name_in(host)):
            return PlainTextResponse("This app does not answer to that name. See --public-url.", 400)
        own = (None, f"http://{host}", f"https://{host}", self.access.public_url)
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        followed_a_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        if origin not in own or (foreign and not followed_a_link):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        return None

    def _not_the_owner(self, request: Request) -> Response | None:
        token = self.access.token
        if token is None or request.scope["path"].startswith(READERS_PATH):
            return None

        def is_token(given: str) -> bool:
            return secrets.compare_digest(given.encode(errors="replace"), token.encode())

        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if request.scope["path"] == "/" and is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            secure = self.access.public_url == f"https://{request.headers['host'].lower()}"
            response.set_cookie(self.cookie, token, secure=secure, httponly=True, samesite="lax")
            return response
        if is_token(request.cookies.get(self.cookie, "")) or is_token(bearer):
            return None
        message = "This needs a token. Open the whole address that `longform view` printed, or your own link."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _name_in(host_and_port: str) -> str:
    try:
        parts = urlsplit(f"//{host_and_port}")
        plain = parts.netloc == host_and_port and parts.username is None and parts.port != 0
    except ValueError:
        return ""
    return parts.hostname or "" if plain else ""


def _origin(url: str) -> str:
    scheme, _, rest = url.lower().rstrip("/").partition("://")
    if scheme not in ("http", "https") or not _name_in(rest):
        raise InputError(f"--public-url must be like https://stories.example.org, with no path, not {url}.")
    return f"{scheme}://{rest}"
