"""The ways in which a platform stops a process, and writing before they do."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

# Cloud Run, Cloud Functions and Agent Engine, App Engine, and AWS Lambda set one of these.
_PAUSING = ("K_SERVICE", "GOOGLE_CLOUD_AGENT_ENGINE_ID", "GAE_SERVICE", "AWS_LAMBDA_FUNCTION_NAME")


def pauses_between_requests() -> bool:
    return any(map(os.environ.get, _PAUSING))


class Termination:
    """Runs `flush` at SIGTERM, before whatever handled that signal.

    By default SIGTERM ends a process without `atexit`, and uvicorn ends its own that way too.
    """

    def __init__(self, flush: Callable[[], None], seconds: float) -> None:
        self._flush, self._seconds = flush, seconds
        self._handler: object = None
        self.has_begun = False

    @property
    def is_watched(self) -> bool:
        return self._handler is not None or signal.getsignal(signal.SIGTERM) is signal.SIG_IGN

    def watch(self) -> None:
        """Call it again later, since a server may have put its own handler in our place."""
        earlier = signal.getsignal(signal.SIGTERM)
        if earlier is self._handler or earlier in (signal.SIG_IGN, None):
            return

        def handler(number: int, frame: FrameType | None) -> None:
            if not self.has_begun:
                self.has_begun = True
                # This thread may have been interrupted while it held one of the recorder's locks.
                (flushing := threading.Thread(target=self._flush, daemon=True)).start()
                flushing.join(self._seconds)
            if callable(earlier):
                earlier(number, frame)
            else:
                signal.signal(number, signal.SIG_DFL)
                signal.raise_signal(number)

        with suppress(ValueError):  # only the main thread may set one
            signal.signal(signal.SIGTERM, handler)
            self._handler = handler
