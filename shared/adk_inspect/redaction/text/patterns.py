"""The operator's own patterns, run by RE2 so that none of them can backtrack."""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text.spans import Span

_LABEL = re.compile(r"\w[\w -]{0,63}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PROBES = ("", "a", "0", " a 0\n")


class OperatorPattern:
    """One expression whose matches become `[LABEL]`."""

    def __init__(self, label: str, expression: str) -> None:
        import re2  # only those who configure patterns pay for loading it

        if not _LABEL.fullmatch(label):
            raise ValueError(
                f"The redaction pattern label {label!r} cannot be shown in a mask. "
                "Use up to 64 letters, digits and underscores."
            )
        options = re2.Options()
        options.log_errors = False
        try:
            self._pattern = re2.compile(expression, options)
        except (re2.error, UnicodeError) as error:
            reason = error.args[0]
            raise ValueError(
                f"The redaction pattern {label} is not valid: "
                f"{reason.decode(errors='replace') if isinstance(reason, bytes) else reason}. "
                "Write it in RE2 syntax, which has no look-around and no back-references."
            ) from None
        if any(not match[0] for probe in _PROBES for match in self._pattern.finditer(probe)):
            raise ValueError(
                f"The redaction pattern {label} matches the empty string. "
                "Make it require at least one character, for example with + in place of *."
            )
        self._mask = f"[{label.upper()}]"

    def find(self, text: str) -> Iterator[Span]:
        if not text.isascii():
            text = _SURROGATE.sub("\ufffd", text)  # RE2 reads UTF-8, which cannot hold them
        for match in self._pattern.finditer(text):
            if match.end() > match.start():
                yield Span(match.start(), match.end(), self._mask)
