"""A made-up recording over the functions of Debian's vmlinux, for a program with much DWARF."""

from __future__ import annotations

import random
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import made_up

CALLS_PER_FUNCTION = 5
SAMPLES_PER_FUNCTION = 100
DEEPEST = 24
INSTRUCTION_SIZE = 4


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


def write(data: Path, vmlinux: Path, function_count: int) -> None:
    text, functions = read_symbols(vmlinux)
    opening = made_up.opening("[kernel.kallsyms]_text", text, text.start, made_up.IN_KERNEL)
    made_up.write(data, opening, made_up.samples_in_rounds(stacks(functions, function_count), made_up.IN_KERNEL))
