"""A board records its KVM guest, and the desk reads that."""

import re

import pytest

NEEDS_KVM = True
EXITS = 300
SYMBOLS = {0x1000: "_text", 0x1008: "guest_loop", 0x1010: "guest_leave", 0x2000: "_etext"}


def prepare(board):
    board.compile("kvm_guest", "kvm_guest.c")
    board.compile("known_loop", "known_loop.c", "-fomit-frame-pointer")
    (board.overlay / "guest-kallsyms").write_text("".join(f"{at:016x} T {name}\n" for at, name in SYMBOLS.items()))


JOB = f"""
cp /guest-kallsyms kallsyms
step exits afar kvm -o exits.data stat record kvm_guest {EXITS}
step perf_exits perf kvm -i exits.data stat report
step samples afar kvm --guestkallsyms kallsyms record -c 500000 -g kvm_guest 100
step perf_samples perf kvm --guestkallsyms kallsyms report --stdio --no-children -g none
step by_perf perf kvm --guestkallsyms kallsyms -o by-perf.data record -c 500000 kvm_guest 100
step report afar kvm report

kvm_guest 0 &
vm=$!
mkdir -p mount/$vm/proc mount/$vm/sys/kernel
cp kallsyms mount/$vm/proc
cat /sys/kernel/notes >mount/$vm/sys/kernel/notes
step mounted afar kvm --host --guestmount mount record -a -c 500000 known_loop 50000000
kill $vm
"""


def exit_counts(text):
    return {name: int(count) for name, count in re.findall(r"^ *(\S+) +(\d+) +[\d.]+%", text, re.MULTILINE)}


def shares(text):
    """By file and symbol."""
    rows = re.findall(r"^ +([\d.]+)% +\S+ +(\S+) +(\[.\] \S+)", text, re.MULTILINE)
    return {(file, symbol): float(share) for share, file, symbol in rows}


def report(guest, *options):
    done = guest.afar("kvm", *options, "report", "--stdio", "--no-children", "-g", "none", "--symfs", guest.sysroot)
    return shares(done.out)


def test_the_desk_shows_every_exit(guest):
    guest.step("exits")
    counts = exit_counts(guest.afar("kvm", "-i", "exits.data", "stat", "report").out)
    assert counts["DABT_LOW"] == EXITS
    assert counts == exit_counts(guest.step("perf_exits").err + guest.step("perf_exits").out)
    by_address = guest.afar("kvm", "-i", "exits.data", "stat", "report", "--event", "mmio").out
    assert exit_counts(by_address) == {"0x100000:W": EXITS}


@pytest.mark.parametrize(("step", "file"), [("samples", "perf.data.guest"), ("by_perf", "by-perf.data")])
def test_the_desk_names_the_loop(guest, step, file):
    guest.step(step)
    assert report(guest, "-i", file, "--guestkallsyms", "kallsyms")["[guest.kernel.kallsyms]", "[g] guest_loop"] > 95


def test_perf_names_it_in_our_recording(guest):
    assert shares(guest.step("perf_samples").out)["[guest.kernel.kallsyms]", "[g] guest_loop"] > 95


def test_symbols_of_another_kernel_are_refused(guest):
    (guest.folder / "other").write_text(guest.text("kallsyms").replace("2000 T", "3008 T"))
    done = guest.afar("kvm", "--guestkallsyms", "other", "report", "--stdio")
    assert "guest_loop" not in done.out
    assert "other: is of another kernel" in done.err


def test_a_mounted_guest_beside_the_host(guest):
    guest.step("mounted")
    (root,) = (guest.folder / "mount").iterdir()
    kernel = f"[guest.kernel.kallsyms.{root.name}]"
    found = report(guest, "--host", "--guestmount", "mount")
    assert found[kernel, "[g] guest_loop"] > 10
    assert found["known_loop", "[.] count_down"] > 10
    ids = dict(line.split()[::-1] for line in guest.afar("kvm", "--host", "buildid-list").out.splitlines())
    assert ids[kernel] == ids["[kernel.kallsyms]"]


def test_the_board_sends_reports_to_the_desk(guest):
    assert "'kvm report' is not in the board build" in guest.step("report", status=1).err
