"""What every kind of store must do. Here it is a folder; tests/fleet/ runs these on ClickHouse too."""

import ast
import json
import random
import shutil
import sys
import time
from collections import Counter

import pytest
from embedding import EXAMPLE, EXAMPLE_OPTIONS, KALLSYMS, SYSROOT, build_setting
from fleets import (
    NOON,
    agent,
    batches,
    compile_service,
    finish,
    listed,
    recording,
    sample_a_while,
    stacks,
    stacks_read_directly,
)
from harness import BUILD, ROOT, run
from perfdata import USER, PerfData
from recording import CLOCK, need_events, started, wait_until
from shipping import KALLSYMS as MADE_UP_KALLSYMS

WORK = "shop;main;work;scale"
DAY = 86400


@pytest.fixture
def store(afar):
    afar("fleet", "init", "store")
    return str(afar.folder / "store")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    need_events(*CLOCK)
    return compile_service(tmp_path_factory.mktemp("service") / "service")


@pytest.fixture
def push(afar, store, product):
    def pushed(samples, *labels, of=product, **facts):
        path = recording(afar.folder / "made.data", of, samples, **facts)
        return afar("fleet", "push", store, path, *(f"--label={label}" for label in labels))

    return pushed


def rows(afar, *arguments):
    lines = afar("report", "--stdio", "-q", "--no-children", "-g", "none", "-n", "-t", "|", *arguments).out.splitlines()
    return [[cell.strip() for cell in line.split("|")[1:]] for line in lines if line]


def test_a_pushed_recording_reads_as_the_recording(afar, store):
    afar("fleet", "push", store, EXAMPLE, "--symfs", SYSROOT, "--kallsyms", KALLSYMS)
    stored = ("-i", store, "--debug-dir", SYSROOT)
    for command in (
        ("report", "--stdio", "-q", "-n", "-U"),  # a store keeps no unmapped address
        ("report", "--stdio", "-q", "--no-children", "--sort", "srcline", "--max-stack", "3"),
        ("report", "--stdio", "-q", "--dsos", "mandelbrot", "--sort", "comm,sym"),
        ("export", "--format", "folded", "--lines", "-o", "-"),
        ("annotate", "--stdio", "-n", "--dsos", "mandelbrot"),
    ):
        assert afar(*command, *stored).out == afar(*command, *EXAMPLE_OPTIONS).out != "", command
    direct, summed = (json.loads(afar("doctor", "--json", *source).out) for source in (EXAMPLE_OPTIONS, stored))
    assert [summed[key] for key in ("samples", "named", "stacks")] == [
        direct[k] for k in ("samples", "named", "stacks")
    ]


def test_each_format_counts_a_row_as_its_samples(afar, store, push, product):
    push(7, "site=a")

    def exported(kind, *options):
        return afar("export", "-i", store, "--debug-dir", product.tree, "--format", kind, "-o", "-", *options)

    (line,) = map(json.loads, exported("jsonl").out.splitlines())
    assert (line["samples"], line["pid"], line["labels"]) == (7, None, ["host=board", "program=shop", "site=a"])
    assert json.loads(exported("speedscope", "--weight", "samples").out)["profiles"][0]["weights"] == [7]
    assert json.loads(exported("firefox", "--weight", "samples").out)["threads"][0]["samples"]["weight"] == [7]
    assert "7 samples" in exported("svg", "--weight", "samples").out
    assert exported("pprof").stdout.startswith(b"\x1f\x8b") and "</html>" in exported("html").out


def test_programs_are_named_when_read_and_the_kernel_when_pushed(afar, store, product):
    (afar.folder / "kallsyms").write_text(MADE_UP_KALLSYMS)
    afar("fleet", "push", store, recording(afar.folder / "a.data", product, 3, kernel=True), "--kallsyms", "kallsyms")
    assert stacks(afar, store) == {"shop;[libwork.so];[libwork.so]": 3, "shop;do_io": 1}
    assert product.id in afar("doctor", "-i", store).out
    assert stacks(afar, store, "--debug-dir", product.tree) == {WORK: 3, "shop;do_io": 1}


def test_generated_code_of_two_processes_is_one_function(afar, store):
    data = PerfData()
    (afar.folder / "root/tmp").mkdir(parents=True)
    for pid, start in ((5, 0x10000), (6, 0x70000)):
        (afar.folder / f"root/tmp/perf-{pid}.map").write_text(f"{start:x} 100 _ZN3app3hotEv\n")
        data.comm(pid, "node")
        data.mmap(pid, start, 0x1000, "//anon")
        data.sample(pid, start + pid, chain=[USER, start + pid, 0x5EC2E7])
    afar("fleet", "push", store, data.write(afar.folder / "jit.data"), "--symfs", "root")
    assert rows(afar, "-i", store, "--sort", "dso,sym") == [["2", "[JIT]", "[.] app::hot"]]
    assert "5ec2e7" not in afar("report", "--stdio", "-i", store).out


def test_labels_choose_and_sort(afar, store, push):
    push(1, "firmware=2.3", host="a")
    push(2, "firmware=2.4", host="b")
    push(4, "firmware=2.4", host="c", name="other")
    push(8, host="d")
    by_firmware = rows(afar, "-i", store, "--sort", "firmware")
    assert by_firmware == [["8", "N/A"], ["6", "2.4"], ["1", "2.3"]]
    for conditions, hosts in {
        ("firmware=2.4",): "cb",
        ("firmware=2.4", "program=shop"): "b",
        ("firmware=2.4", "firmware=2.3"): "cba",
        ("firmware!=2.4", "host!=a"): "d",
    }.items():
        found = rows(afar, "-i", store, "--sort", "host", *(f"--where={each}" for each in conditions))
        assert "".join(host for _, host in found) == hosts
    assert listed(afar, store, "--where", "host=c") == dict.fromkeys(
        ("cpu-clock", "firmware=2.4", "host=c", "program=other"), 4
    )
    assert "has no samples with these labels" in afar("report", "-i", store, "--where", "site=x", status=1).err
    assert "'site' is no label" in afar("report", "-i", store, "--sort", "site", status=1).err


def test_labels_stay_text(afar, store, push):
    values = ["x' OR '1'='1", "a\\", "%s%n,b=c", "</script><b>", "tab\there\nline", "\x1b[2J", "é\udcff", "?q=1&r#"]
    for count, value in enumerate(values, 1):
        push(count, f"note={value}")
    for count, value in enumerate(values, 1):
        assert sum(stacks(afar, store, "--where", f"note={value}").values()) == count
    assert "\x1b" not in afar("fleet", "list", store).out + afar("report", "-i", store, "--sort", "note").out
    afar("diff", "-i", store, "--against", f"note={values[0]}", "--where", f"note={values[3]}", "-o", "page.html")
    assert values[3] not in (afar.folder / "page.html").read_text()


def test_diff_finds_the_function_that_grew(afar, store, product):
    for firmware, in_main in (("2.3", 100), ("2.4", 400)):
        data = product.recording(500)
        for _ in range(in_main):
            data.sample(7, 0x10000 + product.main)
        afar("fleet", "push", store, data.write(afar.folder / f"{firmware}.data"), f"--label=firmware={firmware}")
    options = ("-q", "--debug-dir", product.tree, "--fail-above", "5")
    done = afar("diff", "-i", store, "--against", "firmware=2.3", "--where", "firmware=2.4", *options, status=2)
    assert done.out == afar("diff", "2.3.data", "2.4.data", *options, status=2).out
    assert done.out == afar("diff", "2.3.data", store, "--where", "firmware=2.4", *options, status=2).out
    assert "main has grown" in done.err
    assert "--against" in afar("diff", "-i", store, status=1).err


def test_times_choose_and_prune(afar, store, push):
    for count, when in ((1, NOON - 2 * DAY), (2, NOON - 60), (4, NOON), (8, NOON + DAY)):
        push(count, when=when)
    noon = "2025-06-15T12:00Z"
    assert listed(afar, store, "--since", noon)["cpu-clock"] == 12
    assert listed(afar, store, "--until", noon)["cpu-clock"] == 3
    assert sum(stacks(afar, store, "--since", "2025-06-15T11:00Z", "--until", "2025-06-15T14:00+01:00").values()) == 6
    afar("fleet", "prune", store, "--before", noon)
    assert sum(stacks(afar, store).values()) == 12
    assert "2025-06-15T12:00:00Z  2025-06-16T12:00:00Z  cpu-clock" in afar("fleet", "list", store).out


def long_recording(afar, product):
    """Six samples in each of the five minutes from noon on."""
    data = product.recording(0)
    data.clock(NOON * 10**9, 10**9)
    for second in range(0, 300, 10):
        data.sample(7, 0x10000 + product.work, time=(1 + second) * 10**9)
    return data.write(afar.folder / "long.data")


@pytest.fixture
def pruned_and_whole(afar, product):
    for name in ("pruned", "whole"):
        afar("fleet", "push", name, long_recording(afar, product))
    afar("fleet", "prune", "pruned", "--before", "2025-06-15T12:02Z")


@pytest.mark.parametrize("order", [("pruned", "whole"), ("whole", "pruned")], ids="-".join)
def test_a_pruned_copy_takes_nothing_away(afar, store, pruned_and_whole, order):
    for name in order:
        afar("fleet", "push", store, name)
    assert listed(afar, store)["cpu-clock"] == 30
    afar("fleet", "init", "merged")
    for place, name in enumerate(order):
        shutil.copy(*batches(afar.folder / name), afar.folder / f"merged/{place}.batch")
    assert listed(afar, "merged")["cpu-clock"] == 30
    assert "pushed 30 samples in 1 batch" in afar("fleet", "push", store, "merged", "--label=via=merged").err
    assert listed(afar, store)["via=merged"] == 30


def test_a_long_recording_is_pruned_by_the_minute(afar, store, product):
    afar("fleet", "push", store, long_recording(afar, product))
    afar("fleet", "prune", store, "--before", "2025-06-15T12:02Z")
    assert listed(afar, store)["cpu-clock"] == 18


def test_a_clock_at_1970_spoils_nothing(afar, store, push):
    push(5, host="good")
    push(3, host="unset", when=40)
    push(4, host="unset", when=40)  # after another boot
    push(1, host="wild", when=2**33)
    assert sum(stacks(afar, store).values()) == 13
    done = afar("report", "-i", store, "--since", "2025-06-01", "--until", "2025-07-01")
    assert "Samples: 5 " in done.out and "leaves out 8 samples of machines whose clock was not set" in done.err
    assert listed(afar, store, "--until", "2001-01-01")["host=unset"] == 7
    afar("fleet", "prune", store, "--before", "1d")
    assert listed(afar, store)["cpu-clock"] == 8
    afar("fleet", "prune", store, "--undated")
    assert listed(afar, store) == {}


def test_a_clock_in_the_future_spoils_nothing(afar, store, push):
    now = int(time.time())
    push(1, host="old")
    push(2, host="fast", when=now + DAY - 3600)
    push(4, host="ahead", when=now + DAY + 3600)
    push(8, host="wild", when=4_000_000_000)
    assert sum(stacks(afar, store).values()) == 15
    done = afar("report", "-i", store, "--since", "1s")
    assert "Samples: 2 " in done.out and "leaves out 12 samples" in done.err
    assert sum(stacks(afar, store, "--until", "1s").values()) == 13
    undated = afar("fleet", "list", store, "--until", "2001-01-01").out
    assert "12  unset clock           unset clock           cpu-clock" in undated
    afar("fleet", "prune", store, "--undated")
    assert listed(afar, store)["cpu-clock"] == 3
    push(8, host="wild", when=4_000_000_000)
    afar("fleet", "prune", store, "--before", "2100-01-01")
    assert listed(afar, store)["cpu-clock"] == 8


def test_a_recording_counts_once_whatever_unwound_it(afar, store):
    afar("fleet", "push", store, EXAMPLE)
    total = sum(stacks(afar, store).values())
    shutil.copy(EXAMPLE, afar.folder / "copy.data")
    afar("fleet", "push", store, "copy.data", EXAMPLE, "--symfs", SYSROOT, "--kallsyms", KALLSYMS)
    assert stacks(afar, store, "--debug-dir", SYSROOT) == stacks(afar, *EXAMPLE_OPTIONS[1:])
    assert sum(stacks(afar, store).values()) == total


def test_pushes_in_any_order_and_number_give_one_total(afar, store, product):
    chance = random.Random(21)
    counts = {f"{count}.data": count for count in chance.sample(range(1, 50), 5)}
    for n, (name, count) in enumerate(counts.items()):
        recording(afar.folder / name, product, count, when=NOON + n % 2, host=f"h{n % 2}")
    pushed = set()
    for _ in range(4):
        names = chance.choices(list(counts), k=3)
        afar("fleet", "push", store, *names)
        pushed.update(names)
        assert listed(afar, store)["cpu-clock"] == sum(counts[name] for name in pushed)


def test_a_sum_beyond_64_bits_is_refused(afar, store, product):
    data = product.recording(0)
    for place in (product.work, product.main):
        data.sample(7, 0x10000 + place, period=2**63)
    afar("fleet", "push", store, data.write(afar.folder / "huge.data"))
    assert "too large to count" in afar("report", "-i", store, status=1).err


def test_lost_samples_are_told(afar, store, product):
    data = product.recording(3)
    data.lost(9)
    afar("fleet", "push", store, data.write(afar.folder / "lossy.data"))
    assert "9 records were lost" in afar("doctor", "-i", store).out
    assert listed(afar, store)["afar:lost"] == 9


def test_losses_are_told_for_any_program_or_container(afar, store, product):
    for lost, labels in ((9, ["site=a"]), (20, ["site=b"]), (40, ["site=a", "program=other", "container=other"])):
        data = product.recording(3)
        data.lost(lost)
        afar("fleet", "push", store, data.write(afar.folder / "lossy.data"), *(f"--label={each}" for each in labels))
    (program,) = (name for name in listed(afar, store, "--where=site=b") if name.startswith("program="))
    assert "29 records were lost" in afar("doctor", "-i", store, "--where", program).out
    for conditions, lost in {
        (program, "site=a"): 9,
        ("container=web",): 29,
        ("program=other",): 69,
        ("program!=other",): 29,
        (program, "site=c"): None,
    }.items():
        assert listed(afar, store, *(f"--where={each}" for each in conditions)).get("afar:lost") == lost, conditions


def test_an_agents_samples_equal_those_read_directly(afar, store, service):
    sample_a_while(afar, store, service)
    direct = stacks_read_directly(afar, afar.folder / "raw")
    assert stacks(afar, store, "--since", "1h", "--where", "program=service") == direct
    assert any(stack.endswith(";main;serve;verify;checksum") for stack in direct)


def test_a_gateway_empties_an_outbox(afar, store, service):
    outbox = afar.folder / "outbox"
    with started(service) as process, agent(afar, outbox, process.pid, "--outbox", "--raw", "raw") as running:
        wait_until(lambda: len(batches(outbox)) > 1)
        afar("fleet", "push", store, outbox, "--label", "site=north")
        afar("fleet", "push", store, outbox, "--label", "site=north", "--remove")
        wait_until(lambda: batches(outbox))
        finish(running)
    afar("fleet", "push", store, outbox, "--label", "site=north", "--remove")
    assert not batches(outbox)
    assert stacks(afar, store, "--where", "site=north") == stacks_read_directly(afar, afar.folder / "raw") != Counter()


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="Python has no sanitizer's runtime")
def test_python_reads_it(afar, store, push, product):
    push(2, "site=a")
    push(5, "site=b")
    push(1)
    code = f"""
import afar
with afar.open_store({store!r}, where=["site!=a"], labels=["site"], debug_dirs=[{str(product.tree)!r}]) as store:
    samples = [(each.samples, each.labels, [frame.symbol for frame in each.frames]) for each in store.samples()]
    columns = store.columns()
print([samples, list(columns["samples"]), list(columns["label.site"]), list(columns["symbol"])])
"""
    done = run(sys.executable, "-B", "-c", code, env={"PYTHONPATH": ROOT / "python", "LD_LIBRARY_PATH": BUILD})
    frames = ["scale", "work", "main"]
    assert ast.literal_eval(done.out) == [
        [(1, {}, frames), (5, {"site": "b"}, frames)],
        [1, 5],
        [None, "b"],
        ["work"] * 2,
    ]
