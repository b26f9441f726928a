"""Go programs, whose runtime moves between stacks without saying so in its CFI."""

import json
import re
import struct

import pytest
from go_programs import go_build, stack_ends
from harness import run
from naming import addresses, build, offset_of
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USUAL, Event, PerfData
from recording import need_events, record

BASE, STACK = 0x10000000, 0x70000000
# The callers that each function has in the programs.
CALLERS = {
    "main.descend": {"main.descend", "main.main"},
    "main.grow": {"main.grow", "main.sprout"},
    "main.main": {"runtime.main"},
    "runtime.main": {"runtime.goexit"},
    "runtime.mstart": set(),
    "main.count": {"main.bounce"},
    "bounce": {"visit"},
    "spin": {"visit"},
    "main._Cfunc_visit": {"main.travel"},
    "main.travel": {"main.main"},
}


def recorded_stacks(afar, folder, program):
    need_events()
    record(afar, "-F", "4000", "--call-graph", "unwind", program)
    stacks = stack_ends(folder / "perf.data")
    for _, names in stacks:
        assert "runtime.mcall" not in names[1:-1]
        for callee, caller in zip(names, names[1:]):
            assert caller in CALLERS.get(callee, {caller}), names
    return stacks


def assert_whole(stacks, *calls):
    """Nine in ten of the stacks that reach the first function go on with the others, and to the root."""
    through = [(end, names[names.index(calls[0]) :]) for end, names in stacks if calls[0] in names[1:]]
    whole = sum(end == "root reached" and tuple(names[: len(calls)]) == calls for end, names in through)
    assert whole >= 0.9 * len(through) > 0, through


def test_stacks_of_a_stripped_program_cross_to_the_goroutine(afar, tmp_path):
    stacks = recorded_stacks(afar, tmp_path, go_build(tmp_path, "switches.go", "-ldflags=-s -w"))
    assert_whole(stacks, "runtime.callers.func1", "runtime.systemstack", "runtime.callers", "main.descend")
    assert_whole(stacks, "runtime.gcBgMarkWorker.func2", "runtime.systemstack", "runtime.gcBgMarkWorker")
    assert_whole(stacks, "runtime.mcall")
    grown = [names[names.index("runtime.morestack") :] for _, names in stacks if "runtime.copystack" in names]
    # Since Go 1.21 morestack clears the frame pointer.
    if int(re.search(r"go1\.(\d+)", run("go", "version").out)[1]) < 21:
        assert any(names[1:3] == ["main.grow", "main.grow"] and names[-1] == "runtime.goexit" for names in grown)


def test_stacks_on_the_system_stack_go_past_a_fault(afar, tmp_path):
    stacks = recorded_stacks(afar, tmp_path, go_build(tmp_path, "faults.go", "-ldflags=-s -w"))
    switched = [(end, names) for end, names in stacks if "runtime.systemstack" in names[1:]]
    assert_whole(switched, "runtime.sigpanic")
    for function in ("main.framed", "main.frameless"):
        assert_whole(switched, function, "main.attempt", "main.main")


def test_stacks_go_through_c_and_back(afar, tmp_path):
    program = go_build(tmp_path, "calls_c.go", CGO_CFLAGS="-O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls")
    stacks = recorded_stacks(afar, tmp_path, program)
    assert_whole(stacks, "runtime.cgocallback", "crosscall2", "bounce", "visit")
    assert_whole(stacks, "main._Cfunc_visit", "main.travel", "main.main")
    for leaf in ("spin", "main.count"):
        reach_go = ["main.travel" in names for _, names in stacks if names[:1] == [leaf]]
        assert sum(reach_go) >= 0.9 * len(reach_go) > 0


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
        run("strip", program)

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
