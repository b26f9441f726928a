"""A recording of afar's has its names on another machine, and after files and containers have gone."""

import re
import shutil
import time
from pathlib import Path

import pytest
from harness import ROOT, run
from naming import build_id
from perfdata import IN_KERNEL, PerfData
from recording import (
    CLOCK,
    FAULTS,
    compile_load,
    need_events,
    needs_root,
    one_request,
    record,
    recorder,
    script,
    started,
    symbols,
    wait_until,
    written,
)

IN_KERNEL_ONLY = ("-e", "cpu-clock:k", "-g")


def as_if_from_elsewhere(afar, data, *names):
    """Gives those files other build ids than this machine's, and empties the cache."""
    for line in afar("buildid-list", "-i", "perf.data").out.splitlines():
        digits, name = line.split()
        if name in names:
            data = data.replace(bytes.fromhex(digits), bytes.fromhex(digits)[::-1])
    shutil.rmtree(afar.home / ".debug", ignore_errors=True)
    (afar.folder / "perf.data").write_bytes(data)


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_kernel_frames_are_named_elsewhere(afar, load, output):
    need_events(*IN_KERNEL_ONLY)
    done = afar("record", "-o", output, *IN_KERNEL_ONLY, "--kernel-callchains", load, "touch", 5000)
    path = afar.folder / "perf.data"
    data = done.stdout or path.read_bytes()
    path.write_bytes(data)
    frames = ("script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,symoff,dso")
    truth = afar(*frames, "--kallsyms", "/proc/kallsyms").out
    as_if_from_elsewhere(afar, data, "[kernel.kallsyms]")
    elsewhere = afar(*frames)
    assert "handle_mm_fault" in truth
    assert (elsewhere.out, elsewhere.err) == (truth, "")
    assert output == "-" or len(data) < 300_000


def test_the_vdso_is_carried(afar, load):
    record(afar, *CLOCK, "--call-graph", "dwarf", load, "time")
    frames = ("script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso")
    here = afar(*frames).out
    as_if_from_elsewhere(afar, (afar.folder / "perf.data").read_bytes(), "[vdso]")
    assert re.search(r"\(\[vdso\]\)\n(.+\n)*.* ask_time ", here)
    assert afar(*frames).out == here


def test_times_of_day_are_in_the_recorded_zone(afar, load):
    before = time.time()
    record(afar, "-e", "faults:u", "-c", "1", "true", env={"TZ": "NPT-5:45"})
    hours = {time.strftime("%H:%M", time.gmtime(moment + 20700)) for moment in (before, time.time())}
    done = afar("script", "-i", "perf.data", "-F", "tod", env={"TZ": "EST5"})
    assert re.search(r"\d\d:\d\d", done.out)[0] in hours
    assert done.err == ""


def test_a_jit_map_is_carried(afar, load):
    Path(record(afar, *CLOCK, load, "generate").out.strip()).unlink()
    assert "made at run time" in symbols(afar)


def test_sampled_files_are_cached_unless_told(afar, load):
    digits = build_id(load)
    cached = afar.home / ".debug/.build-id" / digits[:2] / digits[2:] / "elf"
    record(afar, *CLOCK, "-N", load, "spin", 10)
    assert not (afar.home / ".debug").exists()
    record(afar, *CLOCK, load, "spin", 10)
    assert cached.read_bytes() == load.read_bytes()


@pytest.mark.parametrize(
    ("relay_size", "idle_size", "keeps_idle"), [(1, 1, True), (1 << 23, 1, False), (1, 1 << 23, False)]
)
def test_a_busy_process_keeps_the_files_of_late_stacks_and_no_large_others(afar, relay_size, idle_size, keeps_idle):
    source, program = ROOT / "tests/programs/late_relay.c", afar.folder / "late_relay"
    relay, idle = afar.folder / "relay.so", afar.folder / "idle.so"
    for library, size in ((relay, relay_size), (idle, idle_size + 1)):
        run("gcc", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", f"-DLIBRARY={size}", "-o", library, source)
    run("gcc", "-o", program, source, relay)
    record(afar, *FAULTS, "--call-graph", "dwarf", program, idle)
    cached = {path.parent.parent.name for path in (afar.home / ".debug").rglob("elf")}
    assert "relay.so" in cached
    assert ("idle.so" in cached) == keeps_idle


@pytest.fixture(scope="module")
def without_id(tmp_path_factory):
    return compile_load(tmp_path_factory.mktemp("load") / "recorded", "-Wl,--build-id=none")


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("options", [(), ("-N",), ("-N", "--call-graph", "dwarf")])
def test_a_program_that_was_replaced_while_it_ran(afar, load, without_id, has_id, options):
    program = Path(shutil.copy(load if has_id else without_id, afar.folder))
    with started(program) as process:
        process.ask("touch 1")
        program.unlink()
        shutil.copy("/bin/true", program)
        record(afar, *CLOCK, *options, "-p", process.pid, *one_request(process, "spin 20"))
    assert "spin" in symbols(afar)


@pytest.mark.parametrize("mode", ["fp", "dwarf", "unwind"])
def test_of_deleted_files_only_the_sampled_are_carried(afar, load, mode):
    program, idle = Path(shutil.copy(load, afar.folder)), afar.folder / "idle.so"
    source = afar.folder / "idle.c"
    # With dwarf, a file is left out only while it outweighs the stack copies.
    ballast = "const char ballast[16 << 20] = {1};" if mode == "dwarf" else ""
    source.write_text(f"void never_called(void) {{}} {ballast}\n")
    run("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", idle, source)
    image = idle.read_bytes()
    with started(program, env={"LD_PRELOAD": str(idle)}) as process:
        process.ask("touch 1")
        with recorder(afar, *CLOCK, "-N", "--call-graph", mode, "-p", process.pid) as running:
            wait_until(lambda: bytes(idle) in written(afar))
            program.unlink()
            idle.unlink()
            process.ask("spin 100")
            running.terminate()
            running.wait(60)
    assert "spin" in symbols(afar)
    assert image not in written(afar)


@needs_root
@pytest.mark.parametrize("has_id", [True, False])
def test_names_outlast_a_container(afar, load, without_id, has_id):
    container = ["unshare", "--mount", "--pid", "--fork", "sh", "-ec"]
    if run(*container, "mount -t tmpfs none /tmp", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    # Its program has the path of another on the host. It lives until its samples have been written.
    inside = f"""
        exec 3<{load if has_id else without_id}
        mount -t tmpfs none /tmp; mount -t tmpfs none /usr/sbin; cat <&3 >/usr/sbin/chroot; chmod +x /usr/sbin/chroot
        /usr/sbin/chroot"""
    command = [afar.path, "record", "-o", "perf.data", *CLOCK, "--call-graph", "unwind", *container, inside]
    with started(*command, cwd=afar.folder, env={"HOME": str(afar.home)}) as running:
        running.ask("spin 30")
        assert re.fullmatch(r"/tmp/perf-\d.map", running.ask("generate 30"))
        wait_until(lambda: b"//anon" in written(afar))
        running.communicate()
    assert {"spin", "made at run time"} <= set(symbols(afar))
    assert ["/usr/sbin/chroot" in words[-1] for words in script(afar, "ip,sym,dso") if "spin" in words][0]


def attachment(data, kind, key, name, content):
    return data.pack("IQB", kind, key, 0) + name + b"\0" + data.words([len(content)]) + content


def carrying(big_endian, version=1, cut=0):
    kernel, module = 0xFFFF800000000000, 0xFFFF900000000000
    data = PerfData(big_endian=big_endian)
    data.mmap(-1, kernel, 0x10000, "[kernel.kallsyms]_text", offset=kernel, mode=IN_KERNEL)
    data.mmap(-1, module, 0x1000, "[zram]", mode=IN_KERNEL)
    for address in (kernel + 0x110, kernel + 0x120, module + 8):
        data.sample(7, address, mode=IN_KERNEL)
    section = data.pack("I", version) + attachment(data, 99, 0, b"of a later afar", b"skipped")
    section += attachment(data, 2, kernel, b"[kernel.kallsyms]", data.pack("QI", kernel + 0x100, 0x20) + b"idle\0")
    section += attachment(data, 2, module, b"[zram]", data.pack("QI", module, 0x20) + b"zram_read\0")
    data.features[200] = section[: len(section) - cut]
    return data


@pytest.mark.parametrize("big_endian", [False, True])
def test_the_documented_layout(afar, big_endian):
    carrying(big_endian).write(afar.folder / "perf.data")
    assert symbols(afar) == ["idle", "[unknown]", "zram_read"]


def test_a_later_version_is_passed_over_with_a_note(afar):
    carrying(False, version=2).write(afar.folder / "perf.data")
    done = afar("script", "-i", "perf.data", "-G", "-F", "ip,sym")
    assert done.out.count("[unknown]") == 3 and "version 2; read it with a newer afar" in done.err


def test_a_damaged_section_is_an_error(afar):
    carrying(False, cut=3).write(afar.folder / "perf.data")
    assert "feature section 200 is malformed" in afar("script", "-i", "perf.data", status=1).err
