"""afar export: every format tells the same story as the recording, and as `report`."""

import json
import os
import re
from collections import Counter
from itertools import accumulate
from xml.etree import ElementTree

import pytest
from exporting import (
    AWKWARD_NAMES,
    READERS,
    Story,
    awkward_story,
    overloads,
    page_data,
    pprof,
    read_lines,
    story,
    svg_boxes,
)
from harness import ROOT, run
from perfdata import IN_KERNEL, KERNEL, SAMPLE_ID_ALL, USUAL, Event
from test_example import INPUT as EXAMPLE_INPUT
from test_off_cpu import CONTEXT_SWITCH
from test_off_cpu import story as off_cpu_story

EVERY_FORMAT = pytest.mark.parametrize("extension", READERS)
ESCAPE_TIME = ("_start", "main", "draw_picture", "draw_row", "shade_at", "escape_time")


@pytest.fixture
def export(afar):
    def write(data, extension, *arguments):
        """Without `data`, of the example."""
        source = ["-i", data.write(afar.folder / "perf.data")] if data else EXAMPLE_INPUT
        path = afar.folder / f"out.{extension}"
        afar("export", *source, "-o", path, *arguments)
        return path

    return write


@pytest.fixture
def stacks(export):
    def read(data, extension, *arguments, weighting="period"):
        weight = [] if extension == "jsonl" else ["--weight", weighting]
        return READERS[extension](export(data, extension, "-e", "cpu-clock", *weight, *arguments), weighting)

    return read


def joined(weights):
    return {";".join(stack): weight for stack, weight in weights.items()}


@EVERY_FORMAT
def test_stacks_weigh_their_periods_or_their_samples(stacks, extension):
    names = ["main;parse", "main;parse;copy", "main;render;copy", "main;walk;walk"]
    assert joined(stacks(story(), extension)) == dict(zip(names, [100_000, 250_000, 250_000, 400_000]))
    assert joined(stacks(story(), extension, weighting="samples")) == dict(zip(names, [1, 2, 1, 1]))


@EVERY_FORMAT
def test_each_function_of_the_example_has_the_samples_that_report_gives_it(afar, stacks, extension):
    text = afar("report", "--stdio", *EXAMPLE_INPUT, "-q", "--no-children", "-g", "none", "-F", "sample,sym").out
    reported = Counter({name: int(count) for count, name in re.findall(r"(\d+) +\[.\] (\S+)", text)})
    exported = Counter()
    for stack, count in stacks(None, extension, "--no-inline", weighting="samples").items():
        exported[stack[-1]] += count
    assert exported == reported
    assert sum(exported.values()) == 525


@EVERY_FORMAT
def test_inlined_calls_are_in_the_stacks(stacks, extension):
    assert stacks(None, extension, weighting="samples")[(*ESCAPE_TIME, "square_and_add")] == 267


@EVERY_FORMAT
def test_output_is_the_same_for_any_number_of_threads(afar, extension):
    data = Story(Event())
    for number in range(20_000):
        data.stack([f"f{number * 7 % 13}", f"g{number % 11}"], 1 + number % 5, tid=7 + number % 2, time=1 + number // 3)
    data.write(afar.folder / "perf.data")
    for jobs in (1, 4):
        afar("export", "-i", "perf.data", "-o", f"{jobs}.{extension}", "-j", jobs)
    assert (afar.folder / f"1.{extension}").read_bytes() == (afar.folder / f"4.{extension}").read_bytes()


@EVERY_FORMAT
def test_awkward_names_stay_text(stacks, extension):
    names = AWKWARD_NAMES
    if extension in ("svg", "folded", "pb.gz"):
        names = [name.replace("\n", "\\x0a") for name in names]
    if extension == "folded":
        names = [name.replace(";", ":") for name in names]
    assert stacks(awkward_story(), extension) == {("main", name): 1000 for name in names}


@EVERY_FORMAT
def test_a_name_that_is_not_utf8_leaves_the_export_valid(stacks, extension):
    data = Story(Event())
    data.stack([b"caf\xe9"], 5)
    assert joined(stacks(data, extension)) in ({"caf\\xe9": 5}, {"caf\ufffd": 5})


@pytest.mark.parametrize("extension", ["folded", "jsonl"])
@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (["--comms", "pool"], {"main;render;copy": 1, "main;walk;walk": 1}),
        (["--tid", "7"], {"main;parse": 1, "main;parse;copy": 2}),
        (["-C", "1", "--symbols", "copy"], {"main;render;copy": 1}),
        (["--time", "0.0025,0.0045"], {"main;parse;copy": 1, "main;render;copy": 1}),
        (["--max-stack", "2"], {"main;parse": 1, "parse;copy": 2, "render;copy": 1, "walk;walk": 1}),
        (["--max-stack", "0"], {"parse": 1, "copy": 3, "walk": 1}),
    ],
)
def test_filters(stacks, extension, arguments, wanted):
    assert joined(stacks(story(), extension, *arguments, weighting="samples")) == wanted


@pytest.mark.parametrize("extension", ["folded", "jsonl"])
def test_code_without_a_name_is_called_after_its_file_or_hidden(stacks, extension):
    data = Story(Event(sample_type=USUAL))
    data.mmap(7, 0x1000, 0x1000, "/absent/prog")
    for address in (0x1010, 0x1020, 0x5000):
        data.sample(7, address, period=1)
    data.stack(["known"], 4)
    assert joined(stacks(data, extension)) == {"[prog]": 2, "[unknown]": 1, "known": 4}
    assert joined(stacks(data, extension, "-U")) == {"known": 4}


def test_a_stack_ends_at_the_sampled_address_even_if_its_chain_does_not(stacks):
    data = Story(Event())
    data.stack(["main", "leaf"], 1)
    main, leaf = data.addresses.values()
    data.sample(7, leaf + 4, period=2, mode=IN_KERNEL, chain=[KERNEL, leaf + 8, main + 8])
    data.sample(7, leaf + 4, period=4, mode=IN_KERNEL, chain=[KERNEL, main + 8])
    assert joined(stacks(data, "folded")) == {"main;leaf": 7}


def test_folded_lines_start_with_the_thread_and_are_sorted(afar):
    story().write(afar.folder / "perf.data")
    done = afar("export", "-i", "perf.data", "--format", "folded", "-o", "-")
    assert done.out.splitlines() == [
        "pool;main;render;copy 250000",
        "pool;main;walk;walk 400000",
        "prog;main;parse 100000",
        "prog;main;parse;copy 250000",
    ]
    assert "it has cpu-clock; -e chooses another, such as page-faults" in done.err
    done = afar("export", "-i", "-", "--format", "folded", "-o", "-", "-e", "page-faults", stdin=story().as_pipe())
    assert (done.out, done.err) == ("prog;main;render 3\n", "")


def test_svg_boxes_are_as_wide_as_their_weights(export):
    path = export(story(), "svg", "--title", "<mine>")
    boxes = {name: box for name, _, box in svg_boxes(path)}
    left, whole = float(boxes["all"]["x"]), float(boxes["all"]["width"])
    assert float(boxes["parse"]["width"]) / whole == pytest.approx(0.35, abs=0.001)
    assert (float(boxes["parse"]["x"]) - left) / whole == pytest.approx(0.65, abs=0.001)
    assert "&#60;mine&#62;" in path.read_text()


def test_pprof_has_build_ids_lines_inlines_and_threads(export):
    path = export(None, "pb.gz")
    top = pprof(path, "-top", "-lines", "-sample_index=samples")
    assert "File: mandelbrot\nBuild ID: c802cd1d100abac7c8e6148276f51dde0850684e\n" in top
    assert re.search(r"^ +321 .* square_and_add examples/mandelbrot.c:19 \(inline\)$", top, re.M)
    # The program's file offset 0x14a is what a store looks up.
    address, start, offset = re.search(
        r"(0x\w+) M=1 square_and_add .*\nMappings\n1: (0x\w+)/\w+/(0x\w+) ", pprof(path, "-raw"), re.S
    ).groups()
    assert int(address, 16) - int(start, 16) + int(offset, 16) == 0x14A


def test_pprof_holds_every_event_and_labels_threads(export):
    data = story()
    data.clock(10**18, 0)
    raw = pprof(export(data, "pb.gz"), "-raw")
    assert "samples/count cpu/nanoseconds[dflt] page-faults_samples/count page-faults/count\n" in raw
    assert re.search(r"1 +400000 +0 +0: [ \d]+\n +pid:\[7\] thread_name:\[pool\] tid:\[8\]", raw)
    assert re.search(r"0 +0 +1 +3: ", raw)
    assert "Time: 2001-09-09 01:46:40.001" in raw


def test_firefox_has_a_track_for_each_name_of_a_thread(export):
    data = story()
    data.comm(7, "renamed", tid=8, time=10 * 10**6)
    data.stack(["main"], 1, tid=8, time=11 * 10**6)
    threads = json.loads(export(data, "firefox.json").read_text())["threads"]
    assert [(each["name"], each["tid"], each["samples"]["time"]) for each in threads] == [
        ("prog", 7, [0, 1, 2]),
        ("pool", 8, [3, 8]),
        ("renamed", "8.1", [10]),
    ]
    for table in [value for each in threads for value in each.values() if isinstance(value, dict)]:
        assert {len(column) for column in table.values() if isinstance(column, list)} == {table["length"]}


def test_speedscope_has_a_profile_for_each_thread_and_event(export):
    profiles = json.loads(export(story(), "speedscope.json").read_text())["profiles"]
    assert [(each["name"], each["unit"], each["endValue"]) for each in profiles] == [
        ("prog 7/7 (cpu-clock)", "nanoseconds", 350_000),
        ("pool 7/8 (cpu-clock)", "nanoseconds", 650_000),
        ("prog 7/7 (page-faults)", "none", 3),
    ]


def test_a_json_line_has_the_documented_members(export):
    line = read_lines(export(None, "jsonl"))[49]
    assert line == {
        **{"event": "cpu-clock", "time_ns": 9638314432, "unix_ns": None, "period": 9090909, "cpu": None},
        **{"pid": 97, "tid": 97, "comm": "mandelbrot", "kernel": False, "address": "0x1014a"},
        **{"module": "/usr/bin/mandelbrot", "offset": "0x14a", "function": "escape_time"},
        **{"file": "examples/mandelbrot.c", "line": 19, "stack": [*ESCAPE_TIME, "square_and_add"]},
    }
    table = (ROOT / "docs/export.md").read_text().split("## JSON lines")[1]
    assert all(f"`{member}`" in table for member in line)


@EVERY_FORMAT
def test_lines_split_frames(stacks, extension):
    leaves = Counter()
    for stack, samples in stacks(None, extension, "--lines", weighting="samples").items():
        leaves[stack[-2:]] += samples
    hottest = [(re.sub(r":\d+", "", caller), leaf, samples) for (caller, leaf), samples in leaves.most_common(2)]
    assert hottest == [
        ("escape_time (mandelbrot.c)", "square_and_add (mandelbrot.c:19)", 321),
        ("escape_time (mandelbrot.c)", "has_escaped (mandelbrot.c:24)", 159),
    ]


@pytest.mark.parametrize("extension", ["html", "svg"])
def test_pictures_keep_functions_of_one_name_apart(afar, stacks, extension):
    found = joined(stacks(overloads(afar.folder), extension, weighting="samples"))
    assert found == {"process(int)": 3, "process(double)": 2, "alone": 1}
    data = Story(Event())
    data.stack(["init"], 5)
    data.addresses = {"other": data.addresses["init"]}
    data.stack(["init"], 7)
    assert joined(stacks(data, extension)) == {"init #1": 5, "init #2": 7}


@pytest.mark.parametrize(
    ("make", "arguments", "note"),
    [
        (story, "-e cpu-clock -S parse", "--symbols parse kept 10.00% of all cpu-clock"),
        (
            story,
            "-e cpu-clock --time 0,0.005 --comms prog -S copy -U",
            "--time 0,0.005 kept 60.00%, then --comms prog 58.33% of that, then --symbols copy 71.43% of that, "
            "then --hide-unresolved 100.00% of that: 25.00% of all cpu-clock",
        ),
        (
            story,
            "-e cpu-clock -C 1 --tid 8",
            "--cpu 1 kept 65.00%, then --tid 8 100.00% of that: 65.00% of all cpu-clock",
        ),
        (off_cpu_story, "-e offcpu-time --tid 7", "--tid 7 kept 48.98% of all offcpu-time"),
        (off_cpu_story, "-e offcpu-time --time 0,100.053", "--time 0,100.053 kept 41.63% of all offcpu-time"),
        (off_cpu_story, "-e cpu-clock --time 0,100.053", "--time 0,100.053 kept 50.00% of all cpu-clock"),
    ],
)
def test_pictures_say_what_each_filter_kept(export, make, arguments, note):
    assert page_data(export(make(), "html", *arguments.split()))["events"][0]["filters"] == note
    shown = "".join(
        text.text for text in ElementTree.parse(export(make(), "svg", *arguments.split())).findall("{*}text")
    )
    assert f"Filtered: {note}" in shown


def test_the_page_has_code_and_the_findings_of_doctor(afar, export):
    data = page_data(export(None, "html", "--source-dir", ROOT))
    assert data["doctor"] == json.loads(afar("doctor", *EXAMPLE_INPUT, "--json", status=None).out)
    code = data["code"][0]
    hot = [
        (each["text"].split()[0], each["line"], each["samples"]) for each in code["instructions"] if "samples" in each
    ]
    assert (data["functions"]["name"][code["function"]], hot) == (
        "escape_time",
        [("vsub.f64", 19, [321]), ("vmul.f64", 24, [159])],
    )
    assert [24, "\treturn z.x * z.x + z.y * z.y > 4;"] in data["sources"][0]["lines"]
    data = page_data(export(None, "html", "--source-dir", ROOT, "--no-source"))
    assert data["sources"]
    assert not any(source["lines"] for source in data["sources"])


def test_the_page_spreads_time_off_the_cpu_over_the_time_that_it_lasted(export):
    data = Story(Event(flags=(SAMPLE_ID_ALL, CONTEXT_SWITCH)), Event("context-switches", config=3, period=1))
    data.stack(["main", "nap"], 1, event=1, time=10**6)
    data.switch(7, out=True, time=10**6)
    data.switch(7, out=False, time=101 * 10**6)
    page = page_data(export(data, "html", "-e", "offcpu-time"))
    (event,) = page["events"]
    assert (event["name"], sum(event["period"]), sum(event["samples"])) == ("offcpu-time", 10**8, 1)
    assert list(accumulate(event["stepChange"])) == list(range(page["time"]["steps"]))
    assert max(event["period"]) == page["time"]["stepLength"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "name the file to write"),
        ("-o out.txt", "the name 'out.txt' does not tell the format"),
        ("-o out.svg --format png", "'png' is none of html, svg, folded, pprof, firefox, speedscope, perfetto, jsonl"),
        ("-o out.svg --weight time", "neither period nor samples"),
        ("-o out.svg -e cycles", "has no event 'cycles'; its events are cpu-clock, page-faults"),
        ("-o out.svg --no-source", "apply only to the html format"),
        ("-o out.svg --comms nobody", "has no samples to export"),
        ("-o out.html --comms nobody", "has no samples to export"),
        ("-o out.jsonl --comms nobody", "has no samples to export"),
        ("-o out.jsonl --weight samples", "each line of jsonl is one sample"),
        ("-o out.folded --title mine", "has no place for one"),
        ("-o absent/out.svg", "cannot write absent/out.svg: No such file"),
        ("-o /dev/full --format jsonl", "No space left"),
        ("-o perf.data --format svg", "is the input"),
    ],
)
def test_refusals_leave_no_file(afar, arguments, complaint):
    story().write(afar.folder / "perf.data")
    assert complaint in afar("export", "-i", "perf.data", *arguments.split(), status=1).err
    assert sorted(os.listdir(afar.folder)) == ["home", "perf.data"]


def test_a_write_that_fails_halfway_leaves_the_old_export(afar):
    old = afar.folder / "out.jsonl"
    old.write_text("old")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$@"', "sh", afar.path]
    assert "File too large" in run(*limited, "export", *EXAMPLE_INPUT, "-o", old, status=1).err
    assert (old.read_text(), sorted(os.listdir(afar.folder))) == ("old", ["home", "out.jsonl"])


def test_replacing_keeps_a_link_and_the_mode(afar):
    (afar.folder / "real").touch(mode=0o600)
    (afar.folder / "out.folded").symlink_to("real")
    afar("export", *EXAMPLE_INPUT, "-o", "out.folded")
    assert (afar.folder / "real").stat().st_mode & 0o777 == 0o600
    assert (afar.folder / "real").read_text().startswith("mandelbrot;")
