"""Go programs, whose runtime moves between stacks without saying so in its CFI."""

import json
import re
import struct

import pytest
from go_programs import go_build
from harness import BUILD, run
from naming import addresses, build, offset_of, record_with_perf
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USUAL, Event, PerfData

BASE, STACK = 0x10000000, 0x70000000
SWITCHES = re.compile(r"runtime\.(systemstack|mcall|morestack|asmcgocall|nanotime1)(\.abi0)?")


def stack_ends(recording, *root):
    lines = [line.split("\t") for line in run(BUILD / "tests/print_stack_ends", recording, *root).out.splitlines()]
    return [(end, [frame.split("@")[0] for frame in frames.split()]) for end, frames in lines]


def test_only_frame_pointers_lead_past_a_switch(tmp_path):
    stacks = stack_ends(record_with_perf(tmp_path, "--call-graph", "dwarf", go_build(tmp_path, "switches.go")))
    switched = [(end, names) for end, names in stacks if any(map(SWITCHES.fullmatch, names))]
    assert any(SWITCHES.fullmatch(names[-1]) for _, names in switched)
    for end, names in switched:
        assert end in ("no rule", "root reached")
        assert "runtime.mstart.abi0" not in names or "main.descend" not in names, names


@pytest.mark.parametrize(
    ("flags", "is_stripped"),
    [([], False), ([], True), (["-ldflags=-linkmode=external"], False)],
    ids=["whole", "stripped", "linked-by-gcc"],
)
def test_the_runtime_tells_which_functions_switch(afar, tmp_path, flags, is_stripped):
    program = go_build(tmp_path, "switches.go", *flags, GOARCH="amd64")
    table = addresses(program)
    at = {name.removesuffix(".abi0"): BASE + offset_of(program, address) for name, address in table.items()
          if name.startswith(("main.descend", "runtime.mcall", "runtime.systemstack", "runtime.goexit"))
          and ".." not in name and "·" not in name}  # fmt: skip
    if is_stripped:
        run("objcopy", "--strip-all", "--keep-section=.debug_frame", "--keep-section=.zdebug_frame", program)

    data = PerfData(Event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER, user_registers=1 << 7 | 1 << 8))
    data.mmap(7, BASE, 0x1000000, "/program")
    words = [at["runtime.goexit"] + 1] * 8
    for name in ("main.descend", "runtime.mcall", "runtime.systemstack"):
        data.sample(7, 0, registers=[STACK, at[name]], stack=struct.pack("<8Q", *words))
    ends = [(end, len(names)) for end, names in stack_ends(data.write(tmp_path / "perf.data"), tmp_path)]
    assert ends == [("root reached", 2), ("no rule", 1), ("no rule", 1)]
    found = json.loads(afar("doctor", "--json", "-i", "perf.data", "--symfs", tmp_path).out)
    assert [(cut["reason"], cut["stacks"]) for cut in found["incomplete"]] == [("stack-switch", 2)]


# The layout since Go 1.20, with the start of the code left to the loader.
TABLE = """
.text; .globl _start; _start: ret; .switches: ret; .end:
.section .gopclntab, "a"
.table: .long 0xfffffff1; .byte 0, 0, 1, 8; .quad 2, 0, 0, 0, 0, 0, 0, .index - .table
.index: .long 0, .first - .index, 1, .second - .index, 2, 0
.first: .fill 41; .byte 1, 0, 0
.second: .fill 41; .byte 2, 0, 0
"""
# An older Go, whose table does not say, with the same two functions.
SYMBOLS = """
.text; .globl _start; _start: .cfi_startproc; .cfi_undefined rip; ret; .cfi_endproc
.type runtime.mcall, %function; runtime.mcall: .cfi_startproc; ret; .cfi_endproc; .size runtime.mcall, 1
.section .note.go.buildid, "a"; .long 0, 0, 0
"""


@pytest.mark.parametrize("source", [TABLE, SYMBOLS], ids=["newer", "older"])
def test_other_versions_of_go(tmp_path, source):
    program = build(tmp_path / "program", source, "--target=x86_64-linux", "-fuse-ld=lld", "-nostdlib", "-static",
                    compiler="clang", language="assembler")  # fmt: skip
    data = PerfData(Event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER, user_registers=1 << 7 | 1 << 8))
    data.mmap(7, BASE, 0x100000, "/program")
    start = BASE + offset_of(program, addresses(program)["_start"])
    for place in (start, start + 1):
        data.sample(7, 0, registers=[STACK, place], stack=bytes(64))
    assert [end for end, _ in stack_ends(data.write(tmp_path / "perf.data"), tmp_path)] == ["root reached", "no rule"]
