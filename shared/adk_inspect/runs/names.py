"""Applies the product's one policy for names and codes to rows, which analysts read.

The policy is `redaction/names.py`. The masker behind it is imported when a name first needs it,
which in most agents is at their first error.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from adk_inspect.redaction.names import is_developers_name, is_plain_code, shown_branch

if TYPE_CHECKING:
    from adk_inspect.redaction.text import Masker

UNKNOWN = "[unknown]"
UNVERSIONED = "unversioned"
TOOL_ERROR = "TOOL_ERROR"
_MOST_CHECKED = 1000  # different names in one run; any further ones are hidden


class NameCheck:
    """Judges what a model or a customer could have made up, against one conversation's values."""

    def __init__(self, masker: "Callable[[], Masker] | None" = None) -> None:
        self._masker = masker or masker_for
        self._verdicts: dict[str, bool] = {}

    def plain(self, name: str, otherwise: str = UNKNOWN) -> str:
        if name not in self._verdicts and len(self._verdicts) < _MOST_CHECKED:
            self._verdicts[name] = is_plain_code(name, self._masker())
        return name if self._verdicts.get(name) else otherwise

    def branch(self, branch: str, is_developers: Callable[[str], bool]) -> str:
        return shown_branch(
            branch, lambda agent: (developers_name if is_developers(agent) else self.plain)(agent)
        )


def developers_name(name: str) -> str:
    return name if is_developers_name(name) else UNKNOWN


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
