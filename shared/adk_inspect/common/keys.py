"""The secret behind keyed hashes and opaque ids."""

import hashlib
import hmac
import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

KEY_VARIABLE = "ADK_INSPECT_KEY"


def keyed_hash(key: bytes, purpose: str, *parts: str) -> str:
    """128 bits of HMAC-SHA256 over `purpose` and `parts` as a compact ASCII JSON list, in hex."""
    message = json.dumps([purpose, *parts], separators=(",", ":")).encode()
    return hmac.new(key, message, hashlib.sha256).hexdigest()[:32]


def user_hash(key: bytes | None, app: str, user_id: str) -> str | None:
    """All that rows hold of a user."""
    return keyed_hash(key, "user", app, user_id) if key else None


def state_folder() -> Path:
    """Where local runs keep what is theirs, away from any agent's data."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "adk-inspect"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def local_key() -> bytes:
    """The key from the environment, else one made once and kept for this user's later runs."""
    if key := os.environ.get(KEY_VARIABLE):
        return key.encode()
    path = state_folder() / "key"
    if not path.exists():
        # Linking a finished file makes racing processes agree on one key.
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(32).encode())
            draft.flush()
            os.link(draft.name, path)
    return path.read_bytes()
