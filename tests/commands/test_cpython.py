"""Python's functions in recordings, with this machine's CPython. tests/runtimes has the other versions."""

import gzip
import json
import os
import re
import signal
import sys
import sysconfig
from pathlib import Path

import fleets
import pytest
from harness import ROOT, run
from python_programs import (
    DETAILS,
    PROGRAM,
    SCRIPT,
    UNWIND,
    check_alike_code,
    check_all_stages,
    check_child_forked_from_c,
    check_forked_child,
    check_reused_addresses,
    check_stacks,
    functions,
    has_false_frame,
    is_gap,
    python_stacks,
    record_request,
    serving,
    stacks_in,
)
from recording import CLOCK, need_events, one_request, record, recorder, wait_until, written

PYTHON = Path(sys.executable).resolve()
CHAIN = "spin größe 函数 plain repeat serve <module>"
INPUT = ("-i", "perf.data")
WITHOUT_BPF = ("setpriv", "--bounding-set=-bpf,-sys_admin")

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="BPF needs root")


@pytest.fixture(scope="module")
def python():
    need_events(*CLOCK)
    with serving(PYTHON) as process:
        yield process


def has_chain(stacks):
    return CHAIN in map(functions, stacks)


def test_known_stacks(afar):
    check_all_stages(afar, PYTHON, 0.2)


def test_a_forked_child(afar):
    check_forked_child(afar, PYTHON)


def test_a_child_forked_from_c(afar):
    check_child_forked_from_c(afar, PYTHON)


def test_reused_addresses(afar):
    check_reused_addresses(afar, PYTHON)


@pytest.mark.parametrize("detail", DETAILS)
def test_code_that_differs_in_one_detail(afar, detail):
    check_alike_code(afar, PYTHON, detail)


def test_a_command_that_a_shell_starts(afar):
    record(afar, *UNWIND, "sh", "-c", f"{PYTHON} {PROGRAM}; true", stdin=b"plain 0.7\n")
    assert has_chain(python_stacks(afar))


def test_the_interpreter_is_folded_away_unless_asked_for(afar, python):
    record_request(afar, python, "plain 0.2")
    folded = [stack for stack in python_stacks(afar) if functions(stack) == CHAIN]
    assert folded and not any(frame.dso == str(PYTHON) for stack in folded for frame in stack)
    whole = [stack for stack in python_stacks(afar, "--interpreter-frames") if functions(stack) == CHAIN]
    assert len(whole) == len(folded)
    for stack in whole:
        assert stack[[frame.name for frame in stack].index("spin") - 1].name.startswith("_PyEval_EvalFrameDefault")

    def first_row(*options):
        return re.search(
            r"^ +\d.*", afar("report", *INPUT, "--stdio", "--no-children", "-g", "none", *options).out, re.M
        )[0]

    assert re.search(r"\[python\] +\[\.\] spin", first_row())
    assert "[python]" not in first_row("--interpreter-frames")
    assert re.search(r"known_stacks\.py:1[67]", first_row("-s", "srcline"))
    assert {len(stack) for stack in python_stacks(afar, "--max-stack", 2) if stack[0].name == "spin"} == {2}
    assert str(PYTHON) in afar("buildid-list", *INPUT, "--with-hits").out


def test_every_view_has_the_functions(afar, python):
    record_request(afar, python, "plain 0.2")
    assert "<module>;serve;repeat;plain;函数;größe;spin " in afar("export", *INPUT, "--format", "folded", "-o", "-").out
    for name in ("svg", "pprof", "speedscope", "firefox", "jsonl"):
        afar("export", *INPUT, "--format", name, "-o", name)
        data = (afar.folder / name).read_bytes()
        assert b"spin" in (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data), name
    assert "spin" in afar("diff", "perf.data", "perf.data").out
    assert "no machine code" in afar("annotate", *INPUT, "--stdio", "spin", status=None).err
    diagnosis = json.loads(afar("doctor", *INPUT, "--json").out)
    assert diagnosis["complete_percent"] >= 95 and not diagnosis["runtimes"]


def test_the_recording_stands_alone_and_perf_reads_it(afar, python):
    record_request(afar, python, "plain 0.2", "-N")
    (afar.folder / "empty").mkdir()
    assert has_chain(python_stacks(afar, "--symfs", "empty"))
    printed = run("perf", "script", "--no-inline", "-F", "ip,sym", "-i", "perf.data", cwd=afar.folder).out
    assert "_PyEval_EvalFrameDefault" in printed and len(stacks_in(printed)) == len(python_stacks(afar))
    afar("inject", "-i", "perf.data", "-o", "injected.data")
    assert python_stacks(afar, path="injected.data") == python_stacks(afar)


def test_a_pipe_has_the_names_ahead_of_the_samples(afar, python):
    piped = afar("record", "-o", "-", *UNWIND, "-p", python.pid, "--", *one_request(python, "plain 0.2"))
    check_stacks(stacks_in(afar(*SCRIPT, "-i", "-", stdin=piped.stdout).out))


def test_a_killed_recorder_leaves_the_names(afar, python):
    with recorder(afar, *UNWIND, "-p", python.pid, "--", "sh", "-c", "echo ready; read line") as running:
        running.stdout.readline()
        python.ask("plain 0.3")
        wait_until(lambda: "größe".encode() in written(afar))
    assert has_chain(python_stacks(afar))


@pytest.mark.parametrize("mode", [("--last", "20s"), ("--switch-output",)])
def test_each_file_of_a_long_run_has_its_names(afar, python, mode):
    with recorder(afar, *UNWIND, *mode, "-p", python.pid, "--", "sh", "-c", "echo ready; read line") as running:
        running.stdout.readline()
        for _ in range(2):
            python.ask("plain 0.2")
            running.send_signal(signal.SIGUSR2)
            while "wrote" not in running.stderr.readline():
                assert running.poll() is None
    files = sorted(afar.folder.glob("perf.data.2*"))[:2]
    assert len(files) == 2
    for path in files:
        check_stacks(python_stacks(afar, path=path))
    if mode == ("--switch-output",):
        check_stacks(python_stacks(afar, "-i", files[1], path=files[0]))


def test_waits(afar, python):
    need_events("-e", "context-switches")
    record_request(afar, python, "nap 0.03", "--off-cpu")
    folded = afar("export", *INPUT, "--format", "folded", "--wall", "-o", "-").out
    assert re.search(r"<module>;serve;repeat;nap;\w*nanosleep.*\[blocked\]", folded)


def test_top(afar, python):
    python.stdin.write("plain 1.5\n")
    python.stdin.flush()
    text = afar("top", "--stdio", *UNWIND, "--no-children", "-d", "0.5", "--iterations", 2, "-p", python.pid).out
    assert python.stdout.readline() == "done\n"
    assert re.search(r"\[python\] +\[\.\] spin", text)


@pytest.mark.parametrize("options", [(), ("--no-runtimes",)])
def test_the_agent(afar, python, options):
    with fleets.agent(afar, "store", python.pid, "--raw", "raw", *options) as agent:
        wait_until(lambda: list(afar.folder.glob("raw/*.data")))
        python.stdin.write("plain 0.8\n")
        python.stdin.flush()
        assert python.stdout.readline() == "done\n"
        fleets.finish(agent)
    stored = fleets.stacks(afar, "store")
    assert stored == fleets.stacks_read_directly(afar, afar.folder / "raw")
    in_python = sum(count for stack, count in stored.items() if ";serve;repeat;plain" in stack)
    assert in_python == 0 if options else in_python > 0.8 * sum(stored.values())


def test_another_clock(afar, python):
    record_request(afar, python, "plain 0.2", "-k", "realtime")
    check_stacks(python_stacks(afar))


def test_deep_recursion(afar, python):
    record_request(afar, python, "deep 0.2")
    stacks = python_stacks(afar)
    check_stacks(stacks, 0.95)
    assert max(functions(stack).count("descend") for stack in stacks) == 601


def test_frames_beyond_a_small_copy_follow_a_mark(afar, python):
    record_request(afar, python, "callbacks 0.2", "--call-graph", "unwind,1024")
    stacks = [stack for stack in python_stacks(afar) if "compare" in functions(stack)]
    assert stacks
    for stack in stacks:
        assert functions(stack).endswith("compare [native frames missing] callbacks repeat serve <module>")
        assert sum(map(is_gap, stack)) == 1


def test_a_native_thread_has_the_frames_beyond_its_copy(afar):
    source = """
        #include <pthread.h>
        static void descend(int depth) {
            volatile char room[512];
            if (depth)
                descend(depth - 1);
            else
                for (volatile int i = 0; i < 300000000; i++);
        }
        static void *begin(void *none) { descend(40); return none; }
        void work(void) { pthread_t thread; pthread_create(&thread, 0, begin, 0); pthread_join(thread, 0); }
    """
    run("gcc", "-xc", "-shared", "-fPIC", "-o", afar.folder / "deep.so", "-", stdin=source.encode())
    script = "import ctypes, time; time.sleep(0.3); ctypes.CDLL('./deep.so').work()"
    record(afar, *UNWIND, "--call-graph", "unwind,4096", PYTHON, "-c", script)
    depths = [sum(frame.name == "descend" for frame in stack) for stack in python_stacks(afar)]
    assert depths.count(41) > 0.9 * sum(map(bool, depths))


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def test_a_container(afar):
    """Its interpreter is at a path that is empty outside it."""
    (afar.folder / "box").mkdir()
    inside = f'mount -t tmpfs none box && cp {PYTHON} box/python3 && PYTHONHOME={sys.prefix} exec box/python3 "$0"'
    with serving("unshare", "-pm", "--kill-child", "sh", "-c", inside, cwd=afar.folder) as box:
        record_request(afar, box, "plain threads 0.2", pid=child_of(box.pid))
    check_stacks(python_stacks(afar))


def test_a_recorder_in_a_container(afar):
    command = (afar.path, "record", "-N", "-o", "perf.data", *UNWIND, PYTHON, PROGRAM)
    run("unshare", "-pf", "--mount-proc", *command, cwd=afar.folder, stdin=b"plain 0.7\n")
    assert has_chain(python_stacks(afar))


@pytest.mark.parametrize("is_static", [False, True])
def test_a_program_with_python_in_it_keeps_its_own_frames(afar, is_static):
    setting = sysconfig.get_config_var
    archive = [f"{setting('LIBPL')}/{setting('LIBRARY')}", "-no-pie", "-rdynamic", "-lm", "-lz", "-lexpat"]
    library = archive if is_static else [f"-lpython{setting('LDVERSION')}"]
    source = ROOT / "tests/programs/embeds_python.c"
    run("gcc", "-O1", f"-I{setting('INCLUDEPY')}", "-o", afar.folder / "python-host", source, *library)
    with serving(afar.folder / "python-host") as process:
        record_request(afar, process, "plain 0.2")
    stacks = python_stacks(afar)
    assert not any(map(has_false_frame, stacks))
    names = {" ".join(frame.name for frame in stack) for stack in stacks}
    assert any(re.match(rf"{CHAIN} {'.*' * is_static}run_script main ", chain) for chain in names)


LIBRARY = sysconfig.get_config_var("INSTSONAME")
RUN_PROGRAM = f"import runpy; runpy.run_path('{PROGRAM}')"


def check_mostly_named(afar):
    stacks = python_stacks(afar)
    assert not any(map(has_false_frame, stacks))
    assert sum("plain repeat" in functions(stack) for stack in stacks) > 0.6 * len(stacks)


@pytest.mark.parametrize("pause", [0, 0.3])
def test_a_second_copy_that_is_only_loaded(afar, pause):
    script = f"import ctypes, time; time.sleep({pause}); ctypes.CDLL('{LIBRARY}'); {RUN_PROGRAM}"
    record(afar, *UNWIND, PYTHON, "-c", script, stdin=b"plain child 0.7\n")
    check_mostly_named(afar)


def test_a_second_copy_that_runs_in_place_of_the_first(afar):
    source = """
        #include <dlfcn.h>
        int main(int argc, char **argv) {
            dlopen("./libpython3.so", RTLD_NOW);
            int (*run)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), "Py_BytesMain");
            argv[1] = argv[0];
            return run(argc - 1, argv + 1);
        }
    """
    run("gcc", "-xc", "-o", afar.folder / "host", "-", stdin=source.encode())
    library = Path(sysconfig.get_config_var("LIBDIR")) / LIBRARY
    run("cp", library, afar.folder / "libpython3.so")
    record(afar, *UNWIND, "./host", library, PROGRAM, stdin=b"plain 1\n")
    check_mostly_named(afar)


@pytest.mark.parametrize("is_same_file", [False, True])
def test_a_python_that_runs_another(afar, is_same_file):
    run("cp", PYTHON, afar.folder / "python3")
    other = PYTHON if is_same_file else "./python3"
    script = f"import os, time; time.sleep(0.3); os.execv('{other}', ['{PYTHON}', '{PROGRAM}'])"
    record(afar, *UNWIND, PYTHON, "-c", script, stdin=b"plain 1\n")
    check_mostly_named(afar)


def test_a_full_table_of_names_is_named_as_the_cause(afar):
    script = """if True:
        import time
        time.sleep(0.3)
        now = time.thread_time
        loop = "while now() < end: sum(range(1000))"  # the clock alone would keep it in the kernel
        kept = [compile(loop, f"/{'d' * 4000}/{n}.py", "exec") for n in range(400)]
        for code in kept:
            end = now() + 0.002
            exec(code)
        time.sleep(0.2)
    """
    done = record(afar, *UNWIND, "--max-memory", "8M", PYTHON, "-c", script)
    assert done.err.count("the table of Python and Java names is full") == 1
    assert "[too many names] <module>" in map(functions, python_stacks(afar))
    [finding] = json.loads(afar("doctor", *INPUT, "--json", status=None).out)["runtimes"]
    assert "restart afar" in finding["remedy"]


def test_no_runtimes(afar, python):
    record_request(afar, python, "plain 0.1", "--no-runtimes")
    stacks = python_stacks(afar)
    assert stacks and not any(map(functions, stacks))


def check_refusal(afar, done, cause, fix):
    assert len(re.findall(f"Python functions are missing from the stacks, since .*{cause}", done.err)) == 1, done.err
    assert re.search(f"{cause}.*\n  fix: .*{fix}", afar("doctor", *INPUT, status=None).out)
    [finding] = json.loads(afar("doctor", *INPUT, "--json", status=None).out)["runtimes"]
    assert fix in finding["remedy"]
    stacks = python_stacks(afar)
    assert not any(map(functions, stacks))
    return stacks


def test_without_the_permission_it_says_so_once_and_keeps_native_stacks(afar):
    twice = f"for run in 1 2; do echo plain 0.2 | {PYTHON} {PROGRAM}; done"
    done = run(*WITHOUT_BPF, afar.path, "record", "-N", "-o", "perf.data", *UNWIND, "sh", "-c", twice, cwd=afar.folder)
    stacks = check_refusal(afar, done, "BPF", "CAP_BPF")
    assert any("Py_BytesMain" in frame.name for stack in stacks for frame in stack)


def test_the_preflight_tries_bpf(afar):
    assert re.search(
        r"no +Python's functions: .*\n +fix: .*CAP_BPF", run(*WITHOUT_BPF, afar.path, "doctor", "--machine").out
    )
    assert re.search(r"ok +Python's functions", afar("doctor", "--machine").out)


def test_a_native_program_gets_no_notice(afar):
    done = run(*WITHOUT_BPF, afar.path, "record", "-N", "-o", "perf.data", *UNWIND, "true", cwd=afar.folder)
    assert "Python" not in done.err


def test_an_unknown_version(afar):
    source = """
        const unsigned long Py_Version = 0x036300f0;
        __attribute__((section(".PyRuntime"))) char _PyRuntime[4096] = { 1 };
        int main(void) { for (volatile int i = 0; i < 300000000; i++); }
    """
    run("gcc", "-xc", "-rdynamic", "-o", afar.folder / "future", "-", stdin=source.encode())
    check_refusal(afar, record(afar, *UNWIND, "./future"), r"version 3\.99 is unknown", "3.10 to 3.14")
