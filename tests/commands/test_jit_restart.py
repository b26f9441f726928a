"""A JIT that restarts by exec keeps its pid, and so the name of its perf-PID.map."""

import platform
from pathlib import Path

import pytest
from naming import build, record_with_perf
from recording import CLOCK, recorder, script, wait_until, written

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86's")

# Each stage is "NAME HOW". It runs its code, waits for a line, and then becomes the next.
SOURCE = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(int count, char **words)
{
    char path[64], *code = mmap((void *)0x50000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    if (!strcmp(words[2], "unlink"))
        unlink(path);
    if (strcmp(words[2], "none")) {
        FILE *map = fopen(path, !strcmp(words[2], "append") ? "a" : "w");
        fprintf(map, "50000000 6 %s_code\n", words[1]);
        fclose(map);
    }
    prctl(PR_SET_NAME, words[1]);
    ((void (*)(long))code)(100000000);
    puts(path);
    fflush(stdout);
    read(0, path, 1);
    words[2] = words[0];
    return count > 3 ? execv(words[0], words + 2) : 0;
}
"""


@pytest.fixture
def jit(afar, load):
    return build(afar.folder / "jit", SOURCE, "-w")


def generated(afar):
    """The names that each stage's generated code got."""
    return {(words[0], words[2]) for words in script(afar, "comm,ip,sym") if words[1].startswith("5000000")}


@pytest.mark.parametrize("how", ["write", "unlink", "append", "none"])
def test_each_program_gets_the_names_of_its_own_map(afar, jit, how):
    with recorder(afar, *CLOCK, jit, "first", "write", "second", how, "third", "write") as running:
        path = Path(running.stdout.readline().strip())
        for stage in ("first", "second"):
            wait_until(lambda stage=stage: stage in {name for name, _ in generated(afar)})
            running.ask("")
        running.communicate("\n")
    path.unlink()
    found = generated(afar)
    assert {("first", "first_code"), ("third", "third_code")} < found and len(found) == 3
    assert ("second", "[unknown]" if how == "none" else "second_code") in found


@pytest.mark.parametrize("how", ["write", "unlink", "append", "none"])
def test_so_it_does_if_the_recorder_is_killed(afar, jit, how):
    with recorder(afar, *CLOCK, jit, "first", "write", "second", how, "third", "write") as running:
        path = Path(running.stdout.readline().strip())
        for stage in ("first", "second"):
            wait_until(lambda stage=stage: stage in {name for name, _ in generated(afar)})
            running.ask("")
        wait_until(lambda: b"third_code" in written(afar) and ("third", "third_code") in generated(afar))
        running.kill()
    path.unlink()
    second = "[unknown]" if how == "none" else "second_code"
    assert generated(afar) == {("first", "first_code"), ("second", second), ("third", "third_code")}


def test_in_perfs_recording_the_map_names_only_the_last(afar, jit):
    record_with_perf(afar.folder, jit, "first", "write", "second", "write")
    try:
        assert generated(afar) == {("first", "[unknown]"), ("second", "second_code")}
        assert "is of a later program with that pid" in afar("script", "-i", "perf.data").err
    finally:
        Path(f"/tmp/perf-{script(afar, 'pid')[0][0]}.map").unlink()
