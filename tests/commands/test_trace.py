"""afar trace -i on made-up recordings. test_trace_live.py and tests/guests/test_trace.py have real ones."""

import pytest
from calling import counts_of, lines_of
from perfdata import RAW, USUAL, Event, PerfData

PID = 7
CWD = -100
READ, OPEN, CLOSE, DUP2, GETPPID, RENAME, EXECVE, FCNTL, OPENAT = 0, 2, 3, 33, 110, 82, 59, 72, 257
CLOEXEC = 0o2000000
ENTER, EXIT, PATH, OTHER = range(4)


class Calls(PerfData):
    """Times are in milliseconds. `word` is the size of the kernel's long."""

    def __init__(self, word=8, **options):
        self.word = word
        layouts = {
            "raw_syscalls:sys_enter": [("long id", word, 1), ("unsigned long args[6]", 6 * word, 0)],
            "raw_syscalls:sys_exit": [("long id", word, 1), ("long ret", word, 1)],
            "probe:vfs_getname": [("unsigned long pointer", word, 0), ("__data_loc char[] pathname", 4, 1)],
            "app:mark": [("int step", 4, 1), ("int unused", 4, 1)],
        }
        events = [Event(name, USUAL | RAW, type=2, config=i + 1, period=1) for i, name in enumerate(layouts)]
        super().__init__(*events, **options)
        formats = {}
        for event in events:
            system, name = event.name.split(":")
            lines, offset = [f"name: {name}", f"ID: {event.config}", "format:"], 8
            for declaration, size, signed in layouts[event.name]:
                lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};")
                offset += size
            fields = '"step=%d", REC->step' if name == "mark" else '""'
            formats.setdefault(system, []).append("\n".join([*lines, "", f"print fmt: {fields}", ""]))
        self.tracepoints(formats)
        self.now = 0
        self.comm(PID, "app", time=0)

    def at(self, time=None):
        self.now = self.now + 1 if time is None else time
        return 10**9 + round(self.now * 10**6)

    def longs(self, *values):
        return self.pack(f"{len(values)}{'Q' if self.word == 8 else 'I'}", *(v % 256**self.word for v in values))

    def hit(self, event, fields, time=None, pid=PID, **where):
        self.sample(pid, 0, time=self.at(time), event=event, raw=bytes(8) + fields, **where)

    def enter(self, number, *arguments, **where):
        self.hit(ENTER, self.longs(number, *arguments, *[0] * (6 - len(arguments))), **where)

    def leave(self, number, result=0, **where):
        self.hit(EXIT, self.longs(number, result), **where)

    def path(self, pointer, text, **where):
        place = self.pack("I", (len(text) + 1) << 16 | 12 + self.word)
        self.hit(PATH, self.longs(pointer) + place + text + b"\0", **where)

    def mark(self, step, **where):
        self.hit(OTHER, self.pack("ii", step, 0), **where)

    def call(self, number, *arguments, result=0, **where):
        self.enter(number, *arguments, **where)
        self.leave(number, result, **where)

    def open(self, text, fd, flags=0, folder=CWD, **where):
        self.enter(OPENAT, folder, 0x1000, flags, **where)
        self.path(0x1000, text, **where)
        self.leave(OPENAT, fd, **where)

    def show(self, afar, *options, **how):
        self.write(afar.folder / "calls.data")
        done = afar("trace", "-i", "calls.data", "-o", "-", *options, **how)
        done.lines = lines_of(done.out)
        done.texts = [line.text for line in done.lines]
        return done


def test_the_columns_are_perfs(afar):
    calls = Calls()
    calls.leave(EXECVE, time=0)
    calls.enter(READ, 0, 0x7000, 832, time=0.5)
    calls.leave(READ, -11, time=12.75)
    calls.enter(231, 3, time=13)
    assert calls.show(afar).out.splitlines() == [
        f"         ? (         ): app/7 {' ... [continued]: execve())':69} = 0",
        f"     0.500 (12.250 ms): app/7 {'read(fd: 0, buf: 0x7000, count: 832)':69} = -1 EAGAIN"
        " (Resource temporarily unavailable)",
        f"    13.000 (         ): app/7 {'exit_group(error_code: 3)':69} = ?",
    ]
    assert "\n  1000.500 [000] (12.250 ms): 7 read(" in calls.show(afar, "-T", "--no-comm", "--show-cpu").out
    assert afar("trace", "-i", "calls.data").err == calls.show(afar).out


# The size of a long, the byte order, and the numbers of openat, of O_CREAT | O_DIRECTORY and of ENOSYS.
ARCHITECTURES = {
    "x86_64": (8, False, 257, 0o200100, 38),
    "i686": (4, False, 295, 0o200100, 38),
    "aarch64": (8, False, 56, 0o40100, 38),
    "armv7l": (4, False, 322, 0o40100, 38),
    "ppc64le": (8, False, 286, 0o40100, 38),
    "ppc": (4, True, 286, 0o40100, 38),
    "s390x": (8, True, 288, 0o200100, 38),
    "riscv64": (8, False, 56, 0o200100, 38),
    "sparc64": (8, True, 284, 0x10200, 90),
    "mips": (4, True, 4288, 0x10100, 89),
    "mips64": (8, False, 5247, 0x10100, 89),
    "loongarch64": (8, False, 56, 0o200100, 38),
}


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_each_architecture_has_its_own_numbers(afar, arch):
    word, big_endian, openat, flags, enosys = ARCHITECTURES[arch]
    calls = Calls(word, arch=arch, big_endian=big_endian)
    calls.enter(openat, CWD, 0x1000, flags | 1, 0o600)
    calls.path(0x1000, b"/etc")
    calls.leave(openat, -enosys)
    (line,) = calls.show(afar).lines
    assert line.text == 'openat(dfd: CWD, filename: "/etc", flags: WRONLY|CREAT|DIRECTORY, mode: IRUSR|IWUSR)'
    assert line.result == "-1 ENOSYS (Function not implemented)"


@pytest.mark.parametrize(
    ("arch", "big_endian", "number", "registers"),
    [("i686", False, 180, (2, 1)), ("armv7l", False, 180, (99, 2, 1)), ("ppc", True, 179, (99, 1, 2))],
)
def test_a_64_bit_argument_in_two_registers(afar, arch, big_endian, number, registers):
    calls = Calls(4, arch=arch, big_endian=big_endian)
    calls.call(number, 3, 0, 5, *registers)
    assert calls.show(afar).texts == [f"pread64(fd: 3, count: 5, pos: {0x100000002})"]


def test_a_task_that_becomes_32_bit(afar):
    calls = Calls()
    calls.mmap(PID, 0x7F0000000000, 4096, "/lib/libc.so", time=0)
    calls.call(11, 0x5000)
    calls.enter(EXECVE)
    calls.comm(PID, "old", exec=True, time=calls.at())
    calls.mmap(PID, 0x8048000, 4096, "/bin/old", time=calls.at())
    calls.leave(11)
    calls.call(6, 3, result=2**32 - 9)
    calls.fork(8, PID, time=calls.at())
    calls.call(192, result=0xF7000000, pid=8)
    lines = calls.show(afar).lines
    assert [(line.name, line.result) for line in lines] == [
        ("munmap", "0"),
        ("execve", "0"),
        ("close", "-1 EBADF (Bad file descriptor)"),
        ("mmap2", "0xf7000000"),
    ]
    assert lines[1].milliseconds == 3


def test_x32_and_unknown_numbers(afar):
    calls = Calls()
    calls.call(0x40000000 + 514, 1)
    calls.call(9999, 255, result=-4000)
    done = calls.show(afar)
    assert done.texts == ["ioctl(fd: 1)", "syscall_9999(arg0: 0xff)"]
    assert done.lines[1].result == "-1 errno 4000"


def test_two_paths_are_told_apart_by_their_pointers(afar):
    calls = Calls()
    for pointers in ((0x20, 0x10), (0, 0)):
        calls.enter(RENAME, 0x10, 0x20)
        calls.path(pointers[0], b'new"\x1b[0m\n')
        calls.path(pointers[1], b"old")
        calls.leave(RENAME)
    assert calls.show(afar).texts == [
        r'rename(oldname: "old", newname: "new\"\x1b[0m\x0a")',
        "rename(oldname: 0x10, newname: 0x20)",
    ]


def names_read(done):
    return [text.removeprefix("read(fd: ")[:-1] for text in done.texts if text.startswith("read(")]


def test_descriptors_follow_their_files(afar):
    calls = Calls()
    calls.open(b"/srv", 3)
    calls.open(b"log", 4, folder=3)
    calls.open(b"secret", 0, CLOEXEC)
    calls.call(DUP2, 4, 1, result=1)
    calls.call(FCNTL, 4, 0, 10, result=10)
    calls.call(CLOSE, 4)
    calls.fork(8, PID, time=calls.at())
    calls.call(CLOSE, 3)
    for fd in (3, 4, 10):
        calls.call(READ, fd)
    calls.call(READ, 3, pid=8)
    calls.comm(8, "next", exec=True, time=calls.at())
    for fd in (0, 1):
        calls.call(READ, fd, pid=8)
    calls.lost(2, time=calls.at())
    calls.call(READ, 10)
    assert names_read(calls.show(afar)) == ["3", "4", "10</srv/log>", "3</srv>", "0", "1</srv/log>", "10"]


def durations(done):
    return [line.milliseconds for line in done.lines if line.milliseconds is not None]


def test_a_loss_between_entry_and_return_gives_no_duration(afar):
    calls = Calls()
    calls.enter(READ, 1, time=0)
    calls.lost(2, time=calls.at(500))
    calls.leave(READ, 5, time=501)
    calls.call(READ, 2)
    done = calls.show(afar, "-S")
    assert done.texts == ["read(fd: 1)", " ... [continued]: read())", "read(fd: 2)"]
    assert durations(done) == [1]
    assert "   read                   2      0     1.000     1.000" in done.out
    assert "The times leave out 1 of these calls" in done.out
    assert "2 records were lost" in done.err


def test_a_loss_that_another_cpu_tells_later(afar):
    calls = Calls()
    calls.call(GETPPID, cpu=1)
    calls.enter(READ, 1, cpu=0)
    calls.leave(READ, 5, time=500, cpu=1)
    for _ in range(3000):
        calls.call(GETPPID, cpu=1)
    calls.lost(2, time=calls.at(), cpu=0)
    calls.call(GETPPID, cpu=0)
    done = calls.show(afar, "-e", "read")
    assert (done.texts, durations(done)) == (["read(fd: 1)", " ... [continued]: read())"], [])
    assert calls.show(afar, "--duration", "100").lines == []


def test_halves_that_do_not_belong_together(afar):
    calls = Calls()
    calls.leave(READ, 1, time=100)
    calls.enter(CLOSE, 1)
    calls.leave(READ, 2, time=200)
    calls.enter(READ, 9)
    calls.exit(PID, time=calls.at())
    calls.fork(PID, 1, time=calls.at())
    calls.leave(READ, 3, time=300)
    done = calls.show(afar, "-S")
    assert (len(done.lines), durations(done)) == (5, [])
    assert counts_of(done.out)[0] == {"read": 3}
    assert done.out.count("0         -         -") == 2


@pytest.fixture
def mixed():
    calls = Calls()
    calls.comm(9, "other", time=0)
    calls.enter(READ, 1, time=0)
    calls.mark(1, time=1)
    calls.leave(READ, 1, time=10)
    calls.enter(READ, 2, time=20)
    calls.leave(READ, -9, time=50)
    calls.call(CLOSE, 5, result=-9, pid=9, cpu=1)
    calls.call(OPEN, result=-2)
    calls.mark(2)
    return calls


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ((), "read app:mark ... read close open app:mark"),
        (("-e", "read,op*"), "read read open"),
        (("-e", "!read,open"), "close"),
        (("-e", "close,app:*"), "app:mark close app:mark"),
        (("--duration", "10"), "app:mark read app:mark"),
        (("--failure", "-e", "*"), "read close open"),
        (("-p", "9"), "close"),
        (("-C", "1"), "close"),
        (("--max-events", "2"), "read app:mark"),
        (("--switch-on", "app:mark"), "read read close open"),
        (("--switch-off", "mark", "--show-on-off-events"), "read app:mark"),
    ],
)
def test_choosing_lines(afar, mixed, options, names):
    assert " ".join(line.name.split()[0] for line in mixed.show(afar, *options).lines) == names


def test_events_alone(afar, mixed):
    assert mixed.show(afar, "-e", "app:mark").out.splitlines()[0] == "     0.000 app/7 app:mark(step: 1)"
    assert "app:mark(step=2)" in mixed.show(afar, "--libtraceevent_print").out


def test_the_summary(afar, mixed):
    rows = [line for line in mixed.show(afar, "--errno-summary").out.splitlines() if line]
    assert rows[1] == " other (9), 2 events, 20.0%"
    assert rows[7:] == [
        " app (7), 8 events, 80.0%",
        "   syscall            calls  errors  total       min       avg       max       stddev",
        "                                     (msec)    (msec)    (msec)    (msec)        (%)",
        "   --------------- --------  ------ -------- --------- --------- ---------     ------",
        "   read                   2      1    40.000    10.000    20.000    30.000     50.00%",
        "\t\t\t\tEBADF: 1",
        "   open                   1      1     1.000     1.000     1.000     1.000      0.00%",
        "\t\t\t\tENOENT: 1",
    ]
    total = mixed.show(afar, "--summary-mode", "total", "--max-summary", "2").out
    assert " total, 10 events" in total
    assert counts_of(total)[0] == {"read": 2, "close": 1}


def test_many_calls_come_out_alike_on_any_number_of_threads(afar):
    calls = Calls()
    calls.call(READ, 1)
    first = calls.records[-2:]
    for number in range(2, 100):
        calls.call(READ, number, pid=number % 3 + 1)
    calls.records += first * 70000
    one, several = (calls.show(afar, "-S", "-j", jobs).out for jobs in (1, 4))
    assert one == several
    assert counts_of(one[one.index("Summary") :])[0] == {"read": 70099}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-e", "raed"), "'raed' is neither a system call nor an event"),
        (("-e", "!raed"), "'raed' is no system call"),
        (("-F", "min"), "lacks the page faults"),
        (("--sched",), "needs the event sched:sched_stat_runtime"),
        (("--max-stack", "3"), "has no stacks"),
        (("-s", "--failure"), "-S shows both"),
        (("--call-graph", "fp"), "--call-graph is for recording"),
        (("--duration", "-1"), "--duration takes from 0"),
        (("-o", "calls.data"), "calls.data"),
    ],
)
def test_what_cannot_be_shown_is_refused(afar, mixed, options, message):
    assert message in mixed.show(afar, *options, status=1).err


def test_recordings_that_cannot_be_timed(afar):
    PerfData().write(afar.folder / "perf.data")
    assert "has no system calls" in afar("trace", "-s", "-i", "perf.data", status=1).err
    sampled = Calls()
    sampled.events[ENTER].period = 10
    assert "record it with -c 1" in sampled.show(afar, status=1).err
    assert "(vax) are unknown" in Calls(arch="vax").show(afar, status=1).err
