"""afar mem, the memory keys, branch history, and the fields of script that show code."""

import re

import perfdata as pd
import pytest
from machines import MACHINES, Machine, Pretended, needs_machines, pmu, x86
from naming import addresses, build, offsets
from recording import FAULTS, need_events
from reporting import FUNCTIONS, address_in, flat, recording
from tmux import Tmux

LOAD, HIT, L1, RAM, SNOOP_NONE, TLB_MISS = 2, 2 << 5, 8 << 5, 0x80 << 5, 2 << 19, (4 | 16) << 26
BASE = 0x400000
CODE = """
    .text
    .globl first, call, second, leave, _start
    .type first, @function; .type second, @function
_start:
first:  push %rbp
        xor %eax, %eax
call:   call second
        pop %rbp
        ret
    .size first, . - first
second: inc %eax
leave:  ret
    .size second, . - second
"""


def rows(done):
    return [line.split("|") for line in done.out.splitlines() if line and not line.startswith("#")]


@pytest.fixture(params=[False, True], ids=["little", "big"])
def accesses(afar, request):
    data = recording(flat("loads", pd.ADDR | pd.WEIGHT | pd.DATA_SRC), big_endian=request.param)
    for weight, address, source in [(10, 0x1008, L1), (10, 0x1010, L1), (80, 0x2000, RAM | TLB_MISS)]:
        where = {"mode": pd.IN_KERNEL, "address": address, "data_source": LOAD | HIT | SNOOP_NONE | source}
        data.sample(7, address_in(FUNCTIONS[0]), weight=weight, period=1000, **where)
    data.write(afar.folder / "perf.data")
    return lambda *words: afar(*words, "-i", "perf.data", "--stdio", "--field-separator=|")


def test_accesses_weigh_by_their_latency(accesses):
    done = accesses("report", "--mem-mode", "-s", "mem,snoop,tlb,locked,dcacheline")
    assert [[cell.strip() for cell in row] for row in rows(done)] == [
        ["80.00%", "Local RAM hit", "None", "L2 miss", "No", "[k] 0x0000000000002000"],
        ["20.00%", "L1 hit", "None", "N/A", "No", "[k] 0x0000000000001000"],
    ]
    assert "# Total weight : 100\n" in done.out
    assert [row[0].strip() for row in rows(accesses("report", "-s", "mem"))] == ["66.67%", "33.33%"]


def test_mem_report_has_perfs_columns(accesses):
    def headings(*words):
        return re.search(r"# +Overhead.*", accesses("mem", *words).out)[0].replace(" ", "").split("|")[1:]

    assert headings("report")[:7] == [
        *("Samples", "LocalWeight", "Memoryaccess", "Symbol", "SharedObject", "DataSymbol", "DataObject")
    ]
    assert "LocalWeight" not in headings("-t", "store", "report")
    assert headings("report", "-p", "--data-page-size")[-2:] == ["DataPhysicalAddress", "DataPageSize"]


def test_a_recording_without_sources_is_refused(afar):
    recording().write(afar.folder / "perf.data")
    assert "afar mem record" in afar("mem", "report", "-i", "perf.data", status=1).err


def test_data_addresses_are_named_after_variables(afar):
    need_events(*FAULTS)
    source = "volatile char table[1 << 20]; int main(void) { table[700000] = 1; }"
    program = build(afar.folder / "program", source, "-O1")
    afar("mem", "record", "-N", *FAULTS, "-o", "perf.data", program)
    done = afar("mem", "report", "-i", "perf.data", "--stdio", "-S", "main", "-s", "symbol_daddr")
    assert f"[.] table+{700000:#x}" in done.out


def test_archive_takes_the_files_of_variables_and_no_other_data(afar):
    program = build(afar.folder / "program", "int main(void) {}")
    (afar.folder / "words.txt").write_text("no program\n" * 100)
    data = pd.PerfData(pd.Event(sample_type=pd.USUAL | pd.ADDR))
    data.mmap(7, 0x1000, 0x1000, str(program), offset=0x1000)
    data.mmap(7, 0x2000, 0x1000, str(program), offset=0x2000, protection=3)
    data.mmap(7, 0x3000, 0x1000, str(afar.folder / "words.txt"), protection=1)
    for address in (0x2008, 0x3008):
        data.sample(7, 0x9000, address=address)
    done = afar("archive", "--all", "-i", data.write(afar.folder / "perf.data"), "--symfs", "/", "-o", "all.tar")
    [line] = done.err.splitlines()
    assert "the recording, 1 binary;" in line


MEMORY = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82"}
LEADER = {"mem-loads-aux": "event=0x03,umask=0x82"}


@needs_machines
@pytest.mark.parametrize(
    ("pmus", "words", "wanted"),
    [
        ({"cpu": x86(4, MEMORY)}, [], {(4, 0x1CD, 30), (4, 0x82D0, 0)}),
        ({"cpu": x86(4, MEMORY)}, ["-t", "store"], {(4, 0x82D0, 0)}),
        ({"cpu": x86(4, MEMORY | LEADER)}, ["-t", "load", "--ldlat", "9"], {(4, 0x8203, 0), (4, 0x1CD, 9)}),
        (
            {"cpu_core": x86(4, MEMORY, cpus="0"), "cpu_atom": x86(8, MEMORY, cpus="1")},
            ["-t", "store"],
            {(4, 0x82D0, 0), (8, 0x82D0, 0)},
        ),
    ],
)
def test_mem_record_opens_the_events_of_the_machine(afar, pmus, words, wanted):
    machine = Pretended(afar, Machine(pmus))
    machine("mem", "record", "-N", "-o", "perf.data", *words, "true")
    assert {(event["type"], event["config"], event["config1"]) for event in machine.opened()} == wanted
    assert all(event["sample_type"] & pd.ADDR and event["sample_type"] & pd.DATA_SRC for event in machine.opened())


@needs_machines
def test_mem_record_says_what_a_machine_cannot_do(afar):
    def refusal(machine, *words):
        return Pretended(afar, machine)("mem", "record", "-o", "perf.data", *words, "true", status=1).err

    assert "no PMU of this machine samples loads" in refusal(MACHINES["cortex-a9"])
    assert "ibs_op samples all operations" in refusal(Machine({"ibs_op": pmu(11, {}, {})}), "-t", "load")


@pytest.fixture
def branching(afar):
    """Writes a recording of samples in CODE, each an address and its branches from the newest on."""
    program = build(afar.folder / "code", CODE, "-nostdlib", "-static", "-Wl,--build-id", language="assembler")
    at = dict(zip(("first", "call", "second", "leave"), offsets(program, "first", "call", "second", "leave")))
    at = {name: BASE + offset for name, offset in at.items()}
    assert at["first"] == addresses(program)["first"]

    def write(*samples, kinds=8):
        data = pd.PerfData(flat("cycles", pd.BRANCH_STACK, branch_sample_type=kinds))
        data.mmap(7, BASE, 0x2000, str(program))
        for address, branches in samples:
            data.sample(7, address, branches=branches)
        data.write(afar.folder / "perf.data")

    write.at = at
    return write


def script(afar, fields, **options):
    return afar("script", "-i", "perf.data", "--symfs", "/", "-F", fields, **options)


def test_script_shows_the_sampled_instruction(afar, branching):
    branching((branching.at["call"], []), (0x1234, []))
    assert [line.split()[1:] for line in script(afar, "ip,insn,insnlen").out.splitlines()] == [
        ["ilen:", "5", "insn:", "e8", "02", "00", "00", "00"],
        ["ilen:", "0"],
    ]
    assert script(afar, "flags,ip").out.startswith(" " * 24 + script(afar, "ip").out.splitlines()[0])


def test_script_shows_the_instructions_between_branches(afar, branching):
    at = branching.at
    back = at["call"] + 5
    branching((back + 1, [(at["leave"], back, True, 4), (at["call"], at["second"], False, 1)]))
    assert [line.split() for line in script(afar, "ip,brstackinsn").out.strip().splitlines()[1:]] == [
        ["first+3:"],
        f"{at['call']:016x} insn: e8 02 00 00 00 # PRED 1 cycles [1]".split(),
        ["second:"],
        f"{at['second']:016x} insn: ff c0".split(),
        f"{at['leave']:016x} insn: c3 # MISPRED 4 cycles [5] 0.50 IPC".split(),
        ["first+8:"],
        f"{back:016x} insn: 5d".split(),
        f"{back + 1:016x} insn: c3".split(),
    ]


def test_code_that_cannot_have_run_is_left_out(afar, branching):
    at = branching.at
    branching((at["call"] + 1, [(at["leave"], at["first"])]))
    printed = script(afar, "ip,brstackinsn").out
    assert "the code does not lead from one to the other" in printed
    assert "insn: 55" not in printed
    branching((at["call"], [(at["leave"], at["first"])]), kinds=16)
    assert "needs every branch" in script(afar, "ip,brstackinsn", status=1).err


def test_branch_history_is_the_way_to_a_sample_with_loops_counted_once(afar, branching):
    at = branching.at
    one_round = [(at["leave"], at["first"]), (at["call"], at["second"])]
    branching((at["first"], one_round * 2), (at["first"], one_round * 5))
    words = ("report", "-i", "perf.data", "--symfs", "/", "--stdio", "--branch-history", "--no-children", "-s", "sym")
    lines = [line for line in afar(*words, "-g", "folded,callee,function").out.splitlines() if line[:1] not in "#"]
    assert [line.split() for line in lines] == [
        ["100.00%", "[.]", "first"],
        ["100.00%", "first;second;second;first"],
    ]


@pytest.mark.parametrize(("command", "keys"), [(["annotate"], []), (["report", "--no-branch-stack"], ["a"])])
def test_the_browser_shows_the_cycles_of_blocks(afar, branching, command, keys):
    at = branching.at
    branching(*((at["second"], [(at["leave"], at["first"], False, cycles)]) for cycles in (4, 12, 8)))
    tmux = Tmux(afar)
    try:
        tmux.start(*command, "-i", "perf.data", "--symfs", "/").shows("second")
        tmux.press(*keys or ["H"]).shows("Cycles", r" 8 │.*ret")
        tmux.press("c").shows(r"Cycles\(min/max\)", r" 8\(4/12\) │.*ret")
    finally:
        tmux.close()
