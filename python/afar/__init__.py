"""Read perf recordings, and count and sample live events. See docs/python.md."""

from ._columns import Columns, Names, Numbers
from ._counters import Count, Counters, count
from ._library import Error, library_version
from ._profile import Profile, Samples, open, sample
from ._store import Store, open_store
from ._values import Field, Frame, Sample, StoreSample

__version__ = library_version()
__all__ = [
    "Columns",
    "Count",
    "Counters",
    "Error",
    "Field",
    "Frame",
    "Names",
    "Numbers",
    "Profile",
    "Sample",
    "Samples",
    "Store",
    "StoreSample",
    "count",
    "open",
    "open_store",
    "sample",
]
