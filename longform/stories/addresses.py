"""The address of a run, a story, a chapter or a passage, which is the same in the app and the HTML report."""

from urllib.parse import quote

from longform.display.wording import printable

USUAL_HOST, USUAL_PORT = "127.0.0.1", 8642
"""Where `longform view` listens."""


def address(*parts: str | int) -> str:
    """A link within the page: a run, then optionally a story, a chapter and an anchor."""
    return "#/" + "/".join(quote(printable(str(part)), safe="") for part in parts)
