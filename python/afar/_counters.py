"""Counting live events."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from ctypes import c_size_t, c_void_p
from struct import Struct
from typing import NamedTuple

from ._handle import Handle
from ._library import check, encode, library, pointers_at, struct_at, target, text_at

COUNT = Struct("PQQQQdP?")


class Count(NamedTuple):
    """`estimate` is the value, had the event never shared a counter. Times `scale`, it is in `unit`."""

    event: str
    value: int
    estimate: int
    enabled: int
    running: int
    scale: float
    unit: str | None
    user_only: bool


def copy_counts(handle: int) -> list[Count]:
    found, length = c_void_p(), c_size_t()
    check(library.afar_counters_read(handle, found, length))
    return [
        Count(text_at(event) or "", value, estimate, enabled, running, scale, text_at(unit), user_only)
        for event, value, estimate, enabled, running, scale, unit, user_only in (
            struct_at(COUNT, at) for at in pointers_at(found.value, length.value)
        )
    ]


class Counters(Mapping[str, int]):
    """From count(). Maps each event to its estimate so far; once closed, to the last one."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._last: list[Count] | None = None

    def start(self) -> None:
        self._handle.use(lambda handle: check(library.afar_counters_enable(handle, True)))

    def stop(self) -> None:
        self._handle.use(lambda handle: check(library.afar_counters_enable(handle, False)))

    def read(self) -> list[Count]:
        """All events at one moment, in the order in which they were named."""
        return list(self._last or self._handle.use(copy_counts))

    def close(self) -> None:
        if self._last is None:
            self.stop()
            self._last = self.read()
        self._handle.close()

    def __enter__(self) -> Counters:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _estimates(self) -> dict[str, int]:
        return {one.event: one.estimate for one in self.read()}

    def __getitem__(self, event: str) -> int:
        return self._estimates()[event]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates())

    def __len__(self) -> int:
        return len(self._estimates())

    def __repr__(self) -> str:
        return f"<afar.Counters {self._estimates()}>"


def count(events: str, *, pid: int = 0, tid: int = 0, cpus: str | None = None) -> Counters:
    """Counters for this process, or another target. They run inside `with`, or from start() on."""
    opened = c_void_p()
    check(library.afar_counters_open(encode(events), target(pid, tid, cpus), opened))
    return Counters(Handle(opened.value, library.afar_counters_close))
