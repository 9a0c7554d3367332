"""A fold makes and frees arrays of a few megabytes all the time, which glibc can make costly."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED = 24 * 2**20


@cache
def keep_freed_memory() -> None:
    """Reuse freed arrays, where each would be mapped afresh and faulted in page by page.

    glibc moves towards such thresholds by itself (see mallopt(3)), but not in a Dask worker, which fixes them.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_REUSED)
