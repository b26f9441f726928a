"""What a recording costs a small armhf board with a stripped libc and a read-only home."""

import shutil
import struct
import subprocess

import pytest
from board import SCRIPTS
from harness import run

TARGET = "armhf"
MODULES = ["brd"]
MUSL_LOADER = "/usr/lib/ld-musl-armhf.so.1"
SAMPLE, FINISHED_ROUND = 9, 68
JOB = """
[ -e /usr/local/bin/on_musl ] || exit 0
mkdir /small-board /small-board/home /small-board/empty
mount -t tmpfs -o ro none /small-board/home
# Debug files would finish the stacks here.
mount --bind /small-board/empty /usr/lib/debug
files() { find / -xdev ! -path '/out/*' -exec stat -c '%n %s %y' {} +; ls -A /small-board/home; }
files >before

HOME=/small-board/home
step perf-pipe perf record -N -F 99 -o - -- on_glibc 500
step pipe afar record -F 99 -o - -- on_glibc 500
for libc in glibc musl; do
  step $libc afar record --call-graph unwind -F 499 -o $libc.data -- on_$libc 200
done
HOME=/small-board/empty
step writable-home afar record --call-graph unwind -o writable.data -- on_glibc 20
files >after
ls >left

step all afar record --buildid-all -o all.data -- on_glibc 20
step cached ls $HOME/.debug/usr/local/bin
rm -r $HOME/.debug
afar config record.build-id=cache
step key afar record -o key.data -- on_glibc 20
step cached-by-key ls $HOME/.debug/usr/local/bin
HOME=/root

rmmod brd
step late-module afar record -a -g -F 499 -o - -- sh -c \
  'insmod $(find /lib/modules/ -name brd.ko); dd if=/dev/zero of=/dev/ram0 bs=4k count=4000 oflag=direct'
umount /usr/lib/debug /small-board/home
rm -r /small-board
"""


def prepare(board):
    if board.target != TARGET:
        return
    musl = subprocess.check_output([SCRIPTS / "guest-musl", TARGET], text=True).strip() + "/lib/arm-linux-musleabihf"
    (board.overlay / "usr/lib").mkdir(exist_ok=True)
    shutil.copy(f"{musl}/libc.so", board.overlay / MUSL_LOADER[1:])
    with_musl = ("-nodefaultlibs", f"-L{musl}", "-l:libc.so", "-lgcc", f"-Wl,--dynamic-linker={MUSL_LOADER}")
    (board.folder / "small-desk").mkdir()
    for name, flags in (("on_glibc", ["-pthread"]), ("on_musl", with_musl)):
        program = board.compile(name, "known_stacks.c", *flags)
        shutil.copy(program, board.folder / "small-desk")
        run(f"{board.cross}strip", program)


@pytest.fixture
def small(guest):
    if guest.target != TARGET:
        pytest.skip(f"the small board is {TARGET}")
    return guest


def at_desk(small, *arguments, **options):
    return small.afar(*arguments, "--symfs", small.sysroot, "--debug-dir", small.board.folder / "small-desk", **options)


def records(data, at, end):
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        yield kind, data[at : at + length]
        at += length


def sizes_in_pipe(data):
    """Of one sample, and of all that does not grow with the time that the program took."""
    found = list(records(data, 16, len(data)))
    fixed = sum(len(stored) for kind, stored in found if kind not in (SAMPLE, FINISHED_ROUND))
    return max(len(stored) for kind, stored in found if kind == SAMPLE), fixed


def test_a_pipe_is_as_small_as_perfs_but_for_its_names(small):
    small.step("perf-pipe")
    small.step("pipe")
    ours, theirs = ((small.folder / name).read_bytes() for name in ("pipe.out", "perf-pipe.out"))
    lines = at_desk(small, "script", "-i", "-", "-F", "ip,sym,dso", stdin=ours).out.splitlines()
    in_kernel = {line.split()[1] for line in lines if "[kernel.kallsyms]" in line}
    vdso = 4096 * any("[vdso]" in line for line in lines)
    assert len(lines) > 10 and "[unknown]" not in in_kernel
    (our_sample, our_fixed), (their_sample, their_fixed) = sizes_in_pipe(ours), sizes_in_pipe(theirs)
    assert our_sample <= their_sample and our_fixed < their_fixed + 200 * len(in_kernel) + vdso


def test_a_pipe_names_a_module_that_is_loaded_later(small):
    small.step("late-module")
    shown = small.afar("script", "-i", "-", "-F", "ip,sym,dso", stdin=(small.folder / "late-module.out").read_bytes())
    names = [line.split()[1] for line in shown.out.splitlines() if "[brd]" in line]
    # The kernel frees a module's start-up code, and its symbols with it.
    assert "brd_submit_bio" in names and names.count("[unknown]") < len(names) / 4
    assert all("brd" in name or name in ("init_module", "[unknown]") for name in names)


def sizes_of_samples_in_threads(path):
    data = path.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    for kind, stored in records(data, at, at + size):
        if kind == SAMPLE and stored[16:20] != stored[20:24]:  # the pid and the tid
            yield len(stored)


@pytest.mark.parametrize("libc", ["glibc", "musl"])
def test_a_threads_stack_is_small_and_whole(small, libc):
    small.step(libc)
    # One may fall in the thread's first instructions, which a stripped C library does not describe.
    sizes = sorted(sizes_of_samples_in_threads(small.folder / f"{libc}.data"))[:-1]
    assert len(sizes) > 10 and sum(sizes) / len(sizes) <= 300

    text = at_desk(small, "script", "-i", f"{libc}.data", "--no-inline", "-F", "ip,sym").out
    stacks = [[line.split()[1] for line in block.splitlines() if line.strip()] for block in text.split("\n\n")]
    [threaded] = {tuple(stack) for stack in stacks if stack[:1] == ["burn_threaded"]}
    assert threaded[1] == "thread_main" and len(threaded) == 4
    assert libc == "musl" or threaded[2] == "start_thread"
    assert {stack[-1] for stack in stacks if stack[:1] == ["burn_nested"]} == {"_start"}
    at_desk(small, "doctor", "-i", f"{libc}.data", "--min-complete", "60")


def test_nothing_but_the_output_is_written(small):
    for name in ("pipe", "glibc", "musl", "writable-home"):
        assert "cache" not in small.step(name).err
    assert "/usr/local/bin/afar" in small.text("before") and small.text("after") == small.text("before")
    left = {name for name in small.text("left").split() if not name.endswith((".out", ".err", ".status"))}
    assert left == {"before", "after", "left", "job.log", "glibc.data", "musl.data", "writable.data"}


def test_a_flag_or_a_key_still_fills_the_cache(small):
    assert small.step("cached").out == small.step("cached-by-key").out == "on_glibc\n"
