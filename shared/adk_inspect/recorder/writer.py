"""A bounded queue of finished runs and scores, and the thread that writes them."""

import threading
import uuid
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from adk_inspect.runs import logger, names
from adk_inspect.runs.schema import FORMAT_VERSION, LOSSES, MENDS, SCORES, RunRows, Table, TableRow
from adk_inspect.runs.sinks import Sink, write_runs

_INTERVAL_SECONDS = 2.0
_LONGEST_BACKOFF_SECONDS = 30.0
_RUNS_PER_BATCH = 200
_LOST = {SCORES: "dropped_scores", MENDS: "dropped_runs"}  # a run without its mend is not whole


class Writer:
    """No method but `flush` waits for the store. The thread lives only while there is work."""

    def __init__(self, sink: Sink, agent_version: str, max_rows: int) -> None:
        self._sink = sink
        self._agent_version = agent_version
        self._max_rows = max_rows
        self._changed = threading.Condition()
        self._wake = threading.Event()
        self._working = False
        # Rows leave only once written, so what is in flight counts against the bound.
        self._queue: deque[RunRows] = deque()
        self._others: dict[Table, list[TableRow]] = {table: [] for table in _LOST}
        self._queued_rows = 0
        self._attempts = self._failed = 0  # how many were begun, and the latest that failed
        self._losses: dict[str, TableRow] = {}
        self._reports: list[TableRow] = []

    def submit(self, rows: RunRows) -> None:
        with self._changed:
            if self._has_room(_size(rows), rows.run["app"], "dropped_runs"):
                self._queue.append(rows)
                self._start()

    def submit_row(self, table: Table, row: TableRow) -> None:
        with self._changed:
            if self._has_room(1, row["app"] or names.UNKNOWN, _LOST[table]):
                self._others[table].append(row)
                self._start()

    def _has_room(self, rows: int, app: str, column: str) -> bool:
        if self._queued_rows + rows <= self._max_rows:
            self._queued_rows += rows
            return True
        if not self._losses.get(app, {}).get(column):  # once for each report
            logger.warning("The queue is full, so rows are dropped. They count as %s.", column)
        self.count_loss(app, column)
        return False

    def count_loss(self, app: str, column: str) -> None:
        with self._changed:
            if app not in self._losses:
                self._losses[app] = {
                    "format_version": FORMAT_VERSION,
                    "app": names.identifier(app),
                    "agent_version": self._agent_version,
                    "report_id": uuid.uuid4().hex,
                    "reported_at": datetime.now(UTC),
                    "dropped_runs": 0,
                    "hook_errors": 0,
                    "dropped_scores": 0,
                }
            self._losses[app][column] += 1
            self._start()

    def flush(self, timeout: float, *, once: bool = False) -> bool:
        """Waits until everything is written, or with `once` until one new try has failed.

        False if rows are left. The thread keeps trying.
        """
        with self._changed:
            self._start()
            if not self._working:  # An exiting interpreter starts no threads.
                return self._attempt() and self._idle()
            begun = self._attempts
            self._wake.set()
            self._changed.wait_for(lambda: self._idle() or (once and self._failed > begun), timeout)
            return self._idle()

    @property
    def unwritten(self) -> str:
        return f"{len(self._queue):,} runs and {sum(map(len, self._others.values())):,} other rows"

    def _idle(self) -> bool:
        return not (self._queue or any(self._others.values()) or self._losses or self._reports)

    def _start(self) -> None:
        if not (self._working or self._idle()):
            self._working = start_thread(self._work, "adk-inspect-writer")

    def _work(self) -> None:
        pause = _INTERVAL_SECONDS
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            is_well = self._attempt()
            pause = _INTERVAL_SECONDS if is_well else min(pause * 2, _LONGEST_BACKOFF_SECONDS)
            with self._changed:
                self._changed.notify_all()
                if self._idle():
                    self._working = False
                    return

    def _attempt(self) -> bool:
        """Each table is tried by itself, so one that fails holds no other back."""
        with self._changed:
            self._attempts = number = self._attempts + 1
        others: list[Callable[[], None]] = [partial(self._write_others, t) for t in self._others]
        for write in (self._write_runs, *others, self._write_losses):
            try:
                write()
            except Exception as error:
                # Only the class is logged: a client's message can quote rows and credentials.
                if self._failed < number:
                    kind = type(error).__name__
                    logger.warning("Could not write runs (%s), and will try again.", kind)
                self._failed = number
        return self._failed < number

    def _write_runs(self) -> None:
        for _ in range(0, len(self._queue), _RUNS_PER_BATCH):
            with self._changed:
                batch = list(islice(self._queue, _RUNS_PER_BATCH))
            if refused := write_runs(self._sink, batch):
                logger.warning("The store refused %d runs. Upgrade the stack first.", len(refused))
            with self._changed:
                for rows in batch:
                    self._queue.popleft()
                    self._queued_rows -= _size(rows)
                    if rows.run["run_id"] in refused:
                        self.count_loss(rows.run["app"], "dropped_runs")

    def _write_others(self, table: Table) -> None:
        batch = self._others[table].copy()
        if refused := self._sink.write(table, batch):
            logger.warning("The store refused %d %s. Check its schema.", len(refused), table.name)
        with self._changed:
            del self._others[table][: len(batch)]
            self._queued_rows -= len(batch)
            for row in refused:
                self.count_loss(row["app"] or names.UNKNOWN, _LOST[table])

    def _write_losses(self) -> None:
        with self._changed:
            if not self._reports:  # A report that is retried must not change.
                self._reports, self._losses = list(self._losses.values()), {}
        if self._reports:
            self._sink.write(LOSSES, self._reports)
            self._reports = []


def _size(rows: RunRows) -> int:
    return 1 + len(rows.steps) + len(rows.usage)


def start_thread(work: Callable[[], None], name: str) -> bool:
    """False if the process can start no more threads. The next run tries again."""
    try:
        threading.Thread(target=work, name=name, daemon=True).start()
    except RuntimeError:
        return False
    return True
