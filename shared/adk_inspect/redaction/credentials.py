"""What counts as a credential. No level and no allow-list shows one."""

import re
from functools import lru_cache

from adk_inspect.redaction.text import is_secret_key

# Where ADK's credential services and Google toolsets keep tokens, in state and in calls.
_ADK_AUTH_KEY = re.compile(
    r"credential|token_?cache|auth_?(config|response)|oauth|^(\w+:)?adk_\w+_[0-9a-f-]{8}", re.I
)
_AUTH_FIELDS = frozenset({"auth_type", "authType", "auth_scheme", "authScheme"})


@lru_cache(maxsize=4096)
def _names_credential(key: str) -> bool:
    return is_secret_key(key) or bool(_ADK_AUTH_KEY.search(key))


def is_credential(key: str, value: object) -> bool:
    """By its key, or by having the shape of ADK's AuthCredential or AuthConfig under any key."""
    if _names_credential(key[-200:]):
        return True
    return isinstance(value, dict) and not _AUTH_FIELDS.isdisjoint(value)
