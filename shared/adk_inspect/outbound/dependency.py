"""Calls to anything that can be down or slow."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from adk_inspect.common.logs import kind_of, log_failure
from adk_inspect.common.problems import Problem, Unavailable
from adk_inspect.outbound.deadline import Deadline

T = TypeVar("T")
_MOST_CALLS_AT_ONCE = 64


class Dependency:
    """Gives each call a deadline by the clock, and turns any failure into a 503 without content.

    The work runs on a thread of its own, where the clients of this package end at that deadline.
    What cannot be ended, such as a read from a hung disk, is abandoned there. The number of such
    threads is capped, so a stuck dependency cannot use up the process.
    """

    def __init__(self, code: str, label: str, seconds: float) -> None:
        self._code, self._label, self._seconds = code, label, seconds
        self._slots = threading.BoundedSemaphore(_MOST_CALLS_AT_ONCE)

    def call(self, work: Callable[[], T]) -> T:
        if not self._slots.acquire(blocking=False):
            raise self._failure(TimeoutError(), "has too many unanswered calls")
        outcome: Future[T] = Future()
        deadline = Deadline(self._seconds)
        threading.Thread(target=self._run, args=(work, deadline, outcome), daemon=True).start()
        if not wait([outcome], self._seconds).done or (outcome.exception() and deadline.passed):
            deadline.stop_work()
            raise self._failure(TimeoutError(), f"did not answer within {self._seconds:g} s")
        try:
            return outcome.result()
        except Problem:
            raise
        except Exception as error:
            raise self._failure(error, f"failed ({kind_of(error)})") from None

    def _run(self, work: Callable[[], T], deadline: Deadline, outcome: Future[T]) -> None:
        try:
            with deadline.applied():
                outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
        finally:
            self._slots.release()

    def _failure(self, error: Exception, what: str) -> Unavailable:
        log_failure(f"{self._code}_unavailable", error)
        return Unavailable(
            f"{self._code}_unavailable",
            f"The {self._label} {what}.",
            "Try again shortly. If it lasts, ask an operator to run `adk-inspect doctor`.",
        )
