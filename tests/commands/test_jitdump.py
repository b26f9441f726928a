"""Generated code, named from jit-PID.dump with no inject step."""

import json
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import ROOT, run
from naming import UNKNOWN, need, put, record_with_perf
from perfdata import CALLCHAIN, REGS_USER, SAMPLE_ID_ALL, STACK_USER, USUAL, Event, PerfData

USE_CLOCKID, MONOTONIC = 25, 1
EM_X86_64, EM_S390 = 62, 22
CODE, PID = 0x5000, 7


class Dump:
    def __init__(self, big_endian=False, machine=EM_X86_64, padding=0, flags=0, version=1):
        self.order = ">" if big_endian else "<"
        self.bytes = self.pack("6IQQ", 0x4A695444, version, 40, machine, padding, PID, 0, flags)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body):
        self.bytes += self.pack("IIQ", kind, 16 + len(body), time) + body
        return self

    def load(self, time, name, address, index, code=bytes(32)):
        fields = self.pack("II4Q", PID, PID, address, address, len(code), index)
        return self.add(0, time, fields + name.encode() + b"\0" + code)

    def move(self, time, old, new, index):
        return self.add(1, time, self.pack("II5Q", PID, PID, new, old, new, 32, index))

    def lines(self, address, *entries):
        rows = b"".join(self.pack("QII", address + at, line, 0) + name + b"\0" for at, name, line in entries)
        return self.add(2, 0, self.pack("QQ", address, len(entries)) + rows)


def recording(monotonic=True, **machine):
    flags = (SAMPLE_ID_ALL, USE_CLOCKID) if monotonic else (SAMPLE_ID_ALL,)
    data = PerfData(Event(sample_type=USUAL, flags=flags, clock_id=MONOTONIC), **machine)
    data.mmap(PID, 0x1000, 0x1000, "/work/jit-7.dump", time=1)
    data.mmap(PID, CODE, 0x1000, "//anon", time=2)
    return data


def recording_with_sample(address):
    data = recording()
    data.sample(PID, address, time=20)
    return data


def read(afar, data, dump, *command):
    if dump:
        put(afar.folder / "work/jit-7.dump", "").write_bytes(dump.bytes)
    return afar(*command, "-i", data.write(afar.folder / "perf.data"), "--symfs", afar.folder)


def names(afar, data, dump, samples, fields="ip,sym"):
    for time, address in samples:
        data.sample(PID, address, time=time)
    done = read(afar, data, dump, "script", "-F", fields)
    return [line.split()[-1] for line in done.out.splitlines()], done.err


def busy_dump(**options):
    dump = Dump(**options).load(10, "first", CODE, 1).load(11, "steady", CODE + 0x200, 2).add(99, 12, b"of a new kind")
    return dump.move(20, CODE, CODE + 0x100, 1).load(30, "second", CODE + 16, 3).load(31, "empty", CODE, 4, b"")


@pytest.mark.parametrize("big_endian", [False, True])
def test_loads_moves_and_reuse_apply_from_their_time_on(afar, big_endian):
    data = recording(big_endian=big_endian, arch="s390x" if big_endian else "x86_64")
    data.mmap(PID, CODE, 0x1000, "//anon", time=16)  # as after mprotect()
    expected = {
        (5, CODE + 20): UNKNOWN,
        (15, CODE + 20): "first+0x14",
        (17, CODE + 20): "first+0x14",
        (18, CODE + 0x104): UNKNOWN,
        (25, CODE + 20): UNKNOWN,
        (26, CODE + 0x104): "first+0x4",
        (35, CODE + 20): "second+0x4",
        (36, CODE + 48): UNKNOWN,
    }
    dump = busy_dump(big_endian=big_endian, machine=EM_S390 if big_endian else EM_X86_64)
    assert names(afar, data, dump, expected, "ip,sym,symoff") == (list(expected.values()), "")


def test_a_child_inherits_the_code_and_exec_drops_it(afar):
    data = recording()
    data.fork(8, PID, time=15)
    data.sample(8, CODE, time=40)
    data.comm(8, "other", exec=True, time=41)
    data.sample(8, CODE, time=42)
    assert names(afar, data, busy_dump(), []) == (["first", UNKNOWN], "")


@pytest.mark.parametrize(("monotonic", "flags", "remedy"), [(False, 0, "-k mono"), (True, 1, "monotonic clock")])
def test_without_a_common_clock_only_unshared_addresses_are_named(afar, monotonic, flags, remedy):
    samples = [(5, CODE + 20), (6, CODE + 0x200)]
    found, warnings = names(afar, recording(monotonic), busy_dump(flags=flags), samples)
    assert found == [UNKNOWN, "steady"]
    assert remedy in warnings


@pytest.mark.parametrize(("padding", "bias"), [(0, 0), (0xDEADBEEF, 64)])
def test_source_lines(afar, padding, bias):
    dump = Dump(padding=padding)
    dump.lines(CODE, (bias, b"a.js", 3), (bias + 8, b"\xff", 4), (bias + 16, b"b.js", 9)).load(10, "f", CODE, 1)
    dump.lines(CODE, (bias, b"c.js", 5), (1 << 40, b"garbled", 6)).load(20, "g", CODE, 2)
    samples = [(11, CODE + 7), (12, CODE + 8), (13, CODE + 31), (21, CODE)]
    found, _ = names(afar, recording(), dump, samples, "ip,srcline")
    assert [word for word in found if ".js" in word] == ["a.js:3", "a.js:4", "b.js:9"]


def test_doctor_and_archive_know_of_the_lines(afar):
    put(afar.folder / "work/app.js", "first();\nsecond();\n")
    dump = Dump().lines(CODE, (0, b"/work/app.js", 2), (16, b"/work/app.js", 1)).load(10, "f", CODE, 1)
    [file] = json.loads(read(afar, recording_with_sample(CODE), dump, "doctor", "--json").out)["files"]
    assert (file["symbols"], file["lines"]) == ("jitdump", "jitdump")

    read(afar, recording_with_sample(CODE), dump, "archive", "--sources", "-o", "all.tar")
    shutil.rmtree(afar.folder / "work")
    assert "second();" in afar("annotate", "--stdio", "-i", "all.tar").out


def test_archive_does_not_take_the_dump_for_a_caller_of_a_cut_stack(afar):
    copies = USUAL | CALLCHAIN | REGS_USER | STACK_USER
    flags = (SAMPLE_ID_ALL, USE_CLOCKID)
    data = PerfData(Event(sample_type=copies, user_registers=3 << 7, flags=flags, clock_id=MONOTONIC))
    dump = afar.folder / "jit-7.dump"
    dump.write_bytes(Dump().load(10, "f", CODE, 1).bytes)
    data.mmap(PID, 0x1000, 0x1000, str(dump), time=1)
    data.mmap(PID, CODE, 0x1000, "//anon", time=2)
    data.sample(PID, CODE + 4, time=20, registers=[0x7000, CODE + 4], stack=bytes(64))
    afar("inject", "-b", "--jit", "-i", data.write(afar.folder / "perf.data"), "--symfs", "/", "-o", "out.data")
    for recorded in ("perf.data", "out.data"):
        done = afar("archive", "--all", "-i", recorded, "--symfs", "/", "-o", "all.tar")
        assert "not an ELF file" not in done.err
        assert "left out" not in done.err
        assert "f" in afar("script", "-i", "all.tar", "-F", "ip,sym").out.split()


def test_file_names_that_v8_garbled(afar):
    dump = Dump(padding=0xDEADBEEF).lines(CODE, (64, b"\0\0x\1\0\7\0", 3), (72, b"q\0x\1\0\7\0", 4))
    dump.load(10, "JS:get f /a b.js:1:13", CODE, 1)
    done = read(afar, recording_with_sample(CODE + 8), dump, "script", "-F", "ip,srcline")
    assert "a b.js:4" in done.out


def test_a_file_that_is_mapped_later_ends_the_code_below_it(afar):
    data = recording()
    data.mmap(PID, CODE, 0x1000, "/lib.so", time=12)
    assert names(afar, data, busy_dump(), [(13, CODE)])[0] == [UNKNOWN]


def test_a_cut_file_names_what_came_before_the_cut(afar):
    dump = Dump().load(10, "whole", CODE, 1).load(11, "cut", CODE + 32, 2)
    dump.bytes = dump.bytes[:-5]
    found, warnings = names(afar, recording(), dump, [(20, CODE), (21, CODE + 32)])
    assert found == ["whole", UNKNOWN]
    assert "jit-7.dump: offset 0x86: cut inside a record" in warnings


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        (None, "keep it with the recording"),
        (busy_dump(machine=EM_S390), "another machine"),
        (busy_dump(version=9), "version 9"),
        (Dump().add(0, 10, b"short"), "do not fit in its 21 bytes"),
    ],
)
def test_an_unusable_dump_leaves_the_names_to_the_map(afar, dump, cause):
    put(afar.folder / "tmp/perf-7.map", f"{CODE:x} 20 mapped\n")
    found, warnings = names(afar, recording(), dump, [(15, CODE)])
    assert found == ["mapped"]
    assert cause in warnings


def test_annotate_shows_the_dumped_code(afar):
    dump = Dump().load(10, "clears", CODE, 1, bytes.fromhex("31c0c3"))
    done = read(afar, recording_with_sample(CODE + 2), dump, "annotate", "--stdio")
    assert re.search(r"5000:\s+xor.*\n.*100\.00.*5002:\s+ret", done.out)


def test_annotate_names_calls_by_address_and_not_by_place_in_the_dump(afar):
    calls = b"".join(b"\xe8" + struct.pack("<i", to - 5 * n) for n, to in enumerate([0x800, 0x50, 0x900], 1))
    dump = Dump().load(10, "caller", CODE, 1, calls).load(11, "far", CODE + 0x800, 2, bytes(64))
    dump.load(12, "old", CODE + 0x900, 3).load(13, "new", CODE + 0x900, 4)
    done = read(afar, recording_with_sample(CODE), dump, "annotate", "--stdio")
    assert re.findall(r"callq? +(.*)", done.out) == ["5800 <far>", "5050", "5900"]


def record_node(afar, flag, *options):
    need("node")
    record_with_perf(afar.folder, *options, "node", flag, "--no-turbo-inlining", ROOT / "tests/programs/hot.js")


@pytest.mark.parametrize("stacks", ["fp", "dwarf"])
def test_node_with_a_dump(afar, stacks):
    record_node(afar, "--perf-prof", "-k", "mono", "--call-graph", stacks)
    done = afar("script", "-i", "perf.data", "-F", "ip,sym,srcline", "--no-inline")
    optimized = re.findall(r"\n\s+\w+ \w*:\*hot .*\n\s+(.*)", done.out)
    assert optimized
    assert set(optimized) <= {f"hot.js:{line}" for line in range(1, 7)}
    assert {"hot.js:3", "hot.js:4"} & set(optimized)
    assert any("*hot" in sample and "JSEntry" in sample for sample in done.out.split("\n\n"))


def test_node_with_a_map(afar):
    record_node(afar, "--perf-basic-prof")
    done = afar("script", "-i", "perf.data", "-F", "pid,ip,sym")
    Path(f"/tmp/perf-{done.out.split()[0]}.map").unlink()
    assert re.search(r":\*hot .*hot\.js:1", done.out)


@pytest.mark.parametrize(("arch", "machine"), [("x86_64", EM_X86_64), ("s390x", EM_S390), ("i686", 3)])
def test_inject_gives_names_and_lines_to_readers_without_the_dump(afar, arch, machine):
    big_endian = arch == "s390x"
    dump = Dump(big_endian, machine).lines(CODE, (0, b"app.js", 30), (16, b"lib.js", 4)).load(10, "first", CODE, 1)
    dump.load(11, "never_run", CODE + 0x200, 2).move(20, CODE, CODE + 0x100, 1).load(30, "second", CODE, 3)
    data = recording(big_endian=big_endian, arch=arch)
    data.sample(PID, CODE + 4, time=15)
    data.mmap(PID, CODE, 0x1000, "//anon", time=16)
    for time, address in [(17, CODE + 20), (26, CODE + 0x104), (35, CODE + 8)]:
        data.sample(PID, address, time=time)
    wanted = read(afar, data, dump, "script", "-F", "ip,sym,symoff,srcline").out
    assert re.findall(r"\w+\.js:\d+", wanted) == ["app.js:30", "lib.js:4", "app.js:30"]
    read(afar, data, dump, "inject", "--jit", "-o", "out.data")
    assert sorted(path.name for path in (afar.folder / "out.data.jit").iterdir()) == ["jitted-7-0.so", "jitted-7-1.so"]
    assert afar("script", "-i", "out.data", "-F", "ip,sym,symoff,srcline").out.split()[:11] == wanted.split()[:11]
    assert len(set(re.findall(r"\w{40}", afar("script", "-i", "out.data", "--show-mmap-events").out))) == 2
    if arch == "x86_64":
        need("perf")
        theirs = run("perf", "script", "-i", afar.folder / "out.data", "-F", "ip,sym,symoff,srcline").out
        assert theirs.split()[:11] == wanted.split()[:11]
    read(afar, data, dump, "inject", "--jit", "-o", "out.data")
    assert (afar.folder / "out.data.jit1/jitted-7-0.so").exists()
