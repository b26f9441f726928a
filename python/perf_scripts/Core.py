"""The names that perf scripts import from Core."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any


def autodict() -> defaultdict[Any, Any]:
    return defaultdict(autodict)


# By handler and field. Each has "values", and one of flags also has "delim".
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED", 8: "HARDIRQ", 16: "SOFTIRQ"}


def define_flag_field(event: str, field: str, separator: str) -> None:
    flag_fields[event][field]["delim"] = separator


def define_flag_value(event: str, field: str, value: int, name: str) -> None:
    flag_fields[event][field]["values"][value] = name


def define_symbolic_field(event: str, field: str) -> None:
    symbolic_fields[event][field].setdefault("values", {})


def define_symbolic_value(event: str, field: str, value: int, name: str) -> None:
    symbolic_fields[event][field]["values"][value] = name


def _join_flags(names: dict[int, str], separator: str, value: int) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for bits, name in sorted(names.items()):
        if bits and value & bits == bits:
            found.append(name)
            value &= ~bits
    return (f" {separator} " if separator else "").join(found)


def flag_str(event: str, field: str, value: int) -> str:
    known = flag_fields[event][field]
    return _join_flags(known.get("values", {}), known.get("delim", ""), value)


def symbol_str(event: str, field: str, value: int) -> str:
    return str(symbolic_fields[event][field]["values"].get(value, ""))


def trace_flag_str(value: int) -> str:
    return _join_flags(trace_flags, "|", value)


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


@dataclass(eq=False)
class EventHeaders:
    cpu: int
    secs: int
    nsecs: int
    pid: int
    comm: str
    callchain: object

    def ts(self) -> int:
        return self.secs * 1_000_000_000 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000}"
