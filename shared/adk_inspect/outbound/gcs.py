"""A Cloud Storage client that never searches for a project or retries past a deadline."""

import os

from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client

from adk_inspect.outbound.google_apis import default_credentials, signed_session


def storage_client() -> Client:
    emulated = bool(os.environ.get("STORAGE_EMULATOR_HOST"))  # the client reads this itself
    credentials = AnonymousCredentials() if emulated else default_credentials()
    return Client(project=None, credentials=credentials, _http=signed_session(credentials))
