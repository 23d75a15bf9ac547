"""Digests that name stored calls. They are part of the store format, so they must never change."""

import hashlib
import json

_as_json = json.JSONEncoder(sort_keys=True).encode


def digest(*parts: object) -> str:
    """Sixteen hex digits for a sequence of texts and JSON values."""
    whole = hashlib.sha256()
    for part in parts:
        text = part if isinstance(part, str) else _as_json(part)
        # A trip through JSON joins two surrogates into one character. In UTF-16 both are the same bytes.
        data = text.encode("utf-16-le", "surrogatepass")
        whole.update(len(data).to_bytes(8, "little"))
        whole.update(data)
    return whole.hexdigest()[:16]
