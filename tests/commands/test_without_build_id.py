"""Files without a build id: the code ids in afar's recordings, and the evidence in perf's."""

import json
import shutil
import struct

import pytest
from harness import run
from naming import addresses, build, need, offset_of, put, record_with_perf
from perfdata import CALLCHAIN, MMAP2, USER, USUAL, Event, PerfData, text
from recording import CLOCK, record, recorder, started, symbols, wait_until, written

SOURCE = """
#include <stdio.h>
volatile long sum;
#define KEEP __attribute__((noinline))
KEEP void prelude(void) { __asm__ volatile(".rept " PADDING "; nop; .endr"); }
LINKAGE KEEP void HOT(void) { volatile long i; for (i = 0; i < 20000000; i++) sum += STEP; }
KEEP void inner(void) { HOT(); sum++; }
KEEP void middle(void) { inner(); sum++; }
KEEP void outer(void) { middle(); sum++; }
int main(int count, char **words)
{
    if (count == 1)
        outer();
    else
        while (getchar() != EOF) { outer(); puts("done"); fflush(stdout); }
}
"""


def program(path, *flags, hot="old_way", padding=1, step=3, linkage=""):
    defines = (f"-DHOT={hot}", f'-DPADDING="{padding}"', f"-DSTEP={step}", f"-DLINKAGE={linkage}")
    return build(path, SOURCE, "-g", "-fno-omit-frame-pointer", "-Wl,--build-id=none", *defines, *flags)


def in_sysroot(afar, name, file):
    put(afar.folder / name / (afar.folder / "app").relative_to("/"), file)
    return ("--symfs", name)


def complaint(afar, *arguments):
    return afar("script", "-i", "perf.data", "-F", "ip,sym", *arguments).err


def drop_section_headers(path):
    data = bytearray(path.read_bytes())
    struct.pack_into("Q", data, 40, 0)
    struct.pack_into("HH", data, 60, 0, 0)
    path.write_bytes(data)


@pytest.fixture
def app(afar, load):
    return afar.folder / "app"


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"padding": 9}, "other code"), ({"step": 5}, "other code"), ({}, "other functions")],
)
def test_a_later_build_gives_no_names(afar, app, change, reason):
    record(afar, *CLOCK, program(app))
    right = in_sysroot(afar, "right", app)
    program(app, hot="new_way", **change)
    for where in ((), in_sysroot(afar, "wrong", app), ("--debug-dir", "wrong")):
        assert "new_way" not in symbols(afar, *where)
        assert reason in complaint(afar, *where)
    assert "old_way" in symbols(afar, *right)
    assert "old_way" in symbols(afar, "--debug-dir", "wrong", "--debug-dir", "right")


def test_a_local_function_that_was_only_renamed_is_seen(afar, app):
    record(afar, *CLOCK, program(app, linkage="static"))
    program(app, hot="new_way", linkage="static")
    assert "other functions" in complaint(afar)


def test_a_change_deep_in_a_large_program_is_seen(afar, app):
    record(afar, *CLOCK, program(app, "-s", padding=3 << 20))
    assert "old_way" in symbols(afar, *in_sysroot(afar, "right", program(afar.folder / "same", padding=3 << 20)))
    later = program(afar.folder / "later", hot="new_way", padding=3 << 20, step=5)
    assert "new_way" not in symbols(afar, *in_sysroot(afar, "wrong", later))


@pytest.mark.parametrize("layout", ["-Wl,-z,separate-code", "-Wl,-z,noseparate-code", "-fuse-ld=lld", "-static"])
@pytest.mark.parametrize("strip", ["--strip-all", "--strip-debug", "--discard-all"])
def test_the_build_at_the_desk_serves_a_stripped_board(afar, app, layout, strip):
    if "lld" in layout:
        need("ld.lld")
    whole, debug = program(afar.folder / "whole", layout), afar.folder / "whole.debug"
    run("objcopy", "--only-keep-debug", whole, debug)
    run("objcopy", strip, f"--add-gnu-debuglink={debug}", whole, app)
    record(afar, *CLOCK, app)
    assert "old_way" in symbols(afar)
    app.unlink()
    assert "old_way" in symbols(afar, *in_sysroot(afar, "whole.root", whole))
    assert "old_way" in symbols(afar, *in_sysroot(afar, "debug.root", debug))


@pytest.mark.parametrize("layout", ["-Wl,-z,separate-code", "-Wl,-z,noseparate-code"])
def test_a_board_whose_files_have_no_section_headers(afar, app, layout):
    whole = program(afar.folder / "whole", layout)
    run("strip", "-o", app, whole)
    drop_section_headers(app)
    record(afar, *CLOCK, app)
    assert "old_way" in symbols(afar, *in_sysroot(afar, "right", whole))
    assert "other code" in complaint(afar, *in_sysroot(afar, "wrong", program(whole, layout, step=5)))


def test_an_archive_keeps_two_builds_of_one_path_apart(afar, app):
    old, new = program(afar.folder / "builds/old"), program(afar.folder / "builds/new", hot="new_way", step=5)
    with recorder(afar, *CLOCK, "sh", "-c", f"cp {old} app; ./app; read a; cp {new} app; ./app") as running:
        wait_until(lambda: bytes(app) in written(afar) and "old_way" in symbols(afar))
        wait_until(lambda: can_be_written(app))
        assert "app: was overwritten while it was being recorded" in running.communicate("\n")[1]
    assert "old_way" not in symbols(afar)
    afar("archive", "--all", "--debug-dir", "builds", "-o", "all.tar", "perf.data")
    shutil.rmtree(old.parent)
    app.unlink()
    assert {"old_way", "new_way"} <= set(afar("script", "-i", "all.tar", "-F", "ip,sym").out.split())


def can_be_written(path):
    return run("dd", f"of={path}", "count=0", "conv=notrunc", status=None).returncode == 0


@pytest.mark.parametrize("replace", ["cp new app", "cp -p new app", "rm app; cp new app"])
def test_a_program_that_is_replaced_before_the_recorder_looks(afar, app, replace):
    program(app)
    program(afar.folder / "new", hot="new_way", step=5)
    record(afar, *CLOCK, "sh", "-c", f"kill -STOP $PPID; ./app; {replace}; kill -CONT $PPID")
    assert "new_way" not in symbols(afar)
    assert "before the recorder could read it" in complaint(afar)
    assert "old_way" in symbols(afar, *in_sysroot(afar, "right", program(app)))


def test_perf_names_what_afar_recorded(afar, app):
    need("perf")
    record(afar, *CLOCK, program(app))
    assert "old_way" in run("perf", "script", "-i", "perf.data", "-F", "ip,sym", cwd=afar.folder).out
    assert str(app) not in afar("buildid-list", "-i", "perf.data").out


@pytest.mark.parametrize("layout", ["-Wl,-z,separate-code", "-Wl,-z,noseparate-code"])
@pytest.mark.parametrize(
    ("stacks", "padding", "reason"),
    [
        ((), 20000, "none of its segments fits"),
        (("-g",), 4, "follow no call"),
        (("--call-graph", "dwarf"), 4, "follow no call"),
    ],
)
def test_perfs_recording_refutes_a_later_build(afar, app, layout, stacks, padding, reason):
    record_with_perf(afar.folder, *stacks, program(app, layout))
    right = in_sysroot(afar, "right", app)
    wrong = in_sysroot(afar, "wrong", program(app, layout, hot="new_way", padding=padding))
    assert "old_way" in symbols(afar, *right)
    assert "new_way" not in symbols(afar, *wrong)
    assert reason in complaint(afar, *wrong)


def test_a_pipe_of_perfs_refutes_by_the_mapping(afar, app):
    record_with_perf(afar.folder, program(app))
    data = run("perf", "inject", "-i", "perf.data", "-o", "-", cwd=afar.folder).stdout
    right, wrong = in_sysroot(afar, "right", app), in_sysroot(afar, "wrong", program(app, padding=20000))
    assert "old_way" in afar("script", "-i", "-", *right, stdin=data).out
    assert "none of its segments fits" in afar("script", "-i", "-", *wrong, stdin=data).err


def test_symfs_serves_a_deleted_program_under_the_same_checks(afar, app):
    right = in_sysroot(afar, "right", program(app))
    with started(app, "wait") as process:
        process.ask("")
        app.unlink()
        work = f"echo >/proc/{process.pid}/fd/0; read a </proc/{process.pid}/fd/1"
        record_with_perf(afar.folder, "-p", process.pid, "--", "sh", "-c", work)
    wrong = in_sysroot(afar, "wrong", program(app, hot="new_way", padding=20000))
    assert "old_way" in symbols(afar, *right)
    assert "replaced the recorded file" in complaint(afar)
    assert "none of its segments fits" in complaint(afar, *wrong)


def test_doctor_calls_only_perfs_recording_unverified(afar, app):
    record(afar, *CLOCK, program(app))
    assert "unverified" not in afar("doctor", "-i", "perf.data").out.replace(str(app), "")
    record_with_perf(afar.folder, app)
    said = afar("doctor", "-i", "perf.data").out
    assert "% unverified)" in said and f"{app}\n  unverified: " in said
    found = json.loads(afar("doctor", "-i", "perf.data", "--json").out)
    assert [(file["path"], file["samples"]) for file in found["files"] if file["unverified"]] == [
        (str(app), found["unverified"])
    ]


@pytest.mark.parametrize(("before", "is_refuted"), [(".long 0x44000001", False), ("bl waits", False), ("nop", True)])
def test_a_system_call_on_powerpc_counts_as_a_call(afar, before, is_refuted):
    source = f".globl _start; .type _start, %function; _start: waits: nop; nop; {before}; after: blr; .size _start, 16"
    flags = ("--target=powerpc64le-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-static", "-Wl,--build-id=none")
    file = build(afar.folder / "app", source, *flags, compiler="clang", language="assembler")
    base = 0x100000
    after = base + offset_of(file, addresses(file)["after"])
    data = PerfData(Event(sample_type=USUAL | CALLCHAIN), arch="ppc64le")
    mapping = data.pack("iiQQQIIQQII", 7, 7, base, 0x1000, 0, 8, 1, 1234, 0, 5, 2) + text("/app")
    data.add_with_trailer(MMAP2, mapping, 2, 7, 7)
    data.sample(7, after, chain=[USER, after, after, after])
    data.write(afar.folder / "perf.data")
    assert ("follow no call" in complaint(afar, "--symfs", ".")) == is_refuted
