"""Checks of recordings of sleeper.c and contender.c, made here or in a guest.

`read` runs afar on the recording. Expected times are those that the program measured and printed.
"""

import re
from datetime import datetime

from pytest import approx

NAPS = {"short_nap": 100e6, "long_nap": 300e6}
UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
LOCK_LINE = re.compile(r" *(\d+) +([\d.]+) (\w+) +[\d.]+ \w+ +[\d.]+ \w+ +(woken by|\S+) {3}( *)(.*)")


def measured(text):
    return {name: int(value) for name, value in re.findall(r"^(\w+) (\d+)$", text, re.MULTILINE)}


def samples(read, *arguments):
    """Each as (event, tid, end, period, functions)."""
    found = []
    for block in read("script", "--ns", "-F", "tid,time,period,event,ip,sym", *arguments).out.strip().split("\n\n"):
        heading, *frames = block.splitlines()
        tid, time, period, event = heading.split()
        names = [frame.split()[1] for frame in frames]
        found.append((event[:-1], int(tid), int(time[:-1].replace(".", "")), int(period), names))
    return found


def time_in(found, *functions):
    return sum(period for _, _, _, period, names in found if set(functions) <= set(names))


def check_sleeps(read, facts, *arguments):
    absences = [sample for sample in samples(read, *arguments) if sample[0] == "offcpu-time"]
    for nap, asked in NAPS.items():
        running = facts[f"{nap}_cpu"]
        assert 0.95 * (facts[nap] - running) <= time_in(absences, nap) <= 1.05 * facts[nap], (nap, facts)
        assert time_in(absences, nap, "[blocked]") >= 0.95 * (asked - running), (nap, facts)
    assert time_in(absences, "doze") >= 0.95 * (facts["end"] - facts["dozing_since"])


def check_wall_time(read, facts):
    window = ",".join(f"{facts[end] // 10**9}.{facts[end] % 10**9:09}" for end in ("start", "end"))
    found = samples(read, "--wall", "--tid", facts["pid"], "--time", window)
    assert time_in(found) == approx(facts["end"] - facts["start"], rel=0.05)
    # Time that a hypervisor takes counts as running, but not by the program's own clock.
    assert time_in(found, "compute") - time_in(found, "compute", "[preempted]") >= 0.9 * facts["compute"]


def check_time_of_day(read, facts, zone):
    """The recording has the program's getppid call, and was made in a zone `zone` ahead of UTC."""
    text = read("script", "-F", "tod").out.strip()
    assert text.endswith(zone)
    assert facts["before"] - 10**6 <= datetime.fromisoformat(text).timestamp() * 10**9 <= facts["after"] + 10**6
    assert read("script", "-F", "tod", "--time", text[11:26] + ",").out.strip() == text
    assert read("script", "-F", "tod", "--time", "," + text[:19]).out == ""


def locks(text):
    """For each table, the rows: their type, name, count and time, and the stacks by role."""
    tables = {}
    for line in text.splitlines():
        if line.startswith("# "):
            rows = tables.setdefault(line.split()[1], [])
        elif match := LOCK_LINE.fullmatch(line):
            count, time, unit, role, indent, name = match.groups()
            if indent:
                rows[-1][role].append(name)
            else:
                facts = {"type": role, "name": name.split(" (pid")[0], "count": int(count)}
                rows.append({**facts, "time": float(time) * UNITS[unit], "waiter": [], "woken by": []})
    return tables


def check_locks(read, facts):
    tables = locks(read("lock", "contention").out)
    hot, by_name = tables["User"][0], {row["name"]: row for row in tables["User"]}
    assert (hot["name"], hot["type"], hot["count"]) == ("hot_lock", "mutex", 4)
    assert hot["time"] == approx(facts["hot_wait"], rel=0.05)
    assert re.match(r"want_hot \(contender.c:\d+\) <- waiter", hot["waiter"][0])
    assert re.match(r"hold_hot \(contender.c:\d+\) <- main", hot["woken by"][0])
    assert by_name["table+0x40"]["woken by"][0].startswith("hold_cold")
    assert by_name[hex(facts["heap_lock"])]["waiter"][0].startswith("want_heap")
    assert (by_name["shelf"]["type"], by_name["shelf"]["count"]) == ("rwlock", 3)
    apart = {row["type"]: row["name"] for row in tables["Condition"]}
    assert apart["condvar"] == "bell" and apart["join"].startswith("thread ")
    assert "bell" not in by_name


def check_naps_are_among(lengths, facts):
    """What the program measured may also hold other waits, for a CPU."""
    for nap, asked in NAPS.items():
        assert any(0.95 * (asked - facts[f"{nap}_cpu"]) <= length <= facts[nap] for length in lengths), (nap, facts)


def check_history(read, facts):
    lines = read("sched", "timehist", "--no-call-graph", "-t", facts["pid"]).out.splitlines()[3:]
    rows = [[float(word) * 1e6 for word in line.split()[-3:]] for line in lines]
    check_naps_are_among([wait for wait, _, _ in rows], facts)
    assert sum(run for _, _, run in rows) >= 0.9 * facts["compute"]
