"""Writes perf.data files for tests: any byte order, as a file, a pipe or a directory.

    data = PerfData()
    data.comm(7, "prog")
    data.mmap(7, 0x1000, 0x1000, "/bin/prog")
    data.sample(7, 0x1234, chain=[USER, 0x1234, 0x1400])
    data.write(tmp_path / "perf.data")

A record without a `time` comes 1 ms after the one before it.
"""

import struct
import subprocess
from dataclasses import dataclass, field

# attr.sample_type
(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT,
 DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP, DATA_PAGE_SIZE, CODE_PAGE_SIZE,
 WEIGHT_STRUCT) = (1 << bit for bit in range(25))  # fmt: skip
USUAL = IP | TID | TIME | CPU | PERIOD | IDENTIFIER

# attr.read_format, and bit numbers of the attr's flags
READ_ID, READ_GROUP = 4, 8
INHERIT, EXCLUDE_KERNEL, FREQ, SAMPLE_ID_ALL, DEFER_CALLCHAIN = 1, 5, 10, 18, 38

# Markers in a call chain, and modes in a record's misc field
KERNEL, USER, USER_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
IN_KERNEL, IN_USER = 1, 2

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, SWITCH, KSYMBOL, CALLCHAIN_DEFERRED = 1, 2, 3, 4, 7, 9, 10, 14, 17, 22
HEADER_ATTR, TRACING_DATA, FINISHED_ROUND, AUXTRACE, HEADER_FEATURE, COMPRESSED, COMPRESSED2 = (
    64,
    66,
    68,
    71,
    80,
    81,
    83,
)


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def text(name, unit=8):
    return padded((name if isinstance(name, bytes) else name.encode()) + b"\0", unit)


@dataclass
class Event:
    name: str = "cpu-clock"
    sample_type: int = USUAL | CALLCHAIN
    type: int = 1
    config: int = 0
    period: int = 1000
    read_format: int = 0
    flags: tuple = (SAMPLE_ID_ALL,)
    precise: int = 0
    branch_sample_type: int = 0
    user_registers: int = 0
    size: int = 128
    clock_id: int = 0
    id: int = field(default=0, init=False)


class PerfData:
    def __init__(self, *events, big_endian=False, arch="x86_64", release="6.1.0-test"):
        self.events = list(events) or [Event()]
        for number, event in enumerate(self.events):
            event.id = 100 + number
        self.big_endian = big_endian
        self.records = []
        self.time = 10**9
        self.features = {
            3: self.string("board"),
            4: self.string(release),
            6: self.string(arch),
            7: self.pack("II", 4, 4),
        }

    def pack(self, layout, *values):
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, value):
        return self.pack("I", len(text(value, 64))) + text(value, 64)

    def bit_field(self, value, position, width):
        return value << (64 - position - width if self.big_endian else position)

    def tick(self, time):
        if time is None:
            self.time += 10**6
        return self.time if time is None else time

    # Records

    def encode(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.encode(kind, body, misc))

    def add_with_trailer(self, kind, body, misc=0, pid=0, tid=0, time=None, cpu=0, event=0):
        event = self.events[event]
        parts = {
            TID: self.pack("ii", pid, tid),
            TIME: self.words([self.tick(time)]),
            ID: self.words([event.id]),
            STREAM_ID: self.words([event.id]),
            CPU: self.pack("II", cpu, 0),
            IDENTIFIER: self.words([event.id]),
        }
        if SAMPLE_ID_ALL in event.flags:
            body += b"".join(part for bit, part in parts.items() if event.sample_type & bit)
        self.add(kind, body, misc)

    def comm(self, pid, name, tid=None, exec=False, **when):
        tid = pid if tid is None else tid
        self.add_with_trailer(COMM, self.pack("ii", pid, tid) + text(name), exec << 13, pid, tid, **when)

    def mmap(self, pid, start, size, path, offset=0, build_id=None, protection=5, mode=IN_USER, **when):
        identity = bytes(24) if build_id is None else self.pack("B3x20s", len(build_id), build_id)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", protection, 2)
        self.add_with_trailer(MMAP2, body + text(path), mode | (build_id is not None) << 14, pid, pid, **when)

    def kernel_mmap(self, start, size, path="[kernel.kallsyms]_text", **rest):
        offset = start if path.startswith("[kernel") else 0
        self.mmap(-1, start, size, path, offset, mode=IN_KERNEL, time=0, **rest)

    def ksymbol(self, start, size, name, removal=False, **when):
        self.add_with_trailer(KSYMBOL, self.pack("QIHH", start, size, 1, removal) + text(name), **when)

    def fork(self, pid, parent, tid=None, kind=FORK, time=None):
        tid, time = pid if tid is None else tid, self.tick(time)
        self.add_with_trailer(kind, self.pack("iiiiQ", pid, parent, tid, parent, time), 0, pid, tid, time)

    def exit(self, pid, tid=None, time=None):
        self.fork(pid, pid, tid, EXIT, time)

    def switch(self, pid, out, preempted=False, tid=None, **when):
        self.add_with_trailer(SWITCH, b"", out << 13 | preempted << 14, pid, pid if tid is None else tid, **when)

    def lost(self, count, **when):
        self.add_with_trailer(LOST, self.words([self.events[0].id, count]), **when)

    def deferred_chain(self, pid, cookie, chain, **when):
        self.add_with_trailer(CALLCHAIN_DEFERRED, self.words([cookie, len(chain), *chain]), 0, pid, pid, **when)

    def round(self):
        self.add(FINISHED_ROUND)

    def branch(self, source, target, mispredicted=False, cycles=0):
        flags = self.bit_field(1, 0 if mispredicted else 1, 1) | self.bit_field(cycles, 4, 16)
        return self.words([source, target, flags])

    def sample(self, pid, ip, tid=None, time=None, cpu=0, period=None, event=0, mode=IN_USER, chain=(), address=0,
               counts=(), raw=b"", branches=(), registers=None, abi=2, stack=b"", weight=0, data_source=0):  # fmt: skip
        """`counts` has a value for each event; `branches` has the arguments of branch()."""
        event = self.events[event]
        raw = padded(bytes(4) + raw)[4:]
        counters = [word for value, owner in zip(counts, self.events) for word in (value, owner.id)]
        stored_stack = self.words([len(padded(stack))]) + (padded(stack) + self.words([len(stack)]) if stack else b"")
        parts = {
            IDENTIFIER: self.words([event.id]),
            IP: self.words([ip]),
            TID: self.pack("ii", pid, pid if tid is None else tid),
            TIME: self.words([self.tick(time)]),
            ADDR: self.words([address]),
            ID: self.words([event.id]),
            STREAM_ID: self.words([event.id]),
            CPU: self.pack("II", cpu, 0),
            PERIOD: self.words([event.period if period is None else period]),
            READ: self.words([len(counts), *counters] if event.read_format & READ_GROUP else counters),
            CALLCHAIN: self.words([len(chain), *chain]),
            RAW: self.pack("I", len(raw)) + raw,
            BRANCH_STACK: self.words([len(branches)]) + b"".join(self.branch(*branch) for branch in branches),
            REGS_USER: self.words([0] if registers is None else [abi, *registers]),
            STACK_USER: stored_stack,
            WEIGHT | WEIGHT_STRUCT: self.words([weight]),
            DATA_SRC: self.words([data_source]),
        }
        self.add(SAMPLE, b"".join(part for bit, part in parts.items() if event.sample_type & bit), mode)

    def compress(self, first=0, kind=COMPRESSED, piece=37):
        """Packs the records from `first` on into one zstd stream, cut up with no regard for them."""
        plain = b"".join(self.records[first:])
        stream = subprocess.run(["zstd", "-qc"], input=plain, capture_output=True, check=True).stdout
        del self.records[first:]
        for at in range(0, len(stream), piece):
            part = stream[at : at + piece]
            self.add(kind, part if kind == COMPRESSED else self.words([len(part)]) + padded(part))
        self.features[27] = self.pack("5I", 0, 1, 1, 1, 1 << 20)

    # Features

    def build_id(self, path, build_id, mode=IN_USER):
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + text(path, 64)
        self.features[2] = self.features.get(2, b"") + self.encode(0, body, mode | 1 << 15)

    def group(self, leader, size, name="{anon_group}"):
        self.features[17] = self.pack("I", 1) + self.string(name) + self.pack("II", leader, size)

    def clock(self, wall_ns, clock_ns):
        self.features[29] = self.pack("IIQQ", 1, 1, wall_ns, clock_ns)

    def tracepoints(self, formats):
        """`formats` maps a system's name to the texts of its format files."""

        def sized(content):
            return self.words([len(content)]) + content

        page = b"".join(b"\tfield: %s;\toffset:%d;\tsize:%d;\tsigned:0;\n" % line for line in
                        ((b"u64 timestamp", 0, 8), (b"local_t commit", 8, 8), (b"char data", 16, 4080)))  # fmt: skip
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.big_endian, 8, 4096)
        data += b"header_page\0" + sized(page) + b"header_event\0" + sized(b"") + self.pack("II", 0, len(formats))
        for system, texts in formats.items():
            data += text(system, 1) + self.pack("I", len(texts)) + b"".join(sized(one.encode()) for one in texts)
        self.features[1] = data + self.pack("IIQ", 0, 0, 0)

    # Whole recordings

    def attr(self, event):
        flags = sum(self.bit_field(1, bit, 1) for bit in event.flags) | self.bit_field(event.precise, 15, 2)
        fields = self.pack("IIQQQQQ24xQQIi", event.type, event.size, event.config, event.period, event.sample_type,
                           event.read_format, flags, event.branch_sample_type, event.user_registers, 0,
                           event.clock_id)  # fmt: skip
        return fields.ljust(event.size, b"\0")[: event.size]

    def all_features(self):
        names = self.pack("II", len(self.events), self.events[0].size)
        for event in self.events:
            names += self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.words([event.id])
        return dict(sorted({12: names, **self.features}.items()))

    def magic(self):
        return b"2ELIFREP" if self.big_endian else b"PERFILE2"

    def as_file(self, long_size=8):
        ids = b"".join(self.words([event.id]) for event in self.events)
        attrs = b"".join(self.attr(event) + self.words([104 + 8 * i, 8]) for i, event in enumerate(self.events))
        records, features = b"".join(self.records), self.all_features()
        bits, width = sum(1 << feature for feature in features), 8 * long_size
        bitmap = b"".join(
            self.pack("Q" if long_size == 8 else "I", bits >> at & (1 << width) - 1) for at in range(0, 256, width)
        )
        start = 104 + len(ids) + len(attrs)
        header = self.words([104, self.events[0].size + 16, 104 + len(ids), len(attrs), start, len(records), 0, 0])
        table, at = b"", start + len(records) + 16 * len(features)
        for content in features.values():
            table += self.words([at, len(content)])
            at += len(content)
        return self.magic() + header + bitmap + ids + attrs + records + table + b"".join(features.values())

    def as_pipe(self):
        parts = [self.magic(), self.words([16])]
        parts += [self.encode(HEADER_ATTR, self.attr(event) + self.words([event.id])) for event in self.events]
        for feature, content in self.all_features().items():
            if feature == 1:
                parts += [self.encode(TRACING_DATA, self.pack("II", len(padded(content)), 0)), padded(content)]
            elif feature != 2:
                parts.append(self.encode(HEADER_FEATURE, self.words([feature]) + content))
        return b"".join(parts + self.records)

    def write(self, path):
        path.write_bytes(self.as_file())
        return path

    def write_directory(self, path, thread_records):
        """`thread_records` has a list of records for each data.N."""
        path.mkdir()
        self.features[24] = self.words([1])
        self.write(path / "data")
        for number, records in enumerate(thread_records):
            (path / f"data.{number}").write_bytes(b"".join(records))
        return path
