"""doctor names each way in which a profile can be broken."""

import json

import pytest
from harness import ROOT, run
from naming import put
from perfdata import CALLCHAIN, IN_KERNEL, REGS_USER, STACK_USER, USER, USUAL, PerfData
from shipping import BASE, KALLSYMS, KERNEL_START, ON_BOARD, PID
from test_stack_ends import STACK, Program, function

EXAMPLES = ROOT / "examples"
THROTTLE, LOST_SAMPLES = 5, 13
STACK_COPY = USUAL | CALLCHAIN | REGS_USER | STACK_USER
POINTER = "'afar doctor'"


def diagnose(afar, data, *arguments):
    path = data.write(afar.folder / "perf.data") if isinstance(data, PerfData) else data
    return json.loads(afar("doctor", "--json", "-i", path, *arguments).stdout)


def facts(file, *keys):
    return [file[key] for key in keys]


def in_main(product, samples):
    """A recording with whole stacks."""
    data = product.recording(samples=0)
    for _ in range(samples):
        data.sample(PID, BASE + product.main, chain=[USER, BASE + product.main])
    return data


def test_a_sound_profile_has_no_findings(afar, product):
    found = diagnose(afar, in_main(product, 3), "--debug-dir", product.tree)
    assert facts(found, "samples", "named_percent", "complete_percent", "incomplete", "warnings") == [
        3,
        100,
        100,
        [],
        [],
    ]
    (file,) = found["files"]
    assert facts(file, "path", "build_id", "samples", "problem") == [ON_BOARD, product.id, 3, None]
    assert facts(file, "symbols", "lines", "unwind_rules") == [".symtab", ".debug_line", ".eh_frame"]
    assert file["tried"][0] == {"path": ON_BOARD, "refusal": "not found"}
    assert file["tried"][-1] == {"path": str(product.full), "refusal": None}


def test_a_missing_file_a_missing_debug_file_and_a_rebuilt_one(afar, product, rebuilt, tmp_path):
    board = ("--symfs", product.install(tmp_path / "board"))
    for arguments, problem in [
        ((), "file-missing"),
        (board, "debug-file-missing"),
        (("--symfs", rebuilt.install(tmp_path / "updated")), "other-build"),
        ((*board, "--debug-dir", rebuilt.tree), "other-build"),
    ]:
        (file,) = diagnose(afar, product.recording(), *arguments)["files"]
        assert facts(file, "problem", "unnamed_samples", "lines") == [problem, 1, None]
        assert "--debug-dir" in file["remedy"]
    text = afar("doctor", *arguments).out
    assert f"problem: {rebuilt.full} has build id {rebuilt.id}, not the recorded {product.id}: it was rebuilt" in text
    assert f"tried:   {tmp_path}/board{ON_BOARD}: used\n" in text


@pytest.mark.parametrize(
    ("table", "problem", "cause"),
    [
        (KALLSYMS, None, ""),
        (KALLSYMS.replace("1000 T _etext", "2340 T _etext"), "wrong-kallsyms", "is of another kernel"),
        (None, "kallsyms-missing", "neither a kallsyms"),
    ],
    ids=["right", "wrong", "none"],
)
def test_the_kernel_s_table(afar, product, tmp_path, table, problem, cause):
    given = ("--kallsyms", put(tmp_path / "table", table)) if table else ()
    files = diagnose(afar, product.recording(samples=9, kernel=True), "--debug-dir", product.tree, *given)["files"]
    kernel = files[0 if problem else 1]
    assert facts(kernel, "path", "problem", "symbols") == [
        "[kernel.kallsyms]",
        problem,
        None if problem else "kallsyms",
    ]
    assert cause in (kernel["cause"] or "")


def test_a_kallsyms_that_was_cut_between_two_lines(afar, product, tmp_path):
    data = product.recording()
    data.kernel_mmap(KERNEL_START, 0x100000)
    data.sample(PID, KERNEL_START + 0x110, mode=IN_KERNEL)
    data.sample(PID, KERNEL_START + 0x80000, mode=IN_KERNEL)
    table = put(tmp_path / "table", KALLSYMS.replace("_etext", "do_more"))
    kernel = diagnose(afar, data, "--debug-dir", product.tree, "--kallsyms", table)["files"][0]
    assert facts(kernel, "path", "problem") == ["[kernel.kallsyms]", "outside-symbols"]
    assert "the kallsyms is whole" in kernel["remedy"]


def test_cut_stacks_are_counted_by_reason_and_file(afar, tmp_path):
    source = function("leaf", "ret") + function("bare", "ud2", cfi=False)
    program = Program(tmp_path, "x86_64-linux-gnu", "x86_64", source, {"sp": 7, "ip": 8})
    for place, word, reason, file, remedy in [
        ("leaf", program.at("leaf") + 1, "copy-too-small", "/program", "--call-graph dwarf,8192"),
        ("bare", 0x1234, "no-unwind-rule", "/program", "-fasynchronous-unwind-tables"),
        (0x20000010, 0x1234, "file-missing", "/missing.so", "--symfs"),
        ("leaf", 0x1234, "bad-address", "/program", "-fasynchronous-unwind-tables"),
    ]:
        path = program.record(STACK_COPY, {"sp": STACK, "ip": place}, stack=word.to_bytes(8, "little"))
        (cut,) = diagnose(afar, path, "--symfs", tmp_path)["incomplete"]
        assert facts(cut, "reason", "file", "stacks") == [reason, file, 1]
        assert remedy in cut["remedy"]


def test_a_broken_chain_of_frame_pointers_and_a_deep_one(afar, product):
    data = in_main(product, 2)
    data.sample(PID, BASE + product.work, chain=[USER, BASE + product.work, 0xDEAD0000])
    data.sample(PID, BASE + product.work, chain=[USER, BASE + product.work, *[BASE + product.work + 1] * 200])
    found = diagnose(afar, data, "--debug-dir", product.tree)
    assert facts(found, "named_percent", "complete_percent") == [100, 50]
    assert [facts(cut, "reason", "file") for cut in found["incomplete"]] == [
        ["depth-limit", ON_BOARD],
        ["no-frame-pointer", ON_BOARD],
    ]
    text = afar("doctor", "--debug-dir", product.tree).out
    assert f"25.0% are cut: the chain of frame pointers breaks\n         25.0% in {ON_BOARD}\n" in text
    assert "fix: compile it with -fno-omit-frame-pointer" in text


def test_losses_throttling_and_names_that_are_not_text(afar):
    data = PerfData()
    data.mmap(PID, BASE, 0x1000, b'/bad\xff"\x1b[0m')
    data.sample(PID, BASE)
    data.lost(3)
    data.add_with_trailer(THROTTLE, data.words([0, 100, 100]))
    found = diagnose(afar, data)
    assert facts(found, "lost", "throttles", "warnings") == [3, 1, []]
    assert found["files"][0]["path"] == '/bad\ufffd"\x1b[0m'
    text = afar("doctor").out
    assert "3 records were lost (75.0%)" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("buffer_was_full", [False, True])
def test_a_larger_buffer_is_advised_only_if_one_was_full(afar, buffer_was_full):
    data = PerfData()
    data.sample(PID, BASE)
    if buffer_was_full:
        data.lost(3)
    data.add_with_trailer(LOST_SAMPLES, data.words([3]))
    found = diagnose(afar, data)
    assert found["lost"] == 3
    assert "a lower -F" in found["lost_remedy"]
    assert ("a larger -m" in found["lost_remedy"]) == buffer_was_full
    assert found["lost_remedy"] in afar("report", "--stdio", "-i", "perf.data").err


@pytest.mark.parametrize(("path", "cause"), [("absent", "No such file"), ("perf.data", "not a folder")])
def test_a_mistaken_symfs_is_named_with_its_cause(afar, path, cause):
    data = PerfData()
    data.sample(PID, BASE)
    data.write(afar.folder / "perf.data")
    assert f"--symfs {path}: {cause}" in afar("report", "--stdio", "-i", "perf.data", "--symfs", path).err


def test_minimums_set_the_exit_status(afar, product):
    data = in_main(product, 9)
    data.sample(PID, 0xDEAD0000, chain=[USER, 0xDEAD0000])
    data.write(afar.folder / "perf.data")
    doctor = ("doctor", "--debug-dir", product.tree)
    afar(*doctor, "--min-named", "90", "--min-complete", "90%")
    assert "9 of 10 samples have a name" in afar(*doctor, "--min-named", "90.5", status=2).err
    assert "9 of 10 stacks are complete" in afar(*doctor, "--json", "--min-complete", "91", status=2).err
    assert "not a percentage" in afar(*doctor, "--min-named", "nan", status=1).err
    (afar.folder / "perf.data").unlink()
    assert "perf.data" in afar("doctor", "--min-named", "1", status=1).err


@pytest.mark.parametrize(("sound", "points"), [(19, False), (18, True)])
@pytest.mark.parametrize("fault", ["no name", "cut stack"])
def test_report_points_to_it_above_five_percent(afar, product, sound, points, fault):
    data = product.recording(samples=sound)
    address = 0xDEAD0000 if fault == "no name" else BASE + product.work
    data.sample(PID, address, chain=[USER, address])
    lines = afar("report", "--stdio", "--debug-dir", product.tree, stdin=data.as_pipe()).err.splitlines()
    assert [POINTER in line and "5.3%" in line and fault in line for line in lines] == [True] * points


def test_the_result_does_not_depend_on_the_jobs(afar):
    example = ("doctor", "-v", "-i", EXAMPLES / "mandelbrot-armhf.data", "--symfs", EXAMPLES / "sysroot")
    assert afar(*example, "-j", "1").out == afar(*example, "-j", "5").out


def test_without_a_recording_it_checks_the_machine(afar):
    done = afar("doctor", "--json", status=None)
    found = json.loads(done.out)
    can_record = run(afar.path, "stat", "-e", "cpu-clock:u", "true", status=None).returncode == 0
    assert (found["can_record"], done.returncode) == (can_record, 0 if can_record else 2)
    assert all(check["passes"] == (check["remedy"] is None) for check in found["checks"])
    assert afar("doctor", "--machine", status=None).out.startswith(
        f"This machine {'can' if can_record else 'cannot'} record."
    )
