"""What recording takes from a small board: memory, bytes and room in its home. Boots the armhf guest."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import struct
import subprocess
import sys
from pathlib import Path

from recordings import FOLDER, run_in_folder
from timing import ROOT

TARGET = "armhf"
CROSS = "arm-linux-gnueabihf"
MUSL_LOADER = "/usr/lib/ld-musl-armhf.so.1"
OVERLAY = FOLDER / "board/overlay"
OUT = FOLDER / "board/out"
SAMPLE = 9

Row = tuple[str, str, str, str]


def compile_stripped(name: str, source: str, *flags: str) -> None:
    program = OVERLAY / "usr/local/bin" / name
    subprocess.run([f"{CROSS}-gcc", "-O2", "-s", "-o", program, ROOT / "tests/programs" / source, *flags], check=True)


def make_overlay(build: Path) -> None:
    (OVERLAY / "usr/local/bin").mkdir(parents=True)
    (OVERLAY / "usr/lib").mkdir()
    shutil.copy(ROOT / "bench/loads/board_job.sh", OVERLAY / "job.sh")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    make = ["make", "-C", str(ROOT), "target", f"BUILD={os.path.relpath(build, ROOT)}", f"CROSS={CROSS}-"]
    subprocess.run(make, env=environment, stdout=sys.stderr, check=True)
    shutil.copy(build / CROSS / "afar", OVERLAY / "usr/local/bin")

    musl = subprocess.check_output([ROOT / "scripts/guest-musl", TARGET], text=True).strip()
    musl += "/lib/arm-linux-musleabihf"
    shutil.copy(f"{musl}/libc.so", OVERLAY / MUSL_LOADER[1:])
    with_musl = ("-nodefaultlibs", f"-L{musl}", "-l:libc.so", "-lgcc", f"-Wl,--dynamic-linker={MUSL_LOADER}")
    compile_stripped("busy_stacks", "busy_stacks.c", "-pthread", "-funwind-tables")
    compile_stripped("on_glibc", "known_stacks.c", "-pthread")
    compile_stripped("on_musl", "known_stacks.c", *with_musl)


def number_in(name: str) -> int:
    return int((OUT / name).read_text().split()[0])


def memory_needed(afar: str, tool: str) -> str:
    if number_in(f"{tool}-small.status"):
        return "killed for memory" if "oom_kill 0" not in (OUT / f"{tool}-small.events").read_text() else "fails"
    found = json.loads(run_in_folder(afar, "doctor", "--json", "-i", str(OUT / f"{tool}-small.data")))
    return f"finishes in {number_in(f'{tool}-small.peak') / 2**20:.1f} MiB, with {found['samples']:,} samples"


def pipe_size(tool: str) -> str:
    return f"{(OUT / f'{tool}-pipe.data').stat().st_size / 1000:,.1f} KB"


def bytes_per_thread_sample(name: str) -> int:
    data = (OUT / f"{name}.data").read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end, sizes = at + size, []
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        if kind == SAMPLE and len(set(struct.unpack_from("<II", data, at + 16))) == 2:  # pid and tid
            sizes.append(length)
        at += length
    return round(statistics.fmean(sizes))


def sample_sizes(tool: str) -> str:
    return ", ".join(f"{bytes_per_thread_sample(f'{tool}-{libc}'):,} B" for libc in ("glibc", "musl"))


def cache_size(tool: str) -> str:
    size = number_in(f"{tool}-home.bytes")
    return f"{size / 1e6:.1f} MB" if size else "nothing"


def rows(afar: str) -> list[Row]:
    shutil.rmtree(FOLDER / "board", ignore_errors=True)
    make_overlay(Path(afar).parent)
    subprocess.run([ROOT / "scripts/guest", TARGET, OVERLAY, OUT], check=True)
    return [
        (
            "Three busy threads, stacks at 4 kHz",
            memory_needed(afar, "perf"),
            memory_needed(afar, "afar"),
            "finishes in a cgroup of 12 MiB",
        ),
        (
            "A pipe of 3 s, flat, 99 Hz",
            pipe_size("perf"),
            pipe_size("afar"),
            "perf's bytes and the symbols that were hit",
        ),
        (
            "A sample of a pthread, `unwind`, stripped armhf glibc and musl",
            f"{sample_sizes('perf')} with `dwarf`",
            sample_sizes("afar"),
            "at most 300 B",
        ),
        ("Written to the board's `~/.debug`", cache_size("perf"), cache_size("afar"), "nothing"),
    ]
