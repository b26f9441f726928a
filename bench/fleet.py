"""The agent's CPU time and memory, and a made-up fleet of a thousand hosts on two shards of ClickHouse."""

from __future__ import annotations

import http.client
import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from timing import ROOT, bare_environment, measure_own, print_heading, print_row

HOSTS, ROWS_PER_MINUTE = 1000, 334
BATCHES, QUARTERS = 1000, 4
PORTS = int(os.environ.get("CLICKHOUSE_PORTS", "28120"))
SHARDS = (1, 2)
# A core's worth of processes that each live for so many seconds, after one of `timeout` that starts it.
CHURN = "while :; do timeout {} ./service; done"


def address(shard: int, database: str) -> str:
    return f"http://127.0.0.1:{PORTS + shard}/{database}"


def ask(shard: int, statement: str) -> int:
    with closing(http.client.HTTPConnection("127.0.0.1", PORTS + shard)) as connection:
        connection.request("POST", "/", statement)
        return int(connection.getresponse().read())


@contextmanager
def running(folder: Path, *command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, cwd=folder, env=bare_environment(folder), start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def agent(board: Path, folder: Path, load: str, *options: str) -> Iterator[subprocess.Popen[bytes]]:
    with running(folder, "sh", "-c", f"sleep 0.5; {load}") as work:
        words = (address(1, "agents"), "-p", str(work.pid), "--spool", f"spool-{work.pid}", *options)
        with running(folder, str(board), "agent", *words) as process:
            yield process


def cpu_seconds(pid: int) -> float:
    """Of all its threads, by the clock that clock_getcpuclockid() gives."""
    return time.clock_gettime(~pid << 3 | 2)


def mebibytes(pid: int, field: str) -> float:
    found = re.search(field + r":\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def agent_cpu(board: Path, folder: Path) -> None:
    loads = {"One busy process": "exec ./service", "The same, started anew each second": CHURN.format(1)}
    with ExitStack() as stack:
        agents = [stack.enter_context(agent(board, folder, load)) for load in loads.values()]
        time.sleep(3)
        before = [cpu_seconds(each.pid) for each in agents]
        time.sleep(60)
        print_heading("Load of the agent, at its defaults", "Start", "CPU time in a minute", "Of one core", "Peak")
        for title, each, start in zip(loads, agents, before):
            spent = cpu_seconds(each.pid) - start
            peak = f"{mebibytes(each.pid, 'VmHWM'):.1f} MiB"
            print_row(title, f"{start * 1000:.0f} ms", f"{spent * 1000:.0f} ms", f"{spent / 60:.3%}", peak)


def agent_memory(board: Path, folder: Path) -> None:
    seen = []
    with agent(board, folder, CHURN.format(0.01), "-F", "99", "--every", "50ms", f"--batches={BATCHES}") as process:
        while process.poll() is None:
            seen.append(mebibytes(process.pid, "VmRSS"))
            time.sleep(0.1)
    if process.returncode:
        raise SystemExit("bench: the agent failed")
    print_heading("Memory of the agent", *(f"To batch {BATCHES * (n + 1) // QUARTERS}" for n in range(QUARTERS)))
    peaks = [max(seen[n * len(seen) // QUARTERS : (n + 1) * len(seen) // QUARTERS]) for n in range(QUARTERS)]
    print_row("Two new processes every 10 ms", *(f"{peak:.1f} MiB" for peak in peaks))


def make_batches(afar: str, folder: Path) -> None:
    """Each service has the code of afar, so that naming its frames is real work."""
    flags = [*(ROOT / "cmake/flags.txt").read_text().split(), "-O2", f"-I{ROOT}/src", "-o", str(folder / "make")]
    sources = [ROOT / "bench/loads/fleet_batches.c", Path(afar).with_name("libafar_core.a")]
    subprocess.run(["gcc", *flags, *sources, "-lm"], check=True)
    (folder / "builds").mkdir()
    shutil.copy(afar, folder / "builds")
    facts = subprocess.check_output(["readelf", "-nlW", afar], text=True)
    [build_id], [(offset, start)] = re.findall(r"Build ID: (\w+)", facts), re.findall(r"LOAD +(\w+) (\w+) .*R E", facts)
    functions = re.findall(r"^(\w+) \w+ [tT] ", subprocess.check_output(["nm", "-S", afar], text=True), re.MULTILINE)
    offsets = "\n".join(f"{int(each, 16) - int(start, 16) + int(offset, 16):x}" for each in functions)
    command = [str(folder / "make"), str(folder / "batches"), build_id, str(HOSTS), str(ROWS_PER_MINUTE)]
    subprocess.run(command, input=offsets, text=True, check=True)


def server_seconds(folder: Path) -> float:
    return sum(cpu_seconds(int((folder / f"cluster/shard{shard}/pid").read_text())) for shard in SHARDS)


def spent_by(folder: Path, command: list[str]) -> list[str]:
    """The CPU time of a command, and that of the servers until they have merged what it brought."""
    own, servers = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), server_seconds(folder)
    subprocess.run(command, cwd=folder, env=bare_environment(folder), check=True, stdout=subprocess.DEVNULL)
    own = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - own
    while any(ask(shard, "SELECT count() FROM system.merges") for shard in SHARDS):
        time.sleep(0.5)
    return [f"{own:.2f} s", f"{server_seconds(folder) - servers:.2f} s"]


def store(afar: str, folder: Path) -> None:
    make_batches(afar, folder)
    server = address(1, "hosts")
    pushing = spent_by(folder, [afar, "fleet", "push", "-q", server, "batches"])

    def total(column: str, tables: str) -> int:
        parts = f"system.parts WHERE active AND database = 'hosts' AND table LIKE '{tables}%'"
        return sum(ask(shard, f"SELECT sum({column}) FROM {parts}") for shard in SHARDS)

    rows = total("rows", "samples")
    sizes = [f"{total('bytes_on_disk', tables) / rows:.1f}" for tables in ("samples", "")]
    print_heading("Hosts", "Rows", "Bytes a row", "With stacks and labels", "CPU time of the push", "Of the servers")
    print_row(f"{HOSTS:,}", f"{rows:,}", *sizes, *pushing)
    print_heading("Flame graph (`export -o FILE.svg`)", "Time and memory", "CPU time of afar", "Of the servers")
    choices: dict[str, list[str]] = {"One service of 20": ["--where", "program=service-7"], "The whole fleet": []}
    for title, choice in choices.items():
        command = [afar, "export", "-q", "-i", server, "--since", "2h", *choice, "--debug-dir", "builds", "-o", "f.svg"]
        cpu = spent_by(folder, command)
        print_row(title, measure_own(command, folder), *cpu)


@contextmanager
def cluster(afar: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), ROOT / "scripts/clickhouse"
        try:
            subprocess.run([script, "start", folder / "cluster"], check=True)
            for database in ("agents", "hosts"):
                shards = [address(shard, database) for shard in SHARDS]
                subprocess.run([afar, "fleet", "init", *shards, "--cluster", "fleet"], check=True)
            yield folder
        finally:
            subprocess.run([script, "kill", folder / "cluster"], check=True)


def table(afar: str) -> None:
    board = Path(afar).parent / "static/afar"
    with cluster(afar) as folder:
        source = ROOT / "examples/fleet-service.c"
        subprocess.run(["gcc", "-O2", "-Wl,--build-id", "-DFIRMWARE=23", "-o", folder / "service", source], check=True)
        agent_cpu(board, folder)
        agent_memory(board, folder)
        store(afar, folder)
