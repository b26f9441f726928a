"""A recording or a binary that changes while a command reads it."""

import os
import platform
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from embedding import build_setting
from harness import SANITIZER_SETTINGS
from naming import build
from perfdata import PerfData
from recording import wait_until
from shipping import ON_BOARD

SAMPLES = 40000
LONGEST_PAUSE_BETWEEN_CHECKS = 0.1
CHANGES = {
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "outgrown": lambda path: path.write_bytes(random.Random(1).randbytes(2 * path.stat().st_size)),
}


def is_asleep(pid):
    return all(
        stat.read_text().rpartition(")")[2].split()[0] == "S" for stat in Path(f"/proc/{pid}").glob("task/*/stat")
    )


def script_around(afar, change):
    """Makes the change while the command waits to write. Gives its status, distinct lines and errors."""
    command = [afar.path, "script", "-j", "2", "-i", "perf.data", "-F", "pid,ip,sym,dso", "-G", "--symfs", "root"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=afar.folder, env=SANITIZER_SETTINGS, text=True, **pipes) as reader:
        lines = [reader.stdout.readline()]
        wait_until(lambda: is_asleep(reader.pid))
        time.sleep(LONGEST_PAUSE_BETWEEN_CHECKS)
        change()
        lines += reader.stdout.readlines()
        return reader.wait(), set(lines), reader.stderr.read()


@pytest.fixture
def files(afar, product):
    product.install(afar.folder / "root", product.full)
    product.recording(samples=SAMPLES).write(afar.folder / "perf.data")
    return {"recording": "perf.data", "binary": f"root{ON_BOARD}"}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("which", ["recording", "binary"])
def test_a_changed_file_is_named_and_nothing_false_is_printed(afar, files, which, change):
    status, lines, errors = script_around(afar, lambda: CHANGES[change](afar.folder / files[which]))
    assert status == 1
    assert [line.split()[2] for line in lines] == ["work"]
    assert len(errors.splitlines()) == 1
    assert f"{files[which]}: was cut or overwritten" in errors


def test_files_that_are_replaced_by_renaming_are_read_to_the_end(afar, files):
    def replace():
        for name in files.values():
            os.rename(shutil.copy(afar.path, afar.folder / "new"), afar.folder / name)

    status, lines, errors = script_around(afar, replace)
    assert (status, len(lines), errors) == (0, 1, "")


def test_a_recording_that_is_still_being_written_may_grow(afar, product, files):
    (afar.folder / "perf.data").write_bytes(product.recording(samples=SAMPLES).as_pipe())

    def append():
        with open(afar.folder / "perf.data", "ab") as file:
            file.write(bytes(100))

    status, lines, errors = script_around(afar, append)
    assert (status, len(lines), errors) == (0, 1, "")


REWRITE_AFTER_HEADER = """
    #include <fcntl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    #include <string.h>
    static char other[1 << 16];
    ssize_t pread64(int fd, void *to, size_t size, off_t offset) {
        ssize_t got = syscall(SYS_pread64, fd, to, size, offset);
        if (got > 16 && !offset && !memcmp(to, "PERFILE2", 8))
            write(open("perf.data", O_WRONLY), other, read(open("other.data", O_RDONLY), other, sizeof(other)));
        return got;
    }
"""


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="the sanitizer's library must come first")
def test_a_recording_that_is_overwritten_just_after_its_header_was_read(afar, product):
    product.recording(samples=3).write(afar.folder / "perf.data")
    product.add_to(PerfData(arch=platform.machine()), base=0x700000, samples=3).write(afar.folder / "other.data")
    os.utime(afar.folder / "perf.data", (0, 0))
    writer = build(afar.folder / "writer.so", REWRITE_AFTER_HEADER, "-shared", "-fPIC", "-w")
    assert "was cut or overwritten" in afar("script", "-i", "perf.data", env={"LD_PRELOAD": str(writer)}, status=1).err
