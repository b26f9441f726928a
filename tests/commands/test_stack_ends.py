"""Made-up samples in small assembly programs: why stacks end, and what each target needs on top."""

import struct

import pytest
from harness import BUILD, run
from naming import addresses, build, offset_of
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USER, USUAL, Event, PerfData

BASE, STACK, NO_FILE, GENERATED, SIGNAL_PAGE = 0x10000000, 0x70000000, 0x20000000, 0x30000000, 0x40000000


def function(name, body, cfi=True):
    body = f".cfi_startproc; {body}; .cfi_endproc" if cfi else body
    return f".globl {name}; .type {name}, %function; {name}: {body}; .size {name}, . - {name}\n"


class Program:
    """Labels that start with a dot name places without naming functions."""

    def __init__(self, folder, target, arch, source, registers, *flags):
        self.folder, self.arch, self.registers = folder, arch, registers
        self.order = ">" if arch == "s390x" else "<"
        # Before version 18, lld cannot link for s390x.
        compiler, *chosen = (
            [f"{target}-gnu-gcc"] if arch == "s390x" else ["clang", f"--target={target}", "-fuse-ld=lld"]
        )
        self.path = build(folder / "program", f".text; .fill 16, 1, 0\n{source}", *chosen, "-nostdlib", "-static",
                          *flags, compiler=compiler, language="assembler")  # fmt: skip
        self.labels = addresses(self.path)

    def at(self, place):
        return BASE + offset_of(self.path, self.labels[place]) if isinstance(place, str) else place

    def record(self, sample_type, registers, precise=0, ip=0, **sample):
        values = dict(sorted((self.registers[name], self.at(value)) for name, value in registers.items()))
        event = Event(
            type=0 if precise else 1,
            sample_type=sample_type,
            precise=precise,
            user_registers=sum(1 << index for index in values),
        )
        data = PerfData(event, arch=self.arch, big_endian=self.order == ">")
        data.mmap(7, BASE, 0x100000, "/program")
        for start, name in [(NO_FILE, "/missing.so"), (GENERATED, "//anon"), (SIGNAL_PAGE, "[sigpage]")]:
            data.mmap(7, start, 0x1000, name)
        data.sample(7, self.at(ip), registers=list(values.values()), **sample)
        return data.write(self.folder / "perf.data")

    def unwind(self, words, sample=None, **registers):
        """Why the stack ends, and then its functions."""
        narrow = self.arch == "armv7l"
        stack = struct.pack(f"{self.order}{len(words)}{'I' if narrow else 'Q'}", *map(self.at, words))
        sample_type = USUAL | CALLCHAIN | REGS_USER | STACK_USER
        path = self.record(sample_type, {"sp": STACK, **registers}, stack=stack, abi=2 - narrow, **(sample or {}))
        end, frames = run(BUILD / "tests/print_stack_ends", path, self.folder).out.split("\t")
        return " ".join([f"{end}:", *(frame.split("@")[0] for frame in frames.split())])

    def chain(self, afar, places, **registers):
        """What becomes of a chain that the kernel made."""
        sample_type = USUAL | CALLCHAIN | (REGS_USER if registers else 0)
        path = self.record(sample_type, registers, chain=[USER, *map(self.at, places)])
        printed = afar("script", "-i", path, "--symfs", self.folder, "-F", "ip,sym").out
        return [int(line.split()[0], 16) for line in printed.splitlines() if line.strip()]


X86 = (
    function("_start", ".cfi_undefined rip; call middle; .in_start: hlt")
    + function("middle", "push %rax; .cfi_adjust_cfa_offset 8; call *%rax; .in_middle: call leaf; ud2")
    + function("leaf", "ret")
    + function("with_pointer", ".cfi_def_cfa rbp, 16; .cfi_offset rbp, -16; call leaf; .in_with_pointer: ud2")
    + function("with_register", ".cfi_def_cfa rbx, 8; call leaf; .in_with_register: ud2")
    + function("saver", ".cfi_def_cfa_offset 16; .cfi_offset rbx, -16; call leaf; .in_saver: ud2")
    + function("bare", "xor %rsp, %rsp; .in_bare: ud2", cfi=False)
    + function("hides_frame", "push %rbx; .in_hides_frame: pop %rbx; ret")
    + function("has_dead_jump", "ja .in_hides_frame; jmp *%rax")
    # Its first byte is no instruction, so its frame cannot be worked out from its start either.
    + function("never_returns", ".byte 6; push %rax; call leaf; .in_never_returns: nop", cfi=False)
    + function("follower", "add $24, %rsp; ret", cfi=False)
    + function("clones", "mov $56, %eax; syscall; .after_clone: ret", cfi=False)
    + function("clones3", "mov $435, %eax; syscall; .after_clone3: ret")
    + function("unblocks", "mov $14, %eax; syscall; .after_unblocking: ret", cfi=False)
)
X86_REGISTERS = {"ax": 0, "si": 4, "bp": 6, "sp": 7, "ip": 8}
ROOT = [0, ".in_start"]


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("x86"), "x86_64-linux", "x86_64", X86, X86_REGISTERS)


@pytest.mark.parametrize(
    ("ip", "bp", "words", "expected"),
    [
        ("leaf", 0, [".in_middle", *ROOT], "root reached: leaf middle _start"),
        ("leaf", 0, [".in_middle", 0], "copy exhausted: leaf middle"),
        ("bare", 0, [".in_middle", *ROOT], "root reached: bare middle _start"),
        (".in_bare", 0, [".in_middle", *ROOT], "no rule: bare"),
        ("leaf", 0, [NO_FILE + 9, *ROOT], "file missing: leaf ?"),
        ("leaf", 0, [".in_middle", 0, 0x1234], "bad address: leaf middle"),
        ("leaf", STACK + 8, [".in_with_pointer", STACK + 8, ".in_with_pointer"],
         "no progress: leaf with_pointer with_pointer"),
        # The fast path forgets %rbx, so the interpreter has to start again.
        ("leaf", 0, [".in_saver", STACK + 32, ".in_with_register", 0, ".in_start"],
         "root reached: leaf saver with_register _start"),
        (GENERATED + 9, STACK, [0, ".in_middle", *ROOT], "root reached: ? middle _start"),
        (GENERATED + 9, STACK, [0, "leaf", *ROOT], "no rule: ?"),
        (".in_hides_frame", 0, [".in_start", ".in_middle", *ROOT], "root reached: hides_frame middle _start"),
        ("has_dead_jump", 0, [".in_middle", ".in_start", ".in_start"], "root reached: has_dead_jump middle _start"),
        ("leaf", 0, [".in_never_returns", 0, 0, 0, ".in_middle", *ROOT], "no rule: leaf never_returns"),
        # Only the root can have called it, unless the root's address is a copy of one further up.
        ("leaf", 0, [".in_never_returns", 0, "leaf", ".in_start"], "root reached: leaf never_returns _start"),
        ("leaf", 0, [".in_never_returns", ".in_start", ".in_middle", *ROOT], "no rule: leaf never_returns"),
        ("leaf", 0, [".in_never_returns", NO_FILE + 9, ".in_start"], "no rule: leaf never_returns"),
    ],
)  # fmt: skip
def test_ends(x86, ip, bp, words, expected):
    assert x86.unwind(words, ip=ip, bp=bp) == expected


@pytest.mark.parametrize(
    ("ip", "ax", "si", "expected"),
    [
        (".after_clone", 0, STACK, "clones"),
        (".after_clone3", 0, 88, "clones3"),
        (".after_clone", 77, STACK + 0x10000, "clones middle _start"),  # the parent
        (".after_clone", 0, 0, "clones middle _start"),  # the child of a fork
        (".after_unblocking", 0, STACK, "unblocks middle _start"),
    ],
)
def test_only_clone_starts_a_thread(x86, ip, ax, si, expected):
    assert x86.unwind([".in_middle", *ROOT], ip=ip, ax=ax, si=si) == f"root reached: {expected}"


def test_the_depth_limit(afar, x86):
    assert x86.unwind([".in_middle", 0] * 9 + [".in_start"], ip="leaf").count("middle") == 9
    printed = afar("script", "-i", x86.folder / "perf.data", "--symfs", x86.folder, "-F", "ip,sym", "--max-stack", "3")
    assert printed.out.split()[1::2] == ["leaf", "middle", "middle"]


ARM = (
    ".cfi_sections .debug_frame; .syntax unified\n"
    + function("_start", ".fnstart; .cantunwind; bl by_cfi; .in_start: udf #0; .fnend", cfi=False)
    + ".fill 256, 1, 0\n"
    + function("by_cfi", ".fnstart; .cantunwind; push {r4, lr}; .cfi_def_cfa_offset 8; .cfi_offset lr, -4; "
               "blx by_exidx; .in_by_cfi: udf #0; .fnend")
    + ".thumb\n"
    + function("by_exidx", ".fnstart; .save {r7, lr}; push {r7, lr}; .pad #8; sub sp, #8; .after_prologue: "
               "bl leaf; .in_by_exidx: add sp, #8; pop {r7, pc}; .fnend", cfi=False)
    + function("leaf", ".fnstart; adds r0, #1; adds r1, #1; bx lr; .fnend", cfi=False)
    + function("__aeabi_unwind_cpp_pr0", "bx lr", cfi=False)
)  # fmt: skip


def test_arm_mixes_its_tables_and_crosses_signal_frames(tmp_path):
    arm = Program(tmp_path, "armv7a-linux-gnueabihf", "armv7l", ARM, {"sp": 13, "lr": 14, "pc": 15})
    leaf, link, entry = arm.at("leaf") - 1, arm.at(".in_by_exidx") | 1, arm.at("by_exidx") - 1
    outer = [0, ".in_start"]
    frames = [0, 0, 0, ".in_by_cfi", *outer]
    assert arm.unwind(frames, pc=leaf, lr=link) == "root reached: leaf by_exidx by_cfi _start"
    # EXIDX describes neither a prologue nor an epilogue.
    assert arm.unwind(outer, pc=entry, lr=".in_by_cfi") == "root reached: by_exidx by_cfi _start"
    assert arm.unwind(frames[2:], pc=link + 1, lr=link) == "root reached: by_exidx by_cfi _start"

    for head in ([0x5AC3C35A] + [0] * 7, [0] * 40):  # without SA_SIGINFO, and with it
        context = [*head, *[0] * 13, STACK + 4 * (len(head) + 16), ".in_by_cfi", entry]
        assert arm.unwind(context + outer, pc=leaf, lr=SIGNAL_PAGE + 8) == "root reached: leaf ? by_exidx by_cfi _start"


@pytest.mark.parametrize("section", [".eh_frame", ".debug_frame"])
def test_cfi_marks_a_signal_frame_in_either_section(afar, tmp_path, section):
    source = (
        function("_start", ".cfi_undefined rip; call interrupted; .in_start: hlt")
        + function("interrupted", "ud2")
        + function("restorer", ".cfi_signal_frame; .cfi_def_cfa_offset 16; ud2")
    )
    # GNU as writes the augmentation "S" in .debug_frame, as in the C library of Debian's armhf.
    program = Program(tmp_path, "x86_64-linux", "x86_64", f".cfi_sections {section}\n{source}", {"sp": 7, "ip": 8},
                      "-fno-integrated-as")  # fmt: skip
    expected = "root reached: restorer interrupted _start"
    assert program.unwind([0, "interrupted", ".in_start"], ip="restorer") == expected
    assert afar("script", "-i", tmp_path / "perf.data", "--symfs", tmp_path).err == ""


ARM64 = (
    function("_start", ".cfi_undefined x30; bl middle; .in_start: brk #0")
    + function("middle", "stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8; "
               ".cfi_offset x29, -16; bl leaf; .in_middle: brk #0")
    + function("leaf", "ret")
    + function("trampoline", "mov x8, #139; svc #0", cfi=False)
)  # fmt: skip


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("arm64"), "aarch64-linux", "aarch64", ARM64, {"lr": 30, "sp": 31, "pc": 32})


def test_arm64_takes_signatures_off_and_crosses_signal_frames(arm64):
    signed = arm64.at(".in_start") | 0x2A << 48
    assert arm64.unwind([0, signed], pc="leaf", lr=".in_middle") == "root reached: leaf middle _start"
    context = [*[0] * (39 + 30), ".in_start", STACK + 0x1000, "middle"]
    assert arm64.unwind(context, pc="leaf", lr="trampoline") == "root reached: leaf trampoline middle _start"


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        (["leaf", ".in_start"], ["leaf", ".in_middle", ".in_start"]),
        ([".in_middle", ".in_start"], [".in_middle", ".in_start"]),
    ],
)
def test_arm64_chains_get_the_caller_of_a_leaf(afar, arm64, chain, expected):
    assert arm64.chain(afar, chain, lr=".in_middle") == [arm64.at(place) for place in expected]


POWERPC = (
    ".abiversion 2\n"
    + function("_start", "bl caller; .in_start: trap")
    + function("caller", "bl leaf; .in_caller: bl leaf; .stale: trap")
    + function("leaf", "stdu 1, -48(1); .cfi_def_cfa_offset 48; .with_frame: mflr 0; std 0, 64(1); "
               ".cfi_offset lr, 16; .link_saved: trap")
)  # fmt: skip


def test_powerpc_chains_lose_the_stale_caller(afar, tmp_path):
    powerpc = Program(tmp_path, "powerpc64le-linux", "ppc64le", POWERPC, {})
    for chain in (
        ["leaf", ".in_caller", ".in_start"],
        [".with_frame", ".in_caller", ".stale", ".in_start"],
        [".link_saved", ".stale", ".in_caller", ".in_start"],
    ):
        assert powerpc.chain(afar, chain) == [powerpc.at(place) for place in chain if place != ".stale"]


def s390x_caller(name, body):
    prologue = ("stmg %r11, %r15, 88(%r15); .cfi_offset 11, -72; .cfi_offset 14, -48; .cfi_offset 15, -40; "
                "aghi %r15, -160; .cfi_def_cfa_offset 320; lgr %r11, %r15; .cfi_def_cfa_register 11")  # fmt: skip
    return function(name, f"{prologue}; {body}; brasl %r14, leaf; .in_{name}: lmg %r11, %r15, 248(%r11); br %r14")


S390X = (
    function("_start", ".cfi_undefined 14; brasl %r14, fixed; .after_fixed: brasl %r14, growing; .after_growing: nopr")
    + s390x_caller("fixed", "lghi %r1, 1")
    + s390x_caller("growing", "sgr %r15, %r2")
    + function("leaf", "ldgr %f2, %r11; .cfi_register 11, 17; lghi %r11, 1; .in_leaf: lgdr %r11, %f2; br %r14")
    + function("clones", "svc 120; .after_clone: br %r14")
)


@pytest.fixture(scope="module")
def s390x(tmp_path_factory):
    registers = {"r2": 2, "r3": 3, "r11": 11, "lr": 14, "sp": 15, "f2": 18, "pc": 33}
    return Program(tmp_path_factory.mktemp("s390x"), "s390x-linux", "s390x", S390X, registers)


def saved_by_prologues(size, *frames):
    """A stack of `size` words with, for each (word, return address), the save area that starts there."""
    words = [0] * size
    for start, returns in frames:
        words[start + 14 : start + 16] = returns, STACK + 8 * start
    return words


@pytest.mark.parametrize(
    ("caller", "words", "expected"),
    [
        ("fixed", saved_by_prologues(80, (20, ".after_fixed")), "root reached: leaf fixed _start"),
        ("fixed", [0] * 30, "copy exhausted: leaf fixed"),
        ("growing", saved_by_prologues(80, (50, ".after_growing")), "root reached: leaf growing _start"),
        # Earlier calls left frames in what alloca() took: of another function, and of this one.
        ("growing", saved_by_prologues(80, (20, ".after_fixed"), (50, ".after_growing")),
         "root reached: leaf growing _start"),
        ("growing", saved_by_prologues(80, (20, ".after_growing"), (50, ".after_growing")), "no rule: leaf growing"),
    ],
)  # fmt: skip
def test_s390x_ignores_stale_floating_point_registers(s390x, caller, words, expected):
    assert s390x.unwind(words, pc=".in_leaf", lr=f".in_{caller}", r11=1, f2=STACK + 0x100000) == expected


@pytest.mark.parametrize(("result", "expected"), [(0, "clones"), (77, "clones _start")])
def test_s390x_knows_a_new_thread(s390x, result, expected):
    registers = {"pc": ".after_clone", "lr": ".after_fixed", "r2": result, "r3": 0x3D0F00}
    assert s390x.unwind([0] * 20, **registers) == f"root reached: {expected}"
