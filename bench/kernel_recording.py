"""A made-up recording over the functions of Debian's vmlinux, for a program with much DWARF."""

from __future__ import annotations

import random
import shutil
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CALLS_PER_FUNCTION = 5
SAMPLES_PER_FUNCTION = 100
DEEPEST = 24
INSTRUCTION_SIZE = 4
PERIOD_NS = 250_000
SAMPLES_PER_ROUND = 2000
PID = 100

MMAP, COMM, SAMPLE, FINISHED_ROUND = 1, 3, 9, 68
IN_KERNEL = 1
CHAIN_KERNEL = 2**64 - 128
IP_TID_TIME_CALLCHAIN_PERIOD = 0x127
HEADER_SIZE, ATTR_SIZE = 104, 128


@dataclass
class Call:
    code: range
    callers: tuple[int, ...] = ()


def fetch_vmlinux(folder: Path) -> Path:
    """Debian 13's for arm64, since those of the guests have less than 300 MB of DWARF."""
    pattern = "usr/lib/debug/boot/vmlinux-*"
    if not any(folder.glob(pattern)):
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        options = [
            *("--quiet", "--variant=extract", "--architectures=arm64", "--include=linux-image-arm64-dbg"),
            "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg",
            *("--dpkgopt=path-exclude=/*", f"--dpkgopt=path-include=/{pattern}"),
        ]
        subprocess.run(["mmdebstrap", *options, "trixie", partial], check=True)
        partial.rename(folder)
    return next(folder.glob(pattern))


def read_symbols(vmlinux: Path) -> tuple[range, list[range]]:
    """The kernel's text, and the code of each function in it."""
    edges, functions = {}, []
    with subprocess.Popen(["aarch64-linux-gnu-nm", "-nS", vmlinux], stdout=subprocess.PIPE, text=True) as nm:
        for line in nm.stdout or ():
            address, *size, kind, name = line.split()
            if name in ("_text", "_etext"):
                edges[name] = int(address, 16)
            elif size and kind in "tT":
                functions.append(range(int(address, 16), int(address, 16) + int(size[0], 16), INSTRUCTION_SIZE))
    text = range(edges["_text"], edges["_etext"])
    return text, [code for code in functions if code.start in text and len(code) > 1]


def stacks(functions: list[range], function_count: int) -> Iterator[tuple[int, ...]]:
    """From a random call tree, in which the call of rank N has a weight of 1/N."""
    chance = random.Random(1)
    used = chance.sample(functions, function_count)
    calls = [Call(used[0])]
    while len(calls) < CALLS_PER_FUNCTION * function_count:
        caller = chance.choice(calls)
        if len(caller.callers) < DEEPEST:
            calls.append(Call(chance.choice(used), (chance.choice(caller.code[1:]), *caller.callers)))
    chance.shuffle(calls)
    weights = [1 / rank for rank in range(1, len(calls) + 1)]
    for call in chance.choices(calls, weights, k=SAMPLES_PER_FUNCTION * function_count):
        yield chance.choice(call.code), *call.callers


def record(kind: int, body: bytes = b"") -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, IN_KERNEL, 8 + len(body)) + body


def records(vmlinux: Path, function_count: int) -> Iterator[bytes]:
    text, functions = read_symbols(vmlinux)
    yield record(MMAP, struct.pack("<iiQQQ", -1, 0, text.start, len(text), text.start) + b"[kernel.kallsyms]_text\0")
    yield record(COMM, struct.pack("<ii", PID, PID) + b"load\0")
    for number, stack in enumerate(stacks(functions, function_count), 1):
        fields = struct.pack("<QiiQQ", stack[0], PID, PID, number * PERIOD_NS, PERIOD_NS)
        yield record(SAMPLE, fields + struct.pack(f"<{len(stack) + 2}Q", len(stack) + 1, CHAIN_KERNEL, *stack))
        if number % SAMPLES_PER_ROUND == 0:
            yield record(FINISHED_ROUND)


def write(data: Path, vmlinux: Path, function_count: int) -> None:
    cpu_clock = struct.pack("<IIQQQ", 1, ATTR_SIZE, 0, PERIOD_NS, IP_TID_TIME_CALLCHAIN_PERIOD)
    attr_and_ids = cpu_clock.ljust(ATTR_SIZE + 16, b"\0")
    body = b"".join(records(vmlinux, function_count))
    sections = (HEADER_SIZE, len(attr_and_ids), HEADER_SIZE + len(attr_and_ids), len(body))
    header = struct.pack("<8s6Q", b"PERFILE2", HEADER_SIZE, len(attr_and_ids), *sections)
    data.write_bytes(header.ljust(HEADER_SIZE, b"\0") + attr_and_ids + body)
