"""Hides personal data and secrets in free text, and leaves the rest readable."""

from adk_inspect.redaction.text.keys import DEFAULT_IDENTITY_KEYS, is_secret_key
from adk_inspect.redaction.text.known import KnownValues
from adk_inspect.redaction.text.masker import Masker, mask_secrets

__all__ = ["DEFAULT_IDENTITY_KEYS", "KnownValues", "Masker", "is_secret_key", "mask_secrets"]
