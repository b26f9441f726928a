"""The flight recorder's memory in a fork storm. FLIGHT_SECONDS sets how long that lasts."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from timing import NEW_PERF, ROOT, bare_environment, print_heading, print_row

SECONDS = int(os.environ.get("FLIGHT_SECONDS", "48"))
QUARTERS = 4
SAMPLING = ("-q", "-N", "-e", "cpu-clock", "-F", "1000", "-g")


class Run:
    """One recorder of a storm of its own. Memory is the highest that each quarter of the time saw."""

    def __init__(self, folder: Path, *command: str) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        storm = [str(folder / "glitch"), "storm", str(2 * SECONDS), str(2**31 - 1)]
        self.process = subprocess.Popen(
            [*command, "-o", "perf.data", "--", *storm], cwd=self.folder, env=bare_environment(self.folder)
        )
        self.kibibytes = [0] * QUARTERS

    def look(self, quarter: int) -> None:
        resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        if not resident:
            raise SystemExit(f"bench: ended early: {self.process.args!r}")
        self.kibibytes[quarter] = max(self.kibibytes[quarter], int(resident[1]))

    def finish(self, afar: str) -> tuple[str, str]:
        """What it wrote before it was stopped, and the share of the dump's samples that have names."""
        written = sum(path.stat().st_size for path in self.folder.iterdir())
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        [dump] = self.folder.glob("perf.data*")
        found = subprocess.check_output([afar, "doctor", "--json", "-i", dump], env=bare_environment(self.folder))
        return f"{written / 2**20:.1f} MiB", f"{json.loads(found)['named_percent']:.1f}%"


def in_fork_storm(afar: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = ROOT / "tests/programs/glitch.c"
        subprocess.run(["gcc", "-O2", "-pthread", "-o", folder / "glitch", source], check=True)
        runs = {
            "Newest perf, `--overwrite`": Run(folder, NEW_PERF, "record", *SAMPLING, "--overwrite"),
            "afar, `--last 5s`": Run(folder, afar, "record", *SAMPLING, "--last", "5s"),
        }
        try:
            start = time.monotonic()
            while (passed := time.monotonic() - start) < SECONDS:
                for run in runs.values():
                    run.look(int(passed * QUARTERS / SECONDS))
                time.sleep(0.2)
        finally:
            results = [run.finish(afar) for run in runs.values()]
    ends = [f"To {SECONDS * (quarter + 1) // QUARTERS} s" for quarter in range(QUARTERS)]
    print_heading("Recorder", *ends, "Last to second quarter", "Written meanwhile", "Samples named")
    for (title, run), result in zip(runs.items(), results, strict=True):
        sizes = [f"{size / 1024:.1f} MiB" for size in run.kibibytes]
        print_row(title, *sizes, f"{run.kibibytes[-1] / run.kibibytes[1]:.2f}", *result)
