"""Every form of recording gives the same samples, in order, with the right task and mapping."""

import random
import struct

import perfdata as pd
import pytest
from perfdata import Event, PerfData

BOTH_ORDERS = pytest.mark.parametrize("big_endian", [False, True])
FIELDS = "comm,pid,tid,time,ip,dso"


def lines(done):
    return [" ".join(line.split()) for line in done.out.splitlines() if line.strip()]


def script(afar, content, *arguments, fields=FIELDS, chains=False, **options):
    """`content` is a PerfData or the bytes of a file."""
    (afar.folder / "perf.data").write_bytes(content.as_file() if isinstance(content, PerfData) else content)
    return afar("script", "-i", "perf.data", "-F", fields, *([] if chains else ["-G"]), *arguments, **options)


def program(*events, **options):
    data = PerfData(*events, **options)
    data.comm(7, "prog", time=0)
    data.mmap(7, 0x1000, 0x1000, "/nowhere/prog", time=0)
    return data


def counting(count, **options):
    """A recording whose samples are at 0x1000, 0x1001 and so on, and what script shows of them."""
    data = program(**options)
    for number in range(count):
        data.sample(7, 0x1000 + number % 0x1000, tid=8, chain=[pd.USER, 0x1000])
    return data, [f"{0x1000 + number % 0x1000:x}" for number in range(count)]


@BOTH_ORDERS
@pytest.mark.parametrize("form", ["file", "32-bit file", "pipe", "saved pipe", "zstd", "zstd2"])
def test_forms(afar, big_endian, form):
    data = program(big_endian=big_endian)
    data.sample(7, 0x1234, tid=9)
    data.sample(7, 0x2345)
    if form.startswith("zstd"):
        data.compress(1, pd.COMPRESSED if form == "zstd" else pd.COMPRESSED2)
    if form == "pipe":
        done = afar("script", "-i", "-", "-G", "-F", FIELDS, stdin=data.as_pipe())
    else:
        done = script(afar, data.as_pipe() if form == "saved pipe" else data.as_file(4 if "32" in form else 8))
    assert lines(done) == [":9 7/9 1.001000: 1234 (/nowhere/prog)", "prog 7/7 1.002000: 2345 ([unknown])"]
    assert done.err == ""


@pytest.mark.parametrize("size", [64, 72, 80, 96, 112, 136, 176, 512])
def test_attrs_of_any_size(afar, size):
    data = program(Event(size=size))
    data.sample(7, 0x1234)
    assert lines(script(afar, data, fields="event,ip")) == ["cpu-clock: 1234"]


def shuffled_rounds(data, count, seed):
    """Samples numbered by their time, as rings that are drained one after another would store them."""
    chance, rings, stored = random.Random(seed), [[] for _ in range(4)], [[] for _ in range(4)]
    for number in range(1, count + 1):
        data.sample(7, number, time=number * 1000)
        rings[chance.randrange(4)].append(data.records.pop())
    for index, ring in enumerate(rings):
        stored[index] = list(ring)
    limit = 0
    while any(rings):
        for ring in rings:
            limit += chance.randrange(400)
            while ring and struct.unpack_from("<Q", ring[0], 16)[0] <= limit:
                data.records.append(ring.pop(0))
        data.round()
    return stored


@pytest.mark.parametrize("form", ["file", "pipe", "zstd", "directory"])
def test_samples_come_in_time_order_for_any_jobs(afar, form):
    data = program()
    rings = shuffled_rounds(data, 20000, seed=3)
    source, stdin = afar.folder / "perf.data", b""
    if form == "directory":
        del data.records[2:]
        data.write_directory(source, [rings[0] + rings[1], [], rings[2], rings[3]])
    elif form == "pipe":
        source, stdin = "-", data.as_pipe()
    else:
        if form == "zstd":
            data.compress(piece=5000)
        data.write(source)
    for jobs in (1, 5):
        done = afar("script", "-i", source, "-G", "-F", "ip", "-j", jobs, stdin=stdin)
        assert lines(done) == [f"{number:x}" for number in range(1, 20001)]


@pytest.mark.parametrize("form", ["file", "pipe", "rounds"])
def test_samples_in_no_order_come_by_time_and_then_as_stored(afar, form):
    data, draw = program(), random.Random(4)
    times = []
    for base, count, is_shuffled in [(1000, 70000, True), (5000, 5000, False), (9000, 9000, True)]:
        part = [base + draw.randrange(6000) for _ in range(count)]
        for time in part if is_shuffled else sorted(part):
            times.append(time)
            data.sample(7, len(times), time=time)
        if form == "rounds":
            data.round()
    source, stdin = ("-", data.as_pipe()) if form == "pipe" else (data.write(afar.folder / "perf.data"), b"")
    expected = sorted(range(len(times)), key=times.__getitem__)
    assert lines(afar("script", "-i", source, "-G", "-F", "ip", stdin=stdin)) == [f"{at + 1:x}" for at in expected]


def test_a_mapping_applies_from_its_time_on(afar):
    data = program()
    data.sample(7, 0x1800, time=30)
    data.sample(7, 0x1800, time=10)
    data.sample(7, 0x1F00, time=40)
    data.mmap(7, 0x1400, 0x800, "/nowhere/plugin", time=20)
    assert lines(script(afar, data, fields="ip,dso")) == [
        "1800 (/nowhere/prog)",
        "1800 (/nowhere/plugin)",
        "1f00 (/nowhere/prog)",
    ]


def test_fork_copies_memory_threads_share_it_and_exec_clears_it(afar):
    data = program()
    data.fork(20, 7)
    data.fork(7, 7, tid=8)
    data.mmap(7, 0x5000, 0x1000, "/nowhere/later")
    for pid, tid, ip in ((20, 20, 0x1000), (20, 20, 0x5000), (7, 8, 0x5000)):
        data.sample(pid, ip, tid=tid)
    data.comm(20, "other", exec=True)
    data.sample(20, 0x1000)
    assert lines(script(afar, data, fields="comm,tid,ip,dso")) == [
        "prog 20 1000 (/nowhere/prog)",
        "prog 20 5000 ([unknown])",
        "prog 8 5000 (/nowhere/later)",
        "other 20 1000 ([unknown])",
    ]


def test_a_sample_inside_execve_still_sees_the_old_program(afar):
    data = program()
    data.comm(7, "other", exec=True)
    data.sample(7, 0xFFFF0000, mode=pd.IN_KERNEL, chain=[pd.USER, 0x1010])
    assert lines(script(afar, data, fields="comm,ip,dso", chains=True))[-1].endswith("(/nowhere/prog)")


def test_a_process_outlives_its_leader_and_many_other_exits(afar):
    data = program()
    data.fork(7, 7, tid=8)
    data.exit(7)
    for pid in range(100, 2200):
        data.fork(pid, 1)
        data.exit(pid)
    data.fork(7, 7, tid=9)
    data.sample(7, 0x1000, tid=9)
    data.sample(2199, 0x1000)
    assert lines(script(afar, data, fields="comm,tid,ip,dso"))[0] == "prog 9 1000 (/nowhere/prog)"


def test_modules_win_over_a_stretched_kernel_mapping(afar):
    data = program(arch="armv7l")
    data.kernel_mmap(0xBF000000, 2**64 - 1 - 0xBF000000, "[zram]")
    data.kernel_mmap(0xC0008000, 2**64 - 1 - 0xC0008000)
    data.ksymbol(0xD0000000, 0x100, "bpf_prog_1")
    for ip in (0xBF000010, 0xC0009000, 0xD0000010):
        data.sample(7, ip, mode=pd.IN_KERNEL)
    assert lines(script(afar, data, fields="ip,dso")) == [
        "bf000010 ([zram])",
        "c0009000 ([kernel.kallsyms])",
        "d0000010 (bpf_prog_1)",
    ]


@BOTH_ORDERS
def test_sampled_reads_become_a_sample_for_each_counter_that_moved(afar, big_endian):
    shape = {"sample_type": pd.USUAL | pd.READ, "read_format": pd.READ_ID | pd.READ_GROUP}
    data = program(Event("clock", **shape), Event("faults", config=2, **shape), big_endian=big_endian)
    data.group(0, 2)
    for counts in ((100, 3), (250, 3), (300, 10)):
        data.sample(7, 0x1000, counts=counts)
    assert lines(script(afar, data, fields="period,event")) == [
        "100 clock:",
        "3 faults:",
        "150 clock:",
        "50 clock:",
        "7 faults:",
    ]


@BOTH_ORDERS
def test_deferred_chains_join_their_samples(afar, big_endian):
    data = program(Event(flags=(pd.SAMPLE_ID_ALL, pd.DEFER_CALLCHAIN)), big_endian=big_endian)
    for ip, cookie in ((0xF1, 5), (0xF2, 6), (0xF3, 6)):
        data.sample(7, ip, mode=pd.IN_KERNEL, chain=[pd.KERNEL, ip, pd.USER_DEFERRED, cookie])
    data.deferred_chain(7, 6, [0x9100, 0x9200])
    data.sample(7, 0xF4, mode=pd.IN_KERNEL, chain=[pd.KERNEL, 0xF4, pd.USER_DEFERRED, 7])
    assert lines(script(afar, data, fields="ip", chains=True)) == [
        "f1",
        "f2",
        "9100",
        "9200",
        "f3",
        "9100",
        "9200",
        "f4",
    ]


def test_a_hardware_call_stack_is_the_user_chain(afar):
    data = program(Event(sample_type=pd.USUAL | pd.CALLCHAIN | pd.BRANCH_STACK, branch_sample_type=1 << 11))
    data.sample(
        7,
        0xF1,
        mode=pd.IN_KERNEL,
        chain=[pd.KERNEL, 0xF1, pd.USER, 0x9000],
        branches=[(0x9200, 0x9100), (0x9300, 0x91F0)],
    )
    assert lines(script(afar, data, fields="ip", chains=True)) == ["f1", "9100", "9200", "9300"]


@pytest.mark.parametrize("pipe", [False, True])
def test_what_is_unknown_is_skipped_and_counted(afar, pipe):
    data = program()
    data.features[120] = b"from the future."
    data.add(45, bytes(16))
    data.add(3000, bytes(8))
    data.add(pd.AUXTRACE, data.words([24]) + bytes(32))
    data.records.append(b"\xff" * 24)
    data.sample(7, 0x1234)
    done = script(afar, data.as_pipe() if pipe else data, fields="ip")
    assert lines(done) == ["1234"]
    assert "skipped 2 records of types" in done.err and done.err.count("AUX") == 1


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_records_and_their_payloads_may_lie_across_the_parts_that_are_mapped(afar, jobs):
    data, chance = program(Event(sample_type=pd.IP | pd.TID | pd.TIME | pd.RAW)), random.Random(1)
    for number in range(1200):
        data.sample(7, 0x1000 + number, raw=bytes(chance.randrange(60000)))
        if number % 20 == 0:
            data.round()
        if number == 400:
            data.add(pd.AUXTRACE, data.words([17 * 2**20]) + bytes(32))
            data.records.append(b"\xff" * 17 * 2**20)
        if number == 1000:
            data.add(pd.TRACING_DATA, data.pack("II", 17 * 2**20, 0))
            data.records.append(b"\xff" * 17 * 2**20)
    assert lines(script(afar, data, "--jobs", jobs, fields="ip")) == [f"{0x1000 + n:x}" for n in range(1200)]


@pytest.mark.parametrize("form", ["file", "pipe", "unclosed", "zeros"])
def test_a_cut_recording_gives_every_whole_sample_and_one_warning(afar, form):
    data, wanted = counting(50)
    whole = data.as_pipe() if form == "pipe" else data.as_file()
    cut = whole[: whole.index(data.records[-10]) + (0 if form == "zeros" else 20)]
    if form in ("unclosed", "zeros"):
        cut = cut[:48] + bytes(8) + cut[56:] + bytes(4096 * (form == "zeros"))
    done = afar("script", "-i", "-", "-G", "-F", "ip", stdin=cut) if form == "pipe" else script(afar, cut, fields="ip")
    assert lines(done) == wanted[:40]
    assert len(done.err.splitlines()) == 1


def test_a_cut_compressed_recording_gives_the_blocks_before_the_cut(afar):
    data, wanted = counting(6000)
    data.compress(2, piece=500)
    whole = data.as_file()
    done = script(afar, whole[: whole.index(data.records[-3]) + 9], fields="ip")
    assert 3000 < len(lines(done)) < 6000 and lines(done) == wanted[: len(lines(done))]
    assert len(done.err.splitlines()) == 1


@pytest.mark.parametrize(
    ("at", "patch", "cause"),
    [(6, b"\x04\0", "too small"), (6, b"\xff\xff", "runs past the end"), (56, b"\xff" * 8, "do not fit")],
)
def test_a_malformed_record_is_named_after_the_samples_before_it(afar, at, patch, cause):
    data, wanted = counting(3000)
    content = bytearray(data.as_file())
    offset = content.index(data.records[2 + 2500])
    content[offset + at : offset + at + len(patch)] = patch
    for jobs in (1, 4):
        done = script(afar, content, "-j", jobs, fields="ip", status=1)
        assert lines(done) == wanted[:2500]
        assert f"perf.data: offset {offset:#x}: " in done.err and cause in done.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PERFILE2", "too short"),
        (b"\x7fELF" + bytes(200), "not a perf.data file"),
        (b"PERFILE2" + struct.pack("<12Q", 104, 144, 104, 2**62, *[0] * 8), "ends before"),
        (PerfData(Event(sample_type=1 << 30)).as_file(), "sample fields"),
        (PerfData(Event(sample_type=pd.IP), Event(sample_type=pd.IP)).as_file(), "cannot be told apart"),
    ],
    ids=range(6),
)
def test_a_malformed_header_is_refused(afar, content, cause):
    done = script(afar, content, status=1)
    assert "perf.data: offset" in done.err and cause in done.err


def test_a_file_cannot_come_through_a_pipe(afar):
    assert "name its file with -i" in afar("script", "-i", "-", stdin=program().as_file(), status=1).err
