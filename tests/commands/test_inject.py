"""inject, with afar and perf as the readers of its output."""

import json
import platform

import pytest
from harness import ROOT, run
from naming import need
from perfdata import CALLCHAIN, READ, READ_GROUP, READ_ID, USER, USUAL, Event, PerfData
from shipping import BASE, NAMED, ON_BOARD, PID, names

EXAMPLE = ROOT / "examples/mandelbrot-armhf.data"
PATHS = ("--symfs", ROOT / "examples/sysroot", "--kallsyms", ROOT / "examples/kallsyms")


def stacks(text):
    return [[line.split()[1] for line in sample.splitlines() if "\t" in line] for sample in text.strip().split("\n\n")]


def test_converted_arm_stacks_are_the_same_in_afar_and_true_in_perf(afar, tmp_path):
    assert afar("inject", "--convert-callchain", "-i", EXAMPLE, *PATHS, "-o", "chains.data").err == ""
    detailed = ("script", "--inline", "-F", "+srcline", "--show-mmap-events", *PATHS)
    assert afar(*detailed, "-i", "chains.data").out == afar(*detailed, "-i", EXAMPLE).out
    assert (tmp_path / "chains.data").stat().st_size < EXAMPLE.stat().st_size / 2

    need("perf")
    plain = ("script", "-F", "tid,ip,sym", "--no-inline", *PATHS)
    in_perf = stacks(run("perf", *plain, "-i", tmp_path / "chains.data").out)
    assert in_perf == stacks(afar(*plain, "-i", EXAMPLE).out)
    assert ["escape_time", "smooth_edge", "draw_row", "draw_picture", "main", "_start"] in in_perf


def test_stacks_that_stay_cut_are_warned_of_and_keep_their_reason(afar):
    done = afar("inject", "--convert-callchain", "-i", EXAMPLE)
    assert "keep the input" in done.err
    before, after = (
        afar("doctor", "--json", "-i", "-" if data else EXAMPLE, stdin=data) for data in (b"", done.stdout)
    )
    assert json.loads(after.out)["incomplete"] == json.loads(before.out)["incomplete"]
    assert json.loads(after.out)["incomplete"][0]["reason"] == "file-missing"


@pytest.mark.parametrize("output", ["file", "pipe"])
def test_build_ids_are_added_for_files_that_are_hit(afar, product, tmp_path, output):
    data = PerfData(arch=platform.machine())
    data.mmap(PID, BASE, 0x10000, ON_BOARD)
    data.mmap(PID, 0x900000, 0x1000, "/idle.so")
    data.sample(PID, BASE + product.work, chain=[USER, BASE + product.work, BASE + product.main + 1])
    inject = ("inject", "-b", "--symfs", product.install(tmp_path / "board"))
    if output == "file":
        afar(*inject, "-o", "ids.data", stdin=data.as_pipe())
    else:
        (tmp_path / "ids.data").write_bytes(afar(*inject, stdin=data.as_pipe()).stdout)
    assert afar("buildid-list", "-i", "ids.data").out == f"{product.id} {ON_BOARD}\n"
    assert afar("buildid-cache", "-l").out == f"{product.id} {ON_BOARD}\n"
    assert names(afar, "-i", "ids.data", "--debug-dir", product.tree) == NAMED
    assert f"{ON_BOARD}: no build id was added" in afar("inject", "-b", stdin=data.as_pipe()).err
    need("perf")
    assert run("perf", "buildid-list", "-i", tmp_path / "ids.data").out == f"{product.id} {ON_BOARD}\n"


@pytest.mark.parametrize("big_endian", [False, True])
def test_a_copy_keeps_each_record_once(afar, tmp_path, big_endian):
    kind = {"sample_type": USUAL | CALLCHAIN | READ, "read_format": READ_GROUP | READ_ID}
    data = PerfData(Event(**kind), Event("page-faults", config=2, **kind), big_endian=big_endian)
    data.group(0, 2)
    data.comm(PID, "program")
    for count in range(1, 3000):
        data.sample(PID, BASE, counts=[count * 1000, count // 2])
    data.lost(4)
    data.compress()
    data.write(tmp_path / "perf.data")
    afar("inject", "-i", "perf.data", "-o", "copy.data")
    for command in (["script", "--show-task-events", "--show-lost-events"], ["evlist", "-g"], ["evlist", "-v"]):
        assert afar(*command, "-i", "copy.data").out == afar(*command, "-i", "perf.data").out


def test_what_cannot_be_done_touches_no_file(afar, product, tmp_path):
    recording = product.recording().write(tmp_path / "perf.data").read_bytes()
    assert "is the input" in afar("inject", "-b", "-i", "perf.data", "-o", "./perf.data", status=1).err
    assert "no stack copies" in afar("inject", "--convert-callchain", "-i", "perf.data", "-o", "new", status=1).err
    assert (tmp_path / "perf.data").read_bytes() == recording
    assert not (tmp_path / "new").exists()


def test_an_archive_is_not_replaced_by_its_own_recording(afar, tmp_path):
    afar("archive", "--all", "-i", EXAMPLE, *PATHS, "-o", "all.tar")
    archive = (tmp_path / "all.tar").read_bytes()
    assert "is the input" in afar("inject", "-b", "-i", "all.tar", "-o", "all.tar", status=1).err
    assert (tmp_path / "all.tar").read_bytes() == archive
