"""top on a whole machine: modules, also those loaded meanwhile, and other mount namespaces."""

from truth import ZRAM, ZRAM_MODULES, Kallsyms

MODULES = ZRAM_MODULES


def prepare(board):
    board.compile("known_stacks", "known_stacks.c", "-pthread")


JOB = f"""
{ZRAM}
top="afar top --stdio -e cpu-clock -F 300 -E 100 -d 1"
# usage: until_shown NAME TEXT COMMAND...      repeats COMMAND until NAME.out has TEXT
until_shown() {{
  name=$1 text=$2; shift 2
  for try in $(seq 100); do grep -qsF "$text" $name.out && break; "$@"; done
}}

zram_start
(while [ ! -e stop ]; do $zram_work; done) 2>/dev/null &
# On mips64el the module itself has as few as one sample in 1,500.
until_shown loaded '[zram]' step loaded $top -a --iterations 2 -d 3 -E 500
step graph $top -a --iterations 1 --call-graph fp,folded,0 --no-children
touch stop; wait
cat /proc/kallsyms >kallsyms
zram_stop

rmmod zram
$top -z >late.out 2>late.err &
until_shown late '[k] ' sleep 1
insmod $(find /lib/modules/ -name zram.ko)
zram_start
until_shown late '[zram]' $zram_work
kill $!; wait $!; echo $? >late.status
zram_stop

last_cpu=$(($(nproc) - 1))
# Its path leads to another program outside its namespace.
mkdir /tmp/private; cp /usr/local/bin/afar /tmp/private/program
taskset $((1 << last_cpu)) unshare -m sh -c '
    mount -t tmpfs none /tmp/private; cp /usr/local/bin/known_stacks /tmp/private/program
    exec /tmp/private/program 10000000' &
for try in $(seq 100); do grep -qx program /proc/$!/comm && break; sleep 0.2; done
step container $top -C $last_cpu --iterations 1 --sort cpu,comm,dso,sym
rm /proc/$!/root/tmp/private/program
step deleted $top -p $! --iterations 1 --call-graph unwind,folded,0 --no-children
kill $!
"""


def rows(guest, step):
    return [line.split() for line in guest.step(step).out.splitlines() if "% " in line and "PerfTop" not in line]


def check_zram(guest, step):
    names = {row[3] for row in rows(guest, step) if row[1] == "[zram]"}
    assert names and names <= Kallsyms(guest.text("kallsyms")).functions_of("[zram]")


def test_functions_of_a_module(guest, cpus):
    check_zram(guest, "loaded")
    assert guest.step("loaded").out.count(f"(all, {cpus} CPU") == 2
    assert any(row[1] == "[kernel.kallsyms]" and not row[3].startswith("0x") for row in rows(guest, "loaded"))


def test_a_module_that_is_loaded_meanwhile(guest):
    check_zram(guest, "late")


def test_kernel_stacks(guest):
    assert any("zram_submit_bio;" in line and ";vfs_write;" in line for line in guest.step("graph").out.splitlines())


def test_a_program_in_another_mount_namespace(guest, cpus):
    assert f"(all, CPU: {cpus - 1})" in guest.step("container").out
    assert rows(guest, "container")[0][1:] == [f"00{cpus - 1}", "program", "program", "[.]", "burn_nested"]
    assert {row[1] for row in rows(guest, "container")} == {f"00{cpus - 1}"}
    assert "burn_nested;second;first;main" in guest.step("deleted").out
