"""Go's frame sizes on targets with a link register, at every instruction of a program under QEMU."""

import contextlib
import itertools
import os
import re
import socket
import subprocess
from collections import namedtuple

import pytest
from go_programs import go_build, stack_ends
from harness import run
from naming import addresses, need, offset_of
from perfdata import CALLCHAIN, REGS_USER, STACK_USER, USUAL, Event, PerfData
from recording import wait_until

# For the program counter, the stack pointer and the link register: the offset in gdb's packet, and perf's index.
Target = namedtuple("Target", "machine word_size order registers")
TARGETS = {
    "arm": Target("arm", 4, "little", [(60, 15), (52, 13), (56, 14)]),
    "arm64": Target("aarch64", 8, "little", [(256, 32), (248, 31), (240, 30)]),
    "ppc64le": Target("ppc64le", 8, "little", [(256, 32), (8, 1), (276, 36)]),
    "riscv64": Target("riscv64", 8, "little", [(256, 0), (16, 2), (8, 1)]),
    "s390x": Target("s390x", 8, "big", [(8, 33), (136, 15), (128, 14)]),
}
# Each target takes seconds to compile the runtime for.
CHOSEN = os.environ.get("GO_TARGETS", "s390x").split()
TRAP = 5
PIECE = 256
ROOT = ["main.outer", "main.main", "runtime.main", "runtime.goexit"]
PATHS = [["main.small", "main.middle", *ROOT], ["runtime.asyncPreempt2", "runtime.asyncPreempt", "main.spin", *ROOT]]


class Debugger:
    """The few requests of gdb's remote protocol that stepping takes."""

    def __init__(self, connection, target):
        self.connection, self.target, self.thread = connection, target, None
        self.resume = "c"
        self.ask("qXfer:features:read:target.xml:0,200")  # else ppc64 has another layout

    def ask(self, request):
        self.connection.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
        received = b""
        while not (reply := re.search(rb"\$(.*)#..", received)):
            received += self.connection.recv(1 << 16) or pytest.fail("QEMU has gone")
        return reply[1].decode()

    def run_to(self, address):
        self.ask(f"Z0,{address:x},4")
        stop, self.resume = self.ask(self.resume), "c"
        while (signal := int(stop[1:3], 16)) != TRAP:
            stop = self.ask(f"C{signal:02x}")
        self.thread = re.search(r"thread:(\w+)", stop)[1]
        self.ask(f"z0,{address:x},4")

    def step(self):
        """A signal that comes meanwhile is kept for later."""
        while (signal := int(self.ask(f"vCont;s:{self.thread}")[1:3], 16)) != TRAP:
            self.resume = f"C{signal:02x}"

    def state(self):
        self.ask(f"Hg{self.thread}")
        packet, size = bytes.fromhex(self.ask("g")), self.target.word_size
        values = [int.from_bytes(packet[at : at + size], self.target.order) for at, _ in self.target.registers]
        start = values[1] // PIECE * PIECE
        pieces = (self.ask(f"m{start + index * PIECE:x},{PIECE:x}") for index in range(6))
        readable = itertools.takewhile(lambda piece: len(piece) == 2 * PIECE, pieces)
        return values, bytes.fromhex("".join(readable))[values[1] - start :]


def states_of(debugger, symbols):
    def step_until(is_done):
        for _ in range(1000):
            states.append(debugger.state())
            if is_done(states[-1][0][0]):
                return
            debugger.step()
        pytest.fail("the program went astray")

    def is_near(name):
        return lambda address: 0 <= address - symbols[name] < 48

    states = []
    debugger.run_to(symbols["main.main"])
    step_until(lambda address: address == symbols["main.spin"])
    debugger.run_to(symbols["runtime.asyncPreempt"])
    step_until(is_near("runtime.asyncPreempt2"))
    debugger.run_to(states[-1][0][2])
    step_until(is_near("main.spin"))
    return states


def states_through(stub, target, program, symbols):
    command = [f"qemu-{target.machine}", "-g", stub.name, program]
    with (
        subprocess.Popen(command, cwd=stub.parent, env={"PATH": os.environ["PATH"]}) as qemu,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        try:
            wait_until(lambda: not connection.connect_ex(str(stub)))
            connection.settimeout(10)
            return states_of(Debugger(connection, target), symbols)
        finally:
            qemu.kill()


def states_under_qemu(target, program, symbols):
    """Its stub can fall silent, or answer out of turn, for a program that has threads and signals."""
    for attempt in range(5):
        with contextlib.suppress(TimeoutError, ValueError):
            return states_through(program.with_name(f"stub{attempt}"), target, program, symbols)
    return pytest.fail("QEMU does not answer")


@pytest.mark.parametrize("name", CHOSEN)
def test_every_instruction_has_its_true_stack(tmp_path, name):
    target = TARGETS[name]
    need(f"qemu-{target.machine}")
    program = go_build(tmp_path, "spins.go", GOARCH=name)
    symbols = {symbol.removesuffix(".abi0"): address for symbol, address in addresses(program).items()}
    base = symbols["main.main"] - offset_of(program, symbols["main.main"])
    states = states_under_qemu(target, program, symbols)

    run("llvm-objcopy", "--strip-sections", program)
    indexes = [index for _, index in target.registers]
    event = Event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER, user_registers=sum(1 << i for i in indexes))
    data = PerfData(event, big_endian=target.order == "big", arch=target.machine)
    data.mmap(7, base, 0x1000000, "/program")
    for values, stack in states:
        registers = [value for _, value in sorted(zip(indexes, values))]
        data.sample(7, values[0], registers=registers, abi=target.word_size // 4, stack=stack)
    stacks = stack_ends(data.write(tmp_path / "perf.data"), tmp_path)

    true_stacks = [path[start:] for path in PATHS for start in range(len(path))]
    whole = [names for end, names in stacks if end == "root reached"]
    assert [names for names in whole if names not in true_stacks] == []
    assert all(path in whole for path in PATHS)
    # The way back to the interrupted code ends with a jump, after the frame has gone.
    cut = [names for end, names in stacks if end != "root reached"]
    assert cut == [["runtime.asyncPreempt"]] * len(cut)
    assert len(cut) <= 4
