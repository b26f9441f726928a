"""afar kvm on made-up recordings. tests/guests/test_kvm.py has a real guest."""

import re
import struct
import subprocess

import pytest
from naming import addresses, build, build_id, put
from perfdata import IN_KERNEL, RAW, USUAL, Event, PerfData
from recording import CLOCK, need_events, refusal

IN_GUEST_KERNEL, IN_GUEST_USER, LOST_SAMPLES = 4, 5, 13
TEXT, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0001000
GUEST = "[guest.kernel.kallsyms]"
MODULES = f"virtio_net 8192 0 - Live {MODULE:#x}\n"

# Samples


def kallsyms(function, start=TEXT, size=0x5008, module=MODULE):
    core = {0: "_text", 0x100: function, 0x200: "next", size: "_etext"}
    lines = [f"{start + offset:016x} T {name}" for offset, name in core.items()]
    lines += [f"{module + at:016x} t {name}\t[virtio_net]" for at, name in ((0, f"{function}_poll"), (0x80, "last"))]
    return "\n".join(lines) + "\n"


def map_guest(data, pid=0, start=TEXT, size=0x5008, **rest):
    name = f"[guest.kernel.kallsyms.{pid}]" if pid else GUEST
    data.mmap(pid, start, size, f"{name}_text", start, mode=IN_GUEST_KERNEL, time=0, **rest)


@pytest.fixture
def both(afar):
    """Host and guest have their kernels and a module at the same addresses."""
    data = PerfData()
    data.kernel_mmap(TEXT, 0x5008)
    data.kernel_mmap(MODULE, 8192, "[virtio_net]")
    data.mmap(0, MODULE, 8192, "[virtio_net]", mode=IN_GUEST_KERNEL, time=0)
    map_guest(data)
    data.comm(7, "vm")
    data.mmap(7, 0x1000, 0x1000, "/bin/vm")
    for mode in (IN_KERNEL, IN_GUEST_KERNEL):
        data.sample(7, TEXT + 0x110, mode=mode)
        data.sample(7, MODULE + 0x10, mode=mode)
    data.sample(7, 0x1234, mode=IN_GUEST_USER)
    put(afar.folder / "host", kallsyms("in_host"))
    put(afar.folder / "guest", kallsyms("in_guest"))
    for name in ("guest", "host", "kvm"):
        data.write(afar.folder / f"perf.data.{name}")


def report(afar, *options):
    done = afar("kvm", "report", "--no-children", "-g", "none", "-F", "dso,sym", "-t", ";", *options)
    lines = [line for line in done.out.splitlines() if line and not line.startswith("#")]
    done.rows = {tuple(cell.strip() for cell in line.split(";")) for line in lines}
    return done


GUEST_ROWS = {
    (GUEST, "[g] in_guest"),
    ("[virtio_net]", "[g] in_guest_poll"),
    ("[unknown]", "[u] 0x0000000000001234"),
}
HOST_ROWS = {("[kernel.kallsyms]", "[k] in_host"), ("[virtio_net]", "[k] in_host_poll")}


@pytest.mark.usefixtures("both")
@pytest.mark.parametrize(
    ("sides", "rows"),
    [((), GUEST_ROWS), (("--host",), GUEST_ROWS | HOST_ROWS), (("--host", "--no-guest"), HOST_ROWS)],
)
def test_each_side_has_its_own_names(afar, sides, rows):
    done = report(afar, *sides, "--guestkallsyms", "guest", "--kallsyms", "host")
    assert (done.rows, done.err) == (rows, "")


@pytest.mark.usefixtures("both")
def test_a_guest_never_gets_the_names_of_the_host(afar):
    done = report(afar, "--kallsyms", "host")
    assert "in_host" not in done.out
    assert "give --guestkallsyms" in done.err


@pytest.mark.usefixtures("both")
def test_script_shows_guests_once_it_has_their_files(afar):
    script = ("script", "-i", "perf.data.kvm", "-G", "-F", "ip,sym", "--kallsyms", "host")
    assert len(afar(*script).out.splitlines()) == 2
    names = afar(*script, "--guestkallsyms", "guest").out.split()[1::2]
    assert names == ["in_host", "in_host_poll", "in_guest", "in_guest_poll", "[unknown]"]


@pytest.mark.usefixtures("both")
def test_symbols_are_checked_against_the_recording(afar):
    put(afar.folder / "other", kallsyms("wrong", size=0x6010))
    done = report(afar, "--guestkallsyms", "other")
    assert "[g] wrong" not in done.out
    assert "other: is of another kernel" in done.err

    put(afar.folder / "rebooted", kallsyms("moved", start=TEXT + 0x400000, module=MODULE + 0x9000))
    done = report(afar, "--guestkallsyms", "rebooted")
    assert (GUEST, "[g] moved") in done.rows
    assert "moved_poll" not in done.out


def test_files_that_the_recorder_did_not_have(afar):
    data = PerfData()
    data.sample(7, TEXT + 0x110, mode=IN_GUEST_KERNEL)
    data.sample(8, MODULE + 0x10, mode=IN_GUEST_KERNEL)
    data.write(afar.folder / "perf.data.guest")
    put(afar.folder / "guest", kallsyms("in_guest"))
    put(afar.folder / "modules", MODULES)
    done = report(afar, "--guestkallsyms", "guest")
    assert done.rows == {(GUEST, "[g] in_guest"), ("[virtio_net]", "[g] in_guest_poll")}
    assert "both process 7 and process 8" in done.err
    assert {file for file, _ in report(afar, "--guestmodules", "modules").rows} == {GUEST, "[virtio_net]"}


def test_a_32_bit_guest(afar):
    data = PerfData()
    data.sample(7, 0xC1000110, mode=IN_GUEST_KERNEL)
    data.write(afar.folder / "perf.data.guest")
    put(afar.folder / "guest", "c1000000 T _text\nc1000100 T narrow\nc1005000 T _etext\n")
    assert report(afar, "--guestkallsyms", "guest").rows == {(GUEST, "[g] narrow")}


def notes(identity):
    return struct.pack("III", 4, len(identity), 3) + b"GNU\0" + identity


def mount(afar, pid, function, identity):
    root = afar.folder / "mount" / str(pid)
    put(root / "proc/kallsyms", kallsyms(function))
    put(root / "proc/modules", MODULES)
    put(root / "sys/kernel/notes", "").write_bytes(notes(identity))


def test_each_mounted_guest_has_its_own_kernel(afar):
    data = PerfData()
    for pid in (7, 8, 9):
        map_guest(data, pid, build_id=bytes([pid]) * 20)
        mount(afar, pid, f"in_{pid}", bytes([min(pid, 8)]) * 20)
    for pid in (7, 8, 9):
        data.sample(pid, TEXT + 0x110, tid=pid + 100, mode=IN_GUEST_KERNEL)
    data.write(afar.folder / "perf.data.guest")
    done = report(afar, "--guestmount", "mount")
    names = {7: "in_7", 8: "in_8", 9: f"{TEXT + 0x110:#x}"}
    assert done.rows == {(f"[guest.kernel.kallsyms.{pid}]", f"[g] {name}") for pid, name in names.items()}
    assert "mount/9: is of another kernel" in done.err


@pytest.mark.parametrize("is_same", [True, False])
def test_a_vmlinux_must_have_the_recorded_build_id(afar, is_same):
    put(afar.folder / "layout", "SECTIONS { . = 0x1000000; .text : { _text = .; *(.text*) _etext = .; } }")
    flags = ("-static", "-nostdlib", f"-Wl,--build-id,-T,{afar.folder}/layout,-e,0")
    vmlinux = build(afar.folder / "vmlinux", "int idle(int x) { return x + 1; }", *flags)
    at = addresses(vmlinux)
    data = PerfData()
    identity = bytes.fromhex(build_id(vmlinux)) if is_same else b"x" * 20
    map_guest(data, size=at["_etext"] - at["_text"], build_id=identity)
    data.sample(7, TEXT + at["idle"] - at["_text"], mode=IN_GUEST_KERNEL)
    data.write(afar.folder / "perf.data.guest")
    done = report(afar, "--guestvmlinux", "vmlinux")
    assert ((GUEST, "[g] idle") in done.rows, not done.err) == (is_same, is_same)


def test_the_recorder_notes_where_the_guests_are(afar):
    need_events(*CLOCK)
    mount(afar, 77, "mounted", b"\xab" * 20)
    put(afar.folder / "guest", kallsyms("in_guest", size=0x7000))
    afar("kvm", "--guestkallsyms", "guest", "--guestmount", "mount", "record", *CLOCK, "true")
    dump = afar("report", "-D", "-i", "perf.data.guest").out
    assert re.findall(r"MMAP2 (0|77)/.*\[(0x\w+)\((0x\w+)\).* (\[\S+)", dump) == [
        ("0", f"{TEXT:#x}", "0x7000", f"{GUEST}_text"),
        ("77", f"{TEXT:#x}", "0x5008", "[guest.kernel.kallsyms.77]_text"),
        ("77", f"{MODULE:#x}", "0x2000", "[virtio_net]"),
    ]
    assert f"{'ab' * 20} [guest.kernel.kallsyms.77]" in afar("kvm", "buildid-list").out.splitlines()


@pytest.mark.parametrize(
    ("sides", "file", "excluded"),
    [((), "guest", ["host"]), (("--host",), "kvm", []), (("--host", "--no-guest"), "host", ["guest"])],
)
def test_the_sides_choose_the_events_and_the_file(afar, sides, file, excluded):
    need_events(*CLOCK)
    afar("kvm", *sides, "record", *CLOCK, "true")
    attr = afar("evlist", "-v", "-i", f"perf.data.{file}").out.splitlines()[0]
    assert re.findall(r"exclude_(host|guest)", attr) == excluded


# Exits

X86_REASONS = '{ 1, "EXTERNAL_INTERRUPT" }, { 12, "HLT" }, { 30, "IO_INSTRUCTION" }, { 48, "EPT_VIOLATION" }'
X86 = {
    "kvm_exit": (
        "exit_reason guest_rip isa",
        f'"reason %s rip 0x%lx", REC->isa == 1 ? __print_symbolic(REC->exit_reason, {X86_REASONS}) : '
        '__print_symbolic(REC->exit_reason, { 0x4e, "PF excp" }), REC->guest_rip',
    ),
    "kvm_entry": ("vcpu_id", '""'),
    "kvm_mmio": ("type gpa", '""'),
    "kvm_pio": ("rw port", '""'),
}
ARM64 = {
    "kvm_exit": (
        "ret esr_ec",
        '"%s: HSR_EC: 0x%04x (%s)", __print_symbolic(REC->ret, { 0, "IRQ" }, { 2, "TRAP" }), REC->esr_ec, '
        '__print_symbolic(REC->esr_ec, { 0, "UNKNOWN" }, { 1, "WFx" })',
    ),
    "kvm_entry": ("vcpu_pc", '""'),
}


class Exits(PerfData):
    """Times are in microseconds. Thread N runs virtual CPU N % 10 of process N - N % 10."""

    def __init__(self, formats=X86, period=1, **options):
        super().__init__(*(Event(f"kvm:{n}", USUAL | RAW, 2, 50 + i, period) for i, n in enumerate(formats)), **options)
        self.formats, files = formats, []
        for event, (name, (fields, printed)) in zip(self.events, formats.items()):
            lines = [
                f"\tfield:u32 {f};\toffset:{8 + 4 * i};\tsize:4;\tsigned:0;\n" for i, f in enumerate(fields.split())
            ]
            files.append(f"name: {name}\nID: {event.config}\nformat:\n{''.join(lines)}\nprint fmt: {printed}\n")
        self.tracepoints({"kvm": files})

    @staticmethod
    def at(time):
        return 10**10 + 1000 * time

    def hit(self, name, time, tid=10, cpu=0, **values):
        values = {"isa": 1, "vcpu_id": tid % 10, **values}
        raw = bytes(8) + b"".join(self.pack("I", values.get(field, 0)) for field in self.formats[name][0].split())
        event = list(self.formats).index(name)
        self.sample(tid - tid % 10, 0, tid, self.at(time), cpu, 1, event, IN_KERNEL, raw=raw)

    def stop(self, start, end, reason, tid=10, cpu=0, to_cpu=None, **values):
        self.hit("kvm_exit", start, tid, cpu, exit_reason=reason, **values)
        if end:
            self.hit("kvm_entry", end, tid, cpu if to_cpu is None else to_cpu)


def stat(afar, data, *options, status=0):
    """`rows` has each cause's count, shortest, longest and mean time, in the order shown."""
    data.write(afar.folder / "perf.data.guest")
    done = afar("kvm", "stat", "report", *options, status=status)
    found = re.findall(r"^ *(\S.*?) +(\d+) +[\d.]+% (.*)", done.out, re.MULTILINE)
    done.rows = [(name, int(count), *map(float, re.findall(r"([\d.]+)us", rest))) for name, count, rest in found]
    return done


def two_guests(**options):
    data = Exits(**options)
    for tid in (10, 11, 20):
        data.hit("kvm_entry", 0, tid, cpu=tid)
    data.stop(10, 12, 30, cpu=10)
    data.stop(20, 26, 30, cpu=10)
    data.stop(11, 111, 12, tid=11, cpu=11)
    data.stop(15, 22, 0x4E, tid=20, cpu=20, isa=2)
    data.stop(200, None, 30, cpu=10)
    return data


PORT, HALT, FAULT = ("IO_INSTRUCTION", 3, 2, 6, 4), ("HLT", 1, 100, 100, 100), ("PF excp", 1, 7, 7, 7)


@pytest.mark.parametrize("big_endian", [False, True])
def test_exits_by_reason(afar, big_endian):
    done = stat(afar, two_guests(big_endian=big_endian))
    assert done.rows == [PORT, HALT, FAULT]
    assert "3    60.00%     6.96%      2.00us      6.00us      4.00us ( +-  50.00% )" in done.out
    assert "Total Samples:5, Total events handled time:115.00us.\nThe time of 1 of them is unknown." in done.out


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("-k time", [HALT, PORT, FAULT]),
        ("-k mean_t", [HALT, FAULT, PORT]),
        ("--vcpu 1", [HALT]),
        ("-p 20", [FAULT]),
        ("-t 10,11", [PORT, HALT]),
    ],
)
def test_choosing_and_ordering_exits(afar, options, rows):
    assert stat(afar, two_guests(), *options.split()).rows == rows


def test_long_exits_are_listed_unless_idle(afar):
    done = stat(afar, two_guests(), "--duration", "6")
    assert re.findall(r"VM \d.*", done.out) == ["VM 20, vcpu 0: PF excp event took 7usec"]


def test_exits_on_arm64(afar):
    data = Exits(ARM64, arch="aarch64")
    data.stop(0, 5, 0, ret=2, esr_ec=1)
    data.stop(10, 13, 0, ret=0)
    assert stat(afar, data).rows == [("IRQ", 1, 3, 3, 3), ("WFx", 1, 5, 5, 5)]
    assert "choose a thread with --tid" in stat(afar, data, "--vcpu", "0", status=1).err
    assert "only x86 has ports" in stat(afar, data, "--event", "ioport", status=1).err


def test_script_shows_tracepoints_that_are_marked_as_a_guests(afar):
    data = Exits(ARM64, arch="aarch64")
    data.sample(10, 0x1008, mode=IN_GUEST_KERNEL, raw=bytes(16))
    assert "kvm:kvm_exit: IRQ" in afar("script", "-i", data.write(afar.folder / "perf.data")).out


def test_exits_by_address_and_port(afar):
    data = Exits()
    data.stop(0, 10, 48)
    data.hit("kvm_mmio", 2, type=2, gpa=0xFEE0)
    data.stop(20, 30, 48)
    data.hit("kvm_mmio", 21, type=0, gpa=0xFEE0)
    data.hit("kvm_mmio", 27, type=1, gpa=0xFEE0)
    data.stop(40, 50, 30)
    data.hit("kvm_pio", 41, rw=1, port=0x3F8)
    assert stat(afar, data, "--event", "mmio").rows == [("0xfee0:R", 1, 7, 7, 7), ("0xfee0:W", 1, 8, 8, 8)]
    assert stat(afar, data, "--event", "ioport").rows == [("0x3f8:POUT", 1, 9, 9, 9)]


@pytest.mark.parametrize(
    ("to_cpu", "interrupt"),
    [
        (0, lambda data: data.lost(2, time=data.at(899))),
        (1, lambda data: data.lost(2, time=data.at(2000))),
        (1, lambda data: data.add_with_trailer(LOST_SAMPLES, data.words([2]), time=data.at(2000))),
        (0, lambda data: data.exit(10, time=data.at(500))),
    ],
    ids=["lost", "lost on the CPU that it left", "lost and only counted", "another thread with its number"],
)
def test_a_missing_entry_gives_no_duration(afar, to_cpu, interrupt):
    data = Exits()
    data.stop(0, 3, 30)
    data.stop(10, 900, 30, to_cpu=to_cpu)
    interrupt(data)
    assert stat(afar, data).rows == [("IO_INSTRUCTION", 2, 3, 3, 3)]


def test_recordings_that_cannot_be_paired(afar):
    assert "record it with -c 1" in stat(afar, two_guests(period=10), status=1).err
    assert "has no kvm:kvm_exit" in stat(afar, PerfData(), status=1).err


def test_live_commands_on_a_process_without_a_guest(afar):
    need_events(*CLOCK)
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={}) as process:
        options = ("-p", process.pid, "-d", "0.01", "--iterations", "2")
        assert afar("kvm", "top", *CLOCK, *options).out.count("irqs/sec") == 2
        can_trace = not refusal("-e", "kvm:kvm_entry")
        done = afar("kvm", "stat", "live", *options, status=0 if can_trace else 1)
        assert done.out.count("Total Samples:0,") == (2 if can_trace else 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "kvm needs a command"),
        ("stat", "kvm stat needs a command"),
        ("report", "perf.data.guest"),
        ("--no-guest report", "leaves nothing without --host"),
        ("--guestkallsyms gone report", "--guestkallsyms: gone"),
        ("--guestmount bad report", "--guestmount"),
        ("--guestmodules bad record true", "bad:1: is not a line of /proc/modules"),
        ("stat report --event halt", "none of vmexit, mmio and ioport"),
        ("stat record -F 99 true", "-F, -c"),
    ],
)
def test_mistakes(afar, words, message):
    put(afar.folder / "bad", "text\n")
    assert message in afar("kvm", *words.split(), status=1).err
