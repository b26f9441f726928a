"""Recordings and live samples."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from ctypes import c_char_p, c_size_t, c_void_p, sizeof
from typing import Any, Callable, Generic, TypeVar

from . import _library
from ._columns import Collector, Columns
from ._handle import Handle
from ._library import Options, PathName, check, encode, in_range, library, text_at
from ._values import Copier, Frame, Sample

# How long signal handlers and other threads wait for their turn while no sample comes.
PATIENCE_MILLISECONDS = 100

Item = TypeVar("Item")


class Profile:
    """From open() or sample(). It is at one place at a time: samples() and columns() end an earlier reading."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._warnings: list[str] = []
        self._latest_reading = object()

    def samples(self, *, stacks: bool = True, lines: bool = True) -> Samples:
        """In order of time. Without `lines` there are no files, lines or inlined functions."""
        details = _library.SYMBOLS | _library.FIELDS
        return Samples(self, details | (_library.STACKS if stacks else 0) | (_library.LINES if lines else 0))

    def columns(self) -> Columns:
        """All samples, without stacks or fields, as a dictionary that pandas.DataFrame() takes."""
        collector = Collector()
        for _ in Reading(self, _library.SYMBOLS, library.afar_next_columns, collector.add):
            pass
        return collector.columns()

    def warnings(self) -> list[str]:
        """All so far, such as of refused files and lost records."""

        def collect(address: int) -> list[str]:
            while warning := text_at(library.afar_next_warning(address)):
                self._warnings.append(warning)
            return list(self._warnings)

        return self._handle.use(collect)

    def stop(self) -> None:
        """Ends live sampling. The samples so far can still be read."""
        self._handle.use_alongside(library.afar_stop_live)

    def close(self) -> None:
        """Samples and columns stay valid."""
        self._handle.close()

    def __enter__(self) -> Profile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Reading(Generic[Item]):
    """One way through a profile. `copy` makes an item of what `read` points to."""

    def __init__(self, profile: Profile, details: int, read: Any, copy: Callable[[int], Item]) -> None:
        self._profile, self._read, self._copy = profile, read, copy
        self._token = object()
        self._has_ended = False

        def start(address: int) -> None:
            # First, so that an interrupt cannot leave the old reading with addresses that are gone.
            profile._latest_reading = self._token
            check(library.afar_start(address, details))

        profile._handle.use(start)

    def _check_latest(self) -> None:
        if self._profile._latest_reading is not self._token:
            raise RuntimeError("a later samples() or columns() has taken over; open the recording twice")

    def _try_next(self, address: int) -> Item | None:
        self._check_latest()
        if not library.afar_wait(address, PATIENCE_MILLISECONDS):
            return None
        found = c_void_p()
        check(self._read(address, found))
        self._has_ended = not found.value
        return self._copy(found.value) if found.value else None

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        while not self._has_ended:
            item = self._profile._handle.use(self._try_next)
            if item is not None:
                return item
        raise StopIteration


class Samples(Reading[Sample]):
    """An iterator. Threads that share it get each sample once."""

    def __init__(self, profile: Profile, details: int) -> None:
        self._copier = Copier()
        super().__init__(profile, details, library.afar_next, self._copier.sample)

    def name_address(self, address: int) -> tuple[Frame, ...]:
        """In the process or the kernel, as they were at the latest sample. Inlined functions come first."""
        address = in_range("an address", address, 64)

        def name(handle: int) -> tuple[Frame, ...]:
            frames, count = c_void_p(), c_size_t()
            self._check_latest()
            check(library.afar_name_address(handle, address, frames, count))
            return self._copier.frames(frames.value, count.value)

        return self._profile._handle.use(name)


def open(
    path: PathName,
    *,
    symfs: PathName | None = None,
    kallsyms: PathName | None = None,
    vmlinux: PathName | None = None,
    debug_dirs: Iterable[PathName] = (),
    jobs: int = 0,
) -> Profile:
    """A recording, or an archive that holds one. The options are those of `afar report`."""
    if isinstance(debug_dirs, (str, bytes, os.PathLike)):
        raise TypeError("debug_dirs takes a list of folders")
    names = [os.fspath(folder) for folder in debug_dirs]
    folders = (c_char_p * (len(names) + 1))(*map(encode, names))
    paths = map(encode, (symfs, kallsyms, vmlinux))
    options = Options(sizeof(Options), *paths, folders, in_range("jobs", jobs, 31))
    opened = c_void_p()
    check(library.afar_open(encode(os.fspath(path)), options, opened))
    return Profile(Handle(opened.value, library.afar_close))


def sample(events: str, *, pid: int = 0, tid: int = 0, cpus: str | None = None, max_memory: int = 0) -> Profile:
    """Starts sampling this process, or another target. The samples end with it, or at stop()."""
    options = Options(sizeof(Options), max_memory=in_range("max_memory", max_memory, 8 * sizeof(c_size_t)))
    opened = c_void_p()
    check(library.afar_open_live(encode(events), _library.target(pid, tid, cpus), options, opened))
    return Profile(Handle(opened.value, library.afar_close))
