"""Operational logs: one JSON line on standard error, which Cloud Logging reads as an entry."""

import json
import sys
import traceback
from contextlib import suppress
from pathlib import Path


def log(severity: str, event: str, **fields: object) -> None:
    """A log whose disk is full must not turn an answer that names its cause into a crash."""
    with suppress(OSError):
        sys.stderr.write(json.dumps({"severity": severity, "event": event, **fields}) + "\n")


def log_failure(event: str, error: BaseException, **fields: str) -> None:
    """Record where and with which type something failed. An exception's text may quote data."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    where = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
    log("ERROR", event, error=kind_of(error), where=where, **fields)


def kind_of(error: BaseException) -> str:
    """Its type. All of gRPC's errors have one type, so for those it is the status."""
    status = getattr(error, "code", None)
    is_grpc = type(error).__module__.startswith("grpc") and callable(status)
    return str(status().name) if is_grpc and status else type(error).__name__
