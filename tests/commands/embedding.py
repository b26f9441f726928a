"""What the tests of libafar, the Python package and script -s share."""

import re
import struct

from harness import BUILD, ROOT
from perfdata import ADDR, BRANCH_STACK, CALLCHAIN, DATA_SRC, RAW, REGS_USER, USUAL, WEIGHT, Event, PerfData

EXAMPLE, SYSROOT, KALLSYMS = (ROOT / "examples" / name for name in ("mandelbrot-armhf.data", "sysroot", "kallsyms"))
EXAMPLE_OPTIONS = ("-i", EXAMPLE, "--symfs", SYSROOT, "--kallsyms", KALLSYMS)
USER_CONTEXT = 2**64 - 512

FIELDS = [
    ("unsigned short common_type", 0, 2, 0),
    ("unsigned char common_flags", 2, 1, 0),
    ("unsigned char common_preempt_count", 3, 1, 0),
    ("int common_pid", 4, 4, 1),
    ("char name[8]", 8, 8, 1),
    ("int delta", 16, 4, 1),
    ("__data_loc char[] path", 20, 4, 1),
    ("unsigned long args[2]", 24, 16, 0),
    ("u8 mac[4]", 40, 4, 0),
    ("unsigned int state", 44, 4, 0),
]
FIELD = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n"
FORMAT = (
    "name: thing\nID: 7\nformat:\n"
    + "\n".join("".join(FIELD.format(*field) for field in part) for part in (FIELDS[:4], FIELDS[4:]))
    + '\nprint fmt: "%s %s", __print_symbolic(REC->delta, { -5, "LESS" }, { 1, "MORE" }), '
    + 'REC->state ? __print_flags(REC->state & 7, "|", { 1, "A" }, { 2, "B" }) : "R"\n'
)


def build_setting(name):
    return re.search(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


def write_mixed_recording(path, big_endian=False, delta=-5, file=b"/p\xff"):
    """A tracepoint with every kind of field, a sample with every detail, and a context switch."""
    details = USUAL | ADDR | BRANCH_STACK | REGS_USER | WEIGHT | DATA_SRC | CALLCHAIN
    data = PerfData(
        Event("demo:thing", USUAL | RAW | CALLCHAIN, type=2, config=7),
        Event("cycles", details, type=0, user_registers=0b100000011, branch_sample_type=8),
        big_endian=big_endian,
    )
    data.tracepoints({"demo": [FORMAT]})
    data.clock(1_700_000_000_000_000_000, 3_000_000_000)
    data.comm(5, "app")
    data.mmap(5, 0x400000, 0x1000, "/absent/app", build_id=b"\xab" * 20)
    values = (7, 1, 2, 5, b"abc", delta, 4 << 16 | 48, 1, 2**63 + 2, b"\1\2\3\xff", 3, file)
    raw = struct.pack("<>"[big_endian] + "HBBi8siIQQ4sI4s", *values)
    chain = [USER_CONTEXT, 0x400010, 0x1234]
    data.sample(5, 0x400010, time=3_000_000_123, cpu=1, raw=raw, chain=chain)
    data.sample(5, 0x400010, time=3_100_000_000, event=1, chain=chain, address=77, registers=[1, 2, 3], weight=9,
                branches=[(0x400020, 0x10, True, 4)], data_source=0x68100142)  # fmt: skip
    data.switch(5, True, time=3_200_000_000)
    data.lost(4)
    data.write(path)
    return path


def stacks_of_script(afar):
    """The function names of each sample of the example, as `afar script` has them."""
    blocks = afar("script", *EXAMPLE_OPTIONS, "-F", "ip,sym").out.strip().split("\n\n")
    return [[line.split()[1] for line in block.strip().splitlines()] for block in blocks]
