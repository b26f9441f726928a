"""The timechart's idle, frequency and lost-event rows, from recordings of a whole machine."""

import re
from xml.etree import ElementTree

MODULES = ["cpufreq-dt", "cpufreq_userspace"]

# `phases` keeps CPU 0 busy, and then sleeps; its speeds are set only where there is cpufreq.
# `flood` stops its recorder while it overfills the buffers.
JOB = """
export POLICY=/sys/devices/system/cpu/cpufreq/policy0
cat >spin <<'END'
#!/usr/sbin/sh
while [ $((rounds += 1)) -lt 3000 ]; do :; done
END
chmod +x spin
cat >phases <<'END'
echo userspace >$POLICY/scaling_governor
echo 500000 >$POLICY/scaling_setspeed
./spin
echo 1000000 >$POLICY/scaling_setspeed
sleep 1
END
cat >flood <<'END'
set -- $(grep -m1 KernelPageSize /proc/self/smaps) # the buffer is two pages of so many KiB
sleep 0.2
kill -STOP $PPID
for round in $(seq $((8 * $2))); do usleep 100; done
sleep 0.3
kill -CONT $PPID
sleep 0.5
END
step phases afar timechart record -N -o phases.data -- taskset 1 sh phases
echo performance >$POLICY/scaling_governor
step flood afar timechart record -N -m 2 -o flood.data -- sh flood
"""
WIDTH, LEFT, PLOT = 12000, 220, 11760  # pixels; enough for captions, however slow the guest is


def chart(guest, name):
    guest.step(name)
    guest.afar("timechart", "-i", f"{name}.data", "-w", WIDTH, "-o", f"{name}.svg")
    return ElementTree.parse(guest.folder / f"{name}.svg").getroot()


def bars(root, label, style):
    """The left, right and height of each, in pixels."""
    (row,) = (row for row in root.findall("{*}g") if row.findtext("{*}text") == label)
    path = "".join(each.get("d") for each in row.findall(f"{{*}}path[@class='{style}']"))
    return [tuple(map(float, bar)) for bar in re.findall(r"M([\d.]+) \d+H([\d.]+)v(\d+)", path)]


def area(found, left, right):
    """The share of the row between two places that the bars fill."""
    return (
        sum(max(min(end, right) - max(start, left), 0) * height for start, end, height in found) / (right - left) / 14
    )


def busy_stretch(root):
    (label,) = (text.text for text in root.findall("{*}g[@class='task']/{*}text") if text.text.startswith("spin["))
    runs = bars(root, label, "running")
    return runs[0][0], runs[-1][1]


def test_a_cpu_is_idle_while_its_task_sleeps_and_not_while_it_spins(guest):
    root = chart(guest, "phases")
    start, end = busy_stretch(root)
    idle = bars(root, "CPU 0 idle", "idle")
    assert area(idle, start, end) < 0.1
    # A bar's height is the depth of the idle state, which differs between machines.
    assert area([(left, right, 14) for left, right, _ in idle], end, LEFT + PLOT) > 0.1


def test_the_frequency_row_has_the_speeds_that_were_set(guest):
    root = chart(guest, "phases")
    if guest.target != "armhf":  # scripts/targets.sh gives no other guest frequencies
        assert "frequency" not in [path.get("class") for path in root.findall("{*}g/{*}path")]
        return
    start, end = busy_stretch(root)
    *_, slow, fast = bars(root, "CPU 0 frequency", "frequency")
    assert (slow[2], fast[2]) == (7, 14)
    assert slow[0] <= start < slow[1] and fast[0] == slow[1]
    assert {"500 MHz", "1000 MHz"} <= {text.text for text in root.findall("{*}g[@class='power']/{*}text")}


def test_lost_events_are_a_gap_that_ends_before_the_last_sleep(guest):
    root = chart(guest, "flood")
    gaps = [gap for gap in root.findall("{*}rect[@class='gap']") if gap.findtext("{*}title")]
    assert "lost" in guest.step("flood").err
    assert "events lost" in [text.text for text in root.findall("{*}text")]
    widest = max(gaps, key=lambda gap: float(gap.get("width")))
    left, width = float(widest.get("x")), float(widest.get("width"))
    assert left > LEFT and width > 1 and left + width < LEFT + PLOT
    assert re.fullmatch(r"events of CPU \d were lost", widest.findtext("{*}title"))
