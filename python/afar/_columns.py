"""All samples as arrays. NumPy is imported only when it asks for one of them."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from ctypes import string_at
from importlib import import_module
from struct import Struct, calcsize
from typing import TYPE_CHECKING, Any, TypedDict, cast

from ._library import pointers_at, struct_at, text_at
from ._values import Labels

NUMBER_TYPES = {"time": "Q", "wall_time": "Q", "period": "Q", "address": "Q", "pid": "i", "tid": "i", "cpu": "i"}
NAME_COLUMNS = ("comm", "event", "symbol", "dso")
COLUMNS = Struct("N" + "P" * (len(NUMBER_TYPES) + len(NAME_COLUMNS) + 2))
NAMES = Struct("PPN")

if TYPE_CHECKING:
    IntegerArray = array[int]
else:
    IntegerArray = array


class Numbers(IntegerArray):
    """An array.array. pandas would go through a plain one item by item."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = import_module("numpy")
        return (numpy.array if copy else numpy.asarray)(memoryview(self), dtype)


class Names:
    """Row i has `names[codes[i]]`, or None where its code is -1."""

    def __init__(self) -> None:
        self.codes = Numbers("i")
        self.names: list[str] = []

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str | None:
        code = self.codes[row]
        return None if code < 0 else self.names[code]

    def __iter__(self) -> Iterator[str | None]:
        names: list[str | None] = [*self.names, None]
        return map(names.__getitem__, self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = import_module("numpy")
        return numpy.array([*self.names, None], dtype or object).take(numpy.asarray(self.codes))


class Columns(TypedDict):
    """`symbol` and `dso` are those of the sampled `address`. An unknown `wall_time` is 0, and a `cpu` -1."""

    time: Numbers
    wall_time: Numbers
    period: Numbers
    address: Numbers
    pid: Numbers
    tid: Numbers
    cpu: Numbers
    comm: Names
    event: Names
    symbol: Names
    dso: Names


class Collector:
    def __init__(self) -> None:
        self._numbers = {name: Numbers(code) for name, code in NUMBER_TYPES.items()}
        self._names = {name: Names() for name in NAME_COLUMNS}

    def add(self, at: int) -> Collector:
        count, *arrays = struct_at(COLUMNS, at)
        for numbers, address in zip(self._numbers.values(), arrays):
            numbers.frombytes(string_at(address, count * numbers.itemsize))
        for column, address in zip(self._names.values(), arrays[len(self._numbers) :]):
            codes, names, name_count = struct_at(NAMES, address)
            column.codes.frombytes(string_at(codes, count * column.codes.itemsize))
            known = len(column.names)
            column.names += [text_at(at) or "" for at in pointers_at(names + known * calcsize("P"), name_count - known)]
        return self

    def columns(self) -> Columns:
        return cast(Columns, {**self._numbers, **self._names})


class StoreCollector(Collector):
    def __init__(self) -> None:
        super().__init__()
        self._samples = Numbers("Q")
        self._label_lists: list[int] = []
        self._labels = Labels()

    def add(self, at: int) -> StoreCollector:
        super().add(at)
        count, *_, samples, labels = struct_at(COLUMNS, at)
        self._samples.frombytes(string_at(samples, count * self._samples.itemsize))
        lists = pointers_at(labels, count)
        self._label_lists += lists
        self._labels.update({address: self._labels[address] for address in set(lists)})
        return self

    def _label_column(self, name: str) -> Names:
        column = Names()
        column.names = sorted({labels[name] for labels in self._labels.values() if name in labels})
        code_of: dict[str | None, int] = {value: code for code, value in enumerate(column.names)}
        codes = {address: code_of.get(labels.get(name), -1) for address, labels in self._labels.items()}
        column.codes.extend(map(codes.__getitem__, self._label_lists))
        return column

    def store_columns(self) -> dict[str, Numbers | Names]:
        names = sorted({name for labels in self._labels.values() for name in labels})
        labels = {f"label.{name}": self._label_column(name) for name in names}
        return {"samples": self._samples, "period": self._numbers["period"], **self._names, **labels}
