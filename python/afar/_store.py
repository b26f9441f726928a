"""The store of a fleet."""

from __future__ import annotations

import os
from collections.abc import Iterable
from ctypes import c_void_p, sizeof

from . import _library
from ._columns import Names, Numbers, StoreCollector
from ._handle import Handle
from ._library import Options, PathName, check, encode, in_range, library, text_list
from ._profile import Profile, Reading
from ._values import Copier, StoreSample


class Store:
    """From open_store(). As in a Profile, samples() and columns() end an earlier reading."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def samples(self, *, stacks: bool = True, lines: bool = True) -> Reading[StoreSample]:
        """Without `lines` there are no files, lines or inlined functions."""
        details = _library.SYMBOLS | (_library.STACKS if stacks else 0) | (_library.LINES if lines else 0)
        return Reading(self._profile, details, library.afar_next, Copier().store_sample)

    def columns(self) -> dict[str, Numbers | Names]:
        """samples, period, comm, event, symbol, dso, and label.NAME for each label, for pandas.DataFrame()."""
        collector = StoreCollector()
        for _ in Reading(self._profile, _library.SYMBOLS, library.afar_next_columns, collector.add):
            pass
        return collector.store_columns()

    def warnings(self) -> list[str]:
        """All so far, such as of refused files and dropped samples."""
        return self._profile.warnings()

    def close(self) -> None:
        """Samples and columns stay valid."""
        self._profile.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_store(
    store: PathName,
    *,
    where: Iterable[str] = (),
    since: str | None = None,
    until: str | None = None,
    labels: Iterable[str] | None = None,
    symfs: PathName | None = None,
    debug_dirs: Iterable[PathName] = (),
    jobs: int = 0,
) -> Store:
    """A folder or an address. `labels` names those that tell samples apart; by default all do."""
    options = Options(
        sizeof(Options),
        symfs=encode(symfs),
        debug_dirs=text_list("debug_dirs", debug_dirs),
        jobs=in_range("jobs", jobs, 31),
        where=text_list("where", where),
        since=encode(since),
        until=encode(until),
        labels=None if labels is None else text_list("labels", labels),
        is_store=True,
    )
    opened = c_void_p()
    check(library.afar_open(encode(os.fspath(store)), options, opened))
    return Store(Profile(Handle(opened.value, library.afar_close)))
