"""Exports, the Python package, the verdicts of diff, and probes."""

from __future__ import annotations

import subprocess
from pathlib import Path

from recordings import FOLDER, build_loads, recording, run_in_folder
from timing import NEW_PERF, ROOT, measure, measure_own, print_heading, print_row

FORMATS = ["html", "svg", "folded", "pprof", "firefox", "speedscope", "jsonl"]
PROBES = ["icmp_rcv skb->len", "net/ipv4/icmp.c:1248", "skb_rtable"]
EQUAL_TRIES = 100
SLOWER_TRIES = 10


def exports(afar: str) -> None:
    data = recording("cxx-dwarf")
    report = measure_own([afar, "report", "--stdio", "-i", data])
    print_heading("Format", "Cost", "Time over that of `report`")
    print_row("`report`", report, "1.0")
    for name in FORMATS:
        cost = measure_own([afar, "export", "--format", name, "-o", "exported", "-i", data])
        print_row(name, cost, f"{cost.seconds / report.seconds:.1f}")


def python(afar: str) -> None:
    data = recording("cxx-fp")
    handler = FOLDER / "empty.py"
    handler.write_text("def process_event(sample):\n    pass\n")
    places = [f"PYTHONPATH={ROOT}/python", f"LD_LIBRARY_PATH={Path(afar).parent}"]
    perf = measure_own(["perf", "script", "-s", str(handler), "-i", data])
    own = measure_own(
        ["env", *places, "/usr/bin/python3", "-Bc", "import afar, sys; afar.open(sys.argv[1]).columns()", data]
    )
    print_heading("Installed perf: `script -s`, empty handler", "`afar.open(FILE).columns()`", "Times as fast")
    print_row(perf, own, f"{perf.seconds / own.seconds:.1f}")


def verdicts(afar: str) -> None:
    build_loads()

    def record(name: str, slowdown: int) -> None:
        run_in_folder(afar, "record", "-q", "-N", "-F", "10000", "-o", name, "./slowdown", str(slowdown))

    def against_previous(name: str) -> str:
        return run_in_folder(afar, "diff", "-q", "-t,", "equal.data.old", name)

    false_alarms = found = 0
    record("equal.data", 0)
    for number in range(EQUAL_TRIES):
        (FOLDER / "equal.data").replace(FOLDER / "equal.data.old")
        record("equal.data", 0)
        table = against_previous("equal.data")
        false_alarms += ",MORE," in table or ",LESS," in table
        if number < SLOWER_TRIES:
            record("slow.data", 20)
            found += ",MORE,slowdown,[.] parse" in against_previous("slow.data")
    print_heading("Equal runs with a significant row", "A function 20% slower is flagged")
    print_row(f"{false_alarms} of {EQUAL_TRIES}", f"{found} of {SLOWER_TRIES}")


def probes(afar: str) -> None:
    root = Path(subprocess.check_output([ROOT / "scripts/kernel-debug", "amd64"], text=True).strip())
    vmlinux = str(next(root.glob("usr/lib/debug/boot/vmlinux-*")))
    print_heading("`probe -k VMLINUX -D`", "Installed perf", "Newest perf", "afar", "Times as fast")
    for probe in PROBES:
        words = ["probe", "-k", vmlinux, "-D", probe]
        peers, own = [measure([perf, *words]) for perf in ("perf", NEW_PERF)], measure_own([afar, *words])
        fastest = min(peer.seconds for peer in peers if peer)
        print_row(f"`{probe}`", *peers, own, f"{fastest / own.seconds:.1f}")
