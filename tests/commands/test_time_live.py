"""Real recordings of programs whose sleeps and locks are known. tests/guests/ has the same for boards."""

import contextlib
import functools
import os
import shutil

import pytest
import waiting
from harness import ROOT, run
from naming import need
from recording import need_events


@pytest.fixture(autouse=True)
def tracepoints():
    need_events("-e", "sched:sched_switch")


@pytest.fixture
def record(afar):
    def record_program(name, *arguments, flags=(), compiler="gcc", **options):
        run(compiler, "-O2", "-g", "-pthread", "-o", afar.folder / name, ROOT / f"tests/programs/{name}.c", *flags)
        done = afar(*arguments, "-N", "-o", "t.data", "--", f"./{name}", **options)
        return functools.partial(read, afar), waiting.measured(done.out)

    return record_program


def read(afar, *arguments):
    return afar(*arguments, "-i", "t.data")


def best_of_three(test):
    """Time that a hypervisor takes from a running thread is on none of its clocks, and can spoil one measurement."""

    @functools.wraps(test)
    def attempts(**fixtures):
        for _ in range(2):
            with contextlib.suppress(AssertionError):
                return test(**fixtures)
        return test(**fixtures)

    return attempts


@pytest.mark.parametrize("mode", ["unwind", "dwarf"])
@best_of_three
def test_sleeps_are_attributed_and_add_up_to_wall_time(record, mode):
    recording = record("sleeper", "record", "--off-cpu", "-F", "1000", "--call-graph", mode)
    waiting.check_sleeps(*recording)
    waiting.check_wall_time(*recording)


@best_of_three
def test_frame_pointer_chains_time_sleeps_too(record):
    recording, facts = record("sleeper", "record", "--off-cpu", "-F", "1000", "-g")
    found = waiting.samples(recording, "--tid", facts["pid"])
    waiting.check_naps_are_among([period for *_, period, names in found if "[blocked]" in names and names[1:]], facts)


def test_a_process_that_outlives_the_recording_sleeps_until_its_end(afar):
    afar("record", "--off-cpu", "-N", "-o", "t.data", "--", "sh", "-c", "sleep 60 >&- 2>&- & echo $! >pid; sleep 0.3")
    sleeper = int((afar.folder / "pid").read_text())
    os.kill(sleeper, 9)
    found = waiting.samples(functools.partial(read, afar))
    assert max(end for _, tid, end, _, _ in found if tid == sleeper) == max(end for _, _, end, _, _ in found)


@best_of_three
def test_scheduler_history_and_its_sleeps(record):
    recording = record("sleeper", "sched", "record", "--no-all-cpus", "--call-graph", "unwind")
    waiting.check_history(*recording)
    waiting.check_sleeps(*recording, "--off-cpu")


def test_the_time_of_day_agrees_with_the_program_in_its_zone(record):
    recording = record("sleeper", "record", "-e", "syscalls:sys_enter_getppid", env={"TZ": "IST-5:30"})
    waiting.check_time_of_day(*recording, "+05:30")


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_the_hot_lock_is_first_with_its_holder(record, flags):
    waiting.check_locks(*record("contender", "lock", "record", flags=flags))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["timechart", "record", "-P", "-T"], "-P and -T exclude each other"),
        (["timechart", "record", "-P", "--no-all-cpus"], "-P needs whole CPUs"),
        (["sched", "-i", "x", "record", "--no-all-cpus"], "go after its name"),
    ],
)
def test_refusals(afar, arguments, message):
    assert message in afar(*arguments, "--dry-run", "true", status=1).err


@best_of_three
def test_the_locks_of_a_32_bit_program(record, afar):
    need("i686-linux-gnu-gcc")
    (afar.folder / "probe.c").write_text("int main(void) { return 0; }")
    run("i686-linux-gnu-gcc", "-static", "-o", afar.folder / "probe", afar.folder / "probe.c")
    try:
        run(afar.folder / "probe")
    except OSError:
        pytest.skip("this kernel runs no i386 programs")
    waiting.check_locks(*record("contender", "lock", "record", flags=["-static"], compiler="i686-linux-gnu-gcc"))


@pytest.mark.parametrize("build", ["g++ -O0", "g++ -O2", "clang++ -O2"])
def test_a_waiter_and_its_waker_have_the_programs_lines_and_not_the_librarys(afar, build):
    need(build.split()[0])
    source = ROOT / "tests/programs/guarded.cpp"
    run(*build.split(), "-std=c++17", "-g", "-pthread", "-o", afar.folder / "guarded", source)
    afar("lock", "record", "-N", "-o", "t.data", "./guarded")
    rows = {row["name"]: row for row in waiting.locks(read(afar, "lock", "contention").out)["User"]}
    lines = dict(enumerate(source.read_text().splitlines(), 1))
    for name in ("guarded", "first", "shared"):
        waiter, waker = (rows[name][role][0].split(" <- ")[0] for role in ("waiter", "woken by"))
        assert lines[int(waiter.split("(guarded.cpp:")[1].rstrip(")"))].endswith(f"waits: {name}")
        assert waker.startswith("main (guarded.cpp:")


@pytest.mark.parametrize("flags", [[], ["-g"], ["-O", "-g"]], ids=["plain", "debug", "optimised"])
def test_rusts_locks_have_their_types_and_the_programs_functions(afar, flags):
    need("rustc")
    toolchain = {name: value for name, value in os.environ.items() if name in ("HOME", "RUSTUP_HOME", "PATH")}
    run(shutil.which("rustc"), *flags, ROOT / "tests/programs/guarded.rs", cwd=afar.folder, env=toolchain)
    afar("lock", "record", "-N", "-o", "t.data", "./guarded")
    tables = waiting.locks(read(afar, "lock", "contention").out)
    found = {(row["type"], row["waiter"][0].split()[0]) for row in tables["User"] + tables["Condition"]}
    assert {
        ("mutex", "guarded::take_plain"),
        ("rwlock", "guarded::take_shared"),
        ("condvar", "guarded::time_out"),
        ("join", "guarded::main"),
    } <= found
