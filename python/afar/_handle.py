"""Keeps libafar's rules on threads, forks and lifetimes, whatever the program does."""

from __future__ import annotations

import os
import threading
import weakref
from typing import Callable, TypeVar

from ._library import Error

Result = TypeVar("Result")


class Handle:
    def __init__(self, address: int | None, free: Callable[[int], None]) -> None:
        assert address
        self._address = address
        self._owner = os.getpid()
        self._in_use = threading.RLock()
        self._alive = threading.RLock()
        self._is_busy = self._is_closed = False
        self._free = weakref.finalize(self, free, address)
        # At exit, a daemon thread may still be reading.
        self._free.atexit = False

    def _check_process(self) -> None:
        # Before any lock, which a thread that the child lacks may hold.
        if self._owner != os.getpid():
            raise Error(f"this belongs to process {self._owner}; after a fork, open another")

    def use(self, action: Callable[[int], Result]) -> Result:
        """Nothing else happens to the handle during `action`, which must copy what it keeps."""
        self._check_process()
        with self._in_use:
            if self._is_closed:
                raise ValueError("this is closed")
            if self._is_busy:
                raise RuntimeError("this is in use by the code that a signal handler or a finalizer interrupted")
            try:
                self._is_busy = True
                return action(self._address)
            finally:
                self._is_busy = False
                if self._is_closed:
                    self.close()

    def use_alongside(self, action: Callable[[int], None]) -> None:
        """For a function that libafar allows during another. Does nothing once closed."""
        self._check_process()
        with self._alive:
            if not self._is_closed:
                action(self._address)

    def close(self) -> None:
        self._is_closed = True
        if self._owner != os.getpid():
            return
        with self._in_use, self._alive:
            # If this interrupts use(), that closes when it is done.
            if not self._is_busy:
                self._free()
