"""lock contention, on recordings whose every number is known."""

import pytest
from perfdata import KERNEL, USER, PerfData
from scheduling import Trace, at
from waiting import locks

WAIT, WAKE, WAIT_BITSET, PRIVATE = 0, 1, 9, 128
EAGAIN, ETIMEDOUT = -11, -110
KERNEL_CODE = 0xFFFF0000


class Futexes(Trace):
    def __init__(self, call="futex", **options):
        super().__init__(f"syscalls:sys_enter_{call}", f"syscalls:sys_exit_{call}", stacks=True, **options)

    def call(self, time, tid, address, operation, value, caller=0x10):
        self.hit(self.names[0], time, 0, tid, 7, [USER, caller], uaddr=address, op=operation, val=value)

    def wait(self, time, tid, address, **rest):
        self.call(time, tid, address, WAIT | PRIVATE, 2, **rest)

    def resume(self, time, tid, result=0):
        self.hit(self.names[1], time, 0, tid, 7, ret=result)


def two_locks(trace):
    """Threads 8 and 9 wait 10 and 30 ms for one lock, and thread 8 thrice 1 ms for another."""
    trace.wait(0, 8, 0x1000, caller=0xA)
    trace.wait(1, 9, 0x1000, caller=0xB)
    trace.call(5, 7, 0x1000, WAKE | PRIVATE, 1, caller=0xC)
    trace.call(6, 7, 0x1000, WAKE | PRIVATE, 1, caller=0xD)
    trace.resume(10, 8)
    trace.resume(31, 9)
    for start in (40, 50, 60):
        trace.wait(start, 8, 0x2000)
        trace.resume(start + 1, 8, ETIMEDOUT)
    trace.wait(70, 8, 0x2000)
    trace.resume(75, 8, EAGAIN)
    return trace


@pytest.fixture
def contention(afar):
    def run(trace, *arguments, **options):
        done = afar("lock", "contention", "-i", trace.write(afar.folder / "t.data"), *arguments, **options)
        done.rows = [" ".join(line.split()) for line in done.out.splitlines() if line]
        return done

    return run


@pytest.mark.parametrize("options", [{}, {"call": "futex_time32"}, {"big_endian": True, "backward": True}])
def test_each_wait_is_credited_to_the_thread_that_ended_it(contention, options):
    assert contention(two_locks(Futexes(**options))).rows[2:] == [
        "2 40.00 ms 30.00 ms 20.00 ms mutex 0x1000 (pid 7)",
        "1 30.00 ms 30.00 ms 30.00 ms waiter 0xb",
        "1 10.00 ms 10.00 ms 10.00 ms waiter 0xa",
        "1 30.00 ms 30.00 ms 30.00 ms woken by 0xd",
        "1 10.00 ms 10.00 ms 10.00 ms woken by 0xc",
        "3 3.00 ms 1.00 ms 1.00 ms mutex 0x2000 (pid 7)",
        "3 3.00 ms 1.00 ms 1.00 ms waiter 0x10",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-k", "contended", "-E", "1"], [("0x2000", 3e6)]),
        (["--tid", "9"], [("0x1000", 30e6)]),
        (["--time", "100.008,100.020"], [("0x1000", 14e6)]),
        (["-t"], [(":9", 30e6), (":8", 13e6)]),
    ],
)
def test_order_and_filters(contention, arguments, expected):
    rows = locks(contention(two_locks(Futexes()), *arguments).out)["User"]
    assert [(row["name"], row["time"]) for row in rows] == expected


def test_joins_and_unknown_futexes_are_apart_even_without_names(contention):
    trace = Futexes()
    trace.fork(7, 7, tid=42, time=at(0))
    trace.call(1, 7, 0x1000, WAIT_BITSET, 42)
    trace.call(1, 8, 0x2000, WAIT_BITSET | PRIVATE, 0)
    trace.resume(5, 8)
    trace.resume(9, 7)
    tables = locks(contention(trace).out)
    assert list(tables) == ["Condition"]
    assert [(row["type"], row["name"]) for row in tables["Condition"]] == [("join", "thread 42"), ("futex", "0x2000")]


def test_a_deadlock_waits_until_the_end(contention):
    trace = Futexes()
    trace.wait(0, 8, 0x1000)
    trace.call(500, 7, 0x3000, WAKE, 1)
    assert contention(trace).rows[2].endswith("500.00 ms mutex 0x1000 (pid 7), 1 still waiting at the end")


def test_a_wait_across_lost_records_is_left_out(contention):
    trace = Futexes()
    trace.wait(0, 8, 0x1000)
    trace.lost(3, time=at(400))
    trace.resume(500, 8)
    done = contention(trace)
    assert done.rows == ["# No thread waited for a lock"] and "left out 1 waits" in done.err


def test_kernel_locks(contention):
    trace = Trace("lock:contention_begin", "lock:contention_end", stacks=True)
    for number, name in enumerate(["__mutex_lock", "_raw_spin_lock", "pipe_write", "wake_up"]):
        trace.ksymbol(KERNEL_CODE + 0x100 * number, 0x100, name, time=0)
    for time, address, flags, offsets in [(0, 0xA0, 33, (8, 0x210)), (1, 0xA0, 32, (9,)), (2, 0xB0, 1, (0x108, 0x320))]:
        chain = [KERNEL, *(KERNEL_CODE + offset for offset in offsets)]
        trace.hit("lock:contention_begin", time, 0, 7, chain=chain, lock_addr=address, flags=flags)
    trace.hit("lock:contention_end", 2.5, 0, 7, lock_addr=0xB0)
    trace.hit("lock:contention_end", 4, 0, 7, lock_addr=0xA0)
    assert contention(trace).rows[1:] == [
        "contended total wait max wait avg wait type caller",
        "1 4.00 ms 4.00 ms 4.00 ms mutex pipe_write+0x10",
        "1 500.00 us 500.00 us 500.00 us spinlock wake_up+0x20",
    ]
    assert contention(trace, "-l", "-v").rows[2:4] == [
        "1 4.00 ms 4.00 ms 4.00 ms mutex 00000000000000a0",
        "1 4.00 ms 4.00 ms 4.00 ms waiter pipe_write",
    ]


def test_refusals(contention):
    assert "has neither futex calls nor" in contention(PerfData(), status=1).err
    half = Trace("syscalls:sys_enter_futex")
    half.thread(7, "prog")
    assert "only one end of each wait" in contention(half, status=1).err
    assert "needs no BPF" in contention(Futexes(), "-b", status=1).err
    assert "'size' is none of" in contention(Futexes(), "-k", "size", status=1).err


@pytest.mark.parametrize(("machine", "number"), [("x86_64", 240), ("aarch64", 422), ("s390x", 238)])
def test_raw_calls_count_only_if_they_are_a_32_bit_tasks_futex_calls(contention, machine, number):
    trace = Trace("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", stacks=True, arch=machine)
    trace.mmap(7, 0xF7000000, 0x1000, "/lib32/libc.so.6", time=0)
    trace.mmap(9, 0x7F0000000000, 0x1000, "/lib64/libc.so.6", time=0)
    calls = [(7, number, 0), (7, number, EAGAIN % 2**32), (7, 3, 0), (9, number, 0)]
    for start, (pid, call, result) in enumerate(calls):
        trace.hit(trace.names[0], start, 0, pid, chain=[USER, 0xA], id=call, args=trace.pack("3Q", 0x1000, PRIVATE, 2))
        trace.hit(trace.names[1], start + 0.5, 0, pid, id=call, ret=result)
    assert contention(trace).rows[2::2] == ["1 500.00 us 500.00 us 500.00 us mutex 0x1000 (pid 7)"]


def test_on_mips_raw_calls_are_those_of_64_bit_tasks_too(contention):
    trace = Trace("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", stacks=True, arch="mips64")
    trace.mmap(7, 0xFFF3900000, 0x1000, "/lib/libc.so.6", time=0)
    trace.hit(trace.names[0], 1, 0, 7, chain=[USER, 0xA], id=5194, args=trace.pack("3Q", 0xAAAB0C1000, PRIVATE, 2))
    trace.hit(trace.names[1], 1.5, 0, 7, id=5194, ret=0)
    assert contention(trace).rows[2::2] == ["1 500.00 us 500.00 us 500.00 us mutex 0xaaab0c1000 (pid 7)"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["0x2000 3 3 1.00 ms 3.00 ms 1.00 ms 1.00 ms", "0x1000 2 2 20.00 ms 40.00 ms 30.00 ms 10.00 ms"]),
        (["-k", "wait_max", "-F", "contended,wait_min", "-E", "1"], ["0x1000 2 10.00 ms"]),
        (["-t", "-F", "wait_total"], [":8 13.00 ms", ":9 30.00 ms"]),
    ],
)
def test_report_has_a_line_for_each_lock_or_thread(afar, arguments, expected):
    lines = afar(
        "lock", "report", "-i", two_locks(Futexes()).write(afar.folder / "t.data"), *arguments
    ).out.splitlines()
    assert lines[0].split()[0] == "Name"
    assert [" ".join(line.split()) for line in lines[2:]] == expected
