"""afar top on processes of our own. Whole machines, modules and containers are in tests/guests."""

import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from harness import ROOT, SANITIZER_SETTINGS, run

FOREVER = "100000000"
QUICK = ["-e", "cpu-clock:u", "-F", "1000", "-d", "0.05"]
PATIENCE = 1200  # tables


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top")
    build = ["gcc", "-O2", "-g", "-pthread", "-fno-omit-frame-pointer", ROOT / "tests/programs/known_stacks.c", "-o"]
    run(*build, folder / "stacks")
    run(*build, folder / "no_id", "-Wl,--build-id=none")
    run(*build, folder / "renamed", "-Wl,--build-id=none", "-Dburn_nested=a_wrong_name")
    return folder


@contextlib.contextmanager
def started(*command, **options):
    options = {"env": {}, "text": True, "start_new_session": True, **options}
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def burner(programs):
    with started(programs / "stacks", FOREVER) as process:
        yield process


class Top:
    def __init__(self, process):
        self.process = process
        self.heading = self.read_up_to_heading()[1]

    def read_up_to_heading(self):
        lines = []
        for line in self.process.stdout:
            if "PerfTop:" in line:
                return lines, line
            if line.strip("-\n"):
                lines.append(line.rstrip())
        return lines, None

    def table(self):
        assert self.heading, "top has ended"
        lines, self.heading = self.read_up_to_heading()
        return lines

    def table_with(self, text):
        while text not in "\n".join(lines := self.table()):
            pass
        return lines


@contextlib.contextmanager
def top(afar, pid, *arguments):
    command = [afar.path, "top", "--stdio", *QUICK, "--iterations", PATIENCE, "-p", pid, *arguments]
    with started(*command, stdout=subprocess.PIPE, env=SANITIZER_SETTINGS) as process:
        yield Top(process)
        process.terminate()
        process.stdout.read()
        assert process.wait() == 0


def test_layout_and_iterations(afar, burner):
    text = afar("top", "--stdio", *QUICK, "--iterations", 2, "-p", burner.pid).out
    heading = (
        r"^   PerfTop: +\d+ irqs/sec  kernel: 0\.0%  exact:  0\.0% lost: 0/0 \[1000Hz cpu-clock:u\],  "
        rf"\(target_pid: {burner.pid}\)\n-{{79}}\n\n"
    )
    assert len(re.findall(heading, text, re.M)) == text.count("PerfTop") == 2
    with top(afar, burner.pid) as session:
        assert any(re.fullmatch(r" +\d+\.\d\d%  stacks +\[\.\] burn_nested", row) for row in session.table_with("burn"))


def test_sort_entries_and_filters(afar, burner):
    with top(afar, burner.pid, "--sort", "pid,comm") as session:
        assert [row.split() for row in session.table_with("%")] == [["100.00%", f"{burner.pid}:stacks", "stacks"]]
    with top(afar, burner.pid, "-s", "symoff", "-E", 2) as session:
        assert max(len(session.table_with("burn_nested+0x")) for _ in range(3)) <= 2
    with top(afar, burner.pid, "--symbols", "burn_nested", "--percentage", "relative") as session:
        assert [row.split() for row in session.table_with("%")] == [["100.00%", "stacks"]]


@pytest.mark.parametrize("stacks", [["-g", "--call-graph", "folded,0"], ["--call-graph", "dwarf,4096,folded,0"]])
def test_call_graphs(afar, burner, stacks):
    with top(afar, burner.pid, "--no-children", *stacks) as session:
        assert session.table_with("burn_nested;second;first;main;")


def samples_of(lines):
    return sum(int(line.split()[1]) for line in lines)


def test_old_samples_fade_or_go_at_once(afar, burner):
    with top(afar, burner.pid, "-n", "-s", "comm") as fading, top(afar, burner.pid, "-n", "-z") as zeroed:
        while samples_of(fading.table()) < 50:
            pass
        burner.send_signal(signal.SIGSTOP)
        os.waitpid(burner.pid, os.WUNTRACED)
        while True:
            is_idle = " 0 irqs/sec" in zeroed.heading
            rows = zeroed.table()
            if is_idle:
                assert rows == []
                break
        counts = []
        while not counts or counts[-1][1]:
            counts.append((" 0 irqs/sec" in fading.heading, samples_of(fading.table())))
    steps = [(before, after) for (_, before), (is_idle, after) in zip(counts, counts[1:]) if is_idle]
    assert len(steps) > 8 and all(before * 7 // 8 <= after <= -(-before * 7 // 8) for before, after in steps)


@pytest.mark.parametrize("name", ["stacks", "no_id"])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_program_that_is_gone_from_its_path(afar, programs, tmp_path, name, is_replaced):
    path = shutil.copy(programs / name, tmp_path / "program")
    with started(path, FOREVER) as process:
        os.unlink(path)
        if is_replaced:
            shutil.copy(programs / "renamed", path)
        with top(afar, process.pid) as session:
            assert "a_wrong_name" not in "".join(session.table_with("burn_nested"))


@pytest.fixture
def shell(tmp_path):
    with started("/bin/sh", stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path, bufsize=1) as process:

        def do(command):
            process.stdin.write(f"{command}\necho\n")
            process.stdout.readline()

        process.do = do
        do(":")
        yield process


def test_a_program_that_is_replaced_while_top_runs(afar, programs, tmp_path, shell):
    shutil.copy(programs / "no_id", tmp_path / "program")
    with top(afar, shell.pid) as session:
        shell.do(f"./program {FOREVER} &")
        session.table_with("burn_nested")
        os.unlink(tmp_path / "program")
        shutil.copy(programs / "renamed", tmp_path / "program")
        shell.do(f"./program {FOREVER} &")
        assert "burn_nested" in "".join(session.table_with("a_wrong_name"))


@pytest.mark.parametrize("name", ["stacks", "no_id"])
def test_a_program_that_is_overwritten_in_place(afar, programs, tmp_path, shell, name):
    shutil.copy(programs / name, tmp_path / "program")
    with top(afar, shell.pid, "-s", "comm,sym") as session:
        shell.do(f"./program {FOREVER} &")
        session.table_with("burn_nested")
        shell.do(f"kill $!; wait; cat {programs}/renamed >program; ln -s program other; ./other {FOREVER} &")
        rows = [line.split() for line in session.table_with("a_wrong_name")]
    named = {(row[1], row[-1]) for row in rows if row[-1] in ("burn_nested", "a_wrong_name")}
    assert named - {("program", "burn_nested")} == {("other", "a_wrong_name")}


def test_it_lets_go_of_what_has_ended(afar, programs, tmp_path, shell):
    """Each file that is met stays open until top starts afresh, which it does unseen."""
    for number in range(300):
        os.link(programs / "stacks", tmp_path / f"program{number}")
    with top(afar, shell.pid, "-z", "-s", "comm,sym") as session:
        shell.do(f"for program in ./program*; do $program 0 0; done; {programs}/stacks {FOREVER} &")
        session.table_with("stacks")
        while run("ls", "-l", f"/proc/{session.process.pid}/fd", status=None).out.count("/program") > 100:
            session.table()
        for _ in range(5):
            assert ["stacks", "[.]", "burn_nested"] in [line.split()[1:] for line in session.table_with("burn_nested")]


def test_a_jit_map_that_is_written_later(afar, tmp_path):
    run("gcc", "-O1", "-o", tmp_path / "late_map", ROOT / "tests/programs/late_map.c")
    with started(tmp_path / "late_map", stdin=subprocess.PIPE, bufsize=1) as process:
        with top(afar, process.pid, "-z") as session:
            assert "generated_late" not in "".join(session.table_with("[JIT]"))
            process.stdin.write("\n")
            assert session.table_with("generated_late")
        process.communicate()


def test_it_ends_with_its_target(afar, burner):
    with top(afar, burner.pid) as session:
        burner.kill()
        assert session.process.stdout.read().count("PerfTop") < PATIENCE - 1
        assert session.process.wait() == 0


def test_on_a_terminal_q_ends_it(afar, burner):
    pid, screen = pty.fork()
    if not pid:
        os.execve(afar.path, ["afar", "top", "--stdio", *QUICK, "-p", str(burner.pid)], SANITIZER_SETTINGS)
    shown = b""
    while b"burn_nested" not in shown:
        shown += os.read(screen, 4096)
    assert shown.startswith(b"\033[H\033[2J") and not termios.tcgetattr(screen)[3] & termios.ECHO
    os.write(screen, b"q")
    with contextlib.suppress(OSError):
        while os.read(screen, 4096):
            pass
    assert os.waitpid(pid, 0)[1] == 0 and termios.tcgetattr(screen)[3] & termios.ECHO
    os.close(screen)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-d 0", "-d takes from 0.01"),
        ("-K -U", "exclude each other"),
        ("--sort nonsense", "nonsense"),
        ("--call-graph dwarf,sideways", "sideways"),
        ("-e {cpu-clock,faults}:S", "cannot show the counts of :S"),
        ("-e duration_time", "counted, but not sampled"),
        ("-b -g", "branches have no call graphs"),
    ],
)
def test_refusals(afar, shell, arguments, message):
    assert message in afar("top", "--stdio", "--iterations", 1, "-p", shell.pid, *arguments.split(), status=1).err


def test_count_filter_verbose_and_ignored_callees(afar, burner):
    tuning = ["--overwrite", "--proc-map-timeout", 1, "--num-thread-synthesize", 2, "--addr2line", "/absent"]
    with top(afar, burner.pid, "-n", "-f", 120, "-s", "symoff", *tuning) as session:
        assert all(int(row.split()[1]) > 120 for row in session.table_with("%"))
    with top(afar, burner.pid, "-v", "--ignore-vmlinux") as session:
        assert any(re.search(r"/stacks +0x\w+ +d \[\.\] burn_nested", row) for row in session.table_with("burn_nested"))
    with top(afar, burner.pid, "--call-graph", "unwind,none", "--no-children", "--ignore-callees", "^main$") as session:
        assert not any("burn_nested" in row for row in session.table_with("] main"))


def test_an_event_switches_the_others(afar, burner):
    both = ["-e", "task-clock:u", "--switch-off", "task-clock"]
    with top(afar, burner.pid, *both, "--show-on-off-events", "--switch-on", "cpu-clock", "-z") as session:
        assert "# cpu-clock:u" in session.table_with("# task-clock:u")
    with top(afar, burner.pid, *both, "--switch-on", "task-clock") as session:
        assert "# task-clock:u" not in session.table_with("# cpu-clock:u")


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ([], "ksymbol=1"),
        (["--no-bpf-event"], "ksymbol=0"),
        (["-b"], "branch_sample_type=PERF_SAMPLE_BRANCH_ANY"),
        (["--branch-history"], "branch_sample_type=PERF_SAMPLE_BRANCH_ANY"),
        (["-j", "cond,u"], "branch_sample_type=PERF_SAMPLE_BRANCH_USER|PERF_SAMPLE_BRANCH_COND"),
    ],
)
def test_what_the_kernel_is_asked_for(afar, burner, flags, wanted):
    """A software clock has no branches, so only the request can be seen."""
    command = [afar.path, "top", "--stdio", *QUICK, "--iterations", 1, "-p", burner.pid, *flags]
    calls = run("strace", "-v", "-e", "trace=perf_event_open", *command, status=None).err
    assert any(wanted in call and f"}}, {burner.pid}," in call for call in calls.splitlines())


def test_samples_by_cgroup(afar, burner):
    own = re.search(r"^(?:0:|\d+:perf_event):(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[1]
    with top(afar, burner.pid, "--all-cgroups", "-s", "cgroup") as session:
        ((share, name),) = [row.split() for row in session.table_with("%")]
    assert share == "100.00%" and (name == own or name[-12:] in own)


def test_realtime_priority(afar, burner):
    if run("chrt", "-f", "3", "true", status=None).returncode:
        assert "CAP_SYS_NICE" in afar("top", "--stdio", "-p", burner.pid, "-r", 3, status=1).err
        return
    with top(afar, burner.pid, "-r", 3) as session:
        assert os.sched_getscheduler(session.process.pid) == os.SCHED_FIFO
        assert os.sched_getparam(session.process.pid).sched_priority == 3
