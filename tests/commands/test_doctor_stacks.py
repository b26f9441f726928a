"""doctor calls a stack complete only if no frame is missing, and gives each fault its own fix."""

import pytest
from harness import run
from naming import build, put
from perfdata import CALLCHAIN, IN_KERNEL, KERNEL, REGS_USER, USER, USUAL, Event, PerfData
from recording import CLOCK, need_events, record
from shipping import KERNEL_START, PID
from test_doctor import STACK_COPY, diagnose, facts
from test_stack_ends import BASE, GENERATED, NO_FILE, STACK, Program, function

COMMAND_LINE = 11
KERNEL_NAMES = ["_text", "do_io", "load_elf_binary", "do_exit", "do_init_module", "ret_from_fork", "_etext"]
IN = {name: KERNEL_START + 0x100 * number + 8 for number, name in enumerate(KERNEL_NAMES)}

X86_FRAME = "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16"
X86 = (
    function("main", "call framed; .in_main: ret")
    + function("framed", f"{X86_FRAME}; .pushed: mov %rsp, %rbp; .cfi_def_cfa_register rbp; call leaf; .in_framed: ud2")
    + function("frameless", "push %rax; .cfi_def_cfa_offset 16; call framed; .in_frameless: ud2")
    + function("leaf", "ret")
    + function("bare", "ud2", cfi=False)
    + function("Builtins_JSEntry", "ud2", cfi=False)
)
ARM64 = (
    function("main", "bl framed; .in_main: brk #0")
    + function("framed", "stp x29, x30, [sp, #-32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32; "
               ".cfi_offset x30, -24; mov x29, sp; bl leaf; .in_framed: brk #0")
    + function("frameless", "str x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; "
               "bl framed; .in_frameless: brk #0")
    + function("leaf", "ret")
)  # fmt: skip


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("x86"), "x86_64-linux", "x86_64", X86, {"sp": 7, "ip": 8})


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("arm64"), "aarch64-linux", "aarch64", ARM64, {"lr": 30})


def verdicts(found):
    return ["complete"] * found["complete"] + [
        cut["reason"] for cut in found["incomplete"] for _ in range(cut["stacks"])
    ]


def judge_chain(afar, program, places, **registers):
    sample_type = USUAL | CALLCHAIN | (REGS_USER if registers else 0)
    path = program.record(sample_type, registers, chain=[USER, *map(program.at, places)])
    return verdicts(diagnose(afar, path, "--symfs", program.folder))


@pytest.mark.parametrize(
    ("chain", "verdict"),
    [
        ([".in_framed", ".in_framed", ".in_main"], "complete"),
        (["main"], "complete"),
        (["leaf", ".in_main"], "complete"),  # the call in main() shows the caller
        (["leaf", GENERATED + 9, ".in_main"], "skips-callers"),
        ([".pushed", ".in_main"], "skips-callers"),
        ([".in_framed", ".in_frameless", ".in_main"], "skips-callers"),
        ([".in_framed", ".in_main", ".in_frameless"], "complete"),
        ([".in_framed", GENERATED + 9, ".in_main"], "complete"),
        ([".in_framed", NO_FILE + 9, ".in_main"], "unchecked"),
    ],
)
def test_a_chain_that_reaches_main_can_lack_frames(afar, x86, chain, verdict):
    assert judge_chain(afar, x86, chain) == [verdict]


def test_on_arm64_the_link_register_mends_only_the_leaf(afar, arm64):
    assert judge_chain(afar, arm64, ["leaf", ".in_main"], lr=".in_framed") == ["complete"]
    assert judge_chain(afar, arm64, ["leaf", ".in_main"]) == ["skips-callers"]
    assert judge_chain(afar, arm64, [".in_framed", ".in_frameless", ".in_main"], lr=".in_framed") == ["skips-callers"]


def test_go_keeps_frame_pointers_that_its_tables_do_not_mention(afar, tmp_path):
    source = ".cfi_sections .debug_frame\n" + X86 + '.section .note.go.buildid, "a"; .long 0, 0, 0\n'
    program = Program(tmp_path, "x86_64-linux", "x86_64", source, {})
    assert judge_chain(afar, program, [".in_frameless", ".in_main"]) == ["complete"]
    assert judge_chain(afar, program, ["leaf", GENERATED + 9, ".in_main"]) == ["skips-callers"]


def with_kernel(afar, *events, **options):
    """A recording with a program and a kernel, and the options that name the kernel."""
    data = PerfData(*events, **options)
    data.kernel_mmap(KERNEL_START, IN["_etext"] - 8 - KERNEL_START)
    data.mmap(PID, BASE, 0x100000, "/program")
    table = "".join(f"{address - 8:x} T {name}\n" for name, address in IN.items())
    return data, ("--kallsyms", put(afar.folder / "kallsyms", table))


def test_samples_without_user_frames_count_against_it(afar):
    data, kernel = with_kernel(afar, arch="sparc64")
    data.sample(PID, BASE, chain=[])
    data.sample(PID, BASE, chain=[])
    data.sample(PID, IN["do_io"], mode=IN_KERNEL, chain=[KERNEL, IN["do_io"]])
    data.sample(PID, IN["do_io"], mode=IN_KERNEL, chain=[KERNEL, IN["do_io"], IN["ret_from_fork"]])
    data.sample(2, IN["do_io"], mode=IN_KERNEL, chain=[KERNEL, IN["do_io"]])
    found = diagnose(afar, data, *kernel)
    assert verdicts(found) == ["complete", "complete", "no-stack", "no-stack", "no-user-stack"]
    assert all("of this processor" in cut["remedy"] for cut in found["incomplete"])
    assert "2 of 5 stacks are complete" in afar("doctor", *kernel, "--min-complete", "41", status=2).err
    assert "40.0% have a cut stack" in afar("report", "-i", "perf.data", *kernel).err
    assert "cut stack" not in afar("report", "-i", "perf.data", *kernel, "--no-children", "-g", "none").err


def test_an_event_without_a_call_graph_counts_against_it(afar, x86):
    data, _ = with_kernel(afar, Event(), Event("page-faults", USUAL, config=2))
    data.sample(PID, x86.at("main"), event=1)
    assert facts(diagnose(afar, data, "--symfs", x86.folder), "stacks", "incomplete") == [0, []]
    data.sample(PID, x86.at("main"), chain=[USER, x86.at("main")])
    assert verdicts(diagnose(afar, data, "--symfs", x86.folder)) == ["complete", "no-call-graph"]


@pytest.mark.parametrize("where", ["load_elf_binary", "do_exit", "after the exec record"])
def test_inside_execve_and_exit_there_is_no_stack_to_copy(afar, x86, where):
    data, kernel = with_kernel(afar, Event(sample_type=STACK_COPY, user_registers=3 << 7))
    if where not in IN:
        data.comm(PID, "next", exec=True)
    chain = [KERNEL, IN["do_io"], IN.get(where, IN["do_io"])]
    data.sample(PID, IN["do_io"], mode=IN_KERNEL, chain=chain, registers=[STACK, x86.at("leaf")], stack=b"")
    assert verdicts(diagnose(afar, data, "--symfs", x86.folder, *kernel)) == ["exec-or-exit"]


def test_real_programs_that_start_and_end_need_no_larger_copy(afar, tmp_path):
    # Its small pages take execve many sampling periods to free, when the stack is gone already.
    source = """
        #include <sys/mman.h>
        #include <sys/prctl.h>
        #include <unistd.h>
        int main(void) {
            prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
            mmap(0, 128 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
            return execl("/bin/sh", "sh", "-c", "for i in $(seq 300); do /bin/true; done", NULL);
        }
    """
    need_events("-e", "cpu-clock:k")
    record(afar, "-e", "cpu-clock", "--call-graph", "unwind", build(tmp_path / "large", source))
    found = verdicts(diagnose(afar, afar.folder / "perf.data"))
    assert "exec-or-exit" in found and "copy-too-small" not in found


def test_a_copy_that_the_kernel_could_not_fill_is_not_too_small(afar, tmp_path):
    source = """
        #include <alloca.h>
        __attribute__((noinline)) void grow(void) { *(volatile char *)alloca(1 << 20) = 1; }
        int main(void) { grow(); return 0; }
    """
    program = build(tmp_path / "grows", source, "-fno-stack-clash-protection")
    need_events(*CLOCK)
    record(afar, "-e", "page-faults:u", "-c", "1", "--call-graph", "dwarf,65528", program)
    found = diagnose(afar, afar.folder / "perf.data")
    assert [cut["reason"] for cut in found["incomplete"] if cut["file"] == str(program)] == ["copy-ends-early"]


@pytest.mark.parametrize(("flags", "verdict"), [((), "return-not-saved"), (("-funwind-tables",), "complete")])
def test_clang_s_function_that_never_returns_and_the_fix_for_it(afar, tmp_path, flags, verdict):
    source = put(tmp_path / "forever.c", """
        volatile int sink;
        __attribute__((noinline)) void leaf(void) { sink++; }
        __attribute__((noinline, noreturn)) void forever(void) {
            for (;;) { leaf(); __asm__ volatile(".in_forever:"); }
        }
        void __aeabi_unwind_cpp_pr0(void) {}
        __attribute__((naked)) void _start(void) { __asm__("bl forever; .in_start: udf #0"); }
    """)  # fmt: skip
    target = "armv7a-linux-gnueabihf"
    assembly = run("clang", f"--target={target}", "-O2", "-g", *flags, "-S", "-o", "-", source).out
    program = Program(tmp_path, target, "armv7l", assembly, {"sp": 13, "lr": 14, "pc": 15})
    saved = bytes(4) + program.at(".in_start").to_bytes(4, "little")
    path = program.record(STACK_COPY, {"sp": STACK, "pc": "leaf", "lr": ".in_forever"}, stack=saved, abi=1)
    found = diagnose(afar, path, "--symfs", tmp_path)
    assert verdicts(found) == [verdict]
    assert all("-funwind-tables" in cut["remedy"] for cut in found["incomplete"])


@pytest.mark.parametrize("mode", ["-marm", "-mthumb"])
@pytest.mark.parametrize("stale", [".in_forever", ".in_middle"])
def test_a_sample_inside_that_function_gets_no_caller_from_its_own_calls(afar, tmp_path, mode, stale):
    source = put(tmp_path / "forever.c", """
        volatile int sink;
        __attribute__((noinline)) void leaf(void) { sink++; }
        __attribute__((noinline)) void middle(void) { leaf(); __asm__ volatile(".in_middle:"); sink++; }
        __attribute__((noinline, noreturn)) void forever(void) {
            for (;;) { __asm__ volatile(".in_loop:"); sink++; middle(); __asm__ volatile(".in_forever:"); }
        }
        void __aeabi_unwind_cpp_pr0(void) {}
        __attribute__((naked)) void _start(void) { __asm__("bl forever; udf #0"); }
    """)  # fmt: skip
    target = "armv7a-linux-gnueabihf"
    assembly = run("clang", f"--target={target}", mode, "-O2", "-g", "-S", "-o", "-", source).out
    program = Program(tmp_path, target, "armv7l", assembly, {"sp": 13, "lr": 14, "pc": 15})
    registers = {"sp": STACK, "pc": ".in_loop", "lr": program.at(stale) | (mode == "-mthumb")}
    path = program.record(STACK_COPY, registers, stack=bytes(64), abi=1)
    printed = afar("script", "-i", path, "--symfs", tmp_path, "-F", "ip,sym", "--no-inline").out
    assert printed.split()[1::2] == ["forever"]
    assert verdicts(diagnose(afar, path, "--symfs", tmp_path)) == ["return-not-saved"]


ADVICE = {
    "/usr/bin/node": ("--perf-basic-prof", "record with -g: V8"),
    "/usr/lib/libnode.so.115": ("--perf-basic-prof", "record with -g: V8"),
    "/usr/bin/python3.13": ("python with -X perf", "with -X perf_jit"),
    "/jdk/lib/server/libjvm.so": ("-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"),
    "/dotnet/libcoreclr.so": ("DOTNET_PerfMapEnabled", "record with -g: .NET"),
    "/usr/bin/node_exporter": ("have the runtime write", "have the runtime keep frame pointers"),
}


@pytest.mark.parametrize("runtime", ADVICE)
def test_each_runtime_gets_its_own_advice(afar, runtime):
    data = PerfData(Event(sample_type=STACK_COPY, user_registers=3 << 7))
    data.mmap(PID, BASE, 0x1000, runtime)
    data.mmap(PID, GENERATED, 0x1000, "//anon")
    data.sample(PID, GENERATED, registers=[STACK, GENERATED], stack=bytes(8))
    found = diagnose(afar, data)
    for_names, for_stacks = ADVICE[runtime]
    assert for_names in found["files"][0]["remedy"]
    assert for_stacks in found["incomplete"][0]["remedy"]
    assert ("-XX:" in afar("doctor").out) == ("jvm" in runtime)


@pytest.mark.parametrize(("flag", "verdict"), [("-Xmx1g", "unchecked"), ("-XX:+PreserveFramePointer", "complete")])
def test_java_s_frames_are_trusted_only_with_its_flag(afar, x86, flag, verdict):
    data, _ = with_kernel(afar)
    data.features[COMMAND_LINE] = data.pack("I", 2) + data.string("java") + data.string(flag)
    data.mmap(PID, NO_FILE, 0x1000, "/jdk/libjvm.so")
    data.mmap(PID, GENERATED, 0x1000, "//anon")
    data.sample(PID, GENERATED, chain=[USER, GENERATED, x86.at(".in_main")])
    assert verdicts(diagnose(afar, data, "--symfs", x86.folder)) == [verdict]


def test_v8_s_builtins_are_known_in_a_program_of_any_name(afar, x86):
    path = x86.record(STACK_COPY, {"sp": STACK, "ip": "Builtins_JSEntry"}, stack=bytes(8))
    assert "record with -g: V8" in diagnose(afar, path, "--symfs", x86.folder)["incomplete"][0]["remedy"]


def test_node_s_faulty_chains_are_mended_by_copies(afar, x86):
    data, _ = with_kernel(afar)
    data.mmap(PID, NO_FILE, 0x1000, "/usr/bin/node")
    data.sample(PID, x86.at("leaf"), chain=[USER, x86.at(".pushed"), x86.at(".in_main")])
    assert "--call-graph dwarf" in diagnose(afar, data, "--symfs", x86.folder)["incomplete"][0]["remedy"]


@pytest.mark.parametrize("has_stack", [True, False])
def test_a_module_s_init_code_is_no_matter_of_permission(afar, has_stack):
    data, kernel = with_kernel(afar)
    freed = 0xFFFFFFFFC0500010
    data.sample(PID, freed, mode=IN_KERNEL, chain=[KERNEL, freed, IN["do_init_module"]] if has_stack else [])
    (unmapped,) = [file for file in diagnose(afar, data, *kernel)["files"] if file["problem"] == "unmapped"]
    assert "__init" in unmapped["cause"] and "root" not in unmapped["remedy"]
    assert ("bpf_jit_kallsyms" in unmapped["remedy"]) != has_stack


def test_a_kernel_whose_addresses_were_hidden_is(afar):
    data = PerfData()
    data.sample(PID, IN["do_io"], mode=IN_KERNEL)
    assert "record as root" in diagnose(afar, data)["files"][0]["remedy"]
