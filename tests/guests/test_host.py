"""--host through OpenSSH's client to dropbear on armhf, whose root is read-only and which has no afar."""

import json
import re
import shutil
import signal
import subprocess
import time

import pytest
from board import PROGRAMS, SCRIPTS
from harness import BUILD, Afar, run
from latencies import mix_of, work_rows
from truth import STACKS, parse_stacks

TARGET = "armhf"
MODULES = ["virtio_net"]
HOST = ("--host", "root@board")
ON_BOARD = "/opt/gateway"
SSH_FAILED = 255
PATIENCE = 600  # seconds: the jobs of other files may come first
JOB = """
[ -e /opt/gateway ] || exit 0
ifconfig eth0 10.0.2.15 up
echo root:x:0:0::/root:/bin/sh >/etc/passwd
ln -s busybox /usr/bin/sh
mkdir -p /dev/shm /run
mkfifo done
exec 3<>done
unshare -m sh -c '
  mount -t tmpfs -o noexec none /dev/shm; mount -t tmpfs none /tmp; mount -t tmpfs none /usr/local/bin
  mount -t tmpfs none /etc/dropbear; mount -o remount,bind,ro /
  export LD_LIBRARY_PATH=/opt/ssh; exec /opt/ssh/dropbear -FERs' &
read -r -t 400 _ <&3
kill $!
ifconfig eth0 down
rm /etc/passwd /usr/bin/sh
"""
LEFT = "ls -A /tmp /dev/shm /run /root; ls -A /dev | grep afar; ps -o comm | grep -E 'afar|gateway'; true"


def prepare(board):
    if board.target != TARGET:
        return
    desk = board.folder / "visit"
    (desk / "build").mkdir(parents=True)
    for folder in ("opt/ssh", "root/.ssh", "etc/dropbear"):
        (board.overlay / folder).mkdir(parents=True, mode=0o755)
    flags = ["-O2", "-g", "-pthread", "-marm", "-Wl,--build-id"]
    run(f"{board.cross}gcc", *flags, "-o", desk / "build/gateway", PROGRAMS / "known_stacks.c")
    run(f"{board.cross}strip", "-o", board.overlay / ON_BOARD[1:], desk / "build/gateway")

    root = BUILD / subprocess.check_output([SCRIPTS / "guest-root", TARGET, "dropbear-bin"], text=True).strip()
    shutil.copy(root / "usr/sbin/dropbear", board.overlay / "opt/ssh")
    for name in ("tomcrypt", "tommath", "gmp", "z", "crypt"):
        for library in root.glob(f"**/lib{name}.so.*"):
            shutil.copy(library, board.overlay / "opt/ssh")
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", desk / "key")
    shutil.copy(desk / "key.pub", board.overlay / "root/.ssh/authorized_keys")

    # ssh finds its settings through the user's account, and not through HOME.
    (desk / "ssh").write_text(f'#!/bin/sh\necho $$ >{desk}/ssh.pid\nexec /usr/bin/ssh -F {desk}/config "$@"\n')
    (desk / "ssh").chmod(0o755)
    (desk / "config").write_text(
        f"Host board\nHostName 127.0.0.1\nPort {board.forward_ssh()}\nIdentityFile {desk}/key\nBatchMode yes\n"
        f"UserKnownHostsFile {desk}/known_hosts\nStrictHostKeyChecking accept-new\nConnectTimeout 10\nLogLevel ERROR\n"
    )


class Visit:
    """Runs commands at the desk while the guest is up, and keeps what they gave for the tests."""

    def __init__(self, board):
        self.board, self.folder = board, board.folder / "visit"
        self.afar = Afar(self.folder)
        self.env = {"PATH": f"{self.folder}:/usr/bin:/bin", "HOME": str(self.afar.home)}
        self.steps = {}

    def keep(self, name, status, out, err):
        self.steps[name] = {"status": status, "out": out, "err": err}
        (self.folder / "steps.json").write_text(json.dumps(self.steps, indent=1))

    def step(self, name, *command):
        done = run(*command, cwd=self.folder, env=self.env, status=None)
        self.keep(name, done.returncode, done.out, done.err)
        return done

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.board.is_running and time.monotonic() < deadline, self.steps
            time.sleep(0.2)

    def cut_link(self):
        command = [self.afar.path, "record", *HOST, "-o", "cut.data", "-F", "99", "--", ON_BOARD, "100000000"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes) as recorder:
            script = ("script", "-i", "cut.data", "-F", "ip,sym", "--debug-dir", "build")
            self.wait_until(lambda: recorder.poll() or "burn_nested" in self.afar(*script, status=None).out)
            run("kill", f"-{signal.SIGKILL.value}", (self.folder / "ssh.pid").read_text().strip(), status=None)
            out, err = recorder.communicate()
        self.keep("cut", recorder.returncode, out, err)


def visit(board):
    if board.target != TARGET:
        return
    desk = Visit(board)
    afar, ssh = desk.afar.path, ("ssh", "root@board")
    desk.wait_until(lambda: desk.step("before", *ssh, f"touch /new; which afar; {LEFT}").returncode != SSH_FAILED)
    try:
        unwind = ("--call-graph", "unwind", "-F", "499")
        desk.step("record", afar, "record", *HOST, "-o", "perf.data", *unwind, "--", ON_BOARD, "100")
        desk.step("doctor", afar, "doctor", "--machine", *HOST)
        point = ("-x", ON_BOARD, "--debug-dir", "build", "descend levels")
        desk.step("probe", afar, "probe", *HOST, *point)
        desk.step("hits", afar, "record", *HOST, "-o", "hits.data", "-e", "probe_gateway:descend", ON_BOARD, "1")
        desk.step("unprobe", afar, "probe", *HOST, "-d", "probe_gateway:*")
        desk.step("top", afar, "top", *HOST, "--stdio", "-F", "99", "-d", "0.5", "--iterations", "3")
        desk.step("kwork", afar, "kwork", "-k", "softirq", "record", *HOST, "-o", "kwork.data", "sleep", "0.2")
        desk.step("latency", afar, "latency", "record", *HOST, "--syscalls", "-o", "calls.data", "sleep", "0.2")
        desk.cut_link()
        # The recorder may take a few seconds to end.
        wait = "i=0; while ps -o comm | grep -qE 'afar|gateway' && [ $((i += 1)) -lt 100 ]; do sleep 0.2; done"
        desk.step("after", *ssh, f"{wait}; {LEFT}")
    finally:
        desk.step("leave", *ssh, "echo >/out/host/done")


@pytest.fixture
def desk(guest):
    if guest.target != TARGET:
        pytest.skip(f"the walk-through is on {TARGET}")
    afar = Afar(guest.board.folder / "visit")
    steps = json.loads((afar.folder / "steps.json").read_text())

    def step(name, status=0):
        assert steps[name]["status"] == status, steps[name]
        return steps[name]

    afar.step = step
    return afar


def test_one_command_gives_true_stacks_of_a_stripped_program(desk):
    assert "Read-only file system" in desk.step("before")["err"]
    assert "afar" not in desk.step("before")["out"]
    assert re.search(r"wrote \d+ samples, .* to perf.data\n$", desk.step("record")["err"])
    stacks = parse_stacks(desk("script", "-i", "perf.data", "--debug-dir", "build", "-F", "ip,sym,dso").out)
    for leaf, callers in STACKS.items():
        found = [stack for stack in stacks if stack[0].name == leaf]
        assert found
        for stack in found:
            assert [frame.name for frame in stack if frame.file == ON_BOARD and frame.name != "_start"][1:] == callers
    assert any(frame.name == "__libc_start_main" for stack in stacks for frame in stack)
    cached = {path.parts[-3] for path in desk.home.glob(".debug/**/elf")}
    assert {"gateway", "libc.so.6"} <= cached


def test_a_cut_link_leaves_the_samples_here_and_nothing_there(desk):
    assert "cut.data keeps what came" in desk.step("cut", status=1)["err"]
    assert "burn_nested" in desk("script", "-i", "cut.data", "--debug-dir", "build").out
    assert desk.step("after")["out"] == desk.step("before")["out"]


def test_a_probe_made_with_the_desk_s_debug_file_fires_on_the_board(desk):
    assert "probe_gateway:descend" in desk.step("probe")["out"]
    desk.step("hits")
    assert re.findall(r"levels=(\d+)", desk("script", "-i", "hits.data").out) == [str(n) for n in range(20, 0, -1)]
    assert "Removed event: probe_gateway:descend" in desk.step("unprobe")["out"]


def test_doctor_and_top_are_about_the_board(desk):
    assert desk.step("doctor")["out"].startswith("This machine can record.")
    assert re.search(r"\(all, 2 CPUs\).*\[kernel.kallsyms\] +\[k\] [a-z_]", desk.step("top")["out"], re.DOTALL)


def test_spans_are_recorded_there_and_timed_here(desk):
    desk.step("kwork")
    assert {row[0][:3] for row in work_rows(desk("kwork", "report", "-i", "kwork.data").out)} == {"(s)"}
    desk.step("latency")
    explanation = desk("latency", "report", "-n", "*nanosleep*", "--explain", "-i", "calls.data").out
    assert sum(mix_of(explanation)) >= 200
