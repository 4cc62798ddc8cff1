"""Tells a text's language from the words that the languages known so far do not explain."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Set
from functools import cache
from operator import add

from adk_inspect.redaction.text.languages import frequencies, tables

_WITHOUT_SPACES = ("HIRAGANA", "HANGUL", "CJK")  # kana tells Japanese from Chinese
_FREQUENT, _GRAMMAR = 4.2, 5.0  # Zipf frequencies
_FEWEST_CHARACTERS = 5


def language_of(strange: Set[str], words: Collection[str], known: Set[str]) -> str | None:
    """`strange` are among the text's `words`. A name or two must not pass for a language."""
    scripts, distinct = Counter(map(_script, strange)), set(words)
    if any(map(scripts.get, _WITHOUT_SPACES)):
        return _without_spaces(scripts, words, known)
    script = max(sorted(scripts), key=lambda script: (script != "LATIN", scripts[script]))
    candidates = [code for code, t in tables().items() if t.script == script and code not in known]
    common = {code: tables()[code].common for code in candidates}
    counts = {code: len(own & distinct) for code, own in common.items() if own & strange}
    best, second, *_ = (*sorted(counts.values(), reverse=True), 0, 0)
    if best > second + 1 or (best > second == 0 and len(distinct) <= 3 and len(strange) == best):
        return max(counts, key=counts.__getitem__)
    # The few words in the tables have not settled it, so it takes a look at the word lists.
    telling = set(strange).union(*(common[code] & distinct for code in counts))
    if best > 1:
        return _likeliest([code for code in counts if counts[code] >= best - 1], telling)
    is_expected = bool(best) or script != "LATIN"
    if not candidates or len(strange) < 2 - is_expected or len(strange) * 4 < len(distinct):
        return None
    code = _likeliest(candidates, distinct if len(distinct) < 8 else telling)
    frequent = [zipf for word in strange if (zipf := _frequent_words(code).get(word))]
    is_shown = code in counts or len(frequent) > 1 or max(frequent, default=0) >= _GRAMMAR
    is_whole = script != "LATIN" and len(strange) * 2 > len(distinct)
    return code if is_shown or is_whole else None


def _without_spaces(scripts: Counter[str], words: Collection[str], known: Set[str]) -> str | None:
    """Each character is a word here, so a name alone makes three or four."""
    characters = [word for word in words if not word.isascii()]
    text, others = "".join(characters), len(words) - len(characters)
    for script in filter(scripts.get, _WITHOUT_SPACES):
        (code,) = (code for code, table in tables().items() if table.script == script)
        pairs = map(add, characters, characters[1:]) if script == "CJK" else ()
        has_word = any(word in text for word in tables()[code].common)
        has_word = has_word or any(map(_frequent_words(code).get, pairs))
        is_text = has_word or len(characters) >= _FEWEST_CHARACTERS + min(others, 5)
        if is_text and code not in known and not (code == "zh" and "ja" in known):
            return code
    return None


def _likeliest(codes: list[str], words: Set[str]) -> str:
    return max(codes, key=lambda code: sum(_frequent_words(code).get(w, 3) - 3 for w in words))


@cache
def _frequent_words(code: str) -> dict[str, float]:
    return frequencies(code, _FREQUENT)


def _script(word: str) -> str:
    script = "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    return "HIRAGANA" if script == "KATAKANA" else script
