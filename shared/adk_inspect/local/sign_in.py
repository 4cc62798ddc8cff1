"""The token with which a command signs in to a site.

Identity-Aware Proxy takes a Google ID token for an OAuth client that the stack lists. An access
token, which opens the person's whole cloud, is never sent.
"""

import os
import re
import threading
import time
from collections.abc import Callable
from typing import Any

from cachetools import TTLCache, cached

from adk_inspect.common.problems import SetupError
from adk_inspect.outbound.google_apis import default_credentials
from adk_inspect.outbound.http_session import http_session

_TOKEN_VARIABLE, _CLIENT_VARIABLE = "ADK_INSPECT_TOKEN", "ADK_INSPECT_CLIENT_ID"
SIGN_IN_ADVICE = 'See "Signing in from a script" in docs/deploy.md.'
_RENEWED_AFTER_SECONDS = 900  # an ID token lasts an hour, and `mcp` runs for days


def token_source() -> Callable[[], str]:
    """The token in the environment, or else one from Google's default credentials."""
    if given := os.environ.get(_TOKEN_VARIABLE, "").strip():
        if not re.fullmatch(r"[!-~]+", given):
            raise SetupError(f"{_TOKEN_VARIABLE} must hold the token alone, on one line.")
        return lambda: given
    # By the wall clock, which goes on while a laptop sleeps.
    recent: TTLCache[Any, str] = TTLCache(1, _RENEWED_AFTER_SECONDS, time.time)
    return cached(recent, lock=threading.Lock())(_id_token)


def _of_service_account(credentials: Any, client_id: str, transport: Any) -> str:
    """`fetch_id_token` knows no federation or impersonation, and would sign in as the machine."""
    from google.auth import external_account, impersonated_credentials
    from google.oauth2.id_token import fetch_id_token

    if isinstance(credentials, external_account.Credentials):
        if not credentials.service_account_email:
            raise SetupError(f"A federated identity must impersonate an account. {SIGN_IN_ADVICE}")
        credentials = credentials._initialize_impersonated_credentials()  # it has no public way
    if not isinstance(credentials, impersonated_credentials.Credentials):
        return str(fetch_id_token(transport, client_id))
    signed = impersonated_credentials.IDTokenCredentials(credentials, client_id, include_email=True)
    signed.refresh(transport)
    return str(signed.token)


def _id_token() -> str:
    try:
        from google.auth.exceptions import GoogleAuthError
        from google.auth.transport.requests import Request
        from google.oauth2.credentials import Credentials as PersonCredentials
    except ImportError:
        raise SetupError(
            f'Set {_TOKEN_VARIABLE}, or install the extra that signs in: pip install ".[gcp]"'
        ) from None
    transport = Request(http_session())
    try:
        if isinstance(credentials := default_credentials(), PersonCredentials):
            credentials.refresh(transport)
            token = credentials.id_token
        elif client_id := os.environ.get(_CLIENT_VARIABLE, "").strip():
            token = _of_service_account(credentials, client_id, transport)
        else:
            raise SetupError(f"A service account needs {_CLIENT_VARIABLE}. {SIGN_IN_ADVICE}")
    except GoogleAuthError as error:
        cause = f"Google's default credentials failed with {type(error).__name__}."
        raise SetupError(f"{cause} {SIGN_IN_ADVICE}") from None
    if not token:
        raise SetupError(f"Google's default credentials give no ID token. {SIGN_IN_ADVICE}")
    return str(token)
