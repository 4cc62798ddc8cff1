"""What all sections share: unknown keys are errors, and locations are checked and made absolute."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

PROJECT = r"[a-z0-9][a-z0-9.:-]*"
SQLITE = "sqlite:///"
SQLITE_FORM = {"sqlite:///FILE": r"sqlite:///[^?]+"}
_FIRESTORE_OPTION = r"(layout=(java|python)|root=[\w-]+)"
FIRESTORE_DATABASE = rf"firestore://{PROJECT}/(\(default\)|[a-z0-9-]+)"
FIRESTORE_SESSIONS = rf"{FIRESTORE_DATABASE}(\?{_FIRESTORE_OPTION}(&{_FIRESTORE_OPTION})?)?"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


def location(forms: dict[str, str], *, path: bool = False) -> AfterValidator:
    """Validates a URL against `forms` (example to pattern), or a plain path if `path` is set.

    A relative path starts at the configuration file's folder. SQLAlchemy's driver suffix, as in
    `postgresql+asyncpg://`, is dropped, so the URL that an agent uses can be pasted.
    """
    expected = ", ".join([*forms, *(["a path"] if path else [])])

    def check(value: str, info: ValidationInfo) -> str:
        folder: Path = (info.context or {}).get("folder", Path.cwd())
        value = re.sub(r"^(\w+)(\+\w+)?://", lambda m: f"{m[1].lower()}://", value.strip())
        if path and value and not re.match(r"\w\w+:/", value):
            return str(folder / Path(value).expanduser())
        if not any(re.fullmatch(pattern, value) for pattern in forms.values()):
            raise ValueError(f"expected one of: {expected}")
        if value.startswith(SQLITE):
            return SQLITE + str(folder / Path(value.removeprefix(SQLITE)).expanduser())
        return value

    return AfterValidator(check)


def scheme(where: str) -> str:
    """The kind of backend that a checked location names; `file` for a plain path."""
    return where.partition("://")[0] if "://" in where else "file"


def check_web_url(value: str) -> str:
    """A URL that credentials or grants travel to: HTTPS, or plain HTTP on this machine."""
    url = urlsplit(value)
    local = url.scheme == "http" and url.hostname in ("127.0.0.1", "localhost", "::1")
    if not url.hostname or not (local or url.scheme == "https"):
        raise ValueError("must be an https:// URL (http:// only on loopback)")
    if url.username or url.password:
        raise ValueError("must not hold credentials; secrets come from the environment")
    return value
