"""A bounded queue of finished runs and scores, and the thread that writes them."""

import threading
import uuid
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice

from adk_inspect.runs import logger, names
from adk_inspect.runs.schema import FORMAT_VERSION, LOSSES, SCORES, RunRows, TableRow
from adk_inspect.runs.sinks import Sink, write_runs

_INTERVAL_SECONDS = 2.0
_LONGEST_BACKOFF_SECONDS = 30.0
_RUNS_PER_BATCH = 200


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
        self._scores: list[TableRow] = []
        self._queued_rows = 0
        self._flushing = 0
        self._failing = False
        self._losses: dict[str, TableRow] = {}
        self._reports: list[TableRow] = []

    def submit(self, rows: RunRows) -> None:
        with self._changed:
            if self._queued_rows + _size(rows) > self._max_rows:
                self.count_loss(rows.run["app"], "dropped_runs")
            else:
                self._queue.append(rows)
                self._queued_rows += _size(rows)
                self._start()

    def submit_score(self, score: TableRow) -> None:
        with self._changed:
            if self._queued_rows >= self._max_rows:
                self._count_lost_score(score)
            else:
                self._scores.append(score)
                self._queued_rows += 1
                self._start()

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

    def flush(self, timeout: float, *, unless_failing: bool = False) -> bool:
        """Wait until everything is written. False if time ran out; the thread keeps trying."""
        with self._changed:
            if self._idle():
                return True
            if unless_failing and self._failing:
                return False
            if not self._working:  # An exiting interpreter starts no threads.
                return self._drain()
            self._flushing += 1
            self._wake.set()
            self._changed.wait_for(
                lambda: self._idle() or (unless_failing and self._failing), timeout
            )
            self._flushing -= 1
            return self._idle()

    def _drain(self) -> bool:
        while not self._idle():
            if not self._attempt():
                return False
        return True

    def _idle(self) -> bool:
        return not (self._queue or self._scores or self._losses or self._reports)

    def _start(self) -> None:
        if not self._working:
            self._working = start_thread(self._work, "adk-inspect-writer")

    def _work(self) -> None:
        pause = _INTERVAL_SECONDS
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            while self._attempt():
                pause = _INTERVAL_SECONDS
                with self._changed:
                    if self._idle():
                        self._working = False
                        self._changed.notify_all()
                        return
                    if len(self._queue) < _RUNS_PER_BATCH and not self._flushing:
                        break
            else:
                pause = min(pause * 2, _LONGEST_BACKOFF_SECONDS)

    def _attempt(self) -> bool:
        try:
            self._write_runs()
            self._write_scores()
            self._write_losses()
        except Exception as error:
            # Only the class is logged: a client's message can quote rows and credentials.
            logger.warning("Could not write runs (%s), and will try again.", type(error).__name__)
            with self._changed:
                self._failing = True
                self._changed.notify_all()
            return False
        self._failing = False
        return True

    def _write_runs(self) -> None:
        with self._changed:
            batch = list(islice(self._queue, _RUNS_PER_BATCH))
        if not batch:
            return
        refused = write_runs(self._sink, batch)
        if refused:
            logger.warning("The store refused %d runs. Upgrade the stack first.", len(refused))
        with self._changed:
            for rows in batch:
                self._queue.popleft()
                self._queued_rows -= _size(rows)
                if rows.run["run_id"] in refused:
                    self.count_loss(rows.run["app"], "dropped_runs")

    def _write_scores(self) -> None:
        batch = self._scores.copy()
        refused = self._sink.write(SCORES, batch)
        if refused:
            logger.warning("The store refused %d scores. Check its tables' schema.", len(refused))
        with self._changed:
            del self._scores[: len(batch)]
            self._queued_rows -= len(batch)
            for score in refused:
                self._count_lost_score(score)

    def _count_lost_score(self, score: TableRow) -> None:
        self.count_loss(score["app"] or names.UNKNOWN, "dropped_scores")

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
