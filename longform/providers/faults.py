"""Reading the many shapes of a server's error, and deciding what kind of fault it is."""

import html
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from longform.providers.base import Fault

# By the causes that `classify` gives.
MESSAGES = {
    "key": "{host} refused access to {name} ({said}). {key}.",
    "region": "{host} does not serve {name} where you are ({said}).",
    "quota": "The account for {name} is out of credit or quota ({said}). Top it up and run again.",
    "model": "{host} does not know the model {name} ({said}). Check the name and the URL.",
    "address": "{host} serves no chat API at this URL ({said}). Check the URL.",
    "window": "The conversation does not fit the context window of {name} ({said}). "
    "Enlarge the server's window, or send less.",
    "queue": "The account's batch queue for {name} is full ({said}).",
    "size": "The request exceeds the account's rate limit for {name} ({said}). Ask for fewer tokens.",
    "moderation": "The content filter of {name} rejected the request ({said}).",
    "request": "{name} rejected the request ({said}).",
    "busy": "{name} is rate-limited or overloaded ({said}).",
    "server": "The server of {name} failed ({said}).",
}
MESSAGES["crowded"] = MESSAGES["window"]
OPTION_FOR = {"window": "context_tokens", "crowded": "context_tokens", "size": "max_tokens"}
# An error inside a 200, a stream or a batch has no status of its own, but its type implies one.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "badrequesterror": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "slow_down": 429,
    "overloaded_error": 529,
}
_OVERFLOW = re.compile(
    r"prompt is too long|maximum context length|context_length_exceeded|exceed_context_size"
    r"|exceeds? (the )?(\w+'s |available |maximum |max )*(context|model length)|context (length|size|window) "
    r"(is only|has been exceeded|exceeded)|longer than the (maximum model|model's context) length"
    r"|input (is )?too long|`inputs` tokens \+|input token count .* exceeds|context length of only"
    r"|is too long and exceeds limit|maximum prompt length|reduce the length of the messages"
    r"|cannot truncate prompt with n_keep|longer than the context length"
)
# llama.cpp's slots share one cache, and when it fills, every call in flight fails.
_CROWDED = re.compile(r"context size has been exceeded|failed to find (free space in the kv|a memory slot)")
_QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued token limit")
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_reached|billing_(hard_limit|not_active|error)"
    r"|credit balance is too low|api usage limits|insufficient (credits|balance)|organization_on_hold"
    r"|free-models-per-day|key limit exceeded|credits are depleted"
    r"|^(?!.*retry).*exceeded your current quota"
)
_BAD_KEY = re.compile(
    r"api[ _-]key (is |was |has been |has )?(not valid|invalid|revoked|disabled|expired|blocked)"
    r"|(invalid|incorrect)[ _](x-)?api[ _-]key"
)
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|(unknown|invalid|no such) model|model not exist"
    r"|\bmodel:? (\S+ )?(was |is )?(not found|does not exist)|not a chat model"
)
_ECHO = re.compile(r"""['"](?:input|content)['"]: |input_value=""")
_MODERATION = re.compile(
    r"moderation|flagged|content[ _](policy|filter|management)|invalid_prompt|guardrail|refusal|safety"
    r"|usage (guidelines|polic)|prohibited[ _]content|(inappropriate|sensitive) content|data_?inspection"
)
_NO_ACCESS = re.compile(r"key|token|auth|permission|access|forbidden|account|web page|^\s*$")


@dataclass
class ServerError(Exception):
    """What a server said was wrong. It may echo a key, so it is never shown unredacted."""

    status: int
    message: str
    labels: str = ""
    """Its type and codes, in lower case."""
    param: str = ""
    retry_after: float | None = None
    relayed: bool = False
    """A gateway passed it on from one of several hosts."""

    @property
    def text(self) -> str:
        """The part to match against: not our own request, which validators echo, story and all."""
        return f"{self.labels} {_ECHO.split(self.message[:600])[0].lower()}"


def read_error(body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> ServerError:
    """Read an error from a parsed body or a page of text. `status` is `None` if it came inside a success."""
    error = body[0] if isinstance(body, list) and body else body
    while isinstance(error, dict) and isinstance(inner := error.get("error") or error.get("detail"), dict):
        error = inner
    if not isinstance(error, dict):
        error = {"message": error}
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    details = error["details"] if isinstance(error.get("details"), dict) else {}
    codes = [error.get("code"), error.get("error_code"), details.get("error_code"), error.get("type")]
    codes += [metadata.get("limit_source"), metadata.get("error_type")]
    labels = [str(code).lower() for code in codes if code]
    if status is None:
        numbers = [int(label) for label in labels if re.fullmatch(r"[45]\d\d", label)]
        status = next(iter(numbers + [_STATUS_OF_TYPE[x] for x in labels if x in _STATUS_OF_TYPE]), 200)
    message = _words(error.get("message") or error.get("error") or error.get("detail") or "")
    if metadata.get("raw"):  # OpenRouter passes the real cause on here.
        message += f": {_words(metadata['raw'])}"
    param, wait = str(error.get("param") or ""), _wait(headers or {})
    return ServerError(status, message, " ".join(labels), param, wait, relayed=bool(metadata.get("raw")))


def classify(failure: ServerError, *, key_works: bool = False) -> tuple[Fault, str]:
    """The fault and its cause. A `rejected` or `overflow` may still be cured by changing a setting.

    `key_works` says that the model has already answered with this key.
    """
    status, text = failure.status, failure.text
    if status == 402 and (failure.retry_after is not None or "in_flight" in text):
        return "throttled", "busy"
    if status == 401 or (status < 429 and _BAD_KEY.search(text)):
        return "fatal", "key"
    if status == 402 or (status < 500 and _NO_QUOTA.search(text)):
        return "fatal", "quota"
    if _QUEUE_FULL.search(text):
        return "throttled", "queue"
    if status == 429 and "request too large" in text:
        return "rejected", "size"
    if status in (429, 529):
        return "throttled", "busy"
    if _CROWDED.search(text):
        return "overflow", "crowded"
    if _OVERFLOW.search(text):
        return "overflow", "window"
    if status in (200, 400, 403, 422, 451) and _MODERATION.search(text):
        return "rejected", "moderation"
    if status == 404 or (status < 500 and _NO_MODEL.search(text)):
        return "fatal", "model"
    if status == 403 and re.search("region|country", text):
        return "fatal", "region"
    if status == 403 and not key_works and _NO_ACCESS.search(text):
        return "fatal", "key"
    if 300 <= status < 400 or status in (405, 407, 410, 501):
        return "fatal", "address"
    if 400 <= status < 500 and status not in (408, 409, 423, 424, 425, 498, 499):
        return "rejected", "request"
    return "transient", "server"


def blames_key_or_model(failure: ServerError, name: str) -> bool:
    """Whether an error from a page other than the chat API shows that the chat API would refuse us too."""
    if failure.status == 404:
        return "model_not_found" in failure.labels or failure.message == f"model: {name}"
    if failure.status != 401 or re.search("scope|permission", failure.text):  # A key for chat alone.
        return False
    return bool(
        _BAD_KEY.search(failure.text) or re.search("auth(entication| cred)|user not found", failure.text)
    )


def _words(message: Any) -> str:
    """One line of plain text, from a string, a web page or a validator's list of complaints."""
    if isinstance(message, dict) and isinstance(message.get("detail"), list):
        message = message["detail"]
    if isinstance(message, list):
        items = (f"{x.get('loc', '')} {x.get('msg', '')}" if isinstance(x, dict) else str(x) for x in message)
        message = "; ".join(items)
    text = (message if isinstance(message, str) else json.dumps(message))[:20_000]
    if text.lstrip().startswith("<"):
        title = re.search(r"<(?:title|h1)[^<>]*>([^<]*)", text, re.IGNORECASE)
        text = f"a web page ({html.unescape(title[1])})" if title else "a web page"
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that `Retry-After` asks for, be it in milliseconds, in seconds or as a date."""
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * scale
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    return None
