"""Counting and recording on the PMUs of other machines, which are pretended."""

import dataclasses
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from embedding import build_setting
from harness import Afar
from machines import FAULTS, MACHINES, Pretended, hopper, needs_machines, programs
from recording import NOBODY_ELSE, stack_ends

pytestmark = needs_machines

MIXED = ["intel-hybrid", "big-little-6.1", "big-little-6.6", "three-clusters"]
WATCHDOG = "/proc/sys/kernel/nmi_watchdog"
WEIGHT_STRUCT = 1 << 24


@dataclasses.dataclass
class Count:
    value: float | str
    running: int
    share: float
    figure: str
    figure_unit: str


def counts(machine, *arguments, load=(20, 20)):
    lines = [line.split(";") for line in machine("stat", "-x;", *arguments, *hopper(*load)).err.splitlines()]
    return {
        name: Count(value if "<" in value else float(value), int(running), float(share), *figure)
        for value, _, name, running, share, *figure in (line for line in lines if len(line) == 7)
    }


def is_about_the_faults(count):
    return FAULTS <= count.value < FAULTS * 1.1


@pytest.mark.parametrize("name", MACHINES)
def test_a_task_is_counted_once_on_whatever_cores_it_uses(afar, name):
    found = counts(Pretended(afar, name), "-e", "cycles,instructions,task-clock")
    assert list(found) == ["cycles", "instructions", "task-clock"]
    assert is_about_the_faults(found["instructions"])
    assert found["cycles"].value == pytest.approx(found["task-clock"].value * 1e6, rel=0.2)
    assert found["cycles"].share > 99
    assert found["instructions"].figure_unit == "insn per cycle"


@pytest.mark.parametrize("name", MIXED)
def test_a_group_opens_on_each_kind_of_core_with_its_software_events(afar, name):
    found = counts(Pretended(afar, name), "-e", "{cycles,instructions,faults},cs")
    assert list(found) == ["cycles", "instructions", "faults", "cs"]
    assert is_about_the_faults(found["instructions"])
    assert is_about_the_faults(found["faults"])


def test_no_merge_gives_each_kind_its_own_unscaled_count(afar):
    found = counts(Pretended(afar, "big-little-6.1"), "--no-merge", "-e", "instructions,cycles,task-clock")
    little, big = (found[f"armv8_cortex_{kind}/instructions/"] for kind in ("a55", "a76"))
    assert little.value < 500
    assert is_about_the_faults(big)
    assert (big.share > 99, big.figure_unit) == (True, "insn per cycle")
    assert float(found["armv8_cortex_a76/cycles/"].figure) == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("choice", [("-e", "instructions", "--cputype", "atom"), ("-e", "cpu_atom/instructions/")])
def test_time_on_the_other_kind_of_core_is_not_scaled_for(afar, choice):
    ((name, count),) = counts(Pretended(afar, "intel-hybrid"), *choice).items()
    assert name == "cpu_atom/instructions/"
    assert is_about_the_faults(count)
    assert count.share > 95


def test_an_unknown_kind_of_core_is_refused(afar):
    said = Pretended(afar, "intel-hybrid")("stat", "--cputype", "a76", "true", status=1).err
    assert "no cores of the kind 'a76'; it has cpu_atom, cpu_core" in said


def test_a_count_of_one_kind_does_not_pass_for_the_whole(afar):
    found = counts(Pretended(afar, "intel-hybrid"), "-e", "L1-dcache-loads")
    assert found["cpu_atom/L1-dcache-loads/"].value == "<not supported>"
    own = found["cpu_core/L1-dcache-loads/"]
    assert own.value == pytest.approx(own.running, rel=0.2)


def test_a_generic_event_on_a_named_pmu_needs_no_extended_type(afar):
    for machine, name in (("cortex-a53-6.1", "armv8_cortex_a53"), ("big-little-6.1", "armv8_cortex_a76")):
        assert is_about_the_faults(*counts(Pretended(afar, machine), "-e", f"{name}/instructions/").values())


@pytest.mark.parametrize(
    "events", ["topdown-retiring,cs,topdown-be-bound", "{topdown-retiring,slots,topdown-be-bound}"]
)
def test_top_down_events_get_slots_as_their_leader(afar, events):
    machine = Pretended(afar, "intel")
    counts(machine, "-e", events)
    assert [(each["config"], each["member"]) for each in machine.opened()] == [(0x400, 0), (0x8000, 1), (0x8300, 1)]


def test_uncore_events_are_counted_beside_a_command_and_added_up(afar):
    machine = Pretended(afar, "intel")
    found = counts(machine, "-e", "{imc/cas_count_read/,imc/event=1/},power/energy-pkg/,instructions")
    assert list(found) == ["imc/cas_count_read/", "imc/event=1/", "power/energy-pkg/", "instructions"]
    assert all(count.value > 0 and count.running for name, count in found.items() if "power" not in name)
    assert is_about_the_faults(found["instructions"])
    uncore = [
        (each["type"], each["task"], each["cpu"], each["member"]) for each in machine.opened() if each["type"] > 4
    ]
    assert uncore == [(20, -1, 0, 0), (20, -1, 0, 1), (21, -1, 0, 0), (21, -1, 0, 1), (22, -1, 0, 0)]
    assert len(counts(machine, "--no-merge", "-e", "imc/cas_count_read/")) == 2


def test_an_event_of_a_package_is_counted_on_one_of_its_cpus(afar):
    topology = {f"/sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id": "0" for cpu in (0, 1)}
    machine = Pretended(afar, dataclasses.replace(MACHINES["intel"], files=topology))
    counts(machine, "-e", "gauge/shared/,gauge/own/")
    assert sorted((each["config"], each["cpu"]) for each in machine.opened()) == [(2, 0), (3, 0), (3, 1)]


def test_a_snapshot_is_a_level_in_each_interval_and_in_the_summary(afar):
    intervals = ("-I", "10", "--interval-count", "3", "--summary")
    said = Pretended(afar, "intel")("stat", "-x;", *intervals, "-e", "{gauge/level/,gauge/own/}", "sleep", "60").err
    levels, steps = ([int(value) for value in re.findall(rf";(\d+);;gauge/{name}/", said)] for name in ("level", "own"))
    assert levels[0] < levels[1] < levels[2] == levels[3]
    assert levels[3] >= steps[3] * 0.9 == sum(steps[:3]) * 0.9


# TSan starts a thread in the child, and an event that never runs then may get no time enabled either.
@pytest.mark.skipif("thread" in build_setting("AFAR_SANITIZE"), reason="the plain build checks this")
@pytest.mark.parametrize("watchdog", ["0", "1"])
def test_the_watchdog_is_named_when_an_event_never_gets_a_counter(afar, watchdog):
    machine = dataclasses.replace(MACHINES["amd"], quirks="no-free-counter", files={WATCHDOG: watchdog})
    said = Pretended(afar, machine).run("taskset", "1", afar.path, "stat", "-e", "cycles", *hopper(5, 0)).err
    assert "<not counted>" in said
    assert ("kernel.nmi_watchdog=0" in said) == (watchdog == "1")


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("intel", ("-e", "cycles", "-k", "boottime"), "cannot use the clock of -k"),
        ("intel-hybrid", ("-k", "realtime"), "cannot use the clock of -k"),
        ("cortex-a9", ("-e", "cycles:u"), "cannot tell user space from the kernel"),
        ("amd", ("-e", "cycles:ppp"), "lacks that precision"),
        ("amd", ("-e", "{" + ",".join(["cycles"] * 11) + "}"), "its group does not fit"),
        ("intel-no-ecores", ("-e", "cpu_atom/cycles/"), "no such core switched on"),
    ],
)
def test_a_refusal_names_its_cause_and_does_not_fall_back(afar, name, arguments, cause):
    said = Pretended(afar, name)("record", *arguments, "true", status=1).err
    assert cause in said
    assert "cpu-clock" not in said


def test_stat_says_why_a_supported_event_is_not_counted(afar):
    said = Pretended(afar, "cortex-a9")("stat", "-e", "cycles:u", "true").err
    assert "cannot count cycles:u: its counter cannot tell user space from the kernel" in said


def test_one_clock_stands_in_if_some_cores_cannot_sample(afar):
    said = Pretended(afar, "big-little-no-interrupt")("record", "-o", "perf.data", *hopper(30, 30)).err
    assert "can count cycles, but has no interrupt to sample them: using cpu-clock" in said
    assert afar("evlist", "-i", "perf.data").out.split() == ["cpu-clock", "dummy:u"]
    assert {"on_first", "on_second"} <= set(afar("script", "-i", "perf.data", "-F", "ip,sym").out.split())


@pytest.mark.parametrize(
    ("name", "arguments", "precision"),
    [
        ("intel", (), 3),
        ("amd", ("--call-graph", "fp"), 2),
        ("amd", ("--all-user",), 0),
        ("intel", ("--call-graph", "dwarf"), 0),
        ("intel-hybrid", ("--call-graph", "unwind"), 0),
        ("intel", ("-e", "cycles:pp", "--call-graph", "dwarf"), 2),
    ],
)
def test_the_default_event_is_precise_unless_stacks_are_copied(afar, name, arguments, precision):
    machine = Pretended(afar, name)
    machine("record", *arguments, "true")
    assert {each["precise"] for each in machine.opened()} == {precision}


def test_weights_come_with_the_latencies_of_instructions(afar):
    machine = Pretended(afar, "intel")
    machine("record", "-W", "true")
    assert {each["sample_type"] & WEIGHT_STRUCT for each in machine.opened()} == {WEIGHT_STRUCT}


@pytest.mark.parametrize("mode", ["dwarf", "unwind"])
def test_true_stacks_of_a_precise_event_pass_its_checks(afar, mode):
    Pretended(afar, "intel")("record", "-o", "perf.data", "-e", "cycles:upp", "--call-graph", mode, *hopper(60, 0))
    assert stack_ends(afar.folder / "perf.data", "on_first") == {"root reached"}


def test_cpus_of_mixed_kinds_come_in_order(afar):
    said = Pretended(afar, "intel-hybrid")("stat", "-aA", "-x;", "-e", "cycles", "true").err
    assert re.findall(r"^(CPU\d+);\d+;;cycles;", said, re.M) == ["CPU0", "CPU1"]


@pytest.mark.parametrize("name", ["apple", "big-little-6.1", "cortex-a9"])
def test_a_user_without_rights_gets_a_count_or_the_setting_that_forbids_it(name):
    with tempfile.TemporaryDirectory() as folder:
        machine = Pretended(Afar(Path(folder)), name)
        for path in (folder, machine.folder, programs().name):
            Path(path).chmod(0o755)
        user = ("setpriv", f"--reuid={NOBODY_ELSE}", f"--regid={NOBODY_ELSE}", "--clear-groups")
        copy = shutil.copy(machine.afar.path, folder)
        said = machine.run(*user, copy, "stat", "-x;", "-e", "cycles", "true", status=None).err
    assert re.search(r"^\d+;;cycles(:u)?;|(cannot count|cannot open) cycles.*perf_event_paranoid", said, re.M)


def test_list_leaves_out_a_kind_of_core_that_is_switched_off(afar):
    listed = Pretended(afar, "intel-no-ecores")("list", "pmu").out
    assert ("cpu_core/instructions/" in listed, "cpu_atom" in listed) == (True, False)
