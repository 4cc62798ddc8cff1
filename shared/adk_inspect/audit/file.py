"""The audit trail on a laptop: JSON lines, only ever appended."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from adk_inspect.audit.record import AuditPage, AuditQuery, AuditRecord, AuditTrail

_SCAN_BYTES = 32 * 2**20  # a search reads this much a page, and its cursor goes on from there
_BLOCK_BYTES = 2**18  # no record is longer: Cloud Logging would refuse it


class FileAuditTrail(AuditTrail):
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

    def search(self, query: AuditQuery) -> AuditPage[AuditRecord]:
        wanted = [[_as_stored(value) for value in values] for values in query.choices.values()]
        if customer := query.customer:
            names = (customer.user, *customer.sessions, *customer.hashes)
            wanted.append([_as_stored(name) for name in names])
        if query.grant_prefix:
            wanted.append([query.grant_prefix.encode()])
        records: list[AuditRecord] = []
        unreadable = 0
        with self._path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            end = min(query.resume or size, size)
            stop = end - _SCAN_BYTES
            for start, line in _lines_backwards(file, end):
                # A line that was cut short may have lost just what is looked for.
                cut = line and not (line.startswith(b"{") and line.endswith(b"}"))
                if cut or (line and all(any(v in line for v in values) for values in wanted)):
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
                if end <= stop:
                    break
        return AuditPage(records, end or None, unreadable)


def _as_stored(value: str) -> bytes:
    return json.dumps(value, ensure_ascii=False)[1:-1].encode()


def _lines_backwards(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Each line before `end`, with where it starts. One longer than a block comes in pieces."""
    while end:
        start = file.seek(max(0, end - _BLOCK_BYTES))
        lines = file.read(end - start).splitlines(keepends=True)
        if not lines:
            raise OSError("the file was cut while it was read")
        # The first may have begun before the block, so it is left for the next.
        for line in reversed(lines[1:] if start and len(lines) > 1 else lines):
            end -= len(line)
            yield end, line.strip()
