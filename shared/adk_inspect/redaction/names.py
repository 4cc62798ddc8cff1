"""The one policy for names, codes and ids, in every view, at every level and in run rows.

The recorder uses it too, so the masker is imported only when a name needs it.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from adk_inspect.adk.events import RUN_SUFFIX
from adk_inspect.common.keys import keyed_hash

if TYPE_CHECKING:
    from adk_inspect.redaction.text import Masker

LONGEST_BRANCH = 1024
_IDENTIFIER = re.compile(r"[^\W\d][\w.:/-]{0,127}")
_LONG_NUMBER = re.compile(r"\d{7}|(?:\d[-_.:]?){9}")
_CODE = re.compile(r"[^\W\d][\w.:/+-]{0,127}|-?\d{1,5}")
_UUID = re.compile(r"(?:e-|adk-)?[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
_ID = re.compile(r"[A-Za-z0-9_.:-]{1,128}")
_PERSONAL_NUMBER = re.compile(r"(?:\d[.-]?){9,16}")  # Agent Engine's own ids are longer
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_RANDOM_ID = re.compile(r"(?![A-Z]?[a-z]+$|[A-Z]+$)[A-Za-z0-9]{8}")  # as early ADK made them
_IN_WORDS = re.compile(r"[A-Z]?[a-z]{2,}(?:[A-Z][a-z]{2,})*\d*")


@lru_cache(maxsize=1024)
def is_developers_name(name: str) -> bool:
    """Whether to show an agent that spoke or a tool that ran, which may be in any language."""
    if name.replace("_", "").isalpha():
        return len(name) <= 128
    from adk_inspect.redaction.text import mask_secrets

    is_shaped = (name.isidentifier() and len(name) <= 128) or _IDENTIFIER.fullmatch(name)
    return bool(is_shaped) and not _LONG_NUMBER.search(name) and mask_secrets(name) == name


def is_plain_code(name: str, masker: "Masker") -> bool:
    """What a model or a customer could have made up is judged as text."""
    return bool(_CODE.fullmatch(name)) and masker.is_plain_name(name)


def shown_branch(branch: str, shown: Callable[[str], str]) -> str:
    """Agents' names joined by dots. An application's own @suffix goes, with all that follows it."""
    kept = []
    for segment in re.split(r"\.(?!\d)", branch[:LONGEST_BRANCH]):  # no name begins with a digit
        bare = RUN_SUFFIX.sub("", segment)
        agent, chosen, _ = bare.partition("@")
        kept.append(shown(agent) + ("" if chosen else segment.removeprefix(bare)))
        if chosen:
            break
    return ".".join(kept)


def shown_id(value: str, masker: "Masker", key: bytes) -> str:
    """An id with nothing personal in it. Any other gets a stable stand-in, so links work."""
    is_plain = _UUID.fullmatch(value) or _is_plain_id(value, masker)
    return value if is_plain else f"id-{keyed_hash(key, 'id', value)}"


def _is_plain_id(value: str, masker: "Masker") -> bool:
    if not _ID.fullmatch(value) or _PERSONAL_NUMBER.fullmatch(value) or masker.knows(value):
        return False
    words = " ".join(_WORD.findall(value))
    masked = words and masker.mask_key(words)
    if _RANDOM_ID.fullmatch(value):
        return not (_IN_WORDS.fullmatch(value) and "[NAME]" in masked)
    return masked == words
