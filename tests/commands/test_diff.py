"""afar diff: its table, its verdicts and its pictures."""

import random
import xml.etree.ElementTree as ElementTree
from collections import Counter

import pytest
from exporting import Story, page_data
from perfdata import Event, PerfData

PID = 7
CODE = 0x10000


def write_side(afar, name, counts, period=1000, event="cpu-clock", config=0, **machine):
    """A recording of generated code, whose names are only in its own sysroot."""
    data = PerfData(Event(event, config=config), **machine)
    data.comm(PID, "job")
    data.mmap(PID, CODE, 0x10000, "//anon")
    names = sorted(counts, reverse=name == "old")
    for index, function in enumerate(names):
        for _ in range(counts[function]):
            data.sample(PID, CODE + 16 * index, period=period)
    data.write(afar.folder / f"{name}.data")
    symbols = afar.folder / name / f"tmp/perf-{PID}.map"
    symbols.parent.mkdir(parents=True, exist_ok=True)
    symbols.write_text("".join(f"{CODE + 16 * index:x} 10 {function}\n" for index, function in enumerate(names)))


def diff(afar, *flags, **options):
    return afar("diff", "--symfs", "old", "old.data", "--symfs", "new", "new.data", *flags, **options)


def rows(afar, *flags):
    lines = diff(afar, "-q", "-t", "|", "-s", "symbol", *flags).out.splitlines()
    return {cells[-1][4:]: cells[:-1] for cells in (line.split("|") for line in lines)}


@pytest.fixture
def changed(afar):
    write_side(afar, "old", {"steady": 500, "slower": 300, "gone": 200})
    write_side(afar, "new", {"steady": 490, "slower.constprop.0": 505, "fresh": 5}, arch="s390x", big_endian=True)
    return afar


def test_table_matches_functions_across_builds_and_architectures(changed):
    assert diff(changed, "-s", "symbol").out == (
        "# Event 'cpu-clock'\n"
        "# Samples: 1000 and 1000. All intervals hold together with 99% confidence.\n"
        "#\n"
        "# Baseline  Delta Abs        Interval  Change  Symbol\n"
        "# ........  .........  ..............  ......  ..........\n"
        "#\n"
        "    30.00%    +20.50%  +13.82..+27.18  MORE    [.] slower\n"
        "    20.00%    -20.00%  -23.99..-16.01  LESS    [.] gone\n"
        "    50.00%     -1.00%    -7.97..+5.97  noise   [.] steady\n"
        "               +0.50%    -0.67..+1.67  noise   [.] fresh\n"
    )


def test_delta_orders_by_sign_and_baseline_only_drops_new_rows(changed):
    assert list(rows(changed, "-c", "delta")) == ["slower", "fresh", "steady", "gone"]
    assert list(rows(changed, "-b")) == ["slower", "gone", "steady"]
    assert rows(changed, "-p")["slower"][:4] == ["30.00", "300000", "+20.50%", "505000"]


def test_ratio_sees_a_program_that_is_slower_throughout(afar):
    write_side(afar, "old", {"only": 2000})
    write_side(afar, "new", {"only": 2400})
    assert rows(afar)["only"][-1] == "noise"
    _, ratio, interval, verdict = rows(afar, "-c", "ratio")["only"]
    low, high = map(float, interval.split(".."))
    assert (ratio, verdict) == ("1.200000", "MORE")
    assert 1.08 < low < 1.1 and 1.31 < high < 1.33


def test_ratio_of_a_row_that_one_side_lacks(changed):
    found = rows(changed, "-c", "ratio")
    assert list(found) == ["slower", "steady", "gone", "fresh"]
    assert found["gone"][1::2] == ["0.000000", "LESS"]
    assert found["fresh"][1] == "" and found["fresh"][2].endswith("..inf")


def test_equal_runs_are_noise_and_a_slower_function_is_not(afar):
    dice = random.Random(1)
    names = [f"f{index}" for index in range(40)]
    weights = [1 / (index + 1) for index in range(40)]

    def draw(side, shares):
        write_side(afar, side, Counter(dice.choices(names, shares, k=8000)))

    for _ in range(5):
        draw("old", weights)
        draw("new", weights)
        assert {cells[-1] for cells in rows(afar).values()} == {"noise"}
    draw("new", [1.3 * weights[0], *weights[1:]])
    assert [name for name, cells in rows(afar).items() if cells[-1] == "MORE"] == ["f0"]


@pytest.mark.parametrize("measure", ["delta", "ratio"])
def test_a_burst_in_a_small_row_is_noise_and_a_fifth_more_in_a_large_one_is_not(afar, measure):
    write_side(afar, "old", {"parse": 2500, "render": 7500, "interrupt": 5})
    write_side(afar, "new", {"parse": 3000, "render": 7500, "interrupt": 55})
    found = rows(afar, "-c", measure)
    assert (found["interrupt"][-1], found["parse"][-1]) == ("noise", "MORE")


def test_the_tables_of_several_events_share_the_risk(afar):
    def interval_of_first_row(event_count):
        data = Story(Event(), Event("page-faults", config=2))
        for event in range(event_count):
            for name in ["parse", "render"] * 50:
                data.stack([name], 1000, event=event)
        path = data.write(afar.folder / "t.data")
        return float(afar("diff", "-q", "-t", "|", path, path).out.split("|")[2].split("..")[1])

    # The normal distribution's quantiles for a risk of 1% in four parts, and in two.
    assert interval_of_first_row(2) / interval_of_first_row(1) == pytest.approx(3.023 / 2.807, abs=0.002)


def test_pictures_name_the_measure_and_give_it_for_each_box(afar):
    write_side(afar, "old", {"parse": 200, "render": 200})
    write_side(afar, "new", {"parse": 800, "render": 200})
    for measure, change in [("ratio", "ratio 4.00×"), ("delta", "delta +30.00%")]:
        diff(afar, "-c", measure, "-o", "d.svg")
        picture = (afar.folder / "d.svg").read_text()
        assert f"Measure: {measure}, " in picture
        assert f"80.00%; before: 200 samples, period 200000, 50.00%; {change})" in picture


def test_fail_above_needs_growth_beyond_noise_and_the_limit(changed):
    failed = diff(changed, "--fail-above", "0.1", status=2)
    assert [line for line in failed.err.splitlines() if "grown" in line] == [
        "afar: slower has grown by 20.50 points, which is above --fail-above 0.1"
    ]
    assert "[.] slower" in failed.out
    diff(changed, "--fail-above", "21")
    diff(changed, "--fail-above", "60", "-c", "ratio", status=2)
    diff(changed, "--fail-above", "70", "-c", "ratio")


def test_pictures_keep_names_as_text(afar):
    name = '</script><b a="x">&'
    write_side(afar, "old", {"steady": 50, name: 10})
    write_side(afar, "new", {"steady": 50, name: 50})
    diff(afar, "-o", "out.svg")
    titles = [node.text for node in ElementTree.parse(afar.folder / "out.svg").iter() if node.tag.endswith("title")]
    assert any(title.startswith(name) and "50" in title for title in titles)
    diff(afar, "-o", "out.html")
    assert name not in (afar.folder / "out.html").read_text()
    assert sorted(page_data(afar.folder / "out.html")["functions"]["name"]) == [name, "steady"]


def test_pictures_match_a_function_with_its_clone(afar):
    write_side(afar, "old", {"steady": 50, "parse.isra.0": 50})
    write_side(afar, "new", {"steady": 50, "parse.constprop.0": 50})
    diff(afar, "-o", "out.html")
    assert sorted(page_data(afar.folder / "out.html")["functions"]["name"]) == ["parse", "steady"]


def test_default_files_and_events_of_other_names(afar):
    write_side(afar, "old", {"f": 10}, event="cycles:Pu")
    write_side(afar, "new", {"f": 10})
    (afar.folder / "old.data").rename(afar.folder / "perf.data.old")
    (afar.folder / "new.data").rename(afar.folder / "perf.data")
    done = afar("diff", "-s", "comm", "-t", ",")
    assert done.out.splitlines()[-1].endswith(",noise,job")
    assert "comparing the event cycles:Pu with cpu-clock" in done.err


def test_events_match_whatever_their_terms_and_the_others_are_named(afar):
    sides = {
        "old": {"cpu-clock/freq=499/": 0, "cpu/event=1/u": 1, "cpu/event=2/": 2},
        "new": {"cpu/event=3/": 3, "cpu/event=1,period=9/": 1, "cpu-clock:u": 0},
    }
    for side, events in sides.items():
        data = PerfData(*(Event(name, config=config) for name, config in events.items()))
        for index in range(len(events)):
            data.sample(PID, CODE, event=index)
        data.write(afar.folder / f"{side}.data")
    done = afar("diff", "old.data", "new.data")
    assert [line for line in done.err.splitlines() if "the event" in line] == [
        "afar: comparing the event cpu-clock/freq=499/ with cpu-clock:u",
        "afar: comparing the event cpu/event=1/u with cpu/event=1,period=9/",
        "afar: the event cpu/event=2/ is left out: only old.data has samples of it",
        "afar: the event cpu/event=3/ is left out: only new.data has samples of it",
    ]


def test_ratio_needs_one_unit(afar):
    write_side(afar, "old", {"f": 10}, event="cycles", config=2)
    write_side(afar, "new", {"f": 10})
    assert "cannot divide cpu-clock by cycles" in diff(afar, "-c", "ratio", status=1).err
    write_side(afar, "old", {"f": 10}, event="task-clock", config=1)
    assert rows(afar, "-c", "ratio")["f"][1] == "1.000000"


def test_a_new_function_fails_a_ratio_by_name(afar):
    write_side(afar, "old", {"f": 100})
    write_side(afar, "new", {"f": 100, "fresh": 100})
    assert "afar: fresh is new, which" in diff(afar, "-c", "ratio", "--fail-above", "5", status=2).err


def test_a_lone_row_points_to_the_ratio(changed):
    assert "whose share cannot change" in diff(changed, "-S", "steady").err
    assert "whose share cannot change" not in diff(changed, "-S", "steady", "-c", "ratio").err


def test_a_warning_of_both_sides_is_said_once(changed):
    assert changed("diff", "--symfs", "nowhere", "old.data", "old.data").err.count("nowhere") == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["third.data"], "two recordings, not 3"),
        (["-c", "wdiff:1,1"], "afar lacks perf's wdiff"),
        (["-o", "1"], "neither .svg nor .html"),
        (["-o", "out.svg", "-b"], "cannot go with -o"),
        (["-s", "cpu"], "not by 'cpu'"),
        (["--symfs", "more"], "at most once for each side"),
        (["-C", "nobody"], "old.data: has no samples to compare"),
    ],
)
def test_refusals(changed, flags, message):
    assert message in diff(changed, *flags, status=1).err
