"""Patterns that are compiled when first used. Compiling them all would slow every cold start."""

import re
from typing import cast


class _LazyRegex:
    def __init__(self, expression: str, flags: int) -> None:
        self._source = (expression, flags)

    def __getattr__(self, name: str) -> object:
        attribute = getattr(re.compile(*self._source), name)
        setattr(self, name, attribute)
        return attribute


def lazy_regex(expression: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _LazyRegex(expression, flags))
