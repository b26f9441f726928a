"""--via and --host, with this machine for the board. OpenSSH and a real board are in tests/guests."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import struct
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from recording import CLOCK, need_events, needs_root, parse_stacks, started, wait_until

LOCAL = ("--via", "sh -c")
FOREVER = "100000000"
NESTED = ["burn_nested", "second", "first", "main"]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    need_events(*CLOCK)
    folder = tmp_path_factory.mktemp("host")
    build = ["gcc", "-O2", "-g", "-pthread", ROOT / "tests/programs/known_stacks.c", "-o"]
    (folder / "debug").mkdir()
    run(*build, folder / "debug/stacks", "-Wl,--build-id")
    run("strip", "-o", folder / "stacks", folder / "debug/stacks")
    run(*build, folder / "no_id", "-Wl,--build-id=none")
    return folder


class Desk:
    """The board works in a folder of its own, and its `build` leads to the afar under test."""

    def __init__(self, afar):
        self.afar, self.folder = afar, afar.folder
        self.board = afar.folder / "board"
        self.board.mkdir()
        note = f'echo "$0" >{self.folder}/sent; echo $$ >{self.folder}/agent'
        build = script(self.folder / "build", f'{note}; cd {self.board}; HOME=$PWD exec {afar.path} "$@"')
        self.env = {"HOME": str(afar.home), "AFAR_BOARD_BUILD": str(build)}

    def __call__(self, *arguments, env=None, **options):
        return self.afar(*arguments, env={**self.env, **(env or {})}, **options)

    def start(self, *arguments, env=None):
        environment = {**self.env, **(env or {})}
        return started(self.afar.path, *arguments, cwd=self.folder, env=environment, start_new_session=True)

    def stacks(self, *arguments, name="perf.data"):
        return parse_stacks(self("script", "-i", name, "-F", "ip,sym", *arguments).out)

    def names(self, *arguments):
        return self("script", "-i", "perf.data", "-F", "ip,sym", *arguments).out.split()

    def has_samples(self):
        return bool(self("script", "-i", "perf.data", "-F", "ip", status=None).out)

    def check_board_is_clean(self):
        wait_until(lambda: not is_running((self.folder / "agent").read_text().strip()))
        assert not Path((self.folder / "sent").read_text().strip()).exists()
        assert not any(self.board.iterdir())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def desk(afar, programs):
    return Desk(afar)


def count_nested(stacks):
    return sum(stack[:4] == NESTED for stack in stacks)


def burner(programs):
    """Prints its pid, and burns."""
    return ["sh", "-c", f"echo $$; exec {programs}/stacks {FOREVER}"]


def hidden_board(programs, folder):
    """A prefix for a board that alone has the programs, in `folder`."""
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("needs root")
    folder.mkdir()
    inside = f'mount --bind {programs} {folder} && exec sh -c "$0"'
    return shlex.join(["unshare", "-m", "sh", "-c", inside])


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_one_command_leaves_a_finished_file_with_true_stacks(desk, programs, shell):
    via = ("--via", shlex.join([shell, "-c", f"echo Welcome; exec {shell}"]))
    done = desk("record", *via, "-o", "perf.data", *CLOCK, "--call-graph", "unwind", programs / "stacks", "40")
    assert re.fullmatch(r"afar: wrote \d+ samples, [\d.]+ MB, to perf.data\n", done.err)
    assert struct.unpack_from("Q", (desk.folder / "perf.data").read_bytes(), 8) == (104,)
    assert (desk.folder / "perf.data").stat().st_mode & 0o777 == 0o600
    assert count_nested(desk.stacks("--debug-dir", programs / "debug")) > 10
    assert not desk("script", "-i", "perf.data", "--debug-dir", programs / "debug").err
    desk.check_board_is_clean()


def test_host_is_the_user_s_ssh_called_once(desk):
    script(desk.folder / "ssh", f'echo "$# $1" >>{desk.folder}/calls; exec sh -c "$2"')
    found = desk("list", "--host", "root@board", "sw", env={"PATH": f"{desk.folder}:/usr/bin:/bin"})
    assert found.out == desk("list", "sw").out
    assert (desk.folder / "calls").read_text() == "2 root@board\n"


def test_a_board_needs_only_a_shell_cat_and_chmod(desk):
    tools = desk.folder / "tools"
    tools.mkdir()
    for name in ("sh", "cat", "chmod"):
        (tools / name).symlink_to(shutil.which(name))
    assert desk("list", "sw", "--via", f"env PATH={tools} sh -c").out == desk("list", "sw").out
    desk.check_board_is_clean()


def test_arguments_input_output_and_status_pass_unchanged(desk):
    words = ["a b", "", "'\"$(echo no)`\\", "line\r\nbreak", "*;", "é\x1b", "--via"]
    program = 'printf "%s\\0" "$@" >&2; cat; exit 7'
    data = bytes(range(256)) * 2000
    done = desk("record", *LOCAL, "-qo", "perf.data", *CLOCK, "sh", "-c", program, "sh", *words, stdin=data, status=7)
    assert done.err.split("\0")[:-1] == words
    assert done.stdout == data
    desk("evlist", "-i", "perf.data")


def test_a_pipe_takes_the_recording_apart_from_the_command_s_output(desk, programs):
    done = desk("record", *LOCAL, *CLOCK, "sh", "-c", f"echo hello; {programs}/debug/stacks 20")
    assert done.err.startswith("hello\n")
    assert "burn_nested" in desk("script", "-i", "-", stdin=done.stdout).out
    assert not (desk.folder / "perf.data").exists()


def test_a_failure_displaces_no_earlier_recording(desk):
    (desk.folder / "perf.data").write_text("earlier")
    assert "cannot run absent" in desk("record", *LOCAL, "-o", "perf.data", "absent", status=1).err
    assert (desk.folder / "perf.data").read_text() == "earlier"
    done = desk("record", *LOCAL, "-o", "absent/perf.data", *CLOCK, "touch", "ran", status=1)
    assert "cannot write absent/perf.data" in done.err
    desk.check_board_is_clean()


def test_ctrl_c_finishes_the_file(desk, programs):
    with desk.start("record", *LOCAL, "-o", "perf.data", *CLOCK, "--no-buffering", *burner(programs)) as recorder:
        load = recorder.stdout.readline().strip()
        wait_until(desk.has_samples)
        os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.wait() == -signal.SIGINT
        assert "afar: wrote " in recorder.stderr.read()
    assert not desk("evlist", "-i", "perf.data").err
    assert not is_running(load)
    desk.check_board_is_clean()


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["closed", "silent"])
def test_a_dropped_link_leaves_what_came_and_ends_the_recorder(desk, programs, fault):
    def wire(name):
        return shlex.join(["sh", "-c", f"echo $$ >{name}; exec cat"])

    # setsid keeps the board alive when the desk ends the link's command.
    link = script(desk.folder / "link", f'{wire("there")} | setsid sh -c "$1" | {wire("back")}')
    arguments = ["record", "--via", link, "-o", "perf.data", *CLOCK, "--no-buffering", *burner(programs)]
    with desk.start(*arguments, env={"AFAR_LINK_TIMEOUT": "2" if fault == signal.SIGSTOP else "60"}) as recorder:
        load = recorder.stdout.readline().strip()
        wait_until(desk.has_samples)
        wires = [int((desk.folder / name).read_text()) for name in ("there", "back")]
        try:
            os.kill(wires[0], fault)
            with contextlib.suppress(ProcessLookupError):  # it ends with the board's side
                os.kill(wires[1], fault)
            assert recorder.wait() == 1
            wait_until(lambda: not is_running(load))
            desk.check_board_is_clean()
        finally:
            for pid in filter(is_running, wires):
                os.kill(pid, signal.SIGKILL)
        assert re.search(r"link to \S+ was lost: .*; perf.data keeps what came", recorder.stderr.read())
    assert "burn_nested" in desk.names("--debug-dir", programs / "debug")


def test_switched_files_arrive_and_the_oldest_go(desk, programs):
    def files():
        return sorted(desk.folder.glob("perf.data.2*"))

    arguments = ["-o", "perf.data", *CLOCK, "--switch-output", "--switch-max-files", "2", *burner(programs)]
    with desk.start("record", *LOCAL, *arguments) as recorder:
        recorder.stdout.readline()
        names = []
        for _ in range(3):
            recorder.send_signal(signal.SIGUSR2)
            names.append(recorder.stderr.readline().split()[-1])
        recorder.terminate()
        assert recorder.wait() == -signal.SIGTERM
        names.append(recorder.stderr.readline().split()[-1])
    assert [path.name for path in files()] == names[2:]
    assert not any(desk("evlist", "-i", path).err for path in files())
    desk.check_board_is_clean()


@needs_root
def test_files_that_the_desk_lacks_are_fetched_once(desk, programs):
    there = desk.folder / "opt"
    link = script(desk.folder / "link", f'{hidden_board(programs, there)} "$1" | tee traffic')
    record = ("record", "--via", link, "-o", "perf.data", *CLOCK, there / "debug/stacks", "20")
    program = (programs / "debug/stacks").read_bytes()[:4096]
    desk(record[0], "-N", *record[1:])
    assert not any(desk.afar.home.iterdir())
    desk(*record)
    assert program in (desk.folder / "traffic").read_bytes()
    desk(*record)
    assert program not in (desk.folder / "traffic").read_bytes()
    assert "burn_nested" in desk.names()


@needs_root
def test_a_program_without_a_build_id_comes_in_the_recording(desk, programs):
    there = desk.folder / "opt"
    desk("record", "--via", hidden_board(programs, there), "-o", "perf.data", *CLOCK, there / "no_id", "20")
    assert "burn_nested" in desk.names()


@needs_root
def test_top_names_a_board_s_stripped_program_with_the_desk_s_files(desk, programs):
    there = desk.folder / "opt"
    via = hidden_board(programs, there)
    with started(*shlex.split(via), f"echo; exec {there}/stacks {FOREVER}") as load:
        load.stdout.readline()
        wait_until(lambda: Path(f"/proc/{load.pid}/comm").read_text() == "stacks\n")
        options = ["-p", load.pid, *CLOCK, "-d", "0.05", "--call-graph", "unwind", "--debug-dir", programs / "debug"]
        with desk.start("top", "--stdio", "--via", via, *options) as top:
            assert any(re.search(r"stacks +\[\.\] burn_nested", line) for line in top.stdout)
            assert any(re.search(r"-second$", line) for line in top.stdout)
            load.kill()
            load.wait()
            top.stdout.read()
            assert (top.wait(), top.stderr.read()) == (0, "")
    assert [*desk.afar.home.glob(".debug/**/stacks/*/elf")]
    desk.check_board_is_clean()


def test_top_tells_why_the_board_cannot_sample(desk):
    assert "there is no process 4194305" in desk("top", *LOCAL, "-p", "4194305", status=1).err


def test_stat_and_list_write_their_files_at_the_desk(desk):
    done = desk("stat", *LOCAL, "-e", "page-faults:u", "-x,", "-o", "counts", "sh", "-c", "echo hi; exit 3", status=3)
    assert (done.out, done.err) == ("hi\n", "")
    assert re.fullmatch(r"# started on .*\n\n\d+,,page-faults:u,.*\n", (desk.folder / "counts").read_text())
    assert "page-faults:u" in desk("stat", *LOCAL, "-e", "page-faults:u", "true").err
    assert "do not reach a board" in desk("stat", *LOCAL, "--control", "fd:0", "true", status=1).err
    desk("list", *LOCAL, "-o", "events", "sw")
    assert (desk.folder / "events").read_text() == desk("list", "sw").out
    desk.check_board_is_clean()


def test_stored_counts_come_to_the_desk(desk):
    live = desk("stat", "record", *LOCAL, "-x,", "-e", "page-faults:u", "-o", "counts.data", "true")
    assert re.match(r"\d+,,page-faults:u,", live.err)
    assert desk("stat", "report", "-x,", "-i", "counts.data").err == live.err
    assert "--host goes after 'record'" in desk("stat", *LOCAL, "record", "true", status=1).err
    desk.check_board_is_clean()


@pytest.mark.parametrize("command", ["sched", "lock", "timechart", "mem", "kvm", "kvm stat"])
def test_every_record_goes_to_the_board(desk, command):
    arguments = ["record", "--dry-run", "-e", "cpu-clock:u", "-F", "never", "true"]
    here = desk(*command.split(), *arguments, status=1)
    assert not (desk.folder / "sent").exists()
    assert desk(*command.split(), arguments[0], *LOCAL, *arguments[1:], status=1).err == here.err
    desk.check_board_is_clean()


def test_kvm_keeps_its_own_host_flag_and_file_name(desk):
    desk("kvm", "record", "--host", *LOCAL, *CLOCK, "true")
    desk("evlist", "-i", "perf.data.kvm")


@needs_root
def test_probe_finds_lines_at_the_desk_for_a_board_s_stripped_program(desk, programs):
    there = desk.folder / "opt"
    via = hidden_board(programs, there)
    here = desk("probe", "-x", programs / "debug/stacks", "-D", "descend levels").out
    found = desk(
        "probe", "--via", via, "-x", there / "stacks", "--debug-dir", programs / "debug", "-D", "descend levels"
    )
    assert found.out == here.replace(str(programs / "debug"), str(there))
    assert "No such file" in desk("probe", *LOCAL, "-x", there / "stacks", "-F", status=1).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--via", "true"], "true: no shell answered"),
        (["--via", "absent x"], "cannot run absent"),
        (["--via", "sh -c 'a"], "a ' is never closed"),
        (["--via", " "], "--via needs a command"),
        (["--host", "-oProxyCommand=x"], "is not a host"),
        (["--host", "a", "--via", "b"], "exclude each other"),
        (["--via", "script -q /dev/null -c"], "goes through a terminal"),
    ],
)
def test_a_bad_link_is_explained(desk, flags, message):
    assert message in desk("list", *flags, status=1).err


def test_a_board_build_is_found_by_its_architecture(desk):
    """The board says that it is RISC-V. Each build is a bare ELF header, which so fails to start."""

    def add_build(folder, machine):
        folder.mkdir(parents=True)
        header = struct.pack("<4s5B7xHHI3QI6H", b"\x7fELF", 2, 1, 1, 0, 0, 2, machine, 1, 0, 0, 0, 0, 64, 0, 0, 0, 0, 0)
        (folder / "afar").write_bytes(header)

    def failure():
        return run(program, "list", *LOCAL, env={"PATH": f"{desk.folder}:/usr/bin:/bin"}, status=1).err

    (desk.folder / "bin").mkdir()
    program = shutil.copy(BUILD / "afar", desk.folder / "bin")
    script(desk.folder / "uname", "echo riscv64")
    add_build(desk.folder / "bin/s390x", 22)
    assert "run `make target CROSS=riscv64-linux-gnu-`" in failure()
    for folder in ("lib/afar/installed", "bin/beside"):
        add_build(desk.folder / folder, 243)
        assert f"{folder}/afar did not start there" in failure()
        shutil.rmtree(desk.folder / folder)


def test_a_board_build_of_another_version_is_refused(desk):
    script(desk.folder / "build", "echo afar:serving 0.0.0/0; cat >/dev/null")
    assert "is of version 0.0.0/0" in desk("list", *LOCAL, status=1).err


@pytest.mark.parametrize("name", ["gateway-with-a-long-name", "gateway-with-a-"])
def test_p_takes_a_program_s_name(afar, programs, name):
    unique = f"{os.getpid():x}"
    program = shutil.copy(programs / "stacks", afar.folder / f"{unique}gateway-with-a-long-name")
    name = (unique + name)[: None if name.endswith("name") else 15]
    with started(program, FOREVER) as first, started(program, FOREVER) as second:
        counts = afar("stat", "-e", "task-clock:u", "--per-thread", "-x,", "-p", name, "sleep", "0.1").err
        assert {int(pid) for pid in re.findall(r"-(\d+),", counts)} == {first.pid, second.pid}
    assert f"-p: no process is named '{name}'" in afar("record", "-o", "perf.data", "-p", name, status=1).err


@pytest.mark.parametrize("given", ["tmp", "tmp/rootfs-dbg", "tmp/rootfs-dbg/usr/lib/debug"])
def test_debug_dir_gives_probe_and_annotate_a_yocto_tree_s_sources(afar, programs, given):
    root = afar.folder / "tmp/rootfs-dbg"
    for folder in ("usr/lib/debug", "usr/src/debug/stacks/1.0"):
        (root / folder).mkdir(parents=True)
    source = shutil.copy(ROOT / "tests/programs/known_stacks.c", root / "usr/src/debug/stacks/1.0")
    debug = root / "usr/lib/debug/stacks.debug"
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", f"-fdebug-prefix-map={root}=", "-o", debug, source)
    run("strip", "-o", afar.folder / "stacks", debug)
    assert "descend(levels - 1);" in afar("probe", "-x", "stacks", "--debug-dir", given, "-L", "descend").out
    assert "has no debug information" in afar("probe", "-x", "stacks", "-L", "descend", status=1).err
    afar("record", "-o", "perf.data", *CLOCK, "./stacks", "10")
    assert (
        "BURNER(burn_nested)" in afar("annotate", "--stdio", "-i", "perf.data", "--debug-dir", given, "burn_nested").out
    )


def test_a_dump_arrives_whole_when_the_desk_is_signalled(desk, programs):
    with desk.start("record", *LOCAL, "-o", "perf.data", *CLOCK, "--last", "5s", *burner(programs)) as recorder:
        load = recorder.stdout.readline().strip()
        wait_until(lambda: int(Path(f"/proc/{load}/stat").read_text().split()[13]) > 5)
        recorder.send_signal(signal.SIGUSR2)
        name = next(line for line in recorder.stderr if "wrote" in line).split()[-1]
        assert re.fullmatch(r"perf\.data\.\d{16}", name)
        assert "burn_nested" in desk("script", "-i", name, "--debug-dir", programs / "debug").out
        recorder.terminate()
        recorder.wait()
    desk.check_board_is_clean()


def test_a_slow_call_in_a_stripped_program_is_found_with_the_desk_s_symbols(desk, programs):
    need_events("-e", "sched:sched_switch")
    record = ("record", *LOCAL, "-o", "perf.data", *CLOCK, "--last", "5s", "--when", "second > 10ms")
    assert "second" in desk(*record, programs / "stacks", "30", status=1).err
    desk(*record, "--debug-dir", programs / "debug", programs / "stacks", "30")
    [dump] = desk.folder.glob("perf.data*")
    report = desk("report", "--stdio", "-i", dump, "--debug-dir", programs / "debug").out
    assert "# Trigger: second > 10ms" in report
    assert "burn_nested" in report
    assert "only with --host" in desk("record", "--debug-dir", ".", "true", status=1).err
    desk.check_board_is_clean()
