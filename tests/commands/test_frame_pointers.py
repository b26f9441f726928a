"""Frame pointers carry a stack on where rules and copies give out, but only as far as there is evidence."""

import json
import struct

import pytest
from harness import run
from naming import build, need, record_with_perf
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USER, USUAL
from recording import CLOCK, parse_stacks, record, stacks, written
from test_record_stacks import perf, sample_sizes
from test_stack_ends import GENERATED, NO_FILE, STACK, X86_REGISTERS, Program, function

RECORD = "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register rbp"
X86 = (
    function("_start", ".cfi_undefined rip; call outer; .in_start: hlt")
    + function("outer", f"{RECORD}; call large; .in_outer: call twice; .after_twice: call jumps; .after_jumps: "
               "call *%rax; .after_indirect: nop; .after_no_call: ret")
    + function("large", f"{RECORD}; call leaf; .in_large: leave; ret")
    + function("twice", f"{RECORD}; call leaf; call leaf; ret")
    + function("jumps", f"{RECORD}; call leaf; pop %rbp; jmp large")
    + function("frameless", "sub $4104, %rsp; .cfi_def_cfa_offset 4112; call large; .in_frameless: ud2")
    + function("leaf", "ret")
    + function("builtin", "push %rbp; .byte 0x48, 0x8b, 0xec; .in_prologue: call *%rax; .in_builtin: jmp *%rcx",
               cfi=False)
    + function("opaque", ".byte 6; push %rbp; mov %rsp, %rbp; .in_opaque: jmp *%rcx", cfi=False)
    + function("handler", "call *%rax; .in_handler: jmp *%rcx", cfi=False)
    + function("switches", "push %rbx; push %r12; .cases: jmp *%rax; .in_case: jmp .cases", cfi=False)
    + function("nameless", "push %rax; call leaf; .in_nameless: pop %rcx; ret", cfi=False)
)  # fmt: skip
FAR = STACK + 0x20000
TAIL_MARK = 0x6166617266700000


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("x86"), "x86_64-linux", "x86_64", X86, X86_REGISTERS)


def with_tail(afar, program, words, first_record, returns, **registers):
    """The names and the sources of a stack whose copy has that tail of the kernel's chain after it."""
    stored = [*words, *returns, first_record, TAIL_MARK + len(returns)]
    stack = struct.pack(f"<{len(stored)}Q", *map(program.at, stored))
    path = program.record(USUAL | CALLCHAIN | REGS_USER | STACK_USER, {"sp": STACK, **registers}, stack=stack)
    sizes = [stack + struct.pack("<Q", size) for size in (len(stack), 8 * len(words))]
    path.write_bytes(path.read_bytes().replace(*sizes))
    flags = ("-i", path, "--symfs", program.folder)
    [names] = parse_stacks(afar("script", *flags, "-F", "ip,sym").out)
    return " ".join(names), json.loads(afar("doctor", "--json", *flags).out)["callers"]


@pytest.mark.parametrize(
    ("words", "bp", "returns", "expected"),
    [
        ([".in_large"], FAR, [".in_outer", ".in_start"], "leaf large outer _start"),
        ([".in_large", FAR, ".in_large"], STACK + 8, [".in_outer", ".in_start"], "leaf large large outer _start"),
        ([".in_large"], FAR, [".in_builtin", ".after_indirect", ".in_start"], "leaf large builtin outer _start"),
        # The chain starts at another record than the last frame's.
        ([".in_large"], FAR + 16, [".in_outer", ".in_start"], "leaf large"),
        # The record is a caller's, so the frames in between would be left out.
        ([".in_frameless"], FAR, [".in_start"], "leaf frameless"),
        ([".in_large"], FAR, [".in_frameless", ".in_start"], "leaf large frameless"),
        ([".in_large"], FAR, [".in_handler", ".in_start"], "leaf large handler"),
        ([".in_large"], FAR, [".in_outer", ".after_no_call", ".in_start"], "leaf large outer"),
        ([".in_large"], FAR, [GENERATED + 9, ".in_large", ".in_start"], "leaf large [unknown]"),
        ([".in_large"], FAR, [NO_FILE + 9, ".in_start"], "leaf large"),
        ([".in_large"], FAR, [0x1234, ".in_start"], "leaf large"),
    ],
)
def test_the_chain_counts_as_far_as_the_evidence_agrees(afar, x86, words, bp, returns, expected):
    assert with_tail(afar, x86, words, FAR, returns, ip="leaf", bp=bp)[0] == expected


def test_doctor_counts_the_callers_of_each_source(afar, x86):
    words = [".in_nameless", 0, ".in_large"]
    found = with_tail(afar, x86, words, FAR, [".in_outer", ".in_outer", ".in_start"], ip="leaf", bp=FAR)
    assert found == ("leaf nameless large outer outer _start", {"tables": 1, "code": 1, "frame_pointers": 3})


ABOVE = [STACK + 40, ".after_indirect", 0, 0, ".in_start"]


@pytest.mark.parametrize(
    ("ip", "bp", "words", "expected"),
    [
        ("leaf", STACK + 16, [".in_builtin", 0, *ABOVE[:2], 0, *ABOVE[3:]], "root reached: leaf builtin outer _start"),
        (".in_prologue", STACK + 16, [0, 0, *ABOVE], "root reached: builtin outer _start"),
        (".in_opaque", STACK + 16, [0, 0, *ABOVE], "root reached: opaque outer _start"),
        # Unless the code can be followed, a return address below the record may be the leaf's own.
        (".in_opaque", STACK + 16, [".in_large", 0, *ABOVE], "no rule: opaque"),
        ("leaf", STACK + 16, [".in_handler", 0, *ABOVE], "no rule: leaf handler"),
        ("leaf", STACK + 16, [".in_builtin", 0, STACK + 40, ".after_no_call", *ABOVE[2:]], "no rule: leaf builtin"),
    ],
)
def test_code_without_rules_is_left_by_a_record_that_it_made(x86, ip, bp, words, expected):
    assert x86.unwind(words, ip=ip, bp=bp) == expected


def test_the_case_of_a_switch_has_the_frame_of_its_jump(x86):
    words = [".in_start", 0, ".after_indirect", 0, ".in_start"]
    assert x86.unwind(words, ip=".in_case", bp=STACK + 24) == "root reached: switches outer _start"


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        (["leaf", ".in_outer", ".in_start"], ["leaf", ".in_large", ".in_outer", ".in_start"]),
        (["leaf", ".after_twice"], ["leaf", "twice", ".after_twice"]),
        (["leaf", ".after_jumps"], None),
        (["leaf", ".after_indirect"], None),
        (["large", ".in_outer"], None),
        ([".in_large", ".after_twice"], None),
    ],
)
def test_the_call_before_a_chain_s_first_return_names_the_leaf_s_caller(afar, x86, chain, expected):
    path = x86.record(USUAL | CALLCHAIN, {}, chain=[USER, *map(x86.at, chain)])
    printed = afar("script", "-i", path, "--symfs", x86.folder, "-F", "ip").out
    assert [int(word, 16) & 0xFFFFF for word in printed.split()] == [
        x86.at(place) & 0xFFFFF for place in expected or chain
    ]


@pytest.mark.parametrize(
    ("target", "arch", "call", "leave", "link", "abi"),
    [
        ("riscv64-linux", "riscv64", "jal", "ret", 1, 2),
        ("s390x-linux", "s390x", "brasl %r14,", "br %r14", 14, 2),
        ("arm-linux-gnueabihf", "armv7l", "bl", "bx lr", 14, 1),
    ],
)
def test_elsewhere_the_link_register_does(afar, tmp_path, target, arch, call, leave, link, abi):
    source = function("main", f"{call} caller; .in_main: {leave}")
    source += function("caller", f"{call} leaf; .in_caller: {leave}") + function("leaf", leave)
    program = Program(tmp_path, target, arch, source, {"lr": link})
    for chain in (["leaf", ".in_main"], ["leaf", ".in_caller", ".in_main"]):
        addresses = [USER, *map(program.at, chain)]
        path = program.record(USUAL | CALLCHAIN | REGS_USER, {"lr": ".in_caller"}, chain=addresses, abi=abi)
        printed = afar("script", "-i", path, "--symfs", tmp_path, "-F", "ip,sym").out
        assert parse_stacks(printed) == [["leaf", "caller", "main"]]


LARGE_FRAME = r"""
#include <string.h>
#define KEEP __attribute__((noipa))
KEEP void spin(char *block) { for (volatile long i = 0; i < 60000000; i++); }
KEEP void large(void) { char block[100000]; spin(memset(block, 0, sizeof(block))); }
KEEP void again(int levels) { levels ? again(levels - 1) : large(); }
int main(void) { again(2); }
"""
WHOLE = ("spin", "large", "again", "again", "again", "main")


def spinning(all_stacks):
    return {tuple(stack[: len(WHOLE)]) for stack in all_stacks if stack[0] == "spin" and len(stack) > 2}


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
def test_a_frame_that_no_copy_holds(afar, load, graph):
    record(afar, *CLOCK, "--call-graph", graph, build(afar.folder / "program", LARGE_FRAME, "-O0"))
    assert spinning(stacks(afar)) == {WHOLE}
    found = json.loads(afar("doctor", "--json").out)
    assert found["complete_percent"] > 80 and found["callers"]["frame_pointers"] > 3 * found["complete"]

    theirs = parse_stacks(perf(afar, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym").out)
    assert all(stack.count("spin") <= 1 for stack in theirs)
    if graph == "unwind":
        assert spinning(theirs) == {WHOLE} and sorted(sample_sizes(afar))[len(theirs) // 2] < 200
    else:
        afar("inject", "--convert-callchain", "-i", "perf.data", "-o", "done.data")
        assert json.loads(afar("doctor", "--json", "-i", "done.data").out)["callers"] == found["callers"]


STRAYING = r"""
#include <stdlib.h>
int main(void)
{
    volatile unsigned long *data = malloc(16);
    data[0] = (unsigned long)data;
    data[1] = atol(getenv("N"));
    data[1]++;
    __asm__ volatile("push %%rbp; mov %0, %%rbp; mov $200000000, %%ecx; 1: dec %%ecx; jnz 1b; pop %%rbp"
                     : : "d"(data) : "rcx", "memory");
}
"""


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
def test_a_chain_that_strays_into_the_heap_is_not_stored(afar, load, graph):
    program = build(afar.folder / "program", STRAYING, "-O0")
    secret = 0x5345435245542120
    for mode, is_stored in (("fp", True), (graph, False)):
        record(afar, *CLOCK, "--call-graph", mode, program, env={"N": str(secret - 1)})
        assert (struct.pack("<Q", secret) in written(afar)) == is_stored


SORTING = r"""
#include <stdlib.h>
#define KEEP __attribute__((noipa))
KEEP int spin(const void *left, const void *right) { for (volatile long i = 0; i < 3000000; i++); return 1; }
KEEP void rank(void) { int values[16] = { 0 }; qsort(values, 16, sizeof(*values), spin); }
int main(void) { rank(); }
"""


def test_a_library_with_neither_symbols_nor_tables(afar, load):
    need("musl-gcc")
    run(
        "musl-gcc",
        "-O2",
        "-fno-optimize-sibling-calls",
        "-xc",
        "-",
        "-o",
        afar.folder / "program",
        stdin=SORTING.encode(),
    )
    record_with_perf(afar.folder, "--call-graph", "dwarf", afar.folder / "program")
    found = [stack for stack in stacks(afar) if stack[0] == "spin"]
    assert found and all(stack[stack.index("rank") :][:2] == ["rank", "main"] for stack in found)
