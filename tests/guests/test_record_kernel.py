"""What afar record needs of the kernel: its symbols, its other CPUs, its switches and its settings."""


def prepare(board):
    board.compile("recorded", "recorded.c", "-pthread")


JOB = """
step pointers afar record -o pointers.data -e timer:hrtimer_start recorded nap 10
step moved afar record -o moved.data -e cpu-clock -F 500 -C 1 taskset 1 \
    sh -c '(sleep 1; taskset -p 2 $(pidof recorded) >/dev/null; echo spin 100) | recorded'
step waits afar record -o waits.data -e cpu-clock -F 200 --off-cpu --call-graph unwind recorded nap 300
step compressed afar record -z true

restriction=$(cat /proc/sys/kernel/kptr_restrict)
echo 2 >/proc/sys/kernel/kptr_restrict
step hidden afar record -o hidden.data -e cpu-clock -F 500 recorded spin 100
echo $restriction >/proc/sys/kernel/kptr_restrict
"""


def script(guest, name, *arguments):
    guest.step(name)
    return guest.afar("script", "-i", f"{name}.data", "--symfs", guest.sysroot, "--no-inline", *arguments).out


def test_a_tracepoints_pointer_is_named(guest):
    assert "function=hrtimer_wakeup" in script(guest, "pointers", "-F", "trace")


def test_mappings_that_were_made_on_another_cpu(guest, second_cpu):
    assert " spin\n" in script(guest, "moved", "-F", "ip,sym")


def test_a_wait_has_its_stack_and_length(guest):
    blocks = script(guest, "waits", "-F", "event,period,ip,sym").split("\n\n")
    waits = [int(block.split()[0]) for block in blocks if "offcpu-time" in block and " nap\n" in block]
    assert sum(waits) >= 290_000_000


def test_the_board_says_why_it_cannot_compress(guest):
    assert "no libzstd" in guest.step("compressed", status=1).err


def test_hidden_addresses_name_the_setting(guest):
    assert "kernel.kptr_restrict is 2" in guest.step("hidden").err
    assert " spin\n" in script(guest, "hidden", "-F", "ip,sym")
