"""Board builds with other tools: an imitation of an SDK's environment, and musl."""

import os
import re
from pathlib import Path

import pytest
from harness import ROOT, Afar, run
from recording import CLOCK, record, stacks

QUICK = ("FEATURES=evlist", "TARGET_CFLAGS=-O0 -Werror")


def make_target(folder, *words, env):
    done = run("make", "target", f"BUILD={folder}", *words, cwd=ROOT, env=env, timeout=600)
    assert done.err == ""


def test_an_sdk_gives_its_tools_and_flags(tmp_path):
    headers = tmp_path / "sysroot/usr/include"
    headers.mkdir(parents=True)
    (headers / "sdk.h").write_text('__asm__(".weak from_sysroot; .set from_sysroot, 1");\n')
    sdk = {
        "CC": f"arm-linux-gnueabihf-gcc  -mthumb -mfpu=neon -fstack-protector-strong --sysroot={tmp_path}/sysroot",
        "CPPFLAGS": "-D_LARGEFILE64_SOURCE -D_FILE_OFFSET_BITS=64 -include sdk.h",
        "CFLAGS": " -O2 -pipe -g -fPIE",
        "LDFLAGS": "-Wl,-O1 -Wl,--hash-style=gnu -Wl,--as-needed -pie -Wl,-z,relro,-z,now -Wl,--defsym=from_ldflags=1",
        "STRIP": "arm-linux-gnueabihf-strip --remove-section=.comment",
    }
    make_target(tmp_path, *QUICK, env=sdk)
    stripped = run("readelf", "-hlSW", tmp_path / "static/afar").out
    assert re.search(r"Type: +EXEC.*Machine: +ARM", stripped, re.DOTALL)
    assert "INTERP" not in stripped
    assert ".comment" not in stripped
    whole = run("readelf", "-sSW", tmp_path / "static/afar.debug").out.split()
    assert {"from_sysroot", "from_ldflags", ".debug_info", ".comment"} <= set(whole)

    # The folder's objects are of no use to the next compiler.
    make_target(tmp_path, *QUICK, env={})
    assert "evlist" in run(tmp_path / "static/afar", "--list-cmds").out


def test_cross_leaves_out_the_tools_and_flags_of_the_host(tmp_path):
    host = {"CC": "gcc", "STRIP": "false", "CFLAGS": "-m64", "CPPFLAGS": "-include host.h", "LDFLAGS": "-lhost"}
    make_target(tmp_path, "CROSS=arm-linux-gnueabihf-", *QUICK, env=host)
    assert re.search("Machine: +ARM", run("readelf", "-h", tmp_path / "arm-linux-gnueabihf/afar").out)


def test_nothing_needs_the_unwind_tables_of_the_c_library():
    """mk/no_libc_tables.ld leaves them out, and these calls would then abort."""
    calls = re.compile(r"\b(pthread_exit|pthread_cancel|thrd_exit|backtrace)\([^)]")
    assert not [path for path in ROOT.glob("src/**/*.[ch]") if calls.search(path.read_text())]


@pytest.fixture(scope="module")
def musl_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("musl")
    # Debian's musl-gcc sees no kernel headers. It gets those alone, so that glibc's stay hidden.
    headers = folder / "kernel"
    headers.mkdir()
    for name in ("linux", "asm-generic", run("gcc", "-print-multiarch").out.strip() + "/asm"):
        (headers / Path(name).name).symlink_to(f"/usr/include/{name}")
    make_target(folder, env={"CC": "musl-gcc", "CPPFLAGS": f"-isystem {headers}", "CFLAGS": "-Werror"})
    return folder / "static/afar"


@pytest.fixture
def afar(musl_build, tmp_path):
    afar = Afar(tmp_path)
    afar.path = musl_build
    return afar


@pytest.mark.parametrize("mode", ["unwind", "dwarf,32768"])
def test_the_musl_build_records_unwinds_and_reports(afar, mode):
    program = afar.folder / "known_stacks"
    run("gcc", "-O2", "-g", "-pthread", "-o", program, ROOT / "tests/programs/known_stacks.c")
    record(afar, *CLOCK, "-F", "499", "--call-graph", mode, program, "100")
    nested = [stack[:4] for stack in stacks(afar) if stack[0] == "burn_nested"]
    assert nested
    assert all(stack == ["burn_nested", "second", "first", "main"] for stack in nested)
    assert "burn_threaded" in afar("report", "--stdio", "-i", "perf.data").out


def test_the_musl_build_unwinds_its_own_stack(afar):
    assert re.search(r"Unwinding its own stack *: Ok", afar("test").out)


def test_the_musl_build_asks_for_large_thread_stacks(musl_build):
    header = next(line.split() for line in run("readelf", "-lW", musl_build).out.splitlines() if "GNU_STACK" in line)
    assert int(header[5], 16) == 8 << 20


def test_the_musl_build_counts_cpus_that_it_may_not_run_on(afar):
    cpu = min(os.sched_getaffinity(0))
    command = ("taskset", "-c", cpu, afar.path, "record", *CLOCK, "-o", "perf.data", "true")
    run(*command, cwd=afar.folder, env={"HOME": str(afar.home)})
    assert f"nrcpus online : {os.cpu_count()}\n" in afar("report", "--header-only", "-i", "perf.data").out
