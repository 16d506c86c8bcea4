"""Lets calls from Rust into Python end before the interpreter does.

At exit, Python kills a daemon thread where it stands. With Rust's frames on its
stack, that aborts the process.
"""

import atexit
import contextlib
import threading
from collections.abc import Iterator

_PATIENCE = 5.0
_changed = threading.Condition()
_under_way = 0
_is_exiting = False


@contextlib.contextmanager
def delayed() -> Iterator[None]:
    """Holds the exit back during one call, and refuses calls once it has begun."""
    global _under_way
    with _changed:
        if _is_exiting and threading.current_thread() is not threading.main_thread():
            raise SystemExit
        _under_way += 1
    try:
        yield
    finally:
        with _changed:
            _under_way -= 1
            _changed.notify_all()


@atexit.register
def _wait() -> None:
    global _is_exiting
    with _changed:
        _is_exiting = True
        _changed.wait_for(lambda: not _under_way, _PATIENCE)
