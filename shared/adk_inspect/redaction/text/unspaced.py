"""The rule for words, in scripts that put no spaces between them."""

from collections.abc import Iterator, Set
from itertools import accumulate

from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import EVERYDAY, Lexicon
from adk_inspect.redaction.text.passage import UNSPACED as CHARACTERS
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Kind, Span

__all__ = ["CHARACTERS", "RUN", "hidden_words"]
RUN = lazy_regex(f"[{CHARACTERS}]+")
_HIRAGANA = lazy_regex("[\u3040-\u309f]+")
_LONGEST_WORD, _LONGEST_NAME = 8, 3


def hidden_words(passage: Passage, vouched: Set[str]) -> Iterator[Span]:
    lexicon = passage.lexicon
    for run in RUN.finditer(passage.lower):
        if run[0] in vouched:
            continue
        words = [*_split(lexicon, run[0])]
        starts = [*accumulate(map(len, words), initial=run.start())]
        hidden, room = [], 0  # the characters that a name which has begun may still take
        for word, start, end in zip(words, starts, starts[1:], strict=False):
            before, rest = passage.lower[max(start - 6, 0) : start], passage.lower[end : end + 6]
            zipf, is_kana = lexicon.foreign(word), _HIRAGANA.fullmatch(word)
            if before.rstrip(" :").endswith((*lexicon.introductions,)):
                room = _LONGEST_NAME
            elif _begins_name(lexicon, word, rest, is_first=start == run.start()):
                room = len(word) + 2
            is_titled = rest.lstrip().startswith((*lexicon.after_names,)) and zipf < EVERYDAY
            goes_on = len(word) <= room and (zipf < 5.9 if len(word) == 1 else zipf < 4.8)
            if not is_kana and (goes_on or is_titled or (room and room >= len(word) + 2)):
                hidden.append(Span(start, end, Kind.NAME))
                room = max(room - len(word), 0)
            else:
                room = 0
                hidden += [Span(start, end, Kind.WORD)] * (
                    not zipf and not (is_kana and lexicon.languages)
                )
        yield from passage.in_rows(hidden)


def _begins_name(lexicon: Lexicon, word: str, rest: str, *, is_first: bool) -> bool:
    """A surname of one character is also a word, so what follows it must be no usual one."""
    is_sure = any(word in table.names for table in lexicon.tables)
    if len(word) > 1:
        is_whole = len(word) <= 3 and any(word[0] in table.names for table in lexicon.tables)
        return is_sure or (
            lexicon.foreign(word) < 3.8
            and (lexicon.is_listed(word) or (is_whole and lexicon.is_listed(word[1:])))
        )
    if not is_sure or (word >= "\uac00" and not (is_first and len(rest.split(" ")[0]) > 1)):
        return False
    is_titled = rest.startswith((*lexicon.after_names,))
    return (
        is_titled
        or lexicon.is_listed(rest[:2])
        or (
            bool(RUN.match(rest))
            and lexicon.foreign(rest[:2]) < 3.5
            and lexicon.foreign(rest[0]) < 5.5
        )
    )


def _split(lexicon: Lexicon, run: str) -> Iterator[str]:
    """Takes the longest word at each place."""
    start = 0
    while start < len(run):
        words = (run[start : start + n] for n in range(min(_LONGEST_WORD, len(run) - start), 1, -1))
        yield (
            word := next(
                (w for w in words if lexicon.foreign(w) or lexicon.is_listed(w)), run[start]
            )
        )
        start += len(word)
