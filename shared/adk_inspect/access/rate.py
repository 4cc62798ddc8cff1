"""A cap on how often something may happen, within one process."""

import math
import threading
import time
from collections import deque

from cachetools import TTLCache

_MINUTE = 60


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._most = per_minute
        self._recent: TTLCache[str, deque[float]] = TTLCache(maxsize=100_000, ttl=_MINUTE)
        self._lock = threading.Lock()

    def wait(self, who: str) -> int:
        """Counts one use and returns 0, or returns the seconds until the next is allowed."""
        with self._lock:
            now = time.monotonic()
            times = self._recent.get(who) or deque()
            while times and times[0] <= now - _MINUTE:
                times.popleft()
            if len(times) >= self._most:
                return math.ceil(times[0] + _MINUTE - now)
            times.append(now)
            self._recent[who] = times
            return 0
