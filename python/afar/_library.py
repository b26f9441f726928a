"""The functions of <afar/afar.h>, and the structs that are passed to them."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Iterable
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_size_t, c_uint, c_uint64, c_void_p
from struct import Struct
from typing import Any, Union

SONAME = "libafar.so.0"
SYMBOLS, STACKS, LINES, FIELDS = 1, 2, 4, 8

PathName = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]


class Error(Exception):
    """A failure in libafar. `errno` is that of the system call which failed, or 0."""

    errno = 0


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("symfs", c_char_p),
        ("kallsyms", c_char_p),
        ("vmlinux", c_char_p),
        ("debug_dirs", POINTER(c_char_p)),
        ("jobs", c_size_t),
        ("max_memory", c_size_t),
        ("is_store", c_size_t),
        ("where", POINTER(c_char_p)),
        ("since", c_char_p),
        ("until", c_char_p),
        ("labels", POINTER(c_char_p)),
    ]


class Target(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("pid", c_int32), ("tid", c_int32), ("cpus", c_char_p)]


def load() -> ctypes.CDLL:
    own = os.path.join(os.path.dirname(__file__), SONAME)
    try:
        loaded = ctypes.CDLL(own if os.path.exists(own) else SONAME)
    except OSError as error:
        raise ImportError(f"afar cannot load its library: {error}") from None
    result, length = POINTER(c_void_p), POINTER(c_size_t)
    signatures: dict[str, list[Any]] = {
        "version": [c_char_p],
        "error_message": [c_char_p, c_void_p],
        "error_code": [c_int, c_void_p],
        "error_free": [None, c_void_p],
        "open": [c_void_p, c_char_p, POINTER(Options), result],
        "open_live": [c_void_p, c_char_p, POINTER(Target), POINTER(Options), result],
        "stop_live": [None, c_void_p],
        "close": [None, c_void_p],
        "next_warning": [c_void_p, c_void_p],
        "start": [c_void_p, c_void_p, c_uint],
        "wait": [c_bool, c_void_p, c_uint],
        "next": [c_void_p, c_void_p, result],
        "next_columns": [c_void_p, c_void_p, result],
        "name_address": [c_void_p, c_void_p, c_uint64, result, length],
        "counters_open": [c_void_p, c_char_p, POINTER(Target), result],
        "counters_enable": [c_void_p, c_void_p, c_bool],
        "counters_read": [c_void_p, c_void_p, result, length],
        "counters_close": [None, c_void_p],
    }
    for name, (returned, *arguments) in signatures.items():
        function = getattr(loaded, "afar_" + name)
        function.restype, function.argtypes = returned, arguments
    return loaded


library = load()


def library_version() -> str:
    return decode(library.afar_version())


def check(failure: int | None) -> None:
    if failure:
        error = Error(decode(library.afar_error_message(failure)))
        error.errno = library.afar_error_code(failure)
        library.afar_error_free(failure)
        raise error


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(text: PathName | None) -> bytes | None:
    data = None if text is None else os.fsencode(text)
    if data and b"\0" in data:
        raise ValueError(f"{text!r} holds a NUL")
    return data


def in_range(name: str, value: int, bits: int) -> int:
    """ctypes would cut a number that does not fit."""
    if not 0 <= operator.index(value) < 1 << bits:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def target(pid: int, tid: int, cpus: str | None) -> Target:
    return Target(ctypes.sizeof(Target), in_range("pid", pid, 31), in_range("tid", tid, 31), encode(cpus))


def text_at(address: int) -> str | None:
    return decode(ctypes.string_at(address)) if address else None


def struct_at(layout: Struct, address: int | None) -> tuple[Any, ...]:
    return layout.unpack(ctypes.string_at(address or 0, layout.size))


def pointers_at(address: int | None, count: int) -> memoryview:
    return memoryview(ctypes.string_at(address or 0, count * ctypes.sizeof(c_void_p))).cast("P")


def text_list(name: str, items: Iterable[PathName]) -> ctypes.Array[c_char_p]:
    """Ends with NULL."""
    if isinstance(items, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} takes a list")
    texts = [encode(os.fspath(item)) for item in items]
    return (c_char_p * (len(texts) + 1))(*texts)
