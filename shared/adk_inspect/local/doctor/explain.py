"""Why a connection failed. Callers of the API get only an error's type; an operator needs more."""

import os
import re
from urllib.parse import unquote

from adk_inspect.access.break_glass.pager import ROUTING_KEY_VARIABLE, URL_VARIABLE
from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.common.problems import Problem, SetupError
from adk_inspect.config import Config
from adk_inspect.config.stores import SESSION_STORES
from adk_inspect.config.tickets import SECRET_VARIABLE
from adk_inspect.redaction.text import mask_secrets

_SECRET_VARIABLES = (
    SECRET_VARIABLE,
    URL_VARIABLE,
    ROUTING_KEY_VARIABLE,
    KEY_VARIABLE,
    *(kind.password_variable for kind in SESSION_STORES if kind.password_variable),
)
_PASSWORD_IN_URL = re.compile(r"://[^:/@]*:(.+)@|passw\w*=([^&]+)")
# These errors tell of a connection or a file. The text of any other could quote stored data.
_CLIENTS = ("aiohttp", "google", "grpc", "psycopg", "pymysql", "requests", "sqlite3", "urllib3")
_LONGEST = 400
# The first pattern that the error's type and text match gives the remedy.
_REMEDIES = {
    r"DefaultCredentialsError|RefreshError|Unauthenticated|Unauthorized": (
        "Sign in to Google: gcloud auth application-default login."
    ),
    r"password|pg_hba|role .* does not exist|Access denied for": (
        "Check the database role in the URL, PGPASSWORD or MYSQL_PWD, and that the server admits"
        " this machine."
    ),
    r"database .* does not exist|Unknown database": "Check the database's name in the URL.",
    r"SSL|certificate": "Check the server's certificate, and that this machine trusts its issuer.",
    r"requires an? .*index": "Create the index that it names.",
    r"PermissionError|Read-only file": "Give this account access to that path.",
    r"FileNotFoundError|[AN][a-z]*Directory|unable to open database": (
        "Check the path, and create its folder."
    ),
    r"No space left": "Free some disk space.",
    r"Permission_?Denied|Forbidden": (
        "Turn that API on, and grant this account the permission that it names."
    ),
    r"Not_?Found": "Check the project and the name in the configuration.",
    r"resolve|translate host name|Name or service": "Check the host's name and the DNS.",
    r"refused|timed? ?out|unreachable|Unavailable|Deadline|No such file": (
        "Check the address, that the service is running, and that this machine can reach it."
    ),
}


def _secrets(config: Config) -> list[str]:
    found = {os.environ.get(name, "").strip() for name in _SECRET_VARIABLES}
    for app in config.apps.values():
        for in_address, in_query in _PASSWORD_IN_URL.findall(app.sessions):
            found |= {in_address, in_query, unquote(in_address), unquote(in_query)}
    return sorted(filter(None, found), key=len, reverse=True)


def _own_words(error: BaseException) -> str:
    if type(error).__module__.startswith(("requests", "urllib3")):
        while cause := error.__cause__ or error.__context__:  # each layer only repeats the last
            error = cause
    if callable(details := getattr(error, "details", None)):  # gRPC's text is a page long
        return f"{error.code().name}: {details()}"  # type: ignore[attr-defined]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def explain(error: BaseException, config: Config) -> str:
    """The cause and a remedy, without any secret."""
    is_told = isinstance(error, Problem) and not (error.__cause__ and _from_client(error.__cause__))
    if is_told or isinstance(error, SetupError):
        return str(error)
    cause = (error.__cause__ or error) if isinstance(error, Problem) else error
    if not _from_client(cause):
        return (
            f"It failed with {type(cause).__name__}. Check that the setting names the right place."
        )
    words = _own_words(cause)
    remedy = next(
        (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, words, re.I)),
        "Check the setting, and the service's own log.",
    )
    for secret in _secrets(config):
        words = words.replace(secret, "[SECRET]")
    return f"{mask_secrets(' '.join(words.split()))[:_LONGEST].rstrip('.')}. {remedy}"


def _from_client(error: BaseException) -> bool:
    return isinstance(error, OSError) or type(error).__module__.partition(".")[0] in _CLIENTS
