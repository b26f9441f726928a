"""What is true of a guest's recordings, whatever afar says."""

import bisect
import re
from collections import namedtuple

# The functions of known_stacks.c in each stack, innermost first. Those of libc lie between.
STACKS = {
    "burn_nested": ["second", "first", "main"],
    "burn_deep": ["descend"] * 20 + ["main"],
    "burn_sorting": ["compare", "sort", "main"],
    "burn_signalled": ["handler", "interrupt", "main"],
    "burn_threaded": ["thread_main"],
    "burn_forked": ["spawn", "main"],
}

# Shell functions that keep the zram module busy. A test that uses them loads ZRAM_MODULES.
ZRAM_MODULES = ["lzo-rle", "zram"]
ZRAM = """
zram_start() { echo 32M >/sys/block/zram0/disksize; }
zram_stop() { echo 1 >/sys/block/zram0/reset; }
zram_work="dd if=/dev/zero of=/dev/zram0 bs=1M count=32 oflag=direct"
"""

Frame = namedtuple("Frame", "address name file")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)$")


def parse_stacks(text):
    """The frames of each sample in the output of `script -F ip,sym,dso`."""
    stacks = [[FRAME.match(line) for line in sample.splitlines() if line] for sample in text.split("\n\n")]
    return [[Frame(int(frame[1], 16), frame[2], frame[3]) for frame in stack] for stack in stacks if stack]


class Kallsyms:
    def __init__(self, text):
        self.names = {}
        for address, _, name, *module in map(str.split, text.splitlines()):
            if not name.startswith(("$", ".L")):
                self.names.setdefault(int(address, 16), []).append((name.lstrip("."), "".join(module)))
        self.addresses = sorted(self.names)

    def at(self, address):
        """Each (name, module) of the symbol that holds the address."""
        below = bisect.bisect_right(self.addresses, address)
        return self.names[self.addresses[below - 1]] if below else [("[unknown]", "")]

    def functions_of(self, module):
        return {name for names in self.names.values() for name, owner in names if owner == module}
