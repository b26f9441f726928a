"""Samples, frames and fields, copied out of the library."""

from __future__ import annotations

from ctypes import string_at
from struct import Struct, calcsize
from typing import NamedTuple, Union

from ._library import decode, pointers_at, struct_at, text_at

SAMPLE = Struct("QQQiiiPPPNPNQP")
FRAME = Struct("QPPPI?")
FIELD = Struct("Pi?NPP")
NUMBER, ARRAY, TEXT, BYTES = range(4)
POINTER_SIZE = calcsize("P")
MOST_KEPT_STACKS = 1 << 16

Field = Union[int, str, bytes, tuple[int, ...]]


class Frame(NamedTuple):
    """What is unknown is None."""

    symbol: str | None
    dso: str | None
    file: str | None
    line: int | None
    address: int
    inlined: bool


class Sample(NamedTuple):
    """Times are nanoseconds; `wall_time` counts from 1970. Frames start with the leaf."""

    comm: str
    pid: int
    tid: int
    cpu: int | None
    time: int
    wall_time: int | None
    period: int
    event: str
    fields: dict[str, Field]
    frames: tuple[Frame, ...]


class StoreSample(NamedTuple):
    """The sum of all samples of a store that have these labels and frames."""

    comm: str
    samples: int
    period: int
    event: str
    labels: dict[str, str]
    frames: tuple[Frame, ...]


class Labels(dict[int, dict[str, str]]):
    """By the address of a list of NAME=VALUE."""

    def __missing__(self, address: int) -> dict[str, str]:
        labels = self[address] = {}
        while label := text_at(pointers_at(address, 1)[0]):
            name, _, value = label.partition("=")
            labels[name] = value
            address += POINTER_SIZE
        return labels


class Texts(dict[int, Union[str, None]]):
    def __missing__(self, address: int) -> str | None:
        text = self[address] = text_at(address)
        return text


class Copier:
    """Knows strings and frames by their addresses, so it is good until the next afar_start()."""

    def __init__(self) -> None:
        self._texts = Texts()
        self._labels = Labels()
        self._frames: dict[int, Frame] = {}
        self._stacks: dict[bytes, tuple[Frame, ...]] = {}

    def _frame(self, at: int) -> Frame:
        if at not in self._frames:
            address, symbol, dso, file, line, inlined = struct_at(FRAME, at)
            texts = self._texts
            self._frames[at] = Frame(texts[symbol], texts[dso], texts[file], line or None, address, inlined)
        return self._frames[at]

    def frames(self, at: int | None, count: int) -> tuple[Frame, ...]:
        pointers = string_at(at or 0, count * POINTER_SIZE)
        stack = self._stacks.get(pointers)
        if stack is None:
            if len(self._stacks) == MOST_KEPT_STACKS:
                self._stacks.clear()
            stack = self._stacks[pointers] = tuple(map(self._frame, memoryview(pointers).cast("P")))
        return stack

    def _field(self, at: int) -> tuple[str, Field]:
        name_at, kind, is_signed, count, numbers_at, bytes_at = struct_at(FIELD, at)
        name = self._texts[name_at] or ""
        if kind in (TEXT, BYTES):
            data = string_at(bytes_at, count)
            return name, decode(data) if kind == TEXT else data
        numbers = memoryview(string_at(numbers_at, 8 * count)).cast("q" if is_signed else "Q")
        return name, numbers[0] if kind == NUMBER else tuple(numbers)

    def store_sample(self, at: int) -> StoreSample:
        _, _, period, _, _, _, comm, event, frames, depth, _, _, samples, labels = struct_at(SAMPLE, at)
        texts, stack = self._texts, self.frames(frames, depth)
        return StoreSample(texts[comm] or "", samples, period, texts[event] or "", dict(self._labels[labels]), stack)

    def sample(self, at: int) -> Sample:
        time, wall_time, period, pid, tid, cpu, comm, event, frames, depth, fields, width, _, _ = struct_at(SAMPLE, at)
        return Sample(
            self._texts[comm] or "",
            pid,
            tid,
            None if cpu < 0 else cpu,
            time,
            wall_time or None,
            period,
            self._texts[event] or "",
            dict(map(self._field, pointers_at(fields, width))) if width else {},
            self.frames(frames, depth),
        )
