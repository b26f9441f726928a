"""What the recorder copies to the build-id cache, when it does, and at what cost."""

import math
import os
import shutil

import pytest
from harness import ROOT, run
from naming import build, build_id, need
from recording import CLOCK, FAULTS, needs_root, record, recorder, script, stacks, symbols, wait_until

SPIN = "const char ballast[SIZE] = {1}; volatile long sum; void NAME(void) { for (long i = 0; i < 3e6; i++) sum++; }"
MAIN = "int main(void) { NAME(); }"


def spinner(path, name="spin", size=1):
    return build(path, SPIN + MAIN, "-fno-inline", "-Wl,--build-id", f"-DNAME={name}", f"-DSIZE={size}")


def cached(afar, program, cache=None):
    digits = build_id(program)
    return (cache or afar.home / ".debug") / ".build-id" / digits[:2] / digits[2:] / "elf"


def can_clone(folder):
    (folder / "original").write_bytes(bytes(4096))
    return run("cp", "--reflink=always", "original", "clone", cwd=folder, status=None).returncode == 0


@pytest.mark.parametrize(
    ("age", "mode", "is_linked"), [(0, 0o755, False), (10**6, 0o755, True), (10**6, 0o4755, False)]
)
def test_only_an_installed_program_is_linked(afar, load, age, mode, is_linked):
    program = spinner(afar.folder / "app", size=2 << 20)
    os.utime(program, (program.stat().st_mtime - age,) * 2)
    program.chmod(mode)
    record(afar, *CLOCK, program)
    assert cached(afar, program).samefile(program) == (is_linked and not can_clone(afar.folder))
    assert program.stat().st_mode & 0o7777 == mode
    program.unlink()
    assert "spin" in symbols(afar)


def test_a_program_is_copied_before_it_is_overwritten(afar, load):
    old, new = spinner(afar.folder / "old", "old_way"), spinner(afar.folder / "new", "new_way", size=99)
    with recorder(afar, *CLOCK, "sh", "-c", "cp old app; ./app; read a; cp new app; ./app") as running:
        wait_until(cached(afar, old).exists)
        assert "overwritten" not in running.communicate("\n")[1]
    assert {"old_way", "new_way"} <= set(symbols(afar))
    assert cached(afar, new).read_bytes() == new.read_bytes()


@needs_root
def test_a_reserve_stays_free_and_what_is_left_out_is_named(afar, load):
    small, large = spinner(afar.folder / "small"), spinner(afar.folder / "large", size=19 << 19)
    steps = f"""
        mount -t tmpfs -o size=10m none home; echo mine >home/notes
        {afar.path} record -o perf.data -e cpu-clock:u sh -c './large; ./small'
        cat home/notes {cached(afar, small).parent}/elf >kept; find home -size +5M
        {afar.path} buildid-cache --add large || :"""
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    done = run("unshare", "--mount", "sh", "-ec", steps, cwd=afar.folder, env={"HOME": str(afar.home)})
    assert f"{large}: left out of the build-id cache" in done.err
    assert "would leave less than 1024 KiB free" in done.err
    assert (afar.folder / "kept").read_bytes() == b"mine\n" + small.read_bytes()
    assert done.out == ""


@needs_root
def test_a_clone_takes_no_room_and_outlasts_overwriting(afar, load):
    need("/usr/sbin/mkfs.xfs")
    program = spinner(afar.folder / "app", size=32 << 20)
    run("truncate", "--size=300M", "disk", cwd=afar.folder)
    run("/usr/sbin/mkfs.xfs", "-q", "-m", "reflink=1", "disk", cwd=afar.folder)
    if run("unshare", "--mount", "mount", "-o", "loop", "disk", "home", cwd=afar.folder, status=None).returncode:
        pytest.skip("cannot mount XFS here")
    steps = f"""
        mount -o loop disk home; cp app home; sync -f home; stat -f -c %f*%S home
        {afar.path} record -o perf.data -e cpu-clock:u home/app
        sync -f home; stat -f -c %f*%S home
        cp /bin/true home/app; cmp app {cached(afar, program)}"""
    done = run("unshare", "--mount", "sh", "-ec", steps, cwd=afar.folder, env={"HOME": str(afar.home)})
    before, after = (math.prod(map(int, line.split("*"))) for line in done.out.split())
    assert before - after < 8 << 20


def test_few_descriptors_cost_no_program(afar, load):
    image = spinner(afar.folder / "app").read_bytes()
    own = bytes.fromhex(build_id(afar.folder / "app"))
    programs = [afar.folder / f"app{number}" for number in range(80)]
    for number, program in enumerate(programs):
        program.write_bytes(image.replace(own, bytes([number]) + own[1:]))
        program.chmod(0o755)
    command = [afar.path, "record", "-o", "perf.data", *FAULTS, "sh", "-c", "; ".join(map(str, programs))]
    limit = 48 + 4 * os.cpu_count()
    run("prlimit", f"--nofile={limit}:{limit}", *command, cwd=afar.folder, env={"HOME": str(afar.home)})
    sampled = {words[-1].strip("()") for words in script(afar, "ip,dso")}
    assert {str(program) for program in programs} <= sampled
    assert [program for program in programs if not cached(afar, program).exists()] == []


def test_nothing_is_unwound_with_an_overwritten_file(afar, load):
    source = ROOT / "tests/programs/recorded.c"
    other = afar.folder / "other"
    run("gcc", "-O0", "-pthread", "-Wl,--build-id", "-o", other, source)
    shutil.copy(load, afar.folder / "app")
    # The second run has addresses whose rules the recorder first asks for when the file is another.
    steps = "./app touch 10; read a; kill -STOP $PPID; ./app spin 30; cp other app; kill -CONT $PPID"
    with recorder(afar, *CLOCK, *FAULTS, "-N", "--call-graph", "unwind", "sh", "-c", steps) as running:
        wait_until(lambda: "touch_pages" in afar("script", "-i", "perf.data", "-F", "ip,sym", status=None).out)
        assert "app: was overwritten" in running.communicate("\n")[1]
    found = [stack for stack in stacks(afar, "--debug-dir", load.parent) if stack[0] == "spin"]
    assert found and all(stack[-1] == "_start" for stack in found)
