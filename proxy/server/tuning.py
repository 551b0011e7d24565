"""Defaults of the system and the interpreter that do not suit a busy server."""

import ctypes
import gc
import platform
import resource
from contextlib import suppress

_OPEN_FILES = 65536  # each open request takes two
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def tune_process() -> None:
    """Call this once the model is loaded, and before any worker is forked."""
    _allow_many_connections()
    _keep_freed_memory()
    # The model and the modules live as long as we do. Scanning them again would add pauses, and
    # would copy into each worker the memory that they now share.
    gc.freeze()
    gc.set_threshold(10_000)


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _keep_freed_memory() -> None:
    """glibc returns each burst's buffers to the kernel, and faults them in again for the next.

    That took 23 page faults for each 100 KB page, and up to half of the time to relay it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)
        mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
