"""docs/board-to-desk.md on armhf: a stripped program is recorded on the board and read on the desk."""

import json
import re
import shutil

import pytest
from board import PROGRAMS
from harness import Afar, run

TARGET = "armhf"
MODULES = ["brd"]
ON_BOARD = "/usr/local/bin/logger"
JOB = """
[ -e /usr/local/bin/logger ] || exit 0
step ready afar doctor --machine
step record afar record --call-graph unwind -F 999 -- /usr/local/bin/logger /dev/ram0
step small afar record --call-graph dwarf,512 -F 99 -o small.data -- /usr/local/bin/logger /dev/ram0
step pack afar archive --all -o board.tar
step compress afar archive --all -o board.tar.gz
step reread afar evlist -i board.tar
cp /proc/kallsyms kallsyms
"""
REPORT = ("report", "--stdio", "--no-children", "-s", "dso,sym,srcline", "-g", "folded,0,caller,count")
SOURCE = (PROGRAMS / "logger.c").read_text().splitlines()


def line_of(code):
    return f"logger.c:{next(number for number, line in enumerate(SOURCE, 1) if code in line)}"


def compile_into(board, tree, *flags):
    tree.mkdir(parents=True)
    flags = ["-O2", "-g", "-Wl,--build-id", f"-fdebug-prefix-map={PROGRAMS}=/gone", *flags]
    run(f"{board.cross}gcc", *flags, "-o", tree / "logger", PROGRAMS / "logger.c")
    shutil.copy(PROGRAMS / "logger.c", tree)
    return tree / "logger"


def prepare(board):
    if board.target == TARGET:
        program = compile_into(board, board.folder / "desk/build")
        compile_into(board, board.folder / "desk/rebuilt", "-DSEED=33")
        run(f"{board.cross}strip", "-o", board.overlay / ON_BOARD[1:], program)


@pytest.fixture
def desk(guest, tmp_path):
    """afar in a folder that has the recording alone, and a build tree with the SDK's libraries."""
    if guest.target != TARGET:
        pytest.skip(f"the walk-through is on {TARGET}")
    guest.step("record")
    shutil.copy(guest.folder / "perf.data", tmp_path)
    shutil.copytree(guest.board.folder / "desk", tmp_path, dirs_exist_ok=True)
    for library in guest.sysroot.glob("usr/lib/*-linux-*/*.so*"):
        shutil.copy(library, tmp_path / "build")
    shutil.copytree(guest.sysroot / "usr/lib/debug", tmp_path / "build/sdk")
    return Afar(tmp_path)


def stacks(afar, *arguments):
    """Of each sample, the function, file and line of each frame, innermost first."""
    text = afar("script", "-i", "perf.data", "--inline", "-F", "tid,ip,sym,dso,srcline", *arguments).out
    frame = re.compile(r"\t *[0-9a-f]+ (\S+) ?(?:\((.*)\))?\n  (\S*)")
    return [frame.findall(sample + "\n") for sample in text.split("\n\n") if sample]


def diagnose(afar, *arguments):
    found = json.loads(afar("doctor", "--json", *arguments).out)
    return found, {file["path"]: file for file in found["files"]}


def test_one_file_gives_true_stacks_with_lines_and_module_names(desk):
    in_checksum = in_module = 0
    for frames in stacks(desk, "--debug-dir", "build"):
        names = [name for name, _, _ in frames]
        own = [(name, line) for name, _, line in frames if line.startswith("logger.c")]
        if "checksum" in names:
            in_checksum += 1
            assert own[-2:] == [("log_block", line_of("char)checksum()")), ("main", line_of("!log_block(device)"))]
            assert names[-1] == "_start"
        if any(name.startswith("brd_") and "brd" in file for name, file, _ in frames):
            in_module += "store" in names
            assert names[-1] == "_start"
            assert "log_block" not in names or own[-3:-1] == [
                ("store", line_of("pwrite(")),
                ("log_block", line_of("return store")),
            ]
    assert in_checksum > 20
    assert in_module > 5
    report = desk(*REPORT, "-i", "perf.data", "--debug-dir", "build")
    assert re.search(rf"logger +\[\.\] (checksum|mix) +{line_of('sum * SEED')}\n", report.out)
    assert re.search(r"\[brd\] +\[k\] brd_", report.out)
    desk("doctor", "--debug-dir", "build", "--min-named", "95", "--min-complete", "85")


def test_an_archive_gives_that_report_with_everything_else_gone(desk, tmp_path):
    report = desk(*REPORT, "-i", "perf.data", "--debug-dir", "build").out
    annotate = ("annotate", "--stdio", "checksum")
    annotated = desk(*annotate, "-i", "perf.data", "--debug-dir", "build", "--source-dir", "build").out
    assert "sum * SEED" in annotated
    desk("archive", "--all", "--sources", "--debug-dir", "build", "--source-dir", "build", "-o", "run.tar.zst")
    for folder in ("build", "rebuilt"):
        shutil.rmtree(tmp_path / folder)
    (tmp_path / "perf.data").unlink()
    assert not any(desk.home.iterdir())
    assert desk(*REPORT, "-i", "run.tar.zst").out == report
    assert desk(*annotate, "-i", "run.tar.zst").out == annotated


def test_the_board_s_own_archive_needs_no_sdk(desk, guest, tmp_path):
    assert guest.step("ready").out.startswith("This machine can record.")
    assert "ends in .tar" in guest.step("compress", status=1).err
    guest.step("pack")
    assert guest.step("reread").out == desk("evlist", "-i", "perf.data").out
    for library in (tmp_path / "build").glob("*.so*"):
        library.unlink()
    shutil.rmtree(tmp_path / "build/sdk")
    desk(
        "doctor", "-i", guest.folder / "board.tar", "--debug-dir", "build", "--min-named", "90", "--min-complete", "85"
    )


def test_doctor_names_a_rebuilt_binary(desk, tmp_path):
    (tmp_path / "rebuilt/logger").replace(tmp_path / "build/logger")
    found, files = diagnose(desk, "--debug-dir", "build")
    assert files[ON_BOARD]["problem"] == "other-build"
    assert files[ON_BOARD]["cause"].startswith("build/logger has build id")
    assert found["files"][0]["path"] == ON_BOARD


def test_doctor_names_a_missing_debug_file(desk, guest):
    _, files = diagnose(desk, "-i", guest.folder / "board.tar")
    assert (files[ON_BOARD]["problem"], files[ON_BOARD]["lines"]) == ("debug-file-missing", None)


def test_doctor_names_another_kernel_s_kallsyms(desk, guest, tmp_path):
    # As in another configuration: it starts at the same address, and its functions lie further on.
    lines = [(int(line[:8], 16), line[8:]) for line in guest.text("kallsyms").splitlines()]
    start = next(address for address, rest in lines if rest.endswith(" _stext"))
    other = [f"{address + 0x2340 * (address > start + 0x8000):08x}{rest}\n" for address, rest in lines]
    (tmp_path / "other").write_text("".join(other))
    kernel = diagnose(desk, "--debug-dir", "build", "--kallsyms", "other")[1]["[kernel.kallsyms]"]
    assert (kernel["problem"], kernel["unnamed_samples"]) == ("wrong-kallsyms", kernel["samples"])
    assert "is of another kernel" in kernel["cause"]
    assert diagnose(desk, "--kallsyms", guest.folder / "kallsyms")[1]["[kernel.kallsyms]"]["symbols"] == "kallsyms"


def test_doctor_names_a_stack_copy_that_is_too_small(desk, guest):
    guest.step("small")
    found, _ = diagnose(desk, "-i", guest.folder / "small.data", "--debug-dir", "build")
    worst = max(found["incomplete"], key=lambda cut: cut["stacks"])
    assert (worst["reason"], worst["file"]) == ("copy-too-small", ON_BOARD)
    assert worst["stacks"] > found["stacks"] / 2
    assert "--call-graph dwarf,8192 in place of 512" in worst["remedy"]
