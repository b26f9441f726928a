"""Generated code with unwind rules, in files of its own, and made while its samples are being read."""

import json
import struct
import subprocess
import time

import pytest
from harness import SANITIZER_SETTINGS
from naming import UNKNOWN, put
from perfdata import CALLCHAIN, REGS_USER, SAMPLE_ID_ALL, STACK_USER, USUAL, Event, PerfData
from recording import parse_stacks, wait_until
from test_jitdump import CODE, MONOTONIC, PID, USE_CLOCKID, Dump, recording
from test_stack_ends import BASE, STACK, X86, X86_REGISTERS, Program

UNWINDING_INFO = 4


def with_rules(dump, code_size, frame_size):
    """The next function has `frame_size` bytes of frame, with its return address, from its fifth byte on."""
    cie = struct.pack("<II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
    fde = struct.pack("<IIiI", 20, 28, -(32 + (code_size + 7 & ~7)), code_size) + b"\0\x44\x0e%c\0\0\0\0" % frame_size
    data = cie + fde + bytes(4) + bytes(20)
    return dump.add(UNWINDING_INFO, 5, struct.pack("<3Q", len(data), 20, len(data)) + data)


def test_an_unwinding_record_serves_the_next_function_wherever_it_moves(afar):
    program = Program(afar.folder, "x86_64-linux", "x86_64", X86, X86_REGISTERS)
    dump = with_rules(Dump(), 27, 24).load(10, "described", CODE, 1, bytes(27)).load(11, "bare", CODE + 64, 2)
    put(afar.folder / "jit-7.dump", "").write_bytes(dump.move(30, CODE, CODE + 128, 1).bytes)
    sample_type = USUAL | CALLCHAIN | REGS_USER | STACK_USER
    flags = (SAMPLE_ID_ALL, USE_CLOCKID)
    data = PerfData(Event(sample_type=sample_type, flags=flags, clock_id=MONOTONIC, user_registers=3 << 7))
    for start, size, path in [(BASE, 0x100000, "/program"), (0x1000, 1, "/jit-7.dump"), (CODE, 0x1000, "//anon")]:
        data.mmap(PID, start, size, path, time=1)
    callers = [program.at(".in_middle"), 0, program.at(".in_start")]
    for when, address, words in [(20, CODE, 0), (21, CODE + 26, 2), (22, CODE + 72, 2), (31, CODE + 136, 2)]:
        stack = struct.pack(f"<{words + 3}Q", *[0] * words, *callers)
        data.sample(PID, address, time=when, registers=[STACK, address], stack=stack)
    flags = ("-i", data.write(afar.folder / "perf.data"), "--symfs", afar.folder)
    whole = ["described", "middle", "_start"]
    assert parse_stacks(afar("script", *flags, "-F", "ip,sym").out) == [whole, whole, ["bare"], whole]
    assert json.loads(afar("doctor", "--json", *flags).out)["callers"] == {"tables": 6, "code": 0, "frame_pointers": 0}


@pytest.mark.parametrize("is_pipe", [False, True])
def test_a_map_names_code_in_a_file_that_is_not_elf(afar, is_pipe):
    program = Program(afar.folder, "x86_64-linux", "x86_64", X86, X86_REGISTERS)
    put(afar.folder / "library.dll", "MZ" + "\0" * 100)
    put(afar.folder / "tmp/perf-7.map", f"5100 10 compiled\n{program.at('leaf'):x} 1 listed_too\n")
    data = PerfData(Event(sample_type=USUAL))
    data.mmap(PID, CODE, 0x1000, "/library.dll", offset=0x3000)
    data.mmap(PID, 0x8000, 0x1000, "/missing.so")
    data.mmap(PID, BASE, 0x100000, "/program")
    for address in (0x5104, 0x8000, program.at("leaf")):
        data.sample(PID, address)
    source = {"stdin": data.as_pipe()} if is_pipe else {}
    path = "-" if is_pipe else data.write(afar.folder / "perf.data")
    printed = afar("script", "-i", path, "--symfs", afar.folder, "-F", "ip,sym,dso", **source).out
    assert [line.split()[1:] for line in printed.splitlines()] == [
        ["compiled", "(/tmp/perf-7.map)"],
        [UNKNOWN, "(/missing.so)"],
        ["leaf", "(/program)"],
    ]


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_perf_s_pipe_gets_the_names_of_later_code(afar, kind):
    path = put(afar.folder / ("tmp/perf-7.map" if kind == "map" else "work/jit-7.dump"), "")
    shown, data, dump, sent = afar.folder / "shown", recording(), Dump(), 0
    command = [afar.path, "script", "-i", "-", "--symfs", afar.folder, "-F", "ip,sym"]
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL, "bufsize": 0, "env": SANITIZER_SETTINGS}
    with shown.open("w") as output, subprocess.Popen(command, stdout=output, **options) as reader:
        for number, name in enumerate(["early", "late"]):
            address, before = CODE + 64 * number, path.stat().st_size
            with path.open("ab") as file:
                loaded = dump.load(time.monotonic_ns(), name, address, number).bytes[before:]
                file.write(f"{address:x} 20 {name}\n".encode() if kind == "map" else loaded)
            data.sample(PID, address, time=time.monotonic_ns())
            for _ in range(2):
                data.round()
            reader.stdin.write(data.as_pipe()[sent:])
            sent = len(data.as_pipe())
            wait_until(lambda number=number: len(shown.read_text().splitlines()) > number)
        reader.stdin.close()
    assert shown.read_text().split()[1::2] == ["early", "late"]
