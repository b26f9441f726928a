"""Single-steps a foreign program under qemu-user, and makes a recording whose true stacks are known."""

import os
import re
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import run
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USUAL, Event, PerfData

PID = 7
GUEST_BASE = 1 << 40
COPY_SIZE = 8192
PAGE = 4096
# In the numbering of gdb's protocol.
SIGUSR1, SIGUSR2 = 30, 31


@dataclass(frozen=True)
class Processor:
    """Registers go by their word in gdb's list. `sampled` has those of a sample, in perf's order."""

    name: str
    word_size: int
    pc: int
    sp: int
    link: int
    sampled: tuple


MIPS = Processor("mips", 4, 37, 29, 31, (37, *range(1, 32)))
MIPS64 = Processor("mips64", 8, 37, 29, 31, MIPS.sampled)
POWERPC = Processor("ppc", 4, 96, 1, 99, (*range(32), 96, 97, 3, 100, 99))


class Debugger:
    """The few requests of gdb's remote protocol that stepping takes."""

    def __init__(self, path, emulator):
        self.connection = socket.socket(socket.AF_UNIX)
        while self.connection.connect_ex(str(path)):
            assert emulator.poll() is None, "the emulator ended"
            time.sleep(0.01)

    def ask(self, request):
        self.connection.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
        answer = b""
        while answer[-3:-2] != b"#":
            part = self.connection.recv(4096)
            assert part, "the emulator hung up"
            answer += part
        return answer[answer.index(b"$") + 1 : -3].decode()


class Stepper:
    def __init__(self, processor, big_endian, debugger, pid):
        self.processor, self.debugger, self.pid = processor, debugger, pid
        self.order = "big" if big_endian else "little"
        self.memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        event = Event(
            sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER, user_registers=2 ** len(processor.sampled) - 1
        )
        self.data = PerfData(event, big_endian=big_endian, arch=processor.name)
        self.callers = []  # (address, stack pointer) of each, the outermost first
        self.stacks = []
        self.trampoline = 0

    def resume(self, request):
        """False once the program has ended."""
        stop = self.debugger.ask(request)
        if stop.startswith("W"):
            return False
        assert stop[1:3] == "05", f"the program got a signal: {stop}"
        digits = 2 * self.processor.word_size
        words = re.findall(f".{{{digits}}}", self.debugger.ask("g"))
        self.registers = [int.from_bytes(bytes.fromhex(word), self.order) for word in words]
        self.pc, self.sp, self.link = (self.registers[getattr(self.processor, name)] for name in ("pc", "sp", "link"))
        return True

    def delay_slot(self):
        """The address of the next instruction, if this one is a MIPS jump that takes it along."""
        size = 2 if self.pc & 1 else 4
        word = int.from_bytes(os.pread(self.memory, size, GUEST_BASE + (self.pc & ~1)), self.order)
        if self.processor is POWERPC:
            return None
        if size == 2:
            return self.pc + 4 if word >> 11 == 3 else self.pc + 2 if word & 0xF89F == 0xE800 else None
        is_jump = word >> 26 in (*range(1, 8), *range(20, 24), 29) or word & 0xFC00003E == 8
        return self.pc + 4 if is_jump else None

    def step(self):
        """qemu stops in a delay slot, which no interrupt does."""
        pc, link, slot = self.pc, self.link, self.delay_slot()
        if not self.resume("s") or (self.pc == slot and not self.resume("s")):
            return False
        self.follow(pc, link, following=(slot or pc) + (2 if pc & 1 else 4))
        return True

    def run_to(self, address):
        self.debugger.ask(f"Z0,{address & ~1:x},4")
        assert self.resume("c")
        self.debugger.ask(f"z0,{address & ~1:x},4")

    def map_files(self):
        for line in Path(f"/proc/{self.pid}/maps").read_text().splitlines():
            span, _, offset, _, _, *path = line.split()
            start, end = (int(address, 16) - GUEST_BASE for address in span.split("-"))
            if path and path[0].startswith("/") and 0 <= start < GUEST_BASE:
                self.data.mmap(PID, start, end - start, path[0], int(offset, 16), time=1)

    def map_trampolines(self, compiler, folder):
        """qemu has them in a page of no file. A library with that page stands in for the kernel's vdso."""
        page = self.trampoline // PAGE * PAGE
        (folder / "page").write_bytes(os.pread(self.memory, PAGE, GUEST_BASE + page))
        (folder / "page.s").write_text(f'.text\n.balign {PAGE}\n.incbin "page"\n')
        run(compiler, "-shared", "-nostdlib", "page.s", "-o", "page.so", cwd=folder)
        offset = (folder / "page.so").read_bytes().index((folder / "page").read_bytes())
        self.data.mmap(PID, page, PAGE, str(folder / "page.so"), offset, time=1)

    def sample(self):
        self.data.sample(
            PID,
            self.pc,
            registers=[self.registers[index] for index in self.processor.sampled],
            abi=self.processor.word_size // 4,
            stack=os.pread(self.memory, COPY_SIZE, GUEST_BASE + self.sp),
        )
        self.stacks.append([address & ~1 for address in (self.pc, *(caller for caller, _ in self.callers[::-1]))])

    def follow(self, pc, link, following):
        """Keeps the true stack after a step from `pc`."""
        # A handler returns into the page of trampolines, and the interrupted code goes on from there.
        crosses = (pc // PAGE == self.trampoline // PAGE) != (self.pc // PAGE == self.trampoline // PAGE)
        if crosses or self.callers[-1] == (self.pc, self.sp):
            self.callers.pop()
        # Some calls never return: a MIPS stub's of the loader, and those that only learn their own address.
        is_stub = self.processor is not POWERPC and self.registers[15] == link != self.link
        if self.link == following != self.pc and not is_stub:
            self.callers.append((self.link, self.sp))

    def deliver(self, signal):
        self.callers.append((self.pc, None))
        assert self.resume(f"vCont;S{signal:02x}")
        self.trampoline = self.link
        self.callers.append((self.link, None))


def step_through(processor, emulator, compiler, program, start, signals):
    """
    Samples each instruction from `start` to the exit, once for each caller, and sends each of `signals` when its
    address is first reached. Writes perf.data beside the program, and gives the true addresses of each sample, up
    to the caller of `start`.
    """
    folder = program.parent
    libraries = Path(run(compiler, "-print-file-name=libc.so.6").out.strip()).resolve().parents[1]
    command = [emulator, "-B", hex(GUEST_BASE), "-L", libraries, "-g", "gdb.socket", program]
    with subprocess.Popen(command, cwd=folder, env={"PATH": "/usr/bin:/bin", "LD_BIND_NOW": "1"}) as process:
        try:
            stepper = Stepper(
                processor, program.read_bytes()[5] == 2, Debugger(folder / "gdb.socket", process), process.pid
            )
            stepper.run_to(start)
            stepper.map_files()
            stepper.callers.append((stepper.link, stepper.sp))
            signals, seen = dict(signals), set()
            while True:
                if (place := (stepper.pc, *stepper.callers[-2:])) not in seen:
                    seen.add(place)
                    stepper.sample()
                if not stepper.step():
                    break
                if stepper.pc in signals:
                    stepper.deliver(signals.pop(stepper.pc))
                    if not signals:
                        stepper.map_trampolines(compiler, folder)
            os.close(stepper.memory)
        finally:
            process.kill()
    stepper.data.write(folder / "perf.data")
    return stepper.stacks
