"""A small product as a team ships it: built here, stripped for the board, and recorded there."""

import platform
import shutil
import time

from harness import run
from naming import build_id, library, offsets
from perfdata import IN_KERNEL, KERNEL, USER, PerfData

BASE, PID = 0x10000, 7
ON_BOARD = "/opt/shipped/libwork.so"
KERNEL_START, KERNEL_ID = 0xFFFFFFFF81000000, bytes(range(20))
KALLSYMS = f"{KERNEL_START:x} T _text\n{KERNEL_START + 0x100:x} T do_io\n{KERNEL_START + 0x1000:x} T _etext\n"
SOURCE = """\
static inline __attribute__((always_inline)) int scale(volatile int *x) { return *x * %d; }
static __attribute__((noinline, used)) int work(volatile int *x) { return scale(x); }
static __attribute__((used)) int main(volatile int *x) { return work(x) + 1; }
"""


class Product:
    """`full` has everything; `stripped` and `debug` are its two halves. Only `full` is in `tree`."""

    def __init__(self, folder, *flags, factor=3, on_board=ON_BOARD):
        self.tree, self.on_board = folder / "build", on_board
        self.full = library(self.tree / "obj/deep/libwork.so", SOURCE % factor, "-g", "-w", *flags)
        self.source = self.full.with_name("libwork.so.src")
        self.stripped, self.debug = folder / "stripped", folder / "debug"
        run("objcopy", "--only-keep-debug", self.full, self.debug)
        run("strip", "-o", self.stripped, self.full)
        self.id = None if "-Wl,--build-id=none" in flags else build_id(self.full)
        self.work, self.main = offsets(self.full, "work", "main")

    def add_to(self, data, base=BASE, samples=1):
        data.mmap(PID, base, 0x10000, self.on_board, build_id=self.id and bytes.fromhex(self.id))
        if self.id:
            data.build_id(self.on_board, bytes.fromhex(self.id))
        for _ in range(samples):
            data.sample(PID, base + self.work, chain=[USER, base + self.work, base + self.main + 1])
        return data

    def recording(self, samples=1, kernel=False):
        data = self.add_to(PerfData(arch=platform.machine()), samples=samples)
        return self.add_kernel_sample(data) if kernel else data

    def add_kernel_sample(self, data):
        data.kernel_mmap(KERNEL_START, 0x1000)
        data.build_id("[kernel.kallsyms]", KERNEL_ID, IN_KERNEL)
        data.sample(PID, KERNEL_START + 0x110, mode=IN_KERNEL, chain=[KERNEL, KERNEL_START + 0x110])
        return data

    def install(self, root, file=None):
        """Puts the stripped file where the board has it, under `root`."""
        place = root / self.on_board.lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file or self.stripped, place)
        return root


def names(afar, *arguments, **options):
    """The function of each frame of each sample."""
    done = afar("script", "-F", "ip,sym", "--no-inline", *arguments, **options)
    return [line.split()[1] for line in done.out.splitlines() if line.strip()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


NAMED, UNNAMED = ["work", "main"], ["[unknown]", "[unknown]"]
