"""What a key says about the value under it."""

import re

DEFAULT_IDENTITY_KEYS: tuple[str, ...] = ("customer_name", "full_name", "address", "order_id")
_SECRET = re.compile(r"(?:password|passwd|secret|apikey|token|authorization|credentials?)$")


def plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.rpartition(":")[2].lower())


def is_secret_key(key: str) -> bool:
    return _SECRET.search(plain_key(key)) is not None
