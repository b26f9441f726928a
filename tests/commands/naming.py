"""Building small binaries, and asking tests/tools/name_addresses.c what is in them."""

import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, run

UNKNOWN = "[unknown]"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def ask(offsets, env=None, **facts):
    """The finished tool, with `names`, the other columns in `rows`, and `warnings`."""
    done = run(
        BUILD / "tests/name_addresses",
        *(f"{name}={value}" for name, value in facts.items()),
        stdin="".join(f"{offset:x}\n" for offset in offsets).encode(),
        env=env,
    )
    done.rows = [line.split("\t") for line in done.out.splitlines()]
    done.names = [row[0] for row in done.rows]
    done.warnings = done.err.splitlines()
    return done


def assert_refused(answer, *words):
    """No name, and one warning that has the words and then a remedy."""
    assert set(answer.names) == {UNKNOWN}
    assert len(answer.warnings) == 1, answer.warnings
    for word in (*words, "; "):
        assert str(word) in answer.warnings[0]


def put(path, content):
    """Writes text, or copies a file, making the folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())
    return path


def build(output, source, *flags, compiler="gcc", language="c"):
    need(compiler)
    text = put(output.with_name(output.name + ".src"), source)
    run(compiler, "-O1", "-x", language, text, "-x", "none", *flags, "-o", output)
    return output


def library(output, source, *flags, **options):
    return build(output, source, "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", *flags, **options)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).out)[1]


def addresses(path):
    table = run("readelf", "-sW", path).out
    return {name: int(value, 16) for value, name in re.findall(r"(?m)^ *\d+: (\w+) .* \d+ (\S+)$", table)}


def offset_of(path, address):
    for fields in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", path).out):
        offset, start, size = (int(field, 16) for field in fields)
        if start <= address < start + size:
            return address - start + offset
    raise AssertionError(f"{path} does not load {address:#x}")


def offsets(path, *names):
    table = addresses(path)
    return [offset_of(path, table[name]) for name in names]


def tool_counts(tool, *arguments, **options):
    """The "NAME NUMBER" pairs of the tool's last line, and under "details" the first lines before it."""
    *details, last = run(BUILD / "tests" / tool, *arguments, **options).out.splitlines()
    words = last.split()
    return {"details": details[:12], **dict(zip(words[::2], map(int, words[1::2])))}


def record_with_perf(folder, *arguments):
    """Records user space alone, which needs the least privilege, and skips the test where even that is denied."""
    need("perf")
    record = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "999", "-o", folder / "perf.data"]
    done = run(*record, *arguments, cwd=folder, status=None)
    if done.returncode and run(*record, "true", cwd=folder, status=None).returncode:
        pytest.skip("perf cannot record here")
    assert done.returncode == 0, done.err
    return folder / "perf.data"
