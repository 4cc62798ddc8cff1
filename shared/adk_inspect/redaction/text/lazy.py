"""Patterns that are compiled when first used. Compiling them all would slow every cold start."""

import re
from functools import cached_property
from typing import cast


def _compiled(method: str) -> "cached_property[object]":
    return cached_property(lambda self: getattr(re.compile(*self.source), method))


class _LazyRegex:
    def __init__(self, expression: str, flags: int) -> None:
        self.source = (expression, flags)

    findall = _compiled("findall")
    finditer = _compiled("finditer")
    fullmatch = _compiled("fullmatch")
    match = _compiled("match")
    search = _compiled("search")
    sub = _compiled("sub")


def lazy_regex(expression: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _LazyRegex(expression, flags))
