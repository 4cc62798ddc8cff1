"""Memory settings for a process that serves requests."""

import ctypes
import gc

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


def settle_heap() -> None:
    """A page makes tens of thousands of short-lived objects. Spare it the collector's scans."""
    gc.freeze()
    gc.set_threshold(50_000)
    # glibc would keep a freed 20 MiB event for the thread that read it, once for each thread.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 4 * 2**20)
        mallopt(_TRIM_THRESHOLD, 8 * 2**20)
