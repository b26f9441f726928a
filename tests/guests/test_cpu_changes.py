"""CPUs that come online during a recording are sampled, and throttling is told."""

import pytest


def prepare(board):
    board.compile("busy_stacks", "busy_stacks.c", "-pthread", "-fasynchronous-unwind-tables")


JOB = """
online=/sys/devices/system/cpu/cpu1/online
work="sleep 1; taskset 2 busy_stacks 1 1 400"
record="afar record -F 200 --sample-cpu -e cpu-clock"

echo 0 >$online
step command $record -o command.data sh -c "echo 1 >$online; $work"
echo 0 >$online
step system $record -e task-clock -a -o system.data sh -c "echo 1 >$online; $work"
step bounce $record -e task-clock -a -o bounce.data sh -c "echo 0 >$online; echo 1 >$online; $work"
echo 1 >$online
step perf perf script -i system.data -F comm,cpu,event

rate=/proc/sys/kernel/perf_event_max_sample_rate
before=$(cat $rate)
echo 100 >$rate
step throttled afar record -e cpu-clock -c 500000 -o throttled.data busy_stacks 1 1 300
echo $before >$rate
"""


@pytest.mark.parametrize(("name", "events"), [("command", 1), ("system", 2), ("bounce", 2)])
def test_the_new_cpu_is_sampled(guest, second_cpu, name, events):
    guest.step(name)
    done = guest.afar("script", "-i", f"{name}.data", "--symfs", guest.sysroot, "-F", "cpu,event,ip,sym")
    spins = [words for words in map(str.split, done.out.splitlines()) if words[-1] == "spin"]
    assert {words[0] for words in spins} == {"[001]"}
    for event in ["cpu-clock:", "task-clock:"][:events]:
        assert sum(words[1] == event for words in spins) >= 10
    assert "belongs to no event" not in done.err


def test_perf_reads_its_samples(guest, second_cpu):
    lines = [line.split() for line in guest.step("perf").out.splitlines()]
    assert ["busy_stacks", "[001]", "task-clock:"] in lines


def test_throttling_is_told_at_the_end(guest):
    said = guest.step("throttled").err
    assert "throttled sampling" in said and "perf_event_max_sample_rate" in said
