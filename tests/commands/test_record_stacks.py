"""The ways in which afar record takes stacks, and what other readers make of them."""

import json
import shutil
import time

import pytest
from harness import run
from naming import need
from perfdata import SAMPLE
from recording import (
    CLOCK,
    attrs,
    compile_load,
    need_events,
    one_request,
    parse_stacks,
    record,
    recorder,
    script,
    stack_ends,
    stacks,
    started,
    stored_records,
    wait_until,
    written,
)


def spinning(all_stacks):
    """The distinct stacks in spin(), up to main()."""
    found = {
        tuple(stack[: stack.index("main")] if "main" in stack else stack)
        for stack in all_stacks
        if stack[:1] == ["spin"]
    }
    return {tuple(name for name in stack if name != "run") for stack in found}


def descent(levels):
    return {("spin", *["descend"] * levels)}


def sample_sizes(afar):
    return sorted(len(stored) for kind, stored in stored_records(afar.folder / "perf.data") if kind == SAMPLE)


def test_frame_pointers(afar, load, tmp_path):
    program = compile_load(tmp_path / "framed", "-fno-omit-frame-pointer", "-fno-shrink-wrap")
    record(afar, *CLOCK, "-g", program, "deep")
    assert descent(30) <= spinning(stacks(afar))
    record(afar, *CLOCK, "--call-graph", "fp,4", program, "deep")
    assert descent(3) <= spinning(stacks(afar))


@pytest.mark.parametrize("options", [("--call-graph", "dwarf,64000", "-g"), ("-g", "--call-graph", "dwarf,64000")])
def test_dwarf_stays_beside_g_and_stores_only_valid_bytes(afar, load, options):
    record(afar, "-F", "997", *options, *CLOCK, load, "spin")
    assert "sample_stack_user: 64000" in attrs(afar)[0]
    assert spinning(stacks(afar)) == descent(2)
    sizes = sample_sizes(afar)
    assert 2000 < sizes[len(sizes) // 2] < 20000


def test_unwinding_goes_past_8_kib_and_keeps_no_copy(afar, load):
    record(afar, *CLOCK, "--call-graph", "unwind", load, "deep")
    assert spinning(stacks(afar)) == descent(30)
    assert stack_ends(afar.folder / "perf.data", "spin") == {"root reached"}
    sizes = sample_sizes(afar)
    assert sizes[len(sizes) * 9 // 10] < 400


@pytest.mark.parametrize(
    "event, end",
    [("cpu-clock/call-graph=unwind/u", "copy exhausted"), ("cpu-clock/call-graph=unwind,max-stack=9/u", "depth limit")],
)
def test_a_cut_stack_keeps_its_reason(afar, load, event, end):
    record(afar, "-e", event, load, "too-deep")
    assert stack_ends(afar.folder / "perf.data", "spin") == {end}
    [stack] = spinning(stacks(afar))
    assert len(stack) == 9 if "max-stack" in event else 60 < len(stack) < 70


def test_a_stack_without_rules_here_is_finished_where_they_are(afar, load, tmp_path):
    whole = compile_load(tmp_path / "whole", "-fno-asynchronous-unwind-tables")
    program = tmp_path / "bare"
    run("strip", "-o", program, whole)
    desk = tmp_path / "desk"
    desk.mkdir()
    shutil.move(whole, desk)
    record(afar, *CLOCK, "--call-graph", "unwind", program, "deep")
    assert spinning(stacks(afar, "--debug-dir", desk)) == descent(30)


def perf(afar, *arguments, **options):
    need("perf")
    return run("perf", *arguments, cwd=afar.folder, env={"HOME": str(afar.home)}, **options)


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_perf_names_the_same_frames(afar, load, options):
    record(afar, *CLOCK, "--call-graph", "unwind", *options, load, "last-call")
    done = perf(afar, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym")
    assert done.err == ""
    theirs, ours = parse_stacks(done.out), stacks(afar)
    assert len(theirs) == len(ours)
    assert spinning(theirs) == spinning(ours) == {("spin", "spin_and_exit", "ends_in_a_call")}


def test_perf_unwinds_trimmed_copies_from_a_pipe(afar, load):
    piped = afar("record", "-o", "-", *CLOCK, "--call-graph", "dwarf", load, "spin").stdout
    theirs = parse_stacks(perf(afar, "script", "-i", "-", "--no-inline", "-F", "ip,sym", stdin=piped).out)
    assert spinning(theirs) == descent(2)


def test_perf_unwinds_the_copies_of_an_attached_process(afar, load):
    with started(load) as process:
        process.ask("touch 1")
        record(afar, *CLOCK, "--call-graph", "dwarf", "-p", process.pid, *one_request(process, "spin 20"))
    assert spinning(
        parse_stacks(perf(afar, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym").out)
    ) == descent(2)


def test_off_cpu_counts_a_thread_that_is_still_asleep(afar, load):
    need_events("--off-cpu")
    with recorder(afar, *CLOCK, "--off-cpu", "--call-graph", "unwind", load, "nap", 600_000) as running:
        wait_until(lambda: b"libc" in written(afar) and any("nap" in stack for stack in stacks(afar)))
        time.sleep(0.2)
        running.terminate()
        running.wait(60)
    waits = [int(words[0]) for words in script(afar, "period,event") if words[1].startswith("offcpu-time")]
    assert max(waits) >= 200_000_000


def test_samply_reads_unwound_stacks(afar, load):
    need("samply")
    record(afar, *CLOCK, "--call-graph", "unwind", load, "deep")
    command = [shutil.which("samply"), "import", "--save-only", "-o", "profile.json", "perf.data"]
    run(*command, cwd=afar.folder, env={"HOME": str(afar.home)})
    threads = json.loads((afar.folder / "profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == len(stacks(afar))


@pytest.mark.parametrize("mode", ["dwarf", "unwind"])
def test_off_cpu_has_the_stack_of_each_wait(afar, load, mode):
    need_events("--off-cpu")
    record(afar, *CLOCK, "--off-cpu", "--call-graph", mode, load, "nap", 20)
    [clock, switches] = attrs(afar)[:2]
    assert "context_switch: 1" in clock
    assert switches.startswith("context-switches") and "sample_freq }: 1," in switches
    assert any("schedule" in stack and "nap" in stack and "main" in stack for stack in stacks(afar))
