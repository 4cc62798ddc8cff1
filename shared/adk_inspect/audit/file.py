"""The audit trail on a laptop: JSON lines, only ever appended."""

import json
import mmap
import os
from pathlib import Path

from pydantic import ValidationError

from adk_inspect.audit.record import AuditPage, AuditQuery, AuditRecord

_SCAN_BYTES = 32 * 2**20  # a search reads this much a page, and its cursor goes on from there


class FileAuditTrail:
    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def write(self, record: AuditRecord) -> None:
        line = record.model_dump_json().encode() + b"\n"
        # Opened for each record, so that a file that was moved or removed is noticed.
        file = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            size = os.fstat(file).st_size
            if size and os.pread(file, 1, size - 1) != b"\n":
                line = b"\n" + line  # a full disk left half a line; this record must stay whole
            if os.write(file, line) != len(line):
                raise OSError("short write")
            os.fsync(file)
        finally:
            os.close(file)

    def search(self, query: AuditQuery) -> AuditPage:
        needles = [json.dumps(value, ensure_ascii=False).encode() for value in query.equal.values()]
        records: list[AuditRecord] = []
        unreadable = 0
        with (
            self._path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as trail,
        ):
            end = min(query.resume or len(trail), len(trail))
            stop = max(0, end - _SCAN_BYTES)
            while end > stop:
                start = trail.rfind(b"\n", 0, end - 1) + 1
                line = trail[start:end]
                if line.strip() and all(needle in line for needle in needles):
                    try:
                        record = AuditRecord.model_validate_json(line)
                    except ValidationError:
                        unreadable += 1
                    else:
                        if query.matches(record):
                            if len(records) == query.limit:
                                break
                            records.append(record)
                end = start
        return AuditPage(records, end or None, unreadable)
