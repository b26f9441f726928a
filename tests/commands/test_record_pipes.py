"""A pipe carries the names that its samples need and no others, also for a reader that takes it live."""

import platform
import re
import shutil
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import SANITIZER_SETTINGS
from naming import build
from recording import CLOCK, need_events, recorder, symbols, wait_until, written
from test_jit_restart import SOURCE as RESTARTING_JIT
from test_record_alone import IN_KERNEL_ONLY, as_if_from_elsewhere

FRAMES = ("--no-inline", "-F", "ip,sym,symoff,dso")


def through_pipe(afar, *arguments):
    return afar(*arguments, "-i", "-", stdin=written(afar))


def record_pipe(afar, *arguments):
    (afar.folder / "perf.data").write_bytes(afar("record", "-N", "-o", "-", *arguments).stdout)


@contextmanager
def piping(afar, *command):
    """Records into a pipe that `script` reads meanwhile. Gives the command's input, and what was shown so far."""
    shown = afar.folder / "shown"
    options = {"cwd": afar.folder, "env": {"HOME": str(afar.home), **SANITIZER_SETTINGS}}
    # The reader is kept from the JIT's files, as on another machine.
    reader = [afar.path, "script", "-i", "-", "--symfs", afar.home, "-F", "comm,ip,sym"]
    with (
        shown.open("w") as output,
        (afar.folder / "said").open("w") as said,
        subprocess.Popen(
            [afar.path, "record", "-N", "-o", "-", *CLOCK, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=said,
            bufsize=0,
            **options,
        ) as running,
        subprocess.Popen(reader, stdin=running.stdout, stdout=output, stderr=subprocess.DEVNULL, **options),
    ):
        try:
            yield running.stdin, lambda: [line.split() for line in shown.read_text().splitlines()]
        finally:
            running.terminate()
    for word in (afar.folder / "said").read_text().split():
        if word.startswith("/tmp/perf-"):
            Path(word).unlink(missing_ok=True)


# A build id in a compressed mapping record could not be replaced below.
@pytest.mark.parametrize("options", [(), ("-z", "--no-buildid-mmap")])
def test_only_the_kernel_symbols_that_were_hit_travel(afar, load, options):
    need_events(*IN_KERNEL_ONLY)
    record_pipe(afar, *IN_KERNEL_ONLY, "--kernel-callchains", *options, load, "touch", 5000)
    truth = afar("script", "-i", "perf.data", *FRAMES, "--kallsyms", "/proc/kallsyms").out
    data = written(afar)
    assert len(re.findall(rb"(?<!_)handle_mm_fault\0", data)) <= 1 and b"kernel_power_off" not in data
    as_if_from_elsewhere(afar, data, "[kernel.kallsyms]")
    live = through_pipe(afar, "script", *FRAMES)
    assert "handle_mm_fault" in truth and (live.out, live.err) == (truth, "")

    through_pipe(afar, "inject", "-o", "copy.data")
    assert afar("script", "-i", "copy.data", *FRAMES).out == truth
    assert afar("script", "-i", "-", *FRAMES, stdin=through_pipe(afar, "inject", "-o", "-").stdout).out == truth


def test_the_vdso_travels_only_if_it_is_needed(afar, load):
    record_pipe(afar, *CLOCK, "true")
    assert b"\x7fELF" not in written(afar)
    record_pipe(afar, *CLOCK, "--call-graph", "dwarf", load, "time")
    assert written(afar).count(b"__vdso_clock_gettime\0") + written(afar).count(b"__kernel_clock_gettime\0")
    assert through_pipe(afar, "script", *FRAMES).out == afar("script", "-i", "perf.data", *FRAMES).out


def test_a_program_that_is_gone_travels(afar, load):
    gone = shutil.copy(load, afar.folder / "gone")
    record_pipe(afar, *CLOCK, "sh", "-c", f"exec 3<{gone}; rm {gone}; exec /proc/self/fd/3 spin 300")
    assert " spin" in through_pipe(afar, "script", "-F", "ip,sym").out and "spin" in symbols(afar)


def test_so_does_a_library_that_a_busy_process_enters_late(afar):
    library = build(afar.folder / "late.so", "void entered_late(void) { for (;;); }", "-shared", "-fPIC")
    source = """
        #include <stdio.h>
        #include <time.h>
        #include <unistd.h>
        void entered_late(void);
        static void spin(int depth) {
            if (depth)
                spin(depth - 1);
            while (!depth && clock() < CLOCKS_PER_SEC)
                for (volatile int i = 0; i < 1000000; i++);
        }
        int main(int count, char **words) { getchar(); unlink(words[1]); spin(60); entered_late(); }
    """
    program = build(
        afar.folder / "busy", source, "-O0", "-fno-omit-frame-pointer", "-Wl,--no-as-needed,-z,now", library
    )
    with piping(afar, "-g", program, library) as (keyboard, shown):
        time.sleep(0.3)
        keyboard.write(b"\n")
        wait_until(lambda: "entered_late" in str(shown()), pause=0.3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86's")
@pytest.mark.parametrize("how", ["write", "append", "none"])
def test_jit_names_reach_a_live_reader_before_their_samples(afar, load, how):
    jit = build(afar.folder / "jit", RESTARTING_JIT, "-w")
    with piping(afar, jit, "first", "write", "second", how, "third", "write") as (keyboard, shown):

        def generated():
            return {(words[0], words[2]) for words in shown() if len(words) == 3 and words[1].startswith("5000000")}

        for stage in ("first", "second", "third"):
            wait_until(lambda stage=stage: stage in {name for name, _ in generated()})
            keyboard.write(b"\n")
    second = "[unknown]" if how == "none" else "second_code"
    assert generated() == {("first", "first_code"), ("second", second), ("third", "third_code")}


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_so_does_a_jitdump_as_it_grows(afar, load):
    (afar.folder / "busy.js").write_text("""
        process.stdin.on("data", name => eval(`(function ${name}() {
            for (const end = Date.now() + 100; Date.now() < end; ) for (let i = 0; i < 1e6; i++);
        })`)());
    """)
    with piping(afar, shutil.which("node"), "--perf-prof", "busy.js") as (keyboard, shown):

        def runs_and_is_shown(name):
            """On a busy machine one run can end before its code is compiled, or V8 has flushed its dump."""
            keyboard.write(name.encode())
            return name in str(shown())

        for name in ("compiledEarly", "compiledLate"):
            wait_until(lambda name=name: runs_and_is_shown(name), pause=0.5)


@contextmanager
def finished_with_a_map(afar, load):
    with recorder(afar, *CLOCK, load) as running:
        path = Path(running.ask("generate 50"))
        try:
            wait_until(lambda: b"made at run time" in written(afar))
            yield path
            running.communicate("")
        finally:
            path.unlink()


def test_a_finished_file_holds_its_jit_map_once(afar, load):
    with finished_with_a_map(afar, load) as path, path.open("a") as text:
        text.write("1000 10 added at the end")
    assert written(afar).count(b"made at run time") == 1 and written(afar).count(b"added at the end") == 1
    assert "made at run time" in symbols(afar)
    afar("inject", "-i", "perf.data", "-o", "copy.data")
    (afar.folder / "copy.data").rename(afar.folder / "perf.data")
    assert "made at run time" in symbols(afar)


def test_and_not_the_parts_of_one_that_was_written_anew(afar, load):
    with finished_with_a_map(afar, load) as path:
        path.write_text("1000 10 a longer line that names some other code\n")
    assert "made at run time" not in symbols(afar)


def test_an_index_that_points_outside_the_file_is_told(afar, load):
    with finished_with_a_map(afar, load):
        pass
    data = bytearray(written(afar))
    content = data.rindex(struct.pack("=IQBBQ", 11, 0, 0, 0, 16)) + 22
    struct.pack_into("=Q", data, content, len(data))
    (afar.folder / "perf.data").write_bytes(data)
    assert "the index of its attachments is malformed" in afar("script", "-i", "perf.data").err
