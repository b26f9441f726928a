"""Many deep stacks that share little: memory stays near that of `report`, and an SVG stays small."""

import random
import re
from collections import Counter
from itertools import accumulate

import pytest
from embedding import build_setting
from exporting import READERS, Story, page_data, svg_boxes
from harness import BUILD, run
from perfdata import Event, PerfData

# A child starts with its parent's peak, so a small parent must stand between it and pytest.
PRINT_PEAK = (
    "import resource, subprocess, sys\n"
    "subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
FORMATS = ["html", "svg", "folded", "pprof", "firefox", "speedscope", "jsonl"]
LARGEST_SVG = 10**7


def random_stacks(count, depth, seed=0):
    chance, names = random.Random(seed), [f"function_{number}" for number in range(30)]
    return [("main", *chance.choices(names, k=depth)) for _ in range(count)]


def recorded(path, stacks):
    data = Story(Event())
    for stack in stacks:
        data.stack(stack, 1000)
        data.round()
    return data.write(path)


def peak_in(folder, *arguments):
    command = [BUILD / "afar", *arguments, "-j", "2"]
    return int(run("python3", "-S", "-c", PRINT_PEAK, *command, cwd=folder, env={"HOME": folder}).out)


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="a sanitizer keeps freed memory")
def test_counted_repeats_keep_few_outdated_address_spaces(afar):
    data = PerfData(Event())
    data.mmap(7, 0x1000, 0x4000, "/absent/program")
    for number in range(200000):
        data.mmap(7, 0x100000 + number * 7919 % 500 * 0x2000, 0x1000, "//anon", protection=3)
        if number % 40 == 0:
            data.sample(7, 0x1100)
            data.sample(7, 0x1100)
        if number % 2000 == 0:
            data.round()
    data.write(afar.folder / "perf.data")
    assert afar("report", "-q", "-F", "sample,dso", "-i", "perf.data").out.split() == ["10000", "program"]
    assert peak_in(afar.folder, "report", "--stdio") < peak_in(afar.folder, "script") + 50 * 1024


@pytest.fixture(scope="module")
def peak_over_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    recorded(folder / "perf.data", random_stacks(10000, 120))

    report = peak_in(folder, "report", "--stdio")
    return lambda *arguments: peak_in(folder, *arguments) / report


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="a sanitizer keeps freed memory")
@pytest.mark.parametrize(
    "command",
    [
        *(f"export -o - --format {name}" for name in FORMATS),
        "diff -o out.html perf.data perf.data",
        "diff -o out.svg perf.data perf.data",
        "report --stdio -g fractal",
    ],
)
def test_memory_is_of_the_order_of_reports(peak_over_report, command):
    assert peak_over_report(*command.split()) < 3


def test_a_call_graph_that_is_written_in_parts_is_whole_and_in_order(afar):
    stacks = random_stacks(1500, 120)
    recorded(afar.folder / "perf.data", stacks)
    options = ["report", "-i", "perf.data", "--stdio", "-g", "flat,0,caller", "--no-children", "-s", "comm"]
    text = afar(*options).out
    assert len(text) > 5 * 10**6
    assert sorted(tuple(part.split()) for part in re.findall(r"%\n((?: {16}\w+\n)+)", text)) == sorted(stacks)

    recorded(afar.folder / "perf.data", stacks[:700])
    options = [
        "report",
        "-i",
        "perf.data",
        "--stdio",
        "-g",
        "fractal,0",
        "--symbols",
        "main,function_1,function_2,function_3",
    ]
    assert afar(*options, "-j", "1").stdout == afar(*options, "-j", "4").stdout


def test_a_large_page_of_differences_has_both_sides(afar):
    old, new = random_stacks(2500, 120, seed=1), random_stacks(2500, 120, seed=2)
    new += [stack[:60] for stack in old[:100]] + old[:100]
    afar("diff", "-o", "out.html", recorded(afar.folder / "old", old), recorded(afar.folder / "new", new))
    assert +READERS["html"](afar.folder / "out.html", "period") == Counter({stack: 1000 for stack in new})
    event = page_data(afar.folder / "out.html")["events"][0]
    assert len(list(accumulate(event["pathChange"]))) == len(set(old + new))
    assert Counter(zip(event["baseline"]["samples"], event["samples"])) == {(1, 0): 2400, (1, 1): 100, (0, 1): 2600}


@pytest.mark.parametrize(
    "stacks",
    [
        pytest.param(lambda: random_stacks(1000, 120), id="many"),
        pytest.param(lambda: random_stacks(40, 4000), id="deep"),
        pytest.param(lambda: [("main", *["<" * 250] * 7900)], id="one with long names"),
    ],
)
@pytest.mark.parametrize("command", ["export -i perf.data -o out.svg", "diff -o out.svg perf.data perf.data"])
def test_an_svg_stays_small_and_keeps_what_matters(afar, stacks, command):
    stacks = stacks()
    recorded(afar.folder / "perf.data", stacks + [("main", "hot", "hotter")] * len(stacks))
    afar(*command.split())
    picture = afar.folder / "out.svg"
    assert LARGEST_SVG / 4 < picture.stat().st_size < LARGEST_SVG
    assert "boxes are left out" in picture.read_text()

    boxes = list(svg_boxes(picture))
    samples = {name: weight["samples"] for name, weight, _ in boxes}
    assert (samples["main"], samples["hotter"]) == (2 * len(stacks), len(stacks))
    heights = [int(box["y"]) for *_, box in boxes]
    row = heights[0] - heights[1]
    assert all(before - after <= row for before, after in zip(heights, heights[1:])), "a box floats"
    assert 0 < min(heights) < 5 * row
