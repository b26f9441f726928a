"""Recordings of shapes that no real program is sure to have, and the writing of perf.data."""

from __future__ import annotations

import random
import struct
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

PERIOD_NS = 250_000
SAMPLES_PER_ROUND = 2000
PID = 100

MMAP, COMM, SAMPLE, FINISHED_ROUND = 1, 3, 9, 68
IN_KERNEL, IN_USER = 1, 2
CHAIN_MARKERS = {IN_KERNEL: 2**64 - 128, IN_USER: 2**64 - 512}
IP_TID_TIME_CALLCHAIN_PERIOD = 0x127
SAMPLE_ID_ALL = 1 << 18
HEADER_SIZE, ATTR_SIZE = 104, 128

FUNCTIONS, FUNCTION_SIZE, FILLING = 2000, 16, 0x90
PAGE_SIZE, LOAD_ADDRESS = 4096, 0x10000000
LEVELS, FUNCTIONS_PER_LEVEL = 10, 5


def record(kind: int, body: bytes = b"", mode: int = 0) -> bytes:
    return struct.pack("<IHH", kind, mode, 8 + len(body)) + body


def named_record(kind: int, fields: bytes, name: str, mode: int) -> bytes:
    """It has no time, and so comes before all samples."""
    text = name.encode() + b"\0"
    return record(kind, fields + text + bytes(-len(text) % 8) + struct.pack("<iiQ", PID, PID, 0), mode)


def opening(path: str, code: range, offset: int, mode: int) -> Iterator[bytes]:
    pid = PID if mode == IN_USER else -1
    yield named_record(COMM, struct.pack("<ii", PID, PID), "load", mode)
    yield named_record(MMAP, struct.pack("<iiQQQ", pid, PID, code.start, len(code), offset), path, mode)


def sample(stack: Sequence[int], time: int, mode: int) -> bytes:
    fields = struct.pack("<QiiQQ", stack[0], PID, PID, time, PERIOD_NS)
    chain = struct.pack(f"<{len(stack) + 2}Q", len(stack) + 1, CHAIN_MARKERS[mode], *stack)
    return record(SAMPLE, fields + chain, mode)


def samples_in_rounds(stacks: Iterable[Sequence[int]], mode: int) -> Iterator[bytes]:
    for number, stack in enumerate(stacks, 1):
        yield sample(stack, number * PERIOD_NS, mode)
        if number % SAMPLES_PER_ROUND == 0:
            yield record(FINISHED_ROUND)


def write(data: Path, *parts: Iterable[bytes]) -> None:
    """Record by record, since a child's peak of memory starts at the size of its parent."""
    cpu_clock = struct.pack("<IIQQQQQ", 1, ATTR_SIZE, 0, PERIOD_NS, IP_TID_TIME_CALLCHAIN_PERIOD, 0, SAMPLE_ID_ALL)
    attr_and_ids = cpu_clock.ljust(ATTR_SIZE + 16, b"\0")
    start = HEADER_SIZE + len(attr_and_ids)
    with data.open("wb") as file:
        file.write(bytes(HEADER_SIZE) + attr_and_ids)
        for records in parts:
            file.writelines(records)
        sections = (HEADER_SIZE, len(attr_and_ids), start, file.tell() - start)
        file.seek(0)
        file.write(struct.pack("<8s6Q", b"PERFILE2", HEADER_SIZE, len(attr_and_ids), *sections))


def library(folder: Path) -> tuple[Path, int]:
    """It has functions without real code. Also gives the offset of the first."""
    path = folder / "made-up.so"
    if not path.exists():
        function = ".type f{0}, %function\nf{0}: .fill {1}, 1, {2}\n.size f{0}, {1}\n"
        bodies = (function.format(number, FUNCTION_SIZE, FILLING) for number in range(FUNCTIONS))
        command = ["gcc", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", str(path)]
        subprocess.run(command, input=f".balign {PAGE_SIZE}\n" + "".join(bodies), text=True, check=True)
    return path, path.read_bytes().index(bytes([FILLING]) * FUNCTION_SIZE)


def address_in(function: int) -> int:
    return LOAD_ADDRESS + function * FUNCTION_SIZE + FUNCTION_SIZE // 2


def distinct_stacks(count: int, chance: random.Random) -> Iterator[bytes]:
    """Any function is sampled, below one of a few callers at each level."""

    def stack() -> list[int]:
        callers = [level * FUNCTIONS_PER_LEVEL + chance.randrange(FUNCTIONS_PER_LEVEL) for level in range(LEVELS)]
        return [address_in(function) for function in (chance.randrange(FUNCTIONS), *callers, FUNCTIONS - 1)]

    return samples_in_rounds((stack() for _ in range(count)), IN_USER)


def random_times(count: int, chance: random.Random) -> Iterator[bytes]:
    """Few stacks, and no rounds."""
    for _ in range(count):
        stack = [address_in(chance.randrange(100)), address_in(FUNCTIONS - 1)]
        yield sample(stack, chance.randrange(1, count * PERIOD_NS), IN_USER)


SHAPES: dict[str, Callable[[int, random.Random], Iterator[bytes]]] = {
    "stacks": distinct_stacks,
    "disorder": random_times,
}


def write_shape(data: Path, shape: str, sample_count: int) -> None:
    code = range(LOAD_ADDRESS, LOAD_ADDRESS + FUNCTIONS * FUNCTION_SIZE)
    path, offset = library(data.parent)
    write(data, opening(str(path), code, offset, IN_USER), SHAPES[shape](sample_count, random.Random(1)))
