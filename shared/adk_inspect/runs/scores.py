"""A customer's rating or a judge's score, as a row."""

import re
import unicodedata
import uuid
from datetime import datetime
from decimal import Decimal
from numbers import Real

from adk_inspect.runs import names
from adk_inspect.runs.schema import FORMAT_VERSION, TableRow

_LARGEST = 1e15
# Analysts read it, so it is no customer's comment, address or number.
_NAME = re.compile(r"(?!.*\d{7})[^@]{1,64}")


def score_name(typed: str) -> str:
    """The same however it is cased, and however its accents were typed."""
    return unicodedata.normalize("NFC", typed).strip().lower()


def score_row(
    app: str | None, session_id: str, user_hash: str | None, name: str, value: float, at: datetime
) -> TableRow:
    """Raises ValueError, which quotes nothing: a caller may have passed a customer's words."""
    if not isinstance(value, Real | Decimal) or value != value or abs(value) > _LARGEST:
        raise ValueError("A score's value must be a number, such as 4 or 0.8.")
    if not (isinstance(name, str) and _NAME.fullmatch(name := score_name(name))):
        raise ValueError("A score's name must be a short label, such as csat.")
    return {
        "format_version": FORMAT_VERSION,
        "app": app and names.checked_label(app, "An app's name"),
        "score_id": uuid.uuid4().hex,
        "session_id": names.checked_label(session_id, "A session id"),
        "user_hash": user_hash,
        "name": names.checked_label(name, "A score's name"),
        "value": float(value),
        "scored_at": at,
    }
