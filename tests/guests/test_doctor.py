"""doctor on a real kernel: modules that come and go, and what it says of the machine."""

import json

from truth import ZRAM_MODULES

MODULES = ZRAM_MODULES

JOB = """
zram=$(find /lib/modules/ -name zram.ko)
step loading afar record -e cpu-clock -F 2000 -g sh -c "for i in $(seq -s ' ' 30); do rmmod zram; insmod $zram; done"
step found afar doctor --json
step machine afar doctor --machine --json
step everywhere afar record -a -o everywhere.data true
"""


def test_root_is_not_told_to_be_root_for_code_that_came_and_went(guest):
    guest.step("loading")
    files = json.loads(guest.step("found").out)["files"]
    assert "[kernel.kallsyms]" in [file["path"] for file in files]
    assert [file["remedy"] for file in files if "as root" in (file["remedy"] or "")] == []


def test_all_cpus_can_be_recorded_as_it_says(guest):
    passes = {check["check"]: check["passes"] for check in json.loads(guest.step("machine").out)["checks"]}
    assert passes["system-wide"] and passes["tracepoints"]
    guest.step("everywhere")
