"""Cursors are signed for one list, so a store only ever sees positions that it made itself."""

import base64
import hmac
import json
from typing import Any

from adk_inspect.keys import keyed_hash
from adk_inspect.problems import BadInput


class Cursors:
    def __init__(self, key: bytes, *list_identity: str) -> None:
        self._key, self._identity = key, list_identity

    def _signature(self, body: str) -> str:
        return keyed_hash(self._key, "cursor", *self._identity, body)

    def write(self, place: object) -> str:
        text = json.dumps(place, separators=(",", ":"))
        body = base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")
        return f"{body}.{self._signature(body)}"

    def read(self, cursor: str | None) -> Any:
        """The place that `write` was given, with lists for tuples; None for no cursor."""
        if not cursor:
            return None
        body, _, signature = cursor.rpartition(".")
        if not (signature.isascii() and hmac.compare_digest(signature, self._signature(body))):
            raise BadInput(
                "bad_cursor",
                "The cursor is damaged, or belongs to another list.",
                "Send `nextCursor` exactly as it came, or leave `cursor` out to start again.",
            )
        return json.loads(base64.urlsafe_b64decode(body + "=="))
