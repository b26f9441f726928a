"""Read perf recordings, and count and sample live events. See docs/python.md."""

from ._columns import Columns, Names, Numbers
from ._counters import Count, Counters, count
from ._library import Error, library_version
from ._profile import Profile, Samples, open, sample
from ._values import Field, Frame, Sample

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
    "count",
    "open",
    "sample",
]
