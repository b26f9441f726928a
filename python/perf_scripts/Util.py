"""The names that perf scripts import from Util."""

from __future__ import annotations

import errno
import importlib
import os
from functools import cache
from typing import Any, Callable

NSECS_PER_SEC = 1_000_000_000

# From <linux/futex.h>.
FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~FUTEX_PRIVATE_FLAG & ~FUTEX_CLOCK_REALTIME


def avg(total: float, count: float) -> float:
    return total / count


def nsecs(seconds: int, nanoseconds: int) -> int:
    return seconds * NSECS_PER_SEC + nanoseconds


def nsecs_secs(nanoseconds: int) -> float:
    return nanoseconds / NSECS_PER_SEC


def nsecs_nsecs(nanoseconds: int) -> int:
    return nanoseconds % NSECS_PER_SEC


def nsecs_str(nanoseconds: int) -> str:
    seconds, rest = divmod(int(nanoseconds), NSECS_PER_SEC)
    return f"{seconds:5}.{rest:09}"


def add_stats(table: dict[Any, tuple[float, float, float, int]], key: object, value: float) -> None:
    """Keeps the least, the greatest, an average in which the latest value weighs half, and the count."""
    if key in table:
        least, greatest, average, count = table[key]
        table[key] = min(least, value), max(greatest, value), (average + value) / 2, count + 1
    else:
        table[key] = value, value, value, 1


def clear_term() -> None:
    print("\033[H\033[2J")


@cache
def _syscall_namer() -> Callable[[int], Any]:
    try:
        audit = importlib.import_module("audit")
    except ImportError:
        return str
    machine = audit.audit_name_to_machine(os.uname().machine)
    return lambda number: audit.audit_syscall_to_name(number, machine)


def syscall_name(number: int) -> str:
    """By this machine's numbering, if the module `audit` is installed; else the number."""
    return _syscall_namer()(number) or str(number)


def strerror(number: int) -> str:
    return errno.errorcode.get(abs(number), f"Unknown {number} errno")
