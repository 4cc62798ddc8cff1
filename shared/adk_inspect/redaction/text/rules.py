"""The finders, in the groups that run together."""

from types import ModuleType

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import (
    addresses,
    codes,
    credentials,
    dates,
    fields,
    network,
    numbers,
    spoken,
    words,
)
from adk_inspect.redaction.text.cues import STREETS
from adk_inspect.redaction.text.finders import Finder, Finders
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Span


def _finders_in(*modules: ModuleType) -> Finders:
    """Those that the modules define by name, and those that they list as `FINDERS`."""
    named = [value for module in modules for value in vars(module).values()]
    listed = [finder for module in modules for finder in getattr(module, "FINDERS", ())]
    return Finders([value for value in named + listed if isinstance(value, Finder)])


ALL = _finders_in(addresses, codes, credentials, dates, fields, network, numbers, spoken)
SECRETS = _finders_in(credentials, fields, spoken)
_NAMES, _NUMBERS = _finders_in(words), _finders_in(numbers)
_ANNOUNCING = (credentials.SECRET_WORDS - {"answer"}) | dates.CUE_WORDS | STREETS
_ANNOUNCING |= (
    credentials.OTHER_SIGNS | spoken.SIGNS - {"two", "three"} | word_set("surname username")
)
# Too short to be masked with no label, and no year or price.
_SHORT_NUMBER = lazy_regex(r"(?<![\d$.,:])(?!20[23]\d)\d{4,5}(?![\d.,:]?\d)")


def lessons(passage: Passage) -> list[Span]:
    """The values that only their context gives away here, and that are readable elsewhere."""
    found = _NAMES.find(passage)
    if not _ANNOUNCING.isdisjoint(passage.words):
        return found + ALL.find(passage)
    is_numbered = "0000" in passage.shape and _SHORT_NUMBER.search(passage.lower)
    return found + _NUMBERS.find(passage) if is_numbered else found
