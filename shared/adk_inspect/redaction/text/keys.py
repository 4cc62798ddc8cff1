"""What a key, a form label or a column heading says about the value under it."""

from collections.abc import Iterator
from functools import lru_cache

from adk_inspect.common.masking import KEYS_BY_KIND, PERSON_ROLES, word_set
from adk_inspect.redaction.text.folding import plain
from adk_inspect.redaction.text.languages import in_english
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.passage import PIECE
from adk_inspect.redaction.text.spans import Kind

_KINDS = {key.replace("_", ""): Kind[kind] for kind, keys in KEYS_BY_KIND.items() for key in keys}
_SECRET_ENDING = lazy_regex(
    r"(?:password|passwd|passphrase|passcode|secret|apikey|privatekeyid|credential"
    r"|authorization|authorisation|cookie|connectionstring|mnemonic"
    r"|(?:access|refresh|auth|api|bearer|session|oauth)token|(?:private|secret|access)key"
    r"|(?:secret|security)answer|(?:seed|recovery)phrase|accesskeyid|secret(?:id|string)"
    r"|(?:security|verification|recovery|backup|auth|access|otp|pin|mfa|onetime)code|pinnumber"
    r"|(?:door|gate|entry|alarm|unlock|wifi)(?:code|key))s?$"
)
_SECRET_WORDS = word_set("auth bearer cvc cvv dsn jwt otp pass pin psk puk pw pwd sig totp")
_NOT_SECRET = word_set("""
    boarding_pass day_pass season_pass first_pass prior_authorization
    page_token next_token continuation_token pagination_token sync_token max_token per_token
    first_token input_token output_token prompt_token total_token stop_token unexpected_token
""")
_KEY_QUALIFIERS = word_set("""
    access account activation admin api app application auth client consumer crypto deploy
    encryption hmac jwt licence license live master openai private product recovery secret server
    service session shared signing ssh storage stripe subscription webhook write
""")
_LOOKUP_KEYS = word_set("cache foreign idempotency object partition primary public sort state")
_QUESTIONS = word_set("has is needs requires forgot")
_DECORATIONS = word_set("""
    b base confirm data dev hash header hex json list pem plain prod raw staging str text value
""")
# What a key of several words may end in.
LAST_WORDS = _DECORATIONS.union(
    word_set("answer key phrase string token passe salt"),
    (key.rpartition("_")[2].rstrip("s") for keys in KEYS_BY_KIND.values() for key in keys),
)
LONGEST_KEY = 80
_MAIN_WORDS = ("name", "surname", "address", "phone", "password", "birthday")
_SAYS_WHO_OR_WHY = word_set(
    "by from to for with author error message reason query note notes comment text"
)


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """The lower-case words of a key in any case style and language, without numbering."""
    typed = [plain(word) for word in PIECE.findall(key[-LONGEST_KEY:].replace("IDs", "Ids"))]
    words = in_english(typed)
    if words != typed:  # many languages put the main word first, as in `nama_pelanggan`
        words.sort(key=lambda word: (word in _MAIN_WORDS) + (word in _MAIN_WORDS[1:]))
    while len(words) > 1 and words[-1] in _DECORATIONS:
        words.pop()
    return tuple(words)


def key_endings(key: str) -> Iterator[str]:
    """The key's last words run together, longest first and also in the singular."""
    words = key_words(key)[-5:]
    for first in range(len(words)):
        ending = "".join(words[first:])
        yield ending
        if ending.endswith("s"):
            yield ending[:-2] if ending.endswith("sses") else ending[:-1]


def is_secret_key(key: str) -> bool:
    """Whether a key holds a credential. Token counts and paging tokens are none."""
    return kind_of_key(key[-LONGEST_KEY:]) is Kind.SECRET


@lru_cache(maxsize=4096)
def kind_of_key(key: str) -> Kind | None:
    """The kind of value that the key's last words announce."""
    kinds = (_KINDS[ending] for ending in key_endings(key) if ending in _KINDS)
    return Kind.SECRET if _announces_secret(key) else next(kinds, None)


def _announces_secret(key: str) -> bool:
    words = key_words(key)
    is_question = len(words) > 1 and words[0] in _QUESTIONS and " " not in key
    if not words or is_question or " ".join(words[-2:]) in _NOT_SECRET:
        return False
    if words[-1] in _SECRET_WORDS or words[-1] == "token" or key.endswith("SALT"):
        return True
    if words[-1] in ("key", "keys") and len(words) > 1:
        is_variable = key.isupper() and "_" in key
        return words[-2] in _KEY_QUALIFIERS or (is_variable and words[-2] not in _LOOKUP_KEYS)
    return _SECRET_ENDING.search("".join(words)) is not None


def is_bare_name(key: str) -> bool:
    """Whether the key says "name" without saying of what."""
    return key_words(key.rpartition(":")[2]) in (("name",), ("names",), ("display", "name"))


def could_hold_label(key: str) -> bool:
    """Whether its value may be the app's own word for something, and not a person's or a user's."""
    return not kind_of_key(key) and _SAYS_WHO_OR_WHY.isdisjoint(key_words(key)[-1:])


def is_role(key: str) -> bool:
    """Whether the key ends in a word such as "customer", whose value need not be a name."""
    last = "".join(key_words(key)[-1:])
    return last in PERSON_ROLES or last.removesuffix("s") in PERSON_ROLES
