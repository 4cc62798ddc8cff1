"""Operational logs: one JSON line on standard error, which Cloud Logging reads as an entry."""

import json
import sys
import traceback
from pathlib import Path


def log_failure(event: str, error: BaseException, **fields: str) -> None:
    """Record where and with which type something failed. An exception's text may quote data."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    entry = {
        "severity": "ERROR",
        "event": event,
        "error": type(error).__name__,
        "where": [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames],
        **fields,
    }
    sys.stderr.write(json.dumps(entry) + "\n")
