"""Stack copies hold neither the environment nor the arguments, and those of `unwind` no data at all."""

import re
import struct

import pytest
from harness import ROOT, run
from recording import CLOCK, need_events, record, stacks, started, stored_records, written

SAMPLE = 9
# Its start may be left in a register that was saved on the stack.
SECRETS = {"TOKEN": "x" * 200 + "made-up-variable" + "x" * 200}
ARGUMENT = "y" * 200 + "made-up-argument" + "y" * 200
WITHOUT_RULES = "-fno-asynchronous-unwind-tables"


def build(afar, *flags):
    """The stripped program. The whole one goes to the folder `desk`."""
    whole, program = afar.folder / "desk/secretive", afar.folder / "secretive"
    whole.parent.mkdir()
    run("gcc", "-O2", "-g", "-Wl,--build-id", *flags, "-o", whole, ROOT / "tests/programs/secretive.c")
    run("strip", "-o", program, whole)
    return program


def samples(afar):
    return b"".join(data for kind, data in stored_records(afar.folder / "perf.data") if kind == SAMPLE)


def reach_main(afar):
    found = [stack for stack in stacks(afar, "--debug-dir", "desk") if stack[0] == "spin"]
    return found and all("main" in stack and stack[-1] == "_start" for stack in found)


@pytest.mark.parametrize("graph", ["dwarf", "dwarf,65528", "unwind"])
@pytest.mark.parametrize("mode", ["spin", "fork", "hold", "signal"])
def test_no_copy_reaches_the_strings(afar, load, graph, mode):
    program = build(afar, WITHOUT_RULES)
    record(afar, *CLOCK, "--call-graph", graph, program, mode, 20, ARGUMENT, env=SECRETS)
    assert b"made-up" not in samples(afar)
    assert reach_main(afar)


def test_nor_in_a_pipe_from_an_attached_process(afar, load):
    with started(build(afar), "spin", 60000, ARGUMENT, env=SECRETS) as process:
        done = afar("record", *CLOCK, "--call-graph", "dwarf,65528", "-o", "-", "-p", process.pid, "sleep", 0.3)
    (afar.folder / "perf.data").write_bytes(done.stdout)
    assert b"made-up" not in done.stdout
    assert reach_main(afar)


def test_nor_in_a_32_bit_process(afar, load):
    source = afar.folder / "narrow.s"
    source.write_text(".globl _start\n_start: mov $0x8000000, %ecx\n1: dec %ecx\njnz 1b\nmov $1, %eax\nint $0x80\n")
    built = run("gcc", "-m32", "-nostdlib", "-static", "-o", afar.folder / "narrow", source, status=None)
    if built.returncode or afar("stat", "./narrow", status=None).returncode:
        pytest.skip("needs to run i386 programs")
    record(afar, *CLOCK, "--call-graph", "dwarf", "./narrow", ARGUMENT, env=SECRETS)
    assert struct.pack("<III", 23, 0, 25) in samples(afar), "the copies go up to the auxiliary vector"
    assert b"made-up" not in samples(afar)


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_nor_inside_execve(afar, load, flags):
    need_events("-e", "cpu-clock:k")
    program = build(afar, *flags)
    record(afar, "-e", "cpu-clock:k", "-F", 9000, "--call-graph", "dwarf", "setarch", "-R", program, "exec", 400)
    assert len(samples(afar)) > 100_000
    assert b"made-up-exec" * 8 not in written(afar)


@pytest.mark.parametrize("mode", [(), ("--last", "1m")])
def test_samples_inside_execve_are_not_said_to_keep_copies(afar, load, mode):
    need_events("-e", "cpu-clock:k")
    said = record(afar, *mode, "-e", "cpu-clock:k", "--call-graph", "unwind", build(afar, "-static"), "exec", 400).err
    assert re.search(r"wrote [1-9]\d+ samples", said)
    assert "keep their stack copies" not in said


def test_a_copy_that_unwind_keeps_has_no_data(afar, load):
    program = build(afar, WITHOUT_RULES)
    record(afar, *CLOCK, "--call-graph", "dwarf", program, "hold", 20)
    assert b"HELD-BY-A" in samples(afar)
    assert "keep their stack copies" in record(afar, *CLOCK, "--call-graph", "unwind", program, "hold", 20).err
    assert b"HELD" not in samples(afar)
    assert reach_main(afar)
