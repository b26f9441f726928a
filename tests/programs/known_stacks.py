"""Work whose stacks are known. Each line of input names stages, and a number of CPU seconds for each.

A comment marks every call of a function of this file: "calls NAME", and "via FRAME" if others come between.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator


def spin(count: int) -> int:
    total = 0
    for number in range(count):
        total += number * number
    return total


def tiny(number: int) -> int:
    return number + 1


def größe(count: int) -> int:
    return spin(count)  # calls spin


def 函数(count: int) -> int:
    return größe(count)  # calls größe


def plain() -> None:
    函数(2000)  # calls 函数
    spin(2000)  # calls spin
    for number in range(2000):
        tiny(number)  # calls tiny


class Shape:
    def __init__(self, size: int) -> None:
        self.size = spin(size)  # calls spin

    @property
    def area(self) -> int:
        return spin(50)  # calls spin


def objects() -> None:
    for _ in range(100):
        shape = Shape(50)  # calls __init__
        assert shape.area  # calls area


def squares() -> Iterator[int]:
    for _ in range(100):
        yield spin(50)  # calls spin


def relay() -> Iterator[int]:
    yield from squares()  # calls squares


def generators() -> None:
    sum(relay())  # calls relay
    for _ in squares():  # calls squares
        pass


async def fetch() -> None:
    spin(5000)  # calls spin
    await asyncio.sleep(0)


async def handle() -> None:
    for _ in range(10):
        await fetch()  # calls fetch


def tasks() -> None:
    loop.run_until_complete(handle())  # calls handle via run_forever


def compare(left: int, right: int) -> int:
    return spin(200) * 0  # calls spin


def callbacks() -> None:
    libc.qsort(ctypes.create_string_buffer(64), 64, 1, comparison)  # calls compare via qsort


def descend(depth: int) -> int:
    return descend(depth - 1) if depth else spin(20000)  # calls descend, calls spin


def recursion() -> None:
    descend(70)  # calls descend


def deep() -> None:
    descend(600)  # calls descend


def nap() -> None:
    time.sleep(0.02)
    spin(50000)  # calls spin


def repeat(stage: str, seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        globals()[stage]()  # calls any stage


def threads(seconds: float) -> None:
    first = threading.Thread(target=repeat, args=("plain", seconds / 2))
    second = threading.Thread(target=repeat, args=("generators", seconds / 2))
    first.start()
    second.start()
    first.join()
    second.join()


def child(seconds: float) -> None:
    if not os.fork():
        repeat("plain", seconds)  # calls repeat
        os._exit(0)
    os.wait()


def serve() -> None:
    for line in sys.stdin:
        *stages, seconds = line.split()
        for stage in stages:
            if stage in ("threads", "child"):
                globals()[stage](float(seconds))  # calls threads, calls child
            else:
                repeat(stage, float(seconds))  # calls repeat
        print("done", flush=True)


if "--builtin-modules-only" not in sys.argv:
    import asyncio
    import ctypes
    import threading

    loop = asyncio.new_event_loop()
    libc = ctypes.CDLL(None)
    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
print("ready", flush=True)
serve()  # calls serve
