"""The static program needs nothing else on the board, and says what it lacks."""

JOB = """
mkdir -p /tmp/empty/proc /tmp/empty/sys
cp /usr/local/bin/afar /tmp/empty
mount -t proc proc /tmp/empty/proc; mount -t sysfs sys /tmp/empty/sys
alone="env -i $(which chroot) /tmp/empty /afar"
step record $alone record -e page-faults -c 1 --call-graph unwind /afar version
step report $alone report --stdio -s comm -g none --no-children
step script $alone script -G -F event
step stat $alone stat -x, -e page-faults /afar version
step top $alone top --stdio -a -d 0.2 --iterations 1
step list $alone list sw
step tracepoint $alone stat -x, -e sched:sched_process_exec /afar version
step annotate $alone annotate
umount /tmp/empty/sys/kernel/tracing /tmp/empty/proc /tmp/empty/sys
"""


def test_it_works_in_an_empty_root(guest):
    assert guest.step("record").out.split()[:3] == guest.afar("version").out.split()[:3]
    assert ["100.00%", "afar"] in [line.split() for line in guest.step("report").out.splitlines()]
    assert set(guest.step("script").out.split()) == {"page-faults:"}
    assert int(guest.step("stat").err.split(",")[0]) > 0
    assert "[k] " in guest.step("top").out
    assert "cpu-clock" in guest.step("list").out


def test_it_mounts_tracefs_itself(guest):
    assert guest.step("tracepoint").err.split(",")[:3] == ["1", "", "sched:sched_process_exec"]


def test_it_names_the_build_that_has_the_other_commands(guest):
    assert "full build" in guest.step("annotate", status=1).err
