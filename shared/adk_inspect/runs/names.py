"""Applies the product's one policy for names and codes to rows, which analysts read.

The policy is `redaction/names.py`. The masker behind it is imported when a name first needs it,
which in most agents is at their first error.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from adk_inspect.adk.events import RUN_SUFFIX

if TYPE_CHECKING:
    from adk_inspect.redaction.text import Masker

UNKNOWN = "[unknown]"
UNVERSIONED = "unversioned"
TOOL_ERROR = "TOOL_ERROR"
LONGEST_BRANCH = 1024
_MOST_CHECKED = 1000  # different names in one run; any further ones are hidden


class NameCheck:
    """Judges what a model or a customer could have made up, against one conversation's values."""

    def __init__(self, masker: "Callable[[], Masker] | None" = None) -> None:
        self._masker = masker or masker_for
        self._verdicts: dict[str, bool] = {}

    def plain(self, name: str, otherwise: str = UNKNOWN) -> str:
        if name not in self._verdicts and len(self._verdicts) < _MOST_CHECKED:
            from adk_inspect.redaction.names import may_show_name

            self._verdicts[name] = may_show_name(name, self._masker(), by_developer=False)
        return name if self._verdicts.get(name) else otherwise

    def branch(self, branch: str, is_developers: Callable[[str], bool]) -> str:
        """An application's own suffix can hold dots, so all that follows one goes with it."""
        kept = []
        for segment in re.split(r"\.(?!\d)", branch):  # No agent's name begins with a digit.
            bare = RUN_SUFFIX.sub("", segment)
            agent, chosen, _ = bare.partition("@")
            shown = developers_name(agent) if is_developers(agent) else self.plain(agent)
            kept.append(shown if chosen else shown + segment.removeprefix(bare))
            if chosen:
                break
        return ".".join(kept)


@lru_cache(maxsize=1024)
def developers_name(name: str) -> str:
    """The name of an agent that spoke, or of a tool that ran, in any language."""
    if name.replace("_", "").isalpha() and len(name) <= 128:  # Words alone need no masker.
        return name
    from adk_inspect.redaction.names import may_show_name

    return name if may_show_name(name, masker_for(), by_developer=True) else UNKNOWN


def identifier(value: str) -> str:
    """An id or a label that the application chose, which must only be storable."""
    return value if len(value) <= 256 and value.isprintable() else UNKNOWN


def checked_label(value: str, what: str) -> str:
    """The same, where it is an argument, so that a bad one is an error."""
    if not isinstance(value, str) or not value or identifier(value) != value:
        raise ValueError(f"{what} must be 1 to 256 printable characters.")
    return value


def version(value: str) -> str:
    return checked_label(value, "The agent's version")


@cache
def masker_for(
    languages: tuple[str, ...] = ("en",), patterns: tuple[tuple[str, str], ...] = ()
) -> "Masker":
    from adk_inspect.redaction.text import Masker

    return Masker(dict(patterns), languages)
