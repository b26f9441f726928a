"""Making live recordings in tests, and looking into them."""

import functools
import os
import re
import struct
import subprocess
import time
from contextlib import contextmanager

import pytest
from harness import BUILD, ROOT, SANITIZER_SETTINGS, run

CLOCK = ("-e", "cpu-clock:u")
FAULTS = ("-e", "minor-faults:u", "-c", "1")
NOBODY_ELSE = 54321  # a user id that has no processes but the test's

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@functools.cache
def refusal(*options):
    done = run(BUILD / "afar", "record", "-N", "-o", "/dev/null", *options, "true", status=None)
    return done.err if done.returncode or "paranoid" in done.err or "kptr_restrict" in done.err else None


def need_events(*options):
    """Skips unless this kernel lets this user record them. Any other failure is left to the test."""
    reason = refusal(*options)
    if reason and re.search("paranoid|kptr_restrict|CAP_PERFMON|CONFIG_PERF|tracefs|permission|no breakpoint", reason):
        pytest.skip(reason.strip())


def compile_load(path, *flags):
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", *flags, "-o", path, ROOT / "tests/programs/recorded.c")
    return path


def record(afar, *arguments, **options):
    return afar("record", "-o", "perf.data", *arguments, **options)


def script(afar, fields, *arguments):
    """The words of each line, without call chains."""
    return [line.split() for line in afar("script", "-i", "perf.data", "-G", "-F", fields, *arguments).out.splitlines()]


def symbols(afar, *arguments):
    return [" ".join(words[1:]) for words in script(afar, "ip,sym", *arguments)]


def parse_stacks(text):
    return [
        [line.split()[1] for line in block.splitlines() if line.strip()]
        for block in text.split("\n\n")
        if block.strip()
    ]


def stacks(afar, *arguments, name="perf.data"):
    return parse_stacks(afar("script", "-i", name, "--no-inline", "-F", "ip,sym", *arguments).out)


def stack_ends(path, leaf):
    """Why the stacks that start in that function end."""
    lines = run(BUILD / "tests/print_stack_ends", path).out.splitlines()
    return {line.split("\t")[0] for line in lines if f"\t {leaf}@" in line}


def attrs(afar):
    return afar("evlist", "-v", "-i", "perf.data").out.splitlines()


def stored_records(path):
    """The (type, bytes) of each record in a finished file of this machine."""
    data = path.read_bytes()
    at, size = struct.unpack_from("QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        yield kind, data[at : at + length]
        at += length


def written(afar):
    path = afar.folder / "perf.data"
    return path.read_bytes() if path.exists() else b""


def wait_until(condition, pause=0.02):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


@contextmanager
def started(*command, env=None, **options):
    """A process that reads and answers lines; `ask` sends one and gives the answer."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = {"PATH": "/usr/bin:/bin", **SANITIZER_SETTINGS, **(env or {})}
    with subprocess.Popen([str(word) for word in command], env=environment, text=True, **pipes, **options) as process:

        def ask(line):
            process.stdin.write(line + "\n")
            process.stdin.flush()
            return process.stdout.readline().strip()

        process.ask = ask
        try:
            yield process
        finally:
            process.kill()


def recorder(afar, *arguments):
    return started(afar.path, "record", "-o", "perf.data", *arguments, cwd=afar.folder, env={"HOME": str(afar.home)})


def one_request(process, line):
    """A command that gives the process a line, and ends with its answer."""
    return ["sh", "-c", f"echo {line} >/proc/{process.pid}/fd/0; read a </proc/{process.pid}/fd/1; echo $a"]
