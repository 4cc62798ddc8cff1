"""A cap on how often something may happen, within one process."""

import math
import threading
import time
from collections import deque
from collections.abc import Hashable

from cachetools import TTLCache


class RateLimit:
    def __init__(self, most: int, seconds: int = 60) -> None:
        self.most, self._seconds = most, seconds
        self._recent: TTLCache[Hashable, deque[float]] = TTLCache(maxsize=100_000, ttl=seconds)
        self._lock = threading.Lock()

    def wait(self, who: Hashable, *, counts: bool = True) -> int:
        """Counts one use and returns 0, or returns the seconds until the next is allowed."""
        with self._lock:
            now = time.monotonic()
            times = self._recent.get(who) or deque()
            while times and times[0] <= now - self._seconds:
                times.popleft()
            if len(times) >= self.most:
                return math.ceil((times[0] if times else now) + self._seconds - now)
            if counts:
                times.append(now)
                self._recent[who] = times
            return 0

    def give_back(self, who: Hashable) -> None:
        """The last use came to nothing."""
        with self._lock:
            if times := self._recent.get(who):
                times.pop()
