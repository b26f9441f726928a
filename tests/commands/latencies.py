"""Reading the output of afar latency and afar kwork. Durations are in milliseconds."""

import re

UNITS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}
DURATION = r"[\d.]+ [num]?s"


def milliseconds(text):
    number, unit = text.split()
    return round(float(number) * UNITS[unit], 6)


def rows_of(report):
    """By name: the count, total, median, 99th percentile and maximum."""
    found = re.findall(rf"^  (\S.*?) +(\d+)((?: +{DURATION}){{4}}) *$", report, re.MULTILINE)
    return {name: (int(count), *map(milliseconds, re.findall(DURATION, rest))) for name, count, rest in found}


def mix_of(explanation):
    """The time running, waiting for a CPU, sleeping and in interrupts."""
    return [milliseconds(text) for text in re.findall(rf"^\w[\w ]+? +({DURATION}) +[\d.]+%$", explanation, re.M)]


def planted_and_found(printed, explanation):
    """The mix as slow_call.c measured it, whose CPU time has the interrupts, and as afar tells it."""
    running, waiting, sleeping, interrupts = mix_of(explanation)
    return [float(word) for word in printed.split()], [running + interrupts, waiting, sleeping]


def check_causes(explanation):
    running, waiting, sleeping = re.split(r"\n\n", explanation)[1:4]
    assert re.search(r"\d+ samples  crunch <- handle <- main", running)
    # On a busy machine, five other threads can have had more of the CPU.
    assert re.search(r"rival\[|and \d+ more", waiting)
    assert re.search(r"woken by rival\[\d+\]\n +slept in .*await_answer <- handle <- main", sleeping)
    assert re.search(r"woken in .*wake_main <- rival", sleeping)


def work_rows(table):
    """The cells of each row of `kwork report` or `kwork latency`."""
    rows = [[cell.strip() for cell in line.split("|")[:-1]] for line in table.splitlines() if " s |" in line]
    return [tuple(row) for row in rows]
