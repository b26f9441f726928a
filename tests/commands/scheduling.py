"""Synthetic recordings of the kernel's tracepoints. Times are in milliseconds after 100 s."""

from perfdata import CALLCHAIN, IN_KERNEL, RAW, USUAL, Event, PerfData

TYPES = {
    "16s": "char {}[16]",
    "48s": "unsigned long {}[6]",
    "i": "int {}",
    "I": "unsigned int {}",
    "q": "long {}",
    "Q": "unsigned long {}",
}
COMMON = "common_type:H common_flags:B common_preempt_count:B common_pid:i"
WAKEUP = "comm:16s pid:i prio:i"
FIELDS = {
    "sched:sched_switch": "prev_comm:16s prev_pid:i prev_prio:i prev_state:q next_comm:16s next_pid:i",
    "sched:sched_waking": WAKEUP,
    "sched:sched_wakeup": WAKEUP + " success:i",
    "sched:sched_migrate_task": WAKEUP + " orig_cpu:i dest_cpu:i",
    "power:cpu_idle": "state:I cpu_id:I",
    "power:cpu_frequency": "state:I cpu_id:I",
    "power:power_start": "type:Q state:Q cpu_id:Q",
    "power:power_end": "cpu_id:Q",
    "lock:contention_begin": "lock_addr:Q flags:I",
    "lock:contention_end": "lock_addr:Q ret:i",
    "syscalls:sys_enter_futex": "uaddr:Q op:Q val:Q utime:Q uaddr2:Q val3:Q",
    "syscalls:sys_exit_futex": "ret:q",
    "syscalls:sys_enter_futex_time32": "uaddr:I op:I val:I utime:I uaddr2:I val3:I",
    "syscalls:sys_exit_futex_time32": "ret:i",
    "raw_syscalls:sys_enter": "id:q args:48s",
    "raw_syscalls:sys_exit": "id:q ret:q",
    "irq:irq_handler_entry": "irq:i name:16s",
    "irq:irq_handler_exit": "irq:i",
    **{f"irq:softirq_{step}": "vec:I" for step in ("raise", "entry", "exit")},
    **{
        f"workqueue:workqueue_{step}": "work:Q function:Q" for step in ("activate_work", "execute_start", "execute_end")
    },
    **{f"block:block_rq_{step}": "dev:I sector:Q nr_sector:I rwbs:16s" for step in ("issue", "requeue", "complete")},
    "probe:parse": "__probe_ip:Q sp:Q",
    "probe:parse__return": "__probe_func:Q sp:Q",
}
STATES = {"S": 1, "D": 2, "X": 16, "Z": 32, "I": 128}
INTERRUPT = 8


def at(milliseconds):
    return 100 * 10**9 + round(milliseconds * 10**6)


class Trace(PerfData):
    """`backward` lays the fields out in reverse, and `states` gives prev_state other bits."""

    def __init__(self, *names, stacks=False, backward=False, states=STATES, **options):
        self.names = names or ("sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task")
        fields = USUAL | RAW | (CALLCHAIN if stacks else 0)
        super().__init__(*(Event(name, fields, 2, 300 + i, 1) for i, name in enumerate(self.names)), **options)
        self.backward, self.states, self.threads = backward, states, {0: "swapper"}
        formats = {}
        for event in self.events:
            formats.setdefault(event.name.split(":")[0], []).append(self.format_file(event))
        self.tracepoints(formats)

    def layout(self, name):
        return [field.split(":") for field in COMMON.split() + FIELDS[name].split()[:: -1 if self.backward else 1]]

    def format_file(self, event):
        lines, offset = [f"name: {event.name.split(':')[1]}", f"ID: {event.config}", "format:"], 0
        for name, code in self.layout(event.name):
            size, declaration = len(self.pack(code, b"" if "s" in code else 0)), TYPES.get(code, "unsigned {}")
            lines.append(
                f"\tfield:{declaration.format(name)};\toffset:{offset};\tsize:{size};\tsigned:{code in 'iq':d};"
            )
            offset += size
        letters = ", ".join(f'{{ {bit}, "{letter}" }}' for letter, bit in self.states.items())
        state = f'"prev_state=%s", REC->prev_state ? __print_flags(REC->prev_state, "|", {letters}) : "R"'
        action = '"[action=%s]", __print_symbolic(REC->vec, { 1, "TIMER" }, { 9, "RCU" })'
        printed = {"sched:sched_switch": state, "irq:softirq_entry": action}.get(event.name, '""')
        return "\n".join([*lines, "", f"print fmt: {printed}", ""])

    def thread(self, tid, name, pid=None):
        self.threads[tid] = name
        self.comm(pid or tid, name, tid=tid, time=0)

    def name_of(self, tid):
        name = self.threads.get(tid, f"other{tid}")
        return name if isinstance(name, bytes) else name.encode()

    def hit(self, name, time, cpu, tid, /, process=None, chain=(), **values):
        values = {"common_pid": tid, **values}
        raw = b"".join(self.pack(code, values.get(field, 0)) for field, code in self.layout(name))
        self.sample(process or tid, 0, tid, at(time), cpu, 1, self.names.index(name), IN_KERNEL, chain, raw=raw)

    def change(self, time, cpu, old, state, new, **rest):
        bits = sum(self.states.get(letter, 0) for letter in state)
        self.hit("sched:sched_switch", time, cpu, old, prev_comm=self.name_of(old), prev_pid=old, prev_prio=120,
                 prev_state=bits, next_comm=self.name_of(new), next_pid=new, **rest)  # fmt: skip

    def wake(self, time, cpu, waker, woken, name="sched:sched_waking", success=1, **rest):
        self.hit(name, time, cpu, waker, comm=self.name_of(woken), pid=woken, success=success, **rest)

    def migrate(self, time, cpu, mover, moved, to):
        self.hit("sched:sched_migrate_task", time, cpu, mover, comm=self.name_of(moved), pid=moved, orig_cpu=cpu,
                 dest_cpu=to)  # fmt: skip


def two_threads(trace, wake="sched:sched_waking"):
    """On CPU 0, `reader` runs for 2, 4 and 1 ms and `writer` for 3 and 5 ms."""
    trace.thread(10, "reader")
    trace.thread(20, "writer")
    trace.change(0, 0, 0, "R", 10)
    trace.wake(1, 0, 10, 20, wake)
    trace.change(2, 0, 10, "R", 20)
    trace.change(5, 0, 20, "S", 10)
    trace.change(9, 0, 10, "D", 0)
    trace.wake(11.5, 0, 0, 20, wake, common_flags=INTERRUPT)
    trace.change(12, 0, 0, "R", 20)
    trace.wake(15, 0, 20, 10, wake)
    trace.change(17, 0, 20, "I", 10)
    trace.change(18, 0, 10, "S", 0)
    return trace


def one_program(trace, switch_records=True):
    """Only `hopper` is recorded. It runs for 1 ms on CPU 1, sleeps for 8, and runs for 1 more on CPU 0."""
    trace.thread(10, "hopper")
    trace.threads[21] = "migration/1"
    trace.wake(0, 1, 10, 21)
    trace.change(1, 1, 10, "S", 21)
    if switch_records:
        trace.switch(10, False, time=at(9), cpu=0)
    trace.change(10, 0, 10, "S", 0)
    return trace
