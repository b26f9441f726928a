"""`stat record` and `stat report`, and the flags of `stat` that scripts give. Whole CPUs are in tests/guests."""

import pytest
from recording import one_request, started

EVENTS = ("-e", "minor-faults:u,task-clock:u,duration_time,software/config=9999/u")


def counts(done, fields=3):
    return [line.split(",")[:fields] for line in done.err.splitlines() if "," in line]


def test_a_report_repeats_the_counts(afar, load):
    live = afar("stat", "record", "-x,", "-o", "s.data", *EVENTS, load, "touch", "500")
    assert int(counts(live)[0][0]) >= 500 and counts(live)[3][0] == "<not supported>"
    assert afar("stat", "report", "-x,", "-i", "s.data").err == live.err
    assert afar("stat", "-x,", "report", "--input=s.data").err == live.err
    assert "stats for 'afar stat record -x, -o s.data" in afar("stat", "report", "-i", "s.data").err
    assert "no counts for each CPU" in afar("stat", "report", "-A", "-i", "s.data", status=1).err
    assert "no counts for each thread" in afar("stat", "report", "--per-thread", "-i", "s.data", status=1).err


def test_intervals_through_a_pipe(afar, load):
    live = afar("stat", "-x,", "-I", "10", "--interval-count=3", "record", *EVENTS, "sleep", "60")
    assert len(counts(live)) == 12
    assert afar("stat", "report", "-x,", stdin=live.stdout).err == live.err


def test_threads(afar, load):
    with started(load) as process:
        process.ask("touch 1")
        options = ("-x,", "--per-thread", "-e", "minor-faults:u", "-p", process.pid)
        live = afar("stat", "record", "-o", "s.data", *options, *one_request(process, "touch 50"))
    assert counts(live)[0][0] == f"recorded-{process.pid}"
    assert afar("stat", "report", "-x,", "--per-thread", "-i", "s.data").err == live.err


def test_a_command_that_cannot_start_leaves_the_earlier_file(afar, load):
    (afar.folder / "s.data").write_text("earlier")
    (afar.folder / "broken").write_text("#!/no/such/shell\n")
    (afar.folder / "broken").chmod(0o755)
    afar("stat", "record", "-o", "s.data", *EVENTS, "./broken", status=1)
    assert [path.read_text() for path in afar.folder.glob("s.data*")] == ["earlier"]


def test_a_file_of_samples_has_no_counts(afar, load):
    afar("record", "-o", "perf.data", "-e", "cpu-clock:u", "true")
    assert "has no counts" in afar("stat", "report", "-i", "perf.data", status=1).err


def test_commands_around_each_run(afar, load):
    hooks = ("--pre", f"{load} touch 5000 >/dev/null; echo pre", "--post", "echo post")
    done = afar("stat", "-x,", "-r2", "-e", "minor-faults:u", *hooks, "echo", "run")
    assert done.out.split() == ["pre", "run", "post"] * 2 and float(counts(done)[0][0]) < 5000
    failed = afar("stat", "--pre", "exit 3", *EVENTS, "echo", "run", status=1)
    assert "--pre ended with status 3" in failed.err and not failed.out
    failed = afar("stat", "-x,", "-r2", "--post", "exit 4", *EVENTS, "echo", "run", status=1)
    assert "--post ended with status 4" in failed.err and failed.out == "run\n" and counts(failed)


def test_a_summary_without_its_label(afar, load):
    options = ("-x,", "-I", "1000", "--summary", "-e", "minor-faults:u", "true")
    assert counts(afar("stat", *options))[-1][0] == "summary"
    assert counts(afar("stat", "--no-csv-summary", *options))[-1][2] == "minor-faults:u"


def test_zeros_are_hidden(afar, load):
    options = ("-x,", "--no-affinity", "--metric-no-threshold", "-e", "dummy:u,minor-faults:u", "true")
    assert [row[2] for row in counts(afar("stat", *options))] == ["dummy:u", "minor-faults:u"]
    assert [row[2] for row in counts(afar("stat", "--hide-zero-events", *options))] == ["minor-faults:u"]


@pytest.mark.parametrize("options", ["-r2", "-n", "--append"])
def test_what_a_file_cannot_hold(afar, options):
    assert "'stat record' excludes" in afar("stat", "record", "-o", "s.data", options, "true", status=1).err
