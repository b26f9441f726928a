"""The Python package. Each case has an interpreter of its own, so that a crash fails it alone."""

import ast
import os
import shutil
import textwrap

import pytest
from embedding import EXAMPLE, KALLSYMS, SYSROOT, build_setting, stacks_of_script, write_mixed_recording
from harness import BUILD, ROOT, run
from perfdata import PerfData
from recording import FAULTS, need_events
from shipping import ON_BOARD

pytestmark = pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="Python has no sanitizer's runtime")

PRELUDE = f"""
import afar, os, threading

def example(**options):
    return afar.open("{EXAMPLE}", symfs="{SYSROOT}", kallsyms="{KALLSYMS}", **options)

def failure(action):
    try:
        action()
    except Exception as error:
        return f"{{type(error).__name__}}: {{error}}"

def touch(pages):
    import mmap
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1
"""


@pytest.fixture
def python(tmp_path):
    """Runs code, and gives the value that it leaves in `result`."""

    def evaluate(code):
        found = {"PYTHONPATH": ROOT / "python", "LD_LIBRARY_PATH": BUILD, "HOME": tmp_path}
        program = PRELUDE + textwrap.dedent(code) + "\nprint(ascii(result))"
        done = run("python3", "-B", "-c", program, cwd=tmp_path, env=found)
        assert done.err == ""
        return ast.literal_eval(done.out)

    return evaluate


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """Many batches, whose periods count from 1."""
    data = PerfData()
    for number in range(1, 10001):
        data.sample(5, 0x1000, period=number)
    data.write(path := tmp_path_factory.mktemp("long") / "perf.data")
    return path


def test_samples_outlive_their_profile_and_equal_those_of_script(afar, python):
    stacks, last = python("""
        with example() as profile:
            samples = list(profile.samples())
        result = [[frame.symbol or "[unknown]" for frame in one.frames] for one in samples], (
            *samples[-1][:4], *samples[-1][5:9], *samples[-1].frames[0][:4])
    """)
    assert stacks == stacks_of_script(afar)
    assert last[:8] == ("mandelbrot", 97, 97, None, None, 9090909, "cpu-clock", {})
    assert last[8] == "has_escaped" and last[9].endswith("/mandelbrot") and last[10:] == ("examples/mandelbrot.c", 24)


@pytest.mark.parametrize("big_endian", [False, True])
def test_fields_wall_time_and_warnings(python, tmp_path, big_endian):
    write_mixed_recording(tmp_path / "perf.data", big_endian)
    fields, rest, warnings = python("""
        profile = afar.open("perf.data")
        first, second = profile.samples()
        result = first.fields, (first.wall_time, first.cpu, tuple(first.frames[1]), second.fields), profile.warnings()
    """)
    assert fields == {"name": "abc", "delta": -5, "path": "/p\udcff", "args": (1, 2**63 + 2), "mac": b"\1\2\3\xff",
                      "state": 3}  # fmt: skip
    assert rest == (1_700_000_000_000_000_123, 1, (None, None, None, None, 0x1234, False), {})
    assert "4 records were lost" in warnings[0]


def test_an_archive_needs_no_paths_and_an_address_gets_its_name(afar, python):
    afar("archive", "--all", "-i", EXAMPLE, "--symfs", SYSROOT, "--kallsyms", KALLSYMS, "-o", "packed.tar.gz")
    assert python("""
        samples = afar.open("packed.tar.gz").samples()
        caller = next(frame for one in samples for frame in one.frames if frame.symbol == "main")
        result = samples.name_address(caller.address)[-1].symbol
    """) == "main"  # fmt: skip


def test_columns_equal_the_samples_and_go_into_numpy_and_pandas(python, long_recording):
    rows, expected, rest = python(f"""
        import numpy, pandas
        profile = example()
        columns = profile.columns()
        table = pandas.DataFrame(columns)
        rows = table[["time", "period", "pid", "tid", "comm", "event", "address", "symbol", "dso"]].values.tolist()
        expected = [[one.time, one.period, one.pid, one.tid, one.comm, one.event, leaf.address, leaf.symbol, leaf.dso]
                    for one in profile.samples(stacks=False, lines=False) for leaf in one.frames]
        long = afar.open("{long_recording}").columns()
        result = rows, expected, (
            str(table.time.dtype), str(table.cpu.dtype),
            numpy.shares_memory(numpy.asarray(columns["time"]), numpy.frombuffer(columns["time"], "u8")),
            list(columns["symbol"]) == [row[7] for row in expected],
            list(long["period"]) == list(range(1, 10001)), long["symbol"][0], long["comm"].names)
    """)
    assert len(rows) == 525 and rows == expected
    assert rest == ("uint64", "int32", True, True, True, None, [":5"])


def test_failures_and_misuse_are_exceptions(python, long_recording):
    shutil.copy(long_recording, long_recording.with_name("cut.data"))
    said = python(f"""
        import copy
        profile = example()
        older, samples = profile.samples(), profile.samples()
        result = [failure(lambda: next(older)), failure(lambda: samples.name_address(1))]
        next(samples)
        profile.close()
        profile.close()
        profile.stop()
        cut = afar.open("{long_recording.with_name("cut.data")}")
        os.truncate("{long_recording.with_name("cut.data")}", 0)
        result += map(failure, [
            lambda: next(samples), lambda: samples.name_address(1), profile.columns, profile.warnings, cut.columns,
            lambda: afar.open("absent"), lambda: afar.open("{KALLSYMS}"), lambda: afar.open(None),
            lambda: afar.open("a\\0b"), lambda: example(jobs=2**64), lambda: example(debug_dirs="/"),
            lambda: afar.count("nonsense"), lambda: afar.count(None), lambda: afar.sample("cs", pid=1, tid=1),
            lambda: copy.deepcopy(profile)])
    """)
    expected = ["RuntimeError: a later", "Error: an address is named", *["ValueError: this is closed"] * 4,
                "overwritten", "Error: absent", "Error: ", "TypeError", "NUL", "ValueError: jobs", "TypeError",
                "nonsense", "no event", "exclude each other", "TypeError"]  # fmt: skip
    assert len(said) == len(expected)
    for one, words in zip(said, expected):
        assert words in one


def test_threads_share_an_iterator_and_one_may_close_it(python, long_recording):
    periods, endings = python(f"""
        def in_threads(action):
            threads = [threading.Thread(target=action) for _ in range(3)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()

        profile, periods, endings = afar.open("{long_recording}"), [], []
        samples = profile.samples()
        in_threads(lambda: periods.extend([one.period for one in samples]))
        samples = profile.samples()
        in_threads(lambda: endings.append(failure(lambda: [one.period == 500 and profile.close() for one in samples])))

        # The program ends while this one reads.
        left = afar.open("{long_recording}")
        threading.Thread(target=lambda: [left.columns() for _ in range(10**6)], daemon=True).start()
        result = sorted(periods), endings
    """)
    assert periods == list(range(1, 10001))
    assert "ValueError: this is closed" in endings and set(endings) <= {"ValueError: this is closed", None}


def test_a_forked_child_is_refused_and_leaves_the_parent_alone(python, long_recording):
    assert python(f"""
        profile = afar.open("{long_recording}")
        samples = profile.samples()
        next(samples)
        if not os.fork():
            is_refused = all("after a fork" in failure(use) for use in (samples.__next__, profile.columns))
            profile.close()
            del profile, samples
            raise SystemExit(0 if is_refused and len(example().columns()["time"]) == 525 else 1)
        result = os.wait()[1], sum(1 for _ in samples)
    """) == (0, 9999)  # fmt: skip


def test_counting(python):
    need_events(*FAULTS)
    inside, after, later, events, reopening = python("""
        with afar.count("task-clock,page-faults") as counts:
            touch(500)
            inside = counts["page-faults"]
            touch(500)
        after = dict(counts)
        touch(500)
        result = inside, after, dict(counts), [one.event for one in counts.read()], failure(counts.start)
    """)
    assert 500 <= inside < 1000 <= after["page-faults"] < 1500 and after["task-clock"] > 0
    assert later == after and events == ["task-clock", "page-faults"] and "closed" in reopening


def test_live_samples_of_a_process_end_with_it_and_a_signal_ends_a_wait(python):
    need_events(*FAULTS)
    pids, files, ending = python("""
        import signal, subprocess
        def waiting(then):
            child = subprocess.Popen(["sh", "-c", "echo; read x; " + then], stdin=-1, stdout=-1)
            child.stdout.readline()
            return child

        child = waiting("exec sleep 0.2")
        profile = afar.sample("page-faults/period=1,call-graph=dwarf/u", pid=child.pid)
        child.stdin.close()
        samples = list(profile.samples(lines=False))

        idle = waiting("")
        profile = afar.sample("major-faults/period=1000000/u", pid=idle.pid)
        signal.signal(signal.SIGALRM, lambda *_: profile.close())
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        result = ([one.pid - child.pid for one in samples],
                  [os.path.basename(frame.dso or "") for one in samples for frame in one.frames[1:]],
                  failure(lambda: list(profile.samples())))
    """)
    assert set(pids) == {0} and "sleep" in files
    assert ending == "ValueError: this is closed"


def test_pip_installs_it_with_its_library(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "python", source / "python")
    for name in ("pyproject.toml", "setup.py", "VERSION"):
        shutil.copy(ROOT / name, source)
    run("python3", "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", tmp_path / "site", source,
        env={"AFAR_LIBRARY": BUILD / "libafar.so", "HOME": tmp_path})  # fmt: skip
    shutil.rmtree(source)
    code = PRELUDE + "print(afar.__version__, len(example().columns()['time']))"
    said = run("python3", "-c", code, cwd=tmp_path / "site").out
    assert said.split() == [(ROOT / "VERSION").read_text().strip(), "525"]
    assert (tmp_path / "site/afar/py.typed").exists()


@pytest.mark.parametrize("name", ["perf.data", f"root{ON_BOARD}"])
def test_a_file_that_is_cut_in_a_read_fails_only_its_own_profile(python, product, tmp_path, name):
    product.install(tmp_path / "root", product.full)
    product.recording(samples=40000).write(tmp_path / "perf.data")
    said, names, others = python(f"""
        import faulthandler
        profile, other = afar.open("perf.data", symfs="root"), example()
        faulthandler.enable()
        samples = profile.samples()
        read = [next(samples)]
        os.truncate("{name}", 0)
        said = failure(lambda: read.extend(samples))
        result = said, {{one.frames[-1].symbol for one in read}}, len([*other.samples()])
    """)
    assert f"{name}: was cut or overwritten" in said
    assert (names, others) == ({"main"}, 525)


def test_an_archive_starts_no_process_and_the_next_reader_sweeps_after_a_killed_one(afar, python, product, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    afar("archive", "--all", "-o", "a.tgz")
    (tmp_path / "tmp/afar-archive-of-the-user").mkdir(parents=True)
    children, counts = python("""
        os.environ["TMPDIR"] = "tmp"
        if not os.fork():
            abandoned = afar.open("a.tgz")
            os.kill(os.getpid(), 9)
        os.wait()
        counts = [len(os.listdir("tmp"))]
        with afar.open("a.tgz"), afar.open("a.tgz"):
            counts.append(len(os.listdir("tmp")))
            children = failure(lambda: os.waitpid(-1, os.WNOHANG))
        result = children, [*counts, len(os.listdir("tmp"))]
    """)
    assert "ChildProcessError" in children
    assert counts == [2, 3, 1]


@pytest.mark.parametrize("reading", ["samples", "columns"])
def test_live_samples_let_go_of_what_has_ended(python, tmp_path, reading):
    """Each file that is met stays open until the library starts afresh, which changes no sample."""
    need_events(*FAULTS)
    shutil.copy("/bin/true", tmp_path / "program0")
    for number in range(1, 600):
        os.link(tmp_path / "program0", tmp_path / f"program{number}")
    pairs, open_files, warnings = python(f"""
        import subprocess
        script = "echo; read x; for program in ./program*; do $program; done; sleep 0.3"
        shell = subprocess.Popen(["sh", "-c", script], stdin=-1, stdout=-1)
        shell.stdout.readline()
        profile = afar.sample("page-faults/period=1/u", pid=shell.pid)
        shell.stdin.close()
        if "{reading}" == "samples":
            pairs = [(one.comm, one.frames[0].dso) for one in profile.samples(lines=False)]
        else:
            columns = profile.columns()
            pairs = zip(columns["comm"], columns["dso"])
        result = sorted(set(pairs)), len(os.listdir("/proc/self/fd")), profile.warnings()
    """)
    own = [(comm, os.path.basename(dso)) for comm, dso in pairs if os.path.basename(dso).startswith("program")]
    assert own == sorted((f"program{number}",) * 2 for number in range(600))
    assert open_files < 400 and not warnings
