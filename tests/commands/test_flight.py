"""The flight recorder: its triggers, and what its dumps hold."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import ROOT, run
from recording import CLOCK, FAULTS, need_events, parse_stacks, record, recorder, started, wait_until

UNWIND = (*CLOCK, "-F", "1000", "--call-graph", "unwind")


@pytest.fixture(scope="module")
def glitch(tmp_path_factory):
    need_events(*CLOCK)
    path = tmp_path_factory.mktemp("glitch") / "glitch"
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", "-o", path, ROOT / "tests/programs/glitch.c")
    return path


def dumps(afar):
    return sorted(afar.folder.glob("perf.data.2*"))


def triggers(afar, path):
    return re.findall(r"^# Trigger: (.*), at ([\d.]+) ", afar("report", "--stdio", "-i", path).out, re.M)


def stacks_in(afar, path, *options):
    return parse_stacks(afar("script", "-i", path, "--no-inline", "-F", "ip,sym", *options).out)


def times_in(afar, path):
    return [float(line.strip(" :")) for line in afar("script", "-i", path, "-G", "-F", "time").out.splitlines()]


def touches(afar, path):
    return afar("script", "-i", path, "-F", "ip,sym").out.count(" touch_pages\n")


def own_probes(pid):
    return [line for line in Path("/sys/kernel/tracing/uprobe_events").read_text().splitlines() if f"_{pid}/" in line]


def dump_now(running):
    running.send_signal(signal.SIGUSR2)
    while "wrote" not in running.stderr.readline():
        assert running.poll() is None


def attached(afar, process, *options):
    """The command tells when the recorder is ready."""
    return recorder(afar, *options, "-p", process.pid, "--", "sh", "-c", "echo ready; read line")


def test_one_slow_call_among_1500_gives_one_dump_with_its_stacks(afar, glitch):
    need_events("-e", "sched:sched_switch")
    options = ("--last", "1500ms", "--when", "handle_frame > 450ms", "--off-cpu")
    with recorder(afar, *UNWIND, *options, glitch, "frames", 1500, 1400, 1000) as running:
        assert running.wait() == 0
    assert not own_probes(running.pid)
    [dump] = dumps(afar)
    assert not (afar.folder / "perf.data").exists()
    [(text, end)] = triggers(afar, dump)
    assert re.fullmatch(r"handle_frame > 450ms: [\d.]+ m?s in thread \d+", text)
    times = times_in(afar, dump)
    assert float(end) - 1.500001 <= min(times) and max(times) <= float(end)
    assert not any("warm_up" in stack for stack in stacks_in(afar, dump))

    alone = re.search("to see it alone: (.*)", afar("report", "--stdio", "-i", dump).out)[1].split()
    chains = [" ".join(stack) for stack in stacks_in(afar, dump, *alone)]
    assert any(chain.startswith("rebuild_index decode handle_frame serve main ") for chain in chains)
    assert any(re.search(r"^\[blocked\].* await_disk decode handle_frame serve main ", chain) for chain in chains)
    assert "afar_when" not in afar("evlist", "-i", dump).out
    assert "rebuild_index" in run("perf", "script", "-i", dump, env={"HOME": str(afar.home)}).out


def test_nested_calls_fire_apart_and_keep_their_stacks(afar, glitch):
    need_events("-e", "sched:sched_switch")
    when = ("--when", f"{glitch}:decode > 450ms", "--when", "handle_frame>450ms")
    record(afar, *UNWIND, "--last", "1m", "--after", "1m", *when, glitch, "frames", 3, 1, 0)
    [dump] = dumps(afar)
    assert [text.split(": ")[0] for text, _ in triggers(afar, dump)] == [when[1], when[3]]
    slow = [stack[1:5] for stack in stacks_in(afar, dump) if stack[0] == "rebuild_index"]
    assert slow and all(stack == ["decode", "handle_frame", "serve", "main"] for stack in slow)


@pytest.mark.parametrize("limits", [("450ms", "1h"), ("1h", "450ms")])
def test_two_triggers_on_one_function_each_time_it(afar, glitch, limits):
    when = [word for limit in limits for word in ("--when", f"handle_frame > {limit}")]
    record(afar, "--last", "1m", *when, glitch, "frames", 3, 1, 0)
    [dump] = dumps(afar)
    assert [text.split(": ")[0] for text, _ in triggers(afar, dump)] == ["handle_frame > 450ms"]


THROWER = b"""
#include <unistd.h>
extern "C" [[gnu::noipa]] int work(int depth, int sleep) {
    if (!depth) throw 1;
    try { work(depth - 1, 0); } catch (int) { if (depth < 2) throw; }
    return sleep ? usleep(sleep) + 1 : 0;
}
extern "C" [[gnu::noipa]] int pass_on(int depth) { return work(depth, 0); }
int main() {
    for (int i = 0; i < 20; i++) try { work(i % 2, 0); } catch (int) {}
    usleep(500000);
    work(2, 0);
    work(2, 500000);
    return 7;
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_exceptions_pass_through_a_timed_function(afar, level):
    need_events("-e", "sched:sched_switch")
    run("g++", level, "-x", "c++", "-o", afar.folder / "thrower", "-", stdin=THROWER)
    record(afar, *CLOCK, "--last", "5s", "--when", "work > 450ms", "./thrower", status=7)
    [dump] = dumps(afar)
    assert len(triggers(afar, dump)) == 1


def test_a_tail_call_among_exceptions_is_refused(afar):
    need_events("-e", "sched:sched_switch")
    run("g++", "-O2", "-x", "c++", "-o", afar.folder / "thrower", "-", stdin=THROWER)
    said = record(afar, *CLOCK, "--last", "5s", "--when", "pass_on > 1s", "./thrower", status=1).err
    assert "it ends in a tail call" in said and "pass_on%return" in said


def test_a_quiet_run_writes_nothing(afar, load):
    done = record(afar, *FAULTS, "--last", "1m", "--when", "SIGUSR2", load, "touch", "5")
    assert "no trigger fired" in done.err
    assert [path.name for path in afar.folder.rglob("*")] == ["home"]


def test_without_a_trigger_the_end_is_dumped(afar, load):
    record(afar, *FAULTS, "--last", "1m", load, "touch", "50")
    [dump] = dumps(afar)
    assert touches(afar, dump) == 50 and not triggers(afar, dump)


def test_dumps_follow_one_another_and_an_interrupt_gives_the_last(afar, load):
    with recorder(afar, *FAULTS, "--last", "1m", "--when", "SIGUSR2", load) as running:
        for count in (10, 20):
            running.ask(f"touch {count}")
            dump_now(running)
        running.ask("touch 30")
        running.send_signal(signal.SIGINT)
        assert running.wait() == -signal.SIGINT
    assert [touches(afar, path) for path in dumps(afar)] == [10, 20, 30]
    assert [[text for text, _ in triggers(afar, path)] for path in dumps(afar)] == [["SIGUSR2"], ["SIGUSR2"], []]


def test_after_goes_on_past_the_trigger(afar, load):
    with recorder(afar, *FAULTS, "--last", "1m", "--after", "1h", load) as running:
        running.ask("touch 10")
        running.send_signal(signal.SIGUSR2)
        running.ask("touch 20")
        running.communicate("")
    [dump] = dumps(afar)
    assert touches(afar, dump) == 30 and len(triggers(afar, dump)) == 1


def test_the_command_outlives_the_last_dump(afar, load):
    with recorder(afar, *FAULTS, "--last", "1m", "--dumps", "1", load) as running:
        running.ask("touch 10")
        dump_now(running)
        assert "the command goes on" in running.stderr.readline()
        running.send_signal(signal.SIGUSR2)
        assert running.ask("touch 20")
        running.communicate("")
    assert running.returncode == 0 and [touches(afar, path) for path in dumps(afar)] == [10]


def test_a_dump_has_the_wait_that_began_before_it(afar, load):
    need_events("-e", "context-switches:k")
    with recorder(afar, *UNWIND, "--off-cpu", "--last", "100ms", load) as running:
        running.ask("spin 1")
        wait_until(lambda: Path(f"/proc/{child_of(running)}/stat").read_text().split()[2] == "S")
        run("sleep", "0.2")
        dump_now(running)
    [[period, event]] = map(
        str.split, afar("script", "-i", dumps(afar)[0], "-G", "-F", "period,event").out.splitlines()
    )
    assert (int(period), event) == (100_000_000, "offcpu-time:")
    assert "main" in stacks_in(afar, dumps(afar)[0])[0]


def child_of(running):
    return int(Path(f"/proc/{running.pid}/task/{running.pid}/children").read_text())


def test_names_outlast_a_storm_that_overflows_the_memory(afar, glitch):
    faults = ("-e", "minor-faults/period=1/u", *CLOCK, "-g")
    done = record(afar, *faults, "--last", "1h", "--max-memory", "12M", "-m", "1M", glitch, "storm", 100, 2000)
    assert "memory held only the last" in done.err
    lines = afar("script", "-i", dumps(afar)[0], "-G", "-F", "comm,ip,sym,dso").out
    assert re.search(r"glitch +\w+ warm_up ", lines) and re.search(r"child19\d\d ", lines) and "child0 " not in lines
    assert "lost" in done.err or "dropped" in done.err or "([unknown])" not in lines


def test_an_event_fires_through_its_filter(afar):
    need_events("-e", "syscalls:sys_enter_write")
    when = ("--when", "syscalls:sys_enter_write", "--filter", "count == 5")
    record(afar, *CLOCK, "--last", "1m", *when, "sh", "-c", "echo a; echo four; echo abc")
    [dump] = dumps(afar)
    assert len(triggers(afar, dump)) == 1
    assert re.findall(r"count: 0x0*(\w+)", afar("script", "-i", dump).out) == ["5"]


def test_a_thread_that_wakes_but_cannot_run_fires(afar, glitch):
    need_events("-e", "sched:sched_wakeup")
    record(afar, *CLOCK, "--last", "1m", "--after", "1m", "--when", "delay > 200ms", glitch, "starve")
    assert triggers(afar, dumps(afar)[0])[0][0].startswith("delay > 200ms: ")


def test_sleeping_is_no_delay(afar):
    need_events("-e", "sched:sched_wakeup")
    record(afar, *CLOCK, "--last", "1m", "--when", "delay > 900ms", "sleep", "1")
    assert not dumps(afar)


@pytest.mark.parametrize(("line", "status", "detail"), [("segv", 139, "Segmentation fault"), ("3", 3, "exit status 3")])
def test_a_command_s_crash_fires_once(afar, glitch, line, status, detail):
    need_events("-e", "signal:signal_deliver")
    record(afar, *UNWIND, "--last", "1m", "--when", "crash", glitch, stdin=f"{line}\n".encode(), status=status)
    [dump] = dumps(afar)
    [(text, _)] = triggers(afar, dump)
    found = stacks_in(afar, dump)
    assert text.startswith(f"crash: {detail} in thread ") and any("warm_up" in stack for stack in found)
    assert ("follow_null" in found[-1]) == (line == "segv")


@pytest.mark.parametrize(("ending", "detail"), [("0", None), ("4", "exit status 4"), ("kill", "Killed")])
def test_the_end_of_an_attached_process(afar, glitch, ending, detail):
    need_events("-e", "syscalls:sys_enter_exit_group")
    with started(glitch) as process:
        process.stdout.readline()
        with attached(afar, process, *CLOCK, "--last", "1m", "--when", "crash") as running:
            running.stdout.readline()
            process.kill() if ending == "kill" else process.ask(ending)
            running.wait()
    found = [text.split(" in ")[0] for path in dumps(afar) for text, _ in triggers(afar, path)]
    assert found == ([f"crash: {detail}"] if detail else [])


def test_the_probes_of_a_killed_recorder_go_with_the_next(afar, glitch):
    need_events("-e", "sched:sched_switch")
    options = (*CLOCK, "--last", "1s", "--when", "handle_frame > 1s")
    with started(glitch) as process:
        process.stdout.readline()
        with attached(afar, process, *options) as killed:
            killed.stdout.readline()
            assert len(own_probes(killed.pid)) == 2
    record(afar, *options, glitch)
    assert not own_probes(killed.pid)


def test_overwrite_keeps_the_newest(afar, load):
    record(afar, *FAULTS, "-d", "--overwrite", "-m", "128K", "sh", "-c", f"{load} touch 7; /bin/true")
    assert touches(afar, "perf.data") == 7
    with recorder(afar, *FAULTS, "--overwrite", "-m", "128K", load) as running:
        for _ in range(8 * os.cpu_count()):
            running.ask("touch 1000")
        running.communicate("")
    assert 1000 < touches(afar, "perf.data") <= os.cpu_count() * 128 * 1024 // 32


def test_overwrite_goes_through_a_pipe(afar, load):
    piped = afar("record", *FAULTS, "--overwrite", "-o", "-", load, "touch", "9").stdout
    assert afar("script", "-F", "ip,sym", stdin=piped).out.count(" touch_pages\n") == 9


@pytest.mark.parametrize("mode", [(), ("--overwrite",)])
def test_switch_output_event_is_not_recorded(afar, load, mode):
    need_events("-e", "syscalls:sys_enter_write")
    with recorder(afar, *FAULTS, *mode, "--switch-output-event", "syscalls:sys_enter_write", load) as running:
        running.ask("touch 10")
        wait_until(lambda: dumps(afar))
        running.communicate("")
    assert [touches(afar, path) for path in dumps(afar)] == [10, 0]
    assert afar("evlist", "-i", dumps(afar)[0]).out == "minor-faults:u\n"


def test_tail_synthesize_ends_a_file_with_the_tasks(afar, load):
    with started(load) as process:
        process.ask("spin 1")
        record(afar, *CLOCK, "--tail-synthesize", "-p", process.pid, "true")
    names = [
        line for line in afar("script", "-i", "perf.data", "--show-task-events").out.splitlines() if "COMM" in line
    ]
    assert len(names) == 2 and " 0.000000: " in names[0] and " 0.000000: " not in names[1]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--when", "crash"], "need --last"),
        (["--last", "10"], "not a time"),
        (["--last", "1s", "--when", "f > 1.5ms"], "not a time"),
        (["--last", "1s", "--when", "> 1ms"], "names no function"),
        (["--last", "1s", "--when", "crash", "--filter", "a"], "takes no filter"),
        (["--last", "1s", "--when", "no-such-event"], "no-such-event"),
        (["--last", "1s", "--when", "missing > 1ms"], "otherwise, time 'PATH:FUNCTION'"),
        (["--last", "1s", "--switch-output=1M"], "takes no size"),
        (["--last", "1s", "-o", "-"], "--last needs a file"),
        (["--last", "1s", "-o", "missing/perf.data"], "cannot write missing/perf.data"),
    ],
)
def test_refusals(afar, glitch, options, complaint):
    assert complaint in record(afar, *CLOCK, *options, glitch, status=1).err
