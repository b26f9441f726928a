"""Machines whose PMUs are pretended: their folders in sysfs, and their drivers (tests/programs/pretended_pmu.c).

Instructions count page faults, and any other event nanoseconds. On the mixed machines CPUs 0 and 1 differ in kind.
"""

import functools
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from harness import ROOT, SANITIZER_SETTINGS, run

DEVICES = "/sys/bus/event_source/devices"
ONLINE = "/sys/devices/system/cpu/online"
FAULTS = 5000  # that the hopper makes on CPU 1

needs_machines = pytest.mark.skipif(
    os.geteuid() != 0 or not {0, 1} <= os.sched_getaffinity(0), reason="needs root, and CPUs 0 and 1"
)


def pmu(number, events, formats, **files):
    """The files of one PMU's folder."""
    return {
        "type": number,
        **files,
        **{f"events/{name}": text for name, text in events.items()},
        **{f"format/{name}": text for name, text in formats.items()},
    }


def x86(number, more=None, **files):
    events = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "branch-instructions": "event=0xc4"}
    events |= {"branch-misses": "event=0xc5", **(more or {})}
    formats = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21"}
    formats |= {"inv": "config:23", "cmask": "config:24-31", "ldlat": "config1:0-15"}
    return pmu(number, events, formats, **files)


def arm(number, cpus, more=None):
    codes = {"cpu_cycles": 0x11, "inst_retired": 0x08, "br_retired": 0x21, "br_mis_pred": 0x10}
    codes |= {"l1d_cache": 0x04, "l1d_cache_refill": 0x03, **(more or {})}
    return pmu(
        number, {name: f"event={code:#06x}" for name, code in codes.items()}, {"event": "config:0-15"}, cpus=cpus
    )


def uncore(number, events):
    return pmu(number, events, {"event": "config:0-7", "umask": "config:8-15"}, cpumask="0")


TOP_DOWN = {"slots": "event=0x00,umask=0x4"} | {
    f"topdown-{name}": f"event=0x00,umask={0x80 + index:#x}"
    for index, name in enumerate(["retiring", "bad-spec", "fe-bound", "be-bound"])
}
UNCORE = {
    "uncore_imc_0": uncore(20, {"cas_count_read": "event=0x04,umask=0x03"}),
    "uncore_imc_1": uncore(21, {"cas_count_read": "event=0x04,umask=0x03"}),
    "power": uncore(22, {"energy-pkg": "event=0x02", "energy-pkg.unit": "Joules", "energy-pkg.scale": "1e-6"}),
    "gauge": uncore(23, {"level": "event=1", "level.snapshot": "1", "shared": "event=2", "shared.per-pkg": "1"})
    | {"events/own": "event=3", "cpumask": "0-1"},
}
APPLE = pmu(8, {"cycles": "event=0x02", "instructions": "event=0x8c"}, {"event": "config:0-7"}, cpus="0-1")
BIG_LITTLE = {"armv8_cortex_a55": arm(8, "0"), "armv8_cortex_a76": arm(9, "1")}


@dataclass(frozen=True)
class Machine:
    pmus: dict
    quirks: str = ""
    files: dict = field(default_factory=dict)  # the text of others in /sys and /proc, which must exist here


MACHINES = {
    "intel": Machine({"cpu": x86(4, TOP_DOWN), **UNCORE}, "nmi"),
    "intel-hybrid": Machine(
        {"cpu_core": x86(4, TOP_DOWN, cpus="0"), "cpu_atom": x86(8, {"topdown-retiring": "event=0xc2"}, cpus="1")},
        "nmi few-cache-events",
    ),
    "intel-no-ecores": Machine({"cpu_core": x86(4, cpus="0-1"), "cpu_atom": x86(8, cpus="")}, "nmi"),
    "amd": Machine({"cpu": x86(4)}, "nmi ibs"),
    "apple": Machine({"apple_firestorm_pmu": APPLE}, "needs-exclude-guest"),
    "cortex-a9": Machine({"armv7_cortex_a9": arm(8, "0-1")}, "no-exclusion no-extended-types"),
    "cortex-a53-6.1": Machine({"armv8_cortex_a53": arm(8, "0-1")}, "no-extended-types"),
    "big-little-6.1": Machine(BIG_LITTLE, "no-extended-types"),
    "big-little-6.6": Machine(BIG_LITTLE),
    "big-little-no-interrupt": Machine(BIG_LITTLE, "no-interrupt"),
    "little-offline": Machine(
        {"armv8_cortex_a55": arm(8, "2-3"), "armv8_cortex_a76": arm(9, "0-1")}, files={ONLINE: "0-1"}
    ),
    "three-clusters": Machine({**BIG_LITTLE, "armv8_cortex_x1": arm(10, "2")}, files={ONLINE: "0-2"}),
}


@functools.cache
def programs():
    """The folder with the drivers and the hopper, which lasts as long as the tests."""
    folder = tempfile.TemporaryDirectory()
    sources = ROOT / "tests/programs"
    run("gcc", "-O1", "-shared", "-fPIC", "-o", f"{folder.name}/pmu.so", sources / "pretended_pmu.c", "-ldl")
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", "-o", f"{folder.name}/hopper", sources / "hopper.c")
    return folder


def hopper(first_ms, second_ms):
    return (f"{programs().name}/hopper", first_ms, second_ms)


class Pretended:
    """Runs afar as on a machine: one of MACHINES by its name, or any other."""

    def __init__(self, afar, machine):
        self.afar = afar
        self.machine = MACHINES[machine] if isinstance(machine, str) else machine
        self.folder = Path(tempfile.mkdtemp(dir=afar.folder))
        self.log = self.folder / "requests"
        self.mounts = [self.folder / "devices", DEVICES]
        for name, files in {"software": {"type": 1}, "tracepoint": {"type": 2}, **self.machine.pmus}.items():
            for file, text in files.items():
                self.write(f"devices/{name}/{file}", text)
        for path, text in self.machine.files.items():
            self.mounts += [self.write(f"files{path}", text), path]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return path

    def run(self, *command, env=None, **options):
        mount = 'while [ "$1" != -- ]; do mount --bind "$1" "$2"; shift 2; done; shift; exec "$@"'
        asan = SANITIZER_SETTINGS.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        env = {"HOME": str(self.afar.home), "PMU_QUIRKS": self.machine.quirks, "PMU_LOG": str(self.log), **(env or {})}
        preload = ("env", f"LD_PRELOAD={programs().name}/pmu.so", f"ASAN_OPTIONS={asan}")
        self.log.write_text("")
        alone = ("unshare", "--mount", "sh", "-ec", mount, "sh", *self.mounts, "--")
        return run(*alone, *preload, *command, cwd=self.afar.folder, env=env, **options)

    def __call__(self, *arguments, **options):
        return self.run(self.afar.path, *arguments, **options)

    def opened(self):
        """The hardware events that the last command opened on anything but itself, which is how it makes trials."""
        lines = self.log.read_text().splitlines()
        requests = [
            {name: int(value, 0) for name, value in (word.split("=") for word in line.split())} for line in lines
        ]
        return [request for request in requests if request["task"] and not request["errno"]]
