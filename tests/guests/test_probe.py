"""Probes on a kernel function, a module's function and programs record the right hits and values."""

import pytest
from harness import BUILD, run
from probing import hits, line_of, sdt_flags

THIRD_ARGUMENT = {
    "amd64": "%dx",
    "i386": "%cx",
    "armhf": "%r2",
    "arm64": "%x2",
    "s390x": "%r4",
    "ppc64el": "%gpr5",
    "riscv64": "%a2",
    "mipsel": "%r6",
    "mips64el": "%r6",
}
SHAPE = "shape->corners[1].x shape->corners[1].y shape->next->name:string shape->tag:string shape->low shape->high"
PROBES = [
    f"measure scale flag:u visits {SHAPE} shape->small:u",
    f"second=probed.c:{line_of('second')} total",
    "note value",
    "many $params",
    "measure%return result=$retval:s32",
]


def prepare(board):
    def define(name, program, *probes):
        options = [word for probe in probes for word in ("-D", probe)]
        done = run(BUILD / "afar", "probe", "--symfs", board.overlay, "-x", f"/usr/local/bin/{program}", *options)
        (board.overlay / f"{name}.probes").write_text(done.out)

    mode = {"armhf": ["-marm"], "s390x": ["-no-pie"]}.get(board.target, [])
    for name, level in (("fast", "-O2"), ("plain", "-O0")):
        program = board.compile(name, "probed.c", level, *mode)
        define(name, name, *PROBES)
        run(f"{board.cross}strip", "--strip-debug", program)
    board.compile("marked", "marked.c", *mode, *sdt_flags())
    define("marked", "marked", "%shop:*")
    board.compile("thumb", "probed.c", *["-mips16"] * (board.target == "mipsel"))
    (board.overlay / "third-argument").write_text(THIRD_ARGUMENT[board.target])


JOB = """
third=$(cat /third-argument)
events() { cat /sys/kernel/tracing/kprobe_events /sys/kernel/tracing/uprobe_events; }

step kernel afar probe -a "vfs_write count=$third:u32" -a 'vfs_write%return written=$retval:s32'
step module afar probe -m virtio_blk -a "cache_type_store text=+0($third):string" \
  -a 'cache_type_store%return result=$retval:s32'
step record-kernel afar record -o kernel.data -e 'probe:vfs_write*' -- \
  dd if=/dev/zero of=/dev/null bs=77 count=5 status=none
step record-module afar record -o module.data -e 'probe:cache_type_store*' -- \
  sh -c 'for word in one two three; do printf $word >/sys/block/vda/cache_type; done; true'
step taken afar probe vfs_write
step forced afar probe -f vfs_write
step list afar probe -l
step remove afar probe -d 'probe:*'

step half afar probe -a vfs_read -a 'vfs_write %no_such_register'
events >after-half

for name in fast plain marked; do step apply-$name afar probe --apply /$name.probes; done
step record-fast afar record -o fast.data -e 'probe_fast:*' -- fast 3
step record-plain afar record -o plain.data -e 'probe_plain:*' -- plain 3
step record-marked afar record -o marked.data -e 'sdt_shop:*' -- marked
step remove-programs afar probe -q -d 'probe_* | sdt_*'

step function afar probe -x /usr/local/bin/fast measure
step record-function afar record -o function.data -e probe_fast:measure -- fast 4
step list-function afar probe -l
step thumb afar probe -n -x /usr/local/bin/thumb measure
step remove-elsewhere afar probe -x /usr/local/bin/plain -d measure
step remove-function afar probe -x /usr/local/bin/fast -d measure

sed s,bin/fast,bin/plain, /fast.probes >other-build.probes
step other-build afar probe --apply other-build.probes
printf '# build-id 0123456789abcdef [kernel]\\np:probe/read vfs_read+0\\n' >other-kernel.probes
step other-kernel afar probe --apply other-kernel.probes
events >at-end
"""


def recorded(guest, name):
    guest.step(f"record-{name}")
    return guest.afar("script", "-i", f"{name}.data", "-F", "event,trace").out


def test_kernel_function(guest, kprobes):
    assert "probe:vfs_write__return" in guest.step("kernel").out
    text = recorded(guest, "kernel")
    assert hits(text, "probe:vfs_write") == [{"count": "77"}] * 5
    assert hits(text, "probe:vfs_write__return") == [{"written": "77"}] * 5


def test_report_shows_the_name_and_the_arguments(guest, kprobes):
    report = guest.afar("report", "--stdio", "-i", "kernel.data").out
    assert "of event 'probe:vfs_write'" in report
    assert any(line.split()[0] == "100.00%" and "count=77" in line for line in report.splitlines() if line.strip())


def test_module_function(guest, kprobes):
    guest.step("module")
    text = recorded(guest, "module")
    assert hits(text, "probe:cache_type_store") == [{"text": f'"{word}"'} for word in ("one", "two", "three")]
    assert hits(text, "probe:cache_type_store__return") == [{"result": "-22"}] * 3


def test_names_listing_and_removal(guest, kprobes):
    assert "probe:vfs_write exists already" in guest.step("taken", 1).err
    assert "probe:vfs_write_1 " in guest.step("forced").out
    assert sorted(" ".join(line.split()) for line in guest.step("list").out.splitlines()) == [
        "probe:cache_type_store (on cache_type_store in virtio_blk with text)",
        "probe:cache_type_store__return (on cache_type_store%return in virtio_blk with result)",
        "probe:vfs_write (on vfs_write with count)",
        "probe:vfs_write_1 (on vfs_write)",
        "probe:vfs_write__return (on vfs_write%return with written)",
    ]
    assert guest.step("remove").out.count("Removed event: probe:") == 5


def test_a_failed_add_leaves_nothing(guest, kprobes):
    assert "Invalid register name" in guest.step("half", 1).err
    assert guest.text("after-half") == ""


@pytest.mark.parametrize("name", ["fast", "plain"])
def test_definitions_from_the_desk(guest, name):
    guest.step(f"apply-{name}")
    text, group = recorded(guest, name), f"probe_{name}"
    shape = {"x": "-3", "y": "400", "name": '"square"', "tag": '"tri"', "low": "5", "high": "17", "small": "200"}
    assert hits(text, f"{group}:measure") == [
        {"scale": str(-turn), "flag_u": "250", "visits": str(40 + turn), **shape} for turn in range(3)
    ]
    # For RISC-V, gcc writes no location views, and says that the line starts after its own addition.
    totals = ["650", "647", "644"] if (guest.target, name) == ("riscv64", "fast") else ["0", "-3", "-6"]
    assert [hit["total"] for hit in hits(text, f"{group}:second")] == totals
    assert [hit["value"] for hit in hits(text, f"{group}:note")] == ["0", "650", "-3", "647", "-6", "644"]
    assert [hit["result"] for hit in hits(text, f"{group}:measure__return")] == ["650", "647", "644"]
    assert hits(text, f"{group}:many") == [dict(zip("abcdefghi", [*"22345678", "-2"]))]


def test_markers(guest):
    guest.step("apply-marked")
    text = recorded(guest, "marked")
    assert hits(text, "sdt_shop:sale") == [{"arg1": item, "arg2": "21", "arg3": "7"} for item in ("-1", "0")]
    assert hits(text, "sdt_shop:audit") == [{"arg1": "1"}]


def test_function_probe_from_the_symbol_table(guest):
    guest.step("function")
    assert len(hits(recorded(guest, "function"), "probe_fast:measure")) == 4
    assert guest.step("list-function").out == "  probe_fast:measure   (on measure in /usr/local/bin/fast)\n"
    assert "no event matches measure" in guest.step("remove-elsewhere", status=1).err
    assert guest.step("remove-function").out == "Removed event: probe_fast:measure\n"


def test_thumb_and_mips16_code_is_refused(guest):
    refused = {"armhf": "Thumb", "mipsel": "MIPS16"}.get(guest.target, "")
    assert refused in guest.step("thumb", int(bool(refused))).err


def test_another_build_is_refused(guest):
    wanted = (guest.board.overlay / "fast.probes").read_text().split()[2]
    assert f"made for build id {wanted}" in guest.step("other-build", 1).err
    assert "made for build id 0123456789abcdef" in guest.step("other-kernel", 1).err
    assert guest.text("at-end") == ""
